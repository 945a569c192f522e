// SPDX-License-Identifier: MIT
/* Gives the resident clusters slices, in random order: on one thread, or on many for long kernels. */
#include "model/engines/context.h"

#define SLICES_PER_TURN 4
#define INSTRUCTIONS_PER_SLICE 512

/* A grid counts as long after this many slices, which cost far more than waking threads. */
#define LONG_GRID_SLICES 64
#define INSTRUCTIONS_PER_SHARED_SLICE 4096
#define SHARED_TURN_NS 4000000
/* A core runs the short clusters of a long grid in a row, without the lock. */
#define REUSES_PER_SLICE 31

/* Until this timeout, another launch or a copy might still release the waiting kernels. */
#define STUCK_NS NS_PER_SECOND

static bool is_idle(const struct cluster *cluster)
{
	return cluster->status == SASS_SLEEPING || cluster->status == SASS_SPINNING;
}

/* A barrier across a grid is a word that each block adds to, and then polls. */
static bool is_at_barrier(const struct cluster *cluster)
{
	return cluster->status == SASS_SPINNING && cluster->read_kinds == READ_OF_COUNTER;
}

static struct cluster *take_out(struct compute *compute, uint32_t index)
{
	struct cluster *cluster = compute->resident[index];

	compute->resident[index] = compute->resident[--compute->resident_count];
	compute->idle_count -= is_idle(cluster);
	return cluster;
}

static void retire(struct context *context, struct cluster *cluster)
{
	struct grid *grid = cluster->grid;

	for (uint32_t rank = 0; rank < sass_cluster_size(&grid->qmd.launch); rank++)
		grid->wrote_host |= cluster->blocks[rank].wrote_host;
	grid->wrote_host |= cluster->wrote_host;
	model_placement_remove(context, cluster);
	context->compute.has_finished_grid |= ++grid->clusters_finished == grid->qmd.cluster_count;
}

static void wait_at_latch(struct compute *compute, struct cluster *cluster)
{
	cluster->next_at_latch = cluster->grid->at_latch;
	cluster->grid->at_latch = cluster;
	compute->at_latch_count++;
}

void model_scheduler_wake(struct compute *compute, struct grid *grid)
{
	for (; grid->at_latch; grid->at_latch = grid->at_latch->next_at_latch) {
		compute->resident[compute->resident_count++] = grid->at_latch;
		compute->at_latch_count--;
	}
	compute->unchecked_count = 0;
}

static bool has_time_left(const struct context *context)
{
	return !__atomic_load_n(&context->is_wanted, __ATOMIC_RELAXED) &&
	       gpu_time_ns() <= context->compute.cores.turn_ends_ns;
}

/* Called with the cores' lock, which it drops while the slice runs. */
static void run_slice(struct core *core, uint32_t index, bool is_long)
{
	struct context *context = core->context;
	struct compute *compute = &context->compute;
	struct cluster *cluster = take_out(compute, index);
	struct grid *grid = cluster->grid;
	bool may_reuse = is_long && compute->grid_count == 1 && model_graphics_may_place(context);
	uint32_t instructions = is_long ? INSTRUCTIONS_PER_SHARED_SLICE : INSTRUCTIONS_PER_SLICE;
	uint32_t reuses;

	/* The pause lets the dependents overtake even a short kernel. */
	cluster->pauses_at_pre_exit = model_pre_exit_is_last(cluster);
	model_latch_update_cache(core);
	model_core_unlock(core);
	reuses = model_slice_run(core, cluster, instructions, may_reuse ? REUSES_PER_SLICE : 0);
	model_core_lock(core);

	grid->clusters_finished += reuses;
	grid->slices += cluster->status != SASS_AT_LATCH;
	model_pre_exit_count(cluster);
	if (cluster->status == SASS_FAULTED && !context->fault.kind) {
		context->current = grid->channel;
		context->fault = core->fault;
	}
	if (!is_idle(cluster))
		compute->unchecked_count = 0;
	if (!is_at_barrier(cluster))
		grid->stuck_since_ns = 0;
	if (cluster->status == SASS_FINISHED) {
		retire(context, cluster);
	} else if (cluster->status == SASS_AT_LATCH) {
		wait_at_latch(compute, cluster);
	} else {
		compute->resident[compute->resident_count++] = cluster;
		compute->idle_count += is_idle(cluster);
	}
	compute->has_due_pre_exit |= model_pre_exit_is_due(grid);
}

static bool has_work(const struct context *context)
{
	return context->compute.resident_count > context->compute.idle_count &&
	       !context->compute.has_due_pre_exit && !context->fault.kind;
}

/* From @start on, the first busy cluster of a short grid, or else of any. */
static uint32_t find_urgent(const struct compute *compute, uint32_t start)
{
	uint32_t found = start;

	for (uint32_t i = 0; i < compute->resident_count; i++) {
		uint32_t index = (start + i) % compute->resident_count;

		if (is_idle(compute->resident[index]))
			continue;
		if (compute->resident[index]->grid->slices < LONG_GRID_SLICES)
			return index;
		if (is_idle(compute->resident[found]))
			found = index;
	}
	return found;
}

/* On the card a kernel that waits hardly slows others, so every second slice passes those by. */
static void run_any_slice(struct core *core, bool is_long)
{
	struct context *context = core->context;
	struct compute *compute = &context->compute;
	uint32_t index = choose_below(&context->random_state, compute->resident_count);

	if (compute->grid_count > 1 && compute->slice_count++ % 2)
		index = find_urgent(compute, index);
	run_slice(core, index, is_long);
}

static void work_on_shared_turn(struct core *core)
{
	struct context *context = core->context;
	const struct compute *compute = &context->compute;

	while (has_work(context) && compute->cores.job && !compute->has_finished_grid) {
		run_any_slice(core, true);
		model_placement_fill(context);
		if (!has_time_left(context))
			break;
	}
}

static bool has_long_grid(const struct compute *compute)
{
	for (const struct grid *grid = compute->grids; grid; grid = grid->next)
		if (grid->slices >= LONG_GRID_SLICES)
			return true;
	return false;
}

static void run_busy_clusters(struct context *context, bool may_take_long)
{
	struct compute *compute = &context->compute;
	uint32_t busy_count = compute->resident_count - compute->idle_count;

	if (may_take_long && context->max_threads && has_long_grid(compute)) {
		compute->cores.turn_ends_ns = gpu_time_ns() + SHARED_TURN_NS;
		model_cores_share(context, busy_count, work_on_shared_turn);
		return;
	}
	for (uint32_t i = 0; i < SLICES_PER_TURN && has_work(context); i++)
		run_any_slice(&compute->cores.first, false);
}

static void report_deadlock(struct context *context, const struct grid *grid)
{
	uint64_t size = sass_cluster_size(&grid->qmd.launch);

	context->current = grid->channel;
	model_fault_set(&context->fault, MODEL_FAULT_KERNEL,
			"deadlock: of the grid's %" PRIu64 " blocks, %" PRIu64
			" wait at a grid-wide barrier, %" PRIu64 " have exited and %" PRIu64
			" find no room",
			grid->qmd.cluster_count * size,
			(grid->clusters_started - grid->clusters_finished) * size,
			grid->clusters_finished * size,
			(grid->qmd.cluster_count - grid->clusters_started) * size);
	context->fault.kernel_error = MODEL_ERROR_DEADLOCK;
	context->fault.code_va = grid->qmd.launch.program_va;
}

/* Every block on the SMs is at a latch, and no other can start. */
static void report_latch_deadlock(struct context *context)
{
	const struct grid *grid = context->compute.grids;

	while (!grid->at_latch || grid->primary->at_latch)
		grid = grid->next;
	context->current = grid->channel;
	model_fault_set(&context->fault, MODEL_FAULT_KERNEL,
			"deadlock: blocks wait on latch %u, and the grid of 0x%" PRIx64
			" that arrives at it %s",
			grid->qmd.waits_on.id, grid->primary->state.descriptor_va,
			model_graphics_may_place(context) ? "finds no room" : "is preempted");
	context->fault.kernel_error = MODEL_ERROR_DEADLOCK;
	context->fault.code_va = grid->qmd.launch.program_va;
}

/*
 * Called when every cluster is idle. Three cases are not deadlocks. A fully resident ordinary grid
 * may be waiting for another launch. A partly resident grid may be waiting for other grids to leave
 * the SMs. Any grid may be waiting for its latch.
 */
static void check_not_stuck(struct context *context, struct grid *grid)
{
	const struct compute *compute = &context->compute;
	bool is_partial = grid->clusters_started < grid->qmd.cluster_count;

	if (grid->clusters_started == grid->clusters_finished || grid->primary ||
	    (!is_partial && !grid->qmd.is_cooperative))
		return;
	for (uint32_t i = 0; i < compute->resident_count; i++) {
		const struct cluster *cluster = compute->resident[i];

		if (cluster->grid == grid ? !is_at_barrier(cluster) : is_partial)
			return;
	}
	if (!grid->stuck_since_ns)
		grid->stuck_since_ns = gpu_time_ns();
	else if (gpu_time_ns() - grid->stuck_since_ns >= STUCK_NS)
		report_deadlock(context, grid);
}

/* Runs each cluster once more, over several turns. Returns true once all are still idle. */
static bool check_idle_clusters(struct context *context)
{
	struct compute *compute = &context->compute;

	if (!compute->unchecked_count)
		compute->unchecked_count = compute->resident_count;
	for (uint32_t i = 0; i < SLICES_PER_TURN && compute->unchecked_count; i++)
		run_slice(&compute->cores.first, --compute->unchecked_count, false);
	if (compute->unchecked_count || compute->may_place || has_work(context) ||
	    compute->has_due_pre_exit || context->fault.kind)
		return false;
	if (compute->at_latch_count && !compute->resident_count)
		report_latch_deadlock(context);
	for (struct grid *grid = compute->grids; grid; grid = grid->next)
		check_not_stuck(context, grid);
	return true;
}

static void pre_exit_grids(struct context *context)
{
	context->compute.has_due_pre_exit = false;
	for (struct grid *grid = context->compute.grids; grid && !context->fault.kind;
	     grid = grid->next) {
		if (model_pre_exit_is_due(grid)) {
			context->current = grid->channel;
			model_grid_pre_exit(grid);
		}
	}
}

static void finish_grids(struct context *context)
{
	struct grid *next;

	context->compute.has_finished_grid = false;
	for (struct grid *grid = context->compute.grids; grid && !context->fault.kind;
	     grid = next) {
		next = grid->next;
		if (grid->clusters_finished == grid->qmd.cluster_count) {
			context->current = grid->channel;
			model_grid_finish(grid);
		}
	}
}

enum activity model_scheduler_run(struct context *context, bool may_take_long)
{
	struct compute *compute = &context->compute;
	bool is_asleep = false;

	if (!compute->grids)
		return ACTIVITY_IDLE;
	model_core_lock(&compute->cores.first);
	compute->cores.turn++;
	model_placement_fill(context);
	if (has_work(context))
		run_busy_clusters(context, may_take_long);
	else if (!context->fault.kind && !compute->has_due_pre_exit)
		is_asleep = check_idle_clusters(context);
	model_core_unlock(&compute->cores.first);
	if (compute->has_due_pre_exit)
		pre_exit_grids(context);
	if (compute->has_finished_grid)
		finish_grids(context);
	return is_asleep ? ACTIVITY_SLEEPING : ACTIVITY_BUSY;
}

void model_scheduler_cancel(struct model_channel *channel)
{
	struct compute *compute = &channel->context->compute;
	struct grid *next;

	compute->unchecked_count = 0;
	for (struct grid *grid = compute->grids; grid; grid = grid->next)
		if (grid->channel == channel)
			model_scheduler_wake(compute, grid);
	for (uint32_t i = compute->resident_count; i--;)
		if (compute->resident[i]->grid->channel == channel)
			model_placement_remove(channel->context, take_out(compute, i));
	for (struct grid *grid = compute->grids; grid; grid = next) {
		next = grid->next;
		if (grid->channel == channel)
			model_grid_destroy(grid);
	}
}
