# SPDX-License-Identifier: MIT

PRODUCTS += $(BUILD)/bin/gpu-bench-model

MODEL_BENCH_OBJ := $(call objects,tools/bench/model/main.c)

# The loops that the model is compared with are scalar, whatever CFLAGS says.
$(MODEL_BENCH_OBJ): ALL_CFLAGS += -O2 -fno-tree-vectorize

$(BUILD)/bin/gpu-bench-model: $(MODEL_BENCH_OBJ) $(BENCH_COMMON_OBJS) $(LIBGPU_SO)
	$(LINK) $(filter %.o,$^) $(LINK_LIBGPU) -ldl

$(BUILD)/model-bench/naive.cubin: tools/bench/model/naive.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) -o $@ $<

.PHONY: bench-model
bench-model: $(BUILD)/bin/gpu-bench-model $(BUILD)/model-bench/naive.cubin
	@$^
