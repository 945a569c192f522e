// SPDX-License-Identifier: MIT
/*
 * Host callbacks. Each is a command that holds its queue until the CPU stores the command's point in
 * a host word. Every queue that has callbacks gets a thread, so that a slow one holds only its own.
 */
#include <stdlib.h>
#include <string.h>

#include "core/stream/callback.h"
#include "core/stream/stream.h"
#include "util/clock.h"
#include "util/thread.h"

/* A sleep in the driver cannot be broken, so this is how late the thread notices a close. */
#define SLEEP_NS (10 * NSEC_PER_MSEC)

struct callback {
	struct list link;
	void (*function)(void *context, int status);
	void *context;
	uint64_t awaited_point;
	uint64_t point; /* zero if it holds nothing */
	struct work *work; /* NULL unless the device is checked */
};

struct callback_thread {
	struct queue *queue;
	pthread_t id;
	atomic_bool closing;
	pthread_mutex_t lock; /* guards the list */
	pthread_cond_t changed;
	struct list callbacks; /* oldest first */
};

/* NULL once the device closes and none is left. */
static struct callback *take_callback(struct callback_thread *thread)
{
	struct callback *callback = NULL;

	pthread_mutex_lock(&thread->lock);
	while (list_empty(&thread->callbacks) && !atomic_load(&thread->closing))
		pthread_cond_wait(&thread->changed, &thread->lock);
	if (!list_empty(&thread->callbacks))
		callback = container_of(list_pop(&thread->callbacks), struct callback, link);
	pthread_mutex_unlock(&thread->lock);
	return callback;
}

/* Returns the callback's status. */
static int await_point(struct callback_thread *thread, uint64_t point)
{
	struct queue *queue = thread->queue;
	/* Only the first wait spins. */
	uint64_t deadline_ns = clock_deadline_ns(SLEEP_NS);

	for (; !atomic_load(&thread->closing); deadline_ns = 0) {
		int ret = queue_wait(queue, point, deadline_ns);

		if (ret != -ETIMEDOUT)
			return ret;
		if (!atomic_load(&thread->closing))
			queue_sleep(queue, point, clock_deadline_ns(SLEEP_NS));
	}
	return device_poll_fault(queue->device) ? -EIO : -ECANCELED;
}

/* Managed memory may move meanwhile, and the queue must not go on before that has ended. */
static void call(struct queue *queue, const struct callback *callback, int status)
{
	/* In a queue that streams share, another's work may lie before the callback. */
	queue->is_parked = !status && !queue->device->streams->shared_count;
	if (callback->work)
		order_of(queue->device)
			->run_callback(callback->work, callback->function, callback->context,
				       status);
	else
		callback->function(callback->context, status);
	queue_lock_unfrozen(queue);
	queue->is_parked = false;
	pthread_mutex_unlock(&queue->lock);
	/* Work must not start on input that a cancelled callback never made. */
	if (!status && !atomic_load(&queue->device->streams->is_closing))
		__atomic_store_n(&queue->host->callback_point, callback->point, __ATOMIC_RELEASE);
	scheduler_help(&queue->device->queues->scheduler);
}

static void *run_callbacks(void *argument)
{
	struct callback_thread *thread = argument;
	struct callback *callback;

	pthread_setname_np(pthread_self(), "gpu-callback");
	while ((callback = take_callback(thread))) {
		int status = await_point(thread, callback->awaited_point);

		if (callback->point)
			call(thread->queue, callback, status);
		else
			callback->function(callback->context, status);
		free(callback);
	}
	return NULL;
}

static void free_thread(struct callback_thread *thread)
{
	pthread_cond_destroy(&thread->changed);
	pthread_mutex_destroy(&thread->lock);
	free(thread);
}

static int start_thread(struct queue *queue, struct callback_thread **thread_out)
{
	struct callback_thread *thread = calloc(1, sizeof(*thread));
	int error;

	if (!thread)
		return fail_no_memory();
	thread->queue = queue;
	pthread_mutex_init(&thread->lock, NULL);
	pthread_cond_init(&thread->changed, NULL);
	list_init(&thread->callbacks);
	queue->host->callback_point = 0;
	error = thread_start(&thread->id, run_callbacks, thread);
	if (error) {
		free_thread(thread);
		return fail(-ENOMEM, "cannot start a thread for callbacks: %s", strerror(error));
	}
	*thread_out = thread;
	return 0;
}

static void hand_over(struct callback_thread *thread, struct callback *callback)
{
	pthread_mutex_lock(&thread->lock);
	list_append(&thread->callbacks, &callback->link);
	pthread_mutex_unlock(&thread->lock);
}

int callback_after(struct queue *queue, uint64_t point, void (*function)(void *context, int status),
		   void *context)
{
	struct callback *callback = malloc(sizeof(*callback));
	struct lease *lease = lease_of(queue);
	int ret;

	if (!callback)
		return fail_no_memory();
	*callback = (struct callback){ .function = function, context, point };
	pthread_mutex_lock(&queue->lock);
	ret = lease->callback_thread ? 0 : start_thread(queue, &lease->callback_thread);
	if (!ret)
		hand_over(lease->callback_thread, callback);
	pthread_mutex_unlock(&queue->lock);
	if (ret)
		free(callback);
	else
		pthread_cond_signal(&lease->callback_thread->changed);
	return ret;
}

static int queue_callback(struct gpu_stream *stream, struct callback *callback)
{
	struct queue *queue = stream->queue;
	struct lease *lease = lease_of(queue);
	struct command command;
	int ret;

	callback->awaited_point = queue_signal(queue, stream->last_point);
	ret = command_begin(&command, queue, 0, COMMAND_SIGNAL);
	if (ret)
		return ret;
	ret = lease->callback_thread ? 0 : start_thread(queue, &lease->callback_thread);
	if (ret) {
		command_cancel(&command);
		return ret;
	}

	if (order_of(stream->device))
		callback->work = order_of(stream->device)->callback(stream);
	callback->point = command.release.value;
	command_wait_for_host(&command, &queue->host->callback_point, callback->point);
	push_release(&command.push, &command.release);

	hand_over(lease->callback_thread, callback);
	stream_submit(stream, &command);
	pthread_cond_signal(&lease->callback_thread->changed);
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
	if (stream->branch)
		return capture_of(stream)->callback(stream, function, context);

	callback = malloc(sizeof(*callback));
	if (!callback)
		return fail_no_memory();
	*callback = (struct callback){ .function = function, .context = context };
	if (trace_of(stream))
		ret = trace_of(stream)->begin(stream, "callback", "callback", &span);
	if (!ret) {
		stream_hold_queue(stream);
		ret = queue_callback(stream, callback);
		stream_release_queue(stream);
	}
	if (ret)
		free(callback);
	return trace_end(stream, span, ret);
}

void callbacks_stop(struct gpu_device *device)
{
	atomic_store(&device->streams->is_closing, true);
	/* All are told before any is joined, since a callback may wait for one of another queue. */
	for (unsigned int i = 0; i < queue_count(device); i++) {
		struct callback_thread *thread = device->streams->leases[i].callback_thread;

		if (!thread)
			continue;
		pthread_mutex_lock(&thread->lock);
		atomic_store(&thread->closing, true);
		pthread_cond_signal(&thread->changed);
		pthread_mutex_unlock(&thread->lock);
	}
	for (unsigned int i = 0; i < queue_count(device); i++) {
		struct callback_thread *thread = device->streams->leases[i].callback_thread;

		if (!thread)
			continue;
		pthread_join(thread->id, NULL);
		free_thread(thread);
	}
}
