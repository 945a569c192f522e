// SPDX-License-Identifier: MIT
/*
 * malloc() and free(), on a bitmap of granules. Free neighbours need no merging.
 *
 * No thread ever waits for another, so divergence and preemption cannot deadlock it. A thread claims
 * a run by setting its bits. If some were set already, it clears those that it set and searches on.
 */
#include "services.h"

/* Short searches at random places, in a growing part of the heap, precede the full search. */
#define PROBES 24
#define NOT_FOUND UINT32_MAX

typedef unsigned long long word_t;

/* Precedes each allocation. */
struct header {
	uint32_t first, count;
	word_t checksum;
};

static_assert(sizeof(struct header) == HEAP_ALIGN, "a header keeps the alignment");

__device__ struct heap_state state;

SHARED_INLINE word_t checksum_of(const struct header *header, uint32_t first, uint32_t count)
{
	return ~(uintptr_t)header ^ ((word_t)count << 32 | first);
}

SHARED_INLINE word_t *word_of(uint32_t granule)
{
	return GLOBAL(word_t, state.bitmap_va) + granule / HEAP_WORD_GRANULES;
}

SHARED_INLINE word_t load_word(uint32_t granule)
{
	return *(volatile word_t *)word_of(granule);
}

SHARED_INLINE uint32_t next_word(uint32_t granule)
{
	return (granule | (HEAP_WORD_GRANULES - 1)) + 1;
}

/* The bits from @granule up to @end, or to the end of its word. */
SHARED_INLINE word_t mask_of(uint32_t granule, uint32_t end)
{
	uint32_t count = min(end, next_word(granule)) - granule;

	return ~0ull >> (HEAP_WORD_GRANULES - count) << granule % HEAP_WORD_GRANULES;
}

/* False if the heap has too few free granules in total. */
SHARED_INLINE bool may_fit(uint32_t count)
{
	return *(volatile uint32_t *)&state.used + count <= state.granules;
}

SHARED_INLINE void release(uint32_t first, uint32_t end)
{
#pragma unroll 1
	for (uint32_t at = first; at < end; at = next_word(at))
		atomicAnd(word_of(at), ~mask_of(at, end));
}

/* The first granule in [@at, @end) whose state is @taken, or @end if there is none. */
SHARED_INLINE uint32_t find(uint32_t at, uint32_t end, bool taken)
{
#pragma unroll 1
	for (; at < end; at = next_word(at)) {
		word_t bits = (taken ? load_word(at) : ~load_word(at)) & mask_of(at, end);

		if (bits)
			return at - at % HEAP_WORD_GRANULES + __ffsll(bits) - 1;
	}
	return end;
}

/* Returns @end on success, or else a granule that another thread claimed first. */
SHARED_INLINE uint32_t claim(uint32_t first, uint32_t end)
{
#pragma unroll 1
	for (uint32_t at = first; at < end; at = next_word(at)) {
		word_t mask = mask_of(at, end), conflicts = atomicOr(word_of(at), mask) & mask;

		if (!conflicts)
			continue;
		atomicAnd(word_of(at), ~mask | conflicts);
		release(first, at);
		return at - at % HEAP_WORD_GRANULES + __ffsll(conflicts) - 1;
	}
	return end;
}

/* Claims the first free run that starts in [@at, @end). */
SHARED_INLINE uint32_t search(uint32_t at, uint32_t end, uint32_t count)
{
	while ((at = find(at, end, false)) < end) {
		uint32_t conflict = find(at, at + count, true);

		if (conflict == at + count)
			conflict = claim(at, at + count);
		if (conflict == at + count)
			return at;
		if (!may_fit(count))
			break;
		at = conflict + 1;
	}
	return NOT_FOUND;
}

SHARED_INLINE uint32_t next_random(uint32_t seed)
{
	seed = (seed ^ seed >> 16) * 0x9e3779b1u + 1;
	return (seed ^ seed >> 13) * 0x85ebca6bu;
}

/*
 * The first guess is the number of granules in use. Until something is freed, that gives each thread
 * its own position, with no gaps. If that position is taken, there must be a hole below it.
 */
SHARED_INLINE uint32_t allocate_granules(uint32_t count)
{
	uint32_t guess = atomicAdd(&state.requested, count), first = NOT_FOUND;
	uint32_t seed = guess + (blockIdx.x << 10) + threadIdx.x, at = guess;

#pragma unroll 1
	for (int probe = 0; probe < PROBES + 2 && first == NOT_FOUND && may_fit(count); probe++) {
		uint32_t starts = state.granules - count + 1, end = starts;

		if (probe <= PROBES && (probe || at >= starts)) {
			guess = min(min(guess, starts) * 5 / 4 + count, starts);
			seed = next_random(seed);
			at = __umulhi(seed, guess);
			/* Blocks of one size then leave no gaps between them. */
			at -= at % count;
		}
		if (probe < PROBES) {
			end = min(at + HEAP_WORD_GRANULES, starts);
		} else if (probe > PROBES) {
			end = at;
			at = 0;
		}
		first = search(at, end, count);
	}
	if (first == NOT_FOUND)
		atomicSub(&state.requested, count);
	else
		atomicAdd(&state.used, count);
	return first;
}

SHARED_INLINE uint64_t heap_bytes(void)
{
	return (uint64_t)state.granules << state.granule_shift;
}

/* The header goes into the @align bytes that are added. */
SHARED_INLINE void *allocate(uint64_t size_bytes, uint64_t align)
{
	if (size_bytes > heap_bytes() || align > heap_bytes())
		return NULL;

	uint32_t count = ((max(size_bytes, 1ul) + align - 1) >> state.granule_shift) + 1;
	uint32_t first = allocate_granules(count);

	if (first == NOT_FOUND)
		return NULL;

	uint64_t va = (state.base_va + ((uint64_t)first << state.granule_shift) + align) & -align;
	struct header *header = GLOBAL(struct header, va) - 1;

	/* Order the previous owner's stores before the new owner's. */
	__threadfence();
	*header = { first, count, checksum_of(header, first, count) };
	return header + 1;
}

SERVICE void *service_malloc(size_t size_bytes)
{
	return allocate(size_bytes, HEAP_ALIGN);
}

SERVICE void *service_aligned_malloc(size_t size_bytes, size_t align)
{
	return align & (align - 1) ? NULL : allocate(size_bytes, max(align, (size_t)HEAP_ALIGN));
}

SERVICE void service_free(void *pointer)
{
	struct header *header = GLOBAL(struct header, (uintptr_t)pointer) - 1;

	if (!pointer)
		return;
	if ((uintptr_t)header - state.base_va < heap_bytes() && !((uintptr_t)header % HEAP_ALIGN)) {
		uint32_t first = ((volatile struct header *)header)->first;
		uint32_t count = ((volatile struct header *)header)->count;

		if (atomicExch(&header->checksum, 0) == checksum_of(header, first, count)) {
			atomicSub(&state.used, count);
			__threadfence();
			release(first, first + count);
			atomicSub(&state.requested, count);
			return;
		}
	}
	*GLOBAL(volatile uint64_t, state.bad_free_va) = (uintptr_t)pointer;
	__threadfence_system();
	__trap();
}
