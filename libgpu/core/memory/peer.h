/* SPDX-License-Identifier: MIT */
/* One open device's access to the device memory of another. */
#ifndef LIBGPU_CORE_MEMORY_PEER_H
#define LIBGPU_CORE_MEMORY_PEER_H

#include "core/memory/buffer.h"

/* Gives @to the VRAM of @from, which may be a bare device. Fails with -ENOTSUP if out of reach. */
int peer_import(struct gpu_device *to, struct gpu_device *from, struct backend_memory *memory,
		struct backend_memory **memory_out);

bool peer_is_same_card(const struct gpu_device *a, const struct gpu_device *b);

/* Maps a new buffer for the devices that have access to its own, or unmaps it again. */
int peers_add_buffer(struct gpu_device *device, struct buffer *buffer);
void peers_remove_buffer(struct gpu_device *device, struct buffer *buffer);
/* Finds the allocation at @va among those of the devices that this one has access to. */
bool peers_find_region(struct gpu_device *device, uint64_t va, struct region *region_out);
/* Stalls for the work queued so far on the devices that have access to this one. */
int peers_wait(struct gpu_device *device);

/* Before the device's queues stop: ends the others' access to it. May stall for their work. */
void peers_leave(struct gpu_device *device);
/* After that: ends its own access to the others. */
void peers_release(struct gpu_device *device);

#endif
