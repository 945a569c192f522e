// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/stream/shared_event.h"
#include "core/stream/stream.h"
#include "util/clock.h"

/* What an event was last recorded as: a signalled point of a queue. */
struct event_state {
	struct queue *queue; /* NULL until it is recorded */
	uint64_t point;
	bool is_fence; /* directly behind the work, whose point streams can wait for in VRAM */
	struct timestamp_report
		*timestamp; /* from the queue's pool, once a timing event is recorded */
	struct capture_place captured; /* instead of the others, if it was recorded in a capture */
};

struct gpu_event {
	struct list link;
	struct gpu_device *device;
	bool timing;
	struct shared_event *shared; /* if set, it stands for the state outside captures */
	pthread_mutex_t lock; /* guards the state */
	struct event_state state;
	struct work *work; /* the checker's. It is set after the state, and read before it */
};

static struct event_state get_state(struct gpu_event *event)
{
	struct event_state state;

	pthread_mutex_lock(&event->lock);
	state = event->state;
	pthread_mutex_unlock(&event->lock);
	return state;
}

static void set_state(struct gpu_event *event, const struct event_state *state)
{
	pthread_mutex_lock(&event->lock);
	timestamp_slot_put(event->state.queue, event->state.timestamp);
	event->state = *state;
	pthread_mutex_unlock(&event->lock);
}

/* With a @handle, the event is another process's. */
static int create(struct gpu_device *device, uint32_t flags, const struct gpu_ipc_handle *handle,
		  struct gpu_event **event_out)
{
	struct gpu_event *event;
	int ret = device_check(device);

	if (!ret)
		ret = check_flags(flags, GPU_EVENT_TIMING | GPU_EVENT_SHARED);
	if (ret)
		return ret;
	if (!event_out)
		return fail_null("event_out");
	if (flags == (GPU_EVENT_TIMING | GPU_EVENT_SHARED))
		return fail(-EINVAL, "a shared event cannot have timing");

	event = calloc(1, sizeof(*event));
	if (!event)
		return fail_no_memory();
	ret = flags & GPU_EVENT_SHARED ? shared_event_open(device, handle, &event->shared) : 0;
	if (ret) {
		free(event);
		return ret;
	}
	event->device = device;
	event->timing = flags & GPU_EVENT_TIMING;
	pthread_mutex_init(&event->lock, NULL);
	pthread_mutex_lock(&device->streams->lock);
	list_append(&device->streams->events, &event->link);
	pthread_mutex_unlock(&device->streams->lock);
	*event_out = event;
	return 0;
}

int gpu_event_create(struct gpu_device *device, uint32_t flags, struct gpu_event **event_out)
{
	return create(device, flags, NULL, event_out);
}

int gpu_ipc_open_event(struct gpu_device *device, const struct gpu_ipc_handle *handle,
		       struct gpu_event **event_out)
{
	return handle ? create(device, GPU_EVENT_SHARED, handle, event_out) : fail_null("handle");
}

int gpu_ipc_export_event(struct gpu_event *event, struct gpu_ipc_handle *handle_out)
{
	int ret = handle_out ? handle_check(event) : fail_null("handle_out");

	if (!ret && !event->shared)
		ret = fail(-EINVAL, "the event was not created to be shared");
	return ret ? ret : shared_event_export(event->shared, handle_out);
}

static void free_event(struct gpu_event *event)
{
	if (event->shared)
		shared_event_close(event->shared);
	pthread_mutex_destroy(&event->lock);
	free(event);
}

int gpu_event_destroy(struct gpu_event *event)
{
	int ret = event ? device_check(event->device) : 0;

	if (ret || !event)
		return ret;
	timestamp_slot_put(event->state.queue, event->state.timestamp);
	work_place_set(event->device, &event->work, NULL);
	pthread_mutex_lock(&event->device->streams->lock);
	list_remove(&event->link);
	pthread_mutex_unlock(&event->device->streams->lock);
	free_event(event);
	return 0;
}

void events_release(struct stream_set *set)
{
	list_for_each_entry_safe(struct gpu_event, event, &set->events, link)
		free_event(event);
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

static int queue_timestamp(struct gpu_stream *stream, struct event_state *state)
{
	int ret;

	stream_hold_queue(stream);
	state->queue = stream->queue;
	ret = timestamp_slot_get(state->queue, &state->timestamp);
	if (!ret)
		ret = stream_queue_timestamp(stream, state->timestamp);
	if (ret)
		timestamp_slot_put(state->queue, state->timestamp);
	else
		state->point = stream->last_point;
	stream_release_queue(stream);
	return ret;
}

static void queue_fence(struct gpu_stream *stream, struct event_state *state)
{
	state->point = queue_signal(stream->queue, stream->last_point);
	state->is_fence = state->point == stream->last_point + 1;
}

int gpu_event_record(struct gpu_event *event, struct gpu_stream *stream)
{
	struct event_state state = { 0 };
	int ret = check_pair(event, stream);

	if (ret)
		return ret;
	state.queue = stream->branch ? NULL : stream->queue;
	if (stream->branch)
		state.captured = capture_of(stream)->record(stream);
	else if (event->shared)
		ret = shared_event_record(event->shared, stream);
	else if (event->timing)
		ret = queue_timestamp(stream, &state);
	else
		queue_fence(stream, &state);
	if (ret)
		return ret;
	set_state(event, &state);
	work_place_set(event->device, &event->work, stream->branch ? NULL : &stream->work);
	return 0;
}

static int wait_on_host(struct gpu_event *event, uint64_t timeout_ns)
{
	struct event_state state = get_state(event);
	uint64_t begin_ns;
	int ret;

	if (event->device->hooks.capture->is_active(event->device, &state.captured))
		return fail(-EBUSY, "the event is in a capture, whose work does not run");
	if (event->shared)
		return shared_event_wait(event->shared, timeout_ns);
	if (!state.queue)
		return device_check_fault(event->device);
	begin_ns = trace_now_ns(event->device);
	ret = (state.is_fence ? queue_wait_for_fence : queue_wait)(state.queue, state.point,
								   clock_deadline_ns(timeout_ns));
	return trace_end_wait(event->device, "wait for event", begin_ns, timeout_ns, ret);
}

int gpu_event_wait(struct gpu_event *event, uint64_t timeout_ns)
{
	struct work *awaited = NULL;
	int ret = handle_check(event);

	if (ret)
		return ret;
	work_place_set(event->device, &awaited, &event->work);
	ret = wait_on_host(event, timeout_ns);
	if (!ret && awaited)
		order_of(event->device)->host_follow(&awaited);
	work_place_set(event->device, &awaited, NULL);
	return ret;
}

static int queue_wait_for_event(struct gpu_stream *stream, const struct event_state *state)
{
	int ret;

	if (!state->queue || queue_reached(state->queue) >= state->point)
		return 0;
	ret = stream_check_not_capturing(stream, "a wait for unfinished work from outside");
	if (ret)
		return ret;
	/* Streams wait faster for a point in VRAM, which the next such event then has again. */
	forecast_cancel(&state->queue->forecast);
	if (state->is_fence && !stream->device->context.is_careful)
		return stream_queue_wait(stream, state->queue, state->point - 1, false);
	return stream_queue_wait(stream, state->queue, state->point, true);
}

static int wait_in_stream(struct gpu_stream *stream, struct gpu_event *event)
{
	struct event_state state = get_state(event);
	struct span *span = NULL;
	int ret = 0;

	if (state.captured.graph_number)
		return capture_of(stream)->wait(stream, &state.captured);
	if (event->shared)
		return shared_event_hold_stream(event->shared, stream);
	if (trace_of(stream))
		ret = trace_of(stream)->begin(stream, "wait", "wait for event", &span);
	return ret ? ret : trace_end(stream, span, queue_wait_for_event(stream, &state));
}

int gpu_stream_wait_event(struct gpu_stream *stream, struct gpu_event *event)
{
	struct work *awaited = NULL;
	int ret = check_pair(event, stream);

	if (ret)
		return ret;
	work_place_set(event->device, &awaited, &event->work);
	ret = stream_note_follow(stream, &awaited, wait_in_stream(stream, event));
	work_place_set(event->device, &awaited, NULL);
	return ret;
}

static int read_time(struct gpu_event *event, const char *name, uint64_t *time_ns_out)
{
	const struct event_state *state = &event->state;
	int ret = 0;

	if (!event->timing)
		return fail(-EINVAL, "the %s event was created without GPU_EVENT_TIMING", name);
	pthread_mutex_lock(&event->lock);
	if (!state->timestamp)
		ret = fail(-EINVAL, "the %s event was never recorded", name);
	else if (queue_reached(state->queue) < state->point)
		ret = fail(-EAGAIN, "the %s event has not been reached yet: wait for it first",
			   name);
	else
		*time_ns_out = state->timestamp->time_ns;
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
