// SPDX-License-Identifier: MIT
/*
 * Puts clusters on the SMs. Measured: launches overlap unless they are ordered. Documented (CUDA
 * Programming Guide): a cluster's blocks start together, in one GPC, and a cooperative grid's are
 * all resident at once. Assumed: each block of a cluster has an SM of its own; a grid's clusters
 * start in the order of their numbers; all other choices are random.
 */
#include <stdlib.h>

#include "model/engines/context.h"

#define PLACEMENTS_PER_TURN 32

/* The SMs of a GPC that can take a block of some grid, those with most slots first. */
struct room {
	uint32_t count;
	uint8_t sm_ids[MODEL_MAX_SMS_PER_GPC];
	uint8_t slots[MODEL_MAX_SMS_PER_GPC];
};

static uint32_t how_many(uint32_t limit, uint32_t taken, uint32_t each)
{
	if (!each)
		return MODEL_MAX_SM_BLOCKS;
	return taken < limit ? (limit - taken) / each : 0;
}

/* How many more blocks of a launch the SM can take. */
static uint32_t slots_in(const struct model_sm_limits *limits, const struct sm *sm,
			 const struct qmd *qmd)
{
	const struct sass_launch *launch = &qmd->launch;
	uint32_t slots =
		how_many(limits->warps, __builtin_popcountll(sm->warp_slots), qmd->warps_per_block);

	if (!slots)
		return 0;
	slots = smaller(slots, limits->blocks - sm->blocks);
	slots = smaller(slots,
			how_many(limits->registers, sm->registers, qmd->registers_per_block));
	slots = smaller(slots, how_many(limits->barriers, sm->barriers, launch->barrier_count));
	slots = smaller(slots,
			how_many(qmd->sm_shared_bytes, sm->shared_bytes, launch->shared_bytes));
	return launch->cluster_blocks ?
		       smaller(slots, limits->cluster_blocks - sm->cluster_blocks) :
		       slots;
}

static void find_gpc_room(const struct context *context, const struct sm *sms,
			  const struct qmd *qmd, uint32_t gpc, struct room *room)
{
	room->count = 0;
	for (uint32_t sm_id = 0; sm_id < context->sm_count; sm_id++) {
		uint32_t at = room->count, slots;

		if (model_gpc_of(context->spec, sm_id, context->sm_count) != gpc)
			continue;
		slots = slots_in(&context->spec->sm, &sms[sm_id], qmd);
		if (!slots)
			continue;
		for (room->count++; at && room->slots[at - 1] < slots; at--) {
			room->sm_ids[at] = room->sm_ids[at - 1];
			room->slots[at] = room->slots[at - 1];
		}
		room->sm_ids[at] = sm_id;
		room->slots[at] = slots;
	}
}

/*
 * A cluster uses at most one slot of each SM. Placing on the emptiest SMs first achieves this
 * count.
 */
static uint32_t clusters_in(const struct room *room, uint32_t size)
{
	uint32_t clusters = 0, usable = 0;

	for (;; clusters++) {
		for (uint32_t i = 0; i < room->count; i++)
			usable += room->slots[i] > clusters;
		if (usable < (clusters + 1) * size)
			return clusters;
	}
}

static uint32_t capacity(const struct context *context, const struct sm *sms, const struct qmd *qmd)
{
	uint32_t clusters = 0;
	struct room room;

	for (uint32_t gpc = 0; gpc < MODEL_MAX_GPCS; gpc++) {
		find_gpc_room(context, sms, qmd, gpc, &room);
		clusters += clusters_in(&room, sass_cluster_size(&qmd->launch));
	}
	return clusters;
}

bool model_placement_check(struct context *context, const struct qmd *qmd)
{
	static const struct sm empty_sms[MODEL_MAX_SMS];
	uint32_t size = sass_cluster_size(&qmd->launch), clusters;

	if (size == 1 && !qmd->is_cooperative)
		return true;
	clusters = capacity(context, empty_sms, qmd);
	if (!clusters)
		return raise_fault(&context->fault, MODEL_FAULT_LAUNCH_LIMIT,
				   "a cluster of %u blocks, and no GPC has so many SMs", size);
	return !qmd->is_cooperative || qmd->cluster_count <= clusters ||
	       raise_fault(&context->fault, MODEL_FAULT_LAUNCH_LIMIT,
			   "a cooperative grid of %" PRIu64 " blocks, and %u can be resident",
			   qmd->cluster_count * size, clusters * size);
}

/* Round-robin, so that a grid spreads over all of them. */
static bool find_room(const struct context *context, const struct qmd *qmd, struct room *room)
{
	const struct sm *sms = context->compute.sms;
	uint32_t seen_gpcs = 0;

	for (uint32_t i = 0; i < context->sm_count; i++) {
		uint32_t sm_id = (context->compute.next_sm + i) % context->sm_count, gpc;

		if (!slots_in(&context->spec->sm, &sms[sm_id], qmd))
			continue;
		if (qmd->launch.cluster_blocks <= 1) {
			room->sm_ids[0] = sm_id;
			return true;
		}
		gpc = model_gpc_of(context->spec, sm_id, context->sm_count);
		if (seen_gpcs & 1u << gpc)
			continue;
		seen_gpcs |= 1u << gpc;
		find_gpc_room(context, sms, qmd, gpc, room);
		if (room->count >= qmd->launch.cluster_blocks)
			return true;
	}
	return false;
}

static bool can_start(const struct context *context, const struct grid *grid, struct room *room)
{
	uint64_t started = __atomic_load_n(&grid->clusters_started, __ATOMIC_RELAXED);
	const struct qmd *qmd = &grid->qmd;

	if (!started && context->compute.started_count == context->spec->resident_grids)
		return false;
	return started < qmd->cluster_count && find_room(context, qmd, room) &&
	       (!qmd->is_cooperative ||
		capacity(context, context->compute.sms, qmd) >= qmd->cluster_count);
}

/*
 * Among the grids that can start a cluster now, a uniformly random one of the lowest group; or NULL.
 * Measured on an H200: that group goes first. Within it the card keeps the order of arrival.
 */
static struct grid *choose_grid(struct context *context, struct room *room_out)
{
	struct grid *chosen = NULL;
	struct room room = { 0 };
	uint32_t candidates = 0;

	for (struct grid *grid = context->compute.grids; grid; grid = grid->next) {
		if ((chosen && grid->qmd.group > chosen->qmd.group) ||
		    !can_start(context, grid, &room))
			continue;
		if (chosen && grid->qmd.group < chosen->qmd.group)
			candidates = 0;
		if (!choose_below(&context->random_state, ++candidates)) {
			chosen = grid;
			*room_out = room;
		}
	}
	return chosen;
}

static void occupy_sm(struct sm *sm, struct block *block)
{
	const struct qmd *qmd = &block->cluster->grid->qmd;

	for (uint32_t warp = 0; warp < qmd->warps_per_block; warp++) {
		block->warp_slots[warp] = __builtin_ctzll(~sm->warp_slots);
		sm->warp_slots |= 1ull << block->warp_slots[warp];
	}
	sm->blocks++;
	sm->cluster_blocks += !!qmd->launch.cluster_blocks;
	sm->barriers += qmd->launch.barrier_count;
	sm->registers += qmd->registers_per_block;
	sm->shared_bytes += qmd->launch.shared_bytes;
}

static void vacate_sm(struct sm *sm, const struct block *block)
{
	const struct qmd *qmd = &block->cluster->grid->qmd;

	for (uint32_t warp = 0; warp < qmd->warps_per_block; warp++)
		sm->warp_slots &= ~(1ull << block->warp_slots[warp]);
	sm->blocks--;
	sm->cluster_blocks -= !!qmd->launch.cluster_blocks;
	sm->barriers -= qmd->launch.barrier_count;
	sm->registers -= qmd->registers_per_block;
	sm->shared_bytes -= qmd->launch.shared_bytes;
}

static bool take_number(struct grid *grid, uint64_t *number_out)
{
	*number_out = __atomic_load_n(&grid->clusters_started, __ATOMIC_RELAXED);
	while (*number_out < grid->qmd.cluster_count)
		if (__atomic_compare_exchange_n(&grid->clusters_started, number_out,
						*number_out + 1, true, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			return true;
	return false;
}

bool model_placement_reuse(struct cluster *cluster)
{
	if (!take_number(cluster->grid, &cluster->number))
		return false;
	for (uint32_t rank = 0; rank < sass_cluster_size(&cluster->grid->qmd.launch); rank++) {
		cluster->wrote_host |= cluster->blocks[rank].wrote_host;
		cluster->blocks[rank].wrote_host = false;
		cluster->blocks[rank].counter_va = 0;
	}
	return true;
}

static bool start_cluster(struct compute *compute, struct grid *grid, const struct room *room)
{
	uint32_t size = sass_cluster_size(&grid->qmd.launch);
	struct cluster *cluster = calloc(1, sizeof(*cluster) + size * sizeof(struct block));

	if (!cluster)
		return false;
	if (!take_number(grid, &cluster->number)) {
		free(cluster);
		return true;
	}
	cluster->grid = grid;
	compute->started_count += !cluster->number;
	cluster->status = SASS_RUNNING;
	for (uint32_t rank = 0; rank < size; rank++) {
		struct block *block = &cluster->blocks[rank];

		block->cluster = cluster;
		block->sm_id = room->sm_ids[rank];
		occupy_sm(&compute->sms[block->sm_id], block);
	}
	compute->resident[compute->resident_count++] = cluster;
	compute->has_due_pre_exit |= model_pre_exit_is_due(grid);
	compute->next_sm = room->sm_ids[0] + 1;
	return true;
}

/* One cluster; or all of a cooperative grid. Returns false if host memory is exhausted. */
static bool start_some(struct context *context, struct grid *grid, struct room *room)
{
	do {
		if (!start_cluster(&context->compute, grid, room))
			return false;
	} while (grid->qmd.is_cooperative && grid->clusters_started < grid->qmd.cluster_count &&
		 find_room(context, &grid->qmd, room));
	return true;
}

void model_placement_fill(struct context *context)
{
	context->compute.may_place &= model_graphics_may_place(context);
	for (uint32_t i = 0; i < PLACEMENTS_PER_TURN && context->compute.may_place; i++) {
		struct room room = { 0 };
		struct grid *grid = choose_grid(context, &room);

		if (!grid) {
			context->compute.may_place = false;
		} else if (!start_some(context, grid, &room)) {
			context->current = grid->channel;
			model_fault_set(&context->fault, MODEL_FAULT_HOST_MEMORY, "for a block");
			return;
		}
	}
}

void model_placement_remove(struct context *context, struct cluster *cluster)
{
	for (uint32_t rank = 0; rank < sass_cluster_size(&cluster->grid->qmd.launch); rank++)
		vacate_sm(&context->compute.sms[cluster->blocks[rank].sm_id],
			  &cluster->blocks[rank]);
	context->compute.may_place = true;
	sass_cluster_destroy(cluster->sass);
	free(cluster);
}
