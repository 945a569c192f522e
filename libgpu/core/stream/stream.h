/* SPDX-License-Identifier: MIT */
/*
 * A stream is a sequence of work. It needs a queue only while some of that is unfinished, so it
 * leases one, which another stream may take over once it is idle. No stream then waits behind the
 * work of another, unless more than MAX_QUEUES are busy or memory for a queue cannot be had.
 */
#ifndef LIBGPU_CORE_STREAM_STREAM_H
#define LIBGPU_CORE_STREAM_STREAM_H

#include "core/queue/command.h"
#include "core/stream/timestamp_slot.h"

struct gpu_stream {
	struct list link;
	struct gpu_device *device;
	struct queue *queue; /* where its last work went */
	uint64_t last_point;
	uint64_t launch_point; /* of its last launch */
	struct lease *lease; /* of that queue, but maybe no longer this stream's */
	unsigned int hold_count;
	struct branch *branch; /* NULL unless it is capturing */
	struct gpu_stream *sides; /* a stack of unused side streams */
	struct gpu_stream *next_side;
	uint32_t track; /* in the trace; zero until it has one */
	struct work *work; /* the checker's; see order_hooks */
};

#define LEASE_HELD 1u

/* What this layer keeps for each queue. */
struct lease {
	/* A stream or zero, with LEASE_HELD during its calls. Another takes it under the set's lock. */
	_Atomic uintptr_t user __aligned(LINE_BYTES);
	struct timestamp_pool timestamps;
	struct callback_thread
		*callback_thread; /* set under the queue's lock, at the first callback */
};

struct stream_set {
	pthread_mutex_t new_queue_lock; /* held while a queue is created */
	struct buffer *shared_host; /* these two are what all queues share */
	struct buffer *shared_vram;
	struct buffer *queue_vram; /* the newest, of which queues have taken this much */
	uint64_t queue_vram_used_bytes;
	atomic_bool is_closing; /* a callback that waits must give up */
	atomic_uint shared_count; /* how often a stream had to share a queue */

	pthread_mutex_t turn_lock; /* guards the next; see turn.h */
	struct queue_point last_turn;

	pthread_mutex_t record_lock; /* guards the next */
	struct list shared_records; /* see shared_event.c */

	pthread_mutex_t lock; /* guards the lists */
	struct list streams;
	struct list events;
	struct lease leases[MAX_QUEUES];
};

/* Where an event stands in a capture. */
struct capture_place {
	uint64_t graph_number; /* zero if in none */
	uint32_t step;
};

int streams_init(struct gpu_device *device);
void streams_release(struct gpu_device *device);
void events_release(struct stream_set *set);

static inline struct lease *lease_of(const struct queue *queue)
{
	return &queue->device->streams->leases[queue->index];
}

/* Creates the device's first queue and channel, unless it has them. */
int streams_need_first_queue(struct gpu_device *device);
/* The slow path of stream_hold_queue(). */
void stream_find_queue(struct gpu_stream *stream);

static inline bool stream_try_hold_lease(struct gpu_stream *stream)
{
	uintptr_t user = (uintptr_t)stream;

	return atomic_compare_exchange_strong(&stream->lease->user, &user, user | LEASE_HELD);
}

/*
 * Commands are queued between these two, which nest. Meanwhile stream->queue does not change, and
 * holds no unfinished work of another stream. They do nothing for a stream that is capturing.
 */
static inline void stream_hold_queue(struct gpu_stream *stream)
{
	if (!stream->branch && !stream->hold_count++ && !stream_try_hold_lease(stream))
		stream_find_queue(stream);
}

static inline void stream_release_queue(struct gpu_stream *stream)
{
	if (!stream->branch && !--stream->hold_count &&
	    atomic_load_explicit(&stream->lease->user, memory_order_relaxed) ==
		    ((uintptr_t)stream | LEASE_HELD))
		atomic_store_explicit(&stream->lease->user, (uintptr_t)stream,
				      memory_order_release);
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

/* Takes and returns the result of the CPU's wait for all of a stream's work. */
static inline int stream_note_wait(struct gpu_stream *stream, int ret)
{
	if (!ret && order_of(stream->device))
		order_of(stream->device)->host_follow(&stream->work);
	return ret;
}

/* Takes and returns the result of queuing a wait for the work in a place. */
static inline int stream_note_follow(struct gpu_stream *stream, struct work *const *place, int ret)
{
	if (!ret && order_of(stream->device))
		order_of(stream->device)->follow(stream, place);
	return ret;
}

/* For what a graph cannot record. */
static inline int stream_check_not_capturing(const struct gpu_stream *stream, const char *what)
{
	return stream->branch ? fail(-EBUSY, "%s cannot be captured in a graph", what) : 0;
}

/*
 * As command_begin(), and ended by stream_submit(). The queue must be held. While the stream is
 * capturing, the command goes into the graph instead, and the stream's last point stays as it is.
 */
static inline int stream_begin(struct command *command, struct gpu_stream *stream,
			       uint32_t data_bytes, unsigned int flags)
{
	return stream->branch ?
		       capture_of(stream)->begin_command(command, stream, data_bytes, flags) :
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

/* Whether the last thing that it queued or recorded is a launch, and may be unfinished. */
static inline bool stream_follows_launch(const struct gpu_stream *stream)
{
	if (stream->branch)
		return capture_of(stream)->follows_launch(stream);
	return stream->launch_point == stream->last_point && !stream_is_idle(stream);
}

/*
 * Side streams run what a stream forks off, and joins again before its next work. It keeps them, so
 * that it needs no more queues than it has work in parallel.
 */
int stream_take_side(struct gpu_stream *stream, struct gpu_stream **side_out);
void stream_return_side(struct gpu_stream *stream, struct gpu_stream *side);

/* A signalled command that notes the GPU's clock. The queue must be held. May stall. */
int stream_queue_timestamp(struct gpu_stream *stream, struct timestamp_report *slot);
/* Holds the stream until a point of another queue. May stall. Not while it captures. */
int stream_queue_wait(struct gpu_stream *stream, struct queue *other, uint64_t point,
		      bool is_signalled);

/* As gpu_launch(), for the library's own kernels, which a graph does not count. */
int stream_launch_builtin(struct gpu_stream *stream, struct gpu_kernel *kernel,
			  const struct gpu_launch_desc *desc);

#endif
