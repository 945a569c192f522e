/* SPDX-License-Identifier: MIT */
#ifndef MODEL_ENGINES_UTIL_H
#define MODEL_ENGINES_UTIL_H

#include <stdint.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_SECOND 1000000000ull

/* A field of a 32-bit word is named by its mask. */
#define FIELD(high, low) ((UINT32_MAX >> (31 - (high))) & (UINT32_MAX << (low)))
#define FLAG(bit) FIELD(bit, bit)
#define WHOLE_WORD UINT32_MAX

static inline uint32_t field_get(uint32_t word, uint32_t field)
{
	return (word & field) >> __builtin_ctz(field);
}

static inline uint64_t join_words(uint32_t upper, uint32_t lower)
{
	return (uint64_t)upper << 32 | lower;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t round_up_to(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit * unit;
}

/* Assumed: the GPU's clock is the CPU's monotonic one. */
static inline uint64_t gpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_nsec + now.tv_sec * NS_PER_SECOND;
}

/* A number below @bound, from a linear congruential generator with Knuth's MMIX constants. */
static inline uint32_t choose_below(uint64_t *state, uint32_t bound)
{
	*state = *state * 6364136223846793005ull + 1442695040888963407ull;
	return (*state >> 32) * bound >> 32;
}

#endif
