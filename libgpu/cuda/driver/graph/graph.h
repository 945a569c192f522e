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

struct edge {
	struct cu_node *from;
	struct cu_node *to;
	struct cu_edge data; /* only kept to be read back: every edge runs in full order */
	struct list before_link; /* in @to's list */
	struct list after_link; /* in @from's */
};

struct cu_node {
	struct handle handle;
	struct cu_graph *graph;
	struct list link; /* in the graph's nodes */
	uint32_t index; /* in that list, after graph_number_nodes() */
	uint32_t before_count;
	struct list before; /* edges, oldest first */
	struct list after;
	struct edge own_edge; /* one of the first list, unless its @from is NULL */
	void *before_tree; /* the rest of that list, for tsearch() */
	struct work work;
	void **args; /* from work_assign() */
	struct cu_node *earlier_free; /* a free node among its ancestors; may be NULL */
	bool is_reusable; /* it is a free node, and no allocation has its address yet */

	/* Under capture.c's lock. */
	bool is_unjoined; /* it was captured, and the capture has yet to use it */
	size_t place; /* a guess at its place in a node_set */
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
	struct cu_node *parent; /* that owns it; may be NULL */

	bool has_memory_nodes; /* also if its child graphs do */
	struct cu_graph_exec *exec; /* if so, its last instance, which may have been destroyed */
	struct heap_range *open_range; /* for the next allocation, if that fits; may be NULL */
	void *outside_frees; /* a tsearch() tree of the slots of other graphs that it frees */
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
/* Takes checked parameters. The graph is cloned or moved, and replaces the node's old one. */
cu_result node_set_child(struct cu_node *node, struct cu_child_params child);
/* Whether a graph's nodes and edges can be removed. */
cu_result graph_check_removal(const struct cu_graph *graph);
void graph_number_nodes(struct cu_graph *graph);
/* For bsearch() among structures that begin with a handle's id. */
int compare_ids(const void *a, const void *b);

cu_result edge_add(struct cu_node *from, struct cu_node *to, struct cu_edge data);
void edges_remove_all(struct cu_node *node);

/* NULL unless it is a child graph's node. */
static inline struct cu_graph *node_child(const struct cu_node *node)
{
	return node->work.type == CU_GRAPH_NODE_TYPE_GRAPH ? node->work.child.graph : NULL;
}

static inline const struct cu_graph *graph_root(const struct cu_graph *graph)
{
	while (graph->parent)
		graph = graph->parent->graph;
	return graph;
}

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

/* Replaces @to with a copy of @from. Its lists go into *@args. A child graph is not copied. */
cu_result work_assign(struct work *to, void ***args, const struct work *from);
void work_release(const struct work *work, void **args);
/* Whether the module, event and contexts that it uses still exist. */
cu_result work_check_alive(const struct work *work);
cu_result node_prepare_kernel(struct work *work, struct cu_context *context,
			      const struct cu_kernel_params *params,
			      const struct launch_options *options, struct launch_args *args);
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
struct cu_node_params params_of_values(const struct cu_value_params *params);
struct cu_node_params params_of_child(struct cu_graph *child);
struct cu_node_params params_of_event(unsigned int type, struct cu_event *event);

/* The memory that graphs allocate; see heap.h. */
cu_result alloc_prepare(struct work *work, const struct cu_alloc_params *params);
/* For each new node, once it has its edges. */
void heap_inherit_frees(struct cu_node *node);
/* Gives a node that allocates or frees its slot. */
cu_result heap_add_node(struct cu_node *node);
/* Either may be NULL. */
void heap_move_reference(struct heap_slot *from, struct heap_slot *to);
void heap_release_graph(struct cu_graph *graph);
/* For a context whose work is done. */
void heap_close_context(struct cu_context *context);
/* These two are context_hooks. */
bool heap_find(uint64_t address, struct allocation *allocation_out);
cu_result heap_free(uint64_t address, struct cu_context *context, struct gpu_stream *stream);

cu_result object_refs_copy(struct object_refs *to, const struct object_refs *from);
/* Those of a graph and its child graphs. */
cu_result object_refs_copy_all(struct object_refs *to, const struct cu_graph *graph);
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
