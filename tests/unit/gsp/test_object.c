// SPDX-License-Identifier: MIT
#include "unit/gsp/recipe.h"

#define ENTRY(index) (48 + 32 * (index))

static uint32_t unset_directory(void)
{
	uint32_t params[2] = { STEP_SPACE };

	return control(CLIENT, STEP_DEVICE, 0x801814, params, sizeof(params));
}

static void objects_are_freed_one_by_one(void **state)
{
	start(STEP_SCHEDULE);
	for (enum step step = STEP_CHANNEL; step >= STEP_GROUP; step--)
		assert_int_equal(free_object(CLIENT, step), 0);
	assert_int_equal(unset_directory(), 0);
	assert_int_equal(free_object(CLIENT, STEP_SPACE), 0);
	assert_int_equal(free_object(CLIENT, CLIENT), 0);
	unload();
	expect_no_fault();
}

static void a_client_takes_its_tree_along(void **state)
{
	start(STEP_SCHEDULE);
	assert_int_equal(free_object(CLIENT, CLIENT), 0);
	unload();
	expect_no_fault();
}

static void a_compute_object_can_make_the_golden_context(void **state)
{
	start(STEP_GOLDEN_PROMOTE);
	assert_int_equal(allocate(CLIENT, STEP_GOLDEN_CHANNEL, STEP_GOLDEN_OBJECT, 0xcbc0, NULL, 0),
			 0);
	assert_true(run_steps(STEP_GOLDEN_FREE, STEP_SCHEDULE, NULL));
	expect_no_fault();
}

static void a_scheduled_channel_needs_a_mapped_context_for_an_object(void **state)
{
	uint8_t enable[2] = { 1 };

	host.quirks = 1u << QUIRK_SCHEDULE_BEFORE_CONTEXT;
	start(STEP_BIND);
	host.quirks = 0;
	assert_int_equal(control(CLIENT, STEP_CHANNEL, 0xa06f0103, enable, sizeof(enable)), 0);
	assert_true(run_steps(STEP_INITIALISE, STEP_INITIALISE, NULL));
	assert_false(run_steps(STEP_COMPUTE, STEP_COMPUTE, NULL));
	assert_true(run_steps(STEP_MAP, STEP_MAP, NULL));
	assert_true(run_steps(STEP_COMPUTE, STEP_COMPUTE, NULL));
	expect_fault("has not been promoted");
}

static void each_flaw_in_the_recipe_is_refused(void **state)
{
	static const struct flaw flaws[] = {
		{ STEP_CLIENT, 0, 1, "handle in its parameters" },
		{ STEP_DEVICE, AT_SIZE, 8, "parameters' size" },
		{ STEP_SUBDEVICE, AT_HANDLE, STEP_SUBDEVICE ^ STEP_DEVICE, "already in use" },
		{ STEP_GOLDEN_SPACE, AT_PARENT, STEP_SUBDEVICE ^ STEP_DEVICE, "expected device" },
		{ STEP_GOLDEN_SPACE, 4, 8, "is host-owned" },
		{ STEP_GOLDEN_TABLES, 32, 7, "number of levels" },
		{ STEP_GOLDEN_TABLES, 40 + 72, 0x8000, "entry 0 of level 2" },
		{ STEP_GOLDEN_CHANNEL, 20, FLAG(8), "channel id is 0" },
		{ STEP_GOLDEN_CHANNEL, 24, 1, "only a channel under a group" },
		{ STEP_GOLDEN_CHANNEL, 244, 1, "internal flags are a user's" },
		{ STEP_GOLDEN_PROMOTE, 40, 1, "(id 11) has not been initialised" },
		{ STEP_GOLDEN_PROMOTE, ENTRY(0) + 12, 3, "keeps for itself" },
		{ STEP_GOLDEN_PROMOTE, ENTRY(0) + 16, 0x40000, "(id 0) has 0x11000 bytes" },
		{ STEP_GOLDEN_PROMOTE, ENTRY(2) + 28, FLAG(24), "(id 3) has not been promoted" },
		{ STEP_GOLDEN_PROMOTE, ENTRY(3) + 28, 3, "reported as absent" },
		{ STEP_GOLDEN_PROMOTE, ENTRY(4) + 8, 0x10000, "multiple of 0x80000" },
		{ STEP_SPACE, 4, 8, "not host-owned" },
		{ STEP_DIRECTORY, 0, 0x200000, "outside the usable VRAM" },
		{ STEP_DIRECTORY, 0, 0x5000, "overlaps a root page directory" },
		{ STEP_DIRECTORY, 8, 6, "number of entries" },
		{ STEP_GROUP, 12, 2, "engine type is 3" },
		{ STEP_SHARE, 0, STEP_SPACE ^ STEP_DEVICE, "expected address space" },
		{ STEP_CHANNEL, AT_SIZE, 8, "parameters' size" },
		{ STEP_CHANNEL, 16, 1, "power of two" },
		{ STEP_CHANNEL, 20, FLAG(21), "the host picks" },
		{ STEP_CHANNEL, 20, FLAG(2), "not modelled" },
		{ STEP_CHANNEL, 28, STEP_SPACE, "expected address space 0" },
		{ STEP_CHANNEL, 144, 0x1f000000, "outside the usable VRAM" },
		{ STEP_CHANNEL, 168, PAGE, "overlaps an instance block" },
		{ STEP_CHANNEL, 168, 0x800000, "GP_PUT and GP_GET" },
		{ STEP_CHANNEL, 192, PAGE, "RAMFC's address" },
		{ STEP_CHANNEL, 220, 0x100, "must be mapped for DMA" },
		{ STEP_CHANNEL, 224, PAGE, "the method buffer has 0x4000" },
		{ STEP_BIND, 0, 1 ^ 11, "is on run list 1" },
		{ STEP_INITIALISE, 40, 3, "(id 2) has not been initialised" },
		{ STEP_INITIALISE, ENTRY(0), 0x180000, "not zeroed" },
		{ STEP_INITIALISE, ENTRY(0), 0x80000, "overlaps" },
		{ STEP_INITIALISE, ENTRY(1), 0x100, "aligned to 0x1000" },
		{ STEP_INITIALISE, ENTRY(1) + 28, 0x2 ^ 0x9, "initialised already" },
		{ STEP_INITIALISE, ENTRY(0) + 28, FLAG(24), "expected two calls" },
		{ STEP_COPY, 4, 9 ^ 11, "is on run list 1" },
		{ STEP_COPY, 4, 9 ^ 1, "a copy engine's type" },
		{ STEP_MAP, 40, 1, "(id 10) has not been promoted" },
		{ STEP_MAP, ENTRY(0) + 8, TO_UNPRIVILEGED, "expected privileged and writable" },
		{ STEP_MAP, ENTRY(0) + 8, TO_UNMAPPED, "is not mapped" },
		{ STEP_MAP, ENTRY(1) + 8, PAGE, "where it was initialised" },
		{ STEP_MAP, ENTRY(2) + 8, TO_READ_ONLY ^ TO_UNPRIVILEGED,
		  "privileged or read-only" },
		{ STEP_MAP, ENTRY(2) + 28, 1, "to an unprivileged channel" },
		{ STEP_SCHEDULE, AT_SIZE, 6, "size is 0x4, expected 0x2" },
	};

	for (size_t i = 0; i < COUNT_OF(flaws); i++) {
		bool is_accepted;

		start(0);
		is_accepted = run_steps(STEP_CLIENT, STEP_SCHEDULE, &flaws[i]);
		expect_fault(flaws[i].words);
		assert_false(is_accepted);
	}
}

/* Whatever goes wrong, a refusal says why, and the client can still be freed. */
static void no_refusal_is_silent(void **state)
{
	uint64_t seed = 1;

	start(STEP_GOLDEN_FREE);
	for (int i = 0; i < 300; i++) {
		struct flaw flaw = { STEP_SPACE + choose_below(&seed, STEP_SCHEDULE - STEP_SPACE) };
		uint32_t faults = chip_fault_count(host.chip);
		bool is_accepted;

		flaw.at = 4 * choose_below(&seed, i % 2 ? 5 : 62);
		flaw.flipped = 1u << choose_below(&seed, 32);
		is_accepted = run_steps(STEP_SPACE, STEP_SCHEDULE, &flaw);
		assert_int_equal(chip_fault_count(host.chip) == faults, is_accepted);
		assert_int_equal(free_object(CLIENT, CLIENT), 0);
		zero_vram(VRAM_CHANNEL, PAGE);
		zero_vram(VRAM_MAIN, VRAM_BUFFERS_END - VRAM_MAIN);
		assert_true(run_steps(STEP_CLIENT, STEP_SUBDEVICE, NULL));
	}
}

static void each_step_needs_those_before_it(void **state)
{
	static const struct {
		enum step left_out;
		const char *words;
	} cases[] = {
		{ STEP_CLIENT, "there is no client" },
		{ STEP_GOLDEN_TABLES, "expected control 0x90f10106" },
		{ STEP_GOLDEN_PROMOTE, "has not been initialised" },
		{ STEP_GOLDEN_OBJECT, "no golden context" },
		{ STEP_DIRECTORY, "expected control 0x801813" },
		{ STEP_SHARE, "has no context share" },
		{ STEP_MAP, "has not been promoted" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		start(cases[i].left_out - 1);
		assert_false(run_steps(cases[i].left_out + 1, STEP_SCHEDULE, NULL));
		expect_fault(cases[i].words);
	}
}

static void a_channel_id_is_taken_once(void **state)
{
	const struct flaw golden_id = { STEP_CHANNEL, 20, FLAG(12) };

	start(STEP_GOLDEN_OBJECT);
	assert_false(run_steps(STEP_SPACE, STEP_CHANNEL, &golden_id));
	expect_fault("channel id 1 is taken");
}

static void lent_memory_must_outlast_its_channel(void **state)
{
	static const struct {
		uint64_t zeroed;
		const char *words;
	} cases[] = {
		{ VRAM_PD0, "(id 0) is not mapped" },
		{ VRAM_MAIN, "(id 0) at 0x580000 was overwritten" },
		{ 0x510000, "(id 9) at 0x510000 was overwritten" },
		{ VRAM_CHANNEL + PAGE - 8, "instance block at 0x220000 was overwritten" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		start(STEP_SCHEDULE);
		write_vram(cases[i].zeroed, 0);
		free_object(CLIENT, STEP_CHANNEL);
		expect_fault(cases[i].words);
	}
	start(STEP_SCHEDULE);
	chip_dma_unmap(host.chip, DMA_BASE + AT_METHODS + PAGE, PAGE);
	free_object(CLIENT, STEP_CHANNEL);
	expect_fault("until the channel is freed");
}

static void a_group_keeps_the_first_method_buffer(void **state)
{
	const struct flaw unmapped = { STEP_CHANNEL, 220, 0x100 };

	start(STEP_CHANNEL);
	assert_int_equal(free_object(CLIENT, STEP_CHANNEL), 0);
	zero_vram(VRAM_CHANNEL, PAGE);
	assert_true(run_steps(STEP_CHANNEL, STEP_SCHEDULE, &unmapped));
	put64(host.memory, AT_METHODS, 0);
	free_object(CLIENT, STEP_CHANNEL);
	expect_fault("was overwritten while channel 9's group");
}

static void teardown_has_an_order(void **state)
{
	start(STEP_CHANNEL);
	assert_int_not_equal(unset_directory(), 0);
	expect_fault("still has 1 channels");

	start(STEP_CHANNEL);
	assert_int_not_equal(free_object(CLIENT, STEP_SHARE), 0);
	expect_fault("channel 0xe still uses it");

	start(STEP_DIRECTORY);
	free_object(CLIENT, STEP_SPACE);
	expect_fault("expected control 0x801814");

	start(STEP_SCHEDULE);
	unload();
	expect_fault("is still allocated");
}

static void kill_channel(void)
{
	start(STEP_SCHEDULE);
	write_vram(VRAM_CHANNEL + PAGE + 0x88, 1ull << 32);
	write_register(0xbb0090, CHANNEL_ID);
	settle();
}

static void a_kill_is_announced(void **state)
{
	kill_channel();
	assert_true(take_interrupt());
	assert_true(receive());
	assert_int_equal(host.last.function, 0x1005);
	assert_true(receive());
	assert_int_equal(host.last.function, 0x1006);
	assert_non_null(strstr((const char *)host.last.payload + 12, "0x7000000000"));
	assert_true(receive());
	assert_int_equal(host.last.function, 0x1004);
	assert_int_equal(get32(host.last.payload, 0), 1);
	assert_int_equal(get32(host.last.payload, 4), CHANNEL_ID);
	assert_int_equal(get32(host.last.payload, 16), 31);
	assert_int_equal(get64(host.last.payload, 28), RING_VA);
	assert_int_not_equal(get64(host.memory, AT_METHODS + 0x4ff8), 0);
	assert_int_equal(free_object(CLIENT, CLIENT), 0);
	expect_no_fault();
}

static void the_interrupt_is_an_edge_that_can_be_retriggered(void **state)
{
	kill_channel();
	assert_true(take_interrupt());
	assert_false(take_interrupt());
	write_register(REG_RETRIGGER, 1);
	assert_true(take_interrupt());
	write_register(REG_IRQ_CLEAR, IRQ_MESSAGE);
	write_register(REG_RETRIGGER, 1);
	assert_false(take_interrupt());
	write_register(REG_IRQ_CLEAR, read_register(REG_IRQ_STATUS) & read_register(0x111528));
	expect_fault("leaves to the firmware");
}

int run_object_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(objects_are_freed_one_by_one),
		cmocka_unit_test(a_client_takes_its_tree_along),
		cmocka_unit_test(a_compute_object_can_make_the_golden_context),
		cmocka_unit_test(a_scheduled_channel_needs_a_mapped_context_for_an_object),
		cmocka_unit_test(each_flaw_in_the_recipe_is_refused),
		cmocka_unit_test(no_refusal_is_silent),
		cmocka_unit_test(each_step_needs_those_before_it),
		cmocka_unit_test(a_channel_id_is_taken_once),
		cmocka_unit_test(lent_memory_must_outlast_its_channel),
		cmocka_unit_test(a_group_keeps_the_first_method_buffer),
		cmocka_unit_test(teardown_has_an_order),
		cmocka_unit_test(a_kill_is_announced),
		cmocka_unit_test(the_interrupt_is_an_edge_that_can_be_retriggered),
	};

	return cmocka_run_group_tests_name("objects", tests, NULL, host_close);
}
