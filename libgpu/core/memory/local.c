// SPDX-License-Identifier: MIT
#include "core/memory/local.h"
#include "core/memory/reclaim.h"

/* Kernels with nearly the same frame should not each grow the pool. */
#define STACK_STEP_BYTES 128
/*
 * Changing the pool waits for all kernels, but mapping memory does not. So the first pool has its
 * addresses from the start. It holds the default stack of a recursive kernel, and a small frame.
 */
#define FIRST_STACK_BYTES 1280

static struct local_memory layout_for(const struct gpu_device *device, uint32_t stack_bytes)
{
	uint32_t bytes_per_thread = chip_local_bytes_per_thread(device->chip, stack_bytes);

	return (struct local_memory){
		.bytes_per_thread = bytes_per_thread,
		.bytes_per_tpc = chip_local_bytes_per_tpc(device->chip, bytes_per_thread),
	};
}

static uint64_t pool_bytes(const struct gpu_device *device, const struct local_memory *local)
{
	return local->bytes_per_tpc * device->backend->caps.tpc_slots;
}

int local_pool_plan(struct gpu_device *device, struct local_memory *local_out)
{
	struct local_pool *pool = &device->memory->local;
	int ret = 0;

	*local_out = layout_for(device, FIRST_STACK_BYTES);
	if (!pool->buffer)
		ret = buffer_alloc(device, BUFFER_RESERVED, pool_bytes(device, local_out),
				   &pool->buffer);
	if (!ret)
		local_out->va = pool->buffer->va;
	return ret;
}

/* Returns whether the pool now covers the stack. */
static bool back_first_pool(struct gpu_device *device, uint32_t stack_bytes)
{
	struct local_pool *pool = &device->memory->local;

	pthread_mutex_lock(&pool->lock);
	if (!atomic_load(&pool->stack_bytes) && !buffer_back(device, pool->buffer))
		atomic_store(&pool->stack_bytes, FIRST_STACK_BYTES);
	pthread_mutex_unlock(&pool->lock);
	return stack_bytes <= atomic_load(&pool->stack_bytes);
}

/*
 * Makes *buffer the pool's, unless another thread has grown the pool meanwhile. Leaves in *buffer
 * the one that is not needed. -EAGAIN if the queue has no room for the command.
 */
static int try_swap(struct queue *queue, const struct local_memory *local, uint32_t stack_bytes,
		    struct buffer **buffer)
{
	struct local_pool *pool = &queue->device->memory->local;
	int ret = 0;

	pthread_mutex_lock(&pool->lock);
	if (stack_bytes > atomic_load(&pool->stack_bytes)) {
		ret = queue_try_set_local_memory(queue, *local);
		if (!ret) {
			struct buffer *old = pool->buffer;

			pool->buffer = *buffer;
			*buffer = old;
			atomic_store(&pool->stack_bytes, stack_bytes);
		}
	}
	pthread_mutex_unlock(&pool->lock);
	return ret;
}

static int grow_pool(struct queue *queue, uint32_t stack_bytes)
{
	struct gpu_device *device = queue->device;
	struct local_memory local = layout_for(device, stack_bytes);
	struct buffer *buffer;
	int ret;

	ret = buffer_create(device, BUFFER_DEVICE, pool_bytes(device, &local), &buffer);
	if (ret)
		return fail(ret, "local memory cannot grow to %u bytes a thread: %s", stack_bytes,
			    error_text());
	local.va = buffer->va;

	while (!ret) {
		uint64_t reached = queue_reached(queue);

		ret = try_swap(queue, &local, stack_bytes, &buffer);
		if (ret != -EAGAIN)
			break;
		ret = queue_stall(queue, reached + 1);
	}
	buffer_retire(device, buffer);
	return ret;
}

int local_pool_reserve(struct queue *queue, uint32_t stack_bytes)
{
	if (!stack_bytes || stack_bytes <= atomic_load(&queue->device->memory->local.stack_bytes))
		return 0;
	if (stack_bytes <= FIRST_STACK_BYTES && back_first_pool(queue->device, stack_bytes))
		return 0;
	return grow_pool(queue, align_up(stack_bytes, STACK_STEP_BYTES));
}
