# SPDX-License-Identifier: MIT

# A directory of their own, so that they replace NVIDIA's only through LD_LIBRARY_PATH.
CUDA_LIB_DIR := $(BUILD)/lib/libgpu-cuda
LIBCUDA_SO := $(CUDA_LIB_DIR)/libcuda.so.1
# Each of the two libraries has a copy.
CUDA_COMMON_OBJS := $(call objects,$(wildcard libgpu/cuda/*.c))
LIBCUDA_OBJS := $(call objects,$(wildcard libgpu/cuda/driver/*.c libgpu/cuda/driver/*/*.c)) $(CUDA_COMMON_OBJS)

PRODUCTS += $(LIBCUDA_SO) $(CUDA_LIB_DIR)/libcuda.so

$(LIBCUDA_OBJS): ALL_CFLAGS += $(LIBRARY_CFLAGS)

$(LIBCUDA_SO): $(LIBCUDA_OBJS) $(LIBGPU_SO) libgpu/cuda/driver/libcuda.map
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=libgpu/cuda/driver/libcuda.map \
		-Wl,-Bsymbolic,-z,defs,-z,relro,-z,nodelete,-rpath,'$$ORIGIN/..' $(LIBCUDA_OBJS) $(LIBGPU_SO)

$(CUDA_LIB_DIR)/libcuda.so: $(LIBCUDA_SO)
	ln -sf $(<F) $@

include $(wildcard libgpu/cuda/*/build.mk)
