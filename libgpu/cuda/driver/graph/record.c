// SPDX-License-Identifier: MIT
/*
 * Records a graph's nodes into a libgpu graph. Nodes go breadth first, each on a lane: a capturing
 * stream. A node takes over the lane of one that it depends on, and waits for the others by events.
 */
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

/*
 * What the CPU does for a node. It lies in pinned memory, since libgpu keeps that for the replays
 * that are still queued when it is freed.
 */
struct host_task {
	struct host_task *next;
	struct cu_host_params host;
	struct gpu_copy_desc copy; /* if there is no function */
	char bounce[];
};

struct visit {
	size_t visits_missing; /* of the nodes before it */
	struct gpu_stream *lane; /* while it is the last on it */
	struct gpu_event *done; /* if a node on another lane may wait for it */
};

struct recorder {
	struct cu_graph_exec *exec;
	struct gpu_device *gpu;
	struct gpu_stream *origin;
	struct gpu_event *start;
	uint32_t launch_count;
	struct visit *visits; /* by index */
	struct cu_node **order;
};

static void run_task(void *context, int status)
{
	const struct host_task *task = context;

	if (task->host.function)
		host_call(&task->host, status);
	else if (!status)
		copy_by_cpu(&task->copy);
}

static int new_task(struct recorder *recorder, size_t bounce_bytes, struct host_task **task_out)
{
	void *memory;
	int ret = gpu_host_alloc(recorder->gpu, sizeof(**task_out) + bounce_bytes, 0, &memory);

	if (ret)
		return ret;
	*task_out = memory;
	**task_out = (struct host_task){ recorder->exec->tasks };
	recorder->exec->tasks = memory;
	return 0;
}

/* libgpu's graphs take no pageable memory, so the CPU copies that, to or from a pinned buffer. */
static int record_pageable_copy(struct recorder *recorder, const struct copy *copy,
				struct gpu_stream *lane)
{
	bool needs_gpu = copy->src.place == PLACE_DEVICE || copy->dst.place == PLACE_DEVICE;
	struct gpu_copy_desc desc = copy->desc;
	struct host_task *task;
	int ret = new_task(recorder, needs_gpu ? desc.width_bytes * desc.rows * desc.slices : 0,
			   &task);

	if (ret)
		return ret;
	task->copy = desc;
	desc.flags = 0;
	if (!needs_gpu)
		return gpu_stream_callback(lane, run_task, task);
	if (copy->src.place == PLACE_DEVICE) {
		desc.dst = copy_packed_side(&desc, task->bounce);
		task->copy.src = desc.dst;
		return gpu_copy_strided(lane, &desc) ?: gpu_stream_callback(lane, run_task, task);
	}
	desc.src = copy_packed_side(&desc, task->bounce);
	task->copy.dst = desc.src;
	return gpu_stream_callback(lane, run_task, task) ?: gpu_copy_strided(lane, &desc);
}

static int record_work(struct recorder *recorder, struct cu_node *node, struct gpu_stream *lane)
{
	const struct work *work = &node->work;
	struct host_task *task;
	int ret;

	if (node->is_disabled)
		return 0;
	if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
		node->launch_index = recorder->launch_count++;
	if (work->type == CU_GRAPH_NODE_TYPE_MEMCPY && work->copy.desc.flags &&
	    !copy_is_empty(&work->copy.desc))
		return record_pageable_copy(recorder, &work->copy, lane);
	if (work->type != CU_GRAPH_NODE_TYPE_HOST)
		return work_queue(work, lane);
	ret = new_task(recorder, 0, &task);
	if (ret)
		return ret;
	task->host = work->host;
	return gpu_stream_callback(lane, run_task, task);
}

static int create_lane(struct recorder *recorder, struct gpu_stream **lane_out)
{
	struct gpu_stream_desc desc = { sizeof(desc), GPU_STREAM_SHARED };

	return gpu_stream_create(recorder->gpu, &desc, lane_out);
}

static int record_node(struct recorder *recorder, struct cu_node *node)
{
	struct visit *visit = &recorder->visits[node->index], *continued = NULL;
	const struct node_set *before = &node->before, *after = &node->after;
	int ret = 0;

	for (size_t i = 0; i < before->count && !continued; i++) {
		if (recorder->visits[before->nodes[i]->index].lane)
			continued = &recorder->visits[before->nodes[i]->index];
	}
	if (continued) {
		visit->lane = continued->lane;
		continued->lane = NULL;
	} else {
		ret = create_lane(recorder, &visit->lane);
		ret = ret ?: gpu_stream_wait_event(visit->lane, recorder->start);
	}
	for (size_t i = 0; i < before->count && !ret; i++) {
		const struct visit *other = &recorder->visits[before->nodes[i]->index];

		if (other != continued)
			ret = gpu_stream_wait_event(visit->lane, other->done);
	}
	ret = ret ?: record_work(recorder, node, visit->lane);
	if (ret || !after->count || (after->count == 1 && after->nodes[0]->before.count == 1))
		return ret;
	ret = gpu_event_create(recorder->gpu, 0, &visit->done);
	return ret ?: gpu_event_record(visit->done, visit->lane);
}

/* False if the graph has a cycle. */
static bool sort_nodes(struct recorder *recorder, const struct node_set *all)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++) {
		recorder->visits[i].visits_missing = all->nodes[i]->before.count;
		if (!all->nodes[i]->before.count)
			recorder->order[count++] = all->nodes[i];
	}
	for (size_t i = 0; i < count; i++) {
		const struct node_set *after = &recorder->order[i]->after;

		for (size_t j = 0; j < after->count; j++) {
			if (!--recorder->visits[after->nodes[j]->index].visits_missing)
				recorder->order[count++] = after->nodes[j];
		}
	}
	return count == all->count;
}

static int record_nodes(struct recorder *recorder, size_t count)
{
	int ret = create_lane(recorder, &recorder->origin);

	ret = ret ?: gpu_event_create(recorder->gpu, 0, &recorder->start);
	ret = ret ?: gpu_stream_begin_capture(recorder->origin, 0);
	ret = ret ?: gpu_event_record(recorder->start, recorder->origin);
	for (size_t i = 0; i < count && !ret; i++)
		ret = record_node(recorder, recorder->order[i]);
	return ret ?: gpu_stream_end_capture(recorder->origin, &recorder->exec->gpu);
}

static cu_result check_work(const struct cu_context *context, const struct work *work)
{
	if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && !launch_is_loaded(&work->launch))
		return refuse(INVALID_VALUE, "the module of a kernel node has been unloaded");
	if ((work->context && work->context != context) ||
	    (work->type == CU_GRAPH_NODE_TYPE_MEMCPY && copy_is_foreign(work)))
		return unsupported("a graph that spans contexts");
	return CUDA_SUCCESS;
}

void exec_forget_recording(struct cu_graph_exec *exec)
{
	gpu_graph_destroy(exec->gpu);
	exec->gpu = NULL;
	while (exec->tasks) {
		struct host_task *task = exec->tasks;

		exec->tasks = task->next;
		gpu_host_free(exec->handle.context->gpu, task);
	}
}

cu_result exec_record(struct cu_graph_exec *exec)
{
	struct cu_context *context = exec->handle.context;
	const struct node_set *all = &exec->graph->nodes;
	struct recorder recorder = {
		.exec = exec,
		.gpu = context->gpu,
		.visits = calloc(all->count + 1, sizeof(*recorder.visits)),
		.order = calloc(all->count + 1, sizeof(*recorder.order)),
	};
	cu_result ret = require_memory(recorder.visits) ?: require_memory(recorder.order);

	exec_forget_recording(exec);
	exec->modules_unloaded = context->modules->unloaded;
	for (size_t i = 0; i < all->count && !ret; i++)
		ret = check_work(context, &all->nodes[i]->work);
	if (!ret && !sort_nodes(&recorder, all))
		ret = refuse(INVALID_VALUE, "the graph has a cycle");
	ret = ret ?: translate(context, record_nodes(&recorder, all->count));
	exec->is_stale = ret;

	gpu_stream_destroy(recorder.origin);
	gpu_event_destroy(recorder.start);
	for (size_t i = 0; recorder.visits && i < all->count; i++) {
		gpu_stream_destroy(recorder.visits[i].lane);
		gpu_event_destroy(recorder.visits[i].done);
	}
	free(recorder.visits);
	free(recorder.order);
	return ret;
}
