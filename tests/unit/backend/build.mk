# SPDX-License-Identifier: MIT
# It runs on every backend, as the conformance suite does, but sees the library's inner symbols.

CONFORMANCE_TESTS += $(BUILD)/tests/backend

$(BUILD)/tests/backend: $(call objects,$(wildcard tests/unit/backend/*.c)) $(HARNESS_OBJS) \
		$(LIBGPU_INNER)
	$(LINK) $^ $(LIBGPU_LDLIBS) $(CMOCKA_LIBS)
