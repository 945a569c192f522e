// SPDX-License-Identifier: MIT
/* After a change, run "make cubins" and commit the fatbin too. */
/* Each kernel adds to a sum as the one in kernel.cu does, by way of one feature. */
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/ptx>
#include <stdint.h>
#include <stdio.h>

#include "workloads.h"

extern "C" {

__constant__ uint32_t constant_amount;

__global__ void add_constant(uint32_t *sum)
{
	*sum += constant_amount;
}

__global__ void add_argument(uint32_t *sum, uint32_t index, const __grid_constant__ amounts list)
{
	*sum += list.values[index];
}

__global__ void add_by_stack(uint32_t *sum, uint32_t amount)
{
	volatile uint32_t amounts[STACK_WORDS];

	amounts[amount % STACK_WORDS] = amount;
	*sum += amounts[amount % STACK_WORDS];
}

__global__ void add_by_heap(uint32_t *sum, uint32_t amount)
{
	volatile uint32_t *word = (uint32_t *)malloc(sizeof(amount));

	*word = amount;
	*sum += *word;
	free((void *)word);
}

__global__ void add_and_print(uint32_t *sum, uint32_t amount)
{
	printf(SUM_FORMAT, *sum += amount);
}

__global__ void add_texel(uint32_t *sum, cudaSurfaceObject_t surface)
{
	*sum += surf2Dread<uint32_t>(surface, 0, 0);
}

#if __CUDA_ARCH__ >= 900
/* The first block reads the amount from the last one's shared memory. */
__global__ void add_in_cluster(uint32_t *sum, uint32_t amount)
{
	auto cluster = cooperative_groups::this_cluster();
	__shared__ uint32_t word;

	word = cluster.block_rank() ? amount : 0;
	cluster.sync();
	if (!cluster.block_rank())
		*sum += *cluster.map_shared_rank(&word, CLUSTER_BLOCKS - 1);
	cluster.sync();
}

__global__ void add_dependent(uint32_t *sum, uint32_t amount)
{
	cudaTriggerProgrammaticLaunchCompletion();
	cudaGridDependencySynchronize();
	*sum += amount;
}

__global__ void add_tile(uint32_t *sum, const __grid_constant__ CUtensorMap map)
{
	namespace ptx = cuda::ptx;
	__shared__ alignas(128) uint32_t tile[TILE_HALVES * TILE_HALVES / 2];
	__shared__ uint64_t barrier;
	const int32_t origin[2] = {};

	ptx::mbarrier_init(&barrier, 1);
	ptx::fence_proxy_async();
	ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
				       &barrier, sizeof(tile));
	ptx::cp_async_bulk_tensor(ptx::space_shared, ptx::space_global, tile, &map, origin,
				  &barrier);
	while (!ptx::mbarrier_try_wait_parity(&barrier, 0))
		continue;
	*sum += tile[TILE_HALVES * TILE_HALVES / 2 - 1];
}
#endif
}
