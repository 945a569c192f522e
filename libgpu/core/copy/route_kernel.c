// SPDX-License-Identifier: MIT
/* Copies and fills by the kernels of kernels/copy.cu. */
#include <string.h>

#include "core/copy/copier.h"
#include "core/copy/route.h"
#include "kernels/copy_args.h"

/* Even a narrow row gets a few, for the bytes of its edges. */
#define MIN_THREADS_PER_ROW 8

static uint32_t threads_per_row(uint64_t width, uint32_t thread_bytes)
{
	uint32_t threads = MIN_THREADS_PER_ROW;

	while (threads < COPY_BLOCK_THREADS && (uint64_t)threads * thread_bytes < width)
		threads *= 2;
	return threads;
}

static uint32_t blocks_for(uint64_t count, uint32_t per_block)
{
	return (count + per_block - 1) / per_block;
}

static struct copy_side kernel_side(const struct side *side)
{
	return (struct copy_side){ va_to_pointer(side->va), side->row_pitch, side->slice_pitch };
}

static int launch_upload(struct gpu_stream *stream, struct gpu_launch_desc desc,
			 const struct copy_args *copy)
{
	struct upload_args args = { *copy };
	struct gpu_arg arg = GPU_ARG(args);

	memcpy(args.bytes, copy->src.address, copy->width);
	desc.args = &arg;
	return stream_launch_builtin(stream, stream->device->copier->upload_kernel, &desc);
}

static int launch_piece(struct gpu_stream *stream, const struct transfer *piece)
{
	const struct copier *copier = stream->device->copier;
	bool is_fill = transfer_is_fill(piece);
	uint32_t thread_bytes =
		COPY_CELL_BYTES * (is_fill ? FILL_CELLS_PER_THREAD : COPY_CELLS_PER_THREAD);
	uint32_t along = threads_per_row(piece->width, thread_bytes);
	uint32_t across = min_u64(COPY_BLOCK_THREADS / along, piece->rows);
	struct copy_args args = {
		.dst = kernel_side(&piece->dst),
		.src = kernel_side(&piece->src),
		.pattern = piece->pattern,
		.width = piece->width,
		.rows = piece->rows,
	};
	struct gpu_launch_desc desc = {
		.size = sizeof(desc),
		.grid = { blocks_for(piece->width, along * thread_bytes),
			  blocks_for(piece->rows, across), piece->slices },
		.block = { along, across, 1 },
		.arg_count = 1,
		.args = &(struct gpu_arg)GPU_ARG(args),
	};

	if (piece->src.place == PLACE_PAGEABLE)
		return launch_upload(stream, desc, &args);
	return stream_launch_builtin(stream, is_fill ? copier->fill_kernel : copier->copy_kernel,
				     &desc);
}

static struct array_side array_side_of(const struct side *side)
{
	const struct block_linear *level = side->level;
	struct array_side out = { kernel_side(side) };

	if (level) {
		out.memory = (struct copy_side){ va_to_pointer(level->va),
						 align_up(level->row_bytes, GOB_ROW_BYTES),
						 level->slab_bytes };
		out.is_array = true;
		out.height_shift = level->height_shift;
		out.depth_shift = level->depth_shift;
		side_origin(side, out.origin);
	}
	return out;
}

static int launch_array_piece(struct gpu_stream *stream, const struct transfer *piece)
{
	const struct side *dst = &piece->dst, *src = &piece->src;
	uint64_t offsets = dst->va | dst->row_pitch | dst->slice_pitch | src->va | src->row_pitch |
			   src->slice_pitch | piece->width;
	uint32_t across = piece->rows < GOB_ROWS ? 1 : ARRAY_BLOCK_ROWS;
	uint32_t along = COPY_BLOCK_THREADS / across;
	struct array_args args = {
		.dst = array_side_of(dst),
		.src = array_side_of(src),
		.width = piece->width,
		.rows = piece->rows,
		.unit_bytes = 1u << __builtin_ctzll(offsets | COPY_CELL_BYTES),
	};
	struct gpu_launch_desc desc = {
		.size = sizeof(desc),
		.grid = { blocks_for(piece->width, along * COPY_CELL_BYTES),
			  blocks_for(piece->rows, across), piece->slices },
		.block = { along, across, 1 },
		.arg_count = 1,
		.args = &(struct gpu_arg)GPU_ARG(args),
	};

	return stream_launch_builtin(stream, stream->device->copier->array_kernel, &desc);
}

int route_by_kernel(struct gpu_stream *stream, const struct transfer *transfer)
{
	const struct gpu_device *device = stream->device;
	struct piece_limit limit = { device->copier->split_bytes, device->chip->max_grid[1],
				     device->chip->max_grid[2] };
	struct transfer piece;
	int ret = 0;

	for (uint64_t done = 0; done < transfer_bytes(transfer) && !ret;
	     done += transfer_bytes(&piece)) {
		piece = transfer_piece(transfer, done, limit);
		ret = transfer_has_array(&piece) ? launch_array_piece(stream, &piece) :
						   launch_piece(stream, &piece);
	}
	return ret;
}

/* Only the system barrier of a signalled point orders kernels' writes to host memory. */
int route_download_by_kernel(struct gpu_stream *stream, const struct transfer *transfer)
{
	int ret;

	queue_signal(stream->queue, stream->last_point);
	ret = route_by_kernel(stream, transfer);
	queue_signal(stream->queue, stream->last_point);
	return ret;
}
