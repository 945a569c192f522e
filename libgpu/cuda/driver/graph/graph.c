// SPDX-License-Identifier: MIT
/* Graphs, their nodes and their clones. */
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

struct twin {
	uint64_t original_id;
	struct cu_node *node;
	uint64_t id; /* to notice that the node was destroyed */
};

int compare_ids(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

/* Nodes */

cu_result graph_check_nodes(const struct cu_graph *graph, struct cu_node *const *nodes,
			    size_t count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: require(nodes || !count);

	for (size_t i = 0; i < count && !ret; i++)
		ret = require(handle_is(nodes[i], HANDLE_NODE) && nodes[i]->graph == graph);
	return ret;
}

void graph_number_nodes(struct cu_graph *graph)
{
	uint32_t index = 0;

	if (!graph->has_gaps)
		return;
	for_each_node(node, graph)
		node->index = index++;
	graph->has_gaps = false;
}

static void remove_node(struct cu_node *node)
{
	edges_remove_all(node);
	list_remove(&node->link);
	node->graph->node_count--;
	node->graph->has_gaps = true;
	free(node->args);
	handle_free(&node->handle);
}

cu_result graph_add(struct cu_graph *graph, struct cu_node *const *before,
		    const struct cu_edge *edges, size_t count, const struct work *work,
		    struct cu_node **node_out)
{
	struct cu_node *node = handle_new(HANDLE_NODE, sizeof(*node), NULL);
	cu_result ret;

	if (!node)
		return CUDA_ERROR_OUT_OF_MEMORY;
	node->graph = graph;
	node->index = graph->node_count++;
	list_append(&graph->nodes, &node->link);
	list_init(&node->before);
	list_init(&node->after);
	ret = work_assign(&node->work, &node->args, work);
	for (size_t i = 0; i < count && !ret; i++)
		ret = edge_add(before[i], node, edge_at(edges, i));
	if (ret)
		remove_node(node);
	else
		*node_out = node;
	return ret;
}

cu_result cuGraphDestroyNode(struct cu_node *node)
{
	cu_result ret = handle_require(node, HANDLE_NODE);

	if (ret || node->graph->is_capturing)
		return ret ?: refuse(ILLEGAL_STATE, "the graph is still being captured");
	remove_node(node);
	return CUDA_SUCCESS;
}

/* Whole graphs */

cu_result cuGraphCreate(struct cu_graph **graph_out, unsigned int flags)
{
	cu_result ret = driver_check() ?: require(graph_out && !flags);

	if (ret)
		return ret;
	*graph_out = handle_new(HANDLE_GRAPH, sizeof(**graph_out), NULL);
	if (!*graph_out)
		return CUDA_ERROR_OUT_OF_MEMORY;
	list_init(&(*graph_out)->nodes);
	return CUDA_SUCCESS;
}

void graph_destroy(struct cu_graph *graph)
{
	list_for_each_entry_safe(struct cu_node, node, &graph->nodes, link)
		remove_node(node);
	free(graph->twins);
	object_refs_release(&graph->refs);
	handle_free(&graph->handle);
}

cu_result cuGraphDestroy(struct cu_graph *graph)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH);

	if (ret || graph->is_capturing)
		return ret ?: refuse(ILLEGAL_STATE, "the graph is still being captured");
	graph_destroy(graph);
	return CUDA_SUCCESS;
}

static cu_result copy_nodes(struct cu_graph *clone, struct cu_graph *graph)
{
	struct twin *twins = calloc(graph->node_count + 1, sizeof(*twins));

	if (!twins)
		return CUDA_ERROR_OUT_OF_MEMORY;
	clone->twins = twins;
	graph_number_nodes(graph);
	for_each_node(original, graph) {
		struct cu_node *node;
		cu_result ret = graph_add(clone, NULL, NULL, 0, &original->work, &node);

		if (ret)
			return ret;
		twins[clone->twin_count++] =
			(struct twin){ original->handle.id, node, node->handle.id };
	}
	for_each_node(original, graph) {
		for_each_edge_to(edge, original) {
			cu_result ret = edge_add(twins[edge->from->index].node,
						 twins[original->index].node, edge->data);

			if (ret)
				return ret;
		}
	}
	return CUDA_SUCCESS;
}

cu_result cuGraphClone(struct cu_graph **clone_out, struct cu_graph *graph)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: require(clone_out);
	struct cu_graph *clone;

	ret = ret ?: cuGraphCreate(&clone, 0);
	if (ret)
		return ret;
	ret = copy_nodes(clone, graph) ?: object_refs_copy(&clone->refs, &graph->refs);
	if (ret)
		graph_destroy(clone);
	else
		*clone_out = clone;
	return ret;
}

cu_result cuGraphNodeFindInClone(struct cu_node **node_out, struct cu_node *node,
				 struct cu_graph *clone)
{
	cu_result ret = handle_require(node, HANDLE_NODE) ?: handle_require(clone, HANDLE_GRAPH);
	const struct twin *twin;

	ret = ret ?: require(node_out && clone->twins);
	if (ret)
		return ret;
	twin = bsearch(&node->handle.id, clone->twins, clone->twin_count, sizeof(*twin),
		       compare_ids);
	*node_out = twin && twin->node->handle.id == twin->id ? twin->node : NULL;
	return require(*node_out);
}
