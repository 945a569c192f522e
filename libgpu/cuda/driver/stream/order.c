// SPDX-License-Identifier: MIT
/*
 * The order that the legacy stream imposes: its work waits for all blocking streams' work, and the
 * reverse. A wait is queued only if the other stream has new work since the last one, and only for
 * new work: the CPU's waits and queries add no dependency.
 */
#include <sched.h>
#include <stdlib.h>

#include "cuda/driver/stream/stream.h"

#define MIN_SWEEP_COUNT 16

/* The end of a stream's work. It outlives the stream while it is pending, or a thread waits for it. */
struct stream_tail {
	atomic_uint references;
	struct gpu_event *end;

	/* Guards these, and lets one thread at a time use libgpu's stream. */
	pthread_mutex_t lock;
	struct cu_stream *stream; /* NULL once it is destroyed */
	/* Those that are atomic are also read with no lock. */
	atomic_bool is_queueing; /* the lock's holder may stall on a full channel */
	_Atomic uint64_t queued; /* counts operations */
	_Atomic uint64_t recorded; /* how many came before @end was last recorded */
	_Atomic uint64_t legacy_awaited; /* of the legacy stream's */

	/* Changed under the context's list lock too. */
	struct list link;
	uint64_t pending_number; /* rises along the list; zero if it is not pending */
};

int stream_tail_create(struct cu_stream *stream)
{
	struct stream_tail *tail = calloc(1, sizeof(*tail));
	int ret = tail ? gpu_event_create(stream->handle.context->gpu, 0, &tail->end) : -ENOMEM;

	if (ret) {
		free(tail);
		return ret;
	}
	tail->references = 1;
	tail->stream = stream;
	pthread_mutex_init(&tail->lock, NULL);
	stream->tail = tail;
	return 0;
}

static void tail_put(struct stream_tail *tail)
{
	if (--tail->references)
		return;
	gpu_event_destroy(tail->end);
	pthread_mutex_destroy(&tail->lock);
	free(tail);
}

/* These five need the tail's lock. */
static int record_end(struct stream_tail *tail)
{
	int ret = 0;

	/* With no stream, the record at its destruction has failed, after a fault. */
	if (tail->recorded != tail->queued)
		ret = tail->stream ? gpu_event_record(tail->end, tail->stream->gpu) : -EIO;
	if (!ret)
		tail->recorded = tail->queued;
	return ret;
}

static void add_pending(struct context_streams *streams, struct stream_tail *tail)
{
	tail->references++;
	pthread_mutex_lock(&streams->lock);
	list_append(&streams->pending, &tail->link);
	tail->pending_number = ++streams->last_pending_number;
	streams->pending_count++;
	pthread_mutex_unlock(&streams->lock);
}

/* The caller has a reference of its own. */
static void remove_pending(struct context_streams *streams, struct stream_tail *tail)
{
	if (!tail->pending_number)
		return;
	pthread_mutex_lock(&streams->lock);
	list_remove(&tail->link);
	tail->pending_number = 0;
	streams->pending_count--;
	pthread_mutex_unlock(&streams->lock);
	tail->references--;
}

static void count_work(struct cu_stream *stream)
{
	struct stream_tail *tail = stream->tail;

	atomic_store_explicit(&tail->queued, tail->queued + 1, memory_order_release);
	if (stream->kind == STREAM_BLOCKING && !tail->pending_number)
		add_pending(stream->handle.context->streams, tail);
}

static int queue_wait(struct cu_stream *stream, struct stream_tail *other)
{
	int ret = gpu_stream_wait_event(stream->gpu, other->end);

	count_work(stream);
	return ret;
}

/* A walk over the tails that were pending when it began. It holds no lock between its steps. */
struct pending_walk {
	struct context_streams *streams;
	uint64_t last_number;
	uint64_t number;
	struct stream_tail *tail; /* the caller drops its reference */
};

static struct pending_walk walk_begin(struct context_streams *streams)
{
	return (struct pending_walk){ streams, streams->last_pending_number };
}

/* Each step searches from the start, so a walk should remove most of what it visits. */
static bool walk_next(struct pending_walk *walk)
{
	walk->tail = NULL;
	if (!walk->streams->pending_count)
		return false;
	pthread_mutex_lock(&walk->streams->lock);
	list_for_each_entry(struct stream_tail, tail, &walk->streams->pending, link) {
		if (tail->pending_number > walk->last_number)
			break;
		if (tail->pending_number > walk->number) {
			tail->references++;
			walk->tail = tail;
			walk->number = tail->pending_number;
			break;
		}
	}
	pthread_mutex_unlock(&walk->streams->lock);
	return walk->tail;
}

/* Queueing */

/* Needs the legacy stream's lock. */
static int order_legacy(struct context_streams *streams)
{
	struct pending_walk walk = walk_begin(streams);
	int ret = 0;

	while (!ret && walk_next(&walk)) {
		struct stream_tail *tail = walk.tail;
		uint64_t recorded;

		pthread_mutex_lock(&tail->lock);
		ret = record_end(tail);
		recorded = tail->recorded;
		pthread_mutex_unlock(&tail->lock);
		/* This may stall, and must not hold up the other stream. */
		ret = ret ?: queue_wait(streams->legacy, tail);
		pthread_mutex_lock(&tail->lock);
		if (!ret && recorded == tail->queued)
			remove_pending(streams, tail);
		pthread_mutex_unlock(&tail->lock);
		tail_put(tail);
	}
	return ret;
}

/* Records the end, unless that has been done since @count operations were queued. */
static int record_first(struct stream_tail *tail, uint64_t count, bool may_block)
{
	int ret;

	if (tail->recorded >= count)
		return 0;
	if (may_block)
		pthread_mutex_lock(&tail->lock);
	while (!may_block && pthread_mutex_trylock(&tail->lock)) {
		if (tail->is_queueing)
			return -ETIMEDOUT;
		sched_yield();
	}
	ret = record_end(tail);
	pthread_mutex_unlock(&tail->lock);
	return ret;
}

/* Returns with the stream locked, even if it fails. */
static int lock_and_order(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;
	struct stream_tail *tail = stream->tail, *legacy = context->streams->legacy->tail;
	uint64_t legacy_queued = stream->kind == STREAM_BLOCKING ? legacy->queued : 0;
	bool is_behind = legacy_queued > tail->legacy_awaited;
	int ret = is_behind ? record_first(legacy, legacy_queued, true) : 0;

	pthread_mutex_lock(&tail->lock);
	atomic_store_explicit(&tail->is_queueing, true, memory_order_relaxed);
	if (!ret && !stream->gpu)
		ret = gpu_stream_create(context->gpu, NULL, &stream->gpu);
	if (!ret && is_behind) {
		ret = queue_wait(stream, legacy);
		if (!ret)
			tail->legacy_awaited = legacy_queued;
	}
	if (!ret && stream_is_legacy(stream))
		ret = order_legacy(context->streams);
	return ret;
}

static void unlock(struct stream_tail *tail)
{
	atomic_store_explicit(&tail->is_queueing, false, memory_order_relaxed);
	pthread_mutex_unlock(&tail->lock);
}

static cu_result check_not_captured(struct cu_stream *stream)
{
	if (stream_is_capturing(stream))
		return capture_invalidate_on_error(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
	return stream_is_legacy(stream) ? capture_ops.check_legacy(stream->handle.context) :
					  CUDA_SUCCESS;
}

cu_result stream_lock(struct cu_stream *stream)
{
	cu_result forbidden = check_not_captured(stream);
	int ret;

	if (forbidden)
		return forbidden;
	ret = lock_and_order(stream);
	if (ret)
		unlock(stream->tail);
	return translate(stream->handle.context, ret);
}

void stream_unlock(struct cu_stream *stream)
{
	count_work(stream);
	unlock(stream->tail);
}

cu_result stream_submit(struct cu_stream *stream, const struct work *work)
{
	cu_result ret;
	int error;

	if (stream_is_capturing(stream))
		return capture_ops.add(stream, work);
	ret = stream_lock(stream);
	if (ret)
		return ret;
	error = work_queue(work, stream->gpu);
	stream_unlock(stream);
	return translate(stream->handle.context, error);
}

/* Waiting */

static int tail_wait(struct stream_tail *tail, uint64_t timeout_ns)
{
	return record_first(tail, tail->queued, timeout_ns) ?:
							      gpu_event_wait(tail->end, timeout_ns);
}

/* Finished work is not pending, so that an idle stream costs the legacy stream nothing. */
static int await_pending(struct context_streams *streams, struct stream_tail *tail,
			 uint64_t timeout_ns)
{
	uint64_t queued = tail->queued;
	int ret = tail_wait(tail, timeout_ns);

	if (ret || pthread_mutex_trylock(&tail->lock))
		return ret;
	if (tail->queued == queued)
		remove_pending(streams, tail);
	pthread_mutex_unlock(&tail->lock);
	return 0;
}

static int await_all_pending(struct context_streams *streams, uint64_t timeout_ns)
{
	struct pending_walk walk = walk_begin(streams);
	int ret = 0;

	while (!ret && walk_next(&walk)) {
		ret = await_pending(streams, walk.tail, timeout_ns);
		tail_put(walk.tail);
	}
	return ret;
}

/* The legacy stream's own work comes last, since it may take over what was pending. */
cu_result stream_wait_queued(struct cu_stream *stream, uint64_t timeout_ns)
{
	struct cu_context *context = stream->handle.context;
	cu_result forbidden = check_not_captured(stream);
	int ret;

	if (forbidden)
		return forbidden;
	ret = stream_is_legacy(stream) ? await_all_pending(context->streams, timeout_ns) : 0;
	return translate(context, ret ?: tail_wait(stream->tail, timeout_ns));
}

cu_result stream_wait(struct cu_stream *stream, uint64_t timeout_ns)
{
	struct cu_context *context = stream->handle.context;
	struct stream_tail *legacy = context->streams->legacy->tail;
	cu_result ret = stream_wait_queued(stream, timeout_ns);

	if (ret || stream->kind != STREAM_BLOCKING ||
	    legacy->queued <= stream->tail->legacy_awaited)
		return ret;
	return translate(context, tail_wait(legacy, timeout_ns));
}

/* Destroying */

/* Bounds the list in a program that destroys streams and never uses the legacy stream. */
static void sweep_pending(struct context_streams *streams)
{
	struct stream_tail **tails;
	size_t count = 0;

	if (streams->pending_count < MIN_SWEEP_COUNT + 2 * streams->count_after_sweep)
		return;
	pthread_mutex_lock(&streams->lock);
	tails = calloc(streams->pending_count + 1, sizeof(struct stream_tail *));
	list_for_each_entry(struct stream_tail, tail, &streams->pending, link) {
		if (!tails)
			break;
		tail->references++;
		tails[count++] = tail;
	}
	pthread_mutex_unlock(&streams->lock);
	for (size_t i = 0; i < count; i++) {
		await_pending(streams, tails[i], 0);
		tail_put(tails[i]);
	}
	free(tails);
	streams->count_after_sweep = streams->pending_count;
}

void stream_tail_detach(struct cu_stream *stream)
{
	struct stream_tail *tail = stream->tail;

	pthread_mutex_lock(&tail->lock);
	record_end(tail);
	tail->stream = NULL;
	pthread_mutex_unlock(&tail->lock);
	tail_put(tail);
	sweep_pending(stream->handle.context->streams);
}

void streams_release(struct cu_context *context)
{
	struct context_streams *streams = context->streams;

	list_for_each_entry_safe(struct stream_tail, tail, &streams->pending, link) {
		list_remove(&tail->link);
		tail_put(tail);
	}
	streams->pending_count = 0;
	streams->count_after_sweep = 0;
}
