// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/module/function.h"
#include "cuda/driver/memory/memory.h"

#define PCI_VENDOR_NVIDIA 0x10de

/* clang-format off */
#define FACT(name, key) \
	[CU_DEVICE_ATTRIBUTE_##name] = { GPU_DEVICE_##key }
#define FIXED(name, number) \
	[CU_DEVICE_ATTRIBUTE_##name] = { 0, number }
/* clang-format on */

static const struct {
	enum gpu_device_attribute key;
	int value; /* if there is no key */
} attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
	FACT(MAX_THREADS_PER_BLOCK, MAX_THREADS_PER_BLOCK),
	FACT(MAX_BLOCK_DIM_X, MAX_BLOCK_X),
	FACT(MAX_BLOCK_DIM_Y, MAX_BLOCK_Y),
	FACT(MAX_BLOCK_DIM_Z, MAX_BLOCK_Z),
	FACT(MAX_GRID_DIM_X, MAX_GRID_X),
	FACT(MAX_GRID_DIM_Y, MAX_GRID_Y),
	FACT(MAX_GRID_DIM_Z, MAX_GRID_Z),
	FACT(WARP_SIZE, WARP_THREADS),
	FACT(MAX_REGISTERS_PER_BLOCK, REGISTERS_PER_SM),
	FACT(MULTIPROCESSOR_COUNT, SM_COUNT),
	FACT(L2_CACHE_SIZE, L2_CACHE_BYTES),
	FACT(MAX_THREADS_PER_MULTIPROCESSOR, MAX_THREADS_PER_SM),
	FACT(COMPUTE_CAPABILITY_MAJOR, COMPUTE_MAJOR),
	FACT(COMPUTE_CAPABILITY_MINOR, COMPUTE_MINOR),
	FACT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, SHARED_BYTES_PER_SM),
	FACT(MAX_REGISTERS_PER_MULTIPROCESSOR, REGISTERS_PER_SM),
	FACT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MAX_SHARED_BYTES_PER_BLOCK),
	FACT(MAX_BLOCKS_PER_MULTIPROCESSOR, MAX_BLOCKS_PER_SM),
	FACT(RESERVED_SHARED_MEMORY_PER_BLOCK, RESERVED_SHARED_BYTES_PER_BLOCK),
	FIXED(MAX_SHARED_MEMORY_PER_BLOCK, DEFAULT_SHARED_BYTES),
	FIXED(TOTAL_CONSTANT_MEMORY, 64 * 1024),
	FIXED(MAX_PITCH, INT_MAX),
	/* Programs align their own buffers by these three. */
	FIXED(TEXTURE_ALIGNMENT, PITCH_ALIGN),
	FIXED(SURFACE_ALIGNMENT, PITCH_ALIGN),
	FIXED(TEXTURE_PITCH_ALIGNMENT, 32),
	FIXED(GPU_OVERLAP, 1),
	FIXED(CAN_MAP_HOST_MEMORY, 1),
	FIXED(CONCURRENT_KERNELS, 1),
	FIXED(ASYNC_ENGINE_COUNT, 2),
	FIXED(UNIFIED_ADDRESSING, 1),
	FIXED(GLOBAL_L1_CACHE_SUPPORTED, 1),
	FIXED(LOCAL_L1_CACHE_SUPPORTED, 1),
	FIXED(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2),
	FIXED(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1),
	FIXED(COOPERATIVE_LAUNCH, 1),
	FIXED(HOST_REGISTER_SUPPORTED, 1),
	FIXED(MEMORY_POOLS_SUPPORTED, 1),
	FIXED(CLUSTER_LAUNCH, 1),
	FIXED(MEM_SYNC_DOMAIN_COUNT, 1),
	FIXED(TENSOR_MAP_ACCESS_SUPPORTED, 1),
	FIXED(NUMA_ID, -1),
	FIXED(HOST_NUMA_ID, -1),
};

/* Top clocks, which the kernel drivers' open interfaces do not give. The first row is the default. */
static const struct board {
	uint32_t pci_device_id;
	int clock_khz, memory_clock_khz, bus_bits;
} boards[] = {
	{ 0x2330, 1980000, 2619000, 5120 }, /* H100 SXM */
	{ 0x2335, 1980000, 3201000, 6016 }, /* H200 SXM */
};

cu_result device_check(int ordinal)
{
	cu_result ret = driver_check();

	if (!ret && (ordinal < 0 || ordinal >= device_count))
		return CUDA_ERROR_INVALID_DEVICE;
	return ret;
}

static int copy_text(struct gpu_device *gpu, enum gpu_device_text key, char to[TEXT_BYTES])
{
	const char *text;
	int ret = gpu_device_get_text(gpu, key, &text);

	if (!ret)
		snprintf(to, TEXT_BYTES, "%s", text);
	return ret;
}

static int read_facts(struct device *device)
{
	int ret = device->spare ? 0 : gpu_device_open(device->index, 0, &device->spare);

	for (int key = 1; key < DEVICE_FACTS && !ret; key++) {
		if (key != GPU_DEVICE_FREE_MEMORY_BYTES)
			ret = gpu_device_get_attribute(device->spare, key, &device->facts[key]);
	}
	ret = ret ?: copy_text(device->spare, GPU_DEVICE_NAME, device->name);
	ret = ret ?: copy_text(device->spare, GPU_DEVICE_UUID, device->uuid);
	atomic_store(&device->is_described, !ret);
	return ret;
}

cu_result device_describe(int ordinal)
{
	cu_result ret = device_check(ordinal);

	if (ret || atomic_load(&devices[ordinal].is_described))
		return ret;
	pthread_mutex_lock(&driver_lock);
	if (!devices[ordinal].is_described)
		ret = translate(NULL, read_facts(&devices[ordinal]));
	pthread_mutex_unlock(&driver_lock);
	return ret;
}

cu_result device_open(struct device *device, struct gpu_device **gpu_out)
{
	cu_result ret = device_describe(device->ordinal);

	if (ret || !device->spare)
		return ret ?: translate(NULL, gpu_device_open(device->index, 0, gpu_out));
	*gpu_out = device->spare;
	device->spare = NULL;
	return CUDA_SUCCESS;
}

cu_result cuDeviceGetCount(int *count_out)
{
	cu_result ret = driver_check() ?: require(count_out);

	if (!ret)
		*count_out = device_count;
	return ret;
}

cu_result cuDeviceGet(int *device_out, int ordinal)
{
	cu_result ret = device_check(ordinal) ?: require(device_out);

	if (!ret)
		*device_out = ordinal;
	return ret;
}

cu_result cuDeviceGetName(char *name_out, int size_bytes, int ordinal)
{
	cu_result ret = device_describe(ordinal) ?: require(name_out && size_bytes > 0);

	if (!ret)
		snprintf(name_out, size_bytes, "%s", devices[ordinal].name);
	return ret;
}

cu_result cuDeviceGetUuid_v2(struct cu_uuid *uuid_out, int ordinal)
{
	cu_result ret = device_describe(ordinal) ?: require(uuid_out);
	const char *text;

	if (ret)
		return ret;
	text = devices[ordinal].uuid + strlen("GPU");
	for (size_t i = 0; i < sizeof(uuid_out->bytes); i++, text += 2) {
		text += *text == '-';
		uuid_out->bytes[i] = (char)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	}
	return CUDA_SUCCESS;
}

cu_result cuDeviceTotalMem_v2(size_t *bytes_out, int ordinal)
{
	cu_result ret = device_describe(ordinal) ?: require(bytes_out);

	if (!ret)
		*bytes_out = devices[ordinal].facts[GPU_DEVICE_MEMORY_BYTES];
	return ret;
}

static int attribute_value(const struct device *device, unsigned int attribute)
{
	const struct board *board = boards;

	for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
		if (boards[i].pci_device_id == device->info.pci_device_id)
			board = &boards[i];
	}
	switch (attribute) {
	case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
		return board->clock_khz;
	case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
		return board->memory_clock_khz;
	case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
		return board->bus_bits;
	case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
		return device->info.pci_domain;
	case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
		return device->info.pci_bus;
	case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
		return device->info.pci_slot;
	case CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID:
		return device->info.pci_device_id << 16 | PCI_VENDOR_NVIDIA;
	default:
		return attributes[attribute].key ? (int)device->facts[attributes[attribute].key] :
						   attributes[attribute].value;
	}
}

cu_result cuDeviceGetAttribute(int *value_out, unsigned int attribute, int ordinal)
{
	cu_result ret = device_describe(ordinal);

	ret = ret ?: require(value_out && attribute && attribute < CU_DEVICE_ATTRIBUTE_MAX);
	if (!ret)
		*value_out = attribute_value(&devices[ordinal], attribute);
	return ret;
}

cu_result cuDeviceComputeCapability(int *major_out, int *minor_out, int ordinal)
{
	cu_result ret = cuDeviceGetAttribute(major_out,
					     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, ordinal);

	if (ret)
		return ret;
	return cuDeviceGetAttribute(minor_out, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
				    ordinal);
}

cu_result cuDeviceGetPCIBusId(char *text_out, int size_bytes, int ordinal)
{
	cu_result ret = device_check(ordinal) ?: require(text_out && size_bytes > 0);
	const struct gpu_device_info *info;

	if (ret)
		return ret;
	info = &devices[ordinal].info;
	return require(snprintf(text_out, size_bytes, "%04X:%02X:%02X.%X", info->pci_domain,
				info->pci_bus, info->pci_slot, info->pci_function) < size_bytes);
}

cu_result cuDeviceGetByPCIBusId(int *device_out, const char *text)
{
	unsigned int domain, bus, slot, function = 0;
	cu_result ret = driver_check() ?: require(device_out && text);

	if (ret)
		return ret;
	if (sscanf(text, "%x:%x:%x.%x", &domain, &bus, &slot, &function) < 3) {
		domain = 0;
		if (sscanf(text, "%x:%x.%x", &bus, &slot, &function) < 3)
			return refuse(INVALID_VALUE, "\"%s\" is no PCI address", text);
	}
	for (int i = 0; i < device_count; i++) {
		const struct gpu_device_info *info = &devices[i].info;

		if (info->pci_domain == domain && info->pci_bus == bus && info->pci_slot == slot &&
		    info->pci_function == function)
			return cuDeviceGet(device_out, i);
	}
	return CUDA_ERROR_INVALID_DEVICE;
}

cu_result cuDeviceCanAccessPeer(int *can_out, int ordinal, int peer)
{
	cu_result ret = device_check(ordinal) ?: device_check(peer) ?: require(can_out);

	if (!ret)
		*can_out = 0;
	return ret;
}
