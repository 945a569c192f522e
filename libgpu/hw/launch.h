/* SPDX-License-Identifier: MIT */
/* The hardware's view of a launch, and its encoders. */
#ifndef LIBGPU_HW_LAUNCH_H
#define LIBGPU_HW_LAUNCH_H

#include <stdint.h>

#include "hw/push.h"
#include "util/barrier.h"

#define LAUNCH_MAX_PRIORITY 5
#define CONSTANT_BANKS 8
#define CONSTANT_BANK_ALIGN 256
#define CONSTANT_BANK_MAX_BYTES 65536
#define BANK_LAUNCH 0 /* launch values and parameters */
#define BANK_VARIABLES 3 /* __constant__ */

/*
 * A launch's image is its descriptor (QMD), constant bank 0 and, if cooperative, its barrier. The
 * loader refuses a kernel whose image could be larger than this. sm_80 has the largest, since
 * it places a long list of parameters at 0x1a80.
 */
#define LAUNCH_IMAGE_MAX_BYTES (39 * 1024)

/*
 * A launch can hand over to the next of its chain as soon as its blocks have exited, before its
 * barrier. The next then starts at a prologue just before its code, which waits on the first one's
 * latch. That hides most of the barrier behind the start of the blocks, or the other way round.
 */
#define LAUNCH_PROLOGUE_BYTES 128

struct chip;

/* Common to all launches on a device. */
struct hw_context {
	const struct chip *chip;
	uint64_t shared_window_va;
	uint64_t local_window_va;
	uint64_t header_pool_va; /* of textures */
	uint64_t sampler_pool_va;
	uint32_t sm_count;
	/* Send only what another driver has run on the family, with full barriers. Set it first. */
	bool is_careful;
};

struct hw_bank {
	uint64_t va;
	uint32_t size_bytes; /* zero if the kernel lacks the bank */
};

/* Common to all launches of a kernel. */
struct hw_kernel {
	const struct hw_context *context;
	uint64_t code_va;
	uint64_t code_bytes;
	bool has_prologue;
	bool may_hand_over;
	uint32_t registers;
	uint32_t barriers;
	uint32_t shared_bytes; /* static, with the reserved part */
	uint32_t param_offset; /* in bank 0 */
	uint32_t param_bytes;
	uint32_t warps_per_sm; /* as its registers allow */
	struct hw_bank banks[CONSTANT_BANKS]; /* bank 0's address is the launch's */

	/* From launch_prepare(). */
	uint32_t image_bytes; /* without a cooperative grid's barrier */
	uint32_t bank0_offset; /* in the image */
	uint32_t head_bytes;
	const void *head; /* the descriptor and bank 0's header, as every image starts out */
};

struct hw_launch {
	const struct hw_kernel *kernel;
	uint32_t grid[3];
	uint32_t block[3];
	uint32_t cluster[3]; /* zeros for none */
	uint32_t dynamic_shared_bytes;
	uint32_t shared_carveout_bytes; /* zero for the size that gives the highest occupancy */
	uint32_t local_bytes_per_thread;
	bool cooperative;
	bool has_no_textures; /* none exists that it could use */
	bool has_latch; /* which opens when it has ended */
	bool hands_over; /* to the next launch. It needs a latch */
	uint8_t priority; /* up to LAUNCH_MAX_PRIORITY */
	uint64_t grid_id;
	uint64_t image_va;
	uint64_t next_image_va; /* the launch that starts when this one ends; zero for none */
	uint64_t awaited_image_va; /* the launch that may hand over to it; zero for none */
	struct release release; /* at address zero for none */
};

/* In both formats, prepare() adds a kernel to zeroed memory, and encode() a launch to a copy of that. */
struct qmd_format {
	uint32_t size_bytes; /* with the padding that aligns bank 0 */
	void (*prepare)(void *qmd, const struct hw_kernel *kernel);
	void (*encode)(void *qmd, const struct hw_launch *launch);
	/* Sets those members in an encoded descriptor. It never reads, so @qmd may be in VRAM. */
	void (*link)(void *qmd, uint64_t next_image_va, bool hands_over);
};

struct bank0_format {
	uint32_t header_bytes; /* parameters follow */
	void (*prepare)(void *bank0, const struct hw_kernel *kernel);
	void (*encode)(void *bank0, const struct hw_launch *launch);
};

extern const struct qmd_format qmd_v3, qmd_v4, qmd_v5;
extern const struct bank0_format bank0_sm80, bank0_sm90, bank0_sm120;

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

/* CUDA has not been seen to do either with a cooperative grid. */
static inline bool launch_may_hand_over(const struct hw_launch *launch)
{
	return launch->kernel->may_hand_over && !launch->cooperative;
}

static inline bool launch_may_take_over(const struct hw_launch *launch)
{
	return launch->kernel->has_prologue && !launch->cooperative;
}

/* In whole cache lines. */
static inline uint32_t launch_image_bytes(const struct hw_launch *launch)
{
	return launch->kernel->image_bytes + (launch->cooperative ? LINE_BYTES : 0);
}

static inline uint64_t launch_bank0_va(const struct hw_launch *launch)
{
	return launch->image_va + launch->kernel->bank0_offset;
}

static inline uint64_t launch_barrier_va(const struct hw_launch *launch)
{
	return launch->image_va + launch->kernel->image_bytes;
}

/* Whether a launch's image can hold this much of bank 0. */
bool launch_fits(const struct chip *chip, uint32_t bank0_bytes);
/* A multiple of 8. */
uint32_t launch_head_bytes(const struct chip *chip);
/* Encodes what the kernel's launches share into @head, which is zeroed and outlives the kernel. */
void launch_prepare(struct hw_kernel *kernel, void *head);
/* Writes all of the image but the parameters, and returns where they go. */
void *launch_encode(void *image, const struct hw_launch *launch);

#endif
