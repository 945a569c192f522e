/* SPDX-License-Identifier: MIT */
/*
 * What a program can edit and ask about a CUDA graph: its nodes, with their parameters as given,
 * and its dependencies. exec.h has the instantiated form. As in CUDA, one thread at a time uses a
 * graph.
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
	void **args; /* from work_assign() */
};

struct cu_graph {
	struct handle handle;
	struct node_set nodes; /* oldest first */
	struct object_ref *refs; /* to user objects */
	bool is_capturing;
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
/* Lists the nodes' indexes breadth first, each after its dependencies. Refuses a cycle. */
cu_result graph_sort(const struct cu_graph *graph, uint32_t *order);

/* Replaces @to with a copy of @from. A launch's arguments go into *@args, to be freed later. */
cu_result work_assign(struct work *to, void ***args, const struct work *from);
/* Checks parameters, for new work or to replace @old. A launch keeps the options of @old. */
cu_result node_prepare(struct work *work, const struct work *old,
		       const struct cu_node_params *params, struct launch_args *args);
/* The general form of each type's parameters. Null ones get a type that is refused. */
struct cu_node_params params_of_kernel(const struct cu_kernel_params *params);
struct cu_node_params params_of_copy(const struct cu_copy_3d *params, struct cu_context *context);
struct cu_node_params params_of_fill(const struct cu_fill *params, struct cu_context *context);
struct cu_node_params params_of_host(const struct cu_host_params *params);

cu_result object_refs_copy(struct object_ref **to, const struct object_ref *from);
void object_refs_release(struct object_ref *refs);
/* Takes over the event, which may be NULL, and does not wait for it. */
void object_refs_release_after(struct object_ref *refs, struct cu_context *context,
			       struct gpu_event *event);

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
