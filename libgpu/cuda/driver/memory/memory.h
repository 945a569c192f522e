/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CUDA_DRIVER_MEMORY_H
#define LIBGPU_CUDA_DRIVER_MEMORY_H

#include "cuda/driver/driver.h"

/* Of the rows that cuMemAllocPitch() gives. */
#define PITCH_ALIGN 512

struct allocation {
	uint64_t address;
	uint64_t size_bytes;
	enum gpu_memory_kind kind;
	struct cu_context *context;
	unsigned int flags; /* as cuMemHostGetFlags() gives them */
	uint64_t id;
	struct cu_pool *pool; /* may be NULL */
};

/* Notes what libgpu has allocated or registered. */
cu_result allocation_add(const struct allocation *allocation);
/* Forgets the allocation of a kind that starts at an address. */
bool allocation_take(uint64_t address, enum gpu_memory_kind kind,
		     struct allocation *allocation_out);
/* Finds what holds an address: memory of any context, or a variable of this one, which may be NULL. */
bool allocation_find(struct cu_context *context, uint64_t address,
		     struct allocation *allocation_out);
void allocations_release(struct cu_context *context);

/* Ends an allocation's use of its pool. */
void pool_release(const struct allocation *allocation);

static inline bool allocation_is_host(const struct allocation *allocation)
{
	return allocation->kind == GPU_MEMORY_HOST || allocation->kind == GPU_MEMORY_REGISTERED;
}

#endif
