/* SPDX-License-Identifier: MIT */
/* The geometry of a copy or fill: a box of bytes. A plain range is a box of one row. */
#ifndef LIBGPU_CORE_COPY_TRANSFER_H
#define LIBGPU_CORE_COPY_TRANSFER_H

#include "hw/block_linear.h"
#include "util/macros.h"

enum place {
	PLACE_DEVICE,
	PLACE_PINNED,
	PLACE_PAGEABLE,
	PLACE_PATTERN, /* the source of a fill */
};

/* A side in an array has these pitches, and its address is only a place in the level. */
#define ARRAY_ROW_PITCH (1ull << 22)
#define ARRAY_SLICE_PITCH (1ull << 40)

struct side {
	enum place place;
	uint64_t va;
	char *cpu; /* NULL if the CPU cannot reach it */
	uint64_t row_pitch;
	uint64_t slice_pitch;
	bool is_read_only;
	const struct block_linear *level; /* NULL unless it is in an array */
};

struct transfer {
	struct side dst;
	struct side src;
	uint64_t width;
	uint64_t rows;
	uint64_t slices;
	uint64_t pattern; /* a fill's first 8 bytes in each row */
};

/* The most that a piece of a transfer may have. */
struct piece_limit {
	uint64_t bytes; /* for a fill, a multiple of the pattern's 8 */
	uint64_t rows;
	uint64_t slices;
};

/* One row needs no pitches. */
static inline struct transfer transfer_of_range(struct side dst, struct side src,
						uint64_t size_bytes)
{
	return (struct transfer){ dst, src, size_bytes, .rows = 1, .slices = 1 };
}

static inline uint64_t transfer_bytes(const struct transfer *transfer)
{
	return transfer->width * transfer->rows * transfer->slices;
}

static inline bool transfer_is_fill(const struct transfer *transfer)
{
	return transfer->src.place == PLACE_PATTERN;
}

static inline bool transfer_has_array(const struct transfer *transfer)
{
	return transfer->dst.level || transfer->src.level;
}

static inline bool transfer_is_range(const struct transfer *transfer)
{
	return transfer->rows == 1 && transfer->slices == 1 && !transfer_has_array(transfer);
}

/* Of a side in an array: x in bytes, y and z. */
static inline void side_origin(const struct side *side, uint32_t origin[3])
{
	origin[0] = side->va % ARRAY_ROW_PITCH;
	origin[1] = side->va % ARRAY_SLICE_PITCH / ARRAY_ROW_PITCH;
	origin[2] = side->va / ARRAY_SLICE_PITCH;
}

/* The 8 bytes of a repeated pattern from an offset on. */
static inline uint64_t pattern_from(uint64_t pattern, uint64_t offset)
{
	unsigned int bits = offset % sizeof(pattern) * 8;

	return pattern >> bits | pattern << (64 - bits) % 64;
}

/* Joins rows and slices that follow each other evenly on both sides. */
void transfer_simplify(struct transfer *transfer);
/* The largest box within the limit that starts this many bytes into the transfer. */
struct transfer transfer_piece(const struct transfer *transfer, uint64_t offset,
			       struct piece_limit limit);
/* The side for pinned memory that holds the transfer's bytes with no gaps. */
struct side transfer_packed_side(const struct transfer *transfer, uint64_t va, void *cpu);
/* Whether the two sides share a byte. */
bool transfer_overlaps(const struct transfer *transfer);

#endif
