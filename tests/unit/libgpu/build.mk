# SPDX-License-Identifier: MIT

UNIT_TESTS += $(BUILD)/tests/unit-libgpu
LOADER_CUBIN := $(BUILD)/tests/cubins/loader_plain.cubin
TARGETS_DIR := $(BUILD)/tests/cubins/targets
TARGETS_CUBINS := $(patsubst %,$(TARGETS_DIR)/%.cubin,plain_80 debug_80 plain_120 debug_120)
TEST_FILES += $(LOADER_CUBIN) $(TARGETS_CUBINS)

$(BUILD)/tests/unit-libgpu: $(call objects,$(wildcard tests/unit/libgpu/*.c)) $(HARNESS_OBJS) \
		$(LIBGPU_INNER) | $(LOADER_CUBIN) $(TARGETS_CUBINS) \
		$(BUILD)/tests/cubins/linkage.cubin $(LINKAGE_FILES) kernels-sm_$(SM) kernels-sm_80
	$(LINK) $^ -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray \
		-Wl,--wrap=bulk_locked_add $(LIBGPU_LDLIBS) $(CMOCKA_LIBS)

$(LOADER_CUBIN): tests/unit/libgpu/loader.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) -o $@ $<

$(TARGETS_CUBINS): $(TARGETS_DIR)/%.cubin: tests/unit/libgpu/targets.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin -arch=sm_$(lastword $(subst _, ,$*)) $(if $(filter debug_%,$*),-G) \
		$(QUIET_STACK) -o $@ $<
