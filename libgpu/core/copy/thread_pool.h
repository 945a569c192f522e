/* SPDX-License-Identifier: MIT */
/* Threads that help a caller through a list of tasks. They start on first use, and sleep when idle. */
#ifndef LIBGPU_CORE_CREW_H
#define LIBGPU_CORE_CREW_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CREW_MAX_HELPERS 63

struct crew_job {
	void (*run)(const void *context, uint64_t task);
	const void *context;
	uint64_t tasks;
	unsigned int helpers; /* at most; the caller works too */
	bool more_follows; /* so the helpers should not fall asleep at once */
};

struct helper {
	struct crew *crew;
	pthread_t thread;
	pthread_cond_t called;
};

struct crew {
	pthread_mutex_t job_lock; /* held by the caller whose job this is */
	const struct crew_job *job;
	unsigned int started;

	_Atomic int64_t unclaimed; /* tasks; it can go below zero */
	_Atomic int64_t unfinished;
	atomic_uint wanted; /* helpers, which are the first so many */
	atomic_bool more_follows;

	pthread_mutex_t sleep_lock;
	pthread_cond_t finished;
	bool stopping; /* under sleep_lock */
	struct helper helpers[CREW_MAX_HELPERS];
};

void crew_init(struct crew *crew);
void crew_fini(struct crew *crew);
/* Runs every task once. If the crew is busy, or threads cannot start, the caller does more itself. */
void crew_run(struct crew *crew, const struct crew_job *job);

#endif
