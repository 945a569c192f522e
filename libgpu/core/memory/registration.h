/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_MEMORY_REGISTRATION_H
#define LIBGPU_CORE_MEMORY_REGISTRATION_H

#include <gpu.h>

int registrations_init(struct gpu_device *device);
void registrations_release(struct gpu_device *device);

#endif
