/* SPDX-License-Identifier: MIT */
/*
 * The prototypes of the calls that libcuda.so.1 implements. NVIDIA's reference describes them.
 * Each call that takes a function also takes a library's kernel, cast to a function.
 */
#ifndef LIBGPU_CUDA_API_H
#define LIBGPU_CUDA_API_H

#include "cuda/types.h"
#include "cuda/values.h"

#define CALL(symbol, release, params) cu_result symbol params;
#define STREAM_CALL(symbol, release, ending, params, args) \
	cu_result symbol params;                           \
	cu_result symbol##ending params;
#define FORWARDED(symbol, release, params, expression) cu_result symbol params;
#define REFUSED(symbol, release)
#define REFUSED_STREAM_CALL(symbol, release, ending)
#include "cuda/calls.h"

#endif
