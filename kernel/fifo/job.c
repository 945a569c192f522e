// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A call to the firmware can wait long for another process's kernel, and cannot be withdrawn. So a
 * worker makes the calls, and the process that waits for it can be killed. The job then goes on.
 */
#include "device.h"
#include "fifo/job.h"
#include "file.h"

static void skua_job_work(struct work_struct *work)
{
	struct skua_file *file = container_of(work, struct skua_file, job.work);
	struct skua_job *job = &file->job;

	job->result = job->run(file, job->channel, job->queue_id);
	complete_all(&job->done);
}

void skua_job_init(struct skua_job *job)
{
	INIT_WORK(&job->work, skua_job_work);
	init_completion(&job->done);
	complete_all(&job->done);
}

/* Takes skua_file.queue_lock, once no job is left. Returns -EINTR if the caller is killed. */
int skua_job_lock(struct skua_file *file)
{
	if (mutex_lock_killable(&file->queue_lock))
		return -EINTR;
	if (!wait_for_completion_killable(&file->job.done))
		return 0;
	mutex_unlock(&file->queue_lock);
	return -EINTR;
}

/* Returns the result of @run; or -EINTR, after which the caller may only drop the lock. */
int skua_job_run(struct skua_file *file, skua_job_fn run, struct skua_channel *channel,
		 u32 queue_id)
{
	struct skua_job *job = &file->job;

	lockdep_assert_held(&file->queue_lock);

	job->run = run;
	job->channel = channel;
	job->queue_id = queue_id;
	reinit_completion(&job->done);
	skua_files_queue_work(file->sdev, &job->work);
	return wait_for_completion_killable(&job->done) ? -EINTR : job->result;
}
