// SPDX-License-Identifier: MIT
#include "core/copy/copier.h"
#include "core/copy/route.h"
#include "core/memory/reclaim.h"

#define MIN_BUFFER_BYTES (256 * KIB)
/* Measured: an engine writes a third slower to buffers that are still in the threads' L2 caches. */
#define MAX_BUFFER_BYTES (8 * MIB)
/* Only so many queues get the largest, which bounds what a device pins. */
#define QUEUES_WITH_MAX_BUFFERS 16
#define LESSER_BUFFER_BYTES MIB
/* Nothing overlaps the first piece or the last, so even a short copy has several. */
#define WANTED_PIECES 4
/* Measured: smaller pieces cost more as commands than they gain by overlapping. */
#define MIN_PIECE_BYTES (128 * KIB)
#define PIECE_ALIGN (4 * KIB)

struct pipeline {
	struct gpu_stream *stream;
	struct staging *staging;
	const struct transfer *transfer;
	uint64_t whole_bytes;
	struct piece_limit limit;
	bool by_kernel;
};

/* How far one stage of the pipeline has come. */
struct cursor {
	uint64_t done_bytes;
	unsigned int buffers;
};

static struct staging *staging_of(const struct gpu_stream *stream)
{
	return &stream->device->copier->staging[stream->queue->index];
}

static uint64_t staging_buffer_bytes(const struct staging *staging)
{
	return staging->memory ? staging->memory->size_bytes / STAGING_BUFFERS : 0;
}

static int grow_buffers(struct gpu_device *device, struct staging *staging, uint64_t bytes)
{
	struct buffer *memory;
	int ret = buffer_create(device, BUFFER_HOST, STAGING_BUFFERS * bytes, &memory);

	if (ret)
		return ret;
	if (staging->memory)
		buffer_retire(device, staging->memory);
	staging->memory = memory;
	for (size_t buffer = 0; buffer < STAGING_BUFFERS; buffer++)
		staging->busy_until[buffer] = 0;
	return 0;
}

/* Pinning takes time, so buffers grow only to fit the piece. Smaller ones do if that fails. */
static int prepare_buffers(struct gpu_device *device, struct staging *staging, uint64_t piece_bytes)
{
	bool may_be_large = staging < device->copier->staging + QUEUES_WITH_MAX_BUFFERS;
	uint64_t limit = may_be_large ? MAX_BUFFER_BYTES : LESSER_BUFFER_BYTES;
	uint64_t bytes = MIN_BUFFER_BYTES;

	while (bytes < min_u64(piece_bytes, limit))
		bytes *= 2;
	if (bytes <= staging_buffer_bytes(staging))
		return 0;
	if (bytes > MIN_BUFFER_BYTES && !grow_buffers(device, staging, bytes))
		return 0;
	return staging->memory ? 0 : grow_buffers(device, staging, MIN_BUFFER_BYTES);
}

/* Cuts the next piece into its two legs, to a buffer and from it. Returns that buffer's point. */
static uint64_t *advance(const struct pipeline *pipeline, struct cursor *cursor,
			 struct transfer *to_buffer, struct transfer *from_buffer)
{
	struct staging *staging = pipeline->staging;
	unsigned int buffer = cursor->buffers++ % STAGING_BUFFERS;
	uint64_t va = staging->memory->va + buffer * staging_buffer_bytes(staging);

	*to_buffer = transfer_piece(pipeline->transfer, cursor->done_bytes, pipeline->limit);
	*from_buffer = *to_buffer;
	to_buffer->dst = transfer_packed_side(to_buffer, va, va_to_pointer(va));
	from_buffer->src = to_buffer->dst;
	transfer_simplify(to_buffer);
	transfer_simplify(from_buffer);
	cursor->done_bytes += transfer_bytes(to_buffer);
	return &staging->busy_until[buffer];
}

static int gpu_leg(const struct pipeline *pipeline, const struct transfer *leg, uint64_t *point_out)
{
	struct gpu_stream *stream = pipeline->stream;
	uint64_t before = stream->last_point;
	int ret = pipeline->by_kernel ? route_download_by_kernel(stream, leg) :
					route_by_engine(stream, leg, COMMAND_SIGNAL);

	/* Even a leg that failed may have been queued in part. */
	if (stream->last_point != before)
		*point_out = stream->last_point;
	return ret;
}

static int cpu_leg(const struct pipeline *pipeline, const struct transfer *leg, uint64_t point,
		   const struct cursor *cursor)
{
	struct gpu_stream *stream = pipeline->stream;
	int ret = queue_stall(stream->queue, point);

	if (!ret)
		move_in_host_memory(stream->device, leg, pipeline->whole_bytes,
				    cursor->done_bytes < pipeline->whole_bytes);
	return ret;
}

static int upload(const struct pipeline *pipeline)
{
	struct cursor cursor = { .buffers = pipeline->staging->next_buffer };
	struct transfer to_buffer, from_buffer;
	int ret = 0;

	while (cursor.done_bytes < pipeline->whole_bytes && !ret) {
		uint64_t *point = advance(pipeline, &cursor, &to_buffer, &from_buffer);

		ret = cpu_leg(pipeline, &to_buffer, *point, &cursor);
		if (!ret)
			ret = gpu_leg(pipeline, &from_buffer, point);
	}
	pipeline->staging->next_buffer = cursor.buffers;
	return ret;
}

/* Takes the next piece from a buffer of another device, where it is once that has passed a point. */
static int hand_over(const struct pipeline *pipeline, struct cursor *cursor, struct queue *sender,
		     const struct side *buffer, uint64_t sender_point)
{
	struct transfer to_buffer, from_buffer;
	uint64_t *point = advance(pipeline, cursor, &to_buffer, &from_buffer);
	int ret = queue_stall(sender, sender_point);

	pipeline->staging->next_buffer = cursor->buffers;
	to_buffer.src = *buffer;
	if (!ret)
		ret = cpu_leg(pipeline, &to_buffer, *point, cursor);
	return ret ? ret : gpu_leg(pipeline, &from_buffer, point);
}

/*
 * To pageable memory, or to a peer's pipeline if one is given. The GPU need not wait for a buffer: its
 * earlier use is earlier on the same queue.
 */
static int download(const struct pipeline *pipeline, const struct pipeline *peer)
{
	struct cursor requested = { 0 }, collected = { 0 };
	struct cursor handed = { .buffers = peer ? peer->staging->next_buffer : 0 };
	struct transfer to_buffer, from_buffer;
	int ret = 0;

	if (!peer)
		populate_destination(pipeline->stream->device, pipeline->transfer);
	while (collected.done_bytes < pipeline->whole_bytes && !ret) {
		bool can_request = requested.done_bytes < pipeline->whole_bytes &&
				   requested.buffers - collected.buffers < STAGING_BUFFERS;
		uint64_t *point = advance(pipeline, can_request ? &requested : &collected,
					  &to_buffer, &from_buffer);

		if (can_request)
			ret = gpu_leg(pipeline, &to_buffer, point);
		else if (peer)
			ret = hand_over(peer, &handed, pipeline->stream->queue, &from_buffer.src,
					*point);
		else
			ret = cpu_leg(pipeline, &from_buffer, *point, &collected);
	}
	return ret;
}

/* Needs the lock of the queue's staging. */
static int prepare(struct pipeline *pipeline, struct gpu_stream *stream,
		   const struct transfer *transfer)
{
	struct staging *staging = staging_of(stream);
	uint64_t whole_bytes = transfer_bytes(transfer);
	uint64_t pieces = min_u64(max_u64(whole_bytes / MIN_PIECE_BYTES, 1), WANTED_PIECES);
	uint64_t piece_bytes = align_up(whole_bytes, pieces * PIECE_ALIGN) / pieces;
	int ret = prepare_buffers(stream->device, staging, piece_bytes);

	*pipeline = (struct pipeline){ stream, staging, transfer, whole_bytes };
	pipeline->limit = (struct piece_limit){ min_u64(piece_bytes, staging_buffer_bytes(staging)),
						UINT64_MAX, UINT64_MAX };
	return ret;
}

int route_staged(struct gpu_stream *stream, const struct transfer *transfer, bool by_kernel)
{
	struct staging *staging = staging_of(stream);
	struct pipeline pipeline;
	int ret;

	pthread_mutex_lock(&staging->lock);
	ret = prepare(&pipeline, stream, transfer);
	pipeline.by_kernel = by_kernel;
	if (!ret)
		ret = transfer->src.place == PLACE_PAGEABLE ? upload(&pipeline) :
							      download(&pipeline, NULL);
	pthread_mutex_unlock(&staging->lock);
	return ret;
}

/* Each device has only its own buffers, so neither depends on the other staying open or alive. */
int route_staged_twice(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
		       const struct transfer *transfer)
{
	pthread_mutex_t *src_lock = &staging_of(src_stream)->lock;
	pthread_mutex_t *dst_lock = &staging_of(dst_stream)->lock;
	bool src_is_first = (uintptr_t)src_lock < (uintptr_t)dst_lock;
	struct pipeline down, up;
	int ret;

	pthread_mutex_lock(src_is_first ? src_lock : dst_lock);
	pthread_mutex_lock(src_is_first ? dst_lock : src_lock);
	ret = prepare(&down, src_stream, transfer);
	if (!ret)
		ret = prepare(&up, dst_stream, transfer);
	if (!ret) {
		down.limit.bytes = min_u64(down.limit.bytes, up.limit.bytes);
		up.limit = down.limit;
		ret = download(&down, &up);
	}
	pthread_mutex_unlock(src_lock);
	pthread_mutex_unlock(dst_lock);
	return ret;
}
