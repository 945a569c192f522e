// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/stream/stream.h"

/* Attributes */

#define LACKING(name) [CU_LAUNCH_ATTRIBUTE_##name] = "CU_LAUNCH_ATTRIBUTE_" #name

/* What libgpu lacks passes only with the value that asks for nothing. */
static const char *const lacking[] = {
	LACKING(ACCESS_POLICY_WINDOW),
	LACKING(CLUSTER_SCHEDULING_POLICY_PREFERENCE),
	LACKING(PROGRAMMATIC_STREAM_SERIALIZATION),
	LACKING(PROGRAMMATIC_EVENT),
	LACKING(PRIORITY),
	LACKING(MEM_SYNC_DOMAIN_MAP),
	LACKING(MEM_SYNC_DOMAIN),
	LACKING(PREFERRED_CLUSTER_DIMENSION),
	LACKING(LAUNCH_COMPLETION_EVENT),
	LACKING(DEVICE_UPDATABLE_KERNEL_NODE),
	LACKING(NVLINK_UTIL_CENTRIC_SCHEDULING),
};

static bool asks_for_nothing(unsigned int id, const union cu_attribute_value *value)
{
	switch (id) {
	case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
		return !value->window.size_bytes;
	case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
		return !value->bytes[0] && !value->bytes[1];
	case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
	case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
		return false;
	default:
		return !value->number;
	}
}

cu_result launch_read_attribute(struct launch_options *options, unsigned int id,
				const union cu_attribute_value *value)
{
	switch (id) {
	case CU_LAUNCH_ATTRIBUTE_IGNORE:
		return CUDA_SUCCESS;
	case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
		options->is_cooperative = value->number;
		return CUDA_SUCCESS;
	case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
		memcpy(options->cluster, value->cluster, sizeof(options->cluster));
		return CUDA_SUCCESS;
	case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
		options->has_carveout = true;
		options->carveout_percent = value->number;
		return require(value->number >= -1 && value->number <= 100);
	default:
		if (id >= ARRAY_SIZE(lacking) || !lacking[id])
			return refuse(INVALID_VALUE, "a launch has no attribute %u", id);
		return asks_for_nothing(id, value) ? CUDA_SUCCESS : unsupported(lacking[id]);
	}
}

cu_result launch_read_attributes(struct launch_options *options,
				 const struct cu_launch_config *config)
{
	cu_result ret = require(config->attributes || !config->attribute_count);

	for (unsigned int i = 0; i < config->attribute_count && !ret; i++)
		ret = launch_read_attribute(options, config->attributes[i].id,
					    &config->attributes[i].value);
	return ret;
}

static uint32_t carveout_bytes(const struct cu_function *function,
			       const struct launch_options *options)
{
	static const int by_config[] = {
		[CU_FUNC_CACHE_PREFER_NONE] = -1,
		[CU_FUNC_CACHE_PREFER_SHARED] = 100,
		[CU_FUNC_CACHE_PREFER_L1] = 0,
		[CU_FUNC_CACHE_PREFER_EQUAL] = 50,
	};
	uint64_t all_bytes =
		function->handle.context->device->facts[GPU_DEVICE_SHARED_BYTES_PER_SM];
	int percent =
		options->has_carveout ?
			options->carveout_percent :
			function_get(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);

	if (percent < 0)
		percent = by_config[function_get(function, SETTING_CACHE_CONFIG)];
	/* To libgpu, zero means no preference. */
	return percent < 0 ? 0 : max_u64(all_bytes * percent / 100, 1);
}

static bool has_cluster(const uint32_t cluster[3])
{
	return cluster[0] | cluster[1] | cluster[2];
}

static void required_cluster(const struct cu_function *function, uint32_t cluster[3])
{
	for (int axis = 0; axis < 3; axis++)
		cluster[axis] =
			function_get(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis);
}

void launch_apply_options(struct gpu_launch_desc *desc, const struct cu_function *function,
			  const struct launch_options *options)
{
	desc->size = sizeof(*desc);
	desc->flags = options->is_cooperative ? GPU_LAUNCH_COOPERATIVE : 0;
	desc->shared_carveout_bytes = carveout_bytes(function, options);
	if (has_cluster(options->cluster))
		memcpy(desc->cluster, options->cluster, sizeof(desc->cluster));
	else
		required_cluster(function, desc->cluster);
}

/* Checks. libgpu makes most of them again, but not with CUDA's codes, nor before a graph is built. */

uint32_t function_max_cluster_blocks(const struct cu_function *function)
{
	if (function_get(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED))
		return function->handle.context->device->facts[GPU_DEVICE_MAX_BLOCKS_PER_CLUSTER];
	return PORTABLE_CLUSTER_BLOCKS;
}

cu_result launch_check_cluster(const struct cu_function *function,
			       const struct gpu_launch_desc *desc)
{
	uint32_t required[3], limit = function_max_cluster_blocks(function), blocks = 1;

	required_cluster(function, required);
	for (int axis = 0; axis < 3; axis++) {
		uint32_t size = desc->cluster[axis];

		if (!size || size > limit || desc->grid[axis] % size ||
		    (required[axis] && required[axis] != size))
			return refuse(INVALID_CLUSTER_SIZE, "the cluster cannot be %u in %c", size,
				      'x' + axis);
		blocks *= size;
	}
	if (blocks > limit)
		return refuse(INVALID_CLUSTER_SIZE, "a cluster has at most %u blocks", limit);
	return CUDA_SUCCESS;
}

static cu_result check_cooperative(const struct cu_function *function,
				   const struct gpu_launch_desc *desc)
{
	const uint32_t *cluster = desc->cluster;
	uint64_t scale = function->handle.context->device->facts[GPU_DEVICE_SM_COUNT];
	uint32_t count = 0;

	if (has_cluster(cluster)) {
		gpu_kernel_max_clusters(function->gpu, desc, &count);
		scale = cluster[0] * cluster[1] * cluster[2];
	} else {
		gpu_kernel_max_blocks_per_sm(function->gpu, desc, &count);
	}
	if ((uint64_t)desc->grid[0] * desc->grid[1] * desc->grid[2] > count * scale)
		return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
	return CUDA_SUCCESS;
}

static cu_result check_shape(const struct cu_function *function, const struct gpu_launch_desc *desc)
{
	const uint64_t *limits = function->handle.context->device->facts;
	uint32_t threads = desc->block[0] * desc->block[1] * desc->block[2];
	uint32_t max_threads = function->facts[GPU_KERNEL_MAX_THREADS_PER_BLOCK];
	uint32_t max_shared =
		function_get(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

	for (int axis = 0; axis < 3; axis++) {
		if (!desc->grid[axis] || desc->grid[axis] > limits[GPU_DEVICE_MAX_GRID_X + axis] ||
		    !desc->block[axis] || desc->block[axis] > limits[GPU_DEVICE_MAX_BLOCK_X + axis])
			return refuse(INVALID_VALUE,
				      "the grid or the block is zero or too large in %c",
				      'x' + axis);
	}
	if (threads > max_threads) {
		report_detail("the block has %u threads, beyond the limit of %u", threads,
			      max_threads);
		return threads <= limits[GPU_DEVICE_MAX_THREADS_PER_BLOCK] &&
				       threads * function->facts[GPU_KERNEL_REGISTERS_PER_THREAD] >
					       limits[GPU_DEVICE_REGISTERS_PER_SM] ?
			       CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES :
			       CUDA_ERROR_INVALID_VALUE;
	}
	if (desc->dynamic_shared_bytes > max_shared)
		return refuse(INVALID_VALUE,
			      "the function allows %u bytes of dynamic shared memory", max_shared);
	return CUDA_SUCCESS;
}

/* Arguments */

static cu_result read_extra(void **extra, const char **buffer_out, size_t *size_bytes_out)
{
	for (; (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
		if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
			*buffer_out = extra[1];
		else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && extra[1])
			*size_bytes_out = *(size_t *)extra[1];
		else
			return refuse(INVALID_VALUE, "the launch's extra list has a wrong entry");
	}
	return CUDA_SUCCESS;
}

static cu_result gather_args(struct gpu_launch_desc *desc, const struct cu_function *function,
			     const struct cu_kernel_params *params, struct launch_args *storage)
{
	uint32_t count = function->facts[GPU_KERNEL_PARAM_COUNT];
	size_t all_bytes = function->facts[GPU_KERNEL_PARAM_BYTES], given_bytes = 0;
	struct gpu_arg *args = storage->few;
	const char *buffer = NULL;
	cu_result ret = params->extra ? read_extra(params->extra, &buffer, &given_bytes) : 0;

	if (ret || !count)
		return ret;
	if (!params->args == !buffer)
		return refuse(INVALID_VALUE,
			      "a launch takes its arguments as a list or in a buffer");
	if (buffer && given_bytes > all_bytes)
		return refuse(LAUNCH_OUT_OF_RESOURCES, "the arguments take only %zu bytes",
			      all_bytes);
	/* As in CUDA, a buffer may stop short. */
	if (count > ARRAY_SIZE(storage->few) || (buffer && given_bytes < all_bytes)) {
		args = calloc(1, count * sizeof(*args) + all_bytes);
		storage->many = args;
		if (!args)
			return CUDA_ERROR_OUT_OF_MEMORY;
		buffer = buffer ? memcpy(args + count, buffer, given_bytes) : NULL;
	}
	for (uint32_t i = 0; i < count; i++) {
		args[i].value = buffer ? buffer + function->params[i].offset : params->args[i];
		args[i].size_bytes = function->params[i].size_bytes;
		if (!args[i].value)
			return refuse(INVALID_VALUE, "argument %u of the launch is null", i);
	}
	desc->args = args;
	desc->arg_count = count;
	return CUDA_SUCCESS;
}

cu_result launch_prepare(struct work *work, struct cu_context *context,
			 const struct cu_kernel_params *params,
			 const struct launch_options *options, struct launch_args *args)
{
	struct cu_function *function = params->function ?: (struct cu_function *)params->kernel;
	struct gpu_launch_desc *desc = &work->launch.desc;
	cu_result ret = function_find(&function, context);

	if (ret)
		return ret;
	work->type = CU_GRAPH_NODE_TYPE_KERNEL;
	work->context = function->handle.context;
	work->launch = (struct launch){ function, function->handle.id, *options };
	memcpy(desc->grid, params->shape.grid, sizeof(desc->grid));
	memcpy(desc->block, params->shape.block, sizeof(desc->block));
	desc->dynamic_shared_bytes = params->shape.shared_bytes;
	launch_apply_options(desc, function, options);

	ret = check_shape(function, desc);
	if (!ret && has_cluster(desc->cluster))
		ret = launch_check_cluster(function, desc);
	if (!ret && options->is_cooperative)
		ret = check_cooperative(function, desc);
	return ret ?: gather_args(desc, function, params, args);
}

/* The calls */

static cu_result launch(const struct cu_launch_config *config, struct cu_function *function,
			void **args, void **extra)
{
	struct cu_kernel_params params = { function, config->shape, args, extra };
	struct cu_stream *stream = config->stream;
	struct launch_options options = { 0 };
	cu_result ret = stream_find(&stream);
	struct launch_args storage;
	struct work work;

	if (ret)
		return ret;
	storage.many = NULL;
	ret = launch_read_attributes(&options, config);
	ret = ret ?: launch_prepare(&work, stream->handle.context, &params, &options, &storage);
	if (!ret && work.context != stream->handle.context)
		ret = refuse(INVALID_HANDLE,
			     "the function and the stream are of different contexts");
	if (!ret && work.launch.function->facts[GPU_KERNEL_NEEDS_CLUSTER] &&
	    !has_cluster(work.launch.desc.cluster))
		ret = refuse(INVALID_CLUSTER_SIZE, "the kernel needs a cluster");
	ret = ret ? capture_spoil(stream, ret) : stream_submit(stream, &work);
	free(storage.many);
	return ret;
}

cu_result cuLaunchKernelEx(const struct cu_launch_config *config, struct cu_function *function,
			   void **args, void **extra)
{
	return require(config) ?: launch(config, function, args, extra);
}

cu_result cuLaunchKernel(struct cu_function *function, unsigned int grid_x, unsigned int grid_y,
			 unsigned int grid_z, unsigned int block_x, unsigned int block_y,
			 unsigned int block_z, unsigned int shared_bytes, struct cu_stream *stream,
			 void **args, void **extra)
{
	struct cu_shape shape = { { grid_x, grid_y, grid_z },
				  { block_x, block_y, block_z },
				  shared_bytes };

	return launch(&(struct cu_launch_config){ shape, stream }, function, args, extra);
}

cu_result cuLaunchCooperativeKernel(struct cu_function *function, unsigned int grid_x,
				    unsigned int grid_y, unsigned int grid_z, unsigned int block_x,
				    unsigned int block_y, unsigned int block_z,
				    unsigned int shared_bytes, struct cu_stream *stream,
				    void **args)
{
	struct cu_shape shape = { { grid_x, grid_y, grid_z },
				  { block_x, block_y, block_z },
				  shared_bytes };
	struct cu_attribute cooperative = { CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.number = 1 };

	return launch(&(struct cu_launch_config){ shape, stream, &cooperative, 1 }, function, args,
		      NULL);
}
