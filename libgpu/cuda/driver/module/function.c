// SPDX-License-Identifier: MIT
/* The attributes of functions. */
#include "cuda/driver/module/module.h"

#define NO_CARVEOUT (-1)

cu_result function_find(struct cu_function **function, struct cu_context *context)
{
	cu_result ret;

	if (!handle_is(*function, HANDLE_KERNEL))
		return handle_check(*function, HANDLE_FUNCTION);
	ret = context ? CUDA_SUCCESS : context_current(&context);
	return ret ?: kernel_load((struct cu_kernel *)*function, context, function);
}

static bool is_given(const struct settings *settings, unsigned int attribute)
{
	return settings->given & 1u << attribute;
}

static int compiled_value(const struct cu_function *function, unsigned int attribute)
{
	static const enum gpu_kernel_attribute keys[SETTING_CACHE_CONFIG + 1] = {
		[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = GPU_KERNEL_MAX_THREADS_PER_BLOCK,
		[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = GPU_KERNEL_STATIC_SHARED_BYTES,
		[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = GPU_KERNEL_CONSTANT_BYTES,
		[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = GPU_KERNEL_LOCAL_BYTES_PER_THREAD,
		[CU_FUNC_ATTRIBUTE_NUM_REGS] = GPU_KERNEL_REGISTERS_PER_THREAD,
		[CU_FUNC_ATTRIBUTE_PTX_VERSION] = GPU_KERNEL_PTX_VERSION,
		[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = GPU_KERNEL_SM_VERSION,
		[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = GPU_KERNEL_NEEDS_CLUSTER,
		[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = GPU_KERNEL_CLUSTER_X,
		[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = GPU_KERNEL_CLUSTER_Y,
		[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = GPU_KERNEL_CLUSTER_Z,
	};

	switch (attribute) {
	case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
		return DEFAULT_SHARED_BYTES -
		       min_u64(function->attributes[GPU_KERNEL_STATIC_SHARED_BYTES],
			       DEFAULT_SHARED_BYTES);
	case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
		return NO_CARVEOUT;
	case SETTING_CACHE_CONFIG:
		return function->handle.context->cache_config;
	default:
		return function->attributes[keys[attribute]]; /* zero if it has no key */
	}
}

int function_get(const struct cu_function *function, unsigned int attribute)
{
	const struct settings *settings = &function->settings;

	if (!is_given(settings, attribute) && function->kernel)
		settings = &function->kernel->on_device[function->handle.context->device->ordinal]
				    .settings;
	return is_given(settings, attribute) ? settings->values[attribute] :
					       compiled_value(function, attribute);
}

static cu_result check_setting(const struct cu_function *function, unsigned int attribute,
			       int value)
{
	switch (attribute) {
	case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
		return require((uint32_t)value <=
			       function->attributes[GPU_KERNEL_MAX_DYNAMIC_SHARED_BYTES]);
	case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
		return require(value >= NO_CARVEOUT && value <= 100);
	case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
	case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
	case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
		return require(function->attributes[GPU_KERNEL_CLUSTER_X] ?
				       value == compiled_value(function, attribute) :
				       value >= 0);
	case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
		return CUDA_SUCCESS;
	case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
		return require((unsigned int)value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
	case SETTING_CACHE_CONFIG:
		return require((unsigned int)value <= CU_FUNC_CACHE_PREFER_EQUAL);
	default:
		return CUDA_ERROR_INVALID_VALUE;
	}
}

cu_result function_set(const struct cu_function *function, struct settings *settings,
		       unsigned int attribute, int value)
{
	cu_result ret = check_setting(function, attribute, value);

	if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
		value = !!value;
	if (!ret && attribute == SETTING_CACHE_CONFIG && value == CU_FUNC_CACHE_PREFER_NONE) {
		/* The context's preference applies again. */
		settings->given &= ~(1u << attribute);
	} else if (!ret) {
		settings->values[attribute] = value;
		settings->given |= 1u << attribute;
	}
	return ret;
}

cu_result cuFuncGetAttribute(int *value_out, unsigned int attribute, struct cu_function *function)
{
	cu_result ret = function_find(&function, NULL);

	ret = ret ?: require(value_out && attribute < CU_FUNC_ATTRIBUTE_MAX);
	if (!ret)
		*value_out = function_get(function, attribute);
	return ret;
}

cu_result cuFuncSetAttribute(struct cu_function *function, unsigned int attribute, int value)
{
	cu_result ret =
		function_find(&function, NULL) ?: require(attribute < CU_FUNC_ATTRIBUTE_MAX);

	return ret ?: function_set(function, &function->settings, attribute, value);
}

cu_result cuFuncSetCacheConfig(struct cu_function *function, unsigned int config)
{
	cu_result ret = function_find(&function, NULL);

	if (ret)
		return ret;
	return function_set(function, &function->settings, SETTING_CACHE_CONFIG, config);
}

/* Shared memory banks have a fixed size, so the setting is ignored, as in CUDA. */
cu_result cuFuncSetSharedMemConfig(struct cu_function *function, unsigned int config)
{
	cu_result ret = function_find(&function, NULL);

	return ret ?: require(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

/* For the calls that report a null function as an invalid value. */
static cu_result function_require(struct cu_function **function)
{
	return driver_check() ?: require(*function) ?: function_find(function, NULL);
}

cu_result cuFuncGetModule(struct cu_module **module_out, struct cu_function *function)
{
	cu_result ret = function_require(&function) ?: require(module_out);

	if (!ret)
		*module_out = function->module;
	return ret;
}

cu_result cuFuncGetName(const char **name_out, struct cu_function *function)
{
	cu_result ret = function_require(&function);

	return ret ?: translate(NULL, gpu_kernel_get_name(function->gpu, name_out));
}

cu_result cuFuncGetParamInfo(struct cu_function *function, size_t index, size_t *offset_out,
			     size_t *size_bytes_out)
{
	cu_result ret = function_require(&function);

	ret = ret ?: require(offset_out && index < function->attributes[GPU_KERNEL_PARAM_COUNT]);
	if (!ret)
		*offset_out = function->params[index].offset;
	if (!ret && size_bytes_out)
		*size_bytes_out = function->params[index].size_bytes;
	return ret;
}

cu_result cuFuncIsLoaded(unsigned int *state_out, struct cu_function *function)
{
	cu_result ret = function_find(&function, NULL) ?: require(state_out);

	if (!ret)
		*state_out = CU_FUNCTION_LOADING_STATE_LOADED;
	return ret;
}

cu_result cuFuncLoad(struct cu_function *function)
{
	return function_find(&function, NULL);
}
