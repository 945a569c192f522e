// SPDX-License-Identifier: MIT
/* The allocations of all contexts, by address. No two contexts use the same addresses. */
#include <search.h>
#include <stdlib.h>

#include "cuda/driver/memory/memory.h"

struct record {
	struct allocation allocation;
	struct list link; /* in its context's */
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *tree;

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

static void remove_record(struct record *record)
{
	tdelete(record, &tree, compare_ranges);
	list_remove(&record->link);
	free(record);
}

cu_result allocation_add(const struct allocation *allocation)
{
	struct record *record = malloc(sizeof(*record)), **found;
	cu_result ret;

	if (!record)
		return CUDA_ERROR_OUT_OF_MEMORY;
	record->allocation = *allocation;
	record->allocation.id = new_id();

	pthread_rwlock_wrlock(&lock);
	found = tsearch(record, &tree, compare_ranges);
	ret = require_memory(found);
	if (!ret && *found != record)
		ret = CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
	if (ret)
		free(record);
	else
		list_append(&allocation->context->memory->allocations, &record->link);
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
	if (found) {
		*allocation_out = record->allocation;
		remove_record(record);
	}
	pthread_rwlock_unlock(&lock);
	if (found)
		pool_release(allocation_out);
	return found;
}

bool allocation_find(struct cu_context *context, uint64_t address,
		     struct allocation *allocation_out)
{
	struct gpu_memory_info info = { .size = sizeof(info) };
	struct record *record;

	pthread_rwlock_rdlock(&lock);
	record = find_record(address);
	if (record)
		*allocation_out = record->allocation;
	pthread_rwlock_unlock(&lock);
	if (record)
		return true;

	if (!context || !context->gpu || gpu_memory_get_info(context->gpu, address, &info) ||
	    info.kind != GPU_MEMORY_VARIABLE)
		return false;
	*allocation_out = (struct allocation){ info.address, info.size_bytes, info.kind, context,
					       .id = info.address };
	return true;
}

void allocations_init(struct cu_context *context)
{
	list_init(&context->memory->allocations);
}

void allocations_release(struct cu_context *context)
{
	pthread_rwlock_wrlock(&lock);
	list_for_each_entry_safe(struct record, record, &context->memory->allocations, link) {
		pool_release(&record->allocation);
		remove_record(record);
	}
	pthread_rwlock_unlock(&lock);
}
