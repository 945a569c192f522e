// SPDX-License-Identifier: MIT
/*
 * Buffers (chunks) are cut into blocks. A block is live; or retired, until all work before its free
 * is done; or in a bin, where the best fit is taken. The idle bin serves anyone. A queue's bin holds
 * what its streams freed, and serves only them until their work is done.
 *
 * A chunk serves one class of sizes, so that a small block cannot keep a huge chunk from the driver.
 *
 * An importer maps whole pages, so a block can be exported only if it has pages of its own. Once
 * freed it is spent: the importer may still see it, so it goes back only with its whole chunk.
 */
#include <stdlib.h>
#include <string.h>

#include "core/memory/pool.h"
#include "core/memory/reclaim.h"

#define BLOCK_ALIGN 256
#define WIDE_RED_ZONE_BYTES (64 * KIB)
#define MEDIUM_BYTES (16 * MIB)
/* Small, medium, and then one for each factor of four. */
#define SIZE_CLASSES 10
/* One more, for small blocks of whole pages. */
#define PAGED_CLASS SIZE_CLASSES
/* Small blocks get whole pages until that wastes this much. */
#define MAX_PADDING_BYTES (32 * MIB)

struct bin {
	struct queue *queue; /* NULL for the idle bin */
	struct tree_node *by_size[SIZE_CLASSES + 1];
	struct list blocks; /* oldest first; of the idle bin, only whole chunks */
};

struct block {
	struct list neighbours; /* a chunk's blocks are together, by address */
	struct buffer *chunk;
	unsigned int size_class;
	struct va_range range;
	uint64_t used_bytes;
	bool is_spent;

	struct bin *bin;
	struct tree_node node;
	struct list link; /* in its bin's list, or the retired one */
	uint64_t point; /* of its bin's queue */
	struct fence_set *retired_at; /* cut off after its last point; may be NULL */
};

struct pool {
	struct gpu_device *device;
	pthread_mutex_t lock;
	struct list blocks;
	struct list retired; /* oldest first */
	struct fence_set last_retired_at; /* serves a block that had no memory for its own */
	struct bin idle;
	struct bin spent;
	struct bin queue_bins[MAX_QUEUES];
	unsigned int queue_bin_count;
	struct pool_usage usage;
	_Atomic uint64_t padding_bytes; /* of the live blocks; also read with no lock */
};

struct request {
	const struct queue_point *order;
	uint64_t used_bytes;
	uint64_t block_bytes;
	unsigned int size_class;
	bool needs_pages;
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
	list_init(&pool->spent.blocks);
	device->memory->pool = pool;
	return 0;
}

void pool_release(struct gpu_device *device)
{
	struct pool *pool = device->memory->pool;

	list_for_each_entry(struct block, block, &pool->retired, link)
		free(block->retired_at);
	list_for_each_entry_safe(struct block, block, &pool->blocks, neighbours)
		free(block);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

static struct block *oldest(const struct list *list)
{
	return list_empty(list) ? NULL : list_first(list, struct block, link);
}

static size_t fence_set_bytes(const struct fence_set *fences)
{
	return offsetof(struct fence_set, points) + fences->queue_count * sizeof(*fences->points);
}

static const struct fence_set *users_of(const struct pool *pool, const struct block *retired)
{
	return retired->retired_at ?: &pool->last_retired_at;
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
	       (other->bin == bin || (other->bin == &pool->idle && bin != &pool->spent));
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

/* For a freed block whose work is done. */
static void settle(struct pool *pool, struct block *block)
{
	enter_bin(pool, block, block->is_spent ? &pool->spent : &pool->idle, 0);
}

/* Moves the blocks whose work is done to the idle bin. */
static void collect(struct pool *pool)
{
	struct block *block;

	while ((block = oldest(&pool->retired)) &&
	       fence_set_reached(pool->device, users_of(pool, block))) {
		free(block->retired_at);
		list_pop(&pool->retired);
		settle(pool, block);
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
	front->is_spent = false;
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

static uint64_t padding_of(uint64_t used_bytes)
{
	return align_up(used_bytes, BACKEND_SMALL_PAGE_BYTES) - align_up(used_bytes, BLOCK_ALIGN);
}

static struct block *take_from(struct pool *pool, const struct request *request, struct bin *bin,
			       unsigned int size_class)
{
	struct tree_node *node = tree_at_or_above(bin->by_size[size_class], request->block_bytes);
	struct block *block;

	if (!node)
		return NULL;
	block = container_of(node, struct block, node);
	/* Another stream of the same queue may have freed it, after work that this one is not behind. */
	if (bin != &pool->idle && block->point > request->order->point)
		return NULL;
	if (size_class == PAGED_CLASS) {
		block = cut(block, align_up(request->block_bytes, BACKEND_SMALL_PAGE_BYTES));
		pool->padding_bytes += padding_of(request->used_bytes);
	} else {
		block = cut(block, request->block_bytes);
	}
	block->used_bytes = request->used_bytes;
	pool->usage.used_bytes += block->used_bytes;
	buffer_guard(pool->device, (struct va_range){ block->range.va, block->used_bytes }, false);
	return block;
}

static struct block *take(struct pool *pool, const struct request *request, unsigned int size_class)
{
	struct block *block = NULL;

	pthread_mutex_lock(&pool->lock);
	if (request->order)
		block = take_from(pool, request, bin_of(pool, request->order->queue), size_class);
	if (!block)
		block = take_from(pool, request, &pool->idle, size_class);
	if (!block) {
		collect(pool);
		block = take_from(pool, request, &pool->idle, size_class);
	}
	pthread_mutex_unlock(&pool->lock);
	return block;
}

/* Needs reclaim_lock and the pool's lock, and drops the latter since the driver is slow. */
static void destroy_chunk(struct pool *pool, struct block *block)
{
	leave_bin(block);
	list_remove(&block->neighbours);
	pool->usage.held_bytes -= block->range.size_bytes;
	pthread_mutex_unlock(&pool->lock);
	buffer_destroy(pool->device, block->chunk);
	free(block);
	pthread_mutex_lock(&pool->lock);
}

/* As destroy_chunk(). */
static void destroy_spent_chunks(struct pool *pool)
{
	struct block *block;

	while ((block = oldest(&pool->spent.blocks)))
		destroy_chunk(pool, block);
}

/* Without this, ever larger requests would leave a chunk of each size behind. */
static void destroy_outgrown_chunk(struct pool *pool, const struct request *request)
{
	struct tree_node *node;

	pthread_rwlock_rdlock(&pool->device->memory->reclaim_lock);
	pthread_mutex_lock(&pool->lock);
	destroy_spent_chunks(pool);
	node = tree_below(pool->idle.by_size[request->size_class], request->block_bytes);
	if (node) {
		struct block *block = container_of(node, struct block, node);

		if (block->range.size_bytes == block->chunk->size_bytes)
			destroy_chunk(pool, block);
	}
	pthread_mutex_unlock(&pool->lock);
	pthread_rwlock_unlock(&pool->device->memory->reclaim_lock);
}

static int create_chunk(struct gpu_device *device, const struct request *request,
			struct buffer **chunk_out)
{
	enum buffer_kind kind = buffer_kind_for_user(request->used_bytes);
	uint64_t shared_bytes =
		2 * (request->used_bytes > POOL_SMALL_BYTES ? MEDIUM_BYTES : POOL_SMALL_BYTES);

	/* With its red zone, a block of a round size would leave up to half of the chunk unused. */
	if (device->ops->memory_guard)
		shared_bytes -= shared_bytes % request->block_bytes;
	if (request->used_bytes <= MEDIUM_BYTES &&
	    !buffer_try_create(device, kind, shared_bytes, chunk_out))
		return 0;
	return buffer_try_create(device, kind, request->block_bytes, chunk_out);
}

static int grow(struct pool *pool, const struct request *request, struct block **block_out)
{
	struct block *block = calloc(1, sizeof(*block));
	struct gpu_device *device = pool->device;
	struct fence_set unused;
	int ret;

	if (!block)
		return fail_no_memory();
	/* Its fences let a later collect() see the end of work that nobody waits for. */
	fence_set_now(device, &unused);
	destroy_outgrown_chunk(pool, request);
	ret = create_chunk(device, request, &block->chunk);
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
	for (unsigned int size_class = request->needs_pages ? PAGED_CLASS : 0;
	     ret && size_class <= PAGED_CLASS; size_class++) {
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

static bool gets_pages(const struct pool *pool, const struct request *request)
{
	return !request->order && (request->needs_pages || !padding_of(request->used_bytes) ||
				   pool->padding_bytes < MAX_PADDING_BYTES);
}

/* Where the backend can guard it, a red zone follows each block. A wide one holds a stray row. */
static uint64_t red_zone_bytes(const struct gpu_device *device, uint64_t size_bytes)
{
	if (device->has_quarantine)
		return align_up(min_u64(size_bytes, WIDE_RED_ZONE_BYTES), BLOCK_ALIGN);
	return device->ops->memory_guard ? BLOCK_ALIGN : 0;
}

int pool_alloc(struct gpu_device *device, const struct queue_point *order, uint64_t size_bytes,
	       uint32_t flags, struct region *region_out)
{
	struct request request = { order, size_bytes,
				   align_up(size_bytes, BLOCK_ALIGN) +
					   red_zone_bytes(device, size_bytes),
				   size_class_of(size_bytes), flags & GPU_MEMORY_SHAREABLE };
	struct alloc_retry retry;
	struct block *block;
	int ret = buffer_check_size(device, size_bytes);

	if (ret)
		return ret;
	if (gets_pages(device->memory->pool, &request)) {
		request.size_class = PAGED_CLASS;
		request.block_bytes = align_up(request.block_bytes, BACKEND_SMALL_PAGE_BYTES);
	}
	alloc_retry_init(&retry, true);
	do
		ret = try_alloc(device->memory->pool, &request, &block);
	while (alloc_retry_next(device, &retry, &ret));
	if (ret)
		return ret;

	*region_out = (struct region){
		.range = { block->range.va, size_bytes },
		.kind = GPU_MEMORY_DEVICE,
		.owner = block,
		.buffer = block->chunk,
		.is_pooled = true,
	};
	if (block->chunk->cpu)
		region_out->cpu = (char *)block->chunk->cpu + (block->range.va - block->chunk->va);
	return 0;
}

static void retire(struct pool *pool, struct block *block)
{
	struct fence_set *now = &pool->last_retired_at;

	fence_set_now(pool->device, now);
	if (list_empty(&pool->retired) && fence_set_reached(pool->device, now)) {
		settle(pool, block);
		return;
	}
	block->retired_at = malloc(fence_set_bytes(now));
	if (block->retired_at)
		memcpy(block->retired_at, now, fence_set_bytes(now));
	list_append(&pool->retired, &block->link);
	collect(pool);
}

void pool_free(struct gpu_device *device, const struct queue_point *order, struct block *block)
{
	struct pool *pool = device->memory->pool;

	pthread_mutex_lock(&pool->lock);
	pool->usage.used_bytes -= block->used_bytes;
	if (block->size_class == PAGED_CLASS)
		pool->padding_bytes -= padding_of(block->used_bytes);
	if (!order)
		retire(pool, block);
	else if (queue_reached(order->queue) >= order->point)
		enter_bin(pool, block, &pool->idle, order->point);
	else
		enter_bin(pool, block, bin_of(pool, order->queue), order->point);
	pthread_mutex_unlock(&pool->lock);
}

void pool_free_shared(struct gpu_device *device, struct block *block)
{
	block->is_spent = true;
	pool_free(device, NULL, block);
}

struct buffer *pool_locate(const struct block *block, struct va_range *range_out)
{
	*range_out = block->range;
	return block->chunk;
}

struct pool_usage pool_usage(struct gpu_device *device)
{
	struct pool_usage usage;

	pthread_mutex_lock(&device->memory->pool->lock);
	usage = device->memory->pool->usage;
	pthread_mutex_unlock(&device->memory->pool->lock);
	return usage;
}

/* Joins the blocks of each chunk that has only spent and idle ones into one spent block. */
static void spend_unused_chunks(struct pool *pool)
{
	for (struct list *at = pool->blocks.next; at != &pool->blocks;) {
		struct block *first = container_of(at, struct block, neighbours);
		bool has_spent = false, is_unused = true;

		for (; at != &pool->blocks; at = at->next) {
			const struct block *block = container_of(at, struct block, neighbours);

			if (block->chunk != first->chunk)
				break;
			has_spent |= block->bin == &pool->spent;
			is_unused &= block->bin == &pool->spent || block->bin == &pool->idle;
		}
		if (!has_spent || !is_unused)
			continue;
		leave_bin(first);
		for (struct list *next = first->neighbours.next; next != at;) {
			next = next->next;
			merge(first, next->prev, &pool->spent);
		}
		enter_bin(pool, first, &pool->spent, 0);
	}
}

static bool has_spent_blocks(const struct pool *pool)
{
	for (unsigned int size_class = 0; size_class <= PAGED_CLASS; size_class++) {
		if (pool->spent.by_size[size_class])
			return true;
	}
	return false;
}

void pool_trim(struct gpu_device *device, uint64_t keep_bytes)
{
	struct pool *pool = device->memory->pool;
	struct block *block;

	pthread_rwlock_rdlock(&device->memory->reclaim_lock);
	pthread_mutex_lock(&pool->lock);
	collect(pool);
	if (pool->usage.held_bytes - pool->usage.used_bytes > keep_bytes && has_spent_blocks(pool))
		spend_unused_chunks(pool);
	destroy_spent_chunks(pool);
	while (pool->usage.held_bytes - pool->usage.used_bytes > keep_bytes &&
	       (block = oldest(&pool->idle.blocks)))
		destroy_chunk(pool, block);
	pthread_mutex_unlock(&pool->lock);
	pthread_rwlock_unlock(&device->memory->reclaim_lock);
}

static bool find_bin_user(struct pool *pool, const struct fence_set *limit,
			  unsigned int queue_index, struct fence_set *fences_out)
{
	const struct block *block =
		oldest(&bin_of(pool, queue_at(pool->device, queue_index))->blocks);

	if (!block)
		return false;
	*fences_out = (struct fence_set){ .queue_count = queue_index + 1 };
	fences_out->points[queue_index] = block->point;
	return fence_set_is_within(fences_out, limit);
}

bool pool_find_user(struct gpu_device *device, const struct fence_set *limit,
		    struct fence_set *fences_out)
{
	struct pool *pool = device->memory->pool;
	const struct block *block;
	bool found;

	pthread_mutex_lock(&pool->lock);
	block = oldest(&pool->retired);
	found = block && fence_set_is_within(users_of(pool, block), limit);
	if (found)
		memcpy(fences_out, users_of(pool, block), fence_set_bytes(users_of(pool, block)));
	for (unsigned int i = 0; i < limit->queue_count && !found; i++)
		found = find_bin_user(pool, limit, i, fences_out);
	pthread_mutex_unlock(&pool->lock);
	return found;
}
