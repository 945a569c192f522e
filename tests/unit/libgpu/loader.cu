// SPDX-License-Identifier: MIT
/* One use of each feature that the cubin parser reads. */

struct large {
	char bytes[9000];
};

__device__ int words[100];
__device__ int *fourth_word = &words[3];
__constant__ int factors[4] = { 2, 3, 5, 7 };

static __device__ __noinline__ int fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) * words[n] + fibonacci(n - 2);
}

extern "C" __global__ void nothing(void)
{
}

extern "C" __global__ void __launch_bounds__(128, 1, 4) mixed(int *out, char index, double scale)
{
	__shared__ int shared[100];

	shared[threadIdx.x % 100] = factors[index] + *fourth_word;
	__syncthreads();
	*out = shared[index] / scale;
}

extern "C" __global__ void long_list(const __grid_constant__ struct large large, int *out)
{
	*out = large.bytes[*out];
}

extern "C" __global__ void recursive(int *out)
{
	*out = fibonacci(*out);
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) clustered(void)
{
}
