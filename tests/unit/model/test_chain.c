// SPDX-License-Identifier: MIT
/* Dependent descriptors, and what is prefetched. */
#include "unit/model/launch.h"

#define END_MEMBAR_GPU 3

static void a_chain_runs_in_order_and_again(void **state)
{
	const uint32_t links = 50;
	struct launch head = prepare("move", DATA_VA + 4, DATA_VA, 0), tail = head;

	for (uint32_t i = 1; i < links; i++) {
		struct launch next = prepare("move", DATA_VA + 4 * (i + 1), DATA_VA + 4 * i, 0);

		link_to(tail, i % 2, next, ACTION_SCHEDULE, true);
		set_field(tail, QMD_END_MEMBAR, END_MEMBAR_GPU);
		set_field(tail, QMD_TASK_CHASING, 1);
		tail = next;
	}
	for (uint32_t value = 7; value < 9; value++) {
		set_vram_word(DATA_VA, value);
		run(head);
		assert_int_equal(vram_word(DATA_VA + 4 * links), value);
	}
}

static void both_dependents_wait_for_their_predecessor(void **state)
{
	struct launch first = prepare_await(0);

	for (uint32_t i = 0; i < 2; i++)
		link_to(first, i, prepare("number", DATA_VA + 4 * i, 0, i), ACTION_SCHEDULE, false);
	hold(first, 0);
	settle();
	assert_int_equal(vram_word(DATA_VA), MODEL_POISON);
	assert_int_equal(vram_word(DATA_VA + 4), MODEL_POISON);
	raise_flag(0);
	finish();
	assert_bytes_equal(vram(DATA_VA), ((uint32_t[]){ 0, 1 }), 8);
}

/* The dependent has run before, and changes while its predecessor runs. */
static void change_a_dependent_late(uint32_t action, bool prefetch)
{
	struct launch first = prepare_await(0), second = prepare("number", DATA_VA, 0, 0);

	run(second);
	link_to(first, 0, second, action, prefetch);
	hold(first, 0);
	set_size(second, 1, 2);
	raise_flag(0);
}

static void a_dependent_is_read_anew_if_it_is_invalidated(void **state)
{
	change_a_dependent_late(ACTION_INVALIDATE_AND_SCHEDULE, false);
	finish();
	assert_int_equal(vram_word(DATA_VA + 4), 1);
}

static void a_dependent_is_cached(void **state)
{
	change_a_dependent_late(ACTION_SCHEDULE, false);
	expect_fault(MODEL_FAULT_STALE_DESCRIPTOR, "a dependent of 0x200200000");
}

static void a_prefetched_dependent_is_read_with_its_predecessor(void **state)
{
	change_a_dependent_late(ACTION_INVALIDATE_AND_SCHEDULE, true);
	expect_fault(MODEL_FAULT_STALE_DESCRIPTOR, "prefetched");
}

static void a_signal_can_prefetch(void **state)
{
	struct launch launch = prepare("number", DATA_VA, 0, 0);

	push_signal(launch, SIGNAL_PREFETCH);
	finish();
	assert_int_equal(vram_word(DATA_VA), MODEL_POISON);
	set_size(launch, 1, 2);
	push_launch(launch);
	expect_fault(MODEL_FAULT_STALE_DESCRIPTOR, "no invalidation");
}

static void prefetched_code_and_constants_must_be_mapped(void **state)
{
	for (uint32_t is_code = 0; is_code < 2; is_code++) {
		struct launch launch;

		rig_restart(0);
		map_spare(MIB);
		launch = prepare("number", DATA_VA, 0, 0);
		set_field(launch, QMD_PROGRAM_PREFETCH, (SPARE_VA + MIB) / 256 - 1);
		set_field(launch, QMD_PROGRAM_PREFETCH_SIZE, 1);
		set_bank(launch, 1, SPARE_VA + MIB - 64, 64);
		set_field(launch, QMD_BANK_PREFETCH(1), 1);
		run(launch);
		set_field(launch, is_code ? QMD_PROGRAM_PREFETCH_SIZE : QMD_BANK_SIZE(1), 5);
		push_signal(launch, SIGNAL_INVALIDATE_AND_SCHEDULE);
		expect_fault(MODEL_FAULT_PREFETCH, is_code ? "of code" : "of constants");
	}
}

int run_chain_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_chain_runs_in_order_and_again),
		rig_test(both_dependents_wait_for_their_predecessor),
		rig_test(a_dependent_is_read_anew_if_it_is_invalidated),
		rig_test(a_dependent_is_cached),
		rig_test(a_prefetched_dependent_is_read_with_its_predecessor),
		rig_test(a_signal_can_prefetch),
		rig_test(prefetched_code_and_constants_must_be_mapped),
	};

	return cmocka_run_group_tests_name("chain", tests, NULL, NULL);
}
