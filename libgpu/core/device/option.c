// SPDX-License-Identifier: MIT
/* The settings of a device. */
#include <inttypes.h>
#include <sched.h>

#include "core/device/device.h"

#define DEFAULT_COPY_THREADS 8

static const struct option {
	const char *name;
	uint64_t initial, min, max;
} known_options[DEVICE_OPTIONS] = {
	[GPU_OPTION_STACK_BYTES] = { "the stack size", 1 * KIB, 0, 512 * KIB },
	[GPU_OPTION_PRINT_BYTES] = { "the print buffer's size", 1 * MIB, 4 * KIB, 1 * GIB },
	[GPU_OPTION_HEAP_BYTES] = { "the heap's size", 8 * MIB, 64 * KIB, 64 * GIB },
	[GPU_OPTION_COPY_THREADS] = { "the number of copy threads", DEFAULT_COPY_THREADS, 1, 64 },
	[GPU_OPTION_POOL_KEEP_BYTES] = { "the memory to keep", 256 * MIB, 0, UINT64_MAX },
	[GPU_OPTION_STALL_TIMEOUT_NS] = { "the stall timeout", GPU_WAIT_FOREVER, 0, UINT64_MAX },
};

void options_init(struct device_options *options)
{
	cpu_set_t cpus;

	pthread_mutex_init(&options->lock, NULL);
	for (size_t key = 0; key < DEVICE_OPTIONS; key++)
		atomic_init(&options->values[key], known_options[key].initial);
	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		atomic_store(&options->values[GPU_OPTION_COPY_THREADS],
			     min_u64(CPU_COUNT(&cpus), DEFAULT_COPY_THREADS));
}

void options_fini(struct device_options *options)
{
	pthread_mutex_destroy(&options->lock);
}

void option_set_fixed(struct gpu_device *device, enum gpu_device_option key, bool is_fixed)
{
	pthread_mutex_lock(&device->options.lock);
	device->options.is_fixed[key] = is_fixed;
	pthread_mutex_unlock(&device->options.lock);
}

static int check_option(const struct gpu_device *device, enum gpu_device_option key)
{
	int ret = device_check(device);

	if (!ret && ((size_t)key >= DEVICE_OPTIONS || !known_options[key].name))
		return fail(-EINVAL, "unknown device option key %d", key);
	return ret;
}

int gpu_device_set_option(struct gpu_device *device, enum gpu_device_option key, uint64_t value)
{
	const struct option *option;
	int ret = check_option(device, key);

	if (ret)
		return ret;
	option = &known_options[key];
	if (value < option->min || value > option->max)
		return fail(-ERANGE, "%s must be from %" PRIu64 " to %" PRIu64 ", not %" PRIu64,
			    option->name, option->min, option->max, value);

	pthread_mutex_lock(&device->options.lock);
	if (device->options.is_fixed[key] && value != option_value(device, key))
		ret = fail(-EBUSY, "%s is in use: set it before launching a kernel that needs it",
			   option->name);
	else
		atomic_store(&device->options.values[key], value);
	pthread_mutex_unlock(&device->options.lock);
	return ret;
}

int gpu_device_get_option(struct gpu_device *device, enum gpu_device_option key,
			  uint64_t *value_out)
{
	int ret = check_option(device, key);

	if (ret)
		return ret;
	if (!value_out)
		return fail_null("value_out");
	*value_out = option_value(device, key);
	return 0;
}
