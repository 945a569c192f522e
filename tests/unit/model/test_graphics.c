// SPDX-License-Identifier: MIT
/* Two contexts on one graphics engine. The test gives them their turns, as the PCI device does. */
#include "model/engines/device.h"
#include "unit/model/launch.h"

#define CONTEXTS 2
#define RESIDENT_BLOCKS (2 * RIG_SMS)
#define ROUNDS 500

static struct graphics_engine engine;
static struct context contexts[CONTEXTS];
static struct model_channel channels[CONTEXTS];

static void run_rounds(void)
{
	for (uint32_t i = 0; i < ROUNDS * CONTEXTS; i++)
		model_context_run(&contexts[i % CONTEXTS]);
}

/* They borrow the rig's memory and queues. The lock keeps its thread away. */
static int set_up(void **state)
{
	rig_restart(0);
	model_lock(rig.model);
	engine = (struct graphics_engine){ 0 };
	for (uint32_t i = CONTEXTS; i--;) {
		contexts[i] = (struct context){
			.owner = rig.model,
			.mmu = &rig.model->mmu,
			.spec = &model_gh100,
			.sm_count = RIG_SMS,
			.graphics = &engine,
		};
		assert_int_equal(model_context_init(&contexts[i]), 0);
		use_queue(i);
		channels[i] = *rig.queue->channel;
		model_context_add(&contexts[i], &channels[i]);
		rig.queue->channel = &channels[i];
		methods(COMPUTE, COMPUTE_SHARED_WINDOW, HIGH_LOW(SHARED_WINDOW_VA));
		methods(COMPUTE, COMPUTE_LOCAL_WINDOW, HIGH_LOW(LOCAL_WINDOW_VA));
	}
	return 0;
}

static int tear_down(void **state)
{
	for (uint32_t i = 0; i < CONTEXTS; i++) {
		if (contexts[i].channels)
			model_context_remove(&channels[i]);
		model_context_release(&contexts[i]);
	}
	model_unlock(rig.model);
	assert_null(engine.holder);
	assert_null(engine.first_waiter);
	return rig_teardown(state);
}

/* Each block counts itself in host word @index, and runs until the next is above its number. */
static void start_blocks(uint32_t index, uint32_t blocks)
{
	struct launch launch =
		prepare("await_turn", va_of(&rig.host[index]), va_of(&rig.host[index + 1]), 0);

	set_size(launch, blocks, 1024);
	push_launch(launch);
	submit();
	run_rounds();
}

static void start_other_context(void)
{
	use_queue(1);
	push_launch(prepare("number", DATA_VA, 0, 1));
	submit();
}

static bool other_context_runs_after(uint32_t ended_blocks)
{
	rig.host[1] = ended_blocks;
	run_rounds();
	return vram_word(DATA_VA) == 1;
}

static void by_default_another_context_waits_for_the_kernel(void **state)
{
	start_blocks(0, 2 * RESIDENT_BLOCKS);
	start_other_context();
	assert_false(other_context_runs_after(2 * RESIDENT_BLOCKS - 1));
	assert_true(other_context_runs_after(2 * RESIDENT_BLOCKS));
}

static void the_waiters_own_mode_changes_nothing(void **state)
{
	contexts[1].preempts_blocks = true;
	by_default_another_context_waits_for_the_kernel(state);
}

static void with_preemption_it_waits_for_the_running_blocks(void **state)
{
	contexts[0].preempts_blocks = true;
	start_blocks(0, 2 * RESIDENT_BLOCKS);
	start_other_context();
	assert_false(other_context_runs_after(0));
	assert_false(other_context_runs_after(RESIDENT_BLOCKS - 1));
	assert_int_equal(rig.host[0], RESIDENT_BLOCKS);
	assert_true(other_context_runs_after(RESIDENT_BLOCKS));
	assert_int_equal(rig.host[0], 2 * RESIDENT_BLOCKS);
}

static void one_long_block_holds_everyone_up(void **state)
{
	contexts[0].preempts_blocks = true;
	start_blocks(0, 1);
	start_other_context();
	assert_false(other_context_runs_after(0));
	assert_true(other_context_runs_after(1));
}

static void a_context_that_must_leave_starts_no_more_kernels(void **state)
{
	start_blocks(0, 1);
	start_other_context();
	assert_false(other_context_runs_after(0));
	use_queue(0);
	start_blocks(2, 1);
	assert_int_equal(rig.host[2], 0);
	assert_true(other_context_runs_after(1));
	assert_int_equal(rig.host[2], 1);
}

static void an_unsatisfied_acquire_keeps_no_engine(void **state)
{
	push_semaphore(va_of(&rig.host[4]), 1, ACQUIRE_EQUAL);
	submit();
	run_rounds();
	start_other_context();
	assert_true(other_context_runs_after(0));
}

static void a_copy_channel_needs_no_graphics_engine(void **state)
{
	start_blocks(0, 1);
	use_queue(1);
	rig.queue->word_va = rig.queue->segment_va;
	channels[1].kind = MODEL_CHANNEL_COPY;
	rig.host[4] = 1;
	push_copy(DATA_VA, va_of(&rig.host[4]), 4, DMA_PLAIN);
	submit();
	assert_true(other_context_runs_after(0));
}

static void a_fault_frees_the_engine(void **state)
{
	start_blocks(0, 1);
	push_launch(prepare("number", SPARE_VA, 0, 0));
	submit();
	run_rounds();
	assert_int_equal(contexts[0].fault.kind, MODEL_FAULT_UNMAPPED);
	start_other_context();
	assert_true(other_context_runs_after(0));
}

static void a_waiter_that_loses_its_channel_stops_waiting(void **state)
{
	start_blocks(0, 1);
	start_other_context();
	assert_false(other_context_runs_after(0));
	model_context_remove(&channels[1]);
	use_queue(0);
	start_blocks(2, 1);
	assert_int_equal(rig.host[2], 1);
}

static void a_paused_engine_goes_to_nobody(void **state)
{
	start_blocks(0, 1);
	start_other_context();
	engine.is_paused = true;
	assert_false(other_context_runs_after(1));
	assert_null(engine.holder);
	engine.is_paused = false;
	assert_true(other_context_runs_after(1));
}

static void a_wait_that_reads_the_clock_lets_the_engine_rest(void **state)
{
	push_launch(prepare("await_by_clock", DATA_VA, va_of(&rig.host[0]), 1000));
	submit();
	run_rounds();
	for (uint32_t i = 0; i < ROUNDS; i++)
		assert_int_equal(model_context_run(&contexts[0]), ACTIVITY_SLEEPING);
	rig.host[0] = 1;
	run_rounds();
	assert_int_equal(vram_word(DATA_VA), 1);
}

/* The first queue's kernel runs until host word 1 is above its blocks' numbers. @queue's waits. */
static void start_blocks_at_latch(uint32_t primary_blocks, uint32_t queue)
{
	struct launch first = prepare("await_turn", va_of(rig.host), va_of(&rig.host[1]), 0);
	struct launch second = prepare("await_turn", va_of(&rig.host[2]), va_of(&rig.host[3]), 0);

	set_size(first, primary_blocks, 768);
	set_size(second, 2, 32);
	set_prologue(second, "A");
	arrive_at(first, 0);
	wait_on(second, 0);
	push_launch(first);
	submit();
	run_rounds();
	use_queue(queue);
	push_launch(second);
	submit();
	run_rounds();
	assert_int_equal(contexts[0].compute.at_latch_count, 2);
}

static void blocks_at_a_latch_rest_but_count_as_running(void **state)
{
	contexts[0].preempts_blocks = true;
	start_blocks_at_latch(1, 0);
	for (uint32_t i = 0; i < ROUNDS; i++)
		assert_int_equal(model_context_run(&contexts[0]), ACTIVITY_SLEEPING);
	start_other_context();
	assert_false(other_context_runs_after(0));
	assert_false(other_context_runs_after(1));
	rig.host[3] = 2;
	assert_true(other_context_runs_after(1));
}

static void preempting_a_primary_under_blocks_at_its_latch_is_a_deadlock(void **state)
{
	contexts[0].preempts_blocks = true;
	start_blocks_at_latch(RESIDENT_BLOCKS + 1, 0);
	start_other_context();
	assert_false(other_context_runs_after(0));
	other_context_runs_after(RESIDENT_BLOCKS);
	assert_int_equal(contexts[0].fault.kernel_error, MODEL_ERROR_DEADLOCK);
	assert_contains(contexts[0].fault.text, "is preempted");
}

static void a_cancelled_primary_opens_its_latch(void **state)
{
	use_queue(1);
	submit();
	run_rounds();
	use_queue(0);
	model_context_remove(&channels[1]);
	model_context_add(&contexts[0], &channels[1]);
	start_blocks_at_latch(1, 1);
	model_context_remove(&channels[0]);
	run_rounds();
	assert_int_equal(rig.host[2], 2);
	model_context_remove(&channels[1]);
}

/* It needs dozens of slices. With an equal share, that would take over a thousand turns. */
static void a_short_kernel_overtakes_many_that_poll(void **state)
{
	uint32_t turns = 0;

	for (uint32_t i = 0; i < 100; i++)
		push_launch(prepare(i % 10 ? "await_by_clock" : "await_by_count", DATA_VA + 4,
				    va_of(&rig.host[0]), INT32_MAX));
	submit();
	for (uint32_t i = 0; i < 3; i++)
		run_rounds();
	push_launch(prepare("await_by_count", DATA_VA, va_of(&rig.host[0]), 3000));
	submit();
	for (; vram_word(DATA_VA) != 1 && turns < ROUNDS; turns++)
		model_context_run(&contexts[0]);
	assert_in_range(turns, 1, 50);
}

#define graphics_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int run_graphics_tests(void)
{
	const struct CMUnitTest tests[] = {
		graphics_test(by_default_another_context_waits_for_the_kernel),
		graphics_test(the_waiters_own_mode_changes_nothing),
		graphics_test(with_preemption_it_waits_for_the_running_blocks),
		graphics_test(one_long_block_holds_everyone_up),
		graphics_test(a_context_that_must_leave_starts_no_more_kernels),
		graphics_test(an_unsatisfied_acquire_keeps_no_engine),
		graphics_test(a_copy_channel_needs_no_graphics_engine),
		graphics_test(a_fault_frees_the_engine),
		graphics_test(a_waiter_that_loses_its_channel_stops_waiting),
		graphics_test(a_paused_engine_goes_to_nobody),
		graphics_test(a_wait_that_reads_the_clock_lets_the_engine_rest),
		graphics_test(blocks_at_a_latch_rest_but_count_as_running),
		graphics_test(preempting_a_primary_under_blocks_at_its_latch_is_a_deadlock),
		graphics_test(a_cancelled_primary_opens_its_latch),
		graphics_test(a_short_kernel_overtakes_many_that_poll),
	};

	return cmocka_run_group_tests_name("graphics", tests, NULL, NULL);
}
