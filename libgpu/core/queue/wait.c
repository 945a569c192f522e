// SPDX-License-Identifier: MIT
/* The CPU's side of waiting for a queue. */
#include "core/queue/queue.h"
#include "util/clock.h"

/* Waking from a sleep takes about a tenth of this, so that is the most that sleeping costs. */
#define SPIN_NS (500 * NSEC_PER_USEC)
/* Far longer than a fence takes; it is reached only if another process holds the GPU. */
#define FENCE_GRACE_NS (100 * NSEC_PER_MSEC)
#define POLLS_PER_CLOCK_READ 16

static bool spin(const struct queue *queue, uint64_t point)
{
	for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
		if (queue_reached(queue) >= point)
			return true;
		cpu_relax();
	}
	scheduler_help(&queue->device->queues->scheduler);
	return false;
}

void queue_sleep(struct queue *queue, uint64_t point, uint64_t deadline_ns)
{
	struct gpu_device *device = queue->device;

	device->ops->sleep(device->backend, device->queues->host_memory, &queue->host->timeline,
			   point, deadline_ns);
}

static int wait_until(struct queue *queue, uint64_t point, uint64_t deadline_ns)
{
	struct gpu_device *device = queue->device;
	uint64_t spin_end_ns = 0;

	while (!spin(queue, point)) {
		uint64_t now_ns = clock_now_ns();
		int ret;

		if (!spin_end_ns)
			spin_end_ns = now_ns + SPIN_NS;
		if (now_ns < spin_end_ns && now_ns < deadline_ns)
			continue;

		ret = device_poll_fault(device);
		if (ret)
			return ret;
		/* Look once more: this thread may have been off the CPU since it last did. */
		if (now_ns >= deadline_ns && queue_reached(queue) < point)
			return -ETIMEDOUT;
		queue_sleep(queue, point, deadline_ns);
	}
	return device_poll_fault(device);
}

/* Whether the point is the fence or just before it, and the GPU is about to pass both. Slow. */
static bool is_due(const struct queue *queue, uint64_t point, uint64_t fence)
{
	return fence - point <= 1 && queue_progress(queue) >= fence - 1;
}

/* @fence is zero for the queue's last. */
static int wait_for(struct queue *queue, uint64_t point, uint64_t fence, uint64_t deadline_ns)
{
	int ret = wait_until(queue, point, deadline_ns);

	/*
	 * Finished work must not time out because of its fence. This very wait may have appended
	 * that, or a stream that waited for the work in VRAM may have been seen to finish.
	 */
	if (ret == -ETIMEDOUT && is_due(queue, point, fence ?: queue->last_fence_point))
		ret = wait_until(queue, point, clock_deadline_ns(FENCE_GRACE_NS));
	device_end_wait(queue->device);
	return ret == -ETIMEDOUT ? fail(ret, "timed out waiting for the GPU") : ret;
}

int queue_wait(struct queue *queue, uint64_t point, uint64_t deadline_ns)
{
	return wait_for(queue, point, 0, deadline_ns);
}

int queue_wait_for_fence(struct queue *queue, uint64_t fence, uint64_t deadline_ns)
{
	return wait_for(queue, fence, fence, deadline_ns);
}

int queue_stall(struct queue *queue, uint64_t point)
{
	int ret = queue_wait(queue, point, clock_deadline_ns(stall_timeout_ns(queue->device)));

	if (ret == -ETIMEDOUT)
		return fail(ret,
			    "timed out: earlier work stalled the call for the whole stall timeout");
	return ret;
}
