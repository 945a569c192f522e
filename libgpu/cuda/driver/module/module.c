// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/module/module.h"

pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_names(const void *name, const void *entry)
{
	return strcmp(name, *(const char *const *)entry);
}

cu_result find_name(const char *const *names, uint32_t count, const char *name, uint32_t *index_out)
{
	const char *const *found;

	if (!name)
		return CUDA_ERROR_INVALID_VALUE;
	found = bsearch(name, names, count, sizeof(*names), compare_names);
	if (!found)
		return refuse(NOT_FOUND, "there is no kernel %s", name);
	*index_out = found - names;
	return CUDA_SUCCESS;
}

static cu_result list_kernels(struct cu_module *module)
{
	uint32_t count = 0;
	int ret = gpu_module_kernel_count(module->gpu, &count);

	module->names = calloc(count + 1, sizeof(*module->names));
	module->functions = calloc(count + 1, sizeof(*module->functions));
	if (!module->names || !module->functions)
		return CUDA_ERROR_OUT_OF_MEMORY;
	module->count = count;
	for (uint32_t i = 0; i < count && !ret; i++) {
		struct gpu_kernel *kernel;

		ret = gpu_module_get_kernel(module->gpu, i, &kernel);
		ret = ret ?: gpu_kernel_get_name(kernel, &module->names[i]);
	}
	return translate(module->handle.context, ret);
}

cu_result module_create(struct cu_context *context, const struct image *image,
			struct cu_module **module_out)
{
	struct cu_module *module;
	cu_result ret;

	if (!context->modules->is_open)
		return CUDA_ERROR_CONTEXT_IS_DESTROYED;
	module = handle_new(HANDLE_MODULE, sizeof(*module), context);
	if (!module)
		return CUDA_ERROR_OUT_OF_MEMORY;
	list_append(&context->modules->all, &module->context_link);
	list_init(&module->library_link);
	ret = translate(context, gpu_module_load(context->gpu, image->cubin.bytes,
						 image->cubin.size_bytes, 0, &module->gpu));
	ret = ret ?: list_kernels(module);
	if (ret)
		module_destroy(module);
	else
		*module_out = module;
	return ret;
}

static void free_function(struct cu_function *function)
{
	free(function->params);
	handle_free(&function->handle);
}

void module_destroy(struct cu_module *module)
{
	for (uint32_t i = 0; i < module->count; i++) {
		if (module->functions[i])
			free_function(module->functions[i]);
	}
	module->handle.context->modules->unloaded++;
	gpu_module_unload(module->gpu);
	list_remove(&module->context_link);
	list_remove(&module->library_link);
	free(module->functions);
	free(module->names);
	handle_free(&module->handle);
}

void modules_open(struct cu_context *context)
{
	pthread_mutex_lock(&modules_lock);
	list_init(&context->modules->all);
	context->modules->is_open = true;
	pthread_mutex_unlock(&modules_lock);
}

void modules_close(struct cu_context *context)
{
	pthread_mutex_lock(&modules_lock);
	if (context->modules->is_open) {
		list_for_each_entry_safe(struct cu_module, module, &context->modules->all,
					 context_link)
			module_destroy(module);
	}
	context->modules->is_open = false;
	pthread_mutex_unlock(&modules_lock);
}

static cu_result describe_function(struct cu_function *function, uint32_t index)
{
	int ret = gpu_module_get_kernel(function->module->gpu, index, &function->gpu);
	uint32_t count;

	for (int key = 1; key < KERNEL_ATTRIBUTE_COUNT && !ret; key++) {
		uint64_t value = 0;

		ret = gpu_kernel_get_attribute(function->gpu, key, &value);
		function->attributes[key] = value;
	}
	count = function->attributes[GPU_KERNEL_PARAM_COUNT];
	function->params = calloc(count + 1, sizeof(*function->params));
	if (!function->params)
		return CUDA_ERROR_OUT_OF_MEMORY;
	for (uint32_t i = 0; i < count && !ret; i++)
		ret = gpu_kernel_get_param(function->gpu, i, &function->params[i].offset,
					   &function->params[i].size_bytes);
	return translate(function->handle.context, ret);
}

cu_result module_get_function(struct cu_module *module, uint32_t index,
			      struct cu_function **function_out)
{
	struct cu_function *function = module->functions[index];
	cu_result ret;

	if (!function) {
		function = handle_new(HANDLE_FUNCTION, sizeof(*function), module->handle.context);
		if (!function)
			return CUDA_ERROR_OUT_OF_MEMORY;
		function->module = module;
		ret = describe_function(function, index);
		if (ret) {
			free_function(function);
			return ret;
		}
		module->functions[index] = function;
	}
	*function_out = function;
	return CUDA_SUCCESS;
}

/* From a file if there is a path. */
static cu_result load(struct cu_module **module_out, const void *data, const char *path,
		      const struct jit_list *jit)
{
	struct cu_context *context;
	struct image image;
	cu_result ret = context_current(&context) ?: require(module_out);

	if (!ret)
		ret = path ? image_from_file(&image, context->device, path, jit, NULL) :
			     image_from_memory(&image, context->device, data, jit, NULL);
	if (ret)
		return ret;
	pthread_mutex_lock(&modules_lock);
	ret = module_create(context, &image, module_out);
	pthread_mutex_unlock(&modules_lock);
	free(image.cubin.bytes);
	return ret;
}

cu_result cuModuleLoad(struct cu_module **module_out, const char *path)
{
	return load(module_out, NULL, path, &(struct jit_list){ 0 });
}

cu_result cuModuleLoadDataEx(struct cu_module **module_out, const void *image,
			     unsigned int option_count, unsigned int *options, void **values)
{
	return load(module_out, image, NULL, &(struct jit_list){ option_count, options, values });
}

cu_result cuModuleLoadData(struct cu_module **module_out, const void *image)
{
	return cuModuleLoadDataEx(module_out, image, 0, NULL, NULL);
}

cu_result cuModuleLoadFatBinary(struct cu_module **module_out, const void *image)
{
	return cuModuleLoadData(module_out, image);
}

cu_result cuModuleUnload(struct cu_module *module)
{
	cu_result ret = handle_check(module, HANDLE_MODULE);

	if (ret || module->library)
		return ret ?: refuse(NOT_PERMITTED, "the module belongs to a library");
	pthread_mutex_lock(&modules_lock);
	module_destroy(module);
	pthread_mutex_unlock(&modules_lock);
	return CUDA_SUCCESS;
}

cu_result cuModuleGetLoadingMode(unsigned int *mode_out)
{
	cu_result ret = driver_check() ?: require(mode_out);

	if (!ret)
		*mode_out = CU_MODULE_EAGER_LOADING;
	return ret;
}

static cu_result get_functions(struct cu_module *module, uint32_t first, uint32_t count,
			       struct cu_function **functions_out)
{
	cu_result ret = require(functions_out);

	pthread_mutex_lock(&modules_lock);
	for (uint32_t i = 0; i < count && !ret; i++)
		ret = module_get_function(module, first + i, &functions_out[i]);
	pthread_mutex_unlock(&modules_lock);
	return ret;
}

cu_result cuModuleGetFunction(struct cu_function **function_out, struct cu_module *module,
			      const char *name)
{
	cu_result ret = handle_check(module, HANDLE_MODULE);
	uint32_t index;

	ret = ret ?: find_name(module->names, module->count, name, &index);
	return ret ?: get_functions(module, index, 1, function_out);
}

cu_result cuModuleGetFunctionCount(unsigned int *count_out, struct cu_module *module)
{
	cu_result ret = handle_check(module, HANDLE_MODULE) ?: require(count_out);

	if (!ret)
		*count_out = module->count;
	return ret;
}

cu_result cuModuleEnumerateFunctions(struct cu_function **functions_out, unsigned int count,
				     struct cu_module *module)
{
	cu_result ret = handle_check(module, HANDLE_MODULE);

	if (ret)
		return ret;
	return get_functions(module, 0, min_u64(count, module->count), functions_out);
}

cu_result cuModuleGetGlobal_v2(cu_address *address_out, size_t *size_bytes_out,
			       struct cu_module *module, const char *name)
{
	cu_result ret =
		handle_check(module, HANDLE_MODULE) ?: require(address_out || size_bytes_out);
	uint64_t address;

	if (!ret)
		ret = translate(
			module->handle.context,
			gpu_module_find_variable(module->gpu, name, &address, size_bytes_out));
	if (!ret && address_out)
		*address_out = address;
	return ret;
}
