// SPDX-License-Identifier: MIT
/*
 * Detects clusters that make no progress. A warp spins if it returns to an earlier state without
 * writing, while the clock stands still. It then repeats until the memory or the clock that it reads
 * changes.
 */
#include <string.h>

#include "machine.h"

/* The longest loop that is recognised. */
#define MAX_SPIN_INSTRUCTIONS 64

static bool waits_within_block(const struct warp *warp)
{
	return warp->live & ~sass_warp_lanes_in(warp, SPLIT_AT_CLUSTER_BARRIER);
}

static enum sass_status report_wait(struct step *s)
{
	const struct split *split = &s->warp->parked[0];
	uint32_t lane = first_lane(split->lanes);

	s->block->cluster->current = s->block;
	s->insn = NULL;
	s->pc = split->pc - SASS_INSTRUCTION_BYTES;
	if (split->state == SPLIT_AT_BARRIER)
		sass_raise(s, SASS_FAULT_DEADLOCK, lane, 0,
			   "deadlock: barrier %u waits for threads that cannot come", split->id);
	else if (split->state == SPLIT_AT_CLUSTER_BARRIER)
		sass_raise(s, SASS_FAULT_DEADLOCK, lane, 0,
			   "deadlock: the cluster's barrier waits for threads that cannot come");
	else
		sass_raise(s, SASS_FAULT_DEADLOCK, lane, 0,
			   "deadlock: a warp waits for lanes that cannot come");
	return SASS_FAULTED;
}

static bool next_live_warp(struct sass_cluster *cluster, uint32_t *number, struct step *s)
{
	uint32_t warp_count = cluster->blocks[0]->warp_count;

	while (*number < cluster->block_count * warp_count) {
		s->block = cluster->blocks[*number / warp_count];
		s->warp = &s->block->warps[(*number)++ % warp_count];
		if (s->warp->live)
			return true;
	}
	return false;
}

static bool has_sleeper(struct sass_cluster *cluster)
{
	struct step s;

	for (uint32_t number = 0; next_live_warp(cluster, &number, &s);)
		if (sass_warp_lanes_in(s.warp, SPLIT_SLEEPING))
			return true;
	return false;
}

/* A warp at the cluster's barrier is seldom the cause, so any other is named first. */
enum sass_status sass_report_deadlock(struct sass_cluster *cluster)
{
	uint32_t number = 0;
	struct step s;

	if (cluster->holds & HOLD_PAUSE)
		return SASS_RUNNING;
	if (has_sleeper(cluster))
		return SASS_SLEEPING;
	if (cluster->holds)
		return SASS_AT_LATCH;
	while (next_live_warp(cluster, &number, &s))
		if (waits_within_block(s.warp))
			return report_wait(&s);
	number = 0;
	return next_live_warp(cluster, &number, &s) ? report_wait(&s) : SASS_FINISHED;
}

static bool same_split(const struct split *a, const struct split *b)
{
	return a->pc == b->pc && a->lanes == b->lanes && a->state == b->state;
}

static bool same_control(const struct warp *a, const struct warp *b)
{
	if (!same_split(&a->running, &b->running) || a->parked_count != b->parked_count)
		return false;
	for (uint32_t i = 0; i < a->parked_count; i++)
		if (!same_split(&a->parked[i], &b->parked[i]))
			return false;
	return !memcmp(a->uniforms, b->uniforms, sizeof(a->uniforms)) &&
	       !memcmp(a->predicates, b->predicates, sizeof(a->predicates));
}

/* For a warp with a running split. A barrier stops it, and so is never part of a spin. */
static bool repeats(struct step *s)
{
	size_t register_bytes = sizeof(uint32_t) * LANES * s->warp->register_count;
	uint32_t registers[(RZ + 1) * LANES];
	struct warp *warp = s->warp;
	const struct warp before = *warp;

	memcpy(registers, warp->registers, register_bytes);
	s->effects = 0;
	for (uint32_t i = 0; i < MAX_SPIN_INSTRUCTIONS; i++) {
		sass_take_turn(s, 1);
		if (s->block->fault.kind || !warp->running.lanes || s->effects & EFFECT_CHANGE)
			return false;
		if (same_control(warp, &before))
			return !memcmp(registers, warp->registers, register_bytes);
	}
	return false;
}

/* A loop that reads the clock needs one pass to bring the time in its registers up to date. */
static bool spins(struct step *s)
{
	if (repeats(s))
		return true;
	return !s->block->fault.kind && s->warp->running.lanes &&
	       (s->effects & (EFFECT_CLOCK | EFFECT_CHANGE)) == EFFECT_CLOCK && repeats(s);
}

/* Runs up to the instruction that reads, so that the fault names it. */
static enum sass_status report_spin(struct step *s)
{
	s->block->cluster->current = s->block;
	for (s->effects = 0; !s->effects;)
		sass_take_turn(s, 1);
	sass_raise(
		s, SASS_FAULT_DEADLOCK, first_lane(s->lanes ? s->lanes : s->warp->live), 0,
		"is in a deadlock: it polls a barrier or flag in shared memory that no thread can change");
	return SASS_FAULTED;
}

enum sass_status sass_watch(struct sass_cluster *cluster)
{
	struct sass_block *spinning_block = NULL;
	struct warp *spinning_warp = NULL;
	uint32_t effects = 0;
	struct step s;

	for (uint32_t number = 0; next_live_warp(cluster, &number, &s);) {
		if (!s.warp->running.lanes && !sass_warp_schedule(s.block, s.warp))
			continue;
		if (!spins(&s)) {
			if (!s.block->fault.kind)
				return SASS_RUNNING;
			cluster->current = s.block;
			return SASS_FAULTED;
		}
		/* A loop that reads nothing is endless by design. */
		effects |= s.effects ? s.effects : EFFECT_OTHER_READ;
		spinning_block = s.block;
		spinning_warp = s.warp;
	}
	if (!spinning_warp || has_sleeper(cluster))
		return sass_report_deadlock(cluster);
	if (effects & EFFECT_CLOCK)
		return SASS_SLEEPING;
	if (effects & EFFECT_OTHER_READ)
		return SASS_SPINNING;
	if (cluster->holds)
		return SASS_AT_LATCH;
	s.block = spinning_block;
	s.warp = spinning_warp;
	return report_spin(&s);
}
