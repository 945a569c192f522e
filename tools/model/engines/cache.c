// SPDX-License-Identifier: MIT
#include "model/engines/cache.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#define TABLE_BYTES (CACHE_LINES * sizeof(struct cache_line))

int model_cache_init(struct cache *cache)
{
	/* Unlike calloc(), this never spends time on lines that stay unused. */
	void *lines =
		mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (lines == MAP_FAILED)
		return -ENOMEM;
	*cache = (struct cache){ .lines = lines, .now = 1 };
	return 0;
}

void model_cache_release(struct cache *cache)
{
	if (cache->lines)
		munmap(cache->lines, TABLE_BYTES);
}

void model_cache_invalidate(struct cache *cache)
{
	cache->invalidated_at = cache->now++;
}

void model_cache_invalidate_up_to(struct cache *cache, uint64_t time)
{
	if (cache->invalidated_at < time)
		cache->invalidated_at = time;
}

void model_cache_invalidate_range(struct cache *cache, uint64_t va, uint64_t size_bytes)
{
	for (uint64_t number = va / CACHE_LINE_BYTES; number * CACHE_LINE_BYTES < va + size_bytes;
	     number++) {
		struct cache_line *line = cache_slot_of(cache, number);

		if (line->number == number)
			line->filled_at = 0;
	}
}

bool model_cache_read(struct cache *cache, uint64_t va, const void *data, uint32_t size_bytes,
		      uint64_t filled_before)
{
	const uint8_t *bytes = data;
	struct cache_line *line = NULL;

	for (uint32_t i = 0; i < size_bytes; i++) {
		uint32_t offset = (va + i) % CACHE_LINE_BYTES;

		if (!line || !offset)
			line = cache_find_or_fill(cache, (va + i) / CACHE_LINE_BYTES);
		if (!(line->known >> offset & 1)) {
			line->known |= 1ull << offset;
			line->bytes[offset] = bytes[i];
		} else if (line->bytes[offset] != bytes[i] && line->filled_at <= filled_before) {
			return false;
		}
	}
	return true;
}
