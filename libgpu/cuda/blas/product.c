// SPDX-License-Identifier: MIT
/* Runs a product or a triangular solve: on a tuned kernel if one takes it, or else on simple.cu's. */
#include "cuda/blas/blas.h"
#include "cuda/blas/tuned/tuned.h"
#include "util/embed.h"
#include "util/macros.h"

#define MAX_GRID_Y 65535
/* Up to this many elements, a long k gives more to share out than D does. */
#define FEW_ELEMENTS 1024
/* The threads that it takes to keep an SM's loads in flight, and the least work that one is worth. */
#define THREADS_PER_SM 1024
#define MIN_TERMS 8
#define MAX_SPLITS 1024
/* A larger solve does most of its work in products. */
#define PANEL_ROWS 128

EMBED_FILE(simple_fatbin, "libgpu/cuda/blas/simple.fatbin");
static struct blas_image image = { simple_fatbin_start };

static struct {
	struct blas_kernel tiles, dots, solve;
} kernels[] = {
	[TYPE_F32] = { { &image, "tiles_f32" }, { &image, "dots_f32" }, { &image, "solve_f32" } },
	[TYPE_F64] = { { &image, "tiles_f64" }, { &image, "dots_f64" }, { &image, "solve_f64" } },
	[TYPE_C32] = { { &image, "tiles_c32" }, { &image, "dots_c32" }, { &image, "solve_c32" } },
	[TYPE_C64] = { { &image, "tiles_c64" }, { &image, "dots_c64" }, { &image, "solve_c64" } },
	[TYPE_I32] = { { &image, "tiles_i32" }, { &image, "dots_i32" } },
};

static cu_result launch(struct blas_queue *queue, struct blas_kernel *kernel, uint64_t blocks,
			int batches, unsigned int splits, void **args)
{
	struct cu_shape shape = { { min_u64(blocks, UINT32_MAX), min_u64(batches, MAX_GRID_Y),
				    splits },
				  { SIMPLE_THREADS, 1, 1 } };

	return queue_launch(queue, kernel, &shape, args);
}

static cu_result launch_dots(struct blas_queue *queue, struct product *p, struct dots *dots)
{
	return launch(queue, &kernels[p->sum_type].dots,
		      divide_up((uint64_t)p->m * p->n, SIMPLE_THREADS / dots->lanes), p->batches,
		      dots->is_second_pass ? 1 : dots->splits, (void *[]){ p, dots });
}

static uint32_t power_of_two_within(uint64_t limit)
{
	return 1U << (63 - __builtin_clzll(max_u64(limit, 1)));
}

static cu_result run_dots(struct blas_queue *queue, struct product *p)
{
	uint64_t elements = (uint64_t)p->m * p->n, all = elements * p->batches;
	uint64_t threads =
		min_u64(divide_up((uint64_t)queue->device->sm_count * THREADS_PER_SM, all),
			divide_up(p->k, MIN_TERMS));
	struct dots dots = { .lanes_are_adjacent =
				     elements < 32 ||
				     (p->m >= p->n ? p->a.column_stride : p->b.row_stride) == 1 };
	cu_result ret;

	/* Either way, a warp reads adjacent memory. */
	if (dots.lanes_are_adjacent)
		dots.lanes = min_u64(max_u64(threads, min_u64(p->k, 32)), SIMPLE_THREADS);
	else
		dots.lanes = min_u64(threads, SIMPLE_THREADS / 32);
	dots.lanes = power_of_two_within(dots.lanes);
	dots.splits = min_u64(threads / dots.lanes, MAX_SPLITS);
	/* A second launch must be worth its cost. */
	if (dots.splits < 4) {
		dots.splits = 1;
		return launch_dots(queue, p, &dots);
	}
	ret = queue_scratch(queue, all * dots.splits * type_bytes(p->sum_type), &dots.partial_sums);
	ret = ret ?: launch_dots(queue, p, &dots);
	dots.is_second_pass = true;
	dots.lanes_are_adjacent = true;
	dots.lanes = power_of_two_within(min_u64(dots.splits, SIMPLE_THREADS));
	return ret ?: launch_dots(queue, p, &dots);
}

/* D' = B' A'. Only for a product with nothing that tells rows from columns. */
static void transpose_product(struct product *p)
{
	struct product old = *p;

	p->a = transposed(old.b);
	p->b = transposed(old.a);
	p->c = transposed(old.c);
	p->d = transposed(old.d);
	p->a_scale = old.b_scale;
	p->b_scale = old.a_scale;
	p->m = old.n;
	p->n = old.m;
}

static cu_result run_product(struct blas_queue *queue, struct product *p)
{
	cu_result ret = CUDA_ERROR_NOT_SUPPORTED;

	if (p->d.row_stride != 1 && p->d.column_stride == 1 && !p->bias.data && !p->aux.data)
		transpose_product(p);
	if (p->k)
		ret = tuned_product(queue, p);
	if (ret != CUDA_ERROR_NOT_SUPPORTED)
		return ret;
	if (p->k &&
	    (p->m == 1 || p->n == 1 || ((int64_t)p->m * p->n <= FEW_ELEMENTS && p->k > TILE_SIDE)))
		return run_dots(queue, p);
	return launch(queue, &kernels[p->sum_type].tiles,
		      divide_up(p->m, TILE_SIDE) * divide_up(p->n, TILE_SIDE), p->batches, 1,
		      (void *[]){ p });
}

blas_status blas_multiply(struct blas_queue *queue, struct product *p)
{
	cu_result ret;

	if (!p->m || !p->n || !p->batches)
		return CUBLAS_STATUS_SUCCESS;
	if (scalar_is_zero(&p->alpha) || !p->k) {
		p->alpha = (struct scalar){ 0 };
		p->k = 0;
	}
	if (!p->d.data || (p->k && (!p->a.data || !p->b.data)) ||
	    (!p->c.data && !p->beta.address && !scalar_is_zero(&p->beta)))
		return invalid("a matrix or a vector is null");
	ret = queue_open(queue);
	if (!ret && p->d_max)
		ret = cuMemsetD32Async((uintptr_t)p->d_max, 0, 1, queue->stream);
	return status_of(queue_close(queue, ret ?: run_product(queue, p)));
}

blas_status blas_multiply_to_host(struct blas_queue *queue, struct product *p)
{
	size_t size_bytes = type_bytes(p->d.type);
	void *result = p->d.data;
	cu_address address;
	blas_status status;
	cu_result ret = queue_open(queue) ?: cuMemAllocAsync(&address, size_bytes, queue->stream);

	if (ret)
		return status_of(ret);
	p->d.data = va_to_pointer(address);
	status = blas_multiply(queue, p);
	if (!status)
		ret = cuMemcpyDtoHAsync_v2(result, address, size_bytes, queue->stream);
	cuMemFreeAsync(address, queue->stream);
	return status ?: status_of(ret ?: cuStreamSynchronize(queue->stream));
}

blas_status blas_sum_rows(struct blas_queue *queue, const struct product *like, struct matrix x,
			  int rows, int columns, struct matrix sums)
{
	struct product p = { .a = x, .d = sums, .alpha = { 1 }, .m = rows, .n = 1, .k = columns };

	if (!rows || !like->batches)
		return CUBLAS_STATUS_SUCCESS;
	if (columns && !x.data)
		return invalid("a matrix is null");
	p.batches = like->batches;
	p.sum_type = like->sum_type;
	return status_of(queue_close(queue, queue_open(queue) ?: run_dots(queue, &p)));
}

static cu_result launch_solve(struct blas_queue *queue, struct solve *s)
{
	return launch(queue, &kernels[s->b.type].solve, divide_up(s->n, SOLVE_COLUMNS), s->batches,
		      1, (void *[]){ s });
}

static struct matrix from(struct matrix x, int64_t row, int64_t column)
{
	x.data = (char *)x.data +
		 (row * x.row_stride + column * x.column_stride) * (int)type_bytes(x.type);
	return x;
}

/* Solves for the first rows, takes them out of the rest, and leaves that rest in @s. */
static cu_result solve_panel(struct blas_queue *queue, struct solve *s)
{
	int rows = s->m - PANEL_ROWS, top = s->is_upper ? rows : 0;
	int rest = s->is_upper ? 0 : PANEL_ROWS;
	struct solve panel = *s;
	struct product update = {
		.a = from(s->a, rest, top),
		.b = from(s->b, top, 0),
		.c = from(s->b, rest, 0),
		.d = from(s->b, rest, 0),
		.alpha = { -1 },
		.beta = s->alpha,
		.m = rows,
		.n = s->n,
		.k = PANEL_ROWS,
		.batches = s->batches,
		.sum_type = s->b.type,
	};

	panel.a = from(s->a, top, top);
	panel.b = update.b;
	panel.m = PANEL_ROWS;
	s->a = from(s->a, rest, rest);
	s->b = update.d;
	s->m = rows;
	s->alpha = (struct scalar){ 1 };
	return launch_solve(queue, &panel) ?: run_product(queue, &update);
}

blas_status blas_solve(struct blas_queue *queue, struct solve *s)
{
	/* A zero alpha must leave A unread, which only the kernel of the whole solve sees to. */
	bool has_panels = !s->b.is_indirect && !s->alpha.address && !scalar_is_zero(&s->alpha);
	cu_result ret;

	if (!s->m || !s->n || !s->batches)
		return CUBLAS_STATUS_SUCCESS;
	if (!s->b.data || (!s->a.data && !scalar_is_zero(&s->alpha)))
		return invalid("a matrix is null");
	ret = queue_open(queue);
	while (!ret && has_panels && s->m > PANEL_ROWS)
		ret = solve_panel(queue, s);
	return status_of(queue_close(queue, ret ?: launch_solve(queue, s)));
}
