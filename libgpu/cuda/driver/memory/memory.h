/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CUDA_DRIVER_MEMORY_H
#define LIBGPU_CUDA_DRIVER_MEMORY_H

#include "cuda/driver/context/context.h"

#define OPTION_COUNT (GPU_OPTION_POOL_KEEP_BYTES + 1)
#define BOUNCE_BYTES (128 * KIB)

struct context_memory {
	/* Under allocation.c's lock. */
	struct cu_context *context;
	struct list link; /* among the open contexts */
	struct list pooled;
	struct list others;

	struct keeper *keeper; /* that it took its libgpu device from; may be NULL */
	uint64_t default_options[OPTION_COUNT]; /* by enum gpu_device_option */
	atomic_bool has_queued_memop; /* a call with no stream returned before its work was done */

	pthread_mutex_t bounce_lock;
	struct bounce *bounces; /* those not in use */
};

struct allocation {
	uint64_t address;
	uint64_t size_bytes;
	enum gpu_memory_kind kind;
	struct cu_context *context;
	unsigned int flags; /* of cuMemHostGetFlags() or cuMemAllocManaged() */
	uint64_t id;
	struct cu_pool *pool; /* may be NULL */
	bool syncs_memops;
	bool is_of_graph; /* it has no record here, and is found before it is live too */
};

struct pool_sharing {
	struct cu_uuid id;
	bool is_shareable;
	bool is_imported; /* it stands for another process's pool, and allocates nothing */
};

/* Whether the program may know the address of a __managed__ variable. */
extern atomic_bool has_managed_variables;

/* Records what libgpu has allocated or registered. */
cu_result allocation_add(const struct allocation *allocation);
/* Removes and returns the record of the allocation of this kind that starts at @address. */
bool allocation_take(uint64_t address, enum gpu_memory_kind kind,
		     struct allocation *allocation_out);
/* The same for any of a context's. */
bool allocation_take_any(struct cu_context *context, struct allocation *allocation_out);
/* Looks @address up in all contexts' allocations, variables, imports and accessible mappings. */
bool allocation_find(uint64_t address, struct allocation *allocation_out);
/* Whether a range that starts in the allocation ends there too, or in the mappings that follow. */
bool allocation_holds(const struct allocation *allocation, uint64_t address, uint64_t size_bytes);
/* The context that is to work on device memory for @context: itself, if it has access. */
struct cu_context *allocation_user(const struct allocation *allocation, struct cu_context *context);
cu_result allocation_set_sync_memops(uint64_t address, bool value, struct cu_context **owner_out);
/* Returns libgpu's errors. */
int allocation_free_backing(const struct allocation *allocation);
void allocations_init(struct cu_context *context);
/* Between these two, its variables are found. */
void allocations_open(struct cu_context *context);
void allocations_close(struct cu_context *context);
bool allocations_have_pooled(struct cu_context *context);
void allocations_move_pooled(struct cu_context *from, struct cu_context *to);

/* Gives a context its libgpu device. */
cu_result memory_open(struct cu_context *context);
/* Frees an idle context's memory, but for that from pools, and gives up its libgpu device. */
void memory_close(struct cu_context *context);
/* Frees device memory of any context, and waits for nothing. */
cu_result memory_free_at_once(uint64_t address);

/* Both return BOUNCE_BYTES of pinned memory, or NULL: one that was put back, or a new one. */
void *bounce_get(struct cu_context *context);
void *bounce_create(struct cu_context *context);
void bounce_put(struct cu_context *context, void *buffer);
void bounces_release(struct cu_context *context);

/* For the result of opening an IPC handle. */
cu_result translate_ipc(struct cu_context *context, int error);

/* Returns NULL if there is no memory. */
struct cu_pool *pool_new(struct device *device, uint64_t max_bytes);
struct pool_sharing *pool_sharing(struct cu_pool *pool);
cu_result pool_check(const struct cu_pool *pool);
const struct device *pool_device(const struct cu_pool *pool);
/* Adds an allocation to its pool's account, if it fits. */
cu_result pool_charge(const struct allocation *allocation);
/* Takes an allocation off its pool's account, if it has a pool. */
void pool_release(const struct allocation *allocation);
/* Takes and returns a synchronisation's result. Pools release what exceeds their thresholds. */
cu_result pools_synchronized(struct cu_context *context, cu_result result);
/* Gives the driver all unused memory that no pool has reserved. */
void pools_drop_cache(struct cu_context *context);

/* A keeper holds the pool memory of a context that has closed. It has no streams. */
static inline bool context_is_keeper(const struct cu_context *context)
{
	return !context->streams;
}

/* From cuMemAlloc(). */
static inline bool allocation_is_plain(const struct allocation *allocation)
{
	return allocation->kind == GPU_MEMORY_DEVICE && !allocation->pool &&
	       !allocation->is_of_graph;
}

static inline bool allocation_is_host(const struct allocation *allocation)
{
	return allocation->kind == GPU_MEMORY_HOST || allocation->kind == GPU_MEMORY_REGISTERED;
}

/* Whether the CPU and every context reach it. */
static inline bool allocation_is_for_all(const struct allocation *allocation)
{
	return allocation_is_host(allocation) || allocation->kind == GPU_MEMORY_MANAGED;
}

#endif
