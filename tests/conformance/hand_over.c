// SPDX-License-Identifier: MIT
/* In a chain, a kernel's blocks may start before the barrier of the one before. No program can tell. */
#include "capture.h"
#include "texture.h"

#define FULL_BLOCK_THREADS 1024

static uint32_t rounds(void)
{
	return sized(300, 12, 4);
}

/* Runs work that mixes 0, 1, 2 and so on into a word: in a stream, and twice as a graph. */
static void check_count(void (*queue_round)(uint64_t state, uint32_t round))
{
	uint64_t state = device_poisoned(sizeof(uint32_t));
	uint32_t expected = POISON_WORD;
	struct gpu_graph *graph;
	struct gate *gate;

	begin_capture();
	for (uint32_t i = 0; i < rounds(); i++)
		queue_round(state, i);
	graph = end_capture();

	gate = gate_hold(fx.stream);
	for (uint32_t i = 0; i < rounds(); i++)
		queue_round(state, i);
	replay(graph, fx.stream);
	replay(graph, fx.stream);
	gate_open(gate);
	for (int run = 0; run < 3; run++)
		expected = count_on_cpu(expected, rounds());
	assert_word(state, expected);
}

/* What the rounds of a test share. */
static struct {
	struct gpu_kernel *kernel;
	uint64_t source;
	uint64_t target;
} scene;

static void queue_constant_round(uint64_t state, uint32_t round)
{
	launch_store_word(fx.stream, scene.source, round);
	launch(fx.stream, scene.kernel, 1, 1, GPU_ARG(scene.target));
	launch_mix_words(fx.stream, state, scene.target, 1);
}

/* The library's own kernels write a constant in this way, for a copy between launches. */
static void chain_hands_on_a_constant(void)
{
	struct gpu_module *module = load_module("variables");

	scene.kernel = kernel_of(module, "read_weights");
	scene.target = device_poisoned(sizeof(uint32_t));
	assert_ok(gpu_module_find_variable(module, "weights", &scene.source, NULL));
	check_count(queue_constant_round);
}

static void queue_texel_round(uint64_t state, uint32_t round)
{
	launch_store_word(fx.stream, scene.target, round);
	launch(fx.stream, scene.kernel, 1, 1, GPU_ARG(scene.source), GPU_ARG(state));
}

static void chain_hands_on_a_texel(void)
{
	scene.kernel = find_kernel("textures", "mix_texel");
	scene.target = device_poisoned(sizeof(uint32_t));
	scene.source = new_texture(.address = scene.target, .width = 1, .format = GPU_FORMAT_U32,
				   .channels = 1);
	check_count(queue_texel_round);
}

static void queue_late_round(uint64_t state, uint32_t round)
{
	if (round % 4 == 3)
		launch_mix_value(fx.stream, state, round);
	else
		launch(fx.stream, scene.kernel, 1, 1, GPU_ARG(state), GPU_ARG(round));
}

static void chain_keeps_its_order_after_an_early_trigger(void)
{
	scene.kernel = find_kernel("dependent", "mix_late");
	check_count(queue_late_round);
}

/* Were the next launch's blocks to start and wait, they would fill every SM. */
static void check_room_beside(struct gpu_kernel *holder)
{
	uint32_t blocks = per_sm(4), count = 0, *word = pinned(sizeof(*word));
	struct gpu_stream *other = new_stream();
	struct gate *gate = gate_new();
	uint64_t address = address_of(gate);

	begin_capture();
	launch(fx.stream, holder, 1, 1, GPU_ARG(address));
	launch(fx.stream, find_kernel("basic", "mix_words"), blocks, FULL_BLOCK_THREADS,
	       GPU_ARG(address), GPU_ARG(address), GPU_ARG(count));
	replay(end_capture(), fx.stream);
	gate_await(gate);
	sleep_ns(PAUSE_NS);
	launch(other, find_kernel("basic", "mix_words"), 2, FULL_BLOCK_THREADS,
	       GPU_ARG((uint64_t){ address_of(word) }), GPU_ARG((uint64_t){ address_of(word) }),
	       GPU_ARG((uint32_t){ 1 }));
	finish(other);
	gate_open(gate);
	finish(fx.stream);
	assert_int_equal(*word, mix(POISON_WORD, POISON_WORD));
}

static void chain_leaves_room_beside_a_kernel_that_spins(void)
{
	check_room_beside(find_kernel("basic", "hold"));
	check_room_beside(find_kernel("dependent", "hold_late"));
}

/* From the third such run on, the library signals the last launch itself, and adds no fence. */
static void chain_carries_events_at_any_spacing(void)
{
	uint32_t *words = pinned(rounds() * sizeof(*words)), spacing = 1;
	struct gpu_event **events = scratch(rounds() * sizeof(struct gpu_event *));
	uint32_t *expected = scratch(rounds() * sizeof(*expected));
	struct gate *first = gate_hold(fx.stream), *last = gate_new();
	uint64_t last_address = address_of(last);

	for (uint32_t i = 0; i < rounds(); i++) {
		if (i % 6 == 5)
			spacing = 1 + random_below(3);
		events[i] = new_event(0);
		expected[i] = queue_chain(fx.stream, address_of(&words[i]), POISON_WORD, spacing);
		assert_ok(gpu_event_record(events[i], fx.stream));
	}
	launch(fx.stream, find_kernel("basic", "hold"), 1, 1, GPU_ARG(last_address));
	assert_refused(gpu_event_wait(events[0], 0), -ETIMEDOUT, TIMED_OUT);
	gate_open(first);
	for (uint32_t i = 0; i < rounds(); i++) {
		assert_ok(gpu_event_wait(events[i], fx.timeout_ns));
		assert_int_equal(words[i], expected[i]);
	}
	gate_open(last);
}

static const struct test tests[] = {
	TEST(chain_hands_on_a_constant),
	TEST(chain_hands_on_a_texel),
	TEST(chain_keeps_its_order_after_an_early_trigger),
	TEST(chain_leaves_room_beside_a_kernel_that_spins),
	TEST(chain_carries_events_at_any_spacing),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
