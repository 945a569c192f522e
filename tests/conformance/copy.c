/* SPDX-License-Identifier: MIT */
/* Copies between each kind of memory. The whole destination is checked each time. */
#include "mirror.h"

#define RAGGED_OFFSETS 16
#define RAGGED_LENGTHS 36
#define RAGGED_SLOT_BYTES 64
/* More pieces than the library has staging buffers to stage a pageable copy through. */
#define LARGE_BYTES (MAX_STAGED_BYTES + 4099)

/* Every length at every offset on each side, with the sides aligned alike and not. */
static void copy_ragged(struct mirror *dst, const struct mirror *src)
{
	static const size_t skews[] = { 0, 1, 6 };
	size_t slot = 0;

	for (size_t i = 0; i < ARRAY_SIZE(skews); i++) {
		for (size_t offset = 0; offset < RAGGED_OFFSETS; offset++) {
			for (size_t length = 0; length < RAGGED_LENGTHS; length++) {
				mirror_copy(dst, slot + offset, src,
					    slot + (offset + skews[i]) % RAGGED_OFFSETS, length);
				slot += RAGGED_SLOT_BYTES;
			}
		}
	}
}

/* Sizes around each power of two, where a library changes its method. */
static void copy_ladder(struct mirror *dst, const struct mirror *src)
{
	size_t offset = 0;

	for (size_t power = 64; power <= MIB; power *= 2) {
		for (size_t length = power - 1; length <= power + 1; length++) {
			mirror_copy(dst, offset, src, random_below(MIB), length);
			offset += length + 1 + random_below(RAGGED_SLOT_BYTES);
		}
	}
}

static void check_direction(enum mirror_kind dst_kind, enum mirror_kind src_kind)
{
	struct mirror src = mirror_new(src_kind, scratch_random(LARGE_BYTES), LARGE_BYTES);
	struct mirror dst = mirror_new(dst_kind, scratch(LARGE_BYTES), LARGE_BYTES);

	copy_ragged(&dst, &src);
	mirror_check(&dst, "after small copies");
	copy_ladder(&dst, &src);
	mirror_check(&dst, "after medium copies");
	mirror_copy(&dst, 3, &src, 5, LARGE_BYTES - 10);
	mirror_check(&dst, "after a large unaligned copy");
	mirror_copy(&dst, 0, &src, 0, LARGE_BYTES);
	mirror_check(&dst, "after a copy of everything");
	mirror_check(&src, "the source");
}

/* The least that moves data: it needs nothing else to work. */
static void copy_there_and_back(void)
{
	size_t size_bytes = 4 * KIB;
	uint8_t *src = pinned(size_bytes), *dst = pinned(size_bytes);
	uint64_t address;

	random_fill(src, size_bytes);
	assert_ok(gpu_memory_alloc(fx.device, size_bytes, 0, &address));
	assert_ok(gpu_copy(fx.stream, address, address_of(src), size_bytes));
	assert_ok(gpu_copy(fx.stream, address_of(dst), address, size_bytes));
	finish(fx.stream);
	assert_bytes_equal(dst, src, size_bytes);
}

#define DIRECTION_TEST(name, src_kind, dst_kind)     \
	static void name(void)                       \
	{                                            \
		check_direction(dst_kind, src_kind); \
	}

DIRECTION_TEST(copy_pinned_to_pinned, PINNED, PINNED)
DIRECTION_TEST(copy_pinned_to_pageable, PINNED, PAGEABLE)
DIRECTION_TEST(copy_pageable_to_pinned, PAGEABLE, PINNED)
DIRECTION_TEST(copy_pageable_to_device, PAGEABLE, DEVICE)
DIRECTION_TEST(copy_device_to_pageable, DEVICE, PAGEABLE)
DIRECTION_TEST(copy_pinned_to_device, PINNED, DEVICE)
DIRECTION_TEST(copy_device_to_pinned, DEVICE, PINNED)
DIRECTION_TEST(copy_device_to_device, DEVICE, DEVICE)
DIRECTION_TEST(copy_registered_to_device, REGISTERED, DEVICE)
DIRECTION_TEST(copy_device_to_registered, DEVICE, REGISTERED)

static void copy_within_one_allocation(void)
{
	size_t half_bytes = 1001;
	struct mirror both = mirror_new(DEVICE, scratch_random(2 * half_bytes), 2 * half_bytes);

	mirror_copy(&both, half_bytes, &both, 0, half_bytes);
	mirror_copy(&both, 1, &both, 501, 500);
	mirror_check(&both, "after copies between ranges that touch");
}

static void copy_pageable_source_is_read_at_once(void)
{
	static const size_t sizes[] = { 4, 1000, 64 * KIB, MIB, LARGE_BYTES };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint8_t *expected = scratch_random(sizes[i]);
		uint8_t *src = scratch_copy(expected, sizes[i]);
		uint64_t dst = device_poisoned(sizes[i]);

		assert_ok(gpu_copy_from_host(fx.stream, dst, src, sizes[i]));
		memset(src, 0, sizes[i]);
		assert_device_equal(dst, expected, sizes[i]);
	}
}

static const struct test tests[] = {
	TEST(copy_there_and_back),
	TEST(copy_pinned_to_pinned),
	TEST(copy_pinned_to_pageable),
	TEST(copy_pageable_to_pinned),
	TEST(copy_pageable_to_device),
	TEST(copy_device_to_pageable),
	TEST(copy_pinned_to_device),
	TEST(copy_device_to_pinned),
	TEST(copy_device_to_device),
	TEST(copy_registered_to_device),
	TEST(copy_device_to_registered),
	TEST(copy_within_one_allocation),
	TEST(copy_pageable_source_is_read_at_once),
	{},
};

TOPIC(STAGE_FIRST, tests);
