// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/memory/quarantine.h"

/* It holds this part of the device's memory. */
#define QUARANTINE_DIVISOR 32

struct quarantined {
	struct list link;
	struct region region;
};

/* A small block takes a page. */
static uint64_t held_bytes(const struct region *region)
{
	return align_up(region->range.size_bytes, BACKEND_SMALL_PAGE_BYTES);
}

bool quarantine_put(struct gpu_device *device, const struct region *region)
{
	struct quarantined *held = device->has_quarantine ? malloc(sizeof(*held)) : NULL;
	struct memory_manager *memory = device->memory;

	if (!held)
		return false;
	held->region = *region;
	pthread_mutex_lock(&memory->lock);
	list_append(&memory->quarantine, &held->link);
	memory->quarantined_bytes += held_bytes(region);
	pthread_mutex_unlock(&memory->lock);
	return true;
}

bool quarantine_take(struct gpu_device *device, uint64_t keep_bytes, struct region *region_out)
{
	uint64_t limit_bytes = device->backend->caps.vram_bytes / QUARANTINE_DIVISOR;
	struct memory_manager *memory = device->memory;
	struct quarantined *held = NULL;

	pthread_mutex_lock(&memory->lock);
	if (memory->quarantined_bytes > min_u64(keep_bytes, limit_bytes)) {
		held = container_of(list_pop(&memory->quarantine), struct quarantined, link);
		memory->quarantined_bytes -= held_bytes(&held->region);
	}
	pthread_mutex_unlock(&memory->lock);
	if (!held)
		return false;
	*region_out = held->region;
	free(held);
	return true;
}
