// SPDX-License-Identifier: MIT
/* The list of retired pages. Source: open-gpu-kernel-modules 570.144, ctrl2080fb.h. */
#include "model/pci/gsp/object.h"

#define SOURCE_DOUBLE_BIT_ERROR 1

struct retired_list {
	struct retired_entry {
		uint64_t page_number;
		uint8_t source;
	} entries[64];
	uint32_t count;
	uint32_t first_index;
	uint8_t has_more;
};

static bool get_retired_pages(struct gsp *gsp, struct gsp_object *subdevice, void *params)
{
	const struct chip_retired_page *pages;
	uint32_t total = chip_retired_pages(gsp->chip, &pages);
	struct retired_list *list = params;
	uint32_t index = list->first_index;

	if (index > CHIP_MAX_RETIRED_PAGES)
		return gsp_refuse(gsp, "the first index is %u, expected at most %u", index,
				  CHIP_MAX_RETIRED_PAGES);
	for (list->count = 0; index < total && list->count < COUNT_OF(list->entries); index++)
		list->entries[list->count++] =
			(struct retired_entry){ pages[index].number, SOURCE_DOUBLE_BIT_ERROR };
	list->has_more = index < total;
	return true;
}

const struct gsp_control gsp_ecc_controls[] = {
	{ 0x20801348, "retired pages", sizeof(struct retired_list), get_retired_pages },
	{ 0 },
};

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(retired_entry, 16);
VENDOR_FIELD(retired_entry, source, 8, 1);
VENDOR_SIZE(retired_list, 1040);
VENDOR_FIELD(retired_list, count, 1024, 4);
VENDOR_FIELD(retired_list, first_index, 1028, 4);
VENDOR_FIELD(retired_list, has_more, 1032, 1);
VENDOR_VALUE(SOURCE_DOUBLE_BIT_ERROR, 1);
VENDOR_VALUE(CHIP_MAX_RETIRED_PAGES, 512);
