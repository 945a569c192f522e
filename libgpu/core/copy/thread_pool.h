/* SPDX-License-Identifier: MIT */
/* Threads that help a caller through a list of tasks. They start on first use, and sleep when idle. */
#ifndef LIBGPU_CORE_COPY_THREAD_POOL_H
#define LIBGPU_CORE_COPY_THREAD_POOL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define THREAD_POOL_MAX_WORKERS 63

struct thread_pool_job {
	void (*run)(const void *context, uint64_t task);
	const void *context;
	uint64_t tasks;
	unsigned int workers; /* at most; the caller works too */
	bool more_follows; /* so the workers should not fall asleep at once */
};

struct worker {
	struct thread_pool *pool;
	pthread_t thread;
	pthread_cond_t called;
};

struct thread_pool {
	pthread_mutex_t job_lock; /* held by the caller whose job this is */
	const struct thread_pool_job *job;
	unsigned int started;

	_Atomic int64_t unclaimed; /* tasks; it can go below zero */
	_Atomic int64_t unfinished;
	atomic_uint wanted; /* workers, which are the first so many */
	atomic_bool more_follows;

	pthread_mutex_t sleep_lock;
	pthread_cond_t finished;
	bool stopping; /* under sleep_lock */
	struct worker workers[THREAD_POOL_MAX_WORKERS];
};

void thread_pool_init(struct thread_pool *pool);
void thread_pool_fini(struct thread_pool *pool);
/* Runs every task once. If the pool is busy, or threads cannot start, the caller does more itself. */
void thread_pool_run(struct thread_pool *pool, const struct thread_pool_job *job);

#endif
