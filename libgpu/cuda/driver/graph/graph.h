/* SPDX-License-Identifier: MIT */
/*
 * What a program can edit and ask about a CUDA graph: its nodes, with their parameters as given,
 * and its dependencies. exec.h has the instantiated form. As in CUDA, one thread at a time uses a
 * graph.
 */
#ifndef LIBGPU_CUDA_DRIVER_GRAPH_H
#define LIBGPU_CUDA_DRIVER_GRAPH_H

#include <string.h>

#include "cuda/driver/stream/stream.h"

struct context_graphs {
	atomic_uint late_releases; /* threads that wait for its work, to release user objects */
};

struct cu_node {
	struct handle handle;
	struct cu_graph *graph;
	struct list link; /* in the graph's nodes */
	uint32_t index; /* in that list, after graph_number_nodes() */
	uint32_t before_count;
	struct list before; /* edges, oldest first */
	struct list after;
	void *before_tree; /* the first list again, for tsearch() */
	struct work work;
	void **args; /* from work_assign() */

	/* Under capture.c's lock. */
	bool is_unjoined; /* it was captured, and the capture has yet to use it */
	size_t place; /* a guess at its place in a node_set */
};

struct edge {
	struct cu_node *from;
	struct cu_node *to;
	struct cu_edge data; /* only kept to be read back: every edge runs in full order */
	struct list before_link; /* in @to's list */
	struct list after_link; /* in @from's */
};

/* References to user objects. Zeros are none. */
struct object_refs {
	struct object_ref *first;
	void *tree; /* for tsearch(), by object */
};

struct cu_graph {
	struct handle handle;
	struct list nodes; /* oldest first, and so by id */
	size_t node_count;
	bool has_gaps; /* in the nodes' indexes */
	struct twin *twins; /* of a clone: where each node came from */
	size_t twin_count;
	struct object_refs refs;
	bool is_capturing;
	size_t unjoined_count;
};

#define for_each_node(node, graph) list_for_each_entry(struct cu_node, node, &(graph)->nodes, link)
#define for_each_edge_to(entry, node) \
	list_for_each_entry(struct edge, entry, &(node)->before, before_link)
#define for_each_edge_from(entry, node) \
	list_for_each_entry(struct edge, entry, &(node)->after, after_link)

cu_result graph_check_nodes(const struct cu_graph *graph, struct cu_node *const *nodes,
			    size_t count);
/* Also checks their edges to a node of some type. Everywhere, null @edges are ordinary ones. */
cu_result graph_check_before(const struct cu_graph *graph, struct cu_node *const *before,
			     const struct cu_edge *edges, size_t count, unsigned int to_type);
/* Takes checked nodes and edges. */
cu_result graph_add(struct cu_graph *graph, struct cu_node *const *before,
		    const struct cu_edge *edges, size_t count, const struct work *work,
		    struct cu_node **node_out);
void graph_destroy(struct cu_graph *graph);
void graph_number_nodes(struct cu_graph *graph);
/* For bsearch() among structures that begin with a handle's id. */
int compare_ids(const void *a, const void *b);

cu_result edge_add(struct cu_node *from, struct cu_node *to, struct cu_edge data);
void edges_remove_all(struct cu_node *node);

static inline struct cu_edge edge_at(const struct cu_edge *edges, size_t index)
{
	return edges ? edges[index] : (struct cu_edge){ 0 };
}

static inline bool edges_are_equal(struct cu_edge a, struct cu_edge b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static inline bool edge_is_ordinary(struct cu_edge edge)
{
	return edges_are_equal(edge, (struct cu_edge){ 0 });
}

static inline void node_mark_joined(struct cu_node *node)
{
	node->graph->unjoined_count -= node->is_unjoined;
	node->is_unjoined = false;
}

/* Adding costs only what is added, so a set may hold repeats until set_compact(). */
cu_result set_add(struct node_set *set, struct cu_node *const *nodes, const struct cu_edge *edges,
		  size_t count);
cu_result set_assign(struct node_set *set, struct cu_node *const *nodes,
		     const struct cu_edge *edges, size_t count);
void set_compact(struct node_set *set);

/* Replaces @to with a copy of @from. A launch's arguments go into *@args, to be freed later. */
cu_result work_assign(struct work *to, void ***args, const struct work *from);
/* Checks parameters, for new work or to replace @old. A launch keeps the options of @old. */
cu_result node_prepare(struct work *work, const struct work *old,
		       const struct cu_node_params *params, struct launch_args *args);
/* For parameters that the program gave in the general form, whose unused bytes must be zero. */
cu_result node_check_padding(const struct cu_node_params *params);
/* The general form of each type's parameters. Null ones get a type that is refused. */
struct cu_node_params params_of_kernel(const struct cu_kernel_params *params);
struct cu_node_params params_of_copy(const struct cu_copy_3d *params, struct cu_context *context);
struct cu_node_params params_of_fill(const struct cu_fill *params, struct cu_context *context);
struct cu_node_params params_of_host(const struct cu_host_params *params);

cu_result object_refs_copy(struct object_refs *to, const struct object_refs *from);
/* Both leave @refs empty. The second takes over the event, which may be NULL, and does not wait. */
void object_refs_release(struct object_refs *refs);
void object_refs_release_after(struct object_refs *refs, struct cu_context *context,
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
