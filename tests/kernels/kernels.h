/* SPDX-License-Identifier: MIT */
/* Definitions that the test kernels share with their tests. It is both C and CUDA. */
#ifndef TESTS_KERNELS_H
#define TESTS_KERNELS_H

#include <stdint.h>

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define SHARED_FUNCTION static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define SHARED_FUNCTION static inline
#define UNROLLED
#define ROLLED
#endif

#define MATMUL_TILE 16
#define HISTOGRAM_BINS 256
#define STATIC_SHARED_LIMIT_BYTES 49152 /* nvcc allows no more */
#define MIXED_STATIC_SHARED_BYTES 4000
#define BOUNDED_BLOCK_THREADS 96
#define LOCAL_SMALL_WORDS 128
#define LOCAL_LARGE_WORDS 1024
#define CHURN_VALUES 80
#define PARAM_BLOCK_WORDS 1000
#define TABLE_WORDS 8
#define TABLE_INITIALIZER                  \
	{                                  \
		2, 3, 5, 7, 11, 13, 17, 19 \
	}
#define TABLE_POINTER_INDEX 3
#define WEIGHTS_INITIALIZER                            \
	{                                              \
		100, 200, 300, 400, 500, 600, 700, 800 \
	}
#define TWIN_A_SALT 0x1a2b3c4du
#define TWIN_B_SALT 0x5e6f7081u

enum gate_state {
	GATE_UNREACHED,
	GATE_HOLDING,
	GATE_PASSED,
	GATE_GAVE_UP
};

/* In pinned memory. A kernel waits here until @open is set, or for @limit_ns at most. */
struct gate {
	uint32_t open;
	uint32_t state;
	uint64_t limit_ns;
};

/* A thread's indices and dimensions. */
struct place {
	uint32_t thread[3];
	uint32_t block[3];
	uint32_t block_size[3];
	uint32_t grid_size[3];
};

/* Where echo_params() puts its arguments. */
struct echo {
	uint64_t u64;
	double f64;
	float f32;
	uint16_t u16;
	uint8_t first_u8;
	uint8_t last_u8;
};

struct param_block {
	uint32_t words[PARAM_BLOCK_WORDS];
};

/* A hash step. A chain of them shows a step that is missing, repeated or out of order. */
SHARED_FUNCTION uint32_t mix(uint32_t state, uint32_t value)
{
	state = (state ^ value) * 0x9e3779b1u;
	return state ^ (state >> 15);
}

/* Keeps CHURN_VALUES values live at once: in registers if they fit, else spilled. */
SHARED_FUNCTION uint32_t churn(uint32_t seed, uint32_t rounds)
{
	uint32_t values[CHURN_VALUES];

	UNROLLED
	for (int i = 0; i < CHURN_VALUES; i++)
		values[i] = seed * (2 * i + 1);
	ROLLED
	for (uint32_t round = 0; round < rounds; round++) {
		UNROLLED
		for (int i = 0; i < CHURN_VALUES; i++)
			values[i] = values[i] * 0x9e3779b1u + values[(i + 37) % CHURN_VALUES];
	}
	UNROLLED
	for (int i = 0; i < CHURN_VALUES; i++)
		seed = seed * 31 + values[i];
	return seed;
}

SHARED_FUNCTION void walk_prepare(uint32_t *table, uint32_t words, uint32_t seed)
{
	ROLLED
	for (uint32_t i = 0; i < words; i++)
		table[i] = mix(seed, i);
}

/* Reads every word, from a start known only at run time, so @table cannot live in registers. */
SHARED_FUNCTION uint32_t walk(const uint32_t *table, uint32_t power_of_two_words, uint32_t seed)
{
	uint32_t hash = 0;

	ROLLED
	for (uint32_t i = 0; i < power_of_two_words; i++)
		hash = mix(hash, table[(seed + i) & (power_of_two_words - 1)]);
	return hash;
}

#endif
