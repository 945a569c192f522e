/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_STREAM_CALLBACK_H
#define LIBGPU_CORE_STREAM_CALLBACK_H

#include "core/queue/queue.h"

/* As gpu_stream_callback(), but it follows a signalled point and holds no later work. */
int callback_after(struct queue *queue, uint64_t point, void (*function)(void *context, int status),
		   void *context);

/* For gpu_device_close(). Waits for callbacks that run, and cancels the rest. */
void callbacks_stop(struct gpu_device *device);

#endif
