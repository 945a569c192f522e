// SPDX-License-Identifier: MIT

/* c = a * b, for square row-major matrices. Each thread computes one element. */
extern "C" __global__ void naive(float *c, const float *a, const float *b, int size)
{
	int column = blockIdx.x * blockDim.x + threadIdx.x;
	int row = blockIdx.y * blockDim.y + threadIdx.y;
	float sum = 0;

	if (row >= size || column >= size)
		return;
	for (int k = 0; k < size; k++)
		sum += a[row * size + k] * b[k * size + column];
	c[row * size + column] = sum;
}
