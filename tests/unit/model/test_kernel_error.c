// SPDX-License-Identifier: MIT
/* How the model reports errors in kernels, and guarded bytes. */
#include <stdlib.h>
#include <string.h>

#include "model/engines/guard.h"
#include "unit/model/launch.h"

#define GUARD_VA (DATA_VA + 100)
#define RANDOM_BYTES 64

static void expect_kernel_error(struct launch launch, enum model_fault_kind kind,
				enum model_kernel_error kernel_error, uint64_t va,
				const char *words)
{
	const struct model_fault *fault;

	push_launch(launch);
	expect_fault(kind, words);
	fault = model_get_fault(rig.model);
	assert_int_equal(fault->kernel_error, kernel_error);
	assert_int_equal(fault->has_va, va != 0);
	assert_int_equal(fault->va, va);
	assert_in_range(fault->code_va, CODE_VA, DATA_VA);
	assert_in_range(fault->pc_va, fault->code_va + 16, fault->code_va + KIB);
}

static struct launch prepare_stores(uint64_t va, uint32_t threads)
{
	struct launch launch = prepare("number", va, 0, 0);

	set_size(launch, 1, threads);
	return launch;
}

static void each_error_has_its_kind_and_place(void **state)
{
	expect_kernel_error(prepare_stores(SPARE_VA, 1), MODEL_FAULT_UNMAPPED, MODEL_ERROR_ADDRESS,
			    SPARE_VA, "by STG");
	rig_restart(0);
	expect_kernel_error(prepare_stores(DATA_VA + 2, 1), MODEL_FAULT_KERNEL,
			    MODEL_ERROR_MISALIGNED, DATA_VA + 2, "STG writes 4 bytes");
	rig_restart(0);
	expect_kernel_error(prepare("through_shared", DATA_VA, 0, 0), MODEL_FAULT_KERNEL,
			    MODEL_ERROR_ADDRESS, 0, "shared address 0x400");
	rig_restart(0);
	expect_kernel_error(prepare("local_sum", DATA_VA, 0, 0), MODEL_FAULT_KERNEL,
			    MODEL_ERROR_STACK, 0, "stack overflow");
}

/* The guarded byte is the last of a lane's word, in the middle of a warp. */
static void a_guard_catches_one_byte(void **state)
{
	model_guard(rig.model, GUARD_VA + 3, 1, true);
	run(prepare_stores(DATA_VA, 25));
	run(prepare_stores(GUARD_VA + 4, 32));
	expect_kernel_error(prepare_stores(DATA_VA, 32), MODEL_FAULT_KERNEL, MODEL_ERROR_ADDRESS,
			    GUARD_VA, "thread (25,0,0)");
}

static void a_guard_comes_and_goes_between_launches(void **state)
{
	model_guard(rig.model, DATA_VA, MIB, true);
	model_guard(rig.model, GUARD_VA, 4, false);
	run(prepare("move", GUARD_VA, GUARD_VA, 0));
	model_guard(rig.model, GUARD_VA, 4, true);
	expect_kernel_error(prepare("move", DATA_VA + MIB, GUARD_VA, 0), MODEL_FAULT_KERNEL,
			    MODEL_ERROR_ADDRESS, GUARD_VA, "LDG reads");
}

static void a_guard_ends_with_its_mapping_and_spares_copies(void **state)
{
	map_spare(MIB);
	model_guard(rig.model, SPARE_VA, UINT64_MAX, true);
	set_vram_word(DATA_VA, 8);
	push_copy(SPARE_VA, DATA_VA, 4, DMA_PLAIN);
	push_copy(DATA_VA + 4, SPARE_VA, 4, DMA_PLAIN);
	finish();
	assert_int_equal(vram_word(DATA_VA + 4), 8);
	unmap_spare(MODEL_TLB_INVALIDATE);
	map_spare(MIB);
	run(prepare_stores(SPARE_VA, 1));
}

static void guards_agree_with_an_array_of_flags(void **state)
{
	bool forbidden[RANDOM_BYTES] = { false };
	struct guards guards = { 0 };
	unsigned int seed = 1;

	for (uint32_t round = 0; round < 1000; round++) {
		uint32_t start = rand_r(&seed) % RANDOM_BYTES;
		uint32_t end = start + 1 + rand_r(&seed) % (RANDOM_BYTES - start);
		bool forbids = rand_r(&seed) % 2;

		model_guards_set(&guards, start, end, forbids);
		memset(forbidden + start, forbids, end - start);
		for (uint32_t at = 0; at < RANDOM_BYTES; at++)
			assert_int_equal(model_guards_overlap(&guards, at, at + 1), forbidden[at]);
	}
	model_guards_release(&guards);
}

int run_kernel_error_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(each_error_has_its_kind_and_place),
		rig_test(a_guard_catches_one_byte),
		rig_test(a_guard_comes_and_goes_between_launches),
		rig_test(a_guard_ends_with_its_mapping_and_spares_copies),
		cmocka_unit_test(guards_agree_with_an_array_of_flags),
	};

	return cmocka_run_group_tests_name("kernel_error", tests, NULL, NULL);
}
