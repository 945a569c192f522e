// SPDX-License-Identifier: MIT
/*
 * Long runs of launches, which the library links to each other while the GPU works through them.
 * A launch that is lost, repeated or out of order leaves the wrong hash.
 */
#include "conformance.h"

#define BLOCK_THREADS 256

static void spin_ns(uint64_t duration_ns)
{
	for (uint64_t end_ns = now_ns() + duration_ns; now_ns() < end_ns;)
		;
}

static void chain_of_each_short_length(void)
{
	uint32_t *word = pinned(sizeof(*word)), expected = POISON_WORD;

	for (uint32_t links = 1; links < sized(200, 40, 12); links++) {
		expected = queue_chain(fx.stream, address_of(word), expected, links);
		finish(fx.stream);
		assert_int_equal(*word, expected);
	}
}

static void chain_starts_without_a_further_call(void)
{
	uint32_t *word = pinned(sizeof(*word)), expected = POISON_WORD;

	for (uint32_t round = 0; round < sized(300, 20, 4); round++) {
		expected = queue_chain(fx.stream, address_of(word), expected, 1 + random_below(60));
		await_word(word, expected);
	}
}

/* At about the GPU's own pace, launches keep arriving just as it starts on a chain. */
static void chain_races_with_the_gpu(void)
{
	uint64_t state = device_poisoned(sizeof(uint32_t));
	uint32_t expected = POISON_WORD;

	for (uint32_t round = 0; round < sized(1000, 60, 6); round++) {
		uint32_t pause_ns = 1 + random_below(fx.on_model ? 40000 : 2000);

		for (int i = 0; i < 100; i++) {
			expected = queue_chain(fx.stream, state, expected, 1);
			spin_ns(random_below(pause_ns));
		}
		if (round % 2)
			finish(fx.stream);
	}
	assert_device_equal(state, &expected, sizeof(expected));
}

static void chain_waits_for_the_work_before_it(void)
{
	uint32_t *word = pinned(sizeof(*word));
	struct gate *gate = gate_hold(fx.stream);
	uint32_t expected = queue_chain(fx.stream, address_of(word), POISON_WORD, 100);

	assert_held(fx.stream);
	assert_int_equal(*word, POISON_WORD);
	gate_open(gate);
	finish(fx.stream);
	assert_int_equal(*word, expected);
}

static void chain_is_cut_by_an_event(void)
{
	uint32_t *word = pinned(sizeof(*word)), expected;
	struct gate *first = gate_hold(fx.stream), *second = gate_new();
	uint64_t second_address = address_of(second);
	struct gpu_event *event = new_event(0);

	expected = queue_chain(fx.stream, address_of(word), POISON_WORD, 20);
	assert_ok(gpu_event_record(event, fx.stream));
	launch(fx.stream, find_kernel("basic", "hold"), 1, 1, GPU_ARG(second_address));
	queue_chain(fx.stream, address_of(word), expected, 20);
	gate_open(first);
	assert_ok(gpu_event_wait(event, fx.timeout_ns));
	assert_int_equal(*word, expected);
	gate_open(second);
}

/* More launches than a queue holds, so that their memory is used again. */
static void chain_passes_a_busy_stream(void)
{
	struct gpu_stream *other = new_stream();
	uint32_t *word = pinned(sizeof(*word));
	uint32_t expected = queue_chain(fx.stream, address_of(word), POISON_WORD, 1);
	struct gate *gate;

	finish(fx.stream);
	gate = gate_hold(other);
	expected = queue_chain(fx.stream, address_of(word), expected, sized(5000, 2500, 20));
	finish(fx.stream);
	assert_int_equal(*word, expected);
	gate_open(gate);
}

/* Each kernel's first blocks read what the last blocks of the one before have only just written. */
static void chain_hands_on_heavy_writes(void)
{
	uint32_t count = per_sm(sized(64, 2, 1) * BLOCK_THREADS), head = count / 8;
	size_t size_bytes = count * sizeof(uint32_t);
	uint32_t *expected[2], rounds = sized(300, 8, 4);
	uint64_t arrays[2];
	struct gate *gate;

	for (int i = 0; i < 2; i++) {
		expected[i] = scratch_random(size_bytes);
		arrays[i] = device_copy(expected[i], size_bytes);
	}
	gate = gate_hold(fx.stream);
	for (uint32_t round = 0; round < rounds; round++) {
		launch_mix_words(fx.stream, arrays[0], arrays[1], count);
		launch_mix_words(fx.stream, arrays[1], arrays[0] + size_bytes / 8 * 7, head);
	}
	gate_open(gate);
	for (uint32_t round = 0; round < rounds; round++) {
		mix_on_cpu(expected[0], expected[1], count);
		mix_on_cpu(expected[1], expected[0] + count - head, head);
	}
	for (int i = 0; i < 2; i++)
		assert_device_equal(arrays[i], expected[i], size_bytes);
}

static const struct test tests[] = {
	TEST(chain_of_each_short_length),	  TEST(chain_starts_without_a_further_call),
	TEST(chain_waits_for_the_work_before_it), TEST(chain_is_cut_by_an_event),
	TEST(chain_passes_a_busy_stream),	  TEST(chain_races_with_the_gpu),
	TEST(chain_hands_on_heavy_writes),	  {},
};

TOPIC(STAGE_IN_FLIGHT, tests);
