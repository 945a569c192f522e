// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory/reclaim.h"
#include "core/services/print.h"
#include "core/services/services.h"
#include "util/barrier.h"

#define NOTICE_BYTES 192

void printer_init(struct printer *printer)
{
	pthread_mutex_init(&printer->lock, NULL);
}

void printer_fini(struct printer *printer)
{
	printer_deliver(printer);
	pthread_mutex_destroy(&printer->lock);
	free(printer->ring);
}

int printer_start(struct printer *printer, struct gpu_device *device, struct print_state *state,
		  uint32_t *pending)
{
	uint64_t capacity_bytes = option_value(device, GPU_OPTION_PRINT_BYTES);
	struct print_ring *ring = malloc(sizeof(*ring));
	struct buffer *buffer;
	int ret;

	if (!ring)
		return fail_no_memory();
	ring->size_bytes = UINT64_C(2) << (63 - __builtin_clzll(capacity_bytes - 1));
	ret = buffer_create(device, BUFFER_HOST, ring->size_bytes, &buffer);
	if (ret) {
		free(ring);
		return fail(ret, "no print buffer (GPU_OPTION_PRINT_BYTES): %s", error_text());
	}
	ring->words = buffer->cpu;
	ring->tail = 0;
	*state = (struct print_state){
		.ring_va = buffer->va,
		.ring_mask = ring->size_bytes - 1,
		.pending_va = (uintptr_t)pending,
		.limit = capacity_bytes,
	};
	printer->ring = ring;
	printer->state = state;
	printer->capacity_bytes = capacity_bytes;
	atomic_store(&printer->pending, pending);
	return 0;
}

static void write_to_stdout(void *context, const char *text, size_t length)
{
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
		 "libgpu: dropped %" PRIu64 " printf() calls: GPU_OPTION_PRINT_BYTES is %" PRIu64
		 ", and one call may take %u\n",
		 dropped_calls - printer->dropped_calls, printer->capacity_bytes,
		 PRINT_RECORD_MAX_BYTES);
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
	bool is_sound = print_ring_read(ring, head, written == head,
					printer->handler ?: write_to_stdout, printer->context);

	__atomic_store_n(&state->limit, ring->tail + printer->capacity_bytes, __ATOMIC_RELEASE);
	barrier_upload_before_use();
	if (!printer->handler)
		fflush(stdout);
	report_drops(printer, dropped_calls);
	if (!is_sound && !printer->damage_is_reported)
		give_notice(printer, "libgpu: text is lost: a kernel overwrote the print buffer\n");
	printer->damage_is_reported |= !is_sound;
	return !is_sound || ring->tail == head;
}

void printer_deliver(struct printer *printer)
{
	uint32_t *pending = atomic_load(&printer->pending);

	/* Whoever clears the word has set the flag before. */
	if (!pending ||
	    (!__atomic_load_n(pending, __ATOMIC_SEQ_CST) && !atomic_load(&printer->is_behind)))
		return;
	pthread_mutex_lock(&printer->lock);
	atomic_store(&printer->is_behind, true);
	__atomic_exchange_n(pending, 0, __ATOMIC_SEQ_CST);
	atomic_store(&printer->is_behind, !drain(printer));
	pthread_mutex_unlock(&printer->lock);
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
	printer->context = context;
	pthread_mutex_unlock(&printer->lock);
	return 0;
}
