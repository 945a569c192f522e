# SPDX-License-Identifier: MIT

UNIT_TESTS += $(BUILD)/tests/unit-model
TEST_FILES += $(BUILD)/tests/cubins/model_engines.cubin

$(BUILD)/tests/unit-model: $(call objects,$(wildcard tests/unit/model/*.c tests/harness/*.c)) \
		$(MODEL_OBJS) $(LIBGPU_INNER) | $(BUILD)/tests/cubins/model_engines.cubin
	$(LINK) $^ $(CMOCKA_LIBS) $(LIBGPU_LDLIBS)

$(BUILD)/tests/cubins/model_engines.cubin: tests/unit/model/kernels.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) $(NVCC_FLAGS) -o $@ $<
