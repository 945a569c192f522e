/* SPDX-License-Identifier: MIT */
/* The VRAM of graphs. Mapping is slow, so graphs share large blocks and take chunks of them. */
#ifndef LIBGPU_CORE_GRAPH_GRAPH_MEMORY_H
#define LIBGPU_CORE_GRAPH_GRAPH_MEMORY_H

#include "core/queue/queue.h"

#define GRAPH_CHUNK_BYTES (64 * KIB)

struct graph_piece {
	void *cpu; /* write-combined */
	uint64_t va;
};

/* The unused rest of a graph's newest chunk. It starts out zeroed. */
struct graph_memory {
	struct graph_piece next;
	size_t left_bytes;
};

/* At most a chunk, aligned to PUSH_LAUNCH_ALIGN. May stall, as buffer_create() does. */
int graph_memory_take(struct gpu_device *device, struct graph_memory *memory, size_t size_bytes,
		      struct graph_piece *piece_out);
/* Frees all its chunks, for reuse after a signalled point of @queue, which may be NULL. */
void graph_memory_return(struct gpu_device *device, struct graph_memory *memory,
			 struct queue *queue, uint64_t point);
/* For gpu_device_close(). */
void graph_blocks_release(struct gpu_device *device);

#endif
