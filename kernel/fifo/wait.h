/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_FIFO_WAIT_H
#define SKUA_FIFO_WAIT_H

struct drm_skua_wait;
struct skua_file;

int skua_wait_ioctl(struct skua_file *file, struct drm_skua_wait *args);

#endif
