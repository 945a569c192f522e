/* SPDX-License-Identifier: MIT */
/* What a device's copies share: threads, staging buffers and kernels. */
#ifndef LIBGPU_CORE_COPY_COPIER_H
#define LIBGPU_CORE_COPY_COPIER_H

#include "core/copy/staging.h"
#include "core/copy/thread_pool.h"
#include "core/queue/queue.h"

#define UPLOAD_TARGETS 61 /* a prime, since addresses are aligned */

struct copier {
	struct thread_pool threads;
	struct staging staging[MAX_QUEUES];
	uint64_t split_bytes; /* the most that one command or kernel moves */
	_Atomic uint64_t first_bytes[BACKEND_ENGINES]; /* for first.c */
	_Atomic uint64_t upload_targets[UPLOAD_TARGETS]; /* see is_repeated_upload() */

	pthread_mutex_t load_lock; /* guards the loading of the kernels, for the first stream */
	bool is_loaded;
	struct gpu_kernel *copy_kernel;
	struct gpu_kernel *upload_kernel;
	struct gpu_kernel *fill_kernel;
	struct gpu_kernel *array_kernel;
};

int copier_init(struct gpu_device *device);
void copier_release(struct gpu_device *device);

#endif
