// SPDX-License-Identifier: MIT
/* The Runtime API, as far as the everyday rows use it. */
#include <dlfcn.h>

#include "bench/common/cuda_call.h"
#include "bench/common/cudart_api.h"

/* clang-format off */
#define FOR_EACH_CALL(X) \
	X(GetErrorString) X(RuntimeGetVersion) X(DeviceGetByPCIBusId) X(SetDevice) \
	X(DeviceSynchronize) X(DeviceGetAttribute) X(GetDeviceProperties) X(MemGetInfo) \
	X(PointerGetAttributes) X(LibraryLoadData) X(LibraryUnload) X(LibraryGetKernel) \
	X(FuncGetAttributes) X(OccupancyMaxActiveBlocksPerMultiprocessor) \
	X(StreamCreateWithFlags) X(StreamDestroy) X(StreamQuery) X(StreamSynchronize) \
	X(StreamWaitEvent) X(EventCreateWithFlags) X(EventDestroy) X(EventRecord) \
	X(EventQuery) X(EventSynchronize) X(EventElapsedTime) X(Malloc) X(Free) X(MallocHost) \
	X(FreeHost) X(HostRegister) X(HostUnregister) X(DeviceGetDefaultMemPool) \
	X(MemPoolSetAttribute) X(MallocAsync) X(FreeAsync) X(Memcpy) X(MemcpyAsync) \
	X(MemsetAsync) X(LaunchKernel) X(LaunchCooperativeKernel) X(LaunchHostFunc) \
	X(Malloc3DArray) X(FreeArray) X(Memcpy3DAsync) X(CreateTextureObject) \
	X(DestroyTextureObject) X(StreamBeginCapture) X(StreamEndCapture) X(GraphInstantiate) \
	X(GraphLaunch) X(GraphGetRootNodes) X(GraphExecKernelNodeSetParams) \
	X(GraphExecDestroy) X(GraphDestroy) \
	X(LibraryGetGlobal) X(CreateSurfaceObject) X(DestroySurfaceObject) X(IpcGetMemHandle) \
	X(IpcOpenMemHandle) X(IpcCloseMemHandle) X(IpcGetEventHandle) X(IpcOpenEventHandle) \
	X(GraphCreate) X(GraphAddKernelNode) X(GraphClone) X(GraphExecUpdate) \
	X(LaunchKernelExC)
/* clang-format on */

#define DECLARE_CALL(name) __typeof__(&cuda##name) name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND_CALL(name) rt.name = dlsym(library, "cuda" #name);
#define TRY(name, ...) CUDA_TRY(rt.name, "cuda" #name, rt.GetErrorString, __VA_ARGS__)

static struct {
	FOR_EACH_CALL(DECLARE_CALL)
} rt;

static int device;
static void *graph, *executable_graph, *first_node;

static bool cudart_open(const struct target *target)
{
	void *library;

	/* The runtime asks for its driver library by name, and gets the one that is loaded. */
	library = load_library(target->cuda_library) ? load_library(target->cudart_library) : NULL;
	if (!library)
		return false;
	FOR_EACH_CALL(FIND_CALL)
	return TRY(DeviceGetByPCIBusId, &device, target->pci_address) && TRY(SetDevice, device);
}

static void cudart_identify(const struct target *target, struct identity *identity)
{
	int version;

	CALL(RuntimeGetVersion, &version);
	cuda_name_version(identity, version);
}

static void cudart_enter_thread(void)
{
	CALL(SetDevice, device);
}

static void *cudart_load_module(const void *image, size_t size_bytes)
{
	void *library;

	CALL(LibraryLoadData, &library, image, NULL, NULL, 0, NULL, NULL, 0);
	return library;
}

static void cudart_unload_module(void *module)
{
	CALL(LibraryUnload, module);
}

static void *cudart_find_kernel(void *module, const char *name)
{
	void *kernel;

	CALL(LibraryGetKernel, &kernel, module, name);
	return kernel;
}

static uint64_t cudart_find_variable(void *module, const char *name)
{
	uint64_t address;

	CALL(LibraryGetGlobal, &address, NULL, module, name);
	return address;
}

static void *cudart_create_stream(void)
{
	void *stream;

	CALL(StreamCreateWithFlags, &stream, CU_STREAM_NON_BLOCKING);
	return stream;
}

static void cudart_destroy_stream(void *stream)
{
	CALL(StreamDestroy, stream);
}

static void *cudart_create_event(enum event_kind kind)
{
	void *event;

	CALL(EventCreateWithFlags, &event, cuda_event_flags(kind));
	return event;
}

static void cudart_destroy_event(void *event)
{
	CALL(EventDestroy, event);
}

static uint64_t cudart_warp_threads(void)
{
	int threads;

	CALL(DeviceGetAttribute, &threads, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device);
	return threads;
}

static uint64_t cudart_warp_threads_of_all(void)
{
	struct rt_device properties;

	CALL(GetDeviceProperties, &properties, device);
	return properties.warp_threads;
}

static uint64_t cudart_free_bytes(void)
{
	size_t free_bytes, total_bytes;

	CALL(MemGetInfo, &free_bytes, &total_bytes);
	return free_bytes;
}

static bool cudart_is_device_memory(uint64_t address)
{
	struct rt_pointer attributes;

	CALL(PointerGetAttributes, &attributes, address);
	return attributes.memory_type == CU_MEMORYTYPE_DEVICE;
}

static uint64_t cudart_kernel_max_threads(void *kernel)
{
	struct rt_function attributes;

	CALL(FuncGetAttributes, &attributes, kernel);
	return attributes.max_threads;
}

static uint64_t cudart_blocks_per_sm(void *kernel, uint32_t threads)
{
	int blocks;

	CALL(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel, (int)threads, 0);
	return blocks;
}

static bool cudart_stream_is_done(void *stream)
{
	return QUERY(StreamQuery, stream);
}

static bool cudart_event_is_done(void *event)
{
	return QUERY(EventQuery, event);
}

static double cudart_elapsed_ns(void *start, void *end)
{
	float elapsed_ms;

	CALL(EventElapsedTime, &elapsed_ms, start, end);
	return elapsed_ms * 1e6;
}

static uint64_t cudart_alloc_device(size_t size_bytes)
{
	uint64_t address;

	CALL(Malloc, &address, size_bytes);
	return address;
}

static void cudart_free_device(uint64_t address)
{
	CALL(Free, address);
}

static void *cudart_alloc_pinned(size_t size_bytes)
{
	void *pointer;

	CALL(MallocHost, &pointer, size_bytes);
	return pointer;
}

static void cudart_free_pinned(void *pointer)
{
	CALL(FreeHost, pointer);
}

static void cudart_pin(void *pointer, size_t size_bytes)
{
	CALL(HostRegister, pointer, size_bytes, 0);
}

static void cudart_unpin(void *pointer)
{
	CALL(HostUnregister, pointer);
}

static void cudart_keep_pool(void)
{
	void *pool;

	CALL(DeviceGetDefaultMemPool, &pool, device);
	CALL(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
	     &(uint64_t){ UINT64_MAX });
}

static uint64_t cudart_alloc_async(void *stream, size_t size_bytes)
{
	uint64_t address;

	CALL(MallocAsync, &address, size_bytes, stream);
	return address;
}

static void cudart_free_async(void *stream, uint64_t address)
{
	CALL(FreeAsync, address, stream);
}

static void cudart_copy_to_device(void *stream, uint64_t dst, const void *src, size_t size_bytes)
{
	CALL(MemcpyAsync, dst, (uintptr_t)src, size_bytes, RT_HOST_TO_DEVICE, stream);
}

static void cudart_copy_to_host(void *stream, void *dst, uint64_t src, size_t size_bytes)
{
	CALL(MemcpyAsync, (uintptr_t)dst, src, size_bytes, RT_DEVICE_TO_HOST, stream);
}

static void cudart_copy(void *stream, uint64_t dst, uint64_t src, size_t size_bytes)
{
	CALL(MemcpyAsync, dst, src, size_bytes, RT_DEVICE_TO_DEVICE, stream);
}

static void cudart_upload_now(uint64_t dst, const void *src, size_t size_bytes)
{
	CALL(Memcpy, dst, (uintptr_t)src, size_bytes, RT_HOST_TO_DEVICE);
}

static void cudart_download_now(void *dst, uint64_t src, size_t size_bytes)
{
	CALL(Memcpy, (uintptr_t)dst, src, size_bytes, RT_DEVICE_TO_HOST);
}

static void cudart_fill(void *stream, uint64_t dst, uint32_t word, size_t size_bytes)
{
	CALL(MemsetAsync, dst, (uint8_t)word, size_bytes, stream);
}

static void cudart_launch(void *stream, const struct launch *launch)
{
	struct rt_dim grid = { launch->blocks, 1, 1 }, block = { launch->threads, 1, 1 };
	void *args[MAX_ARGS];

	cuda_list_args(args, launch->args, launch->arg_count);
	if (launch->is_cooperative)
		CALL(LaunchCooperativeKernel, launch->kernel, grid, block, args, 0, stream);
	else if (launch->cluster_blocks || launch->may_start_early)
		CALL(LaunchKernelExC,
		     (&(struct rt_launch){ grid, block, 0, stream,
					   (struct cu_attribute[]){ cuda_attribute(launch) }, 1 }),
		     launch->kernel, args);
	else
		CALL(LaunchKernel, launch->kernel, grid, block, args, 0, stream);
}

static void cudart_count_on_host(void *stream, uint32_t *counter)
{
	CALL(LaunchHostFunc, stream, cuda_add_one, counter);
}

static void cudart_record(void *event, void *stream)
{
	CALL(EventRecord, event, stream);
}

static void cudart_hold_stream(void *stream, void *event)
{
	CALL(StreamWaitEvent, stream, event, 0);
}

static void cudart_wait(void *stream)
{
	CALL(StreamSynchronize, stream);
}

static void cudart_wait_event(void *event)
{
	CALL(EventSynchronize, event);
}

static void cudart_wait_device(void)
{
	CALL(DeviceSynchronize);
}

static void *cudart_create_array(uint32_t side, uint32_t depth)
{
	struct rt_channel_format format = { { 32 }, RT_CHANNEL_FLOAT };
	void *array;

	CALL(Malloc3DArray, &array, &format, ((struct rt_extent){ side, side, depth }),
	     CUDA_ARRAY3D_SURFACE_LDST);
	return array;
}

static void cudart_destroy_array(void *array)
{
	CALL(FreeArray, array);
}

static struct rt_side side_of(const struct gpu_strided *memory, void *array, uint64_t rows)
{
	const void *pointer =
		(void *)(uintptr_t)memory->address; /* NOLINT(performance-no-int-to-ptr) */

	if (array)
		return (struct rt_side){ array };
	return (struct rt_side){ .memory = { pointer, memory->row_pitch_bytes,
					     memory->row_pitch_bytes, rows } };
}

static void cudart_copy_box(void *stream, const struct gpu_copy_desc *desc)
{
	size_t unit_bytes = desc->src_array.array || desc->dst_array.array ? sizeof(float) : 1;
	struct rt_copy copy = { side_of(&desc->src, desc->src_array.array, desc->rows),
				side_of(&desc->dst, desc->dst_array.array, desc->rows),
				{ desc->width_bytes / unit_bytes, desc->rows, desc->slices },
				RT_BY_ADDRESS };

	CALL(Memcpy3DAsync, &copy, stream);
}

static uint64_t cudart_create_texture(void *array)
{
	uint64_t texture;

	CALL(CreateTextureObject, &texture, &(struct rt_resource){ .array = array },
	     &(struct rt_texture){ .filter = CU_TR_FILTER_MODE_LINEAR }, NULL);
	return texture;
}

static void cudart_destroy_texture(uint64_t texture)
{
	CALL(DestroyTextureObject, texture);
}

static uint64_t cudart_create_surface(void *array)
{
	uint64_t surface;

	CALL(CreateSurfaceObject, &surface, &(struct rt_resource){ .array = array });
	return surface;
}

static void cudart_destroy_surface(uint64_t surface)
{
	CALL(DestroySurfaceObject, surface);
}

static void cudart_export_memory(uint64_t address, union ipc_handle *handle_out)
{
	CALL(IpcGetMemHandle, &handle_out->memory, address);
}

static uint64_t cudart_open_memory(const union ipc_handle *handle)
{
	uint64_t address;

	CALL(IpcOpenMemHandle, &address, handle->memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
	return address;
}

static void cudart_close_memory(uint64_t address)
{
	CALL(IpcCloseMemHandle, address);
}

static void cudart_export_event(void *event, union ipc_handle *handle_out)
{
	CALL(IpcGetEventHandle, &handle_out->event, event);
}

static void *cudart_open_event(const union ipc_handle *handle)
{
	void *event;

	CALL(IpcOpenEventHandle, &event, handle->event);
	return event;
}

static void cudart_begin_capture(void *stream)
{
	CALL(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static void cudart_instantiate_graph(void)
{
	CALL(GraphInstantiate, &executable_graph, graph, 0);
}

static void cudart_end_capture(void *stream)
{
	CALL(StreamEndCapture, stream, &graph);
	cudart_instantiate_graph();
}

static void cudart_end_capture_as_update(void *stream)
{
	struct cu_update_result result;
	void *update;

	CALL(StreamEndCapture, stream, &update);
	CALL(GraphExecUpdate, executable_graph, update, &result);
	CALL(GraphDestroy, update);
}

static void cudart_create_graph(void)
{
	CALL(GraphCreate, &graph, 0);
}

static uintptr_t cudart_add_node(const struct launch *launch, const uintptr_t *after,
				 uint32_t count)
{
	void *args[MAX_ARGS];
	struct rt_kernel_node params = { launch->kernel, cuda_shape(launch), args };
	uintptr_t node;

	cuda_list_args(args, launch->args, launch->arg_count);
	CALL(GraphAddKernelNode, &node, graph, after, count, &params);
	return node;
}

static void cudart_clone_graph(void)
{
	void *original = graph;

	CALL(GraphClone, &graph, original);
	CALL(GraphDestroy, original);
}

static void cudart_launch_graph(void *stream)
{
	CALL(GraphLaunch, executable_graph, stream);
}

static void cudart_update_graph(const struct launch *launch)
{
	void *args[MAX_ARGS];
	struct rt_kernel_node params = { launch->kernel, cuda_shape(launch), args };

	cuda_list_args(args, launch->args, launch->arg_count);
	if (!first_node)
		CALL(GraphGetRootNodes, graph, &first_node, &(size_t){ 1 });
	CALL(GraphExecKernelNodeSetParams, executable_graph, first_node, &params);
}

static void cudart_destroy_graph(void)
{
	first_node = NULL;
	CALL(GraphExecDestroy, executable_graph);
	CALL(GraphDestroy, graph);
}

const struct library_ops cudart_ops = {
	.name = "cudart",
	.title = "the Runtime API",
	.open = cudart_open,
	.identify = cudart_identify,
	.close = cudart_wait_device,
	.enter_thread = cudart_enter_thread,
	.load_module = cudart_load_module,
	.unload_module = cudart_unload_module,
	.find_kernel = cudart_find_kernel,
	.create_stream = cudart_create_stream,
	.destroy_stream = cudart_destroy_stream,
	.default_stream = cuda_default_stream,
	.create_event = cudart_create_event,
	.destroy_event = cudart_destroy_event,
	.warp_threads = cudart_warp_threads,
	.warp_threads_of_all = cudart_warp_threads_of_all,
	.free_bytes = cudart_free_bytes,
	.is_device_memory = cudart_is_device_memory,
	.kernel_max_threads = cudart_kernel_max_threads,
	.blocks_per_sm = cudart_blocks_per_sm,
	.stream_is_done = cudart_stream_is_done,
	.event_is_done = cudart_event_is_done,
	.elapsed_ns = cudart_elapsed_ns,
	.alloc_device = cudart_alloc_device,
	.free_device = cudart_free_device,
	.alloc_pinned = cudart_alloc_pinned,
	.free_pinned = cudart_free_pinned,
	.pin = cudart_pin,
	.unpin = cudart_unpin,
	.keep_pool = cudart_keep_pool,
	.alloc_async = cudart_alloc_async,
	.free_async = cudart_free_async,
	.copy_to_device = cudart_copy_to_device,
	.copy_to_host = cudart_copy_to_host,
	.copy = cudart_copy,
	.upload_now = cudart_upload_now,
	.download_now = cudart_download_now,
	.fill = cudart_fill,
	.launch = cudart_launch,
	.count_on_host = cudart_count_on_host,
	.record = cudart_record,
	.hold_stream = cudart_hold_stream,
	.wait = cudart_wait,
	.wait_event = cudart_wait_event,
	.wait_device = cudart_wait_device,
	.create_array = cudart_create_array,
	.destroy_array = cudart_destroy_array,
	.copy_box = cudart_copy_box,
	.create_texture = cudart_create_texture,
	.destroy_texture = cudart_destroy_texture,
	.begin_capture = cudart_begin_capture,
	.end_capture = cudart_end_capture,
	.launch_graph = cudart_launch_graph,
	.update_graph = cudart_update_graph,
	.destroy_graph = cudart_destroy_graph,
	.find_variable = cudart_find_variable,
	.create_surface = cudart_create_surface,
	.export_memory = cudart_export_memory,
	.open_memory = cudart_open_memory,
	.close_memory = cudart_close_memory,
	.export_event = cudart_export_event,
	.open_event = cudart_open_event,
	.end_capture_as_update = cudart_end_capture_as_update,
	.create_graph = cudart_create_graph,
	.add_node = cudart_add_node,
	.instantiate_graph = cudart_instantiate_graph,
	.destroy_surface = cudart_destroy_surface,
	.clone_graph = cudart_clone_graph,
};
