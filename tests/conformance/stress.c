// SPDX-License-Identifier: MIT
/*
 * Threads take a few of the shared buffers at a time, queue random work on them across their own
 * streams, and do the same work on the CPU.
 *
 * LIBGPU_TEST_SECONDS is how long. LIBGPU_TEST_SEED fixes the random numbers, but not how the
 * threads interleave.
 */
#include "stress.h"

/* With more streams in all than there are channels. */
#define THREADS 6
#define STREAMS_PER_THREAD 3
#define BUFFERS_FOR(threads) ((threads)*STRESS_HELD + LARGE_BUFFERS + 4)
#define MAX_BUFFERS (2 * BUFFERS_FOR(STRESS_MAX_THREADS))
#define LARGE_BUFFERS 3
#define MAX_TURN_STEPS 24
/* Blocked work must not fill a channel. */
#define MAX_BLOCKED_TURN_STEPS 8
#define MAX_GRAPH_STEPS 12
#define MAX_REPLAYS 4
#define DELAY_NS 100000
#define POLL_NS (10 * MILLISECOND_NS)
#define MAX_SECONDS 1000000

struct stress_setup stress;
struct stresser stressers[STRESS_MAX_THREADS];
atomic_bool stress_must_stop;

static struct shared_buffer buffers[MAX_BUFFERS];
static uint32_t buffer_count;
static atomic_ullong steps_done[STEP_KINDS];
static atomic_bool has_failed;
static char failure[512];
static uint64_t duration_ns;
static void (*thread_body)(struct stresser *self);
static _Thread_local struct stresser *current;

void stress_fail(int ret, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!atomic_exchange(&has_failed, true)) {
		vsnprintf(failure, sizeof(failure), format, args);
		note_result(ret);
	}
	va_end(args);
	pthread_exit(NULL);
}

void stress_note(const char *call)
{
	atomic_store_explicit(&current->call, call, memory_order_relaxed);
}

void stress_check(const char *call, int ret)
{
	if (ret)
		stress_fail(ret, "%s gave %d: %s", call, ret, gpu_last_error());
}

static uint64_t *stream_phase(struct stresser *self, const struct gpu_stream *stream)
{
	uint32_t i = 0;

	while (self->streams[i] != stream)
		i++;
	return &self->blocked_until[i];
}

static uint64_t buffer_phase(struct stresser *self, const struct shared_buffer *buffer)
{
	return buffer->stream ? *stream_phase(self, buffer->stream) : buffer->blocked_until;
}

bool stress_stream_is_blocked(struct stresser *self, struct gpu_stream *stream)
{
	return stress_is_blocked(*stream_phase(self, stream));
}

void stress_use(struct stresser *self, struct shared_buffer *buffer, struct gpu_stream *stream)
{
	struct gpu_event *event = buffer->stream ? self->event : buffer->event;
	uint64_t phase = buffer_phase(self, buffer);

	if (buffer->stream == stream)
		return;
	if (buffer->stream)
		STRESS_OK(gpu_event_record(event, buffer->stream));
	if (self->is_capturing || stress_is_blocked(phase) || random_below(16))
		STRESS_OK(gpu_stream_wait_event(stream, event));
	else
		STRESS_OK(gpu_event_wait(event, fx.timeout_ns));
	if (!self->is_capturing && phase > *stream_phase(self, stream))
		*stream_phase(self, stream) = phase;
	buffer->stream = stream;
}

static struct gpu_stream *any_stream(const struct stresser *self)
{
	uint32_t first = self->may_block ? STRESS_FREE_STREAMS : 0, i;

	do
		i = first + random_below(stress.streams_per_thread - first);
	while (!self->may_block && stress_is_blocked(self->blocked_until[i]));
	return self->streams[i];
}

/* Often the one that had the buffer last, so that stream order alone has to hold. */
static struct gpu_stream *stream_for(const struct stresser *self, const struct step *step)
{
	return step->dst->stream && random_below(4) ? step->dst->stream : any_stream(self);
}

static struct gpu_stream *gather_on_one_stream(struct stresser *self)
{
	struct gpu_stream *stream = any_stream(self);

	for (size_t i = 0; i < STRESS_HELD; i++)
		stress_use(self, self->held[i], stream);
	return stream;
}

/* The thread's other streams join the capture as its steps need them. */
static struct gpu_graph *capture(struct stresser *self, struct step *steps, uint32_t count)
{
	struct gpu_stream *origin = gather_on_one_stream(self);
	struct gpu_graph *graph;

	STRESS_OK(gpu_stream_begin_capture(origin, 0));
	self->is_capturing = true;
	self->launch_count = 0;
	for (uint32_t i = 0; i < count; i++) {
		steps[i] = step_choose(self, STEP_UPLOAD);
		step_queue(self, &steps[i], stream_for(self, &steps[i]));
	}
	self->is_capturing = false;
	STRESS_OK(gpu_stream_end_capture(origin, &graph));
	for (size_t i = 0; i < STRESS_HELD; i++)
		self->held[i]->stream = origin;
	return graph;
}

static void run_graph(struct stresser *self)
{
	uint32_t count = 1 + random_below(MAX_GRAPH_STEPS);
	struct step steps[MAX_GRAPH_STEPS];
	struct gpu_graph *graph = capture(self, steps, count);

	for (uint32_t replays = 1 + random_below(MAX_REPLAYS); replays; replays--) {
		struct step *changed = &steps[random_below(count)];

		STRESS_OK(gpu_graph_launch(graph, gather_on_one_stream(self)));
		for (uint32_t i = 0; i < count; i++)
			step_expect(&steps[i]);
		if (changed->kind == STEP_MIX)
			step_update(changed, graph);
	}
	STRESS_OK(gpu_graph_destroy(graph));
}

/* Half of them are never blocked, so that there is always work that can run. */
static struct shared_buffer *take_buffer(const struct stresser *self)
{
	uint32_t count = self->may_block ? buffer_count / 2 : buffer_count;

	for (;;) {
		/* The model is slow to move the large ones, so there they are rare. */
		uint32_t first = fx.on_model && random_below(8) ? LARGE_BUFFERS : 0;
		struct shared_buffer *buffer = &buffers[first + random_below(count - first)];

		if (atomic_exchange(&buffer->is_taken, true))
			continue;
		if (self->may_block || !stress_is_blocked(buffer->blocked_until))
			return buffer;
		atomic_store(&buffer->is_taken, false);
	}
}

void stress_take_turn(struct stresser *self)
{
	uint32_t max_steps = self->may_block ? MAX_BLOCKED_TURN_STEPS : MAX_TURN_STEPS;

	for (size_t i = 0; i < STRESS_HELD; i++)
		self->held[i] = take_buffer(self);
	for (uint32_t left = 1 + random_below(max_steps); left; left--) {
		struct step step = step_choose(self, STEP_KINDS);
		struct gpu_stream *stream = stream_for(self, &step);

		if (step_may_stall(&step) && (stress_stream_is_blocked(self, stream) ||
					      stress_is_blocked(buffer_phase(self, step.dst))))
			continue;
		if (step.kind == STEP_GRAPH)
			run_graph(self);
		else
			step_queue(self, &step, stream);
		step_expect(&step);
		/* Relaxed, or it would order the threads and hide races from a sanitizer. */
		atomic_fetch_add_explicit(&steps_done[step.kind], 1, memory_order_relaxed);
	}
	for (size_t i = 0; i < STRESS_HELD; i++) {
		struct shared_buffer *buffer = self->held[i];

		if (buffer->stream)
			STRESS_OK(gpu_event_record(buffer->event, buffer->stream));
		buffer->blocked_until = buffer_phase(self, buffer);
		buffer->stream = NULL;
		atomic_store(&buffer->is_taken, false);
	}
}

void stress_replace_stream(struct stresser *self)
{
	uint32_t i = random_below(stress.streams_per_thread);

	STRESS_OK(gpu_stream_destroy(self->streams[i]));
	STRESS_OK(gpu_stream_create(fx.device, NULL, &self->streams[i]));
	self->blocked_until[i] = 0;
}

void stress_await_buffers(void)
{
	for (struct shared_buffer *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
		if (!stress_is_blocked(buffer->blocked_until))
			STRESS_OK(gpu_event_wait(buffer->event, fx.timeout_ns));
	}
}

static void *run_stresser(void *argument)
{
	current = argument;
	random_seed(current->seed);
	thread_body(current);
	return NULL;
}

static uint64_t number_from_environment(const char *name, uint64_t fallback, uint64_t max)
{
	const char *text = getenv(name);
	uint64_t value;
	char *end;

	if (!text)
		return fallback;
	errno = 0;
	value = strtoull(text, &end, 10);
	if (*text < '0' || *text > '9' || *end || errno || value > max)
		fail_because("%s is \"%s\", not a whole number up to %" PRIu64, name, text, max);
	return value;
}

/* Every kind of memory in every size. The largest reaches the last of the copy routes. */
static void make_buffers(uint32_t count, size_t largest_bytes)
{
	static const enum mirror_kind kinds[] = { DEVICE, PINNED, DEVICE, REGISTERED,
						  DEVICE_UNMAPPED };
	const size_t sizes[] = { 3 * KIB, 96 * KIB, 20 * KIB, largest_bytes / 16 };
	struct gate *delays = pinned(count * sizeof(*delays));

	for (buffer_count = 0; buffer_count < count; buffer_count++) {
		uint32_t i = buffer_count;
		size_t size_bytes =
			i < LARGE_BUFFERS ? largest_bytes : sizes[i % ARRAY_SIZE(sizes)];

		delays[i] = (struct gate){ .limit_ns = DELAY_NS };
		buffers[i] = (struct shared_buffer){
			.memory = mirror_random(kinds[i % ARRAY_SIZE(kinds)], size_bytes),
			.event = new_event(i % 3 ? 0 : GPU_EVENT_TIMING),
			.delay = &delays[i],
		};
	}
}

static bool has_done_every_kind(void)
{
	for (int kind = 0; kind < STEP_KINDS; kind++) {
		if (!atomic_load(&steps_done[kind]))
			return false;
	}
	return true;
}

void stress_run(void (*body)(struct stresser *self), bool (*watch)(void))
{
	uint64_t end_ns = now_ns() + duration_ns;
	uint32_t started = 0;

	thread_body = body;
	while (started < stress.threads &&
	       !pthread_create(&stressers[started].thread, NULL, run_stresser, &stressers[started]))
		started++;
	while (started == stress.threads && !has_failed) {
		bool may_end = !watch || watch();

		if (now_ns() < end_ns)
			watchdog_start();
		else if (may_end && has_done_every_kind())
			break;
		sleep_ns(POLL_NS);
	}
	stress_must_stop = true;
	for (uint32_t i = 0; i < started; i++)
		pthread_join(stressers[i].thread, NULL);
	assert_int_equal(started, stress.threads);
}

static void print_steps(void)
{
	static const char *const names[STEP_KINDS] = {
		"copies",  "fills",	"kernels", "stacks", "runs",	"callbacks", "delays",
		"uploads", "downloads", "waits",   "moves",  "queries", "graphs",
	};

	for (int kind = 0; kind < STEP_KINDS; kind++)
		printf("%s %llu %s", kind ? "," : "#", atomic_load(&steps_done[kind]), names[kind]);
	putchar('\n');
}

void stress_prepare(uint32_t threads, uint32_t streams_per_thread, bool has_holds)
{
	uint64_t seconds =
		number_from_environment("LIBGPU_TEST_SECONDS", !fx.in_guest, MAX_SECONDS);
	uint64_t seed = number_from_environment("LIBGPU_TEST_SEED", 1, UINT64_MAX);
	/* On a busy machine, the model under TSan can take longer over megabytes than a hold lasts. */
	size_t model_bytes = has_holds ? 256 * KIB : 5 * MIB;
	size_t largest_bytes = fx.in_guest ? 128 * KIB : fx.on_model ? model_bytes : 12 * MIB;

	threads = fx.in_guest ? 2 : threads;
	duration_ns = seconds * SECOND_NS;
	stress_must_stop = false;
	has_failed = false;
	for (int kind = 0; kind < STEP_KINDS; kind++)
		steps_done[kind] = 0;
	printf("# seed %" PRIu64 ", %" PRIu64 " s, %u threads\n", seed, seconds, threads);
	random_seed(seed);
	stress = (struct stress_setup){
		.threads = threads,
		.streams_per_thread = streams_per_thread,
		.has_holds = has_holds,
		.mix_value = find_kernel("basic", "mix_value"),
		.mix_words = find_kernel("basic", "mix_words"),
		.walk = find_kernel("pressure", "walk_small"),
		.hold = find_kernel("basic", "hold"),
		.noise = scratch_random(largest_bytes + STRESS_NOISE_SHIFTS),
		.max_mix_words = fx.on_model ? KIB : 256 * KIB,
		.max_run = fx.on_model || has_holds ? 40 : 1000,
	};
	make_buffers(BUFFERS_FOR(threads) * (has_holds ? 2 : 1), largest_bytes);
	for (uint32_t i = 0; i < threads; i++) {
		stressers[i] = (struct stresser){
			.seed = random_u64(),
			.index = i,
			.event = new_event(0),
			.start = new_event(GPU_EVENT_TIMING),
			.end = new_event(GPU_EVENT_TIMING),
			.pageable = scratch(largest_bytes),
		};
		for (uint32_t j = 0; j < streams_per_thread; j++)
			stressers[i].streams[j] = new_stream();
	}
}

void stress_finish(void)
{
	print_steps();
	if (has_failed)
		fail_because("%s", failure);
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	for (uint32_t i = 0; i < buffer_count; i++)
		mirror_check(&buffers[i].memory, "a buffer, at the end");
}

static void take_turns(struct stresser *self)
{
	while (!stress_must_stop) {
		stress_take_turn(self);
		if (!random_below(16))
			stress_replace_stream(self);
	}
}

static void stress_matches_the_cpu(void)
{
	stress_prepare(THREADS, STREAMS_PER_THREAD, false);
	stress_run(take_turns, NULL);
	stress_finish();
}

static const struct test tests[] = {
	TEST(stress_matches_the_cpu),
	{},
};

TOPIC(STAGE_HEAVY, tests);
