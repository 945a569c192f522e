// SPDX-License-Identifier: MIT
/* NVIDIA does not publish this format. It was read from the maps of libcuda 580 on GH100. */
#include <string.h>

#include "hw/tensor_map.h"

/* Each field's first bit. Each lies within one 32-bit word. Counts are stored minus one. */
#define MAP_IM2COL 64
#define MAP_RANK 68
#define MAP_FORMAT 71
#define MAP_INTERLEAVE 75
#define MAP_SWIZZLE 77
#define MAP_FILL_WITH_NAN 79
#define MAP_ROUND_TO_TF32 80
#define MAP_PROMOTION 81
#define MAP_STRIDE_LOW(axis) (64 + 32 * (axis))
#define MAP_STRIDE_HIGH(axis) (220 + 4 * (axis))
#define MAP_EXTENT(axis) (256 + 32 * (axis))
#define MAP_STEP(axis) (416 + 3 * (axis))
#define MAP_BOX(axis) (440 + 8 * (axis))
#define MAP_LOWER_CORNER 448 /* with im2col, these three replace the box after axis 0 */
#define MAP_UPPER_CORNER 464
#define MAP_PIXELS 480
#define MAP_BOX_BYTES 512
#define MAP_PATTERN_BYTES 576 /* the period of the swizzle */
#define SWIZZLE_PATTERN_ROWS 8

static void map_set(uint32_t *map, uint32_t first_bit, uint32_t value)
{
	map[first_bit / 32] |= value << first_bit % 32;
}

/* 0 for none, 1 for @min_bytes, and one more for each doubling. */
static uint32_t size_code(uint32_t bytes, uint32_t min_bytes)
{
	return __builtin_ffs((int)(bytes / min_bytes));
}

uint64_t tensor_box_bytes(const struct hw_tensor *tensor)
{
	uint64_t bytes = tensor->element.size_bytes;

	if (tensor->im2col.pixels)
		return bytes * tensor->axes[0].box * tensor->im2col.pixels;
	for (const struct tensor_axis *axis = tensor->axes; axis < tensor->axes + tensor->rank;
	     axis++)
		bytes *= axis->step > 1 ? axis->box / axis->step : axis->box;
	return bytes;
}

static void encode_axis(uint32_t *map, uint32_t i, const struct tensor_axis *axis)
{
	uint64_t stride = axis->stride_bytes / TENSOR_ALIGN;

	map_set(map, MAP_EXTENT(i), axis->extent - 1);
	map_set(map, MAP_STEP(i), axis->step - 1);
	map_set(map, MAP_BOX(i), axis->box - 1);
	if (i) {
		map_set(map, MAP_STRIDE_LOW(i), (uint32_t)stride);
		map_set(map, MAP_STRIDE_HIGH(i), stride >> 32);
	}
}

static void encode_im2col(uint32_t *map, const struct hw_tensor *tensor)
{
	uint32_t bits = tensor_corner_bits(tensor), mask = (1u << bits) - 1;

	map_set(map, MAP_IM2COL, 1);
	map_set(map, MAP_PIXELS, tensor->im2col.pixels - 1);
	for (uint32_t i = 0; i < tensor_space_axes(tensor); i++) {
		map_set(map, MAP_LOWER_CORNER + bits * i, tensor->im2col.lower[i] & mask);
		map_set(map, MAP_UPPER_CORNER + bits * i, tensor->im2col.upper[i] & mask);
	}
}

void tensor_map_encode(void *out, const struct hw_tensor *tensor)
{
	uint32_t map[TENSOR_MAP_BYTES / sizeof(uint32_t)] = { 0 };

	memcpy(map, &tensor->va, sizeof(tensor->va));
	map_set(map, MAP_RANK, tensor->rank - 1);
	map_set(map, MAP_FORMAT, tensor->element.format);
	map_set(map, MAP_ROUND_TO_TF32, tensor->element.rounds_to_tf32);
	map_set(map, MAP_FILL_WITH_NAN, tensor->fills_with_nan);
	map_set(map, MAP_INTERLEAVE, size_code(tensor->interleave_bytes, TENSOR_MIN_INTERLEAVE));
	map_set(map, MAP_SWIZZLE, size_code(tensor->swizzle_bytes, TENSOR_MIN_SWIZZLE));
	map_set(map, MAP_PROMOTION, size_code(tensor->promotion_bytes, TENSOR_MIN_PROMOTION));
	for (uint32_t i = 0; i < tensor->rank; i++)
		encode_axis(map, i, &tensor->axes[i]);
	if (tensor->im2col.pixels)
		encode_im2col(map, tensor);
	map_set(map, MAP_BOX_BYTES, tensor_box_bytes(tensor));
	map_set(map, MAP_PATTERN_BYTES,
		tensor->swizzle_bytes ? tensor->swizzle_bytes * SWIZZLE_PATTERN_ROWS :
					TENSOR_ALIGN);
	memcpy(out, map, sizeof(map));
}
