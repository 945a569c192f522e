// SPDX-License-Identifier: MIT
/* The parameters of a graph's nodes. Each type's calls go through the general ones. */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/graph/graph.h"

#define NO_TYPE UINT_MAX
/* As strict as any parameter, since the caller can read the arguments in place. */
#define ARGS_ALIGN 128

/* CUDA's "extra" list, for arguments in one buffer. */
struct packed_args {
	void *extra[5];
	size_t size_bytes;
	struct gpu_arg args[];
};

/* One allocation: CUDA's list, then libgpu's list of arguments, then the values. */
static void **copy_packed_args(struct gpu_launch_desc *desc)
{
	size_t lists_bytes = sizeof(struct packed_args) + desc->arg_count * sizeof(struct gpu_arg);
	size_t offset = align_up(lists_bytes, ARGS_ALIGN);
	uintptr_t start = UINTPTR_MAX, end = 0;
	struct packed_args *packed;
	char *buffer;

	for (uint32_t i = 0; i < desc->arg_count; i++) {
		start = min_u64(start, (uintptr_t)desc->args[i].value);
		end = max_u64(end, (uintptr_t)desc->args[i].value + desc->args[i].size_bytes);
	}
	packed = aligned_alloc(ARGS_ALIGN, align_up(offset + end - start, ARGS_ALIGN));
	if (!packed)
		return NULL;
	buffer = memcpy((char *)packed + offset, va_to_pointer(start), end - start);
	*packed = (struct packed_args){
		{ va_to_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &packed->size_bytes,
		  va_to_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), buffer },
		end - start,
	};
	for (uint32_t i = 0; i < desc->arg_count; i++)
		packed->args[i] =
			(struct gpu_arg){ buffer + ((uintptr_t)desc->args[i].value - start),
					  desc->args[i].size_bytes };
	desc->args = packed->args;
	return packed->extra;
}

/* The same, where CUDA's list has a pointer to each argument. */
static void **copy_args(struct gpu_launch_desc *desc)
{
	size_t lists_bytes = desc->arg_count * (sizeof(void *) + sizeof(struct gpu_arg));
	size_t offset = align_up(lists_bytes + 1, ARGS_ALIGN), size_bytes = offset;
	struct gpu_arg *args;
	void **pointers;

	for (uint32_t i = 0; i < desc->arg_count; i++)
		size_bytes += 2 * desc->args[i].size_bytes;
	pointers = aligned_alloc(ARGS_ALIGN, align_up(size_bytes, ARGS_ALIGN));
	if (!pointers)
		return NULL;
	args = (struct gpu_arg *)(pointers + desc->arg_count);
	for (uint32_t i = 0; i < desc->arg_count; i++) {
		size_t arg_bytes = desc->args[i].size_bytes;

		/* A type's alignment divides its size. */
		offset = align_up(offset, min_u64(arg_bytes & -arg_bytes, ARGS_ALIGN) ?: 1);
		pointers[i] = memcpy((char *)pointers + offset, desc->args[i].value, arg_bytes);
		args[i] = (struct gpu_arg){ pointers[i], arg_bytes };
		offset += arg_bytes;
	}
	desc->args = args;
	return pointers;
}

cu_result work_assign(struct work *to, void ***args, const struct work *from)
{
	struct work work = *from;
	void **copied = NULL;

	if (work.type == CU_GRAPH_NODE_TYPE_KERNEL) {
		copied = (work.launch.is_packed ? copy_packed_args : copy_args)(&work.launch.desc);
		if (!copied)
			return CUDA_ERROR_OUT_OF_MEMORY;
	}
	*to = work;
	free(*args);
	*args = copied;
	return CUDA_SUCCESS;
}

static cu_result find_context(struct cu_context **context, const struct work *old)
{
	if (!*context && old)
		*context = old->context;
	return context_find(context);
}

static cu_result check_size(bool has_bytes)
{
	return has_bytes ? CUDA_SUCCESS : refuse(INVALID_VALUE, "a node's copy or fill is empty");
}

static cu_result prepare_kernel(struct work *work, struct cu_context *context,
				const struct cu_kernel_params *params,
				const struct launch_options *options, struct launch_args *args)
{
	cu_result ret = launch_prepare(work, context, params, options, args);

	if (!ret && options->is_cooperative && work->launch.is_packed)
		return refuse(INVALID_VALUE, "a cooperative node takes its arguments as a list");
	return ret;
}

cu_result node_prepare(struct work *work, const struct work *old,
		       const struct cu_node_params *params, struct launch_args *args)
{
	static const struct launch_options none;
	const struct launch_options *options = old ? &old->launch.options : &none;
	struct cu_context *context;
	cu_result ret;

	args->many = NULL;
	if (!params || (old && old->type != params->type))
		return CUDA_ERROR_INVALID_VALUE;
	switch (params->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		context = params->kernel.function ? NULL : params->kernel.context;
		ret = context ? context_find(&context) : CUDA_SUCCESS;
		return ret ?: prepare_kernel(work, context, &params->kernel, options, args);
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		context = params->copy.context;
		ret = check_size(params->copy.params.width_bytes && params->copy.params.height &&
				 params->copy.params.depth);
		ret = ret ?: find_context(&context, old);
		return ret ?: copy_prepare(work, context, &params->copy.params);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		context = params->fill.context;
		ret = check_size(params->fill.params.width && params->fill.params.height);
		ret = ret ?: find_context(&context, old);
		return ret ?: fill_prepare(work, context, &params->fill.params);
	case CU_GRAPH_NODE_TYPE_HOST:
		return host_prepare(work, &params->host);
	case CU_GRAPH_NODE_TYPE_EMPTY:
		*work = (struct work){ CU_GRAPH_NODE_TYPE_EMPTY };
		return CUDA_SUCCESS;
	default:
		if (params->type > CU_GRAPH_NODE_TYPE_CONDITIONAL)
			return CUDA_ERROR_INVALID_VALUE;
		return unsupported("a node that is no kernel, copy, fill, host or empty node");
	}
}

cu_result node_check_padding(const struct cu_node_params *params)
{
	static const size_t used_bytes[CU_GRAPH_NODE_TYPE_EMPTY + 1] = {
		[CU_GRAPH_NODE_TYPE_KERNEL] = sizeof(params->kernel),
		[CU_GRAPH_NODE_TYPE_MEMCPY] = sizeof(params->copy),
		[CU_GRAPH_NODE_TYPE_MEMSET] = sizeof(params->fill),
		[CU_GRAPH_NODE_TYPE_HOST] = sizeof(params->host),
	};
	size_t word = ARRAY_SIZE(params->words) - 1;
	bool is_set;

	if (!params)
		return CUDA_ERROR_INVALID_VALUE;
	if (params->type <= CU_GRAPH_NODE_TYPE_HOST || params->type == CU_GRAPH_NODE_TYPE_EMPTY)
		word = used_bytes[params->type] / sizeof(*params->words);
	is_set = params->reserved[0] || params->reserved[1] || params->reserved[2] ||
		 (params->type == CU_GRAPH_NODE_TYPE_MEMCPY && params->copy.flags);
	while (word < ARRAY_SIZE(params->words))
		is_set |= params->words[word++] != 0;
	return is_set ? refuse(INVALID_VALUE, "a node's unused bytes are not zero") : CUDA_SUCCESS;
}

struct cu_node_params params_of_kernel(const struct cu_kernel_params *params)
{
	return params ? (struct cu_node_params){ CU_GRAPH_NODE_TYPE_KERNEL, .kernel = *params } :
			(struct cu_node_params){ NO_TYPE };
}

struct cu_node_params params_of_copy(const struct cu_copy_3d *params, struct cu_context *context)
{
	return params ? (struct cu_node_params){ CU_GRAPH_NODE_TYPE_MEMCPY,
						 .copy = { 0, 0, context, *params } } :
			(struct cu_node_params){ NO_TYPE };
}

struct cu_node_params params_of_fill(const struct cu_fill *params, struct cu_context *context)
{
	return params ? (struct cu_node_params){ CU_GRAPH_NODE_TYPE_MEMSET,
						 .fill = { *params, context } } :
			(struct cu_node_params){ NO_TYPE };
}

struct cu_node_params params_of_host(const struct cu_host_params *params)
{
	return params ? (struct cu_node_params){ CU_GRAPH_NODE_TYPE_HOST, .host = *params } :
			(struct cu_node_params){ NO_TYPE };
}

/* Adding */

static cu_result add_with_edges(struct cu_node **node_out, struct cu_graph *graph,
				struct cu_node *const *before, const struct cu_edge *edges,
				size_t count, const struct cu_node_params *params)
{
	struct launch_args args;
	struct work work;
	cu_result ret = node_prepare(&work, NULL, params, &args) ?: require(node_out);

	ret = ret ?: graph_check_before(graph, before, edges, count, work.type);
	ret = ret ?: graph_add(graph, before, edges, count, &work, node_out);
	free(args.many);
	return ret;
}

cu_result cuGraphAddNode_v2(struct cu_node **node_out, struct cu_graph *graph,
			    struct cu_node *const *before, const struct cu_edge *edges,
			    size_t count, struct cu_node_params *params)
{
	cu_result ret = node_check_padding(params);

	return ret ?: add_with_edges(node_out, graph, before, edges, count, params);
}

static cu_result add(struct cu_node **node_out, struct cu_graph *graph,
		     struct cu_node *const *before, size_t count, struct cu_node_params params)
{
	return add_with_edges(node_out, graph, before, NULL, count, &params);
}

cu_result cuGraphAddEmptyNode(struct cu_node **node_out, struct cu_graph *graph,
			      struct cu_node *const *before, size_t count)
{
	return add(node_out, graph, before, count,
		   (struct cu_node_params){ CU_GRAPH_NODE_TYPE_EMPTY });
}

cu_result cuGraphAddKernelNode_v2(struct cu_node **node_out, struct cu_graph *graph,
				  struct cu_node *const *before, size_t count,
				  const struct cu_kernel_params *params)
{
	return add(node_out, graph, before, count, params_of_kernel(params));
}

cu_result cuGraphAddMemcpyNode(struct cu_node **node_out, struct cu_graph *graph,
			       struct cu_node *const *before, size_t count,
			       const struct cu_copy_3d *params, struct cu_context *context)
{
	return add(node_out, graph, before, count, params_of_copy(params, context));
}

cu_result cuGraphAddMemsetNode(struct cu_node **node_out, struct cu_graph *graph,
			       struct cu_node *const *before, size_t count,
			       const struct cu_fill *params, struct cu_context *context)
{
	return add(node_out, graph, before, count, params_of_fill(params, context));
}

cu_result cuGraphAddHostNode(struct cu_node **node_out, struct cu_graph *graph,
			     struct cu_node *const *before, size_t count,
			     const struct cu_host_params *params)
{
	return add(node_out, graph, before, count, params_of_host(params));
}

/* Changing */

static cu_result set(struct cu_node *node, struct cu_node_params params)
{
	cu_result ret = handle_require(node, HANDLE_NODE);
	struct launch_args args;
	struct work work;

	if (ret)
		return ret;
	ret = node_prepare(&work, &node->work, &params, &args);
	ret = ret ?: work_assign(&node->work, &node->args, &work);
	free(args.many);
	return ret;
}

cu_result cuGraphNodeSetParams(struct cu_node *node, struct cu_node_params *params)
{
	return node_check_padding(params) ?: set(node, *params);
}

cu_result cuGraphKernelNodeSetParams_v2(struct cu_node *node, const struct cu_kernel_params *params)
{
	return set(node, params_of_kernel(params));
}

cu_result cuGraphMemcpyNodeSetParams(struct cu_node *node, const struct cu_copy_3d *params)
{
	return set(node, params_of_copy(params, NULL));
}

cu_result cuGraphMemsetNodeSetParams(struct cu_node *node, const struct cu_fill *params)
{
	return set(node, params_of_fill(params, NULL));
}

cu_result cuGraphHostNodeSetParams(struct cu_node *node, const struct cu_host_params *params)
{
	return set(node, params_of_host(params));
}

/* Queries */

static cu_result check_type(const struct cu_node *node, unsigned int type, const void *result)
{
	return handle_require(node, HANDLE_NODE) ?: require(result && node->work.type == type);
}

cu_result cuGraphNodeGetType(struct cu_node *node, unsigned int *type_out)
{
	cu_result ret = handle_require(node, HANDLE_NODE) ?: require(type_out);

	if (!ret)
		*type_out = node->work.type;
	return ret;
}

cu_result cuGraphKernelNodeGetParams_v2(struct cu_node *node, struct cu_kernel_params *params_out)
{
	cu_result ret = check_type(node, CU_GRAPH_NODE_TYPE_KERNEL, params_out);
	const struct launch *launch;

	if (ret)
		return ret;
	launch = &node->work.launch;
	*params_out = (struct cu_kernel_params){
		.function = launch->function,
		.shape.shared_bytes = launch->desc.dynamic_shared_bytes,
		.args = launch->is_packed ? NULL : node->args,
		.extra = launch->is_packed ? node->args : NULL,
		.kernel = launch_is_loaded(launch) ? launch->function->kernel : NULL,
		.context = node->work.context,
	};
	memcpy(params_out->shape.grid, launch->desc.grid, sizeof(launch->desc.grid));
	memcpy(params_out->shape.block, launch->desc.block, sizeof(launch->desc.block));
	return CUDA_SUCCESS;
}

cu_result cuGraphMemcpyNodeGetParams(struct cu_node *node, struct cu_copy_3d *params_out)
{
	cu_result ret = check_type(node, CU_GRAPH_NODE_TYPE_MEMCPY, params_out);

	if (!ret)
		*params_out = node->work.copy.params;
	return ret;
}

cu_result cuGraphMemsetNodeGetParams(struct cu_node *node, struct cu_fill *params_out)
{
	cu_result ret = check_type(node, CU_GRAPH_NODE_TYPE_MEMSET, params_out);

	if (!ret)
		*params_out = node->work.fill;
	return ret;
}

cu_result cuGraphHostNodeGetParams(struct cu_node *node, struct cu_host_params *params_out)
{
	cu_result ret = check_type(node, CU_GRAPH_NODE_TYPE_HOST, params_out);

	if (!ret)
		*params_out = node->work.host;
	return ret;
}

/* The attributes of kernel nodes */

cu_result cuGraphKernelNodeGetAttribute(struct cu_node *node, unsigned int id,
					union cu_attribute_value *value_out)
{
	cu_result ret = check_type(node, CU_GRAPH_NODE_TYPE_KERNEL, value_out);

	return ret ?: launch_get_attribute(&node->work.launch.options, id, value_out);
}

static cu_result set_options(struct cu_node *node, const struct launch_options *options)
{
	struct cu_kernel_params params;
	struct launch_args args;
	struct work work;
	cu_result ret = cuGraphKernelNodeGetParams_v2(node, &params);

	args.many = NULL;
	ret = ret ?: require(launch_is_loaded(&node->work.launch));
	ret = ret ?: prepare_kernel(&work, NULL, &params, options, &args);
	ret = ret ?: work_assign(&node->work, &node->args, &work);
	free(args.many);
	return ret;
}

cu_result cuGraphKernelNodeSetAttribute(struct cu_node *node, unsigned int id,
					const union cu_attribute_value *value)
{
	cu_result ret = check_type(node, CU_GRAPH_NODE_TYPE_KERNEL, value);
	struct launch_options options;

	if (ret)
		return ret;
	options = node->work.launch.options;
	return launch_read_attribute(&options, id, value) ?: set_options(node, &options);
}

cu_result cuGraphKernelNodeCopyAttributes(struct cu_node *dst, struct cu_node *src)
{
	cu_result ret = check_type(src, CU_GRAPH_NODE_TYPE_KERNEL, dst);

	ret = ret ?: check_type(dst, CU_GRAPH_NODE_TYPE_KERNEL, src);
	ret = ret ?: require(dst->work.context == src->work.context);
	return ret ?: set_options(dst, &src->work.launch.options);
}
