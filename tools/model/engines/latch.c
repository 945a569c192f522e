// SPDX-License-Identifier: MIT
/*
 * Latches, with which a grid starts before the one that it depends on has ended. Documented: the
 * fields, in clcbc0qmd.h. Measured on an H200: how CUDA 13.0 sets them. Measured on an H100: such
 * chains keep their order. Assumed: a latch is closed from the scheduling of the grid that arrives
 * at it until that grid's end.
 */
#include "model/engines/context.h"

static bool is_same(struct qmd_latch a, struct qmd_latch b)
{
	return a.is_valid && b.is_valid && a.id == b.id;
}

static bool check_arrival(struct context *context, const struct grid *grid,
			  const struct grid *other)
{
	struct qmd_latch latch = grid->qmd.arrives_at;
	bool both_arrive = other != grid && is_same(latch, other->qmd.arrives_at);

	return (!both_arrive && !is_same(latch, other->qmd.waits_on)) ||
	       raise_fault(&context->fault, MODEL_FAULT_LATCH,
			   "a grid arrives at latch %u, and the unfinished grid of 0x%" PRIx64
			   " %s it",
			   latch.id, other->state.descriptor_va,
			   both_arrive ? "also arrives at" : "waits on");
}

bool model_latch_attach(struct context *context, struct grid *grid, const struct grid *pre_exited)
{
	for (const struct grid *other = context->compute.grids; other; other = other->next) {
		if (other->has_ended)
			continue;
		if (!check_arrival(context, grid, other))
			return false;
		if (is_same(grid->qmd.waits_on, other->qmd.arrives_at))
			grid->primary = other;
	}
	if (pre_exited && grid->primary != pre_exited)
		return raise_fault(&context->fault, MODEL_FAULT_LATCH,
				   "a grid starts at its predecessor's pre-exit, %s",
				   "and waits on no latch that this one arrives at");
	return check_arrival(context, grid, grid);
}

bool model_latch_check_end(struct context *context, const struct grid *grid)
{
	return !grid->primary ||
	       raise_fault(&context->fault, MODEL_FAULT_LATCH,
			   "a grid ended while the grid of 0x%" PRIx64 " kept its latch %u closed",
			   grid->primary->state.descriptor_va, grid->qmd.waits_on.id);
}

void model_latch_open(struct compute *compute, struct grid *primary)
{
	primary->has_ended = true;
	if (!primary->qmd.arrives_at.is_valid)
		return;
	for (struct grid *grid = compute->grids; grid; grid = grid->next) {
		if (grid->primary != primary)
			continue;
		grid->primary = NULL;
		grid->data_cache_time = compute->caches[CACHE_DATA].now++;
		model_scheduler_wake(compute, grid);
	}
}

void model_latch_update_cache(struct core *core)
{
	model_cache_invalidate_up_to(core->data_cache, core->context->compute.acquired_time);
}

/* Lenient: one warp's acquire counts for every SM. */
bool model_latch_acquire(struct core *core, const struct grid *grid)
{
	struct compute *compute = &core->context->compute;

	if (grid->primary)
		return false;
	if (!grid->qmd.acquire_invalidates_data ||
	    core->data_cache->invalidated_at >= grid->data_cache_time)
		return true;
	model_core_lock(core);
	if (compute->acquired_time < grid->data_cache_time)
		compute->acquired_time = grid->data_cache_time;
	model_latch_update_cache(core);
	model_core_unlock(core);
	return true;
}

static uint64_t clusters_before_pre_exit(const struct grid *grid)
{
	return grid->qmd.cluster_count - grid->clusters_finished - grid->clusters_pre_exited;
}

bool model_pre_exit_is_due(const struct grid *grid)
{
	if (!grid->awaits_pre_exit)
		return false;
	if (grid->qmd.pre_exit_at_last_block)
		return __atomic_load_n(&grid->clusters_started, __ATOMIC_RELAXED) ==
		       grid->qmd.cluster_count;
	return !clusters_before_pre_exit(grid);
}

bool model_pre_exit_is_last(const struct cluster *cluster)
{
	return cluster->grid->awaits_pre_exit && !cluster->has_pre_exited &&
	       clusters_before_pre_exit(cluster->grid) == 1;
}

void model_pre_exit_count(struct cluster *cluster)
{
	struct grid *grid = cluster->grid;

	if (!grid->awaits_pre_exit)
		return;
	grid->clusters_pre_exited -= cluster->has_pre_exited;
	cluster->has_pre_exited = cluster->sass && sass_cluster_has_pre_exited(cluster->sass);
	grid->clusters_pre_exited += cluster->has_pre_exited;
}
