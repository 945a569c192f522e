# SPDX-License-Identifier: MIT

PRODUCTS += $(BUILD)/bin/gpu-bench

BENCH_COMMON_OBJS := $(call objects,$(wildcard tools/bench/common/*.c) tools/common/cli.c)
BENCH_OBJS := $(call objects,$(wildcard tools/bench/*.c))
# A sanitizer calls dlopen() on the program's behalf, and then only the old kind of path applies.
BENCH_RPATH := -Wl,-rpath,'$$ORIGIN/../lib' $(if $(SANITIZE),-Xlinker --disable-new-dtags)

$(call objects,tools/bench/side.c): tools/bench/kernel.fatbin
$(call objects,tools/bench/row_managed.c): tools/bench/pass.fatbin
$(call objects,tools/bench/row_sharing.c): tools/bench/spin.fatbin
$(call objects,tools/bench/row_gemm.c): tools/bench/gemm.fatbin
$(call objects,tools/bench/row_decode.c): tools/bench/decode.fatbin
$(call objects,tools/bench/row_features.c): tools/bench/features.fatbin
$(call objects,tools/bench/row_texture.c): tools/bench/texture.fatbin
$(addprefix $(BUILD)/tests/rebuilt/tools/bench/,$(addsuffix .fatbin,gemm decode features texture)): \
	tools/bench/workloads.h

# It loads libgpu at run time, as it does CUDA, so that a fresh process pays for only one of them.
$(BUILD)/bin/gpu-bench: $(BENCH_OBJS) $(BENCH_COMMON_OBJS) | $(LIBGPU_SO)
	$(LINK) $^ $(BENCH_RPATH) -ldl -lm

# The LD_LIBRARY_PATH that gives NVIDIA's libraries.
NVIDIA_LIBS ?= /usr/local/cuda/lib64$(addprefix :,$(LD_LIBRARY_PATH))

.PHONY: bench-runtime
bench-runtime: $(BUILD)/bin/gpu-bench $(CUDA_LIB_DIR)/libcudart.so.13
	@LD_LIBRARY_PATH=$(NVIDIA_LIBS) $< --everyday

include $(wildcard tools/bench/*/*.mk)
