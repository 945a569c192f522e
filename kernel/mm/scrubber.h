/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_MM_SCRUBBER_H
#define SKUA_MM_SCRUBBER_H

#include <linux/types.h>

struct skua_device;
struct skua_extent;

int skua_scrubber_init(struct skua_device *sdev);
void skua_scrubber_fini(struct skua_device *sdev);

int skua_scrub(struct skua_device *sdev, const struct skua_extent *extents, u32 count);

#endif
