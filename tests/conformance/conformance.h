/* SPDX-License-Identifier: MIT */
/*
 * The conformance suite checks what gpu.h promises, through gpu.h alone, on whichever backend the
 * environment picks. Each test gets a freshly opened device, and need not release anything.
 */
#ifndef TESTS_CONFORMANCE_H
#define TESTS_CONFORMANCE_H

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <gpu.h>

#include "harness/harness.h"
#include "kernels/kernels.h"

#define KIB (1ull << 10)
#define MIB (1ull << 20)
#define GIB (1ull << 30)
#define MILLISECOND_NS 1000000ull
#define SECOND_NS 1000000000ull
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* What all of a queue's staging buffers hold of a pageable copy, at their largest. */
#define MAX_STAGED_BYTES (32 * MIB)

/* What outputs hold before a test writes them. */
#define POISON_BYTE 0xa5
#define POISON_WORD 0xa5a5a5a5u
/* Long enough for work that should be held back to have run, were it not. */
#define PAUSE_NS (20 * MILLISECOND_NS)

/* Tests */

struct test {
	const char *name;
	void (*run)(void);
	/* It faults the GPU or fills its memory: it gets its own process, opt-in on a card. */
	bool disruptive;
	/* One of feature.c's, for a test of what some chips lack. */
	void (*check_needs)(void);
};

/* clang-format off */
#define TEST(function) { #function, function, false }
#define DISRUPTIVE_TEST(function) { #function, function, true }
#define TEST_WITH(feature, function) { #function, function, false, need_##feature }
/* clang-format on */

/* From the simplest to the hardest, so that the first failure is the one to look at. */
enum stage {
	STAGE_FIRST,
	STAGE_SINGLE, /* one thing at a time */
	STAGE_IN_FLIGHT,
	STAGE_HEAVY,
};

struct topic {
	enum stage stage;
	const struct test *tests; /* ends with an empty entry */
	struct topic *next;
};

void topic_add(struct topic *topic);

/* Adds a file's tests to the suite. */
#define TOPIC(stage, list)                                       \
	static struct topic topic;                               \
	static __attribute__((constructor)) void add_topic(void) \
	{                                                        \
		topic_add(&topic);                               \
	}                                                        \
	static struct topic topic = { stage, list }

/* fixture.c: the running test's device */

struct fixture {
	struct gpu_device *device;
	struct gpu_stream *stream;
	uint32_t sm_version; /* the device's: 90 for sm_90 */
	/* In this process, or in QEMU behind the kernel module: slow, but nobody else's. */
	bool on_model;
	/* LIBGPU_TEST_EMULATED=1 says so, since the driver cannot tell. */
	bool in_guest;
	/* Bounds each wait and stall that should end. */
	uint64_t timeout_ns;
	/* There was a fault or timeout that no test asked for. */
	bool troubled;
};

extern struct fixture fx;

void fixture_open(void);
/* Waits for the test's work, then releases all that it took. */
void fixture_close(void);
/* Closes the device without a wait. Its handles and memory end; scratch memory stays. */
void fixture_drop_device(void);
void fixture_reopen(void);

/* check.c: return values */

#define assert_ok(call) check_ok(__FILE__, __LINE__, #call, call)
/* gpu_last_error() must be new and hold one of @words, as in "empty|zero". Case is ignored. */
#define assert_refused(call, error, words) \
	check_refused(__FILE__, __LINE__, #call, (plant_error(), call), error, words)

void check_ok(const char *file, int line, const char *call, int ret);
void check_refused(const char *file, int line, const char *call, int ret, int error,
		   const char *words);
void note_result(int ret);
void plant_error(void);

/* helpers.c: short forms that work on the fixture's device and stream, and fail the test */

uint64_t device_attribute(enum gpu_device_attribute key);
uint64_t kernel_attribute(struct gpu_kernel *kernel, enum gpu_kernel_attribute key);
/* An amount of work in proportion to the device. */
uint32_t per_sm(uint32_t amount);
struct gpu_stream *new_stream(void);
struct gpu_event *new_event(uint32_t flags);
/* From tests/kernels/@name.cu. load_module() loads it anew; find_kernel() does so once a test. */
struct gpu_module *load_module(const char *name);
struct gpu_kernel *kernel_of(struct gpu_module *module, const char *name);
struct gpu_kernel *find_kernel(const char *module_name, const char *name);

/* Pageable memory that lasts until the test ends: poisoned, random, or a copy. */
void *scratch(size_t size_bytes);
void *scratch_random(size_t size_bytes);
void *scratch_copy(const void *contents, size_t size_bytes);
/* Whole pages of zeroes. */
void *scratch_pages(size_t size_bytes);
/* Poisoned pinned memory. */
void *pinned(size_t size_bytes);
/* Device memory, ready for any stream: poisoned, or a copy. */
uint64_t device_poisoned(size_t size_bytes);
uint64_t device_copy(const void *contents, size_t size_bytes);
/* Returns scratch memory. */
void *download(uint64_t address, size_t size_bytes);

#define finish(stream) assert_ok(gpu_stream_wait(stream, fx.timeout_ns))
#define assert_device_equal(address, expected, size_bytes)                                     \
	harness_compare(__FILE__, __LINE__, #address, download(address, size_bytes), expected, \
			size_bytes)
#define assert_word(address, value) assert_device_equal(address, &(uint32_t){ value }, 4)
/* Its work must still be unfinished after a pause. */
#define assert_held(stream) assert_refused(gpu_stream_wait(stream, PAUSE_NS), -ETIMEDOUT, TIMED_OUT)
#define TIMED_OUT "timed out|timeout"

/* A one-dimensional launch. The rest are GPU_ARG()s. */
/* clang-format off */
#define LAUNCH_DESC(blocks, threads, ...) ((struct gpu_launch_desc){			\
	.size = sizeof(struct gpu_launch_desc),						\
	.grid = { blocks, 1, 1 },							\
	.block = { threads, 1, 1 },							\
	.arg_count = sizeof((struct gpu_arg[]){ __VA_ARGS__ }) / sizeof(struct gpu_arg),	\
	.args = (struct gpu_arg[]){ __VA_ARGS__ } })
#define NO_ARGS_DESC ((struct gpu_launch_desc){						\
	.size = sizeof(struct gpu_launch_desc), .grid = { 1, 1, 1 }, .block = { 1, 1, 1 } })
/* clang-format on */
#define launch(stream, kernel, ...)                \
	check_ok(__FILE__, __LINE__, "gpu_launch", \
		 gpu_launch(stream, kernel, &LAUNCH_DESC(__VA_ARGS__)))

/* Launches of the kernels of these names in tests/kernels/basic.cu. */
void launch_store_word(struct gpu_stream *stream, uint64_t dst, uint32_t value);
void launch_mix_value(struct gpu_stream *stream, uint64_t state, uint32_t value);
void launch_mix_words(struct gpu_stream *stream, uint64_t states, uint64_t values, uint32_t count);
/* Queues @links of mix_value() on a word that holds @before by then. Returns what it will hold. */
uint32_t queue_chain(struct gpu_stream *stream, uint64_t state, uint32_t before, uint32_t links);
/* What mix_words() does. */
void mix_on_cpu(uint32_t *states, const uint32_t *values, uint32_t count);
/* Allocates, copies, launches and checks. */
void assert_device_works(void);

struct peer {
	struct gpu_device *device;
	struct gpu_stream *stream;
};

/* Another device; or, unless it is the model, a second handle of the same card. The test closes it. */
struct peer open_peer(void);

uint64_t now_ns(void);
void sleep_ns(uint64_t duration_ns);

/* An amount of work for where the test runs. */
static inline uint32_t sized(uint32_t card, uint32_t model, uint32_t guest)
{
	return fx.in_guest ? guest : fx.on_model ? model : card;
}

static inline uint64_t address_of(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline uint32_t blocks_for(uint32_t threads, uint32_t block_threads)
{
	return (threads + block_threads - 1) / block_threads;
}

/* feature.c: each need_*() skips the test on a chip that lacks the feature */

bool has_clusters(void);
void need_clusters(void);
void need_cooperative_launch(void);
void need_tensor_maps(void);
void need_priorities(void);
void need_wgmma(void);
void need_ptxas_12(void);

/* gate.c: holding the GPU, for a second at most on a card */

uint64_t gate_limit_ns(void);
struct gate *gate_new(void);
/* Returns once a kernel is waiting at the gate. */
void gate_await(struct gate *gate);
/* A new gate, with @stream waiting at it. */
struct gate *gate_hold(struct gpu_stream *stream);
/* These two fail if the kernel has given up, since what the test saw then proves nothing. */
void gate_open(struct gate *gate);
void gate_open_later(struct gate *gate, uint64_t delay_ns);
bool gate_is_open(struct gate *gate);
void gates_open_all(void);
/* Watches pinned memory, with no call into the library. */
void await_word(const uint32_t *word, uint32_t value);

/* walk.c: kernels with a table in local memory */

struct walk_job {
	struct gpu_kernel *kernel;
	uint32_t blocks;
	uint64_t seeds;
	uint64_t results;
	uint32_t *expected;
};

/* @words is LOCAL_SMALL_WORDS or LOCAL_LARGE_WORDS. */
struct walk_job walk_job_new(uint32_t words, uint32_t blocks);
/* @gate may be NULL. Returns as gpu_launch(). */
int walk_job_launch(const struct walk_job *job, struct gpu_stream *stream, struct gate *gate);
void walk_job_check(const struct walk_job *job);

/* managed.c */

void *managed(size_t size_bytes);

/* churn.c: kernels with many live values */

/* Runs one of the churn kernels and checks it. Returns how many SMs ran its blocks. */
uint32_t check_churn(struct gpu_kernel *kernel, uint32_t blocks, uint32_t block_threads);

/* process.c */

/* The argument that makes this program run one test for its parent. */
#define CHILD_OPTION "--child"
#define CHILD_EXIT_SKIPPED 77

/* Runs @body in a forked child, where a failed assertion ends the process. */
pid_t start_child(void (*body)(void));
void assert_child_succeeds(pid_t child);
void run_in_own_process(const char *test_name);
/* Ends the process if the test hangs in spite of its timeouts. */
void watchdog_start(void);

#endif
