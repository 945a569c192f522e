// SPDX-License-Identifier: MIT
/* The shape of a graph: its nodes and their dependencies. */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/graph/graph.h"

/* Sets */

static size_t set_find(const struct node_set *set, const struct cu_node *node)
{
	size_t i = 0;

	while (i < set->count && set->nodes[i] != node)
		i++;
	return i;
}

bool set_has(const struct node_set *set, const struct cu_node *node)
{
	return set_find(set, node) < set->count;
}

static cu_result set_append(struct node_set *set, struct cu_node *node)
{
	if (set->count == set->capacity) {
		size_t capacity = 2 * set->capacity ?: 2;
		struct cu_node **nodes = reallocarray(set->nodes, capacity, sizeof(*nodes));

		if (!nodes)
			return CUDA_ERROR_OUT_OF_MEMORY;
		set->nodes = nodes;
		set->capacity = capacity;
	}
	set->nodes[set->count++] = node;
	return CUDA_SUCCESS;
}

static void set_remove(struct node_set *set, const struct cu_node *node)
{
	size_t i = set_find(set, node);

	if (i < set->count)
		memmove(set->nodes + i, set->nodes + i + 1,
			(--set->count - i) * sizeof(*set->nodes));
}

cu_result set_add(struct node_set *set, struct cu_node *const *nodes, size_t count)
{
	cu_result ret = CUDA_SUCCESS;

	for (size_t i = 0; i < count && !ret; i++)
		ret = set_has(set, nodes[i]) ? CUDA_SUCCESS : set_append(set, nodes[i]);
	return ret;
}

cu_result set_assign(struct node_set *set, struct cu_node *const *nodes, size_t count)
{
	set->count = 0;
	return set_add(set, nodes, count);
}

/* Building */

cu_result graph_check_nodes(const struct cu_graph *graph, struct cu_node *const *nodes,
			    size_t count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: require(nodes || !count);

	for (size_t i = 0; i < count && !ret; i++)
		ret = require(handle_is(nodes[i], HANDLE_NODE) && nodes[i]->graph == graph);
	return ret;
}

cu_result graph_check_edges(const struct cu_edge *edges, size_t count)
{
	static const struct cu_edge ordinary;

	for (size_t i = 0; edges && i < count; i++) {
		if (memcmp(&edges[i], &ordinary, sizeof(ordinary)) != 0)
			return unsupported("a dependency with ports or a type");
	}
	return CUDA_SUCCESS;
}

static void disconnect(struct cu_node *from, struct cu_node *to)
{
	set_remove(&to->before, from);
	set_remove(&from->after, to);
}

/* Searches the shorter list, so that a wide fork or join costs no more than its edges. */
static bool is_connected(const struct cu_node *from, const struct cu_node *to)
{
	if (from->after.count < to->before.count)
		return set_has(&from->after, to);
	return set_has(&to->before, from);
}

static cu_result connect(struct cu_node *from, struct cu_node *to)
{
	cu_result ret;

	if (from == to || is_connected(from, to))
		return refuse(INVALID_VALUE, "a node depends on itself, or twice on another");
	ret = set_append(&to->before, from) ?: set_append(&from->after, to);
	if (ret)
		disconnect(from, to);
	return ret;
}

static void free_node(struct cu_node *node)
{
	free(node->before.nodes);
	free(node->after.nodes);
	free(node->args);
	handle_free(&node->handle);
}

static void remove_node(struct cu_node *node)
{
	struct node_set *all = &node->graph->nodes;

	while (node->before.count)
		disconnect(node->before.nodes[0], node);
	while (node->after.count)
		disconnect(node, node->after.nodes[0]);
	set_remove(all, node);
	for (size_t i = node->index; i < all->count; i++)
		all->nodes[i]->index = i;
	free_node(node);
}

cu_result graph_add(struct cu_graph *graph, struct cu_node *const *before, size_t count,
		    const struct work *work, struct cu_node **node_out)
{
	cu_result ret = graph_check_nodes(graph, before, count) ?: require(node_out);
	struct cu_node *node;

	if (ret)
		return ret;
	node = handle_new(HANDLE_NODE, sizeof(*node), NULL);
	if (!node)
		return CUDA_ERROR_OUT_OF_MEMORY;
	node->graph = graph;
	node->index = graph->nodes.count;
	ret = work_assign(&node->work, &node->args, work) ?: set_append(&graph->nodes, node);
	for (size_t i = 0; i < count && !ret; i++)
		ret = connect(before[i], node);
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

static cu_result check_pairs(const struct cu_graph *graph, struct cu_node *const *from,
			     struct cu_node *const *to, const struct cu_edge *edges, size_t count)
{
	cu_result ret =
		graph_check_nodes(graph, from, count) ?: graph_check_nodes(graph, to, count);

	return ret ?: graph_check_edges(edges, count);
}

cu_result cuGraphAddDependencies_v2(struct cu_graph *graph, struct cu_node *const *from,
				    struct cu_node *const *to, const struct cu_edge *edges,
				    size_t count)
{
	cu_result ret = check_pairs(graph, from, to, edges, count);

	for (size_t i = 0; i < count && !ret; i++) {
		ret = connect(from[i], to[i]);
		for (size_t j = 0; ret && j < i; j++)
			disconnect(from[j], to[j]);
	}
	return ret;
}

cu_result cuGraphRemoveDependencies_v2(struct cu_graph *graph, struct cu_node *const *from,
				       struct cu_node *const *to, const struct cu_edge *edges,
				       size_t count)
{
	cu_result ret = check_pairs(graph, from, to, edges, count);

	for (size_t i = 0; i < count && !ret; i++)
		ret = require(is_connected(from[i], to[i]));
	for (size_t i = 0; i < count && !ret; i++)
		disconnect(from[i], to[i]);
	return ret;
}

/* Whole graphs */

cu_result cuGraphCreate(struct cu_graph **graph_out, unsigned int flags)
{
	cu_result ret = driver_check() ?: require(graph_out && !flags);

	if (ret)
		return ret;
	*graph_out = handle_new(HANDLE_GRAPH, sizeof(**graph_out), NULL);
	return require_memory(*graph_out);
}

void graph_destroy(struct cu_graph *graph)
{
	for (size_t i = 0; i < graph->nodes.count; i++)
		free_node(graph->nodes.nodes[i]);
	free(graph->nodes.nodes);
	object_refs_release(graph->refs);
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

static cu_result copy_nodes(struct cu_graph *clone, const struct node_set *all)
{
	cu_result ret = CUDA_SUCCESS;

	for (size_t i = 0; i < all->count && !ret; i++) {
		struct cu_node *node;

		ret = graph_add(clone, NULL, 0, &all->nodes[i]->work, &node);
		if (!ret)
			node->original_id = all->nodes[i]->handle.id;
	}
	for (size_t i = 0; i < all->count && !ret; i++) {
		const struct node_set *before = &all->nodes[i]->before;

		for (size_t j = 0; j < before->count && !ret; j++)
			ret = connect(clone->nodes.nodes[before->nodes[j]->index],
				      clone->nodes.nodes[i]);
	}
	return ret;
}

cu_result cuGraphClone(struct cu_graph **clone_out, struct cu_graph *graph)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: require(clone_out);
	struct cu_graph *clone;

	ret = ret ?: cuGraphCreate(&clone, 0);
	if (ret)
		return ret;
	ret = copy_nodes(clone, &graph->nodes) ?: object_refs_copy(&clone->refs, graph->refs);
	if (ret)
		graph_destroy(clone);
	else
		*clone_out = clone;
	return ret;
}

static struct cu_node *find_clone(const struct cu_graph *clone, const struct cu_node *original)
{
	const struct node_set *all = &clone->nodes;

	/* It has the same index, unless nodes were removed. */
	for (size_t i = 0; i < all->count; i++) {
		struct cu_node *node = all->nodes[(original->index + i) % all->count];

		if (node->original_id == original->handle.id)
			return node;
	}
	return NULL;
}

cu_result cuGraphNodeFindInClone(struct cu_node **node_out, struct cu_node *node,
				 struct cu_graph *clone)
{
	cu_result ret = handle_require(node, HANDLE_NODE) ?: handle_require(clone, HANDLE_GRAPH);

	if (ret || !node_out)
		return ret ?: CUDA_ERROR_INVALID_VALUE;
	*node_out = find_clone(clone, node);
	return require(*node_out);
}

cu_result graph_sort(const struct cu_graph *graph, uint32_t *order)
{
	const struct node_set *all = &graph->nodes;
	size_t *listed_before = calloc(all->count + 1, sizeof(*listed_before));
	size_t count = 0;

	if (!listed_before)
		return CUDA_ERROR_OUT_OF_MEMORY;
	for (size_t i = 0; i < all->count; i++) {
		if (!all->nodes[i]->before.count)
			order[count++] = i;
	}
	for (size_t i = 0; i < count; i++) {
		const struct node_set *after = &all->nodes[order[i]]->after;

		for (size_t j = 0; j < after->count; j++) {
			const struct cu_node *next = after->nodes[j];

			if (++listed_before[next->index] == next->before.count)
				order[count++] = next->index;
		}
	}
	free(listed_before);
	return count == all->count ? CUDA_SUCCESS : refuse(INVALID_VALUE, "the graph has a cycle");
}
