// SPDX-License-Identifier: MIT
/*
 * Launches that overlap. Documented (PTX ISA, griddepcontrol): PREEXIT counts once every thread of
 * the block has run it or ended, and ACQBULK waits for the grids that this one depends on. Assumed:
 * ACQBULK stops its whole warp.
 */
#include "machine.h"

static void hold_warp(struct step *s, enum hold reason)
{
	s->warp->holds |= reason;
	s->block->cluster->holds |= reason;
	sass_warp_park(s->warp, (struct split){ .pc = s->warp->running.pc,
						.lanes = s->warp->running.lanes });
}

void sass_end_holds(struct sass_cluster *cluster)
{
	const struct sass_block *first = cluster->blocks[0];

	cluster->holds &= ~HOLD_PAUSE;
	if (cluster->holds && first->launch->ops->acquire_latch(first->place.context))
		cluster->holds = 0;
	for (uint32_t rank = 0; rank < cluster->block_count; rank++)
		for (uint32_t i = 0; i < first->warp_count; i++)
			cluster->blocks[rank]->warps[i].holds &= cluster->holds;
}

bool sass_cluster_has_pre_exited(const struct sass_cluster *cluster)
{
	for (uint32_t rank = 0; rank < cluster->block_count; rank++) {
		const struct sass_block *block = cluster->blocks[rank];

		for (uint32_t i = 0; i < block->warp_count; i++)
			if (block->warps[i].live & ~block->warps[i].pre_exited)
				return false;
	}
	return true;
}

static void run_preexit(struct step *s)
{
	const struct sass_ops *ops = s->block->launch->ops;
	bool is_first = s->lanes & ~s->warp->pre_exited;

	s->warp->pre_exited |= s->lanes;
	if (is_first && ops->pauses_at_pre_exit && ops->pauses_at_pre_exit(s->block->place.context))
		hold_warp(s, HOLD_PAUSE);
}

static void run_acqbulk(struct step *s)
{
	const struct sass_ops *ops = s->block->launch->ops;

	if (ops->acquire_latch && !ops->acquire_latch(s->block->place.context))
		hold_warp(s, HOLD_LATCH);
}

/* clang-format off */
const struct opcode_row sass_latch_rows[] = {
	{ "PREEXIT", run_preexit, 0x82d },
	{ "ACQBULK", run_acqbulk, 0x82e },
	{ 0 }
};
/* clang-format on */
