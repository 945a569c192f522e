# SPDX-License-Identifier: MIT
# The cubins are committed, so that the build needs no Triton. compile.py makes them.

TRITON_OBJS := $(call objects,$(wildcard tools/bench/triton/*.c)) $(BENCH_COMMON_OBJS)

PRODUCTS += $(BUILD)/bin/gpu-triton
UNIT_TESTS += tests/tools/test_triton.sh
TEST_FILES += $(BUILD)/tests/triton-without-launch

$(call objects,tools/bench/triton/problems.c): $(wildcard tools/bench/triton/*.cubin)

$(BUILD)/bin/gpu-triton: $(TRITON_OBJS) | $(LIBGPU_SO)
	$(LINK) $^ $(BENCH_RPATH) -ldl -lm

$(BUILD)/tests/triton-without-launch: $(TRITON_OBJS) $(call objects,tests/tools/hide_launch.c) \
		$(call objects,tests/tools/no_launch.c) | $(LIBGPU_SO)
	$(LINK) $^ -Wl,--wrap=find_symbol $(BENCH_RPATH) -ldl -lm
