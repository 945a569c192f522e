// SPDX-License-Identifier: MIT
#include "core/memory/buffer.h"
#include "core/copy/route.h"

#define MIN_SLAB_BYTES (256 * KIB)
/* Measured: an engine writes a third slower to slabs that are still in the threads' L2 caches. */
#define MAX_SLAB_BYTES (8 * MIB)
/* Nothing overlaps the first piece or the last, so even a short copy has several. */
#define WANTED_PIECES 4
/* Measured: smaller pieces cost more as commands than they gain by overlapping. */
#define PIECE_UNIT_BYTES (128 * KIB)

struct pipeline {
	struct gpu_stream *stream;
	struct staging *staging;
	const struct transfer *transfer;
	uint64_t whole_bytes;
	struct piece_limit limit;
};

/* How far one stage of the pipeline has come. */
struct cursor {
	uint64_t done_bytes;
	unsigned int slabs;
};

void staging_init(struct staging *staging)
{
	*staging = (struct staging){ 0 };
	pthread_mutex_init(&staging->lock, NULL);
}

void staging_fini(struct staging *staging)
{
	pthread_mutex_destroy(&staging->lock);
}

static uint64_t slab_bytes(const struct staging *staging)
{
	return staging->buffer ? staging->buffer->size_bytes / STAGING_SLABS : 0;
}

static int grow_slabs(struct gpu_device *device, struct staging *staging, uint64_t bytes)
{
	struct buffer *buffer;
	int ret = buffer_create(device, BUFFER_HOST, STAGING_SLABS * bytes, &buffer);

	if (ret)
		return ret;
	if (staging->buffer)
		buffer_retire(device, staging->buffer);
	staging->buffer = buffer;
	for (size_t slab = 0; slab < STAGING_SLABS; slab++)
		staging->busy_until[slab] = 0;
	return 0;
}

/* Pinning takes time, so slabs grow only to fit the piece. Smaller ones do if that fails. */
static int prepare_slabs(struct gpu_device *device, struct staging *staging, uint64_t piece_bytes)
{
	uint64_t bytes = MIN_SLAB_BYTES;

	while (bytes < min_u64(piece_bytes, MAX_SLAB_BYTES))
		bytes *= 2;
	if (bytes <= slab_bytes(staging))
		return 0;
	if (bytes > MIN_SLAB_BYTES && !grow_slabs(device, staging, bytes))
		return 0;
	return staging->buffer ? 0 : grow_slabs(device, staging, MIN_SLAB_BYTES);
}

/* Cuts the next piece into its two legs, to a slab and from it. Returns that slab's point. */
static uint64_t *advance(const struct pipeline *pipeline, struct cursor *cursor,
			 struct transfer *to_slab, struct transfer *from_slab)
{
	struct staging *staging = pipeline->staging;
	unsigned int slab = cursor->slabs++ % STAGING_SLABS;
	uint64_t va = staging->buffer->va + slab * slab_bytes(staging);

	*to_slab = transfer_piece(pipeline->transfer, cursor->done_bytes, pipeline->limit);
	*from_slab = *to_slab;
	to_slab->dst = transfer_packed_side(to_slab, va, va_to_pointer(va));
	from_slab->src = to_slab->dst;
	transfer_simplify(to_slab);
	transfer_simplify(from_slab);
	cursor->done_bytes += transfer_bytes(to_slab);
	return &staging->busy_until[slab];
}

static int gpu_leg(const struct pipeline *pipeline, const struct transfer *leg, uint64_t *point_out)
{
	struct gpu_stream *stream = pipeline->stream;
	uint64_t before = stream->last_point;
	int ret = route_by_engine(stream, leg, COMMAND_SIGNAL);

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
	struct cursor cursor = { .slabs = pipeline->staging->next_slab };
	struct transfer to_slab, from_slab;
	int ret = 0;

	while (cursor.done_bytes < pipeline->whole_bytes && !ret) {
		uint64_t *point = advance(pipeline, &cursor, &to_slab, &from_slab);

		ret = cpu_leg(pipeline, &to_slab, *point, &cursor);
		if (!ret)
			ret = gpu_leg(pipeline, &from_slab, point);
	}
	pipeline->staging->next_slab = cursor.slabs;
	return ret;
}

/* Takes the next piece from a slab of another device, where it is once that has passed a point. */
static int hand_over(const struct pipeline *pipeline, struct cursor *cursor, struct queue *sender,
		     const struct side *slab, uint64_t sender_point)
{
	struct transfer to_slab, from_slab;
	uint64_t *point = advance(pipeline, cursor, &to_slab, &from_slab);
	int ret = queue_stall(sender, sender_point);

	pipeline->staging->next_slab = cursor->slabs;
	to_slab.src = *slab;
	if (!ret)
		ret = cpu_leg(pipeline, &to_slab, *point, cursor);
	return ret ? ret : gpu_leg(pipeline, &from_slab, point);
}

/*
 * To pageable memory, or to a peer's pipeline if one is given. The GPU need not wait for a slab: its
 * earlier use is earlier on the same queue.
 */
static int download(const struct pipeline *pipeline, const struct pipeline *peer)
{
	struct cursor requested = { 0 }, collected = { 0 };
	struct cursor handed = { .slabs = peer ? peer->staging->next_slab : 0 };
	struct transfer to_slab, from_slab;
	int ret = 0;

	if (!peer)
		populate_destination(pipeline->stream->device, pipeline->transfer);
	while (collected.done_bytes < pipeline->whole_bytes && !ret) {
		bool can_request = requested.done_bytes < pipeline->whole_bytes &&
				   requested.slabs - collected.slabs < STAGING_SLABS;
		uint64_t *point = advance(pipeline, can_request ? &requested : &collected, &to_slab,
					  &from_slab);

		if (can_request)
			ret = gpu_leg(pipeline, &to_slab, point);
		else if (peer)
			ret = hand_over(peer, &handed, pipeline->stream->queue, &from_slab.src,
					*point);
		else
			ret = cpu_leg(pipeline, &from_slab, *point, &collected);
	}
	return ret;
}

/* Needs the lock of the queue's staging. */
static int prepare(struct pipeline *pipeline, struct gpu_stream *stream,
		   const struct transfer *transfer)
{
	struct staging *staging = &stream->queue->staging;
	uint64_t whole_bytes = transfer_bytes(transfer);
	uint64_t piece_bytes =
		align_up(whole_bytes, WANTED_PIECES * PIECE_UNIT_BYTES) / WANTED_PIECES;
	int ret = prepare_slabs(stream->device, staging, piece_bytes);

	*pipeline = (struct pipeline){ stream, staging, transfer, whole_bytes };
	pipeline->limit = (struct piece_limit){ min_u64(piece_bytes, slab_bytes(staging)),
						UINT64_MAX, UINT64_MAX };
	return ret;
}

int route_staged(struct gpu_stream *stream, const struct transfer *transfer)
{
	struct staging *staging = &stream->queue->staging;
	struct pipeline pipeline;
	int ret;

	pthread_mutex_lock(&staging->lock);
	ret = prepare(&pipeline, stream, transfer);
	if (!ret)
		ret = transfer->src.place == PLACE_PAGEABLE ? upload(&pipeline) :
							      download(&pipeline, NULL);
	pthread_mutex_unlock(&staging->lock);
	return ret;
}

/* Each device has only its own slabs, so neither depends on the other staying open or alive. */
int route_staged_twice(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
		       const struct transfer *transfer)
{
	pthread_mutex_t *src_lock = &src_stream->queue->staging.lock;
	pthread_mutex_t *dst_lock = &dst_stream->queue->staging.lock;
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
