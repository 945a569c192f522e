// SPDX-License-Identifier: MIT
/* Replaying and destroying a finished graph. */
#include <stdlib.h>

#include "core/graph/capture.h"
#include "core/graph/graph.h"
#include "core/memory/local.h"
#include "core/stream/stream.h"

int graph_begin_command(struct command *command, struct gpu_graph *graph, struct gpu_stream *stream,
			uint32_t data_bytes)
{
	struct queue *other = graph->last_queue != stream->queue ? graph->last_queue : NULL;
	uint64_t point = other ? queue_signal(other, graph->last_point) : 0;
	int ret = command_begin(command, stream->queue, data_bytes, COMMAND_COMPUTE);

	if (!ret && other)
		command_wait_for(command, other, point);
	return ret;
}

void graph_submit_command(struct command *command, struct gpu_graph *graph,
			  struct gpu_stream *stream)
{
	stream_submit(stream, command);
	graph->last_queue = stream->queue;
	graph->last_point = stream->last_point;
}

static uint32_t graph_stack_bytes(const struct gpu_graph *graph)
{
	uint32_t bytes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(graph->largest_frame); i++) {
		if (graph->largest_frame[i])
			bytes = max_u64(bytes, kernel_stack_bytes(graph->largest_frame[i]));
	}
	return bytes;
}

/* The local memory pool is known only under the queue's lock, and updates cannot hold that. */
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
	launch_prepare_queue(&command, graph->newest_module, uses_stack);
	command.workload = (struct workload){ 0, graph->number, part->first_node, part->end_node };
	command_call(&command, part->entries, part->entry_count);
	push_release(&command.push, &command.release);
	graph_submit_command(&command, graph, stream);
	return 0;
}

static int queue_callback(struct gpu_graph *graph, struct gpu_stream *stream,
			  const struct node *node)
{
	int ret = gpu_stream_callback(stream, node->callback.function, node->callback.context);

	if (!ret)
		graph->last_point = stream->last_point;
	return ret;
}

static int queue_replay(struct gpu_graph *graph, struct gpu_stream *stream)
{
	uint32_t stack_bytes = graph_stack_bytes(graph);
	int ret = local_pool_reserve(stream->queue, stack_bytes);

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
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (!graph)
		return fail_null("graph");
	if (graph->device != stream->device)
		return fail(-EINVAL, "the graph and the stream belong to different devices");
	ret = stream_check_not_capturing(stream, "the launch of a graph");
	if (!ret && trace_of(stream))
		ret = trace_of(stream)->begin_graph(stream, graph->number,
						    graph->launches.used_bytes / sizeof(uint32_t),
						    &span);
	if (ret)
		return ret;
	pthread_mutex_lock(&graph->lock);
	ret = queue_replay(graph, stream);
	pthread_mutex_unlock(&graph->lock);
	return trace_end(stream, span, ret);
}

int gpu_graph_kernel_count(struct gpu_graph *graph, uint32_t *count_out)
{
	int ret = handle_check(graph);

	if (ret)
		return ret;
	if (!count_out)
		return fail_null("count_out");
	*count_out = graph->launches.used_bytes / sizeof(uint32_t);
	return 0;
}

#define free_list(head)                          \
	while (head) {                           \
		__typeof__(head) first = (head); \
                                                 \
		(head) = first->next;            \
		free(first);                     \
	}

static void free_graph(struct gpu_graph *graph)
{
	free_list(graph->updates);
	free_list(graph->parts);
	free_list(graph->branches);
	free(graph->launches.items);
	free(graph->blob.items);
	free(graph->nodes.items);
	pthread_mutex_destroy(&graph->lock);
	free(graph);
}

void graph_destroy(struct gpu_graph *graph)
{
	struct queue *queue = graph->last_queue;

	graph_memory_return(graph->device, &graph->memory, queue,
			    queue ? queue_signal(queue, graph->last_point) : 0);
	pthread_mutex_lock(&graph->device->graphs->lock);
	list_remove(&graph->link);
	pthread_mutex_unlock(&graph->device->graphs->lock);
	free_graph(graph);
}

int gpu_graph_destroy(struct gpu_graph *graph)
{
	int ret = graph ? device_check(graph->device) : 0;

	if (!ret && graph)
		graph_destroy(graph);
	return ret;
}

int graphs_init(struct gpu_device *device)
{
	struct graph_set *graphs = calloc(1, sizeof(*graphs));

	if (!graphs)
		return fail_no_memory();
	pthread_mutex_init(&graphs->lock, NULL);
	list_init(&graphs->all);
	device->graphs = graphs;
	device->hooks.capture = &capture_hooks;
	return 0;
}

void graphs_release(struct gpu_device *device)
{
	list_for_each_entry_safe(struct gpu_graph, graph, &device->graphs->all, link)
		free_graph(graph);
	graph_slabs_release(device);
	pthread_mutex_destroy(&device->graphs->lock);
	free(device->graphs);
}
