# SPDX-License-Identifier: MIT

MIXED_CHIPS_TEST := $(BUILD)/tests/cuda-mixed-chips
MIXED_CHIPS_OBJ := $(call objects,tests/cuda/mixed_chips.c)
UNIT_TESTS += $(MIXED_CHIPS_TEST)

$(MIXED_CHIPS_OBJ): ALL_CPPFLAGS += $(CUDA_TEST_CPPFLAGS)

$(MIXED_CHIPS_TEST): $(MIXED_CHIPS_OBJ) $(call objects,$(wildcard tests/harness/*.c)) $(LIBCUDA_SO) \
		| $(DRIVER_FILES) $(BUILD)/tests/cubins/loader_plain.cubin
	$(LINK) $(filter %.o,$^) $(LINK_LIBCUDA) $(CMOCKA_LIBS)
