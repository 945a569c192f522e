/* SPDX-License-Identifier: MIT */
/* Copies that the library must split. They are checked by samples: touching every byte is slow. */
#include <sys/mman.h>

#include "conformance.h"

#define SPLIT_VARIABLE "LIBGPU_COPY_SPLIT_BYTES"
#define LOWERED_SPLIT "1048576"
/* Four pieces and a byte: too long for 32 bits, at the split that the library uses by itself. */
#define LONG_BYTES (4 * split_bytes + 1)
/* Samples straddle each multiple of this, and so every place where the copy may be split. */
#define SAMPLE_STRIDE_BYTES (split_bytes / 16)
#define SAMPLES (LONG_BYTES / SAMPLE_STRIDE_BYTES + 1)
#define SAMPLE_BYTES 64
/* After the end, and never written. */
#define GUARD_BYTES (SAMPLE_BYTES / 2 - 1)
#define SPARE_BYTES GIB

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED false
#endif

static uint64_t split_bytes;

/* The number after @prefix on a line of a file, or UINT64_MAX. */
static uint64_t read_number(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	uint64_t number = UINT64_MAX;
	char line[256];

	if (!file)
		return number;
	while (number == UINT64_MAX && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, prefix, strlen(prefix)) && strpbrk(line, "0123456789"))
			number = strtoull(line + strlen(prefix), NULL, 10);
	}
	fclose(file);
	return number;
}

static void skip_without_memory(void)
{
	/* The model's VRAM is host memory too. */
	uint64_t host_bytes = (fx.on_model ? 2 : 1) * LONG_BYTES + SPARE_BYTES;
	uint64_t device_bytes = (fx.on_model ? 1 : 2) * LONG_BYTES + SPARE_BYTES;

	if (fx.in_guest)
		skip_because("a copy of 4 GiB does not fit in the guest");
	if (SANITIZED)
		skip_because("a copy of 4 GiB is too slow under a sanitizer");
	if (device_attribute(GPU_DEVICE_FREE_MEMORY_BYTES) < device_bytes)
		skip_because("a copy of 4 GiB needs %llu GiB of free device memory",
			     device_bytes / GIB);
	if (read_number("/proc/meminfo", "MemAvailable:") < host_bytes / KIB ||
	    read_number("/sys/fs/cgroup/memory.max", "") < host_bytes ||
	    read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "") < host_bytes)
		skip_because("a copy of 4 GiB needs %llu GiB of host memory", host_bytes / GIB);
}

static size_t sample_offset(size_t sample)
{
	return sample ? sample * SAMPLE_STRIDE_BYTES - SAMPLE_BYTES / 2 : 0;
}

static void check_long_fill(uint64_t device)
{
	uint64_t pattern = random_u64(), expected[SAMPLE_BYTES / sizeof(pattern)];
	size_t last = SAMPLES - 1, filled_bytes = SAMPLE_BYTES / 2 + sizeof(pattern);

	assert_ok(gpu_fill(fx.stream, device, &pattern, sizeof(pattern),
			   sample_offset(last) + filled_bytes));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		expected[i] = pattern;
	for (size_t i = 0; i < last; i++)
		assert_device_equal(device + sample_offset(i), expected, SAMPLE_BYTES);
	memset((uint8_t *)expected + filled_bytes, POISON_BYTE, SAMPLE_BYTES - filled_bytes);
	assert_device_equal(device + sample_offset(last), expected, SAMPLE_BYTES);
}

static void check_long_copy_within_device(uint64_t src, const uint8_t *samples)
{
	uint64_t dst;

	assert_ok(gpu_memory_alloc(fx.device, LONG_BYTES + GUARD_BYTES, 0, &dst));
	assert_ok(gpu_fill(fx.stream, dst + sample_offset(SAMPLES - 1), &(uint8_t){ 0 }, 1,
			   SAMPLE_BYTES));
	assert_ok(gpu_copy(fx.stream, dst, src, LONG_BYTES));
	for (size_t i = 0; i < SAMPLES; i++)
		assert_device_equal(dst + sample_offset(i), samples + i * SAMPLE_BYTES,
				    SAMPLE_BYTES);
}

static void check_long_copies(void)
{
	uint8_t(*samples)[SAMPLE_BYTES] = scratch_random(SAMPLES * SAMPLE_BYTES);
	uint8_t *guard = samples[SAMPLES - 1] + SAMPLE_BYTES - GUARD_BYTES, *host;
	uint8_t *poison = scratch(SAMPLE_BYTES);
	uint64_t device;

	host = scratch_pages(LONG_BYTES + GUARD_BYTES);
	/* Only a saving: huge pages are far quicker to fault in and to pin. */
	madvise(host, LONG_BYTES, MADV_HUGEPAGE);
	assert_ok(gpu_host_register(fx.device, host, LONG_BYTES + GUARD_BYTES, 0));
	assert_ok(gpu_memory_alloc(fx.device, LONG_BYTES + GUARD_BYTES, 0, &device));

	for (size_t i = 0; i < SAMPLES; i++) {
		memcpy(host + sample_offset(i), samples[i], SAMPLE_BYTES);
		assert_ok(gpu_copy_from_host(fx.stream, device + sample_offset(i), poison,
					     SAMPLE_BYTES));
	}
	assert_ok(gpu_copy_from_host(fx.stream, device, host, LONG_BYTES));
	finish(fx.stream);
	memset(guard, POISON_BYTE, GUARD_BYTES);
	for (size_t i = 0; i < SAMPLES; i++) {
		assert_device_equal(device + sample_offset(i), samples[i], SAMPLE_BYTES);
		memset(host + sample_offset(i), 0, SAMPLE_BYTES);
	}

	assert_ok(gpu_copy_to_host(fx.stream, host, device, LONG_BYTES));
	finish(fx.stream);
	memset(guard, 0, GUARD_BYTES);
	for (size_t i = 0; i < SAMPLES; i++)
		assert_bytes_equal(host + sample_offset(i), samples[i], SAMPLE_BYTES);

	/* In the same test, since getting the memory is most of the cost. */
	memset(host + LONG_BYTES, POISON_BYTE, GUARD_BYTES);
	check_long_fill(address_of(host));
	/* These take kernels, which the model runs at well under a gigabyte a second. */
	if (fx.on_model && split_bytes == GIB)
		return;
	check_long_copy_within_device(device, (uint8_t *)samples);
	check_long_fill(device);
}

static void long_copy_with_a_lowered_split(void)
{
	fixture_close();
	setenv(SPLIT_VARIABLE, LOWERED_SPLIT, 1);
	fixture_open();
	unsetenv(SPLIT_VARIABLE);
	split_bytes = strtoull(LOWERED_SPLIT, NULL, 10);
	check_long_copies();
}

static void long_copy_each_way_and_fill(void)
{
	split_bytes = GIB;
	skip_without_memory();
	check_long_copies();
}

static const struct test tests[] = {
	TEST(long_copy_with_a_lowered_split),
	TEST(long_copy_each_way_and_fill),
	{},
};

TOPIC(STAGE_HEAVY, tests);
