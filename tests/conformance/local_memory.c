/* SPDX-License-Identifier: MIT */
/* Kernels that need local memory. exhaustion.c has the one that cannot get it. */
#include "conformance.h"

static struct gpu_kernel *spilling_kernel(void)
{
	struct gpu_kernel *kernel = find_kernel("pressure", "churn_spilled");

	assert_true(kernel_attribute(kernel, GPU_KERNEL_REGISTERS_PER_THREAD) < CHURN_VALUES);
	assert_true(kernel_attribute(kernel, GPU_KERNEL_LOCAL_BYTES_PER_THREAD) > 0);
	return kernel;
}

static void local_spilled_registers(void)
{
	check_churn(spilling_kernel(), 3, 100);
}

/* Every resident warp has its own part of the pool, or they overwrite each other. */
static void local_every_sm_spills_at_once(void)
{
	uint32_t threads = device_attribute(GPU_DEVICE_MAX_THREADS_PER_BLOCK);
	uint32_t blocks = per_sm(device_attribute(GPU_DEVICE_MAX_THREADS_PER_SM) / threads);

	assert_int_equal(check_churn(spilling_kernel(), blocks, threads), per_sm(1));
}

static void local_grows_between_launches(void)
{
	struct walk_job jobs[] = { walk_job_new(LOCAL_SMALL_WORDS, per_sm(1)),
				   walk_job_new(LOCAL_LARGE_WORDS, per_sm(1)),
				   walk_job_new(LOCAL_SMALL_WORDS, per_sm(1)) };

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		assert_ok(walk_job_launch(&jobs[i], fx.stream, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		walk_job_check(&jobs[i]);
}

static void local_is_separate_for_concurrent_kernels(void)
{
	struct walk_job held = walk_job_new(LOCAL_SMALL_WORDS, 1);
	struct walk_job passing = walk_job_new(LOCAL_SMALL_WORDS, per_sm(2));
	struct gpu_stream *other = new_stream();
	struct gate *gate = gate_new();

	assert_ok(walk_job_launch(&held, fx.stream, gate));
	gate_await(gate);
	assert_ok(walk_job_launch(&passing, other, NULL));
	finish(other);
	gate_open(gate);
	walk_job_check(&held);
	walk_job_check(&passing);
}

static void local_grows_while_a_kernel_runs(void)
{
	struct walk_job running = walk_job_new(LOCAL_SMALL_WORDS, per_sm(1));
	struct walk_job queued = walk_job_new(LOCAL_SMALL_WORDS, per_sm(1));
	struct walk_job larger = walk_job_new(LOCAL_LARGE_WORDS, per_sm(1));
	struct walk_job later = walk_job_new(LOCAL_SMALL_WORDS, per_sm(1));
	struct walk_job later_large = walk_job_new(LOCAL_LARGE_WORDS, 2);
	struct gpu_stream *other = new_stream(), *third = new_stream();
	struct gate *gate = gate_new();

	assert_ok(walk_job_launch(&running, fx.stream, gate));
	gate_await(gate);
	assert_ok(walk_job_launch(&queued, fx.stream, NULL));
	assert_ok(walk_job_launch(&larger, other, NULL));
	assert_ok(walk_job_launch(&later, fx.stream, NULL));
	assert_ok(walk_job_launch(&later_large, third, NULL));
	assert_held(other);
	gate_open(gate);
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));

	walk_job_check(&running);
	walk_job_check(&queued);
	walk_job_check(&larger);
	walk_job_check(&later);
	walk_job_check(&later_large);
}

static const struct test tests[] = {
	TEST(local_spilled_registers),	       TEST(local_every_sm_spills_at_once),
	TEST(local_grows_between_launches),    TEST(local_is_separate_for_concurrent_kernels),
	TEST(local_grows_while_a_kernel_runs), {},
};

TOPIC(STAGE_IN_FLIGHT, tests);
