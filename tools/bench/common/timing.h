/* SPDX-License-Identifier: MIT */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stddef.h>
#include <stdint.h>

struct sample {
	uint64_t amount; /* nanoseconds, or bytes of memory */
	uint64_t cpu_ns; /* of all threads */
};

uint64_t now_ns(void);
struct sample stopwatch_start(void);
struct sample stopwatch_stop(struct sample started);

/* Leaves the values sorted. */
double median(double *values, size_t count);

#endif
