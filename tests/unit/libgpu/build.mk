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

$(filter %_80.cubin,$(TARGETS_CUBINS)): $(TARGETS_DIR)/%_80.cubin: tests/unit/libgpu/targets.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin -arch=sm_80 $(if $(filter debug,$*),-G) $(QUIET_STACK) -o $@ $<

# Those for sm_120 are committed, since nvcc 12.4 cannot make them.
TARGETS_SAMPLES := tests/unit/libgpu/samples
$(filter %_120.cubin,$(TARGETS_CUBINS)): $(TARGETS_DIR)/%: $(TARGETS_SAMPLES)/%
	install -D -m 644 $< $@

# Debug information records the directory and the source's path, so nvcc is shown neither.
.PHONY: targets-samples
samples: targets-samples
targets-samples: tests/unit/libgpu/targets.cu
	$(NVCC) -cubin -arch=sm_120 $(QUIET_STACK) -o $(TARGETS_SAMPLES)/plain_120.cubin $<
	(cd / && $(NVCC) -cubin -arch=sm_120 -G $(QUIET_STACK) -x cu /dev/stdin \
		-o $(abspath $(TARGETS_SAMPLES))/debug_120.cubin) <$<
