// SPDX-License-Identifier: MIT
/*
 * The start of constant bank 0, where sm_90 code finds its launch values. NVIDIA does not publish
 * the layout: it was measured, by a kernel that copied its own bank out under CUDA 13.0.
 */
#include <string.h>

#include "hw/chip.h"
#include "hw/launch.h"
#include "util/macros.h"

#define BANK0_BLOCK 0x000 /* x, y, z */
#define BANK0_GRID 0x00c /* x, y, z */
#define BANK0_SHARED_WINDOW 0x018
#define BANK0_LOCAL_WINDOW 0x020
#define BANK0_STACK_TOP 0x028
#define BANK0_DYNAMIC_SHARED_BYTES 0x02c
#define BANK0_GRID_ID 0x030
#define BANK0_GRID_BARRIER_HIGH 0x044
#define BANK0_GRID_BARRIER_LOW 0x048
#define BANK0_RESERVED_SHARED_USED 0x068 /* %reserved_smem_offset_end */
#define BANK0_OWN_ADDRESS 0x0c0
#define BANK0_VARIABLES_ADDRESS 0x0d0
#define BANK0_SM_COUNT 0x10c
#define BANK0_IS_COOPERATIVE 0x110
#define BANK0_RESERVED_SHARED_BYTES 0x114
#define BANK0_KERNEL_ADDRESS 0x118
#define BANK0_SHARED_END 0x13c
#define BANK0_HAS_CLUSTERS 0x140
#define BANK0_CLUSTER_SIZE 0x144 /* x, y, z */
#define BANK0_CLUSTER_SIZE_INVERSE 0x150 /* x, y, z, as floats */
#define BANK0_GRID_IN_CLUSTERS 0x15c /* x, y, z */
#define BANK0_CLUSTER_SHARED_BYTES 0x16c /* of the shared window: 16 MiB a block */
#define BANK0_SHARED_WINDOW_HIGH 0x174
#define BANK0_BLOCKS_PER_CLUSTER 0x188
#define BANK0_PARAMS_ADDRESS 0x198
#define BANK0_PARAMS_END_ADDRESS 0x1a0
#define BANK0_HEADER_BYTES 0x210

#define RESERVED_SHARED_USED_BYTES 0x120

/* A table, because a division at run time would depend on the program's rounding mode. */
static const float inverses[] = {
	0,	   1,	      1.0f / 2,	 1.0f / 3,  1.0f / 4,  1.0f / 5,
	1.0f / 6,  1.0f / 7,  1.0f / 8,	 1.0f / 9,  1.0f / 10, 1.0f / 11,
	1.0f / 12, 1.0f / 13, 1.0f / 14, 1.0f / 15, 1.0f / 16,
};

static inline void set32(uint32_t *bank, uint32_t offset, uint32_t value)
{
	bank[offset / 4] = value;
}

static inline void set64(uint32_t *bank, uint32_t offset, uint64_t value)
{
	set32(bank, offset, lower_32_bits(value));
	set32(bank, offset + 4, upper_32_bits(value));
}

static inline void set_cluster(uint32_t *bank, const uint32_t size[3])
{
	for (uint32_t axis = 0; axis < 3; axis++) {
		set32(bank, BANK0_CLUSTER_SIZE + 4 * axis, size[axis]);
		memcpy(&bank[BANK0_CLUSTER_SIZE_INVERSE / 4 + axis], &inverses[size[axis]],
		       sizeof(float));
	}
	set32(bank, BANK0_BLOCKS_PER_CLUSTER, size[0] * size[1] * size[2]);
}

static void bank0_sm90_prepare(void *out, const struct hw_kernel *kernel)
{
	const struct hw_context *context = kernel->context;
	uint32_t *bank = out;

	set_cluster(bank, (uint32_t[]){ 1, 1, 1 });
	set32(bank, BANK0_CLUSTER_SHARED_BYTES, 16 * MIB);
	set32(bank, BANK0_SM_COUNT, context->sm_count);

	set64(bank, BANK0_SHARED_WINDOW, context->shared_window_va);
	set32(bank, BANK0_SHARED_WINDOW_HIGH, upper_32_bits(context->shared_window_va));
	set32(bank, BANK0_RESERVED_SHARED_BYTES, context->chip->reserved_shared_bytes);
	set32(bank, BANK0_RESERVED_SHARED_USED, RESERVED_SHARED_USED_BYTES);
	set64(bank, BANK0_LOCAL_WINDOW, context->local_window_va);
	set32(bank, BANK0_STACK_TOP, context->chip->stack_top);

	set64(bank, BANK0_KERNEL_ADDRESS, kernel->code_va);
	set64(bank, BANK0_VARIABLES_ADDRESS, kernel->banks[BANK_VARIABLES].va);
}

static void set_shape(uint32_t *bank, const struct hw_launch *launch)
{
#pragma GCC unroll 3
	for (uint32_t axis = 0; axis < 3; axis++) {
		set32(bank, BANK0_BLOCK + 4 * axis, launch->block[axis]);
		set32(bank, BANK0_GRID + 4 * axis, launch->grid[axis]);
		set32(bank, BANK0_GRID_IN_CLUSTERS + 4 * axis,
		      launch_grid_in_clusters(launch, axis));
	}
	if (launch->cluster[0]) {
		set32(bank, BANK0_HAS_CLUSTERS, 1);
		set_cluster(bank, launch->cluster);
	}
	if (launch->cooperative) {
		set32(bank, BANK0_IS_COOPERATIVE, 1);
		set32(bank, BANK0_GRID_BARRIER_HIGH, upper_32_bits(launch_barrier_va(launch)));
		set32(bank, BANK0_GRID_BARRIER_LOW, lower_32_bits(launch_barrier_va(launch)));
	}
}

static void bank0_sm90_encode(void *restrict out, const struct hw_launch *restrict launch)
{
	const struct hw_kernel *kernel = launch->kernel;
	uint64_t own_va = launch_bank0_va(launch);
	uint64_t params_va = own_va + kernel->param_offset;
	uint32_t *bank = out;

	set_shape(bank, launch);
	set64(bank, BANK0_GRID_ID, launch->grid_id);
	set32(bank, BANK0_DYNAMIC_SHARED_BYTES, launch->dynamic_shared_bytes);
	set32(bank, BANK0_SHARED_END, kernel->shared_bytes + launch->dynamic_shared_bytes);
	set64(bank, BANK0_OWN_ADDRESS, own_va);
	set64(bank, BANK0_PARAMS_ADDRESS, params_va);
	set64(bank, BANK0_PARAMS_END_ADDRESS, params_va + kernel->param_bytes);
}

const struct bank0_format bank0_sm90 = {
	.header_bytes = BANK0_HEADER_BYTES,
	.prepare = bank0_sm90_prepare,
	.encode = bank0_sm90_encode,
};
