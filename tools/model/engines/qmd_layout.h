/* SPDX-License-Identifier: MIT */
/* Where each version of the launch descriptor keeps the fields that the model implements. */
#ifndef MODEL_ENGINES_QMD_LAYOUT_H
#define MODEL_ENGINES_QMD_LAYOUT_H

#include "model/engines/qmd.h"

#define QMD_UNIMPLEMENTED_NAMES 10

/* A field that a version lacks has no width, and reads as zero. */
struct qmd_field {
	uint16_t low;
	uint16_t width;
	uint16_t shift; /* it holds the value without so many low bits */
	uint16_t stride; /* from one bank's or dependent's field to the next one's */
};

struct qmd_release_fields {
	struct qmd_field enable, structure, system_barrier, is_64_bit, address, payload;
};

struct qmd_layout {
	uint32_t size_bytes;
	struct qmd_field major_version, sass_version, no_call_limit, global_caching, group, type;
	struct qmd_field grid[3], block[3], cluster[3], gang[3];
	struct qmd_field cluster_distribution, tpc_mask_valid, lone_tpc_mask;
	struct qmd_field program, registers, barriers, local_high_bytes;
	struct qmd_field prefetch_lower, prefetch_upper, prefetch_bytes, prefetch_late;
	struct qmd_field shared_bytes, shared_min, shared_max, shared_target;
	struct qmd_field bank_valid, bank_prefetch, bank_invalidate, bank_address, bank_bytes;
	struct qmd_field bank_prefetch_limit;
	struct qmd_field dependent_enable, dependent_action, dependent_prefetch, dependent_address;
	struct qmd_field arrive_valid, arrive_id, wait_valid, wait_id;
	struct qmd_field acquire_shader_data, acquire_texture_data;
	struct qmd_field pre_exit_by_program, pre_exit_at_last_block;
	struct qmd_release_fields releases[QMD_RELEASES];
	/* Two words may be released without the bit for a 64-bit payload. */
	bool widens_payload;
	/*
	 * The scheduler drops its copy when the grid ends. The headers have a bit to disable that,
	 * and tinygrad relies on it. It has no Hopper, so version 4 is not assumed to.
	 */
	bool auto_invalidates;
	/* Six bits: texture headers, samplers, texture data, shader data, code and constants. */
	struct qmd_field invalidations;
	struct qmd_field sampler_index, end_barrier, task_chasing;
	/* Names for the other fields that a client is likely to set. */
	struct qmd_named_field {
		struct qmd_field field;
		const char *name;
	} unimplemented[QMD_UNIMPLEMENTED_NAMES];
};

const struct qmd_layout *model_qmd_layout(const struct model_spec *spec);

#endif
