/* SPDX-License-Identifier: MIT */
/* Writing one command of a queue: its data straight into VRAM, and its words there in one burst. */
#ifndef LIBGPU_CORE_QUEUE_COMMAND_H
#define LIBGPU_CORE_QUEUE_COMMAND_H

#include "core/queue/queue.h"
#include "hw/push_copy.h"

#define COMMAND_ALIGN PUSH_LAUNCH_ALIGN
#define COMMAND_MAX_DATA_BYTES (80 * KIB)
/* The longest command is the change of local memory, which waits for every queue. */
#define COMMAND_MAX_DW 160
#define COMMAND_MAX_CALLS 32

struct command {
	struct queue *queue;
	struct channel *channel;
	uint64_t position;
	void *data; /* write-combined, and aligned to COMMAND_ALIGN */
	uint64_t data_va;
	uint32_t data_bytes;
	struct workload workload;
	struct push push;
	struct release release; /* the command must end with this */

	uint32_t order_dw; /* the first words, which only wait for the point before */
	const uint64_t *calls;
	uint32_t call_count;
	uint32_t call_dw; /* the words before the calls */
	uint32_t words[COMMAND_MAX_DW] __aligned(LINE_BYTES);
};

/* A command that uses no engine follows the one before onto its channel. */
#define COMMAND_COMPUTE (1u << 0)
#define COMMAND_COPY (1u << 1)
#define COMMAND_SIGNAL (1u << 2) /* the caller needs the point to be signalled */
#define COMMAND_UPLOAD (1u << 3) /* the copy is from the host to the device */

/* May stall for room. On success the queue is locked until command_submit(), which cannot fail. */
int command_begin(struct command *command, struct queue *queue, uint32_t data_bytes,
		  unsigned int flags);
/* The same for a command that is no copy, but gives up if there is no room. */
bool command_try_begin(struct command *command, struct queue *queue, uint32_t data_bytes,
		       unsigned int flags);
/* Returns its point. */
uint64_t command_submit(struct command *command);
/* For a command that the GPU will reach with no ring entry, and that has no words. */
uint64_t command_submit_linked(struct command *command);
/* Drops a command that is no copy and has not changed the queue's state. */
void command_cancel(struct command *command);

static inline uint32_t command_len_dw(const struct command *command)
{
	return command->push.next - command->words;
}

/* Holds the command until the queue's point before. Beginning does this. */
void command_order(struct command *command);
/* Holds the command until a signalled point of another queue. */
void command_wait_for(struct command *command, struct queue *other, uint64_t point);
/* Runs words that lie elsewhere, given as ring entries. Once a command. */
void command_call(struct command *command, const uint64_t *entries, uint32_t count);

#endif
