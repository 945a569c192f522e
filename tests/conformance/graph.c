// SPDX-License-Identifier: MIT
/* What a graph records, and how its replays are ordered. */
#include "capture.h"

#define WORDS 300
#define BYTES (WORDS * sizeof(uint32_t))

static void graph_runs_only_when_launched(void)
{
	uint32_t *word = pinned(sizeof(*word)), expected = POISON_WORD, count;
	struct gpu_graph *graph = capture_count(address_of(word), 10);

	finish(fx.stream);
	assert_int_equal(*word, POISON_WORD);
	assert_ok(gpu_graph_kernel_count(graph, &count));
	assert_int_equal(count, 10);

	/* With no further call, and then seen after a wait. */
	replay(graph, fx.stream);
	await_word(word, expected = count_on_cpu(expected, 10));
	for (int i = 0; i < 3; i++) {
		replay(graph, fx.stream);
		finish(fx.stream);
		assert_int_equal(*word, expected = count_on_cpu(expected, 10));
	}
	assert_ok(gpu_graph_destroy(graph));
}

static void graph_may_be_empty(void)
{
	struct gpu_graph *graph = capture_count(0, 0);

	replay(graph, fx.stream);
	assert_ok(gpu_graph_destroy(graph));
	assert_ok(gpu_graph_destroy(NULL));
	assert_device_works();
}

static void graph_keeps_the_order_of_its_stream(void)
{
	uint64_t state = device_poisoned(sizeof(uint32_t));
	struct gpu_graph *graph = capture_count(state, 3);
	struct gate *gate = gate_hold(fx.stream);
	uint32_t expected = POISON_WORD;

	for (uint32_t i = 0; i < 12; i++) {
		expected = count_on_cpu(queue_chain(fx.stream, state, expected, i), 3);
		replay(graph, fx.stream);
	}
	assert_held(fx.stream);
	gate_open(gate);
	assert_device_equal(state, &expected, sizeof(expected));
}

/* More launches than a graph block holds, and more replays than a ring does. */
static void graph_is_large_or_replayed_often(void)
{
	uint32_t links = fx.in_guest ? 150 : 5000, replays = fx.in_guest ? 100 : 5000;
	uint64_t state = device_poisoned(sizeof(uint32_t));
	struct gpu_graph *large = capture_count(state, links), *small = capture_count(state, 1);
	uint32_t expected = count_on_cpu(POISON_WORD, links);

	replay(large, fx.stream);
	for (uint32_t i = 0; i < replays; i++) {
		replay(small, fx.stream);
		expected = count_on_cpu(expected, 1);
	}
	assert_device_equal(state, &expected, sizeof(expected));
}

/* Small ones too, which outside a capture the CPU would do at once. */
static void graph_of_copies_and_fills(void)
{
	static const size_t sizes[] = { 13, 4 * KIB, 128 * KIB + 5 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i], part = size / 2;
		uint64_t first = device_poisoned(size), second = device_poisoned(size);
		uint8_t *in = pinned(size), *out = pinned(size), *expected = scratch(size),
			byte = 7;
		struct gpu_graph *graph;
		uint32_t count;

		begin_capture();
		assert_ok(gpu_copy_from_host(fx.stream, first, in, size));
		assert_ok(gpu_fill(fx.stream, first + 1, &byte, 1, part));
		assert_ok(gpu_copy(fx.stream, second, first, size));
		assert_ok(gpu_copy_to_host(fx.stream, out, second, size));
		graph = end_capture();
		assert_ok(gpu_graph_kernel_count(graph, &count));
		assert_int_equal(count, 0);
		assert_device_equal(first, expected, size);

		for (int round = 0; round < 2; round++) {
			random_fill(in, size);
			memcpy(expected, in, size);
			memset(expected + 1, byte, part);
			replay(graph, fx.stream);
			finish(fx.stream);
			assert_memory_equal(out, expected, size);
		}
	}
}

/* So many that their words fill several segments, and on a card or the model several commands. */
static void graph_of_many_copies(void)
{
	uint32_t count = fx.in_guest ? 700 : 20000;
	size_t size_bytes = (count + 1) * sizeof(uint32_t);
	uint32_t *expected = scratch_random(size_bytes);
	uint64_t words = device_copy(expected, size_bytes);

	begin_capture();
	for (uint32_t i = 0; i < count; i++) {
		uint64_t from = words + i * sizeof(uint32_t);

		assert_ok(gpu_copy(fx.stream, from + sizeof(uint32_t), from, sizeof(uint32_t)));
		expected[i + 1] = expected[0];
	}
	replay(end_capture(), fx.stream);
	assert_device_equal(words, expected, size_bytes);
}

/* Each step mixes one branch's array into another's, so every missing dependency shows. */
static void graph_of_several_streams(void)
{
	struct gpu_stream *streams[] = { fx.stream, new_stream(), new_stream() };
	uint32_t *expected[3], steps[24][2];
	struct gpu_graph *graph;
	uint64_t arrays[3];

	for (int i = 0; i < 3; i++) {
		expected[i] = scratch_random(BYTES);
		arrays[i] = device_copy(expected[i], BYTES);
	}
	begin_capture();
	depend(streams[1], streams[0]);
	depend(streams[2], streams[1]);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		uint32_t dst = random_below(3), src = (dst + 1 + random_below(2)) % 3;

		depend(streams[dst], streams[src]);
		launch_mix_words(streams[dst], arrays[dst], arrays[src], WORDS);
		depend(streams[src], streams[dst]);
		steps[i][0] = dst;
		steps[i][1] = src;
	}
	assert_ok(gpu_stream_destroy(streams[2]));
	graph = end_capture();

	for (int round = 0; round < 3; round++) {
		replay(graph, streams[round % 2]);
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
			mix_on_cpu(expected[steps[i][0]], expected[steps[i][1]], WORDS);
	}
	for (int i = 0; i < 3; i++)
		assert_device_equal(arrays[i], expected[i], BYTES);
}

static void graph_overlaps_its_streams_and_waits_for_all(void)
{
	struct gpu_stream *other = new_stream();
	uint32_t *word = pinned(sizeof(*word));
	struct gate *gate = gate_new();
	uint64_t gate_address = address_of(gate);

	begin_capture();
	depend(other, fx.stream);
	launch(other, find_kernel("basic", "hold"), 1, 1, GPU_ARG(gate_address));
	launch_store_word(fx.stream, address_of(word), 1);
	replay(end_capture(), fx.stream);

	await_word(word, 1);
	assert_held(fx.stream);
	gate_open(gate);
}

static void graph_passes_a_busy_stream(void)
{
	struct gpu_stream *other = new_stream();
	uint32_t *word = pinned(sizeof(*word));
	struct gpu_graph *graph = capture_count(address_of(word), 8);
	struct gate *gate = gate_hold(other);

	replay(graph, fx.stream);
	finish(fx.stream);
	assert_int_equal(*word, count_on_cpu(POISON_WORD, 8));
	gate_open(gate);
}

static void graph_replays_follow_each_other_across_streams(void)
{
	struct gpu_stream *other = new_stream();
	uint32_t *word = pinned(sizeof(*word));
	struct gpu_graph *graph = capture_count(address_of(word), 8);
	struct gate *gate = gate_hold(fx.stream);

	replay(graph, fx.stream);
	replay(graph, other);
	assert_held(other);
	gate_open(gate);
	finish(other);
	assert_int_equal(*word, count_on_cpu(count_on_cpu(POISON_WORD, 8), 8));
}

/* The second graph would take the first one's memory, were that free. */
static void graph_is_destroyed_while_queued(void)
{
	uint64_t state = device_poisoned(sizeof(uint32_t)),
		 spare = device_poisoned(sizeof(uint32_t));
	uint32_t expected = POISON_WORD;

	for (uint32_t links = 5; links < 9; links++) {
		struct gpu_graph *graph = capture_count(state, links);
		struct gate *gate = gate_hold(fx.stream);

		replay(graph, fx.stream);
		assert_ok(gpu_graph_destroy(graph));
		assert_ok(gpu_graph_destroy(capture_count(spare, links)));
		gate_open(gate);
		expected = count_on_cpu(expected, links);
		assert_device_equal(state, &expected, sizeof(expected));
	}
}

static void graph_outlives_growth_of_local_memory(void)
{
	struct walk_job small = walk_job_new(LOCAL_SMALL_WORDS, 2);
	struct walk_job large = walk_job_new(LOCAL_LARGE_WORDS, 1);
	struct gpu_graph *graph;
	uint8_t zero = 0;

	begin_capture();
	assert_ok(gpu_fill(fx.stream, small.results, &zero, 1, 8));
	assert_ok(walk_job_launch(&small, fx.stream, NULL));
	graph = end_capture();
	replay(graph, fx.stream);
	assert_ok(walk_job_launch(&large, fx.stream, NULL));
	replay(graph, fx.stream);
	walk_job_check(&small);
	walk_job_check(&large);
}

static void mix_on_host(void *word, int status)
{
	*(uint32_t *)word = mix(*(uint32_t *)word, 77 + status);
}

static void graph_with_callbacks(void)
{
	uint32_t *word = pinned(sizeof(*word)), expected = POISON_WORD;
	struct gpu_stream *other = new_stream();
	struct gpu_graph *graph;

	begin_capture();
	assert_ok(gpu_stream_callback(fx.stream, mix_on_host, word));
	launch_mix_value(fx.stream, address_of(word), 1);
	depend(other, fx.stream);
	assert_ok(gpu_stream_callback(other, mix_on_host, word));
	launch_mix_value(other, address_of(word), 2);
	assert_ok(gpu_stream_callback(other, mix_on_host, word));
	graph = end_capture();

	for (int round = 0; round < 4; round++) {
		replay(graph, round % 2 ? fx.stream : other);
		expected = mix(mix(mix(mix(mix(expected, 77), 1), 77), 2), 77);
	}
	finish(fx.stream);
	assert_int_equal(*word, expected);
}

static const struct test tests[] = {
	TEST(graph_runs_only_when_launched),
	TEST(graph_may_be_empty),
	TEST(graph_keeps_the_order_of_its_stream),
	TEST(graph_is_large_or_replayed_often),
	TEST(graph_of_copies_and_fills),
	TEST(graph_of_many_copies),
	TEST(graph_of_several_streams),
	TEST(graph_overlaps_its_streams_and_waits_for_all),
	TEST(graph_passes_a_busy_stream),
	TEST(graph_replays_follow_each_other_across_streams),
	TEST(graph_is_destroyed_while_queued),
	TEST(graph_outlives_growth_of_local_memory),
	TEST(graph_with_callbacks),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
