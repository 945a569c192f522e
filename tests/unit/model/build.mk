# SPDX-License-Identifier: MIT

UNIT_TESTS += $(BUILD)/tests/unit-model
TEST_FILES += $(BUILD)/tests/cubins/model_engines.cubin

$(BUILD)/tests/unit-model: $(call objects,$(wildcard tests/unit/model/*.c) libgpu/backend/model.c \
		libgpu/util/error.c libgpu/util/variable.c $(wildcard tests/harness/*.c)) $(MODEL_OBJS) \
		| $(BUILD)/tests/cubins/model_engines.cubin
	$(LINK) $^ $(CMOCKA_LIBS) -lm

$(BUILD)/tests/cubins/model_engines.cubin: tests/unit/model/kernels.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) $(NVCC_FLAGS) -o $@ $<
