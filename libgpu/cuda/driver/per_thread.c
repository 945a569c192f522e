// SPDX-License-Identifier: MIT
/* The _ptsz and _ptds forms: the same calls, but with the thread's own stream as the default. */
#include "cuda/driver/context/thread.h"
#include "cuda/driver/older.h"

/* clang-format off */
/* From a list of types, a list of parameters and one of their names. */
#define PARAMS_1(type) type a1
#define PARAMS_2(type, ...) type a2, PARAMS_1(__VA_ARGS__)
#define PARAMS_3(type, ...) type a3, PARAMS_2(__VA_ARGS__)
#define PARAMS_4(type, ...) type a4, PARAMS_3(__VA_ARGS__)
#define PARAMS_5(type, ...) type a5, PARAMS_4(__VA_ARGS__)
#define PARAMS_6(type, ...) type a6, PARAMS_5(__VA_ARGS__)
#define PARAMS_7(type, ...) type a7, PARAMS_6(__VA_ARGS__)
#define PARAMS_8(type, ...) type a8, PARAMS_7(__VA_ARGS__)
#define PARAMS_9(type, ...) type a9, PARAMS_8(__VA_ARGS__)
#define PARAMS_10(type, ...) type a10, PARAMS_9(__VA_ARGS__)
#define PARAMS_11(type, ...) type a11, PARAMS_10(__VA_ARGS__)
#define ARGS_1 a1
#define ARGS_2 a2, ARGS_1
#define ARGS_3 a3, ARGS_2
#define ARGS_4 a4, ARGS_3
#define ARGS_5 a5, ARGS_4
#define ARGS_6 a6, ARGS_5
#define ARGS_7 a7, ARGS_6
#define ARGS_8 a8, ARGS_7
#define ARGS_9 a9, ARGS_8
#define ARGS_10 a10, ARGS_9
#define ARGS_11 a11, ARGS_10
#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, twelfth, ...) twelfth
#define BY_COUNT(prefix, ...) \
	TWELFTH(__VA_ARGS__, prefix##11, prefix##10, prefix##9, prefix##8, prefix##7, prefix##6, \
		prefix##5, prefix##4, prefix##3, prefix##2, prefix##1)

/* The declaration makes the compiler check the types. */
#define PER_THREAD(form, call, ...) \
	extern typeof(call) form; \
	cu_result form(BY_COUNT(PARAMS_, __VA_ARGS__)(__VA_ARGS__)) \
	{ \
		cu_result ret; \
		this_thread.default_is_per_thread = true; \
		ret = call(BY_COUNT(ARGS_, __VA_ARGS__)); \
		this_thread.default_is_per_thread = false; \
		return ret; \
	}
#define PTSZ(call, ...) PER_THREAD(call##_ptsz, call, __VA_ARGS__)
#define PTDS(call, ...) PER_THREAD(call##_ptds, call, __VA_ARGS__)

#define UINT unsigned int
#define STREAM struct cu_stream *
#define HOST_FUNCTION typeof(void (*)(void *))
#define CALLBACK typeof(void (*)(STREAM, cu_result, void *))

PTSZ(cuLaunchKernel, struct cu_function *, UINT, UINT, UINT, UINT, UINT, UINT, UINT, STREAM,
     void **, void **)
PTSZ(cuLaunchCooperativeKernel, struct cu_function *, UINT, UINT, UINT, UINT, UINT, UINT, UINT,
     STREAM, void **)
PTSZ(cuLaunchKernelEx, const struct cu_launch_config *, struct cu_function *, void **, void **)
PTSZ(cuMemAllocAsync, cu_address *, size_t, STREAM)
PTSZ(cuMemAllocFromPoolAsync, cu_address *, size_t, struct cu_pool *, STREAM)
PTSZ(cuMemFreeAsync, cu_address, STREAM)
PTDS(cuMemcpy, cu_address, cu_address, size_t)
PTSZ(cuMemcpyAsync, cu_address, cu_address, size_t, STREAM)
PTDS(cuMemcpyHtoD_v2, cu_address, const void *, size_t)
PTSZ(cuMemcpyHtoDAsync_v2, cu_address, const void *, size_t, STREAM)
PTDS(cuMemcpyDtoH_v2, void *, cu_address, size_t)
PTSZ(cuMemcpyDtoHAsync_v2, void *, cu_address, size_t, STREAM)
PTDS(cuMemcpyDtoD_v2, cu_address, cu_address, size_t)
PTSZ(cuMemcpyDtoDAsync_v2, cu_address, cu_address, size_t, STREAM)
PTDS(cuMemcpyPeer, cu_address, struct cu_context *, cu_address, struct cu_context *, size_t)
PTSZ(cuMemcpyPeerAsync, cu_address, struct cu_context *, cu_address, struct cu_context *, size_t,
     STREAM)
PTDS(cuMemcpy2D_v2, const struct cu_copy_2d *)
PTDS(cuMemcpy2DUnaligned_v2, const struct cu_copy_2d *)
PTSZ(cuMemcpy2DAsync_v2, const struct cu_copy_2d *, STREAM)
PTDS(cuMemcpy3D_v2, const struct cu_copy_3d *)
PTSZ(cuMemcpy3DAsync_v2, const struct cu_copy_3d *, STREAM)
PTDS(cuMemcpy3DPeer, const struct cu_copy_3d_peer *)
PTSZ(cuMemcpy3DPeerAsync, const struct cu_copy_3d_peer *, STREAM)
PTSZ(cuMemcpyBatchAsync_v2, cu_address *, cu_address *, size_t *, size_t,
     struct cu_batch_attributes *, size_t *, size_t, STREAM)
PTSZ(cuMemcpy3DBatchAsync_v2, size_t, struct cu_batch_copy *, unsigned long long, STREAM)
PTDS(cuMemsetD8_v2, cu_address, unsigned char, size_t)
PTDS(cuMemsetD16_v2, cu_address, unsigned short, size_t)
PTDS(cuMemsetD32_v2, cu_address, UINT, size_t)
PTSZ(cuMemsetD8Async, cu_address, unsigned char, size_t, STREAM)
PTSZ(cuMemsetD16Async, cu_address, unsigned short, size_t, STREAM)
PTSZ(cuMemsetD32Async, cu_address, UINT, size_t, STREAM)
PTDS(cuMemsetD2D8_v2, cu_address, size_t, unsigned char, size_t, size_t)
PTDS(cuMemsetD2D16_v2, cu_address, size_t, unsigned short, size_t, size_t)
PTDS(cuMemsetD2D32_v2, cu_address, size_t, UINT, size_t, size_t)
PTSZ(cuMemsetD2D8Async, cu_address, size_t, unsigned char, size_t, size_t, STREAM)
PTSZ(cuMemsetD2D16Async, cu_address, size_t, unsigned short, size_t, size_t, STREAM)
PTSZ(cuMemsetD2D32Async, cu_address, size_t, UINT, size_t, size_t, STREAM)
PTSZ(cuStreamQuery, STREAM)
PTSZ(cuStreamSynchronize, STREAM)
PTSZ(cuStreamGetFlags, STREAM, unsigned int *)
PTSZ(cuStreamGetPriority, STREAM, int *)
PTSZ(cuStreamGetId, STREAM, unsigned long long *)
PTSZ(cuStreamGetDevice, STREAM, int *)
PTSZ(cuStreamGetCtx, STREAM, struct cu_context **)
PTSZ(cuStreamGetCtx_v2, STREAM, struct cu_context **, struct cu_green_context **)
PTSZ(cuStreamWaitEvent, STREAM, struct cu_event *, UINT)
PTSZ(cuStreamAddCallback, STREAM, CALLBACK, void *, UINT)
PTSZ(cuLaunchHostFunc, STREAM, HOST_FUNCTION, void *)
PTSZ(cuEventRecord, struct cu_event *, STREAM)
PTSZ(cuEventRecordWithFlags, struct cu_event *, STREAM, UINT)
PTSZ(cuStreamBeginCapture_v2, STREAM, UINT)
PTSZ(cuStreamBeginCaptureToGraph, STREAM, struct cu_graph *, struct cu_node *const *,
     const struct cu_edge *, size_t, UINT)
PTSZ(cuStreamEndCapture, STREAM, struct cu_graph **)
PTSZ(cuStreamIsCapturing, STREAM, unsigned int *)
PTSZ(cuStreamGetCaptureInfo_v3, STREAM, unsigned int *, uint64_t *, struct cu_graph **,
     struct cu_node *const **, const struct cu_edge **, size_t *)
PTSZ(cuStreamUpdateCaptureDependencies_v2, STREAM, struct cu_node **, const struct cu_edge *,
     size_t, UINT)
PTSZ(cuGraphInstantiateWithParams, struct cu_graph_exec **, struct cu_graph *,
     struct cu_instantiate_params *)
PTSZ(cuGraphUpload, struct cu_graph_exec *, STREAM)
PTSZ(cuGraphLaunch, struct cu_graph_exec *, STREAM)
PTSZ(cuStreamBeginCapture, STREAM)
PTSZ(cuStreamGetCaptureInfo, STREAM, unsigned int *, uint64_t *)
PTSZ(cuStreamGetCaptureInfo_v2, STREAM, unsigned int *, uint64_t *, struct cu_graph **,
     struct cu_node *const **, size_t *)
PTSZ(cuStreamUpdateCaptureDependencies, STREAM, struct cu_node **, size_t, UINT)
PTSZ(cuMemcpyBatchAsync, cu_address *, cu_address *, size_t *, size_t, struct cu_batch_attributes *,
     size_t *, size_t, size_t *, STREAM)
PTSZ(cuMemcpy3DBatchAsync, size_t, struct cu_batch_copy *, size_t *, unsigned long long, STREAM)
/* clang-format on */
