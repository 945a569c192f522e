// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "backend/nvrm/nvrm.h"
#include "util/error.h"

static int alloc_vram(struct rm *rm, uint64_t size_bytes, uint64_t page_bytes, uint32_t contiguity,
		      struct nvrm_memory *memory)
{
	bool huge = page_bytes == BACKEND_HUGE_PAGE_BYTES;
	struct rm_memory_params params = {
		.owner = rm->client,
		.flags = RM_MEMORY_FORCE_ALIGNMENT,
		.attributes = (huge ? RM_MEMORY_HUGE_PAGES : RM_MEMORY_BIG_PAGES) | contiguity |
			      RM_MEMORY_WRITE_COMBINED,
		.attributes2 = (huge ? RM_MEMORY2_HUGE_IS_2MIB : 0) | RM_MEMORY2_GPU_CACHED,
		.size_bytes = size_bytes,
		.alignment = page_bytes,
	};
	int ret = rm_alloc_memory(rm, RM_CLASS_VRAM, &params, &memory->handle,
				  "allocate device memory");

	/* The module answers with what it gave. */
	memory->is_contiguous = (params.attributes & RM_MEMORY_CONTIGUITY) == RM_MEMORY_CONTIGUOUS;
	return ret;
}

int nvrm_alloc_mapped_vram(struct rm *rm, uint64_t size_bytes, uint64_t page_bytes,
			   struct nvrm_memory *memory)
{
	int ret = alloc_vram(rm, size_bytes, page_bytes, RM_MEMORY_CONTIGUOUS, memory);

	return ret ? ret : rm_map_cpu(rm, memory->handle, false, size_bytes, &memory->mapping);
}

int nvrm_alloc_mapped_host(struct rm *rm, uint64_t size_bytes, struct nvrm_memory *memory)
{
	struct rm_memory_params params = {
		.owner = rm->client,
		.attributes = RM_MEMORY_IN_HOST | RM_MEMORY_NONCONTIGUOUS | RM_MEMORY_CPU_CACHED,
		.attributes2 = RM_MEMORY2_GPU_UNCACHED,
		.size_bytes = size_bytes,
	};
	int ret = rm_alloc_memory(rm, RM_CLASS_HOST_MEMORY, &params, &memory->handle,
				  "allocate host memory");

	return ret ? ret : rm_map_cpu(rm, memory->handle, true, size_bytes, &memory->mapping);
}

/* Also undoes an allocation that failed half-way, or never began. */
void nvrm_release(struct rm *rm, uint32_t parent, struct nvrm_memory *memory)
{
	rm_unmap_cpu(&memory->mapping);
	if (memory->handle)
		rm_free(rm, parent, memory->handle);
	memory->handle = 0;
}

static int alloc_pages(struct rm *rm, const struct backend_memory_desc *desc,
		       struct nvrm_memory *memory)
{
	if (desc->kind == BACKEND_HOST)
		return rm_pin(rm, (uintptr_t)desc->host_pages, desc->size_bytes, &memory->handle);
	if (desc->kind == BACKEND_VRAM_MAPPED)
		return nvrm_alloc_mapped_vram(rm, desc->size_bytes, desc->page_bytes, memory);
	return alloc_vram(rm, desc->size_bytes, desc->page_bytes, RM_MEMORY_PREFER_CONTIGUOUS,
			  memory);
}

int nvrm_memory_alloc(struct backend_device *base, const struct backend_memory_desc *desc,
		      struct backend_memory **memory_out)
{
	struct nvrm_memory *memory = calloc(1, sizeof(*memory));
	int ret;

	if (!memory)
		return fail_no_memory();
	ret = alloc_pages(&to_nvrm(base)->rm, desc, memory);
	if (ret) {
		nvrm_memory_free(base, &memory->base);
		return ret;
	}
	memory->is_host = desc->kind == BACKEND_HOST;
	memory->base.size_bytes = desc->size_bytes;
	memory->base.cpu = memory->mapping.cpu;
	*memory_out = &memory->base;
	return 0;
}

static struct nvrm_memory *to_nvrm_memory(struct backend_memory *memory)
{
	return container_of(memory, struct nvrm_memory, base);
}

static uint32_t map_flags(const struct nvrm_memory *memory, const struct backend_mapping *mapping)
{
	uint64_t bounds = mapping->va | mapping->offset_bytes | mapping->size_bytes;
	uint32_t flags = mapping->is_read_only ? RM_MAP_GPU_READ_ONLY : 0;

	if (memory->is_host)
		return flags | RM_MAP_GPU_SNOOP;
	if (mapping->size_bytes == memory->base.size_bytes || !(bounds % BACKEND_HUGE_PAGE_BYTES))
		return flags;
	return flags |
	       (bounds % BACKEND_BIG_PAGE_BYTES ? RM_MAP_GPU_SMALL_PAGES : RM_MAP_GPU_BIG_PAGES);
}

/*
 * Freeing a handle ends its mapping in constant time, whereas the module's unmap searches all of the
 * device's. So a mapping that may end before its memory gets a handle of its own.
 */
int nvrm_memory_map(struct backend_device *base, struct backend_memory *memory,
		    struct backend_mapping *mapping)
{
	const struct nvrm_memory *own = to_nvrm_memory(memory);
	struct nvrm_device *device = to_nvrm(base);
	int ret = 0;

	mapping->cookie = own->handle;
	if (!mapping->ends_with_memory)
		ret = rm_duplicate(&device->rm, own->handle, &mapping->cookie);
	if (!ret && mapping->range)
		ret = nvrm_range_map(device, mapping, map_flags(own, mapping));
	else if (!ret)
		ret = rm_map_gpu(&device->rm, device->virtual_memory, mapping->cookie, mapping,
				 map_flags(own, mapping));
	if (ret && mapping->cookie != own->handle)
		nvrm_memory_unmap(base, memory, mapping);
	return ret;
}

void nvrm_memory_unmap(struct backend_device *base, struct backend_memory *memory,
		       const struct backend_mapping *mapping)
{
	struct rm *rm = &to_nvrm(base)->rm;

	rm_free(rm, rm->device, mapping->cookie);
}

/* That gives back its room in BAR1. */
static void free_cpu_duplicate(struct rm *rm, struct nvrm_memory *memory)
{
	if (memory->cpu_duplicate)
		rm_free(rm, rm->device, memory->cpu_duplicate);
	memory->cpu_duplicate = 0;
}

int nvrm_memory_map_cpu(struct backend_device *base, struct backend_memory *memory, void *address)
{
	struct nvrm_memory *own = to_nvrm_memory(memory);
	struct rm *rm = &to_nvrm(base)->rm;
	int ret;

	if (!own->is_contiguous)
		return fail(-ENOTSUP, "the CPU maps only contiguous device memory");
	free_cpu_duplicate(rm, own);
	ret = rm_duplicate(rm, own->handle, &own->cpu_duplicate);
	if (ret)
		return ret;
	return rm_map_cpu(rm, own->cpu_duplicate, false, memory->size_bytes,
			  &(struct rm_mapping){ .cpu = address });
}

/*
 * The module makes a client of its own for the first export, and frees it after the last, which
 * takes over a millisecond. One small export keeps it. If that fails, only time is lost.
 */
static void make_standing_export(struct nvrm_device *device)
{
	struct rm *rm = &device->rm;
	struct nvrm_memory memory = { 0 };

	if (alloc_vram(rm, BACKEND_BIG_PAGE_BYTES, BACKEND_BIG_PAGE_BYTES,
		       RM_MEMORY_PREFER_CONTIGUOUS, &memory))
		return;
	rm_export(rm, memory.handle, &device->standing_export);
	rm_free(rm, rm->device, memory.handle);
}

int nvrm_memory_export(struct backend_device *base, struct backend_memory *memory, int *fd_out)
{
	struct nvrm_device *device = to_nvrm(base);

	if (!__atomic_exchange_n(&device->has_exported, true, __ATOMIC_RELAXED))
		make_standing_export(device);
	return rm_export(&device->rm, to_nvrm_memory(memory)->handle, fd_out);
}

int nvrm_memory_import(struct backend_device *base, int fd, struct backend_memory **memory_out)
{
	struct nvrm_memory *memory = calloc(1, sizeof(*memory));
	struct rm_info pages = { RM_SURFACE_PAGES };
	struct rm_surface_info info = { .count = 1, .items = (uintptr_t)&pages };
	struct rm *rm = &to_nvrm(base)->rm;
	int ret;

	if (!memory)
		return fail_no_memory();
	ret = rm_import(rm, fd, &memory->handle);
	if (!ret)
		ret = rm_control(rm, memory->handle, RM_CONTROL_SURFACE_INFO, &info, sizeof(info),
				 "tell the size of imported memory");
	if (ret) {
		nvrm_memory_free(base, &memory->base);
		return ret;
	}
	memory->base.size_bytes = pages.value * BACKEND_SMALL_PAGE_BYTES;
	*memory_out = &memory->base;
	return 0;
}

void nvrm_memory_free(struct backend_device *base, struct backend_memory *memory)
{
	struct nvrm_memory *own = to_nvrm_memory(memory);
	struct rm *rm = &to_nvrm(base)->rm;

	free_cpu_duplicate(rm, own);
	nvrm_release(rm, rm->device, own);
	free(own);
}
