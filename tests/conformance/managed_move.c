/* SPDX-License-Identifier: MIT */
/* Managed memory that may move goes to VRAM and back, and keeps its contents. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "conformance.h"

#define RANGE_BYTES MIB
#define RANGE_WORDS (RANGE_BYTES / sizeof(uint32_t))
/* Kernels increment the first word of each of these parts, and leave the rest to the CPU. */
#define PARTS 64
#define PART_WORDS (RANGE_WORDS / PARTS)
/* The launches before its first move. */
#define FIRST_USES 22
#define WRITERS 3

static void *may_move(size_t size_bytes)
{
	void *pointer;

	assert_ok(gpu_managed_alloc(fx.device, size_bytes, GPU_MANAGED_MAY_MOVE, &pointer));
	return pointer;
}

static struct gpu_managed_info info_of(const void *pointer)
{
	struct gpu_managed_info info = { .size = sizeof(info) };

	assert_ok(gpu_managed_get_info(pointer, &info));
	return info;
}

static void increment(const char *kernel, const void *argument, uint32_t times)
{
	uint32_t stride = PART_WORDS;

	while (times--)
		launch(fx.stream, find_kernel("managed", kernel), 1, PARTS, GPU_ARG(argument),
		       GPU_ARG(stride));
}

static void assert_increments(const uint32_t *words, uint32_t count)
{
	finish(fx.stream);
	for (uint32_t part = 0; part < PARTS; part++)
		assert_int_equal(words[part * PART_WORDS], count);
}

static struct gpu_managed_info prefetch(const void *pointer, uint32_t flags)
{
	assert_ok(gpu_managed_prefetch(fx.stream, pointer, flags));
	finish(fx.stream);
	return info_of(pointer);
}

/* A single move may fail on a busy machine, so this goes on until one has not. */
static void move_to_device(const void *pointer)
{
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;
	struct gpu_managed_info info;

	do {
		info = prefetch(pointer, 0);
		if (strstr(info.obstacle, "ptrace") || strstr(info.obstacle, "system calls") ||
		    strstr(info.obstacle, "x86") || strstr(info.obstacle, "atomic"))
			skip_because("%s", info.obstacle);
		if (now_ns() > deadline_ns)
			fail_because("it does not move: %s", info.obstacle);
	} while (!info.flags);
}

/* Skips the test where nothing can move. */
static uint32_t *movable(void)
{
	uint32_t *words = may_move(128 * KIB);

	move_to_device(words);
	assert_ok(gpu_managed_free(words));
	return may_move(RANGE_BYTES);
}

/* Returns how often the kernel ran. */
static uint32_t use_until_moved(const char *kernel, const void *argument, const void *pointer)
{
	uint32_t before = info_of(pointer).move_count, count = 0;

	for (; info_of(pointer).move_count == before; count++) {
		assert_in_range(count, 0, 2000);
		increment(kernel, argument, 1);
		finish(fx.stream);
	}
	return count;
}

static void managed_moves_with_its_contents(void)
{
	uint32_t *words = movable(), *expected = scratch_random(RANGE_BYTES);
	char *smallest = may_move(128 * KIB + 1);

	smallest[128 * KIB] = 5;
	move_to_device(smallest);
	assert_int_equal(smallest[128 * KIB], 5);

	memcpy(words, expected, RANGE_BYTES);
	for (int round = 0; round < 3; round++) {
		move_to_device(words);
		words[RANGE_WORDS - 1] = ++expected[RANGE_WORDS - 1];
		increment("increment", words, 1);
		for (uint32_t part = 0; part < PARTS; part++)
			expected[part * PART_WORDS]++;
		assert_device_equal(address_of(words), expected, RANGE_BYTES);
		while (prefetch(words, GPU_MANAGED_TO_HOST).flags)
			;
		assert_memory_equal(words, expected, RANGE_BYTES);
	}
}

static void read_until_moved_back(const uint32_t *words, uint32_t count)
{
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;

	while (info_of(words).flags) {
		assert_increments(words, count);
		assert_true(now_ns() < deadline_ns);
	}
}

static void managed_moves_when_used_and_returns_when_not(void)
{
	uint32_t *words = movable(), count = 0, uses = 0, moves;

	/* Once a move has not paid, the next comes later. On a slow model, any kernel may pay. */
	for (int round = 0; uses <= 2 * FIRST_USES; round++) {
		assert_in_range(round, 0, 20);
		uses = use_until_moved("increment", words, words);
		assert_in_range(uses, FIRST_USES, UINT32_MAX);
		count += uses;
		read_until_moved_back(words, count);
	}

	/* A prefetch still counts if the memory went back before its first use. */
	move_to_device(words);
	read_until_moved_back(words, count);
	moves = info_of(words).move_count;
	increment("increment", words, 1);
	assert_increments(words, count + 1);
	assert_true(info_of(words).move_count > moves || *info_of(words).obstacle);
}

struct reader {
	const uint32_t *words;
	uint32_t flags;
};

static void read_until_back(void *context, int status)
{
	struct gpu_managed_info info = { .size = sizeof(info) };
	uint64_t deadline_ns = now_ns() + fx.timeout_ns / 2;
	struct reader *reader = context;

	while (!gpu_managed_get_info(reader->words, &info) && info.flags && now_ns() < deadline_ns)
		for (volatile int i = 0; i < 10000; i++)
			;
	reader->flags = info.flags;
}

static void managed_returns_for_a_callback_with_kernels_behind_it(void)
{
	struct reader reader = { movable(), GPU_MANAGED_IN_DEVICE };

	move_to_device(reader.words);
	increment("increment", reader.words, 1);
	assert_ok(gpu_stream_callback(fx.stream, read_until_back, &reader));
	increment("increment", reader.words, 1);
	assert_increments(reader.words, 2);
	assert_int_equal(reader.flags, 0);
}

static void managed_moves_through_pointers_and_graphs(void)
{
	uint32_t *words = movable(), **holder = managed(sizeof(*holder)), count = 0;
	struct gpu_graph *graph;

	*holder = words;
	assert_increments(words, use_until_moved("increment_through", holder, words));

	words = may_move(RANGE_BYTES);
	find_kernel("managed", "increment");
	assert_ok(gpu_stream_begin_capture(fx.stream, 0));
	increment("increment", words, 1);
	assert_ok(gpu_stream_end_capture(fx.stream, &graph));
	for (; !info_of(words).move_count && count < 200; count++) {
		assert_ok(gpu_graph_launch(graph, fx.stream));
		finish(fx.stream);
	}
	assert_true(info_of(words).move_count);
	assert_increments(words, count);
}

static void managed_does_not_move_under_a_running_kernel(void)
{
	uint32_t *words = movable();
	struct gate *gate = gate_hold(new_stream());
	struct gpu_managed_info info;

	gate_await(gate);
	info = prefetch(words, 0);
	gate_open(gate);
	assert_int_equal(info.move_count, 0);
	assert_non_null(strstr(info.obstacle, "busy"));
}

/* The CPU's stores to VRAM keep no order, which such a kernel may rely on. */
static void managed_leaves_vram_for_a_kernel_that_watches_it(void)
{
	uint64_t limit_ns = gate_limit_ns();
	uint32_t *words = movable();

	move_to_device(words);
	launch(fx.stream, find_kernel("managed", "await_flag"), 1, 1, GPU_ARG(words),
	       GPU_ARG(limit_ns));
	__atomic_store_n(words, 5, __ATOMIC_RELEASE);
	finish(fx.stream);
	assert_int_equal(words[1], 5);
	assert_int_equal(prefetch(words, 0).flags, 0);
}

static void managed_stays_in_host_memory_by_default(void)
{
	uint32_t *words = managed(RANGE_BYTES);

	increment("increment", words, 2 * FIRST_USES);
	assert_int_equal(prefetch(words, 0).move_count, 0);
	assert_increments(words, 2 * FIRST_USES);
}

static void managed_moves_if_the_variable_allows_it(void)
{
	assert_ok(gpu_managed_free(movable()));
	setenv("LIBGPU_MANAGED_MOVES", "1", 1);
	fixture_reopen();
	unsetenv("LIBGPU_MANAGED_MOVES");
	move_to_device(managed(RANGE_BYTES));
	fixture_reopen();
}

static void managed_stays_in_host_memory_if_it_must(void)
{
	uint32_t *words = movable();
	int ends[2];

	move_to_device(words);
	assert_ok(gpu_managed_advise(words, GPU_MANAGED_STAY_IN_HOST));
	increment("increment", words, 50);
	assert_int_equal(prefetch(words, 0).move_count, 2);
	assert_ok(gpu_managed_advise(words, 0));

	/* A pipe takes the flag on any file system. */
	if (!pipe2(ends, O_DIRECT)) {
		struct gpu_managed_info info = prefetch(words, 0);

		close(ends[0]);
		close(ends[1]);
		assert_int_equal(info.flags, 0);
		assert_true(*info.obstacle);
	}
	move_to_device(words);
	assert_increments(words, 50);
	assert_refused(gpu_managed_advise(scratch(4), 0), -EINVAL, "not in managed memory");
	assert_refused(gpu_managed_prefetch(fx.stream, pinned(4), 0), -EINVAL, "not in managed");
	assert_refused(gpu_managed_prefetch(fx.stream, words, 2), -EINVAL, "flags");
}

static void managed_leaves_vram_for_another_device(void)
{
	uint32_t *words = movable(), value = 7;
	struct peer peer;

	move_to_device(words);
	increment("increment", words, 3);
	peer = open_peer();
	assert_increments(words, 3);
	assert_ok(gpu_copy_from_host(peer.stream, address_of(&words[1]), &value, sizeof(value)));
	finish(peer.stream);
	assert_int_equal(words[1], value);
	assert_non_null(strstr(prefetch(words, 0).obstacle, "another device"));
	assert_ok(gpu_device_close(peer.device));
	move_to_device(words);
}

static void managed_leaves_vram_when_that_is_needed(void)
{
	uint64_t size_bytes = 8 * MIB, address;
	uint32_t *words;

	if (!fx.on_model || fx.in_guest)
		skip_because("it fills the device's memory");
	movable();
	words = may_move(size_bytes);
	move_to_device(words);
	increment("increment", words, 1);
	assert_ok(gpu_memory_alloc(fx.device,
				   device_attribute(GPU_DEVICE_FREE_MEMORY_BYTES) + size_bytes / 2,
				   0, &address));
	assert_non_null(strstr(prefetch(words, 0).obstacle, "too little"));
	assert_increments(words, 1);
}

/* Threads that use the memory, or sleep, while it moves. */
static struct {
	uint32_t *words;
	atomic_bool is_over;
	atomic_uint writer_count;
	atomic_uint errors;
	atomic_uint signals;
	atomic_uint additions;
	uint32_t rounds[WRITERS];
} stress;

/* ThreadSanitizer cannot know that a pause orders these against a move. */
static __attribute__((no_sanitize("thread"))) void *write_words(void *unused)
{
	uint32_t number = stress.writer_count++, round = 0;
	volatile uint32_t *own = stress.words + (number + 1) * 1024;
	int ends[2];

	stress.errors += pipe(ends) != 0;
	for (; !stress.is_over; round++) {
		stress.errors += own[0] != round || own[16] != round;
		own[0] = round + 1;
		stress.errors += syscall(SYS_write, ends[1], own, 4) != 4;
		stress.errors += syscall(SYS_read, ends[0], own + 16, 4) != 4;
		own[32]++;
		/* In a card's memory, each of these locks the host's bus. */
		if (fx.on_model || round % 64 == 0) {
			__atomic_fetch_add(&stress.words[1], 1, __ATOMIC_RELAXED);
			stress.additions++;
		}
		if (round % 64 == 0)
			stress.errors += usleep(100) != 0;
	}
	stress.rounds[number] = round;
	close(ends[0]);
	close(ends[1]);
	return NULL;
}

static void *sleep_in_every_way(void *unused)
{
	int epoll = epoll_create1(0);
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (!stress.is_over) {
		stress.errors += usleep(3000) != 0;
		stress.errors += poll(NULL, 0, 3) != 0;
		stress.errors += epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, 3) != 0;
	}
	close(epoll);
	return NULL;
}

static void count_signal(int number)
{
	stress.signals++;
}

static void *raise_signals(void *unused)
{
	for (unsigned int sent = 1; !stress.is_over; sent++) {
		raise(SIGUSR1);
		stress.errors += stress.signals != sent;
		if (sent % 16 == 0)
			usleep(100);
	}
	return NULL;
}

static void managed_moves_beside_threads_and_system_calls(void)
{
	void *(*const bodies[])(void *) = { write_words, write_words, write_words,
					    sleep_in_every_way, raise_signals };
	uint32_t moves = fx.in_guest ? 6 : fx.on_model ? 20 : 200, count = 0, total = 0;
	uint32_t *words = movable();
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;
	sighandler_t before = signal(SIGUSR1, count_signal);
	pthread_t threads[ARRAY_SIZE(bodies)];

	memset(&stress, 0, sizeof(stress));
	stress.words = words;
	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, bodies[i], NULL), 0);
	for (; info_of(words).move_count < moves && now_ns() < deadline_ns; count++) {
		increment("increment", words, 1);
		prefetch(words, count % 2 ? GPU_MANAGED_TO_HOST : 0);
	}
	stress.is_over = true;
	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++)
		pthread_join(threads[i], NULL);
	signal(SIGUSR1, before);

	for (size_t i = 0; i < WRITERS; i++)
		total += stress.rounds[i];
	printf("# %u moves in %u tries, beside %u rounds of writes and %u signals\n",
	       info_of(words).move_count, count, total, stress.signals);
	assert_int_equal(stress.errors, 0);
	assert_int_equal(words[1], stress.additions);
	for (size_t i = 0; i < WRITERS; i++)
		assert_int_equal(words[(i + 1) * 1024 + 32], stress.rounds[i]);
	assert_increments(words, count);
	assert_in_range(info_of(words).move_count, moves, UINT32_MAX);
}

static const struct test tests[] = {
	TEST(managed_moves_with_its_contents),
	TEST(managed_moves_when_used_and_returns_when_not),
	TEST(managed_returns_for_a_callback_with_kernels_behind_it),
	TEST(managed_moves_through_pointers_and_graphs),
	TEST(managed_does_not_move_under_a_running_kernel),
	TEST(managed_leaves_vram_for_a_kernel_that_watches_it),
	TEST(managed_stays_in_host_memory_by_default),
	TEST(managed_moves_if_the_variable_allows_it),
	TEST(managed_stays_in_host_memory_if_it_must),
	TEST(managed_leaves_vram_for_another_device),
	TEST(managed_leaves_vram_when_that_is_needed),
	TEST(managed_moves_beside_threads_and_system_calls),
	{ 0 },
};

TOPIC(STAGE_HEAVY, tests);
