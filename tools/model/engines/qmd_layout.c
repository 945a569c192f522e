// SPDX-License-Identifier: MIT
/*
 * Documented: the fields, in NVIDIA's open-gpu-doc. The numbers are high:low, as there. Assumed:
 * the prefetch of code counts 256 bytes, as tinygrad has it.
 */
#include "model/engines/qmd_layout.h"

/* clang-format off */
#define ARRAY(high, low, shift, stride) { low, (high) - (low) + 1, shift, stride }
#define SHIFTED(high, low, shift) ARRAY(high, low, shift, 0)
#define BITS(high, low) SHIFTED(high, low, 0)
#define BIT(number) BITS(number, number)

#define RELEASE_V3(at) {                                                                   \
	BIT((at) + 55), BITS((at) + 63, (at) + 62), BIT((at) + 51), BIT((at) + 61),        \
	BITS((at) + 39, at), BITS((at) + 127, (at) + 64) }
#define RELEASE_V4(flags, at) {                                                            \
	BIT(flags), BITS((flags) + 2, (flags) + 1), BIT((flags) + 3), BIT((flags) + 12),   \
	BITS((at) + 56, at), BITS((at) + 127, (at) + 64) }
/* clang-format on */

/* V03_00 of clc6c0qmd.h, clc7c0qmd.h and clc9c0qmd.h, which agree on these. */
static const struct qmd_layout version_3 = {
	.size_bytes = 256,
	.major_version = BITS(583, 580),
	.sass_version = BITS(1663, 1656),
	.no_call_limit = BIT(378),
	.global_caching = BIT(134),
	.group = BITS(133, 128),
	.grid = { BITS(415, 384), BITS(431, 416), BITS(463, 448) },
	.block = { BITS(607, 592), BITS(623, 608), BITS(639, 624) },
	.program = BITS(1584, 1536),
	.registers = BITS(656, 648),
	.barriers = BITS(767, 763),
	.local_high_bytes = BITS(1623, 1600),
	.prefetch_lower = SHIFTED(287, 256, 8),
	.prefetch_upper = SHIFTED(1640, 1632, 40),
	.prefetch_bytes = SHIFTED(1649, 1641, 8),
	.prefetch_late = BIT(1650),
	.shared_bytes = BITS(561, 544),
	.shared_min = BITS(567, 562),
	.shared_max = BITS(574, 569),
	.shared_target = BITS(662, 657),
	.bank_valid = ARRAY(640, 640, 0, 1),
	.bank_prefetch = ARRAY(1073, 1073, 0, 64),
	.bank_invalidate = ARRAY(1074, 1074, 0, 64),
	.bank_address = ARRAY(1072, 1024, 0, 64),
	.bank_bytes = ARRAY(1087, 1075, 4, 64),
	.dependent_enable = ARRAY(512, 512, 0, 5),
	.dependent_action = ARRAY(515, 513, 0, 5),
	.dependent_prefetch = ARRAY(516, 516, 0, 5),
	.dependent_address = SHIFTED(511, 480, 8), /* the header has none for the second */
	.releases = { RELEASE_V3(768), RELEASE_V3(896), RELEASE_V3(1664) },
	.auto_invalidates = true,
	.invalidations = BITS(191, 186),
	.sampler_index = BIT(382),
	.end_barrier = BITS(369, 368),
	.unimplemented = {
		{ BITS(157, 142), "dependence counter" },
		{ BITS(759, 736), "low local memory" },
		{ BITS(735, 672), "SM mask" },
		{ BITS(818, 808), "release address beyond 40 bits" },
		{ BITS(946, 936), "release address beyond 40 bits" },
		{ BITS(1714, 1704), "release address beyond 40 bits" },
	},
};

/* V04_00 of clcbc0qmd.h. */
static const struct qmd_layout version_4 = {
	.size_bytes = 384,
	.major_version = BITS(583, 580),
	.sass_version = BITS(543, 536),
	.no_call_limit = BIT(568),
	.group = BITS(21, 16),
	.type = BITS(25, 23),
	.grid = { BITS(1055, 1024), BITS(1071, 1056), BITS(1103, 1088) },
	.block = { BITS(1167, 1152), BITS(1183, 1168), BITS(1199, 1184) },
	.cluster = { BITS(2149, 2144), BITS(2157, 2152), BITS(2165, 2160) },
	.gang = { BITS(2223, 2208), BITS(2239, 2224), BITS(2255, 2240) },
	.cluster_distribution = BIT(2207),
	.tpc_mask_valid = BIT(31),
	/* Assumed: the bits of the TPC mask beyond a GH100's 72 stand for the TPCs in no GPC. */
	.lone_tpc_mask = BITS(2432 + 127, 2432 + 72),
	.program = BITS(1272, 1216),
	.registers = BITS(1208, 1200),
	.barriers = BITS(1215, 1211),
	.local_high_bytes = BITS(567, 544),
	.prefetch_lower = SHIFTED(1375, 1344, 8),
	.prefetch_upper = SHIFTED(1392, 1376, 40),
	.prefetch_bytes = SHIFTED(1401, 1393, 8),
	.prefetch_late = BIT(1402),
	.shared_bytes = BITS(601, 584),
	.shared_min = BITS(613, 608),
	.shared_max = BITS(619, 614),
	.shared_target = BITS(625, 620),
	.bank_valid = ARRAY(416, 416, 0, 4),
	.bank_prefetch = ARRAY(418, 417, 0, 4),
	.bank_invalidate = ARRAY(419, 419, 0, 4),
	.bank_address = ARRAY(1586, 1536, 6, 64),
	.bank_bytes = ARRAY(1599, 1587, 4, 64),
	.bank_prefetch_limit = BITS(575, 570),
	.dependent_enable = ARRAY(368, 368, 0, 5),
	.dependent_action = ARRAY(371, 369, 0, 5),
	.dependent_prefetch = ARRAY(372, 372, 0, 5),
	.dependent_address = ARRAY(479, 448, 8, 32),
	.arrive_valid = BIT(28),
	.arrive_id = BITS(1503, 1472),
	.wait_valid = BIT(29),
	.wait_id = BITS(1535, 1504),
	.acquire_shader_data = BIT(1406),
	.acquire_texture_data = BIT(1407),
	.pre_exit_by_program = BIT(1151),
	.pre_exit_at_last_block = BIT(1150),
	.releases = { RELEASE_V4(320, 640), RELEASE_V4(336, 768), RELEASE_V4(352, 896) },
	.invalidations = BITS(607, 602),
	.sampler_index = BIT(569),
	.end_barrier = BITS(1137, 1136),
	.task_chasing = BIT(382),
	.unimplemented = {
		{ BITS(15, 0), "dependence counter" },
		{ BITS(535, 512), "low local memory" },
		{ BITS(1327, 1280), "occupancy limit" },
		{ BITS(2165, 2144), "cluster size in a plain grid" },
		{ BITS(2255, 2208), "cooperative size in an ordinary grid" },
		{ BITS(2687, 2432), "TPC mask" },
	},
};

/* V05_00 of clcec0qmd.h. */
static const struct qmd_layout version_5 = {
	.size_bytes = 384,
	.major_version = BITS(471, 468),
	.sass_version = BITS(455, 448),
	.no_call_limit = BIT(456),
	.group = BITS(149, 144),
	.type = BITS(153, 151),
	.grid = { BITS(1279, 1248), BITS(1295, 1280), BITS(1327, 1312) },
	.block = { BITS(1103, 1088), BITS(1119, 1104), BITS(1127, 1120) },
	.cluster = { BITS(2053, 2048), BITS(2061, 2056), BITS(2069, 2064) },
	.gang = { BITS(2127, 2112), BITS(2143, 2128), BITS(2159, 2144) },
	.cluster_distribution = BIT(2111),
	.tpc_mask_valid = BIT(159),
	.program = SHIFTED(1076, 1024, 4),
	.registers = BITS(1136, 1128),
	.barriers = BITS(1141, 1137),
	.local_high_bytes = SHIFTED(1215, 1200, 4),
	.prefetch_lower = SHIFTED(1919, 1888, 8),
	.prefetch_upper = SHIFTED(1936, 1920, 40),
	.prefetch_bytes = SHIFTED(1085, 1077, 8),
	.prefetch_late = BIT(1086),
	.shared_bytes = SHIFTED(1162, 1152, 7),
	.shared_min = BITS(1168, 1163),
	.shared_max = BITS(1174, 1169),
	.shared_target = BITS(1180, 1175),
	.bank_valid = ARRAY(1856, 1856, 0, 4),
	.bank_prefetch = ARRAY(1858, 1857, 0, 4),
	.bank_invalidate = ARRAY(1859, 1859, 0, 4),
	.bank_address = ARRAY(1394, 1344, 6, 64),
	.bank_bytes = ARRAY(1407, 1395, 4, 64),
	.bank_prefetch_limit = BITS(463, 458),
	.dependent_enable = ARRAY(336, 336, 0, 8),
	.dependent_action = ARRAY(339, 337, 0, 8),
	.dependent_prefetch = ARRAY(340, 340, 0, 8),
	.dependent_address = ARRAY(415, 384, 8, 32),
	.releases = { RELEASE_V4(288, 480), RELEASE_V4(304, 768), RELEASE_V4(320, 896) },
	.widens_payload = true, /* macuda does so on an RTX 5090 */
	.auto_invalidates = true,
	.invalidations = BITS(477, 472),
	.sampler_index = BIT(457),
	.end_barrier = BITS(625, 624),
	.task_chasing = BIT(350),
	.unimplemented = {
		{ BITS(143, 128), "dependence counter" },
		{ BITS(1199, 1184), "low local memory" },
		{ BITS(767, 736), "occupancy limit" },
		{ BITS(2069, 2048), "cluster size in a plain grid" },
		{ BITS(2159, 2112), "cooperative size in an ordinary grid" },
		{ BITS(2495, 2240), "TPC mask" },
		{ BITS(479, 478), "invalidation at a latch" },
		{ BIT(626), "invalidation at a latch" },
		{ BITS(703, 638), "pre-exit or latch" },
		{ BITS(735, 730), "latch" },
	},
};

const struct qmd_layout *model_qmd_layout(const struct model_spec *spec)
{
	static const struct qmd_layout *const layouts[] = {
		[3] = &version_3,
		[4] = &version_4,
		[5] = &version_5,
	};

	return layouts[spec->qmd_version];
}
