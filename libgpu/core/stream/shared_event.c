// SPDX-License-Identifier: MIT
/*
 * The event is a page that the processes share. Each record takes a numbered slot there, which the
 * first wait to see its point marks as done: a callback thread's, unless the program's comes sooner.
 * A stream's wait is a callback: unlike a semaphore on the GPU, it can notice that the recording
 * process has ended.
 */
#include <assert.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/stream/callback.h"
#include "core/stream/shared_event.h"
#include "core/stream/shared_page.h"
#include "core/stream/stream.h"

#define SLOTS 128
/* How late a wait notices that the recording process has ended, or that its own device closes. */
#define CHECK_NS (10 * NSEC_PER_MSEC)

struct slot {
	_Atomic uint64_t recorded; /* the numbers of records, which start at one */
	_Atomic uint64_t done;
	_Atomic uint64_t process;
};

struct page {
	_Atomic uint64_t last_taken;
	_Atomic uint64_t latest;
	atomic_uint changes; /* a futex */
	struct slot slots[SLOTS];
};

static_assert(sizeof(struct page) <= SHARED_PAGE_DATA_BYTES, "the slots fit");

struct shared_event {
	struct shared_page shared;
	struct gpu_device *device;
	struct page *page; /* its data */
	uint64_t own_process;
	atomic_uint references;
	_Atomic uint64_t next_check_ns;
};

/* What a callback needs. */
struct ticket {
	struct shared_event *event;
	uint64_t number;
	struct list link; /* in the shared records, or empty */
	struct queue_point place; /* of a record */
};

static void put_event(struct shared_event *event)
{
	if (--event->references)
		return;
	shared_page_close(&event->shared);
	free(event);
}

int shared_event_open(struct gpu_device *device, const struct gpu_ipc_handle *handle,
		      struct shared_event **event_out)
{
	struct shared_event *event = calloc(1, sizeof(*event));
	int ret;

	if (!event)
		return fail_no_memory();
	event->device = device;
	event->references = 1;
	ret = ipc_own_name(&event->own_process);
	if (!ret)
		ret = shared_page_open(&event->shared, device, handle);
	event->page = event->shared.data;
	if (ret)
		put_event(event);
	else
		*event_out = event;
	return ret;
}

void shared_event_close(struct shared_event *event)
{
	shared_page_withdraw(&event->shared);
	put_event(event);
}

int shared_event_export(const struct shared_event *event, struct gpu_ipc_handle *handle_out)
{
	if (!event->shared.export.open)
		return fail(-EINVAL, "the event was opened from a handle: pass that on instead");
	memcpy(handle_out, &event->shared.export.handle, sizeof(*handle_out));
	return 0;
}

static struct slot *slot_of(const struct shared_event *event, uint64_t number)
{
	return &event->page->slots[number % SLOTS];
}

static bool is_done(const struct shared_event *event, uint64_t number)
{
	return slot_of(event, number)->done >= number;
}

static void raise_to(_Atomic uint64_t *word, uint64_t value)
{
	uint64_t old = *word;

	while (old < value && !atomic_compare_exchange_weak(word, &old, value))
		continue;
}

static void finish(struct shared_event *event, uint64_t number)
{
	raise_to(&slot_of(event, number)->done, number);
	event->page->changes++;
	syscall(SYS_futex, &event->page->changes, FUTEX_WAKE, INT_MAX);
}

/* What a process left unfinished when it ended never will finish, so it counts as done. */
static void check_recorder(struct shared_event *event, uint64_t number, uint64_t now_ns)
{
	uint64_t process = slot_of(event, number)->process;

	if (process == event->own_process || now_ns < event->next_check_ns)
		return;
	event->next_check_ns = now_ns + CHECK_NS;
	if (ipc_process_has_ended(process))
		finish(event, number);
}

static int await(struct shared_event *event, uint64_t number, uint64_t timeout_ns)
{
	uint64_t deadline_ns = clock_deadline_ns(timeout_ns);

	for (;;) {
		unsigned int changes = event->page->changes;
		uint64_t now_ns = clock_now_ns();

		if (!is_done(event, number))
			check_recorder(event, number, now_ns);
		if (is_done(event, number))
			return 0;
		if (now_ns >= deadline_ns || event->device->streams->is_closing)
			return fail(-ETIMEDOUT, "timed out waiting for a shared event");
		syscall(SYS_futex, &event->page->changes, FUTEX_WAIT, changes,
			&(struct timespec){ 0, (long)min_u64(deadline_ns - now_ns, CHECK_NS) });
	}
}

int shared_event_wait(struct shared_event *event, uint64_t timeout_ns)
{
	int ret;

	device_end_wait(event->device);
	ret = await(event, event->page->latest, timeout_ns);
	return ret ? ret : device_check_fault(event->device);
}

static void drop_ticket(struct ticket *ticket)
{
	put_event(ticket->event);
	free(ticket);
}

/* Needs the record lock. */
static void finish_record(struct ticket *ticket)
{
	struct gpu_device *device = ticket->event->device;

	finish(ticket->event, ticket->number);
	list_remove(&ticket->link);
	list_init(&ticket->link);
	if (list_empty(&device->streams->shared_records))
		device->hooks.has_shared_records = false;
}

void shared_records_finish(struct gpu_device *device)
{
	pthread_mutex_lock(&device->streams->record_lock);
	list_for_each_entry_safe(struct ticket, ticket, &device->streams->shared_records, link) {
		if (queue_reached(ticket->place.queue) >= ticket->place.point)
			finish_record(ticket);
	}
	pthread_mutex_unlock(&device->streams->record_lock);
}

/* Also after a fault, which must not hold another process for ever. */
static void finish_ticket(void *context, int status)
{
	struct ticket *ticket = context;
	pthread_mutex_t *lock = &ticket->event->device->streams->record_lock;

	pthread_mutex_lock(lock);
	if (!is_done(ticket->event, ticket->number) || !list_empty(&ticket->link))
		finish_record(ticket);
	pthread_mutex_unlock(lock);
	drop_ticket(ticket);
}

static void await_ticket(void *context, int status)
{
	struct ticket *ticket = context;

	if (!status)
		await(ticket->event, ticket->number, GPU_WAIT_FOREVER);
	drop_ticket(ticket);
}

static struct ticket *new_ticket(struct shared_event *event, uint64_t number)
{
	struct ticket *ticket = malloc(sizeof(*ticket));

	if (ticket) {
		*ticket = (struct ticket){ event, number };
		list_init(&ticket->link);
		event->references++;
	}
	return ticket;
}

static int queue_ticket(struct shared_event *event, uint64_t number, struct gpu_stream *stream,
			void (*function)(void *context, int status))
{
	struct ticket *ticket = new_ticket(event, number);
	int ret = ticket ? gpu_stream_callback(stream, function, ticket) : fail_no_memory();

	if (ret && ticket) {
		event->references--;
		free(ticket);
	}
	return ret;
}

static int queue_record(struct shared_event *event, uint64_t number, struct gpu_stream *stream)
{
	struct stream_set *set = event->device->streams;
	struct ticket *ticket;
	int ret;

	/* The checker learns from a callback that the host has seen the stream's work. */
	if (order_of(event->device))
		return queue_ticket(event, number, stream, finish_ticket);
	ticket = new_ticket(event, number);
	if (!ticket)
		return fail_no_memory();
	ticket->place = (struct queue_point){ stream->queue,
					      queue_signal(stream->queue, stream->last_point) };
	pthread_mutex_lock(&set->record_lock);
	list_append(&set->shared_records, &ticket->link);
	event->device->hooks.has_shared_records = true;
	pthread_mutex_unlock(&set->record_lock);
	ret = callback_after(ticket->place.queue, ticket->place.point, finish_ticket, ticket);
	if (ret)
		finish_ticket(ticket, ret);
	return ret;
}

int shared_event_record(struct shared_event *event, struct gpu_stream *stream)
{
	uint64_t number = ++event->page->last_taken;
	struct slot *slot = slot_of(event, number);
	int ret = await(event, slot->recorded, stall_timeout_ns(event->device));
	bool is_idle = stream_is_idle(stream);

	if (ret)
		return ret;
	slot->process = event->own_process;
	slot->recorded = number;
	/* To the checker, the host has then seen the stream's work either way. */
	ret = is_idle ? stream_note_wait(stream, 0) : queue_record(event, number, stream);
	if (ret || is_idle)
		finish(event, number);
	if (!ret)
		raise_to(&event->page->latest, number);
	return ret;
}

int shared_event_hold_stream(struct shared_event *event, struct gpu_stream *stream)
{
	uint64_t number = event->page->latest;
	int ret;

	if (is_done(event, number))
		return 0;
	ret = stream_check_not_capturing(stream, "a wait for unfinished work from outside");
	return ret ? ret : queue_ticket(event, number, stream, await_ticket);
}
