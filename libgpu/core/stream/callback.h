/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_STREAM_CALLBACK_H
#define LIBGPU_CORE_STREAM_CALLBACK_H

#include "core/device/device.h"

/* For gpu_device_close(). Waits for callbacks that run, and cancels the rest. */
void callbacks_stop(struct gpu_device *device);

#endif
