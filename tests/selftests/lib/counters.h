/* SPDX-License-Identifier: GPL-2.0 */
/* The driver's counters, from debugfs. */
#ifndef SELFTESTS_COUNTERS_H
#define SELFTESTS_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

struct counters {
	/* These only grow. */
	uint64_t interrupts;
	uint64_t waits_slept;
	uint64_t waits_woken_by_interrupt;
	uint64_t waits_ended_by_polling;
	uint64_t submits;
	uint64_t tlb_invalidations;
	uint64_t pages_4k;
	uint64_t pages_64k;
	uint64_t pages_2m;
	uint64_t vram_scrubbed_bytes;
	uint64_t map_work;
	/* These return to where they were when everything is released. */
	uint64_t vram_free_bytes;
	uint64_t live_buffers;
	uint64_t live_address_spaces;
	uint64_t live_queues;
	uint64_t live_page_tables;
	uint64_t pinned_pages;
};

struct counters counters_read(void);
struct counters counters_since(const struct counters *start);
/* Waits for all that is in use to be as at @start, and notes what is not. */
bool counters_return_to(const struct counters *start);

#endif
