/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_FIFO_QUEUE_H
#define SKUA_FIFO_QUEUE_H

#include <drm/skua_drm.h>

struct skua_file;

#define SKUA_MAX_QUEUES_PER_FILE 64

void skua_queue_revoke_all(struct skua_file *file);
void skua_queue_destroy_all(struct skua_file *file);

int skua_queue_create_ioctl(struct skua_file *file, struct drm_skua_queue_create *args);
int skua_queue_destroy_ioctl(struct skua_file *file, struct drm_skua_queue_destroy *args);
int skua_queue_status_ioctl(struct skua_file *file, struct drm_skua_queue_status *args);
int skua_queue_submit_ioctl(struct skua_file *file, struct drm_skua_queue_submit *args);

#endif
