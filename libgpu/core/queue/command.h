/* SPDX-License-Identifier: MIT */
/* Writing one command of a queue: its data straight into VRAM, and its words there in one burst. */
#ifndef LIBGPU_CORE_QUEUE_COMMAND_H
#define LIBGPU_CORE_QUEUE_COMMAND_H

#include "core/queue/queue.h"
#include "hw/push_copy.h"

#define COMMAND_ALIGN PUSH_LAUNCH_ALIGN
#define COMMAND_MAX_DATA_BYTES (80 * KIB)
#define COMMAND_MAX_DW 96
/* For the point before, a graph's last replay or another part, local memory, and an interrupt. */
#define COMMAND_MAX_ACQUIRES 4
#define CALL_MAX_ENTRIES 32

/* Words that lie outside a command, as ring entries. */
struct call {
	const uint64_t *entries;
	uint32_t entry_count;
	uint32_t acquire_count;
	const struct acquire *acquires; /* all that are among the words */
};

struct command {
	struct queue *queue;
	struct port *port;
	enum backend_engine engine; /* of a captured command, which has no queue */
	uint64_t position;
	void *data; /* write-combined, and aligned to COMMAND_ALIGN */
	uint64_t data_va;
	uint32_t data_bytes;
	struct workload workload;
	struct push push;
	struct release release; /* the command must end with this */

	uint32_t order_dw; /* the first words, which only wait for the point before */
	struct call call;
	uint32_t call_dw; /* the words before the call */
	const struct call *engine_calls; /* see command_call_engines(); may be NULL */
	uint32_t acquire_count;
	struct acquire acquires[COMMAND_MAX_ACQUIRES];
	uint32_t words[COMMAND_MAX_DW] __aligned(LINE_BYTES);
};

#define COMMAND_COMPUTE (1u << 0)
#define COMMAND_COPY (1u << 1)
#define COMMAND_SIGNAL (1u << 2) /* the caller needs the point to be signalled */
#define COMMAND_UPLOAD (1u << 3) /* the copy is from the host to the device */
#define COMMAND_WATCH (1u << 4) /* no channel gets its acquires: the CPU waits for them */

static inline enum backend_engine command_copy_engine(unsigned int flags)
{
	return flags & COMMAND_UPLOAD ? BACKEND_ENGINE_UPLOAD : BACKEND_ENGINE_COPY;
}

/* May stall for room. On success the queue is locked until command_submit(), which cannot fail. */
int command_begin(struct command *command, struct queue *queue, uint32_t data_bytes,
		  unsigned int flags);
/* The same, but needs the queue's lock, keeps it, and gives -EAGAIN if there is no room. */
int command_begin_locked(struct command *command, struct queue *queue, uint32_t data_bytes,
			 unsigned int flags);
/* Returns its point. */
uint64_t command_submit(struct command *command);
/* The same for one that has no words, and needs no ring entry. It leaves the queue locked. */
void command_advance_linked(struct command *command);
/* Drops a command that is no copy and has not changed the queue's state. */
void command_cancel(struct command *command);

static inline uint32_t command_len_dw(const struct command *command)
{
	return command->push.next - command->words;
}

static inline uint64_t command_words_va(const struct command *command)
{
	return command->data_va + command->data_bytes;
}

/* The acquire that waits for a point of a queue, but for the place of its words. */
struct acquire queue_acquire(const struct queue *queue, uint64_t point, bool is_signalled,
			     uint64_t *semaphore_va_out);
/* Holds the command until the queue's point before. Beginning does this. */
void command_order(struct command *command);
/* Holds the command until a point of another queue. */
void command_wait_for(struct command *command, struct queue *other, uint64_t point,
		      bool is_signalled);
/*
 * Holds the command until a word meets a condition. @cpu is NULL if the CPU cannot read the word,
 * and then BACKEND_ENGINE_COPY must have its shared channel. If the chip's semaphores do not reach
 * every address, each such command needs COMMAND_WATCH.
 */
void command_wait_for_value(struct command *command, uint64_t va, const void *cpu,
			    const struct condition *condition);
/* Holds the command until the CPU raises a word of host memory, which may take long. */
void command_wait_for_host(struct command *command, const uint64_t *word, uint64_t value);

/* Must succeed before a call that has acquires, or is to another engine. */
int command_reserve_call(struct command *command, enum backend_engine engine,
			 const struct call *call);
/* A command makes at most one of these calls. */
void command_call(struct command *command, const struct call *call);
/*
 * Runs words on each engine at once, after the command's waits. The command must be a compute
 * command, and the compute engine's words must not end before the others have. Each engine that is
 * used must have its shared channel.
 */
void command_call_engines(struct command *command, const struct call calls[BACKEND_ENGINES]);

#endif
