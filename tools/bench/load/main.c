// SPDX-License-Identifier: MIT
/* gpu-bench-load: times the loading of modules, in libgpu and in CUDA. */
#include <stdio.h>
#include <string.h>

#include "bench/common/library.h"
#include "bench/common/timing.h"

#define ROUNDS 21

struct job {
	const char *path;
	struct gpu_module *named; /* keeps the kernels' names */
	uint32_t kernel_count;
};

static const char *kernel_name(const struct job *job, uint32_t index)
{
	struct gpu_kernel *kernel;
	const char *name = "";

	if (!gpu_module_get_kernel(job->named, index, &kernel))
		gpu_kernel_get_name(kernel, &name);
	return name;
}

static double time_round_ms(const struct job *job, const struct library_ops *ops)
{
	uint64_t start_ns = now_ns(), elapsed_ns;
	void *module = ops->load_module_file(job->path);

	for (uint32_t i = 0; i < job->kernel_count; i++)
		ops->find_kernel(module, kernel_name(job, i));
	elapsed_ns = now_ns() - start_ns;
	ops->unload_module(module);
	return (double)elapsed_ns / 1e6;
}

static void print_median(const struct job *job, const struct library_ops *ops)
{
	double ms[ROUNDS], median_ms;

	for (size_t i = 0; i < ROUNDS; i++) {
		cli_progress("%s: round %zu of %d", ops->title, i + 1, ROUNDS);
		ms[i] = time_round_ms(job, ops);
	}
	cli_end_progress();
	median_ms = median(ms, ROUNDS);
	printf("  %-6s %9.3f ms (%.3f to %.3f)\n", ops->title, median_ms, ms[0], ms[ROUNDS - 1]);
}

static void time_file(const char *path, bool with_cuda)
{
	struct job job = { .path = path, .named = libgpu_ops.load_module_file(path) };

	if (gpu_module_kernel_count(job.named, &job.kernel_count))
		die("%s", gpu_last_error());
	printf("%s: %u kernels\n", path, job.kernel_count);
	print_median(&job, &libgpu_ops);
	if (with_cuda)
		print_median(&job, &cuda_ops);
	libgpu_ops.unload_module(job.named);
}

static int print_help(void)
{
	printf("Usage: gpu-bench-load FILE...\n"
	       "Time loading each cubin or fatbin on device 0 and finding all its kernels: the\n"
	       "median and range of %d rounds. On NVIDIA's module it times CUDA too.\n",
	       ROUNDS);
	return cli_flush_stdout();
}

int main(int argc, char **argv)
{
	struct target target = { .cuda_library = DEFAULT_CUDA_LIBRARY };
	struct identity identity;
	bool with_cuda;

	if (argc < 2)
		return cli_fail_usage("name a cubin or a fatbin; try --help");
	if (argv[1][0] == '-')
		return cli_answer_option(argv[1], "gpu-bench-load", print_help);

	open_libgpu(&target, &identity);
	with_cuda = !strcmp(identity.backend, "nvrm") && open_cuda(&target);
	printf("%s, through %s%s\n", identity.device, identity.backend,
	       with_cuda ? "" : "; CUDA is not available");
	for (int i = 1; i < argc; i++)
		time_file(argv[i], with_cuda);
	libgpu_ops.close();
	return cli_flush_stdout();
}
