// SPDX-License-Identifier: MIT
#include "core/queue/channel.h"
#include "util/barrier.h"

int channel_create(struct gpu_device *device, struct channel *channel, enum backend_engine engine,
		   uint64_t *ring, uint64_t ring_va)
{
	struct backend_queue_desc desc = { engine, ring_va, CHANNEL_RING_ENTRIES };

	channel->ring = ring;
	return device->ops->queue_create(device->backend, &desc, &channel->backend);
}

void channel_destroy(struct gpu_device *device, struct channel *channel)
{
	if (channel->backend)
		device->ops->queue_destroy(device->backend, channel->backend);
}

void channel_ring_doorbell(struct gpu_device *device, const struct channel *channel)
{
	struct backend_queue *backend = channel->backend;

	/* Any process can ring our doorbell, so storing the put pointer is the commit. */
	barrier_commands_before_put();
	mmio_store32(backend->gp_put, channel->entries_written % CHANNEL_RING_ENTRIES);
	barrier_put_before_doorbell();
	if (backend->doorbell) {
		if (device->backend->caps.doorbell_needs_read_back)
			mmio_read_back32(backend->gp_put);
		mmio_store32(backend->doorbell, backend->token);
		barrier_doorbell_before_return();
	} else {
		device->ops->kick(device->backend, backend);
	}
}
