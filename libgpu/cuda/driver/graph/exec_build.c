// SPDX-License-Identifier: MIT
/* Gives an instantiated graph's nodes to libgpu's graph builder. */
#include <stdlib.h>

#include "cuda/driver/graph/exec.h"

/* What the CPU does for a node. libgpu's graph owns it, so it outlasts the replays that are queued. */
struct host_task {
	struct cu_host_params host;
	struct gpu_copy_desc copy; /* if there is no function */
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

static int add_task(struct build *build, const struct host_task *task, uint32_t *number_out)
{
	void *kept;
	int ret = gpu_graph_builder_alloc(build->builder, sizeof(*task), &kept);

	if (ret)
		return ret;
	memcpy(kept, task, sizeof(*task));
	return gpu_graph_builder_add_callback(build->builder, &build->next, run_task, kept,
					      number_out);
}

static int reserve_bounce(struct gpu_device *gpu, struct exec_node *node, size_t size_bytes)
{
	void *bounce;
	int ret;

	if (size_bytes <= node->bounce_bytes)
		return 0;
	ret = gpu_host_alloc(gpu, size_bytes, 0, &bounce);
	if (ret)
		return ret;
	gpu_host_free(gpu, node->bounce);
	node->bounce = bounce;
	node->bounce_bytes = size_bytes;
	return 0;
}

static int add_copy(struct build *build, const struct gpu_copy_desc *desc, uint32_t *number_out)
{
	return gpu_graph_builder_add_copy(build->builder, &build->next, desc, number_out);
}

/* libgpu's graphs take no pageable memory, so the CPU copies that, to or from a pinned buffer. */
static int add_pageable_copy(struct build *build, struct exec_node *node, uint32_t *number_out)
{
	const struct copy *copy = &node->work.copy;
	bool needs_gpu = copy->src.place == PLACE_DEVICE || copy->dst.place == PLACE_DEVICE;
	bool is_download = copy->src.place == PLACE_DEVICE;
	struct gpu_copy_desc desc = copy->desc;
	struct host_task task = { .copy = desc };
	int ret;

	if (!needs_gpu)
		return add_task(build, &task, number_out);
	ret = reserve_bounce(build->exec->handle.context->gpu, node,
			     desc.width_bytes * desc.rows * desc.slices);
	if (ret)
		return ret;

	desc.flags = 0;
	if (is_download) {
		desc.dst = copy_packed_side(&desc, node->bounce);
		task.copy.src = desc.dst;
		ret = add_copy(build, &desc, number_out);
	} else {
		desc.src = copy_packed_side(&desc, node->bounce);
		task.copy.dst = desc.src;
		ret = add_task(build, &task, number_out);
	}
	if (ret)
		return ret;
	build->dependencies[0] = *number_out;
	build->next.dependency_count = 1;
	return is_download ? add_task(build, &task, number_out) :
			     add_copy(build, &desc, number_out);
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

static int add_node(struct build *build, struct exec_node *node)
{
	const struct work *work = &node->work;

	build->next.dependency_count = node->before_count;
	for (uint32_t i = 0; i < node->before_count; i++)
		build->dependencies[i] = build->exec->nodes[node->before[i].from].number;

	switch (node->is_disabled ? CU_GRAPH_NODE_TYPE_EMPTY : work->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		node->launch_index = build->launch_count++;
		return gpu_graph_builder_add_launch(build->builder, &build->next,
						    work->launch.function->gpu, &work->launch.desc,
						    &node->number);
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		if (work->copy.desc.flags && !copy_is_empty(&work->copy.desc))
			return add_pageable_copy(build, node, &node->number);
		return add_copy(build, &work->copy.desc, &node->number);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return add_fill(build, &work->fill, &node->number);
	case CU_GRAPH_NODE_TYPE_HOST:
		return add_task(build, &(struct host_task){ work->host }, &node->number);
	default:
		return gpu_graph_builder_add_empty(build->builder, &build->next, &node->number);
	}
}

/* Breadth first: libgpu issues nodes in this order, and one that waits delays those after it. */
static int add_nodes(struct build *build, struct gpu_graph **graph_out)
{
	struct cu_graph_exec *exec = build->exec;
	int ret = gpu_graph_builder_create(exec->handle.context->gpu, 0, &build->builder);

	for (size_t i = 0; i < exec->node_count && !ret; i++)
		ret = add_node(build, &exec->nodes[exec->order[i]]);
	if (!ret)
		return gpu_graph_builder_finish(build->builder, graph_out);
	gpu_graph_builder_destroy(build->builder);
	return ret;
}

cu_result exec_check_work(const struct cu_context *context, const struct work *work)
{
	if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && !launch_is_loaded(&work->launch))
		return refuse(INVALID_VALUE, "the module of a kernel node has been unloaded");
	if ((work->context && work->context != context) ||
	    (work->type == CU_GRAPH_NODE_TYPE_MEMCPY && copy_is_foreign(work)))
		return unsupported("a graph that spans contexts");
	return CUDA_SUCCESS;
}

static cu_result check_modules(struct cu_graph_exec *exec)
{
	const struct cu_context *context = exec->handle.context;
	uint64_t unloaded = context->modules->unloaded;
	cu_result ret = CUDA_SUCCESS;

	if (unloaded == exec->modules_unloaded)
		return CUDA_SUCCESS;
	for (size_t i = 0; i < exec->node_count && !ret; i++)
		ret = exec_check_work(context, &exec->nodes[i].work);
	if (!ret)
		exec->modules_unloaded = unloaded;
	return ret;
}

static cu_result rebuild(struct cu_graph_exec *exec)
{
	uint32_t *dependencies = reallocarray(NULL, exec->node_count + 1, sizeof(*dependencies));
	struct build build = {
		.exec = exec,
		.next = { .size = sizeof(build.next), .dependencies = dependencies },
		.dependencies = dependencies,
	};
	struct gpu_graph *graph = NULL;
	cu_result ret = require_memory(dependencies);

	ret = ret ?: translate(exec->handle.context, add_nodes(&build, &graph));
	free(dependencies);
	if (ret)
		return ret;
	/* If a replaced graph is still kept, the one after it was never launched. */
	if (exec->replaced)
		gpu_graph_destroy(exec->gpu);
	else
		exec->replaced = exec->gpu;
	exec->gpu = graph;
	exec->is_stale = false;
	return CUDA_SUCCESS;
}

cu_result exec_refresh(struct cu_graph_exec *exec)
{
	cu_result ret = check_modules(exec);

	return ret || !exec->is_stale ? ret : rebuild(exec);
}
