// SPDX-License-Identifier: MIT
/* Tensor maps. The checks are those that cuTensorMapEncodeTiled() and Im2col() were measured to make. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "core/device/device.h"
#include "hw/tensor_map.h"
#include "util/macros.h"

#define INTERLEAVE_MIN_RANK 3
#define IM2COL_MIN_RANK 3

static_assert(GPU_TENSOR_MAP_BYTES == TENSOR_MAP_BYTES, "the map is the hardware's");
static_assert(GPU_TENSOR_MAX_RANK == TENSOR_MAX_RANK, "the ranks are the hardware's");

static const struct tensor_element elements[] = {
	[GPU_TENSOR_U8] = { TENSOR_U8, 1 },
	[GPU_TENSOR_U16] = { TENSOR_U16, 2 },
	[GPU_TENSOR_U32] = { TENSOR_U32, 4 },
	[GPU_TENSOR_S32] = { TENSOR_S32, 4 },
	[GPU_TENSOR_U64] = { TENSOR_U64, 8 },
	[GPU_TENSOR_S64] = { TENSOR_S64, 8 },
	[GPU_TENSOR_F16] = { TENSOR_F16, 2 },
	[GPU_TENSOR_F32] = { TENSOR_F32, 4 },
	[GPU_TENSOR_F64] = { TENSOR_F64, 8 },
	[GPU_TENSOR_BF16] = { TENSOR_BF16, 2 },
	[GPU_TENSOR_F32_FTZ] = { TENSOR_F32_FTZ, 4 },
	[GPU_TENSOR_TF32] = { TENSOR_F32, 4, true },
	[GPU_TENSOR_TF32_FTZ] = { TENSOR_F32_FTZ, 4, true },
};

static int check_choice(const char *member, uint64_t bytes, uint32_t min, uint32_t max)
{
	if (!bytes || (bytes >= min && bytes <= max && !(bytes & (bytes - 1))))
		return 0;
	return fail(-EINVAL, "desc->%s is %" PRIu64 ", not zero or a power of two from %u to %u",
		    member, bytes, min, max);
}

static int check_modes(const struct gpu_tensor_desc *desc)
{
	int ret = check_flags(desc->flags, GPU_TENSOR_FILL_NAN);

	if (!ret)
		ret = check_choice("interleave_bytes", desc->interleave_bytes,
				   TENSOR_MIN_INTERLEAVE, 32);
	if (!ret)
		ret = check_choice("swizzle_bytes", desc->swizzle_bytes, TENSOR_MIN_SWIZZLE, 128);
	if (!ret)
		ret = check_choice("l2_promotion_bytes", desc->l2_promotion_bytes,
				   TENSOR_MIN_PROMOTION, 256);
	if (ret)
		return ret;
	if (!desc->type || desc->type >= ARRAY_SIZE(elements))
		return fail(-EINVAL, "desc->type is %u, which is no enum gpu_tensor_type",
			    desc->type);
	if (desc->flags & GPU_TENSOR_FILL_NAN && elements[desc->type].format < TENSOR_F16)
		return fail(-EINVAL, "desc->flags asks for a fill with NaN, which integers lack");
	if (!desc->rank || desc->rank > TENSOR_MAX_RANK)
		return fail(-EINVAL, "desc->rank is %u, not from 1 to %d", desc->rank,
			    TENSOR_MAX_RANK);
	if (desc->interleave_bytes && desc->rank < INTERLEAVE_MIN_RANK)
		return fail(-EINVAL, "desc->interleave_bytes needs a rank of %d or more, not %u",
			    INTERLEAVE_MIN_RANK, desc->rank);
	return 0;
}

static int check_count(const char *member, uint32_t axis, uint64_t count, uint64_t max)
{
	if (count && count <= max)
		return 0;
	return fail(-EINVAL, "desc->%s[%u] is %" PRIu64 ", not from 1 to %" PRIu64, member, axis,
		    count, max);
}

static int check_axis(uint32_t i, const struct tensor_axis *axis, uint32_t alignment)
{
	int ret = check_count("extent", i, axis->extent, TENSOR_MAX_EXTENT);

	if (!ret)
		ret = check_count("box", i, axis->box, TENSOR_MAX_BOX);
	if (!ret)
		ret = check_count("step", i, axis->step, TENSOR_MAX_STEP);
	if (!ret && i &&
	    (axis->stride_bytes & (alignment - 1) || axis->stride_bytes >> TENSOR_STRIDE_BITS))
		return fail(-EINVAL,
			    "desc->stride_bytes[%u] is %" PRIu64
			    ", not a multiple of %u below 2^%d",
			    i, axis->stride_bytes, alignment, TENSOR_STRIDE_BITS);
	return ret;
}

static int check_box(const struct hw_tensor *tensor, const struct chip *chip)
{
	const char *row = tensor->im2col.pixels ? "im2col->channels" : "desc->box[0]";
	uint32_t row_bytes = tensor->axes[0].box * tensor->element.size_bytes;

	if (row_bytes % TENSOR_ALIGN)
		return fail(-EINVAL, "%s spans %u bytes, not a multiple of %d", row, row_bytes,
			    TENSOR_ALIGN);
	if (tensor->swizzle_bytes && !tensor->interleave_bytes && row_bytes > tensor->swizzle_bytes)
		return fail(-EINVAL, "%s spans %u bytes, beyond desc->swizzle_bytes, %u", row,
			    row_bytes, tensor->swizzle_bytes);
	if (tensor_box_bytes(tensor) > chip->shared_bytes_per_sm)
		return fail(-EINVAL,
			    "%s holds %" PRIu64 " bytes, beyond an SM's shared memory of %u",
			    tensor->im2col.pixels ? "the column" : "desc->box",
			    tensor_box_bytes(tensor), chip->shared_bytes_per_sm);
	return 0;
}

static int check_layout(const struct hw_tensor *tensor, const struct chip *chip)
{
	uint32_t alignment = max_u64(TENSOR_ALIGN, tensor->interleave_bytes);
	int ret = 0;

	if (tensor->va & (alignment - 1) || tensor->va >> TENSOR_ADDRESS_BITS)
		return fail(-EINVAL,
			    "desc->address is %#" PRIx64 ", not a multiple of %u below 2^%d",
			    tensor->va, alignment, TENSOR_ADDRESS_BITS);
	for (uint32_t i = 0; !ret && i < tensor->rank; i++)
		ret = check_axis(i, &tensor->axes[i], alignment);
	return ret ? ret : check_box(tensor, chip);
}

static void to_hw(struct hw_tensor *tensor, const struct gpu_tensor_desc *desc)
{
	tensor->va = desc->address;
	tensor->element = elements[desc->type];
	tensor->rank = desc->rank;
	tensor->interleave_bytes = desc->interleave_bytes;
	tensor->swizzle_bytes = desc->swizzle_bytes;
	tensor->promotion_bytes = desc->l2_promotion_bytes;
	tensor->fills_with_nan = desc->flags & GPU_TENSOR_FILL_NAN;
	tensor->im2col = (struct tensor_im2col){ 0 };
	for (uint32_t i = 0; i < desc->rank; i++)
		tensor->axes[i] = (struct tensor_axis){ desc->extent[i], desc->stride_bytes[i],
							desc->box[i], max_u64(desc->step[i], 1) };
}

static int check_call(struct gpu_device *device, const struct gpu_tensor_desc *desc,
		      const void *map_out)
{
	int ret = device_check(device);

	if (!ret)
		ret = check_input_struct(desc, sizeof(*desc), "desc");
	if (!ret)
		ret = map_out ? check_modes(desc) : fail_null("map_out");
	if (!ret && !device_has_tensor_maps(device))
		return device_refuse(device, "tensor maps", device->chip->encode_tensor_map);
	return ret;
}

int gpu_tensor_map_encode(struct gpu_device *device, const struct gpu_tensor_desc *desc,
			  void *map_out)
{
	struct hw_tensor tensor;
	int ret = check_call(device, desc, map_out);

	if (ret)
		return ret;
	to_hw(&tensor, desc);
	ret = check_layout(&tensor, device->chip);
	if (!ret)
		device->chip->encode_tensor_map(map_out, &tensor);
	return ret;
}

static int check_column(const struct gpu_im2col_desc *im2col, uint32_t rank)
{
	int ret = check_input_struct(im2col, sizeof(*im2col), "im2col") ?:
			  check_flags(im2col->flags, 0);

	if (ret)
		return ret;
	if (rank < IM2COL_MIN_RANK)
		return fail(-EINVAL, "desc->rank is %u, but im2col needs %d or more", rank,
			    IM2COL_MIN_RANK);
	if (!im2col->channels || im2col->channels > TENSOR_MAX_BOX)
		return fail(-EINVAL, "im2col->channels is %u, not from 1 to %d", im2col->channels,
			    TENSOR_MAX_BOX);
	if (!im2col->pixels || im2col->pixels > TENSOR_MAX_PIXELS)
		return fail(-EINVAL, "im2col->pixels is %u, not from 1 to %d", im2col->pixels,
			    TENSOR_MAX_PIXELS);
	return 0;
}

static int check_corners(const struct hw_tensor *tensor)
{
	int32_t limit = (1 << tensor_corner_bits(tensor)) / 2;

	for (uint32_t i = 0; i < tensor_space_axes(tensor); i++) {
		int32_t lower = tensor->im2col.lower[i], upper = tensor->im2col.upper[i];
		/* With interleaving, space comes before the channels. */
		uint64_t extent = tensor->axes[i + !tensor->interleave_bytes].extent;

		if (lower < -limit || lower >= limit || upper < -limit || upper >= limit)
			return fail(
				-EINVAL,
				"im2col->lower[%u] is %d and upper[%u] is %d, not both from %d to %d",
				i, lower, i, upper, -limit, limit - 1);
		/* Coordinates have 32 bits and a sign. */
		if ((int32_t)(extent + upper) <= lower)
			return fail(-EINVAL,
				    "im2col->upper[%u] puts the filter's last position at %" PRId64
				    ", not from %d to %d",
				    i, (int64_t)extent + upper - 1, lower, INT32_MAX - 1);
	}
	return 0;
}

int gpu_tensor_map_encode_im2col(struct gpu_device *device, const struct gpu_tensor_desc *desc,
				 const struct gpu_im2col_desc *im2col, void *map_out)
{
	struct hw_tensor tensor;
	int ret = check_call(device, desc, map_out) ?: check_column(im2col, desc->rank);

	if (ret)
		return ret;
	to_hw(&tensor, desc);
	for (uint32_t i = 0; i < tensor.rank; i++)
		tensor.axes[i].box = i ? 1 : im2col->channels;
	tensor.im2col.pixels = im2col->pixels;
	memcpy(tensor.im2col.lower, im2col->lower, sizeof(im2col->lower));
	memcpy(tensor.im2col.upper, im2col->upper, sizeof(im2col->upper));
	ret = check_layout(&tensor, device->chip) ?: check_corners(&tensor);
	if (!ret)
		device->chip->encode_tensor_map(map_out, &tensor);
	return ret;
}
