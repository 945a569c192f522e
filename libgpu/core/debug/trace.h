/* SPDX-License-Identifier: MIT */
/*
 * LIBGPU_TRACE. A span is an operation between two timestamps of its queue. It stays in memory until
 * the GPU has passed the second, so a queue's capacity bounds how many there are.
 *
 * Only for a device whose trace is not NULL, and for a stream that is not capturing. These calls take
 * the device's lock.
 */
#ifndef LIBGPU_CORE_TRACE_H
#define LIBGPU_CORE_TRACE_H

#include "core/stream/stream.h"

struct span;
struct transfer;

/* Leaves the device's trace NULL unless one is asked for. */
int trace_init(struct gpu_device *device, uint32_t index);
/* Before the queues go. */
void trace_release(struct gpu_device *device);

/* Each of these may stall, and is followed by trace_end() if it succeeds. */
int trace_begin_launch(struct gpu_stream *stream, const char *name,
		       const struct gpu_launch_desc *desc, struct span **span_out);
int trace_begin_transfer(struct gpu_stream *stream, const char *name,
			 const struct transfer *transfer, struct span **span_out);
int trace_begin_graph(struct gpu_stream *stream, uint64_t number, uint32_t launches,
		      struct span **span_out);
int trace_begin(struct gpu_stream *stream, const char *category, const char *name,
		struct span **span_out);
/* Takes and returns the operation's result. One that failed leaves no span. @span may be NULL. */
int trace_end(struct gpu_stream *stream, struct span *span, int ret);

/* What the CPU did in an idle stream's place, from then until now. */
void trace_transfer_by_cpu(struct gpu_stream *stream, const struct transfer *transfer,
			   uint64_t begin_ns);

static inline bool stream_is_traced(const struct gpu_stream *stream)
{
	return __builtin_expect(!!stream->device->trace, 0) && !stream->lane;
}

/* These two are for any device. The first reads the clock only if that is traced. */
uint64_t trace_now_ns(const struct gpu_device *device);
/* Notes a wait by the calling thread, and returns @ret. */
int trace_end_wait(struct gpu_device *device, const char *name, uint64_t begin_ns,
		   uint64_t timeout_ns, int ret);

#endif
