// SPDX-License-Identifier: MIT
/* Long kernels, which several threads run. */
#include <glob.h>
#include <stdio.h>

#include "unit/model/launch.h"

#define CORES 4
#define BLOCKS 32
#define THREADS 64
#define TERMS 400
#define IN_VA (DATA_VA + MIB)

static size_t count_threads(void)
{
	size_t count;
	glob_t found;

	assert_int_equal(glob("/proc/self/task/*", 0, NULL, &found), 0);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

static struct launch prepare_sums(uint64_t out_va)
{
	struct launch launch = prepare("sum", out_va, IN_VA, TERMS);

	for (uint32_t i = 0; i < TERMS + THREADS; i++)
		set_vram_word(IN_VA + 4 * i, i);
	set_size(launch, BLOCKS, THREADS);
	return launch;
}

static void only_a_long_kernel_starts_more_threads(void **state)
{
	struct launch launch;
	size_t before;

	rig_restart_with(RIG_SMS, CORES, 0);
	launch = prepare("number", DATA_VA, 0, 0);
	set_size(launch, BLOCKS, THREADS);
	before = count_threads();
	run(launch);
	/* The thread of the rig before may still have been listed. */
	assert_in_range(count_threads(), 1, before);
	before = count_threads();

	run(prepare_sums(DATA_VA));
	assert_in_range(count_threads(), before + CORES - 2, before + CORES - 1);
	for (uint32_t i = 0; i < BLOCKS * THREADS; i++)
		assert_int_equal(vram_word(DATA_VA + 4 * i),
				 TERMS * (TERMS - 1) / 2 + i % THREADS * TERMS + i / THREADS);
}

/* Every block faults, so several threads can at once. */
static void one_fault_is_told_whole(void **state)
{
	for (uint64_t seed = 0; seed < 4; seed++) {
		const struct model_fault *fault;
		char block[32];

		rig_restart_with(RIG_SMS, CORES, seed);
		push_launch(prepare_sums(SPARE_VA));
		expect_fault(MODEL_FAULT_UNMAPPED, "by STG");
		fault = model_get_fault(rig.model);
		assert_in_range(fault->va, SPARE_VA, SPARE_VA + 4 * BLOCKS * THREADS - 1);
		snprintf(block, sizeof(block), "block (%u,0,0)",
			 (uint32_t)(fault->va - SPARE_VA) / 4 / THREADS);
		assert_contains(fault->text, block);
	}
}

static void a_shared_kernel_can_be_cancelled(void **state)
{
	struct launch launch;

	rig_restart_with(RIG_SMS, CORES, 0);
	model_preempt_blocks(rig.model);
	launch = prepare_sums(SPARE_VA);
	map_spare(GIB);
	set_size(launch, GIB / 4 / THREADS, THREADS);
	push_launch(launch);
	submit();
	settle();
	use_queue(1);
	model_channel_destroy(rig.queues[0].channel);
	unmap_spare(MODEL_TLB_INVALIDATE);
	run(prepare("number", DATA_VA, 0, 9));
	assert_int_equal(vram_word(DATA_VA), 9);
}

int run_thread_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(only_a_long_kernel_starts_more_threads),
		rig_test(one_fault_is_told_whole),
		rig_test(a_shared_kernel_can_be_cancelled),
	};

	return cmocka_run_group_tests_name("thread", tests, NULL, NULL);
}
