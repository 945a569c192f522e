/* SPDX-License-Identifier: MIT */
/* Every open device reaches pinned memory, whichever pinned it. */
#include <pthread.h>

#include "conformance.h"

#define RANGE_BYTES (9 * KIB)
#define THREADS 3
#define ROUNDS 10

static uint32_t *allocate_on(struct gpu_device *device)
{
	void *pointer;

	assert_ok(gpu_host_alloc(device, RANGE_BYTES, 0, &pointer));
	return pointer;
}

static uint32_t *register_on(struct gpu_device *device)
{
	/* Scratch memory would not outlast the fixture. */
	static uint32_t ranges[2][RANGE_BYTES / sizeof(uint32_t)], turn;
	uint32_t *words = ranges[turn++ % 2];

	assert_ok(gpu_host_register(device, words, RANGE_BYTES, 0));
	return words;
}

/* The fixture's device copies from the memory in stream order, and its kernels write it. */
static void check_reached(uint32_t *words)
{
	uint32_t *last = words + RANGE_BYTES / sizeof(*words) - 1;
	uint64_t copy = device_poisoned(RANGE_BYTES);
	struct gate *gate = gate_hold(fx.stream);
	void *expected;

	memset(words, 0, RANGE_BYTES);
	assert_ok(gpu_copy_from_host(fx.stream, copy, words, RANGE_BYTES));
	launch_store_word(fx.stream, address_of(last), 42);
	random_fill(words, RANGE_BYTES);
	expected = scratch_copy(words, RANGE_BYTES);
	gate_open(gate);
	assert_device_equal(copy, expected, RANGE_BYTES);
	assert_int_equal(*last, 42);
}

static void assert_not_pinned(const void *pointer)
{
	struct gpu_memory_info info = { .size = sizeof(info) };

	assert_refused(gpu_memory_get_info(fx.device, address_of(pointer), &info), -ENOENT,
		       "no allocation");
}

static void check_devices_before_and_after(uint32_t *(*pin)(struct gpu_device *device))
{
	struct peer peer = open_peer();
	uint32_t *words = pin(peer.device);

	check_reached(words);
	fixture_reopen();
	check_reached(words);
	assert_ok(gpu_device_close(peer.device));
	assert_not_pinned(words);
}

static void pinned_allocation_is_for_all_devices(void)
{
	check_devices_before_and_after(allocate_on);
}

static void pinned_registration_is_for_all_devices(void)
{
	check_devices_before_and_after(register_on);
}

static void pinned_pages_outlast_the_work_of_all_devices(void)
{
	struct peer peer = open_peer();
	uint32_t *freed = allocate_on(peer.device), *abandoned = allocate_on(peer.device);
	uint64_t copy = device_poisoned(8);
	struct gate *gate = gate_hold(fx.stream);

	*freed = 1;
	*abandoned = 2;
	assert_ok(gpu_copy_from_host(fx.stream, copy, freed, 4));
	assert_ok(gpu_copy_from_host(fx.stream, copy + 4, abandoned, 4));
	assert_refused(gpu_host_free(fx.device, freed), -EINVAL, "this device");
	assert_ok(gpu_host_free(peer.device, freed));
	assert_not_pinned(freed);
	/* On a card, closing may wait for the other handle's kernel. */
	gate_open_later(gate, 5 * PAUSE_NS);
	assert_ok(gpu_device_close(peer.device));
	assert_device_equal(copy, ((uint32_t[]){ 1, 2 }), 8);
}

static void pinned_unregister_waits_for_all_devices(void)
{
	struct peer peer = open_peer();
	uint32_t *words = register_on(peer.device), *abandoned = register_on(peer.device);
	struct gate *gate = gate_hold(fx.stream);

	launch_store_word(fx.stream, address_of(words), 1);
	assert_ok(gpu_device_set_option(peer.device, GPU_OPTION_STALL_TIMEOUT_NS, PAUSE_NS));
	assert_refused(gpu_host_unregister(peer.device, words), -ETIMEDOUT, TIMED_OUT);
	assert_ok(gpu_device_set_option(peer.device, GPU_OPTION_STALL_TIMEOUT_NS, fx.timeout_ns));
	gate_open_later(gate, PAUSE_NS);
	assert_ok(gpu_host_unregister(peer.device, words));
	assert_int_equal(*words, 1);
	assert_not_pinned(words);

	gate = gate_hold(fx.stream);
	launch_store_word(fx.stream, address_of(abandoned), 2);
	gate_open_later(gate, PAUSE_NS);
	assert_ok(gpu_device_close(peer.device));
	assert_int_equal(*abandoned, 2);
}

static void pinned_until_the_last_device_releases_it(void)
{
	struct peer peer = open_peer();
	uint32_t *ranges[] = { register_on(peer.device), allocate_on(peer.device) };

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		assert_refused(gpu_host_unregister(fx.device, ranges[i]), -EINVAL, "this device");
		assert_refused(gpu_host_register(fx.device, ranges[i] + 1, 4, 0), -EEXIST,
			       "already");
		assert_ok(gpu_host_register(fx.device, ranges[i], RANGE_BYTES, 0));
		assert_refused(gpu_host_register(fx.device, ranges[i], RANGE_BYTES, 0), -EEXIST,
			       "already");
	}
	assert_ok(gpu_device_close(peer.device));
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		check_reached(ranges[i]);
		assert_ok(gpu_host_unregister(fx.device, ranges[i]));
		assert_not_pinned(ranges[i]);
	}
}

static void *pin_often(void *ret_out)
{
	int *ret = ret_out;

	for (int i = 0; i < ROUNDS && !*ret; i++) {
		struct gpu_device *device = NULL;
		void *pointer;

		*ret = gpu_device_open(0, 0, &device);
		*ret = *ret ?: gpu_host_alloc(device, RANGE_BYTES, 0, &pointer);
		*ret = *ret ?: gpu_host_register(device, ret, sizeof(*ret), 0);
		if (!*ret && i % 2)
			*ret = gpu_host_free(device, pointer) ?: gpu_host_unregister(device, ret);
		gpu_device_close(device);
	}
	return NULL;
}

static void pinned_while_devices_open_and_close(void)
{
	int *results = scratch_pages(THREADS * sizeof(*results));
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, pin_often, &results[i]), 0);
	assert_device_works();
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		assert_ok(results[i]);
	}
}

static void pinned_or_device_pointers_that_are_gone_are_refused(void)
{
	struct peer peer = open_peer();
	uint64_t here = device_poisoned(4), there;
	uint32_t *freed = allocate_on(fx.device), word;

	assert_ok(gpu_memory_alloc(peer.device, 4, 0, &there));
	assert_ok(gpu_host_check(freed));
	assert_ok(gpu_host_check(&word));
	assert_refused(gpu_copy_to_host(fx.stream, (void *)(uintptr_t)there, here, 4), -EINVAL,
		       "device address");
	assert_ok(gpu_host_free(fx.device, freed));
	assert_ok(gpu_device_wait(peer.device, fx.timeout_ns));
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	assert_refused(gpu_copy_from_host(fx.stream, here, freed, 4), -EINVAL, "freed");
	assert_ok(gpu_device_close(peer.device));
	assert_refused(gpu_host_check((void *)(uintptr_t)there), -EINVAL, "freed");
}

static const struct test tests[] = {
	TEST(pinned_allocation_is_for_all_devices),
	TEST(pinned_registration_is_for_all_devices),
	TEST(pinned_pages_outlast_the_work_of_all_devices),
	TEST(pinned_unregister_waits_for_all_devices),
	TEST(pinned_until_the_last_device_releases_it),
	TEST(pinned_while_devices_open_and_close),
	TEST(pinned_or_device_pointers_that_are_gone_are_refused),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
