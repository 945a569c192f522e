# SPDX-License-Identifier: MIT
# It needs nvcc, so plain "make" leaves it out.

BENCH_RUNTIME := $(BUILD)/tests/gpu-bench-runtime
# The LD_LIBRARY_PATH that gives NVIDIA's libraries; empty to time only ours.
NVIDIA_LIBS ?= /usr/local/cuda/lib64$(addprefix :,$(LD_LIBRARY_PATH))

$(BUILD)/tests/cubins/bench_runtime.o: tools/bench/runtime/main.cu \
		$(wildcard tools/bench/common/*.h tools/common/*.h)
	@mkdir -p $(@D)
	$(NVCC) -O2 $(NVCC_GENCODE) -Itools -c -o $@ $<

$(BENCH_RUNTIME): $(BUILD)/tests/cubins/bench_runtime.o $(BENCH_COMMON_OBJS) $(LIBCUDART_SO)
	$(LINK) $(filter %.o,$^) $(LINK_LIBCUDART)

.PHONY: bench-runtime
bench-runtime: $(BENCH_RUNTIME)
	@LD_LIBRARY_PATH= $< $(NVIDIA_LIBS)
