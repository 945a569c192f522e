// SPDX-License-Identifier: MIT
/* Gives an instantiated graph's nodes to libgpu's graph builder. */
#include <stdlib.h>

#include "cuda/driver/graph/exec.h"

/*
 * What the CPU does for a node. It is in pinned memory because libgpu delays the reuse of that
 * until the replays that are queued have run.
 */
struct host_task {
	struct host_task *next;
	struct cu_host_params host;
	struct gpu_copy_desc copy; /* if there is no function */
	char bounce[];
};

struct build {
	struct cu_graph_exec *exec;
	struct gpu_graph_builder *builder;
	struct gpu_node_desc next; /* the dependencies of the next node to add */
	uint32_t *dependencies;
	uint32_t launch_count;
};

static void run_task(void *context, int status)
{
	const struct host_task *task = context;

	if (task->host.function)
		host_call(&task->host, status);
	else if (!status)
		copy_by_cpu(&task->copy);
}

static int new_task(struct cu_graph_exec *exec, size_t bounce_bytes, struct host_task **task_out)
{
	struct gpu_device *gpu = exec->handle.context->gpu;
	void *memory;
	int ret = gpu_host_alloc(gpu, sizeof(**task_out) + bounce_bytes, 0, &memory);

	if (ret)
		return ret;
	*task_out = memory;
	**task_out = (struct host_task){ exec->tasks };
	exec->tasks = memory;
	return 0;
}

static int add_task(struct build *build, struct host_task *task, uint32_t *number_out)
{
	return gpu_graph_builder_add_callback(build->builder, &build->next, run_task, task,
					      number_out);
}

static int add_copy(struct build *build, const struct gpu_copy_desc *desc, uint32_t *number_out)
{
	return gpu_graph_builder_add_copy(build->builder, &build->next, desc, number_out);
}

/* libgpu's graphs take no pageable memory, so the CPU copies that, to or from a pinned buffer. */
static int add_pageable_copy(struct build *build, const struct copy *copy, uint32_t *number_out)
{
	bool needs_gpu = copy->src.place == PLACE_DEVICE || copy->dst.place == PLACE_DEVICE;
	bool is_download = copy->src.place == PLACE_DEVICE;
	struct gpu_copy_desc desc = copy->desc;
	struct host_task *task;
	int ret = new_task(build->exec, needs_gpu ? desc.width_bytes * desc.rows * desc.slices : 0,
			   &task);

	if (ret)
		return ret;
	task->copy = desc;
	if (!needs_gpu)
		return add_task(build, task, number_out);

	desc.flags = 0;
	if (is_download) {
		desc.dst = copy_packed_side(&desc, task->bounce);
		task->copy.src = desc.dst;
		ret = add_copy(build, &desc, number_out);
	} else {
		desc.src = copy_packed_side(&desc, task->bounce);
		task->copy.dst = desc.src;
		ret = add_task(build, task, number_out);
	}
	if (ret)
		return ret;
	build->dependencies[0] = *number_out;
	build->next.dependency_count = 1;
	return is_download ? add_task(build, task, number_out) : add_copy(build, &desc, number_out);
}

static int add_fill(struct build *build, const struct cu_fill *fill, uint32_t *number_out)
{
	struct gpu_fill_desc desc = {
		.size = sizeof(desc),
		.pattern_bytes = fill->element_bytes,
		.pattern = &fill->value,
		.dst = fill->dst,
		.row_pitch_bytes = fill->pitch_bytes,
		.width_bytes = fill->width * fill->element_bytes,
		.rows = fill->height,
	};

	return gpu_graph_builder_add_fill(build->builder, &build->next, &desc, number_out);
}

static int add_host(struct build *build, const struct cu_host_params *host, uint32_t *number_out)
{
	struct host_task *task;
	int ret = new_task(build->exec, 0, &task);

	if (ret)
		return ret;
	task->host = *host;
	return add_task(build, task, number_out);
}

static int add_node(struct build *build, struct exec_node *node)
{
	const struct work *work = &node->work;

	build->next.dependency_count = node->before_count;
	for (uint32_t i = 0; i < node->before_count; i++)
		build->dependencies[i] = build->exec->nodes[node->before[i]].number;

	switch (node->is_disabled ? CU_GRAPH_NODE_TYPE_EMPTY : work->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		node->launch_index = build->launch_count++;
		return gpu_graph_builder_add_launch(build->builder, &build->next,
						    work->launch.function->gpu, &work->launch.desc,
						    &node->number);
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		if (work->copy.desc.flags && !copy_is_empty(&work->copy.desc))
			return add_pageable_copy(build, &work->copy, &node->number);
		return add_copy(build, &work->copy.desc, &node->number);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return add_fill(build, &work->fill, &node->number);
	case CU_GRAPH_NODE_TYPE_HOST:
		return add_host(build, &work->host, &node->number);
	default:
		return gpu_graph_builder_add_empty(build->builder, &build->next, &node->number);
	}
}

/* Breadth first: libgpu issues nodes in this order, and one that waits delays those after it. */
static int add_nodes(struct build *build)
{
	struct cu_graph_exec *exec = build->exec;
	int ret = gpu_graph_builder_create(exec->handle.context->gpu, 0, &build->builder);

	for (size_t i = 0; i < exec->node_count && !ret; i++)
		ret = add_node(build, &exec->nodes[exec->order[i]]);
	if (!ret)
		return gpu_graph_builder_finish(build->builder, &exec->gpu);
	gpu_graph_builder_destroy(build->builder);
	return ret;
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

void exec_drop_build(struct cu_graph_exec *exec)
{
	gpu_graph_destroy(exec->gpu);
	exec->gpu = NULL;
	while (exec->tasks) {
		struct host_task *task = exec->tasks;

		exec->tasks = task->next;
		gpu_host_free(exec->handle.context->gpu, task);
	}
}

cu_result exec_build(struct cu_graph_exec *exec)
{
	struct cu_context *context = exec->handle.context;
	uint32_t *dependencies = reallocarray(NULL, exec->node_count + 1, sizeof(*dependencies));
	struct build build = {
		.exec = exec,
		.next = { .size = sizeof(build.next), .dependencies = dependencies },
		.dependencies = dependencies,
	};
	cu_result ret = require_memory(dependencies);

	exec_drop_build(exec);
	exec->modules_unloaded = context->modules->unloaded;
	for (size_t i = 0; i < exec->node_count && !ret; i++)
		ret = check_work(context, &exec->nodes[i].work);
	ret = ret ?: translate(context, add_nodes(&build));
	exec->is_stale = ret;
	free(dependencies);
	return ret;
}
