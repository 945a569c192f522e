// SPDX-License-Identifier: MIT
#include "race.h"

#include <string.h>

/* The words of a run that are taken at once. */
#define RUN_STEP 16

static uint64_t time_of(const struct visit *visit, uint64_t cell)
{
	return visit->time - visit->time % ERA_TIMES + (cell >> CELL_TIME_SHIFT);
}

static const struct site *site_at(const struct visit *visit, uint64_t cell)
{
	return &visit->checker->sites[cell_site(cell)];
}

static bool may_overlap(struct visit *visit, uint64_t cell, bool is_write, uint64_t earlier,
			bool was_write)
{
	uint32_t flags = visit->site_flags, earlier_flags = site_at(visit, earlier)->flags;

	if (flags & earlier_flags & SITE_STRONG)
		return true;
	/* In shared memory, a volatile access looks like any other. */
	if (earlier & CELL_IS_FLAG && was_write && !is_write) {
		visit->saw_flag = true;
		return true;
	}
	if (was_write)
		return cell & earlier & CELL_IS_FLAG;
	/* The last is a store of an unchanged value, whose value race_store() has lost. */
	return cell & CELL_IS_FLAG || (visit->warp && cell_site(cell) == cell_site(earlier));
}

/* A kernel may poll a word that a copy or another kernel sets with a plain store. */
static bool is_poll(const struct visit *visit, const struct conflict *conflict)
{
	uint64_t read = conflict->is_write ? conflict->earlier : conflict->cell;
	struct owner owner;

	return conflict->is_write != conflict->was_write && visit->space == MODEL_SPACE_GLOBAL &&
	       site_at(visit, read)->flags == SITE_STRONG &&
	       (!visit->warp ||
		!check_find_owner(visit->checker, time_of(visit, conflict->earlier), &owner) ||
		owner.work != visit->warp->cluster->owner.work);
}

static bool is_ordered(struct visit *visit, uint64_t cell, uint64_t earlier, bool was_write)
{
	const struct past past = { time_of(visit, earlier), cell_thread(earlier), was_write,
				   was_write && site_at(visit, earlier)->flags & SITE_STRONG };

	if (visit->warp)
		return order_knows(visit->warp, cell_thread(cell) % LANES, &past, visit->space);
	if (past.time != visit->known_time &&
	    !order_transfer_knows(visit->checker, visit->work, &past))
		return false;
	visit->known_time = past.time;
	return true;
}

/* Copies have no instruction, so their tag tells them apart. */
static uint64_t place_of(const struct visit *visit, uint64_t cell, bool is_write)
{
	struct work_record record = { 0 };
	struct owner owner;

	if (cell_site(cell))
		return cell_site(cell);
	if (check_find_owner(visit->checker, time_of(visit, cell), &owner))
		check_find_work(visit->checker, owner.work, &record);
	return SITE_COUNT + (record.tag << 1 | is_write);
}

void race_compare(struct visit *visit, uint32_t word, uint64_t cell, bool is_write,
		  uint64_t earlier, bool was_write)
{
	const struct conflict conflict = { visit->base + (uint64_t)word * WORD_BYTES, cell, earlier,
					   is_write, was_write };

	if (!(cell & earlier & WHOLE_BYTES) ||
	    may_overlap(visit, cell, is_write, earlier, was_write) || visit->has_conflict ||
	    is_ordered(visit, cell, earlier, was_write) || is_poll(visit, &conflict))
		return;
	if (!check_is_new(visit->checker, MODEL_FINDING_RACE, place_of(visit, cell, is_write),
			  place_of(visit, earlier, was_write)))
		return;
	visit->has_conflict = true;
	visit->conflict = conflict;
}

static struct model_side side_of(const struct visit *visit, uint64_t cell, bool is_write)
{
	const struct site *site = site_at(visit, cell);
	enum model_action action = MODEL_ACTION_READ;
	struct work_record record = { 0 };
	struct owner owner;

	if (visit->space == MODEL_SPACE_SHARED) {
		owner = visit->warp->cluster->owner;
		record = visit->warp->cluster->grid->record;
	} else if (!check_find_owner(visit->checker, time_of(visit, cell), &owner) ||
		   !check_find_work(visit->checker, owner.work, &record)) {
		record = (struct work_record){ 0 };
	}
	if (record.is_free)
		action = MODEL_ACTION_FREE;
	else if (is_write && site->flags & SITE_ATOMIC)
		action = MODEL_ACTION_ATOMIC;
	else if (is_write || site->flags & SITE_STORE)
		action = MODEL_ACTION_WRITE;
	return check_side(&record, owner.block, cell_thread(cell), site->pc, action);
}

/* A plain read beside atomics is harmless if it only prepares one. */
static bool only_peeks(const struct visit *visit, const struct model_side *read,
		       const struct model_side *update)
{
	if (!visit->warp || read->action != MODEL_ACTION_READ ||
	    update->action != MODEL_ACTION_ATOMIC ||
	    read->code_va != visit->step->block->launch->program_va)
		return false;
	/* The pc is not known if the table of sites was full. */
	return !read->pc_va ||
	       precedes_update(visit->step, read->pc_va,
			       update->code_va == read->code_va ? update->pc_va : 0, visit->space);
}

void race_report(struct visit *visit)
{
	const struct conflict *conflict = &visit->conflict;
	uint32_t bytes = conflict->cell & WHOLE_BYTES;
	struct model_finding finding = {
		.kind = MODEL_FINDING_RACE,
		.space = visit->space,
		.address = conflict->address + __builtin_ctz(bytes),
		.size_bytes = visit->size_bytes,
		.side_count = 2,
		.sides = { side_of(visit, conflict->cell, conflict->is_write),
			   side_of(visit, conflict->earlier, conflict->was_write) },
	};

	visit->has_conflict = false;
	if (visit->warp)
		calls_describe(visit->step, cell_thread(conflict->cell), &finding.sides[0]);
	if (visit->size_bytes <= MAX_OPERAND_WORDS * WORD_BYTES && visit->warp)
		finding.address -= finding.address % visit->size_bytes;
	if (visit->space == MODEL_SPACE_SHARED)
		finding.address %= SASS_WINDOW_BYTES;
	if (!only_peeks(visit, &finding.sides[0], &finding.sides[1]) &&
	    !only_peeks(visit, &finding.sides[1], &finding.sides[0]))
		report(visit->checker, &finding);
}

void race_write(struct visit *visit, uint32_t word, uint64_t cell)
{
	const struct history *history = &visit->history;
	uint64_t write = history->writes[word];

	/* A word that serves as a flag stays one while atomics update it. */
	if (visit->site_flags & SITE_ATOMIC && write >= visit->limit)
		cell |= write & CELL_IS_FLAG;
	race_check(visit, word, cell, true, write, true);
	race_check_against_reads(visit, word, cell);
	history->writes[word] = cell;
	history->values[word] = POISON_WORD;
}

static uint32_t bits_of(uint64_t cell)
{
	return ((uint32_t)(cell & WHOLE_BYTES) * 0x00204081u & 0x01010101u) * 0xff;
}

void race_store(struct visit *visit, uint32_t word, uint64_t cell, uint32_t value, bool is_same)
{
	const struct history *history = &visit->history;
	uint64_t write = history->writes[word];

	/* The last store may not have reached memory yet: it may be another lane's, or CPU thread's. */
	if (cell_site(write) && !(cell & ~write & WHOLE_BYTES)) {
		bool matches = !((value ^ history->values[word]) & bits_of(cell));

		if (write >= visit->limit && history->values[word] != POISON_WORD)
			is_same = matches;
		else if (!(write & CELL_TIME_BITS))
			is_same |= matches;
	}
	if (!is_same || cell & CELL_IS_FLAG) {
		race_write(visit, word, cell);
		history->values[word] = value;
		return;
	}
	/* It counts as a read. A reader that comes after either store is safe, so neither is kept. */
	if (is_recent_and_foreign(write, cell, visit->limit) &&
	    !is_ordered(visit, cell, write, true))
		history->writes[word] = write & ~CELL_TIME_BITS;
	race_add_read(visit, word, cell);
}

static uint64_t cell_in_run(uint64_t cell, uint32_t index, uint32_t shift)
{
	return cell + ((uint64_t)(index >> shift) << CELL_THREAD_SHIFT);
}

/* All ones if so. Unlike a branch, this does not stop a loop from being vectorised. */
static ALWAYS_INLINE uint64_t all_if_recent_and_foreign(uint64_t earlier, uint64_t cell,
							uint64_t limit)
{
	return -(uint64_t)(((int64_t)earlier >= (int64_t)limit) &
			   (((earlier ^ cell) & CELL_AUTHOR_BITS) != 0));
}

/* For RUN_STEP words. False, with nothing done, if a write must be looked at. */
static ALWAYS_INLINE bool read_step(const uint64_t *restrict writes, uint64_t *restrict reads,
				    uint64_t *restrict others, const uint64_t *restrict cells,
				    uint64_t limit)
{
	uint64_t has_write = 0, has_read = 0;

	for (size_t i = 0; i < RUN_STEP; i++) {
		has_write |= all_if_recent_and_foreign(writes[i], cells[i], limit);
		has_read |= all_if_recent_and_foreign(reads[i], cells[i], limit) & 1;
	}
	if (has_write)
		return false;
	if (has_read)
		for (size_t i = 0; i < RUN_STEP; i++)
			others[i] ^= (others[i] ^ reads[i]) &
				     all_if_recent_and_foreign(reads[i], cells[i], limit);
	memcpy(reads, cells, RUN_STEP * sizeof(*cells));
	return true;
}

static ALWAYS_INLINE void spread(uint64_t *cells, uint64_t cell, uint32_t first, uint32_t shift)
{
	for (uint32_t i = 0; i < RUN_STEP; i++)
		cells[i] = cell_in_run(cell, first + i, shift);
}

/* The last step overlaps the one before, which does no harm. */
static inline uint32_t step_at(uint32_t done, uint32_t count)
{
	return done + RUN_STEP <= count ? done : count - RUN_STEP;
}

VECTORISED void race_read_run(struct visit *visit, uint32_t word, uint32_t count, uint64_t cell,
			      uint32_t shift)
{
	const struct history *history = &visit->history;
	uint64_t cells[RUN_STEP];
	uint32_t done = 0;

	for (; done < count && count >= RUN_STEP; done += RUN_STEP) {
		size_t at = word + step_at(done, count);

		spread(cells, cell, at - word, shift);
		if (!read_step(history->writes + at, history->reads + at, history->other_reads + at,
			       cells, visit->limit))
			break;
	}
	for (; done < count; done++)
		race_read(visit, word + done, cell_in_run(cell, done, shift));
}

/* Whether any of a run's @earlier cells must be looked at. It has at least RUN_STEP. */
static ALWAYS_INLINE bool has_recent(const uint64_t *earlier, uint32_t count, uint64_t cell,
				     uint32_t shift, uint64_t limit)
{
	uint64_t cells[RUN_STEP], is_recent = 0;

	for (uint32_t done = 0; done < count; done += RUN_STEP) {
		size_t at = step_at(done, count);

		spread(cells, cell, at, shift);
		for (size_t i = 0; i < RUN_STEP; i++)
			is_recent |= all_if_recent_and_foreign(earlier[at + i], cells[i], limit);
	}
	return is_recent;
}

VECTORISED bool race_store_run(struct visit *visit, uint32_t word, uint32_t count, uint64_t cell,
			       uint32_t shift, const uint32_t *values)
{
	const struct history *history = &visit->history;

	if (count < RUN_STEP ||
	    has_recent(history->writes + word, count, cell, shift, visit->limit))
		return false;
	if (!values) {
		race_read_run(visit, word, count, cell, shift);
		return true;
	}
	if (has_recent(history->reads + word, count, cell, shift, visit->limit) ||
	    has_recent(history->other_reads + word, count, cell, shift, visit->limit))
		return false;
	for (uint32_t done = 0; done < count; done += RUN_STEP)
		spread(history->writes + word + step_at(done, count), cell, step_at(done, count),
		       shift);
	memcpy(history->values + word, values, count * sizeof(*values));
	return true;
}
