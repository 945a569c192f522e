// SPDX-License-Identifier: MIT
/* Configuration space, registers, VRAM, units and reset. */
#include "unit/pci/board.h"

#define UNIT_REGISTER 0x110000
#define CONFIG_DEVICE_CONTROL 0x68
#define FUNCTION_RESET 0x8000

struct counting_unit {
	uint32_t value, runs, resets;
};

static bool read_unit(void *unit, uint32_t offset, uint32_t *value_out)
{
	*value_out = ((struct counting_unit *)unit)->value;
	return offset == UNIT_REGISTER;
}

static bool write_unit(void *unit, uint32_t offset, uint32_t value)
{
	((struct counting_unit *)unit)->value = value;
	chip_schedule(board.chip, unit, 0);
	return true;
}

static void run_unit(void *unit)
{
	((struct counting_unit *)unit)->runs++;
}

static void reset_unit(void *unit)
{
	((struct counting_unit *)unit)->resets++;
}

static struct counting_unit *add_unit(void)
{
	static const struct chip_unit_ops ops = { read_unit, write_unit, run_unit, reset_unit };
	static struct counting_unit unit;

	unit = (struct counting_unit){ 0 };
	chip_add_unit(board.chip, &ops, &unit);
	chip_claim_registers(board.chip, &unit, UNIT_REGISTER, 8);
	return &unit;
}

static void it_is_a_gh100(void **state)
{
	const struct chip_shape *shape = chip_shape(board.chip);
	uint32_t tpcs = 0;

	assert_int_equal(chip_config_read(board.chip, 0, 4), 0x233010de);
	assert_int_equal(reg_read(0x92000), 0x233010de);
	assert_int_equal(reg_read(0xa00) >> 20, 0x180);
	assert_int_equal(reg_read(0x1183a4), BOARD_VRAM_BYTES / MIB);
	for (uint32_t gpc = 0; gpc < CHIP_MAX_GPCS; gpc++) {
		assert_int_equal(shape->gpc_mask >> gpc & 1, shape->tpc_masks[gpc] != 0);
		tpcs += __builtin_popcount(shape->tpc_masks[gpc]);
	}
	assert_int_equal(tpcs * 2, shape->sm_count);
}

static void it_can_claim_other_modes(void **state)
{
	const struct chip_options options = { GIB, 2, .is_virtual_function = true,
					      .is_confidential = true };

	assert_int_equal(reg_read(0x4) | reg_read(0x1182cc), 0);
	chip_destroy(board.chip);
	board.chip = chip_create(&options);
	chip_config_write(board.chip, CONFIG_COMMAND, COMMAND_MEMORY, 2);
	assert_int_equal(reg_read(0x4), 2 << 16);
	assert_int_equal(reg_read(0x1182cc), 1);
}

static void impossible_shapes_are_refused(void **state)
{
	static const struct chip_options cases[] = {
		{ 0, 8 }, { GIB + 1, 8 }, { 256 * GIB, 8 }, { GIB, 0 }, { GIB, 7 }, { GIB, 146 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_null(chip_create(&cases[i]));
}

static void bars_can_be_sized_and_placed(void **state)
{
	for (uint32_t bar = 0; bar < CHIP_BARS; bar++) {
		uint64_t mask = -chip_shape(board.chip)->bar_bytes[bar];
		uint32_t offset = 0x10 + 8 * bar;

		chip_config_write(board.chip, offset, UINT32_MAX, 4);
		chip_config_write(board.chip, offset + 4, UINT32_MAX, 4);
		assert_int_equal(chip_config_read(board.chip, offset, 4),
				 lower_32_bits(mask) | 0xc);
		assert_int_equal(chip_config_read(board.chip, offset + 4, 4), upper_32_bits(mask));
		assert_int_equal(chip_bar_address(board.chip, bar), mask);
	}
}

static void bad_register_accesses_are_named(void **state)
{
	uint64_t wide;

	reg_read(0x1700);
	expect_model_fault("read of register 0x001700");
	reg_write(0xa00, 1);
	expect_model_fault("to register 0x000a00");
	reg_write(REG_WINDOW, 1 << 22);
	expect_model_fault("has only the bits 0x3fffff");
	chip_bar_read(board.chip, CHIP_BAR0, 0, &wide, sizeof(wide));
	expect_model_fault("not one aligned word");
	bar_read(CHIP_BAR2, 32 * MIB);
	expect_model_fault("beyond its end");
	chip_config_write(board.chip, CONFIG_COMMAND, 0, 2);
	assert_int_equal(reg_read(0), UINT32_MAX);
	expect_model_fault("memory decoding is off");
}

static void nothing_in_the_user_window_is_the_drivers_fault(void **state)
{
	const uint8_t byte = 1;

	reg_write(0xbb0090, UINT32_MAX);
	reg_write(0xbb0090, 5);
	reg_write(0xbbfffc, 1);
	chip_bar_write(board.chip, CHIP_BAR0, 0xbb0091, &byte, 1);
	assert_int_equal(reg_read(0xbb1000), 0);
	assert_int_equal(chip_fault_count(board.chip), 0);
}

static void vram_is_poisoned_bounded_and_protected(void **state)
{
	assert_int_equal(vram_peek(BOARD_VRAM_BYTES - 8), 0xffbadbadffbadbad);
	vram_peek(BOARD_VRAM_BYTES);
	expect_model_fault("0x40000000 is beyond");
	chip_vram_protect(board.chip, DATA_ADDR, MIB);
	vram_poke(DATA_ADDR + MIB, 1);
	vram_poke(DATA_ADDR + MIB - 8, 1);
	expect_model_fault("protected region");
}

static void a_unit_answers_and_runs_later(void **state)
{
	const struct counting_unit *unit = add_unit();

	reg_write(UNIT_REGISTER, 7);
	assert_int_equal(reg_read(UNIT_REGISTER), 7);
	assert_int_equal(unit->runs, 0);
	assert_int_equal(chip_run(board.chip), CHIP_NEVER);
	assert_int_equal(unit->runs, 1);
	chip_config_write(board.chip, CONFIG_FAULT_INJECTION, CHIP_INJECT_FIRMWARE_HALT, 4);
	chip_run(board.chip);
	assert_int_equal(unit->runs, 2);
	reg_read(UNIT_REGISTER + 4);
	expect_model_fault("0x110004");
}

static void a_function_reset_keeps_only_vram(void **state)
{
	const struct counting_unit *unit = add_unit();

	give_root(chip_bar_space(board.chip, CHIP_BAR1));
	vram_poke(DATA_ADDR, 42);
	chip_raise_vector(board.chip, 0);
	chip_config_write(board.chip, CONFIG_FAULT_INJECTION, CHIP_INJECT_FIRMWARE_MUTE, 4);
	chip_config_write(board.chip, CONFIG_DEVICE_CONTROL, FUNCTION_RESET, 2);

	assert_int_equal(unit->resets, 1);
	assert_int_equal(chip_fault_injection(board.chip), 0);
	assert_false(chip_is_bus_master(board.chip));
	assert_false(chip_has_flush_page(board.chip));
	chip_config_write(board.chip, CONFIG_COMMAND, COMMAND_MEMORY, 2);
	assert_int_equal(reg_read(REG_LEAF), 0);
	assert_int_equal(vram_peek(DATA_ADDR), 42);
	bar_read(CHIP_BAR1, 0);
	expect_model_fault("with no root");
}

int run_device_tests(void)
{
	const struct CMUnitTest tests[] = {
		board_test(it_is_a_gh100),
		board_test(it_can_claim_other_modes),
		cmocka_unit_test(impossible_shapes_are_refused),
		board_test(bars_can_be_sized_and_placed),
		board_test(bad_register_accesses_are_named),
		board_test(nothing_in_the_user_window_is_the_drivers_fault),
		board_test(vram_is_poisoned_bounded_and_protected),
		board_test(a_unit_answers_and_runs_later),
		board_test(a_function_reset_keeps_only_vram),
	};

	return cmocka_run_group_tests_name("pci device", tests, NULL, NULL);
}
