// SPDX-License-Identifier: MIT
/* A launch, and the instructions that its blocks have decoded so far. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static const uint32_t zeros[MAX_OPERAND_WORDS * LANES] VECTOR_ALIGNED;

static void number_threads(struct sass_grid *grid)
{
	uint32_t id[3] = { 0 };

	for (uint32_t thread = 0; thread < grid->block_threads; thread++) {
		for (int axis = 0; axis < 3; axis++)
			grid->thread_ids[axis][thread] = id[axis];
		for (int axis = 0; axis < 3 && ++id[axis] == grid->launch.block[axis]; axis++)
			id[axis] = 0;
	}
}

int sass_grid_create(const struct sass_launch *launch, struct sass_grid **grid_out)
{
	enum isa isa = sass_isa_of(launch->sm_version);
	struct sass_grid *grid;
	uint64_t threads = 1;

	for (int axis = 0; axis < 3; axis++) {
		threads *= launch->block[axis];
		if (!threads || threads > SASS_MAX_BLOCK_THREADS)
			return -EINVAL;
	}
	if (!isa || launch->register_count > RZ || launch->barrier_count > SASS_MAX_BARRIERS ||
	    launch->cluster_blocks > SASS_MAX_CLUSTER_BLOCKS ||
	    launch->shared_bytes > SASS_WINDOW_BYTES || launch->local_bytes > SASS_WINDOW_BYTES)
		return -EINVAL;

	grid = calloc(1, sizeof(*grid));
	if (!grid)
		return -ENOMEM;
	grid->launch = *launch;
	grid->isa = isa;
	grid->block_threads = threads;
	number_threads(grid);
	*grid_out = grid;
	return 0;
}

void sass_grid_destroy(struct sass_grid *grid)
{
	if (!grid)
		return;
	for (int i = 0; i < CACHE_BUCKETS; i++) {
		while (grid->cache[i]) {
			struct cached_insn *cached = grid->cache[i];

			grid->cache[i] = cached->next;
			free(cached);
		}
	}
	free(grid);
}

static bool fetch_and_decode(struct step *s, struct insn *insn)
{
	const struct sass_launch *launch = s->block->launch;
	uint32_t lane = first_lane(s->warp->running.lanes);
	uint64_t words[2];
	char why[160];
	int kind;

	if (s->pc % SASS_INSTRUCTION_BYTES ||
	    !launch->ops->fetch(s->block->place.context, s->pc, words)) {
		sass_raise(s, SASS_FAULT_FETCH, lane, s->pc, "no instruction can be fetched");
		return false;
	}
	kind = sass_decode(s->block->grid->isa, words, s->warp->register_count, insn, why,
			   sizeof(why));
	if (kind)
		sass_raise(s, kind, lane, 0, "%s", why);
	else
		insn->watch = launch->check ? sass_check_watch(s->block->grid, insn, s->pc) : 0;
	return !kind;
}

static size_t immediate_bytes(const struct insn *insn)
{
	for (int name = OPERAND_A; name <= OPERAND_C; name++)
		if (insn->operands[name].file == FILE_IMMEDIATE)
			return VECTOR_BYTES + sizeof(uint32_t) * LANES * insn->operands[name].words;
	return 0;
}

/* An immediate is its operand's highest word, and has no modifiers. */
static const uint32_t *spread_immediate(const struct operand *operand, void *room)
{
	uint32_t *values = vector_align(room), high = (operand->words - 1) * LANES;

	memset(values, 0, high * sizeof(*values));
	for (int lane = 0; lane < LANES; lane++)
		values[high + lane] = operand->value;
	return values;
}

static void place_operand(struct cached_insn *cached, enum operand_name name)
{
	const struct operand *operand = &cached->insn.operands[name];
	bool needs_work = has_modifiers(operand);

	if (operand->file == FILE_REGISTER) {
		cached->places[name] = sizeof(uint32_t) * LANES * operand->value;
		cached->register_masks[name] = UINTPTR_MAX;
	} else if (operand->file == FILE_IMMEDIATE) {
		cached->places[name] = (uintptr_t)spread_immediate(operand, cached + 1);
	} else if (name != OPERAND_D) {
		cached->places[name] = (uintptr_t)zeros;
		needs_work |= operand->file != FILE_ZERO &&
			      !(name == OPERAND_C && cached->insn.row->flags & ROW_READS_OWN_C);
	}
	cached->to_prepare |= needs_work << name;
}

/* Works out once what every execution needs. Returns NULL if host memory is exhausted. */
static struct cached_insn *make_cached(const struct insn *insn, uint64_t va)
{
	struct cached_insn *cached = malloc(sizeof(*cached) + immediate_bytes(insn));
	const struct operand *b = &insn->operands[OPERAND_B];
	unsigned int guard = get(insn, F_GUARD);

	if (!cached)
		return NULL;
	*cached = (struct cached_insn){
		.va = va,
		.run = insn->row->run,
		.guard = (insn->uniform ? UNIFORM_PREDICATES : 0) + guard % PREDICATE_NOT,
		.guard_flip = guard & PREDICATE_NOT ? ALL_LANES : 0,
		.insn = *insn,
	};
	if (insn->row->specialise)
		cached->run = insn->row->specialise(&cached->insn);
	if (insn->watch)
		cached->run = sass_check_run;
	for (int name = OPERAND_D; name <= OPERAND_C; name++)
		place_operand(cached, name);
	if (cached->to_prepare == BIT(OPERAND_B) && b->file == FILE_UNIFORM && b->words == 1 &&
	    !has_modifiers(b))
		cached->to_prepare = UNIFORM_B_ALONE;
	return cached;
}

static struct cached_insn **bucket_of(struct sass_grid *grid, uint64_t va)
{
	return &grid->cache[va / SASS_INSTRUCTION_BYTES % CACHE_BUCKETS];
}

static bool has_decoded(struct sass_grid *grid, uint64_t va, const char *name)
{
	const struct cached_insn *cached = __atomic_load_n(bucket_of(grid, va), __ATOMIC_ACQUIRE);

	while (cached && cached->va != va)
		cached = cached->next;
	return cached && !strcmp(cached->insn.row->name, name);
}

uint64_t sass_kernel_va(struct sass_grid *grid)
{
	uint64_t start_va = grid->launch.program_va, va = start_va;
	bool uses_latch = false;

	for (;; va += SASS_INSTRUCTION_BYTES) {
		if (has_decoded(grid, va, "ACQBULK") || has_decoded(grid, va, "PREEXIT"))
			uses_latch = true;
		else if (!has_decoded(grid, va, "NOP"))
			return uses_latch ? va - (va - start_va) % SASS_PROGRAM_ALIGN_BYTES :
					    start_va;
	}
}

struct cached_insn *sass_fetch(struct step *s)
{
	struct cached_insn **bucket = bucket_of(s->block->grid, s->pc);
	struct cached_insn *cached;
	struct insn insn;

	for (cached = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); cached; cached = cached->next)
		if (is_usable(cached, s->warp, s->pc))
			return cached;

	s->insn = NULL; /* a fault in the fetch belongs to no instruction */
	if (!fetch_and_decode(s, &insn))
		return NULL;
	cached = make_cached(&insn, s->pc);
	if (!cached) {
		sass_raise(s, SASS_FAULT_FETCH, first_lane(s->warp->running.lanes), s->pc,
			   "the host has no memory left for an instruction");
		return NULL;
	}
	/* Two threads may both add it, which does no harm. */
	while (!__atomic_compare_exchange_n(bucket, &cached->next, cached, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
	return cached;
}
