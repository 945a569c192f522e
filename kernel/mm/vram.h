/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_MM_VRAM_H
#define SKUA_MM_VRAM_H

#include <linux/sizes.h>

#include "mm/memory.h"

struct drm_printer;
struct skua_device;

/* VRAM is managed in whole frames, so a frame that holds one of our pages is all ours. */
#define SKUA_VRAM_FRAME_SIZE SZ_64K

#define SKUA_MAX_RETIRED_PAGES 512

int skua_vram_init(struct skua_device *sdev);
void skua_vram_retire(struct skua_device *sdev, u64 vram_addr);

int skua_vram_alloc_dirty(struct skua_device *sdev, struct skua_backing *backing, u64 size,
			  u64 align, bool contiguous);
int skua_vram_alloc(struct skua_device *sdev, struct skua_backing *backing, u64 size, u64 align,
		    bool contiguous);
void skua_vram_free(struct skua_device *sdev, struct skua_backing *backing);

u8 skua_vram_page_shift(u64 size);
u64 skua_vram_size(struct skua_device *sdev);
u64 skua_vram_available(struct skua_device *sdev);
void skua_vram_print(struct skua_device *sdev, struct drm_printer *p);

#endif
