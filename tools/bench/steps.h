/* SPDX-License-Identifier: MIT */
/*
 * Rows that repeat one step and then wait. A step may use the streams up to the row's width, and
 * what is here. Their sums, the host function's count and the data are checked after each sample.
 */
#ifndef BENCH_STEPS_H
#define BENCH_STEPS_H

#include "bench/row.h"

/* Where a row's data goes. Each stream has work->bytes of it. */
#define STEP_UPLOAD ROW_OWN_FLAG(0) /* from @in to @device */
#define STEP_COPY ROW_OWN_FLAG(1) /* from @source to @device */
#define STEP_FILL ROW_OWN_FLAG(2) /* from @pattern to @device */
#define STEP_DOWNLOAD ROW_OWN_FLAG(3) /* from @device to @out */
#define STEP_OWN_FLAG(number) ROW_OWN_FLAG(4 + (number))

struct scene {
	void *events[MAX_STREAMS];
	void *start, *end; /* events with timing */
	uint64_t *in, *out; /* pinned, unless the row has COPY_PAGEABLE */
	uint64_t source, device;
	void *kernel, *array; /* if the row has its own */
	struct gpu_tensor_desc matrix; /* likewise */
	struct pattern pattern;
	uint32_t serial; /* counts the steps */
	uint32_t host_count, expected_host_count;
	uint32_t graph_sums[MAX_STREAMS]; /* what a replay adds */
	uint32_t graph_host_count;
};

static inline uint32_t width_of(const struct work *work)
{
	return work->width ?: 1;
}

/* Launches once on each of the row's streams, and gives it a scene. */
struct scene *steps_start(struct side *side, const struct row *row, const struct work *work);
/* The same, with a sample to warm up unless the row is of a first use. */
void steps_prepare(struct side *side, const struct row *row, const struct work *work);
struct sample steps_sample(struct side *side, const struct row *row, const struct work *work);
void steps_finish(struct side *side, const struct row *row, const struct work *work);
/* The parts of a sample. */
struct sample steps_begin(struct side *side, const struct row *row, const struct work *work);
void steps_run(struct side *side, const struct row *row, const struct work *work, uint32_t count);
struct sample steps_end(struct side *side, const struct row *row, const struct work *work,
			struct sample started);

/* Queues a stream's part of the data on its way in, a launch, and the data on its way out. */
void steps_queue_work(struct side *side, const struct row *row, const struct work *work,
		      uint32_t index);

/* Launches the module's "add", waits, and unloads the module. */
void steps_use_module(struct side *side, void *module);

static inline void expect(bool is_right, const char *what)
{
	if (!is_right)
		die("wrong data: %s", what);
}

#define STEPS(step) (&(const struct row_ops){ steps_prepare, steps_finish, steps_sample, step })
#define DEFINE_STEP(name) \
	static void name(struct side *side, const struct row *row, const struct work *work)

#endif
