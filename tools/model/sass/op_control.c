// SPDX-License-Identifier: MIT
/* Branches, calls and convergence. warp.c says what is assumed of them. */
#include "machine.h"

/* A target counts words from the next instruction. From sm_90 on it has two parts. */
#define F_TARGET_LOW FIELD(16, 8)
#define F_TARGET_HIGH FIELD(34, 48)
#define TARGET ON(SINCE(SM90), F_TARGET_LOW), F_TARGET_HIGH

#define F_BRANCH_IF FIELD(32, 2)
enum branch_if {
	IF_PREDICATE = 0,
	IF_UNANIMOUS = 1, /* .U: all lanes go, or none */
	IF_DIVERGED = 2,
	IF_CONVERGED = 3
};

#define F_ANY_SUFFICES FIELD(84, 1)
#define F_UNIFORM_PREDICATE FIELD(24, 4)

/* .NOINC and .NODEC: the card's count of call depth is left alone. */
#define F_KEEP_CALL_DEPTH FIELD(86, 1)
#define NO_CALL_DEPTH IS(F_KEEP_CALL_DEPTH, 1)
#define F_LEPC_OFFSET FIELD(24, 58)
#define F_RPC_HIGH FIELD(31, 1)

#define F_JOIN FIELD(16, 4)
/* The reconvergence point. It is ignored, since BSYNC's address gives it too. */
#define F_JOIN_TARGET FIELD(34, 30)
/* .RELIABLE and .RECONVERGENT. Assumed: they promise what the interpreter does anyway. */
#define ANY_JOIN_KIND ON(SM120, UP_TO(FIELD(72, 2), 2))
#define F_BMOV_JOIN FIELD(24, 4)
#define F_BMOV_CLEAR FIELD(84, 1)

#define F_EXCLUSIVE FIELD(86, 1)
#define F_WARPSYNC_MODE FIELD(85, 2)
enum warpsync_mode {
	WARPSYNC_PLAIN,
	WARPSYNC_EXCLUSIVE,
	WARPSYNC_COLLECTIVE
};

#define F_TRAP_CODE FIELD(34, 3)
#define F_BREAKPOINT_KIND FIELD(84, 3)
#define BREAKPOINT_TRAP 3

/* An mbarrier may end the sleep. */
#define F_SLEEP_SYNCS FIELD(84, 1)
#define F_COUNTER_EVENTS FIELD(32, 16)

/* Documented (PTX ISA, nanosleep). */
#define MAX_SLEEP_NS 1000000u

/* These instructions have a second predicate, besides the guard. */
static inline uint32_t taking(const struct step *s)
{
	return s->lanes & read_predicate(s, F_PRED_IN);
}

static inline uint64_t next_pc(const struct step *s)
{
	return s->pc + SASS_INSTRUCTION_BYTES;
}

static inline uint64_t target_bytes(const struct step *s)
{
	uint64_t high = get_signed(s->insn, F_TARGET_HIGH);

	if (s->insn->isa & SM8X)
		return high * sizeof(uint32_t);
	return (high << FIELD_WIDTH(F_TARGET_LOW) | get(s->insn, F_TARGET_LOW)) * sizeof(uint32_t);
}

static inline void jump(struct warp *warp, uint32_t lanes, uint64_t pc)
{
	if (lanes == warp->running.lanes)
		warp->running.pc = pc;
	else
		sass_warp_park(warp, (struct split){ .pc = pc, .lanes = lanes });
}

/* .DIV and .CONV ask whether all of a mask, or of the warp, is here. */
static inline uint32_t branching(const struct step *s)
{
	enum branch_if condition = get(s->insn, F_BRANCH_IF);
	uint32_t lanes = taking(s), here = s->warp->running.lanes, mask;

	if (condition == IF_PREDICATE)
		return lanes;
	if (condition == IF_UNANIMOUS)
		return lanes == here || (lanes && get(s->insn, F_ANY_SUFFICES)) ? here : 0;
	mask = s->insn->operands[OPERAND_A].words ? s->a[0] : ALL_LANES;
	if (s->insn->isa & SM8X && get(s->insn, F_INVERT_MASK))
		mask = ~mask;
	return !!(mask & s->warp->live & ~here) == (condition == IF_DIVERGED) ? lanes : 0;
}

static void run_bra(struct step *s)
{
	jump(s->warp, branching(s), next_pc(s) + target_bytes(s));
}

static void run_bra_if_uniform(struct step *s)
{
	if (read_predicate_in(s, UNIFORM_PREDICATES, F_UNIFORM_PREDICATE))
		run_bra(s);
}

/* Each lane goes to @base, plus the target, plus its own source A. */
VECTORISED static void jump_indirectly(struct step *s, uint64_t base)
{
	uint32_t lanes = taking(s);

	while (lanes) {
		uint32_t alike = lanes_alike(s->a, lanes) & lanes_alike(s->a + LANES, lanes);

		jump(s->warp, alike, base + target_bytes(s) + read_pair(s->a, first_lane(alike)));
		lanes &= ~alike;
	}
}

/* A call is only a jump: the compiler keeps the return address in registers. */
static void run_relative(struct step *s)
{
	jump_indirectly(s, next_pc(s));
}

static void run_absolute(struct step *s)
{
	jump_indirectly(s, 0);
}

static void run_ret(struct step *s)
{
	jump_indirectly(s, get(s->insn, F_RETURN_ABSOLUTE) ? 0 : next_pc(s));
}

static void run_lepc(struct step *s)
{
	for_each_lane(lane, s->lanes)
		write_pair(s->d, lane, next_pc(s) + get_signed(s->insn, F_LEPC_OFFSET));
}

static void run_lepc_own(struct step *s)
{
	for_each_lane(lane, s->lanes)
		write_pair(s->d, lane, s->pc);
}

static void run_rpc_write(struct step *s)
{
	for_each_lane(lane, s->lanes)
		join_masks(s->warp, RETURN_PC_ROW + get(s->insn, F_RPC_HIGH))[lane] = s->b[lane];
}

static void run_rpc_read(struct step *s)
{
	for_each_lane(lane, s->lanes)
		s->d[lane] = join_masks(s->warp, RETURN_PC_ROW + get(s->insn, F_RPC_HIGH))[lane];
}

static void run_exit(struct step *s)
{
	struct warp *warp = s->warp;

	warp->live &= ~taking(s) | warp->helpers;
	warp->running.lanes &= warp->live & ~warp->helpers;
	warp->helpers = 0;
}

VECTORISED static void run_bssy(struct step *s)
{
	fill_lanes(join_masks(s->warp, get(s->insn, F_JOIN)), taking(s), taking(s));
}

static void run_bsync(struct step *s)
{
	sass_warp_join(s->warp, taking(s), get(s->insn, F_JOIN), false);
}

static void run_break(struct step *s)
{
	sass_warp_leave(s->warp, taking(s), get(s->insn, F_JOIN));
}

static void run_bmov_save(struct step *s)
{
	uint32_t *masks = join_masks(s->warp, get(s->insn, F_BMOV_JOIN));

	for_each_lane(lane, s->lanes) {
		s->d[lane] = masks[lane];
		if (get(s->insn, F_BMOV_CLEAR))
			masks[lane] = 0;
	}
}

static void run_bmov_restore(struct step *s)
{
	for_each_lane(lane, s->lanes)
		join_masks(s->warp, get(s->insn, F_BMOV_JOIN))[lane] = s->b[lane];
}

VECTORISED static void synchronise(struct step *s, const uint32_t *masks, enum warpsync_mode mode)
{
	struct warp *warp = s->warp;
	uint32_t lanes = taking(s);

	if (masks)
		put_lanes(join_masks(warp, JOIN_WARPSYNC), lanes, masks);
	else
		fill_lanes(join_masks(warp, JOIN_WARPSYNC), lanes, ALL_LANES);
	if (mode == WARPSYNC_COLLECTIVE)
		warp->collective |= lanes;
	sass_warp_join(warp, lanes, JOIN_WARPSYNC, mode != WARPSYNC_PLAIN);
}

static void run_warpsync(struct step *s)
{
	synchronise(s, s->insn->operands[OPERAND_A].words ? s->a : NULL,
		    get(s->insn, F_WARPSYNC_MODE));
}

static void run_warpsync_sm8x(struct step *s)
{
	synchronise(s, s->b, get(s->insn, F_EXCLUSIVE) ? WARPSYNC_EXCLUSIVE : WARPSYNC_PLAIN);
}

/* Lanes that offered a value wait again, so that none offers another before all have read. */
static void run_endcollective(struct step *s)
{
	struct warp *warp = s->warp;
	uint32_t lanes = taking(s);

	sass_warp_join(warp, lanes & warp->offered, JOIN_WARPSYNC, true);
	warp->collective &= ~lanes;
	warp->offered &= ~lanes;
}

static void run_yield(struct step *s)
{
	sass_warp_park(
		s->warp,
		(struct split){ .pc = next_pc(s), .lanes = taking(s), .state = SPLIT_YIELDED });
}

/* Assumed: the lanes stay together, and wake with the one that sleeps least. */
static void run_nanosleep(struct step *s)
{
	struct split split = { .pc = next_pc(s), .lanes = taking(s), .state = SPLIT_SLEEPING };
	uint32_t sleep_ns = get(s->insn, F_SLEEP_SYNCS) ? 0 : MAX_SLEEP_NS;

	for_each_lane(lane, split.lanes) {
		if (s->b[lane] < sleep_ns)
			sleep_ns = s->b[lane];
	}
	split.wake_ns = block_time_ns(s->block) + sleep_ns;
	sass_warp_park(s->warp, split);
}

static void run_trap(struct step *s)
{
	sass_raise(s, SASS_FAULT_TRAP, first_lane(s->lanes), 0, "says that the kernel hit a trap");
}

/* Also for what waits until earlier instructions are complete, as here they are. */
static void run_nop(struct step *s)
{
}

#define IF_MASK (BIT(IF_DIVERGED) | BIT(IF_CONVERGED))
#define WARPSYNC_FIELDS UP_TO(F_WARPSYNC_MODE, WARPSYNC_COLLECTIVE), TARGET, F_PRED_IN

/* clang-format off */
#define UNIFORM_TARGET(...) \
	{ 0, UR24 | PAIR }, { TARGET, F_PRED_IN, __VA_ARGS__ }, .flags = ROW_HAS_UNIFORM

const struct opcode_row sass_control_rows[] = {
	{ "BRA", run_bra, 0x947, 0, { 0 }, { TARGET, F_PRED_IN, F_BRANCH_IF, F_ANY_SUFFICES } },
	{ "BRA.U", run_bra_if_uniform, 0x547, 0, { 0 },
	  { TARGET, F_PRED_IN, IS(F_BRANCH_IF, IF_UNANIMOUS), F_ANY_SUFFICES, F_UNIFORM_PREDICATE },
	  .flags = ROW_HAS_UNIFORM },
	{ "BRA", run_bra, 0x947, 0, { 0, UR24 },
	  { TARGET, F_PRED_IN, ONLY(F_BRANCH_IF, IF_MASK), ON(SM8X, F_INVERT_MASK) },
	  .flags = ROW_HAS_UNIFORM },
	{ "BRX", run_relative, 0x949, 0, { 0, R24 | PAIR }, { TARGET, F_PRED_IN } },
	{ "BRXU", run_relative, 0x958, 0, UNIFORM_TARGET() },
	{ "JMP", run_absolute, 0x94a, 0, { 0 }, { TARGET, F_PRED_IN } },
	{ "JMX", run_absolute, 0x94c, 0, { 0, R24 | PAIR }, { TARGET, F_PRED_IN } },
	{ "JMXU", run_absolute, 0x959, 0, UNIFORM_TARGET() },
	{ "CALL.REL", run_relative, 0x944, 0, { 0 }, { TARGET, F_PRED_IN, NO_CALL_DEPTH } },
	{ "CALL.REL", run_relative, 0x344, 0, { 0, R24 | PAIR },
	  { TARGET, F_PRED_IN, NO_CALL_DEPTH } },
	{ "CALL.REL", run_relative, 0x944, 0, UNIFORM_TARGET(NO_CALL_DEPTH) },
	{ "CALL.ABS", run_absolute, 0x943, 0, UNIFORM_TARGET(NO_CALL_DEPTH) },
	{ "CALL.ABS", run_absolute, 0x943, 0, { 0 }, { TARGET, F_PRED_IN, NO_CALL_DEPTH } },
	{ "CALL.ABS", run_absolute, 0x343, 0, { 0, R24 | PAIR },
	  { TARGET, F_PRED_IN, NO_CALL_DEPTH } },
	{ "RET", run_ret, 0x950, 0, { 0, R24 | PAIR },
	  { TARGET, F_PRED_IN, NO_CALL_DEPTH, F_RETURN_ABSOLUTE } },
	{ "RET", run_ret, 0x950, 0, UNIFORM_TARGET(NO_CALL_DEPTH, F_RETURN_ABSOLUTE) },
	{ "LEPC", run_lepc, 0x94e, 0, { R16 | PAIR }, { F_LEPC_OFFSET }, .isas = SINCE(SM90) },
	{ "LEPC", run_lepc_own, 0x34e, 0, { R16 | PAIR }, .isas = SM8X },
	{ "ULEPC", run_lepc, 0x9ce, 0, { R16 | PAIR }, { F_LEPC_OFFSET },
	  .flags = ROW_UNIFORM | ROW_HAS_UNIFORM, .isas = SINCE(SM90) },
	{ "RPCMOV", run_rpc_write, 0x352, 0, { 0, 0, R32 }, { F_RPC_HIGH } },
	{ "RPCMOV", run_rpc_read, 0x353, 0, { R16 }, { F_RPC_HIGH } },
	{ "EXIT", run_exit, 0x94d, 0, { 0 }, { F_PRED_IN } },

	{ "BSSY", run_bssy, 0x945, 0, { 0 }, { F_JOIN, F_JOIN_TARGET, F_PRED_IN, ANY_JOIN_KIND } },
	{ "BSYNC", run_bsync, 0x941, 0, { 0 }, { F_JOIN, F_PRED_IN, ANY_JOIN_KIND } },
	{ "BREAK", run_break, 0x942, 0, { 0 }, { F_JOIN, F_PRED_IN, ANY_JOIN_KIND } },
	{ "BMOV", run_bmov_save, 0x355, 0, { R16 }, { F_BMOV_JOIN, F_BMOV_CLEAR } },
	{ "BMOV", run_bmov_restore, 0x156, FORMS_B, { 0, 0, SRC_B }, { F_BMOV_JOIN } },
	{ "WARPSYNC", run_warpsync, 0x348, 0, { 0, R24 }, { WARPSYNC_FIELDS }, .isas = SINCE(SM90) },
	{ "WARPSYNC.ALL", run_warpsync, 0x948, 0, { 0 }, { WARPSYNC_FIELDS }, .isas = SINCE(SM90) },
	{ "WARPSYNC", run_warpsync_sm8x, 0x148, FORMS_B, { 0, 0, SRC_B }, { F_EXCLUSIVE, F_PRED_IN },
	  .isas = SM8X },
	{ "ENDCOLLECTIVE", run_endcollective, 0x91b, 0, { 0 }, { F_PRED_IN },
	  .isas = SINCE(SM90) },
	{ "YIELD", run_yield, 0x946, 0, { 0 }, { F_PRED_IN } },
	{ "NANOSLEEP", run_nanosleep, 0x15d, FORMS_B, { 0, 0, SRC_B },
	  { F_PRED_IN, ON(SINCE(SM90), F_SLEEP_SYNCS) } },

	{ "BPT", run_trap, 0x95c, 0, { 0 }, { F_TRAP_CODE, IS(F_BREAKPOINT_KIND, BREAKPOINT_TRAP) } },
	{ "NOP", run_nop, 0x918 },
	{ "ERRBAR", run_nop, 0x9ab },
	{ "CGAERRBAR", run_nop, 0x5ab, .isas = SINCE(SM90) },
	{ "PMTRIG", run_nop, 0x801, 0, { 0 }, { F_COUNTER_EVENTS, F_PRED_IN } },
	{ 0 }
};
/* clang-format on */
