// SPDX-License-Identifier: MIT
/* The Driver API. Its waits take no timeout, so a benchmark needs a watchdog. */
#include <dlfcn.h>

#include "bench/common/cuda_api.h"
#include "bench/common/cuda_call.h"

/* clang-format off */
#define FOR_EACH_CALL(X) \
	X(Init) X(DriverGetVersion) X(GetErrorString) X(DeviceGetByPCIBusId) \
	X(DevicePrimaryCtxRetain) X(DevicePrimaryCtxRelease_v2) X(CtxSetCurrent) \
	X(ModuleLoadData) X(ModuleGetFunction) X(StreamCreate) X(StreamSynchronize) \
	X(MemAddressReserve) X(MemAddressFree) X(MemCreate) X(MemRelease) X(MemMap) \
	X(MemSetAccess) X(MemUnmap) \
	X(MemAlloc_v2) X(MemFree_v2) X(MemHostAlloc) X(MemFreeHost) X(MemcpyHtoDAsync_v2) \
	X(MemcpyDtoHAsync_v2) X(MemcpyDtoDAsync_v2) X(MemsetD32Async) X(LaunchKernel) \
	X(DeviceGetDefaultMemPool) X(MemPoolSetAttribute) X(MemAllocAsync) X(MemFreeAsync) \
	X(StreamBeginCapture_v2) X(StreamEndCapture) X(GraphInstantiateWithFlags) \
	X(GraphLaunch) X(GraphExecDestroy) X(GraphDestroy) X(ModuleLoad) X(ModuleUnload) \
	X(FuncSetAttribute) X(TensorMapEncodeTiled) X(EventCreate) X(EventRecord) \
	X(EventSynchronize) X(EventElapsedTime) X(Array3DCreate_v2) X(ArrayDestroy) \
	X(Memcpy3DAsync_v2) X(TexObjectCreate) X(TexObjectDestroy) X(CtxSynchronize) \
	X(DeviceGetAttribute) X(MemGetInfo_v2) X(PointerGetAttribute) X(FuncGetAttribute) \
	X(OccupancyMaxActiveBlocksPerMultiprocessor) X(EventDestroy_v2) X(EventQuery) \
	X(StreamDestroy_v2) X(StreamQuery) X(StreamWaitEvent) X(StreamWriteValue32_v2) \
	X(MemHostRegister_v2) X(MemHostUnregister) X(MemcpyHtoD_v2) X(MemcpyDtoH_v2) \
	X(LaunchCooperativeKernel) X(LaunchHostFunc) X(GraphGetRootNodes) \
	X(GraphExecKernelNodeSetParams_v2) \
	X(ModuleGetGlobal_v2) X(SurfObjectCreate) X(SurfObjectDestroy) X(IpcGetMemHandle) \
	X(IpcOpenMemHandle_v2) X(IpcCloseMemHandle) X(IpcGetEventHandle) X(IpcOpenEventHandle) \
	X(GraphCreate) X(GraphAddKernelNode_v2) X(GraphClone) X(GraphExecUpdate_v2) \
	X(LaunchKernelEx) X(StreamWaitValue32_v2) X(CtxCreate_v2) X(CtxDestroy_v2) X(MemcpyPeerAsync)
/* clang-format on */

#define DECLARE_CALL(name) __typeof__(&cu##name) name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND_CALL(name) cu.name = dlsym(library, "cu" #name);

static struct {
	FOR_EACH_CALL(DECLARE_CALL)
} cu;

static int device;
static void *context, *peer, *graph, *executable_graph, *first_node, *start_event, *end_event;

static const char *error_text(int error)
{
	const char *text = NULL;

	if (cu.GetErrorString)
		cu.GetErrorString(error, &text);
	return text;
}

#define TRY(name, ...) CUDA_TRY(cu.name, "cu" #name, error_text, __VA_ARGS__)

static bool cuda_open(const struct target *target)
{
	void *library = load_library(target->cuda_library);

	if (!library)
		return false;
	FOR_EACH_CALL(FIND_CALL)
	return TRY(Init, 0) && TRY(DeviceGetByPCIBusId, &device, target->pci_address) &&
	       TRY(DevicePrimaryCtxRetain, &context, device) && TRY(CtxSetCurrent, context);
}

static void cuda_identify(const struct target *target, struct identity *identity)
{
	int version;

	CALL(DriverGetVersion, &version);
	cuda_name_version(identity, version);
}

static void cuda_close(void)
{
	if (peer)
		CALL(CtxDestroy_v2, peer);
	CALL(DevicePrimaryCtxRelease_v2, device);
}

static void cuda_enter_thread(void)
{
	CALL(CtxSetCurrent, context);
}

static void *cuda_load_module(const void *image, size_t size_bytes)
{
	void *module;

	CALL(ModuleLoadData, &module, image);
	return module;
}

static void *cuda_load_module_file(const char *path)
{
	void *module;

	CALL(ModuleLoad, &module, path);
	return module;
}

static void cuda_unload_module(void *module)
{
	CALL(ModuleUnload, module);
}

static void *cuda_find_kernel(void *module, const char *name)
{
	void *kernel;

	CALL(ModuleGetFunction, &kernel, module, name);
	return kernel;
}

static void cuda_allow_shared(void *kernel, uint32_t size_bytes)
{
	CALL(FuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
	     (int)size_bytes);
}

/* CUDA numbers sizes from 1 for the least, with 0 for none. */
static int size_code(uint64_t bytes, uint64_t least)
{
	return bytes ? 1 + __builtin_ctzll(bytes / least) : 0;
}

static void cuda_encode_map(const struct gpu_tensor_desc *desc, void *map_out)
{
	CALL(TensorMapEncodeTiled, map_out, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, desc->rank,
	     desc->address, desc->extent, desc->stride_bytes + 1, desc->box, desc->step, 0,
	     size_code(desc->swizzle_bytes, 32), size_code(desc->l2_promotion_bytes, 64), 0);
}

static uint64_t cuda_find_variable(void *module, const char *name)
{
	uint64_t address;

	CALL(ModuleGetGlobal_v2, &address, NULL, module, name);
	return address;
}

static void *cuda_create_stream(void)
{
	void *stream;

	CALL(StreamCreate, &stream, CU_STREAM_NON_BLOCKING);
	return stream;
}

static void cuda_destroy_stream(void *stream)
{
	CALL(StreamDestroy_v2, stream);
}

static void *cuda_create_event(enum event_kind kind)
{
	void *event;

	CALL(EventCreate, &event, cuda_event_flags(kind));
	return event;
}

static void cuda_destroy_event(void *event)
{
	CALL(EventDestroy_v2, event);
}

static uint64_t cuda_warp_threads(void)
{
	int threads;

	CALL(DeviceGetAttribute, &threads, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device);
	return threads;
}

static uint64_t cuda_free_bytes(void)
{
	size_t free_bytes, total_bytes;

	CALL(MemGetInfo_v2, &free_bytes, &total_bytes);
	return free_bytes;
}

static bool cuda_is_device_memory(uint64_t address)
{
	unsigned int type;

	CALL(PointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
	return type == CU_MEMORYTYPE_DEVICE;
}

static uint64_t cuda_kernel_max_threads(void *kernel)
{
	int threads;

	CALL(FuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
	return threads;
}

static uint64_t cuda_blocks_per_sm(void *kernel, uint32_t threads)
{
	int blocks;

	CALL(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel, (int)threads, 0);
	return blocks;
}

static bool cuda_stream_is_done(void *stream)
{
	return QUERY(StreamQuery, stream);
}

static bool cuda_event_is_done(void *event)
{
	return QUERY(EventQuery, event);
}

static double cuda_elapsed_ns(void *start, void *end)
{
	float elapsed_ms;

	CALL(EventElapsedTime, &elapsed_ms, start, end);
	return elapsed_ms * 1e6;
}

static uint64_t cuda_alloc_device(size_t size_bytes)
{
	uint64_t address;

	CALL(MemAlloc_v2, &address, size_bytes);
	return address;
}

static void cuda_free_device(uint64_t address)
{
	CALL(MemFree_v2, address);
}

static void *cuda_alloc_pinned(size_t size_bytes)
{
	void *pointer;

	CALL(MemHostAlloc, &pointer, size_bytes, 0);
	return pointer;
}

static void cuda_free_pinned(void *pointer)
{
	CALL(MemFreeHost, pointer);
}

static void cuda_pin(void *pointer, size_t size_bytes)
{
	CALL(MemHostRegister_v2, pointer, size_bytes, 0);
}

static void cuda_unpin(void *pointer)
{
	CALL(MemHostUnregister, pointer);
}

static void cuda_keep_pool(void)
{
	uint64_t threshold = UINT64_MAX;
	void *pool;

	CALL(DeviceGetDefaultMemPool, &pool, device);
	CALL(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

static uint64_t cuda_alloc_async(void *stream, size_t size_bytes)
{
	uint64_t address;

	CALL(MemAllocAsync, &address, size_bytes, stream);
	return address;
}

static void cuda_free_async(void *stream, uint64_t address)
{
	CALL(MemFreeAsync, address, stream);
}

static struct virtual_memory cuda_create_virtual(size_t size_bytes)
{
	struct cu_memory_props props = { CU_MEM_ALLOCATION_TYPE_PINNED,
					 0,
					 { CU_MEM_LOCATION_TYPE_DEVICE, device } };
	struct virtual_memory memory = { .size_bytes = size_bytes };

	CALL(MemAddressReserve, &memory.address, size_bytes, 0, 0, 0);
	CALL(MemCreate, &memory.handle, size_bytes, &props, 0);
	return memory;
}

static void cuda_destroy_virtual(const struct virtual_memory *memory)
{
	CALL(MemRelease, memory->handle);
	CALL(MemAddressFree, memory->address, memory->size_bytes);
}

static void cuda_map(const struct virtual_memory *memory)
{
	struct cu_access access = { { CU_MEM_LOCATION_TYPE_DEVICE, device },
				    CU_MEM_ACCESS_FLAGS_PROT_READWRITE };

	CALL(MemMap, memory->address, memory->size_bytes, 0, memory->handle, 0);
	CALL(MemSetAccess, memory->address, memory->size_bytes, &access, 1);
}

static void cuda_unmap(const struct virtual_memory *memory)
{
	CALL(MemUnmap, memory->address, memory->size_bytes);
}

static void cuda_copy_to_device(void *stream, uint64_t dst, const void *src, size_t size_bytes)
{
	CALL(MemcpyHtoDAsync_v2, dst, src, size_bytes, stream);
}

static void cuda_copy_to_host(void *stream, void *dst, uint64_t src, size_t size_bytes)
{
	CALL(MemcpyDtoHAsync_v2, dst, src, size_bytes, stream);
}

static void cuda_copy(void *stream, uint64_t dst, uint64_t src, size_t size_bytes)
{
	CALL(MemcpyDtoDAsync_v2, dst, src, size_bytes, stream);
}

static void cuda_upload_now(uint64_t dst, const void *src, size_t size_bytes)
{
	CALL(MemcpyHtoD_v2, dst, src, size_bytes);
}

static void cuda_download_now(void *dst, uint64_t src, size_t size_bytes)
{
	CALL(MemcpyDtoH_v2, dst, src, size_bytes);
}

static void cuda_fill(void *stream, uint64_t dst, uint32_t word, size_t size_bytes)
{
	CALL(MemsetD32Async, dst, word, size_bytes / sizeof(word), stream);
}

static void cuda_launch(void *stream, const struct launch *launch)
{
	void *args[MAX_ARGS];

	cuda_list_args(args, launch->args, launch->arg_count);
	if (launch->is_cooperative)
		CALL(LaunchCooperativeKernel, launch->kernel, launch->blocks, 1, 1, launch->threads,
		     1, 1, 0, stream, args);
	else if (launch->cluster_blocks || launch->may_start_early)
		CALL(LaunchKernelEx,
		     (&(struct cu_launch_config){ cuda_shape(launch), stream,
						  (struct cu_attribute[]){ cuda_attribute(launch) },
						  1 }),
		     launch->kernel, args, NULL);
	else
		CALL(LaunchKernel, launch->kernel, launch->blocks, 1, 1, launch->threads, 1, 1, 0,
		     stream, args, NULL);
}

static void cuda_count_on_host(void *stream, uint32_t *counter)
{
	CALL(LaunchHostFunc, stream, cuda_add_one, counter);
}

static void cuda_write_value(void *stream, uint64_t address, uint32_t value)
{
	CALL(StreamWriteValue32_v2, stream, address, value, 0);
}

static void cuda_wait_value(void *stream, uint64_t address, uint32_t value)
{
	CALL(StreamWaitValue32_v2, stream, address, value, CU_STREAM_WAIT_VALUE_GEQ);
}

static void cuda_record(void *event, void *stream)
{
	CALL(EventRecord, event, stream);
}

static void cuda_hold_stream(void *stream, void *event)
{
	CALL(StreamWaitEvent, stream, event, 0);
}

static void cuda_wait(void *stream)
{
	CALL(StreamSynchronize, stream);
}

static void cuda_wait_event(void *event)
{
	CALL(EventSynchronize, event);
}

static void cuda_wait_device(void)
{
	CALL(CtxSynchronize);
}

static double cuda_time_launches(void *stream, void *kernel, const struct gpu_launch_desc *desc,
				 uint32_t count)
{
	const uint32_t *grid = desc->grid, *block = desc->block;
	void *args[MAX_ARGS];

	if (!start_event) {
		start_event = cuda_create_event(EVENT_TIMED);
		end_event = cuda_create_event(EVENT_TIMED);
	}
	cuda_list_args(args, desc->args, desc->arg_count);
	for (uint32_t i = 0; i <= count; i++) {
		CALL(LaunchKernel, kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
		     desc->dynamic_shared_bytes, stream, args, NULL);
		if (!i)
			cuda_record(start_event, stream);
	}
	cuda_record(end_event, stream);
	cuda_wait_event(end_event);
	return cuda_elapsed_ns(start_event, end_event);
}

static void *cuda_create_array(uint32_t side, uint32_t depth)
{
	void *array;

	CALL(Array3DCreate_v2, &array,
	     (&(struct cu_array_3d){ side, side, depth, CU_AD_FORMAT_FLOAT, 1,
				     CUDA_ARRAY3D_SURFACE_LDST }));
	return array;
}

static void cuda_destroy_array(void *array)
{
	CALL(ArrayDestroy, array);
}

static struct cu_side_3d side_of(const struct gpu_strided *memory, void *array, uint64_t rows)
{
	return (struct cu_side_3d){
		.memory_type = array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED,
		.device = memory->address,
		.array = array,
		.pitch_bytes = memory->row_pitch_bytes,
		.height = rows,
	};
}

static void cuda_copy_box(void *stream, const struct gpu_copy_desc *desc)
{
	struct cu_copy_3d copy = { side_of(&desc->src, desc->src_array.array, desc->rows),
				   side_of(&desc->dst, desc->dst_array.array, desc->rows),
				   desc->width_bytes, desc->rows, desc->slices };

	CALL(Memcpy3DAsync_v2, &copy, stream);
}

static uint64_t cuda_create_texture(void *array)
{
	uint64_t texture;

	CALL(TexObjectCreate, &texture, &(struct cu_resource){ .array = array },
	     &(struct cu_texture){ .filter = CU_TR_FILTER_MODE_LINEAR }, NULL);
	return texture;
}

static void cuda_destroy_texture(uint64_t texture)
{
	CALL(TexObjectDestroy, texture);
}

static uint64_t cuda_create_surface(void *array)
{
	uint64_t surface;

	CALL(SurfObjectCreate, &surface, &(struct cu_resource){ .array = array });
	return surface;
}

static void cuda_destroy_surface(uint64_t surface)
{
	CALL(SurfObjectDestroy, surface);
}

static void cuda_export_memory(uint64_t address, union ipc_handle *handle_out)
{
	CALL(IpcGetMemHandle, &handle_out->memory, address);
}

static uint64_t cuda_open_memory(const union ipc_handle *handle)
{
	uint64_t address;

	CALL(IpcOpenMemHandle_v2, &address, handle->memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
	return address;
}

static void cuda_close_memory(uint64_t address)
{
	CALL(IpcCloseMemHandle, address);
}

static void cuda_export_event(void *event, union ipc_handle *handle_out)
{
	CALL(IpcGetEventHandle, &handle_out->event, event);
}

static void *cuda_open_event(const union ipc_handle *handle)
{
	void *event;

	CALL(IpcOpenEventHandle, &event, handle->event);
	return event;
}

static uint64_t cuda_open_peer(size_t size_bytes)
{
	uint64_t address;

	CALL(CtxCreate_v2, &peer, 0, device);
	address = cuda_alloc_device(size_bytes);
	CALL(CtxSetCurrent, context);
	return address;
}

static void cuda_copy_peer(void *stream, uint64_t dst, uint64_t src, size_t size_bytes,
			   bool is_to_peer)
{
	CALL(MemcpyPeerAsync, dst, is_to_peer ? peer : context, src, is_to_peer ? context : peer,
	     size_bytes, stream);
}

static void cuda_begin_capture(void *stream)
{
	CALL(StreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static void cuda_instantiate_graph(void)
{
	CALL(GraphInstantiateWithFlags, &executable_graph, graph, 0);
}

static void cuda_end_capture(void *stream)
{
	CALL(StreamEndCapture, stream, &graph);
	cuda_instantiate_graph();
}

static void cuda_end_capture_as_update(void *stream)
{
	struct cu_update_result result;
	void *update;

	CALL(StreamEndCapture, stream, &update);
	CALL(GraphExecUpdate_v2, executable_graph, update, &result);
	CALL(GraphDestroy, update);
}

static void cuda_create_graph(void)
{
	CALL(GraphCreate, &graph, 0);
}

static uintptr_t cuda_add_node(const struct launch *launch, const uintptr_t *after, uint32_t count)
{
	void *args[MAX_ARGS];
	struct cu_kernel_params params = { launch->kernel, cuda_shape(launch), args };
	uintptr_t node;

	cuda_list_args(args, launch->args, launch->arg_count);
	CALL(GraphAddKernelNode_v2, &node, graph, after, count, &params);
	return node;
}

static void cuda_clone_graph(void)
{
	void *original = graph;

	CALL(GraphClone, &graph, original);
	CALL(GraphDestroy, original);
}

static void cuda_launch_graph(void *stream)
{
	CALL(GraphLaunch, executable_graph, stream);
}

static void cuda_update_graph(const struct launch *launch)
{
	void *args[MAX_ARGS];
	struct cu_kernel_params params = { launch->kernel, cuda_shape(launch), args };

	cuda_list_args(args, launch->args, launch->arg_count);
	if (!first_node)
		CALL(GraphGetRootNodes, graph, &first_node, &(size_t){ 1 });
	CALL(GraphExecKernelNodeSetParams_v2, executable_graph, first_node, &params);
}

static void cuda_destroy_graph(void)
{
	first_node = NULL;
	CALL(GraphExecDestroy, executable_graph);
	CALL(GraphDestroy, graph);
}

const struct library_ops cuda_ops = {
	.name = "cuda",
	.title = "CUDA",
	.open = cuda_open,
	.identify = cuda_identify,
	.close = cuda_close,
	.enter_thread = cuda_enter_thread,
	.load_module = cuda_load_module,
	.load_module_file = cuda_load_module_file,
	.unload_module = cuda_unload_module,
	.find_kernel = cuda_find_kernel,
	.allow_shared = cuda_allow_shared,
	.encode_map = cuda_encode_map,
	.create_stream = cuda_create_stream,
	.destroy_stream = cuda_destroy_stream,
	.default_stream = cuda_default_stream,
	.create_event = cuda_create_event,
	.destroy_event = cuda_destroy_event,
	.warp_threads = cuda_warp_threads,
	.free_bytes = cuda_free_bytes,
	.is_device_memory = cuda_is_device_memory,
	.kernel_max_threads = cuda_kernel_max_threads,
	.blocks_per_sm = cuda_blocks_per_sm,
	.stream_is_done = cuda_stream_is_done,
	.event_is_done = cuda_event_is_done,
	.elapsed_ns = cuda_elapsed_ns,
	.alloc_device = cuda_alloc_device,
	.free_device = cuda_free_device,
	.alloc_pinned = cuda_alloc_pinned,
	.free_pinned = cuda_free_pinned,
	.pin = cuda_pin,
	.unpin = cuda_unpin,
	.keep_pool = cuda_keep_pool,
	.alloc_async = cuda_alloc_async,
	.free_async = cuda_free_async,
	.create_virtual = cuda_create_virtual,
	.destroy_virtual = cuda_destroy_virtual,
	.map = cuda_map,
	.unmap = cuda_unmap,
	.copy_to_device = cuda_copy_to_device,
	.copy_to_host = cuda_copy_to_host,
	.copy = cuda_copy,
	.upload_now = cuda_upload_now,
	.download_now = cuda_download_now,
	.fill = cuda_fill,
	.launch = cuda_launch,
	.count_on_host = cuda_count_on_host,
	.write_value = cuda_write_value,
	.record = cuda_record,
	.hold_stream = cuda_hold_stream,
	.wait = cuda_wait,
	.wait_event = cuda_wait_event,
	.wait_device = cuda_wait_device,
	.time_launches = cuda_time_launches,
	.create_array = cuda_create_array,
	.destroy_array = cuda_destroy_array,
	.copy_box = cuda_copy_box,
	.create_texture = cuda_create_texture,
	.destroy_texture = cuda_destroy_texture,
	.begin_capture = cuda_begin_capture,
	.end_capture = cuda_end_capture,
	.launch_graph = cuda_launch_graph,
	.update_graph = cuda_update_graph,
	.destroy_graph = cuda_destroy_graph,
	.find_variable = cuda_find_variable,
	.create_surface = cuda_create_surface,
	.export_memory = cuda_export_memory,
	.open_memory = cuda_open_memory,
	.close_memory = cuda_close_memory,
	.export_event = cuda_export_event,
	.open_event = cuda_open_event,
	.end_capture_as_update = cuda_end_capture_as_update,
	.create_graph = cuda_create_graph,
	.add_node = cuda_add_node,
	.instantiate_graph = cuda_instantiate_graph,
	.destroy_surface = cuda_destroy_surface,
	.clone_graph = cuda_clone_graph,
	.wait_value = cuda_wait_value,
	.open_peer = cuda_open_peer,
	.copy_peer = cuda_copy_peer,
};
