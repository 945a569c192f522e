// SPDX-License-Identifier: MIT
/* The current device, which is that of the Driver API's current context, and its settings. */
#include <pthread.h>
#include <stdatomic.h>

#include "cuda/runtime/call.h"

#define MAX_DEVICES 64
#define SCHEDULE_SPIN_AND_YIELD 3
#define SCHEDULE_BLOCKING 4

/* The runtime holds one reference to a primary context, from its first use until cudaDeviceReset(). */
static struct primary {
	pthread_mutex_t lock; /* held while that reference is taken or dropped */
	struct cu_context *_Atomic context; /* NULL while there is none */
} primaries[MAX_DEVICES] = { [0 ... MAX_DEVICES - 1] = { PTHREAD_MUTEX_INITIALIZER } };
static atomic_uint resets;

/* Used while no context is current. */
static _Thread_local int chosen_device;
/* The context that the thread last bound, and how many resets came before that. */
static _Thread_local struct binding {
	struct cu_context *context;
	unsigned int resets;
} binding;

static cu_result check_device(int device)
{
	int handle;

	return cuDeviceGet(&handle, device) ?: device < MAX_DEVICES ? 0 : rt_InvalidDevice;
}

static bool is_active(int device)
{
	unsigned int flags;
	int active;

	return !cuDevicePrimaryCtxGetState(device, &flags, &active) && active;
}

/* Needs the primary context's lock. The release fails if the program has made one too many. */
static void release_primary(int device)
{
	if (atomic_exchange(&primaries[device].context, NULL))
		cuDevicePrimaryCtxRelease_v2(device);
}

cu_result primary_context(int device, struct cu_context **context_out)
{
	cu_result error = check_device(device);

	if (error)
		return error;
	*context_out = primaries[device].context;
	if (*context_out && is_active(device))
		return 0;

	pthread_mutex_lock(&primaries[device].lock);
	/* The Driver API may have reset it, and only a new reference opens it again. */
	if (!is_active(device))
		release_primary(device);
	*context_out = primaries[device].context;
	if (!*context_out)
		error = cuDevicePrimaryCtxRetain(context_out, device);
	if (!error)
		primaries[device].context = *context_out;
	pthread_mutex_unlock(&primaries[device].lock);
	return error;
}

cu_result check_context(void)
{
	unsigned long long id;

	return cuCtxGetId(NULL, &id);
}

/* A context that is dead and still has a device is a primary one that was reset or released. */
static bool is_primary(const struct cu_context *current, int device)
{
	struct cu_context *primary = primaries[device].context;

	if (primary)
		return primary == current;
	if (check_context())
		return true;
	/* Only retaining gives the handle, and that would open a primary context that is closed. */
	if (!is_active(device) || cuDevicePrimaryCtxRetain(&primary, device))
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
	unsigned int resets_before = resets;
	struct choice choice;
	cu_result error = get_choice(&choice);

	if (!error && choice.is_primary)
		error = primary_context(choice.device, &choice.current) ?:
				cuCtxSetCurrent(choice.current);
	if (!error)
		binding = (struct binding){ choice.current, resets_before };
	return error;
}

cu_result bind_context(void)
{
	struct cu_context *current;

	if (!cuCtxGetCurrent(&current) && current && current == binding.context &&
	    resets == binding.resets)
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
	unsigned int resets_before = resets;
	struct cu_context *context;
	cu_result error = primary_context(device, &context);

	if (error)
		return error;
	chosen_device = device;
	binding = (struct binding){ context, resets_before };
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
	struct choice choice;
	cu_result error = get_choice(&choice);

	if (!error && !choice.is_primary)
		return rt_IncompatibleDriverContext;
	return error ?: set_flags_of(choice.device, flags);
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
	cu_result error = flags & RT_INIT_FLAGS_ARE_VALID ? set_flags_of(device, device_flags) : 0;
	struct cu_context *context;

	return error ?: primary_context(device, &context);
}

/* A context that the program created is its own to destroy, and the primary one is not in use. */
static cu_result reset_device(void)
{
	struct choice choice;
	cu_result error = get_choice(&choice);

	if (error || !choice.is_primary)
		return error;
	pthread_mutex_lock(&primaries[choice.device].lock);
	error = cuDevicePrimaryCtxReset_v2(choice.device);
	release_primary(choice.device);
	resets++;
	pthread_mutex_unlock(&primaries[choice.device].lock);
	return error;
}

/* clang-format off */
UNBOUND_CALL(cudaGetDevice, (int *device_out), get_device(device_out));
UNBOUND_CALL(cudaSetDevice, (int device), set_device(device));
UNBOUND_CALL(cudaSetValidDevices, (int *devices, int count),
	     set_valid_devices(devices, count));
UNBOUND_CALL(cudaInitDevice, (int device, unsigned int device_flags, unsigned int flags),
	     init_device(device, device_flags, flags));
UNBOUND_CALL(cudaGetDeviceFlags, (unsigned int *flags_out), get_flags(flags_out));
CALL(cudaSetDeviceFlags, (unsigned int flags), set_flags(flags));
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
UNBOUND_CALL(cudaProfilerStop, (void), check_context() ? 0 : cuProfilerStop());
