/* SPDX-License-Identifier: MIT */
/* Copies of pageable memory, which the GPU cannot reach: the CPU moves it through memory it can. */
#ifndef LIBGPU_CORE_STAGING_H
#define LIBGPU_CORE_STAGING_H

#include <gpu.h>
#include <pthread.h>

#define STAGING_SLABS 4

/* Pinned slabs used in turn, so that the CPU works on one while the GPU works on others. */
struct staging {
	pthread_mutex_t lock; /* held for a whole copy */
	struct buffer *buffer; /* from the first use on; replaced by a larger one once */
	uint64_t busy_until[STAGING_SLABS]; /* points of the queue */
	unsigned int next_slab;
};

void staging_init(struct staging *staging);
void staging_fini(struct staging *staging);

#endif
