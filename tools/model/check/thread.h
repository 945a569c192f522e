/* SPDX-License-Identifier: MIT */
/* What the checker keeps for a cluster, a block and a warp. One CPU thread at a time uses them. */
#ifndef MODEL_CHECK_THREAD_H
#define MODEL_CHECK_THREAD_H

#include "cell.h"
#include "checker.h"
#include "model/sass/check.h"

#define BLOCK_WARPS (SASS_MAX_BLOCK_THREADS / LANES)
#define MBARRIER_SLOTS 64
#define ORDERED_SLOTS 16
#define LANE_SYNCS 16

/* An insn.watch has the kind of instruction above the number of its site, or of its mask's register. */
#define WATCH_KIND_SHIFT 16

/*
 * A clock is an array that says what is known to have happened. After these it has a time for each
 * warp of the cluster: its earlier accesses are known.
 */
enum clock_entry {
	CLOCK_RELEASE, /* the last release that was seen */
	CLOCK_POLL, /* the count of releases at the last strong load */
	CLOCK_WARPS
};

/* Where a value that is not defined came from. */
struct origin {
	uint64_t pc;
	uint64_t address;
	uint16_t thread;
	uint8_t space; /* enum model_space; none for a shuffle from an absent lane */
	uint8_t size_bytes;
};

/* A thread at an instruction. */
struct spot {
	uint64_t pc;
	uint32_t thread;
};

/* An earlier access. */
struct past {
	uint64_t time;
	uint32_t thread;
	bool is_write;
	bool is_flag; /* a strong write */
};

/* A sync of part of a warp. */
struct lane_sync {
	uint64_t time;
	uint32_t lanes;
};

/* It outlives its block, since cells that are older than the next block need no clearing. */
struct shared_shadow {
	struct shared_shadow *next;
	uint32_t words;
	uint64_t era;
	uint64_t memory[]; /* a history, then the states */
};

struct check_warp {
	struct check_cluster *cluster;
	struct check_block *block;
	uint32_t number; /* in the cluster */
	uint32_t first_thread; /* as cells count them */
	uint64_t time;
	bool has_accessed; /* at that time */
	bool has_fenced; /* since its last barrier */
	bool may_set_flag; /* it has not stored to shared memory since that fence */
	uint64_t flag_count; /* the cluster's, when this warp last acquired its flags */
	uint64_t *clock;
	struct lane_sync lane_syncs[LANE_SYNCS]; /* a ring */
	uint32_t lane_sync_count;
	uint64_t ordered[ORDERED_SLOTS]; /* other warps and their times, found to come before */
	uint64_t addresses[LANES]; /* of the current atomic, or zero in shared memory */

	uint32_t stack_depth; /* the most that it has written, from the end of the window */

	struct calls *calls; /* NULL until the first */
	struct taint *taint; /* NULL until it first has a value that is not defined */
	/* A copy of such a value to global memory, which may prove to be padding. */
	struct spot copy;
	uint64_t copy_va;
	struct origin copy_origin;

	/* For the misuse of barriers and masks. */
	uint64_t store_pc; /* the last since a barrier */
	uint32_t store_lanes;
	struct spot barrier; /* the last of the whole block */
	uint64_t barrier_time;
	struct spot waiter; /* a lane that waited for @leaver */
	struct spot leaver; /* a lane that then exited, at its last store */
};

struct check_block {
	struct shared_shadow *shadow;
	struct history history;
	uint8_t *states;
	uint64_t barrier_time; /* all its warps know of their earlier accesses */
	bool is_reached_remotely;
	/* Of the last word that was given STATE_DERIVED, and STATE_COPIED. */
	struct origin derived;
	struct origin copied;
	uint64_t *barrier_clocks[SASS_MAX_BARRIERS];

	struct spot first_waiter; /* at barrier 0, while that is closed */
	struct spot leaver; /* the last thread to exit, at its last store */
	uint64_t leaver_time;
};

struct check_cluster {
	struct checker *checker;
	struct check_grid *grid;
	struct sass_cluster *sass;
	struct owner owner;
	uint64_t first_time;
	uint64_t now;
	uint32_t block_warps;
	uint32_t clock_entries;
	uint32_t misses; /* scattered accesses that found no history */

	/* What fences of any scope have covered, and what of that a flag has followed. */
	uint64_t *fenced;
	uint64_t *flagged;
	bool has_new_fence;
	uint64_t flag_count;
	/* What fences of the GPU's scope have covered. */
	uint64_t *fenced_widely;
	bool has_wide_fence;
	bool has_new_wide_fence;
	bool has_system_fence;
	uint64_t passed_read_time;

	/* Each is two clocks: of the arrivals so far, and of those up to the last opening. */
	uint64_t *barrier_clocks;
	uint64_t *mbarrier_clocks; /* NULL until the first arrival */

	struct check_block *blocks;
	struct check_warp warps[];
};

static inline uint32_t site_of(const struct insn *insn)
{
	return insn->watch % SITE_COUNT;
}

static inline struct spot spot_of(const struct step *s, uint32_t lanes)
{
	return (struct spot){ s->pc, s->warp->check->first_thread + first_lane(lanes) };
}

static inline void report(struct checker *checker, const struct model_finding *finding)
{
	checker->client.finding(checker->client.context, finding);
}

/* calls.c */

void calls_enter(struct step *s, uint32_t lanes);
void calls_leave(struct step *s, uint32_t lanes);
/* Adds the calls that led to the side, if that is the step's instruction in one of its lanes. */
void calls_describe(const struct step *s, uint32_t thread, struct model_side *side);
struct model_side side_at(const struct step *s, struct spot at, enum model_action action);

/* order.c */

/* Gives the warp a new time. */
void order_tick(struct check_warp *warp);
/* Whether it comes before the current access of @lane, or before a transfer of @work. */
bool order_knows(struct check_warp *warp, uint32_t lane, const struct past *past,
		 enum model_space space);
bool order_transfer_knows(struct checker *checker, const struct model_work *work,
			  const struct past *past);
void order_sync_lanes(struct step *s, uint32_t lanes);
/* Before a strong write, and after a strong read. @va is zero in shared memory. */
void order_set_flag(struct check_warp *warp, uint64_t va);
void order_see_flag(struct check_warp *warp, uint64_t va);
/*
 * Before a strong store to global memory. It follows the block's reads even with no fence, as
 * algorithms that work in place assume of their look-back.
 */
void order_pass_reads(struct check_warp *warp);
/* After a strong load of global memory. */
void order_poll(struct check_warp *warp);

/* misuse.c: each is called before the instruction runs. */

void misuse_mask(struct step *s, uint32_t lanes, const uint32_t *masks);
void misuse_store(struct step *s);
void misuse_exit(struct step *s, uint32_t lanes);

/* padding.c */

/* Before a store of @words by each of @lanes to global memory. @addresses is a pair. */
void padding_store(struct step *s, uint32_t lanes, uint32_t words, const uint32_t *addresses);
/* Judges the warp's copy, if its lane is among those. */
void padding_settle(struct step *s, uint32_t ended_lanes);

/* lane.c */

/* Runs the instruction too. */
void access_atomic(struct step *s, bool is_shared);
/* Before LDSM or STSM. */
void access_tiles(struct step *s);

/* watch.c: @pattern is a name, or the start of one and a star. */
bool name_matches(const struct insn *insn, const char *pattern);
/*
 * Whether the load at @pc of the step's kernel is soon followed by an atomic that is right whatever
 * it read: a loop of compare-and-swap, or a test before a minimum, a maximum or a change of bits.
 * @atomic_pc is zero, or the kernel's atomic that it raced with.
 */
bool precedes_update(const struct step *s, uint64_t pc, uint64_t atomic_pc, enum model_space space);

static inline void run_handler(struct step *s)
{
	s->insn->row->run(s);
}

#endif /* MODEL_CHECK_THREAD_H */
