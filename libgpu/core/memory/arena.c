// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/memory/arena.h"
#include "util/error.h"
#include "util/macros.h"

#define HINTS_PER_OCTAVE 8

static uint64_t try_reserve(uint64_t hint, uint64_t size_bytes, uint64_t limit,
			    struct va_range avoid)
{
	void *cpu = mmap(va_to_pointer(hint), size_bytes, PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct va_range got = { (uintptr_t)cpu, size_bytes };

	if (cpu == MAP_FAILED)
		return 0;
	if ((!limit || got.va + size_bytes <= limit) && !va_ranges_overlap(got, avoid))
		return got.va;
	munmap(cpu, size_bytes);
	return 0;
}

/* Searches downwards, and far: AddressSanitizer takes everything from 2 GiB to 16 TiB. */
static uint64_t reserve_below(uint64_t size_bytes, uint64_t limit, struct va_range avoid)
{
	for (uint64_t base = limit / 2; base >= size_bytes; base /= 2) {
		for (uint64_t i = 0; i < HINTS_PER_OCTAVE; i++) {
			uint64_t hint = base + base / HINTS_PER_OCTAVE * i;
			uint64_t va = try_reserve(hint, size_bytes, limit, avoid);

			if (va)
				return va;
		}
	}
	return 0;
}

static int reserve_holes(struct arena *arena, size_t count)
{
	struct va_range *holes;

	if (count <= arena->hole_capacity)
		return 0;
	holes = reallocarray(arena->holes, 2 * count, sizeof(*holes));
	if (!holes)
		return fail_no_memory();
	arena->holes = holes;
	arena->hole_capacity = 2 * count;
	return 0;
}

static void insert_hole(struct arena *arena, size_t index, uint64_t va, uint64_t size_bytes)
{
	struct va_range *hole = &arena->holes[index];

	if (!size_bytes)
		return;
	memmove(hole + 1, hole, (arena->hole_count++ - index) * sizeof(*hole));
	*hole = (struct va_range){ va, size_bytes };
}

static struct va_range take_hole(struct arena *arena, size_t index)
{
	struct va_range *hole = &arena->holes[index], taken = *hole;

	memmove(hole, hole + 1, (--arena->hole_count - index) * sizeof(*hole));
	return taken;
}

int arena_init(struct arena *arena, uint64_t size_bytes, uint64_t limit, struct va_range avoid)
{
	uint64_t va = limit ? reserve_below(size_bytes, limit, avoid) :
			      try_reserve(0, size_bytes, 0, avoid);
	int ret;

	if (!va)
		return fail(-ENOMEM,
			    "cannot reserve %" PRIu64 " MiB of address space: check \"ulimit -v\"",
			    size_bytes / MIB);
	*arena = (struct arena){ .range = { va, size_bytes } };
	ret = reserve_holes(arena, 1);
	if (ret)
		arena_fini(arena);
	else
		insert_hole(arena, 0, va, size_bytes);
	return ret;
}

void arena_fini(struct arena *arena)
{
	if (arena->range.size_bytes)
		munmap(va_to_pointer(arena->range.va), arena->range.size_bytes);
	free(arena->holes);
	*arena = (struct arena){ 0 };
}

int arena_alloc(struct arena *arena, uint64_t size_bytes, uint64_t align, uint64_t *va_out)
{
	int ret = reserve_holes(arena, arena->alloc_count + 2);

	if (ret)
		return ret;
	for (size_t i = 0; i < arena->hole_count; i++) {
		struct va_range hole = arena->holes[i];
		uint64_t va = align_up(hole.va, align), end = hole.va + hole.size_bytes;

		if (!range_fits(va, size_bytes, end))
			continue;
		take_hole(arena, i);
		insert_hole(arena, i, va + size_bytes, end - (va + size_bytes));
		insert_hole(arena, i, hole.va, va - hole.va);
		arena->alloc_count++;
		*va_out = va;
		return 0;
	}
	return fail(-ENOMEM, "out of device addresses");
}

void arena_free(struct arena *arena, uint64_t va, uint64_t size_bytes)
{
	const struct va_range *holes = arena->holes;
	uint64_t end = va + size_bytes;
	size_t i = 0;

	while (i < arena->hole_count && holes[i].va < va)
		i++;
	if (i < arena->hole_count && holes[i].va == end)
		end += take_hole(arena, i).size_bytes;
	if (i && holes[i - 1].va + holes[i - 1].size_bytes == va)
		va = take_hole(arena, --i).va;
	insert_hole(arena, i, va, end - va);
	arena->alloc_count--;
}
