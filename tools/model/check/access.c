// SPDX-License-Identifier: MIT
/*
 * Loads and stores of whole warps. A store is checked before it runs and a load after, so that
 * another CPU thread never sees data before the shadow knows of it.
 */
#include <stdlib.h>
#include <string.h>

#include "model/sass/transfer.h"
#include "pass.h"
#include "taint.h"

/* Where nvcc keeps the stack pointer. */
#define STACK_POINTER 1

/* Lanes that follow each other, and so do their words. */
struct run {
	uint32_t lane;
	uint32_t lanes; /* a count */
	uint32_t word;
	uint32_t words;
};

/* The lanes of one instruction that go to one space. */
struct group {
	enum address_space space;
	uint32_t lanes;
	uint32_t size_bytes;
	uint32_t words; /* of a lane */
	const uint32_t *addresses; /* a pair */
	/* Those that have the address of the lane before, and those that have the one after that. */
	uint32_t repeating;
	uint32_t following;
};

static uint64_t address_of(const struct group *group, uint32_t lane)
{
	return read_pair(group->addresses, lane);
}

static ALWAYS_INLINE void find_pattern(struct group *group)
{
	const uint32_t *low = group->addresses, *high = low + LANES;
	uint32_t repeating = 0, following = 0, pairs = group->lanes & group->lanes << 1;
	uint32_t size_bytes = group->size_bytes, before[2 * LANES + 1] VECTOR_ALIGNED;

	before[0] = 0;
	memcpy(before + 1, low, sizeof(before) - sizeof(*before));
	for_all_lanes(lane, pairs) {
		uint32_t distance = low[lane] - before[lane];
		uint32_t is_near = high[lane] == before[LANES + (size_t)lane];

		repeating |= lane_if(is_near & (distance == 0), lane);
		following |= lane_if(is_near & (distance == size_bytes), lane);
	}
	group->repeating = repeating & pairs;
	group->following = size_bytes < WORD_BYTES ? 0 : following & pairs;
}

static uint32_t lanes_of(const struct run *run)
{
	return (uint32_t)(((1ull << run->lanes) - 1) << run->lane);
}

/* Counts @lane, and the lanes of @set that come straight after it. */
static uint32_t count_from(uint32_t lane, uint32_t set)
{
	return __builtin_ctzll(~((uint64_t)set >> lane | 1));
}

/* Takes the next run out of *@left. False if it is not checked. */
static ALWAYS_INLINE bool take_run(struct pass *pass, const struct group *group, uint32_t *left,
				   struct run *run)
{
	uint32_t lane = first_lane(*left), room;
	uint64_t address = address_of(group, lane);
	bool is_checked;

	run->lane = lane;
	run->lanes = count_from(lane, group->following & *left);
	pass->is_scattered = run->lanes == 1 && *left != group->lanes;
	/* A misaligned access will fault. */
	is_checked = !(address & (group->size_bytes - 1)) && pass_reach(pass, address, &run->word);
	if (is_checked && run->lanes > 1) {
		room = (pass->span_bytes - run->word * WORD_BYTES) >>
		       __builtin_ctz(group->size_bytes);
		if (room < run->lanes)
			run->lanes = room ?: 1;
	}
	run->words = run->lanes * group->words;
	*left &= ~lanes_of(run);
	return is_checked;
}

/* The union of the states of the run's words. */
static ALWAYS_INLINE uint8_t states_of(const struct pass *pass, const struct run *run)
{
	const uint8_t *states = pass->page ? pass->page->states : pass->block->states;
	uint64_t all = 0, eight;
	uint32_t i = 0;

	if (!states)
		return pass->page->state;
	for (; i + sizeof(eight) <= run->words; i += sizeof(eight)) {
		memcpy(&eight, states + run->word + i, sizeof(eight));
		all |= eight;
	}
	for (; i < run->words; i++)
		all |= states[run->word + i];
	all |= all >> 32;
	all |= all >> 16;
	return all | all >> 8;
}

/* @readers are the lanes that get what @lane does. */
static void load_states(struct pass *pass, const struct group *group, uint32_t lane, uint32_t word,
			uint32_t readers)
{
	uint64_t address = address_of(group, lane);
	uint32_t bytes = bytes_from(address, group->size_bytes);

	for (uint32_t i = 0; i < group->words; i++) {
		uint8_t state = pass_touch(pass, word + i, lane, address);
		struct mark mark = { readers,
				     0,
				     { pass->visit.step->pc,
				       pass->page ? address : address % SASS_WINDOW_BYTES,
				       pass->visit.warp->first_thread + lane, pass->visit.space,
				       group->size_bytes } };

		if ((state & bytes) != bytes)
			continue;
		if (state & STATE_DERIVED) {
			mark.derived = readers;
			mark.origin = pass->block->derived;
		} else if (state & STATE_COPIED) {
			mark.origin = pass->block->copied;
		}
		taint_result(pass->visit.step, i, readers, &mark);
	}
}

static ALWAYS_INLINE void load_run(struct pass *pass, const struct group *group,
				   const struct run *run, uint32_t readers)
{
	uint32_t bytes = bytes_from(address_of(group, run->lane), group->size_bytes);
	uint64_t cell = pass_cell(pass, run->lane, bytes);

	if (pass->has_states && states_of(pass, run))
		for (uint32_t i = 0; i < run->lanes; i++)
			load_states(pass, group, run->lane + i, run->word + i * group->words,
				    run->lanes == 1 ? readers : BIT(run->lane + i));
	if (!pass->has_history)
		return;
	if (run->lanes == 1)
		for (uint32_t i = 0; i < run->words; i++)
			race_read(&pass->visit, run->word + i, cell);
	else
		race_read_run(&pass->visit, run->word, run->words, cell,
			      __builtin_ctz(group->words));
}

static void load_group(struct step *s, const struct group *group)
{
	struct check_warp *warp = s->warp->check;
	struct pass pass;
	struct run run;

	pass_start(&pass, s, group->space, site_of(s->insn), group->size_bytes);
	if (pass.visit.site_flags & SITE_STRONG) {
		for_each_lane(lane, group->lanes)
			order_see_flag(warp,
				       group->space == SPACE_GLOBAL ? address_of(group, lane) : 0);
		if (group->space == SPACE_GLOBAL)
			order_poll(warp);
	}
	for (uint32_t left = group->lanes; left;) {
		uint32_t lane = first_lane(left), alike = count_from(lane, group->repeating);
		uint32_t readers = (uint32_t)(((1ull << alike) - 1) << lane);

		if (alike == 1) {
			if (take_run(&pass, group, &left, &run))
				load_run(&pass, group, &run, readers);
			continue;
		}
		/* Of lanes that read the same, the first and the last stand for all. */
		left &= ~readers;
		for (uint32_t ends = BIT(lane) | BIT(lane + alike - 1); ends; readers = 0)
			if (take_run(&pass, group, &ends, &run))
				load_run(&pass, group, &run, readers);
	}
	pass_leave(&pass);
	if (pass.visit.saw_flag)
		order_see_flag(warp, 0);
}

/* The state of a word after a lane has stored @bytes of it from word @index of its data. */
static uint8_t stored_state(struct pass *pass, uint32_t lane, uint32_t index, uint32_t bytes,
			    uint8_t state)
{
	const struct mark *mark = taint_of(pass->visit.step, OPERAND_B, index);

	if (!lane_bit(mark->lanes, lane))
		return state & ~bytes & (state & ~bytes & STATE_UNWRITTEN ? UINT8_MAX : 0);
	if (pass->page)
		return lane_bit(mark->derived, lane) ? state & ~bytes : state | bytes;
	state = (state & STATE_UNWRITTEN) | bytes;
	if (lane_bit(mark->derived, lane)) {
		pass->block->derived = mark->origin;
		return state | STATE_DERIVED;
	}
	pass->block->copied = mark->origin;
	return state | STATE_COPIED;
}

static bool is_stored(const uint8_t *host, uint32_t size_bytes, uint32_t value)
{
	if (size_bytes == 1)
		return __atomic_load_n(host, __ATOMIC_RELAXED) == (uint8_t)value;
	if (size_bytes == 2)
		return __atomic_load_n((const uint16_t *)host, __ATOMIC_RELAXED) == (uint16_t)value;
	return __atomic_load_n((const uint32_t *)host, __ATOMIC_RELAXED) == value;
}

static void store_lane(struct pass *pass, const struct group *group, uint32_t lane, uint32_t word,
		       const uint8_t *host)
{
	uint64_t address = address_of(group, lane);
	uint32_t bytes = bytes_from(address, group->size_bytes);

	for (uint32_t i = 0; i < group->words; i++, host += WORD_BYTES) {
		uint8_t state = pass_touch(pass, word + i, lane, address);
		uint8_t next = stored_state(pass, lane, i, bytes, state);
		uint32_t value = pass->visit.step->b[i * LANES + lane];

		if (pass->has_history)
			race_store(&pass->visit, word + i, pass_cell(pass, lane, bytes),
				   value << address % WORD_BYTES * 8,
				   !(state & bytes) && is_stored(host, group->size_bytes, value));
		if (next != state)
			pass_set_state(pass, word + i, next);
	}
}

/* The common case: all words change or none does, and nobody else has been there. */
static bool store_run(struct pass *pass, const struct group *group, const struct run *run,
		      const uint32_t *host)
{
	const struct step *s = pass->visit.step;
	uint32_t shift = __builtin_ctz(group->words), gathered[MAX_OPERAND_WORDS * LANES], same = 0;
	uint8_t states = pass->has_states ? states_of(pass, run) : 0;
	const uint32_t *values = shift ? gathered : s->b + run->lane;

	if (states & ~STATE_UNWRITTEN || s->warp->is_traced)
		return false;
	for (uint32_t i = 0; shift && i < run->words; i++)
		gathered[i] = s->b[(i & (group->words - 1)) * LANES + run->lane + (i >> shift)];
	for (uint32_t i = 0; i < run->words; i++)
		same += __atomic_load_n(&host[i], __ATOMIC_RELAXED) == values[i];
	if (same && (same < run->words || states))
		return false;
	if (pass->has_history &&
	    !race_store_run(&pass->visit, run->word, run->words,
			    pass_cell(pass, run->lane, WHOLE_BYTES), shift, same ? NULL : values))
		return false;
	if (states && pass->page)
		page_set_states(pass->page, run->word, run->words, 0);
	else if (states)
		memset(pass->block->states + run->word, 0, run->words);
	return true;
}

/* Where the pass's page or shared memory is. NULL if the store will fault. */
static const uint8_t *find_host(struct pass *pass, uint64_t address)
{
	const struct sass_block *block = pass->visit.step->block;
	const uint8_t *host;
	bool is_guarded;

	if (!pass->page)
		return block->cluster->blocks[address / SASS_WINDOW_BYTES]->shared;
	host = block->launch->ops->translate(block->place.context, address, SASS_WRITE,
					     &is_guarded);
	return host ? host - address % PAGE_BYTES : NULL;
}

static void set_flags(struct pass *pass, const struct group *group)
{
	struct check_warp *warp = pass->visit.warp;
	bool is_strong = pass->visit.site_flags & SITE_STRONG;
	uint32_t first = first_lane(group->lanes);

	if (group->space == SPACE_GLOBAL) {
		if (is_strong)
			order_pass_reads(warp);
		for_each_lane(lane, is_strong ? group->lanes : 0)
			order_set_flag(warp, address_of(group, lane));
		return;
	}
	if (is_strong ? warp->has_fenced :
			warp->may_set_flag && group->lanes == (group->repeating | BIT(first)))
		pass->cell |= CELL_IS_FLAG;
	if (is_strong || pass->cell & CELL_IS_FLAG)
		order_set_flag(warp, 0);
	warp->may_set_flag = false;
}

static void store_group(struct step *s, const struct group *group)
{
	const uint8_t *host = NULL;
	uint64_t host_base = 0;
	struct pass pass;
	struct run run;

	if (s->warp->is_traced && group->space == SPACE_GLOBAL)
		padding_store(s, group->lanes, group->words, group->addresses);
	pass_start(&pass, s, group->space, site_of(s->insn), group->size_bytes);
	if (pass.visit.site_flags & SITE_STRONG || s->warp->check->may_set_flag)
		set_flags(&pass, group);
	for (uint32_t left = group->lanes; left;) {
		const uint8_t *at;

		if (!take_run(&pass, group, &left, &run))
			continue;
		if (!host || host_base != pass.visit.base)
			host = find_host(&pass, address_of(group, run.lane));
		if (!host)
			break;
		host_base = pass.visit.base;
		at = host + (address_of(group, run.lane) - host_base);
		if (run.lanes > 1 && store_run(&pass, group, &run, (const uint32_t *)at))
			continue;
		for (uint32_t i = 0; i < run.lanes; i++, at += group->size_bytes)
			store_lane(&pass, group, run.lane + i, run.word + i * group->words, at);
	}
	pass_leave(&pass);
}

/* What lies below the stack pointer is a frame that has been left, or no frame at all. */
static ALWAYS_INLINE void check_stack(struct step *s, const struct group *group,
				      enum sass_access kind)
{
	const uint32_t *pointers = &s->warp->registers[(size_t)STACK_POINTER * LANES];
	const struct operand *result = &s->insn->operands[OPERAND_D];
	uint32_t bottom = SASS_WINDOW_BYTES - s->block->launch->local_bytes, below = 0;
	uint32_t *depth = &s->warp->check->stack_depth;

	if (s->warp->register_count <= STACK_POINTER ||
	    (result->file == FILE_REGISTER && result->value <= STACK_POINTER &&
	     result->value + result->words > STACK_POINTER))
		return;
	for_all_lanes(lane, group->lanes)
		below |= lane_if((group->addresses[lane] < pointers[lane]) &
					 (group->addresses[lane] >= bottom) &
					 (pointers[lane] <= SASS_WINDOW_BYTES),
				 lane);
	below &= group->lanes;
	if (below) {
		const struct access access = { SPACE_LOCAL, kind, group->size_bytes,
					       first_lane(below),
					       group->addresses[first_lane(below)] };

		report_bounds(s,
			      SASS_WINDOW_BYTES - access.address <= *depth ? MODEL_FINDING_FREED :
									     MODEL_FINDING_BOUNDS,
			      &access);
	} else if (kind == SASS_WRITE) {
		*depth = later(*depth,
			       SASS_WINDOW_BYTES - group->addresses[first_lane(group->lanes)]);
	}
}

static void visit_stack(struct step *s, const struct group *group, enum sass_access kind)
{
	for_each_lane(lane, s->warp->check->taint ? group->lanes : 0)
		for (uint32_t i = 0; i < group->words; i++)
			(kind == SASS_READ ? taint_reload : taint_spill)(
				s, i, lane, group->addresses[lane] + i * WORD_BYTES);
}

static ALWAYS_INLINE void visit_group(struct step *s, struct group *group, enum sass_access kind)
{
	if (group->space == SPACE_LOCAL) {
		check_stack(s, group, kind);
		visit_stack(s, group, kind);
		return;
	}
	find_pattern(group);
	if (kind == SASS_READ) {
		load_group(s, group);
	} else {
		misuse_store(s);
		store_group(s, group);
	}
}

VECTORISED void sass_check_transfer(struct step *s, const struct access *model,
				    const uint32_t *addresses)
{
	uint32_t lanes[SPACE_GENERIC + 1] = { 0 }, resolved[2 * LANES] VECTOR_ALIGNED;
	struct group group = { .size_bytes = model->size_bytes,
			       .words = (model->size_bytes + WORD_BYTES - 1) / WORD_BYTES,
			       .addresses = addresses };

	if (model->kind == SASS_READ)
		sass_transfer(s, model, addresses);
	if (s->block->fault.kind)
		return;
	lanes[model->space] = s->lanes;
	if (model->space == SPACE_GENERIC)
		group.addresses = memcpy(resolved, addresses, sizeof(resolved));
	for_each_lane(lane, lanes[SPACE_GENERIC]) {
		struct access access = { .address = read_pair(addresses, lane) };

		sass_resolve_generic(s->block->launch, &access);
		write_pair(resolved, lane, access.address);
		lanes[access.space] |= BIT(lane);
	}
	for (group.space = 0; group.space < SPACE_GENERIC; group.space++) {
		group.lanes = lanes[group.space];
		if (group.lanes)
			visit_group(s, &group, model->kind);
	}
	if (model->kind != SASS_READ)
		sass_transfer(s, model, addresses);
}
