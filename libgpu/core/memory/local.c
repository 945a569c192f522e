// SPDX-License-Identifier: MIT
#include "core/memory/buffer.h"
#include "core/memory/local.h"
#include "core/queue/command.h"

/* Kernels with nearly the same frame should not each grow the pool. */
#define STACK_STEP_BYTES 128

/*
 * The pool belongs to the context that all queues share, so the change must come after all their
 * kernels so far, and before all later ones. Needs every queue's lock.
 */
static void change_pool(struct command *command, struct local_pool *pool)
{
	struct gpu_device *device = command->queue->device;

	pool->setter = command->queue;
	pool->set_point = command->release.value;
	for (unsigned int i = 0; i < device->queue_count; i++) {
		struct queue *other = device->queues[i];

		if (other == command->queue)
			continue;
		command_wait_for(command, other, queue_signal_locked(other));
		other->local = *pool;
	}
	command->queue->local = *pool;
	device->local = *pool;

	push_local_memory(&command->push, pool->buffer->va, pool->bytes_per_tpc);
	push_release(&command->push, &command->release);
	command_submit(command);
}

/* Takes the queues' locks in their order. Fails if this queue has no room for the command. */
static bool try_change_pool(struct queue *queue, struct local_pool *pool)
{
	struct gpu_device *device = queue->device;
	struct command command;
	bool has_room = false;

	for (unsigned int i = 0; i < device->queue_count; i++) {
		if (device->queues[i] == queue)
			has_room = command_try_begin(&command, queue, 0,
						     COMMAND_COMPUTE | COMMAND_SIGNAL);
		else
			pthread_mutex_lock(&device->queues[i]->lock);
	}
	if (has_room)
		change_pool(&command, pool);
	for (unsigned int i = 0; i < device->queue_count; i++) {
		if (device->queues[i] != queue)
			pthread_mutex_unlock(&device->queues[i]->lock);
	}
	return has_room;
}

/* Swaps the pool with the device's, unless another thread has grown that meanwhile. */
static int swap_pool(struct queue *queue, struct local_pool *pool, uint32_t stack_bytes)
{
	struct gpu_device *device = queue->device;
	bool done = false;
	int ret = 0;

	while (!done && !ret) {
		uint64_t reached = queue_reached(queue);
		struct local_pool old;

		pthread_mutex_lock(&device->lock);
		old = device->local;
		done = stack_bytes <= atomic_load(&device->local_stack_bytes);
		if (!done && try_change_pool(queue, pool)) {
			atomic_store(&device->local_stack_bytes, stack_bytes);
			*pool = old;
			done = true;
		}
		pthread_mutex_unlock(&device->lock);
		if (!done)
			ret = queue_stall(queue, reached + 1);
	}
	return ret;
}

static int grow_pool(struct queue *queue, uint32_t stack_bytes)
{
	struct gpu_device *device = queue->device;
	struct local_pool pool = { 0 };
	int ret;

	pool.bytes_per_thread = chip_local_bytes_per_thread(device->chip, stack_bytes);
	pool.bytes_per_tpc = chip_local_bytes_per_tpc(device->chip, pool.bytes_per_thread);
	ret = buffer_create(device, BUFFER_DEVICE,
			    pool.bytes_per_tpc * device->backend->caps.tpc_slots, &pool.buffer);
	if (ret)
		return fail(ret, "local memory cannot grow to %u bytes a thread: %s", stack_bytes,
			    error_text());
	ret = swap_pool(queue, &pool, stack_bytes);
	if (pool.buffer)
		buffer_retire(device, pool.buffer);
	return ret;
}

int local_pool_reserve(struct queue *queue, uint32_t stack_bytes)
{
	if (stack_bytes <= atomic_load(&queue->device->local_stack_bytes))
		return 0;
	return grow_pool(queue, align_up(stack_bytes, STACK_STEP_BYTES));
}
