// SPDX-License-Identifier: MIT
/* Address spaces: a root, and a TLB in front of it. */
#include <stdlib.h>

#include "model/pci/state.h"

/*
 * A channel may hit a stale entry between the driver's change and its invalidation. That is a
 * driver error only if no invalidation follows within this time.
 */
#define STALE_GRACE_SECONDS 5

static bool walk(void *tables, uint64_t va, struct mmu_page *page_out, struct mmu_miss *miss_out)
{
	uint64_t page_bytes;

	return chip_walk(tables, va, true, page_out, &page_bytes, miss_out);
}

static uint8_t *reach(void *tables, const struct mmu_page *page, enum mmu_access kind,
		      const char *access)
{
	const struct chip_space *space = tables;

	return chip_reach(space->chip, (struct chip_address){ page->physical, page->is_host }, kind,
			  access);
}

static void note_stale(void *tables, uint64_t va, const char *access)
{
	struct chip_space *space = tables;

	if (space->stale_access)
		return;
	chip_trace(space->chip, "%s: %s at 0x%" PRIx64 " uses a stale TLB entry", space->name,
		   access, va);
	space->stale_access = access;
	space->stale_va = va;
	space->stale_since_ns = gpu_time_ns();
}

static const struct mmu_ops channel_ops = { walk, reach, note_stale };
/* The driver orders the CPU's accesses itself, so there a stale entry is a fault at once. */
static const struct mmu_ops bar_ops = { walk, reach };

static void report_stale(struct chip_space *space)
{
	if (space->stale_access && !space->chip->fault_injection)
		chip_fault(space->chip,
			   "%s: %s at 0x%" PRIx64
			   " used a stale TLB entry, and no invalidation followed",
			   space->name, space->stale_access, space->stale_va);
	space->stale_access = NULL;
}

uint64_t chip_spaces_check(struct chip *chip, uint64_t now_ns)
{
	uint64_t next_ns = CHIP_NEVER;

	for (struct chip_space *space = chip->spaces; space; space = space->next) {
		uint64_t due_ns = space->stale_since_ns + STALE_GRACE_SECONDS * NS_PER_SECOND;

		if (due_ns <= now_ns)
			report_stale(space);
		else if (space->stale_access)
			next_ns = smaller(next_ns, due_ns);
	}
	return next_ns;
}

void chip_space_invalidate(struct chip_space *space, uint64_t clock)
{
	chip_trace(space->chip, "%s: TLB invalidated", space->name);
	model_mmu_invalidate(&space->mmu);
	if (clock > space->invalidated_at)
		space->invalidated_at = clock;
	space->stale_access = NULL;
}

void chip_space_set_root(struct chip_space *space, const struct chip_address *root)
{
	space->has_root = root;
	if (root) {
		space->root = *root;
		chip_trace(space->chip, "%s: root at 0x%" PRIx64 " in %s", space->name,
			   root->address, memory_name(root->is_host));
	} else {
		report_stale(space);
	}
	chip_space_invalidate(space, ++space->chip->table_clock);
}

bool chip_space_walk(struct chip_space *space, uint64_t va, struct chip_translation *out)
{
	struct mmu_page page;
	struct mmu_miss miss;

	if (!chip_walk(space, va, false, &page, &out->page_bytes, &miss))
		return false;
	out->physical = (struct chip_address){ page.physical, page.is_host };
	out->is_privileged = page.is_privileged;
	out->is_read_only = page.is_read_only;
	return true;
}

struct chip_space *chip_space_create(struct chip *chip, const char *name)
{
	struct chip_space *space = chip_alloc(sizeof(*space));

	snprintf(space->name, sizeof(space->name), "%s", name);
	space->chip = chip;
	space->users = 1;
	space->mmu.ops = &channel_ops;
	space->mmu.tables = space;
	space->next = chip->spaces;
	chip->spaces = space;
	return space;
}

void chip_space_put(struct chip_space *space)
{
	struct chip_space **link = &space->chip->spaces;

	if (--space->users)
		return;
	while (*link != space)
		link = &(*link)->next;
	*link = space->next;
	free(space);
}

void chip_space_destroy(struct chip_space *space)
{
	chip_space_set_root(space, NULL);
	chip_space_put(space);
}

struct chip_space *chip_bar_space(struct chip *chip, enum chip_bar bar)
{
	return chip->bar_spaces[bar];
}

/* Assumed: privileged pages are open to the CPU, and to no engine, whatever its channel. */
void chip_spaces_init(struct chip *chip)
{
	for (enum chip_bar bar = CHIP_BAR1; bar <= CHIP_BAR2; bar++) {
		struct chip_space *space =
			chip_space_create(chip, bar == CHIP_BAR1 ? "BAR1" : "BAR2");

		space->is_bar = true;
		space->mmu.ops = &bar_ops;
		space->mmu.is_privileged = true;
		chip->bar_spaces[bar] = space;
	}
}

void chip_spaces_reset(struct chip *chip)
{
	struct chip_space *next;

	for (struct chip_space *space = chip->spaces; space; space = next) {
		next = space->next;
		if (space->is_bar)
			chip_space_set_root(space, NULL);
		else
			chip_space_destroy(space);
	}
}
