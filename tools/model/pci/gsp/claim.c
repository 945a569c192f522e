// SPDX-License-Identifier: MIT
/*
 * The VRAM that the driver has lent to the firmware. The real one trusts the driver; the model
 * keeps a list, and writes a canary at both ends of a range, to detect memory that is reused too
 * early.
 */
#include "model/pci/gsp/gsp.h"

struct gsp_claim {
	struct gsp_claim *next;
	const void *owner;
	struct gsp_range range;
	bool has_canaries;
};

static const char canary[8] = "GSP-OWNS";

bool gsp_vram_is_free(struct gsp *gsp, struct gsp_range range)
{
	const struct gsp_layout *layout = &gsp->now.layout;

	if (range.vram_addr < layout->usable || range.vram_addr > layout->reserved ||
	    range.size_bytes > layout->reserved - range.vram_addr)
		return gsp_refuse(gsp,
				  "%s (%#" PRIx64 " bytes at %#" PRIx64
				  ") is outside the usable VRAM, %#" PRIx64 " to %#" PRIx64,
				  range.what, range.size_bytes, range.vram_addr, layout->usable,
				  layout->reserved - 1);
	for (const struct gsp_claim *claim = gsp->now.claims; claim; claim = claim->next) {
		const struct gsp_range *used = &claim->range;

		if (range.vram_addr < used->vram_addr + used->size_bytes &&
		    used->vram_addr < range.vram_addr + range.size_bytes)
			return gsp_refuse(gsp,
					  "%s at %#" PRIx64 " overlaps %s at %#" PRIx64
					  ", which is still in use",
					  range.what, range.vram_addr, used->what, used->vram_addr);
	}
	return true;
}

bool gsp_vram_is_zero(struct gsp *gsp, struct gsp_range range)
{
	static const uint8_t zeros[FIRMWARE_PAGE_BYTES];
	uint8_t page[FIRMWARE_PAGE_BYTES];

	for (uint64_t at = 0; at < range.size_bytes; at += sizeof(page)) {
		size_t size_bytes = smaller(range.size_bytes - at, sizeof(page));

		if (!chip_vram_read(gsp->chip, range.vram_addr + at, page, size_bytes, range.what))
			return false;
		if (memcmp(page, zeros, size_bytes) != 0)
			return gsp_refuse(gsp,
					  "%s at %#" PRIx64
					  " is not zeroed, in the page at offset %#" PRIx64,
					  range.what, range.vram_addr, at);
	}
	return true;
}

static uint64_t canary_address(const struct gsp_range *range, bool at_end)
{
	return range->vram_addr + (at_end ? range->size_bytes - sizeof(canary) : 0);
}

void gsp_claim(struct gsp *gsp, const void *owner, struct gsp_range range, bool has_canaries)
{
	struct gsp_claim *claim = chip_alloc(sizeof(*claim));

	*claim = (struct gsp_claim){ gsp->now.claims, owner, range, has_canaries };
	gsp->now.claims = claim;
	for (int end = 0; has_canaries && end < 2; end++)
		chip_vram_write(gsp->chip, canary_address(&range, end), canary, sizeof(canary),
				range.what);
}

static bool has_canaries(struct gsp *gsp, const struct gsp_range *range)
{
	char found[sizeof(canary)];

	for (int end = 0; end < 2; end++) {
		chip_vram_read(gsp->chip, canary_address(range, end), found, sizeof(found),
			       range->what);
		if (memcmp(found, canary, sizeof(canary)) != 0)
			return gsp_refuse(gsp,
					  "%s at %#" PRIx64
					  " was overwritten while the firmware still used it",
					  range->what, range->vram_addr);
	}
	return true;
}

bool gsp_check_claims(struct gsp *gsp, const void *owner)
{
	for (const struct gsp_claim *claim = gsp->now.claims; claim; claim = claim->next) {
		if (claim->owner == owner && claim->has_canaries &&
		    !has_canaries(gsp, &claim->range))
			return false;
	}
	return true;
}

void gsp_drop_claims(struct gsp *gsp, const void *owner)
{
	struct gsp_claim **link = &gsp->now.claims;

	while (*link) {
		struct gsp_claim *claim = *link;

		if (claim->owner == owner) {
			*link = claim->next;
			free(claim);
		} else {
			link = &claim->next;
		}
	}
}
