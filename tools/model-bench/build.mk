# SPDX-License-Identifier: MIT

PRODUCTS += $(BUILD)/bin/gpu-bench-model

MODEL_BENCH_OBJ := $(call objects,tools/model-bench/main.c)

# The loops that the model is compared with are scalar, whatever CFLAGS says.
$(MODEL_BENCH_OBJ): ALL_CFLAGS += -O2 -fno-tree-vectorize

$(BUILD)/bin/gpu-bench-model: $(MODEL_BENCH_OBJ) $(call objects,tools/common/cli.c) $(LIBGPU_SO)
	$(LINK) $(filter %.o,$^) $(LINK_LIBGPU)

$(BUILD)/model-bench/naive.cubin: tools/model-bench/naive.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) -o $@ $<

.PHONY: bench-model
bench-model: $(BUILD)/bin/gpu-bench-model $(BUILD)/model-bench/naive.cubin
	@$^
