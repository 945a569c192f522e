/* SPDX-License-Identifier: MIT */
/* Both sides of each size at which a copy or fill changes route, as docs/memory.md lists them. */
#include "kernels/watch.h"
#include "mirror.h"

#define CPU_LOAD_BYTES (2 * KIB)
#define NARROW_FILL_BYTES (4 * KIB)
#define CPU_STORE_BYTES (16 * KIB)
#define KERNEL_BYTES (64 * KIB)
#define ARGUMENT_BYTES (2 * KIB)
#define INLINE_BYTES (64 * KIB)
#define PIECE_BYTES (128 * KIB)
#define THREADS_BYTES MIB
#define STAGING_GROWS_BYTES (2 * MIB)
#define PAST_CACHE_BYTES (4 * MIB)

#define MARGIN_BYTES 64
#define CARD_ROUNDS 500
#define MODEL_ROUNDS 3

struct edge {
	enum mirror_kind src;
	enum mirror_kind dst;
	size_t size_bytes;
	bool is_fill;
};

/* What a stream is doing. Behind a launch, kernels do even small work into the device. */
enum load {
	IDLE,
	BEHIND_A_LAUNCH,
	BEHIND_A_TIMESTAMP
};

static const struct edge small_edges[] = {
	{ PINNED, DEVICE, CPU_STORE_BYTES },
	{ PINNED, DEVICE_UNMAPPED, CPU_STORE_BYTES },
	{ PINNED, PINNED, CPU_STORE_BYTES },
	{ DEVICE, PINNED, CPU_LOAD_BYTES },
	{ DEVICE_UNMAPPED, PINNED, CPU_LOAD_BYTES },
	{ DEVICE, DEVICE, KERNEL_BYTES },
	{ DEVICE, PAGEABLE, CPU_LOAD_BYTES },
	{ DEVICE, PAGEABLE, 2 * PIECE_BYTES },
	{ PAGEABLE, DEVICE, ARGUMENT_BYTES },
	{ PAGEABLE, DEVICE, INLINE_BYTES },
	{ PAGEABLE, DEVICE_UNMAPPED, INLINE_BYTES },
	{ PAGEABLE, DEVICE_UNMAPPED, 4 * PIECE_BYTES },
	{ PAGEABLE, PINNED, INLINE_BYTES },
	{ PINNED, PAGEABLE, INLINE_BYTES },
	{ .dst = DEVICE, CPU_STORE_BYTES, true },
	{ .dst = DEVICE, KERNEL_BYTES, true },
	{ .dst = DEVICE_UNMAPPED, NARROW_FILL_BYTES, true },
	{ .dst = PINNED, CPU_STORE_BYTES, true },
};

static const struct edge large_edges[] = {
	{ PAGEABLE, DEVICE, THREADS_BYTES },	   { DEVICE, PAGEABLE, THREADS_BYTES },
	{ PAGEABLE, DEVICE, STAGING_GROWS_BYTES }, { DEVICE, PAGEABLE, STAGING_GROWS_BYTES },
	{ PAGEABLE, DEVICE, PAST_CACHE_BYTES },	   { DEVICE, PAGEABLE, PAST_CACHE_BYTES },
	{ PINNED, PAGEABLE, PAST_CACHE_BYTES },
};

/* Helpers store past the cache at any size, so only a lone thread has this edge. */
static const struct edge lone_thread_edges[] = {
	{ PAGEABLE, DEVICE, PAST_CACHE_BYTES },
	{ DEVICE, PAGEABLE, PAST_CACHE_BYTES },
	{ PINNED, PAGEABLE, PAST_CACHE_BYTES },
};

static void cross_edge(const struct edge *edge, struct mirror *dst, const struct mirror *src,
		       size_t size_bytes)
{
	size_t offset = random_below(MARGIN_BYTES);

	if (edge->is_fill)
		mirror_fill(dst, offset, 0, 1, size_bytes, 1);
	else
		mirror_copy(dst, offset, src, random_below(MARGIN_BYTES), size_bytes);
}

/* A fill of the start, or of the end, where the stream can write the memory at all. */
static void queue_change(struct mirror *mirror, bool at_end)
{
	size_t bytes = 4 * MARGIN_BYTES;

	if (mirror->kind != PAGEABLE)
		mirror_fill(mirror, at_end ? mirror->size_bytes - bytes : 0, 0, 8, bytes, 1);
}

/* Work that is held back writes both sides, and more does so afterwards. */
static void cross_edge_in_order(const struct edge *edge, struct mirror *dst, struct mirror *src,
				size_t size_bytes, enum load load)
{
	struct gate *gate = gate_hold(fx.stream);
	bool may_stall = !edge->is_fill && (dst->kind == PAGEABLE ||
					    (src->kind == PAGEABLE && size_bytes > INLINE_BYTES));

	if (load == BEHIND_A_TIMESTAMP)
		assert_ok(gpu_event_record(new_event(GPU_EVENT_TIMING), fx.stream));
	queue_change(src, false);
	queue_change(dst, false);
	if (may_stall)
		gate_open_later(gate, 2 * MILLISECOND_NS);
	cross_edge(edge, dst, src, size_bytes);
	queue_change(src, true);
	queue_change(dst, true);
	if (!may_stall)
		gate_open(gate);
}

static void check_edges(const struct edge *edges, size_t count, enum load load)
{
	for (const struct edge *edge = edges; edge < edges + count; edge++) {
		size_t buffer_bytes = edge->size_bytes + 2 * MARGIN_BYTES;
		struct mirror dst = mirror_random(edge->dst, buffer_bytes);
		struct mirror src = mirror_random(edge->src, buffer_bytes);

		for (size_t bytes = edge->size_bytes - 1; bytes <= edge->size_bytes + 1; bytes++) {
			char what[80];

			snprintf(what, sizeof(what), "edge %td, after %zu bytes", edge - edges,
				 bytes);
			if (load != IDLE)
				cross_edge_in_order(edge, &dst, &src, bytes, load);
			else
				cross_edge(edge, &dst, &src, bytes);
			mirror_check(&dst, what);
			gates_open_all();
		}
		mirror_check(&src, "the source");
	}
}

static void route_edges_on_an_idle_stream(void)
{
	check_edges(small_edges, ARRAY_SIZE(small_edges), IDLE);
}

static void route_edges_on_a_busy_stream(void)
{
	check_edges(small_edges, ARRAY_SIZE(small_edges), BEHIND_A_LAUNCH);
}

/* Boxes go by the engines, and so create the channels that the first plain copies do without. */
static void create_copy_channels(void)
{
	struct mirror device = mirror_random(DEVICE_UNMAPPED, KIB),
		      host = mirror_random(PINNED, KIB);
	struct gpu_copy_desc box = { 0, 0, { 0, 64 }, { 0, 64 }, 8, 8, 1 };

	mirror_copy_box(&device, &host, box);
	mirror_copy_box(&host, &device, box);
	mirror_check(&host, "after a box each way");
}

static void route_edges_on_copy_channels(void)
{
	create_copy_channels();
	check_edges(small_edges, ARRAY_SIZE(small_edges), IDLE);
	check_edges(small_edges, ARRAY_SIZE(small_edges), BEHIND_A_TIMESTAMP);
}

/* The CPU uploads and a kernel downloads, until the copies have been worth their channels. */
static void route_of_the_first_copies(void)
{
	size_t size_bytes = fx.on_model ? 40 * KIB : 3 * MIB;
	struct mirror device = mirror_random(DEVICE, size_bytes);
	struct mirror hosts[] = { mirror_random(PINNED, size_bytes),
				  mirror_random(PAGEABLE, size_bytes) };

	for (uint32_t round = 0; round < sized(20, 220, 4); round++) {
		struct mirror *host = &hosts[round % 2];
		size_t bytes = size_bytes - MARGIN_BYTES;

		mirror_copy(&device, random_below(MARGIN_BYTES), host, random_below(MARGIN_BYTES),
			    bytes);
		launch_store_word(fx.stream, device.address + KIB, round);
		memcpy(device.expected + KIB, &round, sizeof(round));
		if (round % 4 >= 2)
			finish(fx.stream);
		mirror_copy(host, random_below(MARGIN_BYTES), &device, random_below(MARGIN_BYTES),
			    bytes);
		mirror_check(host, "after a round");
	}
}

/* Small copies earn a large allocation a mapping for the CPU, while a kernel changes it too. */
static void route_of_many_small_copies_in_a_large_allocation(void)
{
	struct mirror device = mirror_random(DEVICE_UNMAPPED, KIB),
		      host = mirror_random(PINNED, KIB);

	for (uint32_t round = 0; round < (fx.in_guest ? 4 : 200); round++) {
		mirror_copy(&device, random_below(KIB / 2), &host, random_below(KIB / 2), KIB / 2);
		launch_store_word(fx.stream, device.address, round);
		memcpy(device.expected, &round, sizeof(round));
		mirror_check(&device, "after a round");
	}
}

static void route_edges_of_the_pipeline(void)
{
	create_copy_channels();
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_COPY_THREADS, 3));
	check_edges(large_edges, ARRAY_SIZE(large_edges), IDLE);
	if (!fx.in_guest)
		check_edges(large_edges, ARRAY_SIZE(large_edges), BEHIND_A_TIMESTAMP);
}

static void route_edges_of_a_lone_thread(void)
{
	create_copy_channels();
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_COPY_THREADS, 1));
	check_edges(lone_thread_edges, ARRAY_SIZE(lone_thread_edges), IDLE);
}

/* An idle stream that is capturing takes no shortcut: memory is read and written at each replay. */
static void route_edges_in_a_graph(void)
{
	for (const struct edge *edge = small_edges; edge < small_edges + ARRAY_SIZE(small_edges);
	     edge++) {
		size_t buffer_bytes = edge->size_bytes + 2 * MARGIN_BYTES;
		struct mirror dst = mirror_random(edge->dst, buffer_bytes), before = dst;
		struct mirror src = mirror_random(edge->src, buffer_bytes);
		struct gpu_graph *graph;

		if (dst.kind == PAGEABLE || src.kind == PAGEABLE)
			continue;
		before.expected = scratch_copy(dst.expected, buffer_bytes);
		assert_ok(gpu_stream_begin_capture(fx.stream, 0));
		for (size_t bytes = edge->size_bytes + 1; bytes >= edge->size_bytes - 1; bytes--)
			cross_edge(edge, &dst, &src, bytes);
		assert_ok(gpu_stream_end_capture(fx.stream, &graph));
		mirror_check(&before, "after the capture");
		assert_ok(gpu_graph_launch(graph, fx.stream));
		mirror_check(&dst, "after the replay");
	}
}

static void route_of_pageable_memory_cannot_be_captured(void)
{
	struct mirror device = mirror_random(DEVICE, 64), host = mirror_random(PAGEABLE, 64);

	assert_ok(gpu_stream_begin_capture(fx.stream, 0));
	assert_refused(gpu_copy_from_host(fx.stream, device.address, host.host, 64), -EBUSY,
		       "pageable");
	assert_refused(gpu_copy_to_host(fx.stream, host.host, device.address, 64), -EBUSY,
		       "pageable");
	assert_ok(gpu_stream_end_capture(fx.stream, NULL));
	mirror_check(&device, "the device's side");
	mirror_check(&host, "the host's side");
}

/* No route needs more of it, not even for its first use. */
static void route_with_device_memory_full(void)
{
	struct mirror both;
	uint64_t address;

	if (!fx.on_model || fx.in_guest)
		skip_because("only the in-process model's VRAM can be made small enough to fill");
	fixture_close();
	setenv("LIBGPU_MODEL_VRAM_MIB", "64", 1);
	fixture_open();
	unsetenv("LIBGPU_MODEL_VRAM_MIB");
	both = mirror_random(DEVICE, 4 * KERNEL_BYTES);
	for (uint64_t bytes = 64 * MIB; bytes >= KIB;) {
		if (gpu_memory_alloc(fx.device, bytes, 0, &address))
			bytes /= 2;
	}
	mirror_fill(&both, 1, 0, 2, KERNEL_BYTES, 1);
	mirror_copy(&both, 2 * KERNEL_BYTES + 3, &both, 0, 2 * KERNEL_BYTES - 3);
	finish(fx.stream);
	mirror_copy(&both, 0, &both, KERNEL_BYTES, KIB);
	mirror_check(&both, "after a fill and two copies");
}

/* A stream with no work of its own is not idle while it waits for another. */
static void route_by_cpu_waits_for_an_event(void)
{
	struct mirror dst = mirror_random(DEVICE, KIB), src = mirror_random(PINNED, KIB);
	struct gpu_stream *other = new_stream();
	struct gpu_event *event = new_event(0);
	struct gate *gate;

	gate = gate_hold(other);
	launch_store_word(other, src.address, 1234);
	memcpy(src.expected, &(uint32_t){ 1234 }, sizeof(uint32_t));
	assert_ok(gpu_event_record(event, other));
	assert_ok(gpu_stream_wait_event(fx.stream, event));
	mirror_copy(&dst, 0, &src, 0, KIB);
	gate_open(gate);
	mirror_check(&dst, "after the event");
}

/* The kernel's byte-wise edges, and its shifted loads, at every alignment of both sides. */
static void route_by_kernel_at_every_alignment(void)
{
	/* Odd pitches walk through all pairs of alignments. */
	static const size_t widths[] = { 1, 15, 16, 19, 20, 23, 24, 33, 47, 250 };
	size_t rows = KERNEL_BYTES / 64, buffer_bytes = rows * 272 + 64;
	struct mirror dst = mirror_random(DEVICE, buffer_bytes);
	struct mirror src = mirror_random(DEVICE, buffer_bytes);

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		size_t pitch = (widths[i] + 15) / 16 * 16 + 1;

		mirror_copy_box(&dst, &src,
				(struct gpu_copy_desc){ 0,
							0,
							{ i, pitch, 16 * pitch },
							{ 0, pitch, 16 * pitch + 1 },
							widths[i],
							16,
							rows / 16 });
		mirror_check(&dst, "after a copy");
		mirror_fill(&dst, i, pitch, widths[i] % 8 ? 1 : 8, widths[i], rows);
		mirror_check(&dst, "after a fill");
	}
}

/* Each route that writes device memory. */
static const struct edge writers[] = {
	{ PINNED, DEVICE, 4 * KIB },	       { PINNED, DEVICE, 2 * CPU_STORE_BYTES },
	{ PAGEABLE, DEVICE, 4 * KIB },	       { PAGEABLE, DEVICE_UNMAPPED, 4 * KIB },
	{ PAGEABLE, DEVICE, 4 * PIECE_BYTES }, { PAGEABLE, DEVICE_UNMAPPED, 4 * PIECE_BYTES },
	{ DEVICE, DEVICE, 4 * KIB },	       { DEVICE, DEVICE, KERNEL_BYTES },
	{ .dst = DEVICE, 4 * KIB, true },      { .dst = DEVICE_UNMAPPED, 4 * KIB, true },
	{ .dst = DEVICE, KERNEL_BYTES, true },
};

/* The source is a ramp, so a round's offset puts its number in the last word. */
static struct mirror new_ramp(const struct edge *writer, uint32_t rounds)
{
	uint32_t words = writer->size_bytes / sizeof(uint32_t);
	uint32_t *ramp = scratch((words + rounds) * sizeof(*ramp));

	for (uint32_t i = 0; i < words + rounds; i++)
		ramp[i] = i + 1 - words;
	return mirror_new(writer->src, ramp, (words + rounds) * sizeof(*ramp));
}

static void write_round(const struct edge *writer, struct mirror *dst, const struct mirror *ramp,
			uint32_t round)
{
	if (!writer->is_fill) {
		mirror_copy(dst, 0, ramp, round * sizeof(round), dst->size_bytes);
		return;
	}
	assert_ok(gpu_fill(fx.stream, dst->address, &round, sizeof(round), dst->size_bytes));
	for (size_t i = 0; i < dst->size_bytes / sizeof(round); i++)
		((uint32_t *)dst->expected)[i] = round;
}

/* A kernel of another stream looks at each round: told by the CPU after a wait, or by the data. */
static void watch_writer(struct gpu_stream *watcher, const struct edge *writer, bool after_wait)
{
	uint32_t rounds = fx.on_model ? MODEL_ROUNDS : CARD_ROUNDS;
	uint32_t words = writer->size_bytes / sizeof(uint32_t);
	struct mirror dst = mirror_random(writer->dst, writer->size_bytes);
	struct mirror ramp = new_ramp(writer, rounds);
	uint32_t *signal = pinned(sizeof(*signal)),
		 *report = pinned(WATCH_THREADS * sizeof(*report));
	struct watch *watch = pinned(sizeof(*watch));

	/* Whatever the route sets up on first use may wait for a running kernel. */
	write_round(writer, &dst, &ramp, 0);
	finish(fx.stream);
	*watch = (struct watch){
		after_wait ? address_of(signal) : dst.address + dst.size_bytes - sizeof(*signal),
		dst.address,
		gate_limit_ns(),
		words,
		rounds,
		POISON_WORD,
	};
	launch(watcher, find_kernel("watch", "watch"), 1, WATCH_THREADS, GPU_ARG(watch),
	       GPU_ARG(report));
	await_word(&watch->rounds_done, 0);

	for (uint32_t round = 1; round <= rounds; round++) {
		write_round(writer, &dst, &ramp, round);
		if (after_wait) {
			finish(fx.stream);
			__atomic_store_n(signal, round, __ATOMIC_RELEASE);
		}
		await_word(&watch->rounds_done, round);
		for (uint32_t i = 0; after_wait && i < WATCH_THREADS; i++)
			assert_int_equal(
				report[i],
				((uint32_t *)
					 dst.expected)[words - 1 - i * (words / WATCH_THREADS)]);
	}
	finish(watcher);
	mirror_check(&dst, "after the last round");
}

static void watch_writers(bool after_wait)
{
	struct gpu_stream *watcher = new_stream();

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		watch_writer(watcher, &writers[i], after_wait);
}

static void route_starts_with_no_further_call(void)
{
	struct mirror src = mirror_random(DEVICE, CPU_STORE_BYTES);
	uint32_t *dst = pinned(CPU_STORE_BYTES);

	watch_writers(false);
	for (size_t words = 1; words * sizeof(*dst) <= CPU_STORE_BYTES; words *= 64) {
		assert_ok(gpu_copy_to_host(fx.stream, dst, src.address, words * sizeof(*dst)));
		await_word(&dst[words - 1], ((uint32_t *)src.expected)[words - 1]);
		finish(fx.stream);
	}
}

static void route_is_seen_by_a_running_kernel_after_a_wait(void)
{
	watch_writers(true);
}

/* The reader has read the same addresses a round before, so its caches hold the old bytes. */
static void route_is_seen_by_another_stream_after_an_event(void)
{
	uint32_t rounds = fx.on_model ? MODEL_ROUNDS : CARD_ROUNDS, count = KIB;
	struct gpu_stream *reader = new_stream();
	struct gpu_event *written = new_event(0);

	for (const struct edge *writer = writers; writer < writers + ARRAY_SIZE(writers);
	     writer++) {
		struct mirror dst = mirror_random(writer->dst, writer->size_bytes);
		struct mirror states = mirror_random(DEVICE, count * sizeof(uint32_t));
		struct mirror ramp = new_ramp(writer, rounds);
		size_t tail = dst.size_bytes - states.size_bytes;

		for (uint32_t round = 0; round < rounds; round++) {
			write_round(writer, &dst, &ramp, round);
			assert_ok(gpu_event_record(written, fx.stream));
			assert_ok(gpu_stream_wait_event(reader, written));
			launch_mix_words(reader, states.address, dst.address + tail, count);
			mix_on_cpu((uint32_t *)states.expected, (uint32_t *)(dst.expected + tail),
				   count);
			finish(reader);
		}
		mirror_check(&states, "what the other stream read");
	}
}

/* The CPU's loads through BAR1 must not be served from what it loaded before. */
static void route_by_cpu_reads_what_a_kernel_just_wrote(void)
{
	uint32_t count = CPU_LOAD_BYTES / sizeof(uint32_t),
		 rounds = fx.on_model ? MODEL_ROUNDS : CARD_ROUNDS;
	struct mirror states = mirror_random(DEVICE, CPU_LOAD_BYTES);
	struct mirror values = mirror_random(DEVICE, CPU_LOAD_BYTES);

	for (uint32_t round = 0; round < rounds; round++) {
		launch_mix_words(fx.stream, states.address, values.address, count);
		mix_on_cpu((uint32_t *)states.expected, (uint32_t *)values.expected, count);
		mirror_check(&states, "after a kernel");
	}
}

/* The other stream's last block takes the place that the launch leaves, so none stays free. */
static void route_behind_a_launch_needs_no_sm_beside_another_stream(void)
{
	struct gpu_kernel *kernel = find_kernel("basic", "count_blocks");
	struct mirror dst = mirror_random(DEVICE, 4 * KIB);
	struct mirror sources[] = { mirror_random(DEVICE, KIB), mirror_random(PINNED, KIB),
				    mirror_random(PAGEABLE, KIB) };
	uint64_t count = device_poisoned(sizeof(uint32_t));
	uint32_t threads = 512,
		 blocks = per_sm(device_attribute(GPU_DEVICE_MAX_THREADS_PER_SM) / threads);
	struct gpu_stream *other = new_stream();

	for (size_t i = 0; i <= ARRAY_SIZE(sources); i++) {
		struct gate *first = gate_hold(fx.stream), *hog = gate_new();

		launch(other, kernel, blocks, threads, GPU_ARG(hog), GPU_ARG(blocks),
		       GPU_ARG(count));
		gate_await(hog);
		if (i < ARRAY_SIZE(sources))
			mirror_copy(&dst, i * KIB, &sources[i], 0, KIB);
		else
			mirror_fill(&dst, i * KIB, 0, 4, KIB, 1);
		gate_open(first);
		mirror_check(&dst, "beside a kernel on every SM");
		gate_open(hog);
		finish(other);
	}
}

static const struct test tests[] = {
	TEST(route_edges_on_an_idle_stream),
	TEST(route_edges_on_a_busy_stream),
	TEST(route_edges_on_copy_channels),
	TEST(route_of_the_first_copies),
	TEST(route_of_many_small_copies_in_a_large_allocation),
	TEST(route_edges_of_the_pipeline),
	TEST(route_edges_of_a_lone_thread),
	TEST(route_edges_in_a_graph),
	TEST(route_of_pageable_memory_cannot_be_captured),
	TEST(route_with_device_memory_full),
	TEST(route_by_cpu_waits_for_an_event),
	TEST(route_by_cpu_reads_what_a_kernel_just_wrote),
	TEST(route_by_kernel_at_every_alignment),
	TEST(route_starts_with_no_further_call),
	TEST(route_is_seen_by_a_running_kernel_after_a_wait),
	TEST(route_is_seen_by_another_stream_after_an_event),
	TEST(route_behind_a_launch_needs_no_sm_beside_another_stream),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
