// SPDX-License-Identifier: MIT
/* Every copy becomes a 3D copy. Its route depends on the kind of memory at each side. */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/memory/memory.h"
#include "cuda/driver/stream/stream.h"

/* The offset of (x, y, z) in a side. Returns false if it overflows. */
static bool byte_offset(const struct gpu_strided *side, uint64_t x, uint64_t y, uint64_t z,
			uint64_t *bytes_out)
{
	uint64_t rows_bytes, slices_bytes;

	return !__builtin_mul_overflow(y, side->row_pitch_bytes, &rows_bytes) &&
	       !__builtin_mul_overflow(z, side->slice_pitch_bytes, &slices_bytes) &&
	       !__builtin_add_overflow(rows_bytes, slices_bytes, bytes_out) &&
	       !__builtin_add_overflow(*bytes_out, x, bytes_out);
}

static cu_result lay_out_side(const struct cu_copy_3d *params, const struct cu_side_3d *given,
			      struct gpu_strided *side, uint64_t *span_bytes_out)
{
	bool has_rows = params->height > 1 || params->depth > 1;
	uint64_t offset;

	if (given->memory_type == CU_MEMORYTYPE_ARRAY)
		return unsupported("copying an array");
	if (!given->memory_type || given->memory_type > CU_MEMORYTYPE_UNIFIED || given->level)
		return refuse(INVALID_VALUE, "a side of the copy has a wrong type or level");
	if (has_rows && !range_fits(given->x_bytes, params->width_bytes, given->pitch_bytes))
		return refuse(INVALID_VALUE, "the copy's rows are wider than a side's pitch");
	if (params->depth > 1 && !range_fits(given->y, params->height, given->height))
		return refuse(INVALID_VALUE, "the copy's slices are higher than a side's");

	side->address =
		given->memory_type == CU_MEMORYTYPE_HOST ? (uintptr_t)given->host : given->device;
	side->row_pitch_bytes = given->pitch_bytes;
	if (!side->address ||
	    __builtin_mul_overflow(given->pitch_bytes, given->height, &side->slice_pitch_bytes) ||
	    !byte_offset(side, given->x_bytes, given->y, given->z, &offset) ||
	    !byte_offset(side, params->width_bytes, params->height - 1, params->depth - 1,
			 span_bytes_out) ||
	    __builtin_add_overflow(side->address, offset, &side->address) ||
	    !range_fits(side->address, *span_bytes_out, PTRDIFF_MAX))
		return refuse(INVALID_VALUE, "a side of the copy is null, or beyond all addresses");
	return CUDA_SUCCESS;
}

static cu_result locate_side(struct cu_context *context, const struct cu_copy_3d *params,
			     const struct cu_side_3d *given, struct gpu_strided *side,
			     struct copy_side *where)
{
	struct allocation allocation;
	uint64_t span_bytes = 0;
	cu_result ret = lay_out_side(params, given, side, &span_bytes);
	bool must_be_known = given->memory_type == CU_MEMORYTYPE_DEVICE;

	if (ret)
		return ret;
	if (!allocation_find(context, side->address, &allocation))
		return must_be_known ? refuse(INVALID_VALUE, "%p is in no allocation",
					      va_to_pointer(side->address)) :
				       CUDA_SUCCESS;
	if (!range_fits(side->address - allocation.address, span_bytes, allocation.size_bytes)) {
		/* A range that runs past registered memory is treated as pageable. */
		if (allocation.kind == GPU_MEMORY_REGISTERED && !must_be_known)
			return CUDA_SUCCESS;
		return refuse(INVALID_VALUE, "the copy runs past the end of the allocation at %p",
			      va_to_pointer(allocation.address));
	}
	if (!allocation_is_host(&allocation))
		*where = (struct copy_side){ PLACE_DEVICE, allocation.context };
	else if (allocation.context == context)
		where->place = PLACE_PINNED;
	return CUDA_SUCCESS;
}

cu_result copy_prepare(struct work *work, struct cu_context *context,
		       const struct cu_copy_3d *params)
{
	struct copy *copy = &work->copy;
	struct gpu_copy_desc *desc = &copy->desc;
	cu_result ret;

	if (!params)
		return CUDA_ERROR_INVALID_VALUE;
	*work = (struct work){ CU_GRAPH_NODE_TYPE_MEMCPY, context, .copy.params = *params };
	desc->size = sizeof(*desc);
	desc->width_bytes = params->width_bytes;
	desc->rows = params->height;
	desc->slices = params->depth;
	if (copy_is_empty(desc))
		return CUDA_SUCCESS;

	ret = locate_side(context, params, &params->src, &desc->src, &copy->src);
	ret = ret ?: locate_side(context, params, &params->dst, &desc->dst, &copy->dst);
	if (copy->src.place == PLACE_PAGEABLE)
		desc->flags = GPU_COPY_FROM_HOST;
	else if (copy->dst.place == PLACE_PAGEABLE)
		desc->flags = GPU_COPY_TO_HOST;
	/* A copy onto itself does nothing. */
	if (!memcmp(&desc->src, &desc->dst, sizeof(desc->src)))
		desc->width_bytes = 0;
	return ret;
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

static cu_result copy_in_context(struct cu_context *context, const struct gpu_copy_desc *desc)
{
	struct work work = { CU_GRAPH_NODE_TYPE_MEMCPY, context, .copy.desc = *desc };
	cu_result ret;

	if (!context) {
		copy_by_cpu(desc);
		return CUDA_SUCCESS;
	}
	ret = stream_submit(context->streams->legacy, &work);
	return ret ?: stream_wait(context->streams->legacy, GPU_WAIT_FOREVER);
}

static bool is_range(const struct gpu_copy_desc *desc)
{
	return desc->rows == 1 && desc->slices == 1;
}

static bool overlaps(const struct gpu_copy_desc *desc)
{
	uint64_t src = desc->src.address, dst = desc->dst.address;

	return is_range(desc) && max_u64(src, dst) - min_u64(src, dst) < desc->width_bytes;
}

static cu_result copy_to_peer(const struct gpu_copy_desc *desc, struct cu_stream *to,
			      struct cu_stream *from)
{
	struct cu_stream *first = to < from ? to : from, *second = to < from ? from : to;
	cu_result ret = stream_lock(first), other;
	int error;

	if (ret)
		return ret;
	ret = stream_lock(second);
	if (ret) {
		stream_unlock(first);
		return ret;
	}
	error = gpu_copy_peer(to->gpu, desc->dst.address, from->gpu, desc->src.address,
			      desc->width_bytes);
	stream_unlock(second);
	stream_unlock(first);
	/* Only the context that has faulted knows the fault's code. */
	ret = translate(second->handle.context, error);
	other = translate(first->handle.context, error);
	return (ret == CUDA_ERROR_UNKNOWN ? other : ret) ?: stream_wait(to, GPU_WAIT_FOREVER);
}

/* For two contexts, which share no memory, and for sides that overlap, which libgpu refuses. */
static cu_result copy_through_host(const struct copy *copy)
{
	struct cu_context *from = copy->src.context, *to = copy->dst.context;
	struct gpu_copy_desc down = copy->desc, up = copy->desc;
	cu_result ret;
	void *buffer;

	if (from && to && from != to && is_range(&copy->desc))
		return copy_to_peer(&copy->desc, to->streams->legacy, from->streams->legacy);
	buffer = malloc(down.width_bytes * down.rows * down.slices);
	ret = require_memory(buffer);
	down.flags = GPU_COPY_TO_HOST;
	down.dst = copy_packed_side(&down, buffer);
	up.flags = GPU_COPY_FROM_HOST;
	up.src = down.dst;
	ret = ret ?: copy_in_context(from, &down);
	ret = ret ?: copy_in_context(to, &up);
	free(buffer);
	return ret;
}

/*
 * CUDA's rules. A copy between two places on the host is done on return, whichever call asked. The
 * calls with no stream also wait for a copy to or from the host, but not for one within the device.
 */
static cu_result run_copy(const struct work *work, struct cu_stream *stream, bool is_async)
{
	const struct copy *copy = &work->copy;
	int device_sides = (copy->src.place == PLACE_DEVICE) + (copy->dst.place == PLACE_DEVICE);
	cu_result ret = CUDA_SUCCESS;

	if (copy_is_empty(&copy->desc))
		return CUDA_SUCCESS;
	if (is_async && stream_is_capturing(stream))
		return capture_ops.add(stream, work);
	if (copy_is_foreign(work) || (device_sides && overlaps(&copy->desc)))
		return stream_wait(stream, GPU_WAIT_FOREVER) ?: copy_through_host(copy);
	if (!device_sides)
		return stream_wait(stream, GPU_WAIT_FOREVER) ?: copy_in_context(NULL, &copy->desc);
	if (is_async)
		return stream_submit(stream, work);

	/* A pageable source is read at once, and earlier work may still be writing it. */
	if (copy->src.place == PLACE_PAGEABLE || stream_is_capturing(stream))
		ret = stream_wait(stream, GPU_WAIT_FOREVER);
	ret = ret ?: stream_submit(stream, work);
	if (!ret && (device_sides == 1 || (work->context->flags & CU_CTX_SYNC_MEMOPS)))
		ret = stream_wait(stream, GPU_WAIT_FOREVER);
	return ret;
}

static cu_result copy_3d(const struct cu_copy_3d *params, struct cu_stream *stream, bool is_async)
{
	struct work work;
	cu_result ret = stream_find(&stream);

	ret = ret   ?:
		      capture_invalidate_on_error(
			      stream, copy_prepare(&work, stream->handle.context, params));
	return ret ?: run_copy(&work, stream, is_async);
}

static struct cu_side_3d side_from_2d(const struct cu_side_2d *side)
{
	return (struct cu_side_3d){
		.x_bytes = side->x_bytes,
		.y = side->y,
		.memory_type = side->memory_type,
		.host = side->host,
		.device = side->device,
		.pitch_bytes = side->pitch_bytes,
	};
}

static cu_result copy_2d(const struct cu_copy_2d *copy, struct cu_stream *stream, bool is_async)
{
	if (!copy)
		return copy_3d(NULL, stream, is_async);
	return copy_3d(&(struct cu_copy_3d){ side_from_2d(&copy->src), side_from_2d(&copy->dst),
					     copy->width_bytes, copy->height, 1 },
		       stream, is_async);
}

static struct cu_side_3d device(cu_address address)
{
	return (struct cu_side_3d){ .memory_type = CU_MEMORYTYPE_DEVICE, .device = address };
}

static struct cu_side_3d unified(cu_address address)
{
	return (struct cu_side_3d){ .memory_type = CU_MEMORYTYPE_UNIFIED, .device = address };
}

static struct cu_side_3d host(const void *pointer)
{
	return (struct cu_side_3d){ .memory_type = CU_MEMORYTYPE_HOST, .host = pointer };
}

static cu_result copy_1d(struct cu_side_3d dst, struct cu_side_3d src, size_t size_bytes,
			 struct cu_stream *stream, bool is_async)
{
	return copy_3d(&(struct cu_copy_3d){ src, dst, size_bytes, 1, 1 }, stream, is_async);
}

cu_result cuMemcpy(cu_address dst, cu_address src, size_t size_bytes)
{
	return copy_1d(unified(dst), unified(src), size_bytes, NULL, false);
}

cu_result cuMemcpyAsync(cu_address dst, cu_address src, size_t size_bytes, struct cu_stream *stream)
{
	return copy_1d(unified(dst), unified(src), size_bytes, stream, true);
}

cu_result cuMemcpyHtoD_v2(cu_address dst, const void *src, size_t size_bytes)
{
	return copy_1d(device(dst), host(src), size_bytes, NULL, false);
}

cu_result cuMemcpyHtoDAsync_v2(cu_address dst, const void *src, size_t size_bytes,
			       struct cu_stream *stream)
{
	return copy_1d(device(dst), host(src), size_bytes, stream, true);
}

cu_result cuMemcpyDtoH_v2(void *dst, cu_address src, size_t size_bytes)
{
	return copy_1d(host(dst), device(src), size_bytes, NULL, false);
}

cu_result cuMemcpyDtoHAsync_v2(void *dst, cu_address src, size_t size_bytes,
			       struct cu_stream *stream)
{
	return copy_1d(host(dst), device(src), size_bytes, stream, true);
}

cu_result cuMemcpyDtoD_v2(cu_address dst, cu_address src, size_t size_bytes)
{
	return copy_1d(device(dst), device(src), size_bytes, NULL, false);
}

cu_result cuMemcpyDtoDAsync_v2(cu_address dst, cu_address src, size_t size_bytes,
			       struct cu_stream *stream)
{
	return copy_1d(device(dst), device(src), size_bytes, stream, true);
}

/* The addresses identify their contexts, so those are only checked. */
cu_result cuMemcpyPeer(cu_address dst, struct cu_context *dst_context, cu_address src,
		       struct cu_context *src_context, size_t size_bytes)
{
	cu_result ret = context_find(&dst_context) ?: context_find(&src_context);

	return ret ?: cuMemcpyDtoD_v2(dst, src, size_bytes);
}

cu_result cuMemcpyPeerAsync(cu_address dst, struct cu_context *dst_context, cu_address src,
			    struct cu_context *src_context, size_t size_bytes,
			    struct cu_stream *stream)
{
	cu_result ret = context_find(&dst_context) ?: context_find(&src_context);

	return ret ?: cuMemcpyDtoDAsync_v2(dst, src, size_bytes, stream);
}

cu_result cuMemcpy2D_v2(const struct cu_copy_2d *copy)
{
	return copy_2d(copy, NULL, false);
}

cu_result cuMemcpy2DUnaligned_v2(const struct cu_copy_2d *copy)
{
	return copy_2d(copy, NULL, false);
}

cu_result cuMemcpy2DAsync_v2(const struct cu_copy_2d *copy, struct cu_stream *stream)
{
	return copy_2d(copy, stream, true);
}

cu_result cuMemcpy3D_v2(const struct cu_copy_3d *copy)
{
	return copy_3d(copy, NULL, false);
}

cu_result cuMemcpy3DAsync_v2(const struct cu_copy_3d *copy, struct cu_stream *stream)
{
	return copy_3d(copy, stream, true);
}

cu_result cuMemcpy3DPeer(const struct cu_copy_3d_peer *peer)
{
	return copy_3d(peer ? &peer->copy : NULL, NULL, false);
}

cu_result cuMemcpy3DPeerAsync(const struct cu_copy_3d_peer *peer, struct cu_stream *stream)
{
	return copy_3d(peer ? &peer->copy : NULL, stream, true);
}
