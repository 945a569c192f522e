/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CUDA_DRIVER_STREAM_H
#define LIBGPU_CUDA_DRIVER_STREAM_H

#include "cuda/driver/graph/graph.h"

struct capture;

struct cu_stream {
	struct handle handle;
	struct list link; /* in the context's blocking streams */
	unsigned int flags;
	const struct thread *owner; /* of a per-thread stream */

	/* Guards these, and lets one thread at a time use libgpu's stream. */
	pthread_mutex_t lock;
	struct gpu_stream *gpu; /* a default stream gets it at first use */
	struct gpu_event *end;
	/* Each counts pieces of work. Those that are atomic are also read with no lock. */
	_Atomic uint64_t queued;
	uint64_t marked; /* before @end */
	uint64_t awaited_by_legacy;
	_Atomic uint64_t legacy_awaited; /* of the legacy stream's */

	/* Under capture.c's lock. */
	struct capture *_Atomic capture;
	struct list capture_link;
	struct node_set captured; /* what the next node will depend on */
	struct cu_edge *edges; /* lent to the caller, to go with those */
};

struct cu_event {
	struct handle handle;
	unsigned int flags;
	struct gpu_event *gpu;
	atomic_bool is_recorded;

	/* Under capture.c's lock. */
	_Atomic uint64_t capture_id; /* zero unless it was last recorded in a capture */
	struct node_set captured;
};

/* Turns what the caller gave, which may name a default stream, into a stream that can do work. */
cu_result stream_find(struct cu_stream **stream);

/*
 * Locks a stream, and orders it as the legacy stream demands. If that succeeds, the caller queues
 * work on stream->gpu, and passes libgpu's result to stream_leave(). It refuses a capturing stream.
 */
cu_result stream_enter(struct cu_stream *stream);
cu_result stream_leave(struct cu_stream *stream, int ret);
/* Queues or captures a launch, a copy or a fill. */
cu_result stream_submit(struct cu_stream *stream, const struct work *work);
cu_result stream_wait(struct cu_stream *stream, uint64_t timeout_ns);

cu_result stream_create_legacy(struct cu_context *context);
void stream_destroy(struct cu_stream *stream);
void streams_end_thread(struct cu_context *context);
void orphans_release(struct cu_context *context);
void event_destroy(struct cu_event *event);

static inline bool stream_is_capturing(const struct cu_stream *stream)
{
	return atomic_load(&stream->capture);
}

/* For a capturing stream, or an event that was last recorded in a capture */
cu_result capture_add(struct cu_stream *stream, const struct work *work);
cu_result capture_record(struct cu_stream *stream, struct cu_event *event);
cu_result capture_wait(struct cu_stream *stream, struct cu_event *event);
void capture_leave(struct cu_stream *stream);

void capture_mark_spoiled(struct cu_stream *stream);

/* Returns the error. If there is one, it spoils the stream's capture, if there is one. */
static inline cu_result capture_spoil(struct cu_stream *stream, cu_result error)
{
	if (error && stream_is_capturing(stream))
		capture_mark_spoiled(stream);
	return error;
}

/* Each of these spoils the captures that forbid a call, and returns the error if there are any. */
cu_result captures_forbid_event(struct cu_event *event);
cu_result captures_forbid_legacy(struct cu_context *context);
cu_result captures_forbid_context(struct cu_context *context);
/* For what a graph would not replay, such as an allocation: the thread's capture mode decides. */
cu_result captures_forbid_unsafe(void);

#endif
