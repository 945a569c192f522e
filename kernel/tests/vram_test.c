// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "mm/vram.h"
#include "tests/fake.h"

#define FRAMES (FAKE_USABLE_SIZE / SZ_64K)

static struct skua_backing *take_all_frames(struct skua_fake *fake)
{
	struct skua_backing *frames = kunit_kcalloc(fake->test, FRAMES, sizeof(*frames),
						    GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(fake->test, frames);
	for (int i = 0; i < FRAMES; i++) {
		int ret = skua_vram_alloc_dirty(&fake->sdev, &frames[i], SZ_64K, SZ_64K, true);

		KUNIT_ASSERT_EQ(fake->test, 0, ret);
	}
	return frames;
}

/* Those whose number in VRAM is a multiple of @step. */
static void free_frames(struct skua_fake *fake, struct skua_backing *frames, int step)
{
	for (int i = 0; i < FRAMES; i++) {
		if (frames[i].size && skua_backing_addr(&frames[i]) / SZ_64K % step == 0)
			skua_vram_free(&fake->sdev, &frames[i]);
	}
}

static void gives_each_whole_frame_of_the_regions_once(struct kunit *test)
{
	DECLARE_BITMAP(given, FAKE_VRAM_SIZE / SZ_64K) = {};
	struct skua_fake *fake = test->priv;
	struct skua_backing *frames = take_all_frames(fake), more;

	KUNIT_EXPECT_EQ(test, FAKE_USABLE_SIZE, skua_vram_size(&fake->sdev));
	KUNIT_EXPECT_EQ(test, -ENOMEM, skua_vram_alloc(&fake->sdev, &more, SZ_4K, SZ_4K, false));
	for (int i = 0; i < FRAMES; i++) {
		u64 addr = skua_backing_addr(&frames[i]);
		bool ours = in_range(addr, SZ_1M, SZ_2M) || in_range(addr, SZ_4M, SZ_4M - SZ_64K);

		KUNIT_ASSERT_TRUE(test, ours);
		KUNIT_EXPECT_FALSE(test, __test_and_set_bit(addr / SZ_64K, given));
	}
	free_frames(fake, frames, 1);
}

static void aligns_to_the_page_size(struct kunit *test)
{
	static const u8 shifts[] = { 12, 16, 21 };
	struct skua_fake *fake = test->priv;
	struct skua_backing backings[ARRAY_SIZE(shifts)];

	for (int i = 0; i < ARRAY_SIZE(shifts); i++) {
		u64 page = BIT_ULL(shifts[i]);

		KUNIT_EXPECT_EQ(test, shifts[i], skua_vram_page_shift(3 * page));
		KUNIT_ASSERT_EQ(test, 0,
				skua_vram_alloc(&fake->sdev, &backings[i], page, page, false));
		KUNIT_EXPECT_EQ(test, shifts[i], backings[i].page_shift);
		KUNIT_EXPECT_EQ(test, 0, skua_backing_addr(&backings[i]) % page);
	}
	for (int i = 0; i < ARRAY_SIZE(shifts); i++)
		skua_vram_free(&fake->sdev, &backings[i]);
}

static void scrubs_a_contiguous_run_and_no_more(struct kunit *test)
{
	const u64 size = 7 * SZ_4K;
	struct skua_fake *fake = test->priv;
	struct skua_backing backing;
	u8 *run;

	KUNIT_ASSERT_EQ(test, 0, skua_vram_alloc(&fake->sdev, &backing, size, SZ_4K, true));
	KUNIT_EXPECT_EQ(test, 1, backing.extent_count);
	KUNIT_EXPECT_EQ(test, FAKE_USABLE_SIZE - size, skua_vram_available(&fake->sdev));
	run = fake->vram + skua_backing_addr(&backing);
	KUNIT_EXPECT_NULL(test, memchr_inv(run, 0, size));
	KUNIT_EXPECT_EQ(test, FAKE_POISON, run[-1]);
	KUNIT_EXPECT_EQ(test, FAKE_POISON, run[size]);
	skua_vram_free(&fake->sdev, &backing);
}

static void serves_from_pieces_and_merges_them(struct kunit *test)
{
	const u64 size = 5 * SZ_64K;
	struct skua_fake *fake = test->priv;
	struct skua_backing *frames = take_all_frames(fake), backing;
	struct skua_device *sdev = &fake->sdev;

	free_frames(fake, frames, 2);
	KUNIT_EXPECT_EQ(test, -ENOMEM, skua_vram_alloc(sdev, &backing, SZ_128K, SZ_64K, true));
	KUNIT_EXPECT_EQ(test, -ENOMEM, skua_vram_alloc(sdev, &backing, SZ_2M, SZ_2M, false));

	KUNIT_ASSERT_EQ(test, 0, skua_vram_alloc(sdev, &backing, size, SZ_64K, false));
	KUNIT_ASSERT_EQ(test, 5, backing.extent_count);
	for (u32 i = 0; i < backing.extent_count; i++) {
		const struct skua_extent *extent = &backing.extents[i];
		u64 offset = i * SZ_64K;

		KUNIT_EXPECT_PTR_EQ(test, extent, skua_backing_find(&backing, offset));
		KUNIT_EXPECT_PTR_EQ(test, extent, skua_backing_find(&backing, offset + SZ_64K - 1));
		KUNIT_EXPECT_EQ(test, 0, extent->addr % SZ_128K);
		KUNIT_EXPECT_NULL(test, memchr_inv(fake->vram + extent->addr, 0, SZ_64K));
	}
	skua_vram_free(sdev, &backing);

	free_frames(fake, frames, 1);
	KUNIT_EXPECT_EQ(test, 0, skua_vram_alloc(sdev, &backing, SZ_2M, SZ_2M, true));
	skua_vram_free(sdev, &backing);
}

static void gives_nothing_that_it_could_not_scrub(struct kunit *test)
{
	struct skua_fake *fake = test->priv;
	struct skua_backing backing;

	fake->scrub_fails = true;
	KUNIT_EXPECT_EQ(test, -EIO, skua_vram_alloc(&fake->sdev, &backing, SZ_8K, SZ_4K, false));
	KUNIT_EXPECT_EQ(test, 0, backing.size);
}

static void keeps_what_a_wedged_device_frees(struct kunit *test)
{
	struct skua_fake *fake = test->priv;
	struct skua_backing backing;

	KUNIT_ASSERT_EQ(test, 0, skua_vram_alloc(&fake->sdev, &backing, SZ_1M, SZ_64K, false));
	skua_device_wedge(&fake->sdev, "for the test");
	skua_vram_free(&fake->sdev, &backing);
	KUNIT_EXPECT_EQ(test, FAKE_USABLE_SIZE - SZ_1M, skua_vram_available(&fake->sdev));
}

static void expect_all_free(struct kunit *test)
{
	struct skua_fake *fake = test->priv;

	if (!skua_device_wedged(&fake->sdev))
		KUNIT_EXPECT_EQ(test, FAKE_USABLE_SIZE, skua_vram_available(&fake->sdev));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(gives_each_whole_frame_of_the_regions_once),
	KUNIT_CASE(aligns_to_the_page_size),
	KUNIT_CASE(scrubs_a_contiguous_run_and_no_more),
	KUNIT_CASE(serves_from_pieces_and_merges_them),
	KUNIT_CASE(gives_nothing_that_it_could_not_scrub),
	KUNIT_CASE(keeps_what_a_wedged_device_frees),
	{}
};

static struct kunit_suite suite = {
	.name = "skua_vram",
	.init = skua_fake_init_vram,
	.exit = expect_all_free,
	.test_cases = cases,
};

kunit_test_suite(suite);
