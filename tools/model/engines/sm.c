// SPDX-License-Identifier: MIT
/* How a running block reaches memory: through the caches, the MMU and the local memory pool. */
#include <string.h>

#include "model/engines/context.h"
#include "model/engines/guard.h"

/* Assumed: how far beyond an instruction the card fetches. */
#define PREFETCH_BYTES 2048

/* Documented by Mesa (nvk_descriptor_types.h). */
#define HANDLE_HEADER FIELD(19, 0)
#define HANDLE_SAMPLER FIELD(31, 20)

_Static_assert(SASS_PAGE_BYTES == MODEL_PAGE_BYTES, "a translation must last for a page");

static bool check_instruction(struct core *core, uint64_t va, uint64_t words_out[2])
{
	struct context *context = core->context;
	uint64_t ahead_va = va + PREFETCH_BYTES;

	if (!model_mmu_read(context->mmu, va, "instruction fetch", words_out,
			    SASS_INSTRUCTION_BYTES))
		return false;
	if (!model_mmu_is_mapped(context->mmu, ahead_va))
		return raise_fault(&core->fault, MODEL_FAULT_PREFETCH,
				   "0x%" PRIx64 ", %u bytes after the code, is not mapped",
				   ahead_va, PREFETCH_BYTES);
	return model_cache_read(&context->compute.caches[CACHE_INSTRUCTION], va, words_out,
				SASS_INSTRUCTION_BYTES, CACHE_ANY_TIME) ||
	       raise_fault(&core->fault, MODEL_FAULT_STALE_INSTRUCTION,
			   "the code at 0x%" PRIx64 " changed with no invalidation", va);
}

static bool read_instruction(void *opaque, uint64_t va, uint64_t words_out[2])
{
	struct core *core = ((struct block *)opaque)->cluster->core;
	bool ok;

	model_core_lock(core);
	ok = check_instruction(core, va, words_out);
	model_core_unlock(core);
	return ok;
}

__attribute__((noinline)) static bool
check_constant(struct core *core, uint32_t bank, uint32_t offset, struct core_constant *constant)
{
	struct context *context = core->context;
	bool ok;

	model_core_lock(core);
	ok = model_mmu_read(context->mmu, constant->va, "constant read", &constant->value,
			    constant->size_bytes) &&
	     (model_cache_read(&context->compute.caches[CACHE_CONSTANT], constant->va,
			       &constant->value, constant->size_bytes, CACHE_ANY_TIME) ||
	      raise_fault(&core->fault, MODEL_FAULT_STALE_CONSTANT,
			  "c[%u][0x%x], at 0x%" PRIx64 ", changed with no invalidation", bank,
			  offset, constant->va));
	model_core_unlock(core);
	return ok;
}

static bool read_constant(void *opaque, uint32_t bank, uint32_t offset, uint32_t size_bytes,
			  void *value_out)
{
	const struct cluster *cluster = ((struct block *)opaque)->cluster;
	const struct qmd_bank *banks = cluster->grid->qmd.banks;
	struct core *core = cluster->core;
	uint64_t turn = core->context->compute.cores.turn, va;
	struct core_constant *known;

	if (bank >= QMD_BANKS || (uint64_t)offset + size_bytes > banks[bank].size_bytes)
		return false;
	va = banks[bank].va + offset;
	known = &core->constants[va / sizeof(uint32_t) % CORE_CONSTANTS];
	if (known->va != va || known->turn != turn || known->size_bytes < size_bytes) {
		*known = (struct core_constant){ .va = va, .size_bytes = size_bytes };
		if (!check_constant(core, bank, offset, known))
			return false;
		known->turn = turn;
	}
	/* With a constant size, the copy is one instruction. */
	if (size_bytes == sizeof(uint32_t))
		memcpy(value_out, &known->value, sizeof(uint32_t));
	else if (size_bytes == sizeof(uint64_t))
		memcpy(value_out, &known->value, sizeof(uint64_t));
	else
		memcpy(value_out, &known->value, size_bytes);
	return true;
}

static const char *const entry_names[] = {
	[SASS_HEADER_POOL] = "texture header",
	[SASS_SAMPLER_POOL] = "sampler",
};

static bool check_pool_entry(struct core *core, enum sass_pool kind, struct core_pool_entry *entry)
{
	struct context *context = core->context;
	enum cache_kind cache = kind == SASS_HEADER_POOL ? CACHE_TEXTURE_HEADER : CACHE_SAMPLER;
	bool ok;

	model_core_lock(core);
	ok = model_mmu_read(context->mmu, entry->va,
			    kind == SASS_HEADER_POOL ? "texture header fetch" : "sampler fetch",
			    entry->words, sizeof(entry->words)) &&
	     (model_cache_read(&context->compute.caches[cache], entry->va, entry->words,
			       sizeof(entry->words), CACHE_ANY_TIME) ||
	      raise_fault(&core->fault, MODEL_FAULT_STALE_TEXTURE,
			  "the %s at 0x%" PRIx64 " changed with no invalidation", entry_names[kind],
			  entry->va));
	model_core_unlock(core);
	return ok;
}

static const char *pool_problem(const struct grid *grid, const struct texture_pool *pool,
				uint32_t index)
{
	if (!pool->va)
		return "was never set";
	if (pool->va % SASS_POOL_ENTRY_BYTES)
		return "is misaligned";
	/* Measured: CUDA sets it on a GH100. Older classes have no method to change it from 0. */
	if (grid->state.header_version != grid->channel->context->spec->texture_header_version)
		return "is not set to header version 1";
	return index > pool->max_index ? "ends before it" : NULL;
}

static bool read_pool(void *opaque, enum sass_pool kind, uint32_t handle,
		      uint32_t words_out[SASS_POOL_ENTRY_WORDS])
{
	const struct cluster *cluster = ((struct block *)opaque)->cluster;
	const struct grid *grid = cluster->grid;
	bool is_header = kind == SASS_HEADER_POOL;
	const struct texture_pool *pool = is_header ? &grid->state.headers : &grid->state.samplers;
	uint32_t index =
		field_get(handle, is_header || grid->qmd.sampler_follows_header ? HANDLE_HEADER :
										  HANDLE_SAMPLER);
	const char *problem = pool_problem(grid, pool, index);
	struct core *core = cluster->core;
	struct core_pool_entry *known = &core->pool_entries[kind][index % CORE_POOL_ENTRIES];
	uint64_t va = pool->va + (uint64_t)index * SASS_POOL_ENTRY_BYTES;
	uint64_t turn = core->context->compute.cores.turn;

	if (problem)
		return raise_fault(&core->fault, MODEL_FAULT_TEXTURE_POOL,
				   "the pool of %s %u, at 0x%" PRIx64 ", %s", entry_names[kind],
				   index, pool->va, problem);
	if (known->va != va || known->turn != turn) {
		*known = (struct core_pool_entry){ .va = va };
		if (!check_pool_entry(core, kind, known))
			return false;
		known->turn = turn;
	}
	memcpy(words_out, known->words, sizeof(known->words));
	return true;
}

/* Measured on an H200: a map can outlive a launch. Assumed: it lies in the cache of constants. */
static bool is_map_fresh(void *opaque, uint64_t va, const void *map)
{
	struct core *core = ((struct block *)opaque)->cluster->core;
	bool ok;

	model_core_lock(core);
	ok = model_cache_read(&core->context->compute.caches[CACHE_CONSTANT], va, map,
			      SASS_MAP_BYTES, CACHE_ANY_TIME);
	model_core_unlock(core);
	return ok ||
	       raise_fault(&core->fault, MODEL_FAULT_STALE_CONSTANT,
			   "the tensor map at 0x%" PRIx64 " changed with no fence.proxy.tensormap",
			   va);
}

static void forget_map(void *opaque, uint64_t va)
{
	struct core *core = ((struct block *)opaque)->cluster->core;

	model_core_lock(core);
	model_cache_invalidate_range(&core->context->compute.caches[CACHE_CONSTANT], va,
				     SASS_MAP_BYTES);
	model_core_unlock(core);
}

static bool *stored_flag(struct grid *grid, uint64_t va)
{
	return &grid->stored_pages[va / MODEL_PAGE_BYTES % COUNT_OF(grid->stored_pages)];
}

/*
 * Measured: a kernel can read what the data cache held before its launch. The size of the load is
 * not known here, so this looks at one word; in host memory, whose next byte may be another
 * thread's, at one byte.
 */
static bool check_load(const struct cluster *cluster, uint64_t va, const uint8_t *cpu, bool is_host)
{
	uint32_t size_bytes = is_host || va % sizeof(uint32_t) ? 1 : sizeof(uint32_t);
	uint32_t value = size_bytes == 1 ? __atomic_load_n(cpu, __ATOMIC_ACQUIRE) :
					   __atomic_load_n((const uint32_t *)cpu, __ATOMIC_ACQUIRE);
	struct core *core = cluster->core;

	if (model_cache_read(core->data_cache, va, &value, size_bytes,
			     cluster->grid->data_cache_time))
		return true;
	/*
	 * A kernel sees its own stores. They are tracked by page, since other lanes may store
	 * anywhere in it.
	 */
	if (__atomic_load_n(stored_flag(cluster->grid, va), __ATOMIC_RELAXED))
		return true;
	return raise_fault(
		&core->fault, MODEL_FAULT_STALE_DATA,
		"0x%" PRIx64 " changed since an earlier kernel read it, %s", va,
		cluster->grid->qmd.waits_on.is_valid ?
			"and no wait on this launch's latch invalidated the data caches" :
			"and this launch did not invalidate the data caches");
}

static inline void note_store(struct block *block, uint64_t va, enum sass_access access,
			      bool is_host)
{
	bool *stored = stored_flag(block->cluster->grid, va);

	if (!__atomic_load_n(stored, __ATOMIC_RELAXED))
		__atomic_store_n(stored, true, __ATOMIC_SEQ_CST);
	block->wrote_host |= is_host;
	if (access == SASS_ATOMIC)
		block->counter_va = is_host ? 0 : va;
}

static void note_read(struct block *block, uint64_t va)
{
	block->cluster->read_kinds |= va == block->counter_va ? READ_OF_COUNTER : READ_OF_OTHER;
}

__attribute__((noinline)) static void *translate_fully(void *opaque, uint64_t va,
						       enum sass_access access, bool *guarded_out)
{
	static const char *const names[] = {
		[SASS_READ] = "kernel read",
		[SASS_WRITE] = "kernel write",
		[SASS_ATOMIC] = "kernel atomic",
		[SASS_STRONG_READ] = "kernel read",
	};
	static const enum mmu_access kinds[] = {
		[SASS_READ] = MMU_READ,
		[SASS_WRITE] = MMU_WRITE,
		[SASS_ATOMIC] = MMU_ATOMIC,
		[SASS_STRONG_READ] = MMU_READ,
	};
	struct block *block = opaque;
	struct grid *grid = block->cluster->grid;
	struct core *core = block->cluster->core;
	const struct core_page *page = core_page_slot(core, va);
	bool is_local = va - grid->state.pool_va < grid->pool_bytes;
	uint64_t offset = va % MODEL_PAGE_BYTES;

	if (!core_page_serves(page, va, core->context->mmu->epoch, kinds[access]) &&
	    !model_core_find_page(core, va, kinds[access],
				  is_local ? "local memory access" : names[access]))
		return NULL;
	*guarded_out = page->guards && !is_local;
	if (kinds[access] == MMU_READ)
		note_read(block, va);
	if (is_local || access == SASS_STRONG_READ)
		return page->cpu + offset;
	if (access != SASS_READ)
		note_store(block, va, access, page->is_host);
	else if (!check_load(block->cluster, va, page->cpu + offset, page->is_host))
		return NULL;
	return page->cpu + offset;
}

/* Most accesses are plain ones to VRAM, through a translation that the core has. */
static void *translate(void *opaque, uint64_t va, enum sass_access access, bool *guarded_out)
{
	struct block *block = opaque;
	const struct grid *grid = block->cluster->grid;
	struct core *core = block->cluster->core;
	const struct core_page *page = core_page_slot(core, va);
	uint64_t epoch = core->context->mmu->epoch;
	uint8_t *cpu;

	if (!core_page_serves(page, va, epoch, access == SASS_READ ? MMU_READ : MMU_WRITE) ||
	    page->is_host || va % sizeof(uint32_t) || va - grid->state.pool_va < grid->pool_bytes)
		return translate_fully(opaque, va, access, guarded_out);
	cpu = page->cpu + va % MODEL_PAGE_BYTES;
	if (access == SASS_WRITE)
		note_store(block, va, access, false);
	else if (access == SASS_READ &&
		 cache_take_word(core->data_cache, va,
				 __atomic_load_n((uint32_t *)cpu, __ATOMIC_ACQUIRE)))
		note_read(block, va);
	else
		return translate_fully(opaque, va, access, guarded_out);
	*guarded_out = page->guards;
	return cpu;
}

/* It follows translate(), so the page is still in its slot. */
static bool is_forbidden(void *opaque, uint64_t va, uint32_t size_bytes)
{
	struct core *core = ((struct block *)opaque)->cluster->core;

	return model_guards_overlap(core_page_slot(core, va)->guards, va, va + size_bytes);
}

/* Assumed: the pool is cut by SM, then by warp slot, and a warp's lanes alternate word by word. */
static uint64_t local_address(void *opaque, uint32_t thread, uint32_t offset)
{
	const struct block *block = opaque;
	const struct grid *grid = block->cluster->grid;
	uint64_t warp_slot = block->warp_slots[thread / SASS_WARP_THREADS];

	return grid->state.pool_va + block->sm_id * grid->pool_bytes_per_sm +
	       warp_slot * grid->pool_bytes_per_warp + (uint64_t)offset * SASS_WARP_THREADS +
	       thread % SASS_WARP_THREADS * sizeof(uint32_t);
}

/* Lenient: one thread's barrier counts for its whole block. */
static void memory_barrier(void *opaque, enum sass_scope scope)
{
	struct block *block = opaque;

	if (scope == SASS_SCOPE_SYSTEM)
		block->wrote_host = false;
}

static bool acquire_latch(void *opaque)
{
	const struct cluster *cluster = ((struct block *)opaque)->cluster;

	return model_latch_acquire(cluster->core, cluster->grid);
}

static bool pauses_at_pre_exit(void *opaque)
{
	return ((struct block *)opaque)->cluster->pauses_at_pre_exit;
}

static uint64_t time_ns(void *opaque)
{
	return gpu_time_ns();
}

const struct sass_ops model_sm_ops = {
	.fetch = read_instruction,
	.read_constant = read_constant,
	.translate = translate,
	.local_address = local_address,
	.memory_barrier = memory_barrier,
	.time_ns = time_ns,
	.is_forbidden = is_forbidden,
	.read_pool = read_pool,
	.is_map_fresh = is_map_fresh,
	.forget_map = forget_map,
	.acquire_latch = acquire_latch,
	.pauses_at_pre_exit = pauses_at_pre_exit,
};
