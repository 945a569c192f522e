// SPDX-License-Identifier: MIT
#include <string.h>

#include "cuda/driver/module/launch_config.h"

static uint32_t max_shared_bytes(const struct cu_function *function)
{
	return function_get(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

static int blocks_per_sm(const struct cu_function *function, int threads, size_t shared_bytes)
{
	struct gpu_launch_desc desc = { .block = { threads, 1, 1 },
					.dynamic_shared_bytes = shared_bytes };
	uint32_t blocks = 0;

	launch_apply_options(&desc, function, &(struct launch_options){ 0 });
	if (shared_bytes <= max_shared_bytes(function))
		gpu_kernel_max_blocks_per_sm(function->gpu, &desc, &blocks);
	return blocks;
}

/* The only flag applies to Maxwell, so it is ignored. */
static cu_result find_and_check(struct cu_function **function, unsigned int flags)
{
	cu_result ret = function_find(function, NULL);

	return ret ?: require(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
}

cu_result cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks_out,
							       struct cu_function *function,
							       int threads, size_t shared_bytes,
							       unsigned int flags)
{
	cu_result ret = find_and_check(&function, flags) ?: require(blocks_out && threads > 0);

	if (!ret)
		*blocks_out = blocks_per_sm(function, threads, shared_bytes);
	return ret;
}

cu_result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks_out, struct cu_function *function,
						      int threads, size_t shared_bytes)
{
	return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks_out, function, threads,
								    shared_bytes, 0);
}

/* The largest of the blocks that keep the most threads on an SM. */
cu_result cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid_out, int *threads_out,
						    struct cu_function *function,
						    size_t (*shared_bytes_for)(int threads),
						    size_t shared_bytes, int max_threads,
						    unsigned int flags)
{
	cu_result ret = find_and_check(&function, flags) ?:
				require(grid_out && threads_out && max_threads >= 0);
	int best_blocks = 0, best_threads = 0, threads, warp;
	const uint64_t *device;

	if (ret)
		return ret;
	device = function->handle.context->device->attributes;
	warp = device[GPU_DEVICE_WARP_THREADS];
	threads = min_u64(max_threads ?: INT_MAX,
			  function->attributes[GPU_KERNEL_MAX_THREADS_PER_BLOCK]);
	for (; threads > 0; threads = align_down(threads - 1, warp)) {
		int blocks =
			blocks_per_sm(function, threads,
				      shared_bytes_for ? shared_bytes_for(threads) : shared_bytes);

		if (blocks * threads > best_blocks * best_threads) {
			best_blocks = blocks;
			best_threads = threads;
		}
	}
	*grid_out = best_blocks * device[GPU_DEVICE_SM_COUNT];
	*threads_out = best_threads;
	return CUDA_SUCCESS;
}

cu_result cuOccupancyMaxPotentialBlockSize(int *grid_out, int *threads_out,
					   struct cu_function *function,
					   size_t (*shared_bytes_for)(int threads),
					   size_t shared_bytes, int max_threads)
{
	return cuOccupancyMaxPotentialBlockSizeWithFlags(
		grid_out, threads_out, function, shared_bytes_for, shared_bytes, max_threads, 0);
}

cu_result cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes_out,
						  struct cu_function *function, int blocks,
						  int threads)
{
	cu_result ret = find_and_check(&function, 0) ?:
				require(shared_bytes_out && blocks > 0 && threads > 0);
	size_t fits = 0, too_much;

	ret = ret ?: require(blocks_per_sm(function, threads, 0) >= blocks);
	if (ret)
		return ret;
	for (too_much = max_shared_bytes(function) + 1; too_much - fits > 1;) {
		size_t middle = (fits + too_much) / 2;

		if (blocks_per_sm(function, threads, middle) >= blocks)
			fits = middle;
		else
			too_much = middle;
	}
	*shared_bytes_out = fits;
	return CUDA_SUCCESS;
}

/* Clusters */

/* NULL for a default stream, which is the current context's. */
static struct cu_context *context_of_stream(const struct cu_stream *stream)
{
	if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD ||
	    !handle_is(stream, HANDLE_STREAM))
		return NULL;
	return ((const struct handle *)stream)->context;
}

static cu_result read_config(struct gpu_launch_desc *desc, struct cu_function **function,
			     const struct cu_launch_config *config, const int *result)
{
	struct launch_options options = { 0 };
	cu_result ret = driver_check() ?: require(config && result);

	ret = ret ?: function_find(function, context_of_stream(config->stream));
	for (int axis = 0; axis < 3 && !ret; axis++)
		ret = require(config->shape.grid[axis] && config->shape.block[axis]);
	ret = ret ?: launch_read_attributes(&options, config);
	if (ret)
		return ret;
	memcpy(desc->grid, config->shape.grid, sizeof(desc->grid));
	memcpy(desc->block, config->shape.block, sizeof(desc->block));
	desc->dynamic_shared_bytes = config->shape.shared_bytes;
	launch_apply_options(desc, *function, &options);
	return CUDA_SUCCESS;
}

static int count_clusters(const struct cu_function *function, const struct gpu_launch_desc *desc)
{
	uint32_t clusters = 0;

	if (desc->dynamic_shared_bytes <= max_shared_bytes(function))
		gpu_kernel_max_clusters(function->gpu, desc, &clusters);
	return clusters;
}

cu_result cuOccupancyMaxActiveClusters(int *clusters_out, struct cu_function *function,
				       const struct cu_launch_config *config)
{
	struct gpu_launch_desc desc = { 0 };
	cu_result ret = read_config(&desc, &function, config, clusters_out);

	/* With no cluster, NVIDIA's library answers zero, although its manual promises an error. */
	if (!ret && has_cluster(desc.cluster))
		ret = launch_check_cluster(function, &desc);
	if (!ret)
		*clusters_out = count_clusters(function, &desc);
	return ret;
}

cu_result cuOccupancyMaxPotentialClusterSize(int *blocks_out, struct cu_function *function,
					     const struct cu_launch_config *config)
{
	struct gpu_launch_desc desc = { 0 };
	cu_result ret = read_config(&desc, &function, config, blocks_out);

	if (!ret && desc.cluster[0])
		ret = launch_check_cluster(function, &desc);
	if (ret)
		return ret;
	if (!function_get(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)) {
		memcpy(desc.cluster, (uint32_t[]){ function_max_cluster_blocks(function), 1, 1 },
		       sizeof(desc.cluster));
		while (desc.cluster[0] && !count_clusters(function, &desc))
			desc.cluster[0]--;
	}
	*blocks_out = desc.cluster[0] * desc.cluster[1] * desc.cluster[2];
	return CUDA_SUCCESS;
}
