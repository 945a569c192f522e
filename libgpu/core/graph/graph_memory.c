// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/graph/graph.h"
#include "core/memory/reclaim.h"

#define BLOCK_CHUNKS (BACKEND_HUGE_PAGE_BYTES / GRAPH_CHUNK_BYTES)

struct chunk {
	const struct graph_memory *owner;
	struct queue *queue; /* whose work may use it until the point */
	uint64_t point;
};

/* Under the graph set's lock. */
struct graph_block {
	struct graph_block *next;
	struct buffer *buffer;
	size_t owned_count;
	struct chunk chunks[BLOCK_CHUNKS];
};

static bool take_from_block(struct graph_block *block, struct graph_memory *memory)
{
	for (size_t i = 0; i < BLOCK_CHUNKS && block->owned_count < BLOCK_CHUNKS; i++) {
		struct chunk *chunk = &block->chunks[i];

		if (chunk->owner || (chunk->queue && queue_reached(chunk->queue) < chunk->point))
			continue;
		chunk->owner = memory;
		block->owned_count++;
		memory->next.cpu = (char *)block->buffer->cpu + i * GRAPH_CHUNK_BYTES;
		memory->next.va = block->buffer->va + i * GRAPH_CHUNK_BYTES;
		memory->left_bytes = GRAPH_CHUNK_BYTES;
		return true;
	}
	return false;
}

static int take_chunk(struct gpu_device *device, struct graph_memory *memory)
{
	struct graph_block *block;
	int ret;

	pthread_mutex_lock(&device->graphs->lock);
	for (block = device->graphs->blocks; block && !take_from_block(block, memory);)
		block = block->next;
	pthread_mutex_unlock(&device->graphs->lock);
	if (block)
		return 0;

	block = calloc(1, sizeof(*block));
	if (!block)
		return fail_no_memory();
	ret = buffer_create(device, BUFFER_COMMANDS, BACKEND_HUGE_PAGE_BYTES, &block->buffer);
	if (ret) {
		free(block);
		return ret;
	}
	take_from_block(block, memory);
	pthread_mutex_lock(&device->graphs->lock);
	block->next = device->graphs->blocks;
	device->graphs->blocks = block;
	pthread_mutex_unlock(&device->graphs->lock);
	return 0;
}

int graph_memory_take(struct gpu_device *device, struct graph_memory *memory, size_t size_bytes,
		      struct graph_piece *piece_out)
{
	int ret;

	size_bytes = align_up(size_bytes, PUSH_LAUNCH_ALIGN);
	if (size_bytes > GRAPH_CHUNK_BYTES)
		return fail(-ENOMEM, "a command of %zu bytes is too large for a graph", size_bytes);
	ret = size_bytes > memory->left_bytes ? take_chunk(device, memory) : 0;
	if (ret)
		return ret;
	*piece_out = memory->next;
	memory->next.cpu = (char *)memory->next.cpu + size_bytes;
	memory->next.va += size_bytes;
	memory->left_bytes -= size_bytes;
	return 0;
}

static void return_to_block(struct graph_block *block, const struct graph_memory *memory,
			    struct queue *queue, uint64_t point)
{
	for (size_t i = 0; i < BLOCK_CHUNKS; i++) {
		if (block->chunks[i].owner == memory) {
			block->chunks[i] = (struct chunk){ NULL, queue, point };
			block->owned_count--;
		}
	}
}

/* One unused block is kept for the next graph. */
void graph_memory_return(struct gpu_device *device, struct graph_memory *memory,
			 struct queue *queue, uint64_t point)
{
	struct graph_block **place = &device->graphs->blocks, *surplus = NULL;
	size_t unused_count = 0;

	pthread_mutex_lock(&device->graphs->lock);
	while (*place) {
		struct graph_block *block = *place;

		return_to_block(block, memory, queue, point);
		if (block->owned_count || !unused_count++) {
			place = &block->next;
			continue;
		}
		*place = block->next;
		block->next = surplus;
		surplus = block;
	}
	pthread_mutex_unlock(&device->graphs->lock);

	while (surplus) {
		struct graph_block *block = surplus;

		surplus = block->next;
		buffer_retire(device, block->buffer);
		free(block);
	}
}

void graph_blocks_release(struct gpu_device *device)
{
	while (device->graphs->blocks) {
		struct graph_block *block = device->graphs->blocks;

		device->graphs->blocks = block->next;
		free(block);
	}
}
