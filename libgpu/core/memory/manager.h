/* SPDX-License-Identifier: MIT */
/* A device's addresses, and all memory that is mapped at them. */
#ifndef LIBGPU_CORE_MEMORY_MANAGER_H
#define LIBGPU_CORE_MEMORY_MANAGER_H

#include "core/device/device.h"
#include "core/memory/arena.h"
#include "core/memory/ipc.h"
#include "core/memory/local.h"
#include "core/memory/managed.h"
#include "core/memory/pinned.h"
#include "core/memory/region.h"
#include "core/memory/vram.h"

struct memory_manager {
	/* Each of these has a lock of its own. */
	struct region_map regions;
	struct pool *pool;
	struct pinned_set pinned;
	struct managed_set managed;
	struct local_pool local;
	struct virtual_set virtual;
	struct ipc_set ipc;

	/* How many devices have access to this one's memory, and to how many it has. */
	atomic_uint peer_users;
	atomic_uint peer_owners;

	/*
	 * A thread that reclaims buffers holds this for reading until the driver has freed them.
	 * An allocation that ran out of memory takes it for writing, to wait for those threads.
	 */
	pthread_rwlock_t reclaim_lock;
	_Atomic uint64_t buffers_destroyed;

	/* Guards the rest, but for the arenas' ranges, which are constant. */
	pthread_mutex_t lock;
	struct arena arena;
	struct arena command_arena; /* below PUSH_VA_LIMIT */
	struct va_range host_commands_left; /* taken from that, for later BUFFER_HOST_COMMANDS */
	struct list buffers;
	struct list retired_buffers; /* oldest first */
	struct list kept_buffers; /* likewise */
	_Atomic uint64_t kept_bytes; /* also read with no lock */
	struct list quarantine; /* freed allocations that are held back, oldest first */
	uint64_t quarantined_bytes;
};

int memory_init(struct gpu_device *device);
void memory_release(struct gpu_device *device);

/* As region_insert() and region_take() on the device's map. @stream is as for allocation_hooks. */
int memory_publish(struct gpu_device *device, struct gpu_stream *stream,
		   const struct region *region);
bool memory_take(struct gpu_device *device, struct gpu_stream *stream, uint64_t va,
		 enum gpu_memory_kind kind, struct region *region_out);

static inline void memory_withdraw(struct gpu_device *device, uint64_t va,
				   enum gpu_memory_kind kind)
{
	memory_take(device, NULL, va, kind, &(struct region){ 0 });
}

static inline void memory_note_sharing(struct gpu_device *device)
{
	if (device->hooks.checker)
		device->hooks.checker->allocation->share(device);
}

#endif
