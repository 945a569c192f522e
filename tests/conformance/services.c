/* SPDX-License-Identifier: MIT */
/* printf(), assert(), malloc() and free() in kernels. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "conformance.h"
#include "kernels/formats.h"

#define BLOCK_THREADS 64
#define MAX_WIDTH 8192
#define DROP_NOTICE "libgpu: dropped "

static const char *const builds[] = { "services", "services_debug", "services_linked" };

/* printf() */

struct transcript {
	char *text;
	size_t length, capacity;
	uint32_t calls;
};

/* The library's thread may deliver text while a kernel prints. */
static pthread_mutex_t transcript_lock = PTHREAD_MUTEX_INITIALIZER;

static void transcribe(void *context, const char *text, size_t length)
{
	struct transcript *transcript = context;

	pthread_mutex_lock(&transcript_lock);
	if (length < transcript->capacity - transcript->length) {
		memcpy(transcript->text + transcript->length, text, length);
		transcript->length += length;
		transcript->text[transcript->length] = '\0';
		transcript->calls++;
	}
	pthread_mutex_unlock(&transcript_lock);
}

static bool has_printed(const struct transcript *transcript, const char *text)
{
	bool is_found;

	pthread_mutex_lock(&transcript_lock);
	is_found = strstr(transcript->text, text);
	pthread_mutex_unlock(&transcript_lock);
	return is_found;
}

static void clear(struct transcript *transcript)
{
	*transcript = (struct transcript){ transcript->text, 0, transcript->capacity };
	transcript->text[0] = '\0';
}

static struct transcript *start_transcript(size_t capacity)
{
	struct transcript *transcript = scratch(sizeof(*transcript));

	transcript->text = scratch(capacity);
	transcript->capacity = capacity;
	clear(transcript);
	assert_ok(gpu_device_set_print_handler(fx.device, transcribe, transcript));
	return transcript;
}

static struct gpu_kernel *service_kernel(const char *name)
{
	return find_kernel("services", name);
}

static void print_matches_the_c_library(void)
{
	struct transcript *transcript = start_transcript(4 * KIB);
	char *expected = scratch(4 * KIB);
	size_t length = 0, calls = 0;

#define FORMAT_CASE(...)                                   \
	length += sprintf(expected + length, __VA_ARGS__); \
	calls++;
	FORMAT_CASES(FORMAT_CASE)

	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		char digit = '7';

		clear(transcript);
		assert_ok(gpu_launch(fx.stream, find_kernel(builds[i], "print_formats"),
				     &NO_ARGS_DESC));
		finish(fx.stream);
		assert_string_equal(transcript->text, expected);
		assert_bytes_equal(transcript->text, expected, length + 1);
		assert_int_equal(transcript->calls, calls);

		clear(transcript);
		launch(fx.stream, find_kernel(builds[i], "print_from_each_space"), 1, 1,
		       GPU_ARG(digit));
		finish(fx.stream);
		assert_string_equal(transcript->text, "77%s7%s%sconstant");
	}
}

static uint64_t device_string(const char *string)
{
	return device_copy(string, strlen(string) + 1);
}

/* Returns what printf() did. */
static int print_list(const char *format, const void *list, size_t list_bytes)
{
	int *result = pinned(sizeof(*result));
	uint64_t result_va = address_of(result), format_va = format ? device_string(format) : 0;
	uint64_t list_va = list ? device_copy(list, list_bytes) : 0;

	launch(fx.stream, service_kernel("print_list"), 1, 1, GPU_ARG(result_va),
	       GPU_ARG(format_va), GPU_ARG(list_va));
	finish(fx.stream);
	return *result;
}

static char *repeated(const char *text, size_t count)
{
	char *start = scratch(strlen(text) * count + 1), *end = start;

	while (count--)
		end = stpcpy(end, text);
	return start;
}

static void print_distrusts_the_format(void)
{
	static const struct {
		const char *format;
		int32_t list[4];
		const char *text;
		int result;
	} cases[] = {
		{ NULL, { 0 }, "", -1 },
		{ "", { 0 }, "", 0 },
		{ "%d%% %*d", { 1, 2, 3 }, "1%  3", 3 },
		{ "%n %d", { 8, 0, 5 }, "%n 5", 2 },
		{ "%2$s %m %y %", { 0 }, "%2$s %m %y %", 0 },
		{ "%5-d %.1.2d %*3d %5", { 1, 2, 3, 4 }, "%5-d %.1.2d %*3d %5", 4 },
		{ "%s|%.3s|", { 0 }, "(null)||", 2 },
	};
	struct transcript *transcript = start_transcript(8 * MAX_WIDTH);
	int32_t huge[] = { 1, INT32_MIN, 2, INT32_MAX, 3 }, many[33] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		clear(transcript);
		assert_int_equal(print_list(cases[i].format, cases[i].list, sizeof(cases[i].list)),
				 cases[i].result);
		assert_string_equal(transcript->text, cases[i].text);
	}

	clear(transcript);
	assert_int_equal(print_list("%99999999999999999999d%*d%.*d", huge, sizeof(huge)), 5);
	assert_int_equal(transcript->length, 3 * MAX_WIDTH);
	assert_memory_equal(transcript->text + MAX_WIDTH - 2, " 12 ", 4);

	clear(transcript);
	assert_int_equal(print_list(repeated("%d", 33), many, sizeof(many)), 32);
	assert_memory_equal(transcript->text, repeated("0", 32), 32);
	assert_string_equal(transcript->text + 32, "%d");
}

static void launch_lines(struct gpu_stream *stream, uint32_t *sums, uint32_t threads,
			 uint32_t lines)
{
	uint64_t sums_va = address_of(sums);

	launch(stream, service_kernel("print_lines"), blocks_for(threads, BLOCK_THREADS),
	       threads < BLOCK_THREADS ? threads : BLOCK_THREADS, GPU_ARG(sums_va), GPU_ARG(lines));
}

/* Each line must be whole, and follow its thread's earlier ones. Returns how many there are. */
static uint32_t check_lines(const char *text, uint32_t threads, uint32_t lines)
{
	uint32_t *next_lines = memset(scratch(threads * sizeof(uint32_t)), 0, threads * 4),
		 count = 0;

	while (*text) {
		char expected[128], *end;
		uint32_t thread, line;

		if (!strncmp(text, DROP_NOTICE, strlen(DROP_NOTICE))) {
			count += strtoul(text + strlen(DROP_NOTICE), NULL, 10);
			text = strchr(text, '\n') + 1;
			continue;
		}
		thread = strtoul(text + strlen("thread "), &end, 10);
		line = strtoul(end + strlen(", line "), NULL, 10);
		assert_in_range(thread, 0, threads - 1);
		assert_in_range(line, next_lines[thread], lines - 1);
		sprintf(expected, LINE_FORMAT, LINE_VALUES(thread, line));
		assert_memory_equal(text, expected, strlen(expected));
		text += strlen(expected);
		next_lines[thread] = line + 1;
		count++;
	}
	return count;
}

static void print_from_many_threads(void)
{
	uint32_t threads = fx.in_guest ? BLOCK_THREADS : fx.on_model ? 512 : 4096, lines = 3;
	struct transcript *transcript = start_transcript(threads * lines * 64);
	uint32_t *sums = pinned(threads * sizeof(*sums));

	launch_lines(fx.stream, sums, threads, lines);
	finish(fx.stream);
	assert_int_equal(transcript->calls, threads * lines);
	assert_int_equal(check_lines(transcript->text, threads, lines), threads * lines);
	for (uint32_t i = 0; i < threads; i++)
		assert_int_equal(sums[i], mix(mix(mix(i, 0), 1), 2));
}

/* One warp's calls do not fit together, and the records go round the buffer. */
static void print_waits_for_room(void)
{
	uint32_t threads = fx.in_guest ? BLOCK_THREADS : fx.on_model ? 256 : 4096, lines = 3;
	struct transcript *transcript = start_transcript(threads * lines * 64);
	uint64_t result_va = device_poisoned(sizeof(int)), none = 0;
	uint64_t format_va = device_string(repeated("x", 400));

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 5000));
	launch_lines(fx.stream, pinned(threads * sizeof(uint32_t)), threads, lines);
	finish(fx.stream);
	assert_int_equal(transcript->calls, threads * lines);
	assert_int_equal(check_lines(transcript->text, threads, lines), threads * lines);

	transcript = start_transcript(16 * KIB);
	launch(fx.stream, service_kernel("print_list"), 1, 32, GPU_ARG(result_va),
	       GPU_ARG(format_va), GPU_ARG(none));
	finish(fx.stream);
	assert_string_equal(transcript->text, repeated("x", 32 * 400));
}

static void print_survives_a_loop_of_launches(void)
{
	uint32_t launches = fx.in_guest ? 8 : 40, *sums = pinned(32 * sizeof(*sums));
	struct transcript *transcript = start_transcript(launches * 32 * 64);

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 4 * KIB));
	for (uint32_t i = 0; i < launches; i++)
		launch_lines(fx.stream, sums, 32, 1);
	finish(fx.stream);
	assert_false(has_printed(transcript, DROP_NOTICE));
	assert_int_equal(transcript->calls, launches * 32);
}

static void print_arrives_with_no_wait(void)
{
	struct transcript *transcript = start_transcript(KIB);
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;
	struct gate *gate = gate_new();
	uint64_t gate_va = address_of(gate);

	launch(fx.stream, service_kernel("print_at_gate"), 1, 1, GPU_ARG(gate_va));
	while (!has_printed(transcript, "before\n") && now_ns() < deadline_ns)
		sleep_ns(MILLISECOND_NS);
	assert_true(has_printed(transcript, "before\n"));
	gate_open(gate);
}

static void print_drops_a_call_that_can_never_fit(void)
{
	struct transcript *transcript = start_transcript(8 * KIB);

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 4 * KIB));
	print_list(repeated("x", 4 * KIB), NULL, 0);
	assert_true(has_printed(transcript, DROP_NOTICE "1 printf() calls"));
	clear(transcript);
	print_list(repeated("x", 4000), NULL, 0);
	assert_string_equal(transcript->text, repeated("x", 4000));
}

static void print_counts_what_it_drops(void)
{
	struct transcript *transcript = start_transcript(16 * KIB);
	uint32_t *sums = pinned(BLOCK_THREADS * sizeof(*sums)), *done = pinned(sizeof(*done));
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;

	if (!fx.on_model)
		skip_because("it holds the GPU for more than a second");
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 5000));
	launch_store_word(fx.stream, address_of(done), 0);
	finish(fx.stream);

	/* The handler blocks until the kernel has ended. */
	pthread_mutex_lock(&transcript_lock);
	launch_lines(fx.stream, sums, BLOCK_THREADS, 3);
	launch_store_word(fx.stream, address_of(done), 1);
	while (!__atomic_load_n(done, __ATOMIC_ACQUIRE) && now_ns() < deadline_ns)
		sleep_ns(MILLISECOND_NS);
	pthread_mutex_unlock(&transcript_lock);
	finish(fx.stream);
	assert_int_equal(check_lines(transcript->text, BLOCK_THREADS, 3), BLOCK_THREADS * 3);
	assert_true(has_printed(transcript, DROP_NOTICE));
	assert_in_range(transcript->calls, BLOCK_THREADS, 2 * BLOCK_THREADS);

	/* Calls wait again once the output flows. */
	clear(transcript);
	launch_lines(fx.stream, sums, BLOCK_THREADS, 3);
	finish(fx.stream);
	assert_int_equal(transcript->calls, BLOCK_THREADS * 3);
}

/* Meanwhile, the waits of one stream meet the unfinished records of the other. */
static void print_passes_a_busy_stream(void)
{
	uint32_t threads = fx.in_guest ? BLOCK_THREADS : fx.on_model ? 256 : 2048, lines = 4;
	struct transcript *transcript = start_transcript(threads * lines * 128);
	uint32_t *sums = pinned(threads * sizeof(*sums));
	struct gpu_stream *other = new_stream();
	struct gpu_kernel *kernel = service_kernel("print_from_each_space");

	launch_lines(other, sums, threads, lines);
	for (int i = 0; i < 8; i++) {
		char letter = (char)('A' + i);

		launch(fx.stream, kernel, 1, 1, GPU_ARG(letter));
		finish(fx.stream);
		assert_true(has_printed(transcript, (char[]){ letter, 0 }));
	}
	finish(other);
	assert_int_equal(transcript->calls, threads * lines + 8);
}

static void note_callback(void *context, int status)
{
	struct transcript *transcript = context;

	transcribe(transcript, "callback\n", strlen("callback\n"));
}

static void print_arrives_in_time(void)
{
	struct transcript *transcript = start_transcript(KIB);
	struct gpu_event *event = new_event(0);
	struct gate *gate = gate_new();
	uint64_t gate_va = address_of(gate);
	uint32_t *sum = pinned(sizeof(*sum));

	launch(fx.stream, service_kernel("print_at_gate"), 1, 1, GPU_ARG(gate_va));
	assert_ok(gpu_event_record(event, fx.stream));
	gate_await(gate);
	assert_held(fx.stream);
	assert_string_equal(transcript->text, "before\n");
	gate_open(gate);
	gates_open_all();
	assert_ok(gpu_event_wait(event, fx.timeout_ns));
	assert_string_equal(transcript->text, "before\nafter\n");

	clear(transcript);
	launch_lines(fx.stream, sum, 1, 1);
	assert_ok(gpu_stream_callback(fx.stream, note_callback, transcript));
	launch_store_word(fx.stream, address_of(sum), 5);
	await_word(sum, 5);
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	assert_string_equal(transcript->text, "thread 0, line 0\ncallback\n");

	clear(transcript);
	launch_lines(fx.stream, sum, 1, 1);
	await_word(sum, mix(0, 0));
	fixture_drop_device();
	assert_string_equal(transcript->text, "thread 0, line 0\n");
}

static void print_goes_to_stdout(void)
{
	int file = memfd_create("stdout", MFD_CLOEXEC), saved = dup(STDOUT_FILENO), ret;
	char text[64] = "";

	assert_true(file >= 0 && saved >= 0);
	assert_refused(gpu_device_set_print_handler(NULL, NULL, NULL), -EINVAL, "device");
	start_transcript(KIB);
	assert_ok(gpu_device_set_print_handler(fx.device, NULL, NULL));
	fflush(stdout);

	/* A program may hold this lock while it waits. The pause lets the library's thread meet it. */
	flockfile(stdout);
	launch_lines(fx.stream, pinned(sizeof(uint32_t)), 1, 2);
	sleep_ns(200 * MILLISECOND_NS);
	dup2(file, STDOUT_FILENO);
	ret = gpu_stream_wait(fx.stream, fx.timeout_ns);
	dup2(saved, STDOUT_FILENO);
	funlockfile(stdout);
	assert_ok(ret);
	assert_true(pread(file, text, sizeof(text) - 1, 0) > 0);
	assert_string_equal(text, "thread 0, line 0\nthread 0, line 1.\n");
	close(file);
	close(saved);
}

static int launch_malloc(struct gpu_stream *stream, uint64_t *block_out, uint64_t size_bytes)
{
	uint64_t table = address_of(block_out), align = 0;

	return gpu_launch(stream, service_kernel("take_blocks"),
			  &LAUNCH_DESC(1, 1, GPU_ARG(table), GPU_ARG(size_bytes), GPU_ARG(align)));
}

static void service_sizes_are_fixed_at_first_use(void)
{
	uint64_t too_much = device_attribute(GPU_DEVICE_MEMORY_BYTES) + GIB;
	uint64_t *block = pinned(sizeof(*block));

	assert_device_works();
	/* A card may have more memory than the largest heap. */
	if (!gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, too_much))
		assert_refused(launch_malloc(fx.stream, block, 1), -ENOMEM,
			       "GPU_OPTION_HEAP_BYTES");
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, MIB));
	assert_ok(launch_malloc(fx.stream, block, 1));
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, MIB));
	assert_refused(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, 2 * MIB), -EBUSY,
		       "heap");

	/* That kernel's module prints, but the kernel does not. */
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 3 * MIB));
	print_list("", NULL, 0);
	assert_refused(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 2 * MIB), -EBUSY,
		       "print");
}

static void service_sizes_are_fixed_at_first_replay(void)
{
	struct transcript *transcript = start_transcript(KIB);
	uint64_t *block = pinned(sizeof(*block));
	struct gpu_graph *graph;

	assert_ok(gpu_stream_begin_capture(fx.stream, 0));
	assert_ok(launch_malloc(fx.stream, block, 12 * MIB));
	launch_lines(fx.stream, pinned(sizeof(uint32_t)), 1, 1);
	assert_ok(gpu_stream_end_capture(fx.stream, &graph));
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, 16 * MIB));
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_PRINT_BYTES, 2 * MIB));

	assert_ok(gpu_graph_launch(graph, fx.stream));
	finish(fx.stream);
	assert_int_not_equal(*block, 0);
	assert_string_equal(transcript->text, "thread 0, line 0\n");
	assert_refused(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, MIB), -EBUSY,
		       "heap");
}

/* malloc() */

struct blocks {
	uint64_t *addresses;
	uint32_t threads;
	uint32_t count; /* of those that are not NULL */
};

static void launch_for_blocks(const char *build, const char *name, const struct blocks *blocks,
			      struct gpu_launch_desc desc)
{
	desc.grid[0] = blocks_for(blocks->threads, BLOCK_THREADS);
	desc.block[0] = blocks->threads / desc.grid[0];
	assert_ok(gpu_launch(fx.stream, find_kernel(build, name), &desc));
	finish(fx.stream);
}

static struct blocks take_blocks(const char *build, uint32_t threads, uint64_t size_bytes,
				 uint64_t align)
{
	struct blocks blocks = { pinned(threads * sizeof(uint64_t)), threads };
	uint64_t table = address_of(blocks.addresses);

	launch_for_blocks(build, "take_blocks", &blocks,
			  LAUNCH_DESC(1, 1, GPU_ARG(table), GPU_ARG(size_bytes), GPU_ARG(align)));
	for (uint32_t i = 0; i < threads; i++) {
		assert_int_equal(blocks.addresses[i] % (align > 16 ? align : 16), 0);
		blocks.count += !!blocks.addresses[i];
	}
	return blocks;
}

static void mark_blocks(const char *build, const struct blocks *blocks, uint32_t size_bytes)
{
	uint64_t table = address_of(blocks->addresses);

	launch_for_blocks(build, "mark_blocks", blocks,
			  LAUNCH_DESC(1, 1, GPU_ARG(table), GPU_ARG(size_bytes)));
}

static void free_blocks(const char *build, const struct blocks *blocks, uint32_t marked_bytes)
{
	uint32_t none = 0;
	uint64_t table = address_of(blocks->addresses), errors = device_copy(&none, sizeof(none));

	launch_for_blocks(
		build, "free_blocks", blocks,
		LAUNCH_DESC(1, 1, GPU_ARG(errors), GPU_ARG(table), GPU_ARG(marked_bytes)));
	assert_device_equal(errors, &none, sizeof(none));
}

/* Only an empty heap holds this. */
static void assert_heap_is_empty(uint64_t heap_bytes)
{
	struct blocks all = take_blocks("services", 1, heap_bytes - 16, 0);

	assert_int_equal(all.count, 1);
	free_blocks("services", &all, 0);
}

static void heap_is_shared_by_modules(void)
{
	struct blocks taken[ARRAY_SIZE(builds)];

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, 256 * KIB));
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		taken[i] = take_blocks(builds[i], BLOCK_THREADS, 100, 256 * i);
		assert_int_equal(taken[i].count, BLOCK_THREADS);
		mark_blocks(builds[i], &taken[i], 100);
	}
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++)
		free_blocks(builds[(i + 1) % ARRAY_SIZE(builds)], &taken[i], 100);
	assert_heap_is_empty(256 * KIB);
}

static void heap_gives_null_when_exhausted(void)
{
	uint32_t threads = fx.in_guest ? 128 : 1024, size_bytes = KIB - 16;
	struct blocks blocks, holes;

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, 64 * KIB));
	assert_int_equal(take_blocks("services", 1, 64 * KIB, 0).count, 0);
	assert_int_equal(take_blocks("services", 1, UINT64_MAX, 0).count, 0);
	assert_int_equal(take_blocks("services", 1, 1, 48).count, 0);

	blocks = take_blocks("services", threads, size_bytes, 0);
	assert_int_equal(blocks.count, 64);
	mark_blocks("services", &blocks, size_bytes);

	/* Half of it comes back, but in pieces. */
	holes = (struct blocks){ pinned(threads * sizeof(uint64_t)), threads };
	for (uint32_t i = 0; i < threads; i++) {
		holes.addresses[i] = blocks.addresses[i] & KIB ? blocks.addresses[i] : 0;
		blocks.addresses[i] -= holes.addresses[i];
	}
	free_blocks("services", &holes, size_bytes);
	assert_int_equal(take_blocks("services", 1, size_bytes + 1, 0).count, 0);
	holes = take_blocks("services", threads, size_bytes, 0);
	assert_int_equal(holes.count, 32);
	mark_blocks("services", &holes, size_bytes);

	free_blocks("services", &blocks, size_bytes);
	free_blocks("services", &holes, size_bytes);
	assert_heap_is_empty(64 * KIB);
}

static void heap_serves_many_threads(void)
{
	uint32_t blocks = fx.in_guest ? 1 : fx.on_model ? 16 : 128, rounds = fx.on_model ? 6 : 20;
	uint32_t max_bytes = 200, none = 0;
	uint64_t errors = device_copy(&none, sizeof(none)), heap_bytes = blocks * 128 * KIB;
	struct gpu_stream *streams[] = { fx.stream, new_stream() };

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_HEAP_BYTES, heap_bytes));
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		launch(streams[i], service_kernel("churn_heap"), blocks, BLOCK_THREADS,
		       GPU_ARG(errors), GPU_ARG(rounds), GPU_ARG(max_bytes));
	finish(streams[1]);
	assert_device_equal(errors, &none, sizeof(none));
	assert_heap_is_empty(heap_bytes);
}

static uint32_t fault_kind(void)
{
	struct gpu_fault_info fault = { .size = sizeof(fault) };

	assert_ok(gpu_device_get_fault(fx.device, &fault));
	return fault.kind;
}

static void heap_refuses_a_second_free(void)
{
	struct blocks blocks;
	uint32_t none = 0;
	uint64_t table;

	if (!fx.on_model)
		skip_because("a card gets only the failed assertion");
	blocks = take_blocks("services", 1, 8, 0);
	table = address_of(blocks.addresses);
	free_blocks("services", &blocks, 0);
	launch(fx.stream, service_kernel("free_blocks"), 1, 1, GPU_ARG(table), GPU_ARG(table),
	       GPU_ARG(none));
	assert_refused(gpu_stream_wait(fx.stream, fx.timeout_ns), -EIO, "free already");
	assert_int_not_equal(fault_kind(), GPU_FAULT_ASSERT);
	fixture_drop_device();
}

/* assert() */

static uint64_t launch_check(const char *build, uint32_t culprit)
{
	uint32_t none = 0;
	uint64_t passed = device_copy(&none, sizeof(none));

	launch(fx.stream, find_kernel(build, "check_threads"), 2, BLOCK_THREADS, GPU_ARG(passed),
	       GPU_ARG(culprit));
	return passed;
}

static void assert_that_holds_does_nothing(void)
{
	uint32_t all = 2 * BLOCK_THREADS;

	for (size_t i = 0; i < ARRAY_SIZE(builds); i++)
		assert_device_equal(launch_check(builds[i], all), &all, sizeof(all));
}

static void note_status(void *context, int status)
{
	__atomic_store_n((uint32_t *)context, -status, __ATOMIC_RELEASE);
}

static void check_failed_assertion(const char *build)
{
	static const char *const parts[] = {
		"`global_thread() != culprit'",
		"services.cu:4321",
		"void check_threads(",
		"block (1, 0, 0)",
		"thread (5, 0, 0)",
		"kernel check_threads",
	};
	struct transcript *transcript = start_transcript(KIB);
	uint32_t *status = scratch(sizeof(*status));

	launch_check(build, BLOCK_THREADS + 5);
	/* Nothing has waited, so the fault is not known yet. */
	assert_ok(gpu_stream_callback(fx.stream, note_status, status));
	await_word(status, EIO);
	assert_refused(gpu_device_wait(fx.device, fx.timeout_ns), -EIO, "assertion");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!strstr(gpu_last_error(), parts[i]))
			fail_because("\"%s\" lacks \"%s\"", gpu_last_error(), parts[i]);
	}
	assert_int_equal(fault_kind(), GPU_FAULT_ASSERT);
	assert_string_equal(transcript->text, "last words\n");
	assert_refused(gpu_stream_callback(fx.stream, note_status, status), -EIO, "assertion");
	fixture_drop_device();
	fixture_open();
}

static void assert_that_fails_says_where(void)
{
	for (size_t i = 0; i < (fx.on_model && !fx.in_guest ? ARRAY_SIZE(builds) : 1); i++)
		check_failed_assertion(builds[i]);
	assert_device_works();
}

static const struct test tests[] = {
	TEST(assert_that_holds_does_nothing),
	TEST(service_sizes_are_fixed_at_first_use),
	TEST(service_sizes_are_fixed_at_first_replay),
	TEST(print_matches_the_c_library),
	TEST(print_distrusts_the_format),
	TEST(print_arrives_in_time),
	TEST(print_goes_to_stdout),
	TEST(print_arrives_with_no_wait),
	TEST(print_waits_for_room),
	TEST(print_survives_a_loop_of_launches),
	TEST(print_drops_a_call_that_can_never_fit),
	TEST(print_counts_what_it_drops),
	TEST(print_from_many_threads),
	TEST(print_passes_a_busy_stream),
	TEST(heap_is_shared_by_modules),
	TEST(heap_gives_null_when_exhausted),
	TEST(heap_serves_many_threads),
	TEST(heap_refuses_a_second_free),
	DISRUPTIVE_TEST(assert_that_fails_says_where),
	{},
};

TOPIC(STAGE_HEAVY, tests);
