// SPDX-License-Identifier: MIT
/*
 * Host callbacks. Each is a command that holds its queue until the CPU stores the command's point in
 * a host word. Every queue that has callbacks gets a thread, so that a slow one holds only its own.
 */
#include <stdlib.h>
#include <string.h>

#include "core/memory/buffer.h"
#include "core/stream/callback.h"
#include "core/stream/stream.h"
#include "core/debug/trace.h"
#include "util/clock.h"
#include "util/thread.h"

/* A sleep in the driver cannot be broken, so this is how late the thread notices a close. */
#define SLEEP_NS (10 * NSEC_PER_MSEC)

struct callback {
	struct list link;
	void (*function)(void *context, int status);
	void *context;
	uint64_t awaited_point;
	uint64_t point;
};

struct caller {
	struct queue *queue;
	pthread_t thread;
	atomic_bool closing;
	pthread_mutex_t lock; /* guards the list; taken after the queue's */
	pthread_cond_t changed;
	struct list callbacks; /* by point */
};

static uint64_t *returned_point(const struct queue *queue)
{
	return &container_of(queue->host_timeline, struct queue_host, timeline)->callback_point;
}

/* NULL once the device closes and none is left. */
static struct callback *take_callback(struct caller *caller)
{
	struct callback *callback = NULL;

	pthread_mutex_lock(&caller->lock);
	while (list_empty(&caller->callbacks) && !atomic_load(&caller->closing))
		pthread_cond_wait(&caller->changed, &caller->lock);
	if (!list_empty(&caller->callbacks))
		callback = container_of(list_pop(&caller->callbacks), struct callback, link);
	pthread_mutex_unlock(&caller->lock);
	return callback;
}

/* Returns the callback's status. */
static int await_point(struct caller *caller, uint64_t point)
{
	struct queue *queue = caller->queue;
	struct gpu_device *device = queue->device;
	/* Only the first wait spins. */
	uint64_t deadline_ns = clock_deadline_ns(SLEEP_NS);

	for (; !atomic_load(&caller->closing); deadline_ns = 0) {
		int ret = queue_wait(queue, point, deadline_ns);

		if (ret != -ETIMEDOUT)
			return ret;
		if (!atomic_load(&caller->closing))
			device->ops->sleep(device->backend, device->timelines->memory,
					   queue->host_timeline, point,
					   clock_deadline_ns(SLEEP_NS));
	}
	return fault_poll(device) ? -EIO : -ECANCELED;
}

static void *run_callbacks(void *argument)
{
	struct caller *caller = argument;
	struct callback *callback;

	pthread_setname_np(pthread_self(), "gpu-callback");
	while ((callback = take_callback(caller))) {
		int status = await_point(caller, callback->awaited_point);

		callback->function(callback->context, status);
		/* Work must not start on input that a cancelled callback never made. */
		if (!status)
			__atomic_store_n(returned_point(caller->queue), callback->point,
					 __ATOMIC_RELEASE);
		free(callback);
	}
	return NULL;
}

static void free_caller(struct caller *caller)
{
	pthread_cond_destroy(&caller->changed);
	pthread_mutex_destroy(&caller->lock);
	free(caller);
}

static int start_caller(struct queue *queue)
{
	struct caller *caller = calloc(1, sizeof(*caller));
	int error;

	if (!caller)
		return fail_no_memory();
	caller->queue = queue;
	pthread_mutex_init(&caller->lock, NULL);
	pthread_cond_init(&caller->changed, NULL);
	list_init(&caller->callbacks);
	*returned_point(queue) = 0;
	error = thread_start(&caller->thread, run_callbacks, caller);
	if (error) {
		free_caller(caller);
		return fail(-ENOMEM, "cannot start a thread for callbacks: %s", strerror(error));
	}
	queue->caller = caller;
	return 0;
}

static int queue_callback(struct gpu_stream *stream, struct callback *callback)
{
	struct queue *queue = stream->queue;
	struct command command;
	int ret;

	callback->awaited_point = queue_signal(queue, stream->last_point);
	ret = command_begin(&command, queue, 0, COMMAND_SIGNAL);
	if (ret)
		return ret;
	ret = queue->caller ? 0 : start_caller(queue);
	if (ret) {
		command_cancel(&command);
		return ret;
	}

	callback->point = command.release.value;
	push_acquire_yielding(&command.push, (uintptr_t)returned_point(queue), callback->point);
	push_release(&command.push, &command.release);

	pthread_mutex_lock(&queue->caller->lock);
	list_append(&queue->caller->callbacks, &callback->link);
	pthread_mutex_unlock(&queue->caller->lock);
	stream_submit(stream, &command);
	pthread_cond_signal(&queue->caller->changed);
	return 0;
}

int gpu_stream_callback(struct gpu_stream *stream, void (*function)(void *context, int status),
			void *context)
{
	struct callback *callback;
	struct span *span = NULL;
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (!function)
		return fail_null("function");
	ret = device_check_fault(stream->device);
	if (ret)
		return ret;
	if (stream->lane)
		return capture_callback(stream, function, context);

	callback = malloc(sizeof(*callback));
	if (!callback)
		return fail_no_memory();
	*callback = (struct callback){ .function = function, .context = context };
	if (stream_is_traced(stream))
		ret = trace_begin(stream, "callback", "callback", &span);
	if (!ret)
		ret = queue_callback(stream, callback);
	if (ret)
		free(callback);
	return trace_end(stream, span, ret);
}

void callbacks_release(struct gpu_device *device)
{
	/* All are told before any is joined, since a callback may wait for one of another queue. */
	for (unsigned int i = 0; i < device->queue_count; i++) {
		struct caller *caller = device->queues[i]->caller;

		if (!caller)
			continue;
		pthread_mutex_lock(&caller->lock);
		atomic_store(&caller->closing, true);
		pthread_cond_signal(&caller->changed);
		pthread_mutex_unlock(&caller->lock);
	}
	for (unsigned int i = 0; i < device->queue_count; i++) {
		struct caller *caller = device->queues[i]->caller;

		if (!caller)
			continue;
		pthread_join(caller->thread, NULL);
		free_caller(caller);
	}
}
