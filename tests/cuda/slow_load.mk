# SPDX-License-Identifier: MIT

SLOW_LOAD_TEST := $(BUILD)/tests/cuda-slow-load
SLOW_LOAD_OBJ := $(call objects,tests/cuda/slow_load.c)
UNIT_TESTS += $(SLOW_LOAD_TEST)

$(SLOW_LOAD_OBJ): ALL_CPPFLAGS += $(CUDA_TEST_CPPFLAGS)

$(SLOW_LOAD_TEST): $(SLOW_LOAD_OBJ) $(call objects,$(wildcard tests/harness/*.c)) $(LIBCUDA_SO) \
		| $(DRIVER_FILES)
	$(LINK) $(filter %.o,$^) $(LINK_LIBCUDA) $(CMOCKA_LIBS)
