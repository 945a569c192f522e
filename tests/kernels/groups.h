/* SPDX-License-Identifier: MIT */
/* Definitions that groups.cu shares with its tests. */
#ifndef TESTS_KERNELS_GROUPS_H
#define TESTS_KERNELS_GROUPS_H

#include "kernels.h"

#define FIXED_CLUSTER_X 2
#define FIXED_CLUSTER_Y 2
#define FIXED_CLUSTER_Z 1
#define BOUNDED_CLUSTER_BLOCKS 4
#define MANY_REGISTERS 104
#define MANY_BARRIERS 7

/* A block's special registers. */
struct cluster_view {
	uint32_t cluster[3];
	uint32_t clusters[3];
	uint32_t block[3]; /* within the cluster */
	uint32_t blocks[3];
	uint32_t rank;
	uint32_t ranks;
	uint32_t is_explicit;
};

/* What a thread of cluster_exchange() got from other blocks. */
struct exchange {
	uint32_t loaded; /* from the next rank */
	uint32_t stored; /* by the rank before */
	uint32_t sum; /* of this thread's values in all ranks, added up in rank 0 */
};

enum residency_verdict {
	RESIDENCY_PENDING,
	RESIDENCY_ALL,
	RESIDENCY_TIMED_OUT
};

/* Checks in bounded time whether all blocks run at once, before they wait for each other. */
struct residency_check {
	uint64_t limit_ns;
	uint32_t present;
	uint32_t verdict;
};

#endif
