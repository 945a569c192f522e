/* SPDX-License-Identifier: MIT */
/* From libgpu's errors to CUDA's. */
#ifndef LIBGPU_CUDA_DRIVER_ERROR_H
#define LIBGPU_CUDA_DRIVER_ERROR_H

#include "cuda/driver/driver.h"

cu_result translate_error(struct cu_context *context, int error);
/* For a call that opens a device. No code of CUDA's tells why that fails, so this prints it. */
cu_result translate_open(uint32_t index, int error);

/* CUDA's code for what libgpu returned. A fault is stored in the context, which may be NULL. */
static inline cu_result translate(struct cu_context *context, int ret)
{
	/* UNKNOWN is never reached. It shows the analysers that the result is not zero. */
	return ret ? translate_error(context, ret) ?: CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

#endif
