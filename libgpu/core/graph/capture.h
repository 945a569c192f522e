/* SPDX-License-Identifier: MIT */
/* What a stream does with its work while it records a graph. Arguments have been checked. */
#ifndef LIBGPU_CORE_CAPTURE_H
#define LIBGPU_CORE_CAPTURE_H

#include "core/queue/command.h"

/* Where an event stands in a capture. */
struct capture_place {
	uint64_t graph_number; /* zero if in none */
	uint32_t node;
};

int capture_launch(struct gpu_stream *stream, const struct gpu_kernel *kernel,
		   const struct gpu_launch_desc *desc, bool builtin);
int capture_callback(struct gpu_stream *stream, void (*function)(void *context, int status),
		     void *context);
/* As command_begin() and command_submit(). */
int capture_begin_command(struct command *command, struct gpu_stream *stream, uint32_t data_bytes);
void capture_submit_command(struct command *command, struct gpu_stream *stream);

struct capture_place capture_mark(struct gpu_stream *stream);
bool capture_is_active(struct gpu_device *device, const struct capture_place *place);
/* The stream joins the capture if it has not yet. Does nothing if that has ended. */
int capture_wait(struct gpu_stream *stream, const struct capture_place *place);
/* For a stream that is destroyed. The capture is dropped if the stream began it. */
void capture_leave(struct gpu_stream *stream);

#endif
