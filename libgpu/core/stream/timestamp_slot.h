/* SPDX-License-Identifier: MIT */
/*
 * Slots for the GPU to write timestamps to. Each queue has its own, so a slot can be reused at
 * once: the queue's order makes the newer write the last.
 */
#ifndef LIBGPU_CORE_STREAM_TIMESTAMP_SLOT_H
#define LIBGPU_CORE_STREAM_TIMESTAMP_SLOT_H

#include "core/queue/queue.h"

struct timestamp_pool {
	pthread_mutex_t lock;
	struct timestamp_report **free_slots; /* with room for all */
	size_t free_count;
	size_t total_count;
};

void timestamp_pool_init(struct timestamp_pool *pool);
void timestamp_pool_fini(struct timestamp_pool *pool);
/* Never stalls. */
int timestamp_slot_get(struct queue *queue, struct timestamp_report **slot_out);
/* Does nothing if @slot is NULL. */
void timestamp_slot_put(struct queue *queue, struct timestamp_report *slot);

#endif
