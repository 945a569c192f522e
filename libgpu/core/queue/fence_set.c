// SPDX-License-Identifier: MIT
#include "core/queue/fence_set.h"
#include "core/queue/queue.h"
#include "util/clock.h"

void fence_set_now(struct gpu_device *device, struct fence_set *fences)
{
	fences->queue_count = queue_count(device);
	for (unsigned int i = 0; i < fences->queue_count; i++)
		fences->points[i] = queue_signal(queue_at(device, i), UINT64_MAX);
}

bool fence_set_reached(struct gpu_device *device, const struct fence_set *fences)
{
	for (unsigned int i = 0; i < fences->queue_count; i++) {
		if (queue_reached(queue_at(device, i)) < fences->points[i])
			return false;
	}
	return true;
}

bool fence_set_is_within(const struct fence_set *fences, const struct fence_set *limit)
{
	for (unsigned int i = 0; i < fences->queue_count; i++) {
		if (i >= limit->queue_count || fences->points[i] > limit->points[i])
			return false;
	}
	return true;
}

int fence_set_wait(struct gpu_device *device, const struct fence_set *fences, uint64_t timeout_ns)
{
	uint64_t deadline_ns = clock_deadline_ns(timeout_ns);
	int ret = device_check_fault(device);

	for (unsigned int i = 0; i < fences->queue_count && !ret; i++)
		ret = queue_wait(queue_at(device, i), fences->points[i], deadline_ns);
	return ret;
}
