// SPDX-License-Identifier: MIT
#include "core/queue/fence_set.h"
#include "core/queue/queue.h"
#include "util/clock.h"

void mark_now(struct gpu_device *device, struct mark *mark)
{
	mark->queue_count = device->queue_count;
	for (unsigned int i = 0; i < mark->queue_count; i++)
		mark->points[i] = queue_signal(device->queues[i], UINT64_MAX);
}

bool mark_reached(struct gpu_device *device, const struct mark *mark)
{
	for (unsigned int i = 0; i < mark->queue_count; i++) {
		if (queue_reached(device->queues[i]) < mark->points[i])
			return false;
	}
	return true;
}

bool mark_is_within(const struct mark *mark, const struct mark *limit)
{
	for (unsigned int i = 0; i < mark->queue_count; i++) {
		if (i >= limit->queue_count || mark->points[i] > limit->points[i])
			return false;
	}
	return true;
}

int mark_wait(struct gpu_device *device, const struct mark *mark, uint64_t timeout_ns)
{
	uint64_t deadline_ns = clock_deadline_ns(timeout_ns);
	int ret = device_check_fault(device);

	for (unsigned int i = 0; i < mark->queue_count && !ret; i++)
		ret = queue_wait(device->queues[i], mark->points[i], deadline_ns);
	return ret;
}
