// SPDX-License-Identifier: MIT
/*
 * Stores of undefined values to global memory. A result is reported at once. A plain copy may be of a
 * structure's padding, which shows only later.
 */
#include "shadow.h"
#include "taint.h"

/* Padding lies within so many words of a member. */
#define PADDING_WORDS 4

void padding_store(struct step *s, uint32_t lanes, uint32_t words, const uint32_t *addresses)
{
	struct check_warp *warp = s->warp->check;
	uint32_t copying = lanes;

	for (uint32_t i = 0; i < words; i++) {
		const struct mark *mark = taint_of(s, OPERAND_B, i);

		if (mark->derived & lanes)
			taint_report(s, &mark->origin, spot_of(s, mark->derived & lanes),
				     "goes into a result that is stored to global memory");
		copying &= mark->lanes & ~mark->derived;
	}
	if (!copying || warp->copy.pc)
		return;
	warp->copy = spot_of(s, copying);
	warp->copy_va = read_pair(addresses, first_lane(copying));
	warp->copy_origin = taint_of(s, OPERAND_B, 0)->origin;
}

static bool is_by_copier(const struct check_warp *warp, uint64_t cell)
{
	return cell_site(cell) && cell_thread(cell) == warp->copy.thread &&
	       (cell >= cell_limit(warp->cluster->first_time, warp->time) ||
		!(cell & CELL_TIME_BITS));
}

/* Whether the thread that made the copy also used something written near it. True if that is not known. */
static bool is_padding(const struct check_warp *warp)
{
	struct checker *checker = warp->cluster->checker;
	struct page *page = shadow_find(checker->shadow, warp->copy_va);
	uint32_t word = warp->copy_va % PAGE_BYTES / WORD_BYTES;
	bool has_member;

	if (!page)
		return true;
	page_lock(page);
	has_member = !page->history;
	for (uint32_t i = word < PADDING_WORDS ? 0 : word - PADDING_WORDS;
	     !has_member && i <= word + PADDING_WORDS && i < PAGE_WORDS; i++) {
		struct history history = history_in(page->history, PAGE_WORDS);

		has_member = page_state(page, i) != STATE_UNWRITTEN &&
			     (is_by_copier(warp, history.writes[i]) ||
			      is_by_copier(warp, history.reads[i]) ||
			      is_by_copier(warp, history.other_reads[i]));
	}
	page_unlock(page);
	return has_member;
}

void padding_settle(struct step *s, uint32_t ended_lanes)
{
	struct check_warp *warp = s->warp->check;

	if (!warp->copy.pc || !lane_bit(ended_lanes, warp->copy.thread % LANES))
		return;
	if (!is_padding(warp))
		taint_report(s, &warp->copy_origin, warp->copy, "is stored to global memory");
	warp->copy.pc = 0;
}
