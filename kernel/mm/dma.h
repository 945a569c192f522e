/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Host memory that the card can reach. */
#ifndef SKUA_MM_DMA_H
#define SKUA_MM_DMA_H

#include <linux/scatterlist.h>

#include "mm/memory.h"

struct mm_struct;
struct skua_charge;
struct skua_device;

/** struct skua_dma - Either a contiguous buffer for the kernel, or pages for a user. */
struct skua_dma {
	/** @sdev: the device */
	struct skua_device *sdev;
	/** @link: in skua_dma_list.mapped, for as long as the card can reach it */
	struct list_head link;
	/** @quarantined: it was freed while the device was wedged */
	bool quarantined;
	/** @backing: the DMA addresses */
	struct skua_backing backing;
	/** @cpu: the contiguous buffer, or NULL */
	void *cpu;
	/** @pages: the pages, or NULL */
	struct page **pages;
	/** @page_count: how many of @pages are held */
	unsigned long page_count;
	/** @sgt: the mapping of @pages */
	struct sg_table sgt;
	/** @mm: whose pages they are, if they are pinned and not allocated */
	struct mm_struct *mm;
	/** @charged_pages: what was added to the pinned pages of @mm */
	unsigned long charged_pages;
	/** @charge: what allocated @pages count against; whoever shares them holds it too */
	struct skua_charge *charge;
};

int skua_dma_init(struct skua_device *sdev);

struct skua_dma *skua_dma_alloc_contiguous(struct skua_device *sdev, size_t size);
struct skua_dma *skua_dma_alloc_pages(struct skua_device *sdev, u64 size);
struct skua_dma *skua_dma_pin_user(struct skua_device *sdev, u64 pointer, u64 size);
struct skua_dma *skua_dma_share(struct skua_device *sdev, const struct skua_dma *from,
				pgoff_t first_page, u64 size);
void skua_dma_free(struct skua_dma *dma);

#endif
