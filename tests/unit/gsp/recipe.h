/* SPDX-License-Identifier: MIT */
/*
 * The sequence of calls that creates a compute channel: a golden context as nouveau makes it, then
 * a group.
 */
#ifndef TESTS_UNIT_GSP_RECIPE_H
#define TESTS_UNIT_GSP_RECIPE_H

#include "unit/gsp/host.h"

#define CLIENT 0xc1d00001
#define CHANNEL_ID 9
#define RING_VA 0x7000000000ull /* never mapped */

/* A step's number is also the handle of what it allocates. */
enum step {
	STEP_CLIENT = 1,
	STEP_DEVICE,
	STEP_SUBDEVICE,
	STEP_GOLDEN_SPACE,
	STEP_GOLDEN_TABLES,
	STEP_GOLDEN_CHANNEL,
	STEP_GOLDEN_PROMOTE,
	STEP_GOLDEN_OBJECT,
	STEP_GOLDEN_FREE,
	STEP_SPACE,
	STEP_DIRECTORY,
	STEP_GROUP,
	STEP_SHARE,
	STEP_CHANNEL,
	STEP_BIND,
	STEP_INITIALISE,
	STEP_COMPUTE,
	STEP_COPY,
	STEP_MAP,
	STEP_SCHEDULE,
};

/* In VRAM. The 2 MiB from VRAM_BUFFERS are mapped, in ways that differ, from BUFFERS_VA on. */
enum {
	VRAM_TABLES = 0x200000, /* the golden root, PD3, PD2, PD1, PD0 and the other root */
	VRAM_PD0 = 0x204000,
	VRAM_ROOT = 0x205000,
	VRAM_GOLDEN_CHANNEL = 0x210000,
	VRAM_CHANNEL = 0x220000, /* the instance block, and USERD a page on */
	VRAM_BUFFERS = 0x400000,
	VRAM_MAIN = 0x580000,
	VRAM_BUFFERS_END = 0x600000,
};

#define BUFFERS_VA 0x200000000ull
#define TO_UNPRIVILEGED 0x200000
#define TO_READ_ONLY 0x400000
#define TO_UNMAPPED 0x800000

/* Bits to flip in a word of a step's parameters, or at offsets below zero, in its header. */
struct flaw {
	enum step step;
	int at;
	uint32_t flipped;
	const char *words;
};

#define AT_PARENT (-4)
#define AT_HANDLE (-8)
#define AT_SIZE (-12)

void prepare_vram(void);
void zero_vram(uint64_t vram_addr, uint64_t size_bytes);
void write_vram(uint64_t vram_addr, uint64_t value);
/* Stops at a step that is refused, and returns whether none was. @flaw may be NULL. */
bool run_steps(enum step first, enum step last, const struct flaw *flaw);
/* Boots a new chip, and runs the steps up to @last. */
void start(enum step last);

#endif
