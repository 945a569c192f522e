// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory/reclaim.h"
#include "core/services/print.h"
#include "core/services/services.h"
#include "util/barrier.h"
#include "util/thread.h"

#define NOTICE_BYTES 192
/*
 * Waits deliver most text, which keeps it in order with the host's own. The thread steps in when
 * this part of the buffer is full, or when text has lain there this long.
 */
#define URGENT_PART 8
#define MAX_DELAY_NS (100 * NSEC_PER_MSEC)
/* The thread's sleep doubles while there is no text. */
#define MIN_SLEEP_NS (250 * NSEC_PER_USEC)
#define MAX_SLEEP_NS (64 * NSEC_PER_MSEC)

/* Delivering */

static uint64_t max_record_bytes(const struct printer *printer)
{
	return min_u64(printer->capacity_bytes, PRINT_RECORD_MAX_BYTES);
}

static void raise_limit(struct printer *printer)
{
	__atomic_store_n(&printer->state->limit, printer->ring->tail + printer->capacity_bytes,
			 __ATOMIC_RELEASE);
}

static void pass_on(void *context, const char *text, size_t length)
{
	struct printer *printer = context;

	/* Kernels wait for room only while they see progress. */
	raise_limit(printer);
	if (printer->handler)
		printer->handler(printer->context, text, length);
	else
		fwrite(text, 1, length, stdout);
}

static void give_notice(const struct printer *printer, const char *text)
{
	if (printer->handler)
		printer->handler(printer->context, text, strlen(text));
	else
		fputs(text, stderr);
}

static void report_drops(struct printer *printer, uint64_t dropped_calls)
{
	char text[NOTICE_BYTES];

	if (dropped_calls <= printer->dropped_calls)
		return;
	snprintf(text, sizeof(text),
		 "libgpu: dropped %" PRIu64 " printf() calls: one call may take %" PRIu64
		 " bytes, and waits a second at most for blocked output\n",
		 dropped_calls - printer->dropped_calls, max_record_bytes(printer));
	printer->dropped_calls = dropped_calls;
	give_notice(printer, text);
}

static uint64_t read_counter(const uint64_t *counter)
{
	uint64_t value = semaphore_load(counter);

	barrier_vram_load_before_loads();
	return value;
}

/* Returns whether nothing is left. */
static bool drain(struct printer *printer)
{
	struct print_state *state = printer->state;
	struct print_ring *ring = printer->ring;
	/* In this order, the two are equal only if all records before the head are finished. */
	uint64_t written = read_counter(&state->written);
	uint64_t head = read_counter(&state->head);
	uint64_t dropped_calls = read_counter(&state->dropped_calls);
	bool is_sound = print_ring_read(ring, head, written == head, pass_on, printer);

	raise_limit(printer);
	barrier_upload_before_use();
	if (!printer->handler)
		fflush(stdout);
	report_drops(printer, dropped_calls);
	if (!is_sound && !printer->damage_is_reported)
		give_notice(printer, "libgpu: text is lost: a kernel overwrote the print buffer\n");
	printer->damage_is_reported |= !is_sound;
	return !is_sound || ring->tail == head;
}

static bool has_text(struct printer *printer)
{
	uint32_t *pending = atomic_load(&printer->pending);

	/* Whoever clears the word has set the flag before. */
	return pending &&
	       (__atomic_load_n(pending, __ATOMIC_SEQ_CST) || atomic_load(&printer->is_behind));
}

void printer_deliver(struct printer *printer)
{
	bool is_for_stdout;

	if (!has_text(printer))
		return;
	/* This lock comes first, since a program may hold it while it waits for the GPU. */
	is_for_stdout = !printer->has_handler;
	if (is_for_stdout)
		flockfile(stdout);
	pthread_mutex_lock(&printer->lock);
	atomic_store(&printer->is_behind, true);
	__atomic_exchange_n(printer->pending, 0, __ATOMIC_SEQ_CST);
	atomic_store(&printer->is_behind, !drain(printer));
	printer->deliveries++;
	pthread_mutex_unlock(&printer->lock);
	if (is_for_stdout)
		funlockfile(stdout);
}

/* The thread */

static bool is_filling(struct printer *printer)
{
	uint64_t used_bytes;

	pthread_mutex_lock(&printer->lock);
	used_bytes = read_counter(&printer->state->head) - printer->ring->tail;
	pthread_mutex_unlock(&printer->lock);
	return used_bytes >= printer->capacity_bytes / URGENT_PART;
}

/* Returns false once the device closes. */
static bool sleep_for(struct printer *printer, uint64_t duration_ns)
{
	uint64_t end_ns = clock_deadline_ns(duration_ns);
	struct timespec end = { end_ns / NSEC_PER_SEC, end_ns % NSEC_PER_SEC };

	return sem_clockwait(&printer->closing, CLOCK_MONOTONIC, &end);
}

static void *watch_ring(void *argument)
{
	uint64_t sleep_ns = MIN_SLEEP_NS, deliveries = 0, due_ns = 0;
	struct printer *printer = argument;

	pthread_setname_np(pthread_self(), "gpu-print");
	while (sleep_for(printer, sleep_ns)) {
		if (!has_text(printer)) {
			sleep_ns = min_u64(2 * sleep_ns, MAX_SLEEP_NS);
			continue;
		}
		sleep_ns = MIN_SLEEP_NS;
		if (!due_ns || deliveries != printer->deliveries) {
			deliveries = printer->deliveries;
			due_ns = clock_deadline_ns(MAX_DELAY_NS);
		}
		if (clock_now_ns() >= due_ns || is_filling(printer))
			printer_deliver(printer);
	}
	return NULL;
}

/* Setting up */

void printer_init(struct printer *printer)
{
	pthread_mutex_init(&printer->lock, NULL);
	sem_init(&printer->closing, 0, 0);
}

void printer_fini(struct printer *printer)
{
	if (printer->pending) {
		sem_post(&printer->closing);
		pthread_join(printer->thread, NULL);
	}
	printer_deliver(printer);
	sem_destroy(&printer->closing);
	pthread_mutex_destroy(&printer->lock);
	free(printer->ring);
}

int printer_start(struct printer *printer, struct gpu_device *device, struct print_state *state,
		  uint32_t *pending)
{
	uint64_t capacity_bytes = option_value(device, GPU_OPTION_PRINT_BYTES);
	struct print_ring *ring = printer->ring ?: malloc(sizeof(*ring));
	struct buffer *buffer;
	int ret;

	if (!ring)
		return fail_no_memory();
	printer->ring = ring;
	ring->size_bytes = UINT64_C(2) << (63 - __builtin_clzll(capacity_bytes - 1));
	ret = buffer_create(device, BUFFER_HOST, ring->size_bytes, &buffer);
	if (ret)
		return fail(ret, "no print buffer (GPU_OPTION_PRINT_BYTES): %s", error_text());
	ret = thread_start(&printer->thread, watch_ring, printer);
	if (ret) {
		buffer_retire(device, buffer);
		return fail(-ENOMEM, "cannot start a thread for printf(): %s", strerror(ret));
	}
	ring->words = buffer->cpu;
	ring->tail = 0;
	printer->state = state;
	printer->capacity_bytes = capacity_bytes;
	*state = (struct print_state){
		.ring_va = buffer->va,
		.ring_mask = ring->size_bytes - 1,
		.pending_va = (uintptr_t)pending,
		.max_record_bytes = max_record_bytes(printer),
		.limit = capacity_bytes,
	};
	atomic_store(&printer->pending, pending);
	return 0;
}

int gpu_device_set_print_handler(struct gpu_device *device,
				 void (*handler)(void *context, const char *text, size_t length),
				 void *context)
{
	struct printer *printer;
	int ret = device_check(device);

	if (ret)
		return ret;
	printer = &device->services->printer;
	pthread_mutex_lock(&printer->lock);
	printer->handler = handler;
	printer->has_handler = !!handler;
	printer->context = context;
	pthread_mutex_unlock(&printer->lock);
	return 0;
}
