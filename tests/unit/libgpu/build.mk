# SPDX-License-Identifier: MIT

UNIT_TESTS += $(BUILD)/tests/unit-libgpu
LOADER_CUBIN := $(BUILD)/tests/cubins/loader_plain.cubin
TEST_FILES += $(LOADER_CUBIN)

$(BUILD)/tests/unit-libgpu: $(call objects,$(wildcard tests/unit/libgpu/*.c)) $(HARNESS_OBJS) \
		$(LIBGPU_INNER) | $(LOADER_CUBIN) $(BUILD)/tests/cubins/linkage.cubin $(LINKAGE_FILES)
	$(LINK) $^ -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray \
		$(LIBGPU_LDLIBS) $(CMOCKA_LIBS)

$(LOADER_CUBIN): tests/unit/libgpu/loader.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) -o $@ $<
