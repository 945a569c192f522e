/* SPDX-License-Identifier: MIT */
/* Several devices: choosing them, and copies between them. */
#include <pthread.h>

#include "conformance.h"

#define VISIBLE "LIBGPU_VISIBLE_DEVICES"
#define EXCHANGES 20

static uint64_t peer_poisoned(const struct peer *peer, size_t size_bytes)
{
	uint64_t address;

	assert_ok(gpu_memory_alloc(peer->device, size_bytes, 0, &address));
	assert_ok(gpu_fill(peer->stream, address, &(uint8_t){ POISON_BYTE }, 1, size_bytes));
	return address;
}

static void copy_there_and_back(const struct peer *peer, size_t size)
{
	char *data = scratch_random(size), *expected = scratch(size + 8);
	uint64_t src = device_copy(data, size), back = device_poisoned(size + 8);
	uint64_t there = peer_poisoned(peer, size + 8);

	assert_ok(gpu_copy_peer(peer->stream, there + 3, fx.stream, src, size));
	assert_ok(gpu_copy_peer(fx.stream, back, peer->stream, there, size + 8));
	memcpy(expected + 3, data, size);
	assert_device_equal(back, expected, size + 8);
}

static void peer_copy_there_and_back(void)
{
	/* The last two grow the staging buffers, and the last needs each more than once. */
	static const size_t sizes[] = { 1, 4099, MIB + 5, MAX_STAGED_BYTES + 77 };
	struct peer peer = open_peer();

	for (size_t i = 0; i < ARRAY_SIZE(sizes) - fx.in_guest; i++)
		copy_there_and_back(&peer, sizes[i]);
	assert_ok(gpu_device_close(peer.device));
}

/* The fixture's stream is held, and has a store to the word before the copy and one after it. */
static void check_order(const struct peer *peer, bool is_source, size_t size)
{
	uint64_t word = device_poisoned(size), seen = device_poisoned(8), other;
	uint32_t received = 0;

	other = peer_poisoned(peer, size);
	assert_ok(gpu_fill(peer->stream, other, &(uint32_t){ 7 }, 4, 4));
	finish(peer->stream);
	gate_open_later(gate_hold(fx.stream), PAUSE_NS);
	launch_store_word(fx.stream, word, 1);
	assert_ok(gpu_copy(fx.stream, seen, word, 4));
	if (is_source) {
		assert_ok(gpu_copy_peer(peer->stream, other, fx.stream, word, size));
		launch_store_word(fx.stream, word, 2);
	} else {
		assert_ok(gpu_copy_peer(fx.stream, word, peer->stream, other, size));
		assert_ok(gpu_fill(peer->stream, other, &(uint32_t){ 8 }, 4, 4));
	}
	assert_ok(gpu_copy(fx.stream, seen + 4, word, 4));
	assert_ok(gpu_copy_to_host(peer->stream, &received, other, 4));
	assert_int_equal(received, is_source ? 1 : 8);
	assert_device_equal(seen, ((uint32_t[]){ 1, is_source ? 2 : 7 }), 8);
}

/* The second allocation may have the first one's addresses, but not its memory. */
static void check_loan_ends(const struct peer *peer)
{
	for (uint32_t value = 1; value <= 2; value++) {
		uint64_t src = device_poisoned(2 * MIB), there = peer_poisoned(peer, 2 * MIB);
		uint32_t received = 0;

		launch_store_word(fx.stream, src, value);
		assert_ok(gpu_copy_peer(peer->stream, there, fx.stream, src, 2 * MIB));
		assert_ok(gpu_copy_to_host(peer->stream, &received, there, 4));
		assert_int_equal(received, value);
		assert_ok(gpu_memory_free(peer->device, there));
		assert_ok(gpu_device_wait(peer->device, fx.timeout_ns));
		assert_ok(gpu_memory_trim(peer->device, 0));
	}
}

static void peer_copy_keeps_both_orders(void)
{
	struct peer peer = open_peer();

	check_order(&peer, true, 4);
	check_order(&peer, false, 4);
	assert_ok(gpu_device_close(peer.device));

	/* Within a card, a large copy is not staged. */
	assert_ok(gpu_device_open(0, 0, &peer.device));
	assert_ok(gpu_stream_create(peer.device, NULL, &peer.stream));
	check_order(&peer, true, MIB);
	check_order(&peer, false, MIB);
	copy_there_and_back(&peer, 3 * MIB + 5);
	check_loan_ends(&peer);
	assert_ok(gpu_device_close(peer.device));
}

static void peer_copy_within_a_device(void)
{
	struct peer peer = { fx.device, new_stream() };

	check_order(&peer, true, 4);
	check_order(&peer, false, 4);
}

static void peer_copy_outlives_its_source(void)
{
	struct peer peer = open_peer();
	uint64_t src = peer_poisoned(&peer, 4), dst = device_copy(&(uint32_t){ 0 }, 4);

	finish(peer.stream);
	gate_open_later(gate_hold(fx.stream), 5 * PAUSE_NS);
	assert_ok(gpu_copy_peer(fx.stream, dst, peer.stream, src, 4));
	assert_ok(gpu_device_close(peer.device));
	assert_device_equal(dst, &(uint32_t){ POISON_WORD }, 4);
}

struct sender {
	struct gpu_stream *dst_stream, *src_stream;
	uint64_t dst, src;
	int ret;
};

static void *send_often(void *argument)
{
	struct sender *sender = argument;

	for (uint64_t i = 0; i < EXCHANGES && !sender->ret; i++)
		sender->ret = gpu_copy_peer(sender->dst_stream, sender->dst + i, sender->src_stream,
					    sender->src + i, 1);
	if (!sender->ret)
		sender->ret = gpu_stream_wait(sender->dst_stream, fx.timeout_ns);
	return NULL;
}

/* Shared streams use the same staging buffers, which the two directions need in opposite roles. */
static void peer_copies_cross(void)
{
	struct gpu_stream_desc shared = { sizeof(shared), GPU_STREAM_SHARED };
	char *data = scratch_random(EXCHANGES), *received = scratch(EXCHANGES);
	struct peer peer = open_peer();
	struct sender out = { peer.stream, fx.stream, peer_poisoned(&peer, EXCHANGES),
			      device_copy(data, EXCHANGES) };
	struct sender in = { .dst = device_poisoned(EXCHANGES),
			     .src = peer_poisoned(&peer, EXCHANGES) };
	pthread_t thread;

	assert_ok(gpu_copy_from_host(peer.stream, in.src, data, EXCHANGES));
	finish(peer.stream);
	assert_ok(gpu_stream_create(fx.device, &shared, &in.dst_stream));
	assert_ok(gpu_stream_create(peer.device, &shared, &in.src_stream));
	assert_int_equal(pthread_create(&thread, NULL, send_often, &in), 0);
	send_often(&out);
	pthread_join(thread, NULL);
	assert_ok(out.ret);
	assert_ok(in.ret);
	assert_ok(gpu_copy_to_host(peer.stream, received, out.dst, EXCHANGES));
	assert_memory_equal(received, data, EXCHANGES);
	assert_device_equal(in.dst, data, EXCHANGES);
	assert_ok(gpu_device_close(peer.device));
}

static void peer_copy_refusals(void)
{
	struct peer peer = open_peer();
	uint64_t here = device_poisoned(64), there = peer_poisoned(&peer, 64);

	assert_ok(gpu_copy_peer(peer.stream, 0, fx.stream, 0, 0));
	assert_refused(gpu_copy_peer(NULL, there, fx.stream, here, 4), -EINVAL, "dst_stream");
	assert_refused(gpu_copy_peer(peer.stream, there, NULL, here, 4), -EINVAL, "src_stream");
	assert_refused(gpu_copy_peer(peer.stream, here, fx.stream, here, 4), -EINVAL, "dst:");
	assert_refused(gpu_copy_peer(peer.stream, there, fx.stream, there, 4), -EINVAL, "src:");
	assert_refused(gpu_copy_peer(peer.stream, there, fx.stream, here + 1, 64), -EINVAL, "past");
	assert_refused(gpu_copy_peer(fx.stream, here + 1, fx.stream, here, 4), -EINVAL, "overlap");
	assert_refused(gpu_copy(fx.stream, there, here, 4), -EINVAL, "no allocation");

	assert_ok(gpu_stream_begin_capture(fx.stream, 0));
	assert_refused(gpu_copy_peer(peer.stream, there, fx.stream, here, 4), -EBUSY, "captured");
	assert_refused(gpu_copy_peer(fx.stream, here, peer.stream, there, 4), -EBUSY, "captured");
	assert_ok(gpu_stream_end_capture(fx.stream, NULL));
	assert_ok(gpu_device_close(peer.device));
}

static void peer_fault_spares_the_other(void)
{
	struct peer peer = open_peer();
	uint64_t here = device_poisoned(4), there = peer_poisoned(&peer, 4);
	uint32_t condition = 1, word = 0;

	finish(peer.stream);
	launch(fx.stream, find_kernel("basic", "trap_if"), 1, 1, GPU_ARG(condition));
	assert_refused(gpu_copy_peer(peer.stream, there, fx.stream, here, 4), -EIO, "fault");
	assert_refused(gpu_copy_peer(fx.stream, here, peer.stream, there, 4), -EIO, "fault");
	assert_ok(gpu_copy_to_host(peer.stream, &word, there, 4));
	assert_int_equal(word, POISON_WORD);
	assert_ok(gpu_device_close(peer.device));
	fixture_drop_device();
}

static void assert_visible(const char *list, const struct gpu_device_info *expected, uint32_t count)
{
	struct gpu_device_info info = { .size = sizeof(info) };
	uint32_t found;

	setenv(VISIBLE, list, 1);
	assert_ok(gpu_device_count(&found));
	assert_int_equal(found, count);
	for (uint32_t i = 0; i < count; i++) {
		assert_ok(gpu_device_get_info(i, &info));
		assert_memory_equal(&info, &expected[i], sizeof(info));
	}
	assert_refused(gpu_device_get_info(count, &info), -ENODEV, "device");
}

static void assert_list_refused(const char *list, int error, const char *words)
{
	struct gpu_device *device;
	uint32_t count = 1;

	setenv(VISIBLE, list, 1);
	assert_refused(gpu_device_count(&count), error, words);
	assert_int_equal(count, 0);
	assert_refused(gpu_device_open(0, 0, &device), error, VISIBLE);
}

static void choose_devices(void)
{
	static const char *const malformed[] = { ",",	 "0,",	"-1",	    " 0",
						 "0 1",	 "0x0", "GPU-1234", "00:00",
						 "0:0.", "0.0", "0:0:0:0.0" };
	struct gpu_device_info reversed[2] = { { sizeof(*reversed) }, { sizeof(*reversed) } };
	char list[64];
	uint32_t count;

	unsetenv(VISIBLE);
	setenv("LIBGPU_MODEL_DEVICES", "3", 1);
	assert_ok(gpu_device_count(&count));
	assert_ok(gpu_device_get_info(count - 1, &reversed[0]));
	assert_ok(gpu_device_get_info(0, &reversed[1]));
	assert_visible("0", &reversed[1], 1);
	snprintf(list, sizeof(list), "%08x:%02X:%02x.%x", reversed->pci_domain, reversed->pci_bus,
		 reversed->pci_slot, reversed->pci_function);
	assert_visible(list, reversed, 1);
	if (!reversed->pci_domain)
		assert_visible(strchr(list, ':') + 1, reversed, 1);
	if (count > 1) {
		assert_memory_not_equal(&reversed[0], &reversed[1], sizeof(*reversed));
		snprintf(list, sizeof(list), "%u,0", count - 1);
		assert_visible(list, reversed, 2);
	}

	assert_list_refused("", -ENODEV, "empty");
	assert_list_refused("0,0", -EINVAL, "twice");
	assert_list_refused("0,32", -ENODEV, "has 32,");
	assert_list_refused("18446744073709551616", -ENODEV, "no such device");
	assert_list_refused("ffff:ff:1f.7", -ENODEV, "ffff:ff:1f.7");
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_list_refused(malformed[i], -EINVAL, "neither a number");
}

static void peer_visible_devices(void)
{
	fixture_drop_device();
	assert_child_succeeds(start_child(choose_devices));
}

static const struct test tests[] = {
	TEST(peer_visible_devices),
	TEST(peer_copy_there_and_back),
	TEST(peer_copy_keeps_both_orders),
	TEST(peer_copy_within_a_device),
	TEST(peer_copy_outlives_its_source),
	TEST(peer_copies_cross),
	TEST(peer_copy_refusals),
	DISRUPTIVE_TEST(peer_fault_spares_the_other),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
