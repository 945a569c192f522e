// SPDX-License-Identifier: MIT
/*
 * Limits are those of the CUDA C++ Programming Guide's table of compute capabilities. Classes and
 * chip numbers are from open-gpu-kernel-modules 580.142 (class/, ctrl2080mc.h).
 */
#include <errno.h>

#include "hw/chip.h"
#include "util/error.h"
#include "util/macros.h"

/* Registers go to a warp in units of 8 a thread, from one of an SM's four register files. */
#define REGISTER_UNIT 8
#define REGISTER_FILES 4

#define LOCAL_WINDOW_BYTES (16 * MIB)
#define LOCAL_THREAD_ALIGN 16
#define LOCAL_WARP_ALIGN 0x200
#define LOCAL_TPC_ALIGN 0x8000

static const struct chip gh100 = {
	.id = 0x180,
	.name = "GH100",
	.sm_version = 90,

	.usermode_class = 0xc661,
	.channel_class = 0xc86f,
	.compute_class = 0xcbc0,
	.copy_class = 0xc8b5,

	.sms_per_tpc = 2,
	.cores_per_sm = 128,
	.warps_per_sm = 64,
	.blocks_per_sm = 32,
	.registers_per_sm = 65536,
	.l1_bytes_per_sm = 256 * KIB,
	.shared_bytes_per_sm = 228 * KIB,
	.shared_splits_kib = (const uint8_t[]){ 8, 16, 32, 64, 100, 132, 164, 196, 228 },
	.reserved_shared_bytes = 1 * KIB,
	.stack_top = 0xfffdc0,

	.max_threads_per_block = 1024,
	.max_block = { 1024, 1024, 64 },
	.max_grid = { 0x7fffffff, 65535, 65535 },
	.max_cluster_blocks = 16,
	.max_local_bytes = 512 * KIB,
	.max_param_bytes = 32764,

	.bank0_header_bytes = BANK0_SM90_HEADER_BYTES,
	.prepare_bank0 = bank0_sm90_prepare,
	.encode_bank0 = bank0_sm90_encode,
	.prepare_qmd = qmd_v4_prepare,
	.encode_qmd = qmd_v4_encode,
	.link_qmd = qmd_v4_link,
};

/* Chips without a table, so that a refusal can name them. */
static const struct {
	uint32_t id;
	const char *name;
} other_chips[] = {
	{ 0x162, "TU102" }, { 0x164, "TU104" }, { 0x166, "TU106" }, { 0x167, "TU117" },
	{ 0x168, "TU116" }, { 0x170, "GA100" }, { 0x172, "GA102" }, { 0x173, "GA103" },
	{ 0x174, "GA104" }, { 0x176, "GA106" }, { 0x177, "GA107" }, { 0x192, "AD102" },
	{ 0x193, "AD103" }, { 0x194, "AD104" }, { 0x196, "AD106" }, { 0x197, "AD107" },
	{ 0x1a0, "GB100" }, { 0x1a2, "GB102" }, { 0x1a3, "GB110" }, { 0x1a4, "GB112" },
	{ 0x1b2, "GB202" }, { 0x1b3, "GB203" }, { 0x1b5, "GB205" }, { 0x1b6, "GB206" },
	{ 0x1b7, "GB207" },
};

int chip_find(uint32_t id, const char *product, const struct chip **chip_out)
{
	const char *name = "unknown";

	if (id == gh100.id) {
		*chip_out = &gh100;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(other_chips); i++) {
		if (other_chips[i].id == id)
			name = other_chips[i].name;
	}
	return fail(-ENOTSUP,
		    "%s (%s chip, id %#x) is not supported: libgpu drives GH100 (H100, H200)",
		    product, name, id);
}

uint32_t chip_warps_by_registers(const struct chip *chip, uint32_t registers_per_thread)
{
	uint32_t per_warp =
		align_up(max_u64(registers_per_thread, 1), REGISTER_UNIT) * WARP_THREADS;
	uint32_t warps = chip->registers_per_sm / REGISTER_FILES / per_warp * REGISTER_FILES;

	return min_u64(warps, chip->warps_per_sm);
}

uint32_t chip_shared_split_bytes(const struct chip *chip, uint64_t bytes)
{
	const uint8_t *kib = chip->shared_splits_kib;

	while (*kib * KIB < min_u64(bytes, chip->shared_bytes_per_sm))
		kib++;
	return *kib * KIB;
}

uint32_t chip_local_bytes_per_thread(const struct chip *chip, uint32_t stack_bytes)
{
	return align_up(stack_bytes + (LOCAL_WINDOW_BYTES - chip->stack_top), LOCAL_THREAD_ALIGN);
}

uint64_t chip_local_bytes_per_tpc(const struct chip *chip, uint32_t bytes_per_thread)
{
	uint64_t per_warp = align_up((uint64_t)bytes_per_thread * WARP_THREADS, LOCAL_WARP_ALIGN);

	return align_up(per_warp * chip->warps_per_sm * chip->sms_per_tpc, LOCAL_TPC_ALIGN);
}
