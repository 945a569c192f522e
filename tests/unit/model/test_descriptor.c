// SPDX-License-Identifier: MIT
/* The fields of the launch descriptor, and the windows. */
#include <string.h>

#include "unit/model/launch.h"

static void all_three_releases_run_at_the_end(void **state)
{
	const uint64_t payload = 0x300000004;
	struct launch launch = prepare_await(0);

	memset(vram(DATA_VA), 0xff, 32);
	set_release(launch, 0, DATA_VA, payload, ONE_WORD);
	set_release(launch, 1, DATA_VA + 8, payload, TWO_WORDS);
	set_release(launch, 2, DATA_VA + 16, payload, FOUR_WORDS);
	hold(launch, 0);
	assert_int_equal(vram_word(DATA_VA), UINT32_MAX);
	raise_flag(0);
	finish();
	assert_bytes_equal(vram(DATA_VA), ((uint64_t[]){ 0xffffffff00000004, payload, 4 }), 24);
	assert_int_not_equal(vram_word(DATA_VA + 28), UINT32_MAX);
}

static void a_bank_is_read_up_to_its_size(void **state)
{
	struct launch launch = prepare("read_constant", DATA_VA, 0, 0);

	rig.host[0] = 31;
	set_bank(launch, 3, va_of(rig.host), 16);
	run(launch);
	assert_int_equal(vram_word(DATA_VA), 31);

	launch = prepare("number", DATA_VA, 0, 0);
	set_bank(launch, 0, launch.bank_va, BANK_N_OFFSET);
	push_launch(launch);
	expect_fault(MODEL_FAULT_KERNEL, "0x220");
}

static void a_bank_must_be_valid_and_mapped(void **state)
{
	for (uint32_t valid = 0; valid < 2; valid++) {
		struct launch launch;

		rig_restart(0);
		launch = prepare("read_constant", DATA_VA, 0, 0);
		set_bank(launch, 3, SPARE_VA, 16);
		set_field(launch, QMD_BANK_VALID(3), valid);
		push_launch(launch);
		expect_fault(valid ? MODEL_FAULT_UNMAPPED : MODEL_FAULT_KERNEL, "constant");
	}
}

static struct launch prepare_all_shared(uint32_t index)
{
	struct launch launch = prepare("through_shared", DATA_VA, 0, index);

	set_field(launch, QMD_SHARED_BYTES, 228 * KIB);
	set_field(launch, QMD_SHARED_TARGET, SHARED_CONFIG(228));
	return launch;
}

static void shared_memory_ends_at_its_size(void **state)
{
	const uint32_t words = 227 * KIB / 4;

	run(prepare_all_shared(words - 1));
	assert_int_equal(vram_word(DATA_VA), words - 1);
	push_launch(prepare_all_shared(words));
	expect_fault(MODEL_FAULT_KERNEL, "shared");
}

static struct launch prepare_with_registers(uint32_t threads, uint32_t registers)
{
	struct launch launch = prepare("number", DATA_VA, 0, 0);

	set_size(launch, 1, threads);
	set_field(launch, QMD_REGISTERS, registers);
	return launch;
}

static void registers_limit_a_block(void **state)
{
	static const uint32_t cases[][2] = { { 896, 65 }, { 640, 96 }, { 256, 255 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_restart(0);
		run(prepare_with_registers(cases[i][0], cases[i][1]));
		assert_int_equal(vram_word(DATA_VA + 4 * (cases[i][0] - 1)), cases[i][0] - 1);
		push_launch(prepare_with_registers(cases[i][0] + 1, cases[i][1]));
		expect_fault(MODEL_FAULT_LAUNCH_LIMIT, "registers a thread");
	}
}

static void bad_fields_fault(void **state)
{
	const struct bad_field cases[] = {
		{ QMD_MAJOR_VERSION, 3, MODEL_FAULT_DESCRIPTOR, "major version is 0x3" },
		{ QMD_TYPE, 0, MODEL_FAULT_DESCRIPTOR, "type 0 is not" },
		{ QMD_SASS_VERSION, 0x86, MODEL_FAULT_DESCRIPTOR, "SASS version" },
		{ QMD_CALL_LIMIT, 0, MODEL_FAULT_DESCRIPTOR, "call limit" },
		{ QMD_PROGRAM, CODE_VA + 16, MODEL_FAULT_DESCRIPTOR, "not aligned" },
		{ QMD_END_MEMBAR, 2, MODEL_FAULT_DESCRIPTOR, "barrier type 2" },
		{ QMD_RELEASE_WIDE(0), 1, MODEL_FAULT_DESCRIPTOR, "does not suit its payload" },
		{ QMD_RELEASE_STRUCTURE(0), 3, MODEL_FAULT_DESCRIPTOR, "structure size 3" },
		{ QMD_RELEASE_REDUCTION, 1, MODEL_FAULT_DESCRIPTOR, "bit 324" },
		{ QMD_DEPENDENT_ENABLE(0), 1, MODEL_FAULT_DESCRIPTOR, "action 0 of dependent" },
		{ QMD_CLUSTER(0), 2, MODEL_FAULT_DESCRIPTOR, "unimplemented cluster" },
		{ QMD_LAST_BIT, 1, MODEL_FAULT_DESCRIPTOR, "(launch descriptor 0x200200000)" },
		{ QMD_GRID_X, 1u << 31, MODEL_FAULT_LAUNCH_LIMIT, "grid of 2147483648 x 1 x 1" },
		{ QMD_GRID_Z, 0, MODEL_FAULT_LAUNCH_LIMIT, "grid of 1 x 1 x 0" },
		{ QMD_BLOCK_X, 1025, MODEL_FAULT_LAUNCH_LIMIT, "block of 1025 x 1 x 1" },
		{ QMD_BLOCK_Y, 0, MODEL_FAULT_LAUNCH_LIMIT, "block of 1 x 0 x 1" },
		{ QMD_BLOCK_Z, 65, MODEL_FAULT_LAUNCH_LIMIT, "block of 1 x 1 x 65" },
		{ QMD_REGISTERS, 256, MODEL_FAULT_LAUNCH_LIMIT, "256 registers" },
		{ QMD_REGISTERS, 0, MODEL_FAULT_LAUNCH_LIMIT, "0 registers" },
		{ QMD_BARRIERS, 17, MODEL_FAULT_LAUNCH_LIMIT, "17 barriers" },
		{ QMD_BANK_SIZE(0), 4097, MODEL_FAULT_LAUNCH_LIMIT, "constant bank 0" },
		{ QMD_SHARED_BYTES, 1028, MODEL_FAULT_SHARED_CONFIG, "no multiple of 128" },
		{ QMD_SHARED_BYTES, 8320, MODEL_FAULT_SHARED_CONFIG, "8320 bytes, with" },
		{ QMD_SHARED_MIN, SHARED_CONFIG(16), MODEL_FAULT_SHARED_CONFIG, "minimum 16384" },
		{ QMD_SHARED_TARGET, SHARED_CONFIG(48), MODEL_FAULT_SHARED_CONFIG, "the target" },
		{ QMD_SHARED_MAX, 0, MODEL_FAULT_SHARED_CONFIG, "the maximum" },
		{ QMD_PROGRAM, SPARE_VA, MODEL_FAULT_UNMAPPED, "instruction fetch" },
		{ QMD_RELEASE_ADDRESS(0), SPARE_VA, MODEL_FAULT_UNMAPPED, "semaphore release" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct launch launch;

		rig_restart(0);
		launch = prepare("number", DATA_VA, 0, 0);
		set_release(launch, 0, DATA_VA + 8, 1, ONE_WORD);
		set_field(launch, cases[i].field, cases[i].value);
		push_launch(launch);
		expect_fault(cases[i].kind, cases[i].words);
	}
}

static void a_descriptor_must_be_mapped(void **state)
{
	push_launch((struct launch){ .va = SPARE_VA });
	expect_fault(MODEL_FAULT_UNMAPPED, "descriptor fetch");
}

static void bad_windows_fault(void **state)
{
	static const struct {
		uint32_t method;
		uint64_t va;
		const char *words;
	} cases[] = {
		{ COMPUTE_SHARED_WINDOW, 0, "shared window, at 0x0, was never set" },
		{ COMPUTE_LOCAL_WINDOW, 0, "local window, at 0x0, was never set" },
		{ COMPUTE_SHARED_WINDOW, SHARED_WINDOW_VA + GIB, "misaligned" },
		{ COMPUTE_LOCAL_WINDOW, MAPPED_VA, "hides mapped memory" },
		{ COMPUTE_LOCAL_WINDOW, SHARED_WINDOW_VA, "both windows" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct launch launch;

		rig_restart(0);
		launch = prepare("number", DATA_VA, 0, 0);
		methods(COMPUTE, cases[i].method, HIGH_LOW(cases[i].va));
		push_launch(launch);
		expect_fault(MODEL_FAULT_WINDOW, cases[i].words);
	}
}

int run_descriptor_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(all_three_releases_run_at_the_end),
		rig_test(a_bank_is_read_up_to_its_size),
		rig_test(a_bank_must_be_valid_and_mapped),
		rig_test(shared_memory_ends_at_its_size),
		rig_test(registers_limit_a_block),
		rig_test(bad_fields_fault),
		rig_test(a_descriptor_must_be_mapped),
		rig_test(bad_windows_fault),
	};

	return cmocka_run_group_tests_name("descriptor", tests, NULL, NULL);
}
