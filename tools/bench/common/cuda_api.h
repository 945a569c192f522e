/* SPDX-License-Identifier: MIT */
/*
 * The part of the CUDA Driver API that the benchmarks call, by libcuda.so.1's exported names.
 * Source: NVIDIA's CUDA Driver API reference, release 13.0. Every call returns zero on success.
 */
#ifndef BENCH_CUDA_API_H
#define BENCH_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#include "cuda/types.h"
#include "cuda/values.h"

#define CU_TENSOR_MAP_DATA_TYPE_FLOAT16 6

int cuInit(unsigned int flags);
int cuDriverGetVersion(int *version_out);
int cuGetErrorString(int error, const char **text_out);
int cuDeviceGetByPCIBusId(int *device_out, const char *pci_address);
int cuDevicePrimaryCtxRetain(void **context_out, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxCreate_v2(void **context_out, unsigned int flags, int device);
int cuCtxDestroy_v2(void *context);
int cuCtxSetCurrent(void *context);
int cuCtxSynchronize(void);
int cuDeviceGetAttribute(int *value_out, int attribute, int device);
int cuMemGetInfo_v2(size_t *free_bytes_out, size_t *total_bytes_out);
int cuPointerGetAttribute(void *value_out, int attribute, uint64_t address);
int cuFuncGetAttribute(int *value_out, int attribute, void *function);
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks_out, void *function, int threads,
						size_t shared_bytes);
int cuModuleLoad(void **module_out, const char *path);
int cuModuleUnload(void *module);
int cuModuleLoadData(void **module_out, const void *image);
int cuModuleGetFunction(void **function_out, void *module, const char *name);
int cuModuleGetGlobal_v2(uint64_t *address_out, size_t *size_bytes_out, void *module,
			 const char *name);
int cuFuncSetAttribute(void *function, int attribute, int value);
int cuTensorMapEncodeTiled(void *map_out, int type, uint32_t rank, uint64_t address,
			   const uint64_t *extent, const uint64_t *stride_bytes,
			   const uint32_t *box, const uint32_t *step, int interleave, int swizzle,
			   int promotion, int fill);
int cuEventCreate(void **event_out, unsigned int flags);
int cuEventDestroy_v2(void *event);
int cuEventQuery(void *event);
int cuEventRecord(void *event, void *stream);
int cuEventSynchronize(void *event);
int cuEventElapsedTime(float *ms_out, void *start, void *end);
int cuStreamCreate(void **stream_out, unsigned int flags);
int cuStreamDestroy_v2(void *stream);
int cuStreamQuery(void *stream);
int cuStreamWaitEvent(void *stream, void *event, unsigned int flags);
int cuStreamWriteValue32_v2(void *stream, uint64_t address, uint32_t value, unsigned int flags);
int cuStreamWaitValue32_v2(void *stream, uint64_t address, uint32_t value, unsigned int flags);
int cuStreamSynchronize(void *stream);
int cuMemAlloc_v2(uint64_t *address_out, size_t size_bytes);
int cuMemFree_v2(uint64_t address);
int cuMemHostAlloc(void **pointer_out, size_t size_bytes, unsigned int flags);
int cuMemFreeHost(void *pointer);
int cuMemHostRegister_v2(void *pointer, size_t size_bytes, unsigned int flags);
int cuMemHostUnregister(void *pointer);
int cuDeviceGetDefaultMemPool(void **pool_out, int device);
int cuMemPoolSetAttribute(void *pool, int attribute, void *value);
int cuMemAllocAsync(uint64_t *address_out, size_t size_bytes, void *stream);
int cuMemFreeAsync(uint64_t address, void *stream);
int cuMemAddressReserve(uint64_t *address_out, size_t size_bytes, size_t align_bytes, uint64_t hint,
			uint64_t flags);
int cuMemAddressFree(uint64_t address, size_t size_bytes);
int cuMemCreate(uint64_t *handle_out, size_t size_bytes, const struct cu_memory_props *props,
		uint64_t flags);
int cuMemRelease(uint64_t handle);
int cuMemMap(uint64_t address, size_t size_bytes, size_t offset_bytes, uint64_t handle,
	     uint64_t flags);
int cuMemSetAccess(uint64_t address, size_t size_bytes, const struct cu_access *accesses,
		   size_t count);
int cuMemUnmap(uint64_t address, size_t size_bytes);
int cuMemcpyHtoDAsync_v2(uint64_t dst, const void *src, size_t size_bytes, void *stream);
int cuMemcpyDtoHAsync_v2(void *dst, uint64_t src, size_t size_bytes, void *stream);
int cuMemcpyDtoDAsync_v2(uint64_t dst, uint64_t src, size_t size_bytes, void *stream);
int cuMemcpyPeerAsync(uint64_t dst, void *dst_context, uint64_t src, void *src_context,
		      size_t size_bytes, void *stream);
int cuMemcpyHtoD_v2(uint64_t dst, const void *src, size_t size_bytes);
int cuMemcpyDtoH_v2(void *dst, uint64_t src, size_t size_bytes);
int cuMemsetD32Async(uint64_t dst, unsigned int word, size_t count, void *stream);
int cuLaunchKernel(void *function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z,
		   unsigned int block_x, unsigned int block_y, unsigned int block_z,
		   unsigned int shared_bytes, void *stream, void **args, void **extra);
int cuLaunchKernelEx(const struct cu_launch_config *config, void *function, void **args,
		     void **extra);
int cuLaunchCooperativeKernel(void *function, unsigned int grid_x, unsigned int grid_y,
			      unsigned int grid_z, unsigned int block_x, unsigned int block_y,
			      unsigned int block_z, unsigned int shared_bytes, void *stream,
			      void **args);
int cuLaunchHostFunc(void *stream, void (*function)(void *context), void *context);
int cuArray3DCreate_v2(void **array_out, const struct cu_array_3d *desc);
int cuArrayDestroy(void *array);
int cuMemcpy3DAsync_v2(const struct cu_copy_3d *copy, void *stream);
int cuTexObjectCreate(uint64_t *texture_out, const struct cu_resource *resource,
		      const struct cu_texture *texture, const struct cu_view *view);
int cuTexObjectDestroy(uint64_t texture);
int cuSurfObjectCreate(uint64_t *surface_out, const struct cu_resource *resource);
int cuSurfObjectDestroy(uint64_t surface);
int cuIpcGetMemHandle(struct cu_ipc_memory *handle_out, uint64_t address);
int cuIpcOpenMemHandle_v2(uint64_t *address_out, struct cu_ipc_memory handle, unsigned int flags);
int cuIpcCloseMemHandle(uint64_t address);
int cuIpcGetEventHandle(struct cu_ipc_event *handle_out, void *event);
int cuIpcOpenEventHandle(void **event_out, struct cu_ipc_event handle);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph_out);
int cuGraphInstantiateWithFlags(void **executable_out, void *graph, unsigned long long flags);
int cuGraphLaunch(void *executable, void *stream);
int cuGraphGetRootNodes(void *graph, void **nodes_out, size_t *count);
int cuGraphExecKernelNodeSetParams_v2(void *executable, void *node,
				      const struct cu_kernel_params *params);
int cuGraphCreate(void **graph_out, unsigned int flags);
int cuGraphAddKernelNode_v2(uintptr_t *node_out, void *graph, const uintptr_t *after, size_t count,
			    const struct cu_kernel_params *params);
int cuGraphClone(void **clone_out, void *graph);
int cuGraphExecUpdate_v2(void *executable, void *graph, struct cu_update_result *result_out);
int cuGraphExecDestroy(void *executable);
int cuGraphDestroy(void *graph);

#endif
