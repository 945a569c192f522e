// SPDX-License-Identifier: MIT
/*
 * Copies and fills of boxes within VRAM, at any alignment. The middle of a row is written in aligned
 * cells, and its two edges byte by byte. No byte outside a row is read or written.
 */
#include "copy_args.h"

/* The launch bounds keep register use from limiting occupancy. */
#define MAX_THREADS_PER_SM (__CUDA_ARCH__ >= 1200 ? 1536 : 2048)
#define KERNEL                                                           \
	extern "C" __global__ void __launch_bounds__(COPY_BLOCK_THREADS, \
						     MAX_THREADS_PER_SM / COPY_BLOCK_THREADS)

struct row {
	uint32_t head_bytes;
	uint32_t cells;
};

static __device__ uint32_t row_number()
{
	return blockIdx.y * blockDim.y + threadIdx.y;
}

static __device__ uint8_t *row_address(const copy_side &side)
{
	return side.address + row_number() * side.row_pitch + blockIdx.z * side.slice_pitch;
}

/* Each edge gets at least @margin bytes. */
static __device__ row split_row(const uint8_t *dst, uint32_t width, uint32_t margin)
{
	uint32_t head_bytes = margin + -(uint32_t)((uintptr_t)dst + margin) % COPY_CELL_BYTES;

	if (width < head_bytes + margin)
		return { width, 0 };
	return { head_bytes, (width - head_bytes - margin) / COPY_CELL_BYTES };
}

template <typename F> static __device__ void for_edge_bytes(row row, uint32_t width, F write)
{
	uint32_t middle_bytes = row.cells * COPY_CELL_BYTES;

	if (blockIdx.x)
		return;
#pragma unroll 1
	for (uint32_t i = threadIdx.x; i < width - middle_bytes; i += blockDim.x)
		write(i < row.head_bytes ? i : i + middle_bytes);
}

/* Loads come first, to have more of them in flight. Streaming stores make a fill 5% faster. */
template <int COUNT, typename F> static __device__ void write_cells(row row, uint8_t *dst, F read)
{
	uint32_t first = blockIdx.x * blockDim.x * COUNT + threadIdx.x;
	uint4 *cells = (uint4 *)(dst + row.head_bytes);
	uint4 values[COUNT];

#pragma unroll
	for (int i = 0; i < COUNT; i++) {
		if (first + i * blockDim.x < row.cells)
			values[i] = read(first + i * blockDim.x);
	}
#pragma unroll
	for (int i = 0; i < COUNT; i++) {
		if (first + i * blockDim.x < row.cells)
			__stcs(&cells[first + i * blockDim.x], values[i]);
	}
}

/* Reads the five aligned words that hold the cell, so up to a word beyond either end. */
static __device__ uint4 read_unaligned(const uint8_t *cell)
{
	uint32_t offset = (uintptr_t)cell % sizeof(uint32_t), shift = offset * 8, words[5];
	const uint32_t *aligned = (const uint32_t *)(cell - offset);

	for (int i = 0; i < 5; i++)
		words[i] = aligned[i];
	return { __funnelshift_r(words[0], words[1], shift),
		 __funnelshift_r(words[1], words[2], shift),
		 __funnelshift_r(words[2], words[3], shift),
		 __funnelshift_r(words[3], words[4], shift) };
}

static __device__ void copy_row(const copy_args &args, uint8_t *dst, const uint8_t *src)
{
	bool is_unaligned = (uint32_t)(dst - src) % COPY_CELL_BYTES;
	row row = split_row(dst, args.width, is_unaligned ? sizeof(uint32_t) : 0);
	const uint8_t *middle = src + row.head_bytes;

	if (row_number() >= args.rows)
		return;
	if (is_unaligned)
		write_cells<COPY_CELLS_PER_THREAD>(row, dst, [=](uint32_t i) {
			return read_unaligned(middle + i * COPY_CELL_BYTES);
		});
	else
		write_cells<COPY_CELLS_PER_THREAD>(
			row, dst, [=](uint32_t i) { return ((const uint4 *)middle)[i]; });
	for_edge_bytes(row, args.width, [=](uint32_t x) { dst[x] = src[x]; });
}

KERNEL libgpu_copy(copy_args args)
{
	copy_row(args, row_address(args.dst), row_address(args.src));
}

KERNEL libgpu_upload(const __grid_constant__ upload_args args)
{
	const uint8_t *src = args.bytes;

	/* Makes them global loads. The constant cache would serve one thread at a time. */
	asm("" : "+l"(src));
	copy_row(args.copy, args.copy.dst.address, src);
}

KERNEL libgpu_fill(copy_args args)
{
	uint8_t *dst = row_address(args.dst);
	uint64_t pattern = args.pattern;
	row row = split_row(dst, args.width, 0);
	uint32_t bits = row.head_bytes % sizeof(pattern) * 8;
	uint64_t rotated = pattern >> bits | pattern << (64 - bits) % 64;
	uint32_t low = rotated, high = rotated >> 32;

	if (row_number() >= args.rows)
		return;
	write_cells<FILL_CELLS_PER_THREAD>(row, dst, [=](uint32_t) {
		return uint4{ low, high, low, high };
	});
	for_edge_bytes(row, args.width,
		       [=](uint32_t x) { dst[x] = pattern >> x % sizeof(pattern) * 8; });
}

/* Within a GOB, from the lowest bit: x 0 to 3, y 0 and 1, x 4, y 2, x 5. */
static __device__ uint8_t *array_address(const array_side &side, uint32_t x, uint32_t y, uint32_t z)
{
	const copy_side &memory = side.memory;

	if (!side.is_array)
		return memory.address + x + y * memory.row_pitch + z * memory.slice_pitch;
	x += side.origin[0];
	y += side.origin[1];
	z += side.origin[2];

	uint32_t high = side.height_shift, deep = side.depth_shift;
	uint32_t block = (y / 8 >> high) * (uint32_t)(memory.row_pitch / 64) + x / 64;
	uint32_t gob = (block << deep | z % (1u << deep)) << high | y / 8 % (1u << high);
	uint32_t within = (x & 32) << 3 | (y & 4) << 5 | (x & 16) << 2 | (y & 3) << 4 | (x & 15);

	return memory.address + (z >> deep) * memory.slice_pitch + gob * 512ull + within;
}

/* A block moves a cell for each thread, in as many steps as a cell has units. */
template <typename Unit> static __device__ void copy_units(const array_args &args)
{
	uint32_t x = blockIdx.x * blockDim.x * COPY_CELL_BYTES + threadIdx.x * sizeof(Unit);

#pragma unroll 1
	for (uint32_t i = 0; i < COPY_CELL_BYTES / sizeof(Unit) && x < args.width; i++) {
		*(Unit *)array_address(args.dst, x, row_number(), blockIdx.z) =
			*(const Unit *)array_address(args.src, x, row_number(), blockIdx.z);
		x += blockDim.x * sizeof(Unit);
	}
}

KERNEL libgpu_copy_array(array_args args)
{
	if (row_number() >= args.rows)
		return;
	if (args.unit_bytes == sizeof(uint4))
		copy_units<uint4>(args);
	else if (args.unit_bytes >= sizeof(uint32_t))
		copy_units<uint32_t>(args);
	else
		copy_units<uint8_t>(args);
}
