// SPDX-License-Identifier: MIT
#include "model/engines/space.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/engines/device.h"

/* The index of the first mapping that ends above @va. */
static size_t search(const struct space *space, uint64_t va)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings[middle].va + space->mappings[middle].size_bytes > va)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool walk(void *tables, uint64_t va, struct mmu_page *page_out, struct mmu_miss *miss_out)
{
	struct space *space = tables;
	size_t index = search(space, va);
	struct model_memory *memory;
	struct mapping *mapping;
	uint64_t offset;

	if (index == space->count || space->mappings[index].va > va)
		return false;
	mapping = &space->mappings[index];
	memory = mapping->memory;
	offset = va - mapping->va;
	page_out->physical = memory->physical + offset;
	page_out->is_host = memory->host;
	page_out->cpu =
		memory->host ? memory->host + offset : model_vram_page(&memory->vram, offset);
	if (model_guards_overlap(&mapping->guards, va, va + MODEL_PAGE_BYTES))
		page_out->guards = &mapping->guards;
	return true;
}

const struct mmu_ops model_space_ops = { .walk = walk };

void model_space_release(struct space *space)
{
	for (size_t i = 0; i < space->count; i++)
		model_guards_release(&space->mappings[i].guards);
	free(space->mappings);
}

static int check_range(uint64_t va, uint64_t size_bytes, uint64_t page_bytes)
{
	if (va % page_bytes || va >= MODEL_VA_LIMIT || size_bytes > MODEL_VA_LIMIT - va)
		return -EINVAL;
	if (va < MODEL_RESERVED_VA + MODEL_RESERVED_BYTES && va + size_bytes > MODEL_RESERVED_VA)
		return -EEXIST;
	return 0;
}

static int insert_locked(struct space *space, const struct mapping *mapping)
{
	size_t index = search(space, mapping->va);
	struct mapping *slot;

	if (index < space->count && space->mappings[index].va < mapping->va + mapping->size_bytes)
		return -EEXIST;
	if (space->count == space->capacity) {
		size_t capacity = space->capacity * 2 + 1;
		struct mapping *grown = reallocarray(space->mappings, capacity, sizeof(*grown));

		if (!grown)
			return -ENOMEM;
		space->mappings = grown;
		space->capacity = capacity;
	}
	slot = &space->mappings[index];
	memmove(slot + 1, slot, (space->count++ - index) * sizeof(*slot));
	*slot = *mapping;
	__atomic_add_fetch(&mapping->memory->map_count, 1, __ATOMIC_RELAXED);
	return 0;
}

int model_map(struct model *model, struct model_memory *memory, uint64_t va)
{
	const struct mapping mapping = { va, memory->size_bytes, memory };
	int ret = check_range(va, memory->size_bytes, memory->page_bytes);

	if (ret)
		return ret;
	model_lock(model);
	ret = insert_locked(&model->space, &mapping);
	model->mmu.epoch++;
	model_unlock(model);
	return ret;
}

void model_guard(struct model *model, uint64_t va, uint64_t size_bytes, bool forbidden)
{
	uint64_t end_va = va + smaller(size_bytes, UINT64_MAX - va);
	struct space *space = &model->space;

	model_lock(model);
	for (size_t i = search(space, va);
	     va < end_va && i < space->count && space->mappings[i].va < end_va; i++)
		model_guards_set(&space->mappings[i].guards, va, end_va, forbidden);
	model->mmu.epoch++;
	model_unlock(model);
}

int model_unmap(struct model *model, uint64_t va, enum model_tlb_action tlb_action)
{
	struct space *space = &model->space;
	struct mapping mapping, *slot;
	size_t index;

	model_lock(model);
	index = search(space, va);
	if (index == space->count || space->mappings[index].va != va) {
		model_unlock(model);
		return -ENOENT;
	}
	slot = &space->mappings[index];
	mapping = *slot;
	memmove(slot, slot + 1, (--space->count - index) * sizeof(*slot));
	__atomic_sub_fetch(&mapping.memory->map_count, 1, __ATOMIC_RELEASE);
	model->mmu.epoch++;
	if (tlb_action == MODEL_TLB_INVALIDATE)
		model_mmu_invalidate(&model->mmu);
	model_unlock(model);

	model_guards_release(&mapping.guards);
	return 0;
}
