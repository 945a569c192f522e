// SPDX-License-Identifier: MIT
/* Clusters, and blocks that make no progress. */
#include "rig.h"

#define FLAG_OFFSET 1024
#define ENOUGH_SLICES 100
#define SLICE_INSTRUCTIONS 500

/* As the engine does: the interpreter looks for a spin only between slices. */
static enum sass_status run_in_slices(void)
{
	enum sass_status status = SASS_RUNNING;

	for (int i = 0; i < ENOUGH_SLICES && status == SASS_RUNNING; i++)
		status = sass_cluster_run(rig.cluster, SLICE_INSTRUCTIONS);
	return status;
}

static void check_deadlocks_at(const char *instruction)
{
	assert_int_equal(run_in_slices(), SASS_FAULTED);
	assert_int_equal(sass_cluster_fault(rig.cluster)->kind, SASS_FAULT_DEADLOCK);
	assert_string_equal(sass_cluster_fault(rig.cluster)->instruction, instruction);
}

/* Each block leaves its rank + 40 in its own memory, and the first reads the last one's. */
static void a_block_reads_another_after_the_barrier(void **state)
{
	rig.launch.cluster_blocks = SASS_MAX_CLUSTER_BLOCKS;
	run(PROGRAM(S2R(0, SR_CGACTAID), IMAD(1, 0, SASS_WINDOW_BYTES, RZ), MOV(2, 40),
		    IMAD(2, 0, 1, 2), STS(1, FLAG_OFFSET, 2), CLUSTER_ARRIVE, CLUSTER_WAIT,
		    MOV(1, 15 * SASS_WINDOW_BYTES), LDS(3, 1, FLAG_OFFSET), CLUSTER_ARRIVE,
		    CLUSTER_WAIT, ISETP_GE(0, 0, 1), EXIT_IF(0), FINISH(3)));
	assert_result(55);
}

static void the_barrier_does_not_wait_for_threads_that_exit(void **state)
{
	rig.launch.cluster_blocks = 2;
	run(PROGRAM(S2R(0, SR_CGACTAID), ISETP_GE(0, 0, 1), EXIT_IF(0), CLUSTER_ARRIVE,
		    CLUSTER_WAIT, FINISH(0)));
	assert_result(0);
}

static void misuse_of_the_barrier_is_named(void **state)
{
	run_to_fault(SASS_FAULT_BARRIER, "needs a launch with clusters", PROGRAM(CLUSTER_ARRIVE));
	rig.launch.cluster_blocks = 2;
	run_to_fault(SASS_FAULT_BARRIER, "twice", PROGRAM(CLUSTER_ARRIVE, CLUSTER_ARRIVE));
	run_to_fault(SASS_FAULT_DEADLOCK, "the cluster's barrier", PROGRAM(CLUSTER_WAIT, EXIT));
}

static void another_blocks_memory_has_limits(void **state)
{
	rig.launch.cluster_blocks = 2;
	run_to_fault(SASS_FAULT_SHARED, "no block of the cluster",
		     PROGRAM(MOV(1, 2 * SASS_WINDOW_BYTES), LDS(0, 1, 0)));
	run_to_fault(SASS_FAULT_SHARED, "beyond the block's",
		     PROGRAM(MOV(1, SASS_WINDOW_BYTES), LDS(0, 1, SHARED_BYTES)));
	run_to_fault(SASS_FAULT_SHARED, "has exited",
		     PROGRAM(S2R(0, SR_CGACTAID), ISETP_GE(0, 0, 1), EXIT_IF(NOT(0)),
			     CLUSTER_ARRIVE, CLUSTER_WAIT, LDS(0, RZ, 0)));
}

static void polling_global_memory_is_no_deadlock(void **state)
{
	start(PROGRAM(LDG(0, RZ, GLOBAL_VA + 4 * THREADS), ISETP_GE(0, 0, 1),
		      BRANCH_BACK(NOT(0), 3), FINISH(0)));
	assert_int_equal(run_in_slices(), SASS_SPINNING);
	assert_int_equal(run_in_slices(), SASS_SPINNING);
	rig.global[THREADS] = 3;
	assert_int_equal(run_in_slices(), SASS_FINISHED);
	assert_result(3);
}

static void polling_shared_memory_that_nobody_writes_is_a_deadlock(void **state)
{
	start(PROGRAM(STS(RZ, FLAG_OFFSET, RZ), LDS(0, RZ, FLAG_OFFSET), ISETP_GE(0, 0, 1),
		      BRANCH_BACK(NOT(0), 3)));
	check_deadlocks_at("LDS");
}

static void an_mbarrier_that_nobody_signals_is_a_deadlock(void **state)
{
	/* SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [URZ+0x400], RZ */
	start(PROGRAM(STS(RZ, FLAG_OFFSET, RZ), STS(RZ, FLAG_OFFSET + 4, RZ),
		      OP(0x5a7, 0, RZ, OFFSET(FLAG_OFFSET) | RZ, 0x800017f),
		      BRANCH_BACK(NOT(0), 2)));
	check_deadlocks_at("SYNCS.PHASECHK");
}

/* The first warp polls all the while that the second counts. */
static void a_slow_writer_is_no_deadlock(void **state)
{
	start(PROGRAM(STS(RZ, FLAG_OFFSET, RZ), BAR(0), S2R(1, SR_TID_X), ISETP_GE(1, 1, 32),
		      MOV(2, 1), MOV(3, 0), LDS(0, RZ, FLAG_OFFSET), ISETP_GE(0, 0, 1), EXIT_IF(0),
		      BRANCH_BACK(NOT(1), 4), IMAD(3, 2, 1, 3), ISETP_GE(0, 3, 5000),
		      BRANCH_BACK(NOT(0), 3), STS(RZ, FLAG_OFFSET, 2), EXIT));
	assert_int_equal(run_in_slices(), SASS_FINISHED);
}

const struct CMUnitTest cluster_tests[] = {
	RIG_TEST(a_block_reads_another_after_the_barrier),
	RIG_TEST(the_barrier_does_not_wait_for_threads_that_exit),
	RIG_TEST(misuse_of_the_barrier_is_named),
	RIG_TEST(another_blocks_memory_has_limits),
	RIG_TEST(polling_global_memory_is_no_deadlock),
	RIG_TEST(polling_shared_memory_that_nobody_writes_is_a_deadlock),
	RIG_TEST(an_mbarrier_that_nobody_signals_is_a_deadlock),
	RIG_TEST(a_slow_writer_is_no_deadlock),
	{ 0 },
};
