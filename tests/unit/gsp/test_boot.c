// SPDX-License-Identifier: MIT
#include "unit/gsp/host.h"

#include <sha2.h>

#define AT_PAYLOAD (AT_TRUST + 8)

/* The examples of FIPS 180; the second leaves no room in its block for the length. */
static void sha384_matches_the_standard(void **state)
{
	static const uint8_t two_blocks[] =
		"abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmnhijklmnoijklmnopjklmnopqklmnopqrlmnopqrsmnopqrstnopqrstu";
	char digest[SHA384_DIGEST_STRING_LENGTH];
	SHA2_CTX sha;

	SHA384Data((const uint8_t *)"abc", 3, digest);
	assert_string_equal(
		digest,
		"cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed8086072ba1e7cc2358baeca134c825a7");
	SHA384Init(&sha);
	SHA384Update(&sha, two_blocks, 5);
	SHA384Update(&sha, two_blocks + 5, sizeof(two_blocks) - 1 - 5);
	SHA384End(&sha, digest);
	assert_string_equal(
		digest,
		"09330c33f71147e83d192fc782cd1b4753111b173b3b05d22fa08086e3b0f712fcc7c71a557e2db966c3e9fa91746039");
}

static void each_flaw_stops_the_boot(void **state)
{
	static const struct {
		size_t at;
		uint32_t flipped;
		const char *words;
	} flaws[] = {
		{ AT_TRUST, FLAG(30), "MCTP word" },
		{ AT_TRUST + 4, FLAG(24), "NVDM word" },
		{ AT_PAYLOAD, 3, "version 2" },
		{ AT_PAYLOAD + 4, 8, "start a page" },
		{ AT_PAYLOAD + 24, 0x10000000, "FRTS offset" },
		{ AT_PAYLOAD + 32, 0x100000, "FRTS has 0 bytes" },
		{ AT_PAYLOAD + 36, 1, "hash section" },
		{ AT_PAYLOAD + 84, 1, "as the key" },
		{ AT_PAYLOAD + 468, 1, "as the FMC's signature" },
		{ AT_FMC + 4996, 1, "as the FMC (" },
		{ AT_PARAMS + 8, 1, "target of the WPR meta" },
		{ AT_PARAMS + 20, 0x100, "the WPR meta" },
		{ AT_PARAMS + 36, 1, "boots GSP-RM" },
		{ AT_PARAMS + 40, 2, "target of the libos" },
		{ AT_META, 1, "magic number" },
		{ AT_META + 24, 8, "image's size" },
		{ AT_META + 48, 0x100, "code offset" },
		{ AT_META + 128, 0x100000, "the heap's size" },
		{ AT_META + 128, 0x20000000, "do not fit" },
		{ AT_META + 176, 1, "the FMC fills in" },
		{ AT_BOOTLOADER + PAGE, 1, "as the bootloader" },
		{ AT_SIGNATURE, 1, "as the image's signature" },
		{ AT_RADIX + PAGE + 8, 1, "level 1 has" },
		{ AT_RADIX + 2 * PAGE, PAGE, "as the image (" },
		{ AT_IMAGE, 1, "as the image (" },
		{ AT_LIBOS, 1, "the first id" },
		{ AT_LIBOS + 64, 1, "LOGRM: no record" },
		{ AT_LIBOS + 56, 1, "LOGINTR: the kind" },
		{ AT_LOGS, 1, "write position" },
		{ AT_LOGS + 8, PAGE, "page list" },
		{ AT_RMARGS + 24, 0x40000, "two queues" },
		{ AT_RMARGS + 48, 1, "bDmemStack" },
		{ AT_QUEUES + 8 * 128 + 4, 0x100, "page 128 of the queues" },
		{ AT_COMMANDS + 12, 0x7f, "slot count is 0x40" },
		{ AT_COMMANDS + 20, 1, "flags" },
		{ AT_COMMANDS + 16, 3, "it held 1 calls" },
	};

	for (size_t i = 0; i < COUNT_OF(flaws); i++) {
		host_open();
		put32(host.memory, flaws[i].at, get32(host.memory, flaws[i].at) ^ flaws[i].flipped);
		assert_false(boot());
		expect_fault(flaws[i].words);
	}
}

static void each_flaw_in_an_early_call_stops_the_boot(void **state)
{
	static const struct {
		uint32_t function;
		uint32_t size_bytes;
		uint32_t words[232];
		const char *fault;
	} flaws[] = {
		{ RPC_REGISTRY, 8, { 8 }, "out of order" },
		{ RPC_SYSTEM_INFO, 920, { 0 }, "size is 0x398, expected 0x3a0" },
		{ RPC_SYSTEM_INFO, 928, { 0 }, "BAR0's address" },
		{ RPC_STATIC_INFO, 8, { 0 }, "out of order" },
		{ RPC_REGISTRY, 28, { 24, 1, 24, 1, 7, 4, 'k' }, "size is 0x1c, expected 0x18" },
		{ RPC_REGISTRY, 28, { 28, 2, 24, 1, 7, 4, 'k' }, "table's size" },
		{ RPC_REGISTRY, 28, { 28, 1, 24, 1, 7, 4, 0x6b6b6b6b }, "a whole string" },
		{ RPC_REGISTRY, 28, { 28, 1, 24, 4, 7, 4, 'k' }, "type 4" },
	};

	for (size_t i = 0; i < COUNT_OF(flaws); i++) {
		host_open();
		/* The first three take the place of the system info, the others follow it. */
		host.sent = i >= 3;
		put32(host.memory, AT_COMMANDS + 16, host.sent);
		enqueue(flaws[i].function, flaws[i].words, flaws[i].size_bytes);
		assert_false(boot());
		expect_fault(flaws[i].fault);
	}
}

static void the_mailbox_is_used_in_order(void **state)
{
	host_open();
	assert_int_equal(read_register(0x200bc), 0);
	write_register(0x8f2c00, 0);
	expect_fault("before 0x200bc read 0xff");

	host_open();
	read_register(0x200bc);
	assert_int_equal(read_register(0x200bc), 0xff);
	write_register(0x8f2c00, 0);
	expect_fault("head 0 and tail 0");

	host_open();
	write_register(0x8f2ac0, 1024);
	write_register(0x8f2ac4, 0);
	expect_fault("offset 1024");
}

static void registers_are_hidden_until_the_lockdown_ends(void **state)
{
	host_open();
	assert_int_equal(send_trust(), 0);
	assert_int_not_equal(read_register(REG_WPR2), 0);
	assert_int_equal(read_register(REG_CONFIG), 0);
	assert_int_equal(read_register(REG_MAILBOX) >> 8, 0xbadf41);
	while (read_register(REG_CONFIG) >> 8 == 0xbadf41)
		run_turns(1);
	assert_true(read_register(REG_CONFIG) & LOCKDOWN);
	assert_int_equal(read_register(REG_MAILBOX), (uint32_t)(DMA_BASE + AT_PARAMS));
	assert_int_equal(read_register(REG_IRQ_STATUS) >> 8, 0xbadf41);
	write_register(REG_IRQ_CLEAR, IRQ_MESSAGE);
	expect_fault("locked down");
	settle();
	assert_false(read_register(REG_CONFIG) & LOCKDOWN);
	assert_int_equal(read_register(REG_MAILBOX), 0);
}

static void it_reloads_twenty_times(void **state)
{
	for (int i = 0; i < 20; i++) {
		for (size_t log = 0; log < 3; log++)
			assert_int_not_equal(get64(host.memory, AT_LOGS + log * PAGE), 0);
		unload();
		assert_int_equal(read_register(REG_WPR2), 0);
		prepare_boot();
		assert_true(boot());
	}
	expect_no_fault();
}

static void wpr2_refuses_a_boot_until_a_reset(void **state)
{
	assert_int_not_equal(send_trust(), 0);
	expect_fault("WPR2 still stands");
	chip_reset(host.chip);
	prepare_boot();
	assert_int_equal(read_register(REG_WPR2), 0);
	assert_true(boot());
}

static void logs_must_outlast_the_firmware(void **state)
{
	chip_dma_unmap(host.chip, DMA_BASE + AT_LOGS, PAGE);
	unload();
	expect_fault("LOGINIT");
}

static void reserved_vram_must_stay_unwritten(void **state)
{
	chip_vram_write(host.chip, 0x10f000, "x", 1, "a test");
	unload();
	expect_fault("0x10f000 was written");
}

static void bar2_must_be_withdrawn(void **state)
{
	const uint64_t update[] = { 1, 0x200012, 56 };

	assert_int_equal(call(RPC_BAR, update, sizeof(update)), 0);
	unload();
	expect_fault("BAR2 still has");
}

static void a_mute_firmware_answers_nothing(void **state)
{
	const uint8_t info[1656] = { 0 };

	set_fault_injection(CHIP_INJECT_FIRMWARE_MUTE);
	enqueue(RPC_STATIC_INFO, info, sizeof(info));
	ring();
	assert_false(receive());
	assert_false(take_interrupt());
	set_fault_injection(0);
	assert_true(receive());
	expect_no_fault();
}

static void a_halt_interrupts_and_needs_a_reset(void **state)
{
	set_fault_injection(CHIP_INJECT_FIRMWARE_HALT);
	assert_true(take_interrupt());
	assert_int_equal(read_register(REG_IRQ_STATUS), IRQ_HALT);
	assert_true(read_register(REG_CPU) & CPU_HALTED);
	assert_int_not_equal(read_register(REG_WPR2), 0);
	chip_reset(host.chip);
	prepare_boot();
	assert_true(boot());
	expect_no_fault();
}

int run_boot_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sha384_matches_the_standard),
		cmocka_unit_test_teardown(each_flaw_stops_the_boot, host_close),
		cmocka_unit_test_teardown(each_flaw_in_an_early_call_stops_the_boot, host_close),
		cmocka_unit_test_teardown(the_mailbox_is_used_in_order, host_close),
		cmocka_unit_test_teardown(registers_are_hidden_until_the_lockdown_ends, host_close),
		GSP_TEST(it_reloads_twenty_times),
		GSP_TEST(wpr2_refuses_a_boot_until_a_reset),
		GSP_TEST(logs_must_outlast_the_firmware),
		GSP_TEST(reserved_vram_must_stay_unwritten),
		GSP_TEST(bar2_must_be_withdrawn),
		GSP_TEST(a_mute_firmware_answers_nothing),
		GSP_TEST(a_halt_interrupts_and_needs_a_reset),
	};

	return cmocka_run_group_tests_name("boot", tests, NULL, NULL);
}
