// SPDX-License-Identifier: MIT
/*
 * Changing a graph's launches. Only the words that differ are written: by the CPU if no replay is
 * unfinished, and otherwise by the GPU, in the stream's order.
 */
#include <stdlib.h>
#include <string.h>

#include "core/graph/graph.h"
#include "core/stream/stream.h"

#define IMAGE_WORDS (LAUNCH_IMAGE_MAX_BYTES / sizeof(uint64_t))
#define PATCH_MAX_DW (COMMAND_MAX_DATA_BYTES / sizeof(uint32_t))

struct patcher {
	struct gpu_graph *graph;
	struct gpu_stream *stream;
	bool by_cpu;
	struct push push;
	uint64_t old_image[IMAGE_WORDS];
	uint64_t new_image[IMAGE_WORDS];
	uint32_t words[PATCH_MAX_DW];
};

static struct launch_update *update_of(struct gpu_graph *graph, struct step *step)
{
	struct launch_step *launch = &step->launch;
	uint32_t param_bytes = launch->hw.kernel->param_bytes;
	struct launch_update *update = launch->update;

	if (update)
		return update;
	update = malloc(sizeof(*update) + param_bytes);
	if (!update)
		return NULL;
	*update = (struct launch_update){ graph->updates, step, launch->hw };
	memcpy(update->params, step_blob(graph, step), param_bytes);
	graph->updates = update;
	launch->update = update;
	return update;
}

int gpu_graph_update_kernel(struct gpu_graph *graph, uint32_t index,
			    const struct gpu_launch_desc *desc)
{
	struct gpu_launch_desc complete;
	struct launch_update *update;
	struct step *step;
	uint32_t count;
	int ret = gpu_graph_kernel_count(graph, &count);

	if (ret)
		return ret;
	if (index >= count)
		return fail(-ENOENT, "there is no launch %u: the graph has %u", index, count);
	step = graph_step(graph, ((uint32_t *)graph->launches.items)[index]);
	ret = shape_complete(&desc, &complete) ?: launch_check(step->launch.kernel, desc);
	if (ret)
		return ret;

	pthread_mutex_lock(&graph->lock);
	if (step->launch.hw.cooperative != !!(desc->flags & GPU_LAUNCH_COOPERATIVE))
		ret = fail(-EINVAL, "the flags of a recorded launch cannot change");
	update = ret ? NULL : update_of(graph, step);
	if (update) {
		launch_set_shape(&update->hw, step->launch.kernel, desc);
		launch_pack_args(update->params, step->launch.kernel, desc);
	}
	pthread_mutex_unlock(&graph->lock);
	return ret || update ? ret : fail_no_memory();
}

int graph_set_local_bytes(struct gpu_graph *graph, uint32_t bytes_per_thread)
{
	for (uint32_t i = 0; i < graph_step_count(graph); i++) {
		struct step *step = graph_step(graph, i);
		struct launch_update *update;

		if (step->kind != STEP_LAUNCH || !(kernel_stack_bytes(step->launch.kernel) ||
						   step->launch.kernel->info->may_recurse))
			continue;
		update = update_of(graph, step);
		if (!update)
			return fail_no_memory();
		update->hw.local_bytes_per_thread = bytes_per_thread;
	}
	graph->local_bytes_per_thread = bytes_per_thread;
	return 0;
}

static int queue_stores(struct patcher *patcher)
{
	uint32_t len_dw = patcher->push.next - patcher->words;
	struct command command;
	uint64_t entry;
	int ret;

	if (!len_dw)
		return 0;
	ret = graph_begin_command(&command, patcher->graph, patcher->stream,
				  len_dw * sizeof(uint32_t));
	if (ret)
		return ret;
	memcpy(command.data, patcher->words, len_dw * sizeof(uint32_t));
	entry = push_ring_entry(command.data_va, len_dw);
	command_call(&command, &(struct call){ &entry, 1 });
	push_system_barrier(&command.push);
	push_release(&command.push, &command.release);
	graph_submit_command(&command, patcher->graph, patcher->stream);
	patcher->push.next = patcher->words;
	return 0;
}

static int patch_line(struct patcher *patcher, const struct launch_step *launch, size_t first)
{
	const uint64_t *words = patcher->new_image;
	int ret = 0;

	for (size_t i = first; i < first + LINE_BYTES / sizeof(*words) && !ret; i++) {
		struct release store = { launch->hw.image_va + i * sizeof(*words), words[i] };

		if (words[i] == patcher->old_image[i] && !patcher->graph->patch_failed)
			continue;
		if (patcher->by_cpu)
			((uint64_t *)launch->image)[i] = words[i];
		else
			push_release(&patcher->push, &store);
		if (patcher->push.next + PUSH_RELEASE_DW > patcher->words + PATCH_MAX_DW)
			ret = queue_stores(patcher);
	}
	return ret;
}

static int patch_launch(struct patcher *patcher, const struct launch_update *update)
{
	const struct launch_step *launch = &update->step->launch;
	size_t count = launch_image_bytes(&launch->hw) / sizeof(uint64_t);
	const uint64_t *words = patcher->new_image;
	int ret = 0;

	graph_encode_launch(patcher->old_image, &launch->hw,
			    step_blob(patcher->graph, update->step));
	graph_encode_launch(patcher->new_image, &update->hw, update->params);
	dump_graph_piece(patcher->graph, DUMP_LAUNCH, launch->hw.image_va, words,
			 count * sizeof(*words));
	for (size_t i = 0; i < count && !ret; i += LINE_BYTES / sizeof(*words)) {
		if (patcher->graph->patch_failed ||
		    memcmp(&words[i], &patcher->old_image[i], LINE_BYTES) != 0)
			ret = patch_line(patcher, launch, i);
	}
	return ret;
}

static void end_updates(struct gpu_graph *graph)
{
	while (graph->updates) {
		struct launch_update *update = graph->updates;
		struct step *step = update->step;

		step->launch.hw = update->hw;
		step->launch.update = NULL;
		memcpy(step_blob(graph, step), update->params, update->hw.kernel->param_bytes);
		graph->updates = update->next;
		free(update);
	}
}

int graph_apply_updates(struct gpu_graph *graph, struct gpu_stream *stream)
{
	struct patcher *patcher;
	int ret = 0;

	if (!graph->updates)
		return 0;
	patcher = malloc(sizeof(*patcher));
	if (!patcher)
		return fail_no_memory();
	patcher->graph = graph;
	patcher->stream = stream;
	patcher->by_cpu =
		!graph->last_queue || queue_reached(graph->last_queue) >= graph->last_point;
	patcher->push.next = patcher->words;

	for (struct launch_update *update = graph->updates; update && !ret; update = update->next)
		ret = patch_launch(patcher, update);
	if (!ret)
		ret = queue_stores(patcher);
	if (!ret)
		end_updates(graph);
	barrier_upload_before_use();
	graph->patch_failed = ret;
	free(patcher);
	return ret;
}
