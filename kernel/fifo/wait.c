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
	return default_wake_function(entry, mode, flags, key);
}

/* @deadline is NULL for never. */
static int skua_waiter_sleep(struct skua_waiter *waiter, ktime_t *deadline)
{
	struct skua_device *sdev = waiter->file->sdev;
	bool slept = false;
	int ret;

	waiter->nonstall_count = atomic64_read(&sdev->nonstall_count);
	init_waitqueue_func_entry(&waiter->entry, skua_waiter_wake);
	waiter->entry.private = current;
	add_wait_queue(&sdev->waiters, &waiter->entry);
	for (;;) {
		bool late = deadline && !ktime_before(ktime_get(), *deadline);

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
		schedule_hrtimeout_range(deadline, current->timer_slack_ns, HRTIMER_MODE_ABS);
	}
	__set_current_state(TASK_RUNNING);
	remove_wait_queue(&sdev->waiters, &waiter->entry);

	if (slept && waiter->woken_by_interrupt)
		atomic64_inc(&sdev->counters.waits_woken_by_interrupt);
	return ret;
}

static int skua_wait_on(struct skua_file *file, struct skua_bo *bo,
			const struct drm_skua_wait *args)
{
	struct skua_waiter waiter = { .file = file, .value = args->value };
	ktime_t deadline;

	if (!bo->dma)
		return skua_refuse(file->sdev, -EINVAL, "the buffer is in VRAM");
	if (!IS_ALIGNED(args->offset, sizeof(u64)) || args->offset >= bo->gem.size)
		return skua_refuse(file->sdev, -EINVAL, "no word at offset %#llx", args->offset);

	waiter.word = page_address(bo->dma->pages[args->offset >> PAGE_SHIFT]) +
		      offset_in_page(args->offset);
	if (args->deadline_ns >= KTIME_MAX)
		return skua_waiter_sleep(&waiter, NULL);
	deadline = ns_to_ktime(args->deadline_ns);
	return skua_waiter_sleep(&waiter, &deadline);
}

/* Touches no hardware, and must not hold up removal, so it runs outside drm_dev_enter(). */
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
