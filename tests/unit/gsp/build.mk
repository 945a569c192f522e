# SPDX-License-Identifier: MIT

UNIT_TESTS += $(BUILD)/tests/unit-gsp

$(BUILD)/tests/unit-gsp: $(call objects,$(wildcard tests/unit/gsp/*.c)) $(MODEL_CHIP_OBJS) \
		$(MODEL_FIRMWARE_OBJS)
	$(LINK) $^ $(CMOCKA_LIBS) -lm -lmd
