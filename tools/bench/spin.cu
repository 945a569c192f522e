// SPDX-License-Identifier: MIT
/* After a change, run "make cubins" and commit the fatbin too. */

static __device__ unsigned long long timer_ns(void)
{
	unsigned long long now_ns;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
	return now_ns;
}

/* Each block lasts for @duration_ns. The first counts the launch in pinned memory, as it starts. */
extern "C" __global__ void spin(volatile unsigned long long *starts, unsigned long long duration_ns)
{
	unsigned long long start_ns = timer_ns();

	if (threadIdx.x)
		return;
	if (!blockIdx.x) {
		*starts = *starts + 1;
		__threadfence_system();
	}
	while (timer_ns() - start_ns < duration_ns)
		continue;
}
