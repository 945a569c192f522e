// SPDX-License-Identifier: MIT
/* Replaying a finished graph. */
#include "core/graph/graph.h"
#include "core/memory/local.h"
#include "core/services/services.h"
#include "core/stream/stream.h"

static uint32_t graph_stack_bytes(const struct gpu_graph *graph)
{
	uint32_t bytes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(graph->largest_frame); i++) {
		if (graph->largest_frame[i])
			bytes = max_u64(bytes, kernel_stack_bytes(graph->largest_frame[i]));
	}
	return bytes;
}

/*
 * The size of the local memory pool is stable only under the queue's lock, and updates cannot be
 * applied under that lock. So this retries until the launches match the pool.
 */
static int begin_part(struct command *command, struct gpu_graph *graph, struct gpu_stream *stream,
		      bool uses_stack)
{
	for (;;) {
		int ret = graph_apply_updates(graph, stream);
		uint32_t local_bytes;

		if (!ret)
			ret = graph_begin_command(command, graph, stream, 0);
		if (ret)
			return ret;
		local_bytes = stream->queue->local.bytes_per_thread;
		if (!uses_stack || local_bytes == graph->local_bytes_per_thread)
			return 0;
		command_cancel(command);
		ret = graph_set_local_bytes(graph, local_bytes);
		if (ret)
			return ret;
	}
}

static int queue_part(struct gpu_graph *graph, struct gpu_stream *stream,
		      const struct graph_part *part, bool uses_stack)
{
	struct command command;
	int ret = begin_part(&command, graph, stream, uses_stack);

	if (ret)
		return ret;
	for (size_t engine = 0; engine < BACKEND_ENGINES && !ret; engine++)
		ret = command_reserve_call(&command, engine, &part->calls[engine]);
	if (ret) {
		command_cancel(&command);
		return ret;
	}
	launch_prepare_queue(&command, graph->newest_module, uses_stack);
	command_call_engines(&command, part->calls);
	command.workload = (struct workload){ 0, graph->number, part->first_step, part->end_step };
	push_release(&command.push, &command.release);
	graph_submit_command(&command, graph, stream);
	return 0;
}

static int queue_callback(struct gpu_graph *graph, struct gpu_stream *stream,
			  const struct step *step)
{
	int ret = gpu_stream_callback(stream, step->callback.function, step->callback.context);

	if (ret)
		return ret;
	graph->last_point = stream->last_point;
	graph->last_is_signalled = true;
	return 0;
}

static int queue_replay(struct gpu_graph *graph, struct gpu_stream *stream)
{
	uint32_t stack_bytes = graph_stack_bytes(graph);
	int ret = services_require(graph->device, graph->services);

	if (!ret)
		ret = local_pool_reserve(stream->queue, stack_bytes);
	for (const struct graph_part *part = graph->parts; part && !ret; part = part->next) {
		ret = queue_part(graph, stream, part, stack_bytes);
		if (!ret && part->callback)
			ret = queue_callback(graph, stream, part->callback);
	}
	return ret;
}

int gpu_graph_launch(struct gpu_graph *graph, struct gpu_stream *stream)
{
	struct span *span = NULL;
	int ret = graph_check_stream(graph, stream, "the launch of a graph");

	if (!ret && trace_of(stream))
		ret = trace_of(stream)->begin_graph(stream, graph->number,
						    graph_launch_count(graph), &span);
	if (ret)
		return ret;
	pthread_mutex_lock(&graph->lock);
	stream_hold_queue(stream);
	ret = queue_replay(graph, stream);
	stream_release_queue(stream);
	pthread_mutex_unlock(&graph->lock);
	return trace_end(stream, span, ret);
}
