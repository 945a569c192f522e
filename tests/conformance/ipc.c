// SPDX-License-Identifier: MIT
/* Memory and events that two processes share. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance.h"

#define MANY_EVENTS 600
#define NOBODY 65534
#define STALE "freed|ended"

/* A child inherits these, or sends its own. */
static struct handles {
	struct gpu_ipc_handle memory;
	struct gpu_ipc_handle event;
} handles;
static size_t shared_bytes;
static int line; /* to the other process */

static pid_t start_partner(void (*body)(void))
{
	int ends[2];
	pid_t child;

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	line = ends[1];
	child = start_child(body);
	close(ends[1]);
	line = ends[0];
	return child;
}

static void tell(void)
{
	assert_int_equal(send(line, &handles, sizeof(handles), MSG_NOSIGNAL), sizeof(handles));
}

static void hear(void)
{
	assert_int_equal(recv(line, &handles, sizeof(handles), 0), sizeof(handles));
}

static void join_partner(pid_t child)
{
	assert_child_succeeds(child);
	close(line);
}

/* It stays a zombie, which must count as ended too. */
static void kill_partner(pid_t child)
{
	siginfo_t info;

	assert_int_equal(kill(child, SIGKILL), 0);
	assert_int_equal(waitid(P_PID, child, &info, WEXITED | WNOWAIT), 0);
	close(line);
}

static uint64_t export_memory(size_t size_bytes)
{
	uint64_t address = device_poisoned(size_bytes);

	assert_ok(gpu_ipc_export_memory(fx.device, address, &handles.memory));
	return address;
}

static uint64_t open_memory(void)
{
	uint64_t address = 0;

	assert_ok(gpu_ipc_open_memory(fx.device, &handles.memory, &address));
	return address;
}

static struct gpu_event *export_event(void)
{
	struct gpu_event *event = new_event(GPU_EVENT_SHARED);

	assert_ok(gpu_ipc_export_event(event, &handles.event));
	return event;
}

static struct gpu_event *open_event(void)
{
	struct gpu_event *event = NULL;

	assert_ok(gpu_ipc_open_event(fx.device, &handles.event, &event));
	return event;
}

static void mix_last_word(void)
{
	struct gpu_memory_info info = { .size = sizeof(info) };
	uint64_t address;

	fixture_open();
	address = open_memory();
	assert_int_equal(open_memory(), address);
	assert_ok(gpu_ipc_close_memory(fx.device, address));
	assert_ok(gpu_memory_get_info(fx.device, address, &info));
	assert_true(info.kind == GPU_MEMORY_IMPORTED && info.size_bytes == shared_bytes);
	assert_refused(gpu_fill(fx.stream, address, "", 1, shared_bytes + 1), -EINVAL,
		       "past the end");

	gate_open_later(gate_hold(fx.stream), PAUSE_NS);
	launch_mix_value(fx.stream, address + shared_bytes - 4, 9);
	assert_ok(gpu_ipc_close_memory(fx.device, address));
	finish(fx.stream);
	assert_refused(gpu_ipc_close_memory(fx.device, address), -EINVAL, "not the start");
}

static void ipc_memory_is_the_same_in_both(void)
{
	static const size_t sizes[] = { 4, 100 * KIB, 3 * MIB };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct gpu_ipc_handle again;
		uint64_t address;

		device_poisoned(4);
		shared_bytes = sizes[i];
		address = export_memory(shared_bytes);
		assert_ok(gpu_ipc_export_memory(fx.device, address, &again));
		assert_bytes_equal(&again, &handles.memory, sizeof(again));
		assert_child_succeeds(start_child(mix_last_word));
		assert_word(address + shared_bytes - 4, mix(POISON_WORD, 9));
	}
}

static void store_past_the_end(void)
{
	fixture_open();
	launch_store_word(fx.stream, open_memory() + shared_bytes, 1);
	assert_refused(gpu_stream_wait(fx.stream, fx.timeout_ns), -EIO,
		       "unmapped|not mapped|MMU|page fault");
}

/* Both lie in one chunk, and even in one of its large pages. */
static void ipc_importer_cannot_reach_a_neighbour(void)
{
	uint64_t address, neighbour;

	if (!fx.on_model)
		skip_because("tests of isolation run only on the model");
	address = export_memory(4);
	neighbour = device_poisoned(4);
	shared_bytes = neighbour - address;
	assert_in_range(shared_bytes, 4, 64 * KIB - 1);
	assert_child_succeeds(start_child(store_past_the_end));
	assert_word(neighbour, POISON_WORD);
}

static void ipc_importer_sees_no_later_allocation(void)
{
	uint64_t keeper = device_poisoned(4), address = export_memory(4), seen = open_memory();

	assert_ok(gpu_memory_free(fx.device, address));
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	for (uint32_t i = 0; i < 3; i++) {
		uint64_t later = device_copy(&i, sizeof(i));

		assert_word(seen, POISON_WORD);
		assert_ok(gpu_memory_free(fx.device, later));
	}
	assert_ok(gpu_memory_free(fx.device, keeper));
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	assert_ok(gpu_memory_trim(fx.device, 0));
	assert_int_equal(device_attribute(GPU_DEVICE_POOL_BYTES), 0);
	assert_word(seen, POISON_WORD);
}

static void ipc_importer_sees_no_later_large_allocation(void)
{
	uint64_t address = export_memory(2 * MIB), seen = open_memory();

	assert_ok(gpu_memory_free(fx.device, address));
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	device_copy(scratch_pages(2 * MIB), 2 * MIB);
	assert_word(seen, POISON_WORD);
}

struct writer {
	uint64_t words;
	atomic_uint count;
	atomic_bool must_stop;
};

static void *write_words(void *argument)
{
	struct writer *writer = argument;

	for (uint32_t i = 0; i < MIB / sizeof(i) && !writer->must_stop; i++) {
		if (gpu_copy_from_host(fx.stream, writer->words + i * sizeof(i), &i, sizeof(i)))
			break;
		writer->count++;
	}
	writer->must_stop = true;
	return NULL;
}

/* The model moves a chunk's contents into a file when it is first opened. */
static void ipc_open_loses_no_store_to_a_neighbour(void)
{
	struct writer writer = { device_poisoned(MIB) };
	const uint32_t *words;
	pthread_t thread;

	export_memory(4);
	assert_int_equal(pthread_create(&thread, NULL, write_words, &writer), 0);
	while (!writer.count && !writer.must_stop)
		sleep_ns(MILLISECOND_NS / 100);
	open_memory();
	writer.must_stop = true;
	pthread_join(thread, NULL);
	assert_true(writer.count);
	words = download(writer.words, writer.count * sizeof(*words));
	for (uint32_t i = 0; i < writer.count; i++)
		assert_int_equal(words[i], i);
}

static void ipc_takes_only_memory_with_its_own_pages(void)
{
	uint64_t address;
	int ret = 0;

	assert_ok(gpu_stream_alloc(fx.stream, 4, 0, &address));
	assert_refused(gpu_ipc_export_memory(fx.device, address, &handles.memory), -ENOTSUP,
		       "shares a page");
	for (int i = 0; i < 10000 && !ret; i++)
		ret = gpu_memory_alloc(fx.device, 4, 0, &address);
	assert_ok(ret);
	assert_in_range(device_attribute(GPU_DEVICE_POOL_BYTES), 0, 40 * MIB);
	assert_refused(gpu_ipc_export_memory(fx.device, address, &handles.memory), -ENOTSUP,
		       "shares a page");
	address = export_memory(4 * KIB);
	assert_refused(gpu_ipc_export_memory(fx.device, address + 256, &handles.memory), -EINVAL,
		       "not the start");
	assert_ok(gpu_stream_alloc(fx.stream, 4, GPU_MEMORY_SHAREABLE, &address));
	assert_ok(gpu_ipc_export_memory(fx.device, address, &handles.memory));
	assert_refused(gpu_ipc_export_memory(fx.device, open_memory(), &handles.memory), -EINVAL,
		       "own allocation");
	assert_refused(gpu_ipc_export_memory(fx.device, address_of(pinned(4)), &handles.memory),
		       -EINVAL, "own allocation");
}

static void ipc_refuses_stale_and_made_up_handles(void)
{
	uint64_t address = export_memory(2 * MIB), opened;
	struct gpu_event *event = export_event(), *other;

	for (size_t i = 0; i < ARRAY_SIZE(handles.memory.words); i++) {
		struct gpu_ipc_handle wrong = handles.memory;

		wrong.words[i] ^= 1;
		assert_refused(gpu_ipc_open_memory(fx.device, &wrong, &opened),
			       i ? -ENOENT : -EINVAL, "IPC handle");
	}
	assert_refused(gpu_ipc_open_memory(fx.device, &handles.event, &opened), -EINVAL,
		       "of memory");
	assert_refused(gpu_ipc_open_event(fx.device, &handles.memory, &other), -EINVAL,
		       "of an event");
	assert_refused(gpu_ipc_export_event(new_event(0), &handles.event), -EINVAL, "to be shared");
	assert_refused(gpu_event_create(fx.device, GPU_EVENT_SHARED | GPU_EVENT_TIMING, &other),
		       -EINVAL, "timing");

	assert_ok(gpu_memory_free(fx.device, address));
	assert_ok(gpu_event_destroy(event));
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	assert_ok(gpu_memory_alloc(fx.device, 2 * MIB, 0, &address));
	assert_refused(gpu_ipc_open_memory(fx.device, &handles.memory, &opened), -ENOENT, STALE);
	assert_refused(gpu_ipc_open_event(fx.device, &handles.event, &other), -ENOENT, STALE);
	export_memory(4);
	fixture_reopen();
	assert_refused(gpu_ipc_open_memory(fx.device, &handles.memory, &opened), -ENOENT, STALE);
}

static void export_and_change_user(void)
{
	fixture_open();
	export_memory(4);
	assert_int_equal(seteuid(NOBODY), 0);
	tell();
	hear();
}

static void change_user_and_open(void)
{
	uint64_t address;

	fixture_open();
	assert_int_equal(seteuid(NOBODY), 0);
	assert_refused(gpu_ipc_open_memory(fx.device, &handles.memory, &address), -EACCES,
		       "another user");
}

static void ipc_is_for_one_user(void)
{
	uint64_t address;
	pid_t child;

	if (geteuid())
		skip_because("only root can become another user");
	export_memory(4);
	assert_child_succeeds(start_child(change_user_and_open));

	/* This exporter listened as root, so it is its own check that refuses. */
	child = start_partner(export_and_change_user);
	hear();
	assert_refused(gpu_ipc_open_memory(fx.device, &handles.memory, &address), -ENOENT, STALE);
	tell();
	join_partner(child);
}

/* A callback holds a stream with no load on the GPU, which the other process needs. */
static void hear_in_stream(void *context, int status)
{
	(void)!recv(line, &(struct handles){ 0 }, sizeof(handles), 0);
}

static void mix_when_told(uint64_t address, struct gpu_event *event, uint32_t value)
{
	assert_ok(gpu_stream_callback(fx.stream, hear_in_stream, NULL));
	launch_mix_value(fx.stream, address, value);
	assert_ok(gpu_event_record(event, fx.stream));
	tell();
}

static void mix_after_partner(uint64_t address, struct gpu_event *event, uint32_t value)
{
	hear();
	assert_refused(gpu_event_wait(event, 0), -ETIMEDOUT, TIMED_OUT);
	assert_ok(gpu_stream_wait_event(fx.stream, event));
	launch_mix_value(fx.stream, address, value);
	assert_held(fx.stream);
	tell();
	assert_ok(gpu_event_wait(event, fx.timeout_ns));
	finish(fx.stream);
}

static void take_turns(void)
{
	struct gpu_event *event;
	uint64_t address;

	fixture_open();
	address = open_memory();
	event = open_event();
	mix_after_partner(address, event, 2);
	mix_when_told(address, event, 3);
	finish(fx.stream);
}

static void ipc_event_orders_both_ways(void)
{
	struct gpu_event *event = export_event();
	uint64_t address = export_memory(4);
	pid_t child = start_partner(take_turns);

	assert_ok(gpu_event_wait(event, 0));
	mix_when_told(address, event, 1);
	finish(fx.stream);
	mix_after_partner(address, event, 4);
	join_partner(child);
	assert_word(address, mix(mix(mix(mix(POISON_WORD, 1), 2), 3), 4));
}

static void ipc_event_takes_many_records(void)
{
	struct gpu_event *event = export_event(), *opened = open_event();
	struct gpu_stream *streams[] = { fx.stream, new_stream() };
	uint32_t expected = POISON_WORD;
	uint64_t state = device_poisoned(4);

	for (uint32_t i = 0; i < 300; i++) {
		assert_ok(gpu_stream_wait_event(streams[i % 2], i % 3 ? event : opened));
		launch_mix_value(streams[i % 2], state, i);
		assert_ok(gpu_event_record(i % 5 ? opened : event, streams[i % 2]));
		expected = mix(expected, i);
	}
	assert_ok(gpu_event_destroy(event));
	assert_ok(gpu_event_wait(opened, fx.timeout_ns));
	assert_word(state, expected);
}

/* Another device stands for another process: its waits finish none of this one's records. */
static void ipc_record_is_reached_once_a_wait_returns(void)
{
	struct gpu_event *event = export_event(), *opened;
	uint64_t word = device_poisoned(4);
	struct peer peer = open_peer();

	assert_ok(gpu_ipc_open_event(peer.device, &handles.event, &opened));
	for (uint32_t i = 0; i < 100; i++) {
		launch_store_word(fx.stream, word, i);
		assert_ok(gpu_event_record(event, fx.stream));
		if (i % 2)
			finish(fx.stream);
		else
			assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
		assert_ok(gpu_event_wait(opened, 0));
	}
	assert_ok(gpu_device_close(peer.device));
}

static void never_finish(uint64_t address, struct gpu_event *event)
{
	launch_store_word(fx.stream, address, 1);
	finish(fx.stream);
	mix_when_told(address, event, 0);
	pause();
}

static void export_and_hang(void)
{
	fixture_open();
	never_finish(export_memory(4), export_event());
}

static void open_and_hang(void)
{
	fixture_open();
	never_finish(open_memory(), open_event());
}

static void check_survives(pid_t child, uint64_t address, struct gpu_event *event)
{
	assert_ok(gpu_stream_wait_event(fx.stream, event));
	launch_mix_value(fx.stream, address, 2);
	assert_held(fx.stream);
	kill_partner(child);
	assert_ok(gpu_event_wait(event, fx.timeout_ns));
	assert_word(address, mix(1, 2));
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static void ipc_importer_survives_the_exporter(void)
{
	pid_t child = start_partner(export_and_hang);
	uint64_t address;

	hear();
	address = open_memory();
	check_survives(child, address, open_event());
	assert_ok(gpu_ipc_close_memory(fx.device, address));
	assert_refused(gpu_ipc_open_memory(fx.device, &handles.memory, &address), -ENOENT, "ended");
}

static void ipc_exporter_survives_the_importer(void)
{
	struct gpu_event *event = export_event();
	uint64_t address = export_memory(4);
	pid_t child = start_partner(open_and_hang);

	hear();
	check_survives(child, address, event);
}

static void ipc_wait_does_not_keep_a_device_open(void)
{
	pid_t child = start_partner(export_and_hang);
	uint64_t address;

	hear();
	address = open_memory();
	assert_ok(gpu_stream_wait_event(fx.stream, open_event()));
	launch_store_word(fx.stream, address, 2);
	assert_held(fx.stream);
	fixture_drop_device();
	fixture_open();
	assert_word(open_memory(), 1);
	kill_partner(child);
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static void export_events_when_told(void)
{
	struct gpu_event *event;

	fixture_open();
	export_event();
	tell();
	event = export_event();
	tell();
	hear();
	assert_ok(gpu_event_destroy(event));
	tell();
	/* More than an importer maps at once. */
	for (int i = 0; i < MANY_EVENTS; i++) {
		hear();
		export_event();
		tell();
	}
	hear();
}

/* An importer opens all but the first of a process's events without asking it. */
static void ipc_later_events_are_checked_too(void)
{
	pid_t child = start_partner(export_events_when_told);
	struct gpu_event *event;

	hear();
	assert_ok(gpu_event_destroy(open_event()));
	hear();
	open_event();
	for (size_t i = 1; i < ARRAY_SIZE(handles.event.words); i++) {
		struct gpu_ipc_handle wrong = handles.event;

		wrong.words[i] ^= 4 * KIB;
		assert_refused(gpu_ipc_open_event(fx.device, &wrong, &event), -ENOENT,
			       "IPC handle");
	}
	tell();
	hear();
	assert_refused(gpu_ipc_open_event(fx.device, &handles.event, &event), -ENOENT, STALE);
	for (int i = 0; i < MANY_EVENTS; i++) {
		tell();
		hear();
		event = open_event();
		assert_ok(gpu_event_wait(event, 0));
		assert_ok(gpu_event_destroy(event));
	}
	kill_partner(child);
	assert_refused(gpu_ipc_open_event(fx.device, &handles.event, &event), -ENOENT, "has ended");
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static const struct test tests[] = {
	TEST(ipc_memory_is_the_same_in_both),
	TEST(ipc_open_loses_no_store_to_a_neighbour),
	TEST(ipc_takes_only_memory_with_its_own_pages),
	TEST(ipc_importer_sees_no_later_allocation),
	TEST(ipc_importer_sees_no_later_large_allocation),
	TEST(ipc_refuses_stale_and_made_up_handles),
	TEST(ipc_is_for_one_user),
	TEST(ipc_event_orders_both_ways),
	TEST(ipc_event_takes_many_records),
	TEST(ipc_record_is_reached_once_a_wait_returns),
	TEST(ipc_later_events_are_checked_too),
	TEST(ipc_importer_survives_the_exporter),
	TEST(ipc_exporter_survives_the_importer),
	TEST(ipc_wait_does_not_keep_a_device_open),
	TEST(ipc_importer_cannot_reach_a_neighbour),
	{},
};

TOPIC(STAGE_IN_FLIGHT, tests);
