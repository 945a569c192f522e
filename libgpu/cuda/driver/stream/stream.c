// SPDX-License-Identifier: MIT
/*
 * Streams, and the order that the legacy stream imposes: its work waits for all blocking streams'
 * work, and the reverse. A wait is queued only if the other stream has new work since the last one.
 */
#include <stdlib.h>

#include "cuda/driver/memory/memory.h"
#include "cuda/driver/stream/stream.h"

/* What is kept of a destroyed blocking stream until its work ends. */
struct destroyed_stream {
	struct list link;
	struct gpu_event *end;
};

struct capture_ops capture_ops;

static bool is_blocking(const struct cu_stream *stream)
{
	return stream->kind == STREAM_BLOCKING;
}

/* These three need the stream's lock. */
static int ensure_gpu_stream(struct cu_stream *stream)
{
	return stream->gpu ? 0 : gpu_stream_create(stream->handle.context->gpu, NULL, &stream->gpu);
}

static int record_end(struct cu_stream *stream)
{
	int ret =
		stream->recorded == stream->queued ? 0 : gpu_event_record(stream->end, stream->gpu);

	if (!ret)
		stream->recorded = stream->queued;
	return ret;
}

static void count_work(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;

	atomic_store_explicit(&stream->queued, stream->queued + 1, memory_order_release);
	if (is_blocking(stream) && !atomic_load(&context->streams->legacy_is_behind))
		atomic_store(&context->streams->legacy_is_behind, true);
}

static int queue_wait(struct cu_stream *stream, struct gpu_event *end)
{
	int ret = gpu_stream_wait_event(stream->gpu, end);

	count_work(stream);
	return ret;
}

static void free_destroyed(struct destroyed_stream *destroyed)
{
	list_remove(&destroyed->link);
	gpu_event_destroy(destroyed->end);
	free(destroyed);
}

void streams_release(struct cu_context *context)
{
	list_for_each_entry_safe(struct destroyed_stream, destroyed, &context->streams->destroyed,
				 link)
		free_destroyed(destroyed);
}

static int order_legacy_after(struct cu_stream *legacy, struct cu_stream *stream)
{
	int ret = 0;

	pthread_mutex_lock(&stream->lock);
	if (stream->awaited_by_legacy != stream->queued)
		ret = record_end(stream) ?: queue_wait(legacy, stream->end);
	if (!ret)
		stream->awaited_by_legacy = stream->queued;
	pthread_mutex_unlock(&stream->lock);
	return ret;
}

/* Needs the legacy stream's lock, and the lists'. */
static int order_legacy_after_lists(struct context_streams *streams)
{
	int ret;

	list_for_each_entry(struct cu_stream, stream, &streams->blocking, link) {
		ret = order_legacy_after(streams->legacy, stream);
		if (ret)
			return ret;
	}
	list_for_each_entry(struct destroyed_stream, destroyed, &streams->destroyed, link) {
		ret = queue_wait(streams->legacy, destroyed->end);
		if (ret)
			return ret;
	}
	return 0;
}

static int order_legacy(struct cu_context *context)
{
	struct context_streams *streams = context->streams;
	int ret;

	pthread_mutex_lock(&streams->lock);
	atomic_store(&streams->legacy_is_behind, false);
	ret = order_legacy_after_lists(streams);
	if (ret)
		atomic_store(&streams->legacy_is_behind, true);
	else
		streams_release(context);
	pthread_mutex_unlock(&streams->lock);
	return ret;
}

/* Returns with the stream locked, even if it fails. */
static int lock_and_order(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;
	struct cu_stream *legacy = context->streams->legacy;
	uint64_t legacy_queued = is_blocking(stream) ? legacy->queued : 0;
	bool is_behind = legacy_queued > stream->legacy_awaited;
	int ret = 0;

	if (is_behind) {
		pthread_mutex_lock(&legacy->lock);
		ret = record_end(legacy);
		pthread_mutex_unlock(&legacy->lock);
	}
	pthread_mutex_lock(&stream->lock);
	ret = ret ?: ensure_gpu_stream(stream);
	if (!ret && is_behind) {
		ret = queue_wait(stream, legacy->end);
		if (!ret)
			stream->legacy_awaited = legacy_queued;
	}
	if (!ret && stream == legacy && atomic_load(&context->streams->legacy_is_behind))
		ret = order_legacy(context);
	return ret;
}

cu_result stream_lock(struct cu_stream *stream)
{
	cu_result forbidden = CUDA_SUCCESS;
	int ret;

	if (stream_is_capturing(stream))
		forbidden =
			capture_invalidate_on_error(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
	else if (stream_is_legacy(stream))
		forbidden = capture_ops.check_legacy(stream->handle.context);
	if (forbidden)
		return forbidden;
	ret = lock_and_order(stream);
	if (ret)
		pthread_mutex_unlock(&stream->lock);
	return translate(stream->handle.context, ret);
}

void stream_unlock(struct cu_stream *stream)
{
	count_work(stream);
	pthread_mutex_unlock(&stream->lock);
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

cu_result stream_wait(struct cu_stream *stream, uint64_t timeout_ns)
{
	cu_result refused = stream_lock(stream);
	int ret;

	if (refused)
		return refused;
	ret = record_end(stream);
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
	stream->kind = flags & CU_STREAM_NON_BLOCKING ? STREAM_NON_BLOCKING : STREAM_BLOCKING;
	pthread_mutex_init(&stream->lock, NULL);
	list_init(&stream->link);
	*stream_out = stream;
	return CUDA_SUCCESS;
}

void streams_init(struct cu_context *context)
{
	pthread_mutex_init(&context->streams->lock, NULL);
	list_init(&context->streams->blocking);
	list_init(&context->streams->destroyed);
}

cu_result stream_create_legacy(struct cu_context *context)
{
	cu_result ret = new_stream(context, 0, &context->streams->legacy);

	if (!ret)
		context->streams->legacy->kind = STREAM_LEGACY;
	return ret;
}

static void add_blocking_stream(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;

	pthread_mutex_lock(&context->streams->lock);
	list_append(&context->streams->blocking, &stream->link);
	pthread_mutex_unlock(&context->streams->lock);
}

/* The legacy stream's next work must wait for a destroyed stream's too. Needs the lists' lock. */
static void add_destroyed(struct cu_stream *stream)
{
	struct list *list = &stream->handle.context->streams->destroyed;
	struct destroyed_stream *destroyed;

	list_for_each_entry_safe(struct destroyed_stream, older, list, link) {
		if (gpu_event_wait(older->end, 0))
			break;
		free_destroyed(older);
	}
	if (stream->awaited_by_legacy == stream->queued || record_end(stream))
		return;
	destroyed = malloc(sizeof(*destroyed));
	if (!destroyed) {
		gpu_event_wait(stream->end, GPU_WAIT_FOREVER);
		return;
	}
	destroyed->end = stream->end;
	stream->end = NULL;
	list_append(list, &destroyed->link);
}

void stream_destroy(struct cu_stream *stream)
{
	struct cu_context *context = stream->handle.context;

	capture_ops.leave(stream);
	pthread_mutex_lock(&context->streams->lock);
	list_remove(&stream->link);
	if (is_blocking(stream))
		add_destroyed(stream);
	pthread_mutex_unlock(&context->streams->lock);

	gpu_event_destroy(stream->end);
	gpu_stream_destroy(stream->gpu);
	pthread_mutex_destroy(&stream->lock);
	handle_free(&stream->handle);
}

static int lock_and_ensure_gpu_stream(struct cu_stream *stream)
{
	int ret;

	pthread_mutex_lock(&stream->lock);
	ret = ensure_gpu_stream(stream);
	pthread_mutex_unlock(&stream->lock);
	return ret;
}

/* Creating a channel waits for running work, so do it now, and for the legacy stream too. */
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
		ret = translate(context, lock_and_ensure_gpu_stream(context->streams->legacy));
	}
	if (!ret)
		ret = translate(context, lock_and_ensure_gpu_stream(stream));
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

static bool is_default_handle(const struct cu_stream *stream)
{
	return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

cu_result cuStreamDestroy_v2(struct cu_stream *stream)
{
	cu_result ret = handle_check(is_default_handle(stream) ? NULL : stream, HANDLE_STREAM);

	if (!ret)
		stream_destroy(stream);
	return ret;
}

/* Per-thread streams */

static struct cu_stream *find_per_thread_stream(struct cu_context *context)
{
	struct cu_stream *found = NULL;

	pthread_mutex_lock(&context->streams->lock);
	list_for_each_entry(struct cu_stream, stream, &context->streams->blocking, link) {
		if (stream->owner == &this_thread) {
			found = stream;
			break;
		}
	}
	pthread_mutex_unlock(&context->streams->lock);
	return found;
}

static cu_result get_per_thread_stream(struct cu_context *context, struct cu_stream **stream_out)
{
	struct cu_stream *stream = this_thread.stream;

	if (!stream || stream->handle.context != context || stream->owner != &this_thread)
		stream = find_per_thread_stream(context);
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
	struct cu_stream *stream = find_per_thread_stream(context);

	if (stream)
		stream_destroy(stream);
}

cu_result stream_find(struct cu_stream **stream)
{
	struct cu_context *context;
	cu_result ret;

	if (!is_default_handle(*stream))
		return handle_check(*stream, HANDLE_STREAM) ?: (*stream)->handle.context->fault;
	ret = context_current(&context);
	if (ret)
		return ret;
	if (*stream == CU_STREAM_PER_THREAD || (!*stream && this_thread.default_is_per_thread))
		return get_per_thread_stream(context, stream);
	*stream = context->streams->legacy;
	return CUDA_SUCCESS;
}

/* Queries */

cu_result cuStreamSynchronize(struct cu_stream *stream)
{
	cu_result ret = stream_find(&stream) ?: context_hooks.check_unsafe_call();

	return ret   ?:
		       pools_synchronized(stream->handle.context,
					  stream_wait(stream, GPU_WAIT_FOREVER));
}

cu_result cuStreamQuery(struct cu_stream *stream)
{
	return stream_find(&stream) ?: context_hooks.check_unsafe_call() ?: stream_wait(stream, 0);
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
