// SPDX-License-Identifier: MIT
/* Finding a context, waiting for it, and setting its flags. */
#include "cuda/driver/context/context.h"

struct context_hooks context_hooks;

cu_result context_find(struct cu_context **context)
{
	cu_result ret = driver_check();

	if (ret || !*context)
		return ret ?: context_current(context);
	if ((*context)->handle.kind == HANDLE_NONE)
		return CUDA_ERROR_CONTEXT_IS_DESTROYED;
	return handle_is(*context, HANDLE_CONTEXT) ? context_check_alive(*context) :
						     CUDA_ERROR_INVALID_CONTEXT;
}

cu_result context_of_device(int ordinal, struct cu_context **context_out)
{
	cu_result ret = device_check(ordinal);
	struct device *device;

	if (ret)
		return ret;
	device = &devices[ordinal];
	if (!context_current(context_out) && (*context_out)->device == device)
		return CUDA_SUCCESS;
	return context_hooks.open_internal(device, context_out);
}

cu_result context_wait(struct cu_context *context)
{
	return translate(context, gpu_device_wait(context->gpu, GPU_WAIT_FOREVER));
}

cu_result context_check_flags(unsigned int flags)
{
	unsigned int schedule = flags & CU_CTX_SCHED_MASK;

	if ((flags & ~CU_CTX_FLAGS_MASK) || (schedule & (schedule - 1)))
		return CUDA_ERROR_INVALID_VALUE;
	if (flags & (CU_CTX_COREDUMP_ENABLE | CU_CTX_USER_COREDUMP_ENABLE))
		return unsupported("a context with core dumps");
	return CUDA_SUCCESS;
}

cu_result cuCtxSetFlags(unsigned int flags)
{
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: context_check_flags(flags);

	if (!ret)
		context->flags = flags;
	return ret;
}
