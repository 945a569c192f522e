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

/* Needs the lock. */
static cu_result change(struct cu_graph_exec *exec, struct exec_node *node, const struct work *work)
{
	bool is_update = is_same_kernel(&node->work, work),
	     is_same = is_same_work(&node->work, work);
	cu_result ret = work_assign(&node->work, &node->args, work);

	if (ret || is_same || node->is_disabled || exec_is_stale(exec))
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
	/* It has the same index, unless nodes have since been removed from the original graph. */
	for (size_t i = original->index; i < exec->node_count; i++) {
		if (exec->nodes[i].original_id == original->handle.id) {
			*node_out = &exec->nodes[i];
			return CUDA_SUCCESS;
		}
	}
	return CUDA_ERROR_INVALID_VALUE;
}

cu_result cuGraphExecNodeSetParams(struct cu_graph_exec *exec, struct cu_node *original,
				   struct cu_node_params *params)
{
	struct launch_args args;
	struct exec_node *node;
	struct work work;
	cu_result ret = find_node(exec, original, &node);

	if (ret)
		return ret;
	ret = node_prepare(&work, &node->work, params, &args);
	if (!ret)
		ret = require(work.context == node->work.context);
	pthread_mutex_lock(&exec->lock);
	ret = ret ?: change(exec, node, &work);
	pthread_mutex_unlock(&exec->lock);
	free(args.many);
	return ret;
}

static cu_result set(struct cu_graph_exec *exec, struct cu_node *node, struct cu_node_params params)
{
	return cuGraphExecNodeSetParams(exec, node, &params);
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

/* Nodes are paired in the order in which they were made. */
static struct cu_update_result compare(const struct cu_graph_exec *old, const struct node_set *new)
{
	if (old->node_count != new->count)
		return (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED };
	for (size_t i = 0; i < old->node_count; i++) {
		const struct exec_node *a = &old->nodes[i];
		struct cu_node *b = new->nodes[i];
		struct cu_update_result differs = { CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
						    b };

		if (a->before_count != b->before.count)
			return differs;
		for (size_t j = 0; j < a->before_count; j++) {
			differs.from_node = b->before.nodes[j];
			if (a->before[j] != differs.from_node->index)
				return differs;
		}
		if (a->work.type != b->work.type)
			return (struct cu_update_result){
				CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, b
			};
		if (a->work.context != b->work.context)
			return (struct cu_update_result){
				CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, b
			};
	}
	return (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_SUCCESS };
}

cu_result cuGraphExecUpdate_v2(struct cu_graph_exec *exec, struct cu_graph *graph,
			       struct cu_update_result *result_out)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: handle_require(graph, HANDLE_GRAPH);
	struct object_ref *refs = NULL;

	if (ret || !result_out)
		return ret ?: CUDA_ERROR_INVALID_VALUE;
	*result_out = compare(exec, &graph->nodes);
	if (result_out->result)
		return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
	ret = object_refs_copy(&refs, graph->refs);
	pthread_mutex_lock(&exec->lock);
	for (size_t i = 0; i < graph->nodes.count && !ret; i++)
		ret = change(exec, &exec->nodes[i], &graph->nodes.nodes[i]->work);
	if (ret) {
		object_refs_release(refs);
		result_out->result = CU_GRAPH_EXEC_UPDATE_ERROR;
	} else {
		exec_replace_refs(exec, refs);
	}
	pthread_mutex_unlock(&exec->lock);
	return ret;
}
