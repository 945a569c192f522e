/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_FIFO_JOB_H
#define SKUA_FIFO_JOB_H

#include <linux/completion.h>
#include <linux/workqueue.h>

struct skua_channel;
struct skua_file;

typedef int (*skua_job_fn)(struct skua_file *file, struct skua_channel *channel, u32 queue_id);

/** struct skua_job - A file's one change to its queues that is in progress. */
struct skua_job {
	/** @work: calls @run */
	struct work_struct work;
	/** @done: complete while there is no job */
	struct completion done;
	/** @run: takes over from the holder of skua_file.queue_lock */
	skua_job_fn run;
	/** @channel: for @run */
	struct skua_channel *channel;
	/** @queue_id: likewise */
	u32 queue_id;
	/** @result: of @run */
	int result;
};

void skua_job_init(struct skua_job *job);
int skua_job_lock(struct skua_file *file);
int skua_job_run(struct skua_file *file, skua_job_fn run, struct skua_channel *channel,
		 u32 queue_id);

#endif
