// SPDX-License-Identifier: MIT
/* The rows of --everyday, their sizes, and the sides' turns. */
#include <assert.h>
#include <math.h>

#include "bench/everyday.h"
#include "bench/workloads.h"

#define PROCESSES 3
#define MODEL_COUNT LAUNCH_THREADS
#define MODEL_BYTES (16 * KIB)
#define MODEL_WIDTH 4

const struct row *everyday_rows(void)
{
	static const struct row *const parts[] = { first_rows, plain_rows,   call_rows, mixed_rows,
						   node_rows,  feature_rows, peer_rows };
	static struct row rows[MAX_EVERYDAY_ROWS + 1];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		for (const struct row *row = parts[i]; row->name; row++) {
			assert(count < MAX_EVERYDAY_ROWS);
			rows[count++] = *row;
		}
	}
	return rows;
}

/* Evenly on a logarithmic scale, from 2^least to 2^most times the nominal value. */
static uint64_t draw(uint32_t *state, uint64_t nominal, double least, double most)
{
	double place = (random_float(*state) + 1) / 2;

	*state += 0x9e3779b9;
	return llround((double)nominal * exp2(least + place * (most - least)));
}

static size_t round_size(const struct row *row, size_t size_bytes)
{
	size_t side = align_up(llround(sqrt((double)size_bytes / sizeof(float))), BLUR_TILE);

	if (row->flags & ROW_SQUARE)
		return side * side * sizeof(float);
	return align_up(size_bytes, row->flags & ROW_GRANULES ? GPU_GRANULE_BYTES : WORD_BYTES);
}

struct work everyday_draw(const struct row *row, uint32_t seed, bool on_model)
{
	struct work work = row->on_card;
	uint32_t state = seed;

	for (const char *letter = row->name; *letter; letter++)
		state = state * 31 + *letter;
	if (on_model)
		work = (struct work){ 1, work.count, min_u64(work.bytes, MODEL_BYTES),
				      min_u64(work.width, MODEL_WIDTH) };
	work.bytes = round_size(row, draw(&state, work.bytes, -1, 1));
	work.count = draw(&state, work.count, -0.25, 0.25);
	if (work.width > 2)
		work.width = draw(&state, work.width, -1, 0);
	/* Threads share the launches equally. */
	if (work.count > LAUNCH_THREADS * LAUNCH_THREADS)
		work.count = align_up(work.count, LAUNCH_THREADS);
	if (on_model)
		work.count = min_u64(work.count, MODEL_COUNT);
	return work;
}

static bool is_required(const struct options *options, enum everyday_side side)
{
	if (side == THEIR_DRIVER)
		return options->cuda == CUDA_REQUIRED;
	return side != THEIR_RUNTIME || options->requires_cudart;
}

static bool is_wanted(const struct options *options, enum everyday_side side)
{
	return is_required(options, side) ||
	       (options->cuda != CUDA_NEVER && !options->target.on_model);
}

/* A row that failed in any process has no figure. */
static void take_medians(struct everyday_figures *medians, const struct everyday_figures *each,
			 size_t count)
{
	for (size_t row = 0; row < MAX_EVERYDAY_ROWS; row++) {
		double values[PROCESSES], cpu_ms[PROCESSES];

		for (size_t i = 0; i < count; i++) {
			values[i] = each[i].results[row].value;
			cpu_ms[i] = each[i].results[row].cpu_ms;
		}
		medians->results[row] =
			(struct result){ median(values, count), median(cpu_ms, count) };
		if (!values[0])
			medians->results[row].value = 0;
	}
	medians->identity = each[0].identity;
}

int everyday_run(struct options *options)
{
	static struct everyday_figures each[EVERYDAY_SIDES][PROCESSES], medians[EVERYDAY_SIDES];
	struct report report = { .is_json = options->is_json };
	bool is_absent[EVERYDAY_SIDES] = { 0 }, has_failed = false;
	size_t processes;

	/* This keeps the card initialised for all sides. */
	open_libgpu(&options->target, &report.libgpu);
	report.on_model = options->target.on_model;
	options->features = libgpu_features();
	if (!(options->features & HAS_PTXAS))
		cli_message("the rows of PTX are left out, since there is no ptxas");
	processes = report.on_model ? 1 : PROCESSES;
	for (size_t turn = 0; turn < processes * EVERYDAY_SIDES; turn++) {
		enum everyday_side side = turn % EVERYDAY_SIDES;
		enum process_outcome outcome;

		if (is_absent[side] || !is_wanted(options, side))
			continue;
		outcome = everyday_process_run(options, side, &each[side][turn / EVERYDAY_SIDES]);
		has_failed |= outcome == PROCESS_LOST_ROWS;
		is_absent[side] = outcome == PROCESS_CANNOT_OPEN;
		if (is_absent[side] && is_required(options, side))
			die("a library that must be measured does not start");
	}
	libgpu_ops.close();

	for (size_t side = 0; side < EVERYDAY_SIDES; side++)
		take_medians(&medians[side], each[side], processes);
	report.cuda = medians[THEIR_DRIVER].identity;
	report.has_cuda = report.cuda.version[0];
	everyday_report(options, &report, medians);
	return cli_flush_stdout() ?: has_failed;
}
