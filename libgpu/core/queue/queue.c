// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "core/memory/buffer.h"
#include "core/queue/command.h"

static int create_channel(struct queue *queue, enum backend_engine engine)
{
	struct channel *channel = &queue->channels[engine];
	struct backend_queue_desc desc = {
		.engine = engine,
		.ring_va = queue_va(queue, queue->vram->rings[engine]),
		.ring_entries = QUEUE_RING_ENTRIES,
	};

	channel->ring = queue->vram->rings[engine];
	return queue->device->ops->queue_create(queue->device->backend, &desc, &channel->backend);
}

/* A lone queue has no kernels of others to overlap, and is spared the milliseconds this costs. */
int queue_prepare_for_copy(struct queue *queue, enum backend_engine engine)
{
	struct gpu_device *device = queue->device;
	int ret = 0;

	if (atomic_load(&queue->has_channel[engine]) || atomic_load(&device->queue_count) == 1)
		return 0;
	pthread_mutex_lock(&device->lock);
	if (!atomic_load(&queue->has_channel[engine]))
		ret = create_channel(queue, engine);
	atomic_store(&queue->has_channel[engine], !ret);
	pthread_mutex_unlock(&device->lock);
	return ret;
}

static void start_queue(struct queue *queue)
{
	struct gpu_device *device = queue->device;
	struct queue_host *host = (struct queue_host *)device->timelines->cpu + device->queue_count;
	struct command setup;

	queue->host_timeline = &host->timeline;
	host->timeline = QUEUE_FIRST_POINT;
	queue->vram->timeline = QUEUE_FIRST_POINT;
	queue->last_point = QUEUE_FIRST_POINT;
	queue->last_signalled_point = QUEUE_FIRST_POINT;
	queue->records[QUEUE_FIRST_POINT % QUEUE_RING_ENTRIES] = (struct point_record){ 0 };
	queue->local = device->local;
	pthread_mutex_init(&queue->lock, NULL);
	staging_init(&queue->staging);
	chain_init(queue, &host->gate);

	if (command_try_begin(&setup, queue, 0, COMMAND_COMPUTE | COMMAND_SIGNAL)) {
		push_compute_setup(&setup.push, &device->context);
		push_release(&setup.push, &setup.release);
		queue->last_fence_point = command_submit(&setup);
	}
}

int queue_create(struct gpu_device *device, struct queue **queue_out)
{
	struct queue *queue;
	int ret;

	if (!device->timelines) {
		ret = buffer_create_locked(device, BUFFER_HOST_COMMANDS,
					   BACKEND_MAX_QUEUES * sizeof(struct queue_host),
					   &device->timelines);
		if (ret)
			return ret;
	}
	queue = aligned_alloc(LINE_BYTES, sizeof(*queue));
	if (!queue)
		return fail_no_memory();
	/* Its long arrays take memory only as they are used. */
	memset(queue, 0, offsetof(struct queue, records));
	queue->device = device;
	queue->index = device->queue_count;
	ret = buffer_create_locked(device, BUFFER_COMMANDS, QUEUE_MEMORY_BYTES, &queue->memory);
	if (ret)
		goto free_queue;
	queue->vram = queue->memory->cpu;
	ret = create_channel(queue, BACKEND_ENGINE_COMPUTE);
	if (ret)
		goto destroy_memory;

	start_queue(queue);
	device->queues[device->queue_count] = queue;
	device->queue_count++;
	*queue_out = queue;
	return 0;

destroy_memory:
	buffer_destroy_locked(device, queue->memory);
free_queue:
	free(queue);
	return ret;
}

void queues_release(struct gpu_device *device)
{
	while (device->queue_count) {
		struct queue *queue = device->queues[--device->queue_count];

		for (size_t i = 0; i < BACKEND_ENGINES; i++) {
			if (queue->channels[i].backend)
				device->ops->queue_destroy(device->backend,
							   queue->channels[i].backend);
		}
		stamp_pool_fini(&queue->stamps);
		staging_fini(&queue->staging);
		pthread_mutex_destroy(&queue->lock);
		free(queue);
	}
}
