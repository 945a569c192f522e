/* SPDX-License-Identifier: MIT */
/* LIBGPU_DUMP: a copy of what the GPU is given to run, for gpu-dump. */
#ifndef LIBGPU_CORE_DUMP_H
#define LIBGPU_CORE_DUMP_H

#include "core/queue/command.h"
#include "hw/dump_format.h"

int dump_init(struct gpu_device *device, uint32_t index);

/* Only for a device that is dumped, under the queue's lock. */
void dump_command(const struct command *command, bool is_linked);
/* Does nothing for a device that is not. */
void dump_graph_piece(const struct gpu_graph *graph, enum dump_kind kind, uint64_t va,
		      const void *data, uint32_t size_bytes);

#endif
