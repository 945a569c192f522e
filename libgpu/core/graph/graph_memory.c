// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/graph/graph.h"
#include "core/memory/reclaim.h"

#define MAX_ORDER (GRAPH_CHUNK_ORDERS - 1)
#define BLOCK_UNITS (BACKEND_HUGE_PAGE_BYTES / GRAPH_MIN_CHUNK_BYTES)

/* It is always on one list: its graph's, a queue's retired chunks, or the free ones of its order. */
struct chunk {
	struct list link;
	struct graph_block *block; /* NULL if it heads host memory */
	uint64_t point; /* once it is retired */
	uint8_t order;
	bool is_free;
};

struct host_chunk {
	struct chunk chunk;
	char data[] __aligned(16); /* as malloc() aligns */
};

struct graph_block {
	struct list link;
	struct buffer *buffer;
	size_t held_count; /* of the chunks that graphs hold */
	struct chunk chunks[BLOCK_UNITS]; /* each is at the index of its first unit */
};

static void add_free(struct graph_heap *heap, struct graph_block *block, size_t unit,
		     unsigned int order)
{
	block->chunks[unit] = (struct chunk){ .block = block, .order = order, .is_free = true };
	list_append(&heap->free[order], &block->chunks[unit].link);
}

static void free_chunk(struct graph_heap *heap, struct chunk *chunk)
{
	struct graph_block *block = chunk->block;
	unsigned int order = chunk->order;
	size_t unit;

	list_remove(&chunk->link);
	if (!block) {
		free(chunk);
		return;
	}
	for (unit = chunk - block->chunks; order < MAX_ORDER; order++) {
		struct chunk *buddy = &block->chunks[unit ^ (1u << order)];

		if (!buddy->is_free || buddy->order != order)
			break;
		list_remove(&buddy->link);
		unit &= ~(1u << order);
	}
	add_free(heap, block, unit, order);
}

static void free_finished(struct gpu_device *device)
{
	struct graph_heap *heap = &device->graphs->heap;

	for (unsigned int i = 0; i < queue_count(device); i++) {
		list_for_each_entry_safe(struct chunk, chunk, &heap->retired[i], link) {
			if (queue_reached(queue_at(device, i)) < chunk->point)
				break;
			free_chunk(heap, chunk);
		}
	}
}

static bool take_free(struct graph_heap *heap, struct graph_memory *memory, unsigned int order)
{
	unsigned int found = order;
	struct graph_block *block;
	struct chunk *chunk;
	size_t unit;

	while (list_empty(&heap->free[found])) {
		if (found++ == MAX_ORDER)
			return false;
	}
	/* The one freed last, whose pages the CPU has touched already. */
	chunk = container_of(heap->free[found].prev, struct chunk, link);
	block = chunk->block;
	unit = chunk - block->chunks;
	while (found-- > order)
		add_free(heap, block, unit + (1u << found), found);
	chunk->order = order;
	chunk->is_free = false;
	list_move(&memory->chunks, &chunk->link);
	block->held_count++;
	if (heap->spare == block)
		heap->spare = NULL;

	memory->next.cpu = (char *)block->buffer->cpu + unit * GRAPH_MIN_CHUNK_BYTES;
	memory->next.va = block->buffer->va + unit * GRAPH_MIN_CHUNK_BYTES;
	memory->left_bytes = GRAPH_MIN_CHUNK_BYTES << order;
	memory->next_order = min_u64(order + 1, MAX_ORDER);
	return true;
}

static int take_from_new_block(struct gpu_device *device, struct graph_memory *memory,
			       unsigned int order)
{
	struct graph_block *block = calloc(1, sizeof(*block));
	struct graph_heap *heap = &device->graphs->heap;
	int ret;

	if (!block)
		return fail_no_memory();
	ret = buffer_create(device, BUFFER_COMMANDS, BACKEND_HUGE_PAGE_BYTES, &block->buffer);
	if (ret) {
		free(block);
		return ret;
	}
	pthread_mutex_lock(&device->graphs->lock);
	list_append(&heap->blocks, &block->link);
	for (size_t unit = 0; unit < BLOCK_UNITS; unit += 1u << MAX_ORDER)
		add_free(heap, block, unit, MAX_ORDER);
	take_free(heap, memory, order);
	pthread_mutex_unlock(&device->graphs->lock);
	return 0;
}

static int take_chunk(struct gpu_device *device, struct graph_memory *memory, size_t size_bytes)
{
	unsigned int order = memory->next_order;
	bool found;

	while (GRAPH_MIN_CHUNK_BYTES << order < size_bytes)
		order++;
	pthread_mutex_lock(&device->graphs->lock);
	free_finished(device);
	found = take_free(&device->graphs->heap, memory, order);
	pthread_mutex_unlock(&device->graphs->lock);
	return found ? 0 : take_from_new_block(device, memory, order);
}

int graph_memory_take(struct gpu_device *device, struct graph_memory *memory, size_t size_bytes,
		      struct graph_piece *piece_out)
{
	int ret;

	size_bytes = align_up(size_bytes, PUSH_LAUNCH_ALIGN);
	if (size_bytes > GRAPH_CHUNK_BYTES)
		return fail(-ENOMEM, "a command of %zu bytes is too large for a graph", size_bytes);
	ret = size_bytes > memory->left_bytes ? take_chunk(device, memory, size_bytes) : 0;
	if (ret)
		return ret;
	*piece_out = memory->next;
	memory->next.cpu = (char *)memory->next.cpu + size_bytes;
	memory->next.va += size_bytes;
	memory->left_bytes -= size_bytes;
	return 0;
}

int graph_memory_take_host(struct graph_memory *memory, size_t size_bytes, void **pointer_out)
{
	struct host_chunk *host = NULL;

	if (range_fits(sizeof(*host), size_bytes, PTRDIFF_MAX))
		host = calloc(1, sizeof(*host) + size_bytes);
	if (!host)
		return fail_no_memory();
	list_append(&memory->chunks, &host->chunk.link);
	*pointer_out = host->data;
	return 0;
}

/* One unused block is kept for the next graph. Any other moves to @surplus. */
static void note_unused(struct graph_heap *heap, struct graph_block *block, struct list *surplus)
{
	if (!heap->spare) {
		heap->spare = block;
		return;
	}
	for (size_t unit = 0; unit < BLOCK_UNITS; unit += 1u << block->chunks[unit].order)
		list_remove(&block->chunks[unit].link);
	list_move(surplus, &block->link);
}

void graph_memory_return(struct gpu_device *device, struct graph_memory *memory,
			 struct queue *queue, uint64_t point)
{
	struct graph_heap *heap = &device->graphs->heap;
	struct list surplus;

	list_init(&surplus);
	pthread_mutex_lock(&device->graphs->lock);
	list_for_each_entry_safe(struct chunk, chunk, &memory->chunks, link) {
		struct graph_block *block = chunk->block;

		chunk->point = point;
		if (queue && queue_reached(queue) < point)
			list_move(&heap->retired[queue->index], &chunk->link);
		else
			free_chunk(heap, chunk);
		if (block && !--block->held_count)
			note_unused(heap, block, &surplus);
	}
	free_finished(device);
	pthread_mutex_unlock(&device->graphs->lock);

	list_for_each_entry_safe(struct graph_block, block, &surplus, link) {
		buffer_retire(device, block->buffer);
		free(block);
	}
}

static void free_host_chunks(struct list *chunks)
{
	list_for_each_entry_safe(struct chunk, chunk, chunks, link) {
		if (!chunk->block)
			free(chunk);
	}
}

void graph_memory_release(struct graph_memory *memory)
{
	free_host_chunks(&memory->chunks);
}

void graph_heap_init(struct graph_heap *heap)
{
	list_init(&heap->blocks);
	for (size_t i = 0; i < ARRAY_SIZE(heap->free); i++)
		list_init(&heap->free[i]);
	for (size_t i = 0; i < ARRAY_SIZE(heap->retired); i++)
		list_init(&heap->retired[i]);
}

void graph_heap_release(struct graph_heap *heap)
{
	for (size_t i = 0; i < ARRAY_SIZE(heap->retired); i++)
		free_host_chunks(&heap->retired[i]);
	list_for_each_entry_safe(struct graph_block, block, &heap->blocks, link)
		free(block);
}
