/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The buddy allocator moved out of DRM, and changed its prefix, within the 6.12 series. */
#ifndef SKUA_MM_BUDDY_H
#define SKUA_MM_BUDDY_H

#ifdef SKUA_HAVE_GPU_BUDDY
#include <linux/gpu_buddy.h>
#else
#include <drm/drm_buddy.h>

#define GPU_BUDDY_CONTIGUOUS_ALLOCATION DRM_BUDDY_CONTIGUOUS_ALLOCATION
#define gpu_buddy drm_buddy
#define gpu_buddy_alloc_blocks drm_buddy_alloc_blocks
#define gpu_buddy_block drm_buddy_block
#define gpu_buddy_block_offset drm_buddy_block_offset
#define gpu_buddy_block_size drm_buddy_block_size
#define gpu_buddy_fini drm_buddy_fini
#define gpu_buddy_free_list drm_buddy_free_list
#define gpu_buddy_init drm_buddy_init
#endif

#endif
