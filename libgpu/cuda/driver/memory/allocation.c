// SPDX-License-Identifier: MIT
/* The allocations of all contexts, by address. No two contexts use the same addresses. */
#include <search.h>
#include <stdlib.h>

#include "cuda/driver/memory/advice.h"
#include "cuda/driver/memory/memory.h"

#define RECENT_COUNT 4

struct record {
	struct allocation allocation;
	struct list link; /* in its context's */
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *tree;
static struct list contexts = { &contexts, &contexts };
static uint64_t last_id;
/* Rises, under the lock, when a record changes or ends. */
static _Atomic uint64_t generation;

/* Copies of the records that a thread met last, which it reads with no lock. */
static __thread struct recent {
	uint64_t generation;
	unsigned int count;
	struct allocation allocations[RECENT_COUNT];
} recent;

atomic_bool has_managed_variables;

/* Ranges that overlap compare as equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct allocation *a = left, *b = right;

	if (a->address < b->address)
		return -(b->address - a->address >= a->size_bytes);
	return a->address - b->address >= b->size_bytes;
}

static struct record *find_record(uint64_t address)
{
	struct record **found = tfind(&(struct allocation){ address, 1 }, &tree, compare_ranges);

	return found ? *found : NULL;
}

/* These two need the lock. */
static void remember(const struct record *record)
{
	struct recent *own = &recent;

	if (own->generation != generation)
		own->count = 0;
	own->generation = generation;
	own->allocations[own->count++ % RECENT_COUNT] = record->allocation;
}

static void outdate_copies(void)
{
	atomic_store_explicit(&generation, generation + 1, memory_order_release);
}

static bool recall(uint64_t address, struct allocation *allocation_out)
{
	const struct recent *own = &recent;
	unsigned int count = own->generation == generation ? min_u64(own->count, RECENT_COUNT) : 0;

	for (const struct allocation *next = own->allocations; count--; next++) {
		if (address - next->address < next->size_bytes) {
			*allocation_out = *next;
			return true;
		}
	}
	return false;
}

static void remove_record(struct record *record, struct allocation *allocation_out)
{
	*allocation_out = record->allocation;
	outdate_copies();
	pool_release(allocation_out);
	if (allocation_out->kind == GPU_MEMORY_MANAGED)
		advice_forget(
			(struct span){ allocation_out->address,
				       allocation_out->address + allocation_out->size_bytes });
	tdelete(record, &tree, compare_ranges);
	list_remove(&record->link);
	free(record);
}

cu_result allocation_add(const struct allocation *allocation)
{
	struct record *record = malloc(sizeof(*record)), **found;
	struct context_memory *memory = allocation->context->memory;
	cu_result ret;

	if (!record)
		return CUDA_ERROR_OUT_OF_MEMORY;
	record->allocation = *allocation;

	pthread_rwlock_wrlock(&lock);
	record->allocation.id = ++last_id;
	found = tsearch(record, &tree, compare_ranges);
	ret = require_memory(found);
	if (!ret && *found != record)
		ret = CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
	if (ret) {
		free(record);
	} else {
		list_append(allocation->pool ? &memory->pooled : &memory->others, &record->link);
		remember(record);
	}
	pthread_rwlock_unlock(&lock);
	return ret;
}

bool allocation_take(uint64_t address, enum gpu_memory_kind kind, struct allocation *allocation_out)
{
	struct record *record;
	bool found;

	pthread_rwlock_wrlock(&lock);
	record = find_record(address);
	found = record && record->allocation.address == address && record->allocation.kind == kind;
	if (found)
		remove_record(record, allocation_out);
	pthread_rwlock_unlock(&lock);
	return found;
}

bool allocation_take_any(struct cu_context *context, struct allocation *allocation_out)
{
	struct context_memory *memory = context->memory;
	struct list *list;
	bool found;

	pthread_rwlock_wrlock(&lock);
	list = list_empty(&memory->others) ? &memory->pooled : &memory->others;
	found = !list_empty(list);
	if (found)
		remove_record(list_first(list, struct record, link), allocation_out);
	pthread_rwlock_unlock(&lock);
	return found;
}

/* What has no record here. */
static bool find_in_libgpu(uint64_t address, struct allocation *allocation_out)
{
	struct gpu_memory_info info = { .size = sizeof(info) };

	/* Most addresses that come here are of pageable memory. */
	if (!has_managed_variables && !gpu_host_check(va_to_pointer(address)))
		return false;
	list_for_each_entry(struct context_memory, memory, &contexts, link) {
		if (gpu_memory_get_info(memory->context->gpu, address, &info) ||
		    info.kind == GPU_MEMORY_DEVICE || info.kind == GPU_MEMORY_HOST ||
		    info.kind == GPU_MEMORY_REGISTERED)
			continue;
		*allocation_out = (struct allocation){ info.address, info.size_bytes, info.kind,
						       memory->context, .id = info.address };
		return true;
	}
	return false;
}

bool allocation_find(uint64_t address, struct allocation *allocation_out)
{
	struct record *record;
	bool found;

	if (recall(address, allocation_out))
		return true;
	pthread_rwlock_rdlock(&lock);
	record = find_record(address);
	if (record) {
		*allocation_out = record->allocation;
		remember(record);
	}
	found = record || find_in_libgpu(address, allocation_out);
	pthread_rwlock_unlock(&lock);
	if (!found || allocation_out->kind == GPU_MEMORY_MAPPED)
		found |= context_hooks.find_graph_memory(address, allocation_out);
	return found;
}

bool allocation_holds(const struct allocation *allocation, uint64_t address, uint64_t size_bytes)
{
	struct gpu_memory_info last = { sizeof(last), allocation->kind, allocation->address,
					allocation->size_bytes };

	while (!range_fits(address - allocation->address, size_bytes,
			   last.address + last.size_bytes - allocation->address)) {
		if (last.kind != GPU_MEMORY_MAPPED ||
		    gpu_memory_get_info(allocation->context->gpu, last.address + last.size_bytes,
					&last) ||
		    last.kind != GPU_MEMORY_MAPPED)
			return false;
	}
	return true;
}

struct cu_context *allocation_user(const struct allocation *allocation, struct cu_context *context)
{
	struct gpu_memory_info info = { .size = sizeof(info) };

	if (context && context != allocation->context && context->gpu &&
	    !gpu_memory_get_info(context->gpu, allocation->address, &info))
		return context;
	return allocation->context;
}

cu_result allocation_set_sync_memops(uint64_t address, bool value, struct cu_context **owner_out)
{
	struct allocation variable;
	struct record *record;

	pthread_rwlock_wrlock(&lock);
	record = find_record(address);
	if (record) {
		outdate_copies();
		record->allocation.syncs_memops = value;
		*owner_out = record->allocation.context;
	}
	pthread_rwlock_unlock(&lock);
	if (record)
		return CUDA_SUCCESS;
	return allocation_find(address, &variable) ?
		       unsupported("an attribute of a variable, a mapping or an import") :
		       CUDA_ERROR_INVALID_VALUE;
}

int allocation_free_backing(const struct allocation *allocation)
{
	struct gpu_device *gpu = allocation->context->gpu;

	if (allocation->kind == GPU_MEMORY_DEVICE)
		return gpu_memory_free(gpu, allocation->address);
	if (allocation->kind == GPU_MEMORY_MANAGED)
		return gpu_managed_free(va_to_pointer(allocation->address));
	if (allocation->kind == GPU_MEMORY_HOST)
		return gpu_host_free(gpu, va_to_pointer(allocation->address));
	return gpu_host_release(gpu, va_to_pointer(allocation->address));
}

void allocations_init(struct cu_context *context)
{
	struct context_memory *memory = context->memory;

	memory->context = context;
	list_init(&memory->pooled);
	list_init(&memory->others);
	pthread_mutex_init(&memory->bounce_lock, NULL);
}

void allocations_open(struct cu_context *context)
{
	pthread_rwlock_wrlock(&lock);
	list_append(&contexts, &context->memory->link);
	pthread_rwlock_unlock(&lock);
}

void allocations_close(struct cu_context *context)
{
	pthread_rwlock_wrlock(&lock);
	list_remove(&context->memory->link);
	pthread_rwlock_unlock(&lock);
}

bool allocations_have_pooled(struct cu_context *context)
{
	bool found;

	pthread_rwlock_rdlock(&lock);
	found = !list_empty(&context->memory->pooled);
	pthread_rwlock_unlock(&lock);
	return found;
}

void allocations_move_pooled(struct cu_context *from, struct cu_context *to)
{
	pthread_rwlock_wrlock(&lock);
	outdate_copies();
	list_for_each_entry_safe(struct record, record, &from->memory->pooled, link) {
		record->allocation.context = to;
		list_move(&to->memory->pooled, &record->link);
	}
	pthread_rwlock_unlock(&lock);
}
