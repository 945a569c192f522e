// SPDX-License-Identifier: MIT
/* gpu-bench-runtime: times one Runtime API program under libgpu's libraries and NVIDIA's. */
#include <dlfcn.h>
#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern "C" {
#include "bench/common/spawn.h"
#include "bench/common/timing.h"
#include "common/cli.h"
}

#define ROUNDS 5
#define LAUNCHES 10000
#define CHILD_OPTION "--child"
#define CHILD_LIMIT_S 60

enum {
	FIRST_KERNEL,
	LAUNCH_STREAM,
	LAUNCH_DEFAULT,
	ROWS
};
static const char *const row_names[ROWS] = { "first_kernel (ms)", "launch_stream (us)",
					     "launch_default (us)" };

struct report {
	bool is_libgpu;
	double figures[ROWS];
};

static __global__ void increment(int *word)
{
	++*word;
}

static void require(bool condition, const char *problem)
{
	if (!condition)
		exit(cli_fail("%s", problem));
}

static void check(cudaError_t error)
{
	require(!error, cudaGetErrorString(error));
}

static double now_ms(void)
{
	return now_ns() / 1e6;
}

static bool is_libgpu(void)
{
	return dlsym(RTLD_DEFAULT, "gpu_version");
}

static double time_launches_us(int *word, cudaStream_t stream, int count)
{
	double start_ms, end_ms;
	int sum;

	check(cudaMemsetAsync(word, 0, sizeof(*word), stream));
	check(cudaStreamSynchronize(stream));
	start_ms = now_ms();
	for (int i = 0; i < count; i++)
		increment<<<1, 1, 0, stream>>>(word);
	check(cudaStreamSynchronize(stream));
	end_ms = now_ms();
	check(cudaMemcpy(&sum, word, sizeof(sum), cudaMemcpyDeviceToHost));
	require(sum == count, "a launch was lost, or two overlapped");
	return (end_ms - start_ms) * 1e3 / count;
}

static int run_child(void)
{
	const char *backend = getenv("LIBGPU_BACKEND");
	int count = backend && !strcmp(backend, "model") ? LAUNCHES / 100 : LAUNCHES, *word;
	struct report report = { is_libgpu() };
	cudaStream_t streams[ROWS] = {};

	alarm(CHILD_LIMIT_S);
	check(cudaMalloc(&word, sizeof(*word)));
	increment<<<1, 1>>>(word);
	check(cudaGetLastError());
	check(cudaDeviceSynchronize());
	report.figures[FIRST_KERNEL] = now_ms();

	check(cudaStreamCreateWithFlags(&streams[LAUNCH_STREAM], cudaStreamNonBlocking));
	for (int row : { LAUNCH_STREAM, LAUNCH_DEFAULT }) {
		time_launches_us(word, streams[row], count / 4);
		report.figures[row] = time_launches_us(word, streams[row], count);
	}
	return report_to_parent(&report, sizeof(report));
}

static struct report measure(const char *program, const char *library_path)
{
	const char *const argv[] = { program, CHILD_OPTION, NULL };
	struct report report;
	uint64_t started_ns;

	setenv("LD_LIBRARY_PATH", library_path ?: "", 1);
	require(!spawn_self(argv, &report, sizeof(report), &started_ns), "a round failed");
	require(report.is_libgpu == !library_path, "that path does not give NVIDIA's libraries");
	report.figures[FIRST_KERNEL] -= started_ns / 1e6;
	return report;
}

static double median_of(const struct report *reports, int row)
{
	double figures[ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		figures[round] = reports[round].figures[row];
	return median(figures, ROUNDS);
}

int main(int argc, char **argv)
{
	struct report ours[ROUNDS], theirs[ROUNDS];
	const char *nvidia_path = argv[1];
	cudaDeviceProp device;

	if (argc == 2 && !strcmp(argv[1], CHILD_OPTION))
		return run_child();
	require(argc < 2 || (argc == 2 && argv[1][0] != '-'),
		"usage: gpu-bench-runtime [LD_LIBRARY_PATH for NVIDIA's libcudart and libcuda]");
	require(is_libgpu(), "unset LD_LIBRARY_PATH, and give it as the argument instead");
	/* Holding the device keeps the card initialised for both sides. */
	check(cudaFree(NULL));
	check(cudaGetDeviceProperties(&device, 0));
	for (int round = 0; round < ROUNDS; round++) {
		ours[round] = measure(argv[0], NULL);
		if (nvidia_path)
			theirs[round] = measure(argv[0], nvidia_path);
	}
	printf("%s, median of %d processes\n", device.name, ROUNDS);
	for (int row = 0; row < ROWS; row++) {
		printf("%-20s libgpu %8.3f", row_names[row], median_of(ours, row));
		if (nvidia_path)
			printf("  CUDA %8.3f  %.1f times", median_of(theirs, row),
			       median_of(theirs, row) / median_of(ours, row));
		printf("\n");
	}
	return 0;
}
