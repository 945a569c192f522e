/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_QUEUE_PUBLISH_H
#define LIBGPU_CORE_QUEUE_PUBLISH_H

#include "core/queue/command.h"

static inline bool command_has_kernels(const struct command *command)
{
	return command->workload.code_va || command->workload.graph_number;
}

/* The words that wait, in a command whose waits come before all else. */
static inline uint32_t command_wait_dw(const struct command *command)
{
	uint32_t count = command->acquire_count;

	if (count && command->acquires[count - 1].is_for_interrupt)
		count--;
	return count * PUSH_ACQUIRE_DW;
}

/* Copies the words to VRAM, and gives them to the ports. Returns how many ring entries that took. */
uint32_t command_publish(const struct command *command, uint32_t word_bytes);

#endif
