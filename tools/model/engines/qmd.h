/* SPDX-License-Identifier: MIT */
/* The launch descriptor, QMD versions 3 to 5. */
#ifndef MODEL_ENGINES_QMD_H
#define MODEL_ENGINES_QMD_H

#include "model/engines/semaphore.h"
#include "model/sass/sass.h"

#define QMD_WORDS 96 /* of the largest version */
#define QMD_ALIGN_BYTES 256
#define QMD_BANKS 8
#define QMD_RELEASES 3
#define QMD_DEPENDENTS 2

struct qmd_bank {
	uint64_t va;
	uint32_t size_bytes; /* zero unless it is valid */
	bool invalidate;
	bool prefetch;
};

/* A descriptor that is launched when this one's grid has ended, or at its pre-exit. */
struct qmd_dependent {
	bool enabled;
	bool invalidate; /* the scheduler's copy of it, first */
	bool prefetch;
	uint64_t va;
};

struct qmd_release {
	bool enabled;
	bool system_barrier;
	struct semaphore semaphore;
};

struct qmd_latch {
	bool is_valid;
	uint32_t id;
};

struct qmd {
	struct sass_launch launch; /* without what the descriptor does not say */
	uint32_t cluster[3]; /* in blocks; ones in a launch without clusters */
	uint64_t cluster_count; /* without clusters, each block counts as one */
	uint32_t group; /* a lower one has priority */
	bool is_cooperative; /* all blocks start together */
	uint32_t warps_per_block;
	uint32_t registers_per_block;
	uint32_t sm_shared_bytes; /* the most that an SM may give to shared memory */
	struct qmd_bank banks[QMD_BANKS];
	struct qmd_release releases[QMD_RELEASES];
	struct qmd_dependent dependents[QMD_DEPENDENTS];
	struct qmd_latch arrives_at, waits_on;
	bool pre_exit_by_program;
	bool pre_exit_at_last_block;
	bool acquire_invalidates_data;
	uint64_t code_prefetch_va;
	uint32_t code_prefetch_bytes;
	bool invalidate_data;
	bool invalidate_instructions;
	bool invalidate_constants;
	bool invalidate_headers;
	bool invalidate_samplers;
	bool sampler_follows_header; /* in its index, whatever a handle says */
	bool system_barrier; /* when the grid ends */
	bool auto_invalidates; /* the scheduler's copy of it, then */
};

uint32_t model_qmd_bytes(const struct model_spec *spec);
/*
 * Returns false after a fault. A descriptor that passes uses only implemented fields, and its block
 * fits on an SM.
 */
bool model_qmd_decode(const struct model_spec *spec, const uint32_t words[QMD_WORDS],
		      struct qmd *qmd_out, struct model_fault *fault);

#endif
