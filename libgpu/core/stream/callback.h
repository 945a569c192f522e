/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_CALLBACK_H
#define LIBGPU_CORE_CALLBACK_H

#include "core/device/device.h"

/* For gpu_device_close(), before the queues go. Waits for callbacks that run, and cancels the rest. */
void callbacks_release(struct gpu_device *device);

#endif
