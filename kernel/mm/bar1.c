// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <drm/drm_managed.h>
#include <drm/drm_mm.h>

#include "device.h"
#include "mm/bar1.h"
#include "mm/pgtable.h"
#include "refuse.h"

/** struct skua_bar1 - The address space behind BAR1. */
struct skua_bar1 {
	/** @lock: protects @ranges and @pgtable */
	struct mutex lock;
	/** @ranges: the offsets in use */
	struct drm_mm ranges;
	/** @pgtable: has no root once the card is gone */
	struct skua_pgtable pgtable;
};

static void skua_bar1_release(struct drm_device *drm, void *data)
{
	struct skua_bar1 *bar1 = data;

	drm_mm_takedown(&bar1->ranges);
}

int skua_bar1_init(struct skua_device *sdev)
{
	const struct skua_pci_bar *bar = &sdev->bars[SKUA_BAR_VRAM];
	struct skua_bar1 *bar1;
	int ret;

	/* Without this, PAT makes user mappings uncached instead of write-combined. */
	ret = devm_arch_io_reserve_memtype_wc(sdev->drm.dev, bar->start, bar->size);
	if (ret)
		return ret;

	bar1 = drmm_kzalloc(&sdev->drm, sizeof(*bar1), GFP_KERNEL);
	if (!bar1)
		return -ENOMEM;
	ret = drmm_mutex_init(&sdev->drm, &bar1->lock);
	if (ret)
		return ret;
	drm_mm_init(&bar1->ranges, 0, bar->size);
	ret = drmm_add_action_or_reset(&sdev->drm, skua_bar1_release, bar1);
	if (ret)
		return ret;

	sdev->bar1 = bar1;
	return 0;
}

int skua_bar1_start(struct skua_device *sdev)
{
	return skua_pgtable_init(&sdev->bar1->pgtable, sdev, SKUA_SPACE_BAR1);
}

/* Buffers may outlive this, but their CPU mappings have been revoked. */
void skua_bar1_stop(struct skua_device *sdev)
{
	guard(mutex)(&sdev->bar1->lock);

	skua_pgtable_fini(&sdev->bar1->pgtable);
}

static struct skua_range skua_bar1_range(const struct skua_backing *backing,
					 const struct drm_mm_node *node)
{
	return (struct skua_range){ .backing = backing, .va = node->start, .size = backing->size };
}

/* Maps all of @backing into BAR1. @node receives the offset. */
int skua_bar1_map(struct skua_device *sdev, const struct skua_backing *backing,
		  struct drm_mm_node *node)
{
	u64 align = max_t(u64, BIT_ULL(backing->page_shift), PAGE_SIZE);
	struct skua_bar1 *bar1 = sdev->bar1;
	struct skua_range range;
	int ret;

	guard(mutex)(&bar1->lock);

	if (drm_mm_insert_node_generic(&bar1->ranges, node, backing->size, align, 0,
				       DRM_MM_INSERT_BEST))
		return skua_refuse(sdev, -ENOMEM, "BAR1 has no room for %llu bytes", backing->size);

	range = skua_bar1_range(backing, node);
	ret = skua_pgtable_map(&bar1->pgtable, &range);
	if (ret)
		drm_mm_remove_node(node);
	return ret;
}

void skua_bar1_unmap(struct skua_device *sdev, const struct skua_backing *backing,
		     struct drm_mm_node *node)
{
	struct skua_range range = skua_bar1_range(backing, node);
	struct skua_bar1 *bar1 = sdev->bar1;

	guard(mutex)(&bar1->lock);

	if (bar1->pgtable.root)
		skua_pgtable_unmap(&bar1->pgtable, &range);
	drm_mm_remove_node(node);
}
