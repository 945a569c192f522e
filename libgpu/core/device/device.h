/* SPDX-License-Identifier: MIT */
/*
 * An open device.
 *
 * Lock order: gpu_event.lock or staging.lock, then gpu_device.lock, then queue.lock, then
 * region_map.lock. Only a holder of gpu_device.lock may take several queue locks, in the order of
 * gpu_device.queues. Only staging.lock is held while waiting for the GPU. A copy between devices
 * takes two of those, the one at the lower address first.
 */
#ifndef LIBGPU_CORE_DEVICE_H
#define LIBGPU_CORE_DEVICE_H

#include <gpu.h>
#include <pthread.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "core/memory/arena.h"
#include "core/device/check.h"
#include "core/debug/fault.h"
#include "core/memory/local.h"
#include "core/queue/fence_set.h"
#include "core/memory/region.h"
#include "hw/chip.h"
#include "util/list.h"

#define DEVICE_OPTIONS (GPU_OPTION_STALL_TIMEOUT_NS + 1)

struct gpu_device {
	const struct backend_ops *ops;
	struct backend_device *backend;
	const struct chip *chip;
	struct hw_context context;
	unsigned int fork_count; /* the process's, when it opened the device */
	struct trace *trace; /* NULL unless LIBGPU_TRACE is set */
	bool is_dumped; /* by LIBGPU_DUMP */
	uint32_t dump_handle;
	uint64_t copy_split_bytes;
	_Atomic uint64_t options[DEVICE_OPTIONS];
	bool option_is_fixed[DEVICE_OPTIONS]; /* under the lock */

	/* Each of these has its own locking. */
	struct region_map regions;
	struct pool *pool;
	struct copier *copier;
	struct services *services;

	/* Guards the rest, and the backend's creating and destroying. */
	pthread_mutex_t lock;
	struct arena arena;
	struct arena command_arena;
	struct list buffers;
	struct list retired_buffers; /* oldest first */
	struct list registrations;
	struct list modules;
	struct list streams;
	struct list events;
	struct list graphs; /* by number */
	struct graph_slab *graph_slabs;
	uint64_t graphs_begun;
	uint64_t modules_loaded;
	struct queue *queues[BACKEND_MAX_QUEUES];
	atomic_uint queue_count; /* also read with no lock */
	struct buffer *timelines;
	struct local_pool local;
	_Atomic uint32_t local_stack_bytes; /* what every queue's pool covers; read with no lock */
	atomic_bool faulted; /* read with no lock; the fault is constant once this is set */
	struct fault fault;
};

/* How many fork() calls lie between the first process that used the library and this one. */
extern unsigned int process_fork_count;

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

/* Reports a fault that a wait has already found. */
static inline int device_check_fault(struct gpu_device *device)
{
	return atomic_load(&device->faulted) ? fail(-EIO, "%s", device->fault.text) : 0;
}

/* For calls that need the GPU. */
static inline int device_check_alive(struct gpu_device *device)
{
	int ret = device_check(device);

	return ret ? ret : device_check_fault(device);
}

void options_init(struct gpu_device *device);

static inline uint64_t option_value(struct gpu_device *device, enum gpu_device_option key)
{
	return atomic_load_explicit(&device->options[key], memory_order_relaxed);
}

static inline uint64_t stall_timeout_ns(struct gpu_device *device)
{
	return option_value(device, GPU_OPTION_STALL_TIMEOUT_NS);
}

/* While it is fixed, its value cannot change. Takes the device's lock. */
void option_set_fixed(struct gpu_device *device, enum gpu_device_option key, bool is_fixed);

/* Finds a device by number. */
int device_find_card(uint32_t index, const struct backend_ops **ops_out,
		     struct backend_card *card_out);

/* Takes something off the lists of what gpu_device_close() releases. */
void device_disown(struct gpu_device *device, struct list *link);

/* For gpu_device_close(): these free only the host's records. */
void streams_release(struct gpu_device *device);
void events_release(struct gpu_device *device);
void graphs_release(struct gpu_device *device);
void modules_release(struct gpu_device *device);
void registrations_release(struct gpu_device *device);

#endif
