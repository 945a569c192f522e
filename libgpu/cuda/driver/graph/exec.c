// SPDX-License-Identifier: MIT
/* Instantiating a graph, and launching it. */
#include <stdlib.h>

#include "cuda/driver/graph/exec.h"

static cu_result choose_context(const struct cu_graph *graph, struct cu_context **context_out)
{
	*context_out = NULL;
	for_each_node(node, graph)
		*context_out = *context_out ?: node->work.context;
	return context_find(context_out);
}

static cu_result copy_graph(struct cu_graph_exec *exec, const struct cu_graph *graph)
{
	struct exec_edge *copy;
	size_t edge_count = 0;

	for_each_node(original, graph)
		edge_count += original->before_count;
	exec->nodes = calloc(graph->node_count ?: 1, sizeof(*exec->nodes));
	exec->edges = calloc(edge_count ?: 1, sizeof(*exec->edges));
	if (!exec->nodes || !exec->edges)
		return CUDA_ERROR_OUT_OF_MEMORY;

	copy = exec->edges;
	for_each_node(original, graph) {
		struct exec_node *node = &exec->nodes[exec->node_count++];
		cu_result ret = exec_check_work(exec->handle.context, &original->work);

		ret = ret ?: work_assign(&node->work, &node->args, &original->work);
		if (ret)
			return ret;
		node->original_id = original->handle.id;
		node->is_exit = list_empty(&original->after);
		node->before = copy;
		node->before_count = original->before_count;
		for_each_edge_to(edge, original)
			*copy++ = (struct exec_edge){ edge->from->index, edge->data };
	}
	return object_refs_copy(&exec->refs, &graph->refs);
}

/* For a graph with a cycle. @waiting says which nodes were not sorted. */
static struct cu_node *find_cycle(const struct cu_graph *graph, uint32_t *waiting)
{
	struct cu_node *node = list_first(&graph->nodes, struct cu_node, link);

	while (!waiting[node->index])
		node = list_first(&node->link, struct cu_node, link);
	/* Each has a dependency among them, so going back must come to some node twice. */
	while (waiting[node->index] != UINT32_MAX) {
		waiting[node->index] = UINT32_MAX;
		for_each_edge_to(edge, node) {
			if (waiting[edge->from->index]) {
				node = edge->from;
				break;
			}
		}
	}
	return node;
}

static size_t sort_nodes(const struct cu_graph *graph, struct cu_node **sorted, uint32_t *waiting)
{
	size_t count = 0;

	for_each_node(node, graph) {
		waiting[node->index] = node->before_count;
		if (!node->before_count)
			sorted[count++] = node;
	}
	for (size_t i = 0; i < count; i++) {
		for_each_edge_from(edge, sorted[i]) {
			if (!--waiting[edge->to->index])
				sorted[count++] = edge->to;
		}
	}
	return count;
}

static cu_result choose_order(struct cu_graph_exec *exec, const struct cu_graph *graph,
			      struct cu_node **in_cycle_out)
{
	struct cu_node **sorted = calloc(graph->node_count ?: 1, sizeof(*sorted));
	cu_result ret;

	/* During the sort, it counts the dependencies that each node still waits for. */
	exec->order = calloc(graph->node_count ?: 1, sizeof(*exec->order));
	ret = require_memory(sorted) ?: require_memory(exec->order);
	if (!ret && sort_nodes(graph, sorted, exec->order) < graph->node_count) {
		*in_cycle_out = find_cycle(graph, exec->order);
		ret = refuse(INVALID_VALUE, "the graph has a cycle");
	}
	for (size_t i = 0; i < graph->node_count && !ret; i++)
		exec->order[i] = sorted[i]->index;
	free(sorted);
	return ret;
}

/* The flags for memory nodes and priorities have no effect. */
static cu_result check_flags(uint64_t flags)
{
	if (flags >= 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)
		return CUDA_ERROR_INVALID_VALUE;
	if (!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH))
		return CUDA_SUCCESS;
	if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
		return CUDA_ERROR_INVALID_VALUE;
	return unsupported("launching a graph from the device");
}

static cu_result instantiate(struct cu_graph_exec **exec_out, struct cu_graph *graph,
			     struct cu_instantiate_params *params)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: require(exec_out);
	struct cu_context *context;
	struct cu_graph_exec *exec;

	ret = ret ?: check_flags(params->flags) ?: capture_check_unsafe_call();
	ret = ret ?: choose_context(graph, &context);
	if (ret)
		return ret;
	exec = handle_new(HANDLE_EXEC, sizeof(*exec), context);
	if (!exec)
		return CUDA_ERROR_OUT_OF_MEMORY;
	exec->flags = params->flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
	exec->modules_unloaded = context->modules->unloaded;
	exec->is_stale = true;
	pthread_mutex_init(&exec->lock, NULL);

	graph_number_nodes(graph);
	ret = choose_order(exec, graph, &params->error_node);
	ret = ret ?: copy_graph(exec, graph) ?: exec_refresh(exec);
	if (!ret && (params->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD))
		ret = cuGraphUpload(exec, params->upload_stream);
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

	return ret ?: instantiate(exec_out, graph, &(struct cu_instantiate_params){ flags });
}

cu_result cuGraphInstantiateWithParams(struct cu_graph_exec **exec_out, struct cu_graph *graph,
				       struct cu_instantiate_params *params)
{
	cu_result ret;

	if (!params)
		return CUDA_ERROR_INVALID_VALUE;
	params->error_node = NULL;
	ret = instantiate(exec_out, graph, params);
	params->result = ret ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
	if (params->error_node)
		params->result = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
	return ret;
}

void exec_replace_refs(struct cu_graph_exec *exec, struct object_refs refs)
{
	object_refs_release_after(&exec->refs, exec->handle.context, exec->launches_done);
	exec->refs = refs;
	exec->launches_done = NULL;
}

void exec_destroy(struct cu_graph_exec *exec)
{
	gpu_graph_destroy(exec->replaced);
	gpu_graph_destroy(exec->gpu);
	exec_replace_refs(exec, (struct object_refs){ 0 });
	for (size_t i = 0; i < exec->node_count; i++) {
		gpu_host_free(exec->handle.context->gpu, exec->nodes[i].bounce);
		free(exec->nodes[i].args);
	}
	free(exec->nodes);
	free(exec->edges);
	free(exec->order);
	pthread_mutex_destroy(&exec->lock);
	handle_free(&exec->handle);
}

cu_result cuGraphExecDestroy(struct cu_graph_exec *exec)
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: capture_check_unsafe_call();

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

/* A graph is in VRAM once it is built, so only the order of an upload is left. */
static int queue_upload(struct cu_graph_exec *exec, struct gpu_stream *stream)
{
	return gpu_stream_wait_graph(stream, exec->replaced ?: exec->gpu);
}

static int queue_replay(struct cu_graph_exec *exec, struct gpu_stream *stream)
{
	int ret = 0;

	if (exec->refs.first && !exec->launches_done)
		ret = gpu_event_create(exec->handle.context->gpu, 0, &exec->launches_done);
	if (!ret && exec->replaced)
		ret = gpu_stream_wait_graph(stream, exec->replaced);
	ret = ret ?: gpu_graph_launch(exec->gpu, stream);
	if (ret)
		return ret;
	gpu_graph_destroy(exec->replaced);
	exec->replaced = NULL;
	return exec->launches_done ? gpu_event_record(exec->launches_done, stream) : 0;
}

static cu_result submit(struct cu_graph_exec *exec, struct cu_stream *stream,
			int (*queue)(struct cu_graph_exec *exec, struct gpu_stream *stream))
{
	cu_result ret = handle_require(exec, HANDLE_EXEC) ?: stream_find(&stream);

	if (ret)
		return ret;
	if (stream->handle.context != exec->handle.context)
		return unsupported("launching a graph in another context");
	pthread_mutex_lock(&exec->lock);
	ret = exec_refresh(exec);
	if (!ret)
		ret = stream_lock(stream);
	if (!ret) {
		int error = queue(exec, stream->gpu);

		stream_unlock(stream);
		ret = translate(exec->handle.context, error);
	}
	pthread_mutex_unlock(&exec->lock);
	return ret;
}

cu_result cuGraphUpload(struct cu_graph_exec *exec, struct cu_stream *stream)
{
	return submit(exec, stream, queue_upload);
}

cu_result cuGraphLaunch(struct cu_graph_exec *exec, struct cu_stream *stream)
{
	return submit(exec, stream, queue_replay);
}
