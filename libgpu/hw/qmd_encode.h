/* SPDX-License-Identifier: MIT */
/*
 * The encoder of launch descriptors. Versions differ in where their fields lie, so each qmd_vN.c
 * has a constant layout, which the compiler folds into these functions. The values for clusters,
 * cooperative grids, priorities and latches were read from the descriptors that CUDA 13.0 writes for
 * GH100.
 */
#ifndef LIBGPU_HW_QMD_ENCODE_H
#define LIBGPU_HW_QMD_ENCODE_H

#include <assert.h>
#include <string.h>

#include "hw/chip.h"
#include "hw/launch.h"
#include "util/macros.h"

#define QMD_INLINE static inline __attribute__((always_inline))

#define QMD_GROUP_GANG 8
#define QMD_TYPE_GRID 2
#define QMD_TYPE_ADD_CLUSTERS 1
#define QMD_TYPE_ADD_GANG 2 /* all blocks are scheduled together */
#define QMD_RELEASE_TWO_WORDS 2
#define QMD_NEXT_REREAD 3 /* invalidate, copy and schedule */
#define QMD_NEXT_ADDRESS_UNIT 256
#define QMD_BARRIER_SYSTEM 1
#define QMD_BARRIER_GPU 3
#define QMD_BANK_SIZE_UNIT 16
#define QMD_PREFETCH_UNIT 256
#define QMD_PREFETCH_MIN_BYTES KIB
#define QMD_PREFETCH_MAX_BYTES (4 * KIB) /* measured: more gains nothing in a chain */

static_assert(PUSH_LAUNCH_ALIGN % QMD_NEXT_ADDRESS_UNIT == 0, "any launch can be linked to");

/* Each field's first bit, or zero if the version lacks it. Of several, that of the first. */
struct qmd_layout {
	uint8_t version;
	/* These four fields hold their values shifted right. */
	uint8_t code_shift;
	uint8_t bank_shift;
	uint8_t shared_shift;
	uint8_t local_shift;
	uint8_t bank_flags_stride; /* of bank_valid and bank_prefetch */
	uint8_t bank_invalidate_stride;

	uint16_t major_version;
	uint16_t sass_version;
	uint16_t type;
	uint16_t group;
	uint16_t global_caching;
	uint16_t no_call_limit;
	uint16_t sampler_by_header;
	uint16_t invalidate; /* texture headers, samplers, texture data, shader data */
	uint16_t barrier_at_end;

	uint16_t code_address;
	uint16_t code_prefetch_address;
	uint16_t code_prefetch_size;
	uint16_t registers;
	uint16_t block_barriers;
	uint16_t local_high_size;
	uint16_t shared_size;
	uint16_t min_shared_config;
	uint16_t max_shared_config;
	uint16_t target_shared_config;

	uint16_t grid;
	uint16_t block;
	uint16_t gang;
	uint16_t cluster;
	uint16_t cluster_multicast;
	uint16_t tpc_mask_valid;
	uint16_t tpc_disable_mask;

	uint16_t bank_valid;
	uint16_t bank_prefetch;
	uint16_t bank_invalidate;
	uint16_t bank_address;
	uint16_t bank_size;

	uint16_t release_enable;
	uint16_t release_size;
	uint16_t release_64_bit;
	uint16_t release_address;
	uint16_t release_payload;

	uint16_t next; /* enable, then 3 bits of action, then prefetch */
	uint16_t next_address;
	uint16_t task_chasing; /* in the same word as next */

	uint16_t latch_valid; /* to arrive at, then to wait on */
	uint16_t latch_ids; /* the same, of 32 bits each */
	uint16_t latch_invalidate; /* shader data, texture data */
	uint16_t hand_over;
};

/* Fields start as zero, and are set once. This one lies within a 64-bit word. */
QMD_INLINE void qmd_set(uint64_t *qmd, uint32_t first_bit, uint64_t value)
{
	if (first_bit)
		qmd[first_bit / 64] |= value << first_bit % 64;
}

/* This one may go on in the next. */
QMD_INLINE void qmd_set_wide(uint64_t *qmd, uint32_t first_bit, uint64_t value)
{
	qmd_set(qmd, first_bit, value);
	if (first_bit % 64)
		qmd[first_bit / 64 + 1] |= value >> (64 - first_bit % 64);
}

/* Measured: llama.cpp generates 1.5% faster. Its weights push its code out of the caches. */
QMD_INLINE void qmd_prefetch_code(const struct qmd_layout *at, uint64_t *qmd,
				  const struct hw_kernel *kernel)
{
	uint64_t start_va = kernel->code_va - (kernel->has_prologue ? LAUNCH_PROLOGUE_BYTES : 0);

	if (!at->code_prefetch_address || kernel->context->is_careful ||
	    kernel->code_bytes < QMD_PREFETCH_MIN_BYTES)
		return;
	qmd_set(qmd, at->code_prefetch_address, start_va / QMD_PREFETCH_UNIT);
	qmd_set(qmd, at->code_prefetch_size,
		min_u64(kernel->code_bytes, QMD_PREFETCH_MAX_BYTES) / QMD_PREFETCH_UNIT);
}

QMD_INLINE void qmd_prepare(const struct qmd_layout *at, uint64_t *qmd,
			    const struct hw_kernel *kernel)
{
	qmd_set(qmd, at->major_version, at->version);
	qmd_set(qmd, at->sass_version, kernel->context->chip->sass_version);
	qmd_set(qmd, at->global_caching, 1);
	qmd_set(qmd, at->no_call_limit, 1);
	qmd_set(qmd, at->sampler_by_header, 1);
	qmd_set(qmd, at->code_address, kernel->code_va >> at->code_shift);
	qmd_prefetch_code(at, qmd, kernel);
	qmd_set(qmd, at->registers, kernel->registers);
	qmd_set(qmd, at->block_barriers, kernel->barriers);
	/* Measured: this makes each small kernel of a chain 10% faster. */
	qmd_set(qmd, at->bank_prefetch, !kernel->context->is_careful);
	/* Measured: without both a kernel reads stale L1 data of the previous one. */
	qmd_set(qmd, at->invalidate + 2, 3);

	for (uint32_t i = 0; i < CONSTANT_BANKS; i++) {
		const struct hw_bank *bank = &kernel->banks[i];

		if (!bank->size_bytes)
			continue;
		qmd_set(qmd, at->bank_valid + at->bank_flags_stride * i, 1);
		qmd_set(qmd, at->bank_invalidate + at->bank_invalidate_stride * i, 1);
		qmd_set(qmd, at->bank_address + 64 * i, bank->va >> at->bank_shift);
		qmd_set(qmd, at->bank_size + 64 * i,
			align_up(bank->size_bytes, QMD_BANK_SIZE_UNIT) / QMD_BANK_SIZE_UNIT);
	}
}

/*
 * Overwrites two words and a byte, which hold no other field in use. Task chasing, which CUDA's
 * graphs use too, shortens the barrier between the kernels by 0.07 us.
 */
QMD_INLINE void qmd_link(const struct qmd_layout *at, void *qmd, uint64_t next_image_va,
			 bool hands_over)
{
	uint32_t flags = (1u | QMD_NEXT_REREAD << 1 | 1u << 4) << at->next % 32 |
			 (at->task_chasing ? 1u << at->task_chasing % 32 : 0);
	uint32_t address = next_image_va / QMD_NEXT_ADDRESS_UNIT;

	memcpy((uint32_t *)qmd + at->next / 32, &flags, sizeof(flags));
	memcpy((uint32_t *)qmd + at->next_address / 32, &address, sizeof(address));
	if (at->hand_over && hands_over)
		((uint8_t *)qmd)[at->hand_over / 8] = 1u << at->hand_over % 8;
}

/* A latch is named by its launch's address, which no other unfinished launch has. */
QMD_INLINE void qmd_set_latches(const struct qmd_layout *at, uint64_t *qmd,
				const struct hw_launch *launch)
{
	if (launch->has_latch) {
		qmd_set(qmd, at->latch_valid, 1);
		qmd_set(qmd, at->latch_ids, launch->image_va / QMD_NEXT_ADDRESS_UNIT);
	}
	if (launch->awaited_image_va) {
		qmd_set(qmd, at->latch_valid + 1, 1);
		qmd_set(qmd, at->latch_ids + 32, launch->awaited_image_va / QMD_NEXT_ADDRESS_UNIT);
		qmd_set(qmd, at->latch_invalidate, 3);
		qmd[at->code_address / 64] -= LAUNCH_PROLOGUE_BYTES;
	}
}

QMD_INLINE void qmd_set_clusters(const struct qmd_layout *at, uint64_t *qmd,
				 const struct hw_launch *launch)
{
	const struct chip *chip = launch->kernel->context->chip;

	for (uint32_t axis = 0; axis < 3; axis++)
		qmd_set(qmd, at->cluster + 8 * axis, launch->cluster[axis]);
	qmd_set(qmd, at->cluster_multicast, 1);
	/* A cluster runs within one GPC, so a larger one cannot use the lone TPCs. */
	if (at->tpc_mask_valid && launch_cluster_blocks(launch) > chip->sms_per_tpc) {
		qmd_set(qmd, at->tpc_mask_valid, 1);
		for (uint32_t i = 0; i < TPC_MASK_WORDS; i++)
			qmd_set(qmd, at->tpc_disable_mask + 64 * i, chip->lone_tpc_mask[i]);
	}
}

QMD_INLINE uint32_t qmd_group(const struct qmd_layout *at, const struct hw_launch *launch)
{
	static const uint8_t groups[LAUNCH_MAX_PRIORITY + 1] = { 63, 37, 11, 10, 9, 8 };

	if (at->gang && launch->cooperative)
		return QMD_GROUP_GANG;
	return groups[context_may_extrapolate(launch->kernel->context) ? launch->priority : 0];
}

/* With clusters, the grid is counted in clusters. A cooperative grid is a single gang. */
QMD_INLINE void qmd_set_grid(const struct qmd_layout *at, uint64_t *qmd,
			     const struct hw_launch *launch)
{
	bool is_gang = at->gang && launch->cooperative;
	uint32_t type = QMD_TYPE_GRID;

#pragma GCC unroll 3
	for (uint32_t axis = 0; axis < 3; axis++) {
		uint32_t size = launch_grid_in_clusters(launch, axis);

		qmd_set(qmd, at->block + 16 * axis, launch->block[axis]);
		qmd_set(qmd, at->grid + 32 * axis, is_gang ? 1 : size);
		qmd_set(qmd, at->gang + 16 * axis, is_gang ? size : 0);
	}
	if (at->cluster && launch->cluster[0]) {
		qmd_set_clusters(at, qmd, launch);
		type += QMD_TYPE_ADD_CLUSTERS;
	}
	qmd_set(qmd, at->type, is_gang ? type + QMD_TYPE_ADD_GANG : type);
	qmd_set(qmd, at->group, qmd_group(at, launch));
}

QMD_INLINE uint32_t qmd_shared_config(uint32_t split_bytes)
{
	return split_bytes / (4 * KIB) + 1;
}

QMD_INLINE uint32_t qmd_resident_blocks(const struct hw_launch *launch)
{
	uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
	uint32_t warps = align_up(threads, WARP_THREADS) / WARP_THREADS;

	return min_u64(launch->kernel->warps_per_sm / warps,
		       launch->kernel->context->chip->blocks_per_sm);
}

/* By default, request enough shared memory that it does not limit occupancy. */
QMD_INLINE void qmd_set_shared_memory(const struct qmd_layout *at, uint64_t *qmd,
				      const struct hw_launch *launch)
{
	const struct chip *chip = launch->kernel->context->chip;
	uint64_t block_bytes = launch_shared_bytes(launch);
	uint32_t carveout = launch->shared_carveout_bytes;
	uint64_t wanted_bytes = carveout ? max_u64(carveout, block_bytes) :
					   block_bytes * qmd_resident_blocks(launch);
	bool is_capped = carveout && context_may_extrapolate(launch->kernel->context);
	uint32_t config = qmd_shared_config(chip_shared_split_bytes(chip, wanted_bytes));

	qmd_set(qmd, at->shared_size, block_bytes >> at->shared_shift);
	qmd_set(qmd, at->min_shared_config, config);
	qmd_set(qmd, at->target_shared_config, config);
	qmd_set(qmd, at->max_shared_config,
		is_capped ? config : qmd_shared_config(chip->shared_bytes_per_sm));
}

QMD_INLINE void qmd_encode(const struct qmd_layout *at, uint64_t *restrict qmd,
			   const struct hw_launch *restrict launch)
{
	const struct release *release = &launch->release;
	bool is_careful = launch->kernel->context->is_careful;

	qmd_set_grid(at, qmd, launch);
	qmd_set_shared_memory(at, qmd, launch);
	qmd_set(qmd, at->bank_address, launch_bank0_va(launch) >> at->bank_shift);
	qmd_set(qmd, at->local_high_size, launch->local_bytes_per_thread >> at->local_shift);
	/* So the CPU can write a texture into the pools, with no command. */
	qmd_set(qmd, at->invalidate, launch->has_no_textures && !is_careful ? 0 : 3);

	/* Measured: without a barrier, while other streams run, later work can miss a write. */
	qmd_set(qmd, at->barrier_at_end,
		release->for_cpu || is_careful ? QMD_BARRIER_SYSTEM : QMD_BARRIER_GPU);
	if (release->va) {
		qmd_set(qmd, at->release_enable, 1);
		qmd_set(qmd, at->release_size, QMD_RELEASE_TWO_WORDS);
		qmd_set(qmd, at->release_64_bit, 1);
		qmd_set_wide(qmd, at->release_address, release->va);
		qmd_set_wide(qmd, at->release_payload, release->value);
	}
	if (at->latch_valid)
		qmd_set_latches(at, qmd, launch);
	if (launch->next_image_va)
		qmd_link(at, qmd, launch->next_image_va, launch->hands_over);
}

/* Defines a struct qmd_format. Bank 0 follows the descriptor, at an address that it can hold. */
#define QMD_DEFINE_FORMAT(name, layout, bytes)                                                 \
	static void name##_prepare(void *qmd, const struct hw_kernel *kernel)                  \
	{                                                                                      \
		qmd_prepare(layout, qmd, kernel);                                              \
	}                                                                                      \
	static void name##_encode(void *restrict qmd, const struct hw_launch *restrict launch) \
	{                                                                                      \
		qmd_encode(layout, qmd, launch);                                               \
	}                                                                                      \
	static void name##_link(void *qmd, uint64_t next_image_va, bool hands_over)            \
	{                                                                                      \
		qmd_link(layout, qmd, next_image_va, hands_over);                              \
	}                                                                                      \
	const struct qmd_format name = { bytes, name##_prepare, name##_encode, name##_link }

#endif
