/* SPDX-License-Identifier: MIT */
/* A mark stands for all work that was queued on a device at some moment. */
#ifndef LIBGPU_CORE_MARK_H
#define LIBGPU_CORE_MARK_H

#include "backend/backend.h"

struct gpu_device;

struct mark {
	unsigned int queue_count;
	uint64_t points[BACKEND_MAX_QUEUES];
};

/* Needs the device's lock. Never stalls. */
void mark_now(struct gpu_device *device, struct mark *mark);
bool mark_reached(struct gpu_device *device, const struct mark *mark);
/* Whether reaching the limit implies reaching the mark. */
bool mark_is_within(const struct mark *mark, const struct mark *limit);
int mark_wait(struct gpu_device *device, const struct mark *mark, uint64_t timeout_ns);

#endif
