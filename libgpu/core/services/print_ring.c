// SPDX-License-Identifier: MIT
#include "core/services/print_ring.h"
#include "util/barrier.h"
#include "util/macros.h"

static uint64_t *word_at(const struct print_ring *ring, uint64_t position)
{
	return &ring->words[(position & (ring->size_bytes - 1)) / PRINT_WORD_BYTES];
}

/* Zero unless a finished record starts here. */
static uint64_t record_bytes(uint64_t header, uint64_t position, uint64_t head)
{
	uint64_t size_bytes = (header & PRINT_HEADER_WORDS) * PRINT_WORD_BYTES;

	if ((header ^ print_tag(position)) > (PRINT_HEADER_WORDS | PRINT_HEADER_DELIVERED))
		return 0;
	return size_bytes <= min_u64(head - position, PRINT_RECORD_MAX_BYTES) ? size_bytes : 0;
}

/* It is parsed from a copy, which no kernel can change meanwhile. */
static size_t format_record(struct print_ring *ring, uint64_t position, uint64_t size_bytes)
{
	size_t count = size_bytes / PRINT_WORD_BYTES - 1;

	for (size_t i = 0; i < count; i++)
		ring->record[i] = *word_at(ring, position + (i + 1) * PRINT_WORD_BYTES);
	return print_format(ring->text, ring->record, count * PRINT_WORD_BYTES);
}

bool print_ring_read(struct print_ring *ring, uint64_t head, bool all_finished,
		     print_handler *handler, void *context)
{
	uint64_t position = ring->tail;

	if (head % PRINT_WORD_BYTES || head - position > ring->size_bytes)
		return false;
	while (position != head) {
		uint64_t header = semaphore_load(word_at(ring, position));
		uint64_t size_bytes = record_bytes(header, position, head);

		/* A kernel that still runs must not hold back the text of one that has ended. */
		if (!size_bytes) {
			position += PRINT_WORD_BYTES;
			continue;
		}
		if (!(header & PRINT_HEADER_DELIVERED)) {
			size_t length = format_record(ring, position, size_bytes);

			if (length)
				handler(context, ring->text, length);
		}
		if (position == ring->tail)
			ring->tail += size_bytes;
		else
			*word_at(ring, position) = header | PRINT_HEADER_DELIVERED;
		position += size_bytes;
	}
	if (!all_finished || ring->tail == head)
		return true;
	ring->tail = head;
	return false;
}
