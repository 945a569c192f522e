/* SPDX-License-Identifier: MIT */
/* The interface between the host and the device's printf(), assert() and malloc(). */
#ifndef LIBGPU_KERNELS_SERVICES_H
#define LIBGPU_KERNELS_SERVICES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define SHARED_INLINE static __device__ __forceinline__
/* The loader binds a module's imports to these. */
#define SERVICE extern "C" __device__ __noinline__
/* The compiler then leaves out its paths for shared and local memory. */
#define GLOBAL(type, va) ((type *)__cvta_global_to_generic(va))
#else
#define SHARED_INLINE static inline
#endif

/*
 * printf()
 *
 * Records go into a ring in host memory. A record is a header word, then the format up to its NUL,
 * padded to whole words. Each '*' and each conversion is followed at once by its argument: a number
 * in 4 or 8 bytes, or a string up to its NUL.
 */

#define PRINT_WORD_BYTES 8
#define PRINT_RECORD_MAX_BYTES 65536
/* As in CUDA, later conversions are printed literally. */
#define PRINT_MAX_ARGUMENTS 32
#define PRINT_MAX_WIDTH 8192
/* A call waits for room in the ring until the host has read nothing for this long. */
#define PRINT_PATIENCE_NS 1000000000u

/* In device memory. Positions count bytes, and never wrap. */
struct print_state {
	uint64_t ring_va;
	uint64_t ring_mask;
	uint64_t pending_va; /* a host word, which every call sets */
	uint64_t max_record_bytes;
	uint64_t limit; /* the host raises it as it reads */
	uint64_t stuck_limit; /* a call gave up at this limit, so others need not wait */
	uint64_t reserved; /* @head, plus the reservations in progress */
	uint64_t head;
	uint64_t written; /* equals @head unless a call is in progress */
	uint64_t dropped_calls;
};

/* A header is a tag made from its position, plus the record's length in words. It is written last. */
#define PRINT_HEADER_WORDS 0x7fffu
#define PRINT_HEADER_DELIVERED 0x8000u /* set by the host */

SHARED_INLINE uint64_t print_tag(uint64_t position)
{
	return (position << 13) ^ 0xd1c7a53e96b40000ull;
}

enum print_argument {
	PRINT_NONE,
	PRINT_INT,
	PRINT_LONG,
	PRINT_STRING
};

SHARED_INLINE bool print_is_digit(uint32_t c)
{
	return c >= '0' && c <= '9';
}

/* Bit masks, since a switch could become a table in a constant bank. */
#define PRINT_BIT(c) (1u << ((c) % 32))

SHARED_INLINE bool print_is_among(uint32_t c, uint32_t first, uint32_t mask)
{
	return c - first < 32 && (mask & PRINT_BIT(c));
}

SHARED_INLINE bool print_is_flag(uint32_t c)
{
	return print_is_among(c, ' ',
			      PRINT_BIT(' ') | PRINT_BIT('#') | PRINT_BIT('+') | PRINT_BIT('-') |
				      PRINT_BIT('0') | PRINT_BIT('\''));
}

SHARED_INLINE bool print_makes_long(uint32_t c)
{
	return c == 'L' ||
	       print_is_among(c, '`',
			      PRINT_BIT('l') | PRINT_BIT('j') | PRINT_BIT('t') | PRINT_BIT('z'));
}

/* Whether it can appear between a '%' and its conversion. */
SHARED_INLINE bool print_is_modifier(uint32_t c)
{
	return print_is_flag(c) || print_is_digit(c) || print_makes_long(c) || c == 'h' ||
	       c == '.' || c == '*';
}

SHARED_INLINE bool print_is_real(uint32_t c)
{
	return print_is_among(c | ('a' - 'A'), '`',
			      PRINT_BIT('a') | PRINT_BIT('e') | PRINT_BIT('f') | PRINT_BIT('g'));
}

SHARED_INLINE enum print_argument print_argument_of(uint32_t c, bool is_long)
{
	if (c == 'X' || print_is_among(c, '`',
				       PRINT_BIT('d') | PRINT_BIT('i') | PRINT_BIT('o') |
					       PRINT_BIT('u') | PRINT_BIT('x')))
		return is_long ? PRINT_LONG : PRINT_INT;
	if (c == 'c')
		return PRINT_INT;
	if (c == 's')
		return PRINT_STRING;
	/* The pointer of a %n is only skipped. */
	return c == 'p' || c == 'n' || print_is_real(c) ? PRINT_LONG : PRINT_NONE;
}

/* assert() */

#define ASSERT_TEXT_BYTES 256

/* In host memory, written by the first thread that fails. A full array was truncated. */
struct assert_report {
	uint32_t is_complete;
	uint32_t line;
	uint32_t block[3];
	uint32_t thread[3];
	char expression[ASSERT_TEXT_BYTES];
	char file[ASSERT_TEXT_BYTES];
	char function[ASSERT_TEXT_BYTES];
};

struct assert_state {
	uint64_t report_va;
	uint32_t is_claimed;
	uint32_t is_reported;
};

/* malloc() */

#define HEAP_ALIGN 16
#define HEAP_WORD_GRANULES 64
/* Larger heaps have larger granules, which bounds the bitmap and any search of it. */
#define HEAP_MAX_GRANULES (1u << 26)

struct heap_state {
	uint64_t base_va;
	uint64_t bitmap_va; /* a bit for each granule, set while it is taken */
	uint64_t bad_free_va; /* a host word, for a pointer that free() rejected */
	uint32_t granules;
	uint32_t granule_shift;
	uint32_t used; /* never more than the granules that are taken */
	uint32_t requested; /* @used, plus the allocations in progress */
};

#endif
