// SPDX-License-Identifier: MIT
/* The instructions that the checker sees, and what it does for each. */
#include <string.h>

#include "model/sass/space.h"
#include "taint.h"

/* From nvcc's cubins: this plus the register's number. A mask of all lanes is all ones. */
#define MASK_IN_REGISTER 0x05000000u
#define F_OPERATION FIELD(87, 3) /* of an atomic: zero to add or to exchange */
#define F_GOES_BACK FIELD(81, 1) /* the sign of a branch's target */
#define PEEK_INSTRUCTIONS 48
#define NOT_LISTED (RZ + 1)

enum watch {
	WATCH_ATOMIC = 1,
	WATCH_SHARED_ATOMIC,
	WATCH_FAR, /* as WATCH_SITE, but it has a memory order */
	WATCH_TILES,
	WATCH_SITE, /* its handler calls the checker */
	WATCH_CONVERGED, /* the lanes that run it are in step */
	WATCH_WARPSYNC,
	WATCH_MASK,
	WATCH_SHUFFLE,
	WATCH_EXIT,
	WATCH_CALL,
	WATCH_RETURN,
	WATCH_BARRIER /* one that the cubin lists, and that so need not be aligned */
};

#define UPDATES (SITE_ATOMIC | SITE_STRONG)

static const struct {
	const char *name;
	enum watch watch;
	uint32_t flags;
} watches[] = {
	{ "LDG", WATCH_FAR },
	{ "LDS", WATCH_SITE },
	{ "LD", WATCH_FAR },
	{ "STG", WATCH_FAR, SITE_STORE },
	{ "STS", WATCH_SITE, SITE_STORE },
	{ "ST", WATCH_FAR, SITE_STORE },
	{ "ATOMS*", WATCH_SHARED_ATOMIC, UPDATES },
	{ "ATOM*", WATCH_ATOMIC, UPDATES },
	{ "RED", WATCH_ATOMIC, UPDATES },
	{ "REDG", WATCH_ATOMIC, UPDATES },
	{ "LDSM", WATCH_TILES },
	{ "STSM", WATCH_TILES, SITE_STORE },
	{ "LDGSTS", WATCH_SITE },
	{ "ARRIVES*", WATCH_SITE, UPDATES },
	{ "UBLKCP", WATCH_SITE },
	{ "UBLKRED", WATCH_SITE, UPDATES },
	{ "UTMALDG", WATCH_SITE },
	{ "UTMASTG", WATCH_SITE },
	{ "UTMAREDG", WATCH_SITE, UPDATES },
	{ "STAS", WATCH_SITE, SITE_STORE },
	{ "REDAS", WATCH_SITE, UPDATES },
	{ "HGMMA*", WATCH_SITE },
	{ "IGMMA*", WATCH_SITE },
	{ "QGMMA*", WATCH_SITE },
	{ "BGMMA*", WATCH_SITE },
	/* This is what ptxas leaves of __syncwarp() where the lanes cannot have diverged. */
	{ "NOP", WATCH_CONVERGED },
	{ "VOTE*", WATCH_CONVERGED },
	{ "MATCH", WATCH_CONVERGED },
	{ "REDUX", WATCH_CONVERGED },
	{ "ELECT", WATCH_CONVERGED },
	{ "WARPSYNC*", WATCH_WARPSYNC },
	{ "BRA", WATCH_MASK },
	{ "SHFL", WATCH_SHUFFLE },
	{ "EXIT", WATCH_EXIT },
	/* A relative call may be a mere jump. */
	{ "CALL.ABS", WATCH_CALL },
	{ "RET", WATCH_RETURN },
	{ "BAR", WATCH_BARRIER },
};

bool name_matches(const struct insn *insn, const char *pattern)
{
	size_t length = strcspn(pattern, "*");

	return !strncmp(insn->row->name, pattern, length) &&
	       (pattern[length] || !insn->row->name[length]);
}

static uint32_t add_site(const struct sass_grid *grid, const struct insn *insn, uint64_t pc,
			 enum watch watch, uint32_t flags)
{
	if (watch == WATCH_FAR && STRONG_ORDERS & BIT(get(insn, F_MEMORY_ORDER)))
		flags |= SITE_STRONG;
	return check_add_site(grid->launch.check->checker,
			      (struct site){ pc, insn->bits ^ insn->bits >> 32, flags });
}

/* Where the lanes cannot have diverged, only the cubin's tables say what an instruction's mask is. */
static uint32_t mask_register(const struct sass_launch *launch, uint64_t pc)
{
	const struct model_work *work = launch->check->work;

	for (size_t i = 0; i < work->mask_count; i++) {
		uint32_t offset, id;

		memcpy(&offset, (const char *)work->mask_offsets + i * sizeof(offset),
		       sizeof(offset));
		memcpy(&id, (const char *)work->mask_registers + i * sizeof(id), sizeof(id));
		if (offset == pc - launch->program_va)
			return id - MASK_IN_REGISTER < RZ ? id - MASK_IN_REGISTER : RZ;
	}
	return NOT_LISTED;
}

uint32_t sass_check_watch(const struct sass_grid *grid, const struct insn *insn, uint64_t pc)
{
	for (size_t i = 0; i < sizeof(watches) / sizeof(watches[0]); i++) {
		enum watch watch = watches[i].watch;

		if (!name_matches(insn, watches[i].name) ||
		    (watch == WATCH_MASK && !insn->operands[OPERAND_A].words) ||
		    (watch == WATCH_BARRIER && mask_register(&grid->launch, pc) == NOT_LISTED))
			continue;
		return watch << WATCH_KIND_SHIFT |
		       (watch <= WATCH_SITE ? add_site(grid, insn, pc, watch, watches[i].flags) :
					      mask_register(&grid->launch, pc));
	}
	return 0;
}

static bool decode_at(const struct sass_block *block, uint64_t pc, struct insn *insn_out)
{
	uint64_t words[2];
	char why[1];

	return block->launch->ops->fetch(block->place.context, pc, words) &&
	       !sass_decode(block->grid->isa, words, RZ, insn_out, why, sizeof(why));
}

static bool is_update(const struct insn *insn, enum model_space space)
{
	bool is_global = name_matches(insn, "ATOMG*") || name_matches(insn, "RED") ||
			 name_matches(insn, "REDG");

	if (!name_matches(insn, "ATOM") &&
	    !(space == MODEL_SPACE_SHARED ? name_matches(insn, "ATOMS*") : is_global))
		return false;
	/* Only a compare-and-swap has a third source in a register. */
	return insn->row->operands[OPERAND_C] == (R64 | SIZED) || get(insn, F_OPERATION);
}

/* Code ends with one of these. */
static bool never_goes_on(const struct insn *insn)
{
	return get(insn, F_GUARD) == PT && get(insn, F_PRED_IN) == PT &&
	       (name_matches(insn, "EXIT") || name_matches(insn, "RET") ||
		(name_matches(insn, "BRA") && get(insn, F_GOES_BACK)));
}

bool precedes_update(const struct step *s, uint64_t pc, uint64_t atomic_pc, enum model_space space)
{
	struct insn insn;

	for (uint32_t i = 0; i < PEEK_INSTRUCTIONS; i++) {
		pc += SASS_INSTRUCTION_BYTES;
		if (!decode_at(s->block, pc, &insn) || name_matches(&insn, "BAR") ||
		    never_goes_on(&insn))
			return false;
		/* With -G, each atomic is a function. */
		if (name_matches(&insn, "CALL.ABS"))
			return atomic_pc && decode_at(s->block, atomic_pc, &insn) &&
			       is_update(&insn, space);
		if (is_update(&insn, space))
			return true;
	}
	return false;
}

static uint32_t taking(const struct step *s)
{
	return s->lanes & read_predicate(s, F_PRED_IN);
}

static void sync_by_masks(struct step *s, uint32_t lanes, const uint32_t *masks)
{
	misuse_mask(s, lanes, masks);
	for (; lanes; lanes &= ~lanes_alike(masks, lanes))
		order_sync_lanes(s, masks[first_lane(lanes)]);
}

/* Returns the lanes' masks, or NULL if they are not known or name all. */
static const uint32_t *watch_converged(struct step *s, uint32_t lanes)
{
	uint32_t number = s->insn->watch % BIT(WATCH_KIND_SHIFT);
	const uint32_t *masks;

	if (number >= s->warp->register_count) {
		order_sync_lanes(s, lanes);
		return NULL;
	}
	masks = &s->warp->registers[(size_t)number * LANES];
	sync_by_masks(s, s->lanes, masks);
	return masks;
}

/* Each arrival orders all of its mask, and the last is the one that counts. */
static void watch_warpsync(struct step *s)
{
	if (s->insn->isa & SM8X)
		sync_by_masks(s, taking(s), s->b);
	else if (s->insn->operands[OPERAND_A].words)
		sync_by_masks(s, taking(s), s->a);
	else
		order_sync_lanes(s, ALL_LANES);
}

/* A branch on whether all of a mask is here, which precedes what needs that mask. */
static void watch_mask(struct step *s)
{
	uint32_t masks[LANES], flip = s->insn->isa & SM8X && get(s->insn, F_INVERT_MASK);

	for (uint32_t lane = 0; lane < LANES; lane++)
		masks[lane] = s->a[0] ^ -flip;
	misuse_mask(s, taking(s), masks);
}

/* Shuffles the lanes' numbers first, to learn where each value comes from. */
static void watch_shuffle(struct step *s)
{
	const struct mark *source = taint_of(s, OPERAND_A, 0);
	uint32_t lanes = s->lanes, peers = 0, numbers[LANES], *d = s->d;
	struct mark result = { .origin = source->origin };
	const uint32_t *a = s->a, *masks;

	if (s->warp->collective & lanes)
		peers = join_masks(s->warp, JOIN_WARPSYNC)[first_lane(lanes)] & s->warp->live;
	masks = watch_converged(s, lanes | peers);
	if ((lanes != ALL_LANES || masks || source->lanes) && !(peers & ~lanes)) {
		for (uint32_t lane = 0; lane < LANES; lane++)
			numbers[lane] = lane;
		s->a = numbers;
		s->d = numbers;
		run_handler(s);
		s->a = a;
		s->d = d;
		for_each_lane(lane, lanes) {
			uint32_t from = numbers[lane];

			if (masks && from < LANES && from != lane && !lane_bit(masks[lane], from))
				from = LANES;
			if (from >= LANES && !result.lanes)
				result.origin = (struct origin){
					s->pc, .thread = s->warp->check->first_thread + lane
				};
			result.lanes |=
				lane_if(from >= LANES || lane_bit(source->lanes, from), lane);
			result.derived |=
				lane_if(from >= LANES || lane_bit(source->derived, from), lane);
		}
	}
	run_handler(s);
	if (result.lanes || s->warp->is_traced)
		taint_result(s, 0, s->lanes, &result);
}

void sass_check_run(struct step *s)
{
	switch (s->insn->watch >> WATCH_KIND_SHIFT) {
	case WATCH_ATOMIC:
		access_atomic(s, false);
		return;
	case WATCH_SHARED_ATOMIC:
		access_atomic(s, true);
		return;
	case WATCH_SHUFFLE:
		watch_shuffle(s);
		return;
	case WATCH_TILES:
		access_tiles(s);
		break;
	case WATCH_CONVERGED:
		watch_converged(s, s->warp->running.lanes);
		break;
	case WATCH_WARPSYNC:
		watch_warpsync(s);
		break;
	case WATCH_MASK:
		watch_mask(s);
		break;
	case WATCH_CALL:
		calls_enter(s, taking(s));
		break;
	case WATCH_RETURN:
		calls_leave(s, get(s->insn, F_RETURN_ABSOLUTE) ? taking(s) : 0);
		break;
	case WATCH_EXIT:
		misuse_exit(s, taking(s));
		padding_settle(s, taking(s));
		break;
	default:
		break;
	}
	run_handler(s);
}
