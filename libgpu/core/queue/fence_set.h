/* SPDX-License-Identifier: MIT */
/* A fence set stands for all work that was queued on a device at some moment. */
#ifndef LIBGPU_CORE_QUEUE_FENCE_SET_H
#define LIBGPU_CORE_QUEUE_FENCE_SET_H

#include "backend/backend.h"

/* As many as the GPU runs kernels at once. */
#define MAX_QUEUES 128

struct gpu_device;

struct fence_set {
	unsigned int queue_count;
	uint64_t points[MAX_QUEUES];
};

/* Never stalls. */
void fence_set_now(struct gpu_device *device, struct fence_set *fences);
bool fence_set_reached(struct gpu_device *device, const struct fence_set *fences);
/* Whether reaching the limit implies reaching these. */
bool fence_set_is_within(const struct fence_set *fences, const struct fence_set *limit);
int fence_set_wait(struct gpu_device *device, const struct fence_set *fences, uint64_t timeout_ns);

#endif
