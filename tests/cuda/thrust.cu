// SPDX-License-Identifier: MIT
/*
 * Thrust, under NVIDIA's libraries or ours. Its merge sort chooses its host code by the kernels' PTX
 * version, and uses programmatic dependent launch.
 */
#include <algorithm>
#include <unistd.h>
#include <vector>

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include "cuda/suite.h"

/* More than one block's share, so that the merging kernels run. */
#define KEYS 20000

struct by_scrambled_bits {
	__host__ __device__ bool operator()(unsigned int a, unsigned int b) const
	{
		return (a ^ 0x55555555) > (b ^ 0x55555555);
	}
};

static void sort_with_a_comparator(void **state)
{
	std::vector<unsigned int> keys(KEYS), sorted(KEYS);
	const size_t size_bytes = KEYS * sizeof(keys[0]);
	unsigned int *on_device = NULL;

	for (unsigned int i = 0; i < KEYS; i++)
		keys[i] = i * 2654435761u;
	assert_int_equal(cudaMalloc(&on_device, size_bytes), cudaSuccess);
	assert_int_equal(cudaMemcpy(on_device, keys.data(), size_bytes, cudaMemcpyDefault),
			 cudaSuccess);
	thrust::sort(thrust::device, on_device, on_device + KEYS, by_scrambled_bits());
	assert_int_equal(cudaMemcpy(sorted.data(), on_device, size_bytes, cudaMemcpyDefault),
			 cudaSuccess);
	assert_int_equal(cudaFree(on_device), cudaSuccess);
	std::sort(keys.begin(), keys.end(), by_scrambled_bits());
	assert_true(sorted == keys);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(sort_with_a_comparator) };

	suite_init(argv[1]);
	alarm(WATCHDOG_S);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
