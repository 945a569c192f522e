// SPDX-License-Identifier: MIT
/* The page table walker, and the TLB as the BARs see it. */
#include "unit/pci/board.h"

#define HIGH_VA 0x1234567a0000000ull
#define BAR_VA 0x200000

static void every_page_size_translates(void **state)
{
	static const uint64_t sizes[] = { 4 * KIB, 64 * KIB, 2 * MIB, 512 * MIB };
	struct chip_space *space = chip_space_create(board.chip, "test");

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint64_t va = HIGH_VA + 3 * sizes[i], root = give_root(space);
		struct chip_translation found;

		set_entry(root, va, sizes[i], sizes[i] | PTE_VRAM);
		assert_true(chip_space_walk(space, va + sizes[i] - 1, &found));
		assert_int_equal(found.physical.address, 2 * sizes[i] - 1);
		assert_int_equal(found.page_bytes, sizes[i]);
		assert_false(found.physical.is_host || found.is_privileged || found.is_read_only);
		assert_false(chip_space_walk(space, va - 1, &found));
		assert_false(chip_space_walk(space, va + sizes[i], &found));
		assert_false(chip_space_walk(space, va ^ 1ull << 56, &found));
		assert_false(chip_space_walk(space, va | 1ull << 57, &found));
	}
}

static void both_tables_of_a_pd0_entry_count(void **state)
{
	struct chip_space *space = chip_space_create(board.chip, "test");
	uint64_t root = give_root(space);
	struct chip_translation found;

	set_entry(root, 0, 4 * KIB, HOST_DMA | PTE_HOST | PTE_PRIVILEGED | PTE_READ_ONLY);
	set_entry(root, 64 * KIB, 64 * KIB, DATA_ADDR | PTE_VRAM);
	assert_true(chip_space_walk(space, 64 * KIB, &found));
	assert_true(chip_space_walk(space, 0, &found));
	assert_true(found.physical.is_host && found.is_privileged && found.is_read_only);
	assert_int_equal(found.physical.address, HOST_DMA);

	set_entry(root, 0, 64 * KIB, 3 << 3);
	assert_false(chip_space_walk(space, 0, &found));
	set_entry(root, 0, 64 * KIB, DATA_ADDR | PTE_VRAM);
	assert_false(chip_space_walk(space, 0, &found));
	expect_model_fault("and so is the 4 KiB entry");
}

static void malformed_entries_are_named(void **state)
{
	static const struct {
		uint64_t page_bytes, value;
		const char *words;
	} cases[] = {
		{ 4 * KIB, 1ull << 52 | PTE_VRAM, "bits that a page entry does not have" },
		{ 4 * KIB, 0x3, "names a peer" },
		{ 4 * KIB, 0x100 | PTE_VRAM, "has a kind" },
		{ 64 * KIB, 4 * KIB | PTE_VRAM, "no multiple of its page size" },
		{ 2 * MIB, MIB | PTE_VRAM, "no multiple of its page size" },
		{ 512 * MIB, DATA_ADDR, "an address and no aperture" },
		{ 512 * MIB, DATA_ADDR | 0x100 | PDE_VRAM, "bits that a directory entry does not" },
		{ 512 * MIB, DATA_ADDR | PDE_VRAM, "was never written" },
	};
	struct chip_space *space = chip_space_create(board.chip, "test");
	struct chip_translation found;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_entry(give_root(space), HIGH_VA, cases[i].page_bytes, cases[i].value);
		assert_false(chip_space_walk(space, HIGH_VA, &found));
		expect_model_fault(cases[i].words);
	}
}

static void tables_in_host_memory_go_through_the_iommu(void **state)
{
	struct chip_space *space = chip_space_create(board.chip, "test");
	struct chip_translation found;

	set_entry(give_root(space), 0, 512 * MIB, HOST_DMA | 0x4);
	board.host[0] = DATA_ADDR | PTE_VRAM;
	assert_true(chip_space_walk(space, 0, &found));
	assert_int_equal(found.physical.address, DATA_ADDR);
	chip_dma_unmap(board.chip, HOST_DMA, 4 * KIB);
	assert_false(chip_space_walk(space, 0, &found));
	expect_model_fault("a page table walk: DMA read");
}

/* Maps two words, 1 and 2, of which the first is in the TLB. */
static uint64_t map_bar(enum chip_bar bar)
{
	uint64_t root = give_root(chip_bar_space(board.chip, bar));

	vram_poke(DATA_ADDR, 1);
	vram_poke(DATA_ADDR + 8 * KIB, 2);
	set_entry(root, BAR_VA, 4 * KIB, DATA_ADDR | PTE_VRAM);
	set_entry(root, BAR_VA + 4 * KIB, 4 * KIB, (DATA_ADDR + 8 * KIB) | PTE_VRAM);
	invalidate(root, INVALIDATE_BAR);
	assert_int_equal(bar_read(bar, BAR_VA), 1);
	return root;
}

static void a_bar_access_may_span_pages(void **state)
{
	map_bar(CHIP_BAR2);
	bar_write(CHIP_BAR2, BAR_VA + 4 * KIB - 2, 0x12345678);
	assert_int_equal(vram_peek(DATA_ADDR + 8 * KIB), 0x1234);
	assert_int_equal(bar_read(CHIP_BAR2, BAR_VA + 4 * KIB - 2), 0x12345678);
	bar_read(CHIP_BAR2, BAR_VA + 8 * KIB);
	expect_model_fault("BAR2: MMU fault: CPU read at unmapped address 0x202000");
}

static void a_changed_entry_is_stale_until_its_own_invalidation_ends(void **state)
{
	uint64_t other_root = map_bar(CHIP_BAR2), root = map_bar(CHIP_BAR1);

	set_entry(root, BAR_VA, 4 * KIB, (DATA_ADDR + 8 * KIB) | PTE_VRAM);
	invalidate(other_root, INVALIDATE_BAR);
	start_invalidation(root, INVALIDATE_BAR);
	bar_read(CHIP_BAR1, BAR_VA);
	expect_model_fault("BAR1: stale TLB entry");
	reg_read(REG_INVALIDATE);
	assert_int_equal(bar_read(CHIP_BAR1, BAR_VA), 2);
}

static void a_new_entry_needs_an_invalidation_too(void **state)
{
	uint64_t root = map_bar(CHIP_BAR1);

	set_entry(root, BAR_VA + 8 * KIB, 4 * KIB, DATA_ADDR | PTE_VRAM | PTE_READ_ONLY);
	assert_int_equal(bar_read(CHIP_BAR1, BAR_VA + 4 * KIB), 2);
	bar_read(CHIP_BAR1, BAR_VA + 8 * KIB);
	expect_model_fault("written after the last TLB invalidation");
	invalidate(root, INVALIDATE_BAR);
	assert_int_equal(bar_read(CHIP_BAR1, BAR_VA + 8 * KIB), 1);
	bar_write(CHIP_BAR1, BAR_VA + 8 * KIB, 0);
	expect_model_fault("CPU write at read-only address");
}

static void bad_invalidations_are_named(void **state)
{
	uint64_t root = give_root(chip_space_create(board.chip, "test"));

	invalidate(root, 0x80000000);
	expect_model_fault("must have the bits 0x80000001");
	invalidate(root, INVALIDATE_BAR);
	expect_model_fault("for the hub only");
	/* With all roots, it is meant for the BARs among them. */
	invalidate(root, INVALIDATE_BAR | 2);
	start_invalidation(root, INVALIDATE_ADDED);
	reg_write(REG_INVALIDATE_ROOT, 0);
	expect_model_fault("before the last TLB invalidation was seen to end");
}

static void an_invalidation_can_be_made_to_hang(void **state)
{
	chip_config_write(board.chip, CONFIG_FAULT_INJECTION, CHIP_INJECT_TLB_STUCK, 4);
	start_invalidation(TABLES_ADDR, INVALIDATE_ADDED);
	assert_int_equal(reg_read(REG_INVALIDATE), INVALIDATE_ADDED);
}

int run_table_tests(void)
{
	const struct CMUnitTest tests[] = {
		board_test(every_page_size_translates),
		board_test(both_tables_of_a_pd0_entry_count),
		board_test(malformed_entries_are_named),
		board_test(tables_in_host_memory_go_through_the_iommu),
		board_test(a_bar_access_may_span_pages),
		board_test(a_changed_entry_is_stale_until_its_own_invalidation_ends),
		board_test(a_new_entry_needs_an_invalidation_too),
		board_test(bad_invalidations_are_named),
		board_test(an_invalidation_can_be_made_to_hang),
	};

	return cmocka_run_group_tests_name("pci page tables", tests, NULL, NULL);
}
