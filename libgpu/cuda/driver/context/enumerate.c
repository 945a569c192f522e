// SPDX-License-Identifier: MIT
/* Finds the devices, and applies CUDA_VISIBLE_DEVICES. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/context/device.h"

struct device devices[MAX_DEVICES];

static bool has_uuid(uint32_t index, const char *prefix, size_t length)
{
	struct gpu_device *gpu;
	const char *uuid;
	bool matches;

	if (translate_open(index, gpu_device_open(index, 0, &gpu)))
		return false;
	matches =
		!gpu_device_get_text(gpu, GPU_DEVICE_UUID, &uuid) && !strncmp(uuid, prefix, length);
	gpu_device_close(gpu);
	return matches;
}

/* An item is a number, or the start of a UUID. Returns @count if it names no device. */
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
		if (seen & UINT64_C(1) << index) {
			report("CUDA_VISIBLE_DEVICES names device %u twice", index);
			return CUDA_ERROR_INVALID_DEVICE;
		}
		seen |= UINT64_C(1) << index;
		devices[chosen] = (struct device){ chosen, index, { sizeof(devices->info) } };
		chosen++;
		item = item ? strchr(item, ',') : NULL;
		item += !!item;
	}
	*chosen_out = chosen;
	if (chosen)
		return CUDA_SUCCESS;
	/* An empty list, or a negative number, is the usual way to hide all devices. */
	if (!list || !*list || *list == '-')
		return refuse(NO_DEVICE, "CUDA_VISIBLE_DEVICES hides every device");
	report("CUDA_VISIBLE_DEVICES begins with \"%.*s\", which is not among the %u devices found",
	       (int)strcspn(list, ","), list, count);
	return CUDA_ERROR_NO_DEVICE;
}

cu_result devices_enumerate(int *count_out)
{
	uint32_t count;
	int error = gpu_device_count(&count);
	cu_result ret;

	if (error) {
		report("%s", gpu_last_error());
		return error == -ENOTSUP ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_ERROR_NO_DEVICE;
	}
	ret = choose_devices(min_u64(count, MAX_DEVICES), count_out);
	for (int i = 0; !ret && i < *count_out; i++) {
		pthread_mutex_init(&devices[i].lock, NULL);
		ret = translate_open(devices[i].index,
				     gpu_device_get_info(devices[i].index, &devices[i].info));
	}
	return ret;
}
