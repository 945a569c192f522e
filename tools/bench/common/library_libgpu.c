// SPDX-License-Identifier: MIT
#include <errno.h>
#include <gpu.h>
#include <stdio.h>

#include "bench/common/library.h"

/* clang-format off */
#define FOR_EACH_CALL(X) \
	X(version) X(last_error) X(device_get_info) X(device_open) X(device_close) \
	X(device_get_text) X(memory_alloc) X(memory_free) X(managed_alloc) X(managed_free) \
	X(managed_get_info) \
	X(address_reserve) X(address_free) X(vram_create) X(vram_release) X(address_map) \
	X(address_set_access) X(address_unmap) \
	X(host_alloc) X(host_free) X(stream_create) X(stream_wait) X(copy_from_host) \
	X(copy_to_host) X(module_load) X(module_find_kernel) X(launch) X(copy) X(fill) \
	X(device_set_option) X(stream_alloc) X(stream_free) X(stream_begin_capture) \
	X(stream_end_capture) X(graph_launch) X(graph_destroy) X(module_load_file) \
	X(module_unload) X(tensor_map_encode) X(event_create) X(event_record) X(event_wait) \
	X(event_elapsed) X(array_create) X(array_destroy) X(copy_strided) X(texture_create) \
	X(texture_destroy) X(stream_destroy) X(event_destroy) X(device_get_attribute) \
	X(memory_get_info) X(kernel_get_attribute) X(kernel_max_blocks_per_sm) X(host_register) \
	X(host_unregister) X(stream_callback) X(stream_write_value) X(stream_wait_event) \
	X(device_wait) X(graph_update_kernel) X(module_find_variable) X(stream_wait_value) \
	X(surface_create) X(ipc_export_memory) X(ipc_open_memory) X(ipc_close_memory) \
	X(ipc_export_event) X(ipc_open_event) X(peer_enable) X(graph_builder_create) \
	X(graph_builder_add_launch) X(graph_builder_finish) X(image_compile)
/* clang-format on */

#define DECLARE_CALL(name) __typeof__(&gpu_##name) name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND_CALL(name) gpu.name = find_symbol(library, "gpu_" #name);

static struct {
	FOR_EACH_CALL(DECLARE_CALL)
} gpu;

static struct gpu_device *device, *peer;
static uint32_t device_index;
static struct gpu_graph_builder *builder;
static struct gpu_graph *graph;
static struct gpu_event *start_event, *end_event;

static void check(int ret)
{
	if (!ret)
		return;
	cli_message("%s", gpu.last_error());
	exit(ret == -EIO || ret == -ETIMEDOUT ? fault_exit_status : EXIT_FAILURE);
}

static bool libgpu_open(const struct target *target)
{
	void *library = load_library("libgpu.so.1");

	if (!library)
		return false;
	FOR_EACH_CALL(FIND_CALL)
	device_index = target->index;
	if (gpu.device_open(target->index, 0, &device)) {
		cli_message("%s", gpu.last_error());
		return false;
	}
	check(gpu.device_set_option(device, GPU_OPTION_STALL_TIMEOUT_NS, WAIT_TIMEOUT_NS));
	return true;
}

static void get_text(enum gpu_device_text key, char text_out[TEXT_BYTES])
{
	const char *text;

	check(gpu.device_get_text(device, key, &text));
	snprintf(text_out, TEXT_BYTES, "%s", text);
}

static void libgpu_identify(const struct target *target, struct identity *identity)
{
	struct gpu_device_info info = { .size = sizeof(info) };

	check(gpu.device_get_info(target->index, &info));
	snprintf(identity->pci_address, TEXT_BYTES, "%04x:%02x:%02x.%x", info.pci_domain,
		 info.pci_bus, info.pci_slot, info.pci_function);
	snprintf(identity->version, TEXT_BYTES, "%s", gpu.version());
	get_text(GPU_DEVICE_NAME, identity->device);
	get_text(GPU_DEVICE_BACKEND, identity->backend);
	get_text(GPU_DEVICE_DRIVER_VERSION, identity->driver);
}

static void libgpu_close(void)
{
	check(gpu.device_close(peer));
	check(gpu.device_close(device));
}

static void *libgpu_load_module(const void *image, size_t size_bytes)
{
	struct gpu_module *module;

	check(gpu.module_load(device, image, size_bytes, 0, &module));
	return module;
}

static void *libgpu_load_module_file(const char *path)
{
	struct gpu_module *module;

	check(gpu.module_load_file(device, path, 0, &module));
	return module;
}

static void libgpu_unload_module(void *module)
{
	check(gpu.module_unload(module));
}

static void *libgpu_find_kernel(void *module, const char *name)
{
	struct gpu_kernel *kernel;

	check(gpu.module_find_kernel(module, name, &kernel));
	return kernel;
}

static uint64_t libgpu_find_variable(void *module, const char *name)
{
	uint64_t address;

	check(gpu.module_find_variable(module, name, &address, NULL));
	return address;
}

static void libgpu_encode_map(const struct gpu_tensor_desc *desc, void *map_out)
{
	check(gpu.tensor_map_encode(device, desc, map_out));
}

static void *libgpu_create_stream(void)
{
	struct gpu_stream *stream;

	check(gpu.stream_create(device, NULL, &stream));
	return stream;
}

static void libgpu_destroy_stream(void *stream)
{
	check(gpu.stream_destroy(stream));
}

static void *libgpu_create_event(enum event_kind kind)
{
	static const uint32_t flags[] = {
		[EVENT_TIMED] = GPU_EVENT_TIMING, [EVENT_SHARED] = GPU_EVENT_SHARED
	};
	struct gpu_event *event;

	check(gpu.event_create(device, flags[kind], &event));
	return event;
}

static void libgpu_destroy_event(void *event)
{
	check(gpu.event_destroy(event));
}

static uint64_t get_attribute(enum gpu_device_attribute key)
{
	uint64_t value;

	check(gpu.device_get_attribute(device, key, &value));
	return value;
}

uint32_t libgpu_features(void)
{
	static const char text[] = ".version 7.0\n.target sm_80\n";
	const struct gpu_build_desc desc = { sizeof(desc), .sm_version = 80 };
	struct gpu_code code = { sizeof(code) };
	int ret = gpu.image_compile(&(struct gpu_image){ text, sizeof(text) }, &desc, &code);

	free(code.bytes);
	return (get_attribute(GPU_DEVICE_MAX_BLOCKS_PER_CLUSTER) ? HAS_CLUSTERS : 0) |
	       (get_attribute(GPU_DEVICE_HAS_TENSOR_MAPS) ? HAS_TENSOR_MAPS : 0) |
	       (ret != -ENOPKG ? HAS_PTXAS : 0);
}

static uint64_t libgpu_warp_threads(void)
{
	return get_attribute(GPU_DEVICE_WARP_THREADS);
}

static uint64_t libgpu_free_bytes(void)
{
	return get_attribute(GPU_DEVICE_FREE_MEMORY_BYTES);
}

static bool libgpu_is_device_memory(uint64_t address)
{
	struct gpu_memory_info info = { .size = sizeof(info) };

	check(gpu.memory_get_info(device, address, &info));
	return info.kind == GPU_MEMORY_DEVICE;
}

static uint64_t libgpu_kernel_max_threads(void *kernel)
{
	uint64_t threads;

	check(gpu.kernel_get_attribute(kernel, GPU_KERNEL_MAX_THREADS_PER_BLOCK, &threads));
	return threads;
}

static uint64_t libgpu_blocks_per_sm(void *kernel, uint32_t threads)
{
	const struct gpu_launch_desc desc = { sizeof(desc), 0, { 1, 1, 1 }, { threads, 1, 1 } };
	uint32_t blocks;

	check(gpu.kernel_max_blocks_per_sm(kernel, &desc, &blocks));
	return blocks;
}

static bool is_done(int ret)
{
	check(ret == -ETIMEDOUT ? 0 : ret);
	return !ret;
}

static bool libgpu_stream_is_done(void *stream)
{
	return is_done(gpu.stream_wait(stream, 0));
}

static bool libgpu_event_is_done(void *event)
{
	return is_done(gpu.event_wait(event, 0));
}

static double libgpu_elapsed_ns(void *start, void *end)
{
	int64_t elapsed_ns;

	check(gpu.event_elapsed(start, end, &elapsed_ns));
	return (double)elapsed_ns;
}

static uint64_t libgpu_alloc_device(size_t size_bytes)
{
	uint64_t address;

	check(gpu.memory_alloc(device, size_bytes, 0, &address));
	return address;
}

static void libgpu_free_device(uint64_t address)
{
	check(gpu.memory_free(device, address));
}

static uint64_t libgpu_alloc_managed(size_t size_bytes, bool may_move)
{
	void *pointer;

	check(gpu.managed_alloc(device, size_bytes, may_move ? GPU_MANAGED_MAY_MOVE : 0, &pointer));
	return (uintptr_t)pointer;
}

static const char *libgpu_managed_obstacle(uint64_t address)
{
	static struct gpu_managed_info info = { .size = sizeof(info) };

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	check(gpu.managed_get_info((void *)(uintptr_t)address, &info));
	return !info.move_count && *info.obstacle ? info.obstacle : NULL;
}

static void libgpu_free_managed(uint64_t address)
{
	check(gpu.managed_free((void *)(uintptr_t)address)); /* NOLINT(performance-no-int-to-ptr) */
}

static void *libgpu_alloc_pinned(size_t size_bytes)
{
	void *pointer;

	check(gpu.host_alloc(device, size_bytes, 0, &pointer));
	return pointer;
}

static void libgpu_free_pinned(void *pointer)
{
	check(gpu.host_free(device, pointer));
}

static void libgpu_pin(void *pointer, size_t size_bytes)
{
	check(gpu.host_register(device, pointer, size_bytes, 0));
}

static void libgpu_unpin(void *pointer)
{
	check(gpu.host_unregister(device, pointer));
}

static void libgpu_keep_pool(void)
{
	check(gpu.device_set_option(device, GPU_OPTION_POOL_KEEP_BYTES, UINT64_MAX));
}

static uint64_t libgpu_alloc_async(void *stream, size_t size_bytes)
{
	uint64_t address;

	check(gpu.stream_alloc(stream, size_bytes, 0, &address));
	return address;
}

static void libgpu_free_async(void *stream, uint64_t address)
{
	check(gpu.stream_free(stream, address));
}

static struct virtual_memory libgpu_create_virtual(size_t size_bytes)
{
	struct virtual_memory memory = { .size_bytes = size_bytes };

	check(gpu.address_reserve(size_bytes, 0, 0, &memory.address));
	check(gpu.vram_create(device, size_bytes, 0, &memory.handle));
	return memory;
}

static void libgpu_destroy_virtual(const struct virtual_memory *memory)
{
	check(gpu.vram_release(memory->handle));
	check(gpu.address_free(memory->address, memory->size_bytes));
}

static void libgpu_map(const struct virtual_memory *memory)
{
	check(gpu.address_map(memory->address, memory->size_bytes, memory->handle, 0));
	check(gpu.address_set_access(device, memory->address, memory->size_bytes,
				     GPU_ACCESS_READ_WRITE));
}

static void libgpu_unmap(const struct virtual_memory *memory)
{
	check(gpu.address_unmap(memory->address, memory->size_bytes));
}

static void libgpu_copy_to_device(void *stream, uint64_t dst, const void *src, size_t size_bytes)
{
	check(gpu.copy_from_host(stream, dst, src, size_bytes));
}

static void libgpu_copy_to_host(void *stream, void *dst, uint64_t src, size_t size_bytes)
{
	check(gpu.copy_to_host(stream, dst, src, size_bytes));
}

static void libgpu_copy(void *stream, uint64_t dst, uint64_t src, size_t size_bytes)
{
	check(gpu.copy(stream, dst, src, size_bytes));
}

static void libgpu_fill(void *stream, uint64_t dst, uint32_t word, size_t size_bytes)
{
	check(gpu.fill(stream, dst, &word, sizeof(word), size_bytes));
}

static struct gpu_launch_desc describe(const struct launch *launch)
{
	return (struct gpu_launch_desc){
		.size = sizeof(struct gpu_launch_desc),
		.flags = launch->is_cooperative ? GPU_LAUNCH_COOPERATIVE : 0,
		.grid = { launch->blocks, 1, 1 },
		.block = { launch->threads, 1, 1 },
		.arg_count = launch->arg_count,
		.args = launch->args,
		.cluster = { launch->cluster_blocks },
	};
}

static void libgpu_launch(void *stream, const struct launch *launch)
{
	const struct gpu_launch_desc desc = describe(launch);

	check(gpu.launch(stream, launch->kernel, &desc));
}

static void add_one(void *counter, int status)
{
	__atomic_add_fetch((uint32_t *)counter, !status, __ATOMIC_RELEASE);
}

static void libgpu_count_on_host(void *stream, uint32_t *counter)
{
	check(gpu.stream_callback(stream, add_one, counter));
}

static void libgpu_write_value(void *stream, uint64_t address, uint32_t value)
{
	check(gpu.stream_write_value(stream, address, value, sizeof(value)));
}

static void libgpu_wait_value(void *stream, uint64_t address, uint32_t value)
{
	check(gpu.stream_wait_value(stream, address, GPU_VALUE_AT_LEAST, value, sizeof(value)));
}

static void libgpu_record(void *event, void *stream)
{
	check(gpu.event_record(event, stream));
}

static void libgpu_hold_stream(void *stream, void *event)
{
	check(gpu.stream_wait_event(stream, event));
}

static void libgpu_wait(void *stream)
{
	check(gpu.stream_wait(stream, WAIT_TIMEOUT_NS));
}

static void libgpu_wait_event(void *event)
{
	check(gpu.event_wait(event, WAIT_TIMEOUT_NS));
}

static void libgpu_wait_device(void)
{
	check(gpu.device_wait(device, WAIT_TIMEOUT_NS));
}

static double libgpu_time_launches(void *stream, void *kernel, const struct gpu_launch_desc *desc,
				   uint32_t count)
{
	if (!start_event) {
		start_event = libgpu_create_event(EVENT_TIMED);
		end_event = libgpu_create_event(EVENT_TIMED);
	}
	check(gpu.launch(stream, kernel, desc));
	libgpu_record(start_event, stream);
	for (uint32_t i = 0; i < count; i++)
		check(gpu.launch(stream, kernel, desc));
	libgpu_record(end_event, stream);
	libgpu_wait_event(end_event);
	return libgpu_elapsed_ns(start_event, end_event);
}

static void *libgpu_create_array(uint32_t side, uint32_t depth)
{
	struct gpu_array_desc desc = { sizeof(desc), 0, GPU_FORMAT_F32, 1, side, side, depth };
	struct gpu_array *array;

	check(gpu.array_create(device, &desc, &array));
	return array;
}

static void libgpu_destroy_array(void *array)
{
	check(gpu.array_destroy(array));
}

static void libgpu_copy_box(void *stream, const struct gpu_copy_desc *desc)
{
	check(gpu.copy_strided(stream, desc));
}

static uint64_t libgpu_create_texture(void *array)
{
	struct gpu_texture_desc desc = { sizeof(desc), GPU_TEXTURE_FILTER, array };
	uint64_t texture;

	check(gpu.texture_create(device, &desc, &texture));
	return texture;
}

static void libgpu_destroy_texture(uint64_t texture)
{
	check(gpu.texture_destroy(device, texture));
}

static uint64_t libgpu_create_surface(void *array)
{
	uint64_t surface;

	check(gpu.surface_create(array, 0, &surface));
	return surface;
}

static void libgpu_export_memory(uint64_t address, union ipc_handle *handle_out)
{
	check(gpu.ipc_export_memory(device, address, &handle_out->libgpu));
}

static uint64_t libgpu_open_memory(const union ipc_handle *handle)
{
	uint64_t address;

	check(gpu.ipc_open_memory(device, &handle->libgpu, &address));
	return address;
}

static void libgpu_close_memory(uint64_t address)
{
	check(gpu.ipc_close_memory(device, address));
}

static void libgpu_export_event(void *event, union ipc_handle *handle_out)
{
	check(gpu.ipc_export_event(event, &handle_out->libgpu));
}

static void *libgpu_open_event(const union ipc_handle *handle)
{
	struct gpu_event *event;

	check(gpu.ipc_open_event(device, &handle->libgpu, &event));
	return event;
}

static uint64_t libgpu_open_peer(size_t size_bytes)
{
	uint64_t address;

	check(gpu.device_open(device_index, 0, &peer));
	check(gpu.peer_enable(device, peer, 0));
	check(gpu.memory_alloc(peer, size_bytes, 0, &address));
	return address;
}

static void libgpu_copy_peer(void *stream, uint64_t dst, uint64_t src, size_t size_bytes,
			     bool is_to_peer)
{
	libgpu_copy(stream, dst, src, size_bytes);
}

static void libgpu_begin_capture(void *stream)
{
	check(gpu.stream_begin_capture(stream, 0));
}

static void libgpu_end_capture(void *stream)
{
	check(gpu.stream_end_capture(stream, &graph));
}

/* gpu.h updates no whole graph, so a program replaces it. */
static void libgpu_end_capture_as_update(void *stream)
{
	check(gpu.graph_destroy(graph));
	libgpu_end_capture(stream);
}

static void libgpu_create_graph(void)
{
	check(gpu.graph_builder_create(device, 0, &builder));
}

static uintptr_t libgpu_add_node(const struct launch *launch, const uintptr_t *after,
				 uint32_t count)
{
	const struct gpu_launch_desc desc = describe(launch);
	uint32_t numbers[MAX_DEPENDENCIES], number;
	const struct gpu_node_desc node = { sizeof(node), count, numbers };

	for (uint32_t i = 0; i < count; i++)
		numbers[i] = after[i];
	check(gpu.graph_builder_add_launch(builder, &node, launch->kernel, &desc, &number));
	return number;
}

static void libgpu_instantiate_graph(void)
{
	check(gpu.graph_builder_finish(builder, &graph));
}

static void libgpu_launch_graph(void *stream)
{
	check(gpu.graph_launch(graph, stream));
}

static void libgpu_update_graph(const struct launch *launch)
{
	const struct gpu_launch_desc desc = describe(launch);

	check(gpu.graph_update_kernel(graph, 0, &desc));
}

static void libgpu_destroy_graph(void)
{
	check(gpu.graph_destroy(graph));
}

const struct library_ops libgpu_ops = {
	.name = "libgpu",
	.title = "libgpu",
	.open = libgpu_open,
	.identify = libgpu_identify,
	.close = libgpu_close,
	.load_module = libgpu_load_module,
	.load_module_file = libgpu_load_module_file,
	.unload_module = libgpu_unload_module,
	.find_kernel = libgpu_find_kernel,
	.encode_map = libgpu_encode_map,
	.create_stream = libgpu_create_stream,
	.destroy_stream = libgpu_destroy_stream,
	.create_event = libgpu_create_event,
	.destroy_event = libgpu_destroy_event,
	.warp_threads = libgpu_warp_threads,
	.free_bytes = libgpu_free_bytes,
	.is_device_memory = libgpu_is_device_memory,
	.kernel_max_threads = libgpu_kernel_max_threads,
	.blocks_per_sm = libgpu_blocks_per_sm,
	.stream_is_done = libgpu_stream_is_done,
	.event_is_done = libgpu_event_is_done,
	.elapsed_ns = libgpu_elapsed_ns,
	.alloc_device = libgpu_alloc_device,
	.free_device = libgpu_free_device,
	.alloc_managed = libgpu_alloc_managed,
	.managed_obstacle = libgpu_managed_obstacle,
	.free_managed = libgpu_free_managed,
	.alloc_pinned = libgpu_alloc_pinned,
	.free_pinned = libgpu_free_pinned,
	.pin = libgpu_pin,
	.unpin = libgpu_unpin,
	.keep_pool = libgpu_keep_pool,
	.alloc_async = libgpu_alloc_async,
	.free_async = libgpu_free_async,
	.create_virtual = libgpu_create_virtual,
	.destroy_virtual = libgpu_destroy_virtual,
	.map = libgpu_map,
	.unmap = libgpu_unmap,
	.copy_to_device = libgpu_copy_to_device,
	.copy_to_host = libgpu_copy_to_host,
	.copy = libgpu_copy,
	.fill = libgpu_fill,
	.launch = libgpu_launch,
	.count_on_host = libgpu_count_on_host,
	.write_value = libgpu_write_value,
	.record = libgpu_record,
	.hold_stream = libgpu_hold_stream,
	.wait = libgpu_wait,
	.wait_event = libgpu_wait_event,
	.wait_device = libgpu_wait_device,
	.time_launches = libgpu_time_launches,
	.create_array = libgpu_create_array,
	.destroy_array = libgpu_destroy_array,
	.copy_box = libgpu_copy_box,
	.create_texture = libgpu_create_texture,
	.destroy_texture = libgpu_destroy_texture,
	.begin_capture = libgpu_begin_capture,
	.end_capture = libgpu_end_capture,
	.launch_graph = libgpu_launch_graph,
	.update_graph = libgpu_update_graph,
	.destroy_graph = libgpu_destroy_graph,
	.find_variable = libgpu_find_variable,
	.create_surface = libgpu_create_surface,
	.destroy_surface = libgpu_destroy_texture,
	.export_memory = libgpu_export_memory,
	.open_memory = libgpu_open_memory,
	.close_memory = libgpu_close_memory,
	.export_event = libgpu_export_event,
	.open_event = libgpu_open_event,
	.end_capture_as_update = libgpu_end_capture_as_update,
	.create_graph = libgpu_create_graph,
	.add_node = libgpu_add_node,
	.instantiate_graph = libgpu_instantiate_graph,
	.wait_value = libgpu_wait_value,
	.open_peer = libgpu_open_peer,
	.copy_peer = libgpu_copy_peer,
};
