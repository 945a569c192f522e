/* SPDX-License-Identifier: MIT */
/* The pool that holds every resident thread's local memory. A device has one, and it only grows. */
#ifndef LIBGPU_CORE_LOCAL_H
#define LIBGPU_CORE_LOCAL_H

#include <stdint.h>

struct queue;

struct local_pool {
	struct buffer *buffer;
	uint32_t bytes_per_thread;
	uint64_t bytes_per_tpc;
	/* The command that made it the context's pool. Kernels that use it must come later. */
	struct queue *setter;
	uint64_t set_point;
};

/* Grows the pool, by a command on this queue, unless it covers a stack of this size. May stall. */
int local_pool_reserve(struct queue *queue, uint32_t stack_bytes);

#endif
