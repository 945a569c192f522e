// SPDX-License-Identifier: MIT
/* Starting the library, and the calls that need no device. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/driver.h"
#include "cuda/driver/entry.h"

pthread_mutex_t driver_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
atomic_int device_count;
struct device devices[MAX_DEVICES];

static cu_result init_result;

static bool has_uuid(uint32_t index, const char *prefix, size_t length)
{
	struct gpu_device *gpu;
	const char *uuid;
	bool matches;

	if (gpu_device_open(index, 0, &gpu))
		return false;
	matches =
		!gpu_device_get_text(gpu, GPU_DEVICE_UUID, &uuid) && !strncmp(uuid, prefix, length);
	gpu_device_close(gpu);
	return matches;
}

/* An item is a number, or the start of a UUID. Returns count if it names no device. */
static uint32_t read_visible_item(const char *item, uint32_t count)
{
	uint32_t index = 0;
	unsigned long number;
	char *end;

	if (!strncmp(item, "GPU-", strlen("GPU-"))) {
		while (index < count && !has_uuid(index, item, strcspn(item, ",")))
			index++;
		return index;
	}
	number = strtoul(item, &end, 10);
	return end == item ? count : min_u64(number, count);
}

/* As in CUDA, the list ends at an item that names no device, and a repeated device is an error. */
static cu_result choose_devices(uint32_t count, int *chosen_out)
{
	const char *list = secure_getenv("CUDA_VISIBLE_DEVICES"), *item = list;
	uint64_t seen = 0;
	int chosen = 0;

	while (!list || item) {
		uint32_t index = list ? read_visible_item(item, count) : (uint32_t)chosen;

		if (index == count)
			break;
		if (seen & UINT64_C(1) << index)
			return refuse(INVALID_DEVICE, "CUDA_VISIBLE_DEVICES repeats a device");
		seen |= UINT64_C(1) << index;
		devices[chosen] = (struct device){ chosen, index, { sizeof(devices->info) } };
		chosen++;
		item = item ? strchr(item, ',') : NULL;
		item += !!item;
	}
	*chosen_out = chosen;
	return chosen ? CUDA_SUCCESS : refuse(NO_DEVICE, "CUDA_VISIBLE_DEVICES names no device");
}

static void forget_devices(void)
{
	atomic_store(&device_count, 0);
	init_result = CUDA_ERROR_NOT_INITIALIZED;
}

static void init(void)
{
	uint32_t count;
	int ret = gpu_device_count(&count), chosen = 0;

	if (ret) {
		report("%s", gpu_last_error());
		init_result =
			ret == -ENOTSUP ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_ERROR_NO_DEVICE;
		return;
	}
	init_result = choose_devices(min_u64(count, MAX_DEVICES), &chosen);
	for (int i = 0; i < chosen && !init_result; i++)
		init_result =
			translate(NULL, gpu_device_get_info(devices[i].index, &devices[i].info));
	if (init_result)
		return;
	pthread_atfork(NULL, NULL, forget_devices);
	atomic_store(&device_count, chosen);
}

cu_result cuInit(unsigned int flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (flags)
		return CUDA_ERROR_INVALID_VALUE;
	pthread_once(&once, init);
	return init_result;
}

cu_result cuDriverGetVersion(int *version_out)
{
	if (version_out)
		*version_out = CU_API_VERSION;
	return require(version_out);
}

cu_result cuGetProcAddress_v2(const char *name, void **function_out, int version, uint64_t flags,
			      unsigned int *status_out)
{
	bool is_known;

	if (!name || !function_out || version > CU_API_VERSION ||
	    flags > (CU_GET_PROC_ADDRESS_LEGACY_STREAM |
		     CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
		return CUDA_ERROR_INVALID_VALUE;
	*function_out = entry_find(
		name, version, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &is_known);
	if (status_out && *function_out)
		*status_out = CU_GET_PROC_ADDRESS_SUCCESS;
	else if (status_out)
		*status_out = is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT :
					 CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
	return CUDA_SUCCESS;
}

/* These two only tell a profiler that is attached, and none can be. */
cu_result cuProfilerStart(void)
{
	struct cu_context *context;

	return context_current(&context);
}

cu_result cuProfilerStop(void)
{
	return cuProfilerStart();
}
