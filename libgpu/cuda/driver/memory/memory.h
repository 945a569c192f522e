/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CUDA_DRIVER_MEMORY_H
#define LIBGPU_CUDA_DRIVER_MEMORY_H

#include "cuda/driver/context/context.h"

struct context_memory {
	struct list allocations; /* under allocation.c's lock */
};

struct allocation {
	uint64_t address;
	uint64_t size_bytes;
	enum gpu_memory_kind kind;
	struct cu_context *context;
	unsigned int flags; /* as cuMemHostGetFlags() gives them */
	uint64_t id;
	struct cu_pool *pool; /* may be NULL */
};

/* Records what libgpu has allocated or registered. */
cu_result allocation_add(const struct allocation *allocation);
/* Removes and returns the record of the allocation of this kind that starts at @address. */
bool allocation_take(uint64_t address, enum gpu_memory_kind kind,
		     struct allocation *allocation_out);
/* Looks @address up in all contexts' allocations, then in the variables of @context, if given. */
bool allocation_find(struct cu_context *context, uint64_t address,
		     struct allocation *allocation_out);
void allocations_init(struct cu_context *context);
/* Forgets all of a context's allocations. Closing libgpu's device frees their memory. */
void allocations_release(struct cu_context *context);

cu_result pool_check(const struct cu_pool *pool);
const struct device *pool_device(const struct cu_pool *pool);
/* Adds an allocation to its pool's account, if it fits. */
cu_result pool_charge(const struct allocation *allocation);
/* Takes an allocation off its pool's account, if it has a pool. */
void pool_release(const struct allocation *allocation);

static inline bool allocation_is_host(const struct allocation *allocation)
{
	return allocation->kind == GPU_MEMORY_HOST || allocation->kind == GPU_MEMORY_REGISTERED;
}

#endif
