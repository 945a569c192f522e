/* SPDX-License-Identifier: MIT */
/* The interface between the kernels of copy.cu and the code that launches them. */
#ifndef LIBGPU_KERNELS_COPY_ARGS_H
#define LIBGPU_KERNELS_COPY_ARGS_H

#include <stdint.h>

/* A block's x runs along a row and its y across rows. The grid's z is the slice. */
#define COPY_BLOCK_THREADS 128
#define COPY_CELL_BYTES 16
/* The fastest on an H200, of 1 to 8 cells and 128 to 1,024 threads. */
#define COPY_CELLS_PER_THREAD 1
#define FILL_CELLS_PER_THREAD 4

struct copy_side {
	uint8_t *address;
	uint64_t row_pitch;
	uint64_t slice_pitch;
};

struct copy_args {
	struct copy_side dst;
	struct copy_side src;
	uint64_t pattern;
	uint32_t width;
	uint32_t rows;
};

#define UPLOAD_ARG_BYTES (COPY_BLOCK_THREADS * COPY_CELL_BYTES)

/* One row, whose source is in the arguments. */
struct upload_args {
	struct copy_args copy;
	uint8_t bytes[UPLOAD_ARG_BYTES];
};

/* A warp then moves whole cache lines on both sides: 4 rows of 128 bytes. */
#define ARRAY_BLOCK_ROWS 16

/* In an array, the slice pitch is that of slabs. hw/block_linear.h describes the layout. */
struct array_side {
	struct copy_side memory;
	uint32_t origin[3];
	uint32_t is_array;
	uint32_t height_shift;
	uint32_t depth_shift;
};

struct array_args {
	struct array_side dst;
	struct array_side src;
	uint32_t width;
	uint32_t rows;
	uint32_t unit_bytes; /* divides the width, and each address, pitch and origin */
};

#endif
