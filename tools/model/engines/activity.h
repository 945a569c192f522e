/* SPDX-License-Identifier: MIT */
#ifndef MODEL_ENGINES_ACTIVITY_H
#define MODEL_ENGINES_ACTIVITY_H

#include "model/engines/util.h"

#define MIN_POLL_NS 10000
#define MAX_POLL_NS 1000000
#define POLLS_PER_DOUBLING 4
#define SLEEP_NS 100000

/* What an engine did with its turn, in rising order of how soon it wants the next. */
enum activity {
	ACTIVITY_IDLE,
	ACTIVITY_POLLING, /* it waits, perhaps for the CPU to write a semaphore */
	ACTIVITY_SLEEPING, /* its kernels are in nanosleep */
	ACTIVITY_BUSY,
};

static inline enum activity busier(enum activity a, enum activity b)
{
	return a > b ? a : b;
}

/*
 * How long polling or sleeping engines can rest, as a deadline. The CPU rings no doorbell for a
 * semaphore, so polling starts fast and backs off while nothing happens.
 */
static inline uint64_t rest_until_ns(enum activity activity, uint64_t *quiet_since_ns)
{
	uint64_t now_ns = gpu_time_ns();

	if (!*quiet_since_ns)
		*quiet_since_ns = now_ns;
	if (activity == ACTIVITY_SLEEPING)
		return now_ns + SLEEP_NS;
	return now_ns +
	       smaller(MIN_POLL_NS + (now_ns - *quiet_since_ns) / POLLS_PER_DOUBLING, MAX_POLL_NS);
}

#endif
