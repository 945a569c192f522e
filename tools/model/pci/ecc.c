// SPDX-License-Identifier: MIT
/*
 * Uncorrectable errors in VRAM. Documented: the host keeps such a page out of use until a reset has
 * remapped its row, in mem_mgr_ga100.c and objheap.c of NVIDIA's open-gpu-kernel-modules 570.144.
 */
#include "model/pci/state.h"

void chip_retire_page(struct chip *chip, uint32_t number, bool was_in_use)
{
	chip_trace(chip, "VRAM page 0x%x is retired", number);
	if (chip->retired_count < CHIP_MAX_RETIRED_PAGES)
		chip->retired[chip->retired_count++] =
			(struct chip_retired_page){ number, was_in_use };
}

uint32_t chip_retired_pages(const struct chip *chip, const struct chip_retired_page **pages_out)
{
	*pages_out = chip->retired;
	return chip->retired_count;
}

bool chip_check_ecc(struct chip *chip, uint64_t vram_addr, enum mmu_access kind, const char *what)
{
	uint64_t number = vram_addr / MODEL_PAGE_BYTES;

	for (uint32_t i = 0; i < chip->retired_count; i++) {
		if (chip->retired[i].number != number ||
		    (kind == MMU_CLEAR && chip->retired[i].was_in_use))
			continue;
		chip_fault(chip,
			   "%s: the page of VRAM at 0x%" PRIx64
			   " is retired, and must stay out of use",
			   what, (uint64_t)(number * MODEL_PAGE_BYTES));
		return false;
	}
	if (!(chip->fault_injection & CHIP_INJECT_ECC_ERROR) || kind == MMU_READ ||
	    !chip_runs_user_work(chip))
		return true;
	chip_update_fault_injection(chip, chip->fault_injection & ~CHIP_INJECT_ECC_ERROR);
	chip_retire_page(chip, number, true);
	chip->had_ecc_error = true;
	return false;
}
