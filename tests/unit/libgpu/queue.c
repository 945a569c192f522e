// SPDX-License-Identifier: MIT
/* The internal effects of a stream's calls, on the model. */
#include "unit.h"

#include "core/stream/stream.h"
#include "util/clock.h"

#define TIMEOUT_NS (60 * NSEC_PER_SEC)

/* For this thread only: the model allocates on its own. */
static __thread size_t allocations;

#define COUNT_CALLS(name, parameters, arguments) \
	void *__real_##name parameters;          \
	void *__wrap_##name parameters;          \
	void *__wrap_##name parameters           \
	{                                        \
		allocations++;                   \
		return __real_##name arguments;  \
	}

COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(realloc, (void *old, size_t size), (old, size))
COUNT_CALLS(reallocarray, (void *old, size_t count, size_t size), (old, count, size))

static struct gpu_device *device;
static struct gpu_stream *stream;
static struct gpu_module *module;

static void start(void)
{
	assert_int_equal(gpu_device_open(0, 0, &device), 0);
	assert_int_equal(gpu_stream_create(device, NULL, &stream), 0);
	assert_int_equal(
		gpu_module_load_file(device, harness_cubin_path("loader_plain"), 0, &module), 0);
}

static void end(void)
{
	assert_int_equal(gpu_stream_wait(stream, TIMEOUT_NS), 0);
	assert_int_equal(gpu_device_close(device), 0);
}

static int launch(const char *name)
{
	struct gpu_launch_desc desc = { .size = sizeof(desc),
					.grid = { 2, 1, 1 },
					.block = { 1, 1, 1 } };
	struct gpu_kernel *kernel = NULL;

	assert_int_equal(gpu_module_find_kernel(module, name, &kernel), 0);
	return gpu_launch(stream, kernel, &desc);
}

void launch_allocates_nothing(void **state)
{
	start();
	assert_true(allocations > 0);
	allocations = 0;
	for (int i = 0; i < 2 * QUEUE_RING_ENTRIES; i++)
		assert_int_equal(launch("nothing"), 0);
	assert_int_equal(allocations, 0);
	end();
}

/* The conformance suite's rollover tests rely on this, but cannot observe it. */
void timeline_crosses_32_bits(void **state)
{
	start();
	assert_int_equal(launch("nothing"), 0);
	assert_true(stream->last_point < UINT32_MAX);
	for (int i = 0; i < 256; i++)
		assert_int_equal(launch("nothing"), 0);
	assert_true(stream->last_point > UINT32_MAX);
	end();
}

void copy_is_split_as_asked(void **state)
{
	uint64_t memory, first_point;

	setenv("LIBGPU_COPY_SPLIT_BYTES", "lots", 1);
	assert_int_equal(gpu_device_open(0, 0, &device), -EINVAL);
	assert_non_null(strstr(gpu_last_error(), "LIBGPU_COPY_SPLIT_BYTES"));
	setenv("LIBGPU_COPY_SPLIT_BYTES", "1024", 1);
	start();
	unsetenv("LIBGPU_COPY_SPLIT_BYTES");

	assert_int_equal(gpu_memory_alloc(device, MIB, 0, &memory), 0);
	first_point = stream->queue->last_point;
	assert_int_equal(gpu_copy(stream, memory, memory + 8 * KIB, 4 * KIB + 1), 0);
	assert_int_equal(stream->last_point - first_point, 5);
	end();
}
