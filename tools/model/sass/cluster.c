// SPDX-License-Identifier: MIT
/* The blocks that run together, and the order of their warps' turns. */
#include <fenv.h>
#include <stdlib.h>

#include "check.h"

#define TURN_INSTRUCTIONS 128
/* Checking for a spin copies a warp's registers, so the checks back off while none is found. */
#define FIRST_WATCH_INSTRUCTIONS 1024
#define MAX_WATCH_INSTRUCTIONS 16384

/* Once its blocks are ready. */
static bool start(struct sass_cluster *cluster)
{
	for (uint32_t rank = 0; rank < cluster->block_count; rank++) {
		cluster->blocks[rank]->cluster = cluster;
		cluster->blocks[rank]->rank = rank;
	}
	cluster->current = cluster->blocks[0];
	cluster->live_warps = cluster->block_count * cluster->current->warp_count;
	cluster->next_warp = 0;
	cluster->instructions = 0;
	cluster->watch_at = FIRST_WATCH_INSTRUCTIONS;
	return !cluster->current->launch->check || sass_check_start(cluster);
}

static void end(struct sass_cluster *cluster)
{
	if (cluster->check)
		sass_check_end(cluster);
	cluster->check = NULL;
}

struct sass_cluster *sass_cluster_create(struct sass_grid *grid, const struct sass_place *places)
{
	struct sass_cluster *cluster = calloc(1, sizeof(*cluster));
	bool ok = true;

	if (!cluster)
		return NULL;
	cluster->block_count = sass_cluster_size(&grid->launch);
	for (uint32_t rank = 0; rank < cluster->block_count && ok; rank++) {
		cluster->blocks[rank] = sass_block_create(grid, &places[rank]);
		ok = cluster->blocks[rank];
	}
	if (ok && start(cluster))
		return cluster;
	sass_cluster_destroy(cluster);
	return NULL;
}

bool sass_cluster_restart(struct sass_cluster *cluster, const struct sass_place *places)
{
	end(cluster);
	for (uint32_t rank = 0; rank < cluster->block_count; rank++)
		sass_block_restart(cluster->blocks[rank], &places[rank]);
	return start(cluster);
}

void sass_cluster_destroy(struct sass_cluster *cluster)
{
	if (!cluster)
		return;
	end(cluster);
	for (uint32_t rank = 0; rank < cluster->block_count; rank++)
		sass_block_destroy(cluster->blocks[rank]);
	free(cluster);
}

const struct sass_fault *sass_cluster_fault(const struct sass_cluster *cluster)
{
	return &cluster->current->fault;
}

static void choose_warp(struct sass_cluster *cluster, struct step *s)
{
	if (cluster->next_warp == cluster->current->warp_count) {
		uint32_t rank = cluster->current->rank + 1;

		cluster->current = cluster->blocks[rank < cluster->block_count ? rank : 0];
		cluster->next_warp = 0;
	}
	s->block = cluster->current;
	s->warp = &s->block->warps[cluster->next_warp++];
}

static enum sass_status run_warps(struct sass_cluster *cluster, uint32_t budget)
{
	uint32_t warp_count = cluster->block_count * cluster->current->warp_count;
	uint32_t idle_turns = 0;
	struct step s;

	s.effects = 0;
	while (budget && cluster->live_warps && !cluster->current->fault.kind) {
		uint32_t count;

		choose_warp(cluster, &s);
		count = sass_take_turn(&s, budget < TURN_INSTRUCTIONS ? budget : TURN_INSTRUCTIONS);
		budget -= count;
		cluster->instructions += count;
		idle_turns = count ? 0 : idle_turns + 1;
		if (idle_turns == warp_count)
			return sass_report_deadlock(cluster);
	}
	if (cluster->current->fault.kind)
		return SASS_FAULTED;
	return cluster->live_warps ? SASS_RUNNING : SASS_FINISHED;
}

static enum sass_status watch_and_run(struct sass_cluster *cluster, uint32_t budget)
{
	uint64_t done = cluster->instructions;

	if (done)
		cluster->used_constants = 0;
	if (cluster->holds)
		sass_end_holds(cluster);
	if (done >= cluster->watch_at && cluster->live_warps && !cluster->current->fault.kind) {
		enum sass_status status;

		cluster->stopped_clock_ns = block_time_ns(cluster->current);
		status = sass_watch(cluster);
		cluster->stopped_clock_ns = 0;
		if (status != SASS_RUNNING)
			return status;
		cluster->watch_at =
			done + (done < MAX_WATCH_INSTRUCTIONS ? done : MAX_WATCH_INSTRUCTIONS);
	}
	return run_warps(cluster, budget);
}

/* Saving the environment takes as long as a short warp, so it is worth asking. */
static bool has_default_modes(void)
{
#ifdef __x86_64__
	const unsigned int exception_flags = 0x3f, default_control = 0x1f80;
	unsigned int status;

	__asm__ volatile("stmxcsr %0" : "=m"(status));
	return (status & ~exception_flags) == default_control;
#else
	return false;
#endif
}

enum sass_status sass_cluster_run(struct sass_cluster *cluster, uint32_t max_instructions)
{
	enum sass_status status;
	fenv_t callers;

	if (has_default_modes())
		return watch_and_run(cluster, max_instructions);
	/*
	 * The host program may use another rounding mode, trap on exceptions or flush subnormal
	 * numbers.
	 */
	fegetenv(&callers);
	fesetenv(FE_DFL_ENV);
	status = watch_and_run(cluster, max_instructions);
	fesetenv(&callers);
	return status;
}
