// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/stream/stream.h"
#include "core/debug/trace.h"
#include "util/clock.h"

/* Orders queues by how little a new stream would wait on them: zero for not at all. */
static unsigned int queue_load(struct queue *queue)
{
	if (queue->stream_count)
		return queue->stream_count + 1;
	/* A destroyed stream's work may still run. */
	return queue_reached(queue) < queue_signal(queue, UINT64_MAX);
}

/* NULL if the stream should get a new queue. */
static struct queue *choose_queue(struct gpu_device *device, bool shared)
{
	struct queue *best = NULL;

	for (unsigned int i = 0; i < device->queue_count; i++) {
		if (!best || queue_load(device->queues[i]) < queue_load(best))
			best = device->queues[i];
	}
	if (shared)
		return best;
	return best && best->stream_count && device->queue_count < BACKEND_MAX_QUEUES ? NULL : best;
}

/*
 * A driver cannot add a channel while a kernel runs, and would wait for it with no timeout of ours.
 * So a stream takes its queue now rather than on first use, and the waiting is done here.
 */
static int take_queue(struct gpu_stream *stream, bool shared)
{
	struct gpu_device *device = stream->device;
	int ret = 0;

	pthread_mutex_lock(&device->lock);
	if (!choose_queue(device, shared)) {
		pthread_mutex_unlock(&device->lock);
		ret = gpu_device_wait(device, stall_timeout_ns(device));
		if (ret)
			return fail(ret, "a new channel needs an idle GPU: %s", error_text());
		pthread_mutex_lock(&device->lock);
	}
	stream->queue = choose_queue(device, shared);
	if (!stream->queue)
		ret = queue_create(device, &stream->queue);
	if (!ret) {
		stream->queue->stream_count++;
		list_append(&device->streams, &stream->link);
	}
	pthread_mutex_unlock(&device->lock);

	/* A channel's set-up waits for running kernels too, so let it pass before any can start. */
	if (!ret)
		queue_wait(stream->queue, QUEUE_FIRST_POINT + 1, 0);
	return ret;
}

int gpu_stream_create(struct gpu_device *device, const struct gpu_stream_desc *desc,
		      struct gpu_stream **stream_out)
{
	struct gpu_stream *stream;
	int ret = device_check_alive(device);

	if (!ret && desc)
		ret = check_input_struct(desc, sizeof(*desc), "desc");
	if (!ret && desc)
		ret = check_flags(desc->flags, GPU_STREAM_SHARED);
	if (ret)
		return ret;
	if (!stream_out)
		return fail_null("stream_out");

	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return fail_no_memory();
	stream->device = device;
	ret = take_queue(stream, desc && (desc->flags & GPU_STREAM_SHARED));
	if (ret)
		free(stream);
	else
		*stream_out = stream;
	return ret;
}

int gpu_stream_destroy(struct gpu_stream *stream)
{
	int ret = stream ? device_check(stream->device) : 0;

	if (ret || !stream)
		return ret;
	if (stream->lane)
		capture_leave(stream);
	pthread_mutex_lock(&stream->device->lock);
	stream->queue->stream_count--;
	list_remove(&stream->link);
	pthread_mutex_unlock(&stream->device->lock);
	free(stream);
	return 0;
}

void streams_release(struct gpu_device *device)
{
	while (!list_empty(&device->streams))
		free(container_of(list_pop(&device->streams), struct gpu_stream, link));
}

int stream_queue_timestamp(struct gpu_stream *stream, struct timestamp_report *stamp)
{
	struct command command;
	int ret = command_begin(&command, stream->queue, 0, COMMAND_SIGNAL);

	if (ret)
		return ret;
	push_timestamp(&command.push, (uintptr_t)stamp);
	push_release(&command.push, &command.release);
	stream_submit(stream, &command);
	return 0;
}

int stream_queue_wait(struct gpu_stream *stream, struct queue *other, uint64_t point)
{
	struct command command;
	int ret = command_begin(&command, stream->queue, 0, 0);

	if (ret)
		return ret;
	command_wait_for(&command, other, point);
	push_release(&command.push, &command.release);
	stream_submit(stream, &command);
	return 0;
}

int gpu_stream_wait(struct gpu_stream *stream, uint64_t timeout_ns)
{
	uint64_t begin_ns;
	int ret = handle_check(stream);

	if (!ret)
		ret = stream_check_not_capturing(stream, "a wait by the CPU");
	if (ret)
		return ret;
	begin_ns = trace_now_ns(stream->device);
	ret = queue_wait(stream->queue, queue_signal(stream->queue, stream->last_point),
			 clock_deadline_ns(timeout_ns));
	return trace_end_wait(stream->device, "wait for stream", begin_ns, timeout_ns, ret);
}
