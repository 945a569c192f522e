// SPDX-License-Identifier: MIT
/* The start and the end of a launch. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/check/checker.h"
#include "model/engines/context.h"

/* Measured: sizes and addresses that are multiples of these work. Assumed: others do not. */
#define SHARED_WINDOW_ALIGN_BYTES (1ull << 32)
#define POOL_WARP_UNIT 0x200
#define POOL_TPC_UNIT 0x8000

static bool check_window(struct context *context, const char *name, uint64_t va,
			 uint64_t size_bytes, uint64_t align_bytes)
{
	const char *problem = NULL;

	if (!va)
		problem = "was never set";
	else if (va % align_bytes)
		problem = "is misaligned";
	else if (model_mmu_is_mapped(context->mmu, va) ||
		 model_mmu_is_mapped(context->mmu, va + size_bytes - 1))
		problem = "hides mapped memory";
	return !problem || raise_fault(&context->fault, MODEL_FAULT_WINDOW,
				       "the %s window, at 0x%" PRIx64 ", %s", name, va, problem);
}

static bool check_windows(struct context *context, const struct grid *grid)
{
	uint64_t shared_va = grid->state.shared_window_va, local_va = grid->state.local_window_va;
	uint64_t shared_bytes = sass_shared_window_bytes(&grid->qmd.launch);

	return check_window(context, "shared", shared_va, shared_bytes,
			    SHARED_WINDOW_ALIGN_BYTES) &&
	       check_window(context, "local", local_va, SASS_WINDOW_BYTES, SASS_WINDOW_BYTES) &&
	       (local_va - shared_va >= shared_bytes ||
		raise_fault(&context->fault, MODEL_FAULT_WINDOW, "both windows are at 0x%" PRIx64,
			    local_va));
}

/*
 * The card may use any warp slot, so a pool must cover them all however small the grid is. Measured
 * on an H200: it need not be mapped before a launch has local memory.
 */
static bool check_pool_is_mapped(struct context *context, const struct grid *grid)
{
	uint64_t va = grid->state.pool_va;

	if (!grid->pool_bytes || (model_mmu_is_mapped(context->mmu, va) &&
				  model_mmu_is_mapped(context->mmu, va + grid->pool_bytes - 1)))
		return true;
	return raise_fault(&context->fault, MODEL_FAULT_LOCAL_POOL,
			   "its 0x%" PRIx64 " bytes at 0x%" PRIx64 " are not all mapped",
			   grid->pool_bytes, va);
}

static bool attach_pool(struct context *context, struct grid *grid)
{
	const struct launch_state *state = &grid->state;
	uint32_t warps_per_tpc = context->spec->sm.warps * MODEL_SMS_PER_TPC;
	uint64_t thread_bytes = grid->qmd.launch.local_bytes;
	uint64_t needed_bytes =
		round_up_to(thread_bytes * SASS_WARP_THREADS, POOL_WARP_UNIT) * warps_per_tpc;

	if (!thread_bytes)
		return true;
	if (state->pool_bytes_per_tpc < needed_bytes)
		return raise_fault(&context->fault, MODEL_FAULT_LOCAL_POOL,
				   "it has 0x%" PRIx64 " bytes a TPC, and %" PRIu64
				   " bytes a thread need 0x%" PRIx64,
				   state->pool_bytes_per_tpc, thread_bytes, needed_bytes);
	if ((state->pool_va | state->pool_bytes_per_tpc) % POOL_TPC_UNIT)
		return raise_fault(&context->fault, MODEL_FAULT_LOCAL_POOL,
				   "its address or its size is no multiple of 0x%x", POOL_TPC_UNIT);
	if (state->pool_max_sms < context->sm_count)
		return raise_fault(&context->fault, MODEL_FAULT_LOCAL_POOL,
				   "it is for %u SMs, and there are %u", state->pool_max_sms,
				   context->sm_count);
	grid->pool_bytes_per_warp =
		state->pool_bytes_per_tpc / warps_per_tpc / POOL_WARP_UNIT * POOL_WARP_UNIT;
	grid->pool_bytes_per_sm = grid->pool_bytes_per_warp * context->spec->sm.warps;
	grid->pool_bytes = state->pool_bytes_per_tpc * model_tpc_count(context->sm_count);
	return check_pool_is_mapped(context, grid);
}

static bool read_descriptor(struct context *context, uint64_t va, uint32_t words_out[QMD_WORDS])
{
	return model_mmu_read(context->mmu, va, "descriptor fetch", words_out,
			      model_qmd_bytes(context->spec));
}

/* Assumed: the scheduler keeps descriptors by address until they are invalidated. */
bool model_descriptor_fetch(struct context *context, uint64_t va, uint32_t words_out[QMD_WORDS])
{
	return read_descriptor(context, va, words_out) &&
	       (model_cache_read(&context->compute.caches[CACHE_DESCRIPTOR], va, words_out,
				 model_qmd_bytes(context->spec), CACHE_ANY_TIME) ||
		raise_fault(&context->fault, MODEL_FAULT_STALE_DESCRIPTOR,
			    "0x%" PRIx64 " changed with no invalidation of the scheduler's cache",
			    va));
}

void model_descriptor_forget(struct context *context, uint64_t va)
{
	model_cache_invalidate_range(&context->compute.caches[CACHE_DESCRIPTOR], va,
				     model_qmd_bytes(context->spec));
}

static bool check_unchanged(struct context *context, uint64_t va, const uint32_t words[QMD_WORDS],
			    const char *when)
{
	uint32_t now[QMD_WORDS];

	return read_descriptor(context, va, now) &&
	       (!memcmp(now, words, model_qmd_bytes(context->spec)) ||
		raise_fault(&context->fault, MODEL_FAULT_STALE_DESCRIPTOR,
			    "0x%" PRIx64 " was overwritten %s", va, when));
}

/* Assumed: a dependent with the prefetch bit is read when its predecessor is scheduled. */
static bool prefetch_dependents(struct context *context, struct grid *grid)
{
	for (uint32_t i = 0; i < QMD_DEPENDENTS; i++) {
		const struct qmd_dependent *dependent = &grid->qmd.dependents[i];

		if (dependent->enabled && dependent->prefetch &&
		    !read_descriptor(context, dependent->va, grid->prefetched[i]))
			return false;
	}
	return true;
}

static bool check_prefetch(struct context *context, uint64_t va, uint32_t size_bytes,
			   const char *what)
{
	return !size_bytes ||
	       (model_mmu_is_mapped(context->mmu, va) &&
		model_mmu_is_mapped(context->mmu, va + size_bytes - 1)) ||
	       raise_fault(&context->fault, MODEL_FAULT_PREFETCH,
			   "the %u bytes of %s at 0x%" PRIx64 " are not all mapped", size_bytes,
			   what, va);
}

/* Assumed: a prefetch faults like any read, and follows the launch's own invalidations. */
static bool check_prefetches(struct context *context, const struct qmd *qmd)
{
	for (const struct qmd_bank *bank = qmd->banks; bank < qmd->banks + QMD_BANKS; bank++)
		if (bank->prefetch &&
		    !check_prefetch(context, bank->va, bank->size_bytes, "constants"))
			return false;
	return check_prefetch(context, qmd->code_prefetch_va, qmd->code_prefetch_bytes, "code");
}

static bool begin_check(struct context *context, struct grid *grid)
{
	struct sass_launch *launch = &grid->qmd.launch;
	struct check_shape shape = { launch->program_va };

	memcpy(shape.grid, launch->grid, sizeof(shape.grid));
	memcpy(shape.block, launch->block, sizeof(shape.block));
	memcpy(shape.cluster, grid->qmd.cluster, sizeof(shape.cluster));
	return !context->checker ||
	       check_grid_begin(context->checker, grid->state.descriptor_va, &shape,
				&launch->check) ||
	       raise_fault(&context->fault, MODEL_FAULT_HOST_MEMORY, "for a grid's check");
}

static void end_check(struct grid *grid)
{
	check_grid_end(grid->qmd.launch.check);
	grid->qmd.launch.check = NULL;
}

static bool create_interpreter(struct context *context, struct grid *grid)
{
	struct sass_launch *launch = &grid->qmd.launch;
	int ret;

	launch->ops = &model_sm_ops;
	launch->sm_version = context->spec->sm_version;
	launch->sm_warps = context->spec->sm.warps;
	launch->shared_window_va = grid->state.shared_window_va;
	launch->local_window_va = grid->state.local_window_va;
	launch->sm_count = context->sm_count;
	ret = sass_grid_create(launch, &grid->sass);
	if (ret == -ENOMEM)
		return raise_fault(&context->fault, MODEL_FAULT_HOST_MEMORY, "for a grid's code");
	return !ret || raise_fault(&context->fault, MODEL_FAULT_LAUNCH_LIMIT,
				   "%u bytes of local memory a thread", launch->local_bytes);
}

/* Assumed: a bank's own bit invalidates just that bank's addresses. */
static void invalidate_caches(struct cache *caches, const struct qmd *qmd)
{
	if (qmd->invalidate_data)
		model_cache_invalidate(&caches[CACHE_DATA]);
	if (qmd->invalidate_instructions)
		model_cache_invalidate(&caches[CACHE_INSTRUCTION]);
	if (qmd->invalidate_constants)
		model_cache_invalidate(&caches[CACHE_CONSTANT]);
	if (qmd->invalidate_headers)
		model_cache_invalidate(&caches[CACHE_TEXTURE_HEADER]);
	if (qmd->invalidate_samplers)
		model_cache_invalidate(&caches[CACHE_SAMPLER]);
	for (const struct qmd_bank *bank = qmd->banks; bank < qmd->banks + QMD_BANKS; bank++)
		if (bank->invalidate)
			model_cache_invalidate_range(&caches[CACHE_CONSTANT], bank->va,
						     bank->size_bytes);
}

/* Assumed: a grid that starts early keeps what it prefetched, whatever its primary then writes. */
static bool prefetch_bank(struct context *context, const struct qmd_bank *bank)
{
	uint8_t line[CACHE_LINE_BYTES];

	for (uint32_t done = 0; done < bank->size_bytes; done += sizeof(line)) {
		uint32_t size_bytes = smaller(bank->size_bytes - done, sizeof(line));

		if (!model_mmu_read(context->mmu, bank->va + done, "constant prefetch", line,
				    size_bytes))
			return false;
		model_cache_read(&context->compute.caches[CACHE_CONSTANT], bank->va + done, line,
				 size_bytes, 0);
	}
	return true;
}

static bool prepare_caches(struct context *context, struct grid *grid)
{
	struct cache *caches = context->compute.caches;
	const struct qmd *qmd = &grid->qmd;

	invalidate_caches(caches, qmd);
	grid->data_cache_time = caches[CACHE_DATA].now++;
	for (const struct qmd_bank *bank = qmd->banks; bank < qmd->banks + QMD_BANKS; bank++)
		if (grid->primary && bank->prefetch && !prefetch_bank(context, bank))
			return false;
	return true;
}

static void name_descriptor_in_fault(struct context *context, const struct grid *grid)
{
	model_fault_append(&context->fault, " (launch descriptor 0x%" PRIx64 ")",
			   grid->state.descriptor_va);
}

static bool has_pre_exit(const struct qmd *qmd)
{
	return qmd->pre_exit_by_program || qmd->pre_exit_at_last_block;
}

static bool launch_grid(struct model_channel *channel, const struct launch_state *state,
			const struct grid *pre_exited)
{
	struct context *context = channel->context;
	struct compute *compute = &context->compute;
	struct grid *grid = calloc(1, sizeof(*grid));

	if (!grid)
		return raise_fault(&context->fault, MODEL_FAULT_HOST_MEMORY, "for a grid");
	grid->channel = channel;
	grid->state = *state;
	if (!model_descriptor_fetch(context, state->descriptor_va, grid->descriptor) ||
	    !model_qmd_decode(context->spec, grid->descriptor, &grid->qmd, &context->fault) ||
	    !model_latch_attach(context, grid, pre_exited) ||
	    !model_placement_check(context, &grid->qmd) || !check_windows(context, grid) ||
	    !attach_pool(context, grid) || !check_prefetches(context, &grid->qmd) ||
	    !prefetch_dependents(context, grid) || !prepare_caches(context, grid) ||
	    !begin_check(context, grid) || !create_interpreter(context, grid)) {
		end_check(grid);
		name_descriptor_in_fault(context, grid);
		free(grid);
		return false;
	}

	grid->awaits_pre_exit = has_pre_exit(&grid->qmd);
	grid->next = compute->grids;
	compute->grids = grid;
	compute->grid_count++;
	compute->may_place = true;
	channel->grid_count++;
	return true;
}

bool model_grid_launch(struct model_channel *channel, const struct launch_state *state)
{
	return launch_grid(channel, state, NULL);
}

/* Assumed: the card may read the descriptor, the code and the pool until the grid has ended. */
static bool check_nothing_was_taken_away(struct context *context, const struct grid *grid)
{
	return check_unchanged(context, grid->state.descriptor_va, grid->descriptor,
			       "before its grid ended") &&
	       model_mmu_translate(context->mmu, grid->qmd.launch.program_va, MMU_READ,
				   "instruction fetch", NULL) &&
	       check_pool_is_mapped(context, grid);
}

static bool run_releases(struct context *context, const struct grid *grid)
{
	if (grid->wrote_host)
		grid->channel->unflushed_writer = "kernel";
	if (grid->qmd.system_barrier)
		model_system_barrier(context);
	for (uint32_t i = 0; i < QMD_RELEASES; i++) {
		const struct qmd_release *release = &grid->qmd.releases[i];

		if (!release->enabled)
			continue;
		if (release->system_barrier)
			model_system_barrier(context);
		if (!model_semaphore_release(grid->channel, &release->semaphore))
			return false;
	}
	return true;
}

static bool launch_dependent(struct context *context, const struct grid *grid, uint32_t index)
{
	const struct qmd_dependent *dependent = &grid->qmd.dependents[index];
	struct launch_state state = grid->state;

	if (dependent->prefetch && !check_unchanged(context, dependent->va, grid->prefetched[index],
						    "after its predecessor had prefetched it"))
		return false;
	if (dependent->invalidate)
		model_descriptor_forget(context, dependent->va);
	state.descriptor_va = dependent->va;
	return launch_grid(grid->channel, &state, grid->has_ended ? NULL : grid);
}

static void launch_dependents(struct context *context, const struct grid *grid)
{
	for (uint32_t i = 0; i < QMD_DEPENDENTS && !context->fault.kind; i++)
		if (grid->qmd.dependents[i].enabled && !launch_dependent(context, grid, i))
			model_fault_append(&context->fault, " (a dependent of 0x%" PRIx64 ")",
					   grid->state.descriptor_va);
}

void model_grid_pre_exit(struct grid *grid)
{
	grid->awaits_pre_exit = false;
	launch_dependents(grid->channel->context, grid);
}

void model_grid_finish(struct grid *grid)
{
	struct context *context = grid->channel->context;

	end_check(grid);
	if (grid->qmd.auto_invalidates)
		model_descriptor_forget(context, grid->state.descriptor_va);
	if (!model_latch_check_end(context, grid) || !check_nothing_was_taken_away(context, grid) ||
	    !run_releases(context, grid))
		name_descriptor_in_fault(context, grid);
	model_latch_open(&context->compute, grid);
	/* Measured: a dependent starts after its predecessor. Assumed: after the releases too. */
	if (!has_pre_exit(&grid->qmd))
		launch_dependents(context, grid);
	model_grid_destroy(grid);
}

void model_grid_destroy(struct grid *grid)
{
	struct compute *compute = &grid->channel->context->compute;
	struct grid **link = &compute->grids;

	model_latch_open(compute, grid);
	while (*link != grid)
		link = &(*link)->next;
	*link = grid->next;
	compute->grid_count--;
	compute->started_count -= !!grid->clusters_started;
	compute->may_place = true;
	grid->channel->grid_count--;
	end_check(grid);
	sass_grid_destroy(grid->sass);
	free(grid);
}
