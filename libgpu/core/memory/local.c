// SPDX-License-Identifier: MIT
#include "core/memory/local.h"
#include "core/memory/reclaim.h"

/* Kernels with nearly the same frame should not each grow the pool. */
#define STACK_STEP_BYTES 128

/*
 * Makes *buffer the pool's, unless another thread has grown the pool meanwhile. Leaves in *buffer
 * the one that is not needed. False if the queue has no room for the command.
 */
static bool try_swap(struct queue *queue, const struct local_memory *local, uint32_t stack_bytes,
		     struct buffer **buffer)
{
	struct local_pool *pool = &queue->device->memory->local;
	bool done;

	pthread_mutex_lock(&pool->lock);
	done = stack_bytes <= atomic_load(&pool->stack_bytes);
	if (!done && queue_try_set_local_memory(queue, *local)) {
		struct buffer *old = pool->buffer;

		pool->buffer = *buffer;
		*buffer = old;
		atomic_store(&pool->stack_bytes, stack_bytes);
		done = true;
	}
	pthread_mutex_unlock(&pool->lock);
	return done;
}

static int grow_pool(struct queue *queue, uint32_t stack_bytes)
{
	struct gpu_device *device = queue->device;
	struct local_memory local = { 0 };
	struct buffer *buffer;
	int ret;

	local.bytes_per_thread = chip_local_bytes_per_thread(device->chip, stack_bytes);
	local.bytes_per_tpc = chip_local_bytes_per_tpc(device->chip, local.bytes_per_thread);
	ret = buffer_create(device, BUFFER_DEVICE,
			    local.bytes_per_tpc * device->backend->caps.tpc_slots, &buffer);
	if (ret)
		return fail(ret, "local memory cannot grow to %u bytes a thread: %s", stack_bytes,
			    error_text());
	local.va = buffer->va;

	while (!ret) {
		uint64_t reached = queue_reached(queue);

		if (try_swap(queue, &local, stack_bytes, &buffer))
			break;
		ret = queue_stall(queue, reached + 1);
	}
	if (buffer)
		buffer_retire(device, buffer);
	return ret;
}

int local_pool_reserve(struct queue *queue, uint32_t stack_bytes)
{
	if (!stack_bytes || stack_bytes <= atomic_load(&queue->device->memory->local.stack_bytes))
		return 0;
	return grow_pool(queue, align_up(stack_bytes, STACK_STEP_BYTES));
}
