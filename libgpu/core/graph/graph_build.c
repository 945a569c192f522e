// SPDX-License-Identifier: MIT
/* Turns a graph's nodes into what the GPU runs. */
#include <stdlib.h>
#include <string.h>

#include "core/graph/graph.h"

#define SEGMENT_DW (GRAPH_CHUNK_BYTES / sizeof(uint32_t))
/* With the acquire and the barrier before it, and the binding of the copy class. */
#define NODE_MAX_DW (COMMAND_MAX_DW + 4 * PUSH_ACQUIRE_DW)
#define LANE_END_DW (PUSH_ACQUIRE_DW + PUSH_RELEASE_DW)

struct builder {
	struct gpu_graph *graph;
	struct graph_part **next_part;
	struct graph_part *part;
	uint32_t next_node;
	bool copy_class_bound;
	struct push push;
	uint32_t words[SEGMENT_DW] __aligned(LINE_BYTES);
	char image[LAUNCH_IMAGE_MAX_BYTES] __aligned(LINE_BYTES);
};

static int end_segment(struct builder *builder)
{
	uint32_t len_dw = builder->push.next - builder->words;
	size_t size_bytes = align_up(len_dw * sizeof(uint32_t), LINE_BYTES);
	struct gpu_graph *graph = builder->graph;
	struct graph_part *part = builder->part;
	struct graph_piece piece;
	int ret;

	if (!len_dw)
		return 0;
	ret = graph_memory_take(graph->device, &graph->memory, size_bytes, &piece);
	if (ret)
		return ret;
	mmio_copy_lines(piece.cpu, builder->words, size_bytes);
	dump_graph_piece(graph, DUMP_WORDS, piece.va, builder->words, len_dw * sizeof(uint32_t));
	part->entries[part->entry_count++] = push_ring_entry(piece.va, len_dw);
	builder->push.next = builder->words;
	return 0;
}

static int reserve_words(struct builder *builder, uint32_t len_dw)
{
	return builder->push.next + len_dw > builder->words + SEGMENT_DW ? end_segment(builder) : 0;
}

/* Earlier nodes are done when the part starts. */
static bool in_part(const struct builder *builder, uint32_t number)
{
	return number >= builder->part->first_node && number < builder->part->end_node;
}

static bool is_in_part_as(const struct builder *builder, uint32_t number, enum node_kind kind)
{
	return in_part(builder, number) && graph_node(builder->graph, number)->kind == kind;
}

static void acquire_node(struct builder *builder, uint32_t number)
{
	if (in_part(builder, number)) {
		struct release done =
			node_release(graph_node(builder->graph, number)->branch, number);

		push_acquire(&builder->push, done.va, done.value);
	}
}

void graph_encode_launch(void *image, const struct hw_launch *launch, const void *params)
{
	memcpy(launch_encode(image, launch), params, launch->kernel->param_bytes);
}

static int place_launches(struct gpu_graph *graph)
{
	for (uint32_t i = 0; i < graph_node_count(graph); i++) {
		struct node *node = graph_node(graph, i);
		struct graph_piece piece;
		int ret;

		if (node->kind != NODE_LAUNCH)
			continue;
		ret = graph_memory_take(graph->device, &graph->memory,
					launch_image_bytes(&node->launch.hw), &piece);
		if (ret)
			return ret;
		node->launch.image = piece.cpu;
		node->launch.hw.image_va = piece.va;
	}
	return 0;
}

static void write_launch(struct builder *builder, struct node *node, uint32_t number)
{
	struct gpu_graph *graph = builder->graph;
	struct hw_launch *hw = &node->launch.hw;

	hw->next_image_va = is_in_part_as(builder, node->after, NODE_LAUNCH) ?
				    graph_node(graph, node->after)->launch.hw.image_va :
				    0;
	hw->local_bytes_per_thread = 0; /* set at a replay, when the pool is known */
	hw->release = node_release(node->branch, number);
	hw->grid_id = number;
	graph_encode_launch(builder->image, hw, node_blob(graph, node));
	mmio_copy_lines(node->launch.image, builder->image, launch_image_bytes(hw));
	dump_graph_piece(graph, DUMP_LAUNCH, hw->image_va, builder->image, launch_image_bytes(hw));

	if (!is_in_part_as(builder, node->before, NODE_LAUNCH)) {
		acquire_node(builder, node->before);
		push_launch(&builder->push, hw->image_va);
	}
}

static void write_command(struct builder *builder, const struct node *node)
{
	acquire_node(builder, node->before);
	if (!builder->copy_class_bound)
		push_copy_setup(&builder->push, &builder->graph->device->context);
	builder->copy_class_bound = true;
	/* A copy engine could overtake a kernel's writes to host memory. */
	if (!is_in_part_as(builder, node->before, NODE_COMMAND))
		push_system_barrier(&builder->push);
	memcpy(builder->push.next, node_blob(builder->graph, node),
	       node->len_dw * sizeof(uint32_t));
	builder->push.next += node->len_dw;
}

static void write_wait(struct builder *builder, const struct node *node, uint32_t number)
{
	struct release done = node_release(node->branch, number);

	acquire_node(builder, node->before);
	acquire_node(builder, node->awaited_node);
	push_release(&builder->push, &done);
}

static int write_node(struct builder *builder, uint32_t number)
{
	struct node *node = graph_node(builder->graph, number);
	int ret = reserve_words(builder, NODE_MAX_DW);

	if (ret)
		return ret;
	if (node->kind == NODE_LAUNCH)
		write_launch(builder, node, number);
	else if (node->kind == NODE_COMMAND)
		write_command(builder, node);
	else
		write_wait(builder, node, number);
	return 0;
}

/* Waits for each branch, and leaves its semaphore at zero for the next replay. */
static int end_lanes(struct builder *builder)
{
	int ret = 0;

	for (uint32_t i = builder->part->first_node; i < builder->part->end_node && !ret; i++) {
		const struct node *node = graph_node(builder->graph, i);

		if (in_part(builder, node->after))
			continue;
		ret = reserve_words(builder, LANE_END_DW);
		if (!ret) {
			acquire_node(builder, i);
			push_release(&builder->push,
				     &(struct release){ node->branch->semaphore.va });
		}
	}
	return ret ? ret : end_segment(builder);
}

/* A part ends at a callback, or where its words might outgrow the calls of one command. */
static uint32_t find_part_end(const struct gpu_graph *graph, uint32_t number)
{
	size_t budget_dw = (COMMAND_MAX_CALLS - 1) * (SEGMENT_DW - NODE_MAX_DW), used_dw = 0;

	for (; number < graph_node_count(graph) && used_dw < budget_dw; number++) {
		const struct node *node = graph_node(graph, number);

		if (node->kind == NODE_CALLBACK)
			break;
		used_dw += 3 * PUSH_ACQUIRE_DW + LANE_END_DW;
		if (node->kind == NODE_COMMAND)
			used_dw += node->len_dw;
	}
	return number;
}

static int write_part(struct builder *builder)
{
	struct gpu_graph *graph = builder->graph;
	struct graph_part *part = calloc(1, sizeof(*part));
	int ret = 0;

	if (!part)
		return fail_no_memory();
	*builder->next_part = part;
	builder->next_part = &part->next;
	builder->part = part;
	part->first_node = builder->next_node;
	part->end_node = find_part_end(graph, part->first_node);
	builder->copy_class_bound = false;

	for (uint32_t i = part->first_node; i < part->end_node && !ret; i++)
		ret = write_node(builder, i);
	if (!ret)
		ret = end_lanes(builder);
	builder->next_node = part->end_node;
	if (part->end_node < graph_node_count(graph) &&
	    graph_node(graph, part->end_node)->kind == NODE_CALLBACK)
		part->callback = graph_node(graph, builder->next_node++);
	return ret;
}

int graph_build(struct gpu_graph *graph)
{
	struct builder *builder = aligned_alloc(LINE_BYTES, sizeof(*builder));
	int ret;

	if (!builder)
		return fail_no_memory();
	builder->graph = graph;
	builder->next_part = &graph->parts;
	builder->next_node = 0;
	builder->push.next = builder->words;

	ret = place_launches(graph);
	while (!ret && builder->next_node < graph_node_count(graph))
		ret = write_part(builder);
	barrier_upload_before_use();
	free(builder);
	return ret;
}
