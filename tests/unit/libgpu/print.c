// SPDX-License-Identifier: MIT
/* States of printf()'s ring that a real kernel passes through too quickly to test. */
#include "unit.h"

#include "core/services/print_ring.h"

#define RING_WORDS 16
#define RECORD_BYTES (UINT64_C(2) * PRINT_WORD_BYTES)

static uint64_t words[RING_WORDS];
static struct print_ring ring;
static char transcript[RING_WORDS + 1];

static void transcribe(void *context, const char *text, size_t length)
{
	transcript[strlen(transcript)] = *text;
}

static void start_ring(void)
{
	memset(words, 0, sizeof(words));
	memset(transcript, 0, sizeof(transcript));
	ring.words = words;
	ring.size_bytes = sizeof(words);
	ring.tail = 0;
}

static void finish_record(uint64_t number, char letter)
{
	words[number * 2 % RING_WORDS] = print_tag(number * RECORD_BYTES) + 2;
	words[number * 2 % RING_WORDS + 1] = (uint8_t)letter;
}

static bool read_records(uint64_t count, bool all_finished)
{
	return print_ring_read(&ring, count * RECORD_BYTES, all_finished, transcribe, NULL);
}

void print_ring_passes_an_unfinished_record(void **state)
{
	start_ring();
	for (char i = 0; i < 8; i++)
		finish_record(i, (char)('0' + i));
	assert_true(read_records(8, true));

	/* A record from before the wrap still occupies the unfinished record's place. */
	finish_record(8, 'a');
	finish_record(10, 'c');
	assert_true(read_records(11, false));
	assert_string_equal(transcript, "01234567ac");
	assert_int_equal(ring.tail, 9 * RECORD_BYTES);

	finish_record(9, 'b');
	assert_true(read_records(11, true));
	assert_string_equal(transcript, "01234567acb");
	assert_int_equal(ring.tail, 11 * RECORD_BYTES);
}

void print_ring_survives_damage(void **state)
{
	start_ring();
	finish_record(0, 'a');
	finish_record(1, 'b');
	words[0] |= PRINT_HEADER_WORDS;
	assert_false(read_records(RING_WORDS, true));
	assert_string_equal(transcript, "");

	assert_false(read_records(2, true));
	finish_record(2, 'c');
	assert_true(read_records(3, true));
	assert_string_equal(transcript, "bc");
}
