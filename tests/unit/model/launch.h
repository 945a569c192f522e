/* SPDX-License-Identifier: MIT */
/* Launches by hand. Bit numbers are those of clcbc0qmd.h, method addresses those of clcbc0.h. */
#ifndef TESTS_MODEL_LAUNCH_H
#define TESTS_MODEL_LAUNCH_H

#include "unit/model/rig.h"

#define COMPUTE_WAIT_FOR_IDLE 0x110
#define COMPUTE_WAIT_AND_INVALIDATE 0x21c
#define COMPUTE_INVALIDATE_DESCRIPTORS 0x298
#define COMPUTE_SHARED_WINDOW 0x2a0
#define COMPUTE_DESCRIPTOR 0x2b4
#define COMPUTE_SIGNAL 0x2c0
#define COMPUTE_POOL_SIZE 0x2e4
#define COMPUTE_POOL_ADDRESS 0x790
#define COMPUTE_LOCAL_WINDOW 0x7b0
#define COMPUTE_INVALIDATE 0x1698

#define SIGNAL_INVALIDATE 1
#define SIGNAL_PREFETCH 8
#define SIGNAL_SCHEDULE 9
#define SIGNAL_INVALIDATE_AND_SCHEDULE 10

#define ACTION_SCHEDULE 1
#define ACTION_INVALIDATE_AND_SCHEDULE 3

#define INSTRUCTION_CACHE 0x1
#define DATA_CACHE 0x10
#define CONSTANT_CACHE 0x1000

#define SHARED_WINDOW_VA 0x1000000000ull
#define LOCAL_WINDOW_VA 0x1100000000ull

struct field {
	uint32_t high;
	uint32_t low;
};

/* A value that a field must not have, and the fault that it gives. */
struct bad_field {
	struct field field;
	uint64_t value;
	enum model_fault_kind kind;
	const char *words;
};

#define MW(high, low) ((struct field){ high, low })
#define QMD_GROUP MW(21, 16)
#define QMD_TYPE MW(25, 23)
#define QMD_ARRIVE_VALID MW(28, 28)
#define QMD_WAIT_VALID MW(29, 29)
#define QMD_TPC_MASK_VALID MW(31, 31)
#define QMD_RELEASE_ENABLE(i) MW(320 + (i)*16, 320 + (i)*16)
#define QMD_RELEASE_STRUCTURE(i) MW(322 + (i)*16, 321 + (i)*16)
#define QMD_RELEASE_SYSMEMBAR(i) MW(323 + (i)*16, 323 + (i)*16)
#define QMD_RELEASE_REDUCTION MW(324, 324)
#define QMD_RELEASE_WIDE(i) MW(332 + (i)*16, 332 + (i)*16)
#define QMD_DEPENDENT_ENABLE(i) MW(368 + (i)*5, 368 + (i)*5)
#define QMD_DEPENDENT_ACTION(i) MW(371 + (i)*5, 369 + (i)*5)
#define QMD_DEPENDENT_PREFETCH(i) MW(372 + (i)*5, 372 + (i)*5)
#define QMD_TASK_CHASING MW(382, 382)
#define QMD_BANK_VALID(i) MW(416 + (i)*4, 416 + (i)*4)
#define QMD_BANK_INVALIDATE(i) MW(419 + (i)*4, 419 + (i)*4)
#define QMD_BANK_PREFETCH(i) MW(418 + (i)*4, 417 + (i)*4)
#define QMD_DEPENDENT(i) MW(479 + (i)*32, 448 + (i)*32)
#define QMD_SASS_VERSION MW(543, 536)
#define QMD_LOCAL_BYTES MW(567, 544)
#define QMD_CALL_LIMIT MW(568, 568)
#define QMD_MAJOR_VERSION MW(583, 580)
#define QMD_SHARED_BYTES MW(601, 584)
#define QMD_INVALIDATE_DATA MW(605, 604)
#define QMD_INVALIDATE_INSTRUCTIONS MW(606, 606)
#define QMD_INVALIDATE_CONSTANTS MW(607, 607)
#define QMD_SHARED_MIN MW(613, 608)
#define QMD_SHARED_MAX MW(619, 614)
#define QMD_SHARED_TARGET MW(625, 620)
#define QMD_RELEASE_ADDRESS(i) MW(696 + (i)*128, 640 + (i)*128)
#define QMD_RELEASE_PAYLOAD(i) MW(767 + (i)*128, 704 + (i)*128)
#define QMD_GRID_X MW(1055, 1024)
#define QMD_GRID_Y MW(1071, 1056)
#define QMD_GRID_Z MW(1103, 1088)
#define QMD_END_MEMBAR MW(1137, 1136)
#define QMD_PRE_EXIT_AT_LAST_BLOCK MW(1150, 1150)
#define QMD_PROGRAM_PRE_EXIT MW(1151, 1151)
#define QMD_BLOCK_X MW(1167, 1152)
#define QMD_BLOCK_Y MW(1183, 1168)
#define QMD_BLOCK_Z MW(1199, 1184)
#define QMD_REGISTERS MW(1208, 1200)
#define QMD_BARRIERS MW(1215, 1211)
#define QMD_PROGRAM MW(1272, 1216)
#define QMD_PROGRAM_PREFETCH MW(1392, 1344)
#define QMD_PROGRAM_PREFETCH_SIZE MW(1401, 1393)
#define QMD_ACQUIRE_INVALIDATE_DATA MW(1407, 1406)
#define QMD_ARRIVE_ID MW(1503, 1472)
#define QMD_WAIT_ID MW(1535, 1504)
#define QMD_BANK_ADDRESS(i) MW(1586 + (i)*64, 1536 + (i)*64)
#define QMD_BANK_SIZE(i) MW(1599 + (i)*64, 1587 + (i)*64)
#define QMD_CLUSTER(axis) MW(2149 + (axis)*8, 2144 + (axis)*8)
#define QMD_MULTI_CAST MW(2207, 2207)
#define QMD_GANG(axis) MW(2223 + (axis)*16, 2208 + (axis)*16)
#define QMD_TPC_MASK(high, low) MW(2432 + (high), 2432 + (low))
#define QMD_LAST_BIT MW(3071, 3071)

#define BOTH_DATA_CACHES 3
#define SHARED_CONFIG(kib) ((kib) / 4 + 1)
#define BANK_N_OFFSET 0x220

enum release_structure {
	FOUR_WORDS,
	ONE_WORD,
	TWO_WORDS,
};

/* A descriptor, its constant bank 0 and its kernel, all in VRAM. */
struct launch {
	uint64_t va;
	uint64_t bank_va;
	uint64_t code_va;
};

/* Puts the code of a kernel of kernels.cu at @va, which the CPU must reach. Returns its size. */
uint64_t load_kernel(const char *name, uint64_t va);
/* One thread of a kernel, with a bank of its own, and the invalidations that a launch needs. */
struct launch prepare(const char *name, uint64_t out_va, uint64_t in_va, uint32_t n);
void set_field(struct launch launch, struct field field, uint64_t value);
void set_shape(struct launch launch, const uint32_t grid[3], const uint32_t block[3]);
void set_size(struct launch launch, uint32_t blocks, uint32_t threads);
void set_bank(struct launch launch, uint32_t bank, uint64_t va, uint32_t size_bytes);
void set_release(struct launch launch, uint32_t index, uint64_t va, uint64_t payload,
		 enum release_structure structure);
void link_to(struct launch first, uint32_t index, struct launch second, uint32_t action,
	     bool prefetch);
void arrive_at(struct launch launch, uint32_t latch);
void wait_on(struct launch launch, uint32_t latch);
/* Makes @second a dependent that starts at the pre-exit of @first, as CUDA does. */
void overlap(struct launch first, struct launch second, uint32_t latch);
/* Starts with up to 16 instructions before the kernel: A for ACQBULK, P for PREEXIT, N for NOP. */
void set_prologue(struct launch launch, const char *letters);
void push_signal(struct launch launch, uint32_t action);
void push_launch(struct launch launch);
void run(struct launch launch);

/*
 * The kernel "await" with host word @index as its counter and the next as its flag. hold() returns
 * once a block of it runs, and raise_flag() lets it end.
 */
struct launch prepare_await(uint32_t index);
void hold(struct launch launch, uint32_t index);
void raise_flag(uint32_t index);
/* For prepare_await(0): so many of all its blocks must run at once, and no more. */
void check_resident(struct launch launch, uint32_t resident, uint32_t all);

#endif
