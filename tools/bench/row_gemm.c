// SPDX-License-Identifier: MIT
/* A large matrix product, which should take the same time whoever launches it. */
#include <math.h>

#include "bench/row.h"
#include "bench/workloads.h"

#define CARD_SIDE 4096
/* Of a weighted sum over a row, for each column: ten times what rounding gives. */
#define TOLERANCE 1e-5

EMBED_FILE(gemm_code, "tools/bench/gemm.fatbin");

struct gemm {
	void *kernel;
	uint32_t side, depth;
	uint64_t a, b, c;
	/* c * weights must equal a * (b * weights), which checks every element cheaply. */
	double weights[CARD_SIDE];
	double expected[CARD_SIDE];
};

static void multiply(double *out, const float *matrix, const double *in, size_t rows,
		     size_t columns)
{
	for (size_t row = 0; row < rows; row++) {
		double sum = 0;

		for (size_t i = 0; i < columns; i++)
			sum += matrix[row * columns + i] * in[i];
		out[row] = sum;
	}
}

static uint64_t upload_random(struct side *side, float *values, uint32_t first, uint32_t count)
{
	uint64_t address = side_alloc(side, count * sizeof(float));

	for (uint32_t i = 0; i < count; i++)
		values[i] = random_float(first + i);
	side_upload(side, address, values, count * sizeof(float));
	return address;
}

static size_t product_bytes(const struct gemm *gemm)
{
	return sizeof(float) * gemm->side * gemm->side;
}

static void run(struct side *side, uint32_t count)
{
	const struct gemm *gemm = side->state;
	uint32_t tiles = gemm->side / GEMM_TILE;

	for (uint32_t i = 0; i < count; i++)
		side->ops->launch(side->stream,
				  LAUNCH(gemm->kernel, tiles * tiles, GEMM_THREADS,
					 GPU_ARG(gemm->c), GPU_ARG(gemm->a), GPU_ARG(gemm->b),
					 GPU_ARG(gemm->side), GPU_ARG(gemm->depth)));
	side->ops->wait(side->stream);
}

static void prepare(struct side *side, const struct row *row, const struct work *work)
{
	struct gemm *gemm = side_new_state(side, sizeof(*gemm));
	double partial[CARD_SIDE];
	uint32_t count;
	float *values;

	side_start(side, 1);
	gemm->kernel = side->ops->find_kernel(LOAD_EMBEDDED(side, gemm_code), "gemm");
	gemm->side = side->target->on_model ? GEMM_TILE : CARD_SIDE;
	gemm->depth = side->target->on_model ? 2 * GEMM_TILE_DEPTH : CARD_SIDE;
	count = gemm->side * gemm->depth;
	values = (float *)side_pinned(side, 0, product_bytes(gemm));
	for (uint32_t i = 0; i < gemm->side; i++)
		gemm->weights[i] = random_float(2 * count + i) < 0 ? -1 : 1;

	gemm->b = upload_random(side, values, 0, count);
	multiply(partial, values, gemm->weights, gemm->depth, gemm->side);
	gemm->a = upload_random(side, values, count, count);
	multiply(gemm->expected, values, partial, gemm->side, gemm->depth);
	gemm->c = side_alloc(side, product_bytes(gemm));
	run(side, 1);
}

static struct sample sample_products(struct side *side, const struct row *row,
				     const struct work *work)
{
	const struct gemm *gemm = side->state;
	struct sample started;

	side->ops->fill(side->stream, gemm->c, UINT32_MAX, product_bytes(gemm));
	side_wake(side);
	started = stopwatch_start();
	run(side, work->count);
	return stopwatch_stop(started);
}

static void check(struct side *side, const struct row *row, const struct work *work)
{
	const struct gemm *gemm = side->state;
	float *product = (float *)side_pinned(side, 0, product_bytes(gemm));
	double found[CARD_SIDE];

	side_download(side, product, gemm->c, product_bytes(gemm));
	multiply(found, product, gemm->weights, gemm->side, gemm->side);
	for (uint32_t i = 0; i < gemm->side; i++) {
		if (!(fabs(found[i] - gemm->expected[i]) <= TOLERANCE * gemm->side))
			die("wrong data: row %u of the product sums to %g, but should to %g", i,
			    found[i], gemm->expected[i]);
	}
}

const struct row_ops gemm_ops = { .prepare = prepare, .sample = sample_products, .finish = check };
