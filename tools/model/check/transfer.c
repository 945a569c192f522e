// SPDX-License-Identifier: MIT
/* What the client does to global memory: allocations, frees, copies and fills. */
#include "race.h"
#include "shadow.h"

/* The part of a range that lies in one page. */
struct piece {
	uint64_t va;
	uint32_t size_bytes;
	uint32_t first_word;
	uint32_t words;
};

static uint64_t bytes_within(uint64_t va, uint64_t end_va, uint64_t unit_bytes)
{
	uint64_t room = unit_bytes - va % unit_bytes;

	return room < end_va - va ? room : end_va - va;
}

static struct piece piece_at(uint64_t va, uint64_t end_va)
{
	uint32_t size_bytes = bytes_within(va, end_va, PAGE_BYTES);

	return (struct piece){ va, size_bytes, va % PAGE_BYTES / WORD_BYTES,
			       (va % WORD_BYTES + size_bytes + WORD_BYTES - 1) / WORD_BYTES };
}

static uint32_t bytes_of_word(const struct piece *piece, uint32_t index)
{
	uint64_t va = index ? piece->va - piece->va % WORD_BYTES + (uint64_t)index * WORD_BYTES :
			      piece->va;

	return bytes_from(va, piece->va + piece->size_bytes - va);
}

/* Locked, or NULL if it is not checked. */
static struct page *take_page(struct checker *checker, uint64_t va)
{
	struct page *page = va ? shadow_find(checker->shadow, va) : NULL;

	if (!page)
		return NULL;
	page_lock(page);
	if (page->state != STATE_UNCHECKED)
		return page;
	page_unlock(page);
	return NULL;
}

static struct visit start_visit(struct checker *checker, const struct model_work *work,
				uint64_t size_bytes, bool is_free)
{
	uint64_t time = work ? check_add_transfer(checker, work, is_free) : 0;

	return (struct visit){ .checker = checker,
			       .work = work,
			       .time = time,
			       .size_bytes = size_bytes < UINT32_MAX ? size_bytes : UINT32_MAX,
			       .space = MODEL_SPACE_GLOBAL,
			       .limit = cell_limit(0, time) };
}

static void visit_whole_page(struct visit *visit, struct page *page, uint64_t cell, bool is_write)
{
	race_check(visit, 0, cell, is_write, page->write, true);
	if (is_write)
		race_check(visit, 0, cell, true, page->read, false);
	*(is_write ? &page->write : &page->read) = cell;
}

static void visit_piece(struct visit *visit, struct page *page, const struct piece *piece,
			bool is_write)
{
	uint64_t cell = cell_of(visit->time, 0, 0);

	if (!visit->work) {
		if (is_write)
			page_clear_history(page, piece->first_word, piece->words);
		return;
	}
	page_enter_era(page, visit->time);
	visit->base = piece->va - piece->va % PAGE_BYTES;
	if (!page->history && piece->size_bytes == PAGE_BYTES) {
		visit_whole_page(visit, page, cell | WHOLE_BYTES, is_write);
		return;
	}
	if (!page->history && !page_add_history(visit->checker->shadow, page))
		return;
	visit->history = history_in(page->history, PAGE_WORDS);
	for (uint32_t i = 0; i < piece->words; i++) {
		if (is_write)
			race_write(visit, piece->first_word + i, cell | bytes_of_word(piece, i));
		else
			race_read(visit, piece->first_word + i, cell | bytes_of_word(piece, i));
	}
}

/* A free also takes a @visit. */
static void set_piece(struct checker *checker, const struct piece *piece, uint8_t state,
		      struct visit *visit)
{
	struct page *page = shadow_find(checker->shadow, piece->va);

	if (!page)
		return;
	page_lock(page);
	if (page->state == STATE_UNCHECKED && state & (STATE_UNCHECKED | STATE_FREED)) {
		page_unlock(page);
		return;
	}
	if (visit)
		visit_piece(visit, page, piece, true);
	else
		page_clear_history(page, piece->first_word, piece->words);
	if (state == STATE_UNCHECKED && piece->words < PAGE_WORDS)
		state = 0;
	page_set_states(page, piece->first_word, piece->words, state);
	page_unlock(page);
	if (visit)
		race_end(visit);
}

static void set_range(struct checker *checker, uint64_t va, uint64_t size_bytes, uint8_t state,
		      struct visit *visit)
{
	for (uint64_t end_va = va + size_bytes, next_va; va < end_va; va = next_va) {
		next_va = va + bytes_within(va, end_va, REGION_BYTES);
		if (!shadow_prepare(checker->shadow, va, next_va - va == REGION_BYTES, state))
			continue;
		for (struct piece piece; va < next_va; va += piece.size_bytes) {
			piece = piece_at(va, next_va);
			set_piece(checker, &piece, state, visit);
		}
	}
}

void check_allocate(struct checker *checker, uint64_t va, uint64_t size_bytes, bool is_written)
{
	set_range(checker, va, size_bytes, is_written ? 0 : STATE_UNWRITTEN, NULL);
}

void check_forget(struct checker *checker, uint64_t va, uint64_t size_bytes)
{
	/* The word in which a guard starts belongs to the allocation before it. */
	uint64_t skipped = -va % WORD_BYTES;

	if (checker && size_bytes > skipped)
		set_range(checker, va + skipped, size_bytes - skipped, STATE_UNCHECKED, NULL);
}

void check_free(struct checker *checker, uint64_t va, uint64_t size_bytes,
		const struct model_work *work)
{
	struct visit visit = start_visit(checker, work, size_bytes, true);

	set_range(checker, va, size_bytes, STATE_FREED, &visit);
}

/* Returns whether any of the words has a state. */
static bool read_piece(struct visit *visit, const struct piece *piece, uint8_t *states_out)
{
	struct page *page = take_page(visit->checker, piece->va);
	bool has_states;

	if (!page)
		return false;
	visit_piece(visit, page, piece, false);
	has_states = page->states || page->state;
	for (uint32_t i = 0; has_states && i < piece->words; i++)
		states_out[i] = page_state(page, piece->first_word + i);
	page_unlock(page);
	race_end(visit);
	return has_states;
}

/* @states are those of the source's words, or NULL if all are written. */
static void write_piece(struct visit *visit, const struct piece *piece, const uint8_t *states)
{
	struct page *page = take_page(visit->checker, piece->va);

	if (!page)
		return;
	visit_piece(visit, page, piece, true);
	if (!states && piece->size_bytes == PAGE_BYTES && page->state != STATE_FREED)
		page_set_states(page, 0, PAGE_WORDS, 0);
	for (uint32_t i = 0; i < piece->words && (states || page->states || page->state); i++) {
		uint32_t word = piece->first_word + i, bytes = bytes_of_word(piece, i);
		uint8_t old = page_state(page, word);
		uint8_t state = (old & ~bytes) | (states ? states[i] & bytes : 0);

		if (state != old)
			page_set_states(page, word, 1, state);
	}
	page_unlock(page);
	race_end(visit);
}

void check_transfer(struct checker *checker, uint64_t target_va, uint64_t source_va,
		    uint64_t size_bytes, const struct model_work *work)
{
	struct visit visit = start_visit(checker, work, size_bytes, false);
	bool keeps_words = !((target_va - source_va) % WORD_BYTES);
	uint8_t states[PAGE_WORDS] = { 0 };

	for (uint64_t done = 0, step; done < size_bytes; done += step) {
		bool has_states = false;
		struct piece piece;

		step = size_bytes - done;
		if (target_va)
			step = bytes_within(target_va + done, target_va + size_bytes, PAGE_BYTES);
		if (source_va) {
			piece = piece_at(source_va + done, source_va + done + step);
			step = piece.size_bytes;
			has_states = read_piece(&visit, &piece, states);
		}
		if (target_va) {
			piece = piece_at(target_va + done, target_va + done + step);
			write_piece(&visit, &piece, has_states && keeps_words ? states : NULL);
		}
	}
}
