/* SPDX-License-Identifier: MIT */
/*
 * The part of the CUDA Driver API that gpu-bench calls, under the names that libcuda.so.1 exports.
 * Source: NVIDIA's CUDA Driver API reference, release 13.0. Every call returns zero on success.
 */
#ifndef BENCH_CUDA_API_H
#define BENCH_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#define CU_STREAM_NON_BLOCKING 1
#define CU_STREAM_CAPTURE_MODE_THREAD_LOCAL 1
#define CU_MEMPOOL_ATTR_RELEASE_THRESHOLD 4

int cuInit(unsigned int flags);
int cuDriverGetVersion(int *version_out);
int cuGetErrorString(int error, const char **text_out);
int cuDeviceGetByPCIBusId(int *device_out, const char *pci_address);
int cuDevicePrimaryCtxRetain(void **context_out, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxSetCurrent(void *context);
int cuModuleLoadData(void **module_out, const void *image);
int cuModuleGetFunction(void **function_out, void *module, const char *name);
int cuStreamCreate(void **stream_out, unsigned int flags);
int cuStreamSynchronize(void *stream);
int cuMemAlloc_v2(uint64_t *address_out, size_t size_bytes);
int cuMemFree_v2(uint64_t address);
int cuMemHostAlloc(void **pointer_out, size_t size_bytes, unsigned int flags);
int cuMemFreeHost(void *pointer);
int cuDeviceGetDefaultMemPool(void **pool_out, int device);
int cuMemPoolSetAttribute(void *pool, int attribute, void *value);
int cuMemAllocAsync(uint64_t *address_out, size_t size_bytes, void *stream);
int cuMemFreeAsync(uint64_t address, void *stream);
int cuMemcpyHtoDAsync_v2(uint64_t dst, const void *src, size_t size_bytes, void *stream);
int cuMemcpyDtoHAsync_v2(void *dst, uint64_t src, size_t size_bytes, void *stream);
int cuMemcpyDtoDAsync_v2(uint64_t dst, uint64_t src, size_t size_bytes, void *stream);
int cuMemsetD32Async(uint64_t dst, unsigned int word, size_t count, void *stream);
int cuLaunchKernel(void *function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z,
		   unsigned int block_x, unsigned int block_y, unsigned int block_z,
		   unsigned int shared_bytes, void *stream, void **args, void **extra);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph_out);
int cuGraphInstantiateWithFlags(void **executable_out, void *graph, unsigned long long flags);
int cuGraphLaunch(void *executable, void *stream);
int cuGraphExecDestroy(void *executable);
int cuGraphDestroy(void *graph);

#endif
