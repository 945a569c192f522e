// SPDX-License-Identifier: MIT
/* Instantiating a graph, and launching it. */
#include <stdlib.h>

#include "cuda/driver/graph/exec.h"

static cu_result choose_context(const struct cu_graph *graph, struct cu_context **context_out)
{
	*context_out = NULL;
	for (size_t i = 0; i < graph->nodes.count && !*context_out; i++)
		*context_out = graph->nodes.nodes[i]->work.context;
	return context_find(context_out);
}

static cu_result copy_graph(struct cu_graph_exec *exec, const struct cu_graph *graph)
{
	const struct node_set *all = &graph->nodes;
	size_t edge_count = 0;
	uint32_t *edge;
	cu_result ret;

	for (size_t i = 0; i < all->count; i++)
		edge_count += all->nodes[i]->before.count;
	exec->nodes = reallocarray(NULL, all->count + 1, sizeof(*exec->nodes));
	exec->order = reallocarray(NULL, all->count + edge_count + 1, sizeof(*exec->order));
	if (!exec->nodes || !exec->order)
		return CUDA_ERROR_OUT_OF_MEMORY;

	ret = graph_sort(graph, exec->order);
	edge = exec->order + all->count;
	while (!ret && exec->node_count < all->count) {
		const struct cu_node *original = all->nodes[exec->node_count];
		struct exec_node *node = &exec->nodes[exec->node_count++];

		node->original_id = original->handle.id;
		node->is_disabled = false;
		node->before = edge;
		node->before_count = original->before.count;
		for (size_t i = 0; i < original->before.count; i++)
			*edge++ = original->before.nodes[i]->index;
		node->args = NULL;
		ret = work_assign(&node->work, &node->args, &original->work);
	}
	return ret ?: object_refs_copy(&exec->refs, graph->refs);
}

/* The flags for memory nodes and priorities have no effect, and a graph is always uploaded. */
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
	ret = copy_graph(exec, graph) ?: exec_build(exec);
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

void exec_replace_refs(struct cu_graph_exec *exec, struct object_ref *refs)
{
	object_refs_release_after(exec->refs, exec->handle.context, exec->launches_done);
	exec->refs = refs;
	exec->launches_done = NULL;
}

void exec_destroy(struct cu_graph_exec *exec)
{
	exec_drop_build(exec);
	exec_replace_refs(exec, NULL);
	for (size_t i = 0; i < exec->node_count; i++)
		free(exec->nodes[i].args);
	free(exec->nodes);
	free(exec->order);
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

static cu_result refresh(struct cu_graph_exec *exec)
{
	if (!exec_is_stale(exec))
		return CUDA_SUCCESS;
	exec->old_stream_id = exec->last_stream_id;
	return exec_build(exec);
}

/* libgpu orders the replays of one graph, but not against those of the graph that it replaced. */
static cu_result order_after_old_build(struct cu_graph_exec *exec, const struct cu_stream *stream)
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

	if (exec->refs && !exec->launches_done)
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
	ret = refresh(exec) ?: order_after_old_build(exec, stream);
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
