/* SPDX-License-Identifier: MIT */
/* Everything that differs from one chip to the next. */
#ifndef LIBGPU_HW_CHIP_H
#define LIBGPU_HW_CHIP_H

#include <stdint.h>

#include "hw/launch.h"

#define WARP_THREADS 32

struct chip {
	uint32_t id; /* architecture | implementation */
	const char *name;
	uint32_t sm_version; /* 90 for sm_90 */

	uint32_t usermode_class;
	uint32_t channel_class;
	uint32_t compute_class;
	uint32_t copy_class;

	uint32_t sms_per_tpc;
	uint32_t cores_per_sm;
	uint32_t warps_per_sm;
	uint32_t blocks_per_sm;
	uint32_t registers_per_sm;
	uint32_t l1_bytes_per_sm;
	uint32_t shared_bytes_per_sm;
	const uint8_t *shared_splits_kib; /* of L1; ascending, up to all of the above */
	uint32_t reserved_shared_bytes; /* at the start of each block's */
	uint32_t stack_top; /* in the 16 MiB local window; the bytes above it are reserved */

	uint32_t max_threads_per_block;
	uint32_t max_block[3];
	uint32_t max_grid[3];
	uint32_t max_cluster_blocks;
	uint32_t max_local_bytes;
	uint32_t max_param_bytes;

	uint32_t bank0_header_bytes; /* parameters follow */
	void (*prepare_bank0)(void *bank0, const struct hw_kernel *kernel);
	void (*encode_bank0)(void *bank0, const struct hw_launch *launch);
	void (*prepare_qmd)(void *qmd, const struct hw_kernel *kernel);
	void (*encode_qmd)(void *qmd, const struct hw_launch *launch);
	void (*link_qmd)(void *qmd, uint64_t next_image_va);
};

/* Fails with -ENOTSUP, naming the chip and the product, for one that has no table. */
int chip_find(uint32_t id, const char *product, const struct chip **chip_out);

/* How many warps of a kernel fit in one SM's registers. */
uint32_t chip_warps_by_registers(const struct chip *chip, uint32_t registers_per_thread);

/* The least that an SM offers of shared memory that holds this much, or else the most. */
uint32_t chip_shared_split_bytes(const struct chip *chip, uint64_t bytes);

/* What the local memory pool must give each thread for a stack, and each TPC for that. */
uint32_t chip_local_bytes_per_thread(const struct chip *chip, uint32_t stack_bytes);
uint64_t chip_local_bytes_per_tpc(const struct chip *chip, uint32_t bytes_per_thread);

#endif
