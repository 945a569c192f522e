// SPDX-License-Identifier: MIT
/* Copies of arrays, kernels that are bound by texture reads, and making textures. */
#include <math.h>

#include "bench/row.h"
#include "bench/workloads.h"

#define TOLERANCE 1e-3f

EMBED_FILE(texture_code, "tools/bench/texture.fatbin");

/* A square or a cube of floats. */
struct image {
	uint32_t side;
	uint32_t slices;
	void *array;
	struct pattern pattern;
	struct gpu_copy_desc copy;
	void *kernel;
	uint64_t texture;
	uint64_t sums;
};

static struct image *new_image(struct side *side, const struct row *row, const struct work *work)
{
	struct image *image = side_new_state(side, sizeof(*image));
	double texels = (double)work->bytes / sizeof(float);

	side_start(side, 1);
	image->side = lround(row->flags & ARRAY_3D ? cbrt(texels) : sqrt(texels));
	image->slices = row->flags & ARRAY_3D ? image->side : 1;
	image->array =
		side->ops->create_array(image->side, row->flags & ARRAY_3D ? image->side : 0);
	return image;
}

static struct gpu_copy_desc whole_copy(const struct image *image, uint64_t address,
				       bool is_download)
{
	uint64_t row_bytes = image->side * sizeof(float);
	struct gpu_copy_desc copy = { sizeof(copy), .width_bytes = row_bytes, .rows = image->side,
				      .slices = image->slices };

	*(is_download ? &copy.dst : &copy.src) =
		(struct gpu_strided){ address, row_bytes, row_bytes * image->side };
	(is_download ? &copy.src_array : &copy.dst_array)->array = image->array;
	return copy;
}

static void copy_and_wait(struct side *side, struct gpu_copy_desc copy)
{
	side->ops->copy_box(side->stream, &copy);
	side->ops->wait(side->stream);
}

static void prepare_copy(struct side *side, const struct row *row, const struct work *work)
{
	struct image *image = new_image(side, row, work);
	bool is_download = row->flags & COPY_TO_HOST;
	uint64_t *words = row->flags & COPY_PAGEABLE ? side_pageable(side, work->bytes) :
						       side_pinned(side, 0, work->bytes);
	uint64_t *pinned = side_pinned(side, 0, work->bytes);
	uint64_t address =
		row->flags & ARRAY_ON_DEVICE ? side_alloc(side, work->bytes) : (uintptr_t)words;

	image->copy = whole_copy(image, address, is_download);
	if (row->flags & COPY_PAGEABLE)
		image->copy.flags = is_download ? GPU_COPY_TO_HOST : GPU_COPY_FROM_HOST;
	copy_and_wait(side, image->copy);

	/* New data, which only the timed copies can bring to the destination. */
	image->pattern = pattern_new();
	pattern_write(image->pattern, is_download ? pinned : words, work->bytes);
	if (is_download) {
		copy_and_wait(side, whole_copy(image, (uintptr_t)pinned, false));
		pattern_write(pattern_new(), pinned, work->bytes);
	} else if (row->flags & ARRAY_ON_DEVICE) {
		side_upload(side, address, words, work->bytes);
	}
}

static struct sample sample_copies(struct side *side, const struct row *row,
				   const struct work *work)
{
	const struct image *image = side->state;
	struct sample started;

	side_wake(side);
	started = stopwatch_start();
	for (uint32_t i = 0; i < work->count; i++)
		copy_and_wait(side, image->copy);
	return stopwatch_stop(started);
}

static void check_copy(struct side *side, const struct row *row, const struct work *work)
{
	const struct image *image = side->state;
	uint64_t *words = side_pinned(side, 0, work->bytes);

	if (!(row->flags & COPY_TO_HOST)) {
		pattern_write(pattern_new(), words, work->bytes);
		copy_and_wait(side, whole_copy(image, (uintptr_t)words, true));
	} else if (row->flags & ARRAY_ON_DEVICE) {
		side_download(side, words, image->copy.dst.address, work->bytes);
	} else if (row->flags & COPY_PAGEABLE) {
		words = side_pageable(side, work->bytes);
	}
	pattern_check(image->pattern, words, work->bytes);
	side->ops->destroy_array(image->array);
}

/* The image is this function of its coordinates, so filtering gives it between texels too. */
static float ramp_at(const struct image *image, size_t index, float offset)
{
	size_t x = index % image->side, y = index / image->side % image->side;
	size_t z = index / image->side / image->side;
	float last = (float)image->side - 1;

	return 1 + fminf((float)x + offset, last) + 2 * fminf((float)y + offset, last) +
	       3 * fminf((float)z + offset, (float)image->slices - 1);
}

static void blur(struct side *side, uint32_t count)
{
	const struct image *image = side->state;
	uint32_t tiles = image->side / BLUR_TILE, is_3d = image->slices > 1;

	for (uint32_t i = 0; i < count; i++)
		side->ops->launch(side->stream, LAUNCH(image->kernel, tiles * tiles * image->slices,
						       BLUR_TILE * BLUR_TILE, GPU_ARG(image->sums),
						       GPU_ARG(image->texture),
						       GPU_ARG(image->side), GPU_ARG(is_3d)));
	side->ops->wait(side->stream);
}

static void prepare_texture(struct side *side, const struct row *row, const struct work *work)
{
	struct image *image = new_image(side, row, work);
	float *values = (float *)side_pinned(side, 0, work->bytes);

	for (size_t i = 0; i < work->bytes / sizeof(float); i++)
		values[i] = ramp_at(image, i, 0);
	copy_and_wait(side, whole_copy(image, (uintptr_t)values, false));
	image->kernel = side->ops->find_kernel(LOAD_EMBEDDED(side, texture_code), "blur");
	image->texture = side->ops->create_texture(image->array);
	image->sums = side_alloc(side, work->bytes);
	blur(side, 1);
}

static struct sample sample_blurs(struct side *side, const struct row *row, const struct work *work)
{
	struct sample started;

	side_wake(side);
	started = stopwatch_start();
	blur(side, work->count);
	return stopwatch_stop(started);
}

static struct sample sample_creations(struct side *side, const struct row *row,
				      const struct work *work)
{
	struct image *image = side->state;
	struct sample started;

	side_wake(side);
	started = stopwatch_start();
	for (uint32_t i = 0; i < work->count; i++) {
		side->ops->destroy_texture(image->texture);
		image->texture = side->ops->create_texture(image->array);
	}
	return stopwatch_stop(started);
}

static void check_texture(struct side *side, const struct row *row, const struct work *work)
{
	const struct image *image = side->state;
	float *sums = (float *)side_pinned(side, 0, work->bytes);

	side->ops->fill(side->stream, image->sums, 0, work->bytes);
	blur(side, 1);
	side_download(side, sums, image->sums, work->bytes);
	/* A prime step reaches every part of a tile. */
	for (size_t i = 0; i < work->bytes / sizeof(float); i += 251) {
		float expected = 0;

		for (int sample = 0; sample < BLUR_SAMPLES; sample++)
			expected += ramp_at(image, i, (float)sample * BLUR_STEP);
		if (!(fabsf(sums[i] - expected) <= TOLERANCE * expected))
			die("wrong data: texel %zu sums to %g, but should to %g", i, sums[i],
			    expected);
	}
	side->ops->destroy_texture(image->texture);
	side->ops->destroy_array(image->array);
}

const struct row_ops array_copy_ops = { prepare_copy, check_copy, sample_copies };
const struct row_ops texture_read_ops = { prepare_texture, check_texture, sample_blurs };
const struct row_ops texture_create_ops = { prepare_texture, check_texture, sample_creations };
