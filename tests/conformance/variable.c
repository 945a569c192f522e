/* SPDX-License-Identifier: MIT */
/* A module's __device__ and __constant__ variables. */
#include "conformance.h"

#define TABLE_BYTES (TABLE_WORDS * sizeof(uint32_t))

static const uint32_t initial_table[TABLE_WORDS] = TABLE_INITIALIZER;
static const uint32_t initial_weights[TABLE_WORDS] = WEIGHTS_INITIALIZER;

static uint64_t find_variable(struct gpu_module *module, const char *name, uint64_t expected_bytes)
{
	struct gpu_memory_info info = { .size = sizeof(info) };
	uint64_t address, size_bytes;

	assert_ok(gpu_module_find_variable(module, name, &address, &size_bytes));
	assert_int_equal(size_bytes, expected_bytes);
	assert_ok(gpu_memory_get_info(fx.device, address + size_bytes - 1, &info));
	assert_int_equal(info.kind, GPU_MEMORY_VARIABLE);
	assert_int_equal(info.address, address);
	assert_int_equal(info.size_bytes, size_bytes);
	return address;
}

static void check_kernel_reads(struct gpu_module *module, const char *reader,
			       const uint32_t *expected)
{
	uint64_t dst = device_poisoned(TABLE_BYTES);

	launch(fx.stream, kernel_of(module, reader), 1, TABLE_WORDS, GPU_ARG(dst));
	assert_device_equal(dst, expected, TABLE_BYTES);
}

static void variable_initial_values(void)
{
	struct gpu_module *module = load_module("variables");

	check_kernel_reads(module, "read_table", initial_table);
	check_kernel_reads(module, "read_weights", initial_weights);
	assert_device_equal(find_variable(module, "table", TABLE_BYTES), initial_table,
			    TABLE_BYTES);
	assert_device_equal(find_variable(module, "weights", TABLE_BYTES), initial_weights,
			    TABLE_BYTES);
}

static void variable_points_to_another(void)
{
	struct gpu_module *module = load_module("variables");
	uint64_t table = find_variable(module, "table", TABLE_BYTES);
	uint64_t target = table + TABLE_POINTER_INDEX * sizeof(uint32_t);
	uint32_t *expected = scratch_copy(initial_table, TABLE_BYTES), value = random_u32();

	assert_device_equal(find_variable(module, "table_pointer", sizeof(target)), &target,
			    sizeof(target));
	launch(fx.stream, kernel_of(module, "store_through_pointer"), 1, 1, GPU_ARG(value));
	expected[TABLE_POINTER_INDEX] = value;
	assert_device_equal(table, expected, TABLE_BYTES);
}

static void check_counter(struct gpu_module *module, uint32_t threads, uint32_t expected)
{
	struct gpu_launch_desc desc = NO_ARGS_DESC;

	desc.block[0] = threads;
	assert_ok(gpu_launch(fx.stream, kernel_of(module, "count_threads"), &desc));
	assert_device_equal(find_variable(module, "counter", sizeof(expected)), &expected,
			    sizeof(expected));
}

static void variable_starts_afresh_in_each_load(void)
{
	struct gpu_module *first = load_module("variables"), *second = load_module("variables");

	check_counter(first, 100, 100);
	check_counter(second, 7, 7);
	check_counter(first, 1, 101);
	assert_ok(gpu_module_unload(first));
	check_counter(load_module("variables"), 3, 3);
}

/* By copies and fills in turn, with no wait. Each SM reads it, since each has its own caches. */
static void check_rewritten_between_launches(const char *variable, const char *reader)
{
	size_t rounds = fx.on_model ? 32 : 512, round_words = per_sm(TABLE_WORDS);
	size_t log_bytes = rounds * round_words * sizeof(uint32_t);
	struct gpu_module *module = load_module("variables");
	uint64_t address = find_variable(module, variable, TABLE_BYTES);
	uint64_t log = device_poisoned(log_bytes);
	uint32_t *expected = scratch(log_bytes);

	for (size_t round = 0; round < rounds; round++) {
		uint64_t dst = log + round * round_words * sizeof(uint32_t);
		uint32_t values[TABLE_WORDS];
		size_t period = round % 2 ? 1 : TABLE_WORDS;

		random_fill(values, sizeof(values));
		if (period == 1)
			assert_ok(
				gpu_fill(fx.stream, address, values, sizeof(*values), TABLE_BYTES));
		else
			assert_ok(gpu_copy_from_host(fx.stream, address, values, TABLE_BYTES));
		launch(fx.stream, kernel_of(module, reader), per_sm(1), TABLE_WORDS, GPU_ARG(dst));
		for (size_t i = 0; i < round_words; i++)
			expected[round * round_words + i] = values[i % period];
	}
	assert_device_equal(log, expected, log_bytes);
}

static void variable_global_rewritten_between_launches(void)
{
	check_rewritten_between_launches("table", "read_table");
}

static void variable_constant_rewritten_between_launches(void)
{
	check_rewritten_between_launches("weights", "read_weights");
}

static void variable_constant_rewritten_by_another_stream(void)
{
	struct gpu_module *module = load_module("variables");
	uint64_t weights = find_variable(module, "weights", TABLE_BYTES);
	struct gpu_stream *writer = new_stream();

	for (int round = 0; round < 4; round++) {
		uint32_t *values = scratch_random(TABLE_BYTES);

		assert_ok(gpu_copy_from_host(writer, weights, values, TABLE_BYTES));
		finish(writer);
		check_kernel_reads(module, "read_weights", values);
	}
}

static void variable_misuse_refused(void)
{
	struct gpu_module *module = load_module("variables");
	struct gpu_memory_info info = { .size = sizeof(info) };
	struct gpu_kernel *kernel;
	uint64_t table, address;
	uint8_t zero = 0;

	assert_ok(gpu_module_find_variable(module, "table", &table, NULL));
	assert_refused(gpu_module_find_variable(module, "absent", &address, NULL), -ENOENT,
		       "absent");
	assert_refused(gpu_module_find_variable(module, "read_table", &address, NULL), -ENOENT,
		       "read_table");
	assert_refused(gpu_module_find_kernel(module, "counter", &kernel), -ENOENT, "counter");
	assert_refused(gpu_fill(fx.stream, table, &zero, 1, TABLE_BYTES + 1), -EINVAL, "alloc");
	assert_refused(gpu_memory_free(fx.device, table), -EINVAL, "alloc");
	check_kernel_reads(module, "read_table", initial_table);

	assert_ok(gpu_module_unload(module));
	assert_refused(gpu_memory_get_info(fx.device, table, &info), -ENOENT, "alloc|memory");
}

static const struct test tests[] = {
	TEST(variable_initial_values),
	TEST(variable_points_to_another),
	TEST(variable_starts_afresh_in_each_load),
	TEST(variable_global_rewritten_between_launches),
	TEST(variable_constant_rewritten_between_launches),
	TEST(variable_constant_rewritten_by_another_stream),
	TEST(variable_misuse_refused),
	{},
};

TOPIC(STAGE_SINGLE, tests);
