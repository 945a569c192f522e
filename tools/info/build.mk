# SPDX-License-Identifier: MIT

PRODUCTS += $(BUILD)/bin/gpu-info

INFO_OBJS := $(call objects,$(wildcard tools/info/*.c) tools/common/cli.c libgpu/util/json.c)

$(call objects,tools/info/diagnose.c): firmware/manifest
$(call objects,tools/info/diagnose.c): ALL_CPPFLAGS += \
	-DFIRMWARE_FILES='$(shell awk 'NF == 3 && length($$1) == 64 { printf "{\"%s\",%s},", $$3, $$2 }' \
		firmware/manifest)'

# The archive comes second, so it supplies only the chip tables.
$(BUILD)/bin/gpu-info: $(INFO_OBJS) $(LIBGPU_SO) $(LIBGPU_INNER)
	$(LINK) $(INFO_OBJS) $(LINK_LIBGPU) $(LIBGPU_INNER) -lpciaccess -ldrm
