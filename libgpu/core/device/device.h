/* SPDX-License-Identifier: MIT */
/*
 * The bare device: a backend, a chip, options, and a pointer to each layer's own state.
 * docs/architecture.md lists the layers, and the order of their locks.
 */
#ifndef LIBGPU_CORE_DEVICE_DEVICE_H
#define LIBGPU_CORE_DEVICE_DEVICE_H

#include <gpu.h>
#include <pthread.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "core/device/check.h"
#include "core/device/hooks.h"
#include "hw/chip.h"
#include "util/clock.h"
#include "util/list.h"

#define DEVICE_OPTIONS (GPU_OPTION_STALL_TIMEOUT_NS + 1)

struct device_options {
	pthread_mutex_t lock; /* guards changes; values are read with no lock */
	_Atomic uint64_t values[DEVICE_OPTIONS];
	bool is_fixed[DEVICE_OPTIONS];
};

/* Constant while the device is open, but for the fault, the counts and the options. */
struct gpu_device {
	const struct backend_ops *ops;
	struct backend_device *backend;
	const struct chip *chip;
	const struct chip_speeds *speeds;
	uint32_t index; /* as given to gpu_device_open() */
	uint64_t card_key; /* its chip and its PCI address; never zero */
	unsigned int fork_count; /* the process's, when it opened the device */

	const char *_Atomic fault_text; /* NULL until a fault is found, and constant after */
	/* Large allocations of managed memory: those that may move to its VRAM, and those there. */
	atomic_int managed_movable;
	atomic_int managed_in_vram;
	_Atomic uint64_t optional_bar1_bytes; /* see device_take_bar1() */
	bool all_managed_may_move;
	bool has_quarantine; /* freed memory is not reused soon, and red zones are wide */

	struct device_hooks hooks;
	struct hw_context context;
	struct device_options options;
	pthread_rwlock_t store_lock; /* shared by the CPU's stores to VRAM, if an export moves it */

	struct queue_set *queues;
	struct memory_manager *memory;
	struct texture_set *textures;
	struct module_set *modules;
	struct services *services;
	struct stream_set *streams;
	struct migration *migration;
	struct copier *copier;
	struct graph_set *graphs;
	struct fault_report *fault;
	struct trace *trace;
	struct checker *checker;
	uint32_t dump_handle;
};

/* How many fork() calls lie between the first process that used the library and this one. */
extern unsigned int process_fork_count;

/* Finds a device by number. */
int device_find_card(uint32_t index, const struct backend_ops **ops_out,
		     struct backend_card *card_out);
/* Opens the card, with its checker if there is a @client. The device has no layers yet. */
int device_create(uint32_t index, const struct backend_client *client,
		  struct gpu_device **device_out);
void device_destroy(struct gpu_device *device);
/* As the backend's memory_export(). */
int device_export(struct gpu_device *device, struct backend_memory *memory, int *fd_out);

/* Zero if BAR1 covers all of VRAM. Otherwise all programs and the desktop share this much. */
static inline uint64_t device_small_bar1_bytes(const struct gpu_device *device)
{
	const struct backend_caps *caps = &device->backend->caps;

	return caps->bar1_bytes < caps->vram_bytes ? caps->bar1_bytes : 0;
}

/* Mappings that only make things faster have a budget in a small BAR1. False if it is spent. */
bool device_take_bar1(struct gpu_device *device, uint64_t size_bytes);
void device_return_bar1(struct gpu_device *device, uint64_t size_bytes);

static inline int device_check(const struct gpu_device *device)
{
	if (!device)
		return fail_null("device");
	if (device->fork_count != process_fork_count)
		return fail(-ESTALE,
			    "the handle is from before fork(): open the device in this process");
	return 0;
}

/* For any handle with a device member. */
#define handle_check(handle) ((handle) ? device_check((handle)->device) : fail_null(#handle))

/* Features. Careful mode holds back those that nothing has run on the chip's family. */

/* Zero without clusters. */
static inline uint32_t device_max_cluster_blocks(const struct gpu_device *device)
{
	return context_may_extrapolate(&device->context) ? device->chip->max_cluster_blocks : 0;
}

static inline bool device_has_tensor_maps(const struct gpu_device *device)
{
	return context_may_extrapolate(&device->context) && device->chip->encode_tensor_map;
}

/* Otherwise they reach only the memory for commands. */
static inline bool device_semaphores_reach_all(const struct gpu_device *device)
{
	return device->chip->semaphore_va_limit > PUSH_VA_LIMIT;
}

/* Fails with -ENOTSUP. The feature is a plural. */
int device_refuse(const struct gpu_device *device, const char *feature, bool chip_has_it)
	__attribute__((cold));

static inline int device_check_clusters(const struct gpu_device *device)
{
	if (device_max_cluster_blocks(device))
		return 0;
	return device_refuse(device, "clusters", device->chip->max_cluster_blocks);
}

/* Faults */

static inline bool device_has_faulted(struct gpu_device *device)
{
	return atomic_load(&device->fault_text);
}

/* Reports a fault that a wait has already found. */
static inline int device_check_fault(struct gpu_device *device)
{
	const char *text = atomic_load(&device->fault_text);

	return text ? fail(-EIO, "%s", text) : 0;
}

/* The same, but asks the backend first. The device must have a queue. */
int device_poll_fault(struct gpu_device *device);

/* For calls that need the GPU. */
static inline int device_check_alive(struct gpu_device *device)
{
	int ret = device_check(device);

	return ret ? ret : device_check_fault(device);
}

/* Options */

void options_init(struct device_options *options);
void options_fini(struct device_options *options);
/* While an option is fixed, gpu_device_set_option() refuses to change it. */
void option_set_fixed(struct gpu_device *device, enum gpu_device_option key, bool is_fixed);

static inline uint64_t option_value(struct gpu_device *device, enum gpu_device_option key)
{
	return atomic_load_explicit(&device->options.values[key], memory_order_relaxed);
}

static inline uint64_t stall_timeout_ns(struct gpu_device *device)
{
	return option_value(device, GPU_OPTION_STALL_TIMEOUT_NS);
}

/* Hooks */

static inline void device_deliver_text(struct gpu_device *device)
{
	device->hooks.services->deliver_text(device);
}

/* For the end of each wait: does what the CPU owes to the work that is done. */
static inline void device_end_wait(struct gpu_device *device)
{
	device_deliver_text(device);
	if (atomic_load_explicit(&device->hooks.has_shared_records, memory_order_acquire))
		device->hooks.finish_shared_records(device);
}

/* NULL unless the device is checked. */
static inline const struct order_hooks *order_of(const struct gpu_device *device)
{
	return __builtin_expect(!device->hooks.checker, 1) ? NULL : device->hooks.checker->order;
}

static inline void work_place_set(const struct gpu_device *device, struct work **place,
				  struct work *const *source)
{
	if (order_of(device))
		order_of(device)->replace(place, source);
}

/* Takes and returns the result of a call that the program may not look at. */
static inline int device_note_refusal(const struct gpu_device *device, int ret)
{
	if ((ret == -EINVAL || ret == -ERANGE || ret == -ENOTSUP) && device->hooks.checker)
		device->hooks.checker->refusal();
	return ret;
}

/* Reads the clock only if the device is traced. */
static inline uint64_t trace_now_ns(const struct gpu_device *device)
{
	return device->hooks.trace ? clock_now_ns() : 0;
}

/* Notes a wait by the calling thread, and returns @ret. */
static inline int trace_end_wait(struct gpu_device *device, const char *name, uint64_t begin_ns,
				 uint64_t timeout_ns, int ret)
{
	/* A program that polls would fill the disk. */
	if (device->hooks.trace && (ret != -ETIMEDOUT || timeout_ns))
		device->hooks.trace->wait(device, name, begin_ns, ret);
	return ret;
}

#endif
