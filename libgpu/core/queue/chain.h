/* SPDX-License-Identifier: MIT */
/*
 * In a long run of launches, each descriptor names the next, and the GPU goes from one to the other
 * by itself. A launch then needs no ring entry and no doorbell.
 *
 * A launch can join a chain only until the GPU starts on it. The two sides settle that thus:
 *
 *   CPU, to join                           GPU, before the chain's first launch
 *   count the join in the gate's words     store the chain's first point in `sealed`, read it back
 *   read `sealed`                          fetch the gate's words, and so the count
 *   if not sealed: write and link          wait until that many joins have landed in VRAM
 *   count the join as landed, in VRAM
 *
 * Either the CPU sees the seal, or the GPU waits for the link. The GPU seals a chain as it starts
 * the command before, so that this takes no time from the kernels.
 */
#ifndef LIBGPU_CORE_QUEUE_CHAIN_H
#define LIBGPU_CORE_QUEUE_CHAIN_H

#include "hw/launch.h"
#include "util/barrier.h"

struct command;
struct queue;

/* In host memory. */
struct chain_gate {
	uint64_t sealed __aligned(LINE_BYTES);
	uint32_t words[PUSH_ACQUIRE_DW] __aligned(LINE_BYTES);
};

struct chain {
	struct chain_gate *gate;
	uint64_t gate_entry;
	uint32_t *joins; /* among the gate's words */
	uint64_t launch_point; /* of the queue's last launch */
	uint32_t run; /* the launches that queued up behind each other before it */
	uint64_t first_point;
	void *tail; /* that launch's descriptor, if it is in a chain */
	uint64_t tail_latch_va; /* the GPU's address of that, if it has a latch */
};

void chain_init(struct queue *queue, struct chain_gate *gate);

/* Sets the launch's place, order and latches, for a command that has all its waits. */
void chain_place_launch(const struct command *command, struct hw_launch *launch);
/* Ends the command, whose data is to be the launch's image. Returns as command_submit(). */
uint64_t chain_submit_launch(struct command *command, const struct hw_launch *launch,
			     const void *image);

#endif
