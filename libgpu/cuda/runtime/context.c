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
/* The context that was current at the thread's last call. */
static _Thread_local struct cu_context *bound_context;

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

cu_result check_context(void)
{
	unsigned int flags;

	return cuCtxGetFlags(&flags);
}

/* A context that is dead and still has a device is a primary one that was reset or released. */
static bool is_primary(const struct cu_context *current, int device)
{
	struct cu_context *primary;
	unsigned int flags;
	int is_live;

	if (primaries[device])
		return primaries[device] == current;
	if (check_context())
		return true;
	/* Only retaining gives the handle, and that would open a primary context that is closed. */
	if (cuDevicePrimaryCtxGetState(device, &flags, &is_live) || !is_live ||
	    cuDevicePrimaryCtxRetain(&primary, device))
		return false;
	cuDevicePrimaryCtxRelease_v2(device);
	return primary == current;
}

struct choice {
	struct cu_context *current; /* may be NULL */
	int device;
	bool is_primary; /* or else the program has created the current context */
};

static cu_result get_choice(struct choice *choice)
{
	cu_result error = cuCtxGetCurrent(&choice->current);

	choice->device = chosen_device;
	if (!error && choice->current)
		error = cuCtxGetDevice(&choice->device) ?: check_device(choice->device);
	choice->is_primary =
		!error && (!choice->current || is_primary(choice->current, choice->device));
	return error;
}

/* Also retains a primary context that the program made current, which may release it later. */
cu_result ensure_context(void)
{
	struct choice choice;
	cu_result error = get_choice(&choice);

	if (!error && choice.is_primary)
		error = primary_context(choice.device, &choice.current) ?:
				cuCtxSetCurrent(choice.current);
	if (!error)
		bound_context = choice.current;
	return error;
}

cu_result bind_context(void)
{
	struct cu_context *current;

	if (!cuCtxGetCurrent(&current) && current && current == bound_context)
		return 0;
	return ensure_context();
}

static cu_result get_device(int *device_out)
{
	struct cu_context *current;
	cu_result error = device_out ? cuCtxGetCurrent(&current) : rt_InvalidValue;

	if (error || current)
		return error ?: cuCtxGetDevice(device_out);
	*device_out = chosen_device;
	return 0;
}

static cu_result set_device(int device)
{
	struct cu_context *context;
	cu_result error = primary_context(device, &context);

	if (error)
		return error;
	chosen_device = device;
	bound_context = context;
	return cuCtxSetCurrent(context);
}

static cu_result set_valid_devices(const int *devices, int count)
{
	int all = 0;
	cu_result error = cuDeviceGetCount(&all);

	if (!error && (count < 0 || count > all || (count && !devices)))
		return rt_InvalidValue;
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
	struct choice choice;
	cu_result error = flags_out ? get_choice(&choice) : rt_InvalidValue;
	int is_live;

	if (error || !choice.is_primary)
		return error ?: cuCtxGetFlags(flags_out);
	error = cuDevicePrimaryCtxGetState(choice.device, flags_out, &is_live);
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

/* A context that the program created is its own to destroy, and the primary one is not in use. */
static cu_result reset_device(void)
{
	struct choice choice;
	cu_result error = get_choice(&choice);

	return error || !choice.is_primary ? error : cuDevicePrimaryCtxReset_v2(choice.device);
}

/* clang-format off */
UNBOUND_CALL(cudaGetDevice, (int *device_out), get_device(device_out));
UNBOUND_CALL(cudaSetDevice, (int device), set_device(device));
UNBOUND_CALL(cudaSetValidDevices, (int *devices, int count),
	     set_valid_devices(devices, count));
UNBOUND_CALL(cudaInitDevice, (int device, unsigned int device_flags, unsigned int flags),
	     init_device(device, device_flags, flags));
UNBOUND_CALL(cudaGetDeviceFlags, (unsigned int *flags_out), get_flags(flags_out));
UNBOUND_CALL(cudaSetDeviceFlags, (unsigned int flags), set_flags(flags));
UNBOUND_CALL(cudaDeviceReset, (void), reset_device());
CALL(cudaDeviceSynchronize, (void), cuCtxSynchronize());
CALL(cudaDeviceGetLimit, (size_t *value_out, unsigned int limit), cuCtxGetLimit(value_out, limit));
CALL(cudaDeviceSetLimit, (unsigned int limit, size_t value), cuCtxSetLimit(limit, value));
CALL(cudaDeviceGetCacheConfig, (unsigned int *config_out), cuCtxGetCacheConfig(config_out));
CALL(cudaDeviceSetCacheConfig, (unsigned int config), cuCtxSetCacheConfig(config));
CALL(cudaDeviceGetSharedMemConfig, (unsigned int *config_out), cuCtxGetSharedMemConfig(config_out));
CALL(cudaDeviceSetSharedMemConfig, (unsigned int config), cuCtxSetSharedMemConfig(config));
CALL(cudaDeviceGetStreamPriorityRange, (int *least_out, int *greatest_out),
     cuCtxGetStreamPriorityRange(least_out, greatest_out));
CALL(cudaCtxResetPersistingL2Cache, (void), cuCtxResetPersistingL2Cache());
CALL(cudaProfilerStart, (void), cuProfilerStart());
CALL(cudaProfilerStop, (void), cuProfilerStop());
