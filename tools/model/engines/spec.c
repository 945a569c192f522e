// SPDX-License-Identifier: MIT
#include "model/spec.h"

const struct model_spec model_gh100 = {
	.name = "GH100",
	/* Documented, as are the classes: the headers of NVIDIA's open-gpu-kernel-modules. */
	.chip_id = 0x180,
	.l2_bytes = 50ull << 20, /* an H100's */
	.max_sms = 144,
	.max_tpcs_per_gpc = 9,
	/* Measured on an H100. The last four are lone TPCs. */
	.product_sms = 132,
	.product_gpc_sms = { 8, 16, 16, 16, 16, 16, 18, 18, 2, 2, 2, 2 },
	.class_ids = {
		[MODEL_CLASS_HOST] = 0xc86f,
		[MODEL_CLASS_COMPUTE] = 0xcbc0,
		[MODEL_CLASS_COPY] = 0xc8b5,
		[MODEL_CLASS_3D] = 0xcb97,
	},
	.qmd_version = 4,
	.sass_version = 0x90,
	/* Documented: the CUDA Programming Guide's table of compute capabilities. */
	.resident_grids = 128,
	.sm = {
		/* Documented: the limits of compute capability 9.0. */
		.warps = 64,
		.blocks = 32,
		.registers = 65536,
		/* Measured: CUDA's occupancy queries count with these two. */
		.barriers = 64,
		.cluster_blocks = 8,
		/* Measured on an H100. */
		.shared_configs_kib = { 8, 16, 32, 64, 100, 132, 164, 196, 228 },
	},
};
