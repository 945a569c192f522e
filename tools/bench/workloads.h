/* SPDX-License-Identifier: MIT */
/* The shapes that the kernels are written for. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#define GEMM_TILE 128
#define GEMM_TILE_DEPTH 8
#define GEMM_THREADS 256

#define DECODE_THREADS 128
#define DECODE_ROWS_PER_BLOCK (DECODE_THREADS / 32)
#define DECODE_HEAD_WIDTH 64
/* A thread of the attention kernel scores one position. */
#define DECODE_MAX_POSITIONS 256
#define DECODE_NORM_EPSILON 1e-5f

#define BLUR_TILE 16
#define BLUR_SAMPLES 16
#define BLUR_STEP 0.25f

#define AMOUNTS 512
#define STACK_WORDS 64
#define CLUSTER_BLOCKS 2
#define TILE_HALVES 16
#define SUM_FORMAT "The sum is %u.\n"

struct amounts {
	unsigned int values[AMOUNTS];
};

#endif
