// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "device.h"
#include "fifo/wait.h"
#include "file.h"
#include "mm/bo.h"
#include "refuse.h"
#include "trace.h"

/* A sleeper looks again this often, so that a lost interrupt delays it and does not hang it. */
#define SKUA_WAIT_POLL_MS 50

/* Each interrupt checks at most this many sleepers. Any others only poll, and more often. */
#define SKUA_WAIT_MAX_QUEUED 256
#define SKUA_WAIT_UNQUEUED_POLL_MS 2

/** struct skua_waiter - A task in the wait ioctl. */
struct skua_waiter {
	/** @entry: in skua_device.waiters */
	struct wait_queue_entry entry;
	/** @file: whose faults end the wait */
	struct skua_file *file;
	/** @word: what the GPU writes */
	const __le64 *word;
	/** @value: what @word must reach */
	u64 value;
	/** @nonstall_count: the device's, at the start of the wait */
	s64 nonstall_count;
	/** @woken_by_interrupt: an interrupt found the value reached */
	bool woken_by_interrupt;
	/** @woken: by the device, for whatever reason */
	bool woken;
};

/* The result of the wait, or -EAGAIN if it goes on. Any context. */
static int skua_waiter_check(const struct skua_waiter *waiter)
{
	int ret = skua_device_error(waiter->file->sdev);
	bool faulted = skua_file_faulted(waiter->file);

	if (ret)
		return ret;
	/* A release that came before the fault still counts. */
	smp_rmb();
	if (le64_to_cpu(READ_ONCE(*waiter->word)) >= waiter->value)
		return 0;
	return faulted ? -EIO : -EAGAIN;
}

/* The interrupt names no channel, so check here, and wake only a waiter whose wait has ended. */
static int skua_waiter_wake(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct skua_waiter *waiter = container_of(entry, struct skua_waiter, entry);
	int ret = skua_waiter_check(waiter);

	if (ret == -EAGAIN)
		return 0;
	if (!ret && atomic64_read(&waiter->file->sdev->nonstall_count) != waiter->nonstall_count)
		waiter->woken_by_interrupt = true;
	waiter->woken = true;
	return default_wake_function(entry, mode, flags, key);
}

static int skua_waiter_sleep(struct skua_waiter *waiter, ktime_t deadline)
{
	struct skua_device *sdev = waiter->file->sdev;
	bool queued = atomic_inc_return(&sdev->sleepers) <= SKUA_WAIT_MAX_QUEUED;
	u32 poll_ms = queued ? SKUA_WAIT_POLL_MS : SKUA_WAIT_UNQUEUED_POLL_MS;
	bool slept = false;
	int ret;

	waiter->nonstall_count = atomic64_read(&sdev->nonstall_count);
	init_waitqueue_func_entry(&waiter->entry, skua_waiter_wake);
	waiter->entry.private = current;
	if (queued)
		add_wait_queue(&sdev->waiters, &waiter->entry);
	for (;;) {
		ktime_t now = ktime_get(), until = min(deadline, ktime_add_ms(now, poll_ms));
		bool late = !ktime_before(now, deadline);

		set_current_state(TASK_INTERRUPTIBLE);
		ret = skua_waiter_check(waiter);
		if (ret != -EAGAIN)
			break;
		if (late || signal_pending(current)) {
			ret = late ? -ETIME : -EINTR;
			break;
		}

		if (!slept)
			atomic64_inc(&sdev->counters.waits_slept);
		slept = true;
		schedule_hrtimeout_range(&until, current->timer_slack_ns, HRTIMER_MODE_ABS);
	}
	__set_current_state(TASK_RUNNING);
	if (queued)
		remove_wait_queue(&sdev->waiters, &waiter->entry);
	atomic_dec(&sdev->sleepers);

	if (slept && waiter->woken_by_interrupt)
		atomic64_inc(&sdev->counters.waits_woken_by_interrupt);
	if (slept && !ret && !waiter->woken)
		atomic64_inc(&sdev->counters.waits_ended_by_polling);
	return ret;
}

static int skua_wait_on(struct skua_file *file, struct skua_bo *bo,
			const struct drm_skua_wait *args)
{
	struct skua_waiter waiter = { .file = file, .value = args->value };

	if (!bo->dma)
		return skua_refuse(file->sdev, -EINVAL, "the buffer is in VRAM");
	if (!IS_ALIGNED(args->offset, sizeof(u64)) || args->offset >= bo->gem.size)
		return skua_refuse(file->sdev, -EINVAL, "no word at offset %#llx", args->offset);

	waiter.word = page_address(bo->dma->pages[args->offset >> PAGE_SHIFT]) +
		      offset_in_page(args->offset);
	return skua_waiter_sleep(&waiter,
				 args->deadline_ns >= KTIME_MAX ? KTIME_MAX : args->deadline_ns);
}

/* Touches no hardware, and must not hold up removal, so removal does not wait for it. */
int skua_wait_ioctl(struct skua_file *file, struct drm_skua_wait *args)
{
	struct skua_bo *bo;
	int ret;

	if (args->flags)
		return skua_refuse_flags(file->sdev);
	bo = skua_bo_lookup(file, args->handle);
	if (!bo)
		return -ENOENT;

	trace_skua_wait_begin(file->sdev, file->id, args->handle, args->offset, args->value);
	ret = skua_wait_on(file, bo, args);
	trace_skua_wait_end(file->sdev, file->id, ret);

	skua_bo_put(bo);
	return ret;
}
