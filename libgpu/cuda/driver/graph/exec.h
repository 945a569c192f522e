/* SPDX-License-Identifier: MIT */
/* An instantiated graph: a copy of a graph's nodes, and the libgpu graph built from them. */
#ifndef LIBGPU_CUDA_DRIVER_EXEC_H
#define LIBGPU_CUDA_DRIVER_EXEC_H

#include "cuda/driver/graph/graph.h"

struct exec_node {
	struct work work;
	void **args; /* from work_assign() */
	uint64_t original_id;
	const uint32_t *before; /* the indexes of its dependencies */
	uint32_t before_count;
	bool is_disabled;

	/* In libgpu's graph. */
	uint32_t number;
	uint32_t launch_index;
};

struct cu_graph_exec {
	struct handle handle;
	uint64_t flags;
	size_t node_count;
	uint32_t *order; /* from graph_sort(); the nodes' dependencies follow in this allocation */

	/* Guards the rest. */
	pthread_mutex_t lock;
	struct exec_node *nodes; /* in the graph's order */
	struct object_ref *refs;
	struct gpu_graph *gpu;
	struct host_task *tasks;
	bool is_stale; /* @gpu must be built again before the next launch */
	uint64_t modules_unloaded; /* the context's count when @gpu was built */
	uint64_t last_stream_id;
	uint64_t old_stream_id; /* where the previous @gpu ran last, until this one is launched */
	struct gpu_event *launches_done; /* only if it has user objects and has been launched */
};

static inline bool exec_is_stale(const struct cu_graph_exec *exec)
{
	return exec->is_stale || exec->modules_unloaded != exec->handle.context->modules->unloaded;
}

/* Replaces exec->gpu with a graph that is built from the nodes as they are now. */
cu_result exec_build(struct cu_graph_exec *exec);
void exec_drop_build(struct cu_graph_exec *exec);
/* Takes over @refs. The old ones are released once the launches so far are done. */
void exec_replace_refs(struct cu_graph_exec *exec, struct object_ref *refs);

#endif
