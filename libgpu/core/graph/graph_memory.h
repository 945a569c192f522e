/* SPDX-License-Identifier: MIT */
/*
 * The memory of graphs. Mapping VRAM is slow, so graphs share large blocks, which a buddy allocator
 * divides into chunks. Each chunk of a graph is twice its last, so a small graph takes little.
 */
#ifndef LIBGPU_CORE_GRAPH_GRAPH_MEMORY_H
#define LIBGPU_CORE_GRAPH_GRAPH_MEMORY_H

#include "core/queue/queue.h"

#define GRAPH_CHUNK_ORDERS 6
/* Enough for a graph of one launch. */
#define GRAPH_MIN_CHUNK_BYTES (2 * KIB)
#define GRAPH_CHUNK_BYTES (GRAPH_MIN_CHUNK_BYTES << (GRAPH_CHUNK_ORDERS - 1))

struct graph_piece {
	void *cpu; /* write-combined */
	uint64_t va;
};

/* What one graph holds. */
struct graph_memory {
	struct list chunks;
	unsigned int next_order;
	struct graph_piece next; /* the unused rest of its newest chunk */
	size_t left_bytes;
};

/* What a device's graphs share. Under the graph set's lock. */
struct graph_heap {
	struct list blocks;
	struct graph_block *spare; /* no graph holds any of it */
	struct list free[GRAPH_CHUNK_ORDERS];
	struct list retired[MAX_QUEUES]; /* chunks that a queue's work may still use */
};

void graph_heap_init(struct graph_heap *heap);
/* For gpu_device_close(), after graph_memory_release() of every graph. */
void graph_heap_release(struct graph_heap *heap);

/* At most a chunk, aligned to PUSH_LAUNCH_ALIGN. May stall, as buffer_create() does. */
int graph_memory_take(struct gpu_device *device, struct graph_memory *memory, size_t size_bytes,
		      struct graph_piece *piece_out);
/* Zeroed pageable memory, which is freed under the same rule as the graph's VRAM. */
int graph_memory_take_host(struct graph_memory *memory, size_t size_bytes, void **pointer_out);
/* Frees all its chunks, for reuse after a signalled point of @queue, which may be NULL. */
void graph_memory_return(struct gpu_device *device, struct graph_memory *memory,
			 struct queue *queue, uint64_t point);
/* Frees only the host's memory, for a device that closes. */
void graph_memory_release(struct graph_memory *memory);

#endif
