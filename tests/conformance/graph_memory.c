// SPDX-License-Identifier: MIT
/* What graphs take, and how long it lasts. */
#include "capture.h"

static uint64_t free_bytes(void)
{
	return device_attribute(GPU_DEVICE_FREE_MEMORY_BYTES);
}

static void graph_memory_suits_small_graphs(void)
{
	enum {
		COUNT = 1000
	};
	struct gpu_graph **graphs = scratch(COUNT * sizeof(*graphs));
	uint64_t state = device_poisoned(sizeof(uint32_t)), before;
	uint32_t expected = count_on_cpu(count_on_cpu(POISON_WORD, 1), 1);

	graphs[0] = capture_count(state, 1);
	before = free_bytes();
	for (int i = 1; i < COUNT; i++)
		graphs[i] = capture_count(state, 1);
	/* Others may allocate on a card. */
	if (fx.on_model)
		assert_true(before - free_bytes() <= COUNT * (4 * KIB));
	replay(graphs[0], fx.stream);
	replay(graphs[COUNT - 1], fx.stream);
	assert_device_equal(state, &expected, sizeof(expected));
}

/* Graphs of many sizes come and go, and the small ones are destroyed with a replay queued. */
static void graph_memory_is_not_reused_early(void)
{
	uint64_t state = device_poisoned(sizeof(uint32_t));
	struct gpu_graph *graphs[16] = { 0 };
	uint32_t links[16], expected = POISON_WORD;
	struct gate *gate = gate_hold(fx.stream);

	for (int round = 0; round < 200; round++) {
		uint32_t i = random_below(ARRAY_SIZE(graphs));

		if (graphs[i] && links[i] <= 16) {
			replay(graphs[i], fx.stream);
			expected = count_on_cpu(expected, links[i]);
		}
		assert_ok(gpu_graph_destroy(graphs[i]));
		links[i] = 1u << random_below(10);
		graphs[i] = capture_count(state, links[i]);
	}
	gate_open(gate);
	assert_device_equal(state, &expected, sizeof(expected));
}

struct note {
	uint32_t *word;
	uint32_t value;
};

static void mix_note(void *context, int status)
{
	const struct note *note = context;

	*note->word = mix(*note->word, note->value + status);
}

static struct gpu_graph *graph_of_note(struct note wanted)
{
	struct gpu_graph_builder *builder = NULL;
	struct gpu_graph *graph = NULL;
	struct note *note = NULL;

	assert_ok(gpu_graph_builder_create(fx.device, 0, &builder));
	assert_refused(gpu_graph_builder_alloc(builder, SIZE_MAX, (void **)&note), -ENOMEM,
		       "memory");
	assert_refused(gpu_graph_builder_alloc(builder, 1, NULL), -EINVAL, "NULL");
	assert_ok(gpu_graph_builder_alloc(builder, sizeof(*note), (void **)&note));
	assert_null(note->word);
	*note = wanted;
	assert_ok(gpu_graph_builder_add_callback(builder, NULL, mix_note, note, NULL));
	assert_ok(gpu_graph_builder_finish(builder, &graph));
	return graph;
}

static void graph_is_replaced_with_no_wait(void)
{
	uint32_t *word = scratch(sizeof(*word)), expected = POISON_WORD;
	struct gpu_stream *streams[] = { fx.stream, new_stream(), new_stream() };
	struct gate *gate = gate_hold(fx.stream);
	struct gpu_graph *old = NULL;

	for (uint32_t i = 0; i < ARRAY_SIZE(streams); i++) {
		struct gpu_graph *graph = graph_of_note((struct note){ word, i });

		if (old)
			assert_ok(gpu_stream_wait_graph(streams[i], old));
		assert_ok(gpu_graph_destroy(old));
		replay(graph, streams[i]);
		expected = mix(expected, i);
		old = graph;
	}
	assert_held(streams[2]);
	assert_int_equal(*word, POISON_WORD);
	gate_open(gate);
	finish(streams[2]);
	assert_int_equal(*word, expected);

	assert_refused(gpu_stream_wait_graph(fx.stream, NULL), -EINVAL, "NULL");
	begin_capture();
	assert_refused(gpu_stream_wait_graph(fx.stream, old), -EBUSY, "captured");
	end_capture();
}

static void graph_takes_a_repeated_wait_once(void)
{
	uint64_t state = device_poisoned(sizeof(uint32_t)), before;
	uint32_t expected = mix(mix(POISON_WORD, 1), 2);
	struct gpu_stream *fork = new_stream();
	struct gpu_event *event = new_event(0);
	struct gpu_graph *graph;

	begin_capture();
	launch_mix_value(fx.stream, state, 1);
	before = free_bytes();
	assert_ok(gpu_event_record(event, fx.stream));
	for (int i = 0; i < 50000; i++)
		assert_ok(gpu_stream_wait_event(fork, event));
	launch_mix_value(fork, state, 2);
	graph = end_capture();
	if (fx.on_model)
		assert_int_equal(free_bytes(), before);
	replay(graph, fx.stream);
	assert_device_equal(state, &expected, sizeof(expected));
}

static const struct test tests[] = {
	TEST(graph_memory_suits_small_graphs),
	TEST(graph_memory_is_not_reused_early),
	TEST(graph_is_replaced_with_no_wait),
	TEST(graph_takes_a_repeated_wait_once),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
