// SPDX-License-Identifier: MIT
/* A context's properties, limits and cache settings. */
#include "cuda/driver/context/context.h"

/* What cuCtxGetApiVersion() returns: the release that made addresses 64 bits wide. */
#define CONTEXT_API_VERSION 3020
#define STACK_ALIGN 16

/* A context's properties can still be read after a fault or a reset. */
static cu_result find_for_query(struct cu_context **context, const void *result)
{
	cu_result ret = context_find(context);

	if (ret && !driver_check() && handle_is(*context, HANDLE_CONTEXT))
		ret = CUDA_SUCCESS;
	return ret ?: require(result);
}

cu_result cuCtxGetDevice_v2(int *device_out, struct cu_context *context)
{
	cu_result ret = find_for_query(&context, device_out);

	if (!ret)
		*device_out = context->device->ordinal;
	return ret;
}

cu_result cuCtxGetDevice(int *device_out)
{
	return cuCtxGetDevice_v2(device_out, NULL);
}

cu_result cuCtxGetId(struct cu_context *context, unsigned long long *id_out)
{
	cu_result ret = find_for_query(&context, id_out);

	if (!ret)
		*id_out = context->handle.id;
	return ret;
}

cu_result cuCtxGetApiVersion(struct cu_context *context, unsigned int *version_out)
{
	cu_result ret = find_for_query(&context, version_out);

	if (!ret)
		*version_out = CONTEXT_API_VERSION;
	return ret;
}

cu_result cuCtxGetFlags(unsigned int *flags_out)
{
	struct cu_context *context = NULL;
	cu_result ret = find_for_query(&context, flags_out);

	if (!ret && !context->gpu)
		return CUDA_ERROR_CONTEXT_IS_DESTROYED;
	if (!ret)
		*flags_out =
			context->flags | (context->kind == CONTEXT_PRIMARY ? CU_CTX_MAP_HOST : 0);
	return ret;
}

static cu_result find_limit(unsigned int limit, enum gpu_device_option *key_out)
{
	static const enum gpu_device_option keys[] = {
		[CU_LIMIT_STACK_SIZE] = GPU_OPTION_STACK_BYTES,
		[CU_LIMIT_PRINTF_FIFO_SIZE] = GPU_OPTION_PRINT_BYTES,
		[CU_LIMIT_MALLOC_HEAP_SIZE] = GPU_OPTION_HEAP_BYTES,
	};

	if (limit >= ARRAY_SIZE(keys))
		return limit < CU_LIMIT_MAX ? CUDA_ERROR_UNSUPPORTED_LIMIT :
					      CUDA_ERROR_INVALID_VALUE;
	*key_out = keys[limit];
	return CUDA_SUCCESS;
}

cu_result cuCtxGetLimit(size_t *value_out, unsigned int limit)
{
	enum gpu_device_option key = 0;
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: find_limit(limit, &key);

	return ret ?: translate(context, gpu_device_get_option(context->gpu, key, value_out));
}

cu_result cuCtxSetLimit(unsigned int limit, size_t value)
{
	/* CUDA rounds a small size up, where libgpu would refuse it. */
	static const uint64_t min_bytes[] = {
		[CU_LIMIT_PRINTF_FIFO_SIZE] = 4 * KIB,
		[CU_LIMIT_MALLOC_HEAP_SIZE] = 64 * KIB,
	};
	enum gpu_device_option key = 0;
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: find_limit(limit, &key);

	if (ret)
		return ret;
	value = max_u64(max_u64(value, align_up(value, STACK_ALIGN)), min_bytes[limit]);
	return translate(context, gpu_device_set_option(context->gpu, key, value));
}

cu_result cuCtxGetCacheConfig(unsigned int *config_out)
{
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: require(config_out);

	if (!ret)
		*config_out = context->cache_config;
	return ret;
}

cu_result cuCtxSetCacheConfig(unsigned int config)
{
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: require(config <= CU_FUNC_CACHE_PREFER_EQUAL);

	if (!ret)
		context->cache_config = config;
	return ret;
}

/* Shared memory banks have a fixed size, so the setting is ignored, as in CUDA. */
cu_result cuCtxGetSharedMemConfig(unsigned int *config_out)
{
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: require(config_out);

	if (!ret)
		*config_out = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
	return ret;
}

cu_result cuCtxSetSharedMemConfig(unsigned int config)
{
	struct cu_context *context;
	cu_result ret = context_current(&context);

	return ret ?: require(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

/* There is one priority. */
cu_result cuCtxGetStreamPriorityRange(int *least_out, int *greatest_out)
{
	struct cu_context *context;
	cu_result ret = context_current(&context);

	if (!ret && least_out)
		*least_out = 0;
	if (!ret && greatest_out)
		*greatest_out = 0;
	return ret;
}

/* These two only signal an attached profiler, and none can attach. */
cu_result cuProfilerStart(void)
{
	struct cu_context *context;

	return context_current(&context);
}

cu_result cuProfilerStop(void)
{
	return cuProfilerStart();
}
