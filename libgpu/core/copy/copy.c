// SPDX-License-Identifier: MIT
/* The public copies and fills, and their checks. */
#include <inttypes.h>
#include <string.h>

#include "core/copy/route.h"
#include "core/memory/late_map.h"
#include "core/memory/manager.h"
#include "core/memory/memory.h"
#include "core/memory/pointer.h"
#include "core/texture/array.h"

/* How far a side reaches, from the start of its first row to the end of its last. */
static int check_pitches(const struct transfer *transfer, struct side *side, const char *name,
			 uint64_t *span_out)
{
	const struct {
		uint64_t count;
		uint64_t *pitch;
		const char *name;
	} axes[] = {
		{ transfer->rows, &side->row_pitch, "row" },
		{ transfer->slices, &side->slice_pitch, "slice" },
	};
	uint64_t span = transfer->width, before_last;

	for (size_t i = 0; i < ARRAY_SIZE(axes); i++) {
		if (axes[i].count == 1)
			*axes[i].pitch = 0;
		else if (*axes[i].pitch < span)
			return fail(-EINVAL,
				    "%s: the %s pitch, %" PRIu64 ", is less than the %" PRIu64
				    " bytes that a %s spans",
				    name, axes[i].name, *axes[i].pitch, span, axes[i].name);
		if (__builtin_mul_overflow(axes[i].count - 1, *axes[i].pitch, &before_last) ||
		    __builtin_add_overflow(before_last, span, &span))
			return fail(-EINVAL, "%s: the %ss run past the end of the address space",
				    name, axes[i].name);
	}
	*span_out = span;
	return 0;
}

static int place_in_region(struct side *side, const char *name, uint64_t span,
			   const struct region *region)
{
	uint64_t offset = side->va - region->range.va;

	if (!range_fits(offset, span, region->range.size_bytes))
		return fail(-EINVAL,
			    "%s: %" PRIu64 " bytes at offset %" PRIu64
			    " run past the end of an allocation of %" PRIu64,
			    name, span, offset, region->range.size_bytes);
	if (region_has_pointers(region)) {
		side->place = managed_is_in_vram(region) ? PLACE_DEVICE : PLACE_PINNED;
		side->cpu = va_to_pointer(side->va);
	} else {
		side->place = PLACE_DEVICE;
		side->cpu = region->cpu ? (char *)region->cpu + offset : NULL;
	}
	return 0;
}

int place_address(struct gpu_device *device, struct side *side, const char *name, uint64_t span)
{
	struct region region;
	int ret;

	if (!memory_find(device, side->va, &region))
		return fail(-EINVAL,
			    "%s: address %#" PRIx64
			    " is in no allocation of device or pinned memory",
			    name, side->va);
	memory_extend(device, &region, side->va, span);
	side->is_read_only = region.is_read_only;
	ret = place_in_region(side, name, span, &region);
	if (!ret && !side->cpu && region.buffer)
		side->cpu = late_map_note_copy(device, region.buffer,
					       (struct va_range){ side->va, span });
	return ret;
}

static int place_pointer(struct gpu_device *device, struct side *side, const char *name,
			 uint64_t span)
{
	struct va_range first_byte = { side->va, 1 };
	struct region region;

	if (!side->va)
		return fail_null(name);
	/* The caller's own memory goes on, pageable, after a registered part of it. */
	if (region_find(&device->memory->regions, first_byte, &region) &&
	    region_has_pointers(&region) &&
	    (region.kind != GPU_MEMORY_REGISTERED ||
	     range_fits(side->va - region.range.va, span, region.range.size_bytes)))
		return place_in_region(side, name, span, &region);
	if (!range_fits(side->va, span, PTRDIFF_MAX))
		return fail(-EINVAL, "%s: %" PRIu64 " bytes run past the end of the address space",
			    name, span);
	side->place = PLACE_PAGEABLE;
	side->cpu = va_to_pointer(side->va);
	return pointer_check(side->va, name);
}

int check_writable(const struct side *side, const char *name)
{
	if (side->is_read_only)
		return fail(-EINVAL, "%s: the range at %#" PRIx64 " holds read-only memory", name,
			    side->va);
	return 0;
}

/* Checks a side, and finds what memory it is in. */
static int place_side(struct gpu_device *device, const struct transfer *transfer, struct side *side,
		      const char *name, bool is_pointer)
{
	uint64_t span;
	int ret;

	if (side->level)
		return 0;
	ret = check_pitches(transfer, side, name, &span);
	if (ret)
		return ret;
	ret = is_pointer ? place_pointer(device, side, name, span) :
			   place_address(device, side, name, span);
	return ret || side != &transfer->dst ? ret : check_writable(side, name);
}

static struct side side_of(const struct gpu_strided *strided)
{
	return (struct side){
		.va = strided->address,
		.row_pitch = strided->row_pitch_bytes,
		.slice_pitch = strided->slice_pitch_bytes,
	};
}

static int place_in_array(struct gpu_device *device, const struct gpu_copy_desc *desc,
			  const struct gpu_array_place *place, struct side *side, const char *name)
{
	int ret = array_check_level(place->array, device, place->level);
	const struct block_linear *level;

	if (ret)
		return fail(ret, "%s: %s", name, error_text());
	level = &place->array->levels[place->level];

	const struct {
		uint32_t first, limit;
		uint64_t count;
		const char *name;
	} axes[] = {
		{ place->x_bytes, level->row_bytes, desc->width_bytes, "byte" },
		{ place->y, level->rows, desc->rows, "row" },
		{ place->z, level->slices, desc->slices, "slice" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(axes); i++) {
		if (!range_fits(axes[i].first, axes[i].count, axes[i].limit))
			return fail(
				-EINVAL, "%s: %" PRIu64 " %ss at offset %u run past the array's %u",
				name, axes[i].count, axes[i].name, axes[i].first, axes[i].limit);
	}
	*side = (struct side){
		.place = PLACE_DEVICE,
		.va = place->x_bytes + place->y * ARRAY_ROW_PITCH + place->z * ARRAY_SLICE_PITCH,
		.row_pitch = ARRAY_ROW_PITCH,
		.slice_pitch = ARRAY_SLICE_PITCH,
		.level = level,
	};
	return 0;
}

static int place_arrays(struct gpu_device *device, const struct gpu_copy_desc *desc,
			struct transfer *transfer)
{
	int ret = 0;

	if ((desc->dst_array.array && (desc->flags & GPU_COPY_TO_HOST)) ||
	    (desc->src_array.array && (desc->flags & GPU_COPY_FROM_HOST)))
		return fail(-EINVAL, "the flags make a host pointer of a side that is an array");
	if (desc->dst_array.array)
		ret = place_in_array(device, desc, &desc->dst_array, &transfer->dst, "dst_array");
	if (!ret && desc->src_array.array)
		ret = place_in_array(device, desc, &desc->src_array, &transfer->src, "src_array");
	return ret;
}

static int place_sides(struct gpu_device *dst_device, struct gpu_device *src_device,
		       struct transfer *transfer, uint32_t flags)
{
	int ret = 0;

	/* A side with an allocation comes first, since it can say more of a wrong size. */
	if (!(flags & GPU_COPY_TO_HOST))
		ret = place_side(dst_device, transfer, &transfer->dst, "dst", false);
	if (!ret)
		ret = place_side(src_device, transfer, &transfer->src, "src",
				 flags & GPU_COPY_FROM_HOST);
	if (!ret && (flags & GPU_COPY_TO_HOST))
		ret = place_side(dst_device, transfer, &transfer->dst, "dst", true);
	if (!ret && transfer_overlaps(transfer))
		ret = fail(-EINVAL, "dst and src overlap");
	return ret ? device_note_refusal(dst_device, ret) : 0;
}

static int copy(struct gpu_stream *stream, struct transfer *transfer, uint32_t flags)
{
	int ret;

	if (!transfer->width || !transfer->rows || !transfer->slices)
		return 0;
	ret = place_sides(stream->device, stream->device, transfer, flags);
	if (ret)
		return ret;
	transfer_simplify(transfer);
	return route_transfer(stream, transfer);
}

static int copy_range(struct gpu_stream *stream, uint64_t dst, uint64_t src, uint64_t size_bytes,
		      uint32_t flags)
{
	struct transfer transfer = transfer_of_range((struct side){ .va = dst },
						     (struct side){ .va = src }, size_bytes);
	int ret = handle_check(stream);

	return ret ? ret : copy(stream, &transfer, flags);
}

int gpu_copy(struct gpu_stream *stream, uint64_t dst, uint64_t src, uint64_t size_bytes)
{
	return copy_range(stream, dst, src, size_bytes, 0);
}

int gpu_copy_from_host(struct gpu_stream *stream, uint64_t dst, const void *src, size_t size_bytes)
{
	return copy_range(stream, dst, (uintptr_t)src, size_bytes, GPU_COPY_FROM_HOST);
}

int gpu_copy_to_host(struct gpu_stream *stream, void *dst, uint64_t src, size_t size_bytes)
{
	return copy_range(stream, (uintptr_t)dst, src, size_bytes, GPU_COPY_TO_HOST);
}

/* Holds a stream's later work until another's earlier work is done. */
static int follow(struct gpu_stream *stream, struct gpu_stream *other)
{
	uint64_t point = queue_signal(other->queue, other->last_point);

	return stream_note_follow(stream, &other->work,
				  stream_queue_wait(stream, other->queue, point, true));
}

static int check_peer(struct gpu_stream *stream, const char *name)
{
	int ret = stream ? device_check_alive(stream->device) : fail_null(name);

	return ret ? ret : stream_check_not_capturing(stream, "a copy between two streams");
}

int gpu_copy_peer(struct gpu_stream *dst_stream, uint64_t dst, struct gpu_stream *src_stream,
		  uint64_t src, uint64_t size_bytes)
{
	struct transfer transfer = transfer_of_range((struct side){ .va = dst },
						     (struct side){ .va = src }, size_bytes);
	int ret = check_peer(dst_stream, "dst_stream");

	if (!ret)
		ret = check_peer(src_stream, "src_stream");
	if (ret || !size_bytes)
		return ret;
	ret = place_sides(dst_stream->device, src_stream->device, &transfer, 0);
	if (ret)
		return ret;
	if (dst_stream->device != src_stream->device)
		return route_to_peer(dst_stream, src_stream, &transfer);

	ret = follow(dst_stream, src_stream);
	if (!ret)
		ret = route_transfer(dst_stream, &transfer);
	return ret ? ret : follow(src_stream, dst_stream);
}

int gpu_copy_strided(struct gpu_stream *stream, const struct gpu_copy_desc *desc)
{
	struct gpu_copy_desc whole;
	struct transfer transfer;
	int ret = handle_check(stream);

	if (!ret)
		ret = read_input_struct(&whole, sizeof(whole), desc,
					offsetof(struct gpu_copy_desc, dst_array), "desc");
	if (!ret)
		ret = check_flags(whole.flags, GPU_COPY_FROM_HOST | GPU_COPY_TO_HOST);
	if (ret)
		return ret;
	if (whole.flags == (GPU_COPY_FROM_HOST | GPU_COPY_TO_HOST))
		return fail(-EINVAL,
			    "the flags make both sides host pointers, but only one may be");
	transfer = (struct transfer){
		.dst = side_of(&whole.dst),
		.src = side_of(&whole.src),
		.width = whole.width_bytes,
		.rows = whole.rows,
		.slices = whole.slices,
	};
	ret = place_arrays(stream->device, &whole, &transfer);
	return ret ? ret : copy(stream, &transfer, whole.flags);
}

static int read_pattern(struct transfer *transfer, const void *pattern, size_t pattern_bytes)
{
	if (!pattern)
		return fail_null("pattern");
	if (!pattern_bytes || sizeof(transfer->pattern) % pattern_bytes)
		return fail(-EINVAL, "a pattern has 1, 2, 4 or 8 bytes, not %zu", pattern_bytes);
	if (transfer->width % pattern_bytes)
		return fail(-EINVAL,
			    "the size, %" PRIu64 ", is not a multiple of the pattern's %zu bytes",
			    transfer->width, pattern_bytes);
	for (size_t i = 0; i < sizeof(transfer->pattern); i += pattern_bytes)
		memcpy((char *)&transfer->pattern + i, pattern, pattern_bytes);
	return 0;
}

int gpu_fill_strided(struct gpu_stream *stream, uint64_t dst, uint64_t row_pitch_bytes,
		     const void *pattern, size_t pattern_bytes, uint64_t width_bytes, uint64_t rows)
{
	struct transfer transfer = {
		.dst = { .va = dst, .row_pitch = row_pitch_bytes },
		.src.place = PLACE_PATTERN,
		.width = width_bytes,
		.rows = rows,
		.slices = 1,
	};
	int ret = handle_check(stream);

	if (!ret)
		ret = read_pattern(&transfer, pattern, pattern_bytes);
	if (ret || !width_bytes || !rows)
		return ret;
	ret = place_side(stream->device, &transfer, &transfer.dst, "dst", false);
	if (ret)
		return device_note_refusal(stream->device, ret);
	transfer_simplify(&transfer);
	return route_transfer(stream, &transfer);
}

int gpu_fill(struct gpu_stream *stream, uint64_t dst, const void *pattern, size_t pattern_bytes,
	     uint64_t size_bytes)
{
	return gpu_fill_strided(stream, dst, 0, pattern, pattern_bytes, size_bytes, 1);
}
