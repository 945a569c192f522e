/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_STREAM_STREAM_H
#define LIBGPU_CORE_STREAM_STREAM_H

#include "core/queue/command.h"
#include "core/stream/timestamp_slot.h"

struct gpu_stream {
	struct list link;
	struct gpu_device *device;
	struct queue *queue;
	uint64_t last_point;
	struct branch *branch; /* NULL unless it is capturing */
	uint32_t track; /* in the trace; zero until it has one */
};

/* What the streams of one queue share. */
struct stream_group {
	unsigned int stream_count; /* under the set's lock */
	struct timestamp_pool timestamps;
	struct callback_thread
		*callback_thread; /* set under the queue's lock, at the first callback */
};

struct stream_set {
	pthread_mutex_t new_queue_lock; /* held while a queue is created */
	struct buffer *queue_hosts; /* under that lock; NULL before the first queue */

	pthread_mutex_t lock; /* guards the lists */
	struct list streams;
	struct list events;
	struct stream_group groups[BACKEND_MAX_QUEUES];
};

/* Where an event stands in a capture. */
struct capture_place {
	uint64_t graph_number; /* zero if in none */
	uint32_t step;
};

int streams_init(struct gpu_device *device);
void streams_release(struct gpu_device *device);
void events_release(struct stream_set *set);

static inline struct stream_group *stream_group_of(const struct queue *queue)
{
	return &queue->device->streams->groups[queue->index];
}

static inline const struct capture_hooks *capture_of(const struct gpu_stream *stream)
{
	return stream->device->hooks.capture;
}

/* NULL unless the stream's work is to be traced. */
static inline const struct trace_hooks *trace_of(const struct gpu_stream *stream)
{
	const struct trace_hooks *trace = stream->device->hooks.trace;

	return __builtin_expect(!trace, 1) || stream->branch ? NULL : trace;
}

/* Takes and returns the operation's result. @span may be NULL. */
static inline int trace_end(struct gpu_stream *stream, struct span *span, int ret)
{
	if (span)
		stream->device->hooks.trace->end(stream, span, ret);
	return ret;
}

/* For what a graph cannot record. */
static inline int stream_check_not_capturing(const struct gpu_stream *stream, const char *what)
{
	return stream->branch ? fail(-EBUSY, "%s cannot be captured in a graph", what) : 0;
}

/*
 * As command_begin(), and ended by stream_submit(). While the stream is capturing, the command goes
 * into the graph instead, and the stream's last point stays as it is.
 */
static inline int stream_begin(struct command *command, struct gpu_stream *stream,
			       uint32_t data_bytes, unsigned int flags)
{
	return stream->branch ? capture_of(stream)->begin_command(command, stream, data_bytes) :
				command_begin(command, stream->queue, data_bytes, flags);
}

static inline void stream_submit(struct gpu_stream *stream, struct command *command)
{
	if (stream->branch)
		capture_of(stream)->submit_command(command, stream);
	else
		stream->last_point = command_submit(command);
}

/* Whether the stream's work is known to be done and visible, so that the CPU may act in its place. */
static inline bool stream_is_idle(const struct gpu_stream *stream)
{
	return !stream->branch && queue_reached(stream->queue) >= stream->last_point;
}

/* A signalled command that notes the GPU's clock. May stall. Not for a stream that is capturing. */
int stream_queue_timestamp(struct gpu_stream *stream, struct timestamp_report *slot);
/* Likewise, a command that holds the stream until a signalled point of another queue. */
int stream_queue_wait(struct gpu_stream *stream, struct queue *other, uint64_t point);

/* As gpu_launch(), for the library's own kernels, which a graph does not count. */
int stream_launch_builtin(struct gpu_stream *stream, struct gpu_kernel *kernel,
			  const struct gpu_launch_desc *desc);

#endif
