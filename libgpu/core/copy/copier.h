/* SPDX-License-Identifier: MIT */
/* What a device's copies share: threads, and the built-in kernels. Both come on first use. */
#ifndef LIBGPU_CORE_COPIER_H
#define LIBGPU_CORE_COPIER_H

#include "core/copy/thread_pool.h"
#include "core/device/device.h"

struct copier {
	struct crew crew;
	pthread_mutex_t load_lock; /* taken before the device's lock */
	atomic_bool is_loaded;
	struct gpu_kernel *copy_kernel;
	struct gpu_kernel *fill_kernel;
};

/* For gpu_device_open(): takes host memory only. */
int copier_init(struct gpu_device *device);
/* For gpu_device_close(), also if the above failed or never ran. */
void copier_release(struct gpu_device *device);
/* False if that is not possible now, as when VRAM is full. */
bool copier_load_kernels(struct gpu_device *device);

#endif
