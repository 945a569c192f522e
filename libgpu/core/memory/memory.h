/* SPDX-License-Identifier: MIT */
/* The user's allocations. */
#ifndef LIBGPU_CORE_MEMORY_MEMORY_H
#define LIBGPU_CORE_MEMORY_MEMORY_H

#include "core/queue/queue.h"

/*
 * For memory that is allocated and freed in a stream's order, @order is the end of that stream's
 * work; see pool_alloc(). Otherwise it is NULL.
 */
int memory_alloc(struct gpu_device *device, const struct queue_point *order, uint64_t size_bytes,
		 uint32_t flags, uint64_t *va_out);
int memory_free(struct gpu_device *device, const struct queue_point *order, uint64_t va);

#endif
