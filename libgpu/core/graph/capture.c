// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "core/graph/capture.h"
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

static struct node *add_node(struct branch *branch, enum node_kind kind)
{
	struct gpu_graph *graph = branch->graph;
	uint32_t number = graph_node_count(graph);
	struct node *node = vector_grow(&graph->nodes, sizeof(*node));

	/* Not by an initialiser: zeroing the rest would double the cost of recording a launch. */
	node->kind = kind;
	node->before = branch->last_node;
	node->after = NO_NODE;
	node->branch = branch;
	node->blob_offset = graph->blob.used_bytes;
	if (node->before != NO_NODE)
		graph_node(graph, node->before)->after = number;
	branch->last_node = number;
	return node;
}

static void note_kernel(struct gpu_graph *graph, const struct gpu_kernel *kernel)
{
	const struct gpu_kernel **largest = &graph->largest_frame[kernel->info->may_recurse];

	if (!*largest || kernel_stack_bytes(kernel) > kernel_stack_bytes(*largest))
		*largest = kernel;
	graph->newest_module = max_u64(graph->newest_module, kernel->module_number);
}

static int capture_launch(struct gpu_stream *stream, const struct gpu_kernel *kernel,
			  const struct gpu_launch_desc *desc, bool builtin)
{
	struct gpu_graph *graph = stream->branch->graph;
	uint32_t param_bytes = kernel->info->param_bytes;
	struct node *node;
	int ret = reserve_node(graph, param_bytes);

	if (ret)
		return ret;
	if (!builtin)
		*(uint32_t *)vector_grow(&graph->launches, sizeof(uint32_t)) =
			graph_node_count(graph);
	node = add_node(stream->branch, NODE_LAUNCH);
	node->launch.kernel = kernel;
	node->launch.code_va = kernel->hw.code_va;
	node->launch.update = NULL;
	launch_set_shape(&node->launch.hw, kernel, desc);
	launch_pack_args(memset(vector_grow(&graph->blob, param_bytes), 0, param_bytes), kernel,
			 desc);
	note_kernel(graph, kernel);
	return 0;
}

static int capture_callback(struct gpu_stream *stream, void (*function)(void *context, int status),
			    void *context)
{
	struct node *node;
	int ret = reserve_node(stream->branch->graph, 0);

	if (ret)
		return ret;
	node = add_node(stream->branch, NODE_CALLBACK);
	node->callback.function = function;
	node->callback.context = context;
	return 0;
}

static int capture_begin_command(struct command *command, struct gpu_stream *stream,
				 uint32_t data_bytes)
{
	struct gpu_graph *graph = stream->branch->graph;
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
		.release = node_release(stream->branch, graph_node_count(graph)),
	};
	return 0;
}

static void capture_submit_command(struct command *command, struct gpu_stream *stream)
{
	struct node *node = add_node(stream->branch, NODE_COMMAND);
	size_t size_bytes = command_len_dw(command) * sizeof(uint32_t);

	node->len_dw = command_len_dw(command);
	memcpy(vector_grow(&stream->branch->graph->blob, size_bytes), command->words, size_bytes);
	barrier_upload_before_use();
}

static int add_branch(struct gpu_graph *graph, struct gpu_stream *stream)
{
	struct graph_piece semaphore;
	struct branch *branch;
	int ret = graph_memory_take(graph->device, &graph->memory, sizeof(uint64_t), &semaphore);

	if (ret)
		return ret;
	branch = malloc(sizeof(*branch));
	if (!branch)
		return fail_no_memory();
	*(uint64_t *)semaphore.cpu = 0;
	barrier_upload_before_use();
	*branch = (struct branch){ graph->branches, graph, stream, semaphore, NO_NODE };
	graph->branches = branch;
	stream->branch = branch;
	return 0;
}

static struct capture_place capture_record(struct gpu_stream *stream)
{
	const struct branch *branch = stream->branch;

	return (struct capture_place){ branch->graph->number, branch->last_node };
}

static struct gpu_graph *find_capture(struct gpu_device *device, const struct capture_place *place)
{
	struct gpu_graph *found = NULL;

	pthread_mutex_lock(&device->graphs->lock);
	for (struct list *link = device->graphs->all.prev; link != &device->graphs->all;
	     link = link->prev) {
		struct gpu_graph *graph = container_of(link, struct gpu_graph, link);

		if (graph->number <= place->graph_number) {
			found = graph->number == place->graph_number && graph->origin ? graph :
											NULL;
			break;
		}
	}
	pthread_mutex_unlock(&device->graphs->lock);
	return found;
}

static bool capture_is_active(struct gpu_device *device, const struct capture_place *place)
{
	return place->graph_number && find_capture(device, place);
}

static int capture_wait(struct gpu_stream *stream, const struct capture_place *place)
{
	struct gpu_graph *graph = find_capture(stream->device, place);
	int ret;

	if (!graph)
		return 0;
	if (stream->branch && stream->branch->graph != graph)
		return fail(-EBUSY, "the event and the stream are in different captures");
	ret = reserve_node(graph, 0);
	if (!ret && !stream->branch)
		ret = add_branch(graph, stream);
	if (!ret && place->node != NO_NODE &&
	    graph_node(graph, place->node)->branch != stream->branch)
		add_node(stream->branch, NODE_WAIT)->awaited_node = place->node;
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
	if (stream->branch)
		return fail(-EBUSY, "the stream is capturing already");
	graph = calloc(1, sizeof(*graph));
	if (!graph)
		return fail_no_memory();

	device = stream->device;
	graph->device = device;
	graph->origin = stream;
	pthread_mutex_init(&graph->lock, NULL);
	pthread_mutex_lock(&device->graphs->lock);
	graph->number = ++device->graphs->begun_count;
	list_append(&device->graphs->all, &graph->link);
	pthread_mutex_unlock(&device->graphs->lock);

	ret = add_branch(graph, stream);
	if (ret)
		graph_destroy(graph);
	return ret;
}

static void end_capture(struct gpu_graph *graph)
{
	for (struct branch *branch = graph->branches; branch; branch = branch->next) {
		if (branch->stream)
			branch->stream->branch = NULL;
		branch->stream = NULL;
	}
	pthread_mutex_lock(&graph->device->graphs->lock);
	graph->origin = NULL;
	pthread_mutex_unlock(&graph->device->graphs->lock);
}

static void capture_leave(struct gpu_stream *stream)
{
	if (stream->branch->graph->origin == stream)
		gpu_stream_end_capture(stream, NULL);
	else
		stream->branch->stream = NULL;
}

int gpu_stream_end_capture(struct gpu_stream *stream, struct gpu_graph **graph_out)
{
	struct gpu_graph *graph;
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (!stream->branch || stream->branch->graph->origin != stream)
		return fail(-EINVAL, "the stream did not begin a capture");
	graph = stream->branch->graph;
	end_capture(graph);
	if (graph_out)
		ret = graph_build(graph);
	if (ret || !graph_out)
		graph_destroy(graph);
	else
		*graph_out = graph;
	return ret;
}

const struct capture_hooks capture_hooks = {
	.launch = capture_launch,
	.callback = capture_callback,
	.begin_command = capture_begin_command,
	.submit_command = capture_submit_command,
	.record = capture_record,
	.is_active = capture_is_active,
	.wait = capture_wait,
	.leave = capture_leave,
};
