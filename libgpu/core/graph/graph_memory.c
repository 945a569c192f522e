// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/graph/graph.h"
#include "core/memory/reclaim.h"

#define SLAB_CHUNKS (BACKEND_HUGE_PAGE_BYTES / GRAPH_CHUNK_BYTES)

struct chunk {
	const struct graph_memory *owner;
	struct queue *queue; /* whose work may use it until the point */
	uint64_t point;
};

/* Under the graph set's lock. */
struct graph_slab {
	struct graph_slab *next;
	struct buffer *buffer;
	size_t owned_count;
	struct chunk chunks[SLAB_CHUNKS];
};

static bool take_from_slab(struct graph_slab *slab, struct graph_memory *memory)
{
	for (size_t i = 0; i < SLAB_CHUNKS && slab->owned_count < SLAB_CHUNKS; i++) {
		struct chunk *chunk = &slab->chunks[i];

		if (chunk->owner || (chunk->queue && queue_reached(chunk->queue) < chunk->point))
			continue;
		chunk->owner = memory;
		slab->owned_count++;
		memory->next.cpu = (char *)slab->buffer->cpu + i * GRAPH_CHUNK_BYTES;
		memory->next.va = slab->buffer->va + i * GRAPH_CHUNK_BYTES;
		memory->left_bytes = GRAPH_CHUNK_BYTES;
		return true;
	}
	return false;
}

static int take_chunk(struct gpu_device *device, struct graph_memory *memory)
{
	struct graph_slab *slab;
	int ret;

	pthread_mutex_lock(&device->graphs->lock);
	for (slab = device->graphs->slabs; slab && !take_from_slab(slab, memory);)
		slab = slab->next;
	pthread_mutex_unlock(&device->graphs->lock);
	if (slab)
		return 0;

	slab = calloc(1, sizeof(*slab));
	if (!slab)
		return fail_no_memory();
	ret = buffer_create(device, BUFFER_COMMANDS, BACKEND_HUGE_PAGE_BYTES, &slab->buffer);
	if (ret) {
		free(slab);
		return ret;
	}
	take_from_slab(slab, memory);
	pthread_mutex_lock(&device->graphs->lock);
	slab->next = device->graphs->slabs;
	device->graphs->slabs = slab;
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

static void return_to_slab(struct graph_slab *slab, const struct graph_memory *memory,
			   struct queue *queue, uint64_t point)
{
	for (size_t i = 0; i < SLAB_CHUNKS; i++) {
		if (slab->chunks[i].owner == memory) {
			slab->chunks[i] = (struct chunk){ NULL, queue, point };
			slab->owned_count--;
		}
	}
}

/* One unused slab is kept for the next graph. */
void graph_memory_return(struct gpu_device *device, struct graph_memory *memory,
			 struct queue *queue, uint64_t point)
{
	struct graph_slab **place = &device->graphs->slabs, *surplus = NULL;
	size_t unused_count = 0;

	pthread_mutex_lock(&device->graphs->lock);
	while (*place) {
		struct graph_slab *slab = *place;

		return_to_slab(slab, memory, queue, point);
		if (slab->owned_count || !unused_count++) {
			place = &slab->next;
			continue;
		}
		*place = slab->next;
		slab->next = surplus;
		surplus = slab;
	}
	pthread_mutex_unlock(&device->graphs->lock);

	while (surplus) {
		struct graph_slab *slab = surplus;

		surplus = slab->next;
		buffer_retire(device, slab->buffer);
		free(slab);
	}
}

void graph_slabs_release(struct gpu_device *device)
{
	while (device->graphs->slabs) {
		struct graph_slab *slab = device->graphs->slabs;

		device->graphs->slabs = slab->next;
		free(slab);
	}
}
