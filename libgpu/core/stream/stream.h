/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_STREAM_H
#define LIBGPU_CORE_STREAM_H

#include "core/graph/capture.h"

struct gpu_stream {
	struct list link;
	struct gpu_device *device;
	struct queue *queue;
	uint64_t last_point;
	struct lane *lane; /* NULL unless it is capturing */
	uint32_t track; /* in the trace; zero until it has one */
};

/* For what a graph cannot record. */
static inline int stream_check_not_capturing(const struct gpu_stream *stream, const char *what)
{
	return stream->lane ? fail(-EBUSY, "%s cannot be captured in a graph", what) : 0;
}

/*
 * As command_begin(), and ended by stream_submit(). While the stream is capturing, the command goes
 * into the graph instead, and the stream's last point stays as it is.
 */
static inline int stream_begin(struct command *command, struct gpu_stream *stream,
			       uint32_t data_bytes, unsigned int flags)
{
	return stream->lane ? capture_begin_command(command, stream, data_bytes) :
			      command_begin(command, stream->queue, data_bytes, flags);
}

static inline void stream_submit(struct gpu_stream *stream, struct command *command)
{
	if (stream->lane)
		capture_submit_command(command, stream);
	else
		stream->last_point = command_submit(command);
}

/* Whether the stream's work is known to be done and visible, so that the CPU may act in its place. */
static inline bool stream_is_idle(const struct gpu_stream *stream)
{
	return !stream->lane && queue_reached(stream->queue) >= stream->last_point;
}

/* A signalled command that notes the GPU's clock. May stall. Not for a stream that is capturing. */
int stream_queue_timestamp(struct gpu_stream *stream, struct timestamp_report *stamp);
/* Likewise, a command that holds the stream until a signalled point of another queue. */
int stream_queue_wait(struct gpu_stream *stream, struct queue *other, uint64_t point);

/* As gpu_launch(), for the library's own kernels, which a graph does not count. */
int stream_launch_builtin(struct gpu_stream *stream, struct gpu_kernel *kernel,
			  const struct gpu_launch_desc *desc);

#endif
