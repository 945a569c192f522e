// SPDX-License-Identifier: MIT
/* Built with --default-stream per-thread and -rdc, and linked with far.cu into a shared object. */
#include "runtime.h"

extern __device__ int far_step;
__device__ int far_add(int value);

static __global__ void add_step(int *word)
{
	*word = far_add(*word);
}

extern "C" int work_in_per_thread_stream(int *word)
{
	int step = 0, result = 0;
	void *args[] = { &word };

	OK(cudaMemset(word, 0, sizeof(*word)));
	OK(cudaMemsetAsync(word, 2, 1));
	OK(cudaMemcpyFromSymbol(&step, far_step, sizeof(step)));
	step += 0x100;
	OK(cudaMemcpyToSymbol(far_step, &step, sizeof(step)));
	add_step<<<1, 1>>>(word);
	OK(cudaLaunchKernel((void *)add_step, 1, 1, args, 0, NULL));
	OK(cudaStreamSynchronize(NULL));
	OK(cudaMemcpy(&result, word, sizeof(result), cudaMemcpyDeviceToHost));
	return result;
}
