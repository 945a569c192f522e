/* SPDX-License-Identifier: MIT */
/* The sub-allocator of device memory. Its lock comes after the device's, and no other follows it. */
#ifndef LIBGPU_CORE_POOL_H
#define LIBGPU_CORE_POOL_H

#include "core/device/device.h"

/* Up to this size, allocations share 2 MiB chunks. */
#define POOL_SMALL_BYTES MIB

struct block;

struct pool_usage {
	uint64_t held_bytes;
	uint64_t used_bytes; /* as they were asked for */
};

/* For gpu_device_open(): takes host memory only. */
int pool_init(struct gpu_device *device);
/* For gpu_device_close(), also if the above failed or never ran. */
void pool_release(struct gpu_device *device);

/*
 * Describes the memory in a region, which is not yet in the map. With a stream, it may be what that
 * stream's earlier work still uses. May stall.
 */
int pool_alloc(struct gpu_device *device, struct gpu_stream *stream, uint64_t size_bytes,
	       struct region *region_out);
/* Reuse comes after the stream's work so far; with no stream, after all work so far. */
void pool_free(struct gpu_device *device, struct gpu_stream *stream, struct block *block);
struct pool_usage pool_usage(struct gpu_device *device);

/* These need the device's lock. Returns whether any memory went back to the driver. */
bool pool_trim_locked(struct gpu_device *device, uint64_t keep_bytes);
/* Finds work, no later than a limit, that holds freed memory. */
bool pool_find_holder_locked(struct gpu_device *device, const struct mark *limit,
			     struct mark *holder_out);

#endif
