// SPDX-License-Identifier: MIT
/* A batch of copies is its copies, one after another. */
#include "cuda/driver/memory/memory.h"
#include "cuda/driver/stream/stream.h"

static cu_result find_batch_stream(struct cu_stream **stream)
{
	cu_result ret = stream_find(stream) ?: require(!stream_is_legacy(*stream));

	if (!ret && stream_is_capturing(*stream))
		return capture_invalidate_on_error(*stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
	return ret;
}

static cu_result check_modes(unsigned int order, unsigned int flags)
{
	return require(order && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY &&
		       !(flags & ~CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE));
}

static cu_result copy_in_order(const struct cu_copy_3d *copy, unsigned int order,
			       struct cu_stream *stream)
{
	struct allocation source;
	bool is_pageable = !allocation_find(copy->src.device, &source);
	cu_result ret = CUDA_SUCCESS;

	/* A pageable source is read during the call, and any other in the stream's order. */
	if (is_pageable && order == CU_MEMCPY_SRC_ACCESS_ORDER_STREAM)
		ret = stream_wait(stream, GPU_WAIT_FOREVER);
	ret = ret ?: cuMemcpy3DAsync_v2(copy, stream);
	if (!ret && !is_pageable && order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL)
		ret = stream_wait(stream, GPU_WAIT_FOREVER);
	return ret;
}

cu_result cuMemcpyBatchAsync_v2(cu_address *dsts, cu_address *srcs, size_t *sizes, size_t count,
				struct cu_batch_attributes *attributes, size_t *starts,
				size_t attribute_count, struct cu_stream *stream)
{
	cu_result ret = find_batch_stream(&stream) ?: require(dsts && srcs && sizes && count);

	ret = ret ?: require(attributes && starts && attribute_count && !starts[0]);
	for (size_t i = 0; i < attribute_count && !ret; i++) {
		ret = require(starts[i] < count && (!i || starts[i] > starts[i - 1]));
		ret = ret ?: check_modes(attributes[i].source_order, attributes[i].flags);
	}
	for (size_t i = 0; i < count && !ret; i++)
		ret = require(sizes[i]);

	for (size_t i = 0, run = 0; i < count && !ret; i++) {
		struct cu_copy_3d copy = {
			{ .memory_type = CU_MEMORYTYPE_UNIFIED, .device = srcs[i] },
			{ .memory_type = CU_MEMORYTYPE_UNIFIED, .device = dsts[i] },
			sizes[i],
			1,
			1,
		};

		run += run + 1 < attribute_count && starts[run + 1] == i;
		ret = copy_in_order(&copy, attributes[run].source_order, stream);
	}
	return ret;
}

static struct cu_side_3d side_of(const struct cu_batch_copy *copy, const struct cu_batch_side *side)
{
	struct cu_side_3d result = {
		.device = side->address,
		.pitch_bytes = side->pitch_bytes ?: copy->width_bytes,
		.height = side->height ?: copy->height,
	};

	if (side->type == CU_MEMCPY_OPERAND_TYPE_POINTER)
		result.memory_type = CU_MEMORYTYPE_UNIFIED;
	else if (side->type == CU_MEMCPY_OPERAND_TYPE_ARRAY)
		result.memory_type = CU_MEMORYTYPE_ARRAY;
	return result;
}

static bool holds_box(const struct cu_batch_copy *copy, const struct cu_batch_side *side)
{
	struct cu_side_3d layout = side_of(copy, side);

	return side->type != CU_MEMCPY_OPERAND_TYPE_POINTER ||
	       (layout.pitch_bytes >= copy->width_bytes && layout.height >= copy->height);
}

static cu_result check_box(const struct cu_batch_copy *copy)
{
	return check_modes(copy->source_order, copy->flags) ?:
		       require(copy->width_bytes && copy->height && copy->depth &&
			       holds_box(copy, &copy->src) && holds_box(copy, &copy->dst));
}

cu_result cuMemcpy3DBatchAsync_v2(size_t count, struct cu_batch_copy *copies,
				  unsigned long long flags, struct cu_stream *stream)
{
	cu_result ret = find_batch_stream(&stream) ?: require(count && copies && !flags);

	for (size_t i = 0; i < count && !ret; i++)
		ret = check_box(&copies[i]);
	for (size_t i = 0; i < count && !ret; i++) {
		const struct cu_batch_copy *given = &copies[i];
		struct cu_copy_3d copy = { side_of(given, &given->src), side_of(given, &given->dst),
					   given->width_bytes, given->height, given->depth };

		ret = copy_in_order(&copy, given->source_order, stream);
	}
	return ret;
}
