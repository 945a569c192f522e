// SPDX-License-Identifier: MIT
/* Descriptors of versions 3 and 5. Bit numbers are those of clc7c0qmd.h and clcec0qmd.h. */
#include <string.h>

#include "model/engines/qmd.h"
#include "unit/model/launch.h"

#define FAR_VA (3ull << 47)
#define POOL_VA SPARE_VA
#define LOCAL_BYTES 576

/* One value, as each version holds it. */
struct setting {
	struct field in_3;
	uint64_t value_3;
	struct field in_5;
	uint64_t value_5;
};

/* A launch that can run, and releases 5 at DATA_VA. */
static const struct setting basics[] = {
	{ { 583, 580 }, 3, { 471, 468 }, 5 },
	{ { 134, 134 }, 1, { 153, 151 }, 2 }, /* global caching; the type */
	{ { 378, 378 }, 1, { 456, 456 }, 1 }, /* no call limit */
	{ { 415, 384 }, 2, { 1279, 1248 }, 2 }, /* the grid */
	{ { 431, 416 }, 3, { 1295, 1280 }, 3 },
	{ { 463, 448 }, 4, { 1327, 1312 }, 4 },
	{ { 607, 592 }, 5, { 1103, 1088 }, 5 }, /* the block */
	{ { 623, 608 }, 6, { 1119, 1104 }, 6 },
	{ { 639, 624 }, 7, { 1127, 1120 }, 7 },
	{ { 1584, 1536 }, CODE_VA, { 1076, 1024 }, CODE_VA >> 4 },
	{ { 656, 648 }, 40, { 1136, 1128 }, 40 }, /* registers */
	{ { 561, 544 }, 1152, { 1162, 1152 }, 9 }, /* shared memory */
	{ { 567, 562 }, SHARED_CONFIG(8), { 1168, 1163 }, SHARED_CONFIG(8) },
	{ { 662, 657 }, SHARED_CONFIG(32), { 1180, 1175 }, SHARED_CONFIG(32) },
	{ { 574, 569 }, SHARED_CONFIG(100), { 1174, 1169 }, SHARED_CONFIG(100) },
	{ { 823, 823 }, 1, { 288, 288 }, 1 }, /* release 0 */
	{ { 831, 830 }, ONE_WORD, { 290, 289 }, ONE_WORD },
	{ { 807, 768 }, DATA_VA, { 536, 480 }, DATA_VA },
	{ { 895, 832 }, 5, { 607, 544 }, 5 },
};

static const struct setting others[] = {
	{ { 133, 128 }, 63, { 149, 144 }, 63 }, /* the group */
	{ { 767, 763 }, 16, { 1141, 1137 }, 16 }, /* barriers */
	{ { 1623, 1600 }, LOCAL_BYTES, { 1215, 1200 }, LOCAL_BYTES >> 4 },
	{ { 287, 256 }, 0x12, { 1919, 1888 }, 0x12 }, /* the prefetch of code */
	{ { 1640, 1632 }, FAR_VA >> 40, { 1936, 1920 }, FAR_VA >> 40 },
	{ { 1649, 1641 }, 3, { 1085, 1077 }, 3 },
	{ { 647, 647 }, 1, { 1884, 1884 }, 1 }, /* bank 7 */
	{ { 1521, 1521 }, 1, { 1886, 1885 }, 2 },
	{ { 1522, 1522 }, 1, { 1887, 1887 }, 1 },
	{ { 1520, 1472 }, FAR_VA + 64, { 1842, 1792 }, (FAR_VA + 64) >> 6 },
	{ { 1535, 1523 }, 4096, { 1855, 1843 }, 4096 },
	{ { 951, 951 }, 1, { 304, 304 }, 1 }, /* release 1 */
	{ { 935, 896 }, 1ull << 39, { 824, 768 }, 1ull << 39 },
	{ { 1719, 1719 }, 1, { 320, 320 }, 1 }, /* release 2 */
	{ { 1715, 1715 }, 1, { 323, 323 }, 1 },
	{ { 1725, 1725 }, 1, { 332, 332 }, 1 },
	{ { 1727, 1726 }, TWO_WORDS, { 322, 321 }, TWO_WORDS },
	{ { 1791, 1728 }, 1ull << 63, { 1023, 960 }, 1ull << 63 },
	{ { 512, 512 }, 1, { 336, 336 }, 1 }, /* dependent 0 */
	{ { 515, 513 }, 3, { 339, 337 }, 3 },
	{ { 516, 516 }, 1, { 340, 340 }, 1 },
	{ { 511, 480 }, 0x80000001, { 415, 384 }, 0x80000001 },
	{ { 191, 186 }, 0x2d, { 477, 472 }, 0x2d }, /* all but samplers and code */
	{ { 382, 382 }, 1, { 457, 457 }, 1 }, /* the sampler's index */
	{ { 369, 368 }, 1, { 625, 624 }, 1 }, /* the barrier at the end */
};

static const struct {
	const struct model_spec *spec;
	uint32_t sass_version;
} chips[] = {
	{ &model_ga100, 0x80 },
	{ &model_ga102, 0x86 },
	{ &model_ad102, 0x89 },
	{ &model_gb202, 0xa4 },
};

static const struct launch launch = { DESCRIPTORS_VA };

static void apply(const struct setting *settings, size_t count)
{
	for (const struct setting *setting = settings; setting < settings + count; setting++) {
		if (rig.spec == &model_gb202)
			set_field(launch, setting->in_5, setting->value_5);
		else
			set_field(launch, setting->in_3, setting->value_3);
	}
}

/* The kernel is one EXIT, which all these chips encode alike. */
static void prepare_on(const struct model_spec *spec)
{
	static const uint64_t code[] = { 0x794d, 0x000fea0003800000 };
	size_t chip = 0;

	while (chips[chip].spec != spec)
		chip++;
	rig_restart_on(spec);
	memcpy(vram(CODE_VA), code, sizeof(code));
	/* Poison follows the descriptor. */
	memset(vram(launch.va), 0, spec == &model_gb202 ? 384 : 256);
	apply(basics, ARRAY_SIZE(basics));
	set_field(launch, spec == &model_gb202 ? MW(455, 448) : MW(1663, 1656),
		  chips[chip].sass_version);
	methods(COMPUTE, COMPUTE_SHARED_WINDOW, HIGH_LOW(SHARED_WINDOW_VA));
	methods(COMPUTE, COMPUTE_LOCAL_WINDOW, HIGH_LOW(LOCAL_WINDOW_VA));
}

static void a_launch_runs_on_each_chip(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		prepare_on(chips[i].spec);
		run(launch);
		assert_int_equal(vram_word(DATA_VA), 5);
		assert_int_equal(vram_word(DATA_VA + 4), MODEL_POISON);
	}
}

static void a_finished_descriptor_may_be_rewritten(void **state)
{
	static const struct setting payload = { { 895, 832 }, 6, { 607, 544 }, 6 };

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		prepare_on(chips[i].spec);
		run(launch);
		apply(&payload, 1);
		run(launch);
		assert_int_equal(vram_word(DATA_VA), 6);
	}
}

static void check_resources(const struct qmd *qmd)
{
	assert_memory_equal(qmd->launch.grid, ((uint32_t[]){ 2, 3, 4 }), 12);
	assert_memory_equal(qmd->launch.block, ((uint32_t[]){ 5, 6, 7 }), 12);
	assert_int_equal(qmd->group, 63);
	assert_int_equal(qmd->launch.register_count, 40);
	assert_int_equal(qmd->launch.barrier_count, 16);
	assert_int_equal(qmd->launch.shared_bytes, 1152);
	assert_int_equal(qmd->sm_shared_bytes, 100 * KIB);
	assert_int_equal(qmd->launch.local_bytes, LOCAL_BYTES);
	assert_int_equal(qmd->code_prefetch_va, FAR_VA + 0x1200);
	assert_int_equal(qmd->code_prefetch_bytes, 768);
	assert_int_equal(qmd->banks[7].va, FAR_VA + 64);
	assert_int_equal(qmd->banks[7].size_bytes, 64 * KIB);
	assert_true(qmd->banks[7].prefetch && qmd->banks[7].invalidate);
}

static void check_ordering(const struct qmd *qmd)
{
	const struct qmd_release *releases = qmd->releases;

	assert_true(releases[1].enabled && releases[1].semaphore.has_timestamp);
	assert_int_equal(releases[1].semaphore.va, 1ull << 39);
	assert_true(releases[2].enabled && releases[2].system_barrier);
	assert_int_equal(releases[2].semaphore.payload, 1ull << 63);
	assert_true(qmd->dependents[0].invalidate && qmd->dependents[0].prefetch);
	assert_int_equal(qmd->dependents[0].va, 0x8000000100);
	assert_true(qmd->invalidate_headers && qmd->invalidate_data && qmd->invalidate_constants);
	assert_false(qmd->invalidate_samplers || qmd->invalidate_instructions);
	assert_true(qmd->sampler_follows_header && qmd->system_barrier);
}

static void both_versions_say_the_same(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		struct model_fault fault = { 0 };
		struct qmd qmd;

		prepare_on(chips[i].spec);
		apply(others, ARRAY_SIZE(others));
		if (!model_qmd_decode(rig.spec, vram(launch.va), &qmd, &fault))
			fail_because("%s", fault.text);
		check_resources(&qmd);
		check_ordering(&qmd);
	}
}

static void what_a_chip_lacks_faults(void **state)
{
	static const struct {
		const struct model_spec *spec;
		struct bad_field bad;
	} cases[] = {
		{ &model_ga102, { { 583, 580 }, 4, MODEL_FAULT_DESCRIPTOR, "major version" } },
		{ &model_ad102, { { 1663, 1656 }, 0x86, MODEL_FAULT_DESCRIPTOR, "SASS version" } },
		{ &model_ga102, { { 134, 134 }, 0, MODEL_FAULT_DESCRIPTOR, "global caching" } },
		{ &model_ga102, { { 808, 808 }, 1, MODEL_FAULT_DESCRIPTOR, "beyond 40 bits" } },
		{ &model_ga102, { { 517, 517 }, 1, MODEL_FAULT_DESCRIPTOR, "bit 517" } },
		{ &model_ga102, { { 831, 830 }, TWO_WORDS, MODEL_FAULT_DESCRIPTOR, "not suit" } },
		{ &model_ga102, { { 574, 569 }, 34, MODEL_FAULT_SHARED_CONFIG, "on a GA102" } },
		{ &model_ga100, { { 574, 569 }, 50, MODEL_FAULT_SHARED_CONFIG, "on a GA100" } },
		{ &model_gb202, { { 1174, 1169 }, 34, MODEL_FAULT_SHARED_CONFIG, "on a GB202" } },
		{ &model_gb202, { { 2312, 2312 }, 1, MODEL_FAULT_DESCRIPTOR, "TPC mask" } },
		{ &model_ga102, { { 29, 28 }, 3, MODEL_FAULT_DESCRIPTOR, "bit 28" } },
		{ &model_gb202, { { 478, 478 }, 1, MODEL_FAULT_DESCRIPTOR, "at a latch" } },
		{ &model_gb202, { { 639, 639 }, 1, MODEL_FAULT_DESCRIPTOR, "pre-exit" } },
		{ &model_gb202, { { 731, 731 }, 1, MODEL_FAULT_DESCRIPTOR, "latch" } },
		{ &model_gb202, { { 1127, 1120 }, 65, MODEL_FAULT_LAUNCH_LIMIT, "x 65" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		prepare_on(cases[i].spec);
		set_field(launch, cases[i].bad.field, cases[i].bad.value);
		push_launch(launch);
		expect_fault(cases[i].bad.kind, cases[i].bad.words);
	}
}

static void a_bank_of_version_3_must_be_aligned(void **state)
{
	prepare_on(&model_ga102);
	apply(others, ARRAY_SIZE(others));
	set_field(launch, MW(1520, 1472), DATA_VA + 16);
	push_launch(launch);
	expect_fault(MODEL_FAULT_DESCRIPTOR, "constant bank 7");
}

static void version_5_widens_a_small_payload(void **state)
{
	prepare_on(&model_gb202);
	set_field(launch, MW(290, 289), TWO_WORDS);
	run(launch);
	assert_int_equal(peek(vram(DATA_VA)), 5);
	set_field(launch, MW(607, 576), 1);
	push_signal(launch, SIGNAL_INVALIDATE_AND_SCHEDULE);
	expect_fault(MODEL_FAULT_DESCRIPTOR, "does not suit");
}

/* An RTX 3060 is given 0x1b0000 bytes for each TPC. An A100 has more warps. */
static void the_pool_covers_the_chips_own_warps(void **state)
{
	const uint64_t tpc_bytes = 0x1b0000;

	for (size_t i = 0; i < 2; i++) {
		prepare_on(i ? &model_ga100 : &model_ga102);
		map_spare(tpc_bytes * RIG_SMS / 2);
		set_field(launch, MW(1623, 1600), LOCAL_BYTES);
		methods(COMPUTE, COMPUTE_POOL_ADDRESS, HIGH_LOW(POOL_VA));
		methods(COMPUTE, COMPUTE_POOL_SIZE, HIGH_LOW(tpc_bytes), 0xff);
		push_launch(launch);
		if (i)
			expect_fault(MODEL_FAULT_LOCAL_POOL, "need 0x240000");
		else
			finish();
	}
}

/* 48 warps hold 6 blocks of 7 warps. */
static void a_cooperative_grid_must_fit_a_gb202(void **state)
{
	prepare_on(&model_gb202);
	set_field(launch, MW(153, 151), 4);
	set_field(launch, MW(1311, 1248), 1ull << 32 | 1);
	set_field(launch, MW(1327, 1312), 1);
	set_field(launch, MW(1136, 1128), 16);
	set_field(launch, MW(2159, 2112), 1ull << 32 | 6 << 16 | RIG_SMS);
	run(launch);
	set_field(launch, MW(2143, 2128), 7);
	push_signal(launch, SIGNAL_INVALIDATE_AND_SCHEDULE);
	expect_fault(MODEL_FAULT_LAUNCH_LIMIT, "28 blocks, and 24 can");
}

int run_qmd_version_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_launch_runs_on_each_chip),
		rig_test(a_finished_descriptor_may_be_rewritten),
		rig_test(both_versions_say_the_same),
		rig_test(what_a_chip_lacks_faults),
		rig_test(a_bank_of_version_3_must_be_aligned),
		rig_test(version_5_widens_a_small_payload),
		rig_test(the_pool_covers_the_chips_own_warps),
		rig_test(a_cooperative_grid_must_fit_a_gb202),
	};

	return cmocka_run_group_tests_name("QMD versions", tests, NULL, NULL);
}
