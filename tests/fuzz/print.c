// SPDX-License-Identifier: MIT
/*
 * The host's half of printf(). An input is read as one record, and then as the contents of a ring.
 * There, each word that begins with HEADER_PREFIX becomes a header, since no fuzzer would guess a header's tag.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/services/print_ring.h"
#include "fuzz.h"
#include "util/macros.h"

#define RING_BYTES 1024
/* Both the ring and 32 bits wrap within the input. */
#define FIRST_POSITION ((UINT64_C(1) << 32) - 64)
#define HEADER_PREFIX '@'

static struct print_ring ring = { .size_bytes = RING_BYTES };

static void check_text(void *context, const char *text, size_t length)
{
	assert(length <= PRINT_TEXT_MAX_BYTES && !text[length]);
	++*(size_t *)context;
}

static void read_as_record(const uint8_t *data, size_t size_bytes)
{
	size_t length = print_format(ring.text, data, size_bytes);
	size_t plain_bytes = strnlen((const char *)data, size_bytes);
	const uint8_t *percent = memchr(data, '%', plain_bytes);

	/* The bound is wide enough that nothing is truncated. */
	assert(length < PRINT_TEXT_MAX_BYTES && !ring.text[length]);
	assert(percent || length == plain_bytes);
	assert(!memcmp(ring.text, data, percent ? (size_t)(percent - data) : plain_bytes));
}

static void read_as_ring(const uint8_t *data, size_t size_bytes)
{
	uint64_t head = FIRST_POSITION + align_down(size_bytes, PRINT_WORD_BYTES);
	size_t first_calls = 0, later_calls = 0;
	bool is_sound;

	ring.tail = FIRST_POSITION;
	ring.words = calloc(1, RING_BYTES);
	assert(ring.words);
	for (uint64_t at = ring.tail; at < head; at += PRINT_WORD_BYTES, data += PRINT_WORD_BYTES) {
		uint64_t *word = &ring.words[at % RING_BYTES / PRINT_WORD_BYTES];

		memcpy(word, data, sizeof(*word));
		if (*data == HEADER_PREFIX)
			*word = print_tag(at) + (uint16_t)(*word >> 8);
	}

	is_sound = print_ring_read(&ring, head, false, check_text, &first_calls);
	assert(is_sound == (head - FIRST_POSITION <= RING_BYTES));
	assert(ring.tail >= FIRST_POSITION && ring.tail <= head);
	print_ring_read(&ring, head, true, check_text, &later_calls);
	assert(!later_calls && (!is_sound || ring.tail == head));
	free(ring.words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	read_as_record(data, min_u64(size_bytes, PRINT_RECORD_MAX_BYTES));
	read_as_ring(data, size_bytes);
	return 0;
}
