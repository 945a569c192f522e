// SPDX-License-Identifier: MIT
/* Giving a finished command to its ports. */
#include "core/queue/publish.h"

/* Ring entries in their order, each with the list that holds its acquires. */
struct submission {
	uint32_t count;
	uint64_t entries[CALL_MAX_ENTRIES + 2];
	struct acquire_list *acquires[CALL_MAX_ENTRIES + 2];
	struct acquire_list own;
	struct acquire_list called;
};

static void add_entry(struct submission *submission, uint64_t entry, struct acquire_list *acquires)
{
	submission->entries[submission->count] = entry;
	submission->acquires[submission->count++] = acquires;
}

/* The command's first words, and then the call. */
static void begin_submission(struct submission *submission, const struct command *command,
			     uint32_t first_dw, const struct call *call)
{
	submission->count = 0;
	submission->own = (struct acquire_list){ command->acquires,
						 command->acquires + command->acquire_count };
	if (first_dw)
		add_entry(submission, push_ring_entry(command_words_va(command), first_dw),
			  &submission->own);
	submission->called = (struct acquire_list){ 0 };
	if (call->acquire_count)
		submission->called = (struct acquire_list){ call->acquires,
							    call->acquires + call->acquire_count };
	for (uint32_t i = 0; i < call->entry_count; i++)
		add_entry(submission, call->entries[i], &submission->called);
}

/* Takes the scheduler's lock if the port needs it, and returns what send() needs to drop that. */
static size_t open_port(struct port *port)
{
	return port->is_direct ? 0 : backlog_begin(port);
}

static void send(struct port *port, size_t begin, struct submission *submission,
		 uint64_t kernel_point)
{
	if (!port->is_direct) {
		for (uint32_t i = 0; i < submission->count; i++)
			backlog_add(port, submission->entries[i], submission->acquires[i]);
		backlog_end(port, begin, kernel_point);
		return;
	}
	for (uint32_t i = 0; i < submission->count; i++)
		channel_add_entry(&port->channel, submission->entries[i]);
	channel_ring_doorbell(port->queue->device, &port->channel);
	if (kernel_point)
		queue_note_kernel(port->queue, kernel_point);
}

/* Each engine runs the command's waits, which are its first words, and then its own call. */
static uint32_t send_to_other_engines(const struct command *command, uint32_t wait_dw)
{
	struct submission submission;
	uint32_t entries = 0;

	for (size_t engine = 0; engine < BACKEND_ENGINES; engine++) {
		const struct call *call = &command->engine_calls[engine];
		struct port *port = &command->queue->ports[engine];

		if (engine == BACKEND_ENGINE_COMPUTE || !call->entry_count)
			continue;
		begin_submission(&submission, command, wait_dw, call);
		send(port, open_port(port), &submission, 0);
		entries += submission.count;
	}
	return entries;
}

uint32_t command_publish(const struct command *command, uint32_t word_bytes)
{
	uint64_t kernel_point = command_has_kernels(command) ? command->release.value : 0;
	struct submission submission;
	size_t begin;

	begin_submission(&submission, command, command->call_dw, &command->call);
	add_entry(&submission,
		  push_ring_entry(command_words_va(command) + command->call_dw * sizeof(uint32_t),
				  command_len_dw(command) - command->call_dw),
		  &submission.own);
	/* First, since taking a lock would wait for the write-combined stores. */
	begin = open_port(command->port);
	mmio_copy_lines((char *)command->data + command->data_bytes, command->words, word_bytes);
	send(command->port, begin, &submission, kernel_point);

	if (!command->engine_calls)
		return submission.count;
	return submission.count + send_to_other_engines(command, command_wait_dw(command));
}
