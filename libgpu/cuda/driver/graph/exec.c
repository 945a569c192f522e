// SPDX-License-Identifier: MIT
/*
 * Instantiated graphs. A change to a kernel's arguments or shape goes straight to libgpu's graph.
 * Any other has the nodes recorded again, at the next launch.
 */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/graph/graph.h"

static cu_result choose_context(const struct cu_graph *graph, struct cu_context **context_out)
{
	*context_out = NULL;
	for (size_t i = 0; i < graph->nodes.count && !*context_out; i++)
		*context_out = graph->nodes.nodes[i]->work.context;
	return context_find(context_out);
}

/* The flags for memory nodes and priorities have nothing to act on, and a graph is always uploaded. */
static cu_result instantiate(struct cu_graph_exec **exec_out, struct cu_graph *graph,
			     uint64_t flags)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH);
	struct cu_context *context;
	struct cu_graph_exec *exec;

	ret = ret ?: require(exec_out && flags < 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
	ret = ret ?: choose_context(graph, &context);
	if (ret)
		return ret;
	if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
		return unsupported("launching a graph from the device");
	exec = handle_new(HANDLE_EXEC, sizeof(*exec), context);
	if (!exec)
		return CUDA_ERROR_OUT_OF_MEMORY;
	exec->flags = flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
	pthread_mutex_init(&exec->lock, NULL);
	ret = cuGraphClone(&exec->graph, graph) ?: exec_record(exec);
	if (ret)
		exec_destroy(exec);
	else
		*exec_out = exec;
	return ret;
}

cu_result cuGraphInstantiateWithFlags(struct cu_graph_exec **exec_out, struct cu_graph *graph,
				      unsigned long long flags)
{
	cu_result ret = require(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));

	return ret ?: instantiate(exec_out, graph, flags);
}

cu_result cuGraphInstantiateWithParams(struct cu_graph_exec **exec_out, struct cu_graph *graph,
				       struct cu_instantiate_params *params)
{
	cu_result ret;

	if (!params)
		return CUDA_ERROR_INVALID_VALUE;
	ret = instantiate(exec_out, graph, params->flags);
	params->error_node = NULL;
	params->result = ret ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
	return ret;
}

static void replace_holds(struct cu_graph_exec *exec, struct hold *holds)
{
	holds_release_after(exec->graph->holds, exec->handle.context, exec->launches_done);
	exec->graph->holds = holds;
	exec->launches_done = NULL;
}

void exec_destroy(struct cu_graph_exec *exec)
{
	exec_forget_recording(exec);
	if (exec->graph) {
		replace_holds(exec, NULL);
		graph_destroy(exec->graph);
	}
	pthread_mutex_destroy(&exec->lock);
	handle_free(&exec->handle);
}

cu_result cuGraphExecDestroy(struct cu_graph_exec *exec)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC);

	if (!ret)
		exec_destroy(exec);
	return ret;
}

cu_result cuGraphExecGetFlags(struct cu_graph_exec *exec, uint64_t *flags_out)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: require(flags_out);

	if (!ret)
		*flags_out = exec->flags;
	return ret;
}

/* Launching */

static bool is_stale(const struct cu_graph_exec *exec)
{
	return exec->is_stale || exec->modules_unloaded != exec->handle.context->modules->unloaded;
}

static cu_result refresh(struct cu_graph_exec *exec)
{
	if (!is_stale(exec))
		return CUDA_SUCCESS;
	exec->old_stream_id = exec->last_stream_id;
	return exec_record(exec);
}

/* libgpu orders the replays of one graph, but not against those of the graph that it replaced. */
static cu_result order_after_old_recording(struct cu_graph_exec *exec,
					   const struct cu_stream *stream)
{
	bool is_elsewhere = exec->old_stream_id && exec->old_stream_id != stream->handle.id;

	exec->old_stream_id = 0;
	exec->last_stream_id = stream->handle.id;
	return is_elsewhere ? context_wait(exec->handle.context) : CUDA_SUCCESS;
}

static cu_result check_stream(const struct cu_graph_exec *exec, struct cu_stream **stream)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: stream_find(stream);

	if (!ret && (*stream)->handle.context != exec->handle.context)
		return unsupported("launching a graph in another context");
	return ret;
}

cu_result cuGraphUpload(struct cu_graph_exec *exec, struct cu_stream *stream)
{
	cu_result ret = check_stream(exec, &stream);

	if (ret)
		return ret;
	pthread_mutex_lock(&exec->lock);
	ret = refresh(exec);
	pthread_mutex_unlock(&exec->lock);
	return ret;
}

static int queue_replay(struct cu_graph_exec *exec, struct gpu_stream *stream)
{
	int ret = 0;

	if (exec->graph->holds && !exec->launches_done)
		ret = gpu_event_create(exec->handle.context->gpu, 0, &exec->launches_done);
	ret = ret ?: gpu_graph_launch(exec->gpu, stream);
	return ret || !exec->launches_done ? ret : gpu_event_record(exec->launches_done, stream);
}

cu_result cuGraphLaunch(struct cu_graph_exec *exec, struct cu_stream *stream)
{
	cu_result ret = check_stream(exec, &stream);

	if (ret)
		return ret;
	pthread_mutex_lock(&exec->lock);
	ret = refresh(exec) ?: order_after_old_recording(exec, stream);
	if (!ret)
		ret = stream_lock(stream);
	if (!ret) {
		int error = queue_replay(exec, stream->gpu);

		stream_unlock(stream);
		ret = translate(exec->handle.context, error);
	}
	pthread_mutex_unlock(&exec->lock);
	return ret;
}

/* Changing */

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
static cu_result change(struct cu_graph_exec *exec, struct cu_node *node, const struct work *work)
{
	bool is_update = is_same_kernel(&node->work, work),
	     is_same = is_same_work(&node->work, work);
	cu_result ret = node_set_work(node, work);

	if (ret || is_same || node->is_disabled || is_stale(exec))
		return ret;
	exec->is_stale = !is_update ||
			 gpu_graph_update_kernel(exec->gpu, node->launch_index, &work->launch.desc);
	return CUDA_SUCCESS;
}

static cu_result find_node(const struct cu_graph_exec *exec, struct cu_node **node)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: handle_require(*node, HANDLE_NODE);

	if (!ret)
		*node = graph_find_clone(exec->graph, *node);
	return ret ?: require(*node);
}

cu_result cuGraphExecNodeSetParams(struct cu_graph_exec *exec, struct cu_node *node,
				   struct cu_node_params *params)
{
	cu_result ret = find_node(exec, &node);
	struct launch_args args;
	struct work work;

	if (ret)
		return ret;
	ret = node_prepare(&work, node, params, &args);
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

static cu_result find_switchable_node(const struct cu_graph_exec *exec, struct cu_node **node)
{
	return find_node(exec, node) ?: require((*node)->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
}

cu_result cuGraphNodeGetEnabled(struct cu_graph_exec *exec, struct cu_node *node,
				unsigned int *enabled_out)
{
	cu_result ret = find_switchable_node(exec, &node) ?: require(enabled_out);

	if (!ret)
		*enabled_out = !node->is_disabled;
	return ret;
}

cu_result cuGraphNodeSetEnabled(struct cu_graph_exec *exec, struct cu_node *node,
				unsigned int enabled)
{
	cu_result ret = find_switchable_node(exec, &node);

	if (ret)
		return ret;
	pthread_mutex_lock(&exec->lock);
	exec->is_stale |= node->is_disabled != !enabled;
	node->is_disabled = !enabled;
	pthread_mutex_unlock(&exec->lock);
	return CUDA_SUCCESS;
}

/* Nodes are paired in the order in which they were made. */
static struct cu_update_result compare(const struct node_set *old, const struct node_set *new)
{
	if (old->count != new->count)
		return (struct cu_update_result){ CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED };
	for (size_t i = 0; i < old->count; i++) {
		struct cu_node *a = old->nodes[i], *b = new->nodes[i];
		struct cu_update_result differs = { CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
						    b };

		if (a->before.count != b->before.count)
			return differs;
		for (size_t j = 0; j < a->before.count; j++) {
			differs.from_node = b->before.nodes[j];
			if (a->before.nodes[j]->index != differs.from_node->index)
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
	struct hold *holds = NULL;

	if (ret || !result_out)
		return ret ?: CUDA_ERROR_INVALID_VALUE;
	*result_out = compare(&exec->graph->nodes, &graph->nodes);
	if (result_out->result)
		return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
	ret = holds_copy(&holds, graph->holds);
	pthread_mutex_lock(&exec->lock);
	for (size_t i = 0; i < graph->nodes.count && !ret; i++)
		ret = change(exec, exec->graph->nodes.nodes[i], &graph->nodes.nodes[i]->work);
	if (ret) {
		holds_release(holds);
		result_out->result = CU_GRAPH_EXEC_UPDATE_ERROR;
	} else {
		replace_holds(exec, holds);
	}
	pthread_mutex_unlock(&exec->lock);
	return ret;
}
