// SPDX-License-Identifier: MIT
/* A device's attributes, some of which come from its layers. */
#include "core/memory/pool.h"
#include "core/memory/reclaim.h"
#include "hw/texture.h"

static int64_t free_memory_bytes(struct gpu_device *device)
{
	uint64_t bytes;
	int ret;

	memory_reclaim(device);
	memory_drop_kept(device);
	ret = device->ops->free_vram(device->backend, &bytes);
	return ret ? ret : (int64_t)bytes;
}

static int64_t l2_bytes(struct gpu_device *device)
{
	uint64_t bytes;
	int ret = device->ops->l2_size(device->backend, &bytes);

	return ret ? ret : (int64_t)bytes;
}

static int64_t unit_count(struct gpu_device *device, enum gpu_device_attribute key)
{
	struct backend_units units = { 0 };
	int ret = device->ops->count_units(device->backend, &units);

	if (ret)
		return ret;
	return key == GPU_DEVICE_GPC_COUNT ? units.gpcs : units.copy_engines;
}

static int64_t attribute(struct gpu_device *device, enum gpu_device_attribute key)
{
	const struct backend_caps *caps = &device->backend->caps;
	const struct chip *chip = device->chip;

	switch (key) {
	case GPU_DEVICE_COMPUTE_MAJOR:
		return chip->sm_version / 10;
	case GPU_DEVICE_COMPUTE_MINOR:
		return chip->sm_version % 10;
	case GPU_DEVICE_SM_COUNT:
		return caps->sm_count;
	case GPU_DEVICE_WARP_THREADS:
		return WARP_THREADS;
	case GPU_DEVICE_MEMORY_BYTES:
		return (int64_t)caps->vram_bytes;
	case GPU_DEVICE_FREE_MEMORY_BYTES:
		return free_memory_bytes(device);
	case GPU_DEVICE_L2_CACHE_BYTES:
		return l2_bytes(device);
	case GPU_DEVICE_L1_CACHE_BYTES_PER_SM:
		return chip->l1_bytes_per_sm;
	case GPU_DEVICE_SHARED_BYTES_PER_SM:
		return chip->shared_bytes_per_sm;
	case GPU_DEVICE_REGISTERS_PER_SM:
		return chip->registers_per_sm;
	case GPU_DEVICE_MAX_THREADS_PER_SM:
		return (int64_t)chip->warps_per_sm * WARP_THREADS;
	case GPU_DEVICE_MAX_BLOCKS_PER_SM:
		return chip->blocks_per_sm;
	case GPU_DEVICE_MAX_THREADS_PER_BLOCK:
		return chip->max_threads_per_block;
	case GPU_DEVICE_MAX_SHARED_BYTES_PER_BLOCK:
		return chip->shared_bytes_per_sm - chip->reserved_shared_bytes;
	case GPU_DEVICE_MAX_LOCAL_BYTES_PER_THREAD:
		return chip->max_local_bytes;
	case GPU_DEVICE_MAX_PARAM_BYTES:
		return chip->max_param_bytes;
	case GPU_DEVICE_MAX_BLOCK_X:
	case GPU_DEVICE_MAX_BLOCK_Y:
	case GPU_DEVICE_MAX_BLOCK_Z:
		return chip->max_block[key - GPU_DEVICE_MAX_BLOCK_X];
	case GPU_DEVICE_MAX_GRID_X:
	case GPU_DEVICE_MAX_GRID_Y:
	case GPU_DEVICE_MAX_GRID_Z:
		return chip->max_grid[key - GPU_DEVICE_MAX_GRID_X];
	case GPU_DEVICE_MAX_BLOCKS_PER_CLUSTER:
		return device_max_cluster_blocks(device);
	case GPU_DEVICE_RESERVED_SHARED_BYTES_PER_BLOCK:
		return chip->reserved_shared_bytes;
	case GPU_DEVICE_POOL_BYTES:
		return (int64_t)pool_usage(device).held_bytes;
	case GPU_DEVICE_POOL_USED_BYTES:
		return (int64_t)pool_usage(device).used_bytes;
	case GPU_DEVICE_GPC_COUNT:
	case GPU_DEVICE_COPY_ENGINE_COUNT:
		return unit_count(device, key);
	case GPU_DEVICE_TPC_COUNT:
		return divide_up(caps->sm_count, chip->sms_per_tpc);
	case GPU_DEVICE_CORES_PER_SM:
		return chip->cores_per_sm;
	case GPU_DEVICE_FP64_CORES_PER_SM:
		return chip->fp64_cores_per_sm;
	case GPU_DEVICE_SM_CLOCK_KHZ:
		return device->speeds->sm_clock_khz;
	case GPU_DEVICE_MEMORY_CLOCK_KHZ:
		return device->speeds->memory_clock_khz;
	case GPU_DEVICE_MEMORY_BUS_BITS:
		return device->speeds->memory_bus_bits;
	case GPU_DEVICE_HAS_COOPERATIVE_LAUNCH:
		return chip->has_cooperative_launch;
	case GPU_DEVICE_MAX_TEXTURES:
		return TEXTURE_SLOTS - 1;
	case GPU_DEVICE_MAX_ARRAY_WIDTH:
		return chip->texture_limits.width;
	case GPU_DEVICE_MAX_ARRAY_HEIGHT:
		return chip->texture_limits.height;
	case GPU_DEVICE_MAX_ARRAY_SIDE:
		return chip->texture_limits.side;
	case GPU_DEVICE_MAX_ARRAY_SIDE_3D:
		return chip->texture_limits.side_3d;
	case GPU_DEVICE_MAX_ARRAY_LAYERS:
		return chip->texture_limits.layers;
	case GPU_DEVICE_MAX_LINEAR_TEXELS:
		return chip->texture_limits.linear_texels;
	case GPU_DEVICE_MAX_PITCHED_HEIGHT:
		return chip->texture_limits.pitched_height;
	case GPU_DEVICE_MAX_TEXTURE_PITCH_BYTES:
		return chip->texture_limits.pitch_bytes;
	case GPU_DEVICE_HAS_TENSOR_MAPS:
		return device_has_tensor_maps(device);
	case GPU_DEVICE_HAS_FAST_PATHS:
		return !device->context.is_careful;
	case GPU_DEVICE_TENSOR_CORES_PER_SM:
		return chip->tensor_cores_per_sm;
	case GPU_DEVICE_RAY_TRACING_CORES_PER_SM:
		return chip->rt_cores_per_sm;
	case GPU_DEVICE_CPU_VISIBLE_BYTES:
		return (int64_t)(device_small_bar1_bytes(device) ?: caps->vram_bytes);
	default:
		break;
	}
	return fail(-EINVAL, "unknown device attribute key %d", key);
}

int gpu_device_get_attribute(struct gpu_device *device, enum gpu_device_attribute key,
			     uint64_t *value_out)
{
	int ret = device_check(device);
	int64_t value;

	if (ret)
		return ret;
	if (!value_out)
		return fail_null("value_out");
	value = attribute(device, key);
	if (value < 0)
		return (int)value;
	*value_out = value;
	return 0;
}

static const char *text(const struct gpu_device *device, enum gpu_device_text key)
{
	switch (key) {
	case GPU_DEVICE_NAME:
		return device->backend->caps.name;
	case GPU_DEVICE_CHIP:
		return device->chip->name;
	case GPU_DEVICE_BACKEND:
		return device->ops->name;
	case GPU_DEVICE_UUID:
		return device->backend->caps.uuid;
	case GPU_DEVICE_DRIVER_VERSION:
		return device->backend->caps.driver_version;
	case GPU_DEVICE_EVIDENCE:
		return chip_proof_text(device->chip);
	}
	return NULL;
}

int gpu_device_get_text(struct gpu_device *device, enum gpu_device_text key, const char **text_out)
{
	int ret = device_check(device);

	if (ret)
		return ret;
	if (!text_out)
		return fail_null("text_out");
	if (!text(device, key))
		return fail(-EINVAL, "unknown device text key %d", key);
	*text_out = text(device, key);
	return 0;
}
