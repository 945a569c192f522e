/* SPDX-License-Identifier: MIT */
/* Putting together what the driver and the library know of a fault. */
#ifndef LIBGPU_CORE_DEBUG_FAULT_H
#define LIBGPU_CORE_DEBUG_FAULT_H

#include <gpu.h>

int fault_init(struct gpu_device *device);
void fault_release(struct gpu_device *device);

#endif
