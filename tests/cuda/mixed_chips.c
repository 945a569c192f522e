// SPDX-License-Identifier: MIT
/*
 * The driver library on a machine with two different chips. It runs on two model devices, and
 * overrides three of libgpu's calls so that the second passes for a chip with other code.
 */
#include <dlfcn.h>
#include <gpu.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>

#include "harness/harness.h"

#define OTHER_SM_MINOR 1
#define OTHER_SM_VERSION 91
/* Both cubins have a kernel "mixed", at different indices. Only the second bounds its block. */
#define FIRST_CUBIN "driver/kernels"
#define OTHER_CUBIN "loader_plain"
#define OTHER_MAX_THREADS 128

#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

static bool is_describing_other;
static unsigned int other_extractions;

int gpu_device_get_info(uint32_t index, struct gpu_device_info *info)
{
	int ret = REAL(gpu_device_get_info)(index, info);

	info->pci_device_id = index;
	return ret;
}

int gpu_device_get_attribute(struct gpu_device *device, enum gpu_device_attribute key,
			     uint64_t *value_out)
{
	if (key != GPU_DEVICE_COMPUTE_MINOR || !is_describing_other)
		return REAL(gpu_device_get_attribute)(device, key, value_out);
	*value_out = OTHER_SM_MINOR;
	return 0;
}

int gpu_image_extract(const void *image, size_t size_bytes, uint32_t sm_version,
		      struct gpu_code *code)
{
	size_t first_bytes;
	void *first;

	if (sm_version != OTHER_SM_VERSION)
		return REAL(gpu_image_extract)(image, size_bytes, sm_version, code);
	first = harness_read_file(harness_cubin_path(FIRST_CUBIN), &first_bytes);
	assert_int_equal(size_bytes, first_bytes);
	assert_memory_equal(image, first, first_bytes);
	free(first);
	other_extractions++;
	code->kind = GPU_CODE_CUBIN;
	code->bytes = harness_read_file(harness_cubin_path(OTHER_CUBIN), &code->size_bytes);
	return 0;
}

static void use_device(int ordinal)
{
	CUcontext context;

	is_describing_other = ordinal == 1;
	assert_int_equal(cuDevicePrimaryCtxRetain(&context, ordinal), CUDA_SUCCESS);
	assert_int_equal(cuCtxSetCurrent(context), CUDA_SUCCESS);
}

static int max_threads(CUkernel kernel)
{
	CUfunction function;
	const char *name;
	int threads;

	assert_int_equal(cuKernelGetFunction(&function, kernel), CUDA_SUCCESS);
	assert_int_equal(cuFuncGetName(&name, function), CUDA_SUCCESS);
	assert_string_equal(name, "mixed");
	assert_int_equal(
		cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function),
		CUDA_SUCCESS);
	return threads;
}

static void check_library(CUlibrary library)
{
	CUkernel mixed, only_in_first;
	CUfunction function;

	other_extractions = 0;
	assert_int_equal(cuLibraryGetKernel(&mixed, library, "mixed"), CUDA_SUCCESS);
	assert_int_equal(cuLibraryGetKernel(&only_in_first, library, "store"), CUDA_SUCCESS);
	assert_true(max_threads(mixed) > OTHER_MAX_THREADS);
	assert_int_equal(other_extractions, 0);

	use_device(1);
	assert_int_equal(max_threads(mixed), OTHER_MAX_THREADS);
	assert_int_equal(cuKernelGetFunction(&function, only_in_first), CUDA_ERROR_NOT_FOUND);
	assert_int_equal(other_extractions, 1);
	assert_int_equal(cuLibraryUnload(library), CUDA_SUCCESS);
}

static void library_from_memory_runs_on_both_chips(void **state)
{
	size_t size_bytes;
	void *data = harness_read_file(harness_cubin_path(FIRST_CUBIN), &size_bytes);
	CUlibrary library;

	use_device(0);
	assert_int_equal(cuLibraryLoadData(&library, data, NULL, NULL, 0, NULL, NULL, 0),
			 CUDA_SUCCESS);
	memset(data, 0, size_bytes);
	check_library(library);
	free(data);
}

static void library_from_file_runs_on_both_chips(void **state)
{
	CUlibrary library;

	use_device(0);
	assert_int_equal(cuLibraryLoadFromFile(&library, harness_cubin_path(FIRST_CUBIN), NULL,
					       NULL, 0, NULL, NULL, 0),
			 CUDA_SUCCESS);
	check_library(library);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(library_from_memory_runs_on_both_chips),
		cmocka_unit_test(library_from_file_runs_on_both_chips),
	};

	setenv("LIBGPU_BACKEND", "model", 1);
	setenv("LIBGPU_MODEL_DEVICES", "2", 1);
	if (cuInit(0))
		return EXIT_FAILURE;
	return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}
