// SPDX-License-Identifier: MIT
/* After a change, run "make cubins" and commit the fatbin too. */
#include "workloads.h"

#define HALF (GEMM_TILE / 2)

static __device__ float4 &four(float &first)
{
	return reinterpret_cast<float4 &>(first);
}

/*
 * c = a * b, row-major: a is side x depth, and b is depth x side. A block computes one tile of c,
 * and a thread four patches of 4 x 4 in it. The next slices load while the present ones multiply.
 */
extern "C" __global__ void __launch_bounds__(GEMM_THREADS, 2)
	gemm(float *c, float *a, float *b, unsigned int side, unsigned int depth)
{
	/* a's slice is transposed; its padding spreads those stores over the banks. */
	__shared__ __align__(16) float a_slice[2][GEMM_TILE_DEPTH][GEMM_TILE + 4];
	__shared__ __align__(16) float b_slice[2][GEMM_TILE_DEPTH][GEMM_TILE];
	unsigned int top = blockIdx.x / (side / GEMM_TILE) * GEMM_TILE;
	unsigned int left = blockIdx.x % (side / GEMM_TILE) * GEMM_TILE;
	unsigned int a_row = threadIdx.x / 2, a_column = threadIdx.x % 2 * 4;
	unsigned int b_row = threadIdx.x / 32, b_column = threadIdx.x % 32 * 4;
	unsigned int y = threadIdx.x / 16 * 4, x = threadIdx.x % 16 * 4;
	unsigned int a_index = (top + a_row) * depth + a_column;
	unsigned int b_index = b_row * side + left + b_column;
	float sums[8][8] = {};
	float4 a_next = four(a[a_index]), b_next = four(b[b_index]);

	for (unsigned int k = GEMM_TILE_DEPTH, now = 0; k <= depth;
	     k += GEMM_TILE_DEPTH, now ^= 1) {
		a_slice[now][a_column][a_row] = a_next.x;
		a_slice[now][a_column + 1][a_row] = a_next.y;
		a_slice[now][a_column + 2][a_row] = a_next.z;
		a_slice[now][a_column + 3][a_row] = a_next.w;
		four(b_slice[now][b_row][b_column]) = b_next;
		__syncthreads();
		if (k < depth) {
			a_next = four(a[a_index + k]);
			b_next = four(b[b_index + k * side]);
		}
#pragma unroll
		for (int step = 0; step < GEMM_TILE_DEPTH; step++) {
			__align__(16) float rows[8], columns[8];

			four(rows[0]) = four(a_slice[now][step][y]);
			four(rows[4]) = four(a_slice[now][step][y + HALF]);
			four(columns[0]) = four(b_slice[now][step][x]);
			four(columns[4]) = four(b_slice[now][step][x + HALF]);
#pragma unroll
			for (int i = 0; i < 64; i++)
				sums[i / 8][i % 8] += rows[i / 8] * columns[i % 8];
		}
	}
#pragma unroll
	for (int i = 0; i < 8; i++) {
		float *row = c + (top + y + i / 4 * HALF + i % 4) * side + left + x;

		four(row[0]) = { sums[i][0], sums[i][1], sums[i][2], sums[i][3] };
		four(row[HALF]) = { sums[i][4], sums[i][5], sums[i][6], sums[i][7] };
	}
}
