/* SPDX-License-Identifier: MIT */
/*
 * The part of the CUDA Runtime API that the benchmarks call. Source: NVIDIA's CUDA Runtime API
 * reference, release 13.0. Device pointers are integers here. The constants that the Driver API
 * has too are equal in both.
 */
#ifndef BENCH_CUDART_API_H
#define BENCH_CUDART_API_H

#include "cuda/runtime/types.h"

#define RT_CHANNEL_FLOAT 2

const char *cudaGetErrorString(int error);
int cudaRuntimeGetVersion(int *version_out);
int cudaDeviceGetByPCIBusId(int *device_out, const char *pci_address);
int cudaSetDevice(int device);
int cudaDeviceSynchronize(void);
int cudaDeviceGetAttribute(int *value_out, int attribute, int device);
int cudaGetDeviceProperties(struct rt_device *properties_out, int device);
int cudaMemGetInfo(size_t *free_bytes_out, size_t *total_bytes_out);
int cudaPointerGetAttributes(struct rt_pointer *attributes_out, uint64_t address);
int cudaLibraryLoadData(void **library_out, const void *image, int *jit_options, void **jit_values,
			unsigned int jit_count, int *options, void **values, unsigned int count);
int cudaLibraryUnload(void *library);
int cudaLibraryGetKernel(void **kernel_out, void *library, const char *name);
int cudaLibraryGetGlobal(uint64_t *address_out, size_t *size_bytes_out, void *library,
			 const char *name);
int cudaFuncGetAttributes(struct rt_function *attributes_out, const void *kernel);
int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks_out, const void *kernel, int threads,
						  size_t shared_bytes);
int cudaStreamCreateWithFlags(void **stream_out, unsigned int flags);
int cudaStreamDestroy(void *stream);
int cudaStreamQuery(void *stream);
int cudaStreamSynchronize(void *stream);
int cudaStreamWaitEvent(void *stream, void *event, unsigned int flags);
int cudaEventCreateWithFlags(void **event_out, unsigned int flags);
int cudaEventDestroy(void *event);
int cudaEventRecord(void *event, void *stream);
int cudaEventQuery(void *event);
int cudaEventSynchronize(void *event);
int cudaEventElapsedTime(float *ms_out, void *start, void *end);
int cudaMalloc(uint64_t *address_out, size_t size_bytes);
int cudaFree(uint64_t address);
int cudaMallocHost(void **pointer_out, size_t size_bytes);
int cudaFreeHost(void *pointer);
int cudaHostRegister(void *pointer, size_t size_bytes, unsigned int flags);
int cudaHostUnregister(void *pointer);
int cudaDeviceGetDefaultMemPool(void **pool_out, int device);
int cudaMemPoolSetAttribute(void *pool, int attribute, void *value);
int cudaMallocAsync(uint64_t *address_out, size_t size_bytes, void *stream);
int cudaFreeAsync(uint64_t address, void *stream);
int cudaMemcpy(uint64_t dst, uint64_t src, size_t size_bytes, enum rt_direction direction);
int cudaMemcpyAsync(uint64_t dst, uint64_t src, size_t size_bytes, enum rt_direction direction,
		    void *stream);
int cudaMemsetAsync(uint64_t dst, int byte, size_t size_bytes, void *stream);
int cudaLaunchKernel(const void *kernel, struct rt_dim grid, struct rt_dim block, void **args,
		     size_t shared_bytes, void *stream);
int cudaLaunchKernelExC(const struct rt_launch *config, const void *kernel, void **args);
int cudaLaunchCooperativeKernel(const void *kernel, struct rt_dim grid, struct rt_dim block,
				void **args, size_t shared_bytes, void *stream);
int cudaLaunchHostFunc(void *stream, void (*function)(void *context), void *context);
int cudaMalloc3DArray(void **array_out, const struct rt_channel_format *format,
		      struct rt_extent extent, unsigned int flags);
int cudaFreeArray(void *array);
int cudaMemcpy3DAsync(const struct rt_copy *copy, void *stream);
int cudaCreateTextureObject(uint64_t *texture_out, const struct rt_resource *resource,
			    const struct rt_texture *texture, const void *view);
int cudaDestroyTextureObject(uint64_t texture);
int cudaCreateSurfaceObject(uint64_t *surface_out, const struct rt_resource *resource);
int cudaDestroySurfaceObject(uint64_t surface);
int cudaIpcGetMemHandle(struct cu_ipc_memory *handle_out, uint64_t address);
int cudaIpcOpenMemHandle(uint64_t *address_out, struct cu_ipc_memory handle, unsigned int flags);
int cudaIpcCloseMemHandle(uint64_t address);
int cudaIpcGetEventHandle(struct cu_ipc_event *handle_out, void *event);
int cudaIpcOpenEventHandle(void **event_out, struct cu_ipc_event handle);
int cudaStreamBeginCapture(void *stream, int mode);
int cudaStreamEndCapture(void *stream, void **graph_out);
int cudaGraphInstantiate(void **executable_out, void *graph, unsigned long long flags);
int cudaGraphLaunch(void *executable, void *stream);
int cudaGraphGetRootNodes(void *graph, void **nodes_out, size_t *count);
int cudaGraphExecKernelNodeSetParams(void *executable, void *node,
				     const struct rt_kernel_node *params);
int cudaGraphCreate(void **graph_out, unsigned int flags);
int cudaGraphAddKernelNode(uintptr_t *node_out, void *graph, const uintptr_t *after, size_t count,
			   const struct rt_kernel_node *params);
int cudaGraphClone(void **clone_out, void *graph);
int cudaGraphExecUpdate(void *executable, void *graph, struct cu_update_result *result_out);
int cudaGraphExecDestroy(void *executable);
int cudaGraphDestroy(void *graph);

#endif
