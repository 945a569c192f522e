/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_MACROS_H
#define LIBGPU_MACROS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

static inline uint64_t align_down(uint64_t value, uint64_t power_of_two)
{
	return value & ~(power_of_two - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two)
{
	return align_down(value + power_of_two - 1, power_of_two);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
	return (value + divisor - 1) / divisor;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline bool range_fits(uint64_t offset, uint64_t size_bytes, uint64_t limit)
{
	return offset <= limit && size_bytes <= limit - offset;
}

/* Host memory has the same address on the CPU and the GPU. */
static inline void *va_to_pointer(uint64_t va)
{
	return (void *)(uintptr_t)va;
}

static inline uint32_t lower_32_bits(uint64_t value)
{
	return (uint32_t)value;
}

static inline uint32_t upper_32_bits(uint64_t value)
{
	return (uint32_t)(value >> 32);
}

#endif
