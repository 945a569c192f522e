// SPDX-License-Identifier: MIT
/* The set of a device's queues. */
#include <stdlib.h>
#include <string.h>

#include "core/queue/command.h"

int queues_init(struct gpu_device *device)
{
	struct queue_set *queues = calloc(1, sizeof(*queues));

	if (!queues)
		return fail_no_memory();
	pthread_mutex_init(&queues->channel_lock, NULL);
	pthread_mutex_init(&queues->lock, NULL);
	device->queues = queues;
	return 0;
}

void queues_stop(struct gpu_device *device)
{
	for (unsigned int i = queue_count(device); i--;) {
		const struct channel *channels = queue_at(device, i)->channels;

		for (size_t engine = 0; engine < BACKEND_ENGINES; engine++) {
			if (channels[engine].backend)
				device->ops->queue_destroy(device->backend,
							   channels[engine].backend);
		}
	}
}

void queues_release(struct gpu_device *device)
{
	struct queue_set *queues = device->queues;

	for (unsigned int i = 0; i < queue_count(device); i++) {
		pthread_mutex_destroy(&queues->all[i]->lock);
		free(queues->all[i]);
	}
	pthread_mutex_destroy(&queues->lock);
	pthread_mutex_destroy(&queues->channel_lock);
	free(queues);
}

static void start_queue(struct queue *queue)
{
	struct command setup;

	queue->host->timeline = QUEUE_FIRST_POINT;
	queue->vram->timeline = QUEUE_FIRST_POINT;
	queue->last_point = QUEUE_FIRST_POINT;
	queue->last_signalled_point = QUEUE_FIRST_POINT;
	queue->records[QUEUE_FIRST_POINT % QUEUE_RING_ENTRIES] = (struct point_record){ 0 };
	pthread_mutex_init(&queue->lock, NULL);
	chain_init(queue, &queue->host->gate);

	if (command_try_begin(&setup, queue, 0, COMMAND_COMPUTE | COMMAND_SIGNAL)) {
		push_compute_setup(&setup.push, &queue->device->context);
		push_release(&setup.push, &setup.release);
		queue->last_fence_point = command_submit(&setup);
	}
}

int queue_create(struct gpu_device *device, const struct queue_memory *memory)
{
	struct queue *queue = aligned_alloc(LINE_BYTES, sizeof(*queue));
	struct queue_set *queues = device->queues;
	int ret;

	if (!queue)
		return fail_no_memory();
	/* Its long arrays take memory only as they are used. */
	memset(queue, 0, offsetof(struct queue, records));
	queue->device = device;
	queue->index = queue_count(device);
	queue->vram = memory->vram;
	queue->vram_va = memory->vram_va;
	queue->host = memory->hosts + queue->index;
	queue->host_memory = memory->host_memory;
	ret = channel_create(queue, BACKEND_ENGINE_COMPUTE);
	if (ret) {
		free(queue);
		return ret;
	}
	start_queue(queue);

	pthread_mutex_lock(&queues->lock);
	queue->local = queues->local;
	queues->all[queue->index] = queue;
	atomic_store(&queues->count, queue->index + 1);
	pthread_mutex_unlock(&queues->lock);
	return 0;
}

/* Needs every queue's lock. */
static void set_local_memory(struct command *command, struct local_memory *local)
{
	struct gpu_device *device = command->queue->device;

	local->setter = command->queue;
	local->set_point = command->release.value;
	device->queues->local = *local;
	for (unsigned int i = 0; i < queue_count(device); i++) {
		struct queue *queue = queue_at(device, i);

		if (queue != command->queue)
			command_wait_for(command, queue, queue_signal_locked(queue));
		queue->local = *local;
	}
	push_local_memory(&command->push, local->va, local->bytes_per_tpc);
	push_release(&command->push, &command->release);
	command_submit(command);
}

bool queue_try_set_local_memory(struct queue *queue, struct local_memory local)
{
	struct gpu_device *device = queue->device;
	struct command command;
	bool has_room = false;

	pthread_mutex_lock(&device->queues->lock);
	for (unsigned int i = 0; i < queue_count(device); i++) {
		if (i == queue->index)
			has_room = command_try_begin(&command, queue, 0,
						     COMMAND_COMPUTE | COMMAND_SIGNAL);
		else
			pthread_mutex_lock(&queue_at(device, i)->lock);
	}
	if (has_room)
		set_local_memory(&command, &local);
	for (unsigned int i = 0; i < queue_count(device); i++) {
		if (i != queue->index)
			pthread_mutex_unlock(&queue_at(device, i)->lock);
	}
	pthread_mutex_unlock(&device->queues->lock);
	return has_room;
}
