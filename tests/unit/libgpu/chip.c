// SPDX-License-Identifier: MIT
/* The encoders, the loader and the core follow a chip's table: here, that of a made-up chip. */
#include "unit.h"

#include "core/module/module.h"
#include "elf/fatbin.h"
#include "hw/sass.h"

#define LARGE_QMD_BYTES 768
#define LARGE_HEADER_BYTES 0x380
#define PARAM_BYTES 24
#define IMAGE_VA 0x12345600
#define UNWRITTEN 0xee

/* The made-up formats set their last two words. */
#define QMD_WORDS (LARGE_QMD_BYTES / sizeof(uint64_t))
#define HEADER_WORDS (LARGE_HEADER_BYTES / sizeof(uint64_t))

static void large_qmd_prepare(void *qmd, const struct hw_kernel *kernel)
{
	((uint64_t *)qmd)[QMD_WORDS - 1] = kernel->code_va;
}

static void large_qmd_encode(void *qmd, const struct hw_launch *launch)
{
	((uint64_t *)qmd)[QMD_WORDS - 2] = launch_bank0_va(launch);
}

static void large_bank0_prepare(void *bank0, const struct hw_kernel *kernel)
{
	((uint64_t *)bank0)[HEADER_WORDS - 1] = kernel->registers;
}

static void large_bank0_encode(void *bank0, const struct hw_launch *launch)
{
	((uint64_t *)bank0)[HEADER_WORDS - 2] = launch->grid[0];
}

static const struct qmd_format large_qmd = { LARGE_QMD_BYTES, large_qmd_prepare, large_qmd_encode };
static const struct bank0_format large_bank0 = { LARGE_HEADER_BYTES, large_bank0_prepare,
						 large_bank0_encode };

static uint64_t image[LAUNCH_IMAGE_MAX_BYTES / sizeof(uint64_t)];

/* Encodes a launch into image[], and returns the offset of its parameters. */
static size_t encode(const struct chip *chip, uint32_t cluster_blocks)
{
	struct hw_context context = { .chip = chip };
	struct hw_kernel kernel = {
		.context = &context,
		.code_va = 0xc0de00,
		.registers = 40,
		.shared_bytes = KIB + 1,
		.param_offset = chip->bank0->header_bytes,
		.param_bytes = PARAM_BYTES,
		.warps_per_sm = chip_warps_by_registers(chip, 40),
	};
	struct hw_launch launch = {
		.kernel = &kernel,
		.grid = { 12, 1, 1 },
		.block = { 32, 1, 1 },
		.cluster = { cluster_blocks, !!cluster_blocks, !!cluster_blocks },
		.image_va = IMAGE_VA,
	};
	/* test_free() fails the test if the encoders wrote past the end. */
	void *head = test_calloc(1, launch_head_bytes(chip));
	size_t offset;

	launch_prepare(&kernel, head);
	memset(image, UNWRITTEN, sizeof(image));
	offset = (char *)launch_encode(image, &launch) - (char *)image;
	assert_int_equal(launch_image_bytes(&launch), align_up(offset + PARAM_BYTES, LINE_BYTES));
	assert_int_equal(((uint8_t *)image)[launch_image_bytes(&launch) - 1], 0);
	assert_int_equal(((uint8_t *)image)[launch_image_bytes(&launch)], UNWRITTEN);
	test_free(head);
	return offset;
}

void chip_may_have_a_larger_descriptor_and_header(void **state)
{
	struct chip chip = chip_gh100;

	chip.qmd = &large_qmd;
	chip.bank0 = &large_bank0;
	assert_int_equal(encode(&chip, 0), LARGE_QMD_BYTES + LARGE_HEADER_BYTES);
	assert_int_equal(image[QMD_WORDS - 1], 0xc0de00);
	assert_int_equal(image[QMD_WORDS - 2], IMAGE_VA + LARGE_QMD_BYTES);
	assert_int_equal(image[QMD_WORDS + HEADER_WORDS - 1], 40);
	assert_int_equal(image[QMD_WORDS + HEADER_WORDS - 2], 12);
}

/* The positions are those of clcbc0qmd.h. */
static uint64_t qmd_v4_field(uint32_t first_bit, uint32_t bits)
{
	return image[first_bit / 64] >> first_bit % 64 & UINT64_MAX >> (64 - bits);
}

void chip_sets_the_values_of_its_descriptor(void **state)
{
	struct chip chip = chip_gh100;

	chip.sass_version = 0x93;
	chip.shared_unit_bytes = 512;
	chip.shared_bytes_per_sm = 100 * KIB;
	chip.lone_tpc_mask[0] = 0xf0;
	chip.lone_tpc_mask[1] = 0;
	encode(&chip, 4);
	assert_int_equal(qmd_v4_field(536, 8), 0x93); /* SASS_VERSION */
	assert_int_equal(qmd_v4_field(584, 18), KIB + 512); /* SHARED_MEMORY_SIZE */
	assert_int_equal(qmd_v4_field(614, 6), 100 / 4 + 1); /* MAX_SM_CONFIG_SHARED_MEM_SIZE */
	assert_int_equal(qmd_v4_field(2432, 64), 0xf0); /* TPC_DISABLE_MASK */
	assert_int_equal(qmd_v4_field(2496, 64), 0);
}

/* Of loader.cu's kernels, sorted by name. */
#define KERNEL_MIXED 2
#define KERNEL_RECURSIVE 4

static int parse_kernel(const struct chip *chip, uint32_t index, struct cubin_kernel *kernel_out)
{
	size_t size_bytes;
	void *file = harness_read_file(harness_cubin_path("loader_plain"), &size_bytes);
	struct cubin cubin;
	int ret = cubin_parse(&cubin, file, size_bytes, chip);

	*kernel_out = (struct cubin_kernel){ 0 };
	if (!ret) {
		/* ptxas 12.4 marks recursion, and would hide what the scan finds. */
		cubin.kernels[index].may_recurse = false;
		cubin_scan_kernel(&cubin.kernels[index], chip);
		*kernel_out = cubin.kernels[index];
		cubin_release(&cubin);
	}
	free(file);
	return ret;
}

void chip_tells_the_loader_how_to_read_a_cubin(void **state)
{
	static const struct sass_opcodes no_opcodes;
	struct chip chip = chip_gh100;
	struct cubin_kernel kernel;

	chip.cubin_omits_reserved_shared = true;
	assert_int_equal(parse_kernel(&chip, KERNEL_MIXED, &kernel), 0);
	assert_int_equal(kernel.shared_bytes, 2 * KIB + 100 * sizeof(int));

	assert_int_equal(parse_kernel(&chip, KERNEL_RECURSIVE, &kernel), 0);
	assert_true(kernel.may_recurse);
	chip.opcodes = &no_opcodes;
	assert_int_equal(parse_kernel(&chip, KERNEL_RECURSIVE, &kernel), 0);
	assert_false(kernel.may_recurse);

	chip.bank0 = &large_bank0;
	assert_int_equal(parse_kernel(&chip, KERNEL_MIXED, &kernel), -ENOEXEC);
	assert_non_null(strstr(error_text(), "misplaced"));
}

void chip_may_run_older_cubins(void **state)
{
	size_t size_bytes;
	void *file = harness_read_file(harness_path("cubins/linkage/choice.fatbin"), &size_bytes);
	struct chip chip = chip_gh100;
	struct cubin_kernel kernel;
	struct fatbin_entry entry;

	chip.sm_version = 93;
	assert_int_equal(parse_kernel(&chip, KERNEL_MIXED, &kernel), 0);
	/* The newest wins, but sm_90a code runs only on sm_90. */
	chip.oldest_sm_version = 80;
	assert_int_equal(fatbin_choose(file, size_bytes, &chip, &entry), 0);
	assert_true(entry.kind == FATBIN_CUBIN && entry.sm_version == 90 && !entry.is_specific);

	chip.oldest_sm_version = 91;
	assert_int_equal(fatbin_choose(file, size_bytes, &chip, &entry), -ENOEXEC);
	assert_int_equal(parse_kernel(&chip, KERNEL_MIXED, &kernel), -ENOEXEC);
	assert_non_null(strstr(error_text(), "for sm_90, not sm_93"));
	free(file);
}

static struct gpu_device *open_as(const struct chip *chip)
{
	struct gpu_device *device;

	assert_int_equal(gpu_device_open(0, 0, &device), 0);
	device->chip = chip;
	device->context.chip = chip;
	return device;
}

static uint64_t attribute(struct gpu_device *device, enum gpu_device_attribute key)
{
	uint64_t value = 0;

	assert_int_equal(gpu_device_get_attribute(device, key, &value), 0);
	return value;
}

static struct gpu_kernel *load_kernel(struct gpu_device *device, const char *name)
{
	struct gpu_kernel *kernel = NULL;
	struct gpu_module *module;

	assert_int_equal(
		gpu_module_load_file(device, harness_cubin_path("loader_plain"), 0, &module), 0);
	assert_int_equal(gpu_module_find_kernel(module, name, &kernel), 0);
	return kernel;
}

void chip_limits_occupancy(void **state)
{
	struct gpu_launch_desc desc = { .size = sizeof(desc),
					.block = { 32, 1, 1 },
					.cluster = { 1, 1, 1 } };
	struct chip chip = chip_gh100;
	struct gpu_device *device = open_as(&chip);
	struct gpu_kernel *kernel = load_kernel(device, "mixed");
	uint32_t count;

	chip.barriers_per_sm = 20;
	assert_int_equal(gpu_kernel_max_blocks_per_sm(kernel, &desc, &count), 0);
	assert_int_equal(count, 20);
	chip.shared_unit_bytes = 32 * KIB;
	assert_int_equal(gpu_kernel_max_blocks_per_sm(kernel, &desc, &count), 0);
	assert_int_equal(count, 228 / 32);
	chip.clustered_blocks_per_sm = 3;
	assert_int_equal(gpu_kernel_max_clusters(kernel, &desc, &count), 0);
	assert_int_equal(count, 3 * attribute(device, GPU_DEVICE_SM_COUNT));
	assert_int_equal(gpu_device_close(device), 0);
}

void chip_may_lack_features(void **state)
{
	struct gpu_launch_desc desc = { .size = sizeof(desc),
					.grid = { 2, 1, 1 },
					.block = { 1, 1, 1 },
					.flags = GPU_LAUNCH_COOPERATIVE };
	struct gpu_tensor_desc tensor = { .size = sizeof(tensor),
					  .type = GPU_TENSOR_U8,
					  .rank = 1 };
	struct chip chip = chip_gh100;
	struct gpu_device *device = open_as(&chip);
	char map[GPU_TENSOR_MAP_BYTES];
	struct gpu_stream *stream;

	chip.encode_tensor_map = NULL;
	assert_int_equal(attribute(device, GPU_DEVICE_HAS_TENSOR_MAPS), 0);
	assert_int_equal(gpu_tensor_map_encode(device, &tensor, map), -ENOTSUP);

	chip.has_cooperative_launch = false;
	assert_int_equal(attribute(device, GPU_DEVICE_HAS_COOPERATIVE_LAUNCH), 0);
	assert_int_equal(gpu_stream_create(device, NULL, &stream), 0);
	assert_int_equal(gpu_launch(stream, load_kernel(device, "nothing"), &desc), -ENOTSUP);

	chip.max_cluster_blocks = 0;
	desc.flags = 0;
	assert_int_equal(gpu_launch(stream, load_kernel(device, "clustered"), &desc), -ENOTSUP);
	assert_int_equal(gpu_device_close(device), 0);
}

void chip_supplies_the_builtin_code(void **state)
{
	struct builtin_code builtins = *chip_gh100.builtins;
	struct chip chip = chip_gh100;
	struct gpu_device *device = open_as(&chip);
	struct gpu_module *module;
	struct gpu_kernel *kernel;

	/* The larger descriptor also makes the module size its launch heads by the table. */
	chip.qmd = &large_qmd;
	chip.builtins = &builtins;
	builtins.cubins[BUILTIN_HEAP] = builtins.cubins[BUILTIN_COPY];
	assert_int_equal(module_load_builtin(device, BUILTIN_HEAP, &module), 0);
	assert_int_equal(module->cubin.kernel_count, 4);
	for (uint32_t i = 0; i < module->cubin.kernel_count; i++) {
		assert_int_equal(gpu_module_get_kernel(module, i, &kernel), 0);
		assert_int_equal(((const uint64_t *)kernel->hw.head)[QMD_WORDS - 1],
				 kernel->hw.code_va);
	}
	assert_int_equal(gpu_module_find_kernel(module, "libgpu_fill", &kernel), 0);
	assert_int_equal(gpu_device_close(device), 0);
}

void chip_tables_are_consistent(void **state)
{
	for (size_t i = 0; chips[i]; i++) {
		const struct chip *chip = chips[i], *found = NULL;

		assert_int_equal(chip_find(chip->id, "", &found), 0);
		assert_ptr_equal(found, chip);
		assert_ptr_equal(chip_find_by_pci_id(chip->first_pci_device_id), chip);
		assert_non_null(chip->products->speeds);
		for (const struct chip_product *product = chip->products; product->name; product++)
			assert_ptr_equal(chip_find_by_pci_id(product->pci_device_id), chip);
		assert_true(launch_fits(chip, chip->bank0->header_bytes + chip->max_param_bytes));
		assert_int_equal(chip_shared_split_bytes(chip, UINT32_MAX),
				 chip->shared_bytes_per_sm);
		for (size_t j = 0; j < BUILTINS; j++) {
			const struct builtin_cubin *cubin = &chip->builtins->cubins[j];

			assert_int_equal(
				cubin_check_kind(cubin->start, cubin->end - cubin->start, chip), 0);
		}
	}
	assert_null(chip_find_by_pci_id(0x1eb8));
	assert_int_equal(chip_find(0x164, "T4", &(const struct chip *){ NULL }), -ENOTSUP);
	assert_non_null(strstr(error_text(), "(TU104 chip"));
	assert_non_null(strstr(error_text(), "H100, H200, A100, RTX 30, RTX 40, RTX 50"));
	/* As recorded on an RTX 3060 and an RTX 5090. */
	assert_int_equal(chip_local_bytes_per_tpc(&chip_ga106, 576), 0x1b0000);
	assert_int_equal(chip_local_bytes_per_tpc(&chip_gb202, 576), 0x1b0000);
	assert_int_equal(chip_speeds(&chip_gh100, 0x2335)->memory_bus_bits, 6016);
	assert_int_equal(chip_speeds(&chip_gh100, 0x2330)->memory_bus_bits, 5120);
	assert_int_equal(chip_speeds(&chip_gh100, 0)->memory_bus_bits, 5120);
}
