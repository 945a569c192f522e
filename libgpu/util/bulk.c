// SPDX-License-Identifier: MIT
#include <string.h>

#include "util/barrier.h"
#include "util/bulk.h"
#include "util/macros.h"

/* sparse does not know the intrinsics. */
#if defined(__x86_64__) && !defined(__CHECKER__)
#include <immintrin.h>

#define PAGE_BYTES (4 * KIB)
#define BLOCK_BYTES (4 * PAGE_BYTES)
/* Measured: each KiB takes one round trip over PCIe, and an engine takes four. */
#define QUICK_LOAD_BYTES (2 * KIB)

/* Unlike sfence, this holds back later loads too. */
#define full_barrier() _mm_mfence()

static inline void store_line(char *dst, const char *src)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < LINE_BYTES; i += sizeof(__m128i))
		_mm_stream_si128((__m128i *)(dst + i), _mm_loadu_si128((const __m128i *)(src + i)));
}

/* The processor prefetches within each page apart, so several pages at once load faster. */
static void store_block(char *dst, const char *src, const char *next_src)
{
	for (size_t line = 0; line < PAGE_BYTES; line += LINE_BYTES) {
		for (size_t at = line; at < BLOCK_BYTES; at += PAGE_BYTES) {
			_mm_prefetch(next_src + at, _MM_HINT_T1);
			store_line(dst + at, src + at);
		}
	}
}

void bulk_store(void *dst, const void *src, size_t size_bytes)
{
	size_t done = min_u64(-(uintptr_t)dst % LINE_BYTES, size_bytes);
	const char *from = src;
	char *to = dst;

	memcpy(to, from, done);
	for (; size_bytes - done >= BLOCK_BYTES; done += BLOCK_BYTES)
		store_block(to + done, from + done,
			    from + min_u64(done + BLOCK_BYTES, size_bytes - BLOCK_BYTES));
	for (; size_bytes - done >= LINE_BYTES; done += LINE_BYTES)
		store_line(to + done, from + done);
	memcpy(to + done, from + done, size_bytes - done);
}

/* The loop must be this tight, or fewer loads are in flight at once. */
static __attribute__((target("avx2"))) void load_lines(char *dst, uintptr_t src, size_t size_bytes)
{
	__m256i buffer[QUICK_LOAD_BYTES / sizeof(__m256i) + 1];

	/* A streaming load may be served from a buffer that an earlier one filled. */
	full_barrier();
	for (size_t done = 0, step; done < size_bytes; done += step) {
		size_t skip = (src + done) % sizeof(*buffer);
		__m256i *from = va_to_pointer(src + done - skip);

		step = min_u64(size_bytes - done, QUICK_LOAD_BYTES);
		for (size_t i = 0; i * sizeof(*buffer) < skip + step; i++)
			buffer[i] = _mm256_stream_load_si256(from + i);
		memcpy(dst + done, (char *)buffer + skip, step);
	}
	full_barrier();
}

void bulk_load(void *dst, const void *src, size_t size_bytes)
{
	if (__builtin_cpu_supports("avx2"))
		load_lines(dst, (uintptr_t)src, size_bytes);
	else
		memcpy(dst, src, size_bytes);
}

size_t bulk_quick_load_bytes(void)
{
	return __builtin_cpu_supports("avx2") ? QUICK_LOAD_BYTES : LINE_BYTES;
}
#else
#define full_barrier() __asm__ __volatile__("dsb sy" ::: "memory")

void bulk_store(void *dst, const void *src, size_t size_bytes)
{
	memcpy(dst, src, size_bytes);
}

void bulk_load(void *dst, const void *src, size_t size_bytes)
{
	full_barrier();
	memcpy(dst, src, size_bytes);
}

size_t bulk_quick_load_bytes(void)
{
	return LINE_BYTES;
}
#endif

void bulk_read_back(const void *byte)
{
	full_barrier();
	__atomic_load_n((const volatile char *)byte, __ATOMIC_ACQUIRE);
	full_barrier();
}

uint32_t bulk_locked_add(uint32_t *word, uint32_t amount)
{
	return __atomic_fetch_add(word, amount, __ATOMIC_SEQ_CST);
}
