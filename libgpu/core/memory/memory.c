// SPDX-License-Identifier: MIT
/* The public allocations of device memory. */
#include <inttypes.h>

#include "core/memory/memory.h"
#include "core/memory/peer.h"
#include "core/memory/pool.h"
#include "core/memory/quarantine.h"
#include "core/memory/reclaim.h"

static int allocate_buffer(struct gpu_device *device, uint64_t size_bytes,
			   struct region *region_out)
{
	struct buffer *buffer;
	int ret = buffer_reuse(device, buffer_kind_for_user(size_bytes), size_bytes, &buffer);

	if (ret)
		return ret;
	buffer_guard_tail(device, buffer, size_bytes);
	*region_out = (struct region){
		{ buffer->va, size_bytes }, GPU_MEMORY_DEVICE, buffer, buffer->cpu, buffer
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

/* Returns whether it freed any. */
static bool shrink_quarantine(struct gpu_device *device, uint64_t keep_bytes)
{
	bool has_freed = false;

	for (struct region region; quarantine_take(device, keep_bytes, &region); has_freed = true)
		free_region(device, NULL, &region);
	return has_freed;
}

static int allocate(struct gpu_device *device, const struct queue_point *order, uint64_t size_bytes,
		    uint32_t flags, struct region *region_out)
{
	if (order || size_bytes <= POOL_SMALL_BYTES)
		return pool_alloc(device, order, size_bytes, flags, region_out);
	return allocate_buffer(device, size_bytes, region_out);
}

int memory_alloc(struct gpu_device *device, const struct stream_order *order, uint64_t size_bytes,
		 uint32_t flags, uint64_t *va_out)
{
	/* Work that is unfinished here says nothing to an importer. */
	const struct queue_point *end =
		order && !(flags & GPU_MEMORY_SHAREABLE) ? &order->end : NULL;
	struct region region;
	int ret = device_check_alive(device);

	if (ret)
		return ret;
	if (!size_bytes)
		return fail(-EINVAL, "the size to allocate is zero");
	ret = allocate(device, end, size_bytes, flags, &region);
	if (ret == -ENOMEM && shrink_quarantine(device, 0))
		ret = allocate(device, end, size_bytes, flags, &region);
	if (ret)
		return ret;

	region.is_allocated = true;
	region.is_array = flags & MEMORY_FOR_ARRAY;
	ret = memory_publish(device, order ? order->stream : NULL, &region);
	if (ret)
		free_region(device, end, &region);
	else
		*va_out = region.range.va;
	return ret;
}

int memory_free(struct gpu_device *device, const struct stream_order *order, uint64_t va)
{
	struct region region;
	int ret = device_check(device);
	bool was_shared;

	if (!ret && va && !order)
		ret = peers_wait(device);
	if (ret || !va)
		return ret;
	if (!memory_take(device, order ? order->stream : NULL, va, GPU_MEMORY_DEVICE, &region)) {
		error_set_text(
			"address %#" PRIx64
			" is not the start of a live allocation from gpu_memory_alloc() or gpu_stream_alloc()",
			va);
		return device_note_refusal(device, -EINVAL);
	}
	was_shared = ipc_revoke(device, va);
	/* An importer may still see it. */
	if (was_shared && !region.is_pooled)
		((struct buffer *)region.owner)->may_be_kept = false;
	if (was_shared && region.is_pooled)
		pool_free_shared(device, region.owner);
	else if (quarantine_put(device, &region))
		shrink_quarantine(device, UINT64_MAX);
	else
		free_region(device, order ? &order->end : NULL, &region);
	return 0;
}

bool memory_find(struct gpu_device *device, uint64_t va, struct region *region_out)
{
	return region_find(&device->memory->regions, (struct va_range){ va, 1 }, region_out) ||
	       peers_find_region(device, va, region_out);
}

void memory_extend(struct gpu_device *device, struct region *region, uint64_t va,
		   uint64_t size_bytes)
{
	struct va_range *range = &region->range;
	struct region next;

	while (region->kind == GPU_MEMORY_MAPPED &&
	       !range_fits(va - range->va, size_bytes, range->size_bytes) &&
	       memory_find(device, range->va + range->size_bytes, &next) &&
	       next.kind == GPU_MEMORY_MAPPED) {
		range->size_bytes += next.range.size_bytes;
		region->is_read_only |= next.is_read_only;
	}
}

int gpu_memory_alloc(struct gpu_device *device, uint64_t size_bytes, uint32_t flags,
		     uint64_t *address_out)
{
	if (!address_out)
		return fail_null("address_out");
	return check_flags(flags, GPU_MEMORY_SHAREABLE) ?:
		       memory_alloc(device, NULL, size_bytes, flags, address_out);
}

int gpu_memory_free(struct gpu_device *device, uint64_t address)
{
	return memory_free(device, NULL, address);
}

int gpu_memory_trim(struct gpu_device *device, uint64_t keep_bytes)
{
	int ret = device_check(device);

	if (ret)
		return ret;
	if (device->has_quarantine && !keep_bytes)
		shrink_quarantine(device, 0);
	memory_drop_kept(device);
	pool_trim(device, keep_bytes);
	return 0;
}

int gpu_memory_get_info(struct gpu_device *device, uint64_t address, struct gpu_memory_info *info)
{
	struct gpu_memory_info found = { 0 };
	struct region region;
	int ret = device_check(device);

	if (ret)
		return ret;
	if (!memory_find(device, address, &region))
		return fail(-ENOENT, "address %#" PRIx64 " is in no allocation of this device",
			    address);
	found.kind = region.kind;
	found.address = region.range.va;
	found.size_bytes = region.range.size_bytes;
	return write_output_struct(info, &found, sizeof(found), "info");
}
