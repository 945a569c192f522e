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
		return a->type == CU_GRAPH_NODE_TYPE_EMPTY || a->type == CU_GRAPH_NODE_TYPE_GRAPH ||
		       work_is_memory(a);
	}
}

static bool is_same_kernel(const struct work *a, const struct work *b)
{
	return a->type == CU_GRAPH_NODE_TYPE_KERNEL &&
	       a->launch.function_id == b->launch.function_id &&
	       a->launch.options.is_cooperative == b->launch.options.is_cooperative;
}

static bool is_one_row(const struct gpu_copy_desc *desc)
{
	return desc->rows == 1 && desc->slices == 1;
}

static bool side_may_change(const struct copy_side *a, const struct copy_side *b)
{
	return !a->context || !b->context || a->context == b->context;
}

/* NVIDIA's library compares the types of memory that were named, not those that are found. */
static bool copy_may_change(const struct work *a, const struct work *b)
{
	if (a->copy.params.src.memory_type != b->copy.params.src.memory_type ||
	    a->copy.params.dst.memory_type != b->copy.params.dst.memory_type ||
	    !side_may_change(&a->copy.src, &b->copy.src) ||
	    !side_may_change(&a->copy.dst, &b->copy.dst))
		return false;
	return is_same_work(a, b) || (is_one_row(&a->copy.desc) && is_one_row(&b->copy.desc));
}

static bool values_may_change(const struct cu_value_params *a, const struct cu_value_params *b)
{
	bool is_same = a->count == b->count;

	for (unsigned int i = 0; i < a->count && is_same; i++)
		is_same = a->ops[i].operation == b->ops[i].operation;
	return is_same;
}

static bool fill_may_change(const struct cu_fill *a, const struct cu_fill *b)
{
	return a->height == b->height &&
	       (a->height == 1 || (a->width == b->width && a->pitch_bytes == b->pitch_bytes &&
				   a->element_bytes == b->element_bytes));
}

static bool parameters_may_change(const struct work *a, const struct work *b)
{
	if (a->context != b->context && !work_is_event(a))
		return false;
	if (a->type == CU_GRAPH_NODE_TYPE_MEMCPY)
		return copy_may_change(a, b);
	if (a->type == CU_GRAPH_NODE_TYPE_MEMSET)
		return fill_may_change(&a->fill, &b->fill);
	return a->type != CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
	       values_may_change(&a->values, &b->values);
}

static bool options_may_change(const struct cu_graph_exec *exec, const struct launch_options *a,
			       const struct launch_options *b)
{
	return a->is_cooperative == b->is_cooperative &&
	       (!exec_uses_node_priority(exec) || a->hints.priority == b->hints.priority);
}

/* CUDA's rules for replacing a node's work. Returns a CU_GRAPH_EXEC_UPDATE_* result. */
static unsigned int compare_work(const struct cu_graph_exec *exec, const struct work *a,
				 const struct work *b)
{
	if (a->type != b->type)
		return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
	if (!parameters_may_change(a, b))
		return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
	if (a->type == CU_GRAPH_NODE_TYPE_KERNEL &&
	    !options_may_change(exec, &a->launch.options, &b->launch.options))
		return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
	return work_check_alive(b) ? CU_GRAPH_EXEC_UPDATE_ERROR : CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static int update_kernel(const struct cu_graph_exec *exec, const struct exec_node *node)
{
	struct gpu_launch_desc desc = exec_launch_desc(exec, node);

	return gpu_graph_update_kernel(exec->gpu, node->launch_index, &desc);
}

/* For the same kernel, so that the arguments fit. Returns whether libgpu would see a difference. */
static bool overwrite_launch(struct launch *old, const struct launch *new)
{
	struct gpu_launch_desc desc = new->desc;
	bool differs;

	desc.args = old->desc.args;
	differs = memcmp(&desc, &old->desc, sizeof(desc)) != 0;
	for (uint32_t i = 0; i < desc.arg_count; i++) {
		const struct gpu_arg *arg = &new->desc.args[i];

		differs = differs || memcmp(desc.args[i].value, arg->value, arg->size_bytes) != 0;
		memcpy((void *)desc.args[i].value, arg->value, arg->size_bytes);
	}
	old->desc = desc;
	old->options = new->options;
	return differs;
}

/* Needs the lock. */
static cu_result change(struct cu_graph_exec *exec, struct exec_node *node, const struct work *work)
{
	bool is_update = is_same_kernel(&node->work, work);
	bool is_same = node->is_deferred ? node->work.context == work->context :
					   is_same_work(&node->work, work);
	cu_result ret = CUDA_SUCCESS;

	if (is_update)
		is_same |= !overwrite_launch(&node->work.launch, &work->launch);
	else
		ret = work_assign(&node->work, &node->args, work);
	if (ret || is_same || node->is_disabled || exec->is_stale)
		return ret;
	exec->is_stale = !is_update || update_kernel(exec, node);
	return CUDA_SUCCESS;
}

static cu_result apply_priority(struct exec_node *node, void *argument)
{
	struct cu_graph_exec *exec = argument;

	if (node->work.type == CU_GRAPH_NODE_TYPE_KERNEL && !node->is_disabled &&
	    !node->is_deferred)
		exec->is_stale = exec->is_stale || update_kernel(exec, node);
	return CUDA_SUCCESS;
}

void exec_set_priority(struct cu_graph_exec *exec, uint8_t priority)
{
	exec->priority = priority;
	exec_visit(&exec->graph, apply_priority, exec);
}

/* The node may be of a child graph. NULL if it was not instantiated. */
static struct exec_node *find_copy(const struct cu_graph_exec *exec, const struct cu_node *original)
{
	const struct exec_graph *graph = &exec->graph;

	if (original->graph->parent) {
		const struct exec_node *parent = find_copy(exec, original->graph->parent);

		if (!parent)
			return NULL;
		graph = &parent->child;
	}
	return bsearch(&original->handle.id, graph->nodes, graph->node_count, sizeof(*graph->nodes),
		       compare_ids);
}

static cu_result find_node(const struct cu_graph_exec *exec, const struct cu_node *original,
			   struct exec_node **node_out)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: handle_require(original, HANDLE_NODE);

	if (ret)
		return ret;
	*node_out = find_copy(exec, original);
	return require(*node_out);
}

static struct cu_update_result check_pair(const struct exec_node *node, void *exec)
{
	unsigned int result = compare_work(exec, &node->work, &node->partner->work);

	return (struct cu_update_result){ result, result ? node->partner : NULL };
}

static cu_result take_partner(struct exec_node *node, void *exec)
{
	return change(exec, node, &node->partner->work);
}

/* Needs the lock. The rest of the graph still needs its user objects, so the child's are added. */
static cu_result update_child(struct cu_graph_exec *exec, struct exec_node *node,
			      struct cu_graph *graph)
{
	cu_result ret;

	if (exec_pair(&node->child, graph, check_pair, exec).result)
		return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
	ret = object_refs_copy_all(&exec->refs, graph);
	ret = ret ?: exec_visit(&node->child, take_partner, exec);
	return ret || !graph->has_memory_nodes ? ret : heap_plan_make(&exec->heap, &exec->graph);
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
	if (!ret && compare_work(exec, &node->work, &work))
		ret = refuse(INVALID_VALUE,
			     "the node's context, kinds or dimensions cannot change");
	pthread_mutex_lock(&exec->lock);
	if (!ret && work.type == CU_GRAPH_NODE_TYPE_GRAPH)
		ret = update_child(exec, node, work.child.graph);
	else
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

cu_result cuGraphExecChildGraphNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
					     struct cu_graph *child)
{
	return set(exec, node, params_of_child(child));
}

cu_result cuGraphExecEventRecordNodeSetEvent(struct cu_graph_exec *exec, struct cu_node *node,
					     struct cu_event *event)
{
	return set(exec, node, params_of_event(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event));
}

cu_result cuGraphExecEventWaitNodeSetEvent(struct cu_graph_exec *exec, struct cu_node *node,
					   struct cu_event *event)
{
	return set(exec, node, params_of_event(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event));
}

cu_result cuGraphExecBatchMemOpNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
					     const struct cu_value_params *params)
{
	return set(exec, node, params_of_values(params));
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

/* Needs the lock. */
static cu_result update(struct cu_graph_exec *exec, struct cu_graph *graph)
{
	struct object_refs refs = { 0 };
	cu_result ret = object_refs_copy_all(&refs, graph);

	ret = ret ?: exec_visit(&exec->graph, take_partner, exec) ?: exec_set_source(exec, graph);
	if (ret)
		object_refs_release(&refs);
	else
		exec_replace_refs(exec, refs);
	return ret;
}

cu_result cuGraphExecUpdate_v2(struct cu_graph_exec *exec, struct cu_graph *graph,
			       struct cu_update_result *result_out)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: handle_require(graph, HANDLE_GRAPH);

	if (result_out)
		*result_out = (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_ERROR };
	if (ret || !result_out)
		return ret ?: CUDA_ERROR_INVALID_VALUE;
	if (graph->exec != exec)
		ret = exec_check_graph(graph);
	if (ret)
		return ret;
	pthread_mutex_lock(&exec->lock);
	*result_out = exec_pair(&exec->graph, graph, check_pair, exec);
	ret = result_out->result ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE : update(exec, graph);
	pthread_mutex_unlock(&exec->lock);
	if (ret && !result_out->result)
		result_out->result = CU_GRAPH_EXEC_UPDATE_ERROR;
	return ret;
}
