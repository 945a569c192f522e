/* SPDX-License-Identifier: MIT */
/* The pool that holds every resident thread's local memory. A device has one, and it only grows. */
#ifndef LIBGPU_CORE_MEMORY_LOCAL_H
#define LIBGPU_CORE_MEMORY_LOCAL_H

#include "core/queue/queue.h"

struct local_pool {
	pthread_mutex_t lock;
	struct buffer *buffer;
	_Atomic uint32_t stack_bytes; /* the largest stack that fits; also read with no lock */
};

/* Reserves addresses for the first pool, which the device's first channel is told of. */
int local_pool_plan(struct gpu_device *device, struct local_memory *local_out);
/* Grows the pool, by a command on this queue, unless it covers a stack of this size. May stall. */
int local_pool_reserve(struct queue *queue, uint32_t stack_bytes);

#endif
