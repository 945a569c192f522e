/* SPDX-License-Identifier: MIT */
/* Order within a stream, and independence between streams. */
#include "conformance.h"

/* Up to this many streams can have a channel each. */
#define INDEPENDENT_STREAMS 16
#define MANY_STREAMS 40

static void stream_runs_kernels_in_order(void)
{
	uint64_t state = device_poisoned(sizeof(uint32_t));
	uint32_t expected = queue_chain(fx.stream, state, POISON_WORD, 1000);

	assert_device_equal(state, &expected, sizeof(expected));
}

/* Each step works on ranges that the steps just before it read or wrote, on another engine. */
static void stream_runs_mixed_work_in_order(void)
{
	uint32_t count = per_sm(256);
	size_t size_bytes = count * sizeof(uint32_t);
	uint32_t *expected[3];
	uint64_t arrays[3];

	for (size_t i = 0; i < 3; i++) {
		expected[i] = scratch_random(size_bytes);
		arrays[i] = device_copy(expected[i], size_bytes);
	}
	for (int step = 0; step < 300; step++) {
		size_t dst = random_below(3), src = (dst + 1 + random_below(2)) % 3;
		size_t part_bytes = 1 + random_below(size_bytes / 4);
		size_t offset = random_below(size_bytes - part_bytes);
		uint8_t *part = (uint8_t *)expected[dst] + offset, byte = random_u32();

		switch (random_below(6)) {
		case 0:
			assert_ok(
				gpu_copy(fx.stream, arrays[dst] + offset, arrays[src], part_bytes));
			memcpy(part, expected[src], part_bytes);
			break;
		case 1:
			assert_ok(gpu_fill(fx.stream, arrays[dst] + offset, &byte, 1, part_bytes));
			memset(part, byte, part_bytes);
			break;
		case 2:
			random_fill(part, part_bytes);
			assert_ok(gpu_copy_from_host(fx.stream, arrays[dst] + offset, part,
						     part_bytes));
			break;
		default:
			launch_mix_words(fx.stream, arrays[dst], arrays[src], count);
			mix_on_cpu(expected[dst], expected[src], count);
		}
	}
	for (size_t i = 0; i < 3; i++)
		assert_device_equal(arrays[i], expected[i], size_bytes);
}

/* Only the second stream's kernel can let the first one's pass. */
static void stream_kernels_run_concurrently(void)
{
	struct gpu_stream *other = new_stream();
	struct gate *gate = gate_hold(fx.stream);

	launch_store_word(other, address_of(&gate->open), 1);
	finish(fx.stream);
	assert_int_equal(gate->state, GATE_PASSED);
}

static void stream_copies_pass_a_held_stream(void)
{
	size_t size_bytes = 300 * KIB;
	uint8_t *contents = scratch_random(size_bytes);
	struct gate *gate = gate_hold(new_stream());

	assert_device_equal(device_copy(contents, size_bytes), contents, size_bytes);
	gate_open(gate);
}

/* The held stream has work waiting behind its kernel, which must not block the others either. */
static void stream_sixteen_are_independent(void)
{
	struct gpu_stream *streams[INDEPENDENT_STREAMS];
	uint32_t *words = pinned(INDEPENDENT_STREAMS * sizeof(*words));
	uint32_t expected[INDEPENDENT_STREAMS];
	struct gate *gate;

	for (size_t i = 0; i < INDEPENDENT_STREAMS; i++) {
		streams[i] = i ? new_stream() : fx.stream;
		expected[i] = queue_chain(streams[i], address_of(&words[i]), POISON_WORD, 1);
	}
	gate = gate_hold(streams[0]);
	for (size_t i = 0; i < INDEPENDENT_STREAMS; i++)
		expected[i] = queue_chain(streams[i], address_of(&words[i]), expected[i], 2);
	for (size_t i = 1; i < INDEPENDENT_STREAMS; i++) {
		finish(streams[i]);
		assert_int_equal(words[i], expected[i]);
	}
	gate_open(gate);
	finish(streams[0]);
	assert_int_equal(words[0], expected[0]);
}

static void stream_that_shares_does_not_stall(void)
{
	struct gpu_stream_desc desc = { sizeof(desc), GPU_STREAM_SHARED };
	uint32_t *word = pinned(sizeof(*word));
	struct gate *gate = gate_hold(fx.stream);
	struct gpu_stream *stream;

	assert_ok(gpu_stream_create(fx.device, &desc, &stream));
	gate_open(gate);
	launch_store_word(stream, address_of(word), 1);
	finish(stream);
	assert_int_equal(*word, 1);
}

static void stream_more_than_sixteen(void)
{
	struct gpu_stream *streams[MANY_STREAMS];
	uint32_t *words = pinned(MANY_STREAMS * sizeof(*words)), expected[MANY_STREAMS];

	for (size_t i = 0; i < MANY_STREAMS; i++) {
		streams[i] = new_stream();
		expected[i] = POISON_WORD;
	}
	for (int round = 0; round < 10; round++) {
		for (size_t i = 0; i < MANY_STREAMS; i++)
			expected[i] =
				queue_chain(streams[i], address_of(&words[i]), expected[i], 2);
	}
	for (size_t i = MANY_STREAMS; i--;) {
		finish(streams[i]);
		assert_int_equal(words[i], expected[i]);
	}
}

/* Streams wait for each other in every pattern, and must not deadlock. */
static void stream_more_than_sixteen_in_a_relay(void)
{
	struct gpu_stream *streams[MANY_STREAMS];
	struct gpu_event *baton = new_event(0);
	uint32_t expected = POISON_WORD;
	uint64_t state = device_poisoned(sizeof(expected));

	for (size_t i = 0; i < MANY_STREAMS; i++)
		streams[i] = new_stream();
	for (int leg = 0; leg < 5 * MANY_STREAMS; leg++) {
		struct gpu_stream *runner = streams[random_below(MANY_STREAMS)];

		assert_ok(gpu_stream_wait_event(runner, baton));
		expected = queue_chain(runner, state, expected, 1);
		assert_ok(gpu_event_record(baton, runner));
	}
	assert_ok(gpu_event_wait(baton, fx.timeout_ns));
	assert_device_equal(state, &expected, sizeof(expected));
}

static void stream_created_and_destroyed_often(void)
{
	uint32_t expected[200];
	uint64_t words = device_poisoned(sizeof(expected));

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		struct gpu_stream *stream = new_stream();

		expected[i] = queue_chain(stream, words + i * sizeof(*expected), POISON_WORD, 2);
		assert_ok(gpu_stream_destroy(stream));
	}
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	assert_device_equal(words, expected, sizeof(expected));
}

static const struct test tests[] = {
	TEST(stream_runs_kernels_in_order),	  TEST(stream_runs_mixed_work_in_order),
	TEST(stream_kernels_run_concurrently),	  TEST(stream_copies_pass_a_held_stream),
	TEST(stream_sixteen_are_independent),	  TEST(stream_that_shares_does_not_stall),
	TEST(stream_more_than_sixteen),		  TEST(stream_more_than_sixteen_in_a_relay),
	TEST(stream_created_and_destroyed_often), {},
};

TOPIC(STAGE_IN_FLIGHT, tests);
