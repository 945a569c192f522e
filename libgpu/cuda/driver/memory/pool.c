// SPDX-License-Identifier: MIT
/*
 * Memory pools. Each context has one sub-allocator, libgpu's, which all pools share.
 * A pool only does the accounting: it has a limit and statistics. What it releases goes back to
 * the sub-allocator, which keeps a little for any pool's next request.
 */
#include <string.h>
#include <sys/random.h>

#include "cuda/driver/memory/memory.h"

#define POOL_ATTRIBUTES (CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1)
/* Measured: NVIDIA's pools reserve in these steps. */
#define RESERVE_UNIT_BYTES (32 * MIB)
/* More than any device has, and little enough to add up. */
#define THRESHOLD_MAX_BYTES (1024 * GIB)

struct cu_pool {
	struct handle handle;
	struct device *device;
	uint64_t max_bytes;
	struct pool_sharing sharing;
	/* Under the lock. */
	struct list link; /* in @due, or empty */
	bool is_destroyed; /* it lasts until its last allocation is freed */
	uint64_t values[POOL_ATTRIBUTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The pools that may have something to release. */
static struct list due = { &due, &due };
/* By device. A default pool is created under the lock. */
static struct cu_pool *_Atomic default_pools[MAX_DEVICES];
static struct cu_pool *_Atomic current_pools[MAX_DEVICES]; /* NULL for the default one */
static atomic_bool may_release[MAX_DEVICES];
/* Sums over the device's pools, under the lock. */
static uint64_t threshold_bytes[MAX_DEVICES], unused_bytes[MAX_DEVICES];

struct cu_pool *pool_new(struct device *device, uint64_t max_bytes)
{
	struct cu_pool *pool = handle_new(HANDLE_POOL, sizeof(*pool), NULL);

	if (!pool)
		return NULL;
	pool->device = device;
	pool->max_bytes = align_up(max_bytes, RESERVE_UNIT_BYTES) ?: UINT64_MAX;
	for (int i = 1; i < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; i++)
		pool->values[i] = true;
	list_init(&pool->link);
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

struct pool_sharing *pool_sharing(struct cu_pool *pool)
{
	return &pool->sharing;
}

/* The current context, if it is on the pool's device; or else NULL. */
static struct cu_context *allocator_of(const struct cu_pool *pool)
{
	struct cu_context *context;

	return !context_current(&context) && context->device == pool->device ? context : NULL;
}

/* These six need the lock. The pool reserves what it uses, and at least @reserved_bytes. */
static void update_statistics(struct cu_pool *pool, uint64_t used_bytes, uint64_t reserved_bytes)
{
	uint64_t *values = pool->values;

	reserved_bytes = align_up(max_u64(used_bytes, reserved_bytes), RESERVE_UNIT_BYTES);
	unused_bytes[pool->device->ordinal] += reserved_bytes - used_bytes;
	unused_bytes[pool->device->ordinal] -= values[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] -
					       values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT];
	values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = used_bytes;
	values[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = reserved_bytes;
	values[CU_MEMPOOL_ATTR_USED_MEM_HIGH] =
		max_u64(values[CU_MEMPOOL_ATTR_USED_MEM_HIGH], used_bytes);
	values[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] =
		max_u64(values[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH], reserved_bytes);
}

static void shrink(struct cu_pool *pool, uint64_t keep_bytes)
{
	update_statistics(pool, pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT],
			  min_u64(pool->values[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT], keep_bytes));
}

static void mark_due(struct cu_pool *pool)
{
	list_move(&due, &pool->link);
	atomic_store_explicit(&may_release[pool->device->ordinal], true, memory_order_relaxed);
}

static void set_threshold(struct cu_pool *pool, uint64_t size_bytes)
{
	uint64_t *threshold = &pool->values[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];

	threshold_bytes[pool->device->ordinal] += min_u64(size_bytes, THRESHOLD_MAX_BYTES);
	threshold_bytes[pool->device->ordinal] -= min_u64(*threshold, THRESHOLD_MAX_BYTES);
	*threshold = size_bytes;
	mark_due(pool);
}

static void free_if_done(struct cu_pool *pool)
{
	if (!pool->is_destroyed || pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT])
		return;
	shrink(pool, 0);
	list_remove(&pool->link);
	handle_free(&pool->handle);
}

/* Lets the sub-allocator keep what the device's pools may. Returns how much that is. */
static uint64_t apply_thresholds(struct cu_context *context)
{
	uint64_t keep_bytes = context->memory->default_options[GPU_OPTION_POOL_KEEP_BYTES] +
			      threshold_bytes[context->device->ordinal];
	uint64_t old_bytes = 0;

	gpu_device_get_option(context->gpu, GPU_OPTION_POOL_KEEP_BYTES, &old_bytes);
	if (old_bytes != keep_bytes)
		gpu_device_set_option(context->gpu, GPU_OPTION_POOL_KEEP_BYTES, keep_bytes);
	return keep_bytes;
}

void pool_release(const struct allocation *allocation)
{
	struct cu_pool *pool = allocation->pool;

	if (!pool)
		return;
	pthread_mutex_lock(&lock);
	update_statistics(pool,
			  pool->values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] - allocation->size_bytes,
			  pool->values[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT]);
	mark_due(pool);
	free_if_done(pool);
	pthread_mutex_unlock(&lock);
}

cu_result pool_charge(const struct allocation *allocation)
{
	struct cu_pool *pool = allocation->pool;
	uint64_t memory_bytes = pool->device->attributes[GPU_DEVICE_MEMORY_BYTES];
	uint64_t *values = pool->values, keep_bytes = 0;
	bool fits;

	gpu_device_get_option(allocation->context->gpu, GPU_OPTION_POOL_KEEP_BYTES, &keep_bytes);
	pthread_mutex_lock(&lock);
	fits = range_fits(values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT], allocation->size_bytes,
			  min_u64(pool->max_bytes, memory_bytes));
	if (fits)
		update_statistics(pool,
				  values[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] + allocation->size_bytes,
				  values[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT]);
	/* The threshold may have been set under another context. */
	if (keep_bytes < threshold_bytes[pool->device->ordinal])
		apply_thresholds(allocation->context);
	pthread_mutex_unlock(&lock);
	return fits ? CUDA_SUCCESS : refuse(OUT_OF_MEMORY, "the pool would outgrow its limit");
}

cu_result pools_synchronized(struct cu_context *context, cu_result result)
{
	atomic_bool *is_due = &may_release[context->device->ordinal];
	uint64_t keep_bytes, held_bytes = 0, used_bytes = 0;

	if (result || !atomic_load_explicit(is_due, memory_order_relaxed))
		return result;
	pthread_mutex_lock(&lock);
	*is_due = false;
	list_for_each_entry_safe(struct cu_pool, pool, &due, link) {
		if (pool->device != context->device)
			continue;
		shrink(pool, align_down(pool->values[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD],
					RESERVE_UNIT_BYTES));
		list_remove(&pool->link);
		list_init(&pool->link);
	}
	keep_bytes = apply_thresholds(context);
	pthread_mutex_unlock(&lock);

	gpu_device_get_attribute(context->gpu, GPU_DEVICE_POOL_BYTES, &held_bytes);
	if (held_bytes <= keep_bytes)
		return CUDA_SUCCESS;
	gpu_memory_trim(context->gpu, keep_bytes);
	/* Other streams' frees may be unfinished. */
	gpu_device_get_attribute(context->gpu, GPU_DEVICE_POOL_BYTES, &held_bytes);
	gpu_device_get_attribute(context->gpu, GPU_DEVICE_POOL_USED_BYTES, &used_bytes);
	if (held_bytes > used_bytes + keep_bytes)
		*is_due = true;
	return CUDA_SUCCESS;
}

void pools_drop_cache(struct cu_context *context)
{
	uint64_t keep_bytes;

	pthread_mutex_lock(&lock);
	keep_bytes = unused_bytes[context->device->ordinal];
	pthread_mutex_unlock(&lock);
	gpu_memory_trim(context->gpu, keep_bytes);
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
	struct pool_sharing sharing = { 0 };

	for (size_t i = 0; i < sizeof(props->reserved) && !ret; i++)
		ret = require(!props->reserved[i]);
	ret = ret ?: check_location(&props->location, props->allocation_type);
	if (ret)
		return ret;
	if ((props->handle_types & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) || props->usage)
		return unsupported("a pool for decompression, or one that is shared by no file,");
	sharing.is_shareable = props->handle_types;
	if (sharing.is_shareable && getentropy(&sharing.id, sizeof(sharing.id)))
		return CUDA_ERROR_OPERATING_SYSTEM;
	*pool_out = pool_new(&devices[props->location.id], props->max_bytes);
	if (*pool_out)
		(*pool_out)->sharing = sharing;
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
	set_threshold(pool, 0);
	free_if_done(pool);
	pthread_mutex_unlock(&lock);
	return CUDA_SUCCESS;
}

cu_result cuMemPoolTrimTo(struct cu_pool *pool, size_t keep_bytes)
{
	cu_result ret = pool_check(pool);

	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	shrink(pool, keep_bytes);
	pthread_mutex_unlock(&lock);
	if (allocator_of(pool))
		pools_drop_cache(this_thread.current);
	return CUDA_SUCCESS;
}

static size_t attribute_bytes(unsigned int attribute)
{
	return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t);
}

cu_result cuMemPoolGetAttribute(struct cu_pool *pool, unsigned int attribute, void *value_out)
{
	cu_result ret =
		pool_check(pool) ?: require(value_out && attribute && attribute < POOL_ATTRIBUTES);

	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	shrink(pool, UINT64_MAX); /* raises a peak that was reset */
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
	if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
		number = !!number;
	/* Of the statistics, only the peaks can be set, and only back to zero. */
	if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ||
	    attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH)
		ret = require(!number);
	else
		ret = require(attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
	pthread_mutex_lock(&lock);
	if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
		set_threshold(pool, number);
	else if (!ret)
		pool->values[attribute] = number;
	if (allocator_of(pool))
		apply_thresholds(this_thread.current);
	pthread_mutex_unlock(&lock);
	return ret;
}

cu_result cuMemPoolGetAccess(unsigned int *flags_out, struct cu_pool *pool,
			     struct cu_location *location)
{
	cu_result ret = pool_check(pool) ?: require(flags_out);
	uint32_t is_reachable = 0;

	ret = ret ?: check_location(location, CU_MEM_ALLOCATION_TYPE_PINNED);
	if (!ret)
		ret = translate(NULL, gpu_peer_is_reachable(devices[location->id].index,
							    pool->device->index, &is_reachable));
	/* An imported pointer is mapped for whichever context imports it. */
	if (!ret)
		*flags_out = location->id == pool->device->ordinal ||
					     (pool->sharing.is_imported && is_reachable) ?
				     CU_MEM_ACCESS_FLAGS_PROT_READWRITE :
				     CU_MEM_ACCESS_FLAGS_PROT_NONE;
	return ret;
}

cu_result cuMemPoolSetAccess(struct cu_pool *pool, const struct cu_access *accesses, size_t count)
{
	cu_result ret = pool_check(pool) ?: require(accesses);

	for (size_t i = 0; i < count && !ret; i++) {
		struct cu_location location = accesses[i].location;
		unsigned int flags;

		ret = cuMemPoolGetAccess(&flags, pool, &location);
		if (!ret && accesses[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READ)
			ret = unsupported("read-only access to a pool");
		ret = ret   ?:
			      require(!accesses[i].flags ||
				      accesses[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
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
	if (!default_pools[ordinal]) {
		pthread_mutex_lock(&lock);
		if (!default_pools[ordinal])
			default_pools[ordinal] = pool_new(&devices[ordinal], 0);
		pthread_mutex_unlock(&lock);
	}
	*pool_out = default_pools[ordinal];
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

	ret = ret ?: require(pool->device == &devices[ordinal] && !pool->sharing.is_imported);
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
