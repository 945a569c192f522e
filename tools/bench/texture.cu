// SPDX-License-Identifier: MIT
/* After a change, run "make cubins" and commit the fatbin too. */
#include <stdint.h>

#include "workloads.h"

/* Each block is a tile of one slice. A thread sums filtered samples along a diagonal. */
extern "C" __global__ void blur(float *sums, cudaTextureObject_t texture, uint32_t side,
				uint32_t is_3d)
{
	uint32_t tiles = side / BLUR_TILE, z = blockIdx.x / tiles / tiles;
	uint32_t x = blockIdx.x % tiles * BLUR_TILE + threadIdx.x % BLUR_TILE;
	uint32_t y = blockIdx.x / tiles % tiles * BLUR_TILE + threadIdx.x / BLUR_TILE;
	float sum = 0;

#pragma unroll 8
	for (int i = 0; i < BLUR_SAMPLES; i++) {
		float offset = 0.5f + i * BLUR_STEP;

		sum += is_3d ? tex3D<float>(texture, x + offset, y + offset, z + offset) :
			       tex2D<float>(texture, x + offset, y + offset);
	}
	sums[(z * side + y) * side + x] = sum;
}
