// SPDX-License-Identifier: MIT
/* A graph's lifetime, and the order of its commands. */
#include <stdlib.h>

#include "core/graph/graph.h"
#include "core/stream/stream.h"

int graph_begin_command(struct command *command, struct gpu_graph *graph, struct gpu_stream *stream,
			uint32_t data_bytes)
{
	int ret = command_begin(command, stream->queue, data_bytes, COMMAND_COMPUTE);

	/* A fence on that queue would also wait for what was queued there since. */
	if (!ret && graph->last_queue)
		command_wait_for(command, graph->last_queue, graph->last_point,
				 graph->last_is_signalled);
	return ret;
}

void graph_submit_command(struct command *command, struct gpu_graph *graph,
			  struct gpu_stream *stream)
{
	stream_submit(stream, command);
	graph->last_queue = stream->queue;
	graph->last_point = stream->last_point;
	graph->last_is_signalled = command->release.for_cpu;
}

int gpu_graph_kernel_count(struct gpu_graph *graph, uint32_t *count_out)
{
	int ret = handle_check(graph);

	if (ret)
		return ret;
	if (!count_out)
		return fail_null("count_out");
	*count_out = graph_launch_count(graph);
	return 0;
}

struct gpu_graph *graph_create(struct gpu_device *device)
{
	struct gpu_graph *graph = calloc(1, sizeof(*graph));
	struct graph_set *set = device->graphs;

	if (!graph)
		return NULL;
	graph->device = device;
	pthread_mutex_init(&graph->lock, NULL);
	pthread_mutex_lock(&set->lock);
	graph->number = ++set->created_count;
	list_append(&set->all, &graph->link);
	pthread_mutex_unlock(&set->lock);
	return graph;
}

#define free_list(head)                          \
	while (head) {                           \
		__typeof__(head) first = (head); \
                                                 \
		(head) = first->next;            \
		free(first);                     \
	}

void graph_free(struct gpu_graph *graph)
{
	free_list(graph->updates);
	graph_free_parts(graph);
	free_list(graph->branches);
	free(graph->launches.items);
	free(graph->blob.items);
	free(graph->steps.items);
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
	graph_free(graph);
}

int gpu_graph_destroy(struct gpu_graph *graph)
{
	int ret = graph ? device_check(graph->device) : 0;

	if (!ret && graph)
		graph_destroy(graph);
	return ret;
}
