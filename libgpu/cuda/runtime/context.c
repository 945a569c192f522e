// SPDX-License-Identifier: MIT
/* The current device, which is that of the Driver API's current context, and its settings. */
#include <stdatomic.h>

#include "cuda/runtime/call.h"

#define MAX_DEVICES 64
#define SCHEDULE_SPIN_AND_YIELD 3
#define SCHEDULE_BLOCKING 4

/* Never released. A reset keeps the handle. */
static struct cu_context *_Atomic primaries[MAX_DEVICES];
/* Used while no context is current. */
static _Thread_local int chosen_device;

static cu_result check_device(int device)
{
	int handle;

	return cuDeviceGet(&handle, device) ?: device < MAX_DEVICES ? 0 : rt_InvalidDevice;
}

cu_result primary_context(int device, struct cu_context **context_out)
{
	unsigned int flags;
	int is_live;
	cu_result error =
		check_device(device) ?: cuDevicePrimaryCtxGetState(device, &flags, &is_live);

	if (error)
		return error;
	*context_out = primaries[device];
	if (*context_out && is_live)
		return 0;
	error = cuDevicePrimaryCtxRetain(context_out, device);
	if (!error)
		primaries[device] = *context_out;
	return error;
}

/* Whether the context is NULL or a known primary one, even one that has been reset. */
static bool is_primary(const struct cu_context *context, int *device_out)
{
	*device_out = chosen_device;
	for (int device = 0; context && device < MAX_DEVICES; device++) {
		if (primaries[device] == context) {
			*device_out = device;
			return true;
		}
	}
	return !context;
}

cu_result check_context(void)
{
	unsigned int flags;

	return cuCtxGetFlags(&flags);
}

cu_result ensure_context(void)
{
	struct cu_context *current, *primary;
	cu_result error = cuCtxGetCurrent(&current);
	int device;

	/* If the current context is live, the error came from an argument. */
	if (error || !check_context())
		return error;
	is_primary(current, &device);
	error = primary_context(device, &primary);
	return error || current ? error : cuCtxSetCurrent(primary);
}

static cu_result get_device(int *device_out)
{
	struct cu_context *context;
	cu_result error = device_out ? cuCtxGetCurrent(&context) : rt_InvalidValue;

	return error || is_primary(context, device_out) ? error : cuCtxGetDevice(device_out);
}

static cu_result set_device(int device)
{
	struct cu_context *context;
	cu_result error = primary_context(device, &context);

	if (error)
		return error;
	chosen_device = device;
	return cuCtxSetCurrent(context);
}

static cu_result set_valid_devices(const int *devices, int count)
{
	cu_result error = count < 0 || (count && !devices) ? rt_InvalidValue : 0;

	for (int i = 0; i < count && !error; i++)
		error = check_device(devices[i]);
	if (!error)
		chosen_device = count ? devices[0] : 0;
	return error;
}

static cu_result set_flags_of(int device, unsigned int flags)
{
	unsigned int schedule = flags & CU_CTX_SCHED_MASK;

	if (flags > CU_CTX_FLAGS_MASK || schedule == SCHEDULE_SPIN_AND_YIELD ||
	    schedule > SCHEDULE_BLOCKING)
		return rt_InvalidValue;
	return cuDevicePrimaryCtxSetFlags_v2(device, flags & ~CU_CTX_MAP_HOST);
}

static cu_result set_flags(unsigned int flags)
{
	int device;

	return get_device(&device) ?: set_flags_of(device, flags);
}

static cu_result get_flags(unsigned int *flags_out)
{
	struct cu_context *context;
	cu_result error = flags_out ? cuCtxGetCurrent(&context) : rt_InvalidValue;
	int device, is_live;

	if (error)
		return error;
	if (is_primary(context, &device))
		error = cuDevicePrimaryCtxGetState(device, flags_out, &is_live);
	else
		error = cuCtxGetFlags(flags_out);
	if (!error)
		*flags_out |= CU_CTX_MAP_HOST;
	return error;
}

static cu_result init_device(int device, unsigned int device_flags, unsigned int flags)
{
	cu_result error = flags & ~RT_INIT_FLAGS_ARE_VALID ? rt_InvalidValue : 0;
	struct cu_context *context;

	if (!error && flags)
		error = set_flags_of(device, device_flags);
	return error ?: primary_context(device, &context);
}

static cu_result reset_device(void)
{
	int device;

	return get_device(&device) ?: cuDevicePrimaryCtxReset_v2(device);
}

/* clang-format off */
CALL(cudaGetDevice, (int *device_out), get_device(device_out));
CALL(cudaSetDevice, (int device), set_device(device));
CALL(cudaSetValidDevices, (int *devices, int count), set_valid_devices(devices, count));
CALL(cudaInitDevice, (int device, unsigned int device_flags, unsigned int flags),
     init_device(device, device_flags, flags));
CALL(cudaGetDeviceFlags, (unsigned int *flags_out), get_flags(flags_out));
CALL(cudaSetDeviceFlags, (unsigned int flags), set_flags(flags));
CALL(cudaDeviceReset, (void), reset_device());
CALL(cudaDeviceSynchronize, (void), cuCtxSynchronize());
CALL(cudaDeviceGetLimit, (size_t *value_out, unsigned int limit), cuCtxGetLimit(value_out, limit));
CALL(cudaDeviceSetLimit, (unsigned int limit, size_t value), cuCtxSetLimit(limit, value));
CALL(cudaDeviceGetCacheConfig, (unsigned int *config_out), cuCtxGetCacheConfig(config_out));
CALL(cudaDeviceSetCacheConfig, (unsigned int config), cuCtxSetCacheConfig(config));
CALL(cudaDeviceGetSharedMemConfig, (unsigned int *config_out), cuCtxGetSharedMemConfig(config_out));
CALL(cudaDeviceSetSharedMemConfig, (unsigned int config), cuCtxSetSharedMemConfig(config));
CALL(cudaDeviceGetStreamPriorityRange, (int *least_out, int *greatest_out),
     cuCtxGetStreamPriorityRange(least_out, greatest_out));
CALL(cudaProfilerStart, (void), cuProfilerStart());
CALL(cudaProfilerStop, (void), cuProfilerStop());
