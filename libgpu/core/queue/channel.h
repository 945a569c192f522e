/* SPDX-License-Identifier: MIT */
/* A hardware channel: a ring of entries, each of which names some push-buffer words. */
#ifndef LIBGPU_CORE_QUEUE_CHANNEL_H
#define LIBGPU_CORE_QUEUE_CHANNEL_H

#include "core/device/device.h"

#define CHANNEL_RING_ENTRIES 4096

struct channel {
	struct backend_queue *backend; /* NULL until it is created */
	uint64_t *ring; /* write-combined */
	uint64_t entries_written;
};

/* One thread at a time may create a device's channels. It takes milliseconds. */
int channel_create(struct gpu_device *device, struct channel *channel, enum backend_engine engine,
		   uint64_t *ring, uint64_t ring_va);
/* Also takes one that was never created. */
void channel_destroy(struct gpu_device *device, struct channel *channel);

/* The caller sees to it that the ring has room. */
static inline void channel_add_entry(struct channel *channel, uint64_t entry)
{
	channel->ring[channel->entries_written++ % CHANNEL_RING_ENTRIES] = entry;
}

/* Makes the GPU run the entries that have been added. */
void channel_ring_doorbell(struct gpu_device *device, const struct channel *channel);

#endif
