// SPDX-License-Identifier: MIT
/* Kernels' attributes and occupancy, and the libraries that a program loads itself. */
#include "cuda/runtime/registry.h"
#include "util/macros.h"

/* For a call with a parameter named "address", which its expression gets as "function". */
#define FUNCTION_CALL(name, params, expression)                  \
	DEFINE_CALL(name, params, struct cu_function *function,  \
		    check_context()			      ?: \
			    find_function(address, &function) ?: \
								(expression))

static cu_result get_attributes(struct rt_function *out, struct cu_function *function)
{
	cu_result error = out ? 0 : rt_InvalidValue;
	int values[CU_FUNC_ATTRIBUTE_MAX];
	struct cu_function *loaded;

	/* Or else each query would look for a kernel's function again. */
	if (!cuKernelGetFunction(&loaded, (struct cu_kernel *)function))
		function = loaded;
	for (unsigned int i = 0; i < ARRAY_SIZE(values) && !error; i++)
		error = cuFuncGetAttribute(&values[i], i, function);
	if (error)
		return error;
	*out = (struct rt_function){
		.shared_bytes = values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
		.constant_bytes = values[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
		.local_bytes = values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
		.max_threads = values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
		.registers = values[CU_FUNC_ATTRIBUTE_NUM_REGS],
		.cluster_policy = values[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
		.allows_large_clusters =
			values[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED],
	};
	for (size_t i = 0; i < ARRAY_SIZE(out->in_driver_order); i++)
		out->in_driver_order[i] = values[CU_FUNC_ATTRIBUTE_PTX_VERSION + i];
	return 0;
}

/* A setting is the kernel's, in all contexts of the device, and outlasts a reset. */
static cu_result set_attribute(struct cu_function *kernel, unsigned int attribute, int value)
{
	int device;
	cu_result error = cuCtxGetDevice(&device);

	return error ?: cuKernelSetAttribute(attribute, value, (struct cu_kernel *)kernel, device);
}

static cu_result get_kernel(struct cu_function **kernel_out, const void *address)
{
	return kernel_out ? load_kernel(find_kernel(address), kernel_out) : rt_InvalidValue;
}

static cu_result get_function(struct cu_function **function_out, const void *address)
{
	struct cu_function *kernel;

	return get_kernel(&kernel, address) ?:
		       cuKernelGetFunction(function_out, (struct cu_kernel *)kernel);
}

/* clang-format off */
CALL(cudaGetKernel, (struct cu_function **kernel_out, const void *address),
     get_kernel(kernel_out, address));
CALL(cudaGetFuncBySymbol, (struct cu_function **function_out, const void *address),
     get_function(function_out, address));
FUNCTION_CALL(cudaFuncGetAttributes, (struct rt_function *out, const void *address),
	      get_attributes(out, function));
FUNCTION_CALL(cudaFuncSetAttribute, (const void *address, unsigned int attribute, int value),
	      set_attribute(function, attribute, value));
FUNCTION_CALL(cudaFuncSetCacheConfig, (const void *address, unsigned int config),
	      cuFuncSetCacheConfig(function, config));
FUNCTION_CALL(cudaFuncSetSharedMemConfig, (const void *address, unsigned int config),
	      cuFuncSetSharedMemConfig(function, config));
FUNCTION_CALL(cudaFuncGetName, (const char **name_out, const void *address),
	      cuFuncGetName(name_out, function));
FUNCTION_CALL(cudaFuncGetParamInfo,
	      (const void *address, size_t index, size_t *offset_out, size_t *size_bytes_out),
	      cuFuncGetParamInfo(function, index, offset_out, size_bytes_out));
FUNCTION_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
	      (int *blocks_out, const void *address, int threads, size_t shared_bytes),
	      cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks_out, function, threads,
							  shared_bytes));
FUNCTION_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
	      (int *blocks_out, const void *address, int threads, size_t shared_bytes,
	       unsigned int flags),
	      cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks_out, function, threads,
								   shared_bytes, flags));
FUNCTION_CALL(cudaOccupancyAvailableDynamicSMemPerBlock,
	      (size_t *shared_bytes_out, const void *address, int blocks, int threads),
	      cuOccupancyAvailableDynamicSMemPerBlock(shared_bytes_out, function, blocks, threads));

#define LIBRARY_PARAMS                                                        \
	unsigned int *jit_options, void **jit_values, unsigned int jit_count, \
		unsigned int *options, void **values, unsigned int count
#define LIBRARY_ARGS jit_options, jit_values, jit_count, options, values, count

CALL(cudaLibraryLoadData, (struct cu_library **library_out, const void *image, LIBRARY_PARAMS),
     check_context() ?: cuLibraryLoadData(library_out, image, LIBRARY_ARGS));
CALL(cudaLibraryLoadFromFile, (struct cu_library **library_out, const char *path, LIBRARY_PARAMS),
     check_context() ?: cuLibraryLoadFromFile(library_out, path, LIBRARY_ARGS));
CALL(cudaLibraryUnload, (struct cu_library *library), cuLibraryUnload(library));
CALL(cudaLibraryGetKernel,
     (struct cu_kernel **kernel_out, struct cu_library *library, const char *name),
     cuLibraryGetKernel(kernel_out, library, name));
CALL(cudaLibraryGetKernelCount, (unsigned int *count_out, struct cu_library *library),
     cuLibraryGetKernelCount(count_out, library));
CALL(cudaLibraryEnumerateKernels,
     (struct cu_kernel **kernels_out, unsigned int count, struct cu_library *library),
     cuLibraryEnumerateKernels(kernels_out, count, library));
CALL(cudaLibraryGetManaged,
     (cu_address *address_out, size_t *size_bytes_out, struct cu_library *library,
      const char *name),
     cuLibraryGetManaged(address_out, size_bytes_out, library, name));
CALL(cudaLibraryGetGlobal,
     (cu_address *address_out, size_t *size_bytes_out, struct cu_library *library,
      const char *name),
     cuLibraryGetGlobal(address_out, size_bytes_out, library, name));
CALL(cudaKernelSetAttributeForDevice,
     (struct cu_kernel *kernel, unsigned int attribute, int value, int device),
     cuKernelSetAttribute(attribute, value, kernel, device));
