// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The firmware lists the pages of VRAM that have had an uncorrectable ECC error. Until a reset has
 * remapped their rows, it is for the driver to keep them out of use.
 */

#include <linux/slab.h>

#include "device.h"
#include "gsp/abi_rm.h"
#include "gsp/gsp.h"
#include "gsp/private.h"
#include "gsp/rpc.h"
#include "mm/vram.h"

static_assert(RM_MAX_RETIRED_PAGES <= SKUA_MAX_RETIRED_PAGES);

static int retired_read_list(struct skua_gsp *gsp)
{
	struct rm_retired_pages *list __free(kfree) = kmalloc(sizeof(*list), GFP_KERNEL);

	if (!list)
		return -ENOMEM;

	for (u32 first = 0; first < RM_MAX_RETIRED_PAGES; first += ARRAY_SIZE(list->pages)) {
		int ret;

		memset(list, 0, sizeof(*list));
		list->first_index = first;
		ret = skua_rpc_get_info(gsp, RM_GET_RETIRED_PAGES, list, sizeof(*list));
		/* A card that retires no pages declines. */
		if (ret)
			return skua_rpc_declined(gsp, ret) ? 0 : ret;

		for (u32 i = 0; i < min_t(u32, list->count, ARRAY_SIZE(list->pages)); i++)
			skua_vram_retire(gsp->sdev, list->pages[i].number * GSP_PAGE_SIZE);
		if (!list->more)
			break;
	}
	return 0;
}

/* Tells the allocator of all retired pages, and lets allocations go on. */
int skua_retired_read(struct skua_gsp *gsp)
{
	struct skua_device *sdev = gsp->sdev;
	u32 errors;
	int ret;

	/* Another error can be reported during the calls. */
	do {
		errors = gsp->ecc_errors;
		ret = retired_read_list(gsp);
		if (ret)
			return ret;
	} while (errors != gsp->ecc_errors);

	/* Pairs with skua_vram_retired_known(). */
	smp_store_release(&sdev->retiring, false);
	wake_up_all(&sdev->waiters);
	return 0;
}

/* Call it before the first allocation of VRAM. */
int skua_gsp_retire_pages(struct skua_device *sdev)
{
	guard(mutex)(&sdev->gsp->lock);

	sdev->gsp->has_allocator = true;
	return skua_retired_read(sdev->gsp);
}
