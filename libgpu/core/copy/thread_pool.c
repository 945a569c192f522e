// SPDX-License-Identifier: MIT
#include "core/copy/thread_pool.h"
#include "util/barrier.h"
#include "util/clock.h"
#include "util/thread.h"

/* Longer than the link takes over a slab, so that helpers stay awake throughout a copy. */
#define SPIN_NS (200 * NSEC_PER_USEC)

void crew_init(struct crew *crew)
{
	*crew = (struct crew){ 0 };
	pthread_mutex_init(&crew->job_lock, NULL);
	pthread_mutex_init(&crew->sleep_lock, NULL);
	pthread_cond_init(&crew->finished, NULL);
}

void crew_fini(struct crew *crew)
{
	pthread_mutex_lock(&crew->sleep_lock);
	crew->stopping = true;
	pthread_mutex_unlock(&crew->sleep_lock);
	for (unsigned int i = 0; i < crew->started; i++) {
		pthread_cond_signal(&crew->helpers[i].called);
		pthread_join(crew->helpers[i].thread, NULL);
		pthread_cond_destroy(&crew->helpers[i].called);
	}
	pthread_cond_destroy(&crew->finished);
	pthread_mutex_destroy(&crew->sleep_lock);
	pthread_mutex_destroy(&crew->job_lock);
}

/* The job stays for as long as a claimed task is unfinished. */
static void run_next_task(struct crew *crew)
{
	int64_t unclaimed = atomic_fetch_sub(&crew->unclaimed, 1);

	if (unclaimed <= 0)
		return;
	crew->job->run(crew->job->context, crew->job->tasks - unclaimed);
	if (atomic_fetch_sub(&crew->unfinished, 1) == 1) {
		pthread_mutex_lock(&crew->sleep_lock);
		pthread_cond_signal(&crew->finished);
		pthread_mutex_unlock(&crew->sleep_lock);
	}
}

static bool has_work(const struct helper *helper)
{
	struct crew *crew = helper->crew;

	return atomic_load(&crew->unclaimed) > 0 &&
	       helper < crew->helpers + atomic_load(&crew->wanted);
}

/* False if the crew is stopping. */
static bool await_work(struct helper *helper)
{
	uint64_t spin_end_ns = clock_now_ns() + SPIN_NS;
	struct crew *crew = helper->crew;
	bool stopping;

	while (atomic_load(&crew->more_follows) && clock_now_ns() < spin_end_ns) {
		if (has_work(helper))
			return true;
		cpu_relax();
	}
	pthread_mutex_lock(&crew->sleep_lock);
	while (!crew->stopping && !has_work(helper))
		pthread_cond_wait(&helper->called, &crew->sleep_lock);
	stopping = crew->stopping;
	pthread_mutex_unlock(&crew->sleep_lock);
	return !stopping;
}

static void *help(void *argument)
{
	struct helper *helper = argument;

	pthread_setname_np(pthread_self(), "gpu-copy");
	while (await_work(helper)) {
		while (has_work(helper))
			run_next_task(helper->crew);
	}
	return NULL;
}

static void start_helpers(struct crew *crew, unsigned int count)
{
	for (; crew->started < count && crew->started < CREW_MAX_HELPERS; crew->started++) {
		struct helper *helper = &crew->helpers[crew->started];

		helper->crew = crew;
		pthread_cond_init(&helper->called, NULL);
		if (thread_start(&helper->thread, help, helper)) {
			pthread_cond_destroy(&helper->called);
			break;
		}
	}
}

static void post_job(struct crew *crew, const struct crew_job *job)
{
	unsigned int wanted = job->helpers < crew->started ? job->helpers : crew->started;

	crew->job = job;
	atomic_store(&crew->wanted, wanted);
	atomic_store(&crew->unfinished, job->tasks);
	pthread_mutex_lock(&crew->sleep_lock);
	atomic_store(&crew->unclaimed, job->tasks);
	pthread_mutex_unlock(&crew->sleep_lock);
	atomic_store(&crew->more_follows, job->more_follows);
	for (unsigned int i = 0; i < wanted; i++)
		pthread_cond_signal(&crew->helpers[i].called);
}

static void await_helpers(struct crew *crew)
{
	uint64_t spin_end_ns = clock_now_ns() + SPIN_NS;

	while (clock_now_ns() < spin_end_ns) {
		if (!atomic_load(&crew->unfinished))
			return;
		cpu_relax();
	}
	pthread_mutex_lock(&crew->sleep_lock);
	while (atomic_load(&crew->unfinished))
		pthread_cond_wait(&crew->finished, &crew->sleep_lock);
	pthread_mutex_unlock(&crew->sleep_lock);
}

void crew_run(struct crew *crew, const struct crew_job *job)
{
	if (!job->helpers || pthread_mutex_trylock(&crew->job_lock)) {
		for (uint64_t task = 0; task < job->tasks; task++)
			job->run(job->context, task);
		return;
	}
	if (crew->started < job->helpers)
		start_helpers(crew, job->helpers);
	post_job(crew, job);
	while (atomic_load(&crew->unclaimed) > 0)
		run_next_task(crew);
	await_helpers(crew);
	pthread_mutex_unlock(&crew->job_lock);
}
