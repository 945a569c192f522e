// SPDX-License-Identifier: MIT
/* gpu-bench-model: times a naive matrix product on the model, and as scalar C. */
#include <gpu.h>
#include <stdio.h>

#include "bench/common/timing.h"
#include "common/cli.h"

#define SIZE 512
#define BLOCK_SIDE 16
#define ROUNDS 5
#define TIMEOUT_NS (600 * NSEC_PER_SEC)
/* Products of whole numbers below this sum exactly, so both sides give the same bits. */
#define VALUE_LIMIT 100

struct job {
	struct gpu_kernel *kernel;
	struct gpu_stream *stream;
	uint64_t a, b, c;
};

static float a[SIZE * SIZE], b[SIZE * SIZE], expected[SIZE * SIZE], result[SIZE * SIZE];

/* The loops of naive.cu. */
static struct sample multiply_in_c(void)
{
	struct sample start = stopwatch_start();

	for (int row = 0; row < SIZE; row++) {
		for (int column = 0; column < SIZE; column++) {
			float sum = 0;

			for (int k = 0; k < SIZE; k++)
				sum += a[row * SIZE + k] * b[k * SIZE + column];
			expected[row * SIZE + column] = sum;
		}
	}
	return stopwatch_stop(start);
}

static int multiply_on_model(const struct job *job, struct sample *sample_out)
{
	const int size = SIZE;
	const struct gpu_arg args[] = { GPU_ARG(job->c), GPU_ARG(job->a), GPU_ARG(job->b),
					GPU_ARG(size) };
	const struct gpu_launch_desc desc = {
		.size = sizeof(desc),
		.grid = { SIZE / BLOCK_SIDE, SIZE / BLOCK_SIDE, 1 },
		.block = { BLOCK_SIDE, BLOCK_SIDE, 1 },
		.arg_count = ARRAY_SIZE(args),
		.args = args,
	};
	struct sample start = stopwatch_start();

	if (gpu_launch(job->stream, job->kernel, &desc) || gpu_stream_wait(job->stream, TIMEOUT_NS))
		return cli_fail("%s", gpu_last_error());
	*sample_out = stopwatch_stop(start);
	if (gpu_copy_to_host(job->stream, result, job->c, sizeof(result)) ||
	    gpu_stream_wait(job->stream, TIMEOUT_NS))
		return cli_fail("%s", gpu_last_error());
	for (size_t i = 0; i < ARRAY_SIZE(result); i++)
		if (result[i] != expected[i])
			return cli_fail("element %zu is %g, not %g", i, result[i], expected[i]);
	return 0;
}

/* Closing the device releases all that this creates. */
static int prepare(struct gpu_device *device, const char *path, struct job *job)
{
	struct gpu_module *module;

	for (size_t i = 0; i < ARRAY_SIZE(a); i++) {
		a[i] = (float)(lrand48() % VALUE_LIMIT);
		b[i] = (float)(lrand48() % VALUE_LIMIT);
	}
	if (gpu_module_load_file(device, path, 0, &module) ||
	    gpu_module_find_kernel(module, "naive", &job->kernel) ||
	    gpu_stream_create(device, NULL, &job->stream) ||
	    gpu_memory_alloc(device, sizeof(a), 0, &job->a) ||
	    gpu_memory_alloc(device, sizeof(b), 0, &job->b) ||
	    gpu_memory_alloc(device, sizeof(result), 0, &job->c) ||
	    gpu_copy_from_host(job->stream, job->a, a, sizeof(a)) ||
	    gpu_copy_from_host(job->stream, job->b, b, sizeof(b)) ||
	    gpu_stream_wait(job->stream, TIMEOUT_NS))
		return cli_fail("%s", gpu_last_error());
	return 0;
}

/* Returns the round whose wall time is the median. */
static struct sample print_median(const char *side, const struct sample rounds[ROUNDS])
{
	const struct sample *middle = rounds;
	double wall_ns[ROUNDS], median_ns;

	for (size_t i = 0; i < ROUNDS; i++)
		wall_ns[i] = (double)rounds[i].amount;
	median_ns = median(wall_ns, ROUNDS);
	while ((double)middle->amount != median_ns)
		middle++;
	printf("%-8s  wall %.3f s (%.3f to %.3f), CPU %.3f s\n", side, median_ns / 1e9,
	       wall_ns[0] / 1e9, wall_ns[ROUNDS - 1] / 1e9, (double)middle->cpu_ns / 1e9);
	return *middle;
}

static double ratio(uint64_t dividend, uint64_t divisor)
{
	return (double)dividend / (double)divisor;
}

static int compare_sides(const struct job *job)
{
	struct sample c_rounds[ROUNDS], model_rounds[ROUNDS], in_c, on_model;

	for (size_t i = 0; i < ROUNDS; i++) {
		cli_progress("round %zu of %d", i + 1, ROUNDS);
		c_rounds[i] = multiply_in_c();
		if (multiply_on_model(job, &model_rounds[i]))
			return EXIT_FAILURE;
	}
	cli_end_progress();
	in_c = print_median("scalar C", c_rounds);
	on_model = print_median("model", model_rounds);
	printf("The model takes %.1f times the wall time and %.1f times the CPU time, on %.1f cores.\n",
	       ratio(on_model.amount, in_c.amount), ratio(on_model.cpu_ns, in_c.cpu_ns),
	       ratio(on_model.cpu_ns, on_model.amount));
	return cli_flush_stdout();
}

static int print_help(void)
{
	printf("Usage: gpu-bench-model CUBIN\n"
	       "Time a naive %d x %d matrix product on the model and in scalar C: the median and\n"
	       "range of %d rounds. \"make bench-model\" compiles the cubin and runs this.\n",
	       SIZE, SIZE, ROUNDS);
	return cli_flush_stdout();
}

int main(int argc, char **argv)
{
	struct gpu_device *device;
	struct job job = { 0 };
	int status;

	if (argc != 2)
		return cli_fail_usage("name the cubin of naive.cu; try --help");
	if (argv[1][0] == '-')
		return cli_answer_option(argv[1], "gpu-bench-model", print_help);
	setenv("LIBGPU_BACKEND", "model", 1);
	if (gpu_device_open(0, 0, &device))
		return cli_fail("%s", gpu_last_error());
	status = prepare(device, argv[1], &job);
	if (!status)
		status = compare_sides(&job);
	gpu_device_close(device);
	return status;
}
