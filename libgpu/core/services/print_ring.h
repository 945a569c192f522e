/* SPDX-License-Identifier: MIT */
/* Finding the records in printf()'s ring, which kernels may be writing, or may have damaged. */
#ifndef LIBGPU_CORE_SERVICES_PRINT_RING_H
#define LIBGPU_CORE_SERVICES_PRINT_RING_H

#include "core/services/print_format.h"

struct print_ring {
	uint64_t *words;
	uint64_t size_bytes; /* a power of two */
	uint64_t tail; /* all before it has been delivered */
	uint64_t record[PRINT_RECORD_MAX_BYTES / PRINT_WORD_BYTES];
	char text[PRINT_TEXT_MAX_BYTES + 1];
};

typedef void print_handler(void *context, const char *text, size_t length);

/*
 * Delivers each finished record before @head once, and moves the tail up to the first unfinished one.
 * Returns false if the ring is damaged: the tail then skips what cannot be read.
 */
bool print_ring_read(struct print_ring *ring, uint64_t head, bool all_finished,
		     print_handler *handler, void *context);

#endif
