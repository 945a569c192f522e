/* SPDX-License-Identifier: MIT */
/*
 * gpu.h, the Driver API and the Runtime API behind one table of operations, so that a benchmark does
 * the same work through each. Each is loaded at run time. An operation that fails ends the process.
 */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include <gpu.h>

#include "common/cli.h"
#include "cuda/types.h"

#define die(...) exit(cli_fail(__VA_ARGS__))

/* The bound on each of libgpu's waits. */
#define WAIT_TIMEOUT_NS (20 * NSEC_PER_SEC)

#define TEXT_BYTES 128
#define MAX_ARGS 18
#define MAX_DEPENDENCIES 32
#define DEFAULT_CUDA_LIBRARY "libcuda.so.1"
#define DEFAULT_CUDART_LIBRARY "libcudart.so.13"

/* The device to measure, in each library's terms. */
struct target {
	uint32_t index;
	char pci_address[TEXT_BYTES];
	const char *cuda_library;
	const char *cudart_library;
	bool on_model;
};

/* What a library says of itself and of the device. */
struct identity {
	char version[TEXT_BYTES];
	/* These come from libgpu only. */
	char device[TEXT_BYTES];
	char backend[TEXT_BYTES];
	char driver[TEXT_BYTES];
	char pci_address[TEXT_BYTES];
};

struct virtual_memory {
	uint64_t address;
	uint64_t handle;
	size_t size_bytes;
};

struct launch {
	void *kernel;
	uint32_t blocks;
	uint32_t threads;
	uint32_t arg_count;
	const struct gpu_arg *args;
	bool is_cooperative;
	uint32_t cluster_blocks;
	bool may_start_early; /* a programmatic dependent launch; a plain one in gpu.h */
};

enum event_kind {
	EVENT_PLAIN,
	EVENT_TIMED,
	EVENT_SHARED
};

union ipc_handle {
	struct gpu_ipc_handle libgpu;
	struct cu_ipc_memory memory;
	struct cu_ipc_event event;
};

/* The rest are GPU_ARG()s. */
/* clang-format off */
#define LAUNCH(kernel, blocks, threads, ...) (&(struct launch){ kernel, blocks, threads,	\
	sizeof((struct gpu_arg[]){ __VA_ARGS__ }) / sizeof(struct gpu_arg),		\
	(struct gpu_arg[]){ __VA_ARGS__ } })
/* clang-format on */

/*
 * The work of a stream runs in order, and starts with no further call. An operation is NULL in an
 * interface that lacks it.
 */
struct library_ops {
	const char *name; /* in JSON and on command lines */
	const char *title; /* in sentences */
	/* Loads the library and finds the device, or says why not and returns false. */
	bool (*open)(const struct target *target);
	void (*identify)(const struct target *target, struct identity *identity);
	void (*close)(void);
	/* Optional: what a new thread must call first. */
	void (*enter_thread)(void);
	void *(*load_module)(const void *image, size_t size_bytes);
	void *(*load_module_file)(const char *path);
	void (*unload_module)(void *module);
	void *(*find_kernel)(void *module, const char *name);
	uint64_t (*find_variable)(void *module, const char *name);
	/* Optional: what a kernel needs before it gets much dynamic shared memory. */
	void (*allow_shared)(void *kernel, uint32_t size_bytes);
	/* Only for matrices of halves. */
	void (*encode_map)(const struct gpu_tensor_desc *desc, void *map_out);
	void *(*create_stream)(void);
	void (*destroy_stream)(void *stream);
	void *(*default_stream)(void);
	void *(*create_event)(enum event_kind kind);
	void (*destroy_event)(void *event);

	uint64_t (*warp_threads)(void);
	/* The same answer, from a call that gives all the device's properties. */
	uint64_t (*warp_threads_of_all)(void);
	uint64_t (*free_bytes)(void);
	bool (*is_device_memory)(uint64_t address);
	uint64_t (*kernel_max_threads)(void *kernel);
	uint64_t (*blocks_per_sm)(void *kernel, uint32_t threads);
	bool (*stream_is_done)(void *stream);
	bool (*event_is_done)(void *event);
	double (*elapsed_ns)(void *start, void *end);

	uint64_t (*alloc_device)(size_t size_bytes);
	void (*free_device)(uint64_t address);
	/* Only libgpu has these three: NVIDIA's kind can hang a card that others share. */
	uint64_t (*alloc_managed)(size_t size_bytes, bool may_move);
	void (*free_managed)(uint64_t address);
	/* Why it has never moved, or NULL. The text lasts until the next call. */
	const char *(*managed_obstacle)(uint64_t address);
	void *(*alloc_pinned)(size_t size_bytes);
	void (*free_pinned)(void *pointer);
	void (*pin)(void *pointer, size_t size_bytes);
	void (*unpin)(void *pointer);
	/* Tells the pool behind the next two never to give memory back. */
	void (*keep_pool)(void);
	uint64_t (*alloc_async)(void *stream, size_t size_bytes);
	void (*free_async)(void *stream, uint64_t address);
	/* Reserves addresses, and creates as much memory for them. */
	struct virtual_memory (*create_virtual)(size_t size_bytes);
	void (*destroy_virtual)(const struct virtual_memory *memory);
	/* Mapping includes giving the device access. */
	void (*map)(const struct virtual_memory *memory);
	void (*unmap)(const struct virtual_memory *memory);

	void (*copy_to_device)(void *stream, uint64_t dst, const void *src, size_t size_bytes);
	void (*copy_to_host)(void *stream, void *dst, uint64_t src, size_t size_bytes);
	void (*copy)(void *stream, uint64_t dst, uint64_t src, size_t size_bytes);
	/* These two use the default stream, and return when the host's memory is free again. */
	void (*upload_now)(uint64_t dst, const void *src, size_t size_bytes);
	void (*download_now)(void *dst, uint64_t src, size_t size_bytes);
	/* The Runtime API takes only a word of four equal bytes. */
	void (*fill)(void *stream, uint64_t dst, uint32_t word, size_t size_bytes);
	void (*launch)(void *stream, const struct launch *launch);
	/* Queues a host function that adds one to a counter. */
	void (*count_on_host)(void *stream, uint32_t *counter);
	void (*write_value)(void *stream, uint64_t address, uint32_t value);
	/* Holds the stream until the word is at least @value. */
	void (*wait_value)(void *stream, uint64_t address, uint32_t value);
	void (*record)(void *event, void *stream);
	void (*hold_stream)(void *stream, void *event);
	void (*wait)(void *stream);
	void (*wait_event)(void *event);
	void (*wait_device)(void);
	/*
	 * Launches once, which pays for the GPU's switch from the other library's context, and then
	 * @count times more. Returns the nanoseconds that those took in all, by the GPU's clock.
	 */
	double (*time_launches)(void *stream, void *kernel, const struct gpu_launch_desc *desc,
				uint32_t count);

	/* A square of floats, or a cube of them if it has a depth. */
	void *(*create_array)(uint32_t side, uint32_t depth);
	void (*destroy_array)(void *array);
	/* Takes the library's own arrays, and copies from their origins. */
	void (*copy_box)(void *stream, const struct gpu_copy_desc *desc);
	/* It filters, and clamps coordinates that count texels. */
	uint64_t (*create_texture)(void *array);
	void (*destroy_texture)(uint64_t texture);
	uint64_t (*create_surface)(void *array);
	void (*destroy_surface)(uint64_t surface);

	void (*export_memory)(uint64_t address, union ipc_handle *handle_out);
	uint64_t (*open_memory)(const union ipc_handle *handle);
	void (*close_memory)(uint64_t address);
	void (*export_event)(void *event, union ipc_handle *handle_out);
	void *(*open_event)(const union ipc_handle *handle);
	/* Opens the card a second time, until close(), and returns an allocation of that context. */
	uint64_t (*open_peer)(size_t size_bytes);
	void (*copy_peer)(void *stream, uint64_t dst, uint64_t src, size_t size_bytes,
			  bool is_to_peer);

	/* A library has one graph at a time, which can be launched once its capture has ended. */
	void (*begin_capture)(void *stream);
	void (*end_capture)(void *stream);
	/* The graph takes the arguments of this capture, which has the same shape. */
	void (*end_capture_as_update)(void *stream);
	/* These three make it from nodes instead. */
	void (*create_graph)(void);
	uintptr_t (*add_node)(const struct launch *launch, const uintptr_t *after, uint32_t count);
	void (*instantiate_graph)(void);
	/* Replaces a graph that is not yet instantiated with its clone. */
	void (*clone_graph)(void);
	void (*launch_graph)(void *stream);
	/* Gives new arguments to the launch that all others follow. */
	void (*update_graph)(const struct launch *launch);
	void (*destroy_graph)(void);
};

extern const struct library_ops libgpu_ops, cuda_ops, cudart_ops;

/* How an operation exits after a fault or a hang of the GPU. EXIT_FAILURE unless changed. */
extern int fault_exit_status;

/* Opens libgpu's @target->index or ends the program, and completes @target from what it finds. */
void open_libgpu(struct target *target, struct identity *identity_out);
/* Opens the same card in CUDA, or says why there is no comparison and returns false. */
bool open_cuda(const struct target *target);

#define HAS_CLUSTERS 0x1u
#define HAS_TENSOR_MAPS 0x2u
#define HAS_PTXAS 0x4u

/* Those of the card that libgpu has open, and of this machine. */
uint32_t libgpu_features(void);

/* The rest is for the tables of operations. */

/* Says why not, if it returns NULL. */
void *load_library(const char *path);
/* Finds a symbol, or ends the program. */
void *find_symbol(void *library, const char *name);

#endif
