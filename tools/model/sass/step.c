// SPDX-License-Identifier: MIT
/* One instruction: its guard, its operands, and its fault. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "check.h"
#include "space.h"

uint32_t sass_thread_id(const struct step *s, uint32_t lane, unsigned int axis)
{
	return thread_ids(s, axis)[lane];
}

void sass_raise(struct step *s, enum sass_fault_kind kind, uint32_t lane, uint64_t address,
		const char *format, ...)
{
	struct sass_fault *fault = &s->block->fault;
	const uint32_t *block = fault->block_id, *thread = fault->thread_id;
	char what[160];
	va_list args;

	if (fault->kind)
		return;
	*fault = (struct sass_fault){ .kind = kind, .pc_va = s->pc, .address = address };
	for (int axis = 0; axis < 3; axis++) {
		fault->block_id[axis] = s->block->place.block_id[axis];
		fault->thread_id[axis] = sass_thread_id(s, lane, axis);
	}

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	fault->instruction = s->insn ? s->insn->row->name : NULL;
	snprintf(fault->place, sizeof(fault->place),
		 "at pc 0x%" PRIx64 " (kernel+0x%" PRIx64
		 ") in block (%u,%u,%u), thread (%u,%u,%u)",
		 s->pc, s->pc - sass_kernel_va(s->block->grid), block[0], block[1], block[2],
		 thread[0], thread[1], thread[2]);
	if (snprintf(fault->text, sizeof(fault->text), "%s%s%s%s, %s",
		     s->insn && s->insn->twin ? "U" : "", s->insn ? s->insn->row->name : "",
		     s->insn ? " " : "", what, fault->place) < 0)
		fault->text[0] = '\0';
}

/* The words of a uniform register or of a constant, which has one or two. */
static inline const uint32_t *read_uniform(struct step *s, const struct operand *operand,
					   uint32_t constant[2])
{
	uint64_t value;

	if (operand->file == FILE_UNIFORM)
		return &s->warp->uniforms[operand->value];
	value = read_constant_once(
		s, first_lane(s->lanes),
		constant_key(operand->bank, operand->value, operand->words * sizeof(*constant)));
	constant[0] = value;
	constant[1] = value >> 32;
	return constant;
}

bool sass_unmodified_sign(struct step *s, enum operand_name name, uint32_t lane)
{
	const struct operand *operand = &s->insn->operands[name];
	uint32_t constant[2], high = operand->words - 1;

	if (operand->file == FILE_ZERO)
		return false;
	if (operand->file == FILE_IMMEDIATE)
		return operand->value & SIGN_BIT;
	if (operand->file == FILE_REGISTER)
		return s->warp->registers[(operand->value + high) * LANES + lane] & SIGN_BIT;
	return read_uniform(s, operand, constant)[high] & SIGN_BIT;
}

/* Spreads a source that is the same for all lanes, and applies the modifiers to any. */
static ALWAYS_INLINE const uint32_t *prepare(struct step *s, enum operand_name name,
					     const uint32_t *values)
{
	const struct operand *operand = &s->insn->operands[name];
	uint32_t *scratch = s->scratch[name], count = operand->words;

	if (operand->file == FILE_UNIFORM || operand->file == FILE_CONSTANT) {
		uint32_t constant[2];
		const uint32_t *words = read_uniform(s, operand, constant);

		for (size_t i = 0; i < count; i++) {
			uint32_t word = words[i];

			for (size_t lane = 0; lane < LANES; lane++)
				scratch[i * LANES + lane] = word;
		}
		if (!has_modifiers(operand))
			return scratch;
		values = scratch;
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t sign = i + 1 == count ? SIGN_BIT : 0, clear = operand->absolute ? sign : 0;
		uint32_t flip = operand->inverted ? UINT32_MAX : operand->negated ? sign : 0;

		for_all_lanes(lane, ALL_LANES)
			scratch[i * LANES + lane] = (values[i * LANES + lane] & ~clear) ^ flip;
	}
	return scratch;
}

/* Returns false after a fault. */
VECTORISED static bool prepare_sources(struct step *s, unsigned int names)
{
	if (names & BIT(OPERAND_A))
		s->a = prepare(s, OPERAND_A, s->a);
	if (names & BIT(OPERAND_B))
		s->b = prepare(s, OPERAND_B, s->b);
	if (names & BIT(OPERAND_C))
		s->c = prepare(s, OPERAND_C, s->c);
	return !s->block->fault.kind;
}

/* A branch on the operand's file would often be mispredicted. */
static inline uint32_t *place_of(const struct cached_insn *cached, enum operand_name name,
				 const uint32_t *registers)
{
	return (uint32_t *)(cached->places[name] +
			    (cached->register_masks[name] & (uintptr_t)registers));
}

static ALWAYS_INLINE void execute(struct step *s, struct warp *warp,
				  const struct cached_insn *cached)
{
	const struct operand *result = &cached->insn.operands[OPERAND_D];
	const uint32_t *registers = warp->registers;
	uint32_t lane;

	s->d = cached->register_masks[OPERAND_D] ? place_of(cached, OPERAND_D, registers) :
						   s->scratch[OPERAND_D];
	s->a = place_of(cached, OPERAND_A, registers);
	s->b = place_of(cached, OPERAND_B, registers);
	s->c = place_of(cached, OPERAND_C, registers);
	s->page = NULL;
	if (cached->to_prepare == UNIFORM_B_ALONE) {
		uint32_t word = warp->uniforms[cached->insn.operands[OPERAND_B].value];

		for_all_lanes(each, ALL_LANES)
			s->scratch[OPERAND_B][each] = word;
		s->b = s->scratch[OPERAND_B];
	} else if (cached->to_prepare && !prepare_sources(s, cached->to_prepare)) {
		return;
	}

	cached->run(s);

	/* A handler that will run again, and so has no result yet, leaves no lanes. */
	if (result->file != FILE_UNIFORM || !s->lanes)
		return;
	lane = first_lane(s->lanes);
	warp->uniforms[result->value] = s->d[lane];
	for (size_t i = 1; i < result->words; i++)
		warp->uniforms[result->value + i] = s->d[i * LANES + lane];
}

/* Each instruction remembers one that followed it, which spares most look-ups. */
static ALWAYS_INLINE struct cached_insn *find_following(struct step *s, struct cached_insn *last)
{
	struct cached_insn *known = __atomic_load_n(&last->following, __ATOMIC_ACQUIRE);
	struct cached_insn *found;

	if (__builtin_expect(known && is_usable(known, s->warp, s->pc), true))
		return known;
	found = sass_fetch(s);
	if (!known)
		__atomic_store_n(&last->following, found, __ATOMIC_RELEASE);
	return found;
}

VECTORISED uint32_t sass_run_split(struct step *s, uint32_t max_instructions)
{
	const struct sass_block *block = s->block;
	struct warp *warp = s->warp;
	struct cached_insn *cached = warp->last;
	uint32_t count = 0;

	while (count < max_instructions && warp->running.lanes && !block->fault.kind) {
		uint32_t lanes;

		count++;
		s->pc = warp->running.pc;
		cached = find_following(s, cached);
		if (!cached)
			return count;
		s->insn = &cached->insn;
		if (__builtin_expect(warp->is_traced, false))
			sass_check_trace(s);
		warp->running.pc += SASS_INSTRUCTION_BYTES;
		lanes = warp->running.lanes &
			(warp->predicates[cached->guard] ^ cached->guard_flip);
		s->lanes = cached->insn.uniform ? lanes & -lanes : lanes;
		if (lanes)
			execute(s, warp, cached);
	}
	warp->last = cached;
	return count;
}
