// SPDX-License-Identifier: MIT
/* The public allocations of device and pinned memory. */
#include <inttypes.h>

#include "core/memory/memory.h"
#include "core/memory/pool.h"
#include "core/memory/reclaim.h"

#define DEVICE_ALLOCATORS "gpu_memory_alloc() or gpu_stream_alloc()"

static int allocate_buffer(struct gpu_device *device, enum gpu_memory_kind kind,
			   uint64_t size_bytes, struct region *region_out)
{
	bool is_host = kind == GPU_MEMORY_HOST;
	struct buffer *buffer;
	int ret = buffer_create(device, is_host ? BUFFER_HOST : buffer_kind_for_user(size_bytes),
				size_bytes, &buffer);

	if (ret)
		return ret;
	buffer_guard(device,
		     (struct va_range){ buffer->va + size_bytes, buffer->size_bytes - size_bytes },
		     true);
	*region_out = (struct region){
		{ buffer->va, size_bytes }, kind, buffer, is_host ? NULL : buffer->cpu
	};
	return 0;
}

static void free_region(struct gpu_device *device, const struct queue_point *order,
			const struct region *region)
{
	if (region->is_pooled)
		pool_free(device, order, region->owner);
	else
		buffer_retire(device, region->owner);
}

int memory_alloc(struct gpu_device *device, struct queue_point *order, enum gpu_memory_kind kind,
		 uint64_t size_bytes, uint32_t flags, uint64_t *va_out)
{
	struct region region;
	int ret = device_check_alive(device);

	if (!ret)
		ret = check_flags(flags, 0);
	if (ret)
		return ret;
	if (!size_bytes)
		return fail(-EINVAL, "the size to allocate is zero");
	if (order || (kind == GPU_MEMORY_DEVICE && size_bytes <= POOL_SMALL_BYTES))
		ret = pool_alloc(device, order, size_bytes, &region);
	else
		ret = allocate_buffer(device, kind, size_bytes, &region);
	if (ret)
		return ret;

	ret = region_insert(&device->memory->regions, &region);
	if (ret)
		free_region(device, order, &region);
	else
		*va_out = region.range.va;
	return ret;
}

int memory_free(struct gpu_device *device, const struct queue_point *order,
		enum gpu_memory_kind kind, uint64_t va)
{
	struct region region;
	int ret = device_check(device);

	if (ret || !va)
		return ret;
	if (!region_take(&device->memory->regions, va, kind, &region))
		return fail(-EINVAL,
			    "address %#" PRIx64 " is not the start of a live allocation from %s",
			    va, kind == GPU_MEMORY_HOST ? "gpu_host_alloc()" : DEVICE_ALLOCATORS);
	free_region(device, order, &region);
	return 0;
}

int gpu_memory_alloc(struct gpu_device *device, uint64_t size_bytes, uint32_t flags,
		     uint64_t *address_out)
{
	if (!address_out)
		return fail_null("address_out");
	return memory_alloc(device, NULL, GPU_MEMORY_DEVICE, size_bytes, flags, address_out);
}

int gpu_memory_free(struct gpu_device *device, uint64_t address)
{
	return memory_free(device, NULL, GPU_MEMORY_DEVICE, address);
}

int gpu_memory_trim(struct gpu_device *device, uint64_t keep_bytes)
{
	int ret = device_check(device);

	if (ret)
		return ret;
	pool_trim(device, keep_bytes);
	return 0;
}

int gpu_host_alloc(struct gpu_device *device, size_t size_bytes, uint32_t flags, void **pointer_out)
{
	uint64_t va;
	int ret;

	if (!pointer_out)
		return fail_null("pointer_out");
	ret = memory_alloc(device, NULL, GPU_MEMORY_HOST, size_bytes, flags, &va);
	if (!ret)
		*pointer_out = va_to_pointer(va);
	return ret;
}

int gpu_host_free(struct gpu_device *device, void *pointer)
{
	return memory_free(device, NULL, GPU_MEMORY_HOST, (uintptr_t)pointer);
}

int gpu_memory_get_info(struct gpu_device *device, uint64_t address, struct gpu_memory_info *info)
{
	struct gpu_memory_info found = { 0 };
	struct region region;
	int ret = device_check(device);

	if (ret)
		return ret;
	if (!region_find(&device->memory->regions, (struct va_range){ address, 1 }, &region))
		return fail(-ENOENT, "address %#" PRIx64 " is in no allocation of this device",
			    address);
	found.kind = region.kind;
	found.address = region.range.va;
	found.size_bytes = region.range.size_bytes;
	return write_output_struct(info, &found, sizeof(found), "info");
}
