/* SPDX-License-Identifier: MIT */
/* No stream waits for the work of another, unless an event says so. */
#include "capture.h"

#define RESIDENT_STREAMS 100
/* More than the library has queues. */
#define CROWD_STREAMS 140
/* Enough for the stream to have earned a channel of its own. */
#define BUSY_LAUNCHES 600
#define COPY_BYTES (20 * KIB)

/* A kernel that waits for the host, with a launch, a copy and a fence behind it. */
static struct gate *hold_with_work_behind(struct gpu_stream *stream)
{
	uint64_t word = device_poisoned(sizeof(uint32_t));
	void *host = pinned(sizeof(uint32_t));
	struct gate *gate = gate_hold(stream);

	launch_store_word(stream, word, 1);
	assert_ok(gpu_copy(stream, address_of(host), word, sizeof(uint32_t)));
	assert_refused(gpu_stream_wait(stream, 0), -ETIMEDOUT, TIMED_OUT);
	return gate;
}

static void count_call(void *context, int status)
{
	*(int *)context += !status;
}

static void assert_new_stream_does_all_kinds_of_work(void)
{
	uint8_t *source = pinned(COPY_BYTES), *result = pinned(COPY_BYTES);
	uint32_t *word = pinned(sizeof(*word)), expected;
	struct gpu_stream *stream = new_stream();
	int *calls = scratch_pages(sizeof(*calls));
	uint64_t bytes;

	random_fill(source, COPY_BYTES);
	assert_ok(gpu_stream_alloc(stream, COPY_BYTES, 0, &bytes));
	expected = queue_chain(stream, address_of(word), POISON_WORD, 3);
	assert_ok(gpu_copy(stream, bytes, address_of(source), COPY_BYTES));
	assert_ok(gpu_fill(stream, bytes, &(uint8_t){ 7 }, 1, 4));
	assert_ok(gpu_stream_callback(stream, count_call, calls));
	assert_ok(gpu_event_record(new_event(GPU_EVENT_TIMING), stream));
	assert_ok(gpu_copy(stream, address_of(result), bytes, COPY_BYTES));
	assert_ok(gpu_stream_free(stream, bytes));
	expected = queue_chain(stream, address_of(word), expected, BUSY_LAUNCHES);
	finish(stream);

	memset(source, 7, 4);
	assert_bytes_equal(result, source, COPY_BYTES);
	assert_int_equal(*word, expected);
	assert_int_equal(*calls, 1);
}

static void independent_new_stream_passes_a_held_one(void)
{
	struct gate *gate = hold_with_work_behind(fx.stream);

	assert_new_stream_does_all_kinds_of_work();
	gate_open(gate);
}

static void independent_new_stream_passes_one_that_was_busy(void)
{
	struct gate *gate;

	queue_chain(fx.stream, device_poisoned(sizeof(uint32_t)), POISON_WORD, BUSY_LAUNCHES);
	finish(fx.stream);
	gate = hold_with_work_behind(fx.stream);
	assert_new_stream_does_all_kinds_of_work();
	gate_open(gate);
}

static void independent_new_stream_passes_a_destroyed_one(void)
{
	struct gpu_stream *stream = new_stream();
	struct gate *gate = hold_with_work_behind(stream);

	assert_ok(gpu_stream_destroy(stream));
	assert_new_stream_does_all_kinds_of_work();
	gate_open(gate);
}

/* Each gate opens only after the streams behind it in the list have finished. */
static void independent_streams_all_run_at_once(void)
{
	uint32_t *words = pinned(RESIDENT_STREAMS * sizeof(*words)), expected[RESIDENT_STREAMS];
	struct gpu_kernel *hold = find_kernel("basic", "hold");
	/* On the model, each waiting kernel slows the others. */
	size_t count = fx.on_model ? 34 : RESIDENT_STREAMS;
	struct gpu_stream *streams[RESIDENT_STREAMS];
	struct gate *gates[RESIDENT_STREAMS];

	for (size_t i = 0; i < count; i++)
		gates[i] = gate_new();
	for (size_t i = 0; i < count; i++) {
		uint64_t gate = address_of(gates[i]);

		streams[i] = new_stream();
		launch(streams[i], hold, 1, 1, GPU_ARG(gate));
		expected[i] = queue_chain(streams[i], address_of(&words[i]), POISON_WORD, 2);
	}
	for (size_t i = 0; i < count; i++)
		gate_await(gates[i]);
	for (size_t i = count; i--;) {
		gate_open(gates[i]);
		finish(streams[i]);
		assert_int_equal(words[i], expected[i]);
	}
}

/* The idle streams' queues pass to others, whose work they must not wait for afterwards. */
static void independent_idle_streams_lose_nothing(void)
{
	uint32_t *words = pinned(CROWD_STREAMS * sizeof(*words)), expected[CROWD_STREAMS];
	struct gpu_stream *streams[CROWD_STREAMS];
	struct gate *gate;

	for (size_t i = 0; i < CROWD_STREAMS; i++) {
		streams[i] = new_stream();
		expected[i] = queue_chain(streams[i], address_of(&words[i]), POISON_WORD, 2);
		finish(streams[i]);
	}
	gate = hold_with_work_behind(new_stream());
	for (size_t i = 0; i < CROWD_STREAMS; i++) {
		assert_ok(gpu_stream_wait(streams[i], 0));
		expected[i] = queue_chain(streams[i], address_of(&words[i]), expected[i], 1);
		finish(streams[i]);
		assert_int_equal(words[i], expected[i]);
	}
	gate_open(gate);
}

static void independent_streams_beyond_the_limit_keep_their_order(void)
{
	uint32_t *words = pinned(CROWD_STREAMS * sizeof(*words)), expected[CROWD_STREAMS];
	struct gpu_stream *streams[CROWD_STREAMS];
	struct gate *gate = gate_hold(fx.stream);

	for (size_t i = 0; i < CROWD_STREAMS; i++) {
		streams[i] = new_stream();
		depend(streams[i], fx.stream);
		expected[i] = queue_chain(streams[i], address_of(&words[i]), POISON_WORD, 2);
	}
	gate_open(gate);
	for (size_t i = 0; i < CROWD_STREAMS; i++)
		expected[i] = queue_chain(streams[i], address_of(&words[i]), expected[i], 2);
	for (size_t i = 0; i < CROWD_STREAMS; i++)
		finish(streams[i]);
	assert_bytes_equal(words, expected, sizeof(expected));
}

static void independent_graph_copies_pass_a_held_stream(void)
{
	uint32_t *host = pinned(4 * sizeof(*host));
	uint64_t words = device_poisoned(2 * sizeof(*host));
	struct gate *gate = hold_with_work_behind(new_stream());
	struct gpu_graph *graph;

	begin_capture();
	assert_ok(gpu_copy(fx.stream, words, address_of(host), sizeof(*host)));
	launch_mix_value(fx.stream, words, 1);
	assert_ok(gpu_fill(fx.stream, words + sizeof(*host), &(uint32_t){ 9 }, 4, 4));
	assert_ok(gpu_copy(fx.stream, address_of(host + 2), words, 2 * sizeof(*host)));
	graph = end_capture();
	for (uint32_t round = 0; round < 3; round++) {
		host[0] = round;
		host[3] = 0;
		assert_ok(gpu_graph_launch(graph, fx.stream));
		finish(fx.stream);
		assert_int_equal(host[2], mix(round, 1));
		assert_int_equal(host[3], 9);
	}
	gate_open(gate);
}

/* Replays are ordered, but the second must not wait for what follows the first in its stream. */
static void independent_replay_passes_later_work_of_the_last_ones_stream(void)
{
	uint32_t *state = pinned(sizeof(*state));
	struct gpu_graph *graph = capture_count(address_of(state), 3);
	struct gpu_stream *other = new_stream();
	struct gate *first, *second = gate_new();
	uint64_t address = address_of(second);

	queue_chain(fx.stream, device_poisoned(sizeof(uint32_t)), POISON_WORD, BUSY_LAUNCHES);
	first = gate_hold(fx.stream);
	assert_ok(gpu_graph_launch(graph, fx.stream));
	launch(fx.stream, find_kernel("basic", "hold"), 1, 1, GPU_ARG(address));
	assert_ok(gpu_graph_launch(graph, other));
	gate_open(first);
	finish(other);
	assert_int_equal(*state, count_on_cpu(count_on_cpu(POISON_WORD, 3), 3));
	gate_open(second);
}

static void independent_first_small_stack_passes_a_held_stream(void)
{
	struct walk_job job = walk_job_new(LOCAL_SMALL_WORDS, 2);
	struct gate *gate = hold_with_work_behind(new_stream());

	assert_ok(walk_job_launch(&job, fx.stream, NULL));
	walk_job_check(&job);
	gate_open(gate);
}

static const struct test tests[] = {
	TEST(independent_new_stream_passes_a_held_one),
	TEST(independent_new_stream_passes_one_that_was_busy),
	TEST(independent_new_stream_passes_a_destroyed_one),
	TEST(independent_streams_all_run_at_once),
	TEST(independent_idle_streams_lose_nothing),
	TEST(independent_streams_beyond_the_limit_keep_their_order),
	TEST(independent_graph_copies_pass_a_held_stream),
	TEST(independent_replay_passes_later_work_of_the_last_ones_stream),
	TEST(independent_first_small_stack_passes_a_held_stream),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
