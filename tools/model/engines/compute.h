/* SPDX-License-Identifier: MIT */
/*
 * The compute engine, whose state a context's channels share. compute.c has its methods, grid.c
 * starts and ends a launch, latch.c lets it overlap its predecessor, placement.c assigns blocks to
 * SMs, scheduler.c runs the resident ones, and sm.c gives them access to memory.
 */
#ifndef MODEL_ENGINES_COMPUTE_H
#define MODEL_ENGINES_COMPUTE_H

#include "model/engines/activity.h"
#include "model/engines/cache.h"
#include "model/engines/core.h"
#include "model/engines/method.h"
#include "model/engines/qmd.h"

#define GRID_PAGE_FLAGS 509

enum cache_kind {
	CACHE_DESCRIPTOR,
	CACHE_INSTRUCTION,
	CACHE_CONSTANT,
	CACHE_DATA,
	CACHE_TEXTURE_HEADER,
	CACHE_SAMPLER,
	CACHE_KINDS,
};

/* A table of texture headers, or of samplers. */
struct texture_pool {
	uint64_t va;
	uint32_t max_index;
};

/* What the methods had set when a launch arrived. */
struct launch_state {
	uint64_t descriptor_va;
	uint64_t shared_window_va;
	uint64_t local_window_va;
	uint64_t pool_va;
	uint64_t pool_bytes_per_tpc;
	uint32_t pool_max_sms;
	struct texture_pool headers;
	struct texture_pool samplers;
	uint32_t header_version;
};

struct grid {
	struct grid *next;
	struct model_channel *channel;
	struct launch_state state;
	uint32_t descriptor[QMD_WORDS];
	uint32_t prefetched[QMD_DEPENDENTS][QMD_WORDS];
	struct qmd qmd;
	struct sass_grid *sass;
	uint64_t pool_bytes; /* zero if it has no local memory */
	uint64_t pool_bytes_per_sm;
	uint64_t pool_bytes_per_warp;
	uint64_t data_cache_time; /* when it was launched, or its latch opened */
	bool stored_pages[GRID_PAGE_FLAGS]; /* by page number, modulo their count; atomic */
	uint64_t clusters_started; /* atomic during a turn */
	uint64_t clusters_finished;
	uint64_t stuck_since_ns; /* when all its resident blocks reached a barrier, or zero */
	uint64_t slices; /* that its clusters have run */
	bool wrote_host; /* in a finished block, and with no system barrier after it */

	const struct grid *primary; /* that keeps its latch closed; it changes between turns */
	struct cluster *at_latch; /* a list */
	uint64_t clusters_pre_exited; /* and not finished */
	bool awaits_pre_exit; /* to launch its dependents */
	bool has_ended;
};

struct block {
	struct cluster *cluster;
	uint32_t sm_id;
	uint8_t warp_slots[SASS_MAX_BLOCK_THREADS / SASS_WARP_THREADS];
	bool wrote_host; /* since its last system barrier */
	uint64_t counter_va; /* what it last updated atomically in VRAM, or zero */
};

enum read_kind {
	READ_OF_COUNTER = 0x1, /* a block's counter_va */
	READ_OF_OTHER = 0x2,
};

struct cluster {
	struct grid *grid;
	uint64_t number;
	struct sass_cluster *sass; /* NULL until it first runs */
	struct core *core; /* that runs it now */
	enum sass_status status; /* after its last slice */
	uint32_t read_kinds; /* of global memory, in that slice */
	bool wrote_host; /* as a block's, for the earlier clusters in these places */
	bool has_pre_exited;
	bool pauses_at_pre_exit; /* in this slice */
	struct cluster *next_at_latch;
	struct block blocks[]; /* by rank */
};

/* What the resident blocks have taken of an SM. */
struct sm {
	uint64_t warp_slots; /* a bit for each */
	uint32_t blocks;
	uint32_t cluster_blocks; /* those of launches with clusters */
	uint32_t barriers;
	uint32_t registers;
	uint32_t shared_bytes;
};

struct compute {
	uint32_t state[CLASS_MAX_METHODS];
	struct cache caches[CACHE_KINDS];
	uint64_t acquired_time; /* up to which ACQBULK has invalidated the data caches */
	struct grid *grids; /* all that are not finished */
	uint32_t grid_count;
	uint32_t started_count; /* those of them that have started a block */
	struct sm sms[MODEL_MAX_SMS];
	uint32_t next_sm;
	bool may_place; /* something changed since the last block failed to fit */
	struct cores cores;

	/* The clusters on the SMs, without those that a core is running or that are at a latch. */
	struct cluster *resident[MODEL_MAX_SMS * MODEL_MAX_SM_BLOCKS];
	uint32_t resident_count;
	uint32_t idle_count; /* those that sleep or spin */
	uint32_t at_latch_count;
	uint32_t unchecked_count; /* clusters to recheck before the engine sleeps */
	uint32_t slice_count; /* it wraps */
	bool has_finished_grid;
	bool has_due_pre_exit;
};

/* Reads a descriptor through the scheduler's cache. Returns false after a fault. */
bool model_descriptor_fetch(struct context *context, uint64_t va, uint32_t words_out[QMD_WORDS]);
void model_descriptor_forget(struct context *context, uint64_t va);

/* Returns false after a fault. */
bool model_grid_launch(struct model_channel *channel, const struct launch_state *state);
/* Launches the dependents early. */
void model_grid_pre_exit(struct grid *grid);
/* Runs the releases of a grid whose blocks are done, launches its dependents, and destroys it. */
void model_grid_finish(struct grid *grid);
void model_grid_destroy(struct grid *grid);

/* For a new grid, which @pre_exited launches unless it is NULL. Both return false after a fault. */
bool model_latch_attach(struct context *context, struct grid *grid, const struct grid *pre_exited);
bool model_latch_check_end(struct context *context, const struct grid *grid);
/* At the grid's end, between turns. */
void model_latch_open(struct compute *compute, struct grid *primary);
/* ACQBULK, without the cores' lock. Returns false while the grid's latch is closed. */
bool model_latch_acquire(struct core *core, const struct grid *grid);
/* With the lock: applies the invalidations of other cores' acquires. */
void model_latch_update_cache(struct core *core);
/* After each slice. */
void model_pre_exit_count(struct cluster *cluster);
/* Whether the grid's dependents wait only for this cluster. */
bool model_pre_exit_is_last(const struct cluster *cluster);
bool model_pre_exit_is_due(const struct grid *grid);

/* Faults and returns false if blocks that must start together do not fit on an empty GPU. */
bool model_placement_check(struct context *context, const struct qmd *qmd);
/* Makes a few more clusters resident, if they fit. */
void model_placement_fill(struct context *context);
/*
 * Makes a finished cluster the grid's next one, in the same places; false if none is left. It needs
 * no lock, and suits a grid that has the SMs to itself.
 */
bool model_placement_reuse(struct cluster *cluster);
/* Frees a cluster and its resources on the SMs. */
void model_placement_remove(struct context *context, struct cluster *cluster);

/* A turn is short unless @may_take_long. */
enum activity model_scheduler_run(struct context *context, bool may_take_long);
/* Lets the grid's clusters that are at its latch run again. */
void model_scheduler_wake(struct compute *compute, struct grid *grid);
/* Ends a channel's grids with no release. */
void model_scheduler_cancel(struct model_channel *channel);

/*
 * slice.c: runs a cluster for a while without the cores' lock, and sets its status. A fault goes to
 * the core. One that finishes is reused up to @max_reuses times; returns how many.
 */
uint32_t model_slice_run(struct core *core, struct cluster *cluster, uint32_t instructions,
			 uint32_t max_reuses);
/* The first argument of each is a struct block. */
extern const struct sass_ops model_sm_ops;

#endif
