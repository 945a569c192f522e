/* SPDX-License-Identifier: MIT */
/* Delivering what kernels print. */
#ifndef LIBGPU_CORE_SERVICES_PRINT_H
#define LIBGPU_CORE_SERVICES_PRINT_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "core/services/print_ring.h"

struct gpu_device;

struct printer {
	/* The host word that each printf() sets. NULL until a kernel that prints is launched. */
	uint32_t *_Atomic pending;
	atomic_bool is_behind; /* a thread is delivering, or a record was unfinished */
	atomic_bool has_handler;
	_Atomic uint64_t deliveries;
	pthread_t thread; /* delivers between waits; it runs once @pending is set */
	sem_t closing;

	pthread_mutex_t lock; /* guards the rest; no other is taken under it */
	print_handler *handler;
	void *context;
	struct print_ring *ring;
	struct print_state *state; /* write-combined */
	uint64_t capacity_bytes;
	uint64_t dropped_calls; /* reported so far */
	bool damage_is_reported;
};

void printer_init(struct printer *printer);
/* Delivers what is left. The GPU must have stopped, and its memory must still be there. */
void printer_fini(struct printer *printer);
/* Makes the ring and the thread, and fills in the device's state. May stall. */
int printer_start(struct printer *printer, struct gpu_device *device, struct print_state *state,
		  uint32_t *pending);
/* On return, all that finished work printed has been delivered. Only loads if there is nothing. */
void printer_deliver(struct printer *printer);

#endif
