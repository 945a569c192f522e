/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_MODULE_MODULE_H
#define LIBGPU_CORE_MODULE_MODULE_H

#include "core/device/device.h"
#include "elf/cubin.h"
#include "kernels/builtin.h"

struct gpu_kernel {
	struct gpu_device *device;
	const struct cubin_kernel *info;
	const struct cubin *cubin;
	uint64_t module_number; /* of the upload that brought its code */
	uint32_t max_threads;
	uint32_t max_dynamic_shared_bytes;
	struct hw_kernel hw;
	atomic_bool is_loaded; /* the other members are set */
	atomic_char watches_host; /* for kernel_may_watch_host(): 1, -1, or 0 until it is known */
};

struct gpu_module {
	struct list link;
	struct gpu_device *device;
	struct cubin cubin;
	void *file; /* that the cubin refers to; NULL if the caller keeps it */
	bool is_builtin;
	struct buffer *image; /* the CPU has it mapped if it is built in or has managed variables */
	uint64_t managed_va; /* of its __managed__ variables; zero if it has none */
	bool owns_managed;
	uint64_t number; /* from 1, in the order in which uploads ended */
	struct gpu_kernel *kernels; /* as in the cubin */
	char *launch_heads; /* launch_head_bytes() for each kernel */

	/* Separate code goes behind the image, and then into further buffers. */
	pthread_mutex_t code_lock; /* held while a kernel is loaded */
	struct buffer **code_buffers;
	size_t code_buffer_count;
	uint64_t next_code_offset; /* in the last buffer */
	uint64_t loaded_code_bytes;
};

struct module_set {
	pthread_mutex_t lock;
	struct list all;
	uint64_t loaded_count;
	atomic_bool has_user_code; /* the program has loaded a module */
};

int modules_init(struct gpu_device *device);
void modules_release(struct gpu_device *device);

/* Fails with -ENOTSUP, and says what is missing. */
int kernel_refuse(const struct gpu_kernel *kernel) __attribute__((cold));

static inline int kernel_check_supported(const struct gpu_kernel *kernel)
{
	return kernel->info->refusal.kind ? kernel_refuse(kernel) : 0;
}

static inline uint32_t kernel_max_cluster_blocks(const struct gpu_kernel *kernel)
{
	return min_u64(device_max_cluster_blocks(kernel->device),
		       kernel->info->max_cluster_blocks ?: UINT32_MAX);
}

/* What a launch now needs of local memory, for each thread. */
static inline uint32_t kernel_stack_bytes(const struct gpu_kernel *kernel)
{
	uint64_t bytes = kernel->info->frame_bytes + kernel->info->import_stack_bytes;

	if (kernel->info->may_recurse)
		bytes += option_value(kernel->device, GPU_OPTION_STACK_BYTES);
	return min_u64(bytes, kernel->device->chip->max_local_bytes);
}

struct code_place {
	const struct cubin *cubin;
	const struct cubin_function *function;
	uint64_t offset;
};

struct module_function {
	uint64_t va;
	uint32_t registers;
	uint32_t stack_bytes;
	uint32_t services; /* that must be started before it runs */
};

/*
 * Loads a cubin whose variables the user cannot reach. It lasts until the device is closed.
 * May stall.
 */
int module_load_builtin(struct gpu_device *device, enum builtin builtin,
			struct gpu_module **module_out);
/* Finds a device function that calls no other, or fails with -ENOENT. */
int module_find_function(const struct gpu_module *module, const char *name,
			 struct module_function *function_out);
/*
 * Finds the kernel or function that holds an address. Needs the module set's lock, which also keeps
 * the place valid.
 */
bool module_find_code(struct gpu_device *device, uint64_t va, struct code_place *place_out);
/* Needs that lock too. */
bool module_has_trap_at(struct gpu_device *device, uint64_t va);

static inline const struct gpu_module *module_of(const struct gpu_kernel *kernel)
{
	return container_of(kernel->cubin, struct gpu_module, cubin);
}

/* Whether its own code has volatile or system-wide accesses, as it needs to talk with the CPU. */
bool kernel_may_watch_host(const struct gpu_kernel *kernel);
int module_alloc_managed(struct gpu_module *module);
void module_free_managed(struct gpu_module *module);

/* Creates a module's first buffer, which holds its image and some of its separate code. May stall. */
int module_write_image(struct gpu_module *module);
/* Loads the kernel if that has not been done. May stall. */
int module_get_kernel(struct gpu_module *module, uint32_t index, struct gpu_kernel **kernel_out);
/* @head is as for launch_prepare(). */
void kernel_init(struct gpu_kernel *kernel, const struct gpu_module *module,
		 const struct cubin_kernel *info, uint64_t code_va, void *head);

#endif
