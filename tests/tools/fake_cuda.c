// SPDX-License-Identifier: MIT
/*
 * Stands in for libcuda.so.1, on top of the model, so that gpu-bench's CUDA side runs with no card.
 * It shares gpu-bench's prototypes, so only a card shows that those are NVIDIA's.
 *
 * FAKE_CUDA_BUG names something to get wrong, which gpu-bench must notice.
 */
#include <gpu.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "bench/common/cuda_api.h"

#define ERROR_INVALID_VALUE 1
#define ERROR_NO_DEVICE 100
#define ERROR_INVALID_CONTEXT 201
#define ERROR_ILLEGAL_ADDRESS 700
#define ERROR_UNKNOWN 999

#define TIMEOUT_NS 20000000000ull
#define FAKE_DEVICE 5
#define MAX_PARAMS 8
/* Far beyond any wake-up copy. */
#define LARGE_COPY_BYTES 4096

static struct gpu_device *primary;
static _Thread_local struct gpu_device *current;

static bool has_bug(const char *name)
{
	const char *bug = getenv("FAKE_CUDA_BUG");

	return bug && !strcmp(bug, name);
}

static int result(int ret)
{
	if (!ret)
		return 0;
	return current ? ERROR_UNKNOWN : ERROR_INVALID_CONTEXT;
}

int cuInit(unsigned int flags)
{
	return has_bug("no_device") ? ERROR_NO_DEVICE : 0;
}

int cuDriverGetVersion(int *version_out)
{
	*version_out = 12080;
	return 0;
}

int cuGetErrorString(int error, const char **text_out)
{
	*text_out = error == ERROR_NO_DEVICE ? "the fake has no device" : gpu_last_error();
	return 0;
}

int cuDeviceGetByPCIBusId(int *device_out, const char *pci_address)
{
	*device_out = FAKE_DEVICE;
	return strcmp(pci_address, "0000:00:00.0") ? ERROR_INVALID_VALUE : 0;
}

int cuDevicePrimaryCtxRetain(void **context_out, int device)
{
	if (device != FAKE_DEVICE || gpu_device_open(0, 0, &primary))
		return ERROR_INVALID_VALUE;
	*context_out = primary;
	return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
	return device == FAKE_DEVICE ? result(gpu_device_close(primary)) : ERROR_INVALID_VALUE;
}

int cuCtxSetCurrent(void *context)
{
	current = context;
	return 0;
}

int cuModuleLoadData(void **module_out, const void *image)
{
	size_t size_bytes;

	return result(gpu_image_get_size(image, &size_bytes) ?:
			      gpu_module_load(current, image, size_bytes, 0, (void *)module_out));
}

int cuModuleGetFunction(void **function_out, void *module, const char *name)
{
	return result(gpu_module_find_kernel(module, name, (void *)function_out));
}

int cuStreamCreate(void **stream_out, unsigned int flags)
{
	if (flags != CU_STREAM_NON_BLOCKING)
		return ERROR_INVALID_VALUE;
	return result(gpu_stream_create(current, NULL, (void *)stream_out));
}

int cuStreamSynchronize(void *stream)
{
	return result(gpu_stream_wait(stream, TIMEOUT_NS));
}

int cuMemAlloc_v2(uint64_t *address_out, size_t size_bytes)
{
	return result(gpu_memory_alloc(current, size_bytes, 0, address_out));
}

int cuMemFree_v2(uint64_t address)
{
	return result(gpu_memory_free(current, address));
}

int cuMemAddressReserve(uint64_t *address_out, size_t size_bytes, size_t align_bytes, uint64_t hint,
			uint64_t flags)
{
	return result(gpu_address_reserve(size_bytes, align_bytes, hint, address_out));
}

int cuMemAddressFree(uint64_t address, size_t size_bytes)
{
	return result(gpu_address_free(address, size_bytes));
}

int cuMemCreate(uint64_t *handle_out, size_t size_bytes, const struct cu_memory_props *props,
		uint64_t flags)
{
	if (props->location.id != FAKE_DEVICE)
		return ERROR_INVALID_VALUE;
	return result(gpu_vram_create(current, size_bytes, 0, handle_out));
}

int cuMemRelease(uint64_t handle)
{
	return result(gpu_vram_release(handle));
}

int cuMemMap(uint64_t address, size_t size_bytes, size_t offset_bytes, uint64_t handle,
	     uint64_t flags)
{
	return result(gpu_address_map(address, size_bytes, handle, offset_bytes));
}

int cuMemSetAccess(uint64_t address, size_t size_bytes, const struct cu_access *accesses,
		   size_t count)
{
	return result(gpu_address_set_access(current, address, size_bytes, accesses->flags));
}

int cuMemUnmap(uint64_t address, size_t size_bytes)
{
	return result(gpu_address_unmap(address, size_bytes));
}

int cuMemHostAlloc(void **pointer_out, size_t size_bytes, unsigned int flags)
{
	return result(gpu_host_alloc(current, size_bytes, flags, pointer_out));
}

int cuMemFreeHost(void *pointer)
{
	return result(gpu_host_free(current, pointer));
}

int cuDeviceGetDefaultMemPool(void **pool_out, int device)
{
	*pool_out = primary;
	return device == FAKE_DEVICE ? 0 : ERROR_INVALID_VALUE;
}

int cuMemPoolSetAttribute(void *pool, int attribute, void *value)
{
	if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
		return ERROR_INVALID_VALUE;
	return result(gpu_device_set_option(pool, GPU_OPTION_POOL_KEEP_BYTES, *(uint64_t *)value));
}

int cuMemAllocAsync(uint64_t *address_out, size_t size_bytes, void *stream)
{
	return result(gpu_stream_alloc(stream, size_bytes, 0, address_out));
}

int cuMemFreeAsync(uint64_t address, void *stream)
{
	return result(gpu_stream_free(stream, address));
}

/* How many of a copy's first bytes a bug leaves out. */
static size_t lost_bytes(const char *bug, size_t size_bytes)
{
	return size_bytes >= LARGE_COPY_BYTES && has_bug(bug) ? sizeof(uint64_t) : 0;
}

int cuMemcpyHtoDAsync_v2(uint64_t dst, const void *src, size_t size_bytes, void *stream)
{
	size_t lost = lost_bytes("short_upload", size_bytes);

	return result(gpu_copy_from_host(stream, dst + lost, (const char *)src + lost,
					 size_bytes - lost));
}

int cuMemcpyDtoHAsync_v2(void *dst, uint64_t src, size_t size_bytes, void *stream)
{
	size_t lost = lost_bytes("short_download", size_bytes);

	return result(gpu_copy_to_host(stream, (char *)dst + lost, src + lost, size_bytes - lost));
}

int cuMemcpyDtoDAsync_v2(uint64_t dst, uint64_t src, size_t size_bytes, void *stream)
{
	size_t lost = lost_bytes("short_on_device", size_bytes);

	return result(gpu_copy(stream, dst + lost, src + lost, size_bytes - lost));
}

int cuMemsetD32Async(uint64_t dst, unsigned int word, size_t count, void *stream)
{
	size_t size_bytes = count * sizeof(word), lost = lost_bytes("short_on_device", size_bytes);

	return result(gpu_fill(stream, dst + lost, &word, sizeof(word), size_bytes - lost));
}

int cuLaunchKernel(void *function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z,
		   unsigned int block_x, unsigned int block_y, unsigned int block_z,
		   unsigned int shared_bytes, void *stream, void **args, void **extra)
{
	static atomic_uint launch_count;
	unsigned int number = ++launch_count;
	struct gpu_arg gpu_args[MAX_PARAMS];
	struct gpu_launch_desc desc = {
		.size = sizeof(desc),
		.grid = { grid_x, grid_y, grid_z },
		.block = { block_x, block_y, block_z },
		.dynamic_shared_bytes = shared_bytes,
		.args = gpu_args,
	};
	uint32_t size_bytes;

	if (!current)
		return ERROR_INVALID_CONTEXT;
	if ((number == 1 && has_bug("lose_first_launch")) ||
	    (number == 18 && has_bug("lose_later_launch")))
		return 0;
	while (desc.arg_count < MAX_PARAMS &&
	       !gpu_kernel_get_param(function, desc.arg_count, NULL, &size_bytes)) {
		gpu_args[desc.arg_count] = (struct gpu_arg){ args[desc.arg_count], size_bytes };
		desc.arg_count++;
	}
	return result(gpu_launch(stream, function, &desc));
}

int cuStreamBeginCapture_v2(void *stream, int mode)
{
	return result(gpu_stream_begin_capture(stream, 0));
}

int cuStreamEndCapture(void *stream, void **graph_out)
{
	return result(gpu_stream_end_capture(stream, (void *)graph_out));
}

/* One of libgpu's graphs is both of CUDA's kinds. */
int cuGraphInstantiateWithFlags(void **executable_out, void *graph, unsigned long long flags)
{
	*executable_out = graph;
	return 0;
}

int cuGraphLaunch(void *executable, void *stream)
{
	if (has_bug("fault_in_graph"))
		return ERROR_ILLEGAL_ADDRESS;
	if (has_bug("crash_in_graph"))
		raise(SIGKILL);
	if (has_bug("lose_graph"))
		return 0;
	return result(gpu_graph_launch(executable, stream));
}

int cuGraphExecDestroy(void *executable)
{
	return 0;
}

int cuGraphDestroy(void *graph)
{
	return result(gpu_graph_destroy(graph));
}
