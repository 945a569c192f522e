// SPDX-License-Identifier: MIT
/*
 * The routes of a copy that has been checked. A copy must not wait for the GPU under a stream's
 * lock, so one that libgpu is sure to stall for runs on a side stream: a libgpu stream of its own.
 */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/stream/copy.h"

/* A side stream would slow smaller uploads, which stall only if several are unfinished. */
#define SIDE_UPLOAD_MIN_BYTES MIB
/* What libgpu can stage. Measured: queuing through a side stream costs 25 us more. */
#define SIDE_ASYNC_UPLOAD_MIN_BYTES (32 * MIB)

static uint64_t copy_bytes(const struct gpu_copy_desc *desc)
{
	return desc->width_bytes * desc->rows * desc->slices;
}

struct gpu_strided copy_packed_side(const struct gpu_copy_desc *desc, void *buffer)
{
	return (struct gpu_strided){ (uintptr_t)buffer, desc->width_bytes,
				     desc->width_bytes * desc->rows };
}

static void *row_of(const struct gpu_strided *side, uint64_t y, uint64_t z)
{
	return va_to_pointer(side->address + y * side->row_pitch_bytes +
			     z * side->slice_pitch_bytes);
}

void copy_by_cpu(const struct gpu_copy_desc *desc)
{
	for (uint64_t z = 0; z < desc->slices; z++) {
		for (uint64_t y = 0; y < desc->rows; y++)
			memmove(row_of(&desc->dst, y, z), row_of(&desc->src, y, z),
				desc->width_bytes);
	}
}

cu_result work_run_aside(const struct work *work)
{
	struct gpu_stream *side = NULL;
	int ret = gpu_stream_create(work->context->gpu, NULL, &side);

	ret = ret ?: work_queue(work, side) ?: gpu_stream_wait(side, GPU_WAIT_FOREVER);
	gpu_stream_destroy(side);
	return translate(work->context, ret);
}

/* With no context, both sides are on the host. */
static cu_result copy_now(struct cu_context *context, const struct gpu_copy_desc *desc)
{
	if (context)
		return work_run_aside(
			&(struct work){ CU_GRAPH_NODE_TYPE_MEMCPY, context, .copy.desc = *desc });
	copy_by_cpu(desc);
	return CUDA_SUCCESS;
}

/* A side in an array has no address. */
static bool is_range(const struct gpu_copy_desc *desc)
{
	return desc->rows == 1 && desc->slices == 1 && desc->src.address && desc->dst.address;
}

static bool are_within(uint64_t a, uint64_t b, uint64_t length)
{
	return max_u64(a, b) - min_u64(a, b) < length;
}

static bool overlaps(const struct gpu_copy_desc *desc)
{
	const struct gpu_array_place *src = &desc->src_array, *dst = &desc->dst_array;

	if (src->array && src->array == dst->array && src->level == dst->level)
		return are_within(src->x_bytes, dst->x_bytes, desc->width_bytes) &&
		       are_within(src->y, dst->y, desc->rows) &&
		       are_within(src->z, dst->z, desc->slices);
	return is_range(desc) &&
	       are_within(desc->src.address, desc->dst.address, desc->width_bytes);
}

static cu_result copy_to_peer(const struct gpu_copy_desc *desc, struct cu_context *to,
			      struct cu_context *from)
{
	struct gpu_stream *receiver = NULL, *sender = NULL;
	int error = gpu_stream_create(to->gpu, NULL, &receiver);
	cu_result ret, other;

	error = error ?: gpu_stream_create(from->gpu, NULL, &sender);
	if (!error)
		error = gpu_copy_peer(receiver, desc->dst.address, sender, desc->src.address,
				      desc->width_bytes);
	error = error ?: gpu_stream_wait(receiver, GPU_WAIT_FOREVER);
	gpu_stream_destroy(sender);
	gpu_stream_destroy(receiver);
	/* Only the context that has faulted knows the fault's code. */
	ret = translate(to, error);
	other = translate(from, error);
	return ret == CUDA_ERROR_UNKNOWN ? other : ret;
}

cu_result copy_through_host(const struct copy *copy)
{
	struct cu_context *from = copy->src.context, *to = copy->dst.context;
	struct gpu_copy_desc down = copy->desc, up = copy->desc;
	cu_result ret;
	void *buffer;

	if (!from || !to || (from == to && !overlaps(&copy->desc)))
		return copy_now(from ?: to, &copy->desc);
	if (from != to && is_range(&copy->desc))
		return copy_to_peer(&copy->desc, to, from);
	buffer = malloc(copy_bytes(&down));
	ret = require_memory(buffer);
	down.flags = GPU_COPY_TO_HOST;
	down.dst = copy_packed_side(&down, buffer);
	up.flags = GPU_COPY_FROM_HOST;
	up.src = down.dst;
	down.dst_array.array = up.src_array.array = NULL;
	ret = ret ?: copy_now(from, &down) ?: copy_now(to, &up);
	free(buffer);
	return ret;
}

/* A small one goes through a pinned buffer, so that the CPU waits only once. */
static cu_result download(const struct work *work, struct cu_stream *stream)
{
	struct gpu_copy_desc unpack = work->copy.desc;
	struct work pinned = *work;
	void *bounce = NULL;
	cu_result ret;

	if (copy_bytes(&unpack) <= BOUNCE_BYTES) {
		bounce = bounce_get(work->context);
		/* Pinning one is slow, and saves nothing if the stream is done. */
		if (!bounce && stream_wait(stream, 0) == CUDA_ERROR_NOT_READY)
			bounce = bounce_create(work->context);
	}
	if (!bounce)
		return stream_wait(stream, GPU_WAIT_FOREVER) ?: work_run_aside(work);
	unpack.src = copy_packed_side(&unpack, bounce);
	pinned.copy.desc.dst = unpack.src;
	pinned.copy.desc.flags = 0;
	ret = stream_submit(stream, &pinned) ?: stream_wait(stream, GPU_WAIT_FOREVER);
	if (!ret)
		copy_by_cpu(&unpack);
	bounce_put(work->context, bounce);
	return ret;
}

/* Holds the later work of either stream until the other's earlier work is done. */
static cu_result order_with(struct cu_stream *stream, struct gpu_stream *side,
			    struct gpu_event *event, bool side_is_first)
{
	cu_result ret = stream_lock(stream);
	int error;

	if (ret)
		return ret;
	error = gpu_event_record(event, side_is_first ? side : stream->gpu);
	error = error ?: gpu_stream_wait_event(side_is_first ? stream->gpu : side, event);
	stream_unlock(stream);
	return translate(stream->handle.context, error);
}

static cu_result queue_large_upload(const struct work *work, struct cu_stream *stream)
{
	struct cu_context *context = work->context;
	struct gpu_stream *side = NULL;
	struct gpu_event *event = NULL;
	cu_result ret = translate(context, gpu_stream_create(context->gpu, NULL, &side));

	ret = ret ?: translate(context, gpu_event_create(context->gpu, 0, &event));
	ret = ret ?: order_with(stream, side, event, false);
	ret = ret ?: translate(context, work_queue(work, side));
	ret = ret ?: order_with(stream, side, event, true);
	gpu_event_destroy(event);
	gpu_stream_destroy(side);
	return ret;
}

static cu_result upload(const struct work *work, struct cu_stream *stream, bool is_async)
{
	bool is_large = copy_bytes(&work->copy.desc) >
			(is_async ? SIDE_ASYNC_UPLOAD_MIN_BYTES : SIDE_UPLOAD_MIN_BYTES);
	cu_result ret;

	if (is_async)
		return is_large ? queue_large_upload(work, stream) : stream_submit(stream, work);
	/* The source is read at once, and earlier work may still be writing it. */
	ret = stream_wait(stream, GPU_WAIT_FOREVER);
	if (ret || is_large)
		return ret ?: work_run_aside(work);
	return stream_submit(stream, work) ?: stream_wait(stream, GPU_WAIT_FOREVER);
}

cu_result submit_memop(struct cu_stream *stream, const struct work *work, bool must_wait)
{
	struct cu_context *context = stream->handle.context;
	cu_result ret;

	if (stream_is_capturing(stream))
		return capture_invalidate_on_error(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
	ret = stream_submit(stream, work);
	if (must_wait || (context->flags & CU_CTX_SYNC_MEMOPS))
		return ret ?: stream_wait(stream, GPU_WAIT_FOREVER);
	atomic_store_explicit(&context->memory->has_queued_memop, true, memory_order_relaxed);
	return ret;
}

/*
 * CUDA's rules. A copy between two places on the host is done on return, whichever call asked. The
 * calls with no stream also wait for a copy to or from the host, but not for one within the device.
 */
cu_result copy_run(const struct work *work, struct cu_stream *stream, bool is_async)
{
	const struct copy *copy = &work->copy;
	int device_sides = (copy->src.place == PLACE_DEVICE) + (copy->dst.place == PLACE_DEVICE);
	cu_result ret;

	if (copy_is_empty(&copy->desc))
		return CUDA_SUCCESS;
	if (stream_is_capturing(stream))
		return is_async ? capture_ops.add(stream, work) : submit_memop(stream, work, true);
	ret = is_async				     ? CUDA_SUCCESS :
	      wait_for_owner(copy->src.peer, stream) ?:
						       wait_for_owner(copy->dst.peer, stream);
	if (ret)
		return ret;
	if (!device_sides || copy_is_foreign(work) || overlaps(&copy->desc))
		return work_run_by_host(work, stream, is_async);
	if (copy->dst.place == PLACE_PAGEABLE)
		return download(work, stream);
	if (copy->src.place == PLACE_PAGEABLE)
		return upload(work, stream, is_async);
	if (is_async)
		return stream_submit(stream, work);
	return submit_memop(stream, work,
			    device_sides == 1 || copy->src.syncs_memops || copy->dst.syncs_memops);
}

/* In this layer, since it waits for the copies and fills that returned before they were done. */
cu_result cuPointerSetAttribute(const void *value, unsigned int attribute, cu_address address)
{
	cu_result ret =
		driver_check() ?: require(value && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
	struct cu_context *owner;

	ret = ret ?: allocation_set_sync_memops(address, *(const unsigned int *)value, &owner);
	if (ret || !*(const unsigned int *)value ||
	    !atomic_exchange(&owner->memory->has_queued_memop, false))
		return ret;
	return stream_wait(owner->streams->legacy, GPU_WAIT_FOREVER);
}
