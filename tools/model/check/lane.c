// SPDX-License-Identifier: MIT
/* Accesses that the interpreter makes one at a time: atomics, and those of matrices and copies. */
#include "model/sass/mbarrier.h"
#include "pass.h"
#include "taint.h"

#define TILE_ROW_BYTES 16
#define TILE_ROWS 8

/* What an access does to each of its words. */
enum touch {
	TOUCH_READ,
	TOUCH_PEEK, /* a read that later writes are not compared with */
	TOUCH_WRITE,
	TOUCH_WRITE_UNDEFINED,
	TOUCH_CLAIM /* a write that lands later */
};

static void touch_word(struct pass *pass, uint32_t word, uint64_t cell, enum touch touch)
{
	struct visit *visit = &pass->visit;

	if (touch == TOUCH_READ)
		race_read(visit, word, cell);
	else if (touch == TOUCH_PEEK)
		race_check_read(visit, word, cell);
	else if (touch == TOUCH_CLAIM)
		race_check_against_reads(visit, word, cell);
	else
		race_write(visit, word, cell);
}

/*
 * @data is NULL, or the whole words that are to replace those at @host. Returns whether nothing had
 * written any of the bytes.
 */
static bool touch_range(struct pass *pass, const struct access *access, enum touch touch,
			const uint32_t *host, const uint32_t *data)
{
	uint64_t end = access->address + access->size_bytes;
	bool is_unwritten = true;

	for (uint64_t at = access->address, i = 0; at < end;
	     at += WORD_BYTES - at % WORD_BYTES, i++) {
		uint32_t bytes = bytes_from(at, end - at), word;
		uint64_t cell = pass_cell(pass, access->lane, bytes);
		uint8_t state, next;
		bool is_same;

		if (!pass_reach(pass, at, &word))
			return false;
		state = pass_touch(pass, word, access->lane, access->address);
		is_unwritten &= (state & bytes) == bytes;
		is_same = data && !(state & bytes) &&
			  __atomic_load_n(&host[i], __ATOMIC_RELAXED) == data[i];
		if (touch == TOUCH_CLAIM && is_same)
			continue;
		if (pass->has_history && data && touch != TOUCH_CLAIM)
			race_store(&pass->visit, word, cell, data[i], is_same);
		else if (pass->has_history)
			touch_word(pass, word, cell, touch);
		next = touch == TOUCH_WRITE ? state & ~bytes & STATE_UNWRITTEN : state | bytes;
		if (touch >= TOUCH_WRITE && next != state && !pass->bad_state)
			pass_set_state(pass, word, next);
	}
	return is_unwritten;
}

static bool touch_once(struct step *s, uint32_t site, const struct access *access, enum touch touch,
		       const void *host, const void *data)
{
	struct pass pass;
	bool is_unwritten;

	pass_start(&pass, s, access->space, site, access->size_bytes);
	if (access->kind == SASS_WRITE)
		pass.visit.site_flags |= SITE_STORE;
	is_unwritten = touch_range(&pass, access, touch, host, data);
	pass_leave(&pass);
	return is_unwritten;
}

void sass_check_copy(struct step *s, const struct access *access, const void *host,
		     const void *data)
{
	touch_once(s, site_of(s->insn), access,
		   access->kind == SASS_READ ? TOUCH_READ : TOUCH_WRITE, host,
		   access->kind == SASS_WRITE && !(access->size_bytes % WORD_BYTES) ? data : NULL);
}

/* Programs release a matrix for all four warps once one has waited, so no read is kept. */
void sass_check_operand(struct step *s, const struct access *access)
{
	touch_once(s, site_of(s->insn), access, TOUCH_PEEK, NULL, NULL);
}

bool sass_check_issue(struct step *s, const struct access *source, const struct access *target,
		      const void *host, const void *data)
{
	/* Until it lands, what is there counts as unwritten. */
	touch_once(s, site_of(s->insn), target, TOUCH_CLAIM, host, data);
	return source && touch_once(s, site_of(s->insn), source, TOUCH_READ, NULL, NULL);
}

void sass_check_land(struct step *s, uint32_t watch, const struct access *target, const void *host,
		     const void *data, bool is_unwritten)
{
	touch_once(s, watch % SITE_COUNT, target,
		   is_unwritten ? TOUCH_WRITE_UNDEFINED : TOUCH_WRITE, host, data);
}

void sass_check_forbidden(struct step *s, const struct access *access)
{
	report_bounds(s, MODEL_FINDING_BOUNDS, access);
}

void sass_check_atomic(struct step *s, const struct access *access, bool reads_old)
{
	struct check_warp *warp = s->warp->check;
	bool is_global = access->space == SPACE_GLOBAL;
	const struct mark *mark = taint_of(s, OPERAND_B, 0);
	struct pass pass;
	bool is_unwritten;

	warp->addresses[access->lane] = is_global ? access->address : 0;
	order_set_flag(warp, warp->addresses[access->lane]);
	pass_start(&pass, s, access->space, site_of(s->insn), access->size_bytes);
	pass.is_scattered = true;
	if (!is_global && warp->has_fenced)
		pass.cell |= CELL_IS_FLAG;
	is_unwritten = touch_range(&pass, access, TOUCH_WRITE, NULL, NULL);
	pass_leave(&pass);
	if (is_unwritten && reads_old)
		taint_report(s,
			     &(struct origin){ s->pc,
					       is_global ? access->address :
							   access->address % SASS_WINDOW_BYTES,
					       warp->first_thread + access->lane, pass.visit.space,
					       access->size_bytes },
			     spot_of(s, BIT(access->lane)), "is updated atomically");
	if (lane_bit(mark->lanes, access->lane))
		taint_report(s, &mark->origin, spot_of(s, BIT(access->lane)),
			     "is an atomic's operand");
}

uint32_t sass_check_shared_adds(struct step *s, struct window through, uint32_t start)
{
	uint32_t count = s->block->launch->shared_bytes / WORD_BYTES, left = s->lanes, word;
	struct check_warp *warp = s->warp->check;
	const struct site *sites = warp->cluster->checker->sites;
	struct history history = warp->block->history;
	const uint8_t *states = warp->block->states;
	const uint32_t *a = s->a;
	uint64_t limit, cell;
	struct pass pass;

	pass_start(&pass, s, SPACE_SHARED, site_of(s->insn), WORD_BYTES);
	if (warp->has_fenced || s->warp->is_traced ||
	    !pass_reach(&pass, (uint64_t)s->block->rank * SASS_WINDOW_BYTES, &word))
		return 0;
	order_set_flag(warp, 0);
	limit = pass.visit.limit;
	cell = pass_cell(&pass, 0, WHOLE_BYTES);
	for (; left; left &= left - 1) {
		uint32_t lane = first_lane(left), offset = window_address(through, a[lane]) - start;
		uint64_t write;

		word = offset / WORD_BYTES;
		if (offset % WORD_BYTES || word >= count || states[word] ||
		    history.reads[word] >= limit || history.other_reads[word] >= limit)
			break;
		write = history.writes[word];
		if (write >= limit &&
		    (write & CELL_IS_FLAG || !(sites[cell_site(write)].flags & SITE_STRONG)))
			break;
		history.writes[word] = cell + (lane << CELL_THREAD_SHIFT);
		history.values[word] = POISON_WORD;
	}
	return s->lanes & ~left;
}

/* Before sm_90 an mbarrier is a word that is updated and polled like any other. */
void sass_check_arrive_sm8x(struct step *s, const struct access *access)
{
	sass_check_fence(s, SASS_SCOPE_BLOCK);
	sass_check_atomic(s, access, false);
}

void access_atomic(struct step *s, bool is_shared)
{
	struct check_warp *warp = s->warp->check;
	uint32_t lanes = s->lanes;

	warp->may_set_flag = false;
	run_handler(s);
	if (is_shared) {
		order_see_flag(warp, 0);
		return;
	}
	/* A reduction learns nothing. */
	for_each_lane(lane, s->insn->row->name[0] == 'R' ? 0 : lanes)
		order_see_flag(warp, warp->addresses[lane]);
}

/* The lanes give the addresses of rows, but share the data. */
void access_tiles(struct step *s)
{
	bool loads = s->insn->operands[OPERAND_D].words;
	uint32_t rows = s->insn->operands[loads ? OPERAND_D : OPERAND_B].words * TILE_ROWS;
	struct pass pass;

	order_sync_lanes(s, s->lanes);
	pass_start(&pass, s, SPACE_SHARED, site_of(s->insn), TILE_ROW_BYTES);
	for (uint32_t lane = 0; lane < rows; lane++) {
		struct access access = { SPACE_SHARED, .size_bytes = TILE_ROW_BYTES, lane,
					 shared_address(s, lane) };

		touch_range(&pass, &access, loads ? TOUCH_READ : TOUCH_WRITE, NULL, NULL);
	}
	pass_leave(&pass);
	order_sync_lanes(s, s->lanes);
}
