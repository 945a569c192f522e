// SPDX-License-Identifier: MIT
/* The shape of a graph: its nodes and their dependencies. */
#include <stdio.h>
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

static cu_result connect(struct cu_node *from, struct cu_node *to)
{
	cu_result ret;

	if (from == to || set_has(&to->before, from))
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
	ret = node_set_work(node, work) ?: set_append(&graph->nodes, node);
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
		ret = require(set_has(&to[i]->before, from[i]));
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
	holds_release(graph->holds);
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
	ret = copy_nodes(clone, &graph->nodes) ?: holds_copy(&clone->holds, graph->holds);
	if (ret)
		graph_destroy(clone);
	else
		*clone_out = clone;
	return ret;
}

struct cu_node *graph_find_clone(const struct cu_graph *clone, const struct cu_node *original)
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
	*node_out = graph_find_clone(clone, node);
	return require(*node_out);
}

/* Questions. With no array, each counts. With one, it fills that, and clears what is left of it. */

struct answer {
	struct cu_node **nodes;
	size_t room;
	size_t count;
};

static void answer_add(struct answer *answer, struct cu_node *node)
{
	if (answer->nodes && answer->count < answer->room)
		answer->nodes[answer->count] = node;
	answer->count++;
}

static size_t answer_end(const struct answer *answer, struct cu_edge *edges)
{
	if (!answer->nodes)
		return answer->count;
	for (size_t i = answer->count; i < answer->room; i++)
		answer->nodes[i] = NULL;
	if (edges)
		memset(edges, 0, answer->room * sizeof(*edges));
	return min_u64(answer->count, answer->room);
}

static cu_result list_nodes(const struct node_set *set, bool only_roots, struct cu_node **nodes_out,
			    struct cu_edge *edges_out, size_t *count)
{
	struct answer answer = { nodes_out };

	if (!count || (edges_out && !nodes_out))
		return CUDA_ERROR_INVALID_VALUE;
	answer.room = nodes_out ? *count : 0;
	for (size_t i = 0; i < set->count; i++) {
		if (!only_roots || !set->nodes[i]->before.count)
			answer_add(&answer, set->nodes[i]);
	}
	*count = answer_end(&answer, edges_out);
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
	struct answer from = { from_out }, to = { to_out };

	ret = ret ?: require(count && !from_out == !to_out && (from_out || !edges_out));
	if (ret)
		return ret;
	from.room = from_out ? *count : 0;
	to.room = from.room;
	for (size_t i = 0; i < graph->nodes.count; i++) {
		struct cu_node *node = graph->nodes.nodes[i];

		for (size_t j = 0; j < node->after.count; j++) {
			answer_add(&from, node);
			answer_add(&to, node->after.nodes[j]);
		}
	}
	answer_end(&from, NULL);
	*count = answer_end(&to, edges_out);
	return CUDA_SUCCESS;
}

/* The flags ask for more detail, which this does not have. */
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
