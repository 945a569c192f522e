// SPDX-License-Identifier: MIT
/* The chips that have never run: their classes, copy engines and BAR1, and careful mode. */
#include <stdlib.h>

#include "unit/nvrm/fixture.h"

#define SMALL_BAR1_BYTES (256 * MIB)

enum {
	GA100,
	GA102,
	AD102,
	GB202
};

static const struct chip {
	const char *name;
	uint32_t id;
	uint32_t copy_engines;
	uint32_t graphics_copy_engines;
	uint32_t used_copy_engines;
} chips[] = {
	/* The engines are made up, to cover gaps, a single one, and other ones of the graphics engine. */
	[GA100] = { "GA100", 0x170, 0x3f3, 0x3, 0x30 },
	[GA102] = { "GA102", 0x172, 0x1f, 0x3, 0xc },
	[AD102] = { "AD102", 0x192, 0x7, 0x3, 0x4 },
	[GB202] = { "GB202", 0x1b2, 0xff, 0x22, 0x5 },
};

/* Each card has an address of its own, since a process checks a card only once. */
static struct fake_card *add_card(size_t index, const struct chip *chip)
{
	static uint32_t domain;
	struct fake_card *card = &fake.cards[index];

	*card = fake.cards[0];
	card->name = chip->name;
	card->model = chip->name;
	card->minor = index;
	card->pci_domain = ++domain;
	card->architecture = chip->id & ~0xf;
	card->implementation = chip->id & 0xf;
	card->vram_bytes = 1 * GIB;
	card->bar1_bytes = SMALL_BAR1_BYTES;
	card->copy_engines = chip->copy_engines;
	card->graphics_copy_engines = chip->graphics_copy_engines;
	return card;
}

static void assert_copies_work(size_t size_bytes)
{
	char *sent = test_malloc(size_bytes), *received = test_malloc(size_bytes);
	uint64_t memory;

	random_fill(sent, size_bytes);
	assert_ok(gpu_memory_alloc(fixture.device, size_bytes, 0, &memory));
	assert_ok(gpu_copy_from_host(fixture.stream, memory, sent, size_bytes));
	assert_ok(gpu_copy_to_host(fixture.stream, received, memory, size_bytes));
	assert_bytes_equal(received, sent, size_bytes);
	test_free(sent);
	test_free(received);
}

/* Opening it runs a kernel. */
static void each_chip_runs_on_its_own_engines(void **state)
{
	for (const struct chip *chip = chips; chip < chips + ARRAY_SIZE(chips); chip++) {
		add_card(0, chip);
		assert_ok(gpu_device_open(0, 0, &fixture.device));
		fixture.stream = new_stream();
		assert_int_equal(attribute(fixture.device, GPU_DEVICE_HAS_FAST_PATHS), 0);
		assert_int_equal(
			attribute(fixture.device, GPU_DEVICE_COPY_ENGINE_COUNT),
			__builtin_popcount(chip->copy_engines & ~chip->graphics_copy_engines));
		assert_copies_work(MIB + 1); /* more than the CPU uploads */
		assert_int_equal(fake_used_copy_engines(), chip->used_copy_engines);
		fixture_close();
	}
}

static void a_card_needs_a_copy_engine_of_its_own(void **state)
{
	add_card(0, &chips[GA102])->copy_engines = 0x3;
	assert_refused(gpu_device_open(0, 0, &fixture.device), -ENOTSUP, "no copy engine");
}

static void unlike_cards_are_open_together(void **state)
{
	struct gpu_module *first_module;
	struct gpu_stream *first_stream;

	add_card(1, &chips[GA102]);
	fixture_open(0);
	fixture.other_device = fixture.device;
	fixture.device = NULL;
	first_module = fixture.module;
	first_stream = fixture.stream;
	fixture_open(1);
	assert_int_equal(attribute(fixture.other_device, GPU_DEVICE_HAS_FAST_PATHS), 1);
	assert_int_equal(attribute(fixture.device, GPU_DEVICE_HAS_FAST_PATHS), 0);
	assert_stream_works(fixture.stream);

	fixture_close();
	fixture = (struct fixture){ .device = fixture.other_device, .module = first_module };
	assert_stream_works(first_stream);
}

static void a_card_that_fails_its_check_is_refused(void **state)
{
	fake.expects_faults = true;
	add_card(0, &chips[GA102])->model = "GH100";
	for (int i = 0; i < 2; i++)
		assert_refused(gpu_device_open(0, 0, &fixture.device), -EIO,
			       "GA102) failed the check of a");
	assert_int_equal(fake_count_resources(), 0);

	setenv("LIBGPU_FAST_PATHS", "1", true);
	assert_ok(gpu_device_open(0, 0, &fixture.device));
	unsetenv("LIBGPU_FAST_PATHS");
}

static void the_check_leaves_nothing_behind(void **state)
{
	const struct fake_card *card = add_card(0, &chips[GA102]);

	assert_ok(gpu_device_open(0, 0, &fixture.device));
	assert_int_equal(fake_count_channels(), 0);
	assert_int_equal(attribute(fixture.device, GPU_DEVICE_FREE_MEMORY_BYTES), card->vram_bytes);
}

static void most_of_a_small_bar1_is_left_to_others(void **state)
{
	const struct fake_card *card = add_card(0, &chips[GA102]);
	uint64_t memory[40], before_bytes;

	fixture_open(0);
	assert_int_equal(attribute(fixture.device, GPU_DEVICE_CPU_VISIBLE_BYTES), SMALL_BAR1_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		assert_ok(gpu_memory_alloc(fixture.device, 8 * MIB, 0, &memory[i]));
	assert_in_range(fake_used_bar1_bytes(card), 24 * MIB, 40 * MIB);
	assert_copies_work(4 * KIB);
	assert_stream_works(fixture.stream);

	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		assert_ok(gpu_memory_free(fixture.device, memory[i]));
	assert_ok(gpu_device_wait(fixture.device, TIMEOUT_NS));
	before_bytes = fake_used_bar1_bytes(card);
	assert_ok(gpu_memory_alloc(fixture.device, 8 * MIB, 0, &memory[0]));
	assert_int_equal(fake_used_bar1_bytes(card), before_bytes + 8 * MIB);
}

int run_chip_tests(void)
{
	const struct CMUnitTest tests[] = {
		ON_EACH_BRANCH(each_chip_runs_on_its_own_engines),
		ON_580(a_card_needs_a_copy_engine_of_its_own),
		ON_580(unlike_cards_are_open_together),
		ON_580(a_card_that_fails_its_check_is_refused),
		ON_580(the_check_leaves_nothing_behind),
		ON_580(most_of_a_small_bar1_is_left_to_others),
	};

	return cmocka_run_group_tests_name("nvrm on a fake module: chips", tests, NULL, NULL);
}
