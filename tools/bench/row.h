/* SPDX-License-Identifier: MIT */
/* A row is one measurement, written once for all sides. To add one, extend a table. */
#ifndef BENCH_ROW_H
#define BENCH_ROW_H

#include <math.h>

#include "bench/host.h"
#include "bench/side.h"
#include "util/macros.h"

#define MAX_SIDES 2
#define MAX_ROUNDS 201

enum unit {
	UNIT_MS,
	UNIT_US,
	UNIT_MIB,
	UNIT_GB_PER_S
};

/* How much a row does. */
struct work {
	/* Samples from each side, at most MAX_ROUNDS. Odd, so that one of them is the median. */
	uint32_t rounds;
	/* Operations in a sample, and the size of each where it has one. */
	uint32_t count;
	size_t bytes;
	uint32_t width; /* streams, where it has several */
};

struct row;

struct row_ops {
	/* Optional, before and after all the samples of a side. */
	void (*prepare)(struct side *side, const struct row *row, const struct work *work);
	void (*finish)(struct side *side, const struct row *row, const struct work *work);
	/* Returns what work->count operations took. */
	struct sample (*sample)(struct side *side, const struct row *row, const struct work *work);
	/* One of those operations, if the sample comes from steps.h. */
	void (*step)(struct side *side, const struct row *row, const struct work *work);
};

/* Flags of the copy rows. */
#define COPY_TO_HOST 0x1u
#define COPY_PAGEABLE 0x2u /* its CPU time is reported too */
#define COPY_FILL 0x4u
#define COPY_WAIT_ONCE 0x8u /* after a sample's last, not after each */
#define COPY_FILL_BYTE 0x20u /* the word has four equal bytes */
/* Of the sharing rows: the long kernel has many short blocks, not one. */
#define SHARING_MANY_BLOCKS 0x10u
/* Of the pass rows: the memory is managed, on a side that has any. */
#define PASS_MANAGED 0x100u
#define PASS_MAY_MOVE 0x80u
/* Of the texture rows: the array is a cube; the other side of its copies is device memory. */
#define ARRAY_3D 0x200u
#define ARRAY_ON_DEVICE 0x400u
/* Of the everyday rows. Higher bits are for each table's own use. */
#define ROW_BOUND 0x1000u /* by the link or by a kernel, and so left out of the mean */
#define ROW_FIRST_USE 0x2000u /* it has no warm-up */
#define ROW_GRANULES 0x4000u /* its size is a multiple of GPU_GRANULE_BYTES */
#define ROW_SQUARE 0x8000u /* its size is that of a square of floats */
#define ROW_OWN_FLAG(number) (0x10000u << (number))

struct row {
	const char *name;
	const char *summary;
	enum unit unit;
	const struct row_ops *ops;
	struct work on_card;
	struct work on_model;
	unsigned int flags;
	size_t needs; /* the offset of an operation that not every library has, or zero */
	uint32_t features; /* the HAS_ flags that it needs */
};

/* A row of --everyday. Its work is nominal, and is cut down for the model. */
#define EVERYDAY(name, summary, ops, ...)                           \
	{                                                           \
		name, summary, UNIT_US, ops, .on_card = __VA_ARGS__ \
	}
#define NEEDS(operation) .needs = offsetof(struct library_ops, operation)

/* Of a row with ROW_SQUARE. */
static inline uint32_t square_side(const struct work *work)
{
	return lround(sqrt((double)work->bytes / sizeof(float)));
}

/* The medians of one side. */
struct result {
	double value; /* in the row's unit */
	double cpu_ms; /* of one operation */
};

/* These end with a row that has no name. A sweep's work is that of its largest size. */
extern const struct row table_rows[], sweep_rows[], sharing_rows[], texture_rows[];
/* The parts of --everyday. */
extern const struct row first_rows[], plain_rows[], call_rows[], mixed_rows[], node_rows[];
extern const struct row feature_rows[], peer_rows[];

extern const struct row_ops first_kernel_ops, resident_memory_ops;
extern const struct row_ops round_trip_ops, launch_cpu_ops, launch_stream_ops, launch_threads_ops;
extern const struct row_ops pass_ops;
extern const struct row_ops graph_build_ops, graph_replay_ops, first_graph_ops;
extern const struct row_ops copy_ops, duplex_ops, vram_ops, alloc_ops, map_ops;
extern const struct row_ops array_copy_ops, texture_read_ops, texture_create_ops;
extern const struct row_ops gemm_ops, decode_ops;
extern const struct row_ops new_stream_ops, other_process_ops, wide_ops;

/* Samples the sides in turn. */
void measure(const struct row *row, const struct work *work, struct side *sides, size_t side_count,
	     struct result *results_out);

#endif
