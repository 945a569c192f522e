// SPDX-License-Identifier: MIT
#include "core/copy/thread_pool.h"
#include "util/barrier.h"
#include "util/clock.h"
#include "util/thread.h"

/* Longer than the link takes over a staging buffer, so that workers stay awake throughout a copy. */
#define SPIN_NS (200 * NSEC_PER_USEC)

void thread_pool_init(struct thread_pool *pool)
{
	*pool = (struct thread_pool){ 0 };
	pthread_mutex_init(&pool->job_lock, NULL);
	pthread_mutex_init(&pool->sleep_lock, NULL);
	pthread_cond_init(&pool->finished, NULL);
}

void thread_pool_fini(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->sleep_lock);
	pool->stopping = true;
	pthread_mutex_unlock(&pool->sleep_lock);
	for (unsigned int i = 0; i < pool->started; i++) {
		pthread_cond_signal(&pool->workers[i].called);
		pthread_join(pool->workers[i].thread, NULL);
		pthread_cond_destroy(&pool->workers[i].called);
	}
	pthread_cond_destroy(&pool->finished);
	pthread_mutex_destroy(&pool->sleep_lock);
	pthread_mutex_destroy(&pool->job_lock);
}

/* The job stays for as long as a claimed task is unfinished. */
static void run_next_task(struct thread_pool *pool)
{
	int64_t unclaimed = atomic_fetch_sub(&pool->unclaimed, 1);

	if (unclaimed <= 0)
		return;
	pool->job->run(pool->job->context, pool->job->tasks - unclaimed);
	if (atomic_fetch_sub(&pool->unfinished, 1) == 1) {
		pthread_mutex_lock(&pool->sleep_lock);
		pthread_cond_signal(&pool->finished);
		pthread_mutex_unlock(&pool->sleep_lock);
	}
}

static bool has_work(const struct worker *worker)
{
	struct thread_pool *pool = worker->pool;

	return atomic_load(&pool->unclaimed) > 0 &&
	       worker < pool->workers + atomic_load(&pool->wanted);
}

/* False if the pool is stopping. */
static bool await_work(struct worker *worker)
{
	uint64_t spin_end_ns = clock_now_ns() + SPIN_NS;
	struct thread_pool *pool = worker->pool;
	bool stopping;

	while (atomic_load(&pool->more_follows) && clock_now_ns() < spin_end_ns) {
		if (has_work(worker))
			return true;
		cpu_relax();
	}
	pthread_mutex_lock(&pool->sleep_lock);
	while (!pool->stopping && !has_work(worker))
		pthread_cond_wait(&worker->called, &pool->sleep_lock);
	stopping = pool->stopping;
	pthread_mutex_unlock(&pool->sleep_lock);
	return !stopping;
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;

	pthread_setname_np(pthread_self(), "gpu-copy");
	while (await_work(worker)) {
		while (has_work(worker))
			run_next_task(worker->pool);
	}
	return NULL;
}

static void start_workers(struct thread_pool *pool, unsigned int count)
{
	for (; pool->started < count && pool->started < THREAD_POOL_MAX_WORKERS; pool->started++) {
		struct worker *worker = &pool->workers[pool->started];

		worker->pool = pool;
		pthread_cond_init(&worker->called, NULL);
		if (thread_start(&worker->thread, run_worker, worker)) {
			pthread_cond_destroy(&worker->called);
			break;
		}
	}
}

static void post_job(struct thread_pool *pool, const struct thread_pool_job *job)
{
	unsigned int wanted = job->workers < pool->started ? job->workers : pool->started;

	pool->job = job;
	atomic_store(&pool->wanted, wanted);
	atomic_store(&pool->unfinished, job->tasks);
	pthread_mutex_lock(&pool->sleep_lock);
	atomic_store(&pool->unclaimed, job->tasks);
	pthread_mutex_unlock(&pool->sleep_lock);
	atomic_store(&pool->more_follows, job->more_follows);
	for (unsigned int i = 0; i < wanted; i++)
		pthread_cond_signal(&pool->workers[i].called);
}

static void await_workers(struct thread_pool *pool)
{
	uint64_t spin_end_ns = clock_now_ns() + SPIN_NS;

	while (clock_now_ns() < spin_end_ns) {
		if (!atomic_load(&pool->unfinished))
			return;
		cpu_relax();
	}
	pthread_mutex_lock(&pool->sleep_lock);
	while (atomic_load(&pool->unfinished))
		pthread_cond_wait(&pool->finished, &pool->sleep_lock);
	pthread_mutex_unlock(&pool->sleep_lock);
}

void thread_pool_run(struct thread_pool *pool, const struct thread_pool_job *job)
{
	if (!job->workers || pthread_mutex_trylock(&pool->job_lock)) {
		for (uint64_t task = 0; task < job->tasks; task++)
			job->run(job->context, task);
		return;
	}
	if (pool->started < job->workers)
		start_workers(pool, job->workers);
	post_job(pool, job);
	while (atomic_load(&pool->unclaimed) > 0)
		run_next_task(pool);
	await_workers(pool);
	pthread_mutex_unlock(&pool->job_lock);
}
