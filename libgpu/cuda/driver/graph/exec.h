/* SPDX-License-Identifier: MIT */
/* An instantiated graph: a copy of a graph's nodes, and the libgpu graph built from them. */
#ifndef LIBGPU_CUDA_DRIVER_EXEC_H
#define LIBGPU_CUDA_DRIVER_EXEC_H

#include "cuda/driver/graph/graph.h"

struct exec_edge {
	uint32_t from; /* a node's index */
	struct cu_edge data;
};

struct exec_node {
	uint64_t original_id;
	struct work work;
	void **args; /* from work_assign() */
	const struct exec_edge *before;
	uint32_t before_count;
	bool is_exit; /* no node depends on it */
	bool is_disabled;
	void *bounce; /* pinned, for a copy of pageable memory. Builds share it: they never overlap */
	size_t bounce_bytes;

	/* In libgpu's graph. */
	uint32_t number;
	uint32_t launch_index;
};

struct cu_graph_exec {
	struct handle handle;
	uint64_t flags;
	size_t node_count;
	uint32_t *order; /* the nodes' indexes breadth first, each after its dependencies */
	struct exec_edge *edges;

	/* Guards the rest. */
	pthread_mutex_t lock;
	struct exec_node *nodes; /* in the graph's order, and so by id */
	struct object_refs refs;
	struct gpu_graph *gpu;
	struct gpu_graph *replaced; /* an earlier @gpu, whose replays the next launch must follow */
	bool is_stale; /* @gpu must be built again before the next launch */
	uint64_t modules_unloaded; /* the context's count when the kernels were last checked */
	struct gpu_event *launches_done; /* only if it has user objects and has been launched */
};

/* Whether an instantiated graph of that context can run the work. */
cu_result exec_check_work(const struct cu_context *context, const struct work *work);
/* Builds exec->gpu from the nodes as they are now, unless it has them already. */
cu_result exec_refresh(struct cu_graph_exec *exec);
/* Takes over @refs. The old ones are released once the launches so far are done. */
void exec_replace_refs(struct cu_graph_exec *exec, struct object_refs refs);

#endif
