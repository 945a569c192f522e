# SPDX-License-Identifier: MIT

TOOL_COMMON_OBJS := $(call objects,$(wildcard tools/common/*.c))

# These are committed, so that "make" needs no CUDA toolkit.
COMMITTED_CUBINS := $(BUILTIN_CUBINS) $(wildcard tools/*/*.cubin)
REBUILT_CUBINS := $(addprefix $(BUILD)/tests/rebuilt/,$(COMMITTED_CUBINS))

$(BUILD)/tests/rebuilt/%.cubin: %.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) $(KERNEL_FLAGS) -o $@ $<

.PHONY: cubins
cubins: $(REBUILT_CUBINS)
	for cubin in $(COMMITTED_CUBINS); do \
		cp $(BUILD)/tests/rebuilt/$$cubin $$cubin || exit; \
	done
