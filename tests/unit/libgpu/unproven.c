// SPDX-License-Identifier: MIT
/* Careful mode, 40-bit semaphores, and a BAR1 that is small or loses atomics, on the model. */
#include "unit.h"

#include "core/copy/copier.h"
#include "core/copy/trial.h"
#include "core/graph/graph.h"
#include "core/memory/managed_chunk.h"
#include "core/module/module.h"
#include "core/stream/stream.h"

#define TIMEOUT_NS (60 * NSEC_PER_SEC)
#define GLANCE_NS (20 * NSEC_PER_MSEC)
#define ok(call) assert_int_equal(call, 0)

static struct gpu_device *device;
static struct gpu_stream *stream;
static struct gpu_module *module;

static void open_chip(const char *chip, const char *fast_paths)
{
	setenv("LIBGPU_MODEL_CHIP", chip, 1);
	setenv("LIBGPU_FAST_PATHS", fast_paths, 1);
	ok(gpu_device_open(0, 0, &device));
	unsetenv("LIBGPU_MODEL_CHIP");
	unsetenv("LIBGPU_FAST_PATHS");
	ok(gpu_stream_create(device, NULL, &stream));
}

static void load(void)
{
	harness_choose_target(device->chip->sm_version);
	ok(gpu_module_load_file(device, harness_cubin_path("basic"), 0, &module));
	harness_choose_target(chip_gh100.sm_version);
}

static void close_chip(void)
{
	ok(gpu_device_wait(device, TIMEOUT_NS));
	ok(gpu_device_close(device));
}

static int store(struct gpu_stream *target, const uint32_t *word, uint32_t value)
{
	uint64_t address = (uintptr_t)word;
	const struct gpu_arg args[] = { GPU_ARG(address), GPU_ARG(value) };
	struct gpu_launch_desc desc = {
		.size = sizeof(desc), .grid = { 1 }, .block = { 1 }, .arg_count = 2, .args = args
	};
	struct gpu_kernel *kernel;

	ok(gpu_module_find_kernel(module, "store_word", &kernel));
	return gpu_launch(target, kernel, &desc);
}

static uint32_t *pinned_words(size_t count)
{
	void *words;

	ok(gpu_host_alloc(device, count * sizeof(uint32_t), 0, &words));
	return memset(words, 0, count * sizeof(uint32_t));
}

static void hold(struct gpu_stream *target, const uint32_t *word)
{
	ok(gpu_stream_wait_value(target, (uintptr_t)word, GPU_VALUE_EQUAL, 1, sizeof(*word)));
}

static bool stream_forms_chain(void)
{
	uint32_t *words = pinned_words(2);

	while (!stream->queue->ports[BACKEND_ENGINE_COMPUTE].is_direct) {
		ok(store(stream, &words[1], 0));
		ok(gpu_stream_wait(stream, TIMEOUT_NS));
	}
	hold(stream, &words[0]);
	for (uint32_t i = 1; i <= 16; i++)
		ok(store(stream, &words[1], i));
	assert_int_equal(gpu_stream_wait(stream, GLANCE_NS), -ETIMEDOUT);
	assert_int_equal(words[1], 0);
	__atomic_store_n(&words[0], 1, __ATOMIC_RELEASE);
	ok(gpu_stream_wait(stream, TIMEOUT_NS));
	assert_int_equal(words[1], 16);
	return stream->queue->chain.first_point;
}

static bool graph_forms_chain(void)
{
	uint32_t *word = pinned_words(1);
	struct gpu_graph *graph;

	ok(gpu_stream_begin_capture(stream, 0));
	ok(store(stream, word, 1));
	ok(store(stream, word, 2));
	ok(gpu_stream_end_capture(stream, &graph));
	ok(gpu_graph_launch(graph, stream));
	ok(gpu_stream_wait(stream, TIMEOUT_NS));
	assert_int_equal(*word, 2);
	return graph_step(graph, 0)->launch.hw.next_image_va;
}

/* On GA102 the word that holds the stream is beyond the reach of its private channel. */
void only_the_fast_paths_form_chains(void **state)
{
	static const struct {
		const char *chip, *fast_paths;
		bool is_fast;
	} rows[] = {
		{ "gh100", "", true },
		{ "gh100", "0", false },
		{ "ga102", "", false },
		{ "ga102", "1", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		setenv("LIBGPU_CHANNEL_COST_NS", "0", 1);
		open_chip(rows[i].chip, rows[i].fast_paths);
		unsetenv("LIBGPU_CHANNEL_COST_NS");
		load();
		assert_int_equal(stream_forms_chain(), rows[i].is_fast);
		assert_int_equal(graph_forms_chain(), rows[i].is_fast);
		close_chip();
	}
}

void trial_notices_a_wrong_kernel(void **state)
{
	open_chip("gh100", "");
	ok(trial_run(device));
	device->copier->copy_kernel = device->copier->fill_kernel;
	assert_int_equal(trial_run(device), -EIO);
	assert_non_null(strstr(gpu_last_error(), "check of a launch"));
	close_chip();
}

void careful_mode_holds_back_clusters(void **state)
{
	struct gpu_launch_desc desc = { .size = sizeof(desc), .block = { 1 }, .cluster = { 2 } };
	static const char *const rows[][4] = {
		{ "ga102", "1", "targets/plain_80", "GA102 has no clusters" },
		{ "gb202", "", "targets/plain_120", "LIBGPU_FAST_PATHS=1" },
		{ "gb202", "1", "targets/plain_120", NULL },
		{ "gh100", "0", "loader_plain", NULL },
	};
	struct gpu_kernel *kernel;
	uint32_t count;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		open_chip(rows[i][0], rows[i][1]);
		ok(gpu_module_load_file(device, harness_cubin_path(rows[i][2]), 0, &module));
		ok(gpu_module_get_kernel(module, 0, &kernel));
		assert_int_equal(gpu_kernel_max_clusters(kernel, &desc, &count),
				 rows[i][3] ? -ENOTSUP : 0);
		assert_non_null(strstr(gpu_last_error(), rows[i][3] ?: ""));
		close_chip();
	}
}

static uint64_t mapped_bytes(void)
{
	uint64_t bytes = 0;

	list_for_each_entry(struct buffer, buffer, &device->memory->buffers, link)
		bytes += buffer->memory && buffer->memory->cpu ? buffer->size_bytes : 0;
	return bytes;
}

static void spend_bar1_budget(void)
{
	uint64_t memory;

	for (size_t i = 0; i < 20; i++)
		ok(gpu_memory_alloc(device, 2 * MIB, 0, &memory));
	assert_false(device_take_bar1(device, 1));
}

/* The last queue is a small one, and goes round several times. */
void all_queues_fit_half_of_a_small_bar1(void **state)
{
	uint32_t *words;

	open_chip("ga102", "");
	spend_bar1_budget();
	load();
	words = pinned_words(2);
	for (size_t i = 0; i < MAX_QUEUES - 1; i++) {
		hold(stream, &words[0]);
		ok(gpu_stream_create(device, NULL, &stream));
	}
	for (uint32_t i = 1; i <= 2000; i++)
		ok(store(stream, &words[1], i));
	ok(gpu_stream_wait(stream, TIMEOUT_NS));
	assert_int_equal(words[1], 2000);
	assert_int_equal(stream->queue->index, MAX_QUEUES - 1);
	assert_true(stream->queue->position > 2 * QUEUE_MEMORY_BYTES);
	assert_in_range(mapped_bytes(), 96 * MIB, 128 * MIB);
	__atomic_store_n(&words[0], 1, __ATOMIC_RELEASE);
	close_chip();
}

void module_needs_no_room_in_bar1(void **state)
{
	uint32_t *word;

	open_chip("ga102", "");
	spend_bar1_budget();
	load();
	assert_null(module->image->cpu);
	word = pinned_words(1);
	ok(store(stream, word, 7));
	ok(gpu_stream_wait(stream, TIMEOUT_NS));
	assert_int_equal(*word, 7);
	close_chip();
}

/* A machine may forbid moves altogether, and then nothing is taken. */
static struct gpu_managed_info prefetch(void *memory, uint64_t size_bytes, uint32_t flags)
{
	struct gpu_managed_info info = { .size = sizeof(info) };

	do {
		ok(gpu_managed_prefetch(stream, memory, flags));
		ok(gpu_stream_wait(stream, TIMEOUT_NS));
		ok(gpu_managed_get_info(memory, &info));
	} while (strstr(info.obstacle, "device busy"));
	pthread_mutex_lock(&managed_lock);
	assert_int_equal(device->optional_bar1_bytes, device->managed_in_vram * 2 * size_bytes);
	pthread_mutex_unlock(&managed_lock);
	return info;
}

void managed_memory_keeps_to_the_budget_of_bar1(void **state)
{
	void *small, *large;

	open_chip("ga102", "");
	ok(gpu_managed_alloc(device, 18 * MIB, GPU_MANAGED_MAY_MOVE, &large));
	assert_non_null(strstr(prefetch(large, 18 * MIB, 0).obstacle, "resizable BAR"));
	ok(gpu_managed_alloc(device, 16 * MIB, GPU_MANAGED_MAY_MOVE, &small));
	for (int i = 0; i < 2; i++) {
		assert_null(strstr(prefetch(small, 16 * MIB, 0).obstacle, "resizable BAR"));
		prefetch(small, 16 * MIB, GPU_MANAGED_TO_HOST);
	}
	close_chip();
}

static bool loses_atomics;
static unsigned int additions;

uint32_t __real_bulk_locked_add(uint32_t *word, uint32_t amount);
uint32_t __wrap_bulk_locked_add(uint32_t *word, uint32_t amount);

/* As measured on an H100's host. */
uint32_t __wrap_bulk_locked_add(uint32_t *word, uint32_t amount)
{
	additions++;
	return loses_atomics ? UINT32_MAX : __real_bulk_locked_add(word, amount);
}

void managed_memory_stays_where_atomics_would_be_lost(void **state)
{
	for (int host = 0; host < 2; host++) {
		void *memory;

		loses_atomics = !host;
		additions = 0;
		open_chip("ga102", "");
		ok(gpu_managed_alloc(device, MIB, GPU_MANAGED_MAY_MOVE, &memory));
		*(uint32_t *)memory = 7;
		for (int i = 0; i < 2; i++) {
			struct gpu_managed_info info = prefetch(memory, MIB, 0);

			assert_int_equal(!!strstr(info.obstacle, "atomic"), loses_atomics);
			assert_false(loses_atomics && info.move_count);
			prefetch(memory, MIB, GPU_MANAGED_TO_HOST);
		}
		assert_int_equal(additions, 1);
		assert_int_equal(*(uint32_t *)memory, 7);
		close_chip();
	}
}
