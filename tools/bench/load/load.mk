# SPDX-License-Identifier: MIT

PRODUCTS += $(BUILD)/bin/gpu-bench-load
LOAD_CUBINS := $(patsubst %,$(BUILD)/load/kernels_%.cubin,100 1000)

$(BUILD)/bin/gpu-bench-load: $(call objects,tools/bench/load/main.c) $(BENCH_COMMON_OBJS) $(LIBGPU_SO)
	$(LINK) $(filter %.o,$^) $(LINK_LIBGPU) -ldl

# Each kernel has a variable of its own.
$(BUILD)/load/kernels_%.cubin:
	@mkdir -p $(@D)
	seq $* | sed 's/.*/__device__ float v&; \
		extern "C" __global__ void k&(float *x) { x[threadIdx.x] *= v& + &; }/' >$(@:.cubin=.cu)
	$(NVCC) -cubin $(NVCC_ARCH) -o $@ $(@:.cubin=.cu)

.PHONY: bench-load
bench-load: $(BUILD)/bin/gpu-bench-load $(LOAD_CUBINS)
	@$^
