/* SPDX-License-Identifier: MIT */
/* What each thread has: its stack of contexts, and the modes of its calls. */
#ifndef LIBGPU_CUDA_DRIVER_THREAD_H
#define LIBGPU_CUDA_DRIVER_THREAD_H

#include "cuda/driver/driver.h"

struct thread {
	struct cu_context *current;
	struct cu_context **pushed; /* the contexts under the current one */
	size_t pushed_count;
	struct cu_stream *stream; /* the per-thread stream that it used last; may be stale */
	unsigned int capture_mode;
	bool default_is_per_thread; /* during a _ptsz or _ptds call */
	bool in_callback;
};

extern __thread struct thread this_thread;

/* Arranges for the thread's streams and context stack to be freed when it ends. */
void thread_watch_exit(void);

/* Zero until cuInit() succeeds, and again after fork(). */
extern atomic_int device_count;

/* How many threads are in a callback. Reading this is quicker than finding a thread's variables. */
extern atomic_uint callback_count;

/* Whether this thread may call the driver. */
static inline cu_result driver_check(void)
{
	if (!atomic_load(&device_count))
		return CUDA_ERROR_NOT_INITIALIZED;
	return callback_count && this_thread.in_callback ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
}

#endif
