/* SPDX-License-Identifier: MIT */
/* The state of grids, blocks and warps, and what the handler of an opcode works with. */
#ifndef MODEL_SASS_MACHINE_H
#define MODEL_SASS_MACHINE_H

#include "decode.h"
#include "lanes.h"

#define MAX_OPERAND_WORDS 4
#define SIGN_BIT 0x80000000u

/* What was never written, or is undefined, reads as this. */
#define POISON_BYTE 0xa5
#define POISON_WORD (POISON_BYTE * 0x01010101u)

/* P0 to PT, then UP0 to UPT. */
#define UNIFORM_PREDICATES 8
#define PREDICATE_COUNT 16

/* Points where the lanes of a warp reconverge: B0 to B15, and one for WARPSYNC. */
#define JOIN_WARPSYNC 16
#define JOIN_COUNT 17
/* Two more rows of masks hold the return address, which nvcc uses only as spare registers. */
#define RETURN_PC_ROW JOIN_COUNT

#define CACHE_BUCKETS 1024
#define KNOWN_CONSTANTS 64

/* The commonest work on sources: B is one uniform register, and the others need none. */
#define UNIFORM_B_ALONE 0x80

struct cached_insn {
	uint64_t va;
	struct cached_insn *following; /* what ran next, the first time; atomic */
	handler_fn *run;
	/* By operand: where its lanes' values are, once the registers' address & the mask is added. */
	uintptr_t places[OPERAND_C + 1];
	uintptr_t register_masks[OPERAND_C + 1];
	uint8_t guard; /* an index into the warp's predicates */
	uint8_t to_prepare; /* a bit for each source that must be spread or modified, or that */
	uint32_t guard_flip;
	struct insn insn;
	struct cached_insn *next; /* in its bucket */
};

struct sass_grid {
	struct sass_launch launch;
	enum isa isa;
	uint32_t block_threads;
	struct cached_insn start; /* no instruction, but the first follows it */
	struct cached_insn *cache[CACHE_BUCKETS];
	uint32_t thread_ids[3][SASS_MAX_BLOCK_THREADS]; /* by axis */
};

enum split_state {
	SPLIT_READY,
	SPLIT_YIELDED,
	SPLIT_SLEEPING,
	SPLIT_AT_JOIN,
	SPLIT_AT_BARRIER,
	SPLIT_AT_CLUSTER_BARRIER
};

/* Lanes of a warp that run together. */
struct split {
	uint64_t pc;
	uint64_t wake_ns;
	uint32_t lanes;
	enum split_state state;
	uint8_t id; /* of the join or the barrier */
	bool exclusive; /* leaves its join with no lanes but those of its own mask */
};

/* What a warp's last BAR asked for, and got. */
struct barrier_request {
	uint32_t threads; /* zero for the whole block */
	uint32_t votes; /* the lanes whose predicate was true */
	bool waits;
	bool arrived;
	uint32_t result_votes;
	uint32_t result_voters;
	bool needs_all_votes;
};

/* Why a warp stops until a later sass_cluster_run(). */
enum hold {
	HOLD_LATCH = 0x1,
	HOLD_PAUSE = 0x2
};

struct warp {
	uint32_t *registers; /* [register][lane] */
	uint32_t register_count;
	uint32_t *own_registers; /* NULL until it takes more than the launch gave it */
	uint32_t predicates[PREDICATE_COUNT]; /* a bit a lane; uniform ones have all or none */
	uint32_t index;
	uint32_t live;
	uint32_t pre_exited; /* the lanes that have run PREEXIT */
	uint8_t holds; /* enum hold */
	bool is_traced; /* see check.h */
	struct check_warp *check; /* NULL unless the launch is checked */

	struct split running; /* has no lanes when it is time to pick another */
	struct cached_insn *last; /* that it ran */
	uint32_t helpers; /* its lanes that only fill a quad */
	uint32_t parked_count;
	uint32_t used_joins; /* a bit for each row of join_masks that has been set */
	struct barrier_request request;
	/* Lanes that are at the cluster's barrier, and those for which it has opened since. */
	uint32_t cluster_arrived;
	uint32_t cluster_passed;
	struct async_copies *copies; /* NULL until the first LDGSTS */
	uint64_t product_groups; /* of wgmma, committed so far */

	/*
	 * Between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE: the lanes inside, and those that have
	 * offered a value.
	 */
	uint32_t collective;
	uint32_t offered;

	uint32_t uniforms[SM120_UNIFORMS];

	/* A new warp leaves these unset, since most are never used. */
	struct split parked[LANES];
	uint32_t join_masks[JOIN_COUNT + 2][LANES]; /* the lanes that each lane waits for */
	uint64_t offers[LANES];
};

struct barrier {
	uint32_t expected_threads; /* zero for the whole block */
	uint32_t arrived_warps; /* a count */
	uint32_t waiting_warps; /* a bit for each */
	uint32_t votes;
	uint32_t voters;
};

struct sass_block {
	const struct sass_launch *launch;
	struct sass_grid *grid;
	struct sass_cluster *cluster;
	uint32_t rank;
	struct sass_place place;
	struct sass_fault fault;
	uint32_t spare_registers; /* of a lane, that warps have released */
	uint8_t *shared;
	struct barrier barriers[SASS_MAX_BARRIERS];
	uint32_t warp_count;
	uint32_t live_warps;
	struct check_block *check;
	struct warp warps[];
};

struct known_constant {
	uint64_t key;
	uint64_t value;
};

struct sass_cluster {
	uint32_t block_count;
	uint32_t live_warps;
	struct sass_block *blocks[SASS_MAX_CLUSTER_BLOCKS]; /* by rank, ended ones too */
	struct sass_block *current; /* whose turn it is, or that faulted */
	uint32_t next_warp; /* of that block */
	uint8_t holds; /* of all its warps */
	uint64_t instructions; /* run so far */
	uint64_t watch_at; /* the count at which to check for a spin */
	uint64_t stopped_clock_ns; /* the time during that check, and otherwise zero */
	struct check_cluster *check;
	/* What it has read since it last paused, with a bit for each slot in use. */
	uint64_t used_constants;
	struct known_constant constants[KNOWN_CONSTANTS];
};

/* What instructions have read or changed, apart from their warp's registers. */
enum effect {
	EFFECT_SHARED_READ = 0x1, /* a read of shared memory */
	EFFECT_OTHER_READ = 0x2, /* any other read */
	EFFECT_CHANGE = 0x4, /* a write */
	EFFECT_CLOCK = 0x8 /* a read of the clock */
};

/*
 * One instruction in execution. Word w of an operand is at [w * LANES + lane], with its modifiers
 * applied. @d may be one of the sources, so a handler reads a lane's sources before it writes.
 */
struct step {
	struct sass_block *block;
	struct warp *warp;
	const struct insn *insn;
	uint64_t pc;
	uint32_t lanes; /* those that pass the guard; only one in a uniform instruction */
	uint32_t *d;
	const uint32_t *a, *b, *c;

	uint32_t handle; /* of the texture or surface that these lanes use */

	/* The page that this instruction translated last. */
	uint64_t page_va;
	uint8_t *page;
	bool page_is_guarded;
	uint32_t effects; /* enum effect, accumulated over instructions */

	uint32_t scratch[OPERAND_COUNT][MAX_OPERAND_WORDS * LANES] VECTOR_ALIGNED;
};

static inline uint64_t read_pair(const uint32_t *operand, uint32_t lane)
{
	return (uint64_t)operand[LANES + (size_t)lane] << 32 | operand[lane];
}

static inline void write_pair(uint32_t *operand, uint32_t lane, uint64_t value)
{
	operand[lane] = value;
	operand[LANES + lane] = value >> 32;
}

/* In for_all_lanes(): writes the result's first word. */
static inline void put_word(struct step *s, uint32_t lane, uint32_t value)
{
	put_lane(s->d, s->lanes, lane, value);
}

/* For a short cut: writes @value if it @is_right, and otherwise returns the set of this lane. */
static inline uint32_t put_or_leave(struct step *s, uint32_t lane, uint32_t is_right,
				    uint32_t value)
{
	put_word(s, lane, choose_bits(all_if(is_right), s->d[lane], value));
	return lane_if(is_right ^ 1, lane);
}

/* Gives @lanes the same result, of one word or two. */
static ALWAYS_INLINE void fill_sized(struct step *s, uint32_t lanes, uint64_t value)
{
	fill_lanes(s->d, lanes, value);
	if (s->insn->operands[OPERAND_D].words == 2)
		fill_lanes(s->d + LANES, lanes, value >> 32);
}

/* For an operand of one word or two, as its row decided. */
static inline uint64_t read_sized(const struct step *s, enum operand_name name, uint32_t lane)
{
	const uint32_t *operand = name == OPERAND_A ? s->a : name == OPERAND_B ? s->b : s->c;

	return s->insn->operands[name].words == 2 ? read_pair(operand, lane) : operand[lane];
}

static inline void write_sized(struct step *s, uint32_t lane, uint64_t value)
{
	if (s->insn->operands[OPERAND_D].words == 2)
		write_pair(s->d, lane, value);
	else
		s->d[lane] = value;
}

/* The low @bits of @value, 1 to 64, extended either way. */
static inline int64_t extend(uint64_t value, unsigned int bits, bool is_signed)
{
	return is_signed ? sign_extend(value, bits) :
			   (int64_t)(value & (UINT64_MAX >> (64 - bits)));
}

/* Bit by bit, entry 2b + c of a truth table. */
static inline uint32_t look_up_half(uint32_t table, uint32_t b, uint32_t c)
{
	return choose_bits(b, choose_bits(c, -lane_bit(table, 0), -lane_bit(table, 1)),
			   choose_bits(c, -lane_bit(table, 2), -lane_bit(table, 3)));
}

/* Bit by bit, entry 4a + 2b + c of a truth table. */
static inline uint32_t look_up_bits(uint32_t table, uint32_t a, uint32_t b, uint32_t c)
{
	return choose_bits(a, look_up_half(table, b, c), look_up_half(table >> 4, b, c));
}

/* Where the predicates that the instruction names begin. */
static inline unsigned int predicate_file(const struct step *s)
{
	return s->insn->uniform ? UNIFORM_PREDICATES : 0;
}

static inline uint32_t read_predicate_in(const struct step *s, unsigned int file, uint64_t field)
{
	unsigned int source = get(s->insn, field);
	uint32_t lanes = s->warp->predicates[file + source % PREDICATE_NOT];

	return source & PREDICATE_NOT ? ~lanes : lanes;
}

static inline uint32_t read_predicate(const struct step *s, uint64_t field)
{
	return read_predicate_in(s, predicate_file(s), field);
}

static inline void set_predicate(struct step *s, unsigned int file, unsigned int index,
				 uint32_t lanes)
{
	uint32_t *predicate = &s->warp->predicates[file + index];

	if (index == PT)
		return;
	if (file == UNIFORM_PREDICATES)
		*predicate = lanes & s->lanes ? ALL_LANES : 0;
	else
		*predicate = (*predicate & ~s->lanes) | (lanes & s->lanes);
}

static inline void write_predicate(struct step *s, uint64_t field, uint32_t lanes)
{
	set_predicate(s, predicate_file(s), get(s->insn, field), lanes);
}

static inline bool wants_predicate(const struct step *s, uint64_t field)
{
	return get(s->insn, field) != PT;
}

/* The row of a join at which no lane need be waiting. */
static ALWAYS_INLINE uint32_t *join_masks(struct warp *warp, unsigned int id)
{
	if (!(warp->used_joins & BIT(id)))
		for_all_lanes(lane, ALL_LANES)
			warp->join_masks[id][lane] = 0;
	warp->used_joins |= BIT(id);
	return warp->join_masks[id];
}

/* Of the warp's lanes. */
static inline const uint32_t *thread_ids(const struct step *s, unsigned int axis)
{
	return &s->block->grid->thread_ids[axis][(size_t)s->warp->index * LANES];
}

static inline uint64_t block_time_ns(const struct sass_block *block)
{
	if (block->cluster->stopped_clock_ns)
		return block->cluster->stopped_clock_ns;
	return block->launch->ops->time_ns(block->place.context);
}

/* block.c */

struct sass_block *sass_block_create(struct sass_grid *grid, const struct sass_place *place);
/* Makes a block that has finished as good as new. */
void sass_block_restart(struct sass_block *block, const struct sass_place *place);
void sass_block_destroy(struct sass_block *block);
/* The block must have enough to spare. Returns false if host memory is exhausted. */
bool sass_block_set_registers(struct sass_block *block, struct warp *warp, uint32_t count);
/* Runs the step's warp until it stops or yields. Returns how many instructions that were. */
uint32_t sass_take_turn(struct step *s, uint32_t max_instructions);

/* deadlock.c: these return what sass_cluster_run() should. */

/* For a cluster in which no warp can run. */
enum sass_status sass_report_deadlock(struct sass_cluster *cluster);
/* Runs each warp a little; SASS_RUNNING unless all spin or wait. */
enum sass_status sass_watch(struct sass_cluster *cluster);

/* grid.c */

/* Decoding it again makes the fault, for a warp that has too few registers. */
static inline bool is_usable(const struct cached_insn *cached, const struct warp *warp, uint64_t pc)
{
	return cached->va == pc && cached->insn.register_count <= warp->register_count;
}

/* For messages: where the kernel starts, after any prologue of ACQBULK, PREEXIT and NOP. */
uint64_t sass_kernel_va(struct sass_grid *grid);
/* The instruction at the step's pc, or NULL after a fault. */
struct cached_insn *sass_fetch(struct step *s);

/* step.c */

/* Executes instructions of the warp's running split, while it has lanes. Returns how many. */
uint32_t sass_run_split(struct step *s, uint32_t max_instructions);
/* Records the block's fault, unless it has one. The text goes on from the instruction's name. */
__attribute__((format(printf, 5, 6))) void sass_raise(struct step *s, enum sass_fault_kind kind,
						      uint32_t lane, uint64_t address,
						      const char *format, ...);
uint32_t sass_thread_id(const struct step *s, uint32_t lane, unsigned int axis);
/* Of a source as it was before |x| and -x. */
bool sass_unmodified_sign(struct step *s, enum operand_name name, uint32_t lane);

/* warp.c */

/* Takes the split's lanes, if it has any, out of the running one. */
static ALWAYS_INLINE void sass_warp_park(struct warp *warp, struct split split)
{
	if (warp->helpers) {
		split.lanes &= ~warp->helpers;
		warp->running.lanes &= ~warp->helpers;
		warp->helpers = 0;
	}
	if (!split.lanes)
		return;
	warp->running.lanes &= ~split.lanes;
	warp->parked[warp->parked_count++] = split;
}

/* Parks @lanes, to go on at the running split's pc, until all in their join masks have come. */
void sass_warp_join(struct warp *warp, uint32_t lanes, unsigned int id, bool exclusive);
/* The other lanes stop waiting for @lanes at a join. */
void sass_warp_leave(struct warp *warp, uint32_t lanes, unsigned int id);
/* Makes parked lanes ready, as one split for each pc. */
void sass_warp_release(struct warp *warp, uint32_t lanes);
uint32_t sass_warp_lanes_in(const struct warp *warp, enum split_state state);
/* Picks a split to run; false if none can. */
bool sass_warp_schedule(const struct sass_block *block, struct warp *warp);

/* op_barrier.c: for a warp that has just ended, or stopped with nothing to run. */
void sass_barrier_settle(struct step *s);
/* op_cluster.c: opens the cluster's barrier, if all its live threads have arrived. */
void sass_cluster_barrier_settle(struct sass_cluster *cluster);
/* op_latch.c: at the start of a run, lets held warps go on if they may. */
void sass_end_holds(struct sass_cluster *cluster);

#endif /* MODEL_SASS_MACHINE_H */
