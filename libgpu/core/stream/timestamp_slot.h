/* SPDX-License-Identifier: MIT */
/*
 * Places for the GPU to write timestamps. Each queue has its own, so a place can be reused at once:
 * the queue's order makes the newer write the last. Everything here needs the device's lock.
 */
#ifndef LIBGPU_CORE_STAMP_H
#define LIBGPU_CORE_STAMP_H

#include "hw/push.h"

struct gpu_device;

struct stamp_pool {
	struct timestamp_report **spare;
	size_t spare_count;
	size_t total_count;
};

void stamp_pool_fini(struct stamp_pool *pool);
int stamp_get(struct gpu_device *device, struct stamp_pool *pool,
	      struct timestamp_report **stamp_out);
void stamp_put(struct stamp_pool *pool, struct timestamp_report *stamp);

#endif
