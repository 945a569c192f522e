// SPDX-License-Identifier: MIT
/*
 * Queries about a graph's nodes and dependencies. Given no array, a query counts. Given one, it
 * fills that and clears the unused entries.
 */
#include <stdio.h>
#include <string.h>

#include "cuda/driver/graph/graph.h"

struct result_list {
	struct cu_node **nodes;
	size_t capacity;
	size_t count;
};

static void result_list_add(struct result_list *list, struct cu_node *node)
{
	if (list->nodes && list->count < list->capacity)
		list->nodes[list->count] = node;
	list->count++;
}

static size_t result_list_end(const struct result_list *list, struct cu_edge *edges)
{
	if (!list->nodes)
		return list->count;
	for (size_t i = list->count; i < list->capacity; i++)
		list->nodes[i] = NULL;
	if (edges)
		memset(edges, 0, list->capacity * sizeof(*edges));
	return min_u64(list->count, list->capacity);
}

static cu_result list_nodes(const struct node_set *set, bool only_roots, struct cu_node **nodes_out,
			    struct cu_edge *edges_out, size_t *count)
{
	struct result_list list = { nodes_out };

	if (!count || (edges_out && !nodes_out))
		return CUDA_ERROR_INVALID_VALUE;
	list.capacity = nodes_out ? *count : 0;
	for (size_t i = 0; i < set->count; i++) {
		if (!only_roots || !set->nodes[i]->before.count)
			result_list_add(&list, set->nodes[i]);
	}
	*count = result_list_end(&list, edges_out);
	return CUDA_SUCCESS;
}

cu_result cuGraphGetNodes(struct cu_graph *graph, struct cu_node **nodes_out, size_t *count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH);

	return ret ?: list_nodes(&graph->nodes, false, nodes_out, NULL, count);
}

cu_result cuGraphGetRootNodes(struct cu_graph *graph, struct cu_node **nodes_out, size_t *count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH);

	return ret ?: list_nodes(&graph->nodes, true, nodes_out, NULL, count);
}

cu_result cuGraphNodeGetDependencies_v2(struct cu_node *node, struct cu_node **nodes_out,
					struct cu_edge *edges_out, size_t *count)
{
	cu_result ret = handle_require(node, HANDLE_NODE);

	return ret ?: list_nodes(&node->before, false, nodes_out, edges_out, count);
}

cu_result cuGraphNodeGetDependentNodes_v2(struct cu_node *node, struct cu_node **nodes_out,
					  struct cu_edge *edges_out, size_t *count)
{
	cu_result ret = handle_require(node, HANDLE_NODE);

	return ret ?: list_nodes(&node->after, false, nodes_out, edges_out, count);
}

cu_result cuGraphGetEdges_v2(struct cu_graph *graph, struct cu_node **from_out,
			     struct cu_node **to_out, struct cu_edge *edges_out, size_t *count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH);
	struct result_list from = { from_out }, to = { to_out };

	ret = ret ?: require(count && !from_out == !to_out && (from_out || !edges_out));
	if (ret)
		return ret;
	from.capacity = from_out ? *count : 0;
	to.capacity = from.capacity;
	for (size_t i = 0; i < graph->nodes.count; i++) {
		struct cu_node *node = graph->nodes.nodes[i];

		for (size_t j = 0; j < node->after.count; j++) {
			result_list_add(&from, node);
			result_list_add(&to, node->after.nodes[j]);
		}
	}
	result_list_end(&from, NULL);
	*count = result_list_end(&to, edges_out);
	return CUDA_SUCCESS;
}

/* The flags ask for more detail, and are ignored. */
cu_result cuGraphDebugDotPrint(struct cu_graph *graph, const char *path, unsigned int flags)
{
	static const char *const types[] = {
		[CU_GRAPH_NODE_TYPE_KERNEL] = "kernel", [CU_GRAPH_NODE_TYPE_MEMCPY] = "copy",
		[CU_GRAPH_NODE_TYPE_MEMSET] = "fill",	[CU_GRAPH_NODE_TYPE_HOST] = "host",
		[CU_GRAPH_NODE_TYPE_EMPTY] = "empty",
	};
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: require(path);
	FILE *file = ret ? NULL : fopen(path, "we");

	if (!file)
		return ret ?: refuse(OPERATING_SYSTEM, "%s: %m", path);
	fprintf(file, "digraph dot {\n");
	for (size_t i = 0; i < graph->nodes.count; i++) {
		const struct cu_node *node = graph->nodes.nodes[i];
		const char *label = types[node->work.type];

		if (node->work.type == CU_GRAPH_NODE_TYPE_KERNEL &&
		    launch_is_loaded(&node->work.launch))
			cuFuncGetName(&label, node->work.launch.function);
		fprintf(file, "\t%zu [label=\"%s\"];\n", i, label);
		for (size_t j = 0; j < node->before.count; j++)
			fprintf(file, "\t%zu -> %zu;\n", node->before.nodes[j]->index, i);
	}
	fprintf(file, "}\n");
	return fclose(file) ? refuse(OPERATING_SYSTEM, "%s: %m", path) : CUDA_SUCCESS;
}
