// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "card.h"
#include "counters.h"
#include "util.h"

#define COUNTER(name) #name, offsetof(struct counters, name)

static const struct counter {
	const char *name;
	size_t offset;
	bool is_level;
} table[] = {
	{ COUNTER(interrupts) },
	{ COUNTER(waits_slept) },
	{ COUNTER(waits_woken_by_interrupt) },
	{ COUNTER(waits_ended_by_polling) },
	{ COUNTER(submits) },
	{ COUNTER(tlb_invalidations) },
	{ COUNTER(pages_4k) },
	{ COUNTER(pages_64k) },
	{ COUNTER(pages_2m) },
	{ COUNTER(vram_scrubbed_bytes) },
	{ COUNTER(map_work) },
	{ COUNTER(vram_free_bytes), true },
	{ COUNTER(live_buffers), true },
	{ COUNTER(live_address_spaces), true },
	{ COUNTER(live_queues), true },
	{ COUNTER(live_page_tables), true },
	{ COUNTER(pinned_pages), true },
	{},
};

static uint64_t *member(const struct counters *counters, const struct counter *counter)
{
	return (uint64_t *)((char *)counters + counter->offset);
}

struct counters counters_read(void)
{
	char *contents = file_read(card_debugfs("counters"));
	struct counters counters = {};

	for (const struct counter *counter = table; counter->name; counter++) {
		const char *value = find_key(contents, counter->name);

		if (!value)
			die("debugfs has no counter %s", counter->name);
		*member(&counters, counter) = strtoull(value, NULL, 0);
	}
	free(contents);
	return counters;
}

struct counters counters_since(const struct counters *start)
{
	struct counters change = counters_read();

	for (const struct counter *counter = table; counter->name; counter++)
		*member(&change, counter) -= *member(start, counter);
	return change;
}

static bool levels_unchanged(const struct counters *start, bool report)
{
	struct counters change = counters_since(start);
	bool unchanged = true;

	for (const struct counter *counter = table; counter->name; counter++) {
		int64_t difference = *member(&change, counter);

		if (!counter->is_level || !difference)
			continue;
		unchanged = false;
		if (report)
			note("%s changed by %+" PRId64, counter->name, difference);
	}
	return unchanged;
}

bool counters_return_to(const struct counters *start)
{
	uint64_t deadline_ns = now_ns() + TIMEOUT_NS / 4;

	while (!levels_unchanged(start, false))
		if (!poll_until(deadline_ns))
			return levels_unchanged(start, true);
	return true;
}
