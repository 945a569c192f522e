// SPDX-License-Identifier: MIT
/* VRAM, mappings and the TLB. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit/model/rig.h"

#define BIG MODEL_BIG_PAGE_BYTES
#define HUGE MODEL_HUGE_PAGE_BYTES
#define PAGE MODEL_PAGE_BYTES

static uint32_t read_by_copy(uint64_t va)
{
	push_copy(va_of(rig.host), va, sizeof(uint32_t), DMA_PLAIN);
	finish();
	return lower_32_bits(rig.host[0]);
}

static void fresh_vram_is_poisoned(void **state)
{
	assert_int_equal(vram_word(DATA_VA), MODEL_POISON);
	assert_int_equal(vram_word(MAPPED_VA + MAPPED_BYTES - 4), MODEL_POISON);
	for (uint32_t life = 0; life < 2; life++) {
		map_spare(BIG);
		assert_int_equal(read_by_copy(SPARE_VA), MODEL_POISON);
		push_semaphore(SPARE_VA, 7, RELEASE);
		push_semaphore(SPARE_VA + PAGE, 8, RELEASE);
		assert_int_equal(read_by_copy(SPARE_VA), 7);
		assert_int_equal(read_by_copy(SPARE_VA + PAGE + 4), MODEL_POISON);
		unmap_spare(MODEL_TLB_INVALIDATE);
	}
}

static uint64_t resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128] = "";

	assert_non_null(file);
	assert_non_null(fgets(line, sizeof(line), file));
	fclose(file);
	return strtoull(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void untouched_vram_takes_no_host_memory(void **state)
{
	uint64_t before_bytes = resident_bytes();
	void *cpu;

	map_spare(8 * GIB);
	assert_int_equal(map_new_vram(SPARE_VA + 8 * GIB, GIB, HUGE, &cpu), 0);
	assert_int_equal(read_by_copy(SPARE_VA + 8 * GIB - 4), MODEL_POISON);
	assert_int_equal(((uint32_t *)cpu)[GIB / 4 - 1], MODEL_POISON);
	assert_true(resident_bytes() < before_bytes + 64 * MIB);
}

static uint32_t count_process_mappings(void)
{
	FILE *file = fopen("/proc/self/maps", "r");
	uint32_t count = 0;
	int c;

	assert_non_null(file);
	while ((c = getc(file)) != EOF)
		count += c == '\n';
	fclose(file);
	return count;
}

static void an_allocation_takes_one_mapping_of_the_process(void **state)
{
	const uint32_t count = 3000, others = 100, before = count_process_mappings();
	uint32_t *cpu;

	/* From the top down, and each is written, which must not show in the next. */
	for (uint64_t i = count; i--;) {
		assert_int_equal(map_new_vram(SPARE_VA + i * HUGE, HUGE, HUGE, (void **)&cpu), 0);
		assert_int_equal(cpu[HUGE / 4 - 1], MODEL_POISON);
		cpu[HUGE / 4 - 1] = i;
	}
	assert_in_range(count_process_mappings(), 1, before + count + others);
	for (uint64_t i = 0; i < count; i += 99)
		assert_int_equal(read_by_copy(SPARE_VA + (i + 1) * HUGE - 4), i);
}

static void vram_runs_out_and_comes_back(void **state)
{
	uint64_t free_bytes = RIG_VRAM_BYTES - MAPPED_BYTES;

	assert_int_equal(model_free_vram(rig.model), free_bytes);
	assert_int_equal(map_new_vram(SPARE_VA, free_bytes + BIG, BIG, NULL), -ENOMEM);
	map_spare(free_bytes);
	assert_int_equal(model_free_vram(rig.model), 0);
	assert_int_equal(map_new_vram(SPARE_VA - BIG, BIG, BIG, NULL), -ENOMEM);
	unmap_spare(MODEL_TLB_INVALIDATE);
	assert_int_equal(model_free_vram(rig.model), free_bytes);
}

static void bad_mappings_are_refused(void **state)
{
	static const struct {
		uint64_t va, size_bytes, page_bytes;
		int error;
	} cases[] = {
		{ SPARE_VA, 0, BIG, -EINVAL },
		{ SPARE_VA + PAGE, BIG, BIG, -EINVAL },
		{ SPARE_VA + BIG, HUGE, HUGE, -EINVAL },
		{ SPARE_VA, BIG, HUGE, -EINVAL },
		{ SPARE_VA, BIG, 0, -EINVAL },
		{ MODEL_VA_LIMIT - BIG, 2 * BIG, BIG, -EINVAL },
		{ SPARE_VA, -BIG, BIG, -EINVAL },
		{ MAPPED_VA - BIG, 2 * BIG, BIG, -EEXIST },
		{ MAPPED_VA + MAPPED_BYTES - BIG, 2 * BIG, BIG, -EEXIST },
		{ MAPPED_VA - BIG, MAPPED_BYTES + 2 * BIG, BIG, -EEXIST },
		{ MODEL_RESERVED_VA - BIG, 2 * BIG, BIG, -EEXIST },
		{ MODEL_RESERVED_VA + MODEL_RESERVED_BYTES - BIG, BIG, BIG, -EEXIST },
		{ MODEL_RESERVED_VA + MODEL_RESERVED_BYTES, BIG, BIG, 0 },
		{ MAPPED_VA - BIG, BIG, BIG, 0 },
		{ MAPPED_VA + MAPPED_BYTES, BIG, BIG, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(
			map_new_vram(cases[i].va, cases[i].size_bytes, cases[i].page_bytes, NULL),
			cases[i].error);
	assert_int_equal(model_free_vram(rig.model), RIG_VRAM_BYTES - MAPPED_BYTES - 3 * BIG);
	assert_int_equal(map_host((uint8_t *)rig.host + PAGE, PAGE), -EEXIST);
	assert_int_equal(map_host((uint8_t *)rig.host + 1, PAGE), -EINVAL);
	assert_int_equal(model_unmap(rig.model, MAPPED_VA + BIG, MODEL_TLB_INVALIDATE), -ENOENT);
	assert_int_equal(model_unmap(rig.model, SPARE_VA, MODEL_TLB_INVALIDATE), -ENOENT);
}

static void only_writable_pages_can_be_pinned(void **state)
{
	uint8_t *pages =
		mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint8_t original[2 * PAGE];

	random_fill(original, sizeof(original));
	memcpy(pages, original, sizeof(original));
	assert_int_equal(mprotect(pages + 2 * PAGE, PAGE, PROT_READ), 0);
	assert_int_equal(map_host(pages, 3 * PAGE), -EFAULT);
	assert_int_equal(mprotect(pages + 2 * PAGE, PAGE, PROT_NONE), 0);
	assert_int_equal(map_host(pages, 3 * PAGE), -EFAULT);
	assert_int_equal(munmap(pages + 2 * PAGE, PAGE), 0);
	assert_int_equal(map_host(pages, 3 * PAGE), -EFAULT);
	assert_int_equal(map_host(pages, 2 * PAGE), 0);
	assert_bytes_equal(pages, original, sizeof(original));
	munmap(pages, 2 * PAGE);
}

static void use_and_unmap_spare(enum model_tlb_action action)
{
	map_spare(BIG);
	push_semaphore(SPARE_VA + BIG - 4, 1, RELEASE);
	finish();
	unmap_spare(action);
	push_semaphore(SPARE_VA + BIG - 4, 2, RELEASE);
}

static void unmapped_memory_faults(void **state)
{
	use_and_unmap_spare(MODEL_TLB_INVALIDATE);
	expect_fault(MODEL_FAULT_UNMAPPED, "semaphore release at unmapped address 0x40000fffc");
	assert_int_equal(model_get_fault(rig.model)->xid, 31);
}

static void tlb_outlives_an_unmapping(void **state)
{
	use_and_unmap_spare(MODEL_TLB_KEEP);
	expect_fault(MODEL_FAULT_STALE_TLB, "0x40000fffc");
}

static void tlb_outlives_a_remapping(void **state)
{
	use_and_unmap_spare(MODEL_TLB_KEEP);
	map_spare(BIG);
	expect_fault(MODEL_FAULT_STALE_TLB, "no invalidation");
}

static struct model_memory *alloc_vram(void)
{
	struct model_memory *memory;

	assert_int_equal(model_alloc_vram(rig.model, BIG, BIG, NULL, &memory), 0);
	return memory;
}

static void vram_keeps_its_contents_between_mappings(void **state)
{
	struct model_memory *memory = alloc_vram();

	assert_int_equal(model_map(rig.model, memory, SPARE_VA), 0);
	push_semaphore(SPARE_VA + PAGE, 7, RELEASE);
	finish();
	assert_int_equal(model_unmap(rig.model, SPARE_VA, MODEL_TLB_INVALIDATE), 0);
	assert_int_equal(model_map(rig.model, memory, SPARE_VA + HUGE), 0);
	assert_int_equal(read_by_copy(SPARE_VA + HUGE + PAGE), 7);
	assert_int_equal(read_by_copy(SPARE_VA + HUGE), MODEL_POISON);
	push_semaphore(SPARE_VA + PAGE, 8, RELEASE);
	expect_fault(MODEL_FAULT_UNMAPPED, "unmapped address 0x400001000");
}

static void vram_can_be_mapped_twice(void **state)
{
	struct model_memory *memory = alloc_vram();

	assert_int_equal(model_map(rig.model, memory, SPARE_VA), 0);
	assert_int_equal(model_map(rig.model, memory, SPARE_VA + BIG), 0);
	assert_int_equal(model_free_vram(rig.model), RIG_VRAM_BYTES - MAPPED_BYTES - BIG);
	push_semaphore(SPARE_VA + PAGE, 7, RELEASE);
	assert_int_equal(read_by_copy(SPARE_VA + BIG + PAGE), 7);
	push_semaphore(SPARE_VA + BIG, 8, RELEASE);
	assert_int_equal(read_by_copy(SPARE_VA), 8);
}

static void host_pages_can_be_mapped_anywhere(void **state)
{
	uint64_t *page = rig.host + PAGE / sizeof(*page);
	struct model_memory *memory;

	assert_int_equal(model_pin_host(rig.model, page, PAGE, &memory), 0);
	assert_int_equal(model_free_vram(rig.model), RIG_VRAM_BYTES - MAPPED_BYTES);
	assert_int_equal(model_map(rig.model, memory, SPARE_VA + 1), -EINVAL);
	assert_int_equal(model_map(rig.model, memory, SPARE_VA + PAGE), 0);
	push_semaphore(SPARE_VA + PAGE + sizeof(*page), 7, RELEASE);
	finish();
	assert_int_equal(peek(page + 1), 7);
	assert_int_equal(model_free_memory(rig.model, memory), -EBUSY);
	assert_int_equal(model_unmap(rig.model, SPARE_VA + PAGE, MODEL_TLB_INVALIDATE), 0);
	assert_int_equal(model_free_memory(rig.model, memory), 0);
}

static void mapped_vram_cannot_be_freed(void **state)
{
	struct model_memory *memory = alloc_vram();

	for (uint64_t i = 0; i < 2; i++)
		assert_int_equal(model_map(rig.model, memory, SPARE_VA + i * BIG), 0);
	for (uint64_t i = 0; i < 2; i++) {
		assert_int_equal(model_free_memory(rig.model, memory), -EBUSY);
		assert_int_equal(read_by_copy(SPARE_VA + i * BIG), MODEL_POISON);
		assert_int_equal(model_unmap(rig.model, SPARE_VA + i * BIG, MODEL_TLB_INVALIDATE),
				 0);
	}
	assert_int_equal(model_free_vram(rig.model), RIG_VRAM_BYTES - MAPPED_BYTES - BIG);
	assert_int_equal(model_free_memory(rig.model, memory), 0);
	assert_int_equal(model_free_vram(rig.model), RIG_VRAM_BYTES - MAPPED_BYTES);
}

static void bad_configurations_are_refused(void **state)
{
	const struct model_config configs[] = { { 0, 1 }, { GIB, 0 }, { GIB, MODEL_MAX_SMS + 1 } };
	struct model *model;

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
		assert_int_equal(model_create(&configs[i], &model), -EINVAL);
}

int run_memory_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(fresh_vram_is_poisoned),
		rig_test(untouched_vram_takes_no_host_memory),
		rig_test(an_allocation_takes_one_mapping_of_the_process),
		rig_test(vram_runs_out_and_comes_back),
		rig_test(bad_mappings_are_refused),
		rig_test(only_writable_pages_can_be_pinned),
		rig_test(unmapped_memory_faults),
		rig_test(tlb_outlives_an_unmapping),
		rig_test(tlb_outlives_a_remapping),
		rig_test(vram_keeps_its_contents_between_mappings),
		rig_test(vram_can_be_mapped_twice),
		rig_test(host_pages_can_be_mapped_anywhere),
		rig_test(mapped_vram_cannot_be_freed),
		cmocka_unit_test(bad_configurations_are_refused),
	};

	return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
