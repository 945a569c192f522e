// SPDX-License-Identifier: MIT
#include "cuda/runtime/box.h"
#include "cuda/runtime/registry.h"
#include "util/macros.h"

static const struct {
	unsigned int src, dst;
} memory_types[] = {
	[RT_HOST_TO_HOST] = { CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST },
	[RT_HOST_TO_DEVICE] = { CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE },
	[RT_DEVICE_TO_HOST] = { CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST },
	[RT_DEVICE_TO_DEVICE] = { CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE },
	[RT_BY_ADDRESS] = { CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED },
};

static cu_result side_to_driver(struct cu_side_3d *out, const struct rt_side *side,
				unsigned int memory_type, const struct rt_extent *extent)
{
	const struct rt_pitched *memory = &side->memory;
	bool is_one_row = extent->height <= 1 && extent->depth <= 1 && !side->y && !side->z;

	if (side->array)
		return unsupported("a copy of a CUDA array");
	if ((!is_one_row && extent->width_bytes > memory->pitch_bytes) ||
	    (extent->depth > 1 && extent->height > memory->height))
		return rt_InvalidPitchValue;
	*out = (struct cu_side_3d){
		.x_bytes = side->x_bytes,
		.y = side->y,
		.z = side->z,
		.memory_type = memory_type,
		.pitch_bytes = memory->pitch_bytes,
		.height = memory->height,
	};
	/* One row needs no pitch. */
	if (is_one_row && !out->pitch_bytes)
		out->pitch_bytes = side->x_bytes + extent->width_bytes;
	if (memory_type == CU_MEMORYTYPE_HOST)
		out->host = memory->pointer;
	else
		out->device = (uintptr_t)memory->pointer;
	return 0;
}

cu_result box_to_driver(struct cu_copy_3d *out, const struct rt_copy *copy)
{
	if (!copy)
		return rt_InvalidValue;
	if (copy->direction > RT_BY_ADDRESS)
		return rt_InvalidMemcpyDirection;
	out->width_bytes = copy->extent.width_bytes;
	out->height = copy->extent.height;
	out->depth = copy->extent.depth;
	return side_to_driver(&out->src, &copy->src, memory_types[copy->direction].src, &copy->extent) ?:
		       side_to_driver(&out->dst, &copy->dst, memory_types[copy->direction].dst,
				      &copy->extent);
}

static struct rt_side side_from_driver(const struct cu_side_3d *side)
{
	const void *pointer =
		side->memory_type == CU_MEMORYTYPE_HOST ? side->host : va_to_pointer(side->device);

	return (struct rt_side){ NULL,
				 side->x_bytes,
				 side->y,
				 side->z,
				 { pointer, side->pitch_bytes, 0, side->height } };
}

void box_from_driver(struct rt_copy *out, const struct cu_copy_3d *copy)
{
	*out = (struct rt_copy){
		.src = side_from_driver(&copy->src),
		.dst = side_from_driver(&copy->dst),
		.extent = { copy->width_bytes, copy->height, copy->depth },
		.direction = RT_BY_ADDRESS,
	};
	for (enum rt_direction i = 0; i < RT_BY_ADDRESS; i++) {
		if (memory_types[i].src == copy->src.memory_type &&
		    memory_types[i].dst == copy->dst.memory_type)
			out->direction = i;
	}
}

struct rt_copy box_of_rows(const void *dst, size_t dst_pitch_bytes, const void *src,
			   size_t src_pitch_bytes, size_t width_bytes, size_t rows,
			   enum rt_direction direction)
{
	return (struct rt_copy){
		.src.memory = { src, src_pitch_bytes, 0, rows },
		.dst.memory = { dst, dst_pitch_bytes, 0, rows },
		.extent = { width_bytes, rows, 1 },
		.direction = direction,
	};
}

static cu_result locate(const void **symbol, size_t size_bytes, size_t offset,
			enum rt_direction direction, enum rt_direction with_host)
{
	size_t variable_bytes;
	cu_address start;
	cu_result error = find_variable(*symbol, &start, &variable_bytes);

	if (error)
		return error;
	if (!range_fits(offset, size_bytes, variable_bytes))
		return rt_InvalidValue;
	if (direction != with_host && direction != RT_DEVICE_TO_DEVICE &&
	    direction != RT_BY_ADDRESS)
		return rt_InvalidMemcpyDirection;
	*symbol = va_to_pointer(start + offset);
	return 0;
}

cu_result locate_destination(const void **symbol, size_t size_bytes, size_t offset,
			     enum rt_direction direction)
{
	return locate(symbol, size_bytes, offset, direction, RT_HOST_TO_DEVICE);
}

cu_result locate_source(const void **symbol, size_t size_bytes, size_t offset,
			enum rt_direction direction)
{
	return locate(symbol, size_bytes, offset, direction, RT_DEVICE_TO_HOST);
}
