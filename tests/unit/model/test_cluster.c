// SPDX-License-Identifier: MIT
/* Clusters, cooperative grids, and barriers across a grid. */
#include "unit/model/launch.h"
#include "util/clock.h"

#define TYPE_CLUSTERS 3
#define TYPE_COOPERATIVE 4
#define TYPE_COOPERATIVE_CLUSTERS 5
#define BANK_CLUSTER_FLAG_OFFSET 0x140
#define COUNTER_VA (DATA_VA + 4)
/* Of blocks with 1024 threads. */
#define RESIDENT_BLOCKS (2 * RIG_SMS)
#define XYZ(x, y, z) ((const uint32_t[]){ x, y, z })

/* The bank keeps the grid in blocks. */
static void set_clusters(struct launch launch, const uint32_t clusters[3], const uint32_t size[3],
			 uint32_t threads)
{
	const struct field grid_fields[] = { QMD_GRID_X, QMD_GRID_Y, QMD_GRID_Z };

	set_shape(launch, XYZ(clusters[0] * size[0], clusters[1] * size[1], clusters[2] * size[2]),
		  XYZ(threads, 1, 1));
	for (uint32_t axis = 0; axis < ARRAY_SIZE(grid_fields); axis++) {
		set_field(launch, grid_fields[axis], clusters[axis]);
		set_field(launch, QMD_CLUSTER(axis), size[axis]);
	}
	set_field(launch, QMD_TYPE, TYPE_CLUSTERS);
	set_field(launch, QMD_MULTI_CAST, 1);
	set_field(launch, QMD_TPC_MASK_VALID, 1);
	set_field(launch, QMD_TPC_MASK(127, 72), (1ull << 56) - 1);
	set_vram_word(launch.bank_va + BANK_CLUSTER_FLAG_OFFSET, 1);
}

/* For a launch of @count blocks or clusters in a row. */
static void make_cooperative(struct launch launch, uint32_t type, uint32_t count)
{
	set_field(launch, QMD_TYPE, type);
	set_field(launch, QMD_GRID_X, 1);
	for (uint32_t axis = 0; axis < 3; axis++)
		set_field(launch, QMD_GANG(axis), axis ? 1 : count);
	set_field(launch, QMD_SHARED_MIN, SHARED_CONFIG(32));
	set_field(launch, QMD_SHARED_TARGET, SHARED_CONFIG(32));
}

static void ranks_count_x_first(void **state)
{
	/* A grid of 4 x 1 x 2 blocks. */
	static const uint32_t neighbours[] = { 1, 4, 3, 6, 5, 0, 7, 2 };
	struct launch launch = prepare("ask_neighbour", DATA_VA, 0, 4);

	set_clusters(launch, XYZ(2, 1, 1), XYZ(2, 1, 2), 40);
	set_field(launch, QMD_SHARED_BYTES, 2 * KIB);
	run(launch);
	assert_bytes_equal(vram(DATA_VA), neighbours, sizeof(neighbours));
}

static void a_cluster_has_sms_of_its_own_in_one_gpc(void **state)
{
	const uint32_t clusters = 30, size = 16;
	const uint32_t *sms;
	struct launch launch;

	rig_restart_with(model_gh100.product_sms, 1, 0);
	sms = vram(DATA_VA);
	launch = prepare("note_sm", DATA_VA, 0, 0);
	set_clusters(launch, XYZ(clusters, 1, 1), XYZ(size, 1, 1), 1);
	run(launch);
	for (uint32_t i = 0; i < clusters * size; i++) {
		for (uint32_t j = i - i % size; j < i; j++) {
			assert_int_not_equal(sms[i], sms[j]);
			assert_int_equal(
				model_gpc_of(&model_gh100, sms[i], model_gh100.product_sms),
				model_gpc_of(&model_gh100, sms[j], model_gh100.product_sms));
		}
	}
}

static void an_sm_holds_eight_blocks_of_clusters(void **state)
{
	struct launch launch = prepare_await(0);

	set_clusters(launch, XYZ(20, 1, 1), XYZ(3, 1, 1), 1);
	check_resident(launch, RIG_SMS * 8 / 3 * 3, 60);
}

static void an_sm_has_64_barriers(void **state)
{
	struct launch launch = prepare_await(0);

	set_size(launch, 30, 1);
	set_field(launch, QMD_BARRIERS, 11);
	check_resident(launch, RIG_SMS * 5, 30);
}

static void a_cooperative_grid_waits_for_room_for_all(void **state)
{
	struct launch other = prepare_await(2), launch = prepare_await(0);

	hold(other, 2);
	set_size(launch, RESIDENT_BLOCKS, 1024);
	make_cooperative(launch, TYPE_COOPERATIVE, RESIDENT_BLOCKS);
	push_launch(launch);
	submit();
	settle();
	assert_int_equal(peek(&rig.host[0]), 0);
	raise_flag(2);
	wait_until_at_least(&rig.host[0], RESIDENT_BLOCKS);
	raise_flag(0);
	finish();
}

static struct launch prepare_grid_barrier(uint32_t blocks, uint32_t coming)
{
	struct launch launch = prepare("grid_barrier", DATA_VA, COUNTER_VA, blocks);

	set_vram_word(DATA_VA, coming);
	set_vram_word(COUNTER_VA, 0);
	set_size(launch, blocks, 1024);
	set_field(launch, QMD_BARRIERS, 1);
	return launch;
}

static void a_cooperative_grid_must_fit(void **state)
{
	const uint32_t most_clusters = RIG_SMS * 8 / 3;

	for (uint32_t clusters = most_clusters; clusters <= most_clusters + 1; clusters++) {
		struct launch launch = prepare_grid_barrier(clusters * 3, clusters * 3);

		set_clusters(launch, XYZ(clusters, 1, 1), XYZ(3, 1, 1), 1);
		make_cooperative(launch, TYPE_COOPERATIVE_CLUSTERS, clusters);
		push_launch(launch);
		if (clusters == most_clusters) {
			finish();
			assert_int_equal(vram_word(COUNTER_VA), clusters * 3);
		}
	}
	expect_fault(MODEL_FAULT_LAUNCH_LIMIT, "grid of 33 blocks, and 30 can be resident");
}

static void expect_deadlock(struct launch launch, const char *words)
{
	push_launch(launch);
	expect_fault(MODEL_FAULT_KERNEL, words);
	assert_int_equal(model_get_fault(rig.model)->kernel_error, MODEL_ERROR_DEADLOCK);
	assert_int_equal(model_get_fault(rig.model)->code_va, CODE_VA);
}

static void a_barrier_across_too_large_a_grid_is_a_deadlock(void **state)
{
	expect_deadlock(
		prepare_grid_barrier(RESIDENT_BLOCKS + 2, RESIDENT_BLOCKS + 2),
		"10 blocks, 8 wait at a grid-wide barrier, 0 have exited and 2 find no room");
}

static void a_barrier_that_a_block_skips_is_a_deadlock(void **state)
{
	struct launch launch = prepare_grid_barrier(3, 2);

	make_cooperative(launch, TYPE_COOPERATIVE, 3);
	expect_deadlock(launch, "2 wait at a grid-wide barrier, 1 have exited");
}

/* Half of the grid waits for room that the other launch holds, for longer than the limit. */
static void waiting_for_room_is_no_deadlock(void **state)
{
	struct launch other = prepare_await(0);
	const uint64_t never = 0;

	set_size(other, RESIDENT_BLOCKS / 2, 1024);
	hold(other, 0);
	wait_until_at_least(&rig.host[0], RESIDENT_BLOCKS / 2);
	push_launch(prepare_grid_barrier(RESIDENT_BLOCKS, RESIDENT_BLOCKS));
	submit();
	model_sleep(rig.model, &never, 1, clock_deadline_ns(1200 * NSEC_PER_MSEC));
	raise_flag(0);
	finish();
	assert_int_equal(vram_word(COUNTER_VA), RESIDENT_BLOCKS);
}

static void bad_cluster_fields_fault(void **state)
{
	const struct bad_field cases[] = {
		{ QMD_CLUSTER(1), 0, MODEL_FAULT_LAUNCH_LIMIT, "clusters of 1 x 0 x 1" },
		{ QMD_CLUSTER(0), 5, MODEL_FAULT_LAUNCH_LIMIT, "clusters of 5 x 4 x 1" },
		{ QMD_CLUSTER(0), 2, MODEL_FAULT_LAUNCH_LIMIT, "no GPC has so many" },
		{ QMD_GRID_Y, 16384, MODEL_FAULT_LAUNCH_LIMIT, "grid of 1 x 65536 x 1" },
		{ QMD_TPC_MASK_VALID, 0, MODEL_FAULT_DESCRIPTOR, "lone TPCs" },
		{ QMD_TPC_MASK(72, 72), 0, MODEL_FAULT_DESCRIPTOR, "lone TPCs" },
		{ QMD_TPC_MASK(71, 71), 1, MODEL_FAULT_DESCRIPTOR, "unimplemented TPC mask" },
		{ QMD_GANG(0), 1, MODEL_FAULT_DESCRIPTOR, "cooperative size" },
		{ QMD_TYPE, TYPE_COOPERATIVE_CLUSTERS, MODEL_FAULT_LAUNCH_LIMIT, "grid of 0 x" },
		{ QMD_TYPE, 6, MODEL_FAULT_DESCRIPTOR, "type 6" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct launch launch;

		rig_restart(0);
		launch = prepare("number", DATA_VA, 0, 0);
		set_clusters(launch, XYZ(1, 1, 1), XYZ(1, 4, 1), 1);
		set_field(launch, cases[i].field, cases[i].value);
		push_launch(launch);
		expect_fault(cases[i].kind, cases[i].words);
	}
}

int run_cluster_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(ranks_count_x_first),
		rig_test(a_cluster_has_sms_of_its_own_in_one_gpc),
		rig_test(an_sm_holds_eight_blocks_of_clusters),
		rig_test(an_sm_has_64_barriers),
		rig_test(a_cooperative_grid_waits_for_room_for_all),
		rig_test(a_cooperative_grid_must_fit),
		rig_test(a_barrier_across_too_large_a_grid_is_a_deadlock),
		rig_test(a_barrier_that_a_block_skips_is_a_deadlock),
		rig_test(waiting_for_room_is_no_deadlock),
		rig_test(bad_cluster_fields_fault),
	};

	return cmocka_run_group_tests_name("cluster", tests, NULL, NULL);
}
