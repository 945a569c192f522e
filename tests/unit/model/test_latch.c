// SPDX-License-Identifier: MIT
/* Dependents that start early, and the latches on which they wait. */
#include <inttypes.h>
#include <stdio.h>

#include "unit/model/launch.h"

#define OUT_VA DATA_VA
#define IN_VA (DATA_VA + MIB)
#define RELEASE_VA (DATA_VA + 2 * MIB)
#define RESIDENT_BLOCKS (2 * RIG_SMS) /* of 1,024 threads */
#define LATCH 0x3c
#define TYPE_CLUSTERS 3

/* It runs until raise_flag(0). */
static struct launch prepare_primary(void)
{
	struct launch launch = prepare_await(0);

	set_prologue(launch, "P");
	return launch;
}

/* Counts its blocks in host word 2, waits on its latch, and then counts them in host word 3. */
static struct launch prepare_secondary(void)
{
	struct launch launch = prepare("count_around_wait", va_of(&rig.host[2]), IN_VA, 0);

	set_field(launch, QMD_BARRIERS, 1);
	set_field(launch, QMD_SHARED_BYTES, 2 * KIB);
	return launch;
}

static void assert_blocks(uint64_t started, uint64_t passed)
{
	wait_until_at_least(&rig.host[2], started);
	settle();
	assert_int_equal(peek(&rig.host[2]), started);
	assert_int_equal(peek(&rig.host[3]), passed);
}

static void end_primary(uint64_t passed)
{
	raise_flag(0);
	finish();
	assert_blocks(passed, passed);
}

static void a_dependent_starts_early_and_waits(void **state)
{
	struct launch first = prepare_primary(), second = prepare_secondary();

	set_size(second, 3, 96);
	set_release(first, 0, RELEASE_VA, 5, ONE_WORD);
	overlap(first, second, LATCH);
	hold(first, 0);
	assert_blocks(3, 0);
	assert_int_equal(vram_word(RELEASE_VA), MODEL_POISON);
	end_primary(3);
	assert_int_equal(vram_word(RELEASE_VA), 5);
}

static void pre_exit_needs_its_bit(void **state)
{
	struct launch first = prepare_primary(), second = prepare_secondary();

	overlap(first, second, LATCH);
	set_field(first, QMD_PROGRAM_PRE_EXIT, 0);
	hold(first, 0);
	assert_blocks(0, 0);
	end_primary(1);
}

static void pre_exit_needs_every_thread(void **state)
{
	const uint32_t all = 2 * 64;
	const uint32_t counts[] = { 0, 64, 96, all - 1, all };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct launch first;

		rig_restart(i);
		first = prepare("pre_exit_below", va_of(rig.host), va_of(&rig.host[1]), counts[i]);
		set_size(first, 2, 64);
		overlap(first, prepare_secondary(), LATCH);
		hold(first, 0);
		wait_until_at_least(rig.host, all);
		assert_blocks(counts[i] == all, 0);
		end_primary(1);
	}
}

/* Only thread 0 of each block stays, and only it runs PREEXIT. */
static void threads_and_blocks_that_have_ended_count(void **state)
{
	struct launch first = prepare("pre_exit_in_one", va_of(rig.host), va_of(&rig.host[1]), 0);

	set_size(first, 100, 64);
	overlap(first, prepare_secondary(), LATCH);
	hold(first, 0);
	assert_blocks(1, 0);
	end_primary(1);
}

static void pre_exit_can_come_with_the_last_block(void **state)
{
	struct launch first = prepare("await_turn", va_of(rig.host), va_of(&rig.host[1]), 0);

	set_size(first, RESIDENT_BLOCKS + 1, 768);
	overlap(first, prepare_secondary(), LATCH);
	set_field(first, QMD_PROGRAM_PRE_EXIT, 0);
	set_field(first, QMD_PRE_EXIT_AT_LAST_BLOCK, 1);
	hold(first, 0);
	assert_blocks(0, 0);
	poke(&rig.host[1], 1);
	assert_blocks(1, 0);
	poke(&rig.host[1], RESIDENT_BLOCKS + 1);
	finish();
	assert_blocks(1, 1);
}

static void blocks_at_a_latch_keep_their_sms(void **state)
{
	struct launch first = prepare_primary(), second = prepare_secondary();

	set_size(first, 1, 1024);
	set_size(second, 2 * RESIDENT_BLOCKS, 1024);
	overlap(first, second, LATCH);
	hold(first, 0);
	assert_blocks(RESIDENT_BLOCKS - 1, 0);
	push_launch(prepare("number", OUT_VA, 0, 1));
	submit();
	settle();
	assert_int_equal(vram_word(OUT_VA), MODEL_POISON);
	end_primary(2 * RESIDENT_BLOCKS);
}

static void clusters_overlap_too(void **state)
{
	struct launch launches[] = { prepare_primary(), prepare_secondary() };

	for (size_t i = 0; i < ARRAY_SIZE(launches); i++) {
		set_size(launches[i], 3, 96);
		set_field(launches[i], QMD_TYPE, TYPE_CLUSTERS);
		for (uint32_t axis = 0; axis < 3; axis++)
			set_field(launches[i], QMD_CLUSTER(axis), axis ? 1 : 2);
	}
	overlap(launches[0], launches[1], LATCH);
	hold(launches[0], 0);
	assert_blocks(6, 0);
	end_primary(6);
}

static void an_open_latch_stops_nothing(void **state)
{
	struct launch first = prepare("number", OUT_VA, 0, 1), second = prepare_secondary();

	run(second);
	assert_blocks(1, 1);
	arrive_at(first, LATCH);
	run(first);
	wait_on(second, LATCH);
	push_signal(second, SIGNAL_INVALIDATE_AND_SCHEDULE);
	finish();
	assert_blocks(2, 2);
}

static void only_its_own_latch_stops_a_grid(void **state)
{
	struct launch first = prepare_primary();

	arrive_at(first, LATCH);
	hold(first, 0);
	for (uint32_t i = 0; i < 2; i++) {
		struct launch second = prepare_secondary();

		wait_on(second, i ? LATCH : LATCH + 1);
		push_launch(second);
		submit();
		wait_until_at_least(&rig.host[3], 1);
		assert_blocks(i + 1, 1);
	}
	end_primary(2);
}

/* Each link copies what its predecessor wrote. */
static void run_chain(const char *prologue, uint32_t links, uint32_t ids, uint32_t blocks)
{
	struct launch head, tail;

	for (uint32_t i = 0; i < links; i++) {
		struct launch next = prepare("move", OUT_VA + 4 * (i + 1), OUT_VA + 4 * i, 0);

		set_prologue(next, prologue);
		set_size(next, blocks, 64);
		if (i)
			overlap(tail, next, i % ids);
		else
			head = next;
		tail = next;
	}
	for (uint32_t value = 7; value < 9; value++) {
		set_vram_word(OUT_VA, value);
		run(head);
		assert_int_equal(vram_word(OUT_VA + 4 * links), value);
	}
}

static void a_chain_keeps_its_order(void **state)
{
	const uint32_t links = 20;

	for (uint32_t threads = 1; threads <= 4; threads += 3) {
		rig_restart_with(RIG_SMS, threads, threads);
		run_chain("AP", links, 3, 300);
		run_chain("ANNNNNNNP", links, 3, 1);
		run_chain("A", links, 3, 2);
		run_chain("PA", links, links, 5);
	}
}

/* The secondary reads before it waits, so only luck gives it the primary's result. */
static void a_dependent_can_overtake_a_short_kernel(void **state)
{
	uint32_t early = 0, rounds = 32;
	struct launch first = prepare("number", IN_VA, 0, 1);
	struct launch second = prepare("peek_and_wait", OUT_VA, IN_VA, 0);

	set_prologue(first, "P");
	overlap(first, second, LATCH);
	for (uint32_t i = 0; i < rounds; i++) {
		set_vram_word(IN_VA, 0);
		run(first);
		early += !vram_word(OUT_VA);
	}
	assert_in_range(early, 1, rounds - 1);
}

/* The secondary reads its input before its wait and after it. */
static void change_input_during_wait(uint32_t invalidations)
{
	struct launch first = prepare_primary(), second = prepare_secondary();

	set_vram_word(IN_VA, 1);
	overlap(first, second, LATCH);
	set_field(second, QMD_ACQUIRE_INVALIDATE_DATA, invalidations);
	hold(first, 0);
	assert_blocks(1, 0);
	set_vram_word(IN_VA, 3);
	raise_flag(0);
}

static void the_wait_must_invalidate_both_data_caches(void **state)
{
	change_input_during_wait(BOTH_DATA_CACHES);
	finish();
	assert_int_equal(rig.host[4], 2);
	for (uint32_t bits = 0; bits < BOTH_DATA_CACHES; bits++) {
		rig_restart(0);
		change_input_during_wait(bits);
		expect_fault(MODEL_FAULT_STALE_DATA, "no wait on this launch's latch");
	}
}

static void a_wait_invalidates_only_with_a_latch(void **state)
{
	struct launch launch = prepare("move", OUT_VA, IN_VA, 0);

	set_prologue(launch, "A");
	set_field(launch, QMD_INVALIDATE_DATA, 0);
	wait_on(launch, LATCH);
	for (uint32_t value = 1; value < 3; value++) {
		set_vram_word(IN_VA, value);
		run(launch);
		assert_int_equal(vram_word(OUT_VA), value);
	}
	set_vram_word(IN_VA, 3);
	set_field(launch, QMD_WAIT_VALID, 0);
	push_signal(launch, SIGNAL_INVALIDATE_AND_SCHEDULE);
	expect_fault(MODEL_FAULT_STALE_DATA, "did not invalidate");
}

static void the_wait_leaves_prefetched_constants_stale(void **state)
{
	struct launch second = prepare("number", OUT_VA, 0, 1);
	struct launch first = prepare("number", second.bank_va + BANK_N_OFFSET, 0, 2);

	set_prologue(first, "P");
	set_prologue(second, "A");
	overlap(first, second, LATCH);
	set_field(second, QMD_BANK_PREFETCH(0), 1);
	push_launch(first);
	expect_fault(MODEL_FAULT_STALE_CONSTANT, "c[0][0x220]");
}

static void a_fault_counts_from_the_end_of_a_prologue(void **state)
{
	static const char *const prologues[] = { "A", "NP", "ANNNNNNNP" };

	for (size_t i = 0; i < ARRAY_SIZE(prologues); i++) {
		struct launch launch;
		char words[32];

		rig_restart(0);
		launch = prepare("number", SPARE_VA, 0, 0);
		set_prologue(launch, prologues[i]);
		push_launch(launch);
		expect_fault(MODEL_FAULT_UNMAPPED, "kernel write");
		snprintf(words, sizeof(words), "(kernel+0x%" PRIx64 ")",
			 model_get_fault(rig.model)->pc_va - launch.code_va);
		assert_contains(model_get_fault(rig.model)->text, words);
	}
}

static void a_latch_has_one_grid_at_a_time(void **state)
{
	struct launch first = prepare_primary(), second = prepare_secondary();

	arrive_at(first, LATCH);
	arrive_at(second, LATCH);
	hold(first, 0);
	push_launch(second);
	expect_fault(MODEL_FAULT_LATCH,
		     "latch 60, and the unfinished grid of 0x200200000 also arrives at it");
}

static void a_latch_must_not_close_on_a_grid_that_has_started(void **state)
{
	for (uint32_t is_own = 0; is_own < 2; is_own++) {
		struct launch first;

		rig_restart(0);
		first = prepare_primary();
		wait_on(first, LATCH);
		if (!is_own) {
			hold(first, 0);
			first = prepare_secondary();
		}
		arrive_at(first, LATCH);
		push_launch(first);
		expect_fault(MODEL_FAULT_LATCH, "0x200200000 waits on it");
	}
}

static void a_dependent_must_not_end_before_its_latch_opens(void **state)
{
	struct launch first = prepare_primary();

	overlap(first, prepare("number", OUT_VA, 0, 1), LATCH);
	push_launch(first);
	expect_fault(MODEL_FAULT_LATCH, "kept its latch 60 closed");
}

static void an_early_dependent_must_wait_on_its_predecessor(void **state)
{
	for (uint32_t i = 0; i < 3; i++) {
		struct launch first, second;

		rig_restart(0);
		first = prepare("number", OUT_VA, 0, 1);
		second = prepare_secondary();
		overlap(first, second, LATCH);
		set_field(first, QMD_ARRIVE_VALID, i != 0);
		set_field(second, QMD_WAIT_VALID, i != 1);
		set_field(second, QMD_WAIT_ID, LATCH + (i == 2));
		push_launch(first);
		expect_fault(MODEL_FAULT_LATCH, "waits on no latch");
	}
}

/* The lower group takes each place that the primary leaves. */
static void a_primary_that_finds_no_room_is_a_deadlock(void **state)
{
	struct launch first = prepare_await(0), second = prepare_secondary();

	set_size(first, RESIDENT_BLOCKS + 1, 1024);
	set_size(second, RESIDENT_BLOCKS, 1024);
	set_field(first, QMD_GROUP, 1);
	arrive_at(first, LATCH);
	wait_on(second, LATCH);
	hold(first, 0);
	push_launch(second);
	submit();
	settle();
	raise_flag(0);
	expect_fault(MODEL_FAULT_KERNEL, "0x200200000 that arrives at it finds no room");
}

int run_latch_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_dependent_starts_early_and_waits),
		rig_test(pre_exit_needs_its_bit),
		rig_test(pre_exit_needs_every_thread),
		rig_test(threads_and_blocks_that_have_ended_count),
		rig_test(pre_exit_can_come_with_the_last_block),
		rig_test(blocks_at_a_latch_keep_their_sms),
		rig_test(clusters_overlap_too),
		rig_test(an_open_latch_stops_nothing),
		rig_test(only_its_own_latch_stops_a_grid),
		rig_test(a_chain_keeps_its_order),
		rig_test(a_dependent_can_overtake_a_short_kernel),
		rig_test(the_wait_must_invalidate_both_data_caches),
		rig_test(a_wait_invalidates_only_with_a_latch),
		rig_test(the_wait_leaves_prefetched_constants_stale),
		rig_test(a_fault_counts_from_the_end_of_a_prologue),
		rig_test(a_latch_has_one_grid_at_a_time),
		rig_test(a_latch_must_not_close_on_a_grid_that_has_started),
		rig_test(a_dependent_must_not_end_before_its_latch_opens),
		rig_test(an_early_dependent_must_wait_on_its_predecessor),
		rig_test(a_primary_that_finds_no_room_is_a_deadlock),
	};

	return cmocka_run_group_tests_name("latch", tests, NULL, NULL);
}
