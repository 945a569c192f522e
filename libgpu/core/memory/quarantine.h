/* SPDX-License-Identifier: MIT */
/*
 * Freed allocations that the checker holds back. A stale pointer is found only while no new
 * allocation has its address.
 */
#ifndef LIBGPU_CORE_MEMORY_QUARANTINE_H
#define LIBGPU_CORE_MEMORY_QUARANTINE_H

#include "core/memory/manager.h"

/* If this returns false, the caller frees the region. */
bool quarantine_put(struct gpu_device *device, const struct region *region);
/* Takes out the oldest, if more than @keep_bytes or the device's limit are held. */
bool quarantine_take(struct gpu_device *device, uint64_t keep_bytes, struct region *region_out);

#endif
