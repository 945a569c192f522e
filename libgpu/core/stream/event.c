// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/stream/stream.h"
#include "core/debug/trace.h"
#include "util/clock.h"

/* Where an event stands: a signalled point of a queue. */
struct place {
	struct queue *queue; /* NULL until it is recorded */
	uint64_t point;
	struct timestamp_report *stamp; /* from the queue's pool, once a timing event is recorded */
	struct capture_place captured; /* instead of all that */
};

struct gpu_event {
	struct list link;
	struct gpu_device *device;
	bool timing;
	pthread_mutex_t lock; /* guards the place */
	struct place place;
};

static struct place get_place(struct gpu_event *event)
{
	struct place place;

	pthread_mutex_lock(&event->lock);
	place = event->place;
	pthread_mutex_unlock(&event->lock);
	return place;
}

static void leave_place(struct gpu_device *device, const struct place *place)
{
	if (!place->stamp)
		return;
	pthread_mutex_lock(&device->lock);
	stamp_put(&place->queue->stamps, place->stamp);
	pthread_mutex_unlock(&device->lock);
}

static void move_event(struct gpu_event *event, const struct place *place)
{
	pthread_mutex_lock(&event->lock);
	leave_place(event->device, &event->place);
	event->place = *place;
	pthread_mutex_unlock(&event->lock);
}

int gpu_event_create(struct gpu_device *device, uint32_t flags, struct gpu_event **event_out)
{
	struct gpu_event *event;
	int ret = device_check(device);

	if (!ret)
		ret = check_flags(flags, GPU_EVENT_TIMING);
	if (ret)
		return ret;
	if (!event_out)
		return fail_null("event_out");

	event = calloc(1, sizeof(*event));
	if (!event)
		return fail_no_memory();
	event->device = device;
	event->timing = flags & GPU_EVENT_TIMING;
	pthread_mutex_init(&event->lock, NULL);
	pthread_mutex_lock(&device->lock);
	list_append(&device->events, &event->link);
	pthread_mutex_unlock(&device->lock);
	*event_out = event;
	return 0;
}

static void free_event(struct gpu_event *event)
{
	pthread_mutex_destroy(&event->lock);
	free(event);
}

int gpu_event_destroy(struct gpu_event *event)
{
	int ret = event ? device_check(event->device) : 0;

	if (ret || !event)
		return ret;
	leave_place(event->device, &event->place);
	device_disown(event->device, &event->link);
	free_event(event);
	return 0;
}

void events_release(struct gpu_device *device)
{
	while (!list_empty(&device->events))
		free_event(container_of(list_pop(&device->events), struct gpu_event, link));
}

static int check_pair(const struct gpu_event *event, const struct gpu_stream *stream)
{
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (!event)
		return fail_null("event");
	if (event->device != stream->device)
		return fail(-EINVAL, "the event and the stream belong to different devices");
	return device_check_fault(stream->device);
}

static int queue_timestamp(struct gpu_stream *stream, struct place *place)
{
	struct gpu_device *device = stream->device;
	int ret;

	pthread_mutex_lock(&device->lock);
	ret = stamp_get(device, &place->queue->stamps, &place->stamp);
	pthread_mutex_unlock(&device->lock);
	if (!ret)
		ret = stream_queue_timestamp(stream, place->stamp);
	if (ret)
		leave_place(device, place);
	else
		place->point = stream->last_point;
	return ret;
}

int gpu_event_record(struct gpu_event *event, struct gpu_stream *stream)
{
	struct place place = { 0 };
	int ret = check_pair(event, stream);

	if (ret)
		return ret;
	place.queue = stream->lane ? NULL : stream->queue;
	if (stream->lane)
		place.captured = capture_mark(stream);
	else if (event->timing)
		ret = queue_timestamp(stream, &place);
	else
		place.point = queue_signal(stream->queue, stream->last_point);
	if (!ret)
		move_event(event, &place);
	return ret;
}

int gpu_event_wait(struct gpu_event *event, uint64_t timeout_ns)
{
	struct place place;
	uint64_t begin_ns;
	int ret = handle_check(event);

	if (ret)
		return ret;
	place = get_place(event);
	if (capture_is_active(event->device, &place.captured))
		return fail(-EBUSY, "the event is in a capture, whose work does not run");
	if (!place.queue)
		return device_check_fault(event->device);
	begin_ns = trace_now_ns(event->device);
	ret = queue_wait(place.queue, place.point, clock_deadline_ns(timeout_ns));
	return trace_end_wait(event->device, "wait for event", begin_ns, timeout_ns, ret);
}

static int queue_wait_for_place(struct gpu_stream *stream, const struct place *place)
{
	int ret;

	if (!place->queue || queue_reached(place->queue) >= place->point)
		return 0;
	ret = stream_check_not_capturing(stream, "a wait for unfinished work from outside");
	return ret ? ret : stream_queue_wait(stream, place->queue, place->point);
}

int gpu_stream_wait_event(struct gpu_stream *stream, struct gpu_event *event)
{
	struct span *span = NULL;
	struct place place;
	int ret = check_pair(event, stream);

	if (ret)
		return ret;
	place = get_place(event);
	if (place.captured.graph_number)
		return capture_wait(stream, &place.captured);
	if (stream_is_traced(stream))
		ret = trace_begin(stream, "wait", "wait for event", &span);
	return ret ? ret : trace_end(stream, span, queue_wait_for_place(stream, &place));
}

static int read_time(struct gpu_event *event, const char *name, uint64_t *time_ns_out)
{
	const struct place *place = &event->place;
	int ret = 0;

	if (!event->timing)
		return fail(-EINVAL, "the %s event was created without GPU_EVENT_TIMING", name);
	pthread_mutex_lock(&event->lock);
	if (!place->stamp)
		ret = fail(-EINVAL, "the %s event was never recorded", name);
	else if (queue_reached(place->queue) < place->point)
		ret = fail(-EAGAIN, "the %s event has not been reached yet: wait for it first",
			   name);
	else
		*time_ns_out = place->stamp->time_ns;
	pthread_mutex_unlock(&event->lock);
	return ret;
}

int gpu_event_elapsed(struct gpu_event *start, struct gpu_event *end, int64_t *elapsed_ns_out)
{
	uint64_t start_ns, end_ns;
	int ret = handle_check(start);

	if (ret)
		return ret;
	if (!end || !elapsed_ns_out)
		return fail_null(end ? "elapsed_ns_out" : "end");
	if (start->device != end->device)
		return fail(-EINVAL, "the events belong to different devices");

	ret = device_check_fault(start->device);
	if (!ret)
		ret = read_time(start, "start", &start_ns);
	if (!ret)
		ret = read_time(end, "end", &end_ns);
	if (!ret)
		*elapsed_ns_out = (int64_t)(end_ns - start_ns);
	return ret;
}
