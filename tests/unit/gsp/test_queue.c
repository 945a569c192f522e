// SPDX-License-Identifier: MIT
#include "model/model.h"
#include "unit/gsp/host.h"

static const uint8_t zeros[RECORD_MAX_BYTES];

static void each_flaw_in_an_element_halts_it(void **state)
{
	static const struct {
		size_t at;
		uint32_t flipped;
		const char *words;
	} flaws[] = {
		{ 32, 1, "the checksum" },
		{ 80 + 1652, 1, "the checksum" },
		{ 36, 1, "sequence number is 0x3, expected 0x2" },
		{ 40, 3, "slot count" },
		{ 48, 1, "version" },
		{ 52, 1, "signature" },
		{ 56, 0x10000, "the length" },
	};

	for (size_t i = 0; i < COUNT_OF(flaws); i++) {
		uint8_t *element;

		open_and_boot(state);
		element = enqueue(RPC_STATIC_INFO, zeros, 1656);
		put32(element, flaws[i].at, get32(element, flaws[i].at) ^ flaws[i].flipped);
		ring();
		expect_fault(flaws[i].words);
		assert_false(receive());
		assert_true(read_register(REG_CPU) & CPU_HALTED);
	}
}

static void each_bad_call_is_refused(void **state)
{
	static const struct {
		uint32_t function;
		uint32_t size_bytes;
		uint32_t words[8];
		const char *fault;
	} calls[] = {
		{ 200, 4, { 0 }, "RPC 200: no such function" },
		{ RPC_STATIC_INFO, 8, { 0 }, "expected 0x678" },
		{ RPC_REGISTRY, 8, { 8 }, "only before the boot" },
		{ RPC_CONTROL, 24, { 1, 1, 1, 0, 4 }, "size is 0x18, expected 0x1c" },
		{ RPC_ALLOC, 32, { 1, 1, 1, 0xc7c0 }, "class 0xc7c0 is not modelled" },
		{ RPC_FREE, 16, { 1, 0, 1 }, "no client 0x1" },
		{ RPC_FREE, 16, { INTERNAL_CLIENT, 0, INTERNAL_SUBDEVICE }, "firmware's own" },
		{ RPC_BAR, 24, { 1, 0, 0x200012, 0, 47 }, "root's shift" },
		{ RPC_BAR, 24, { 1, 0, 0x200013, 0, 56 }, "bit 0 clear" },
		{ RPC_BAR, 24, { 1, 0, 0x1012, 0, 56 }, "outside the usable VRAM" },
		{ RPC_UNLOAD, 8, { 1 }, "suspend" },
	};

	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		open_and_boot(state);
		assert_int_not_equal(call(calls[i].function, calls[i].words, calls[i].size_bytes),
				     0);
		expect_fault(calls[i].fault);
		assert_int_equal(call(RPC_STATIC_INFO, zeros, 1656), 0);
	}
}

static void a_call_waits_for_its_doorbell(void **state)
{
	enqueue(RPC_STATIC_INFO, zeros, 1656);
	set_fault_injection(0);
	assert_false(receive());
	ring();
	assert_true(receive());
	assert_false(take_interrupt());
}

static void pointers_must_wrap_at_63(void **state)
{
	put32(host.memory, AT_COMMANDS + 16, SLOTS);
	ring();
	expect_fault("write pointer is 63");
}

/* Each call and each reply takes 17 slots, so elements straddle the ends of both rings. */
static void long_messages_wrap_in_continuation_records(void **state)
{
	static uint32_t first[RECORD_MAX_BYTES / 4] = { INTERNAL_CLIENT, INTERNAL_SUBDEVICE,
							0x2080ffff, 0, RECORD_MAX_BYTES + 4 - 24 };

	for (uint32_t i = 1; i <= 8; i++) {
		first[COUNT_OF(first) - 1] = ~i;
		enqueue(RPC_CONTROL, first, sizeof(first));
		ring();
		assert_false(receive());
		enqueue(RPC_CONTINUATION, &i, sizeof(i));
		ring();
		assert_true(receive());
		assert_int_equal(get32(host.last.payload, 12), 0x56);
		assert_int_equal(get32(host.last.payload, sizeof(first) - 4), ~i);
		assert_true(receive());
		assert_int_equal(host.last.function, RPC_CONTINUATION);
		assert_int_equal(get32(host.last.payload, 0), i);
		assert_int_equal(chip_fault_count(host.chip), i);
		assert_non_null(strstr(chip_last_fault(host.chip), "no control 0x2080ffff"));
	}
}

static void a_continuation_needs_a_call(void **state)
{
	enqueue(RPC_CONTINUATION, zeros, 8);
	ring();
	expect_fault("follows no unfinished call");
}

static void a_full_status_queue_loses_nothing(void **state)
{
	const int calls = SLOTS + 2;

	for (int i = 0; i < calls; i++) {
		enqueue(RPC_STATIC_INFO, zeros, 1656);
		write_register(REG_DOORBELL, 0);
		run_turns(1);
	}
	for (int i = 0; i < SLOTS - 1; i++)
		assert_true(receive());
	assert_false(receive());
	settle();
	for (int i = SLOTS - 1; i < calls; i++)
		assert_true(receive());
	expect_no_fault();
}

static void static_info_covers_vram_with_one_usable_region(void **state)
{
	const uint8_t *info = host.last.payload;
	uint64_t next = 0, usable_end = 0;

	assert_int_equal(call(RPC_STATIC_INFO, zeros, 1656), 0);
	for (uint32_t i = 0; i < get32(info, 344); i++) {
		const uint8_t *region = info + 352 + 48 * i;

		assert_int_equal(get64(region, 0), next);
		next = get64(region, 8) + 1;
		if (!get64(region, 16) && region[28] && region[29] && !region[30]) {
			assert_int_equal(usable_end, 0);
			usable_end = next;
		}
	}
	assert_int_equal(next, VRAM_BYTES);
	assert_int_equal(get64(info, 1224), VRAM_BYTES);
	assert_in_range(VRAM_BYTES - usable_end, 133 << 20, 150 << 20);
	assert_int_equal(get32(info, 1256), 50 << 20);
	assert_non_null(strstr((const char *)info + 1260, "H100"));
	assert_in_range(get64(info, 1536), usable_end, VRAM_BYTES);
	assert_int_equal(get32(info, 1600), INTERNAL_CLIENT);
	assert_int_equal(get32(info, 1608), INTERNAL_SUBDEVICE);
}

static void query(uint32_t command, void *params, uint32_t size_bytes)
{
	assert_int_equal(control(INTERNAL_CLIENT, INTERNAL_SUBDEVICE, command, params, size_bytes),
			 0);
}

static void tables_describe_the_chip(void **state)
{
	const struct chip_shape *shape = chip_shape(host.chip);
	uint32_t gpcs = 0, tpcs[2] = { 1 };
	uint8_t table[3212] = { 0 };

	query(0x20800137, &gpcs, sizeof(gpcs));
	assert_int_equal(gpcs, shape->gpc_mask);
	query(0x20800138, tpcs, sizeof(tpcs));
	assert_int_equal(tpcs[1], shape->tpc_masks[1]);

	query(0x20801112, table, 3212);
	assert_int_equal(get32(table, 4), shape->engine_count);
	assert_int_equal(get32(table, 12 + 300 + 8), 11);
	assert_int_equal(get32(table, 12 + 300 + 12), shape->engines[3].runlist);

	query(0x20800a5c, table, 2068);
	assert_int_equal(get32(table, 4), 84);
	assert_int_equal(get32(table, 4 + 12), shape->engines[0].nonstall_vector);
	assert_int_equal(get32(table, 4 + 16 * shape->engine_count), 50);
	assert_int_equal(get32(table, 4 + 16 * shape->engine_count + 8), shape->gsp_stall_vector);
}

static void the_sm_order_gives_each_sm_a_virtual_gpc(void **state)
{
	uint32_t sm_count = chip_shape(host.chip)->sm_count;
	static uint16_t order[23072 / 2];

	query(0x20800a22, order, sizeof(order));
	assert_int_equal(order[240 * 6], sm_count);
	assert_int_equal(order[240 * 6 + 1], sm_count / 2);
	for (size_t i = 0; i < sm_count; i++) {
		assert_int_equal(order[i * 6 + 2], i % 2);
		assert_int_equal(order[i * 6 + 4], model_gpc_of(&model_gh100, i, sm_count));
	}
}

int run_queue_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(each_flaw_in_an_element_halts_it, host_close),
		cmocka_unit_test_teardown(each_bad_call_is_refused, host_close),
		GSP_TEST(a_call_waits_for_its_doorbell),
		GSP_TEST(pointers_must_wrap_at_63),
		GSP_TEST(long_messages_wrap_in_continuation_records),
		GSP_TEST(a_continuation_needs_a_call),
		GSP_TEST(a_full_status_queue_loses_nothing),
		GSP_TEST(static_info_covers_vram_with_one_usable_region),
		GSP_TEST(tables_describe_the_chip),
		GSP_TEST(the_sm_order_gives_each_sm_a_virtual_gpc),
	};

	return cmocka_run_group_tests_name("queues", tests, NULL, NULL);
}
