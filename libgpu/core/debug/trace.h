/* SPDX-License-Identifier: MIT */
/*
 * LIBGPU_TRACE. A span is an operation between two timestamps of its queue. It stays in memory until
 * the GPU has passed the second, so a queue's capacity bounds how many there are.
 */
#ifndef LIBGPU_CORE_DEBUG_TRACE_H
#define LIBGPU_CORE_DEBUG_TRACE_H

#include <gpu.h>

/* Sets the device's trace hooks, if a trace is asked for. */
int trace_start(struct gpu_device *device);
/* Writes the spans that are left. For gpu_device_close(), before the queues stop. */
void trace_stop(struct gpu_device *device);

#endif
