/* SPDX-License-Identifier: MIT */
/**
 * DOC: libgpu
 *
 * libgpu runs precompiled kernels on NVIDIA GPUs.
 *
 * These rules hold for every call. Each call's comment adds its own.
 *
 * Errors. A call returns zero or a negative errno, and gpu_last_error() then says what went wrong.
 * A failed call changes nothing unless its comment says so. Any call that takes a handle can give:
 *
 * * -EINVAL: an argument is wrong: a null pointer, an unknown flag or key, a bad address
 * * -ENOMEM: host or device memory is exhausted
 * * -ESTALE: the handle was inherited through fork()
 * * -EIO: the GPU faulted, or its driver failed
 *
 * Faults. A fault is sticky, and all unfinished work on its device is lost. The next wait reports
 * it with its cause, as does every later call that needs the GPU. Releasing things still works:
 * close the device and open it again to carry on.
 *
 * Threads. Every call is thread-safe, except that one stream or graph builder is used by one thread
 * at a time, and that nothing may be released while another thread passes it to a call.
 *
 * Blocking. A call does not wait for the GPU unless it has a timeout or its comment says that it
 * "may stall". GPU_OPTION_STALL_TIMEOUT_NS bounds those. Waits spin briefly, then sleep.
 *
 * Order. Work on one stream runs in the order given, and starts with no further call. Streams are
 * not ordered against each other until a call says so, as gpu_stream_wait_event() does. After a
 * wait, the CPU sees all that the work wrote.
 *
 * Addresses. A device address is a uint64_t, and never equals the address of any host memory.
 * Pinned host memory, allocated or registered, has the same address on the CPU and the GPU: cast
 * its pointer through uintptr_t and use it wherever a device address is expected (zero-copy). Every
 * open device reaches it, whichever pinned it, and whether it was opened before or after.
 *
 * fork(). In the child, calls on inherited handles fail with -ESTALE and memory from
 * gpu_host_alloc() is not mapped. The child may open devices of its own. The parent is unharmed.
 *
 * Growth. A structure that begins with @size may gain members. Zero it, then set @size to its
 * sizeof. Zero in a new member keeps the old behaviour. An older library refuses a longer input
 * with -E2BIG unless the part that it does not know is zero, and zeroes that part of an output.
 */
#ifndef LIBGPU_GPU_H
#define LIBGPU_GPU_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * define GPU_VERSION_MAJOR - The first number of this header's version.
 */
#define GPU_VERSION_MAJOR 0

/**
 * define GPU_VERSION_MINOR - The second number of this header's version.
 */
#define GPU_VERSION_MINOR 1

/**
 * define GPU_VERSION_PATCH - The third number of this header's version.
 */
#define GPU_VERSION_PATCH 0

/**
 * define GPU_WAIT_FOREVER - A timeout that never expires.
 *
 * Timeouts are relative, in nanoseconds. A timeout of zero polls.
 */
#define GPU_WAIT_FOREVER UINT64_MAX

struct gpu_array;
struct gpu_device;
struct gpu_event;
struct gpu_graph;
struct gpu_graph_builder;
struct gpu_kernel;
struct gpu_module;
struct gpu_stream;

/**
 * DOC: Library
 */

/**
 * gpu_version() - The version of the library in use.
 *
 * Return: "major.minor.patch".
 */
const char *gpu_version(void);

/**
 * gpu_last_error() - Why the calling thread's last failed call failed.
 *
 * Return: one line of text with no final newline, empty before the first failure. It is valid until
 * this thread's next failed call.
 */
const char *gpu_last_error(void);

/**
 * DOC: Devices
 */

/**
 * struct gpu_device_info - What is known of a device without opening it.
 * @size: set by the caller to sizeof(struct gpu_device_info)
 * @pci_domain: the PCI address; for the model, zero but for a bus that counts its devices
 * @pci_bus: see @pci_domain
 * @pci_slot: see @pci_domain
 * @pci_function: see @pci_domain
 * @pci_device_id: 0x2330 for an H100 SXM, for example; zero for the model
 * @backend: what drives it: "drm" (the skua module), "nvrm" (NVIDIA's module) or "model"
 */
struct gpu_device_info {
	uint32_t size;
	uint32_t pci_domain;
	uint32_t pci_bus;
	uint32_t pci_slot;
	uint32_t pci_function;
	uint32_t pci_device_id;
	char backend[16];
};

/**
 * gpu_device_count() - Count the devices. They are numbered from zero.
 * @count_out: at least one on success, zero on failure
 *
 * The variable LIBGPU_BACKEND picks the backend. Unset, the library tries "drm" and then "nvrm",
 * and never falls back to the model. LIBGPU_VISIBLE_DEVICES, a list of numbers or PCI addresses with
 * commas between them, selects the devices and orders them.
 *
 * Return: 0; -ENODEV if there is no device, or not one that the list names; -ENOTSUP if the kernel
 * driver's version is not supported, or the model's plug-in is missing or of another version;
 * -EACCES if the driver's device files cannot be opened; -EINVAL if one of these variables is wrong.
 */
int gpu_device_count(uint32_t *count_out);

/**
 * gpu_device_get_info() - Identify a device without opening it.
 * @index: the device's number
 * @info: filled in; set its size first
 *
 * Return: 0, -ENODEV if there is no such device, or as gpu_device_count().
 */
int gpu_device_get_info(uint32_t index, struct gpu_device_info *info);

/**
 * gpu_device_open() - Open a device, with an address space of its own.
 * @index: the device's number
 * @flags: none defined, must be zero
 * @device_out: the handle
 *
 * Takes milliseconds, and longer if there is much pinned memory to map. Two handles of one device
 * share nothing but that memory, and what gpu_address_map() has mapped.
 *
 * A chip on which libgpu has never run opens in careful mode: launches have full barriers and form
 * no chains, and the process's first open of the card checks a copy and a launch. The variable
 * LIBGPU_FAST_PATHS overrides that for any chip: 1 for the fast paths, and 0 for careful mode.
 *
 * Return: 0; -ENOTSUP if the chip is not supported; -EIO if it fails that check; -EINVAL if a
 * variable is wrong, or the file that LIBGPU_TRACE or LIBGPU_DUMP names cannot be written; -ENOMEM
 * if the pinned memory cannot be mapped; or as gpu_device_get_info().
 */
int gpu_device_open(uint32_t index, uint32_t flags, struct gpu_device **device_out);

/**
 * gpu_device_close() - Close a device and release all its memory, modules, streams and the rest.
 * @device: the device, or NULL to do nothing
 *
 * Unfinished work is abandoned: call gpu_device_wait() first to keep it. The call may block while a
 * kernel that has already started runs to its end. What the device pinned ends for all devices, as
 * by gpu_host_free() and gpu_host_unregister(), so it may stall for their work if it has registered
 * memory.
 *
 * Return: 0, also after a fault.
 */
int gpu_device_close(struct gpu_device *device);

/**
 * enum gpu_device_attribute - Keys of gpu_device_get_attribute().
 * @GPU_DEVICE_COMPUTE_MAJOR: of the compute capability: 9 for sm_90
 * @GPU_DEVICE_COMPUTE_MINOR: of the compute capability: 0 for sm_90
 * @GPU_DEVICE_SM_COUNT: streaming multiprocessors (SMs)
 * @GPU_DEVICE_WARP_THREADS: threads in a warp
 * @GPU_DEVICE_MEMORY_BYTES: device memory in all
 * @GPU_DEVICE_FREE_MEMORY_BYTES: what is free now, with other processes counted in
 * @GPU_DEVICE_L2_CACHE_BYTES: the L2 cache, which all SMs share
 * @GPU_DEVICE_L1_CACHE_BYTES_PER_SM: shared memory is carved out of it
 * @GPU_DEVICE_SHARED_BYTES_PER_SM: for all its resident blocks together
 * @GPU_DEVICE_REGISTERS_PER_SM: of 32 bits each
 * @GPU_DEVICE_MAX_THREADS_PER_SM: resident at one time
 * @GPU_DEVICE_MAX_BLOCKS_PER_SM: resident at one time
 * @GPU_DEVICE_MAX_THREADS_PER_BLOCK: a kernel's own limit may be lower
 * @GPU_DEVICE_MAX_SHARED_BYTES_PER_BLOCK: static and dynamic together
 * @GPU_DEVICE_MAX_LOCAL_BYTES_PER_THREAD: local memory, the stack included
 * @GPU_DEVICE_MAX_PARAM_BYTES: all parameters of a kernel together
 * @GPU_DEVICE_MAX_BLOCK_X: threads of a block in x
 * @GPU_DEVICE_MAX_BLOCK_Y: threads of a block in y
 * @GPU_DEVICE_MAX_BLOCK_Z: threads of a block in z
 * @GPU_DEVICE_MAX_GRID_X: blocks of a grid in x
 * @GPU_DEVICE_MAX_GRID_Y: blocks of a grid in y
 * @GPU_DEVICE_MAX_GRID_Z: blocks of a grid in z
 * @GPU_DEVICE_MAX_BLOCKS_PER_CLUSTER: zero without clusters. More than 8 may not fit on other cards
 * @GPU_DEVICE_RESERVED_SHARED_BYTES_PER_BLOCK: what each block takes beyond its own shared memory
 * @GPU_DEVICE_POOL_BYTES: what the sub-allocator holds now, used or not
 * @GPU_DEVICE_POOL_USED_BYTES: the part of that which is allocated
 * @GPU_DEVICE_GPC_COUNT: groups of TPCs
 * @GPU_DEVICE_TPC_COUNT: groups of SMs
 * @GPU_DEVICE_CORES_PER_SM: lanes of FP32 arithmetic
 * @GPU_DEVICE_COPY_ENGINE_COUNT: those that run beside kernels; zero for the model
 * @GPU_DEVICE_FP64_CORES_PER_SM: lanes of FP64 arithmetic
 * @GPU_DEVICE_SM_CLOCK_KHZ: the peak clock, from a table; a product that the table lacks gets
 *	the figure of a typical one with the same chip
 * @GPU_DEVICE_MEMORY_CLOCK_KHZ: the peak clock of device memory, from the same table
 * @GPU_DEVICE_MEMORY_BUS_BITS: the width of the memory bus, from the same table
 * @GPU_DEVICE_HAS_COOPERATIVE_LAUNCH: 1 if a launch can have GPU_LAUNCH_COOPERATIVE, else 0
 * @GPU_DEVICE_HAS_TENSOR_MAPS: 1 if gpu_tensor_map_encode() is supported, else 0
 * @GPU_DEVICE_MAX_TEXTURES: textures and surfaces together; also the highest handle of one
 * @GPU_DEVICE_MAX_ARRAY_WIDTH: of a 1D or 2D array of one level, and of a pitched texture
 * @GPU_DEVICE_MAX_ARRAY_HEIGHT: of a 2D array of one level
 * @GPU_DEVICE_MAX_ARRAY_SIDE: the width or height of an array with levels, layers or faces, of
 *	one that kernels gather from, and of a 1D surface
 * @GPU_DEVICE_MAX_ARRAY_SIDE_3D: a 3D array may be twice as deep if it is half as wide and high
 * @GPU_DEVICE_MAX_ARRAY_LAYERS: each face of a cube counts as one
 * @GPU_DEVICE_MAX_LINEAR_TEXELS: of a linear texture, which also has at most 4 GiB
 * @GPU_DEVICE_MAX_PITCHED_HEIGHT: of a pitched texture
 * @GPU_DEVICE_MAX_TEXTURE_PITCH_BYTES: of a pitched texture
 * @GPU_DEVICE_HAS_FAST_PATHS: 0 in careful mode, else 1; see gpu_device_open()
 * @GPU_DEVICE_TENSOR_CORES_PER_SM: units of matrix arithmetic
 * @GPU_DEVICE_RAY_TRACING_CORES_PER_SM: which kernels cannot use
 * @GPU_DEVICE_CPU_VISIBLE_BYTES: how much device memory all programs together can map for the CPU
 */
enum gpu_device_attribute {
	GPU_DEVICE_COMPUTE_MAJOR = 1,
	GPU_DEVICE_COMPUTE_MINOR = 2,
	GPU_DEVICE_SM_COUNT = 3,
	GPU_DEVICE_WARP_THREADS = 4,
	GPU_DEVICE_MEMORY_BYTES = 5,
	GPU_DEVICE_FREE_MEMORY_BYTES = 6,
	GPU_DEVICE_L2_CACHE_BYTES = 7,
	GPU_DEVICE_L1_CACHE_BYTES_PER_SM = 8,
	GPU_DEVICE_SHARED_BYTES_PER_SM = 9,
	GPU_DEVICE_REGISTERS_PER_SM = 10,
	GPU_DEVICE_MAX_THREADS_PER_SM = 11,
	GPU_DEVICE_MAX_BLOCKS_PER_SM = 12,
	GPU_DEVICE_MAX_THREADS_PER_BLOCK = 13,
	GPU_DEVICE_MAX_SHARED_BYTES_PER_BLOCK = 14,
	GPU_DEVICE_MAX_LOCAL_BYTES_PER_THREAD = 15,
	GPU_DEVICE_MAX_PARAM_BYTES = 16,
	GPU_DEVICE_MAX_BLOCK_X = 17,
	GPU_DEVICE_MAX_BLOCK_Y = 18,
	GPU_DEVICE_MAX_BLOCK_Z = 19,
	GPU_DEVICE_MAX_GRID_X = 20,
	GPU_DEVICE_MAX_GRID_Y = 21,
	GPU_DEVICE_MAX_GRID_Z = 22,
	GPU_DEVICE_MAX_BLOCKS_PER_CLUSTER = 23,
	GPU_DEVICE_RESERVED_SHARED_BYTES_PER_BLOCK = 24,
	GPU_DEVICE_POOL_BYTES = 25,
	GPU_DEVICE_POOL_USED_BYTES = 26,
	GPU_DEVICE_GPC_COUNT = 27,
	GPU_DEVICE_TPC_COUNT = 28,
	GPU_DEVICE_CORES_PER_SM = 29,
	GPU_DEVICE_COPY_ENGINE_COUNT = 30,
	GPU_DEVICE_FP64_CORES_PER_SM = 31,
	GPU_DEVICE_SM_CLOCK_KHZ = 32,
	GPU_DEVICE_MEMORY_CLOCK_KHZ = 33,
	GPU_DEVICE_MEMORY_BUS_BITS = 34,
	GPU_DEVICE_HAS_COOPERATIVE_LAUNCH = 35,
	GPU_DEVICE_HAS_TENSOR_MAPS = 36,
	GPU_DEVICE_MAX_TEXTURES = 37,
	GPU_DEVICE_MAX_ARRAY_WIDTH = 38,
	GPU_DEVICE_MAX_ARRAY_HEIGHT = 39,
	GPU_DEVICE_MAX_ARRAY_SIDE = 40,
	GPU_DEVICE_MAX_ARRAY_SIDE_3D = 41,
	GPU_DEVICE_MAX_ARRAY_LAYERS = 42,
	GPU_DEVICE_MAX_LINEAR_TEXELS = 43,
	GPU_DEVICE_MAX_PITCHED_HEIGHT = 44,
	GPU_DEVICE_MAX_TEXTURE_PITCH_BYTES = 45,
	GPU_DEVICE_HAS_FAST_PATHS = 46,
	GPU_DEVICE_TENSOR_CORES_PER_SM = 47,
	GPU_DEVICE_RAY_TRACING_CORES_PER_SM = 48,
	GPU_DEVICE_CPU_VISIBLE_BYTES = 49
};

/**
 * gpu_device_get_attribute() - Read a number that describes a device.
 * @device: the device
 * @key: which number
 * @value_out: its value
 *
 * Return: 0, or -EINVAL if this version of the library does not know @key.
 */
int gpu_device_get_attribute(struct gpu_device *device, enum gpu_device_attribute key,
			     uint64_t *value_out);

/**
 * enum gpu_device_text - Keys of gpu_device_get_text().
 * @GPU_DEVICE_NAME: "NVIDIA H100 80GB HBM3"
 * @GPU_DEVICE_CHIP: "GH100"
 * @GPU_DEVICE_BACKEND: as in struct gpu_device_info
 * @GPU_DEVICE_DRIVER_VERSION: the kernel driver's; "none" for the model
 * @GPU_DEVICE_UUID: "GPU-" and a UUID: the card's own on nvrm, and otherwise made from its PCI
 *	address
 * @GPU_DEVICE_EVIDENCE: how far libgpu is proven on the chip, for people to read
 *
 * None has the number of an attribute, so a mix-up is refused.
 */
enum gpu_device_text {
	GPU_DEVICE_NAME = 1001,
	GPU_DEVICE_CHIP = 1002,
	GPU_DEVICE_BACKEND = 1003,
	GPU_DEVICE_DRIVER_VERSION = 1004,
	GPU_DEVICE_UUID = 1005,
	GPU_DEVICE_EVIDENCE = 1006
};

/**
 * gpu_device_get_text() - Read a text that describes a device.
 * @device: the device
 * @key: which text
 * @text_out: the text, valid until the device is closed
 *
 * Return: 0, or -EINVAL if this version of the library does not know @key.
 */
int gpu_device_get_text(struct gpu_device *device, enum gpu_device_text key, const char **text_out);

/**
 * gpu_device_wait() - Wait for all work queued so far, on all streams, destroyed ones included.
 * @device: the device
 * @timeout_ns: how long to wait at most
 *
 * Return: 0; -ETIMEDOUT if the work goes on; -EIO after a fault.
 */
int gpu_device_wait(struct gpu_device *device, uint64_t timeout_ns);

/**
 * enum gpu_device_option - Keys of gpu_device_set_option() and gpu_device_get_option().
 * @GPU_OPTION_STACK_BYTES: a thread's stack in later launches of kernels whose need the compiler
 *	could not bound: those with recursion, alloca() or calls through pointers. It adds to their
 *	own frame. The default is 1 KiB. Each byte costs 288 KiB of device memory on GH100
 * @GPU_OPTION_PRINT_BYTES: room for text that is not yet delivered. While it is full, a kernel's
 *	printf() waits. The default is 1 MiB
 * @GPU_OPTION_HEAP_BYTES: the heap behind a kernel's malloc(). The default is 8 MiB
 * @GPU_OPTION_COPY_THREADS: the most threads that move a large pageable copy, the caller's included
 * @GPU_OPTION_POOL_KEEP_BYTES: how much unused memory the sub-allocator may keep after a wait for
 *	the device. Freed buffers of more than 1 MiB are kept up to the same amount, but no more
 *	than 256 MiB
 * @GPU_OPTION_STALL_TIMEOUT_NS: bounds each wait inside the calls that may stall. One that reaches
 *	it fails with -ETIMEDOUT and can be repeated; a copy or fill may by then be done in part.
 *	The default is GPU_WAIT_FOREVER
 */
enum gpu_device_option {
	GPU_OPTION_STACK_BYTES = 1,
	GPU_OPTION_PRINT_BYTES = 2,
	GPU_OPTION_HEAP_BYTES = 3,
	GPU_OPTION_COPY_THREADS = 4,
	GPU_OPTION_POOL_KEEP_BYTES = 5,
	GPU_OPTION_STALL_TIMEOUT_NS = 6
};

/**
 * gpu_device_set_option() - Change a setting of a device.
 * @device: the device
 * @key: which setting
 * @value: its new value
 *
 * Return: 0; -ERANGE if @value is beyond the setting's limits; -EBUSY for the print buffer or the
 * heap once a kernel that can use it has been launched.
 */
int gpu_device_set_option(struct gpu_device *device, enum gpu_device_option key, uint64_t value);

/**
 * gpu_device_get_option() - Read a setting of a device.
 * @device: the device
 * @key: which setting
 * @value_out: its value
 *
 * Return: 0.
 */
int gpu_device_get_option(struct gpu_device *device, enum gpu_device_option key,
			  uint64_t *value_out);

/**
 * gpu_device_set_print_handler() - Take what kernels print, which otherwise goes to stdout.
 * @device: the device
 * @handler: gets the text of each printf(), and must not call the library; NULL for stdout
 * @context: passed to @handler
 *
 * Text is delivered, by one thread at a time, before a wait for its kernel returns, before a later
 * callback of its stream, and when the device is closed. A thread of the library's delivers it
 * sooner if the buffer fills, or after about 0.1 s. A fault does not lose it. A call is dropped if
 * it is too long, or if the buffer is full and @handler blocks for a second. A line that begins with
 * "libgpu:" counts those; with no handler it goes to stderr.
 *
 * Return: 0.
 */
int gpu_device_set_print_handler(struct gpu_device *device,
				 void (*handler)(void *context, const char *text, size_t length),
				 void *context);

/**
 * enum gpu_fault_kind - The cause of a fault.
 * @GPU_FAULT_OTHER: also when the driver does not say which of these it was
 * @GPU_FAULT_ADDRESS: unmapped, out of bounds or read-only
 * @GPU_FAULT_MISALIGNED: an access that is not aligned to its size
 * @GPU_FAULT_STACK: a stack overflow; see GPU_OPTION_STACK_BYTES
 * @GPU_FAULT_INSTRUCTION: illegal, or one that the model lacks
 * @GPU_FAULT_TRAP: a kernel executed a trap
 * @GPU_FAULT_ASSERT: a kernel's assert() failed
 * @GPU_FAULT_DEADLOCK: no thread can go on; only the model can tell
 */
enum gpu_fault_kind {
	GPU_FAULT_OTHER = 1,
	GPU_FAULT_ADDRESS = 2,
	GPU_FAULT_MISALIGNED = 3,
	GPU_FAULT_STACK = 4,
	GPU_FAULT_INSTRUCTION = 5,
	GPU_FAULT_TRAP = 6,
	GPU_FAULT_ASSERT = 7,
	GPU_FAULT_DEADLOCK = 8
};

/**
 * define GPU_FAULT_HAS_ADDRESS - Flag of struct gpu_fault_info. Its address is known.
 */
#define GPU_FAULT_HAS_ADDRESS 0x1u

/**
 * define GPU_FAULT_REPORTED - Flag of struct gpu_fault_info. The checker has printed the fault.
 */
#define GPU_FAULT_REPORTED 0x2u

/**
 * struct gpu_fault_info - The fault that ended a device's work.
 * @size: set by the caller to sizeof(struct gpu_fault_info)
 * @flags: GPU_FAULT_HAS_ADDRESS if @address is known, and GPU_FAULT_REPORTED
 * @kind: an enum gpu_fault_kind
 * @xid: its number in NVIDIA's catalogue of errors
 * @address: of the access; a card may give only its page
 * @kernel_name: NULL if no kernel ran, or if several did and the hardware does not say which
 * @text: all that is known, as gpu_last_error() gave it
 *
 * The texts are valid until the device is closed.
 */
struct gpu_fault_info {
	uint32_t size;
	uint32_t flags;
	uint32_t kind;
	uint32_t xid;
	uint64_t address;
	const char *kernel_name;
	const char *text;
};

/**
 * gpu_device_get_fault() - Describe a device's fault.
 * @device: the device
 * @info: filled in; set its size first
 *
 * Return: 0, or -ENOENT if the device has not faulted.
 */
int gpu_device_get_fault(struct gpu_device *device, struct gpu_fault_info *info);

/**
 * DOC: Checking
 *
 * With LIBGPU_BACKEND=model and LIBGPU_CHECK=1, the library looks for bugs in the program, prints them
 * on standard error, and makes the exit status 66 if there were any. These calls are for libraries
 * that are built on this one. Without that variable they do nothing.
 */

/**
 * gpu_check_report_call() - Report that the program has made a call that the caller refuses.
 * @reason: why, in one line
 *
 * Each place in the program is reported once. It leaves gpu_last_error() as it is.
 *
 * Return: 1 if the checker takes such reports, so that the caller need not print it; otherwise 0.
 */
int gpu_check_report_call(const char *reason);

/**
 * gpu_check_ignore_leak() - Say that an allocation is meant to stay until the end.
 * @address: its start, on any device. Any other address is ignored.
 *
 * Return: 0.
 */
int gpu_check_ignore_leak(uint64_t address);

/**
 * DOC: Memory
 */

/**
 * define GPU_MEMORY_SHAREABLE - Flag of gpu_memory_alloc() and gpu_stream_alloc().
 *
 * The allocation has pages of its own, so gpu_ipc_export_memory() is sure to take it. It reuses no
 * memory that queued work still uses.
 */
#define GPU_MEMORY_SHAREABLE 0x1u

/**
 * gpu_memory_alloc() - Allocate device memory. Its contents are undefined.
 * @device: the device
 * @size_bytes: more than zero
 * @flags: zero or GPU_MEMORY_SHAREABLE
 * @address_out: its device address, a multiple of 256
 *
 * May stall when memory is short, until freed memory that queued work still holds comes back.
 *
 * Return: 0, or -ENOMEM.
 */
int gpu_memory_alloc(struct gpu_device *device, uint64_t size_bytes, uint32_t flags,
		     uint64_t *address_out);

/**
 * gpu_memory_free() - Free device memory.
 * @device: the device
 * @address: from gpu_memory_alloc() or gpu_stream_alloc(), or zero to do nothing
 *
 * Work that is already queued may go on using the memory: reuse waits for that work. If peers have
 * access to the device's memory, the call may stall for their work.
 *
 * Return: 0, or -EINVAL if @address is not the start of a live allocation.
 */
int gpu_memory_free(struct gpu_device *device, uint64_t address);

/**
 * gpu_stream_alloc() - Allocate device memory for a stream's later work.
 * @stream: the stream
 * @size_bytes: more than zero
 * @flags: zero or GPU_MEMORY_SHAREABLE
 * @address_out: its device address, a multiple of 256
 *
 * It reuses at once what the same stream freed, so earlier work may still be using the memory.
 * Another stream must first wait for an event that is recorded on @stream after this call.
 * May stall as gpu_memory_alloc() does.
 *
 * Return: 0, or -ENOMEM.
 */
int gpu_stream_alloc(struct gpu_stream *stream, uint64_t size_bytes, uint32_t flags,
		     uint64_t *address_out);

/**
 * gpu_stream_free() - Free device memory once a stream's earlier work is done.
 * @stream: a stream that is ordered after every use of the memory
 * @address: from gpu_stream_alloc() or gpu_memory_alloc(), or zero to do nothing
 *
 * Return: as gpu_memory_free().
 */
int gpu_stream_free(struct gpu_stream *stream, uint64_t address);

/**
 * gpu_memory_trim() - Give the sub-allocator's unused memory back to the driver.
 * @device: the device
 * @keep_bytes: how much unused memory it may keep
 *
 * It also gives back all freed buffers that were kept for reuse. Memory that queued work may still
 * use stays. An allocation that does not fit trims by itself.
 *
 * Return: 0.
 */
int gpu_memory_trim(struct gpu_device *device, uint64_t keep_bytes);

/**
 * gpu_host_alloc() - Allocate pinned host memory. Its contents are undefined.
 * @device: the device that owns it; all open devices reach it
 * @size_bytes: more than zero
 * @flags: none defined, must be zero
 * @pointer_out: its address, a multiple of 256
 *
 * Copies of pinned memory are the fastest and do not wait, and kernels can use it in place.
 *
 * Return: 0, or -ENOMEM.
 */
int gpu_host_alloc(struct gpu_device *device, size_t size_bytes, uint32_t flags,
		   void **pointer_out);

/**
 * gpu_host_free() - Free pinned host memory.
 * @device: the device that allocated it
 * @pointer: from gpu_host_alloc(), or NULL to do nothing
 *
 * Work that is already queued, on any device, may go on using the memory: reuse waits for that work.
 *
 * Return: 0, or -EINVAL if @pointer is not the start of a live allocation.
 */
int gpu_host_free(struct gpu_device *device, void *pointer);

/**
 * gpu_host_register() - Pin the caller's own memory, which then acts as gpu_host_alloc()'s does.
 * @device: the device that owns the registration; all open devices reach the memory
 * @pointer: writable memory, of any alignment; it must stay mapped until it is unregistered
 * @size_bytes: more than zero
 * @flags: none defined, must be zero
 *
 * Registered ranges may share a page, but not a byte. A device may register a range that another
 * has pinned, though, from its start: it then stays pinned until both have released it.
 *
 * Return: 0; -EEXIST if a part is already pinned; -EFAULT if a part is not writable memory; -ENOMEM
 * beyond "ulimit -l", where the kernel driver counts it, once for each open device.
 */
int gpu_host_register(struct gpu_device *device, void *pointer, size_t size_bytes, uint32_t flags);

/**
 * gpu_host_unregister() - Unpin registered memory.
 * @device: the device that registered it
 * @pointer: as given to gpu_host_register()
 *
 * May stall: it waits for all work queued so far on all open devices, so that the caller can then
 * free the memory.
 *
 * Return: 0, also after a fault; -EINVAL if @pointer is not the start of a registered range.
 */
int gpu_host_unregister(struct gpu_device *device, void *pointer);

/**
 * gpu_host_release() - As gpu_host_unregister(), but wait only for this device's work.
 * @device: the device that registered it
 * @pointer: as given to gpu_host_register()
 *
 * Unfinished work of another device faults if it uses the memory.
 *
 * Return: as gpu_host_unregister().
 */
int gpu_host_release(struct gpu_device *device, void *pointer);

/**
 * gpu_host_check() - Check that a pointer is not one that the library knows the CPU cannot use.
 * @pointer: any address
 *
 * Copies of pageable memory make this check themselves. It does not find other wild pointers, nor
 * one whose address has since been given to other memory.
 *
 * Return: 0; or -EINVAL for a device address of any device, open or closed, and for pinned memory
 * that has been freed.
 */
int gpu_host_check(const void *pointer);

/**
 * enum gpu_memory_kind - Where an allocation came from.
 * @GPU_MEMORY_DEVICE: from gpu_memory_alloc() or gpu_stream_alloc()
 * @GPU_MEMORY_HOST: from gpu_host_alloc()
 * @GPU_MEMORY_REGISTERED: from gpu_host_register()
 * @GPU_MEMORY_VARIABLE: a module's __device__ or __constant__ variable
 * @GPU_MEMORY_MANAGED: from gpu_managed_alloc(), or all of a module's __managed__ variables
 * @GPU_MEMORY_MAPPED: one mapping of gpu_address_map(), to which the device has access
 * @GPU_MEMORY_IMPORTED: from gpu_ipc_open_memory()
 */
enum gpu_memory_kind {
	GPU_MEMORY_DEVICE = 1,
	GPU_MEMORY_HOST = 2,
	GPU_MEMORY_REGISTERED = 3,
	GPU_MEMORY_VARIABLE = 4,
	GPU_MEMORY_MANAGED = 5,
	GPU_MEMORY_MAPPED = 6,
	GPU_MEMORY_IMPORTED = 7
};

/**
 * struct gpu_memory_info - The allocation that holds an address.
 * @size: set by the caller to sizeof(struct gpu_memory_info)
 * @kind: an enum gpu_memory_kind
 * @address: its first byte
 * @size_bytes: its size, as it was asked for
 */
struct gpu_memory_info {
	uint32_t size;
	uint32_t kind;
	uint64_t address;
	uint64_t size_bytes;
};

/**
 * gpu_memory_get_info() - Find the allocation that holds an address.
 * @device: the device
 * @address: any address
 * @info: filled in; set its size first
 *
 * It also finds the device memory of peers that the device has access to.
 *
 * Return: 0, or -ENOENT if the device has none there, as for pageable host memory.
 */
int gpu_memory_get_info(struct gpu_device *device, uint64_t address, struct gpu_memory_info *info);

/**
 * DOC: Managed memory
 *
 * Managed memory has one address for the CPU and for every open device. Threads, system calls and
 * kernels may use it at the same time, and it may hold pointers. Copies take it as pinned memory.
 * Atomics are atomic among the CPU's threads, and among one card's kernels, but not between the
 * two. A child of fork() does not have it.
 *
 * It is pinned host memory, unless GPU_MANAGED_MAY_MOVE lets it move.
 */

/**
 * define GPU_MANAGED_MAY_MOVE - Flag of gpu_managed_alloc(). Trade two guarantees for speed.
 *
 * An allocation of 128 KiB or more then moves to its device's memory once kernels use it again and
 * again, and back once the program runs while they leave it alone. A move pauses the process's
 * threads, and holds up the device's work. While the memory is there, a release store alone does
 * not order the CPU's stores to it, and system calls that pin its pages fail with EFAULT. On a host
 * that would lose the CPU's atomic updates there, it does not move. The manual's page on memory
 * gives the rules.
 */
#define GPU_MANAGED_MAY_MOVE 0x1u

/**
 * gpu_managed_alloc() - Allocate managed memory, filled with zeros.
 * @device: the device; closing it frees the memory
 * @size_bytes: more than zero
 * @flags: GPU_MANAGED_MAY_MOVE, or zero
 * @pointer_out: its address, a multiple of 256
 *
 * Return: 0, or -ENOMEM if the host has not that much memory to pin.
 */
int gpu_managed_alloc(struct gpu_device *device, size_t size_bytes, uint32_t flags,
		      void **pointer_out);

/**
 * gpu_managed_free() - Free managed memory.
 * @pointer: from gpu_managed_alloc() or gpu_module_share_managed(), or NULL to do nothing
 *
 * Work that is already queued, on any device, may go on using the memory: reuse waits for that work.
 *
 * Return: 0, or -EINVAL if @pointer is not the start of a live allocation.
 */
int gpu_managed_free(void *pointer);

/**
 * define GPU_MANAGED_TO_HOST - Flag of gpu_managed_prefetch(). The CPU is about to use the memory.
 */
#define GPU_MANAGED_TO_HOST 0x1u

/**
 * gpu_managed_prefetch() - Queue a move of managed memory, if it can move.
 * @stream: the move comes between its earlier and its later work; a capture ignores it
 * @pointer: any address in the allocation, all of which moves
 * @flags: zero for the stream's device, or GPU_MANAGED_TO_HOST
 *
 * May stall on a full queue.
 *
 * Return: 0, or -EINVAL if @pointer is not in managed memory.
 */
int gpu_managed_prefetch(struct gpu_stream *stream, const void *pointer, uint32_t flags);

/**
 * define GPU_MANAGED_STAY_IN_HOST - Flag of gpu_managed_advise(). The memory never moves.
 */
#define GPU_MANAGED_STAY_IN_HOST 0x1u

/**
 * gpu_managed_advise() - Keep managed memory in host memory, or let it move again.
 * @pointer: any address in the allocation
 * @flags: GPU_MANAGED_STAY_IN_HOST, or zero
 *
 * May stall, for some seconds at most, if the memory must first move back.
 *
 * Return: 0; -EINVAL if @pointer is not in managed memory; -EBUSY if it cannot move back now.
 */
int gpu_managed_advise(const void *pointer, uint32_t flags);

/**
 * define GPU_MANAGED_IN_DEVICE - Flag of struct gpu_managed_info. The memory is in device memory.
 */
#define GPU_MANAGED_IN_DEVICE 0x1u

/**
 * define GPU_MANAGED_TEXT_BYTES - The room for the text in struct gpu_managed_info.
 */
#define GPU_MANAGED_TEXT_BYTES 116

/**
 * struct gpu_managed_info - Where an allocation of managed memory is.
 * @size: set by the caller to sizeof(struct gpu_managed_info)
 * @flags: GPU_MANAGED_IN_DEVICE, or zero
 * @move_count: how often it has moved, either way
 * @obstacle: why the last move did not happen; empty if it did, or if none was tried
 */
struct gpu_managed_info {
	uint32_t size;
	uint32_t flags;
	uint32_t move_count;
	char obstacle[GPU_MANAGED_TEXT_BYTES];
};

/**
 * gpu_managed_get_info() - Find where managed memory is. It may move at any time.
 * @pointer: any address in the allocation
 * @info: filled in; set its size first
 *
 * Return: 0, or -EINVAL if @pointer is not in managed memory.
 */
int gpu_managed_get_info(const void *pointer, struct gpu_managed_info *info);

/**
 * gpu_module_share_managed() - Let modules of one image have the same __managed__ variables.
 * @module: a module, on any device, whose kernels have not yet been launched
 * @variables: points to NULL for the first module, and gets the address of its variables; that stays
 *	NULL if it has none. Each later module takes those variables in place of its own
 *
 * The variables then outlive all modules and devices, until gpu_managed_free().
 *
 * Return: 0; -EBUSY if @module's are shared already; -EINVAL if @variables do not fit @module.
 */
int gpu_module_share_managed(struct gpu_module *module, void **variables);

/**
 * DOC: Virtual memory
 *
 * A program reserves addresses, creates VRAM, maps that at some of the addresses, and gives cards
 * access to the mapping. All of these belong to the process, and outlive every device handle.
 * The child of a fork() inherits none of them. Addresses, sizes and offsets are multiples of
 * GPU_GRANULE_BYTES, or the call fails with -EINVAL.
 */

/**
 * define GPU_GRANULE_BYTES - The unit of virtual memory.
 */
#define GPU_GRANULE_BYTES 0x200000u

/**
 * gpu_address_reserve() - Reserve device addresses. This takes no memory.
 * @size_bytes: more than zero
 * @align_bytes: a power of two, or zero
 * @hint: the first address that is wished for, or zero
 * @address_out: the first address
 *
 * Return: 0, or -ENOMEM if the process has no such range free.
 */
int gpu_address_reserve(uint64_t size_bytes, uint64_t align_bytes, uint64_t hint,
			uint64_t *address_out);

/**
 * gpu_address_free() - End a reservation.
 * @address: from gpu_address_reserve()
 * @size_bytes: as given to it
 *
 * Return: 0; -EINVAL if there is no such reservation; -EBUSY while memory is mapped in it.
 */
int gpu_address_free(uint64_t address, uint64_t size_bytes);

/**
 * define GPU_VRAM_EXPORTABLE - Flag of gpu_vram_create(). gpu_vram_export() will take it.
 */
#define GPU_VRAM_EXPORTABLE 0x1u

/**
 * gpu_vram_create() - Allocate device memory that has no address. Its contents are undefined.
 * @device: any handle of the card
 * @size_bytes: more than zero
 * @flags: zero or GPU_VRAM_EXPORTABLE
 * @vram_out: its handle, a number that is never zero and never reused
 *
 * May stall as gpu_memory_alloc() does.
 *
 * Return: 0, or -ENOMEM.
 */
int gpu_vram_create(struct gpu_device *device, uint64_t size_bytes, uint32_t flags,
		    uint64_t *vram_out);

/**
 * gpu_vram_release() - Release a handle of VRAM.
 * @vram: from gpu_vram_create() or gpu_vram_import()
 *
 * The memory lasts while it has a handle, a mapping or an exported file, in any process.
 *
 * Return: 0, or -EINVAL if no such handle is held.
 */
int gpu_vram_release(uint64_t vram);

/**
 * gpu_vram_retain() - Hold a handle of VRAM once more, for one more gpu_vram_release().
 * @vram: one that is held, or still mapped
 *
 * Return: 0, or -EINVAL if it is neither.
 */
int gpu_vram_retain(uint64_t vram);

/**
 * gpu_vram_export() - Make a file descriptor that stands for VRAM, to pass to another process.
 * @vram: created with GPU_VRAM_EXPORTABLE, or imported
 * @fd_out: close-on-exec; the caller closes it
 *
 * Whoever has the file can read and write all of the memory.
 *
 * Return: 0, or -EINVAL if @vram is no such handle.
 */
int gpu_vram_export(uint64_t vram, int *fd_out);

/**
 * gpu_vram_import() - Make a handle of exported VRAM.
 * @device: a device that can reach the memory; see gpu_peer_is_reachable()
 * @fd: from gpu_vram_export(), in any process; the caller may close it afterwards
 * @flags: none defined, must be zero
 * @vram_out: a new handle
 *
 * Return: 0, or -EINVAL if @fd is no such file, or @device cannot reach its card.
 */
int gpu_vram_import(struct gpu_device *device, int fd, uint32_t flags, uint64_t *vram_out);

/**
 * struct gpu_vram_info - What a handle of VRAM stands for.
 * @size: set by the caller to sizeof(struct gpu_vram_info)
 * @flags: GPU_VRAM_EXPORTABLE, or zero
 * @size_bytes: its size
 * @device_index: the number of the device that created or imported it
 */
struct gpu_vram_info {
	uint32_t size;
	uint32_t flags;
	uint64_t size_bytes;
	uint64_t device_index;
};

/**
 * gpu_vram_get_info() - Describe VRAM.
 * @vram: one that is held, or still mapped
 * @info: filled in; set its size first
 *
 * Return: 0, or -EINVAL if it is neither.
 */
int gpu_vram_get_info(uint64_t vram, struct gpu_vram_info *info);

/**
 * gpu_address_map() - Map VRAM at reserved addresses. No device has access to it yet.
 * @address: the first address
 * @size_bytes: more than zero; the range lies within one reservation
 * @vram: a handle, which may be mapped elsewhere too, and may be released afterwards
 * @offset_bytes: where in the VRAM the mapping starts
 *
 * Return: 0; -EBUSY if part of the range is mapped already; -EINVAL if it leaves the reservation or
 * the VRAM.
 */
int gpu_address_map(uint64_t address, uint64_t size_bytes, uint64_t vram, uint64_t offset_bytes);

/**
 * gpu_address_unmap() - End mappings. The addresses stay reserved.
 * @address: the first address
 * @size_bytes: more than zero; all mappings in the range end
 *
 * It waits for nothing: unfinished work that uses the range faults.
 *
 * Return: 0, or -EINVAL if the range has only a part of a mapping, or starts in no reservation.
 */
int gpu_address_unmap(uint64_t address, uint64_t size_bytes);

/**
 * enum gpu_access - What a card may do with a mapping.
 * @GPU_ACCESS_NONE: nothing
 * @GPU_ACCESS_READ: a kernel that writes it faults, and a copy or fill is refused
 * @GPU_ACCESS_READ_WRITE: anything
 */
enum gpu_access {
	GPU_ACCESS_NONE = 0,
	GPU_ACCESS_READ = 1,
	GPU_ACCESS_READ_WRITE = 3
};

/**
 * gpu_address_set_access() - Give a card access to mappings, or take it away.
 * @device: any handle of the card; the access holds for all, also those that are opened later
 * @address: the start of a mapping
 * @size_bytes: that of one or more adjacent, whole mappings
 * @access: the new access
 *
 * It waits for nothing: unfinished work may fault if it uses a mapping whose access changes. If the
 * call fails at a mapping, those before it have the new access, and that one has none.
 *
 * Return: 0; -EINVAL if the range is not made of whole mappings; -ENOTSUP if the card cannot reach
 * the VRAM.
 */
int gpu_address_set_access(struct gpu_device *device, uint64_t address, uint64_t size_bytes,
			   enum gpu_access access);

/**
 * gpu_address_get_access() - Read a card's access to a mapping.
 * @device: any handle of the card
 * @address: any byte of the mapping
 * @access_out: the access
 *
 * Return: 0, or -ENOENT if nothing is mapped there.
 */
int gpu_address_get_access(struct gpu_device *device, uint64_t address,
			   enum gpu_access *access_out);

/**
 * struct gpu_address_info - A mapping.
 * @size: set by the caller to sizeof(struct gpu_address_info)
 * @flags: none defined
 * @address: its first byte
 * @size_bytes: its size
 * @vram: what is mapped; see gpu_vram_retain()
 * @offset_bytes: where in that it starts
 * @reservation: the first byte of the reservation that holds it
 * @reservation_bytes: the size of that
 */
struct gpu_address_info {
	uint32_t size;
	uint32_t flags;
	uint64_t address;
	uint64_t size_bytes;
	uint64_t vram;
	uint64_t offset_bytes;
	uint64_t reservation;
	uint64_t reservation_bytes;
};

/**
 * gpu_address_get_info() - Find the mapping that holds an address.
 * @address: any address
 * @info: filled in; set its size first
 *
 * Return: 0, or -ENOENT if nothing is mapped there.
 */
int gpu_address_get_info(uint64_t address, struct gpu_address_info *info);

/**
 * DOC: Peers
 *
 * Kernels and copies of one open device can use the device memory of another, at the same address.
 */

/**
 * gpu_peer_is_reachable() - Ask whether one device can reach the memory of another.
 * @index: a device's number
 * @peer_index: the number of the device that has the memory
 * @is_reachable_out: 1 for the same number, and for any two of the model's; 0 for two cards
 *
 * Return: 0, or as gpu_device_get_info().
 */
int gpu_peer_is_reachable(uint32_t index, uint32_t peer_index, uint32_t *is_reachable_out);

/**
 * gpu_peer_enable() - Give a device access to all that a peer has allocated, or will.
 * @device: the device
 * @peer: another handle, which may have faulted; it gets no access in return
 * @flags: none defined, must be zero
 *
 * That is the memory from gpu_memory_alloc() and gpu_stream_alloc(). The access ends when either is
 * closed. gpu_memory_free() and gpu_device_close() on @peer now stall for the work of @device.
 *
 * Return: 0; -EEXIST if it has access already; -ENOTSUP if it cannot reach the peer's card.
 */
int gpu_peer_enable(struct gpu_device *device, struct gpu_device *peer, uint32_t flags);

/**
 * gpu_peer_disable() - End a device's access to a peer.
 * @device: the device
 * @peer: as given to gpu_peer_enable()
 *
 * May stall: it waits for the work queued so far on @device.
 *
 * Return: 0, also after a fault; -ENOENT if it had no access.
 */
int gpu_peer_disable(struct gpu_device *device, struct gpu_device *peer);

/**
 * DOC: Sharing between processes
 *
 * A process exports an allocation or an event, and passes the handle on in any way. A process of the
 * same user, in the same network namespace, can open it until the exporter frees the thing or ends.
 * What is open then stays valid, whichever side ends first. Opening a handle may stall for the
 * exporting process, and can give:
 *
 * * -EINVAL: the bytes are no handle of that kind
 * * -ENOENT: the handle is stale or made up
 * * -EACCES: its process belongs to another user
 */

/**
 * struct gpu_ipc_handle - Names something that a process has exported. It never grows.
 * @words: opaque
 */
struct gpu_ipc_handle {
	uint64_t words[6];
};

/**
 * gpu_ipc_export_memory() - Make a handle of an allocation.
 * @device: the device that allocated it
 * @address: the start of device memory that has pages of its own
 * @handle_out: the same each time, and never that of another allocation
 *
 * Memory has pages of its own if it was allocated with GPU_MEMORY_SHAREABLE; or by
 * gpu_memory_alloc() with a multiple of 4 KiB, or more than 1 MiB. So does the rest from that call,
 * while less than 32 MiB pads such allocations, and device memory has not run out.
 *
 * Return: 0; -EINVAL if no such allocation starts there; -ENOTSUP if it shares a page.
 */
int gpu_ipc_export_memory(struct gpu_device *device, uint64_t address,
			  struct gpu_ipc_handle *handle_out);

/**
 * gpu_ipc_open_memory() - Map an exported allocation, and nothing else of its process.
 * @device: a device that can reach it; see gpu_peer_is_reachable()
 * @handle: from gpu_ipc_export_memory()
 * @address_out: its address for this device; the same one, if the device has it open already
 *
 * Return: 0; -ENOTSUP if the device cannot reach its card; or as above.
 */
int gpu_ipc_open_memory(struct gpu_device *device, const struct gpu_ipc_handle *handle,
			uint64_t *address_out);

/**
 * gpu_ipc_close_memory() - Undo one gpu_ipc_open_memory().
 * @device: the device
 * @address: as that gave it
 *
 * Work that is already queued may go on using the memory.
 *
 * Return: 0, or -EINVAL if no open memory starts there.
 */
int gpu_ipc_close_memory(struct gpu_device *device, uint64_t address);

/**
 * gpu_ipc_export_event() - Make a handle of an event.
 * @event: created with GPU_EVENT_SHARED
 * @handle_out: the same each time
 *
 * Every process that has the event may record it, and a wait is for the latest record of any. A
 * record counts as reached once its process has ended, or its device has faulted or closed.
 *
 * Return: 0, or -EINVAL for another event.
 */
int gpu_ipc_export_event(struct gpu_event *event, struct gpu_ipc_handle *handle_out);

/**
 * gpu_ipc_open_event() - Open an exported event.
 * @device: any device
 * @handle: from gpu_ipc_export_event()
 * @event_out: a new event, for gpu_event_destroy()
 *
 * Return: 0, or as above.
 */
int gpu_ipc_open_event(struct gpu_device *device, const struct gpu_ipc_handle *handle,
		       struct gpu_event **event_out);

/**
 * DOC: Streams
 */

/**
 * define GPU_STREAM_SHARED - Flag of struct gpu_stream_desc. It has no effect.
 */
#define GPU_STREAM_SHARED 0x1u

/**
 * struct gpu_stream_desc - How to create a stream.
 * @size: sizeof(struct gpu_stream_desc)
 * @flags: zero or GPU_STREAM_SHARED
 */
struct gpu_stream_desc {
	uint32_t size;
	uint32_t flags;
};

/**
 * gpu_stream_create() - Create a stream: a sequence of work that runs in order.
 * @device: the device
 * @desc: options, or NULL for none
 * @stream_out: the handle
 *
 * There may be any number of streams, and none waits for the work of another unless an event says
 * so. That holds for up to 128 streams with unfinished work, each of which takes 2 MiB of device
 * memory; beyond either limit they share queues. Creating one takes microseconds and never waits
 * for the GPU. A device's first takes milliseconds, and waits for the running blocks of others that
 * use the card.
 *
 * Every call that queues work may stall while the stream's queue is full. That takes a thousand or
 * more unfinished commands, or fewer with large arguments or pageable data.
 *
 * Return: 0; or -EBUSY for a device's first, if managed memory cannot leave another device's memory
 * within some seconds.
 */
int gpu_stream_create(struct gpu_device *device, const struct gpu_stream_desc *desc,
		      struct gpu_stream **stream_out);

/**
 * gpu_stream_destroy() - Destroy a stream. Work already queued on it still runs.
 * @stream: the stream, or NULL to do nothing
 *
 * Return: 0, also after a fault.
 */
int gpu_stream_destroy(struct gpu_stream *stream);

/**
 * gpu_stream_wait() - Wait for all work queued on a stream.
 * @stream: the stream
 * @timeout_ns: how long to wait at most
 *
 * Return: 0; -ETIMEDOUT if the work goes on; -EIO after a fault.
 */
int gpu_stream_wait(struct gpu_stream *stream, uint64_t timeout_ns);

/**
 * gpu_stream_callback() - Queue a call of a host function.
 * @stream: the stream
 * @function: may use other streams, but must not wait for this one, nor for the whole device;
 *	@status is 0, or -EIO after a fault
 * @context: passed to @function
 *
 * It runs once, on a thread of the library's, when the stream's earlier work is done and visible.
 * The stream's later work waits for it to return. A callback that is still queued when the device
 * is closed gets -ECANCELED. May stall on a full queue.
 *
 * Return: 0.
 */
int gpu_stream_callback(struct gpu_stream *stream, void (*function)(void *context, int status),
			void *context);

/**
 * gpu_stream_write_value() - Queue a write of one word.
 * @stream: the stream
 * @address: in device or pinned memory, and a multiple of @value_bytes
 * @value: what to write
 * @value_bytes: 4 or 8
 *
 * The word is written at once, after the stream's earlier writes have become visible to the CPU and
 * the GPU. May stall on a full queue.
 *
 * Return: 0.
 */
int gpu_stream_write_value(struct gpu_stream *stream, uint64_t address, uint64_t value,
			   size_t value_bytes);

/**
 * enum gpu_value_test - What gpu_stream_wait_value() waits for.
 * @GPU_VALUE_AT_LEAST: word - value, as a signed number, is not negative; so a counter may wrap
 * @GPU_VALUE_EQUAL: word == value
 * @GPU_VALUE_AND: (word & value) != 0
 * @GPU_VALUE_NOR: ~(word | value) != 0
 */
enum gpu_value_test {
	GPU_VALUE_AT_LEAST = 0,
	GPU_VALUE_EQUAL = 1,
	GPU_VALUE_AND = 2,
	GPU_VALUE_NOR = 3,
};

/**
 * gpu_stream_wait_value() - Hold a stream's later work until a word passes a test.
 * @stream: the stream
 * @address: in device or pinned memory, and a multiple of @value_bytes
 * @test: the test
 * @value: its operand
 * @value_bytes: 4 or 8
 *
 * The CPU, a kernel or another stream may write the word. It is polled, so a value that lasts only
 * a moment may be missed. No other stream is held up. May stall on a full queue.
 *
 * Return: 0.
 */
int gpu_stream_wait_value(struct gpu_stream *stream, uint64_t address, enum gpu_value_test test,
			  uint64_t value, size_t value_bytes);

/**
 * DOC: Copies and fills
 *
 * Any size and alignment is allowed; a size of zero does nothing. A range given by device address
 * must lie within one allocation, of any kind, or within adjacent mappings of gpu_address_map().
 * A destination must not be read-only.
 */

/**
 * gpu_copy() - Queue a copy between any two places that the GPU reaches.
 * @stream: the stream
 * @dst: device or pinned memory
 * @src: device or pinned memory that does not overlap @dst
 * @size_bytes: how much
 *
 * May stall on a full queue.
 *
 * Return: 0, or -EINVAL if a range leaves its allocation or the two overlap.
 */
int gpu_copy(struct gpu_stream *stream, uint64_t dst, uint64_t src, uint64_t size_bytes);

/**
 * gpu_copy_from_host() - Queue a copy from any host memory.
 * @stream: the stream
 * @dst: device or pinned memory
 * @src: pinned or pageable host memory
 * @size_bytes: how much
 *
 * A pinned @src is read later, in stream order, as by gpu_copy(). A pageable @src has been read when
 * the call returns; a large one may stall until the stream's earlier work is done.
 *
 * Return: as gpu_copy().
 */
int gpu_copy_from_host(struct gpu_stream *stream, uint64_t dst, const void *src, size_t size_bytes);

/**
 * gpu_copy_to_host() - Queue a copy to any host memory.
 * @stream: the stream
 * @dst: pinned or pageable host memory
 * @src: device or pinned memory
 * @size_bytes: how much
 *
 * A pinned @dst is written later, in stream order, as by gpu_copy(). A pageable @dst has been
 * written when the call returns, so it stalls until the stream's earlier work is done.
 *
 * Return: as gpu_copy().
 */
int gpu_copy_to_host(struct gpu_stream *stream, void *dst, uint64_t src, size_t size_bytes);

/**
 * gpu_copy_peer() - Queue a copy from one device to another, in the order of a stream of each.
 * @dst_stream: @dst is written after its earlier work, and before its later work
 * @dst: device or pinned memory of @dst_stream's device
 * @src_stream: @src is read after its earlier work, and before its later work
 * @src: device or pinned memory of @src_stream's device
 * @size_bytes: how much
 *
 * Between two cards, the data is staged through host memory. @src has been read when the call
 * returns, so it stalls until @src_stream's earlier work is done, and may stall for @dst_stream's
 * too. Two streams of one open device are allowed: they wait for each other on the GPU.
 *
 * Return: as gpu_copy(); -EIO if either device has faulted; -EBUSY if either stream is capturing.
 */
int gpu_copy_peer(struct gpu_stream *dst_stream, uint64_t dst, struct gpu_stream *src_stream,
		  uint64_t src, uint64_t size_bytes);

/**
 * gpu_fill() - Queue a fill of memory with a repeated pattern.
 * @stream: the stream
 * @dst: device or pinned memory; the pattern starts here
 * @pattern: read before the call returns
 * @pattern_bytes: 1, 2, 4 or 8
 * @size_bytes: how much to fill, a multiple of @pattern_bytes
 *
 * May stall on a full queue.
 *
 * Return: 0, or -EINVAL if a size is wrong or the range leaves its allocation.
 */
int gpu_fill(struct gpu_stream *stream, uint64_t dst, const void *pattern, size_t pattern_bytes,
	     uint64_t size_bytes);

/**
 * struct gpu_strided - One side of a strided copy. This structure never grows.
 * @address: the first byte of the first row
 * @row_pitch_bytes: from one row to the next, at least the width; ignored for one row
 * @slice_pitch_bytes: from one slice to the next, at least what a slice spans; ignored for one slice
 */
struct gpu_strided {
	uint64_t address;
	uint64_t row_pitch_bytes;
	uint64_t slice_pitch_bytes;
};

/**
 * struct gpu_array_place - A side of a copy that is in an array. This structure never grows.
 * @array: the array, or NULL if the side is not in one
 * @level: which of its levels
 * @x_bytes: where the box starts in a row
 * @y: its first row; a row of a compressed format is a row of blocks
 * @z: its first slice, layer or face
 */
struct gpu_array_place {
	struct gpu_array *array;
	uint32_t level;
	uint32_t x_bytes;
	uint32_t y;
	uint32_t z;
};

/**
 * define GPU_COPY_FROM_HOST - Flag of struct gpu_copy_desc. The source may be pageable.
 *
 * Its address is a host pointer.
 */
#define GPU_COPY_FROM_HOST 0x1u

/**
 * define GPU_COPY_TO_HOST - Flag of struct gpu_copy_desc. The destination may be pageable.
 *
 * Its address is a host pointer.
 */
#define GPU_COPY_TO_HOST 0x2u

/**
 * struct gpu_copy_desc - A copy of a box: rows of bytes, and slices of rows.
 * @size: sizeof(struct gpu_copy_desc)
 * @flags: zero, GPU_COPY_FROM_HOST or GPU_COPY_TO_HOST
 * @dst: where to
 * @src: where from; it shares no byte with @dst
 * @width_bytes: of a row
 * @rows: in a slice
 * @slices: 1 for a two-dimensional copy
 * @dst_array: if it names an array, it takes the place of @dst
 * @src_array: the same for @src
 */
struct gpu_copy_desc {
	uint32_t size;
	uint32_t flags;
	struct gpu_strided dst;
	struct gpu_strided src;
	uint64_t width_bytes;
	uint64_t rows;
	uint64_t slices;
	struct gpu_array_place dst_array;
	struct gpu_array_place src_array;
};

/**
 * gpu_copy_strided() - Queue a copy in two or three dimensions.
 * @stream: the stream
 * @desc: read before the call returns
 *
 * The bytes between rows stay as they are. Pageable memory is treated, and may stall, as in
 * gpu_copy_from_host() and gpu_copy_to_host().
 *
 * Return: as gpu_copy(); also -EINVAL if a pitch is too small, or the box leaves an array.
 */
int gpu_copy_strided(struct gpu_stream *stream, const struct gpu_copy_desc *desc);

/**
 * gpu_fill_strided() - Queue a fill of rows.
 * @stream: the stream
 * @dst: device or pinned memory: the first row
 * @row_pitch_bytes: from one row to the next, at least @width_bytes
 * @pattern: read before the call returns; it starts anew in each row
 * @pattern_bytes: 1, 2, 4 or 8
 * @width_bytes: of a row, a multiple of @pattern_bytes
 * @rows: how many
 *
 * Return: as gpu_fill().
 */
int gpu_fill_strided(struct gpu_stream *stream, uint64_t dst, uint64_t row_pitch_bytes,
		     const void *pattern, size_t pattern_bytes, uint64_t width_bytes,
		     uint64_t rows);

/**
 * DOC: Arrays, textures and surfaces
 *
 * An array holds texels in a layout that keeps neighbours in all dimensions close. It has no
 * address: gpu_copy_strided() moves its contents, and kernels reach it through handles. A texture
 * reads an array or ordinary memory, with conversion and filtering. A surface reads and writes an
 * array. Pass the handle of either to a kernel as a cudaTextureObject_t or cudaSurfaceObject_t.
 *
 * Both see what earlier work wrote. A texture may not see what its own kernel writes.
 */

/**
 * enum gpu_format - The format of texels. Up to SNORM16, a texel has 1, 2 or 4 such channels.
 * @GPU_FORMAT_U8: uint8_t
 * @GPU_FORMAT_U16: uint16_t
 * @GPU_FORMAT_U32: uint32_t
 * @GPU_FORMAT_S8: int8_t
 * @GPU_FORMAT_S16: int16_t
 * @GPU_FORMAT_S32: int32_t
 * @GPU_FORMAT_F16: half precision, read as a float
 * @GPU_FORMAT_F32: float
 * @GPU_FORMAT_UNORM8: uint8_t, read as a float from 0 to 1
 * @GPU_FORMAT_UNORM16: uint16_t, read as a float from 0 to 1
 * @GPU_FORMAT_SNORM8: int8_t, read as a float from -1 to 1
 * @GPU_FORMAT_SNORM16: int16_t, read as a float from -1 to 1
 * @GPU_FORMAT_UNORM_10_10_10_2: 4 channels in 32 bits, the first in the lowest
 * @GPU_FORMAT_BC1: 4 channels. This and the rest are compressed in blocks of 4 by 4 texels
 * @GPU_FORMAT_BC2: 4 channels
 * @GPU_FORMAT_BC3: 4 channels
 * @GPU_FORMAT_BC4: 1 channel
 * @GPU_FORMAT_BC4_SIGNED: 1 channel
 * @GPU_FORMAT_BC5: 2 channels
 * @GPU_FORMAT_BC5_SIGNED: 2 channels
 * @GPU_FORMAT_BC6H: 3 channels
 * @GPU_FORMAT_BC6H_SIGNED: 3 channels
 * @GPU_FORMAT_BC7: 4 channels
 */
enum gpu_format {
	GPU_FORMAT_U8 = 1,
	GPU_FORMAT_U16 = 2,
	GPU_FORMAT_U32 = 3,
	GPU_FORMAT_S8 = 4,
	GPU_FORMAT_S16 = 5,
	GPU_FORMAT_S32 = 6,
	GPU_FORMAT_F16 = 7,
	GPU_FORMAT_F32 = 8,
	GPU_FORMAT_UNORM8 = 9,
	GPU_FORMAT_UNORM16 = 10,
	GPU_FORMAT_SNORM8 = 11,
	GPU_FORMAT_SNORM16 = 12,
	GPU_FORMAT_UNORM_10_10_10_2 = 13,
	GPU_FORMAT_BC1 = 14,
	GPU_FORMAT_BC2 = 15,
	GPU_FORMAT_BC3 = 16,
	GPU_FORMAT_BC4 = 17,
	GPU_FORMAT_BC4_SIGNED = 18,
	GPU_FORMAT_BC5 = 19,
	GPU_FORMAT_BC5_SIGNED = 20,
	GPU_FORMAT_BC6H = 21,
	GPU_FORMAT_BC6H_SIGNED = 22,
	GPU_FORMAT_BC7 = 23
};

/**
 * define GPU_ARRAY_LAYERED - Flag of struct gpu_array_desc. Its depth counts 1D or 2D layers.
 */
#define GPU_ARRAY_LAYERED 0x1u

/**
 * define GPU_ARRAY_CUBE - Flag of struct gpu_array_desc. Its depth counts square faces.
 *
 * There are 6, or with GPU_ARRAY_LAYERED any multiple of 6, in the order +x, -x, +y, -y, +z, -z.
 */
#define GPU_ARRAY_CUBE 0x2u

/**
 * struct gpu_array_desc - The format and shape of an array.
 * @size: sizeof(struct gpu_array_desc)
 * @flags: any of GPU_ARRAY_LAYERED and GPU_ARRAY_CUBE
 * @format: an enum gpu_format
 * @channels: of a texel
 * @width: in texels
 * @height: in texels; zero for a 1D array
 * @depth: texels of a 3D array, layers or faces; otherwise zero
 * @levels: of a mipmap, each with half the sides of the one before, rounded down; zero means 1
 */
struct gpu_array_desc {
	uint32_t size;
	uint32_t flags;
	uint32_t format;
	uint32_t channels;
	uint32_t width;
	uint32_t height;
	uint32_t depth;
	uint32_t levels;
};

/**
 * gpu_array_create() - Allocate an array. Its contents are undefined.
 * @device: the device
 * @desc: read before the call returns
 * @array_out: the handle
 *
 * May stall as gpu_memory_alloc() does.
 *
 * Return: 0; -EINVAL with the member that is wrong; -ERANGE for an extent beyond the device's limit,
 * or more levels than it takes to reach one texel.
 */
int gpu_array_create(struct gpu_device *device, const struct gpu_array_desc *desc,
		     struct gpu_array **array_out);

/**
 * gpu_array_destroy() - Free an array.
 * @array: the array, or NULL to do nothing
 *
 * Work that is already queued may go on using it. Its textures and surfaces remain to be destroyed,
 * and no later work may use them.
 *
 * Return: 0, also after a fault; -EINVAL if it was lately destroyed, as from any call that takes it.
 */
int gpu_array_destroy(struct gpu_array *array);

/**
 * struct gpu_level_info - One level of an array, as a copy sees it.
 * @size: set by the caller to sizeof(struct gpu_level_info)
 * @element_bytes: of a texel, or of a compressed block
 * @width_bytes: of a row
 * @rows: in a slice
 * @slices: its depth, layers or faces, and at least 1
 */
struct gpu_level_info {
	uint32_t size;
	uint32_t element_bytes;
	uint32_t width_bytes;
	uint32_t rows;
	uint32_t slices;
};

/**
 * gpu_array_get_level() - Describe one level of an array.
 * @array: the array
 * @level: from zero, which is the largest
 * @info: filled in; set its size first
 *
 * Return: 0, or -EINVAL if there is no such level.
 */
int gpu_array_get_level(struct gpu_array *array, uint32_t level, struct gpu_level_info *info);

/**
 * enum gpu_address_mode - What a texture gives for a coordinate outside it.
 * @GPU_ADDRESS_CLAMP: the nearest texel
 * @GPU_ADDRESS_BORDER: the border colour
 * @GPU_ADDRESS_WRAP: the texture repeats; needs GPU_TEXTURE_NORMALIZED
 * @GPU_ADDRESS_MIRROR: the same, with every other copy reversed
 */
enum gpu_address_mode {
	GPU_ADDRESS_CLAMP = 0,
	GPU_ADDRESS_BORDER = 1,
	GPU_ADDRESS_WRAP = 2,
	GPU_ADDRESS_MIRROR = 3
};

/**
 * define GPU_TEXTURE_NORMALIZED - Flag of struct gpu_texture_desc. Coordinates run from 0 to 1.
 *
 * Without it they count texels. Cubes, and textures of several levels, always have it. A texture of
 * several layers of a mipmap needs it.
 */
#define GPU_TEXTURE_NORMALIZED 0x1u

/**
 * define GPU_TEXTURE_FILTER - Flag of struct gpu_texture_desc. Interpolate between texels.
 *
 * The weights have 8 bits. An integer format gives an integer.
 */
#define GPU_TEXTURE_FILTER 0x2u

/**
 * define GPU_TEXTURE_FILTER_LEVELS - Flag of struct gpu_texture_desc. Interpolate between levels.
 */
#define GPU_TEXTURE_FILTER_LEVELS 0x4u

/**
 * define GPU_TEXTURE_CLAMP_LEVELS - Flag of struct gpu_texture_desc. Its two bounds on levels count.
 */
#define GPU_TEXTURE_CLAMP_LEVELS 0x8u

/**
 * define GPU_TEXTURE_SRGB - Flag of struct gpu_texture_desc. Convert colours from sRGB to linear.
 *
 * The format must be UNORM8, BC1, BC2, BC3 or BC7.
 */
#define GPU_TEXTURE_SRGB 0x10u

/**
 * define GPU_TEXTURE_SEAMLESS - Flag of struct gpu_texture_desc. Filter across a cube's edges.
 */
#define GPU_TEXTURE_SEAMLESS 0x20u

/**
 * define GPU_TEXTURE_UNCHECKED - Flag of struct gpu_texture_desc. It need not lie in one allocation.
 *
 * Like a pointer, it may then reach memory that is missing, as long as no kernel reads that.
 */
#define GPU_TEXTURE_UNCHECKED 0x40u

/**
 * define GPU_TEXTURE_FAST_LEVELS - Flag of struct gpu_texture_desc. Blend fewer levels.
 *
 * With anisotropy, a level of detail that is near a whole number then reads only that level.
 */
#define GPU_TEXTURE_FAST_LEVELS 0x80u

/**
 * struct gpu_texture_desc - What a texture reads, and how.
 * @size: sizeof(struct gpu_texture_desc)
 * @flags: any of GPU_TEXTURE_*
 * @array: the array; or NULL for memory that the next four members describe
 * @address: of the first texel, in device or pinned memory; a multiple of 32
 * @row_pitch_bytes: of a pitched texture; a multiple of 32
 * @width: in texels
 * @height: rows of a pitched texture. Zero makes a linear one, which is read by index alone
 * @format: an enum gpu_format. For an array, zero takes its own, and any other must have elements of
 *	the same size. A compressed format sees each texel of a plain array as one block
 * @channels: of a texel; ignored if @format is zero
 * @first_level: the array's level that kernels see as level 0
 * @level_count: zero for all that follow
 * @first_layer: the array's layer that kernels see as layer 0; each face of a cube counts
 * @layer_count: zero for all that follow
 * @address_mode: an enum gpu_address_mode for each of x, y and z
 * @max_anisotropy: the most samples along a gradient, up to 16; zero means 1
 * @level_bias: added to the level of detail
 * @min_level: with GPU_TEXTURE_CLAMP_LEVELS, the lowest level of detail
 * @max_level: and the highest
 * @border: the colour for GPU_ADDRESS_BORDER. An integer format reads its bits
 * @reserved: must be zero
 */
struct gpu_texture_desc {
	uint32_t size;
	uint32_t flags;
	struct gpu_array *array;
	uint64_t address;
	uint64_t row_pitch_bytes;
	uint32_t width;
	uint32_t height;
	uint32_t format;
	uint32_t channels;
	uint32_t first_level;
	uint32_t level_count;
	uint32_t first_layer;
	uint32_t layer_count;
	uint32_t address_mode[3];
	uint32_t max_anisotropy;
	float level_bias;
	float min_level;
	float max_level;
	float border[4];
	uint32_t reserved;
};

/**
 * gpu_texture_create() - Make a texture.
 * @device: the device
 * @desc: read before the call returns
 * @handle_out: for kernels that are queued afterwards, on any stream; never zero
 *
 * It queues nothing, and waits for nothing.
 *
 * Return: 0; -EINVAL with the member that is wrong; -ERANGE for an extent beyond the device's limit;
 * -ENOMEM beyond GPU_DEVICE_MAX_TEXTURES.
 */
int gpu_texture_create(struct gpu_device *device, const struct gpu_texture_desc *desc,
		       uint64_t *handle_out);

/**
 * gpu_surface_create() - Make a surface of one level of an array.
 * @array: its format is not compressed
 * @level: which level
 * @handle_out: as from gpu_texture_create()
 *
 * Return: as gpu_texture_create().
 */
int gpu_surface_create(struct gpu_array *array, uint32_t level, uint64_t *handle_out);

/**
 * gpu_texture_destroy() - Destroy a texture or a surface.
 * @device: the device
 * @handle: its handle, or zero to do nothing
 *
 * Work that is already queued may go on using it: reuse of the handle waits for that work.
 *
 * Return: 0, also after a fault; -EINVAL if @handle is not live.
 */
int gpu_texture_destroy(struct gpu_device *device, uint64_t handle);

/**
 * DOC: Modules and kernels
 */

/**
 * define GPU_MODULE_MAX_BYTES - The largest image that can be loaded, also once decompressed.
 */
#define GPU_MODULE_MAX_BYTES (1u << 30)

/**
 * gpu_image_get_size() - Find the size of an image that is known only by its address.
 * @image: a whole cubin or fatbin, whose header is trusted; or a text that ends with a zero
 * @size_bytes_out: its size; a text's without that zero
 *
 * Return: 0; -ENOEXEC if the header is damaged; -EFBIG beyond GPU_MODULE_MAX_BYTES.
 */
int gpu_image_get_size(const void *image, size_t *size_bytes_out);

/**
 * gpu_image_read_file() - Read a cubin, a fatbin or PTX from a file or a pipe.
 * @path: the file
 * @image_out: its bytes; the caller passes them to free()
 * @size_bytes_out: their number
 *
 * A file that is too large is refused by its size, and a long one of another kind by its start.
 *
 * Return: 0; -EFBIG beyond GPU_MODULE_MAX_BYTES; -ENOEXEC for such a file of another kind; or the
 * error of opening or reading the file.
 */
int gpu_image_read_file(const char *path, void **image_out, size_t *size_bytes_out);

/**
 * enum gpu_code_kind - The format of code.
 * @GPU_CODE_CUBIN: machine code
 * @GPU_CODE_PTX: text, which ptxas compiles to a cubin
 */
enum gpu_code_kind {
	GPU_CODE_CUBIN = 1,
	GPU_CODE_PTX = 2
};

/**
 * struct gpu_code - Code that was taken out of an image.
 * @size: set by the caller to sizeof(struct gpu_code)
 * @kind: an enum gpu_code_kind
 * @bytes: with a zero after them; the caller passes them to free()
 * @size_bytes: without that zero
 */
struct gpu_code {
	uint32_t size;
	uint32_t kind;
	void *bytes;
	size_t size_bytes;
};

/**
 * gpu_image_extract() - Take out of an image the code that suits a chip best.
 * @image: a cubin, a fatbin or PTX, of any alignment
 * @size_bytes: its size
 * @sm_version: the chip's: 90 for sm_90
 * @code: filled in; set its size first
 *
 * From a fatbin, that is the cubin that gpu_module_load() would take, or else the newest PTX that can
 * be compiled for the chip. A cubin or PTX by itself is copied.
 *
 * Return: 0; -ENOENT if all its code is for other chips; otherwise as gpu_module_load().
 */
int gpu_image_extract(const void *image, size_t size_bytes, uint32_t sm_version,
		      struct gpu_code *code);

/**
 * struct gpu_image - Code in memory.
 * @bytes: of any alignment
 * @size_bytes: their number
 */
struct gpu_image {
	const void *bytes;
	size_t size_bytes;
};

/**
 * gpu_image_find_cubin() - Find the cubin that gpu_image_extract() would copy, where it lies.
 * @image: a cubin, a fatbin or PTX, of any alignment
 * @size_bytes: its size
 * @sm_version: the chip's: 90 for sm_90
 * @cubin_out: a part of @image
 *
 * Return: as gpu_image_extract(); -ENOENT also if the code is PTX, or is compressed.
 */
int gpu_image_find_cubin(const void *image, size_t size_bytes, uint32_t sm_version,
			 struct gpu_image *cubin_out);

/**
 * define GPU_BUILD_AFRESH - Flag of struct gpu_build_desc. Run the tool even if its result is cached.
 */
#define GPU_BUILD_AFRESH 0x1u

/**
 * struct gpu_build_desc - How to compile or link.
 * @size: sizeof(struct gpu_build_desc)
 * @flags: zero or GPU_BUILD_AFRESH
 * @sm_version: the chip's: 90 for sm_90
 * @option_count: the length of @options
 * @options: arguments for the tool, such as "--maxrregcount=32"
 * @log_out: may be NULL. Gets what the tool printed, also if it failed, or NULL if it did not run.
 *	The caller passes that to free()
 */
struct gpu_build_desc {
	uint32_t size;
	uint32_t flags;
	uint32_t sm_version;
	uint32_t option_count;
	const char *const *options;
	char **log_out;
};

/**
 * gpu_image_compile() - Compile PTX with the CUDA toolkit's ptxas.
 * @ptx: the text, which a zero may end
 * @desc: the target and options
 * @cubin: filled in; set its size first
 *
 * The result is cached on disk. Once compiling has taken a second, a line on standard error shows
 * its progress, if that is a terminal.
 *
 * Return: 0; -ENOEXEC if ptxas refuses the code; -ENOPKG if there is no ptxas; -ECHILD if it cannot
 * be run, or is killed.
 */
int gpu_image_compile(const struct gpu_image *ptx, const struct gpu_build_desc *desc,
		      struct gpu_code *cubin);

/**
 * gpu_image_link() - Link relocatable code with the nvlink that lies beside ptxas.
 * @inputs: PTX, cubins, fatbins, or host objects and archives, built with "nvcc -rdc=true"
 * @count: how many
 * @desc: the target and options
 * @cubin: filled in; set its size first
 *
 * Return: as gpu_image_compile().
 */
int gpu_image_link(const struct gpu_image *inputs, uint32_t count,
		   const struct gpu_build_desc *desc, struct gpu_code *cubin);

/**
 * define GPU_MODULE_KEEP_IMAGE - Flag of gpu_module_load(). The caller keeps the image unchanged until
 * the module is unloaded, which spares a copy of it.
 */
#define GPU_MODULE_KEEP_IMAGE 0x1u

/**
 * gpu_module_load() - Load a cubin, a fatbin or PTX from memory, as made by "nvcc -cubin -arch=sm_90".
 * @device: the device
 * @image: of any alignment; not needed once the call returns, unless @flags says so
 * @size_bytes: its size
 * @flags: zero or GPU_MODULE_KEEP_IMAGE
 * @module_out: the handle
 *
 * Code built with -rdc must be linked. From a fatbin, sm_90a code is preferred to sm_90 code, and that
 * to PTX, which goes through gpu_image_compile(). A kernel's code goes to the device when the kernel
 * is first asked for. Both steps may stall as gpu_memory_alloc() does and, if the CPU cannot map
 * all device memory, as a copy does.
 *
 * A kernel that needs something that libgpu lacks does not fail the load. It is refused when it is
 * found by name or launched.
 *
 * Return: 0; -ENOEXEC if the image is damaged or holds no code for this device; -EFBIG
 * beyond GPU_MODULE_MAX_BYTES; -ENOTSUP if the loader cannot unpack it or relocate its variables; or
 * as gpu_image_compile().
 */
int gpu_module_load(struct gpu_device *device, const void *image, size_t size_bytes, uint32_t flags,
		    struct gpu_module **module_out);

/**
 * gpu_module_load_file() - Load a cubin, a fatbin or PTX from a file.
 * @device: the device
 * @path: the file
 * @flags: as for gpu_module_load(), but no flag has an effect here
 * @module_out: the handle
 *
 * Return: as gpu_module_load(), or the error of opening or reading the file.
 */
int gpu_module_load_file(struct gpu_device *device, const char *path, uint32_t flags,
			 struct gpu_module **module_out);

/**
 * gpu_module_unload() - Unload a module, which ends its kernel handles and variables.
 * @module: the module, or NULL to do nothing
 *
 * Launches that are already queued still run.
 *
 * Return: 0, also after a fault.
 */
int gpu_module_unload(struct gpu_module *module);

/**
 * gpu_module_find_kernel() - Find a kernel by name.
 * @module: the module
 * @name: the symbol, which is mangled unless the kernel is extern "C"
 * @kernel_out: the handle, valid until the module is unloaded
 *
 * Return: 0; -ENOENT; -ENOTSUP if the kernel needs something that libgpu lacks; -ENOMEM.
 */
int gpu_module_find_kernel(struct gpu_module *module, const char *name,
			   struct gpu_kernel **kernel_out);

/**
 * gpu_module_kernel_count() - Count a module's kernels.
 * @module: the module
 * @count_out: how many
 *
 * Return: 0.
 */
int gpu_module_kernel_count(struct gpu_module *module, uint32_t *count_out);

/**
 * gpu_module_get_kernel() - Get a kernel by number. They are sorted by name, from zero.
 * @module: the module
 * @index: the number
 * @kernel_out: the handle, valid until the module is unloaded
 *
 * This also gives the kernels that gpu_module_find_kernel() refuses, so that they can be listed.
 *
 * Return: 0; -ENOENT if there are not that many; -ENOMEM.
 */
int gpu_module_get_kernel(struct gpu_module *module, uint32_t index,
			  struct gpu_kernel **kernel_out);

/**
 * gpu_module_get_kernel_name() - Get a kernel's name by its number, without loading the kernel.
 * @module: the module
 * @index: the number
 * @name_out: the symbol, valid until the module is unloaded
 *
 * Return: 0, or -ENOENT if there are not that many.
 */
int gpu_module_get_kernel_name(struct gpu_module *module, uint32_t index, const char **name_out);

/**
 * gpu_module_find_variable() - Find a __device__, __constant__ or __managed__ variable.
 * @module: the module
 * @name: the symbol
 * @address_out: its device address, valid until the module is unloaded
 * @size_bytes_out: its size; may be NULL
 *
 * Return: 0, or -ENOENT.
 */
int gpu_module_find_variable(struct gpu_module *module, const char *name, uint64_t *address_out,
			     uint64_t *size_bytes_out);

/**
 * gpu_kernel_get_name() - Read a kernel's symbol.
 * @kernel: the kernel
 * @name_out: the symbol, valid until the module is unloaded
 *
 * Return: 0.
 */
int gpu_kernel_get_name(struct gpu_kernel *kernel, const char **name_out);

/**
 * enum gpu_kernel_attribute - Keys of gpu_kernel_get_attribute().
 * @GPU_KERNEL_REGISTERS_PER_THREAD: as compiled
 * @GPU_KERNEL_LOCAL_BYTES_PER_THREAD: as compiled; see GPU_OPTION_STACK_BYTES
 * @GPU_KERNEL_STATIC_SHARED_BYTES: of its __shared__ variables
 * @GPU_KERNEL_MAX_DYNAMIC_SHARED_BYTES: the most that a launch can add to those
 * @GPU_KERNEL_MAX_THREADS_PER_BLOCK: what its registers and launch bounds allow
 * @GPU_KERNEL_PARAM_COUNT: how many parameters it has
 * @GPU_KERNEL_PARAM_BYTES: all parameters, with the padding between them
 * @GPU_KERNEL_CLUSTER_X: from __cluster_dims__, or zero
 * @GPU_KERNEL_CLUSTER_Y: the same in y
 * @GPU_KERNEL_CLUSTER_Z: the same in z
 * @GPU_KERNEL_CONSTANT_BYTES: of its module's __constant__ variables
 * @GPU_KERNEL_NEEDS_CLUSTER: 1 if it cannot run without clusters
 * @GPU_KERNEL_PTX_VERSION: the virtual architecture that it was compiled for: 80 for compute_80
 * @GPU_KERNEL_SM_VERSION: the architecture of its machine code: 90 for sm_90
 * @GPU_KERNEL_MAX_CLUSTER_BLOCKS: what the device and its launch bounds allow
 */
enum gpu_kernel_attribute {
	GPU_KERNEL_REGISTERS_PER_THREAD = 1,
	GPU_KERNEL_LOCAL_BYTES_PER_THREAD = 2,
	GPU_KERNEL_STATIC_SHARED_BYTES = 3,
	GPU_KERNEL_MAX_DYNAMIC_SHARED_BYTES = 4,
	GPU_KERNEL_MAX_THREADS_PER_BLOCK = 5,
	GPU_KERNEL_PARAM_COUNT = 6,
	GPU_KERNEL_PARAM_BYTES = 7,
	GPU_KERNEL_CLUSTER_X = 8,
	GPU_KERNEL_CLUSTER_Y = 9,
	GPU_KERNEL_CLUSTER_Z = 10,
	GPU_KERNEL_CONSTANT_BYTES = 11,
	GPU_KERNEL_NEEDS_CLUSTER = 12,
	GPU_KERNEL_PTX_VERSION = 13,
	GPU_KERNEL_SM_VERSION = 14,
	GPU_KERNEL_MAX_CLUSTER_BLOCKS = 15
};

/**
 * gpu_kernel_get_attribute() - Read a number that describes a kernel.
 * @kernel: the kernel
 * @key: which number
 * @value_out: its value
 *
 * Return: 0, or -EINVAL if this version of the library does not know @key.
 */
int gpu_kernel_get_attribute(struct gpu_kernel *kernel, enum gpu_kernel_attribute key,
			     uint64_t *value_out);

/**
 * gpu_kernel_get_param() - Describe one parameter. A cubin records no types.
 * @kernel: the kernel
 * @index: the parameter's position, from zero
 * @offset_out: its offset in the parameter block; may be NULL
 * @size_bytes_out: its size; may be NULL
 *
 * Return: 0, or -ENOENT if there are not that many.
 */
int gpu_kernel_get_param(struct gpu_kernel *kernel, uint32_t index, uint32_t *offset_out,
			 uint32_t *size_bytes_out);

/**
 * DOC: Launches
 */

/**
 * struct gpu_arg - One argument of a kernel. This structure never grows.
 * @value: points to the value; for a pointer parameter, to the variable that holds the address
 * @size_bytes: the value's size, which must be the parameter's
 */
struct gpu_arg {
	const void *value;
	size_t size_bytes;
};

/* clang-format off */
/* What follows serves GPU_ARG() alone, and is no part of the interface. */
#if !defined(__cplusplus) && defined(__GNUC__)
/* A const variable may have a known value too, but it has an address, and a qualified type. */
#define gpu_arg_if_constant(x, yes, no) __builtin_choose_expr(__builtin_constant_p(x) && \
	!__builtin_types_compatible_p(__typeof__(x) *, const __typeof__(x) *), yes, no)
#define gpu_arg_address(x) &gpu_arg_if_constant(x, \
	(__typeof__(gpu_arg_if_constant(x, x, 0))[]){ gpu_arg_if_constant(x, x, 0) }[0], x)
#elif defined(__cplusplus) && defined(__has_builtin)
#if __cplusplus >= 201103L && __has_builtin(__builtin_bit_cast)
/* A temporary would not outlive its statement, so a constant's bits name a static object. */
extern "C++" {
	template <typename T> struct gpu_arg_is_variable { static const bool value = false; };
	template <typename T> struct gpu_arg_is_variable<T &> { static const bool value = true; };
	template <uint64_t B> struct gpu_arg_constant { static const uint64_t bits; };
	template <uint64_t B> const uint64_t gpu_arg_constant<B>::bits = B;
	template <typename T> constexpr uint64_t gpu_arg_bits(T &) { return 0; }
	template <typename T> constexpr uint64_t gpu_arg_bits(const T &&x) { return uint64_t(x); }
	constexpr uint64_t gpu_arg_bits(float &&x) { return __builtin_bit_cast(uint32_t, x); }
	constexpr uint64_t gpu_arg_bits(double &&x) { return __builtin_bit_cast(uint64_t, x); }
	constexpr uint64_t gpu_arg_bits(decltype(nullptr) &&) { return 0; }
	template <uint64_t B, typename T> constexpr T *gpu_arg_find(T &x) { return &x; }
	template <uint64_t B, typename T> constexpr const void *gpu_arg_find(const T &&)
	{
		static_assert(sizeof(T) <= sizeof(B), "a large constant must be in a variable");
		return &gpu_arg_constant<B>::bits;
	}
}
#define gpu_arg_address(x) \
	(gpu_arg_find<(gpu_arg_is_variable<decltype((x))>::value ? 0 : gpu_arg_bits(x))>(x))
#endif
#endif
#ifndef gpu_arg_address
#define gpu_arg_address(x) &(x)
#endif

/**
 * GPU_ARG() - Initialise a struct gpu_arg from a variable or a constant.
 * @argument: a variable, which the launch reads; or a number of the parameter's type, such as 2.5f
 *
 * A constant lasts to the end of the enclosing block. It needs GCC or Clang: for C++, GCC 11 or
 * Clang 10. Any other expression does not compile, and must be put into a variable.
 */
#define GPU_ARG(argument) { gpu_arg_address(argument), sizeof(argument) }
/* clang-format on */

/**
 * define GPU_LAUNCH_COOPERATIVE - Flag of struct gpu_launch_desc. All blocks run at once.
 *
 * The kernel can then synchronise its grid. It starts once the device has room for all its blocks.
 */
#define GPU_LAUNCH_COOPERATIVE 0x1u

/**
 * define GPU_LAUNCH_MAX_PRIORITY - The highest level that GPU_LAUNCH_PRIORITY() takes.
 */
#define GPU_LAUNCH_MAX_PRIORITY 5

/**
 * GPU_LAUNCH_PRIORITY() - Flags of struct gpu_launch_desc that set the kernel's priority.
 * @level: from 0, the default, to GPU_LAUNCH_MAX_PRIORITY
 *
 * When an SM has room, it takes a block of the waiting kernel with the highest level. Running blocks
 * are not preempted. A kernel of one block counts as a level higher, so that it does not wait for all
 * blocks of a large one.
 */
#define GPU_LAUNCH_PRIORITY(level) ((uint32_t)(level) << 8)

/**
 * struct gpu_launch_desc - The shape and arguments of a launch.
 * @size: sizeof(struct gpu_launch_desc)
 * @flags: any of GPU_LAUNCH_COOPERATIVE and GPU_LAUNCH_PRIORITY()
 * @grid: blocks in x, y and z; a zero y or z means 1
 * @block: threads of a block in x, y and z, likewise
 * @dynamic_shared_bytes: shared memory of a block, beyond the kernel's static amount
 * @arg_count: the length of @args, which must be the kernel's number of parameters
 * @args: the arguments, in order
 * @cluster: blocks of a cluster in x, y and z, likewise, which divide the grid; all zeros for the
 *	kernel's own __cluster_dims__, or for no clusters
 * @shared_carveout_bytes: how much of each SM's L1 cache should be shared memory. It is rounded up
 *	to a size that the SM offers and that holds one block. Zero asks for what the most blocks need
 */
struct gpu_launch_desc {
	uint32_t size;
	uint32_t flags;
	uint32_t grid[3];
	uint32_t block[3];
	uint32_t dynamic_shared_bytes;
	uint32_t arg_count;
	const struct gpu_arg *args;
	uint32_t cluster[3];
	uint32_t shared_carveout_bytes;
};

/**
 * gpu_launch() - Queue a kernel.
 * @stream: the stream
 * @kernel: a kernel of the stream's device
 * @desc: it and the arguments are copied before the call returns
 *
 * May stall on a full queue. The first kernel that needs local memory, printf() or malloc()
 * allocates memory for that, as gpu_memory_alloc() does. So does one whose stack is larger than
 * 1,280 bytes and than any before it, and it starts only after the work queued so far on all
 * streams.
 *
 * Return: 0; -EINVAL if the arguments do not match the parameters, or the cluster the grid; -ERANGE
 * if the grid, cluster, block or shared memory is beyond a limit of the device or the kernel, or a
 * cooperative grid does not fit on the device at once; -ENOMEM if local memory cannot grow, or
 * another such allocation fails; -ENOTSUP if the kernel needs something that libgpu lacks.
 */
int gpu_launch(struct gpu_stream *stream, struct gpu_kernel *kernel,
	       const struct gpu_launch_desc *desc);

/**
 * gpu_kernel_max_blocks_per_sm() - How many blocks of a launch one SM can hold at once.
 * @kernel: the kernel
 * @desc: only its block, dynamic shared memory and carve-out count
 * @blocks_out: zero if such a block is beyond a limit
 *
 * That many for each SM is the largest cooperative grid.
 *
 * Return: 0.
 */
int gpu_kernel_max_blocks_per_sm(struct gpu_kernel *kernel, const struct gpu_launch_desc *desc,
				 uint32_t *blocks_out);

/**
 * gpu_kernel_max_clusters() - How many clusters of a launch the device can hold at once.
 * @kernel: the kernel
 * @desc: only its cluster, block, dynamic shared memory and carve-out count
 * @clusters_out: zero if such a cluster does not fit
 *
 * Return: 0, or -EINVAL if neither @desc nor the kernel gives a cluster.
 */
int gpu_kernel_max_clusters(struct gpu_kernel *kernel, const struct gpu_launch_desc *desc,
			    uint32_t *clusters_out);

/**
 * gpu_kernel_suggest_block() - Find the largest block that keeps the most threads on an SM.
 * @kernel: the kernel
 * @dynamic_shared_bytes: of a block, whatever its size
 * @max_threads: the largest block to consider, or zero for any
 * @threads_out: the block's threads
 * @grid_blocks_out: how many such blocks fill the device; may be NULL
 *
 * Return: 0, or -ERANGE if no block fits.
 */
int gpu_kernel_suggest_block(struct gpu_kernel *kernel, uint32_t dynamic_shared_bytes,
			     uint32_t max_threads, uint32_t *threads_out,
			     uint32_t *grid_blocks_out);

/**
 * DOC: Tensor maps
 *
 * A tensor map tells Hopper's tensor memory accelerator (TMA) how to move tiles.
 */

/**
 * define GPU_TENSOR_MAX_RANK - The most dimensions that a tensor can have.
 */
#define GPU_TENSOR_MAX_RANK 5

/**
 * define GPU_TENSOR_MAP_BYTES - The size of a tensor map.
 */
#define GPU_TENSOR_MAP_BYTES 128

/**
 * enum gpu_tensor_type - The type of a tensor's elements.
 * @GPU_TENSOR_U8: uint8_t
 * @GPU_TENSOR_U16: uint16_t
 * @GPU_TENSOR_U32: uint32_t
 * @GPU_TENSOR_S32: int32_t
 * @GPU_TENSOR_U64: uint64_t
 * @GPU_TENSOR_S64: int64_t
 * @GPU_TENSOR_F16: half precision
 * @GPU_TENSOR_F32: float
 * @GPU_TENSOR_F64: double
 * @GPU_TENSOR_BF16: bfloat16
 * @GPU_TENSOR_F32_FTZ: float, with subnormals flushed to zero
 * @GPU_TENSOR_TF32: TensorFloat-32
 * @GPU_TENSOR_TF32_FTZ: TensorFloat-32, with subnormals flushed to zero
 */
enum gpu_tensor_type {
	GPU_TENSOR_U8 = 1,
	GPU_TENSOR_U16 = 2,
	GPU_TENSOR_U32 = 3,
	GPU_TENSOR_S32 = 4,
	GPU_TENSOR_U64 = 5,
	GPU_TENSOR_S64 = 6,
	GPU_TENSOR_F16 = 7,
	GPU_TENSOR_F32 = 8,
	GPU_TENSOR_F64 = 9,
	GPU_TENSOR_BF16 = 10,
	GPU_TENSOR_F32_FTZ = 11,
	GPU_TENSOR_TF32 = 12,
	GPU_TENSOR_TF32_FTZ = 13
};

/**
 * define GPU_TENSOR_FILL_NAN - Flag of struct gpu_tensor_desc. Fill with NaN.
 *
 * Elements outside the tensor read as NaN, not as zero.
 */
#define GPU_TENSOR_FILL_NAN 0x1u

/**
 * struct gpu_tensor_desc - A tensor in memory, and the tile that one instruction moves.
 * @size: sizeof(struct gpu_tensor_desc)
 * @flags: zero or GPU_TENSOR_FILL_NAN
 * @address: its first element, a multiple of 16
 * @type: an enum gpu_tensor_type
 * @rank: how many dimensions, from 1; the first is contiguous
 * @extent: elements in each dimension, up to 2^32
 * @stride_bytes: of each dimension but the first, whose entry is ignored; multiples of 16
 * @box: elements of the tile in each dimension, up to 256
 * @step: the tile takes every @step-th element, up to 8; zero means 1
 * @interleave_bytes: 0, 16 or 32
 * @swizzle_bytes: of the tile in shared memory: 0, 32, 64 or 128
 * @l2_promotion_bytes: the unit in which L2 fetches: 0, 64, 128 or 256
 */
struct gpu_tensor_desc {
	uint32_t size;
	uint32_t flags;
	uint64_t address;
	uint32_t type;
	uint32_t rank;
	uint64_t extent[GPU_TENSOR_MAX_RANK];
	uint64_t stride_bytes[GPU_TENSOR_MAX_RANK];
	uint32_t box[GPU_TENSOR_MAX_RANK];
	uint32_t step[GPU_TENSOR_MAX_RANK];
	uint32_t interleave_bytes;
	uint32_t swizzle_bytes;
	uint64_t l2_promotion_bytes;
};

/**
 * gpu_tensor_map_encode() - Make a tiled tensor map: CUDA's CUtensorMap.
 * @device: the device
 * @desc: the tensor
 * @map_out: GPU_TENSOR_MAP_BYTES, to pass as a __grid_constant__ argument or to copy to the device
 *
 * Return: 0; -EINVAL with the member that is wrong; -ENOTSUP without GPU_DEVICE_HAS_TENSOR_MAPS.
 */
int gpu_tensor_map_encode(struct gpu_device *device, const struct gpu_tensor_desc *desc,
			  void *map_out);

/**
 * struct gpu_im2col_desc - The column of pixels that one instruction gathers for a convolution.
 * @size: sizeof(struct gpu_im2col_desc)
 * @flags: none defined, must be zero
 * @channels: elements of each pixel, up to 256
 * @pixels: of the column, up to 1024
 * @lower: where the filter's first position lies in width, height and depth, from the first pixel
 * @upper: where its last position lies, from the last pixel
 *
 * A tensor of rank 3, 4 or 5 uses one, two or three entries of @lower and @upper, which are signed
 * numbers of 16, 8 or 5 bits. For a 3 x 3 filter with a padding of 1, all four are -1.
 */
struct gpu_im2col_desc {
	uint32_t size;
	uint32_t flags;
	uint32_t channels;
	uint32_t pixels;
	int32_t lower[GPU_TENSOR_MAX_RANK - 2];
	int32_t upper[GPU_TENSOR_MAX_RANK - 2];
};

/**
 * gpu_tensor_map_encode_im2col() - Make a tensor map for the im2col mode of TMA.
 * @device: the device
 * @desc: the tensor, whose dimensions are the channels, one to three of space, and the images. Its
 *	box is ignored, and its steps are the convolution's strides
 * @im2col: the column
 * @map_out: as for gpu_tensor_map_encode()
 *
 * Return: as gpu_tensor_map_encode().
 */
int gpu_tensor_map_encode_im2col(struct gpu_device *device, const struct gpu_tensor_desc *desc,
				 const struct gpu_im2col_desc *im2col, void *map_out);

/**
 * DOC: Events
 */

/**
 * define GPU_EVENT_TIMING - Flag of gpu_event_create(). Store the GPU's clock at each record.
 *
 * gpu_event_elapsed() needs it.
 */
#define GPU_EVENT_TIMING 0x1u

/**
 * define GPU_EVENT_SHARED - Flag of gpu_event_create(). Other processes can open the event.
 *
 * See gpu_ipc_export_event(). A stream's waits for it cost as much as callbacks do.
 * A record may stall while 128 earlier ones are unfinished.
 */
#define GPU_EVENT_SHARED 0x2u

/**
 * gpu_event_create() - Create an event: a point in a stream that others can wait for.
 * @device: the device
 * @flags: zero, GPU_EVENT_TIMING or GPU_EVENT_SHARED
 * @event_out: the handle
 *
 * An event that was never recorded counts as reached.
 *
 * Return: 0.
 */
int gpu_event_create(struct gpu_device *device, uint32_t flags, struct gpu_event **event_out);

/**
 * gpu_event_destroy() - Destroy an event. Streams that already wait for it still do.
 * @event: the event, or NULL to do nothing
 *
 * Return: 0, also after a fault.
 */
int gpu_event_destroy(struct gpu_event *event);

/**
 * gpu_event_record() - Move an event to the present end of a stream.
 * @event: the event
 * @stream: a stream of the same device
 *
 * Waits that began earlier keep the event's earlier place. May stall on a full queue.
 *
 * Return: 0.
 */
int gpu_event_record(struct gpu_event *event, struct gpu_stream *stream);

/**
 * gpu_event_wait() - Wait for the work before an event.
 * @event: the event
 * @timeout_ns: how long to wait at most
 *
 * Return: 0; -ETIMEDOUT if the work goes on; -EIO after a fault.
 */
int gpu_event_wait(struct gpu_event *event, uint64_t timeout_ns);

/**
 * gpu_stream_wait_event() - Hold a stream's later work until the work before an event is done.
 * @stream: the stream
 * @event: an event of the same device
 *
 * The caller does not wait. May stall on a full queue.
 *
 * Return: 0.
 */
int gpu_stream_wait_event(struct gpu_stream *stream, struct gpu_event *event);

/**
 * gpu_event_elapsed() - The time between two events, by the GPU's clock.
 * @start: an event with GPU_EVENT_TIMING
 * @end: another, of the same device
 * @elapsed_ns_out: negative if @end was reached first
 *
 * Return: 0; -EAGAIN if one has not been reached yet; -EINVAL if one was never recorded or lacks
 * the flag.
 */
int gpu_event_elapsed(struct gpu_event *start, struct gpu_event *end, int64_t *elapsed_ns_out);

/**
 * DOC: Graphs
 *
 * A graph is work that was recorded once, and is replayed for about the cost of one launch. Make
 * one by adding nodes to a builder, or by capturing streams. Nodes that do not depend on each other
 * may overlap, and none waits for a node that it does not depend on. Two kinds of graph are issued
 * in the order of recording instead, so that a node that waits can delay later ones: those more than
 * 16 nodes wide, and those with more than 16 forks and joins, unless a callback or a deferred node
 * runs beside other nodes.
 *
 * Arguments are copied when they are recorded; memory is read and written at each replay. What a
 * graph uses, memory and modules, must stay until the graph's last launch has been queued.
 * Recording takes device memory, and may stall as gpu_memory_alloc() does.
 *
 * While a stream is capturing, its launches, copies, fills, callbacks, and writes of and waits for
 * values go into the graph and do not run. Another stream joins the capture by waiting for an event
 * that was recorded in it, and such events become the graph's dependencies. The streams of one
 * capture are used by one thread at a time.
 *
 * These cannot be captured, and fail with -EBUSY while the capture goes on unharmed: waits by the
 * CPU, pageable copies, gpu_stream_alloc() and gpu_stream_free(), gpu_graph_launch(), and waits for
 * unfinished events from outside. An event that was last recorded in a capture has no time, and
 * counts as never recorded once the capture has ended.
 */

/**
 * gpu_graph_builder_create() - Start to build a graph from nodes.
 * @device: the device
 * @flags: none defined, must be zero
 * @builder_out: the handle
 *
 * Nodes are numbered from zero in the order in which they are added. A node depends only on earlier
 * ones, so a graph has no cycle. Building takes time in proportion to the nodes and dependencies.
 *
 * Return: 0.
 */
int gpu_graph_builder_create(struct gpu_device *device, uint32_t flags,
			     struct gpu_graph_builder **builder_out);

/**
 * struct gpu_node_desc - Where a new node stands in its graph.
 * @size: sizeof(struct gpu_node_desc)
 * @dependency_count: the length of @dependencies
 * @dependencies: the numbers of the nodes that must be done before it starts; repeats are allowed
 */
struct gpu_node_desc {
	uint32_t size;
	uint32_t dependency_count;
	const uint32_t *dependencies;
};

/**
 * gpu_graph_builder_add_empty() - Add a node that does nothing, to stand for its dependencies.
 * @builder: the builder
 * @node: read before the call returns; NULL for no dependencies
 * @node_out: the node's number; may be NULL
 *
 * May stall as gpu_memory_alloc() does.
 *
 * Return: 0, or -ENOENT if a dependency is not a node of the builder yet.
 */
int gpu_graph_builder_add_empty(struct gpu_graph_builder *builder, const struct gpu_node_desc *node,
				uint32_t *node_out);

/**
 * gpu_graph_builder_add_launch() - Add a node that launches a kernel.
 * @builder: the builder
 * @node: read before the call returns; NULL for no dependencies
 * @kernel: a kernel of the builder's device
 * @desc: it and the arguments are copied before the call returns
 * @node_out: the node's number; may be NULL
 *
 * gpu_graph_update_kernel() takes the launch's number among the launches, not the node's number.
 * May stall as gpu_memory_alloc() does.
 *
 * Return: as gpu_launch() and gpu_graph_builder_add_empty().
 */
int gpu_graph_builder_add_launch(struct gpu_graph_builder *builder,
				 const struct gpu_node_desc *node, struct gpu_kernel *kernel,
				 const struct gpu_launch_desc *desc, uint32_t *node_out);

/**
 * gpu_graph_builder_add_copy() - Add a node that copies device or pinned memory.
 * @builder: the builder
 * @node: read before the call returns; NULL for no dependencies
 * @desc: read before the call returns; a plain range is one row of one slice
 * @node_out: the node's number; may be NULL
 *
 * May stall as gpu_memory_alloc() does.
 *
 * Return: as gpu_copy_strided() and gpu_graph_builder_add_empty(); -EINVAL for pageable memory.
 */
int gpu_graph_builder_add_copy(struct gpu_graph_builder *builder, const struct gpu_node_desc *node,
			       const struct gpu_copy_desc *desc, uint32_t *node_out);

/**
 * struct gpu_fill_desc - A fill of rows with a repeated pattern.
 * @size: sizeof(struct gpu_fill_desc)
 * @pattern_bytes: 1, 2, 4 or 8
 * @pattern: it starts anew in each row
 * @dst: device or pinned memory: the first row
 * @row_pitch_bytes: from one row to the next, at least @width_bytes; ignored for one row
 * @width_bytes: of a row, a multiple of @pattern_bytes
 * @rows: 1 for a plain range
 */
struct gpu_fill_desc {
	uint32_t size;
	uint32_t pattern_bytes;
	const void *pattern;
	uint64_t dst;
	uint64_t row_pitch_bytes;
	uint64_t width_bytes;
	uint64_t rows;
};

/**
 * gpu_graph_builder_add_fill() - Add a node that fills device or pinned memory.
 * @builder: the builder
 * @node: read before the call returns; NULL for no dependencies
 * @desc: it and the pattern are read before the call returns
 * @node_out: the node's number; may be NULL
 *
 * May stall as gpu_memory_alloc() does.
 *
 * Return: as gpu_fill_strided() and gpu_graph_builder_add_empty().
 */
int gpu_graph_builder_add_fill(struct gpu_graph_builder *builder, const struct gpu_node_desc *node,
			       const struct gpu_fill_desc *desc, uint32_t *node_out);

/**
 * gpu_graph_builder_add_callback() - Add a node that calls a host function.
 * @builder: the builder
 * @node: read before the call returns; NULL for no dependencies
 * @function: called once in each replay, under the rules of gpu_stream_callback()
 * @context: passed to @function
 * @node_out: the node's number; may be NULL
 *
 * May stall as gpu_memory_alloc() does.
 *
 * Return: as gpu_graph_builder_add_empty().
 */
int gpu_graph_builder_add_callback(struct gpu_graph_builder *builder,
				   const struct gpu_node_desc *node,
				   void (*function)(void *context, int status), void *context,
				   uint32_t *node_out);

/**
 * gpu_graph_builder_add_deferred() - Add a node whose work is queued anew for each replay.
 * @builder: the builder
 * @node: read before the call returns; NULL for no dependencies
 * @queue: called within each gpu_graph_launch(), on its thread, after the functions of the nodes
 *	added earlier. What it queues on @stream is the node's work. It may use no other call on
 *	this graph, and must not destroy @stream or leave it capturing. It returns 0, or an error that
 *	ends the launch
 * @context: passed to @queue
 * @node_out: the node's number; may be NULL
 *
 * This is for what cannot be recorded once. With gpu_event_record() or gpu_stream_wait_event() it
 * makes a node for an event outside the graph, with gpu_graph_launch() one for a child graph, and
 * with gpu_stream_wait_value() or gpu_stream_write_value() one for a value.
 * May stall as gpu_memory_alloc() does.
 *
 * Return: as gpu_graph_builder_add_empty().
 */
int gpu_graph_builder_add_deferred(struct gpu_graph_builder *builder,
				   const struct gpu_node_desc *node,
				   int (*queue)(void *context, struct gpu_stream *stream),
				   void *context, uint32_t *node_out);

/**
 * gpu_graph_builder_alloc() - Allocate pageable memory for the contexts of a graph's callbacks.
 * @builder: the builder
 * @size_bytes: the size
 * @pointer_out: zeroed memory, aligned as malloc() does
 *
 * It is freed once the builder, or the graph made from it, has been destroyed and all replays are
 * done. So a graph with callbacks can be destroyed without a wait.
 *
 * Return: 0, or -ENOMEM.
 */
int gpu_graph_builder_alloc(struct gpu_graph_builder *builder, size_t size_bytes,
			    void **pointer_out);

/**
 * gpu_graph_builder_finish() - Turn a builder into a graph.
 * @builder: the builder; this call destroys it, also when it fails
 * @graph_out: the handle, ready to launch
 *
 * A replay ends when all nodes have ended. May stall as gpu_memory_alloc() does.
 *
 * Return: 0.
 */
int gpu_graph_builder_finish(struct gpu_graph_builder *builder, struct gpu_graph **graph_out);

/**
 * gpu_graph_builder_destroy() - Destroy a builder and its nodes, without making a graph.
 * @builder: the builder, or NULL to do nothing
 *
 * Return: 0, also after a fault.
 */
int gpu_graph_builder_destroy(struct gpu_graph_builder *builder);

/**
 * gpu_stream_begin_capture() - Start to record a graph.
 * @stream: the stream
 * @flags: none defined, must be zero
 *
 * Return: 0, or -EBUSY if the stream is capturing already.
 */
int gpu_stream_begin_capture(struct gpu_stream *stream, uint32_t flags);

/**
 * gpu_stream_end_capture() - Finish a graph. All streams that joined its capture leave it.
 * @stream: the stream that began the capture
 * @graph_out: the handle, ready to launch; or NULL to drop what was recorded
 *
 * The graph ends when the work of all those streams has ended.
 *
 * Return: 0, or -EINVAL if the stream did not begin a capture.
 */
int gpu_stream_end_capture(struct gpu_stream *stream, struct gpu_graph **graph_out);

/**
 * gpu_graph_launch() - Queue a replay of a graph.
 * @graph: the graph
 * @stream: any stream of its device
 *
 * Replays of one graph run one after another, also on different streams. May stall on a full
 * queue.
 *
 * Return: 0; -ENOMEM as from gpu_launch(); or the error of a deferred node. After that error or a
 * timeout, some of the nodes may run.
 */
int gpu_graph_launch(struct gpu_graph *graph, struct gpu_stream *stream);

/**
 * gpu_stream_wait_graph() - Hold a stream's later work until a graph's replays so far are done.
 * @stream: any stream of the graph's device
 * @graph: the graph; it may be destroyed as soon as the call returns
 *
 * This orders a graph after the one that it replaces. The CPU does not wait for the replays, but
 * may stall on a full queue.
 *
 * Return: 0, or -EBUSY if the stream is capturing.
 */
int gpu_stream_wait_graph(struct gpu_stream *stream, struct gpu_graph *graph);

/**
 * gpu_graph_kernel_count() - Count a graph's launches of kernels.
 * @graph: the graph
 * @count_out: how many launches were captured, or added to its builder
 *
 * Return: 0.
 */
int gpu_graph_kernel_count(struct gpu_graph *graph, uint32_t *count_out);

/**
 * gpu_graph_update_kernel() - Change a recorded launch: its arguments, grid, block or shared memory.
 * @graph: the graph
 * @index: the launch's number among the graph's launches, from zero in the order of recording
 * @desc: as for gpu_launch() of the same kernel; GPU_LAUNCH_COOPERATIVE cannot change
 *
 * Replays that are already queued keep the old values.
 *
 * Return: as gpu_launch(), or -ENOENT if there are not that many launches.
 */
int gpu_graph_update_kernel(struct gpu_graph *graph, uint32_t index,
			    const struct gpu_launch_desc *desc);

/**
 * gpu_graph_destroy() - Destroy a graph. Replays that are already queued still run.
 * @graph: the graph, or NULL to do nothing
 *
 * Return: 0, also after a fault.
 */
int gpu_graph_destroy(struct gpu_graph *graph);

#ifdef __cplusplus
}
#endif

#endif /* LIBGPU_GPU_H */
