// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "core/graph/graph.h"
#include "core/stream/stream.h"

/* Measured: when it only doubled, copying and page faults were a quarter of recording's time. */
#define VECTOR_GROWTH 4

static int vector_reserve(struct vector *vector, size_t more_bytes)
{
	size_t capacity_bytes = VECTOR_GROWTH * (vector->used_bytes + more_bytes);
	void *items;

	if (more_bytes <= vector->capacity_bytes - vector->used_bytes)
		return 0;
	items = realloc(vector->items, capacity_bytes);
	if (!items)
		return fail_no_memory();
	vector->items = items;
	vector->capacity_bytes = capacity_bytes;
	return 0;
}

/* The room must have been reserved. */
static void *vector_grow(struct vector *vector, size_t more_bytes)
{
	vector->used_bytes += more_bytes;
	return (char *)vector->items + vector->used_bytes - more_bytes;
}

/* After this, adding one node cannot fail. */
static int reserve_node(struct gpu_graph *graph, size_t blob_bytes)
{
	int ret = vector_reserve(&graph->nodes, sizeof(struct node));

	if (!ret)
		ret = vector_reserve(&graph->launches, sizeof(uint32_t));
	return ret ? ret : vector_reserve(&graph->blob, blob_bytes + 1);
}

static struct node *add_node(struct lane *lane, enum node_kind kind)
{
	struct gpu_graph *graph = lane->graph;
	uint32_t number = graph_node_count(graph);
	struct node *node = vector_grow(&graph->nodes, sizeof(*node));

	/* Not by an initialiser: zeroing the rest would double the cost of recording a launch. */
	node->kind = kind;
	node->before = lane->last_node;
	node->after = NO_NODE;
	node->lane = lane;
	node->blob_offset = graph->blob.used_bytes;
	if (node->before != NO_NODE)
		graph_node(graph, node->before)->after = number;
	lane->last_node = number;
	return node;
}

static void note_kernel(struct gpu_graph *graph, const struct gpu_kernel *kernel)
{
	const struct gpu_kernel **largest = &graph->largest_frame[kernel->info->may_recurse];

	if (!*largest || kernel_stack_bytes(kernel) > kernel_stack_bytes(*largest))
		*largest = kernel;
	graph->newest_module = max_u64(graph->newest_module, kernel->module_number);
}

int capture_launch(struct gpu_stream *stream, const struct gpu_kernel *kernel,
		   const struct gpu_launch_desc *desc, bool builtin)
{
	struct gpu_graph *graph = stream->lane->graph;
	uint32_t param_bytes = kernel->info->param_bytes;
	struct node *node;
	int ret = reserve_node(graph, param_bytes);

	if (ret)
		return ret;
	if (!builtin)
		*(uint32_t *)vector_grow(&graph->launches, sizeof(uint32_t)) =
			graph_node_count(graph);
	node = add_node(stream->lane, NODE_LAUNCH);
	node->launch.kernel = kernel;
	node->launch.code_va = kernel->hw.code_va;
	node->launch.update = NULL;
	launch_set_shape(&node->launch.hw, kernel, desc);
	launch_pack_args(memset(vector_grow(&graph->blob, param_bytes), 0, param_bytes), kernel,
			 desc);
	note_kernel(graph, kernel);
	return 0;
}

int capture_callback(struct gpu_stream *stream, void (*function)(void *context, int status),
		     void *context)
{
	struct node *node;
	int ret = reserve_node(stream->lane->graph, 0);

	if (ret)
		return ret;
	node = add_node(stream->lane, NODE_CALLBACK);
	node->callback.function = function;
	node->callback.context = context;
	return 0;
}

int capture_begin_command(struct command *command, struct gpu_stream *stream, uint32_t data_bytes)
{
	struct gpu_graph *graph = stream->lane->graph;
	struct graph_piece data;
	int ret = reserve_node(graph, sizeof(command->words));

	if (!ret)
		ret = graph_memory_take(graph->device, &graph->memory, data_bytes, &data);
	if (ret)
		return ret;
	*command = (struct command){
		.queue = stream->queue,
		.data = data.cpu,
		.data_va = data.va,
		.push = { command->words },
		.release = node_release(stream->lane, graph_node_count(graph)),
	};
	return 0;
}

void capture_submit_command(struct command *command, struct gpu_stream *stream)
{
	struct node *node = add_node(stream->lane, NODE_COMMAND);
	size_t size_bytes = command_len_dw(command) * sizeof(uint32_t);

	node->len_dw = command_len_dw(command);
	memcpy(vector_grow(&stream->lane->graph->blob, size_bytes), command->words, size_bytes);
	barrier_upload_before_use();
}

static int add_lane(struct gpu_graph *graph, struct gpu_stream *stream)
{
	struct graph_piece semaphore;
	struct lane *lane;
	int ret = graph_memory_take(graph->device, &graph->memory, sizeof(uint64_t), &semaphore);

	if (ret)
		return ret;
	lane = malloc(sizeof(*lane));
	if (!lane)
		return fail_no_memory();
	*(uint64_t *)semaphore.cpu = 0;
	barrier_upload_before_use();
	*lane = (struct lane){ graph->lanes, graph, stream, semaphore, NO_NODE };
	graph->lanes = lane;
	stream->lane = lane;
	return 0;
}

struct capture_place capture_mark(struct gpu_stream *stream)
{
	const struct lane *lane = stream->lane;

	return (struct capture_place){ lane->graph->number, lane->last_node };
}

static struct gpu_graph *find_capture(struct gpu_device *device, const struct capture_place *place)
{
	struct gpu_graph *found = NULL;

	pthread_mutex_lock(&device->lock);
	for (struct list *link = device->graphs.prev; link != &device->graphs; link = link->prev) {
		struct gpu_graph *graph = container_of(link, struct gpu_graph, link);

		if (graph->number <= place->graph_number) {
			found = graph->number == place->graph_number && graph->origin ? graph :
											NULL;
			break;
		}
	}
	pthread_mutex_unlock(&device->lock);
	return found;
}

bool capture_is_active(struct gpu_device *device, const struct capture_place *place)
{
	return place->graph_number && find_capture(device, place);
}

int capture_wait(struct gpu_stream *stream, const struct capture_place *place)
{
	struct gpu_graph *graph = find_capture(stream->device, place);
	int ret;

	if (!graph)
		return 0;
	if (stream->lane && stream->lane->graph != graph)
		return fail(-EBUSY, "the event and the stream are in different captures");
	ret = reserve_node(graph, 0);
	if (!ret && !stream->lane)
		ret = add_lane(graph, stream);
	if (!ret && place->node != NO_NODE && graph_node(graph, place->node)->lane != stream->lane)
		add_node(stream->lane, NODE_WAIT)->awaited_node = place->node;
	return ret;
}

int gpu_stream_begin_capture(struct gpu_stream *stream, uint32_t flags)
{
	struct gpu_device *device;
	struct gpu_graph *graph;
	int ret = handle_check(stream);

	if (!ret)
		ret = check_flags(flags, 0);
	if (!ret)
		ret = device_check_fault(stream->device);
	if (ret)
		return ret;
	if (stream->lane)
		return fail(-EBUSY, "the stream is capturing already");
	graph = calloc(1, sizeof(*graph));
	if (!graph)
		return fail_no_memory();

	device = stream->device;
	graph->device = device;
	graph->origin = stream;
	pthread_mutex_init(&graph->lock, NULL);
	pthread_mutex_lock(&device->lock);
	graph->number = ++device->graphs_begun;
	list_append(&device->graphs, &graph->link);
	pthread_mutex_unlock(&device->lock);

	ret = add_lane(graph, stream);
	if (ret)
		graph_destroy(graph);
	return ret;
}

static void end_capture(struct gpu_graph *graph)
{
	for (struct lane *lane = graph->lanes; lane; lane = lane->next) {
		if (lane->stream)
			lane->stream->lane = NULL;
		lane->stream = NULL;
	}
	pthread_mutex_lock(&graph->device->lock);
	graph->origin = NULL;
	pthread_mutex_unlock(&graph->device->lock);
}

void capture_leave(struct gpu_stream *stream)
{
	if (stream->lane->graph->origin == stream)
		gpu_stream_end_capture(stream, NULL);
	else
		stream->lane->stream = NULL;
}

int gpu_stream_end_capture(struct gpu_stream *stream, struct gpu_graph **graph_out)
{
	struct gpu_graph *graph;
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (!stream->lane || stream->lane->graph->origin != stream)
		return fail(-EINVAL, "the stream did not begin a capture");
	graph = stream->lane->graph;
	end_capture(graph);
	if (graph_out)
		ret = graph_build(graph);
	if (ret || !graph_out)
		graph_destroy(graph);
	else
		*graph_out = graph;
	return ret;
}
