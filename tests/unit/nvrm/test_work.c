// SPDX-License-Identifier: MIT
/* Running work on the model through the backend: launches, waits and faults. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/kernels.h"
#include "backend/nvrm/os.h"
#include "unit/backend/remap.h"
#include "unit/nvrm/fixture.h"

/* libgpu has a macro of this name too. */
#undef fail
#include "core/device/device.h"

#define STREAMS 18
#define LONG_WAIT_NS (300 * NSEC_PER_MSEC)
#define SHORT_WAIT_NS (30 * NSEC_PER_MSEC)

static void *pinned(size_t size_bytes)
{
	void *pointer;

	assert_ok(gpu_host_alloc(fixture.device, size_bytes, 0, &pointer));
	return pointer;
}

/* Blocks the stream until the gate is opened, or for @limit_ns. */
static struct gate *hold(struct gpu_stream *stream, uint64_t limit_ns)
{
	struct gate *gate = pinned(sizeof(*gate));
	uint64_t address = (uintptr_t)gate;
	const struct gpu_arg arg = GPU_ARG(address);

	*gate = (struct gate){ .limit_ns = limit_ns };
	assert_ok(launch(stream, "hold", 1, &arg, 1));
	return gate;
}

static void open_gate(struct gate *gate)
{
	__atomic_store_n(&gate->open, 1, __ATOMIC_RELEASE);
}

static void each_stream_copies_and_launches(void **state)
{
	setenv("LIBGPU_CHANNEL_COST_NS", "18446744073709551615", 1);
	fixture_open(0);
	unsetenv("LIBGPU_CHANNEL_COST_NS");
	assert_int_equal(fake_count_channels(), 1);
	assert_int_equal(fake_count_preempting_groups(), 1);
	for (int i = 0; i < STREAMS; i++)
		assert_stream_works(new_stream());
	assert_int_equal(fake_count_channels(), 1);
}

static void private_channels_are_limited(void **state)
{
	struct gpu_stream *streams[STREAMS];
	uint32_t *word;

	setenv("LIBGPU_CHANNEL_COST_NS", "0", 1);
	fixture_open(0);
	unsetenv("LIBGPU_CHANNEL_COST_NS");
	word = pinned(sizeof(*word));
	for (uint32_t i = 0; i < STREAMS; i++) {
		streams[i] = new_stream();
		assert_ok(launch_store(streams[i], (uintptr_t)word, i));
		assert_ok(gpu_stream_wait(streams[i], TIMEOUT_NS));
		assert_int_equal(*word, i);
	}
	assert_int_equal(fake_count_channels(), BACKEND_MAX_QUEUES);
	assert_int_equal(fake_count_preempting_groups(), 1);
}

static void each_doorbell_names_its_channel(void **state)
{
	struct gpu_stream *streams[3];
	uint32_t *words;

	fake.honours_tokens = true;
	setenv("LIBGPU_CHANNEL_COST_NS", "0", 1);
	fixture_open(0);
	unsetenv("LIBGPU_CHANNEL_COST_NS");
	words = pinned(2 * sizeof(*words));
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		streams[i] = new_stream();
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		uint32_t value = random_u32();

		assert_ok(launch_store(streams[i], (uintptr_t)&words[0], value));
		assert_ok(gpu_stream_wait(streams[i], TIMEOUT_NS));
		assert_ok(gpu_copy(streams[i], (uintptr_t)&words[1], (uintptr_t)&words[0],
				   sizeof(value)));
		assert_ok(gpu_stream_wait(streams[i], TIMEOUT_NS));
		assert_int_equal(words[1], value);
	}
}

static void streams_overlap_and_follow_events(void **state)
{
	struct gpu_stream *follower, *bystander;
	struct gpu_event *event;
	struct gate *gate;
	uint32_t *words;

	fixture_open(0);
	follower = new_stream();
	bystander = new_stream();
	words = pinned(2 * sizeof(*words));
	words[0] = words[1] = 0;
	assert_ok(gpu_event_create(fixture.device, 0, &event));

	gate = hold(fixture.stream, TIMEOUT_NS);
	assert_ok(launch_store(fixture.stream, (uintptr_t)&words[0], 0x600df00d));
	assert_ok(gpu_event_record(event, fixture.stream));
	assert_ok(gpu_stream_wait_event(follower, event));
	assert_ok(gpu_copy(follower, (uintptr_t)&words[1], (uintptr_t)&words[0], sizeof(*words)));
	assert_stream_works(bystander);
	assert_refused(gpu_stream_wait(follower, 0), -ETIMEDOUT, "timed out");

	open_gate(gate);
	assert_ok(gpu_stream_wait(follower, TIMEOUT_NS));
	assert_int_equal(words[1], 0x600df00d);
}

static void registered_memory_is_reached_in_place(void **state)
{
	static uint8_t source[3 * 4096 + 100];
	uint64_t memory;
	uint8_t *copy;

	fixture_open(0);
	copy = pinned(sizeof(source));
	random_fill(source, sizeof(source));
	assert_ok(gpu_host_register(fixture.device, source, sizeof(source), 0));
	assert_ok(gpu_memory_alloc(fixture.device, 4 * MIB, 0, &memory));
	assert_ok(gpu_copy(fixture.stream, memory + 3 * MIB, (uintptr_t)source, sizeof(source)));
	assert_ok(gpu_copy(fixture.stream, (uintptr_t)copy, memory + 3 * MIB, sizeof(source)));
	assert_ok(gpu_stream_wait(fixture.stream, TIMEOUT_NS));
	assert_ok(gpu_host_unregister(fixture.device, source));
	assert_bytes_equal(copy, source, sizeof(source));
}

static void a_wait_times_out(void **state)
{
	struct gate *gate;
	uint64_t start_ns;

	fixture_open(0);
	gate = hold(fixture.stream, TIMEOUT_NS);
	start_ns = clock_now_ns();
	assert_refused(gpu_stream_wait(fixture.stream, SHORT_WAIT_NS), -ETIMEDOUT, "timed out");
	assert_in_range(clock_now_ns() - start_ns, SHORT_WAIT_NS, TIMEOUT_NS / 2);
	open_gate(gate);
	assert_ok(gpu_stream_wait(fixture.stream, TIMEOUT_NS));
	assert_int_equal(gate->state, GATE_PASSED);

	/* Closing cancels this. */
	hold(fixture.stream, TIMEOUT_NS);
}

static uint64_t thread_cpu_ns(void)
{
	struct timespec used;

	assert_int_equal(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used), 0);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

static void a_long_wait_sleeps(void **state)
{
	uint64_t start_ns, start_cpu_ns;
	struct gate *gate;

	fixture_open(0);
	gate = hold(fixture.stream, LONG_WAIT_NS);
	start_ns = clock_now_ns();
	start_cpu_ns = thread_cpu_ns();
	assert_ok(gpu_stream_wait(fixture.stream, TIMEOUT_NS));
	assert_in_range(thread_cpu_ns() - start_cpu_ns, 0, LONG_WAIT_NS / 3);
	assert_in_range(clock_now_ns() - start_ns, 0, TIMEOUT_NS / 2);
	assert_int_equal(gate->state, GATE_GAVE_UP);
}

static void a_fault_ends_the_wait_and_sticks(void **state)
{
	/* Not pinned, so the GPU has nothing at its address. */
	static uint32_t stray;
	struct gpu_stream *faulting;
	uint64_t start_ns, memory;
	char address[32];

	snprintf(address, sizeof(address), "%#" PRIxPTR, (uintptr_t)&stray);
	fixture_open(0);
	faulting = new_stream();
	hold(fixture.stream, TIMEOUT_NS);
	/* By then the wait below, on another channel, is asleep. */
	hold(faulting, SHORT_WAIT_NS);
	assert_ok(launch_store(faulting, (uintptr_t)&stray, 1));

	start_ns = clock_now_ns();
	assert_refused(gpu_stream_wait(fixture.stream, TIMEOUT_NS), -EIO, "Xid 31");
	assert_in_range(clock_now_ns() - start_ns, 0, TIMEOUT_NS / 2);
	assert_error_says("unmapped");
	assert_error_says(address);
	assert_error_says(FAKE_FAULT_TYPE);
	/* Ask as a second waiter would, after the module has reported and cleared the details. */
	assert_refused(
		fixture.device->ops->status(fixture.device->backend, &(struct backend_fault){ 0 }),
		-EIO, address);

	assert_refused(gpu_stream_wait(faulting, 0), -EIO, address);
	assert_refused(gpu_device_wait(fixture.device, TIMEOUT_NS), -EIO, address);
	assert_refused(launch_store(fixture.stream, 0, 0), -EIO, address);
	assert_refused(gpu_memory_alloc(fixture.device, 1, 0, &memory), -EIO, address);
	fixture_close();
	fixture_open(0);
	assert_stream_works(fixture.stream);
}

static void each_xid_has_its_cause(void **state)
{
	static const struct {
		uint32_t xid;
		const char *words;
	} cases[] = {
		{ 13, "(Xid 13): a kernel raised an exception" },
		{ 31, "(Xid 31): an access to an unmapped address" }, /* with no details kept */
		{ 79, "(Xid 79): the GPU fell off the bus" },
		{ 999, "(Xid 999): see the kernel log" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		fixture_open(0);
		hold(fixture.stream, TIMEOUT_NS);
		fake_raise_xid(cases[i].xid);
		assert_refused(gpu_stream_wait(fixture.stream, TIMEOUT_NS), -EIO, cases[i].words);
		fixture_close();
	}
}

/* Values read from an H100 after a misaligned store. */
static const struct fake_sm_error misaligned = {
	.sm = 124,
	.warp_status = 0x500000f,
	.address = 0x7ebe84820001,
	.pc = 0x7ebe84800140,
};

static struct backend_fault raise_exception(const char *words)
{
	struct backend_fault fault;
	unsigned int resources = fake_count_resources();

	fake_raise_xid(13);
	assert_refused(fixture.device->ops->status(fixture.device->backend, &fault), -EIO, words);
	assert_int_equal(fake_count_resources(), resources);
	return fault;
}

static void an_exception_is_explained_by_its_sm(void **state)
{
	static const struct {
		uint32_t warp_status;
		enum gpu_fault_kind kind;
		const char *words;
	} cases[] = {
		{ 0x500000f, GPU_FAULT_MISALIGNED,
		  "(Xid 13): a misaligned access, 0x7ebe84820001" },
		{ 0x1000e, GPU_FAULT_ADDRESS, "out of bounds" },
		{ 0x30009, GPU_FAULT_INSTRUCTION, "illegal instruction" },
		{ 0x1, GPU_FAULT_STACK, "stack" },
		{ 0x77, GPU_FAULT_OTHER, "warp status 0x77" },
	};

	fake.cards[0].tpc_count = 66;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct backend_fault fault;

		fixture_open(0);
		fake.sm_error = misaligned;
		fake.sm_error.warp_status = cases[i].warp_status;
		fault = raise_exception(cases[i].words);
		assert_int_equal(fault.kind, cases[i].kind);
		assert_int_equal(fault.pc_va, misaligned.pc);
		assert_int_equal(fault.has_va, !i);
		/* A second waiter gets what the first did, whatever the SMs hold by then. */
		fake.sm_error = (struct fake_sm_error){ 0 };
		raise_exception(cases[i].words);
		fixture_close();
	}
}

static void an_exception_is_reported_if_its_details_are_refused(void **state)
{
	fake.cards[0].tpc_count = 66;
	fake.sm_error = misaligned;
	fake.failure_errno = EPERM;
	/* The debugger, and each of the two reads. */
	for (unsigned int call = 1; call <= 3; call++) {
		fixture_open(0);
		fake.calls_until_failure = call;
		assert_int_equal(raise_exception("(Xid 13): a kernel raised an exception").kind,
				 GPU_FAULT_OTHER);
		assert_int_equal(fake.calls_until_failure, 0);
		fixture_close();
	}
}

static void memory_moves_to_another_address(void **state)
{
	fixture_open(0);
	assert_memory_can_be_remapped(fixture.device, fixture.stream);
}

static void memory_outlives_its_exporter(void **state)
{
	fixture_open(0);
	assert_memory_can_be_shared(fixture.device, fixture.stream, nvrm_os_close);
}

/* The first mapping crosses from one window of addresses into a shorter one. */
static void virtual_memory_is_mapped_in_windows(void **state)
{
	const uint64_t size_bytes = GIB + 4 * MIB, words[2] = { 1, 2 };
	uint64_t base, vram, back[2];

	fixture_open(0);
	assert_ok(gpu_address_reserve(size_bytes, 0, 0, &base));
	assert_ok(gpu_vram_create(fixture.device, 4 * MIB, 0, &vram));
	assert_ok(gpu_address_map(base + GIB - 2 * MIB, 4 * MIB, vram, 0));
	assert_ok(gpu_address_map(base, 4 * MIB, vram, 0));
	assert_ok(gpu_vram_release(vram));
	assert_ok(gpu_address_set_access(fixture.device, base + GIB - 2 * MIB, 4 * MIB,
					 GPU_ACCESS_READ_WRITE));
	assert_ok(gpu_address_set_access(fixture.device, base, 4 * MIB, GPU_ACCESS_READ));
	assert_ok(gpu_copy_from_host(fixture.stream, base + GIB - 8, words, sizeof(words)));
	assert_ok(gpu_copy_to_host(fixture.stream, back, base + 2 * MIB - 8, sizeof(back)));
	assert_bytes_equal(back, words, sizeof(words));
	assert_ok(gpu_address_unmap(base, size_bytes));
	assert_ok(gpu_address_free(base, size_bytes));
}

int run_work_tests(void)
{
	const struct CMUnitTest tests[] = {
		ON_580(each_stream_copies_and_launches),
		ON_580(private_channels_are_limited),
		ON_EACH_BRANCH(each_doorbell_names_its_channel),
		ON_580(streams_overlap_and_follow_events),
		ON_EACH_BRANCH(registered_memory_is_reached_in_place),
		ON_EACH_BRANCH(memory_moves_to_another_address),
		ON_EACH_BRANCH(memory_outlives_its_exporter),
		ON_EACH_BRANCH(virtual_memory_is_mapped_in_windows),
		ON_580(a_wait_times_out),
		ON_580(a_long_wait_sleeps),
		ON_EACH_BRANCH(a_fault_ends_the_wait_and_sticks),
		ON_580(each_xid_has_its_cause),
		ON_EACH_BRANCH(an_exception_is_explained_by_its_sm),
		ON_580(an_exception_is_reported_if_its_details_are_refused),
	};

	return cmocka_run_group_tests_name("nvrm on a fake module: work", tests, NULL, NULL);
}
