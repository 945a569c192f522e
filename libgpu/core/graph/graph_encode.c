// SPDX-License-Identifier: MIT
/* Encodes a graph's steps as push-buffer words and launch images. */
#include <stdlib.h>
#include <string.h>

#include "core/graph/graph.h"

#define SEGMENT_DW (GRAPH_CHUNK_BYTES / sizeof(uint32_t))
/* A command, with the acquire, the barrier and the binding of the copy class before it. */
#define STEP_MAX_DW (COMMAND_MAX_DW + 4 * PUSH_ACQUIRE_DW)
#define BRANCH_END_DW (PUSH_ACQUIRE_DW + PUSH_RELEASE_DW)

struct encoder {
	struct gpu_graph *graph;
	struct graph_part **next_part;
	struct graph_part *part;
	uint32_t next_step;
	bool copy_class_bound;
	struct push push;
	uint32_t words[SEGMENT_DW] __aligned(LINE_BYTES);
	char image[LAUNCH_IMAGE_MAX_BYTES] __aligned(LINE_BYTES);
};

static int end_segment(struct encoder *encoder)
{
	uint32_t len_dw = encoder->push.next - encoder->words;
	size_t size_bytes = align_up(len_dw * sizeof(uint32_t), LINE_BYTES);
	struct gpu_graph *graph = encoder->graph;
	struct graph_part *part = encoder->part;
	struct graph_piece piece;
	int ret;

	if (!len_dw)
		return 0;
	ret = graph_memory_take(graph->device, &graph->memory, size_bytes, &piece);
	if (ret)
		return ret;
	mmio_copy_lines(piece.cpu, encoder->words, size_bytes);
	dump_graph_piece(graph, DUMP_WORDS, piece.va, encoder->words, len_dw * sizeof(uint32_t));
	part->entries[part->entry_count++] = push_ring_entry(piece.va, len_dw);
	encoder->push.next = encoder->words;
	return 0;
}

static int reserve_words(struct encoder *encoder, uint32_t len_dw)
{
	return encoder->push.next + len_dw > encoder->words + SEGMENT_DW ? end_segment(encoder) : 0;
}

/* The steps of earlier parts are done when a part starts, so nothing waits for them. */
static bool in_part(const struct encoder *encoder, uint32_t number)
{
	return number >= encoder->part->first_step && number < encoder->part->end_step;
}

static bool is_in_part_as(const struct encoder *encoder, uint32_t number, enum step_kind kind)
{
	return in_part(encoder, number) && graph_step(encoder->graph, number)->kind == kind;
}

static void acquire_step(struct encoder *encoder, uint32_t number)
{
	if (in_part(encoder, number)) {
		struct release done =
			step_release(graph_step(encoder->graph, number)->branch, number);

		push_acquire(&encoder->push, done.va, done.value);
	}
}

void graph_encode_launch(void *image, const struct hw_launch *launch, const void *params)
{
	memcpy(launch_encode(image, launch), params, launch->kernel->param_bytes);
}

static int place_launches(struct gpu_graph *graph)
{
	for (uint32_t i = 0; i < graph_step_count(graph); i++) {
		struct step *step = graph_step(graph, i);
		struct graph_piece piece;
		int ret;

		if (step->kind != STEP_LAUNCH)
			continue;
		ret = graph_memory_take(graph->device, &graph->memory,
					launch_image_bytes(&step->launch.hw), &piece);
		if (ret)
			return ret;
		step->launch.image = piece.cpu;
		step->launch.hw.image_va = piece.va;
	}
	return 0;
}

static void write_launch(struct encoder *encoder, struct step *step, uint32_t number)
{
	struct gpu_graph *graph = encoder->graph;
	struct hw_launch *hw = &step->launch.hw;

	hw->next_image_va = is_in_part_as(encoder, step->after, STEP_LAUNCH) ?
				    graph_step(graph, step->after)->launch.hw.image_va :
				    0;
	hw->local_bytes_per_thread = 0; /* set at a replay, when the pool is known */
	hw->release = step_release(step->branch, number);
	hw->grid_id = number;
	graph_encode_launch(encoder->image, hw, step_blob(graph, step));
	mmio_copy_lines(step->launch.image, encoder->image, launch_image_bytes(hw));
	dump_graph_piece(graph, DUMP_LAUNCH, hw->image_va, encoder->image, launch_image_bytes(hw));

	if (!is_in_part_as(encoder, step->before, STEP_LAUNCH)) {
		acquire_step(encoder, step->before);
		push_launch(&encoder->push, hw->image_va);
	}
}

static void write_command(struct encoder *encoder, const struct step *step)
{
	acquire_step(encoder, step->before);
	if (!encoder->copy_class_bound)
		push_copy_setup(&encoder->push, &encoder->graph->device->context);
	encoder->copy_class_bound = true;
	/* A copy engine could overtake a kernel's writes to host memory. */
	if (!is_in_part_as(encoder, step->before, STEP_COMMAND))
		push_system_barrier(&encoder->push);
	memcpy(encoder->push.next, step_blob(encoder->graph, step),
	       step->len_dw * sizeof(uint32_t));
	encoder->push.next += step->len_dw;
}

static void write_wait(struct encoder *encoder, const struct step *step, uint32_t number)
{
	struct release done = step_release(step->branch, number);

	acquire_step(encoder, step->before);
	acquire_step(encoder, step->awaited_step);
	push_release(&encoder->push, &done);
}

static int write_step(struct encoder *encoder, uint32_t number)
{
	struct step *step = graph_step(encoder->graph, number);
	int ret = reserve_words(encoder, STEP_MAX_DW);

	if (ret)
		return ret;
	if (step->kind == STEP_LAUNCH)
		write_launch(encoder, step, number);
	else if (step->kind == STEP_COMMAND)
		write_command(encoder, step);
	else
		write_wait(encoder, step, number);
	return 0;
}

/* Waits for each branch, and leaves its semaphore at zero for the next replay. */
static int end_branches(struct encoder *encoder)
{
	int ret = 0;

	for (uint32_t i = encoder->part->first_step; i < encoder->part->end_step && !ret; i++) {
		const struct step *step = graph_step(encoder->graph, i);

		if (in_part(encoder, step->after))
			continue;
		ret = reserve_words(encoder, BRANCH_END_DW);
		if (!ret) {
			acquire_step(encoder, i);
			push_release(&encoder->push,
				     &(struct release){ step->branch->semaphore.va });
		}
	}
	return ret ? ret : end_segment(encoder);
}

/* A part ends at a callback, or where its words might outgrow the calls of one command. */
static uint32_t find_part_end(const struct gpu_graph *graph, uint32_t number)
{
	size_t budget_dw = (COMMAND_MAX_CALLS - 1) * (SEGMENT_DW - STEP_MAX_DW), used_dw = 0;

	for (; number < graph_step_count(graph) && used_dw < budget_dw; number++) {
		const struct step *step = graph_step(graph, number);

		if (step->kind == STEP_CALLBACK)
			break;
		used_dw += 3 * PUSH_ACQUIRE_DW + BRANCH_END_DW;
		if (step->kind == STEP_COMMAND)
			used_dw += step->len_dw;
	}
	return number;
}

static int write_part(struct encoder *encoder)
{
	struct gpu_graph *graph = encoder->graph;
	struct graph_part *part = calloc(1, sizeof(*part));
	int ret = 0;

	if (!part)
		return fail_no_memory();
	*encoder->next_part = part;
	encoder->next_part = &part->next;
	encoder->part = part;
	part->first_step = encoder->next_step;
	part->end_step = find_part_end(graph, part->first_step);
	encoder->copy_class_bound = false;

	for (uint32_t i = part->first_step; i < part->end_step && !ret; i++)
		ret = write_step(encoder, i);
	if (!ret)
		ret = end_branches(encoder);
	encoder->next_step = part->end_step;
	if (part->end_step < graph_step_count(graph) &&
	    graph_step(graph, part->end_step)->kind == STEP_CALLBACK)
		part->callback = graph_step(graph, encoder->next_step++);
	return ret;
}

int graph_encode(struct gpu_graph *graph)
{
	struct encoder *encoder = aligned_alloc(LINE_BYTES, sizeof(*encoder));
	int ret;

	if (!encoder)
		return fail_no_memory();
	encoder->graph = graph;
	encoder->next_part = &graph->parts;
	encoder->next_step = 0;
	encoder->push.next = encoder->words;

	ret = place_launches(graph);
	while (!ret && encoder->next_step < graph_step_count(graph))
		ret = write_part(encoder);
	barrier_upload_before_use();
	free(encoder);
	return ret;
}
