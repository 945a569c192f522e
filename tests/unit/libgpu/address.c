// SPDX-License-Identifier: MIT
#include "unit.h"

#include "core/memory/arena.h"
#include "core/memory/region.h"

#define PAGE_BYTES (64 * KIB)
#define PAGES 256
#define SLOTS 40

/* Where first fit must put an allocation, in pages; or PAGES. */
static size_t first_fit(const bool *used, uint64_t base, size_t pages, uint64_t align)
{
	for (size_t first = 0; first + pages <= PAGES; first++) {
		if ((base + first * PAGE_BYTES) % align == 0 && !memchr(&used[first], true, pages))
			return first;
	}
	return PAGES;
}

void arena_matches_a_bitmap(void **state)
{
	struct va_range live[SLOTS] = { 0 };
	bool used[PAGES] = { false };
	size_t refusals = 0;
	struct arena arena;
	uint64_t base;

	assert_int_equal(arena_init(&arena, PAGES * PAGE_BYTES, 1ull << 40, live[0]), 0);
	base = arena.range.va;
	for (int step = 0; step < 20000; step++) {
		struct va_range *slot = &live[random_below(SLOTS)];
		uint64_t align = PAGE_BYTES << random_below(4);
		size_t pages = 1 + random_below(24), first = first_fit(used, base, pages, align);

		if (slot->size_bytes) {
			arena_free(&arena, slot->va, slot->size_bytes);
			memset(&used[(slot->va - base) / PAGE_BYTES], false,
			       slot->size_bytes / PAGE_BYTES);
			slot->size_bytes = 0;
		} else if (first == PAGES) {
			assert_int_equal(arena_alloc(&arena, pages * PAGE_BYTES, align, &slot->va),
					 -ENOMEM);
			refusals++;
		} else {
			slot->size_bytes = pages * PAGE_BYTES;
			assert_int_equal(arena_alloc(&arena, slot->size_bytes, align, &slot->va),
					 0);
			assert_int_equal(slot->va, base + first * PAGE_BYTES);
			memset(&used[first], true, pages);
		}
	}
	assert_true(refusals > 0);
	arena_fini(&arena);
}

/* As buffers of 2 MiB with their guards. Each hole is long enough for 4 MiB, but for its alignment. */
void arena_skips_many_misaligned_holes(void **state)
{
	const uint64_t count = 4000, align = 2 * MIB, small = align + PAGE_BYTES;
	struct arena arena;
	uint64_t base, va;

	assert_int_equal(arena_init(&arena, 8 * count * align, 0, (struct va_range){ 0 }), 0);
	base = align_up(arena.range.va, align);
	for (uint64_t i = 0; i <= count; i++) {
		assert_int_equal(arena_alloc(&arena, small, align, &va), 0);
		assert_int_equal(va, base + 2 * i * align);
	}
	for (uint64_t i = 1; i < count; i += 2)
		arena_free(&arena, base + 2 * i * align, small);
	for (uint64_t i = 0; i < count; i++) {
		assert_int_equal(arena_alloc(&arena, align + small, align, &va), 0);
		assert_int_equal(va, base + (2 * count + 2 + 3 * i) * align);
	}
	assert_int_equal(arena_alloc(&arena, small, align, &va), 0);
	assert_int_equal(va, base + 2 * align);
	arena_fini(&arena);
}

void arena_stays_low_and_clear(void **state)
{
	struct va_range avoid = { 256 * GIB, 768 * GIB };
	struct arena arenas[4];

	for (size_t i = 0; i < ARRAY_SIZE(arenas); i++) {
		assert_int_equal(arena_init(&arenas[i], 128 * MIB, 1024 * GIB, avoid), 0);
		assert_true(arenas[i].range.va + 128 * MIB <= avoid.va);
	}
	for (size_t i = 0; i < ARRAY_SIZE(arenas); i++)
		arena_fini(&arenas[i]);
}

static bool has(struct region_map *map, uint64_t va, uint64_t size_bytes, uint64_t start)
{
	struct region found;

	return region_find(map, (struct va_range){ va, size_bytes }, &found) &&
	       found.range.va == start;
}

void regions_are_found_by_any_byte(void **state)
{
	struct region region = { .range.size_bytes = 10,
				 .kind = GPU_MEMORY_HOST,
				 .owner = &region };
	struct region_map map;

	region_map_init(&map);
	for (uint64_t i = 0; i < 101; i++) {
		region.range.va = 1000 + i * 37 % 101 * 20;
		assert_int_equal(region_insert(&map, &region), 0);
	}
	for (uint64_t va = 1000; va < 1000 + 101 * 20; va++)
		assert_int_equal(has(&map, va, 1, va - va % 20), va % 20 < 10);
	assert_true(has(&map, 1010, 11, 1020));
	assert_false(has(&map, 1010, 10, 1020));
	assert_true(has(&map, 1, UINT64_MAX, 1000));

	region.range.va = 1011;
	assert_int_equal(region_insert(&map, &region), -EEXIST);
	assert_null(region_remove(&map, 1021, GPU_MEMORY_HOST));
	assert_null(region_remove(&map, 1020, GPU_MEMORY_DEVICE));
	assert_ptr_equal(region_remove(&map, 1020, GPU_MEMORY_HOST), &region);
	assert_int_equal(region_insert(&map, &region), 0);
	region_map_fini(&map);
}
