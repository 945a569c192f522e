// SPDX-License-Identifier: MIT
/* Encodes a graph's steps as push-buffer words and launch images. */
#include <stdlib.h>
#include <string.h>

#include "core/graph/graph.h"

/* The words of one engine that have yet to go to VRAM. */
struct writer {
	enum backend_engine engine;
	struct push push;
	uint32_t placed_acquires; /* the others have only their offsets in these words */
	uint32_t *words; /* SEGMENT_DW of them, once the engine has a step */
};

struct encoder {
	struct gpu_graph *graph;
	struct graph_part *part;
	char image[LAUNCH_IMAGE_MAX_BYTES] __aligned(LINE_BYTES);
	struct writer writers[BACKEND_ENGINES];
};

static int end_segment(struct encoder *encoder, struct writer *writer)
{
	uint32_t len_dw = writer->push.next - writer->words;
	size_t size_bytes = align_up(len_dw * sizeof(uint32_t), LINE_BYTES);
	struct vector *entries = &encoder->part->entries[writer->engine];
	struct vector *acquires = &encoder->part->acquires[writer->engine];
	struct gpu_graph *graph = encoder->graph;
	struct graph_piece piece;
	int ret;

	if (!len_dw)
		return 0;
	ret = vector_reserve(entries, sizeof(uint64_t));
	if (!ret)
		ret = graph_memory_take(graph->device, &graph->memory, size_bytes, &piece);
	if (ret)
		return ret;
	mmio_copy_lines(piece.cpu, writer->words, size_bytes);
	dump_graph_piece(graph, DUMP_WORDS, piece.va, writer->words, len_dw * sizeof(uint32_t));
	*(uint64_t *)vector_grow(entries, sizeof(uint64_t)) = push_ring_entry(piece.va, len_dw);
	while (writer->placed_acquires < acquires->used_bytes / sizeof(struct acquire))
		((struct acquire *)acquires->items)[writer->placed_acquires++].words_va += piece.va;
	writer->push.next = writer->words;
	return 0;
}

/* With room for two acquires. */
static int reserve_words(struct encoder *encoder, struct writer *writer, uint32_t len_dw)
{
	int ret = vector_reserve(&encoder->part->acquires[writer->engine],
				 2 * sizeof(struct acquire));

	if (!ret && !writer->words) {
		writer->words = aligned_alloc(LINE_BYTES, SEGMENT_DW * sizeof(uint32_t));
		writer->push.next = writer->words;
		if (!writer->words)
			return fail_no_memory();
	}
	if (!ret && writer->push.next + len_dw > writer->words + SEGMENT_DW)
		ret = end_segment(encoder, writer);
	return ret;
}

/* What a part needs of other parts is done when it starts, so nothing waits for that. */
static bool in_part(const struct encoder *encoder, uint32_t number)
{
	const struct graph_part *part = encoder->part;

	return number >= part->first_step && number < part->end_step &&
	       (!part->branch || graph_step(encoder->graph, number)->branch == part->branch);
}

static uint32_t next_in_part(const struct encoder *encoder, uint32_t number)
{
	return encoder->part->branch ? graph_step(encoder->graph, number)->after : number + 1;
}

static bool is_in_part_as(const struct encoder *encoder, uint32_t number, enum step_kind kind)
{
	return in_part(encoder, number) && graph_step(encoder->graph, number)->kind == kind;
}

/* A channel runs its words in order, so it waits for each step once. */
static void acquire_step(struct encoder *encoder, struct writer *writer, uint32_t number)
{
	struct branch *branch;
	struct acquire *acquire;
	struct release done;

	if (!in_part(encoder, number))
		return;
	branch = graph_step(encoder->graph, number)->branch;
	if (number < branch->done_steps[writer->engine])
		return;
	branch->done_steps[writer->engine] = number + 1;
	done = step_release(branch, number);
	acquire = vector_grow(&encoder->part->acquires[writer->engine], sizeof(*acquire));
	*acquire = (struct acquire){ (writer->push.next - writer->words) * sizeof(uint32_t),
				     branch->semaphore.cpu,
				     { done.value } };
	push_acquire(&writer->push, done.va, done.value);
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

/* NULL unless a launch is linked to that step, or from it. */
static const struct hw_launch *chained_launch(const struct encoder *encoder, uint32_t number)
{
	if (encoder->graph->device->context.is_careful ||
	    !is_in_part_as(encoder, number, STEP_LAUNCH))
		return NULL;
	return &graph_step(encoder->graph, number)->launch.hw;
}

static void write_launch(struct encoder *encoder, struct writer *writer, struct step *step,
			 uint32_t number)
{
	const struct hw_launch *before = chained_launch(encoder, step->before);
	const struct hw_launch *after = chained_launch(encoder, step->after);
	struct gpu_graph *graph = encoder->graph;
	struct hw_launch *hw = &step->launch.hw;

	hw->next_image_va = after ? after->image_va : 0;
	hw->hands_over = after && launch_may_hand_over(hw) && launch_may_take_over(after);
	hw->has_latch = hw->hands_over;
	hw->awaited_image_va = before && before->hands_over ? before->image_va : 0;
	hw->local_bytes_per_thread = 0; /* set at a replay, when the pool is known */
	hw->release = step_release(step->branch, number);
	hw->grid_id = number;
	graph_encode_launch(encoder->image, hw, step_blob(graph, step));
	mmio_copy_lines(step->launch.image, encoder->image, launch_image_bytes(hw));
	dump_graph_piece(graph, DUMP_LAUNCH, hw->image_va, encoder->image, launch_image_bytes(hw));

	if (!before) {
		acquire_step(encoder, writer, step->before);
		push_launch(&writer->push, &graph->device->context, hw->image_va);
	}
}

static void write_command(struct encoder *encoder, struct writer *writer, const struct step *step)
{
	acquire_step(encoder, writer, step->before);
	/* A copy engine could overtake a kernel's writes to host memory. */
	if (!is_in_part_as(encoder, step->before, STEP_COMMAND))
		push_system_barrier(&writer->push);
	memcpy(writer->push.next, step_blob(encoder->graph, step),
	       step->command.len_dw * sizeof(uint32_t));
	writer->push.next += step->command.len_dw;
}

static void write_wait(struct encoder *encoder, struct writer *writer, const struct step *step,
		       uint32_t number)
{
	struct release done = step_release(step->branch, number);

	acquire_step(encoder, writer, step->before);
	acquire_step(encoder, writer, step->awaited_step);
	step->branch->done_steps[writer->engine] = number + 1;
	/* All other steps that wait for it are among the same words. */
	if (is_in_part_as(encoder, step->after, STEP_COMMAND))
		push_release(&writer->push, &done);
}

static int write_step(struct encoder *encoder, uint32_t number)
{
	struct step *step = graph_step(encoder->graph, number);
	struct writer *writer = &encoder->writers[step_engine(step)];
	int ret = reserve_words(encoder, writer, STEP_MAX_DW);

	if (!ret && step->kind == STEP_COMMAND)
		ret = shared_channel_create(&encoder->graph->device->queues->scheduler,
					    writer->engine);
	if (ret)
		return ret;
	if (step->kind == STEP_LAUNCH)
		write_launch(encoder, writer, step, number);
	else if (step->kind == STEP_COMMAND)
		write_command(encoder, writer, step);
	else
		write_wait(encoder, writer, step, number);
	return 0;
}

/* Waits for each branch, and leaves its semaphore at zero for the next replay. */
static int end_branches(struct encoder *encoder)
{
	const struct graph_part *part = encoder->part;
	struct writer *writer = &encoder->writers[BACKEND_ENGINE_COMPUTE];

	for (uint32_t i = part->first_step; i < part->end_step; i = next_in_part(encoder, i)) {
		const struct step *step = graph_step(encoder->graph, i);
		int ret;

		if (in_part(encoder, step->after))
			continue;
		ret = reserve_words(encoder, writer, BRANCH_END_DW);
		if (ret)
			return ret;
		acquire_step(encoder, writer, i);
		push_release(&writer->push, &(struct release){ step->branch->semaphore.va });
	}
	return 0;
}

static int end_call(struct encoder *encoder, struct writer *writer)
{
	const struct vector *entries = &encoder->part->entries[writer->engine];
	const struct vector *acquires = &encoder->part->acquires[writer->engine];
	int ret = end_segment(encoder, writer);

	encoder->part->calls[writer->engine] =
		(struct call){ entries->items, entries->used_bytes / sizeof(uint64_t),
			       writer->placed_acquires, acquires->items };
	writer->placed_acquires = 0;
	return ret;
}

static int write_part(struct encoder *encoder, struct graph_part *part)
{
	int ret;

	encoder->part = part;
	for (uint32_t i = part->first_step; i < part->end_step; i = next_in_part(encoder, i)) {
		ret = write_step(encoder, i);
		if (ret)
			return ret;
	}
	ret = end_branches(encoder);
	for (size_t engine = 0; engine < BACKEND_ENGINES && !ret; engine++)
		ret = end_call(encoder, &encoder->writers[engine]);
	return ret;
}

int graph_encode(struct gpu_graph *graph)
{
	struct encoder *encoder = aligned_alloc(LINE_BYTES, sizeof(*encoder));
	int ret;

	if (!encoder)
		return fail_no_memory();
	encoder->graph = graph;
	for (size_t engine = 0; engine < BACKEND_ENGINES; engine++)
		encoder->writers[engine] = (struct writer){ engine };

	ret = graph_plan(graph);
	if (!ret)
		ret = place_launches(graph);
	for (struct graph_part *part = graph->parts; part && !ret; part = part->next) {
		if (!part_is_hosted(graph, part))
			ret = write_part(encoder, part);
	}
	barrier_upload_before_use();
	for (size_t engine = 0; engine < BACKEND_ENGINES; engine++)
		free(encoder->writers[engine].words);
	free(encoder);
	return ret;
}
