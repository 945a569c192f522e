/* SPDX-License-Identifier: MIT */
/*
 * A cache by virtual address that is not coherent with memory. It never serves data: it remembers
 * the bytes that were read, to tell when the card's cache could have served old ones.
 */
#ifndef MODEL_ENGINES_CACHE_H
#define MODEL_ENGINES_CACHE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define CACHE_LINE_BYTES 64
#define CACHE_LINES (1u << 15)
/* As @filled_before: every line counts. */
#define CACHE_ANY_TIME UINT64_MAX

struct cache_line {
	uint64_t number; /* its address, in lines */
	uint64_t filled_at;
	uint64_t known; /* a bit for each byte */
	uint8_t bytes[CACHE_LINE_BYTES];
};

struct cache {
	struct cache_line *lines;
	uint64_t now; /* advances with each invalidation, and whenever the owner wants */
	uint64_t invalidated_at;
};

/* The upper bits shift the slot, so that aligned buffers do not evict each other. */
static inline struct cache_line *cache_slot_of(const struct cache *cache, uint64_t number)
{
	const uint64_t odd_stride = 12347;

	return &cache->lines[(number + number / CACHE_LINES * odd_stride) % CACHE_LINES];
}

static inline struct cache_line *cache_find_or_fill(struct cache *cache, uint64_t number)
{
	struct cache_line *line = cache_slot_of(cache, number);

	if (line->number != number || line->filled_at <= cache->invalidated_at) {
		line->number = number;
		line->filled_at = cache->now;
		line->known = 0;
	}
	return line;
}

/* A short cut for an aligned word. If it returns false, model_cache_read() must decide. */
static inline bool cache_take_word(struct cache *cache, uint64_t va, uint32_t word)
{
	struct cache_line *line = cache_find_or_fill(cache, va / CACHE_LINE_BYTES);
	uint32_t offset = va % CACHE_LINE_BYTES;
	uint64_t bits = ((1ull << sizeof(word)) - 1) << offset;

	/* Where the next warp is likely to read. */
	__builtin_prefetch(line + 2);
	__builtin_prefetch(line[2].bytes + offset);
	if (line->known & bits)
		return (line->known & bits) == bits &&
		       !memcmp(line->bytes + offset, &word, sizeof(word));
	line->known |= bits;
	memcpy(line->bytes + offset, &word, sizeof(word));
	return true;
}

/* Returns 0 or -ENOMEM. */
int model_cache_init(struct cache *cache);
/* Also accepts a zeroed cache. */
void model_cache_release(struct cache *cache);
void model_cache_invalidate(struct cache *cache);
/* Only the lines that were filled no later than @time. */
void model_cache_invalidate_up_to(struct cache *cache, uint64_t time);
void model_cache_invalidate_range(struct cache *cache, uint64_t va, uint64_t size_bytes);
/*
 * Notes that memory at @va was read as @data. Returns false if a line filled no later than
 * @filled_before holds different data.
 */
bool model_cache_read(struct cache *cache, uint64_t va, const void *data, uint32_t size_bytes,
		      uint64_t filled_before);
#endif
