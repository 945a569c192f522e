// SPDX-License-Identifier: MIT
/* Every kernel takes the same parameters, so that the tests need not read them from the cubin. */
#define KERNEL(name)                                                                  \
	extern "C" __global__ void name(unsigned int *out, volatile unsigned int *in, \
					unsigned int n)

#define LOCAL_WORDS 64

__constant__ unsigned int constant_word;

static __device__ unsigned int block_number(void)
{
	return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

static __device__ unsigned int thread_number(void)
{
	return ((block_number() * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) *
		       blockDim.x +
	       threadIdx.x;
}

KERNEL(number)
{
	out[thread_number()] = n + thread_number();
}

KERNEL(move)
{
	*out = *(unsigned int *)in;
}

KERNEL(store_and_fence)
{
	*out = n;
	__threadfence_system();
}

KERNEL(read_constant)
{
	*out = constant_word;
}

KERNEL(note_sm)
{
	unsigned int sm;

	asm("mov.u32 %0, %%smid;" : "=r"(sm));
	out[block_number()] = sm;
}

/* Counts its blocks in *out, then spins until *in is n. */
KERNEL(await)
{
	if (!threadIdx.x)
		atomicAdd(out, 1);
	while (*in != n)
		;
}

/* Counts its blocks in *out, then spins until *in is above its block's number. */
KERNEL(await_turn)
{
	if (threadIdx.x)
		return;
	atomicAdd(out, 1);
	while (*in <= blockIdx.x)
		;
}

/* Spins until *in is not zero, or for n seconds. */
KERNEL(await_by_clock)
{
	const long long end = clock64() + n * 1000000000ll;

	while (!*in && clock64() < end)
		;
	*out = 1;
}

/* Likewise, for n passes. */
KERNEL(await_by_count)
{
#pragma unroll 1
	for (unsigned int i = 0; i < n && !*in; i++)
		;
	*out = 1;
}

KERNEL(doze)
{
	while (*in != n)
		__nanosleep(1000);
	*out = n;
}

/* Keeps words in local memory until *in is n, then adds them up. */
KERNEL(local_sum)
{
	volatile unsigned int words[LOCAL_WORDS];
	unsigned int sum = 0;

#pragma unroll 1
	for (unsigned int i = 0; i < LOCAL_WORDS; i++)
		words[i] = thread_number() + i;
	out[thread_number()] = 0;
	while (*in != n)
		;
#pragma unroll 1
	for (unsigned int i = 0; i < LOCAL_WORDS; i++)
		sum += words[i];
	out[thread_number()] = sum;
}

KERNEL(through_shared)
{
	extern __shared__ volatile unsigned int shared[];

	shared[n] = n;
	*out = shared[n];
}

/* Reads the block number of the cluster's next block, of n, from that one's shared memory. */
KERNEL(ask_neighbour)
{
	__shared__ unsigned int own;

	own = block_number();
	__cluster_barrier_arrive();
	__cluster_barrier_wait();
	out[own] = *(unsigned int *)__cluster_map_shared_rank(
		&own, (__clusterRelativeBlockRank() + 1) % n);
	__cluster_barrier_arrive();
	__cluster_barrier_wait();
}

/* The first *out blocks wait at a barrier for n, whose counter is *in. */
KERNEL(grid_barrier)
{
	if (!threadIdx.x && blockIdx.x < *out) {
		atomicAdd((unsigned int *)in, 1);
		while (*in < n)
			;
	}
	__syncthreads();
}

KERNEL(peek)
{
	*out = *in;
}

KERNEL(sum)
{
	unsigned int total = 0;

#pragma unroll 1
	for (unsigned int i = 0; i < n; i++)
		total += ((unsigned int *)in)[i + threadIdx.x];
	out[thread_number()] = total + block_number();
}

/* These take x for their input, and a handle for n. */
KERNEL(sample)
{
	*out = tex2D<unsigned int>(n, (int)(size_t)in, 1);
}

KERNEL(increment_surface)
{
	int x = (size_t)in;

	surf2Dwrite(surf2Dread<unsigned int>(n, x, 1) + 1, n, x, 1);
}

/* Prefetches through the tensor map at its input, after a fence unless n is zero. */
KERNEL(use_map)
{
	if (n)
		asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(in));
	asm volatile("cp.async.bulk.prefetch.tensor.1d.L2.global [%0, {0}];" ::"l"(in));
}

static __device__ void pre_exit(void)
{
	asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
}

static __device__ void wait_on_latch(void)
{
	asm volatile("griddepcontrol.wait;" ::: "memory");
}

/* The first n threads pre-exit. All count themselves in *out, and spin until *in is set. */
KERNEL(pre_exit_below)
{
	if (thread_number() < n)
		pre_exit();
	atomicAdd(out, 1);
	while (!*in)
		;
}

/* Likewise for thread n alone. The others end. */
KERNEL(pre_exit_in_one)
{
	if (thread_number() != n)
		return;
	pre_exit();
	atomicAdd(out, 1);
	while (!*in)
		;
}

/*
 * Thread 0 counts its block in out[0], waits, counts it in out[2], and adds to out[4] how much *in
 * has grown. Meanwhile the second warp polls shared memory, and the others are at a barrier.
 */
KERNEL(count_around_wait)
{
	__shared__ volatile unsigned int has_waited;

	has_waited = 0;
	__syncthreads();
	if (!threadIdx.x) {
		unsigned int before = *(unsigned int *)in;

		atomicAdd(out, 1);
		wait_on_latch();
		atomicAdd(out + 4, *(unsigned int *)in - before);
		atomicAdd(out + 2, 1);
		has_waited = 1;
	} else if (threadIdx.x / warpSize == 1) {
		while (!has_waited)
			;
	}
	__syncthreads();
}

KERNEL(peek_and_wait)
{
	*out = *in;
	wait_on_latch();
}
