/* SPDX-License-Identifier: MIT */
/*
 * A CPU mapping for a large buffer of device memory, once small copies have lost as much without it
 * as it costs. Programs carve their small inputs and results out of such buffers.
 */
#ifndef LIBGPU_CORE_MEMORY_LATE_MAP_H
#define LIBGPU_CORE_MEMORY_LATE_MAP_H

#include "core/memory/buffer.h"

/* Counts a copy of a range in a BUFFER_DEVICE. Returns where the CPU reaches it, or NULL. */
char *late_map_note_copy(struct gpu_device *device, struct buffer *buffer, struct va_range range);

#endif
