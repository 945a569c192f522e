/* SPDX-License-Identifier: MIT */
/* What the hardware needs to know of a launch, and the encoders of it. */
#ifndef LIBGPU_HW_LAUNCH_H
#define LIBGPU_HW_LAUNCH_H

#include <stdint.h>

#include "hw/push.h"
#include "util/barrier.h"

#define QMD_BYTES 384
#define QMD_ALIGN 256

#define CONSTANT_BANKS 8
#define CONSTANT_BANK_ALIGN 256
#define CONSTANT_BANK_MAX_BYTES 65536
#define BANK_LAUNCH 0 /* launch values and parameters */
#define BANK_VARIABLES 3 /* __constant__ */

#define BANK0_SM90_HEADER_BYTES 0x210

/* A launch's image is its descriptor, constant bank 0 and, if cooperative, its barrier. */
#define LAUNCH_BANK0_OFFSET QMD_BYTES
#define LAUNCH_HEAD_BYTES (LAUNCH_BANK0_OFFSET + BANK0_SM90_HEADER_BYTES)
#define LAUNCH_IMAGE_MAX_BYTES (34 * 1024)

struct chip;

/* What is the same for all launches on a device. */
struct hw_context {
	const struct chip *chip;
	uint64_t shared_window_va;
	uint64_t local_window_va;
	uint32_t sm_count;
};

struct hw_bank {
	uint64_t va;
	uint32_t size_bytes; /* zero if the kernel lacks the bank */
};

/* What is the same for all launches of a kernel. */
struct hw_kernel {
	const struct hw_context *context;
	uint64_t code_va;
	uint32_t registers;
	uint32_t barriers;
	uint32_t shared_bytes; /* static, with the reserved part */
	uint32_t param_offset; /* in bank 0 */
	uint32_t param_bytes;
	uint32_t warps_per_sm; /* as its registers allow */
	struct hw_bank banks[CONSTANT_BANKS]; /* bank 0's address is the launch's */

	/* From launch_prepare(). */
	uint32_t image_bytes; /* without a cooperative grid's barrier */
	uint64_t head[LAUNCH_HEAD_BYTES / 8]; /* what every image starts from */
};

struct hw_launch {
	const struct hw_kernel *kernel;
	uint32_t grid[3];
	uint32_t block[3];
	uint32_t cluster[3]; /* zeros for none */
	uint32_t dynamic_shared_bytes;
	uint32_t shared_carveout_bytes; /* zero for what the most blocks need */
	uint32_t local_bytes_per_thread;
	bool cooperative;
	uint64_t grid_id;
	uint64_t image_va;
	uint64_t next_image_va; /* the launch that starts when this one ends; zero for none */
	struct release release; /* at address zero for none */
};

static inline uint32_t launch_cluster_blocks(const struct hw_launch *launch)
{
	return launch->cluster[0] ? launch->cluster[0] * launch->cluster[1] * launch->cluster[2] :
				    1;
}

static inline uint32_t launch_grid_in_clusters(const struct hw_launch *launch, uint32_t axis)
{
	return launch->cluster[axis] ? launch->grid[axis] / launch->cluster[axis] :
				       launch->grid[axis];
}

/* In whole cache lines. */
static inline uint32_t launch_image_bytes(const struct hw_launch *launch)
{
	return launch->kernel->image_bytes + (launch->cooperative ? LINE_BYTES : 0);
}

static inline uint64_t launch_barrier_va(const struct hw_launch *launch)
{
	return launch->image_va + launch->kernel->image_bytes;
}

/* Encodes what the kernel's launches share. Its head must be zeroed. */
void launch_prepare(struct hw_kernel *kernel);
/* Writes all of the image but the parameters, and returns their place. */
void *launch_encode(void *image, const struct hw_launch *launch);

/* Preparing adds a kernel to zeroed memory, and encoding adds a launch to a copy of that. */
void qmd_v4_prepare(void *out, const struct hw_kernel *kernel);
void qmd_v4_encode(void *restrict out, const struct hw_launch *restrict launch);
/* Sets next_image_va in an encoded descriptor. It only writes, so that may be in VRAM. */
void qmd_v4_link(void *qmd, uint64_t next_image_va);
void bank0_sm90_prepare(void *out, const struct hw_kernel *kernel);
void bank0_sm90_encode(void *restrict out, const struct hw_launch *restrict launch);

#endif
