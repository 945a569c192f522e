// SPDX-License-Identifier: MIT
/* The device function that a failed assert() calls. */
#include "services.h"

/* Wait up to 0.1 s for the report, which normally takes microseconds. */
#define POLL_NS 10000
#define MAX_POLLS 10000

__device__ struct assert_state state;

SHARED_INLINE void copy_text(volatile char *to, const char *text)
{
#pragma unroll 1
	for (int i = 0; text && i < ASSERT_TEXT_BYTES && text[i]; i++)
		to[i] = text[i];
}

SHARED_INLINE void copy_index(volatile uint32_t *to, uint3 index)
{
	to[0] = index.x;
	to[1] = index.y;
	to[2] = index.z;
}

SERVICE void service_assertfail(const char *expression, const char *file, uint32_t line,
				const char *function, size_t char_bytes)
{
	volatile struct assert_report *report = GLOBAL(struct assert_report, state.report_va);
	volatile uint32_t *is_reported = &state.is_reported;

	if (!atomicExch(&state.is_claimed, 1)) {
		report->line = line;
		copy_index(report->block, blockIdx);
		copy_index(report->thread, threadIdx);
		copy_text(report->expression, expression);
		copy_text(report->file, file);
		copy_text(report->function, function);
		__threadfence_system();
		report->is_complete = 1;
		__threadfence_system();
		*is_reported = 1;
	}
	/* A trap ends all threads, so wait for the one that writes the report. */
#pragma unroll 1
	for (int i = 0; i < MAX_POLLS && !*is_reported; i++)
		__nanosleep(POLL_NS);
	__trap();
}
