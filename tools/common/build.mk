# SPDX-License-Identifier: MIT

TOOL_COMMON_OBJS := $(call objects,$(wildcard tools/common/*.c))

# Kernels whose cubins are committed, so that "make" needs no CUDA toolkit.
COMMITTED_KERNELS := $(wildcard $(patsubst %.cubin,%.cu,$(wildcard libgpu/kernels/*.cubin tools/*/*.cubin)))
REBUILT_CUBINS := $(patsubst %.cu,$(BUILD)/tests/rebuilt/%.cubin,$(COMMITTED_KERNELS))

$(BUILD)/tests/rebuilt/%.cubin: %.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) $(KERNEL_FLAGS) -o $@ $<

.PHONY: cubins
cubins: $(REBUILT_CUBINS)
	for cubin in $(COMMITTED_KERNELS:.cu=.cubin); do \
		cp $(BUILD)/tests/rebuilt/$$cubin $$cubin || exit; \
	done
