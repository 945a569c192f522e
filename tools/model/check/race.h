/* SPDX-License-Identifier: MIT */
/* Compares accesses with the history of their words, and adds them to it. */
#ifndef MODEL_CHECK_RACE_H
#define MODEL_CHECK_RACE_H

#include "thread.h"

/* A race that is yet to be reported. */
struct conflict {
	uint64_t address;
	uint64_t cell;
	uint64_t earlier;
	bool is_write;
	bool was_write;
};

/* One instruction's accesses, or one transfer's. */
struct visit {
	struct checker *checker;
	struct check_warp *warp; /* NULL for a transfer */
	struct step *step;
	const struct model_work *work; /* of a transfer */
	uint64_t time;
	uint32_t site_flags;
	uint32_t size_bytes;

	enum model_space space;
	struct history history;
	uint64_t base; /* the address of the history's first word */
	uint64_t limit; /* lower cells come before */

	uint64_t known_time; /* of a transfer: the last that was found to come before */
	bool saw_flag; /* a read found a word of shared memory that was set as a flag */
	bool has_conflict;
	struct conflict conflict;
};

/* Notes a conflict, unless the two are ordered or may overlap. */
void race_compare(struct visit *visit, uint32_t word, uint64_t cell, bool is_write,
		  uint64_t earlier, bool was_write);
/* Reports the conflict. No page may be locked. */
void race_report(struct visit *visit);
/*
 * A store of @value, whose bytes are where they will be in the word. @is_same if memory has them
 * already.
 */
void race_store(struct visit *visit, uint32_t word, uint64_t cell, uint32_t value, bool is_same);
/* These two take @count whole words. The thread goes up by one after each 2^@shift of them. */
void race_read_run(struct visit *visit, uint32_t word, uint32_t count, uint64_t cell,
		   uint32_t shift);
/* @values is NULL if none changes, and otherwise all do. False, with nothing done, unless simple. */
bool race_store_run(struct visit *visit, uint32_t word, uint32_t count, uint64_t cell,
		    uint32_t shift, const uint32_t *values);

static inline bool is_recent_and_foreign(uint64_t earlier, uint64_t cell, uint64_t limit)
{
	return earlier >= limit && (earlier ^ cell) & CELL_AUTHOR_BITS;
}

/* As race_compare(), but quick for an access that is old, or of the same thread. */
static inline void race_check(struct visit *visit, uint32_t word, uint64_t cell, bool is_write,
			      uint64_t earlier, bool was_write)
{
	if (is_recent_and_foreign(earlier, cell, visit->limit))
		race_compare(visit, word, cell, is_write, earlier, was_write);
}

/* These two leave the history as it is. */
static inline void race_check_read(struct visit *visit, uint32_t word, uint64_t cell)
{
	race_check(visit, word, cell, false, visit->history.writes[word], true);
}

static inline void race_check_against_reads(struct visit *visit, uint32_t word, uint64_t cell)
{
	race_check(visit, word, cell, true, visit->history.reads[word], false);
	race_check(visit, word, cell, true, visit->history.other_reads[word], false);
}

static inline void race_add_read(const struct visit *visit, uint32_t word, uint64_t cell)
{
	uint64_t read = visit->history.reads[word];

	if (is_recent_and_foreign(read, cell, visit->limit))
		visit->history.other_reads[word] = read;
	visit->history.reads[word] = cell;
}

static inline void race_read(struct visit *visit, uint32_t word, uint64_t cell)
{
	race_check_read(visit, word, cell);
	race_add_read(visit, word, cell);
}

/* A write whose value is not known. */
void race_write(struct visit *visit, uint32_t word, uint64_t cell);

static inline void race_end(struct visit *visit)
{
	if (visit->has_conflict)
		race_report(visit);
}

#endif /* MODEL_CHECK_RACE_H */
