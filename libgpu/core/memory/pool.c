// SPDX-License-Identifier: MIT
/*
 * Buffers (chunks) are cut into blocks. A block is live; or retired, until all work before its free
 * is done; or in a bin, where the best fit is taken. The idle bin serves anyone. A queue's bin holds
 * what its streams freed, and serves only them until their work is done.
 *
 * A chunk serves one class of sizes, so that a small block cannot keep a huge chunk from the driver.
 */
#include <stdlib.h>

#include "core/memory/buffer.h"
#include "core/memory/pool.h"
#include "core/stream/stream.h"

#define BLOCK_ALIGN 256
#define MEDIUM_BYTES (16 * MIB)
/* Small, medium, and then one for each factor of four. */
#define SIZE_CLASSES 10

struct bin {
	struct queue *queue; /* NULL for the idle bin */
	struct tree_node *by_size[SIZE_CLASSES];
	struct list blocks; /* oldest first; of the idle bin, only whole chunks */
};

struct block {
	struct list neighbours; /* a chunk's blocks are together, by address */
	struct buffer *chunk;
	unsigned int size_class;
	struct va_range range;
	uint64_t used_bytes;

	struct bin *bin;
	struct tree_node node;
	struct list link; /* in its bin's list, or the retired one */
	uint64_t point; /* of its bin's queue */
	struct mark retired_at;
};

struct pool {
	struct gpu_device *device;
	pthread_mutex_t lock;
	struct list blocks;
	struct list retired; /* oldest first */
	struct bin idle;
	struct bin queue_bins[BACKEND_MAX_QUEUES];
	unsigned int queue_bin_count;
	struct pool_usage usage;
};

struct request {
	struct gpu_stream *stream;
	uint64_t used_bytes;
	uint64_t block_bytes;
	unsigned int size_class;
};

int pool_init(struct gpu_device *device)
{
	struct pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return fail_no_memory();
	pool->device = device;
	pthread_mutex_init(&pool->lock, NULL);
	list_init(&pool->blocks);
	list_init(&pool->retired);
	list_init(&pool->idle.blocks);
	device->pool = pool;
	return 0;
}

void pool_release(struct gpu_device *device)
{
	struct pool *pool = device->pool;

	if (!pool)
		return;
	while (!list_empty(&pool->blocks))
		free(container_of(list_pop(&pool->blocks), struct block, neighbours));
	pthread_mutex_destroy(&pool->lock);
	free(pool);
	device->pool = NULL;
}

static struct block *oldest(const struct list *list)
{
	return list_empty(list) ? NULL : list_first(list, struct block, link);
}

static struct bin *bin_of(struct pool *pool, struct queue *queue)
{
	struct bin *bin = pool->queue_bins;

	for (; bin < pool->queue_bins + pool->queue_bin_count; bin++) {
		if (bin->queue == queue)
			return bin;
	}
	pool->queue_bin_count++;
	bin->queue = queue;
	list_init(&bin->blocks);
	return bin;
}

static void leave_bin(struct block *block)
{
	tree_remove(&block->bin->by_size[block->size_class], &block->node);
	list_remove(&block->link);
	block->bin = NULL;
}

static void merge(struct block *block, struct list *side, const struct bin *bin)
{
	struct block *other = container_of(side, struct block, neighbours);

	if (other->bin == bin)
		block->point = max_u64(block->point, other->point);
	block->range.va = min_u64(block->range.va, other->range.va);
	block->range.size_bytes += other->range.size_bytes;
	leave_bin(other);
	list_remove(&other->neighbours);
	free(other);
}

/* A queue's bin takes in idle neighbours too, so that its next request may be a larger one. */
static bool can_merge(const struct pool *pool, const struct block *block, const struct list *side,
		      const struct bin *bin)
{
	const struct block *other = container_of(side, struct block, neighbours);

	return side != &pool->blocks && other->chunk == block->chunk &&
	       (other->bin == bin || other->bin == &pool->idle);
}

static void enter_bin(struct pool *pool, struct block *block, struct bin *bin, uint64_t point)
{
	struct list *below = block->neighbours.prev, *above = block->neighbours.next;

	if (!bin->queue)
		buffer_guard(pool->device, block->range, true);
	block->point = point;
	while (can_merge(pool, block, below, bin)) {
		below = below->prev;
		merge(block, below->next, bin);
	}
	while (can_merge(pool, block, above, bin)) {
		above = above->next;
		merge(block, above->prev, bin);
	}

	block->bin = bin;
	tree_insert(&bin->by_size[block->size_class], &block->node, block->range.size_bytes);
	if (bin->queue || block->range.size_bytes == block->chunk->size_bytes)
		list_append(&bin->blocks, &block->link);
	else
		list_init(&block->link);
}

/* Moves the blocks whose work is done to the idle bin. */
static void collect(struct pool *pool)
{
	struct block *block;

	while ((block = oldest(&pool->retired)) && mark_reached(pool->device, &block->retired_at)) {
		list_pop(&pool->retired);
		enter_bin(pool, block, &pool->idle, 0);
	}
	for (unsigned int i = 0; i < pool->queue_bin_count; i++) {
		struct bin *bin = &pool->queue_bins[i];

		while ((block = oldest(&bin->blocks)) &&
		       queue_reached(bin->queue) >= block->point) {
			leave_bin(block);
			enter_bin(pool, block, &pool->idle, 0);
		}
	}
}

/* Cuts a block off the front of one in a bin, or takes all of that if the host has no memory. */
static struct block *cut(struct block *rest, uint64_t size_bytes)
{
	struct block *front = size_bytes < rest->range.size_bytes ? malloc(sizeof(*front)) : NULL;
	struct tree_node **tree = &rest->bin->by_size[rest->size_class];

	if (!front) {
		leave_bin(rest);
		return rest;
	}
	front->chunk = rest->chunk;
	front->size_class = rest->size_class;
	front->range = (struct va_range){ rest->range.va, size_bytes };
	front->bin = NULL;
	list_append(&rest->neighbours, &front->neighbours);

	rest->range.va += size_bytes;
	rest->range.size_bytes -= size_bytes;
	tree_remove(tree, &rest->node);
	tree_insert(tree, &rest->node, rest->range.size_bytes);
	if (!rest->bin->queue) {
		list_remove(&rest->link);
		list_init(&rest->link);
	}
	return front;
}

static struct block *take_from(struct pool *pool, const struct request *request, struct bin *bin,
			       unsigned int size_class)
{
	struct tree_node *node = tree_at_or_above(bin->by_size[size_class], request->block_bytes);
	struct block *block;

	if (!node)
		return NULL;
	block = container_of(node, struct block, node);
	/* Another stream of the same queue may have freed it, and this one must not seem idle. */
	if (bin != &pool->idle)
		request->stream->last_point = max_u64(request->stream->last_point, block->point);
	block = cut(block, request->block_bytes);
	block->used_bytes = request->used_bytes;
	pool->usage.used_bytes += block->used_bytes;
	buffer_guard(pool->device, (struct va_range){ block->range.va, block->used_bytes }, false);
	return block;
}

static struct block *take(struct pool *pool, const struct request *request, unsigned int size_class)
{
	struct block *block = NULL;

	pthread_mutex_lock(&pool->lock);
	if (request->stream)
		block = take_from(pool, request, bin_of(pool, request->stream->queue), size_class);
	if (!block)
		block = take_from(pool, request, &pool->idle, size_class);
	if (!block) {
		collect(pool);
		block = take_from(pool, request, &pool->idle, size_class);
	}
	pthread_mutex_unlock(&pool->lock);
	return block;
}

/* The driver is slow, so the pool's lock is dropped meanwhile. */
static void destroy_chunk(struct pool *pool, struct block *block)
{
	leave_bin(block);
	list_remove(&block->neighbours);
	pool->usage.held_bytes -= block->range.size_bytes;
	pthread_mutex_unlock(&pool->lock);
	buffer_destroy_locked(pool->device, block->chunk);
	free(block);
	pthread_mutex_lock(&pool->lock);
}

/* Without this, ever larger requests would leave a chunk of each size behind. */
static void destroy_outgrown_chunk(struct pool *pool, const struct request *request)
{
	struct tree_node *node;

	pthread_mutex_lock(&pool->lock);
	node = tree_below(pool->idle.by_size[request->size_class], request->block_bytes);
	if (node) {
		struct block *block = container_of(node, struct block, node);

		if (block->range.size_bytes == block->chunk->size_bytes)
			destroy_chunk(pool, block);
	}
	pthread_mutex_unlock(&pool->lock);
}

static int create_chunk(struct gpu_device *device, const struct request *request,
			struct buffer **chunk_out)
{
	enum buffer_kind kind = buffer_kind_for_user(request->used_bytes);
	uint64_t shared_bytes = 2 * (request->size_class ? MEDIUM_BYTES : POOL_SMALL_BYTES);

	if (request->used_bytes <= MEDIUM_BYTES &&
	    !buffer_create_locked(device, kind, shared_bytes, chunk_out))
		return 0;
	return buffer_create_locked(device, kind, request->block_bytes, chunk_out);
}

static int grow(struct pool *pool, const struct request *request, struct block **block_out)
{
	struct block *block = calloc(1, sizeof(*block));
	struct gpu_device *device = pool->device;
	struct mark unused;
	int ret;

	if (!block)
		return fail_no_memory();
	pthread_mutex_lock(&device->lock);
	/* Its fences let a later collect() see the end of work that nobody waits for. */
	mark_now(device, &unused);
	destroy_outgrown_chunk(pool, request);
	ret = create_chunk(device, request, &block->chunk);
	pthread_mutex_unlock(&device->lock);
	if (ret) {
		free(block);
		return ret;
	}
	block->size_class = request->size_class;
	block->range = (struct va_range){ block->chunk->va, block->chunk->size_bytes };

	pthread_mutex_lock(&pool->lock);
	pool->usage.held_bytes += block->range.size_bytes;
	list_append(&pool->blocks, &block->neighbours);
	enter_bin(pool, block, &pool->idle, 0);
	*block_out = take_from(pool, request, &pool->idle, request->size_class);
	pthread_mutex_unlock(&pool->lock);
	return 0;
}

static int try_alloc(struct pool *pool, const struct request *request, struct block **block_out)
{
	int ret;

	*block_out = take(pool, request, request->size_class);
	if (*block_out)
		return 0;
	ret = grow(pool, request, block_out);
	for (unsigned int size_class = 0; ret && size_class < SIZE_CLASSES; size_class++) {
		*block_out = take(pool, request, size_class);
		ret = *block_out ? 0 : ret;
	}
	return ret;
}

static unsigned int size_class_of(uint64_t size_bytes)
{
	unsigned int size_class = size_bytes > POOL_SMALL_BYTES;

	for (uint64_t limit = MEDIUM_BYTES; size_bytes > limit && size_class < SIZE_CLASSES - 1;
	     limit *= 4)
		size_class++;
	return size_class;
}

int pool_alloc(struct gpu_device *device, struct gpu_stream *stream, uint64_t size_bytes,
	       struct region *region_out)
{
	/* Where the backend can guard it, a red zone follows each block. */
	uint64_t red_zone_bytes = device->ops->memory_guard ? BLOCK_ALIGN : 0;
	struct request request = { stream, size_bytes,
				   align_up(size_bytes, BLOCK_ALIGN) + red_zone_bytes,
				   size_class_of(size_bytes) };
	struct shortage shortage;
	struct block *block;
	int ret = buffer_check_size(device, size_bytes);

	if (ret)
		return ret;
	shortage_init(&shortage, true);
	do
		ret = try_alloc(device->pool, &request, &block);
	while (shortage_retry(device, &shortage, &ret));
	if (ret)
		return ret;

	*region_out = (struct region){
		.range = { block->range.va, size_bytes },
		.kind = GPU_MEMORY_DEVICE,
		.owner = block,
		.is_pooled = true,
	};
	if (block->chunk->cpu)
		region_out->cpu = (char *)block->chunk->cpu + (block->range.va - block->chunk->va);
	return 0;
}

static void retire(struct pool *pool, struct block *block)
{
	pthread_mutex_lock(&pool->device->lock);
	mark_now(pool->device, &block->retired_at);
	pthread_mutex_lock(&pool->lock);
	pthread_mutex_unlock(&pool->device->lock);
	pool->usage.used_bytes -= block->used_bytes;
	list_append(&pool->retired, &block->link);
	collect(pool);
	pthread_mutex_unlock(&pool->lock);
}

void pool_free(struct gpu_device *device, struct gpu_stream *stream, struct block *block)
{
	struct pool *pool = device->pool;

	if (!stream) {
		retire(pool, block);
		return;
	}
	pthread_mutex_lock(&pool->lock);
	pool->usage.used_bytes -= block->used_bytes;
	enter_bin(pool, block, stream_is_idle(stream) ? &pool->idle : bin_of(pool, stream->queue),
		  stream->last_point);
	pthread_mutex_unlock(&pool->lock);
}

struct pool_usage pool_usage(struct gpu_device *device)
{
	struct pool_usage usage;

	pthread_mutex_lock(&device->pool->lock);
	usage = device->pool->usage;
	pthread_mutex_unlock(&device->pool->lock);
	return usage;
}

bool pool_trim_locked(struct gpu_device *device, uint64_t keep_bytes)
{
	struct pool *pool = device->pool;
	bool has_trimmed = false;
	struct block *block;

	pthread_mutex_lock(&pool->lock);
	collect(pool);
	while (pool->usage.held_bytes - pool->usage.used_bytes > keep_bytes &&
	       (block = oldest(&pool->idle.blocks))) {
		destroy_chunk(pool, block);
		has_trimmed = true;
	}
	pthread_mutex_unlock(&pool->lock);
	return has_trimmed;
}

static bool holds_bin(struct pool *pool, const struct mark *limit, unsigned int queue_index,
		      struct mark *holder_out)
{
	const struct block *block =
		oldest(&bin_of(pool, pool->device->queues[queue_index])->blocks);

	if (!block)
		return false;
	*holder_out = (struct mark){ .queue_count = queue_index + 1 };
	holder_out->points[queue_index] = block->point;
	return mark_is_within(holder_out, limit);
}

bool pool_find_holder_locked(struct gpu_device *device, const struct mark *limit,
			     struct mark *holder_out)
{
	struct pool *pool = device->pool;
	const struct block *block;
	bool found;

	pthread_mutex_lock(&pool->lock);
	block = oldest(&pool->retired);
	found = block && mark_is_within(&block->retired_at, limit);
	if (found)
		*holder_out = block->retired_at;
	for (unsigned int i = 0; i < limit->queue_count && !found; i++)
		found = holds_bin(pool, limit, i, holder_out);
	pthread_mutex_unlock(&pool->lock);
	return found;
}
