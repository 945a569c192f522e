/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How userspace reaches VRAM: each buffer with CPU access is mapped in BAR1. */
#ifndef SKUA_MM_BAR1_H
#define SKUA_MM_BAR1_H

struct drm_mm_node;
struct skua_backing;
struct skua_device;

int skua_bar1_init(struct skua_device *sdev);
int skua_bar1_start(struct skua_device *sdev);
void skua_bar1_stop(struct skua_device *sdev);

int skua_bar1_map(struct skua_device *sdev, const struct skua_backing *backing,
		  struct drm_mm_node *node);
void skua_bar1_unmap(struct skua_device *sdev, const struct skua_backing *backing,
		     struct drm_mm_node *node);

#endif
