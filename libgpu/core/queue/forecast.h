/* SPDX-License-Identifier: MIT */
/*
 * Programs repeat themselves: so many commands, and then a wait or an event. Once two such runs have
 * had the same length, the last command of the next is signalled by itself. That spares the fence,
 * which takes microseconds and ends a chain. A wrong guess costs only time, so no lock guards this.
 */
#ifndef LIBGPU_CORE_QUEUE_FORECAST_H
#define LIBGPU_CORE_QUEUE_FORECAST_H

#include <stdatomic.h>
#include <stdint.h>

struct forecast {
	_Atomic uint64_t run_start; /* the signalled point that was last asked for */
	_Atomic uint64_t run_length;
	_Atomic uint64_t point; /* that will be asked for next; zero if unknown */
};

static inline uint64_t forecast_point(const struct forecast *forecast)
{
	return atomic_load_explicit(&forecast->point, memory_order_relaxed);
}

static inline void forecast_cancel(struct forecast *forecast)
{
	atomic_store_explicit(&forecast->point, 0, memory_order_relaxed);
}

/* Someone needed a point to be signalled, and got it or its fence. */
static inline void forecast_note(struct forecast *forecast, uint64_t asked, uint64_t given)
{
	uint64_t start = atomic_load_explicit(&forecast->run_start, memory_order_relaxed);
	uint64_t length = atomic_load_explicit(&forecast->run_length, memory_order_relaxed);

	if (asked <= start)
		return;
	atomic_store_explicit(&forecast->point, asked - start == length ? given + length : 0,
			      memory_order_relaxed);
	atomic_store_explicit(&forecast->run_length, asked - start, memory_order_relaxed);
	atomic_store_explicit(&forecast->run_start, given, memory_order_relaxed);
}

#endif
