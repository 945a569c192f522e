/* SPDX-License-Identifier: MIT */
/* The ways to do a copy or fill that has been checked. docs/memory.md says when each is taken. */
#ifndef LIBGPU_CORE_COPY_ROUTE_H
#define LIBGPU_CORE_COPY_ROUTE_H

#include "core/copy/transfer.h"
#include "core/stream/stream.h"

/* Up to here, pageable data travels beside its command and does not wait for a staging buffer. */
#define ROUTE_INLINE_MAX_BYTES (64 * KIB)

/* Checks that an allocation holds @span bytes from side->va, and fills in the rest of the side. */
int place_address(struct gpu_device *device, struct side *side, const char *name, uint64_t span);

/* Chooses the route. */
int route_transfer(struct gpu_stream *stream, const struct transfer *transfer);
/* A plain range, between streams of two devices. The source has been read when this returns. */
int route_to_peer(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
		  const struct transfer *transfer);

/* As the hook. It has a stream of its own. */
int route_upload(struct gpu_device *device, uint64_t va, void *data, uint64_t size_bytes);

/* Does it now, whatever the streams are doing. The CPU must reach both sides. */
void route_by_cpu(struct gpu_device *device, const struct transfer *transfer);
/* A small source may be pageable. The flags are those of stream_begin(). */
int route_by_engine(struct gpu_stream *stream, const struct transfer *transfer, unsigned int flags);
/* A source of one row may be pageable, up to UPLOAD_ARG_BYTES. */
int route_by_kernel(struct gpu_stream *stream, const struct transfer *transfer);
/* Of one row, to pinned memory. */
int route_download_by_kernel(struct gpu_stream *stream, const struct transfer *transfer);
/* One side is pageable, and is done with when this returns. Only a download may go by kernel. */
int route_staged(struct gpu_stream *stream, const struct transfer *transfer, bool by_kernel);
/* Through the staging buffers of both streams. */
int route_staged_twice(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
		       const struct transfer *transfer);

/* A part of a copy of @whole_bytes, on as many threads as that is worth. */
void move_in_host_memory(struct gpu_device *device, const struct transfer *part,
			 uint64_t whole_bytes, bool more_follows);
/* Gives pages to a pageable destination that has none yet, faster than faults would. */
void populate_destination(struct gpu_device *device, const struct transfer *transfer);
/* Plain stores by this thread, with no barrier. */
void move_by_this_thread(const struct transfer *transfer);
/* For a side that has been placed. */
int check_writable(const struct side *side, const char *name);

#endif
