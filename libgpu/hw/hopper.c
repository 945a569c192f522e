// SPDX-License-Identifier: MIT
/* The Hopper family. The limits of occupancy were measured from libcuda's answers. */
#include "hw/family.h"

/* Read with nvdisasm. */
static const struct sass_opcodes sm90_opcodes = {
	.trap = 0x95c, /* BPT */
	.hand_over = 0x82d,
	.writes = {
		COMMON_STACK_WRITES,
		[0x36] = SASS_WRITE_ADD, /* VIADD */
	},
};

/* As ptxas encodes them. The first is griddepcontrol.wait. */
#define ACQBULK 0x782e, 0xfce0000000000
#define NOP 0x7918, 0xfe20000000000

static const uint64_t prologue[] = { ACQBULK, NOP, NOP, NOP, NOP, NOP, NOP, NOP };

_Static_assert(sizeof(prologue) == LAUNCH_PROLOGUE_BYTES, "it runs into the kernel's code");

const struct chip chip_gh100 = {
	/* The products that the kernel module binds to. A test compares the two lists. */
	CHIP(0x180, "GH100", 0x2300, { 0x2330, "H100 80GB HBM3", SPEEDS(1980, 2619, 5120) },
	     { 0x2335, "H200", SPEEDS(1980, 3201, 6016) }, { 0x2321, "H100 NVL" },
	     { 0x2322, "H800 PCIe" }, { 0x2324, "H800" }, { 0x2329, "H20" }, { 0x232c, "H20-3e" },
	     { 0x2331, "H100 PCIe" }, { 0x2339, "H100" }, { 0x233a, "H800 NVL" },
	     { 0x233b, "H200 NVL" }),
	EVERY_CHIP(30),
	.family = "Hopper",
	.known_as = "H100, H200",
	.proof = CHIP_PROOF_CARD,

	.usermode_class = 0xc661,
	.channel_class = 0xc86f,
	.compute_class = 0xcbc0,
	.copy_class = 0xc8b5,
	/* Measured: the wide engine 4 is slower than these across PCIe, when both directions run. */
	.copy_engines = { .compute = 0, .first_async = 2, .copy = 3, .upload = 2 },
	.has_bar1_doorbell = true,
	.has_64_bit_copy_release = true,
	.semaphore_va_limit = 1ull << 57,

	.cores_per_sm = 128,
	.fp64_cores_per_sm = 64,
	.warps_per_sm = 64,
	.blocks_per_sm = 32,
	.barriers_per_sm = 64,
	.l1_bytes_per_sm = 256 * KIB,
	.shared_bytes_per_sm = 228 * KIB,

	.max_cluster_blocks = 16,
	.clustered_blocks_per_sm = 8,
	.lone_tpc_mask = { 0, UINT64_MAX << 8 }, /* TPC 72 and up */
	.has_gangs = true,
	.encode_tensor_map = tensor_map_encode,

	.sm_version = 90,
	.oldest_sm_version = 90,
	.sass_version = 0x90,
	.opcodes = &sm90_opcodes,
	.prologue = prologue,
	.builtins = &builtin_sm90,
	.qmd = &qmd_v4,
	.bank0 = &bank0_sm90,
	.texture = &texture_v2,
};
