/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CUDA_BLAS_TUNED_PLAN_H
#define LIBGPU_CUDA_BLAS_TUNED_PLAN_H

#include "cuda/blas/launch.h"
#include "cuda/blas/tuned/args.h"

#define MAX_CLUSTER_BLOCKS 8

enum family {
	FAMILY_WGMMA,
	FAMILY_MMA,
	FAMILY_FMA,
	FAMILY_SKINNY,
};

/* All that the choice of a plan depends on. It has no padding, so memcmp() compares two. */
struct problem {
	uint32_t m, n, k, batches;
	uint32_t sm_count;
	uint32_t clusters[MAX_CLUSTER_BLOCKS]; /* how many fit at once, of 1 block, of 2... */
	uint32_t shared_bytes; /* for a block */
	uint8_t family;
	uint8_t finish;
	uint8_t element_bytes, d_element_bytes;
	bool is_a_transposed, is_b_transposed;
	bool is_fp8, can_split;
};

struct plan {
	uint32_t rows, columns; /* of a block's tile */
	uint32_t cluster_m, cluster_n, cluster_k;
	uint32_t splits; /* that meet in scratch memory */
};

/* The plan that should be fastest. It depends on nothing else, so results repeat. */
struct plan plan_choose(const struct problem *problem);

/* The elements of k in a step. */
uint32_t plan_step(const struct problem *problem);
/* How many of wgmma.cu's fit in shared memory, beside two slots for each group. */
uint32_t plan_stages(const struct problem *problem, const struct plan *plan);
struct tiling plan_tiling(const struct problem *problem, const struct plan *plan);

double plan_cost(const struct problem *problem, const struct plan *plan, const struct tiling *t);

static inline double plan_scratch_bytes(const struct problem *problem, const struct plan *plan)
{
	return (double)problem->m * problem->n * problem->batches * plan->splits * sizeof(float);
}

#endif
