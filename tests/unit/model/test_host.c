// SPDX-License-Identifier: MIT
/* The ring, the push-buffer parser and the host class. */
#include <errno.h>
#include <string.h>

#include "unit/model/launch.h"
#include "util/clock.h"

#define ENTRY_LIMIT (1ull << 40)
#define CONTROL_ENTRY(opcode, operand) ((uint64_t)(opcode) << 32 | (operand))
#define SET_SEGMENT_BASE(va) CONTROL_ENTRY(4, (va) / ENTRY_LIMIT << 8)

static void every_header_form_works(void **state)
{
	push_semaphore(va_of(&rig.host[0]), 1, RELEASE);

	push(0, header(INCREMENTING, HOST, HOST_SEM_EXECUTE, 0));
	methods(HOST, HOST_SEM_ADDR_LO, LOW_HIGH(va_of(&rig.host[1])));
	push(header(NON_INCREMENTING, HOST, HOST_SEM_PAYLOAD_LO, 3), 5, 6, 7);
	push(header(IMMEDIATE, HOST, HOST_SEM_EXECUTE, RELEASE));

	/* Host methods ignore the subchannel. */
	methods(7, HOST_SEM_ADDR_LO, LOW_HIGH(va_of(&rig.host[2])));
	push(header(INCREMENT_ONCE, HOST, HOST_SEM_PAYLOAD_LO, 4), 8, 9, 10, 11);
	methods(HOST, HOST_SEM_EXECUTE, RELEASE | WIDE);

	methods(HOST, HOST_NOP, UINT32_MAX);
	push(header(END_SEGMENT, 0, 0, 0));
	push_semaphore(va_of(&rig.host[3]), 1, RELEASE);
	submit();
	finish();
	assert_bytes_equal(rig.host, ((uint64_t[]){ 1, 7, 11ull << 32 | 8, 0 }), 32);
}

static void a_sequence_may_span_segments(void **state)
{
	push(header(INCREMENTING, HOST, HOST_SEM_ADDR_LO, 5), LOW_HIGH(va_of(rig.host)));
	submit();
	submit_entry(CONTROL_ENTRY(0, 0));
	push(9, 0, RELEASE);
	finish();
	assert_int_equal(rig.host[0], 9);
}

static void a_push_buffer_may_be_in_host_memory(void **state)
{
	const uint32_t words[] = { header(INCREMENTING, HOST, HOST_SEM_ADDR_LO, 5),
				   LOW_HIGH(DATA_VA), 3, 0, RELEASE };

	memcpy(rig.host, words, sizeof(words));
	submit_entry(SET_SEGMENT_BASE(va_of(rig.host)));
	submit_entry(ring_entry(va_of(rig.host) % ENTRY_LIMIT, ARRAY_SIZE(words)));
	submit_entry(SET_SEGMENT_BASE(0));
	finish();
	assert_int_equal(vram_word(DATA_VA), 3);
}

static void the_ring_wraps(void **state)
{
	for (uint32_t i = 0; i < 3 * RIG_RING_ENTRIES; i++) {
		push_semaphore(va_of(&rig.host[i]), i + 1, RELEASE);
		finish();
		assert_int_equal(rig.host[i], i + 1);
	}
}

static void work_waits_for_the_doorbell(void **state)
{
	struct queue *queue = rig.queue;
	uint64_t *ring = vram(queue->ring_va);

	push_semaphore(va_of(rig.host), 1, RELEASE);
	ring[queue->put] = ring_entry(queue->segment_va, (queue->word_va - queue->segment_va) / 4);
	*model_channel_gp_put(queue->channel) = queue->put + 1;
	settle();
	assert_int_equal(peek(rig.host), 0);
	model_channel_doorbell(queue->channel);
	wait_until_at_least(rig.host, 1);
}

/* Changes the payload of a release while the channel waits before it, in a segment of its own. */
static void rewrite_behind_an_acquire(uint64_t entry_flags)
{
	struct queue *queue = rig.queue;

	push_semaphore(va_of(&rig.host[0]), 1, ACQUIRE_EQUAL | SWITCH_GROUP);
	submit();
	push_semaphore(va_of(&rig.host[1]), 2, RELEASE);
	submit_entry(ring_entry(queue->segment_va,
				(queue->word_va - queue->segment_va) / sizeof(uint32_t)) |
		     entry_flags);
	queue->segment_va = queue->word_va;
	settle();
	set_vram_word(queue->word_va - 3 * sizeof(uint32_t), 3);
	poke(&rig.host[0], 1);
}

static void a_segment_that_waits_is_fetched_late(void **state)
{
	rewrite_behind_an_acquire(ENTRY_SYNC_WAIT);
	wait_until_at_least(&rig.host[1], 1);
	assert_int_equal(rig.host[1], 3);
}

static void any_other_segment_is_fetched_early(void **state)
{
	rewrite_behind_an_acquire(0);
	expect_fault(MODEL_FAULT_STALE_COMMAND, "SYNC_WAIT");
}

static void releases_write_just_their_size(void **state)
{
	const uint64_t payload = 0x1122334455667788;
	uint64_t before_ns = clock_now_ns();

	memset(rig.host, 0xff, 8 * sizeof(uint64_t));
	push_semaphore(va_of(&rig.host[0]), payload, RELEASE);
	push_semaphore(va_of(&rig.host[1]), payload, RELEASE | WIDE);
	push_semaphore(va_of(&rig.host[4]), payload, RELEASE | STAMPED);
	push_semaphore(va_of(&rig.host[6]), payload, RELEASE | STAMPED | WIDE);
	finish();
	assert_bytes_equal(
		rig.host,
		((uint64_t[]){ 0xffffffff55667788, payload, UINT64_MAX, UINT64_MAX, 0x55667788 }),
		40);
	assert_int_equal(rig.host[6], payload);
	assert_in_range(rig.host[5], before_ns, rig.host[7]);
	assert_true(rig.host[7] <= clock_now_ns());
}

static void acquires_hold_until_their_condition(void **state)
{
	static const struct {
		uint32_t operation;
		uint64_t payload, holds, passes;
	} cases[] = {
		{ ACQUIRE_EQUAL, 5, 6, 5 },
		{ ACQUIRE_EQUAL, 7ull << 32 | 5, 4, 9ull << 32 | 5 },
		{ ACQUIRE_EQUAL | WIDE, 1ull << 32 | 5, 5, 1ull << 32 | 5 },
		{ ACQUIRE_AT_LEAST, UINT32_MAX, 1ull << 32, UINT32_MAX },
		{ ACQUIRE_AT_LEAST | WIDE, 1ull << 32, UINT32_MAX, UINT64_MAX },
		{ ACQUIRE_CIRCULAR, UINT32_MAX, UINT32_MAX - 1, 3 },
		{ ACQUIRE_CIRCULAR, 0, 1ull << 31, INT32_MAX },
		{ ACQUIRE_CIRCULAR | WIDE, 1, UINT64_MAX, 1ull << 40 },
		{ ACQUIRE_AND, 6, 9, 2 },
		{ ACQUIRE_NOR, 1, UINT32_MAX - 1, UINT32_MAX - 2 },
		{ ACQUIRE_NOR | WIDE, 1, UINT64_MAX, UINT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		poke(&rig.host[0], cases[i].holds);
		push_semaphore(va_of(&rig.host[0]), cases[i].payload, cases[i].operation);
		push_semaphore(va_of(&rig.host[1]), i + 1, RELEASE | WIDE);
		submit();
		settle();
		assert_int_equal(peek(&rig.host[1]), i);
		poke(&rig.host[0], cases[i].passes);
		wait_until_at_least(&rig.host[1], i + 1);
	}
}

static void one_channel_releases_another(void **state)
{
	push_semaphore(DATA_VA, 1, ACQUIRE_EQUAL);
	push_semaphore(va_of(rig.host), 1, RELEASE);
	submit();
	use_queue(1);
	push_semaphore(DATA_VA, 1, RELEASE);
	submit();
	wait_until_at_least(rig.host, 1);
}

static void interrupts_are_counted(void **state)
{
	methods(HOST, HOST_INTERRUPT, 0);
	methods(COPY, COPY_LAUNCH, DMA_INTERRUPT);
	finish();
	assert_int_equal(model_interrupt_count(rig.model), 2);
}

static void a_sleep_ends_at_its_deadline(void **state)
{
	uint64_t deadline_ns = clock_deadline_ns(NSEC_PER_MSEC);

	model_sleep(rig.model, rig.host, 1, deadline_ns);
	assert_true(clock_now_ns() >= deadline_ns);
}

static void a_release_wakes_a_sleeper(void **state)
{
	/* The model finds the flag only at its next poll, by when this thread sleeps. */
	push_semaphore(va_of(&rig.host[0]), 1, ACQUIRE_EQUAL);
	push_semaphore(va_of(&rig.host[1]), 2, RELEASE | WIDE);
	submit();
	settle();
	poke(&rig.host[0], 1);
	model_sleep(rig.model, &rig.host[1], 2, UINT64_MAX);
	assert_int_equal(peek(&rig.host[1]), 2);
}

static int try_ring(uint64_t va, uint32_t entries)
{
	struct model_channel *channel;

	return model_channel_create(rig.model, MODEL_CHANNEL_COMPUTE, va, entries, &channel);
}

static void bad_rings_are_refused(void **state)
{
	assert_int_equal(try_ring(DATA_VA, 0), -EINVAL);
	assert_int_equal(try_ring(DATA_VA, 12), -EINVAL);
	assert_int_equal(try_ring(DATA_VA + 4, 16), -EINVAL);
	assert_int_equal(try_ring(MAPPED_VA + MAPPED_BYTES - 8, 2), -EFAULT);

	*model_channel_gp_put(rig.queue->channel) = RIG_RING_ENTRIES;
	model_channel_doorbell(rig.queue->channel);
	expect_fault(MODEL_FAULT_RING, "put index 16");
}

static void bad_entries_fault(void **state)
{
	const struct {
		uint64_t entry;
		enum model_fault_kind kind;
		const char *words;
	} cases[] = {
		{ CONTROL_ENTRY(1, 0), MODEL_FAULT_RING, "unimplemented opcode" },
		{ ring_entry(DATA_VA + 1, 1), MODEL_FAULT_RING, "misaligned or conditional" },
		{ ring_entry(ENTRY_LIMIT, 1), MODEL_FAULT_RING, "reserved bit" },
		{ ring_entry(ENTRY_LIMIT - 4, 1), MODEL_FAULT_RING, "40 address bits" },
		{ ring_entry(SPARE_VA, 1), MODEL_FAULT_UNMAPPED, "push buffer fetch" },
		{ ring_entry(DATA_VA, 1), MODEL_FAULT_HEADER, "0xffbadbad at 0x200400000" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_restart(0);
		submit_entry(cases[i].entry);
		expect_fault(cases[i].kind, cases[i].words);
	}
}

static void bad_headers_fault(void **state)
{
	const uint32_t headers[] = { 1u << 16, 2u << 29, 6u << 29, 1u << 29 | 1u << 12 };

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		rig_restart(0);
		push(headers[i]);
		expect_fault(MODEL_FAULT_HEADER, "bad method header");
	}
}

static void bad_methods_fault(void **state)
{
	static const struct {
		uint32_t subchannel, address, data;
		enum model_fault_kind kind;
		const char *words;
	} cases[] = {
		{ HOST, 0x4, 0, MODEL_FAULT_METHOD, "0x4 of the host class 0xc86f" },
		{ COMPUTE, 0x318, 0, MODEL_FAULT_METHOD, "0x318 of the compute class 0xcbc0" },
		{ COPY, 0x25c, 0, MODEL_FAULT_METHOD, "0x25c of the copy class 0xc8b5" },
		{ 0, 0x100, 0, MODEL_FAULT_SUBCHANNEL, "subchannel 0" },
		{ 5, HOST_SET_OBJECT, 0xcbc0, MODEL_FAULT_SUBCHANNEL, "subchannel 5" },
		{ COMPUTE, HOST_SET_OBJECT, 0xc7c0, MODEL_FAULT_CLASS, "not 0xc7c0" },
		{ COPY, HOST_SET_OBJECT, 0xcbc0, MODEL_FAULT_CLASS, "serves class 0xc8b5" },
		{ HOST, HOST_WFI, 2, MODEL_FAULT_METHOD_DATA, "unimplemented bits 0x2" },
		{ HOST, HOST_SEM_EXECUTE, 6, MODEL_FAULT_METHOD_DATA, "SEM_EXECUTE = 0x6" },
		{ HOST, HOST_MEM_OP_A + 12, 9u << 27, MODEL_FAULT_METHOD_DATA, "privileged" },
		{ COMPUTE, COMPUTE_SIGNAL, 6, MODEL_FAULT_METHOD_DATA, "unimplemented action" },
		{ COPY, COPY_LAUNCH, 3, MODEL_FAULT_METHOD_DATA, "transfer type" },
		{ COPY, COPY_LAUNCH, 3 << 3, MODEL_FAULT_METHOD_DATA, "semaphore type" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_restart(0);
		methods(cases[i].subchannel, cases[i].address, cases[i].data);
		expect_fault(cases[i].kind, cases[i].words);
	}
}

static void a_subchannel_must_be_bound(void **state)
{
	new_channel(MODEL_CHANNEL_COMPUTE);
	methods(COMPUTE, COMPUTE_WAIT_FOR_IDLE, 0);
	expect_fault(MODEL_FAULT_SUBCHANNEL, "before SET_OBJECT");
}

static void a_copy_channel_has_no_compute_class(void **state)
{
	new_channel(MODEL_CHANNEL_COPY);
	methods(COMPUTE, HOST_SET_OBJECT, 0xcbc0);
	expect_fault(MODEL_FAULT_CLASS, "subchannel 1 serves class 0xc8b5");
}

static void misaligned_semaphores_fault(void **state)
{
	static const uint32_t cases[][2] = {
		{ 2, RELEASE }, { 4, RELEASE | WIDE }, { 8, RELEASE | STAMPED }, { 4, WIDE }
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_restart(0);
		push_semaphore(DATA_VA + cases[i][0], 0, cases[i][1]);
		expect_fault(MODEL_FAULT_SEMAPHORE, "not aligned");
	}
}

static void a_fault_ends_all_channels(void **state)
{
	push_semaphore(SPARE_VA, 0, ACQUIRE_EQUAL);
	expect_fault(MODEL_FAULT_UNMAPPED, "semaphore acquire");
	use_queue(1);
	push_semaphore(va_of(rig.host), 1, RELEASE);
	expect_fault(MODEL_FAULT_UNMAPPED, "semaphore acquire");
	/* This joins the model's thread. */
	model_destroy(rig.model);
	rig.model = NULL;
	assert_int_equal(rig.host[0], 0);
}

int run_host_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(every_header_form_works),
		rig_test(a_sequence_may_span_segments),
		rig_test(a_push_buffer_may_be_in_host_memory),
		rig_test(the_ring_wraps),
		rig_test(work_waits_for_the_doorbell),
		rig_test(a_segment_that_waits_is_fetched_late),
		rig_test(any_other_segment_is_fetched_early),
		rig_test(releases_write_just_their_size),
		rig_test(acquires_hold_until_their_condition),
		rig_test(one_channel_releases_another),
		rig_test(interrupts_are_counted),
		rig_test(a_sleep_ends_at_its_deadline),
		rig_test(a_release_wakes_a_sleeper),
		rig_test(bad_rings_are_refused),
		rig_test(bad_entries_fault),
		rig_test(bad_headers_fault),
		rig_test(bad_methods_fault),
		rig_test(a_subchannel_must_be_bound),
		rig_test(a_copy_channel_has_no_compute_class),
		rig_test(misaligned_semaphores_fault),
		rig_test(a_fault_ends_all_channels),
	};

	return cmocka_run_group_tests_name("host", tests, NULL, NULL);
}
