// SPDX-License-Identifier: MIT
/* The dependencies between a graph's nodes. */
#include <search.h>
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

static int compare_sources(const void *a, const void *b)
{
	const struct edge *first = a, *second = b;

	return compare_ids(&first->from->handle.id, &second->from->handle.id);
}

static struct edge *find_edge(struct cu_node *from, struct cu_node *to)
{
	struct edge **place;

	if (to->own_edge.from == from)
		return &to->own_edge;
	place = to->before_tree ? tfind(&(struct edge){ from }, &to->before_tree, compare_sources) :
				  NULL;
	return place ? *place : NULL;
}

cu_result edge_add(struct cu_node *from, struct cu_node *to, struct cu_edge data)
{
	struct edge *edge;

	if (from == to || find_edge(from, to))
		return refuse(INVALID_VALUE, "a node depends on itself, or twice on another");
	edge = to->own_edge.from ? malloc(sizeof(*edge)) : &to->own_edge;
	if (!edge)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*edge = (struct edge){ from, to, data };
	if (edge != &to->own_edge && !tsearch(edge, &to->before_tree, compare_sources)) {
		free(edge);
		return CUDA_ERROR_OUT_OF_MEMORY;
	}
	list_append(&to->before, &edge->before_link);
	list_append(&from->after, &edge->after_link);
	to->before_count++;
	node_mark_joined(from);
	return CUDA_SUCCESS;
}

/* Takes NULL for an edge that is not there. */
static cu_result remove_edge(struct edge *edge)
{
	if (!edge)
		return CUDA_ERROR_INVALID_VALUE;
	list_remove(&edge->before_link);
	list_remove(&edge->after_link);
	edge->to->before_count--;
	if (edge == &edge->to->own_edge) {
		edge->from = NULL;
	} else {
		tdelete(edge, &edge->to->before_tree, compare_sources);
		free(edge);
	}
	return CUDA_SUCCESS;
}

void edges_remove_all(struct cu_node *node)
{
	list_for_each_entry_safe(struct edge, edge, &node->before, before_link)
		remove_edge(edge);
	list_for_each_entry_safe(struct edge, edge, &node->after, after_link)
		remove_edge(edge);
}

/* Only a kernel has ports, and only a kernel can start before its dependency has ended. */
static cu_result check_edge(struct cu_edge data, unsigned int from_type, unsigned int to_type)
{
	bool is_known = edges_are_equal(data, (struct cu_edge){ data.from_port, 0, data.type }) &&
			data.from_port <= CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER &&
			data.type <= CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;

	if (!is_known || (data.from_port && from_type != CU_GRAPH_NODE_TYPE_KERNEL))
		return refuse(INVALID_VALUE, "an edge has an unknown type or port");
	if (data.type ? !data.from_port || to_type != CU_GRAPH_NODE_TYPE_KERNEL :
			data.from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC)
		return refuse(INVALID_VALUE, "an edge's type does not suit its port or its nodes");
	return CUDA_SUCCESS;
}

cu_result graph_check_before(const struct cu_graph *graph, struct cu_node *const *before,
			     const struct cu_edge *edges, size_t count, unsigned int to_type)
{
	cu_result ret = graph_check_nodes(graph, before, count);

	for (size_t i = 0; edges && i < count && !ret; i++)
		ret = check_edge(edges[i], before[i]->work.type, to_type);
	return ret;
}

cu_result cuGraphAddDependencies_v2(struct cu_graph *graph, struct cu_node *const *from,
				    struct cu_node *const *to, const struct cu_edge *edges,
				    size_t count)
{
	cu_result ret =
		graph_check_nodes(graph, from, count) ?: graph_check_nodes(graph, to, count);

	for (size_t i = 0; i < count && !ret; i++) {
		struct cu_edge data = edge_at(edges, i);

		ret = check_edge(data, from[i]->work.type, to[i]->work.type);
		ret = ret ?: edge_add(from[i], to[i], data);
		for (size_t j = 0; ret && j < i; j++)
			remove_edge(find_edge(from[j], to[j]));
	}
	return ret;
}

/* NVIDIA's library does not compare the edges' data, although its header says so. */
cu_result cuGraphRemoveDependencies_v2(struct cu_graph *graph, struct cu_node *const *from,
				       struct cu_node *const *to, const struct cu_edge *edges,
				       size_t count)
{
	cu_result ret =
		graph_check_nodes(graph, from, count) ?: graph_check_nodes(graph, to, count);

	ret = ret ?: graph_check_removal(graph);
	for (size_t i = 0; i < count && !ret; i++)
		ret = require(find_edge(from[i], to[i]));
	for (size_t i = 0; i < count && !ret; i++)
		ret = remove_edge(find_edge(from[i], to[i]));
	return ret;
}
