/* SPDX-License-Identifier: MIT */
/* Definitions that linkage.cu shares with its tests. It is both C and CUDA. */
#ifndef TESTS_KERNELS_LINKAGE_H
#define TESTS_KERNELS_LINKAGE_H

#include "kernels.h"

#define LINKAGE_THREADS 64
#define LINKAGE_FORMAT "linked %u\n"
#define FAR_VARIABLE_VALUE 0x1234u
#define FAR_CONSTANT_VALUE 0x5678u
#define DESCENT_FRAME_WORDS 8
#define LARGEST_PARAM_BYTES 32764

/* With one pointer before it, this fills the list of parameters. */
struct largest_param {
	uint32_t words[(LARGEST_PARAM_BYTES - sizeof(uint64_t)) / sizeof(uint32_t)];
};

/* Its cases differ enough for the compiler to make a table of jumps. */
SHARED_FUNCTION uint32_t choose_case(uint32_t x, volatile uint32_t *side)
{
	switch (x % 8) {
	case 0:
		return x * 7 + *side;
	case 1:
		return *side / (x | 1);
	case 2:
		*side = x;
		return 3;
	case 3:
		return x ^ *side >> 3;
	case 4:
		*side += x;
		return *side;
	case 5:
		return *side * *side;
	case 6:
		return *side - x;
	default:
		*side = 5;
		return ~x;
	}
}

#endif
