// SPDX-License-Identifier: MIT
#include <time.h>

#include "bench/common/timing.h"
#include "common/cli.h"

static uint64_t read_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

uint64_t now_ns(void)
{
	return read_clock_ns(CLOCK_MONOTONIC);
}

/* The CPU clock takes a system call, which stays outside the time measured. */
struct sample stopwatch_start(void)
{
	uint64_t cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	return (struct sample){ now_ns(), cpu_ns };
}

struct sample stopwatch_stop(struct sample started)
{
	uint64_t elapsed_ns = now_ns() - started.amount;

	return (struct sample){ elapsed_ns,
				read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - started.cpu_ns };
}

static int compare_values(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	return values[count / 2];
}
