// SPDX-License-Identifier: MIT
/* What waits for a running kernel, and what does not. */
#include <pthread.h>
#include <sched.h>

#include "model/engines/device.h"
#include "unit/model/launch.h"

#define RESIDENT_GRIDS 128
#define RESIDENT_BLOCKS (2 * RIG_SMS)
#define RING_VA (DATA_VA + MIB)

static struct {
	pthread_t thread;
	struct model_channel *channel;
	uint64_t has_returned;
} call;

static void *create(void *unused)
{
	int ret = model_channel_create(rig.model, MODEL_CHANNEL_COMPUTE, RING_VA, RIG_RING_ENTRIES,
				       &call.channel);

	poke(&call.has_returned, !ret);
	return NULL;
}

static void *destroy(void *unused)
{
	model_channel_destroy(call.channel);
	poke(&call.has_returned, 1);
	return NULL;
}

static void *(*const calls[])(void *) = { create, destroy };

/* Queue 1 gets a copy channel, since settle() needs one that runs while a call waits. */
static void restart(bool preempts_blocks)
{
	rig_restart(0);
	if (preempts_blocks)
		model_preempt_blocks(rig.model);
	use_queue(1);
	new_channel(MODEL_CHANNEL_COPY);
	use_queue(0);
	create(NULL);
}

static void start_call(void *(*function)(void *))
{
	bool is_draining = false;

	call.has_returned = 0;
	assert_int_equal(pthread_create(&call.thread, NULL, function, NULL), 0);
	while (!is_draining && !peek(&call.has_returned)) {
		sched_yield();
		model_lock(rig.model);
		is_draining = rig.model->graphics.is_draining;
		model_unlock(rig.model);
	}
}

static void assert_call_waits(void)
{
	settle();
	assert_false(peek(&call.has_returned));
}

static void end_call(void)
{
	wait_until_at_least(&call.has_returned, 1);
	pthread_join(call.thread, NULL);
}

static void a_compute_channel_waits_for_one_long_block(void **state)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(calls); i++) {
		restart(i % 2);
		push_launch(prepare_await(0));
		submit();
		start_call(calls[i / 2]);
		push_semaphore(DATA_VA, 1, RELEASE);
		submit();
		assert_call_waits();
		assert_int_equal(vram_word(DATA_VA), MODEL_POISON);
		raise_flag(0);
		end_call();
		finish();
		assert_int_equal(vram_word(DATA_VA), 1);
	}
}

/* Each block counts itself in host word 0, and runs until host word 1 is above its number. */
static void start_two_waves(void)
{
	struct launch launch = prepare("await_turn", va_of(&rig.host[0]), va_of(&rig.host[1]), 0);

	set_size(launch, 2 * RESIDENT_BLOCKS, 1024);
	hold(launch, 0);
}

static void it_waits_for_all_blocks_by_default(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		restart(false);
		start_two_waves();
		start_call(calls[i]);
		poke(&rig.host[1], RESIDENT_BLOCKS);
		wait_until_at_least(&rig.host[0], 2ull * RESIDENT_BLOCKS);
		assert_call_waits();
		poke(&rig.host[1], 2ull * RESIDENT_BLOCKS);
		end_call();
	}
}

static void with_preemption_it_waits_for_the_running_blocks(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		restart(true);
		start_two_waves();
		start_call(calls[i]);
		poke(&rig.host[1], RESIDENT_BLOCKS - 1);
		assert_call_waits();
		poke(&rig.host[1], RESIDENT_BLOCKS);
		end_call();
		poke(&rig.host[1], 2ull * RESIDENT_BLOCKS);
		finish();
		assert_int_equal(rig.host[0], 2 * RESIDENT_BLOCKS);
	}
}

static void copy_channels_and_memory_wait_for_no_kernel(void **state)
{
	struct model_channel *channel;
	struct model_memory *pinned;

	hold(prepare_await(0), 0);
	assert_int_equal(model_channel_create(rig.model, MODEL_CHANNEL_COPY, RING_VA,
					      RIG_RING_ENTRIES, &channel),
			 0);
	model_channel_destroy(channel);
	map_spare(MIB);
	unmap_spare(MODEL_TLB_INVALIDATE);
	assert_int_equal(model_pin_host(rig.model, rig.host, MODEL_PAGE_BYTES, &pinned), 0);
	assert_int_equal(model_free_memory(rig.model, pinned), 0);
	raise_flag(0);
	finish();
}

static void a_kernel_that_never_ends_cannot_keep_its_channel(void **state)
{
	rig_restart_as(&(struct model_config){ RIG_VRAM_BYTES, RIG_SMS, .preempt_timeout_ns = 1 });
	hold(prepare_await(0), 0);
	model_channel_destroy(rig.queue->channel);
	expect_fault(MODEL_FAULT_KERNEL, "for a channel to be freed");
}

static void a_second_copy_on_a_compute_channel_waits_too(void **state)
{
	use_queue(1);
	push_copy(DATA_VA + 4, va_of(&rig.host[2]), 4, DMA_PLAIN);
	finish();
	use_queue(0);
	hold(prepare_await(0), 0);
	use_queue(1);
	push_copy(DATA_VA, va_of(&rig.host[2]), 4, DMA_PLAIN);
	submit();
	settle();
	assert_int_equal(vram_word(DATA_VA), MODEL_POISON);
	raise_flag(0);
	finish();
	assert_int_equal(vram_word(DATA_VA), 0);
}

/* Each kernel spins until the one launched after it has been released. */
static void one_channel_keeps_128_grids_resident(void **state)
{
	for (uint32_t threads = 1; threads <= 2; threads++) {
		rig_restart_with(2 * RIG_SMS, threads, 0);
		for (uint32_t i = 1; i <= RESIDENT_GRIDS + 1; i++) {
			struct launch launch =
				prepare("await", va_of(&rig.host[0]), DATA_VA + 4 * i, 1);

			set_release(launch, 0, DATA_VA + 4 * (i - 1), 1, ONE_WORD);
			push_launch(launch);
		}
		submit();
		wait_until_at_least(&rig.host[0], RESIDENT_GRIDS);
		settle();
		assert_int_equal(peek(&rig.host[0]), RESIDENT_GRIDS);
		set_vram_word(DATA_VA + 4 * RESIDENT_GRIDS, 1);
		wait_until_at_least(&rig.host[0], RESIDENT_GRIDS + 1);
		set_vram_word(DATA_VA + 4 * (RESIDENT_GRIDS + 1), 1);
		finish();
		assert_int_equal(vram_word(DATA_VA), 1);
	}
}

int run_wait_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_compute_channel_waits_for_one_long_block),
		rig_test(it_waits_for_all_blocks_by_default),
		rig_test(with_preemption_it_waits_for_the_running_blocks),
		rig_test(copy_channels_and_memory_wait_for_no_kernel),
		rig_test(a_kernel_that_never_ends_cannot_keep_its_channel),
		rig_test(a_second_copy_on_a_compute_channel_waits_too),
		rig_test(one_channel_keeps_128_grids_resident),
	};

	return cmocka_run_group_tests_name("wait", tests, NULL, NULL);
}
