/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Starting, stopping and serving the firmware, which runs on the GPU System Processor (GSP). */
#ifndef SKUA_GSP_GSP_H
#define SKUA_GSP_GSP_H

#include <linux/types.h>

struct drm_printer;
struct skua_device;

#define SKUA_MAX_NONSTALL_VECTORS 11

/** struct skua_gsp_vectors - The interrupt vectors that the firmware assigned. */
struct skua_gsp_vectors {
	/** @gsp: the firmware's own, for skua_gsp_interrupt() */
	u32 gsp;
	/** @nonstall: those that work raises, on the graphics and copy engines */
	u32 nonstall[SKUA_MAX_NONSTALL_VECTORS];
	/** @nonstall_count: how many of those there are */
	u32 nonstall_count;
};

int skua_gsp_init(struct skua_device *sdev);
void skua_gsp_stop(struct skua_device *sdev);
int skua_gsp_restart(struct skua_device *sdev);
bool skua_gsp_stalled(struct skua_device *sdev);
int skua_gsp_retire_pages(struct skua_device *sdev);
int skua_gsp_query_vectors(struct skua_device *sdev, struct skua_gsp_vectors *vectors);
void skua_gsp_interrupt(struct skua_device *sdev);
void skua_gsp_stop_users(struct skua_device *sdev);
void skua_gsp_dump(struct skua_device *sdev, struct drm_printer *p);
void skua_gsp_debugfs_init(struct skua_device *sdev);

#endif
