/* SPDX-License-Identifier: MIT */
/*
 * CUDA's graphs can be edited and asked about, and libgpu's cannot. So nodes are kept here, and
 * instantiating records them into a libgpu graph. As in CUDA, one thread at a time uses a graph.
 */
#ifndef LIBGPU_CUDA_DRIVER_GRAPH_H
#define LIBGPU_CUDA_DRIVER_GRAPH_H

#include "cuda/driver/stream/stream.h"

struct context_graphs {
	atomic_uint late_releases; /* threads that wait for its work, to release user objects */
};

struct cu_node {
	struct handle handle;
	struct cu_graph *graph;
	size_t index; /* in the graph's nodes */
	uint64_t original_id; /* of the node that it is a clone of */
	struct node_set before;
	struct node_set after;
	struct work work;
	void **args; /* a launch's; one allocation with all that work.launch.desc.args needs */

	/* Only in an instantiated graph */
	bool is_disabled;
	uint32_t launch_index; /* in libgpu's graph */
};

struct cu_graph {
	struct handle handle;
	struct node_set nodes; /* oldest first */
	struct hold *holds; /* its references to user objects */
	bool is_capturing;
};

struct cu_graph_exec {
	struct handle handle;
	uint64_t flags;

	/* Guards the rest. */
	pthread_mutex_t lock;
	struct cu_graph *graph; /* a clone, which is its own */
	struct gpu_graph *gpu;
	struct host_task *tasks;
	bool is_stale; /* the nodes must be recorded again before the next launch */
	uint64_t modules_unloaded; /* the context's, when they were recorded */
	uint64_t last_stream_id;
	/* Where an earlier recording ran last, until this one is launched. */
	uint64_t old_stream_id;
	struct gpu_event *launches_done; /* only if it has user objects and has been launched */
};

bool set_has(const struct node_set *set, const struct cu_node *node);
/* Each of these adds only the nodes that are not there yet. */
cu_result set_add(struct node_set *set, struct cu_node *const *nodes, size_t count);
cu_result set_assign(struct node_set *set, struct cu_node *const *nodes, size_t count);

cu_result graph_check_nodes(const struct cu_graph *graph, struct cu_node *const *nodes,
			    size_t count);
cu_result graph_check_edges(const struct cu_edge *edges, size_t count);
cu_result graph_add(struct cu_graph *graph, struct cu_node *const *before, size_t count,
		    const struct work *work, struct cu_node **node_out);
void graph_destroy(struct cu_graph *graph);
/* NULL if the clone has no node for it. */
struct cu_node *graph_find_clone(const struct cu_graph *clone, const struct cu_node *original);

/* Copies the work, with a launch's arguments. */
cu_result node_set_work(struct cu_node *node, const struct work *work);
/* Checks parameters, to make or to change a node. A launch keeps the node's options, if any. */
cu_result node_prepare(struct work *work, const struct cu_node *node,
		       const struct cu_node_params *params, struct launch_args *args);
/* The general form of each type's parameters. Null ones get a type that is refused. */
struct cu_node_params params_of_kernel(const struct cu_kernel_params *params);
struct cu_node_params params_of_copy(const struct cu_copy_3d *params, struct cu_context *context);
struct cu_node_params params_of_fill(const struct cu_fill *params, struct cu_context *context);
struct cu_node_params params_of_host(const struct cu_host_params *params);

cu_result holds_copy(struct hold **to, const struct hold *from);
void holds_release(struct hold *holds);
/* Takes over the event, which may be NULL, and does not wait for it. */
void holds_release_after(struct hold *holds, struct cu_context *context, struct gpu_event *event);

/* Makes exec->gpu anew from its nodes. */
cu_result exec_record(struct cu_graph_exec *exec);
void exec_forget_recording(struct cu_graph_exec *exec);
void exec_destroy(struct cu_graph_exec *exec);

extern const struct capture_ops graph_capture_ops;
/* Each invalidates the captures that forbid a call, and returns the error if there are any. */
cu_result capture_check_context(struct cu_context *context);
cu_result capture_check_unsafe_call(void);

static inline bool launch_is_loaded(const struct launch *launch)
{
	return launch->function->handle.id == launch->function_id;
}

#endif
