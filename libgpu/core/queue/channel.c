// SPDX-License-Identifier: MIT
#include "core/queue/queue.h"

int channel_create(struct queue *queue, enum backend_engine engine)
{
	struct channel *channel = &queue->channels[engine];
	struct gpu_device *device = queue->device;
	struct backend_queue_desc desc = {
		.engine = engine,
		.ring_va = queue_va(queue, queue->vram->rings[engine]),
		.ring_entries = QUEUE_RING_ENTRIES,
	};
	int ret = 0;

	pthread_mutex_lock(&device->queues->channel_lock);
	if (!atomic_load(&queue->has_channel[engine])) {
		channel->ring = queue->vram->rings[engine];
		ret = device->ops->queue_create(device->backend, &desc, &channel->backend);
		atomic_store(&queue->has_channel[engine], !ret);
	}
	pthread_mutex_unlock(&device->queues->channel_lock);
	return ret;
}

void channel_ring_doorbell(struct gpu_device *device, const struct channel *channel)
{
	struct backend_queue *backend = channel->backend;

	/* Any process can ring our doorbell, so storing the put pointer is the commit. */
	barrier_commands_before_put();
	mmio_store32(backend->gp_put, channel->entries_written % QUEUE_RING_ENTRIES);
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
