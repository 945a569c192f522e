# SPDX-License-Identifier: MIT

LIBCUDART13_SO := $(CUDA_LIB_DIR)/libcudart.so.13
LIBCUDART_OBJS := $(call objects,$(wildcard libgpu/cuda/runtime/*.c)) $(CUDA_COMMON_OBJS)
LIBCUDART12_SO := $(CUDA_LIB_DIR)/libcudart.so.12
LIBCUDART12_OBJS := $(call objects,$(wildcard libgpu/cuda/runtime/cuda12/*.c))
LIBCUDART_RENAMED := $(BUILD)/obj/libcudart-renamed.o

PRODUCTS += $(LIBCUDART13_SO) $(LIBCUDART12_SO)

$(LIBCUDART_OBJS) $(LIBCUDART12_OBJS): ALL_CFLAGS += $(LIBRARY_CFLAGS)

$(LIBCUDART_RENAMED): $(LIBCUDART_OBJS) libgpu/cuda/runtime/cuda12/renames.txt
	$(LD) -r -o $@ $(LIBCUDART_OBJS)
	objcopy --redefine-syms=$(filter %.txt,$^) $@

$(LIBCUDART13_SO): $(LIBCUDART_OBJS)
$(LIBCUDART12_SO): $(LIBCUDART_RENAMED) $(LIBCUDART12_OBJS)
$(LIBCUDART13_SO) $(LIBCUDART12_SO): $(CUDA_LIB_DIR)/%: $(BUILD)/obj/%.map $(LIBCUDA_SO)
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=$(filter %.map,$^) \
		-Wl,-z,defs,-z,relro,-z,nodelete,-rpath,'$$ORIGIN' $(filter %.o,$^) $(LIBCUDA_SO)

$(BUILD)/obj/libcudart.so.%.map: libgpu/cuda/runtime/libcudart.map
	@mkdir -p $(@D)
	sed 's/@MAJOR@/$*/' $< >$@
