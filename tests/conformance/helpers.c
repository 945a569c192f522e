/* SPDX-License-Identifier: MIT */
/* Short forms of the calls that most tests make. */
#include <time.h>

#include "conformance.h"

#define MIX_BLOCK_THREADS 128

uint64_t device_attribute(enum gpu_device_attribute key)
{
	uint64_t value = UINT64_MAX;

	assert_ok(gpu_device_get_attribute(fx.device, key, &value));
	return value;
}

uint64_t kernel_attribute(struct gpu_kernel *kernel, enum gpu_kernel_attribute key)
{
	uint64_t value = UINT64_MAX;

	assert_ok(gpu_kernel_get_attribute(kernel, key, &value));
	return value;
}

uint32_t per_sm(uint32_t amount)
{
	return amount * (uint32_t)device_attribute(GPU_DEVICE_SM_COUNT);
}

struct gpu_stream *new_stream(void)
{
	struct gpu_stream *stream;

	assert_ok(gpu_stream_create(fx.device, NULL, &stream));
	return stream;
}

struct gpu_event *new_event(uint32_t flags)
{
	struct gpu_event *event;

	assert_ok(gpu_event_create(fx.device, flags, &event));
	return event;
}

struct gpu_module *load_module(const char *name)
{
	struct gpu_module *module;

	assert_ok(gpu_module_load_file(fx.device, harness_cubin_path(name), 0, &module));
	return module;
}

struct gpu_kernel *kernel_of(struct gpu_module *module, const char *name)
{
	struct gpu_kernel *kernel;

	assert_ok(gpu_module_find_kernel(module, name, &kernel));
	return kernel;
}

void *scratch_random(size_t size_bytes)
{
	void *memory = scratch(size_bytes);

	random_fill(memory, size_bytes);
	return memory;
}

void *scratch_copy(const void *contents, size_t size_bytes)
{
	return memcpy(scratch(size_bytes), contents, size_bytes);
}

void *pinned(size_t size_bytes)
{
	void *memory;

	assert_ok(gpu_host_alloc(fx.device, size_bytes, 0, &memory));
	return memset(memory, POISON_BYTE, size_bytes);
}

uint64_t device_copy(const void *contents, size_t size_bytes)
{
	uint64_t address;

	assert_ok(gpu_memory_alloc(fx.device, size_bytes, 0, &address));
	assert_ok(gpu_copy_from_host(fx.stream, address, contents, size_bytes));
	finish(fx.stream);
	return address;
}

uint64_t device_poisoned(size_t size_bytes)
{
	return device_copy(scratch(size_bytes), size_bytes);
}

void *download(uint64_t address, size_t size_bytes)
{
	void *contents = scratch(size_bytes);

	assert_ok(gpu_copy_to_host(fx.stream, contents, address, size_bytes));
	return contents;
}

void launch_store_word(struct gpu_stream *stream, uint64_t dst, uint32_t value)
{
	launch(stream, find_kernel("basic", "store_word"), 1, 1, GPU_ARG(dst), GPU_ARG(value));
}

void launch_mix_value(struct gpu_stream *stream, uint64_t state, uint32_t value)
{
	launch(stream, find_kernel("basic", "mix_value"), 1, 1, GPU_ARG(state), GPU_ARG(value));
}

void launch_mix_words(struct gpu_stream *stream, uint64_t states, uint64_t values, uint32_t count)
{
	launch(stream, find_kernel("basic", "mix_words"), blocks_for(count, MIX_BLOCK_THREADS),
	       MIX_BLOCK_THREADS, GPU_ARG(states), GPU_ARG(values), GPU_ARG(count));
}

uint32_t queue_chain(struct gpu_stream *stream, uint64_t state, uint32_t before, uint32_t links)
{
	uint32_t after = before;

	for (uint32_t i = 0; i < links; i++) {
		uint32_t value = random_u32();

		launch_mix_value(stream, state, value);
		after = mix(after, value);
	}
	return after;
}

void mix_on_cpu(uint32_t *states, const uint32_t *values, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		states[i] = mix(states[i], values[i]);
}

void assert_device_works(void)
{
	uint32_t count = 1000;
	size_t size_bytes = count * sizeof(uint32_t);
	uint32_t *values = scratch_random(size_bytes), *expected = scratch(size_bytes);
	uint64_t states = device_poisoned(size_bytes);

	launch_mix_words(fx.stream, states, device_copy(values, size_bytes), count);
	mix_on_cpu(expected, values, count);
	assert_device_equal(states, expected, size_bytes);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

void sleep_ns(uint64_t duration_ns)
{
	struct timespec left = { (time_t)(duration_ns / SECOND_NS),
				 (long)(duration_ns % SECOND_NS) };

	while (nanosleep(&left, &left) && errno == EINTR)
		continue;
}

struct peer open_peer(void)
{
	struct peer peer;

	setenv("LIBGPU_MODEL_DEVICES", "2", 1);
	assert_ok(gpu_device_open(fx.on_model && !fx.in_guest, 0, &peer.device));
	unsetenv("LIBGPU_MODEL_DEVICES");
	assert_ok(gpu_device_set_option(peer.device, GPU_OPTION_STALL_TIMEOUT_NS, fx.timeout_ns));
	assert_ok(gpu_stream_create(peer.device, NULL, &peer.stream));
	return peer;
}
