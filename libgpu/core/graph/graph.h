/* SPDX-License-Identifier: MIT */
/*
 * A graph is a list of nodes in the order of recording, which is an order that they can run in.
 * Each stream of the capture is a branch, with a semaphore that its nodes raise to their number.
 *
 * Once finished, the graph is push-buffer words and launch images in VRAM, which one channel runs.
 * Launches that follow each other in a branch are linked by their descriptors, and branches overlap.
 * A callback needs the CPU, so it ends a part. Each part is one command of the replaying stream.
 */
#ifndef LIBGPU_CORE_GRAPH_GRAPH_H
#define LIBGPU_CORE_GRAPH_GRAPH_H

#include "core/graph/graph_memory.h"
#include "core/stream/launch.h"

#define NO_NODE UINT32_MAX

struct branch {
	struct branch *next;
	struct gpu_graph *graph;
	struct gpu_stream *stream; /* NULL once it has left */
	struct graph_piece semaphore;
	uint32_t last_node;
};

enum node_kind {
	NODE_LAUNCH,
	NODE_COMMAND,
	NODE_WAIT,
	NODE_CALLBACK,
};

struct launch_node {
	const struct gpu_kernel *kernel;
	struct hw_launch hw; /* as it is in VRAM, or will be when the queued patches have run */
	void *image; /* write-combined */
	uint64_t code_va; /* outlives the kernel */
	struct launch_update *update;
};

struct node {
	enum node_kind kind;
	uint32_t before; /* in its branch */
	uint32_t after;
	struct branch *branch;
	size_t blob_offset; /* of a launch's parameters, or a command's words */
	union {
		struct launch_node launch;
		uint32_t len_dw;
		uint32_t awaited_node;
		struct {
			void (*function)(void *context, int status);
			void *context;
		} callback;
	};
};

/* What a launch is to become at the next replay. */
struct launch_update {
	struct launch_update *next;
	struct node *node;
	struct hw_launch hw;
	char params[];
};

struct graph_part {
	struct graph_part *next;
	uint64_t entries[COMMAND_MAX_CALLS];
	uint32_t entry_count;
	uint32_t first_node;
	uint32_t end_node;
	const struct node *callback; /* what follows it; may be NULL */
};

/* Memory that grows at its end. */
struct vector {
	void *items;
	size_t used_bytes;
	size_t capacity_bytes;
};

struct gpu_graph {
	struct list link;
	struct gpu_device *device;
	uint64_t number; /* from 1 */
	struct gpu_stream *origin; /* NULL once the capture has ended; under the set's lock */
	struct branch *branches;
	struct vector nodes;
	struct vector blob;
	struct vector launches; /* the numbers of the nodes that the user can update */
	struct graph_memory memory;
	struct graph_part *parts;
	uint64_t newest_module;
	const struct gpu_kernel *largest_frame[2]; /* by whether it may recurse */

	/* Guards the rest, and the launch nodes. It comes before all other locks. */
	pthread_mutex_t lock;
	struct launch_update *updates;
	uint32_t local_bytes_per_thread; /* as its launches have it, once updated */
	bool patch_was_cut_short; /* so the images of the updated launches may hold anything */
	struct queue *last_queue; /* of its last command, with its point */
	uint64_t last_point;
};

struct graph_set {
	pthread_mutex_t lock; /* guards the rest, the slabs, and each graph's origin */
	struct list all; /* by number */
	struct graph_slab *slabs;
	uint64_t begun_count;
};

int graphs_init(struct gpu_device *device);
void graphs_release(struct gpu_device *device);

static inline void dump_graph_piece(const struct gpu_graph *graph, enum dump_kind kind, uint64_t va,
				    const void *data, uint32_t size_bytes)
{
	if (graph->device->hooks.dump)
		graph->device->hooks.dump->graph_piece(graph, kind, va, data, size_bytes);
}

static inline uint32_t graph_node_count(const struct gpu_graph *graph)
{
	return graph->nodes.used_bytes / sizeof(struct node);
}

static inline struct node *graph_node(const struct gpu_graph *graph, uint32_t number)
{
	return (struct node *)graph->nodes.items + number;
}

static inline void *node_blob(const struct gpu_graph *graph, const struct node *node)
{
	return (char *)graph->blob.items + node->blob_offset;
}

static inline struct release node_release(const struct branch *branch, uint32_t number)
{
	return (struct release){ branch->semaphore.va, (uint64_t)number + 1 };
}

/* Encodes a whole image. */
void graph_encode_launch(void *image, const struct hw_launch *launch, const void *params);
/* Writes the recorded nodes into VRAM, as parts. */
int graph_build(struct gpu_graph *graph);
void graph_destroy(struct gpu_graph *graph);

/* Makes the launches fit the local memory pool, by updates. */
int graph_set_local_bytes(struct gpu_graph *graph, uint32_t bytes_per_thread);
/* Brings the updates into VRAM, after the replays so far and before the stream's later work. */
int graph_apply_updates(struct gpu_graph *graph, struct gpu_stream *stream);
/* As command_begin() and stream_submit(), for a command that follows the graph's last. */
int graph_begin_command(struct command *command, struct gpu_graph *graph, struct gpu_stream *stream,
			uint32_t data_bytes);
void graph_submit_command(struct command *command, struct gpu_graph *graph,
			  struct gpu_stream *stream);

#endif
