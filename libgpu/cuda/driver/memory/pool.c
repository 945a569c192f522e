// SPDX-License-Identifier: MIT
/*
 * Memory pools. Each context has one sub-allocator, libgpu's, which all pools share.
 * A pool only does the accounting: it has a limit and statistics.
 */
#include <string.h>

#include "cuda/driver/memory/memory.h"

#define POOL_ATTRIBUTES (CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1)

struct cu_pool {
	struct handle handle;
	struct device *device;
	uint64_t max_bytes;
	/* Under the lock. */
	bool is_destroyed; /* it lasts until its last allocation is freed */
	uint64_t values[POOL_ATTRIBUTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By device. A default pool is created under the lock. */
static struct cu_pool *_Atomic default_pools[MAX_DEVICES];
static struct cu_pool *_Atomic current_pools[MAX_DEVICES]; /* NULL for the default one */

static struct cu_pool *new_pool(struct device *device, uint64_t max_bytes)
{
	struct cu_pool *pool = handle_new(HANDLE_POOL, sizeof(*pool), NULL);

	if (!pool)
		return NULL;
	pool->device = device;
	pool->max_bytes = max_bytes ?: UINT64_MAX;
	for (int i = 1; i < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; i++)
		pool->values[i] = true;
	return pool;
}

cu_result pool_check(const struct cu_pool *pool)
{
	return handle_require(pool, HANDLE_POOL) ?: require(!pool->is_destroyed);
}

const struct device *pool_device(const struct cu_pool *pool)
{
	return pool->device;
}

/* The current context's libgpu device, if it is on the pool's device; or else NULL. */
static struct gpu_device *allocator_of(const struct cu_pool *pool)
{
	struct cu_context *context;

	return !context_current(&context) && context->device == pool->device ? context->gpu : NULL;
}

/* These two need the lock. */
static void update_statistics(struct cu_pool *pool, uint64_t used_bytes, uint64_t unused_bytes)
{
	uint64_t *values = pool->values;

	values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = used_bytes;
	values[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = used_bytes + unused_bytes;
	values[CU_MEMPOOL_ATTR_USED_MEM_HIGH] =
		max_u64(values[CU_MEMPOOL_ATTR_USED_MEM_HIGH], used_bytes);
	values[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] =
		max_u64(values[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH], used_bytes + unused_bytes);
}

static void free_if_done(struct cu_pool *pool)
{
	if (pool->is_destroyed && !pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT])
		handle_free(&pool->handle);
}

void pool_release(const struct allocation *allocation)
{
	struct cu_pool *pool = allocation->pool;

	if (!pool)
		return;
	pthread_mutex_lock(&lock);
	pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= allocation->size_bytes;
	free_if_done(pool);
	pthread_mutex_unlock(&lock);
}

/* Also raises how much free memory the sub-allocator keeps to the pool's release threshold. */
cu_result pool_charge(const struct allocation *allocation)
{
	struct gpu_device *gpu = allocation->context->gpu;
	struct cu_pool *pool = allocation->pool;
	uint64_t used_bytes, threshold, keep_bytes;
	bool fits;

	pthread_mutex_lock(&lock);
	used_bytes = pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT];
	threshold = pool->values[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];
	fits = range_fits(
		used_bytes, allocation->size_bytes,
		min_u64(pool->max_bytes, pool->device->attributes[GPU_DEVICE_MEMORY_BYTES]));
	if (fits)
		update_statistics(pool, used_bytes + allocation->size_bytes, 0);
	pthread_mutex_unlock(&lock);

	if (!gpu_device_get_option(gpu, GPU_OPTION_POOL_KEEP_BYTES, &keep_bytes) &&
	    keep_bytes < threshold)
		gpu_device_set_option(gpu, GPU_OPTION_POOL_KEEP_BYTES, threshold);
	return fits ? CUDA_SUCCESS : refuse(OUT_OF_MEMORY, "the pool would outgrow its limit");
}

/* Pools */

static cu_result check_location(const struct cu_location *location, unsigned int type)
{
	cu_result ret = driver_check() ?: require(location && location->type && type);

	if (!ret && (location->type != CU_MEM_LOCATION_TYPE_DEVICE ||
		     type != CU_MEM_ALLOCATION_TYPE_PINNED))
		return unsupported("a pool of host or managed memory");
	return ret ?: require(!device_check(location->id));
}

cu_result cuMemPoolCreate(struct cu_pool **pool_out, const struct cu_pool_props *props)
{
	cu_result ret = driver_check() ?: require(pool_out && props);

	ret = ret ?: check_location(&props->location, props->allocation_type);
	if (ret)
		return ret;
	if (props->handle_types || props->usage)
		return unsupported("a pool for sharing or for decompression");
	*pool_out = new_pool(&devices[props->location.id], props->max_bytes);
	return require_memory(*pool_out);
}

cu_result cuMemPoolDestroy(struct cu_pool *pool)
{
	cu_result ret = pool_check(pool) ?: require(pool != default_pools[pool->device->ordinal]);

	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	if (current_pools[pool->device->ordinal] == pool)
		current_pools[pool->device->ordinal] = NULL;
	pool->is_destroyed = true;
	free_if_done(pool);
	pthread_mutex_unlock(&lock);
	return CUDA_SUCCESS;
}

cu_result cuMemPoolTrimTo(struct cu_pool *pool, size_t keep_bytes)
{
	cu_result ret = pool_check(pool);

	if (ret || !allocator_of(pool))
		return ret;
	return translate(this_thread.current, gpu_memory_trim(allocator_of(pool), keep_bytes));
}

static size_t attribute_bytes(unsigned int attribute)
{
	return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t);
}

cu_result cuMemPoolGetAttribute(struct cu_pool *pool, unsigned int attribute, void *value_out)
{
	cu_result ret =
		pool_check(pool) ?: require(value_out && attribute && attribute < POOL_ATTRIBUTES);
	uint64_t held_bytes = 0, used_bytes = 0;

	if (ret)
		return ret;
	if (allocator_of(pool)) {
		gpu_device_get_attribute(allocator_of(pool), GPU_DEVICE_POOL_BYTES, &held_bytes);
		gpu_device_get_attribute(allocator_of(pool), GPU_DEVICE_POOL_USED_BYTES,
					 &used_bytes);
	}
	pthread_mutex_lock(&lock);
	update_statistics(pool, pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT],
			  held_bytes - min_u64(held_bytes, used_bytes));
	memcpy(value_out, &pool->values[attribute], attribute_bytes(attribute));
	pthread_mutex_unlock(&lock);
	return CUDA_SUCCESS;
}

cu_result cuMemPoolSetAttribute(struct cu_pool *pool, unsigned int attribute, void *value)
{
	cu_result ret =
		pool_check(pool) ?: require(value && attribute && attribute < POOL_ATTRIBUTES);
	uint64_t number = 0;

	if (ret)
		return ret;
	memcpy(&number, value, attribute_bytes(attribute));
	/* Of the statistics, only the peaks can be set, and only back to zero. */
	if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ||
	    attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH)
		ret = require(!number);
	else
		ret = require(attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
	pthread_mutex_lock(&lock);
	if (!ret)
		pool->values[attribute] = number;
	pthread_mutex_unlock(&lock);
	return ret;
}

cu_result cuMemPoolGetAccess(unsigned int *flags_out, struct cu_pool *pool,
			     struct cu_location *location)
{
	cu_result ret = pool_check(pool) ?: require(flags_out);

	ret = ret ?: check_location(location, CU_MEM_ALLOCATION_TYPE_PINNED);
	if (!ret)
		*flags_out = location->id == pool->device->ordinal ?
				     CU_MEM_ACCESS_FLAGS_PROT_READWRITE :
				     CU_MEM_ACCESS_FLAGS_PROT_NONE;
	return ret;
}

cu_result cuMemPoolSetAccess(struct cu_pool *pool, const struct cu_access *accesses, size_t count)
{
	cu_result ret = pool_check(pool) ?: require(accesses || !count);

	for (size_t i = 0; i < count && !ret; i++) {
		struct cu_location location = accesses[i].location;
		unsigned int flags;

		ret = cuMemPoolGetAccess(&flags, pool, &location);
		if (!ret && flags != accesses[i].flags)
			ret = flags ? CUDA_ERROR_INVALID_DEVICE :
				      unsupported("access to a peer's pool");
	}
	return ret;
}

/* A device's pools */

cu_result cuDeviceGetDefaultMemPool(struct cu_pool **pool_out, int ordinal)
{
	cu_result ret = device_check(ordinal) ?: require(pool_out);

	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	if (!default_pools[ordinal])
		default_pools[ordinal] = new_pool(&devices[ordinal], 0);
	*pool_out = default_pools[ordinal];
	pthread_mutex_unlock(&lock);
	return require_memory(*pool_out);
}

cu_result cuDeviceGetMemPool(struct cu_pool **pool_out, int ordinal)
{
	cu_result ret = cuDeviceGetDefaultMemPool(pool_out, ordinal);

	if (!ret)
		*pool_out = atomic_load(&current_pools[ordinal]) ?: *pool_out;
	return ret;
}

cu_result cuDeviceSetMemPool(int ordinal, struct cu_pool *pool)
{
	cu_result ret = device_check(ordinal) ?: pool_check(pool);

	ret = ret ?: require(pool->device == &devices[ordinal]);
	if (!ret)
		current_pools[pool->device->ordinal] = pool;
	return ret;
}

cu_result cuMemGetDefaultMemPool(struct cu_pool **pool_out, struct cu_location *location,
				 unsigned int type)
{
	return check_location(location, type) ?: cuDeviceGetDefaultMemPool(pool_out, location->id);
}

cu_result cuMemGetMemPool(struct cu_pool **pool_out, struct cu_location *location,
			  unsigned int type)
{
	return check_location(location, type) ?: cuDeviceGetMemPool(pool_out, location->id);
}

cu_result cuMemSetMemPool(struct cu_location *location, unsigned int type, struct cu_pool *pool)
{
	return check_location(location, type) ?: cuDeviceSetMemPool(location->id, pool);
}
