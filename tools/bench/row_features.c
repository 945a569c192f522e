// SPDX-License-Identifier: MIT
/* Launches that need more than a plain one does, and code that comes as PTX. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/steps.h"
#include "bench/workloads.h"

#define PTX_IS_NEW STEP_OWN_FLAG(0)
#define HALF_BYTES 2

EMBED_FILE(features_code, "tools/bench/features.fatbin");

/* The kernel of kernel.cu. The comment decides whether a cache has it. */
#define ADD_PTX                                                                     \
	"// %" PRIu64 "\n.version 7.0\n.target sm_80\n.address_size 64\n"           \
	".entry add(.param .u64 sum, .param .u32 amount, .param .u32 is_first) {\n" \
	".reg .u64 address; .reg .u32 old, more;\n"                                 \
	"ld.param.u64 address, [sum]; ld.param.u32 more, [amount];\n"               \
	"ld.u32 old, [address]; add.u32 old, old, more; st.u32 [address], old;\n}\n"

/* A row has one kernel. */
static void *kernel_named(struct side *side, const char *name)
{
	struct scene *scene = side->state;

	if (!side->features)
		side->features = LOAD_EMBEDDED(side, features_code);
	if (!scene->kernel)
		scene->kernel = side->ops->find_kernel(side->features, name);
	return scene->kernel;
}

/* The rest are the GPU_ARG()s after the sum. */
#define FEATURE_LAUNCH(side, name, ...) \
	LAUNCH(kernel_named(side, name), 1, 1, GPU_ARG((side)->streams[0].sum), ##__VA_ARGS__)
#define AMOUNT(side) GPU_ARG((side)->streams[0].amount)

static void add(struct side *side, const struct launch *launch)
{
	side->ops->launch(side->stream, launch);
	stream_expect(&side->streams[0], 1);
}

DEFINE_STEP(with_arguments)
{
	const struct scene *scene = side->state;
	uint32_t index = scene->serial % AMOUNTS;
	static struct amounts list;

	list.values[index] = side->streams[0].amount;
	add(side, FEATURE_LAUNCH(side, "add_argument", GPU_ARG(index), GPU_ARG(list)));
	list.values[index] = 0;
}

DEFINE_STEP(with_constant)
{
	const struct launch *launch = FEATURE_LAUNCH(side, "add_constant");
	const struct scene *scene = side->state;

	side->ops->copy_to_device(side->stream,
				  side->ops->find_variable(side->features, "constant_amount"),
				  &scene->serial, sizeof(scene->serial));
	side->ops->launch(side->stream, launch);
	side->streams[0].expected_sum += scene->serial;
}

DEFINE_STEP(with_stack)
{
	add(side, FEATURE_LAUNCH(side, "add_by_stack", AMOUNT(side)));
}

DEFINE_STEP(with_heap)
{
	add(side, FEATURE_LAUNCH(side, "add_by_heap", AMOUNT(side)));
}

DEFINE_STEP(in_cluster)
{
	struct launch *launch = FEATURE_LAUNCH(side, "add_in_cluster", AMOUNT(side));

	launch->blocks = launch->cluster_blocks = CLUSTER_BLOCKS;
	add(side, launch);
}

DEFINE_STEP(dependent)
{
	struct launch *launch = FEATURE_LAUNCH(side, "add_dependent", AMOUNT(side));

	launch->may_start_early = true;
	add(side, launch);
}

DEFINE_STEP(print)
{
	add(side, FEATURE_LAUNCH(side, "add_and_print", AMOUNT(side)));
	side->ops->wait(side->stream);
}

/* Standard output goes to a file meanwhile, which must then have each launch's sum. */
static struct sample sample_prints(struct side *side, const struct row *row,
				   const struct work *work)
{
	FILE *file = fdopen(memfd_create("printed", MFD_CLOEXEC), "r");
	const struct stream *stream = &side->streams[0];
	int usual_output = dup(STDOUT_FILENO);
	struct sample sample;

	if (!file || usual_output < 0 || dup2(fileno(file), STDOUT_FILENO) < 0)
		die("cannot redirect standard output: %s", strerror(errno));
	sample = steps_sample(side, row, work);
	fflush(stdout);
	dup2(usual_output, STDOUT_FILENO);
	close(usual_output);

	fseek(file, 0, SEEK_SET);
	for (uint32_t left = work->count; left--;) {
		char line[TEXT_BYTES], expected[TEXT_BYTES];

		snprintf(expected, sizeof(expected), SUM_FORMAT,
			 stream->expected_sum - left * stream->amount);
		expect(fgets(line, sizeof(line), file) && !strcmp(line, expected),
		       "a printed line");
	}
	fclose(file);
	return sample;
}

/* The array's one texel has the amount's bits. */
static void prepare_surface(struct side *side, const struct row *row, const struct work *work)
{
	struct gpu_copy_desc copy = { sizeof(copy),
				      GPU_COPY_FROM_HOST,
				      .src = { (uintptr_t)&side->streams[0].amount, sizeof(float) },
				      sizeof(float),
				      1,
				      1 };
	struct scene *scene = steps_start(side, row, work);

	copy.dst_array.array = scene->array = side->ops->create_array(1, 0);
	side->ops->copy_box(side->stream, &copy);
	row->ops->sample(side, row, work);
}

static void finish_surface(struct side *side, const struct row *row, const struct work *work)
{
	const struct scene *scene = side->state;

	side->ops->destroy_array(scene->array);
	steps_finish(side, row, work);
}

DEFINE_STEP(use_new_surface)
{
	const struct scene *scene = side->state;
	uint64_t surface = side->ops->create_surface(scene->array);

	add(side, FEATURE_LAUNCH(side, "add_texel", GPU_ARG(surface)));
	side->ops->wait(side->stream);
	side->ops->destroy_surface(surface);
}

struct tensor_map {
	_Alignas(GPU_TENSOR_MAP_BYTES) char bytes[GPU_TENSOR_MAP_BYTES];
};

/* Each word of the matrix is the amount. */
static void prepare_matrix(struct side *side, const struct row *row, const struct work *work)
{
	uint64_t rows = square_side(work), row_bytes = rows * sizeof(float);
	struct scene *scene = steps_start(side, row, work);

	scene->matrix = (struct gpu_tensor_desc){
		sizeof(scene->matrix),
		.address = side_alloc(side, work->bytes),
		.type = GPU_TENSOR_F16,
		.rank = 2,
		.extent = { row_bytes / HALF_BYTES, rows },
		.stride_bytes = { HALF_BYTES, row_bytes },
		.box = { TILE_HALVES, TILE_HALVES },
		.step = { 1, 1 },
	};
	side->ops->fill(side->stream, scene->matrix.address, side->streams[0].amount, work->bytes);
	row->ops->sample(side, row, work);
}

DEFINE_STEP(new_map)
{
	const struct scene *scene = side->state;
	struct tensor_map map;

	side->ops->encode_map(&scene->matrix, &map);
}

DEFINE_STEP(use_new_map)
{
	const struct scene *scene = side->state;
	struct tensor_map map;

	side->ops->encode_map(&scene->matrix, &map);
	add(side, FEATURE_LAUNCH(side, "add_tile", GPU_ARG(map)));
}

DEFINE_STEP(use_ptx)
{
	char text[sizeof(ADD_PTX) + TEXT_BYTES];

	snprintf(text, sizeof(text), ADD_PTX, row->flags & PTX_IS_NEW ? now_ns() : 0);
	steps_use_module(side, side->ops->load_module(text, strlen(text)));
}

static const struct row_ops print_ops = { steps_prepare, steps_finish, sample_prints, print };
static const struct row_ops surface_ops = { prepare_surface, finish_surface, steps_sample,
					    use_new_surface };
#define MAPS(step) (&(const struct row_ops){ prepare_matrix, steps_finish, steps_sample, step })

/* clang-format off */
const struct row feature_rows[] = {
	EVERYDAY("first_printf", "a process's first printf(): load its module, launch and wait",
		 &print_ops, { 1, 1 }, .flags = ROW_FIRST_USE),
	EVERYDAY("launch_printf", "a launch that prints a line, and a wait", &print_ops, { 5, 24 }),
	EVERYDAY("launch_heap", "launches that call malloc() and free(), each",
		 STEPS(with_heap), { 5, 100 }),
	EVERYDAY("launch_stack", "launches that need local memory, each",
		 STEPS(with_stack), { 7, 300 }),
	EVERYDAY("launch_arguments", "launches with 2 KiB of arguments, each",
		 STEPS(with_arguments), { 7, 200 }),
	EVERYDAY("launch_constant", "find a __constant__ variable, copy to it and launch",
		 STEPS(with_constant), { 7, 200 }),
	EVERYDAY("launch_cluster", "launches of a cluster, each",
		 STEPS(in_cluster), { 7, 300 }, .features = HAS_CLUSTERS),
	EVERYDAY("launch_dependent", "programmatic dependent launches, each",
		 STEPS(dependent), { 7, 300 }, .features = HAS_CLUSTERS),
	EVERYDAY("tensor_map_create", "encode a tensor map", MAPS(new_map), { 7, 1000, 256 * KIB },
		 .flags = ROW_SQUARE, NEEDS(encode_map), .features = HAS_TENSOR_MAPS),
	EVERYDAY("tensor_map_use", "the same with a launch that loads a tile",
		 MAPS(use_new_map), { 7, 200, 256 * KIB },
		 .flags = ROW_SQUARE, NEEDS(encode_map), .features = HAS_TENSOR_MAPS),
	EVERYDAY("surface_use", "make a surface, launch, wait and destroy it",
		 &surface_ops, { 7, 64 }),
	EVERYDAY("ptx_cached", "load PTX that was compiled before, launch, wait and unload",
		 STEPS(use_ptx), { 5, 4 }, .features = HAS_PTXAS),
	EVERYDAY("ptx_new", "the same of PTX that is new",
		 STEPS(use_ptx), { 3, 1 }, .flags = PTX_IS_NEW, .features = HAS_PTXAS),
	{},
};
/* clang-format on */
