// SPDX-License-Identifier: MIT
/*
 * TLB invalidation. Documented: the registers, in turing/tu102/dev_vm.h of NVIDIA's
 * open-gpu-kernel-modules 570.144, and their use, in kern_gmmu_gm107.c and kern_gmmu_tu102.c.
 * Assumed: it takes effect no sooner than the driver sees it end.
 */
#include "model/pci/state.h"

#define ROOT_LOWER 0xb830a0
#define ROOT_UPPER 0xb830a4
#define COMMAND 0xb830b0

#define ROOT_IS_HOST FLAG(1)
#define ROOT_ADDRESS FIELD(31, 4)
#define ROOT_LOWER_LIMIT (1ull << 40)

#define ALL_ADDRESSES FLAG(0)
#define ALL_ROOTS FLAG(1)
#define HUB_ONLY FLAG(2)
#define SYSTEM_BARRIER FLAG(6)
#define ACKNOWLEDGE_GLOBALLY FLAG(7)
#define TRIGGER FLAG(31)
#define AWAITS_ACCESSES (SYSTEM_BARRIER | ACKNOWLEDGE_GLOBALLY)
#define COMMAND_BITS (ALL_ADDRESSES | ALL_ROOTS | HUB_ONLY | AWAITS_ACCESSES | TRIGGER)

static bool covers(const struct invalidation *invalidation, const struct chip_space *space)
{
	uint64_t address = invalidation->root_upper * ROOT_LOWER_LIMIT +
			   field_get(invalidation->root_lower, ROOT_ADDRESS) * MODEL_PAGE_BYTES;

	return invalidation->command & ALL_ROOTS ||
	       (space->has_root && space->root.address == address &&
		space->root.is_host == !!(invalidation->root_lower & ROOT_IS_HOST));
}

static void invalidate_space(struct chip_space *space, const struct invalidation *invalidation)
{
	uint32_t command = invalidation->command;
	bool has_groups = space->users > 1;

	/*
	 * This leaves the engines' TLBs alone. That is an error only if it names an engine's space.
	 */
	if (!space->is_bar && command & HUB_ONLY) {
		if (!(command & ALL_ROOTS))
			chip_fault(
				space->chip,
				"TLB invalidation 0x%08x of %s is for the hub only, as suits a BAR",
				command, space->name);
		return;
	}
	if (has_groups && (command & AWAITS_ACCESSES) != AWAITS_ACCESSES &&
	    model_mmu_is_stale(&space->mmu) &&
	    !chip_tolerates(space->chip, QUIRK_UNMAP_WITHOUT_BARRIER))
		chip_fault(
			space->chip,
			"TLB invalidation 0x%08x of %s takes access away, and so needs the bits 0x%x",
			command, space->name, AWAITS_ACCESSES);
	chip_space_invalidate(space, invalidation->started_at);
}

static void finish(struct chip *chip)
{
	struct invalidation *invalidation = &chip->registers.invalidation;

	for (struct chip_space *space = chip->spaces; space; space = space->next)
		if (covers(invalidation, space))
			invalidate_space(space, invalidation);
	if (invalidation->command & SYSTEM_BARRIER)
		chip_use_flush_page(chip, "a TLB invalidation's system barrier");
	invalidation->command &= ~TRIGGER;
}

static void start(struct chip *chip, uint32_t command)
{
	struct invalidation *invalidation = &chip->registers.invalidation;

	if (command & ~COMMAND_BITS || !(command & ALL_ADDRESSES) || !(command & TRIGGER)) {
		chip_fault(chip,
			   "TLB invalidation 0x%08x must have the bits 0x%x, and none but 0x%x",
			   command, TRIGGER | ALL_ADDRESSES, COMMAND_BITS);
		return;
	}
	invalidation->command = command;
	invalidation->started_at = ++chip->table_clock;
	chip->invalidation_count += !(command & HUB_ONLY);
}

bool chip_invalidation_read(struct chip *chip, uint32_t offset, uint32_t *value_out)
{
	const struct invalidation *invalidation = &chip->registers.invalidation;

	switch (offset) {
	case ROOT_LOWER:
		*value_out = invalidation->root_lower;
		return true;
	case ROOT_UPPER:
		*value_out = invalidation->root_upper;
		return true;
	case COMMAND:
		if (invalidation->command & TRIGGER &&
		    !(chip->fault_injection & CHIP_INJECT_TLB_STUCK))
			finish(chip);
		*value_out = invalidation->command;
		return true;
	default:
		return false;
	}
}

bool chip_invalidation_write(struct chip *chip, uint32_t offset, uint32_t value)
{
	struct invalidation *invalidation = &chip->registers.invalidation;

	if (offset != ROOT_LOWER && offset != ROOT_UPPER && offset != COMMAND)
		return false;
	if (invalidation->command & TRIGGER)
		chip_fault(
			chip,
			"write to register 0x%06x before the last TLB invalidation was seen to end",
			offset);
	else if (offset == ROOT_LOWER)
		invalidation->root_lower = value;
	else if (offset == ROOT_UPPER)
		invalidation->root_upper = value;
	else
		start(chip, value);
	return true;
}

/* From compiling NVIDIA's headers. */
VENDOR_VALUE(ROOT_LOWER, 0xb830a0);
VENDOR_VALUE(ROOT_UPPER, 0xb830a4);
VENDOR_VALUE(COMMAND, 0xb830b0);
VENDOR_VALUE(ROOT_IS_HOST, 2);
VENDOR_VALUE(ROOT_ADDRESS, 0xfffffff0);
VENDOR_VALUE(ALL_ADDRESSES, 1);
VENDOR_VALUE(ALL_ROOTS, 2);
VENDOR_VALUE(HUB_ONLY, 4);
VENDOR_VALUE(SYSTEM_BARRIER, 0x40);
VENDOR_VALUE(ACKNOWLEDGE_GLOBALLY, 0x80);
VENDOR_VALUE(TRIGGER, 0x80000000);
