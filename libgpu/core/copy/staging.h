/* SPDX-License-Identifier: MIT */
/* Copies of pageable memory, which the GPU cannot reach: the CPU moves it through memory it can. */
#ifndef LIBGPU_CORE_COPY_STAGING_H
#define LIBGPU_CORE_COPY_STAGING_H

#include <gpu.h>
#include <pthread.h>

#define STAGING_BUFFERS 4

/* A queue's pinned buffers, used in turn: the CPU works on one while the GPU works on others. */
struct staging {
	pthread_mutex_t lock; /* held for a whole copy */
	struct buffer *memory; /* of all its buffers; NULL before the first copy, and grows */
	uint64_t busy_until[STAGING_BUFFERS]; /* points of the queue */
	unsigned int next_buffer;
};

#endif
