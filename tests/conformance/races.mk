# SPDX-License-Identifier: MIT
# The topics that "make check" also runs under ThreadSanitizer, as a program that is quick to build.

RACES := $(BUILD)/tests/races
RACES_OBJS := $(call objects,$(wildcard tests/harness/*.c) $(addprefix tests/conformance/, \
	main.c check.c fixture.c gate.c helpers.c mirror.c pinned.c process.c stress.c stress_step.c \
	thread.c))

$(RACES): $(RACES_OBJS) $(LIBGPU_SO) | $(BUILD)/tests/cubins/basic.cubin
	$(LINK) $(RACES_OBJS) $(LINK_LIBGPU) $(CMOCKA_LIBS) -lm
