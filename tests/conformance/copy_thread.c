/* SPDX-License-Identifier: MIT */
/* Large copies of pageable memory, and the threads that move them. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "mirror.h"

#define THREAD_NAME "gpu-copy"
/* Enough for every thread that these tests allow. */
#define COPY_BYTES (2 * MIB + 77)
/* More than the library can stage at once, so that an upload has to wait. */
#define BEYOND_STAGING_BYTES (MAX_STAGED_BYTES + 77)
#define CALLERS 3

struct census {
	int threads;
	int awake;
	int open_to_signals;
};

static void count_thread(FILE *status, struct census *census)
{
	uint64_t program_signals = 1ull << (SIGINT - 1) | 1ull << (SIGUSR1 - 1);
	char line[256];

	if (!fgets(line, sizeof(line), status) || strcmp(line, "Name:\t" THREAD_NAME "\n") != 0)
		return;
	census->threads++;
	while (fgets(line, sizeof(line), status)) {
		const char *value = line + strcspn(line, "\t");

		if (strstr(line, "State:") == line)
			census->awake += value[1] != 'S';
		if (strstr(line, "SigBlk:") == line)
			census->open_to_signals += !!(~strtoull(value, NULL, 16) & program_signals);
	}
}

static struct census take_census(void)
{
	struct census census = { 0 };
	glob_t tasks;

	if (glob("/proc/self/task/*/status", 0, NULL, &tasks))
		skip_because("/proc does not list the threads");
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		FILE *status = fopen(tasks.gl_pathv[i], "re");

		if (status) {
			count_thread(status, &census);
			fclose(status);
		}
	}
	globfree(&tasks);
	return census;
}

/* A thread takes a moment to get its name, to fall asleep, and to leave the list. */
static void await_sleeping_threads(int count)
{
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;
	struct census census;

	for (census = take_census(); census.threads != count || census.awake;
	     census = take_census()) {
		if (now_ns() > deadline_ns)
			fail_because("there are %d copy threads, not %d, and %d are awake",
				     census.threads, count, census.awake);
		sleep_ns(MILLISECOND_NS);
	}
	assert_int_equal(census.open_to_signals, 0);
}

static void allow_threads(uint64_t count)
{
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_COPY_THREADS, count));
}

static void check_round_trip(size_t size_bytes)
{
	struct mirror device = mirror_random(DEVICE, size_bytes);

	mirror_check(&device, "after a copy each way");
}

static void copy_threads_start_when_needed_and_sleep(void)
{
	allow_threads(4);
	check_round_trip(MIB - 1);
	await_sleeping_threads(0);
	allow_threads(1);
	check_round_trip(COPY_BYTES);
	await_sleeping_threads(0);
	for (int allowed = 2; allowed <= 3; allowed++) {
		allow_threads(allowed);
		check_round_trip(COPY_BYTES);
		await_sleeping_threads(allowed - 1);
	}
	allow_threads(2);
	check_round_trip(COPY_BYTES);
	fixture_reopen();
	await_sleeping_threads(0);
}

static void copy_in_child(void)
{
	uint8_t byte = 0;

	assert_refused(gpu_copy_to_host(fx.stream, &byte, 0, 1), -ESTALE, "fork");
	assert_refused(gpu_device_close(fx.device), -ESTALE, "fork");
}

static void copy_threads_survive_fork(void)
{
	allow_threads(3);
	check_round_trip(COPY_BYTES);
	assert_child_succeeds(start_child(copy_in_child));
	check_round_trip(COPY_BYTES);
}

struct caller {
	pthread_t thread;
	struct gpu_stream *stream;
	uint64_t device;
	void *src;
	void *dst;
	int ret;
};

static void *copy_there_and_back(void *argument)
{
	struct caller *caller = argument;

	for (int i = 0; i < (fx.on_model ? 2 : 100) && !caller->ret; i++) {
		caller->ret =
			gpu_copy_from_host(caller->stream, caller->device, caller->src, COPY_BYTES);
		if (!caller->ret)
			caller->ret = gpu_copy_to_host(caller->stream, caller->dst, caller->device,
						       COPY_BYTES);
	}
	return NULL;
}

static void copy_threads_are_shared_by_callers(void)
{
	struct caller callers[CALLERS];

	allow_threads(3);
	for (int i = 0; i < CALLERS; i++) {
		callers[i] = (struct caller){ .stream = new_stream(),
					      .src = scratch_random(COPY_BYTES),
					      .dst = scratch(COPY_BYTES) };
		assert_ok(gpu_memory_alloc(fx.device, COPY_BYTES, 0, &callers[i].device));
	}
	for (int i = 0; i < CALLERS; i++)
		assert_int_equal(
			pthread_create(&callers[i].thread, NULL, copy_there_and_back, &callers[i]),
			0);
	for (int i = 0; i < CALLERS; i++)
		pthread_join(callers[i].thread, NULL);
	for (int i = 0; i < CALLERS; i++) {
		assert_ok(callers[i].ret);
		assert_bytes_equal(callers[i].dst, callers[i].src, COPY_BYTES);
	}
}

/* The library asks for the destination's pages ahead of the copy, but for none around it. */
static void copy_to_untouched_pages(void)
{
	size_t margin_bytes = 4 * MIB, size_bytes = 5 * MIB + 1;
	uint8_t *pages = scratch_pages(size_bytes + 2 * margin_bytes), *dst = pages + margin_bytes;
	struct mirror src = mirror_random(DEVICE, size_bytes);
	unsigned char resident[2];

	madvise(pages, size_bytes + 2 * margin_bytes, MADV_NOHUGEPAGE);
	allow_threads(3);
	assert_ok(gpu_copy_to_host(fx.stream, dst, src.address, size_bytes));
	assert_bytes_equal(dst, src.expected, size_bytes);
	assert_int_equal(mincore(dst - 64 * KIB, 1, &resident[0]), 0);
	assert_int_equal(mincore(dst + 5 * MIB + 64 * KIB, 1, &resident[1]), 0);
	assert_false((resident[0] | resident[1]) & 1);
}

static void copy_that_timed_out_can_be_repeated(void)
{
	struct mirror device = mirror_random(DEVICE, BEYOND_STAGING_BYTES);
	struct mirror host = mirror_random(PAGEABLE, BEYOND_STAGING_BYTES);
	struct gate *gate = gate_hold(fx.stream);

	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_STALL_TIMEOUT_NS, MILLISECOND_NS));
	assert_refused(
		gpu_copy_from_host(fx.stream, device.address, host.host, BEYOND_STAGING_BYTES),
		-ETIMEDOUT, TIMED_OUT);
	assert_refused(gpu_copy_to_host(fx.stream, host.host, device.address, BEYOND_STAGING_BYTES),
		       -ETIMEDOUT, TIMED_OUT);
	assert_ok(gpu_device_set_option(fx.device, GPU_OPTION_STALL_TIMEOUT_NS, fx.timeout_ns));
	gate_open(gate);
	mirror_check(&host, "after a copy that timed out");
	mirror_copy(&device, 0, &host, 0, BEYOND_STAGING_BYTES);
	mirror_check(&device, "after the copy was repeated");
}

/* Uploads still wait in the small staging buffers when the next copy wants large ones. */
static void copy_outgrows_staging_buffers_in_use(void)
{
	size_t small_bytes = 200 * KIB;
	struct mirror first = mirror_random(DEVICE, small_bytes), second = { DEVICE };
	struct mirror src = mirror_random(PAGEABLE, COPY_BYTES);
	struct gate *gate;

	assert_ok(gpu_memory_alloc(fx.device, COPY_BYTES, 0, &second.address));
	second.expected = scratch(COPY_BYTES);
	second.size_bytes = COPY_BYTES;
	gate = gate_hold(fx.stream);
	mirror_copy(&first, 0, &src, 1, small_bytes);
	gate_open_later(gate, 2 * PAUSE_NS);
	mirror_copy(&second, 0, &src, 0, COPY_BYTES);
	mirror_check(&first, "the small copy");
	mirror_check(&second, "the large copy");
}

static const struct test tests[] = {
	TEST(copy_threads_start_when_needed_and_sleep),
	TEST(copy_threads_survive_fork),
	TEST(copy_threads_are_shared_by_callers),
	TEST(copy_to_untouched_pages),
	TEST(copy_that_timed_out_can_be_repeated),
	TEST(copy_outgrows_staging_buffers_in_use),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
