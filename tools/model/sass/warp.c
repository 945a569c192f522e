// SPDX-License-Identifier: MIT
/*
 * Divergence: which lanes of a warp run next, and when they reconverge.
 *
 * Documented (CUDA Programming Guide, "SIMT Architecture"): every thread makes progress, even if it
 * spins on another of its warp. Assumed, from the code that nvcc emits: a split runs until it
 * waits, yields or ends, which is what makes the uniform registers safe to share; and BSYNC does
 * not wait for lanes that have yielded, since a spin lock's winner gets there before it unlocks.
 */
#include "machine.h"

/* Most warps have not diverged, and need none of the searches. */
static bool is_parked_whole(const struct warp *warp)
{
	return warp->parked_count == 1 && warp->parked[0].lanes == warp->live;
}

static inline struct split unpark(struct warp *warp, uint32_t index)
{
	struct split split = warp->parked[index];

	warp->parked_count--;
	for (; index < warp->parked_count; index++)
		warp->parked[index] = warp->parked[index + 1];
	return split;
}

VECTORISED void sass_warp_join(struct warp *warp, uint32_t lanes, unsigned int id, bool exclusive)
{
	struct split split = {
		.pc = warp->running.pc, .state = SPLIT_AT_JOIN, .id = id, .exclusive = exclusive
	};

	/* A whole warp waits for nobody. The checker wants to see it at WARPSYNC all the same. */
	if (lanes == warp->live && !warp->helpers && (id != JOIN_WARPSYNC || !warp->check) &&
	    lanes_alike(join_masks(warp, id), lanes) == lanes) {
		if (id != JOIN_WARPSYNC)
			fill_lanes(join_masks(warp, id), lanes, 0);
		return;
	}
	for (; lanes; lanes &= ~split.lanes) {
		split.lanes = lanes_alike(join_masks(warp, id), lanes);
		sass_warp_park(warp, split);
	}
}

/* Only lanes with equal masks are at the same join: a recursive call reuses its caller's id. */
VECTORISED void sass_warp_leave(struct warp *warp, uint32_t lanes, unsigned int id)
{
	uint32_t *masks = join_masks(warp, id);

	while (lanes) {
		uint32_t leaving = lanes_alike(masks, lanes);
		uint32_t mask = masks[first_lane(leaving)];

		for_each_lane(lane, mask & ~leaving) {
			if (masks[lane] == mask)
				masks[lane] &= ~leaving;
		}
		fill_lanes(masks, leaving, 0);
		lanes &= ~leaving;
	}
}

void sass_warp_release(struct warp *warp, uint32_t lanes)
{
	if (is_parked_whole(warp) && lanes) {
		warp->parked[0].state = SPLIT_READY;
		return;
	}
	while (lanes) {
		struct split merged = { .state = SPLIT_READY };

		for (uint32_t i = warp->parked_count; i--;) {
			const struct split *split = &warp->parked[i];

			if (!(split->lanes & lanes) || (merged.lanes && split->pc != merged.pc))
				continue;
			merged.pc = split->pc;
			merged.lanes |= unpark(warp, i).lanes;
		}
		sass_warp_park(warp, merged);
		lanes &= ~merged.lanes;
	}
}

uint32_t sass_warp_lanes_in(const struct warp *warp, enum split_state state)
{
	uint32_t lanes = 0;

	for (uint32_t i = 0; i < warp->parked_count; i++) {
		if (warp->parked[i].state == state)
			lanes |= warp->parked[i].lanes;
	}
	return lanes;
}

static uint32_t join_mask(const struct warp *warp, const struct split *split)
{
	return warp->join_masks[split->id][first_lane(split->lanes)];
}

static bool at_bsync(const struct split *split)
{
	return split->state == SPLIT_AT_JOIN && split->id != JOIN_WARPSYNC;
}

/* The lanes at the same join as @split. Zero if any lane outside @ignored is missing. */
static uint32_t lanes_of_complete_join(const struct warp *warp, const struct split *split,
				       uint32_t ignored)
{
	uint32_t mask = join_mask(warp, split), present = 0;

	for (uint32_t i = 0; i < warp->parked_count; i++) {
		const struct split *other = &warp->parked[i];

		if (other->state == SPLIT_AT_JOIN && other->id == split->id &&
		    join_mask(warp, other) == mask)
			present |= other->lanes;
	}
	return mask & warp->live & ~present & ~ignored ? 0 : present;
}

/* Ends the latest BSYNC that lacks only @ignored lanes. */
static bool end_bsync(struct warp *warp, uint32_t ignored)
{
	for (uint32_t i = warp->parked_count; i--;) {
		const struct split *split = &warp->parked[i];
		uint32_t lanes = at_bsync(split) ? lanes_of_complete_join(warp, split, ignored) : 0;

		if (lanes) {
			sass_warp_leave(warp, lanes, split->id);
			sass_warp_release(warp, lanes);
			return true;
		}
	}
	return false;
}

/* Lanes that came with different masks stay together, unless they asked not to. */
static bool end_warpsync(struct warp *warp)
{
	uint32_t together = 0;

	for (uint32_t i = warp->parked_count; i--;) {
		const struct split *split = &warp->parked[i];
		uint32_t lanes;

		if (split->state != SPLIT_AT_JOIN || at_bsync(split))
			continue;
		lanes = lanes_of_complete_join(warp, split, 0);
		if (lanes && split->exclusive) {
			sass_warp_release(warp, lanes);
			return true;
		}
		together |= lanes;
	}
	sass_warp_release(warp, together);
	return together;
}

static uint32_t lanes_not_at_bsync(const struct warp *warp)
{
	uint32_t lanes = 0;

	for (uint32_t i = 0; i < warp->parked_count; i++) {
		if (!at_bsync(&warp->parked[i]))
			lanes |= warp->parked[i].lanes;
	}
	return lanes;
}

/* All wake at once, so each has run before any runs twice. */
static bool wake(const struct sass_block *block, struct warp *warp)
{
	bool woke = false;

	for (uint32_t i = 0; i < warp->parked_count; i++) {
		struct split *split = &warp->parked[i];

		if (split->state == SPLIT_YIELDED ||
		    (split->state == SPLIT_SLEEPING && block_time_ns(block) >= split->wake_ns)) {
			split->state = SPLIT_READY;
			woke = true;
		}
	}
	return woke;
}

static bool run_latest_ready(struct warp *warp)
{
	for (uint32_t i = warp->parked_count; i--;) {
		if (warp->parked[i].state == SPLIT_READY) {
			warp->running = unpark(warp, i);
			return true;
		}
	}
	return false;
}

__attribute__((noinline)) static bool choose_split(const struct sass_block *block,
						   struct warp *warp)
{
	if (!end_bsync(warp, 0))
		end_warpsync(warp);
	if (run_latest_ready(warp))
		return true;

	/* The last resort is for masks that went stale while BMOV kept them in a register. */
	if (end_bsync(warp, lanes_not_at_bsync(warp)) || wake(block, warp) ||
	    end_bsync(warp, ALL_LANES))
		return run_latest_ready(warp);
	return false;
}

bool sass_warp_schedule(const struct sass_block *block, struct warp *warp)
{
	if (!warp->live || warp->request.arrived || warp->holds)
		return false;
	if (is_parked_whole(warp) && warp->parked[0].state == SPLIT_AT_BARRIER)
		return false;
	if (!is_parked_whole(warp) || warp->parked[0].state != SPLIT_READY)
		return choose_split(block, warp);
	warp->running = warp->parked[--warp->parked_count];
	return true;
}
