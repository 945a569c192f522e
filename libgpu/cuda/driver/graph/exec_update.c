// SPDX-License-Identifier: MIT
/*
 * Changing an instantiated graph. New arguments or a new shape for a kernel go straight to libgpu's
 * graph. After any other change, that graph is built again at the next launch.
 */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/graph/exec.h"

static bool is_same_work(const struct work *a, const struct work *b)
{
	switch (a->type) {
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		return !memcmp(&a->copy.desc, &b->copy.desc, sizeof(a->copy.desc));
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return !memcmp(&a->fill, &b->fill, sizeof(a->fill));
	case CU_GRAPH_NODE_TYPE_HOST:
		return a->host.function == b->host.function && a->host.data == b->host.data;
	default:
		return a->type == CU_GRAPH_NODE_TYPE_EMPTY;
	}
}

static bool is_same_kernel(const struct work *a, const struct work *b)
{
	return a->type == CU_GRAPH_NODE_TYPE_KERNEL &&
	       a->launch.function_id == b->launch.function_id &&
	       a->launch.desc.flags == b->launch.desc.flags;
}

static bool is_one_row(const struct gpu_copy_desc *desc)
{
	return desc->rows == 1 && desc->slices == 1;
}

static bool copy_may_change(const struct work *a, const struct work *b)
{
	return is_same_work(a, b) || (is_one_row(&a->copy.desc) && is_one_row(&b->copy.desc));
}

static bool fill_may_change(const struct cu_fill *a, const struct cu_fill *b)
{
	return a->height == b->height &&
	       (a->height == 1 || (a->width == b->width && a->pitch_bytes == b->pitch_bytes &&
				   a->element_bytes == b->element_bytes));
}

/* CUDA's rules for replacing a node's work. Returns a CU_GRAPH_EXEC_UPDATE_* result. */
static unsigned int compare_work(const struct work *a, const struct work *b)
{
	if (a->type != b->type)
		return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
	if (a->context != b->context ||
	    (a->type == CU_GRAPH_NODE_TYPE_MEMCPY &&
	     (copy_is_foreign(b) || !copy_may_change(a, b))) ||
	    (a->type == CU_GRAPH_NODE_TYPE_MEMSET && !fill_may_change(&a->fill, &b->fill)))
		return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
	if (a->type != CU_GRAPH_NODE_TYPE_KERNEL)
		return CU_GRAPH_EXEC_UPDATE_SUCCESS;
	if (a->launch.options.is_cooperative != b->launch.options.is_cooperative)
		return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
	return launch_is_loaded(&b->launch) ? CU_GRAPH_EXEC_UPDATE_SUCCESS :
					      CU_GRAPH_EXEC_UPDATE_ERROR;
}

/* Needs the lock. */
static cu_result change(struct cu_graph_exec *exec, struct exec_node *node, const struct work *work)
{
	bool is_update = is_same_kernel(&node->work, work),
	     is_same = is_same_work(&node->work, work);
	cu_result ret = work_assign(&node->work, &node->args, work);

	if (ret || is_same || node->is_disabled || exec->is_stale)
		return ret;
	exec->is_stale = !is_update ||
			 gpu_graph_update_kernel(exec->gpu, node->launch_index, &work->launch.desc);
	return CUDA_SUCCESS;
}

static cu_result find_node(const struct cu_graph_exec *exec, const struct cu_node *original,
			   struct exec_node **node_out)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: handle_require(original, HANDLE_NODE);

	if (ret)
		return ret;
	*node_out = bsearch(&original->handle.id, exec->nodes, exec->node_count, sizeof(**node_out),
			    compare_ids);
	return require(*node_out);
}

static cu_result set(struct cu_graph_exec *exec, struct cu_node *original,
		     struct cu_node_params params)
{
	struct launch_args args;
	struct exec_node *node;
	struct work work;
	cu_result ret = find_node(exec, original, &node);

	if (ret)
		return ret;
	ret = node_prepare(&work, &node->work, &params, &args);
	if (!ret && compare_work(&node->work, &work))
		ret = refuse(INVALID_VALUE, "the node's context or dimensions cannot change");
	pthread_mutex_lock(&exec->lock);
	ret = ret ?: change(exec, node, &work);
	pthread_mutex_unlock(&exec->lock);
	free(args.many);
	return ret;
}

cu_result cuGraphExecNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
				   struct cu_node_params *params)
{
	return node_check_padding(params) ?: set(exec, node, *params);
}

cu_result cuGraphExecKernelNodeSetParams_v2(struct cu_graph_exec *exec, struct cu_node *node,
					    const struct cu_kernel_params *params)
{
	return set(exec, node, params_of_kernel(params));
}

cu_result cuGraphExecMemcpyNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
					 const struct cu_copy_3d *params,
					 struct cu_context *context)
{
	return set(exec, node, params_of_copy(params, context));
}

cu_result cuGraphExecMemsetNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
					 const struct cu_fill *params, struct cu_context *context)
{
	return set(exec, node, params_of_fill(params, context));
}

cu_result cuGraphExecHostNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
				       const struct cu_host_params *params)
{
	return set(exec, node, params_of_host(params));
}

/* Only kernels, copies and fills can be disabled. */
static cu_result find_switchable_node(const struct cu_graph_exec *exec,
				      const struct cu_node *original, struct exec_node **node_out)
{
	cu_result ret = find_node(exec, original, node_out);

	return ret ?: require((*node_out)->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
}

cu_result cuGraphNodeGetEnabled(struct cu_graph_exec *exec, struct cu_node *original,
				unsigned int *enabled_out)
{
	struct exec_node *node;
	cu_result ret = find_switchable_node(exec, original, &node) ?: require(enabled_out);

	if (!ret)
		*enabled_out = !node->is_disabled;
	return ret;
}

cu_result cuGraphNodeSetEnabled(struct cu_graph_exec *exec, struct cu_node *original,
				unsigned int enabled)
{
	struct exec_node *node;
	cu_result ret = find_switchable_node(exec, original, &node);

	if (ret)
		return ret;
	pthread_mutex_lock(&exec->lock);
	exec->is_stale |= node->is_disabled != !enabled;
	node->is_disabled = !enabled;
	pthread_mutex_unlock(&exec->lock);
	return CUDA_SUCCESS;
}

/*
 * As in CUDA, the exit nodes of the two graphs are paired in the order in which they were made, and
 * then the dependencies of each pair in the order of their edges.
 */
struct pairing {
	const struct cu_graph_exec *exec;
	struct cu_node **partners; /* for each of its nodes, or NULL */
	bool *is_taken; /* for each node of the new graph */
	uint32_t *paired; /* the former nodes' indexes, as they were paired */
	size_t count;
};

static struct cu_update_result topology_changed(struct cu_node *node, struct cu_node *from)
{
	return (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, node, from };
}

/* False if either has another partner. */
static bool pair(struct pairing *pairing, uint32_t index, struct cu_node *node)
{
	if (pairing->partners[index] || pairing->is_taken[node->index])
		return pairing->partners[index] == node;
	pairing->partners[index] = node;
	pairing->is_taken[node->index] = true;
	pairing->paired[pairing->count++] = index;
	return true;
}

static struct cu_update_result pair_exits(struct pairing *pairing, const struct cu_graph *graph)
{
	const struct exec_node *nodes = pairing->exec->nodes;
	size_t left = pairing->exec->node_count;

	for (const struct list *link = graph->nodes.prev; link != &graph->nodes;
	     link = link->prev) {
		struct cu_node *node = container_of(link, struct cu_node, link);

		if (!list_empty(&node->after))
			continue;
		while (left && !nodes[left - 1].is_exit)
			left--;
		if (!left)
			return topology_changed(node, NULL);
		pair(pairing, --left, node);
	}
	while (left) {
		if (nodes[--left].is_exit)
			return topology_changed(NULL, NULL);
	}
	return (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_SUCCESS };
}

static struct cu_update_result pair_dependencies(struct pairing *pairing, uint32_t index)
{
	const struct exec_node *old = &pairing->exec->nodes[index];
	struct cu_node *new = pairing->partners[index];
	const struct exec_edge *old_edge = old->before;
	unsigned int result;

	if (old->before_count != new->before_count)
		return topology_changed(new, NULL);
	for_each_edge_to(edge, new) {
		if (!edges_are_equal(old_edge->data, edge->data) ||
		    !pair(pairing, old_edge->from, edge->from))
			return topology_changed(new, edge->from);
		old_edge++;
	}
	result = compare_work(&old->work, &new->work);
	return (struct cu_update_result){ result, result ? new : NULL };
}

static struct cu_update_result pair_all(struct pairing *pairing, struct cu_graph *graph)
{
	struct cu_update_result result;

	if (pairing->exec->node_count != graph->node_count)
		return topology_changed(NULL, NULL);
	graph_number_nodes(graph);
	result = pair_exits(pairing, graph);
	for (size_t i = 0; i < pairing->count && !result.result; i++)
		result = pair_dependencies(pairing, pairing->paired[i]);
	return result;
}

static cu_result update(struct cu_graph_exec *exec, struct cu_graph *graph,
			struct cu_node *const *partners)
{
	struct object_refs refs = { 0 };
	cu_result ret = object_refs_copy(&refs, &graph->refs);

	pthread_mutex_lock(&exec->lock);
	for (size_t i = 0; i < exec->node_count && !ret; i++)
		ret = change(exec, &exec->nodes[i], &partners[i]->work);
	if (ret)
		object_refs_release(&refs);
	else
		exec_replace_refs(exec, refs);
	pthread_mutex_unlock(&exec->lock);
	return ret;
}

cu_result cuGraphExecUpdate_v2(struct cu_graph_exec *exec, struct cu_graph *graph,
			       struct cu_update_result *result_out)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: handle_require(graph, HANDLE_GRAPH);
	struct pairing pairing = { exec };

	if (result_out)
		*result_out = (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_ERROR };
	if (ret || !result_out)
		return ret ?: CUDA_ERROR_INVALID_VALUE;
	pairing.partners = calloc(exec->node_count + 1,
				  sizeof(*pairing.partners) + sizeof(uint32_t) + sizeof(bool));
	if (!pairing.partners)
		return CUDA_ERROR_OUT_OF_MEMORY;
	pairing.paired = (uint32_t *)(pairing.partners + exec->node_count);
	pairing.is_taken = (bool *)(pairing.paired + exec->node_count);

	*result_out = pair_all(&pairing, graph);
	ret = result_out->result ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE :
				   update(exec, graph, pairing.partners);
	if (ret && !result_out->result)
		result_out->result = CU_GRAPH_EXEC_UPDATE_ERROR;
	free(pairing.partners);
	return ret;
}
