// SPDX-License-Identifier: MIT
/*
 * Streams, and the order that the legacy stream imposes: its work waits for that of all blocking
 * streams, and theirs for its. Each side waits for the other's end only if that has moved.
 */
#include <stdlib.h>

#include "cuda/driver/stream/stream.h"

struct orphan {
	struct list link;
	struct gpu_event *end;
};

static bool is_legacy(const struct cu_stream *stream)
{
	return stream == stream->handle.context->legacy;
}

static bool is_blocking(const struct cu_stream *stream)
{
	return !(stream->flags & CU_STREAM_NON_BLOCKING) && !is_legacy(stream);
}

/* These three need the stream's lock. */
static int attach(struct cu_stream *stream)
{
	return stream->gpu ? 0 : gpu_stream_create(stream->handle.context->gpu, NULL, &stream->gpu);
}

static int mark_end(struct cu_stream *stream)
{
	int ret = stream->marked == stream->queued ? 0 : gpu_event_record(stream->end, stream->gpu);

	if (!ret)
		stream->marked = stream->queued;
	return ret;
}

static void count_work(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;

	atomic_store_explicit(&stream->queued, stream->queued + 1, memory_order_release);
	if (is_blocking(stream) && !atomic_load(&context->legacy_is_behind))
		atomic_store(&context->legacy_is_behind, true);
}

static int await(struct cu_stream *stream, struct gpu_event *end)
{
	int ret = gpu_stream_wait_event(stream->gpu, end);

	count_work(stream);
	return ret;
}

static void free_orphan(struct orphan *orphan)
{
	list_remove(&orphan->link);
	gpu_event_destroy(orphan->end);
	free(orphan);
}

void orphans_release(struct cu_context *context)
{
	for (struct list *link = context->orphans.next, *next; link != &context->orphans;
	     link = next) {
		next = link->next;
		free_orphan(container_of(link, struct orphan, link));
	}
}

static int await_blocking_stream(struct cu_stream *legacy, struct cu_stream *stream)
{
	int ret = 0;

	pthread_mutex_lock(&stream->lock);
	if (stream->awaited_by_legacy != stream->queued)
		ret = mark_end(stream) ?: await(legacy, stream->end);
	if (!ret)
		stream->awaited_by_legacy = stream->queued;
	pthread_mutex_unlock(&stream->lock);
	return ret;
}

static int await_blocking_streams(struct cu_context *context)
{
	struct list *streams = &context->blocking_streams, *orphans = &context->orphans, *link;
	int ret = 0;

	pthread_mutex_lock(&context->streams_lock);
	atomic_store(&context->legacy_is_behind, false);
	for (link = streams->next; link != streams && !ret; link = link->next)
		ret = await_blocking_stream(context->legacy,
					    container_of(link, struct cu_stream, link));
	for (link = orphans->next; link != orphans && !ret; link = link->next)
		ret = await(context->legacy, container_of(link, struct orphan, link)->end);
	if (ret)
		atomic_store(&context->legacy_is_behind, true);
	else
		orphans_release(context);
	pthread_mutex_unlock(&context->streams_lock);
	return ret;
}

/* Returns with the stream locked, even if it fails. */
static int lock_and_order(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;
	struct cu_stream *legacy = context->legacy;
	uint64_t legacy_queued = is_blocking(stream) ? legacy->queued : 0;
	bool is_behind = legacy_queued > stream->legacy_awaited;
	int ret = 0;

	if (is_behind) {
		pthread_mutex_lock(&legacy->lock);
		ret = mark_end(legacy);
		pthread_mutex_unlock(&legacy->lock);
	}
	pthread_mutex_lock(&stream->lock);
	ret = ret ?: attach(stream);
	if (!ret && is_behind) {
		ret = await(stream, legacy->end);
		if (!ret)
			stream->legacy_awaited = legacy_queued;
	}
	if (!ret && stream == legacy && atomic_load(&context->legacy_is_behind))
		ret = await_blocking_streams(context);
	return ret;
}

cu_result stream_enter(struct cu_stream *stream)
{
	cu_result forbidden = CUDA_SUCCESS;
	int ret;

	if (stream_is_capturing(stream))
		forbidden = capture_spoil(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
	else if (is_legacy(stream))
		forbidden = captures_forbid_legacy(stream->handle.context);
	if (forbidden)
		return forbidden;
	ret = lock_and_order(stream);
	if (ret)
		pthread_mutex_unlock(&stream->lock);
	return translate(stream->handle.context, ret);
}

cu_result stream_leave(struct cu_stream *stream, int ret)
{
	count_work(stream);
	pthread_mutex_unlock(&stream->lock);
	return translate(stream->handle.context, ret);
}

cu_result stream_submit(struct cu_stream *stream, const struct work *work)
{
	if (stream_is_capturing(stream))
		return capture_add(stream, work);
	return stream_enter(stream) ?: stream_leave(stream, work_queue(work, stream->gpu));
}

cu_result stream_wait(struct cu_stream *stream, uint64_t timeout_ns)
{
	cu_result refused = stream_enter(stream);
	int ret;

	if (refused)
		return refused;
	ret = mark_end(stream);
	pthread_mutex_unlock(&stream->lock);
	return translate(stream->handle.context, ret ?: gpu_event_wait(stream->end, timeout_ns));
}

/* Creating and destroying */

static cu_result new_stream(struct cu_context *context, unsigned int flags,
			    struct cu_stream **stream_out)
{
	struct cu_stream *stream = handle_new(HANDLE_STREAM, sizeof(*stream), context);
	int ret;

	if (!stream)
		return CUDA_ERROR_OUT_OF_MEMORY;
	ret = gpu_event_create(context->gpu, 0, &stream->end);
	if (ret) {
		handle_free(&stream->handle);
		return translate(context, ret);
	}
	stream->flags = flags;
	pthread_mutex_init(&stream->lock, NULL);
	list_init(&stream->link);
	*stream_out = stream;
	return CUDA_SUCCESS;
}

cu_result stream_create_legacy(struct cu_context *context)
{
	return new_stream(context, 0, &context->legacy);
}

static void add_blocking_stream(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;

	pthread_mutex_lock(&context->streams_lock);
	list_append(&context->blocking_streams, &stream->link);
	pthread_mutex_unlock(&context->streams_lock);
}

/* The legacy stream's next work must wait for a destroyed stream's too. Needs streams_lock. */
static void leave_orphan(struct cu_stream *stream)
{
	struct list *orphans = &stream->handle.context->orphans;
	struct orphan *orphan;

	for (struct list *link = orphans->next, *next; link != orphans; link = next) {
		next = link->next;
		orphan = container_of(link, struct orphan, link);
		if (gpu_event_wait(orphan->end, 0))
			break;
		free_orphan(orphan);
	}
	if (stream->awaited_by_legacy == stream->queued || mark_end(stream))
		return;
	orphan = malloc(sizeof(*orphan));
	if (!orphan) {
		gpu_event_wait(stream->end, GPU_WAIT_FOREVER);
		return;
	}
	orphan->end = stream->end;
	stream->end = NULL;
	list_append(orphans, &orphan->link);
}

void stream_destroy(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;

	capture_leave(stream);
	pthread_mutex_lock(&context->streams_lock);
	list_remove(&stream->link);
	if (is_blocking(stream))
		leave_orphan(stream);
	pthread_mutex_unlock(&context->streams_lock);

	gpu_event_destroy(stream->end);
	gpu_stream_destroy(stream->gpu);
	pthread_mutex_destroy(&stream->lock);
	handle_free(&stream->handle);
}

static int lock_and_attach(struct cu_stream *stream)
{
	int ret;

	pthread_mutex_lock(&stream->lock);
	ret = attach(stream);
	pthread_mutex_unlock(&stream->lock);
	return ret;
}

/* Making a channel waits for running work, so that is done now, for the legacy stream as well. */
cu_result cuStreamCreate(struct cu_stream **stream_out, unsigned int flags)
{
	struct cu_context *context;
	struct cu_stream *stream;
	cu_result ret = context_current(&context);

	ret = ret ?: require(stream_out && !(flags & ~CU_STREAM_NON_BLOCKING));
	ret = ret ?: new_stream(context, flags, &stream);
	if (ret)
		return ret;
	if (is_blocking(stream)) {
		add_blocking_stream(stream);
		ret = translate(context, lock_and_attach(context->legacy));
	}
	ret = ret ?: translate(context, lock_and_attach(stream));
	if (ret)
		stream_destroy(stream);
	else
		*stream_out = stream;
	return ret;
}

/* CUDA clamps a priority to the context's range, which here holds only zero. */
cu_result cuStreamCreateWithPriority(struct cu_stream **stream_out, unsigned int flags,
				     int priority)
{
	return cuStreamCreate(stream_out, flags);
}

static bool names_default(const struct cu_stream *stream)
{
	return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

cu_result cuStreamDestroy_v2(struct cu_stream *stream)
{
	cu_result ret = handle_check(names_default(stream) ? NULL : stream, HANDLE_STREAM);

	if (!ret)
		stream_destroy(stream);
	return ret;
}

/* Per-thread streams */

static struct cu_stream *find_own_stream(struct cu_context *context)
{
	struct list *streams = &context->blocking_streams;
	struct cu_stream *found = NULL;

	pthread_mutex_lock(&context->streams_lock);
	for (struct list *link = streams->next; link != streams && !found; link = link->next) {
		if (container_of(link, struct cu_stream, link)->owner == &this_thread)
			found = container_of(link, struct cu_stream, link);
	}
	pthread_mutex_unlock(&context->streams_lock);
	return found;
}

static cu_result get_own_stream(struct cu_context *context, struct cu_stream **stream_out)
{
	struct cu_stream *stream = this_thread.stream;

	if (!stream || stream->handle.context != context || stream->owner != &this_thread)
		stream = find_own_stream(context);
	if (!stream) {
		cu_result ret = new_stream(context, 0, &stream);

		if (ret)
			return ret;
		stream->owner = &this_thread;
		add_blocking_stream(stream);
		thread_watch_exit();
	}
	this_thread.stream = stream;
	*stream_out = stream;
	return CUDA_SUCCESS;
}

void streams_end_thread(struct cu_context *context)
{
	struct cu_stream *stream = find_own_stream(context);

	if (stream)
		stream_destroy(stream);
}

cu_result stream_find(struct cu_stream **stream)
{
	struct cu_context *context;
	cu_result ret;

	if (!names_default(*stream))
		return handle_check(*stream, HANDLE_STREAM) ?: (*stream)->handle.context->fault;
	ret = context_current(&context);
	if (ret)
		return ret;
	if (*stream == CU_STREAM_PER_THREAD || (!*stream && this_thread.default_is_per_thread))
		return get_own_stream(context, stream);
	*stream = context->legacy;
	return CUDA_SUCCESS;
}

/* Questions */

cu_result cuStreamSynchronize(struct cu_stream *stream)
{
	cu_result ret = stream_find(&stream) ?: captures_forbid_unsafe();

	return ret ?: stream_wait(stream, GPU_WAIT_FOREVER);
}

cu_result cuStreamQuery(struct cu_stream *stream)
{
	return stream_find(&stream) ?: captures_forbid_unsafe() ?: stream_wait(stream, 0);
}

cu_result cuStreamGetFlags(struct cu_stream *stream, unsigned int *flags_out)
{
	cu_result ret = stream_find(&stream) ?: require(flags_out);

	if (!ret)
		*flags_out = stream->flags;
	return ret;
}

cu_result cuStreamGetPriority(struct cu_stream *stream, int *priority_out)
{
	cu_result ret = stream_find(&stream) ?: require(priority_out);

	if (!ret)
		*priority_out = 0;
	return ret;
}

cu_result cuStreamGetId(struct cu_stream *stream, unsigned long long *id_out)
{
	cu_result ret = stream_find(&stream) ?: require(id_out);

	if (!ret)
		*id_out = stream->handle.id;
	return ret;
}

cu_result cuStreamGetDevice(struct cu_stream *stream, int *device_out)
{
	return stream_find(&stream) ?: cuCtxGetDevice_v2(device_out, stream->handle.context);
}

cu_result cuStreamGetCtx_v2(struct cu_stream *stream, struct cu_context **context_out,
			    struct cu_green_context **green_out)
{
	cu_result ret = stream_find(&stream) ?: require(context_out || green_out);

	if (!ret && context_out)
		*context_out = stream->handle.context;
	if (!ret && green_out)
		*green_out = NULL;
	return ret;
}

cu_result cuStreamGetCtx(struct cu_stream *stream, struct cu_context **context_out)
{
	return cuStreamGetCtx_v2(stream, context_out, NULL);
}
