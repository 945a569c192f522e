/* SPDX-License-Identifier: MIT */
/* Events: recording, waits between streams, and timing. */
#include "conformance.h"

#define TIMED_NS (50 * MILLISECOND_NS)

static struct gpu_event *record_new(struct gpu_stream *stream, uint32_t flags)
{
	struct gpu_event *event = new_event(flags);

	assert_ok(gpu_event_record(event, stream));
	return event;
}

static int64_t elapsed_ns(struct gpu_event *start, struct gpu_event *end)
{
	int64_t result_ns = INT64_MIN;

	assert_ok(gpu_event_elapsed(start, end, &result_ns));
	return result_ns;
}

static void event_never_recorded_counts_as_reached(void)
{
	struct gpu_event *event = new_event(0);

	assert_ok(gpu_event_wait(event, 0));
	assert_ok(gpu_stream_wait_event(fx.stream, event));
	assert_device_works();
	assert_ok(gpu_event_destroy(event));
}

static void event_marks_only_the_work_before_it(void)
{
	for (uint32_t flags = 0; flags <= GPU_EVENT_TIMING; flags++) {
		uint32_t *word = pinned(sizeof(*word));
		uint32_t expected = queue_chain(fx.stream, address_of(word), POISON_WORD, 10);
		struct gpu_event *before = record_new(fx.stream, flags), *after;
		struct gate *gate = gate_hold(fx.stream);

		after = record_new(fx.stream, flags);
		assert_ok(gpu_event_wait(before, fx.timeout_ns));
		assert_int_equal(*word, expected);
		assert_refused(gpu_event_wait(after, PAUSE_NS), -ETIMEDOUT, TIMED_OUT);
		gate_open(gate);
		assert_ok(gpu_event_wait(after, fx.timeout_ns));
	}
}

/* The CPU's clock gives certain bounds. The tenth allows for the two clocks' rates and steps. */
static void event_timing(void)
{
	uint64_t outer_ns = now_ns();
	struct gpu_event *start = record_new(fx.stream, GPU_EVENT_TIMING), *end;
	struct gate *gate = gate_hold(fx.stream);
	int64_t unused_ns;

	end = record_new(fx.stream, GPU_EVENT_TIMING);
	sleep_ns(TIMED_NS);
	assert_refused(gpu_event_elapsed(start, end, &unused_ns), -EAGAIN, "reached");
	assert_refused(gpu_event_elapsed(end, start, &unused_ns), -EAGAIN, "reached");
	gate_open(gate);
	assert_ok(gpu_event_wait(end, fx.timeout_ns));
	outer_ns = now_ns() - outer_ns;

	assert_in_range(elapsed_ns(start, end), TIMED_NS - TIMED_NS / 10, outer_ns + outer_ns / 10);
	assert_int_equal(elapsed_ns(end, start), -elapsed_ns(start, end));
	assert_int_equal(elapsed_ns(end, end), 0);

	sleep_ns(MILLISECOND_NS);
	assert_ok(gpu_event_record(start, fx.stream));
	finish(fx.stream);
	assert_true(elapsed_ns(start, end) < 0);
}

static void event_timing_of_many_across_streams(void)
{
	struct gpu_stream *streams[] = { fx.stream, new_stream() };
	struct gpu_event *events[600];
	size_t last = ARRAY_SIZE(events) - 1;

	for (size_t i = 0; i <= last; i++) {
		if (i)
			assert_ok(gpu_stream_wait_event(streams[i / 10 % 2], events[i - 1]));
		events[i] = record_new(streams[i / 10 % 2], GPU_EVENT_TIMING);
	}
	assert_ok(gpu_event_wait(events[last], fx.timeout_ns));
	for (size_t i = 0; i < last; i++)
		assert_in_range(elapsed_ns(events[i], events[i + 1]), 0, fx.timeout_ns);
	assert_true(elapsed_ns(events[0], events[last]) > 0);
}

static void event_timing_misuse_refused(void)
{
	struct gpu_event *timed = record_new(fx.stream, GPU_EVENT_TIMING);
	struct gpu_event *untimed = record_new(fx.stream, 0), *unused = new_event(GPU_EVENT_TIMING);
	int64_t unused_ns;

	finish(fx.stream);
	assert_refused(gpu_event_elapsed(timed, untimed, &unused_ns), -EINVAL, "GPU_EVENT_TIMING");
	assert_refused(gpu_event_elapsed(untimed, timed, &unused_ns), -EINVAL, "GPU_EVENT_TIMING");
	assert_refused(gpu_event_elapsed(timed, unused, &unused_ns), -EINVAL, "recorded");
	assert_refused(gpu_event_elapsed(unused, timed, &unused_ns), -EINVAL, "recorded");
	assert_device_works();
}

/* The follower's kernel and copy wait for the leader's work, whatever @meddle does to the event. */
static void check_follower_waits(void (*meddle)(struct gpu_event *event))
{
	struct gpu_stream *leader = new_stream(), *follower = new_stream();
	uint32_t *result = pinned(sizeof(*result)), expected;
	uint64_t state = device_poisoned(sizeof(expected));
	struct gate *gate = gate_hold(leader);
	struct gpu_event *event;

	expected = queue_chain(leader, state, POISON_WORD, 3);
	event = record_new(leader, 0);
	assert_ok(gpu_stream_wait_event(follower, event));
	if (meddle)
		meddle(event);
	expected = queue_chain(follower, state, expected, 3);
	assert_ok(gpu_copy_to_host(follower, result, state, sizeof(*result)));
	assert_held(follower);
	assert_int_equal(*result, POISON_WORD);
	gate_open(gate);
	finish(follower);
	assert_int_equal(*result, expected);
}

static void event_holds_another_stream(void)
{
	check_follower_waits(NULL);
}

static void move_to_idle_stream(struct gpu_event *event)
{
	assert_ok(gpu_event_record(event, fx.stream));
}

static void event_moved_earlier_keeps_its_waiters(void)
{
	check_follower_waits(move_to_idle_stream);
}

static void destroy(struct gpu_event *event)
{
	assert_ok(gpu_event_destroy(event));
	record_new(fx.stream, 0);
}

static void event_destroyed_keeps_its_waiters(void)
{
	check_follower_waits(destroy);
}

static void event_recorded_again_is_pending_again(void)
{
	struct gpu_event *event = record_new(fx.stream, 0);
	struct gate *gate;

	assert_ok(gpu_event_wait(event, fx.timeout_ns));
	gate = gate_hold(new_stream());
	assert_ok(gpu_event_wait(event, 0));
	gate_open(gate);

	gate = gate_hold(fx.stream);
	assert_ok(gpu_event_record(event, fx.stream));
	assert_refused(gpu_event_wait(event, 0), -ETIMEDOUT, TIMED_OUT);
	gate_open(gate);
	assert_ok(gpu_event_wait(event, fx.timeout_ns));
}

/* A stream that only waits still passes the wait on, to the CPU and to its own events. */
static void event_wait_is_passed_on(void)
{
	struct gpu_stream *middle = new_stream(), *last = new_stream();
	uint32_t *word = pinned(sizeof(*word)), expected;
	struct gate *gate = gate_hold(fx.stream);

	expected = queue_chain(fx.stream, address_of(word), POISON_WORD, 1);
	assert_ok(gpu_stream_wait_event(middle, record_new(fx.stream, 0)));
	assert_ok(gpu_stream_wait_event(last, record_new(middle, 0)));
	expected = queue_chain(last, address_of(word), expected, 1);
	assert_held(middle);
	assert_held(last);
	gate_open(gate);
	finish(last);
	assert_int_equal(*word, expected);
}

/* Whole arrays change hands, so that an SM's stale cache would show as well as a wrong order. */
static void event_passes_data_back_and_forth(void)
{
	struct gpu_stream *streams[] = { fx.stream, new_stream() };
	struct gpu_event *baton = new_event(0);
	uint32_t count = per_sm(256);
	size_t size_bytes = count * sizeof(uint32_t);
	uint32_t *expected[] = { scratch_random(size_bytes), scratch_random(size_bytes) };
	uint64_t arrays[] = { device_copy(expected[0], size_bytes),
			      device_copy(expected[1], size_bytes) };

	for (size_t turn = 0; turn < 100; turn++) {
		size_t mine = turn % 2, theirs = 1 - mine;

		assert_ok(gpu_stream_wait_event(streams[mine], baton));
		launch_mix_words(streams[mine], arrays[mine], arrays[theirs], count);
		assert_ok(gpu_event_record(baton, streams[mine]));
		mix_on_cpu(expected[mine], expected[theirs], count);
	}
	assert_ok(gpu_event_wait(baton, fx.timeout_ns));
	assert_device_equal(arrays[0], expected[0], size_bytes);
	assert_device_equal(arrays[1], expected[1], size_bytes);
}

static const struct test tests[] = {
	TEST(event_never_recorded_counts_as_reached),
	TEST(event_marks_only_the_work_before_it),
	TEST(event_timing),
	TEST(event_timing_misuse_refused),
	TEST(event_recorded_again_is_pending_again),
	TEST(event_holds_another_stream),
	TEST(event_moved_earlier_keeps_its_waiters),
	TEST(event_destroyed_keeps_its_waiters),
	TEST(event_wait_is_passed_on),
	TEST(event_passes_data_back_and_forth),
	TEST(event_timing_of_many_across_streams),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
