// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "backend/nvrm/nvrm.h"
#include "util/error.h"

static int alloc_vram(struct rm *rm, uint64_t size_bytes, uint64_t page_bytes, uint32_t contiguity,
		      uint32_t *handle_out)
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

	return rm_alloc(rm, rm->device, RM_CLASS_VRAM, &params, sizeof(params), handle_out,
			"allocate device memory");
}

int nvrm_alloc_mapped_vram(struct rm *rm, uint64_t size_bytes, uint64_t page_bytes,
			   struct nvrm_memory *memory)
{
	int ret = alloc_vram(rm, size_bytes, page_bytes, RM_MEMORY_CONTIGUOUS, &memory->handle);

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
	int ret = rm_alloc(rm, rm->device, RM_CLASS_HOST_MEMORY, &params, sizeof(params),
			   &memory->handle, "allocate host memory");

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
			  &memory->handle);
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
	memory->size_bytes = desc->size_bytes;
	memory->map_flags = desc->kind == BACKEND_HOST ? RM_MAP_GPU_SNOOP : 0;
	memory->base.cpu = memory->mapping.cpu;
	*memory_out = &memory->base;
	return 0;
}

int nvrm_memory_map(struct backend_device *base, struct backend_memory *memory, uint64_t va)
{
	const struct nvrm_memory *own = container_of(memory, struct nvrm_memory, base);
	struct nvrm_device *device = to_nvrm(base);
	int ret = rm_map_gpu(&device->rm, device->virtual_memory, own->handle, va, own->size_bytes,
			     own->map_flags);

	if (!ret)
		memory->va = va;
	return ret;
}

int nvrm_memory_unmap(struct backend_device *base, struct backend_memory *memory)
{
	const struct nvrm_memory *own = container_of(memory, struct nvrm_memory, base);
	struct nvrm_device *device = to_nvrm(base);
	int ret = rm_unmap_gpu(&device->rm, device->virtual_memory, own->handle, memory->va);

	if (!ret)
		memory->va = 0;
	return ret;
}

/* Freeing ends the mapping in constant time, whereas an unmap searches all of the device's. */
void nvrm_memory_free(struct backend_device *base, struct backend_memory *memory)
{
	struct nvrm_memory *own = container_of(memory, struct nvrm_memory, base);
	struct rm *rm = &to_nvrm(base)->rm;

	nvrm_release(rm, rm->device, own);
	free(own);
}
