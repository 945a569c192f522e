/* SPDX-License-Identifier: MIT */
/* LIBGPU_DUMP: a copy of what the GPU is given to run, for gpu-dump. */
#ifndef LIBGPU_CORE_DEBUG_DUMP_H
#define LIBGPU_CORE_DEBUG_DUMP_H

#include <gpu.h>

/* Sets the device's dump hooks, if a dump is asked for. */
int dump_start(struct gpu_device *device);

#endif
