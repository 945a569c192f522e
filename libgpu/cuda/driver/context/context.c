// SPDX-License-Identifier: MIT
/* The lives of contexts, and each thread's stack of them. */
#include <sched.h>
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"
#include "cuda/driver/memory/memory.h"
#include "cuda/driver/stream/stream.h"

__thread struct thread this_thread;

static struct list open_contexts = { &open_contexts, &open_contexts };
static pthread_key_t exit_key;

static void end_thread(void *unused)
{
	free(this_thread.pushed);
	this_thread.pushed = NULL;
	this_thread.pushed_count = 0;
	if (!device_count)
		return;
	pthread_mutex_lock(&driver_lock);
	for (struct list *link = open_contexts.next; link != &open_contexts; link = link->next)
		streams_end_thread(container_of(link, struct cu_context, link));
	pthread_mutex_unlock(&driver_lock);
}

static void create_exit_key(void)
{
	pthread_key_create(&exit_key, end_thread);
}

void thread_watch_exit(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_exit_key);
	pthread_setspecific(exit_key, &this_thread);
}

static struct cu_context *new_context(struct device *device)
{
	struct cu_context *context = handle_new(HANDLE_CONTEXT, sizeof(*context), NULL);

	if (!context)
		return NULL;
	context->device = device;
	pthread_mutex_init(&context->streams_lock, NULL);
	list_init(&context->handles);
	list_init(&context->allocations);
	list_init(&context->blocking_streams);
	list_init(&context->orphans);
	return context;
}

static void destroy_handle(struct handle *handle)
{
	/* A function goes with its module, which is older. */
	if (handle->kind == HANDLE_STREAM)
		stream_destroy((struct cu_stream *)handle);
	else if (handle->kind == HANDLE_EVENT)
		event_destroy((struct cu_event *)handle);
	else if (handle->kind == HANDLE_MODULE)
		module_destroy((struct cu_module *)handle);
	else
		exec_destroy((struct cu_graph_exec *)handle);
}

/* This and context_open() need driver_lock. */
static void context_close(struct cu_context *context)
{
	if (!context->gpu)
		return;
	context_wait(context);
	for (struct handle *handle; (handle = handle_first(context));)
		destroy_handle(handle);
	while (context->late_releases)
		sched_yield();
	orphans_release(context);
	allocations_release(context);
	gpu_device_close(context->gpu);
	list_remove(&context->link);
	context->gpu = NULL;
	context->fault = CUDA_SUCCESS;
	context->cache_config = CU_FUNC_CACHE_PREFER_NONE;
}

static cu_result context_open(struct cu_context *context)
{
	cu_result ret = require_memory(context);

	if (ret || context->gpu)
		return ret;
	ret = device_open(context->device, &context->gpu);
	if (ret)
		return ret;
	context->handle.id = new_id();
	list_append(&open_contexts, &context->link);
	ret = stream_create_legacy(context);
	if (ret)
		context_close(context);
	return ret;
}

cu_result context_find(struct cu_context **context)
{
	cu_result ret = driver_check();

	if (ret || !*context)
		return ret ?: context_current(context);
	if ((*context)->handle.kind == HANDLE_NONE)
		return CUDA_ERROR_CONTEXT_IS_DESTROYED;
	return handle_is(*context, HANDLE_CONTEXT) ? context_check_alive(*context) :
						     CUDA_ERROR_INVALID_CONTEXT;
}

cu_result context_of_device(int ordinal, struct cu_context **context_out)
{
	cu_result ret = device_check(ordinal);
	struct device *device;

	if (ret)
		return ret;
	device = &devices[ordinal];
	if (!context_current(context_out) && (*context_out)->device == device)
		return CUDA_SUCCESS;
	pthread_mutex_lock(&driver_lock);
	device->hidden = device->hidden ?: new_context(device);
	*context_out = device->hidden;
	ret = context_open(device->hidden);
	pthread_mutex_unlock(&driver_lock);
	return ret;
}

cu_result context_wait(struct cu_context *context)
{
	return translate(context, gpu_device_wait(context->gpu, GPU_WAIT_FOREVER));
}

cu_result cuCtxSynchronize_v2(struct cu_context *context)
{
	return context_find(&context) ?: captures_forbid_context(context) ?: context_wait(context);
}

cu_result cuCtxSynchronize(void)
{
	return cuCtxSynchronize_v2(NULL);
}

/* Flags */

static cu_result check_flags(unsigned int flags)
{
	unsigned int schedule = flags & CU_CTX_SCHED_MASK;

	if ((flags & ~CU_CTX_FLAGS_MASK) || (schedule & (schedule - 1)))
		return CUDA_ERROR_INVALID_VALUE;
	if (flags & (CU_CTX_COREDUMP_ENABLE | CU_CTX_USER_COREDUMP_ENABLE))
		return unsupported("a context with core dumps");
	return CUDA_SUCCESS;
}

cu_result cuCtxSetFlags(unsigned int flags)
{
	struct cu_context *context;
	cu_result ret = context_current(&context) ?: check_flags(flags);

	if (!ret)
		context->flags = flags;
	return ret;
}

/* Primary contexts */

static cu_result find_primary(int ordinal, struct cu_context **context_out)
{
	cu_result ret = device_check(ordinal);

	if (ret)
		return ret;
	pthread_mutex_lock(&driver_lock);
	devices[ordinal].primary = devices[ordinal].primary ?: new_context(&devices[ordinal]);
	*context_out = devices[ordinal].primary;
	pthread_mutex_unlock(&driver_lock);
	return require_memory(*context_out);
}

cu_result cuDevicePrimaryCtxRetain(struct cu_context **context_out, int ordinal)
{
	struct cu_context *context;
	cu_result ret = find_primary(ordinal, &context) ?: require(context_out);

	if (ret)
		return ret;
	pthread_mutex_lock(&driver_lock);
	ret = context_open(context);
	if (!ret) {
		context->device->primary_users++;
		*context_out = context;
	}
	pthread_mutex_unlock(&driver_lock);
	return ret;
}

cu_result cuDevicePrimaryCtxRelease_v2(int ordinal)
{
	struct cu_context *context;
	cu_result ret = find_primary(ordinal, &context);

	if (ret)
		return ret;
	pthread_mutex_lock(&driver_lock);
	if (!context->device->primary_users)
		ret = refuse(INVALID_CONTEXT, "the primary context is not retained");
	else if (!--context->device->primary_users)
		context_close(context);
	pthread_mutex_unlock(&driver_lock);
	return ret;
}

cu_result cuDevicePrimaryCtxReset_v2(int ordinal)
{
	struct cu_context *context;
	cu_result ret = find_primary(ordinal, &context);

	if (ret)
		return ret;
	pthread_mutex_lock(&driver_lock);
	context_close(context);
	context->flags = 0;
	pthread_mutex_unlock(&driver_lock);
	return CUDA_SUCCESS;
}

cu_result cuDevicePrimaryCtxSetFlags_v2(int ordinal, unsigned int flags)
{
	struct cu_context *context;
	cu_result ret = find_primary(ordinal, &context) ?: check_flags(flags);

	ret = ret ?: require(!(flags & CU_CTX_MAP_HOST));
	if (!ret)
		context->flags = flags;
	return ret;
}

cu_result cuDevicePrimaryCtxGetState(int ordinal, unsigned int *flags_out, int *active_out)
{
	struct cu_context *context;
	cu_result ret = find_primary(ordinal, &context) ?: require(flags_out && active_out);

	if (ret)
		return ret;
	pthread_mutex_lock(&driver_lock);
	*flags_out = context->flags;
	*active_out = !!context->gpu;
	pthread_mutex_unlock(&driver_lock);
	return CUDA_SUCCESS;
}

/* The stack */

cu_result cuCtxPushCurrent_v2(struct cu_context *context)
{
	struct thread *thread = &this_thread;
	cu_result ret = handle_require(context, HANDLE_CONTEXT);
	struct cu_context **pushed;

	if (ret)
		return ret;
	if (thread->current) {
		pushed = reallocarray(thread->pushed, thread->pushed_count + 1, sizeof(*pushed));
		if (!pushed)
			return CUDA_ERROR_OUT_OF_MEMORY;
		thread_watch_exit();
		pushed[thread->pushed_count++] = thread->current;
		thread->pushed = pushed;
	}
	thread->current = context;
	return CUDA_SUCCESS;
}

cu_result cuCtxPopCurrent_v2(struct cu_context **context_out)
{
	struct thread *thread = &this_thread;
	cu_result ret = driver_check();

	if (ret || !thread->current)
		return ret ?: CUDA_ERROR_INVALID_CONTEXT;
	if (context_out)
		*context_out = thread->current;
	thread->current = thread->pushed_count ? thread->pushed[--thread->pushed_count] : NULL;
	return CUDA_SUCCESS;
}

cu_result cuCtxSetCurrent(struct cu_context *context)
{
	cu_result ret = driver_check();

	if (ret || !context)
		return ret ?: this_thread.current ? cuCtxPopCurrent_v2(NULL) : CUDA_SUCCESS;
	if (!handle_is(context, HANDLE_CONTEXT))
		return CUDA_ERROR_INVALID_CONTEXT;
	this_thread.current = context;
	return CUDA_SUCCESS;
}

cu_result cuCtxGetCurrent(struct cu_context **context_out)
{
	cu_result ret = driver_check() ?: require(context_out);

	if (!ret)
		*context_out = this_thread.current;
	return ret;
}

/* Created contexts */

static void context_destroy(struct cu_context *context)
{
	context_close(context);
	handle_free(&context->handle);
}

cu_result cuCtxCreate_v4(struct cu_context **context_out, struct cu_context_params *params,
			 unsigned int flags, int ordinal)
{
	cu_result ret = device_check(ordinal) ?: require(context_out) ?: check_flags(flags);
	struct cu_context *context;

	if (ret)
		return ret;
	if (params && ((params->affinities && params->affinity_count) || params->graphics))
		return unsupported("a context with an affinity, or shared with graphics,");
	context = new_context(&devices[ordinal]);
	if (!context)
		return CUDA_ERROR_OUT_OF_MEMORY;
	context->flags = flags;

	pthread_mutex_lock(&driver_lock);
	ret = context_open(context) ?: cuCtxPushCurrent_v2(context);
	if (ret)
		context_destroy(context);
	else
		*context_out = context;
	pthread_mutex_unlock(&driver_lock);
	return ret;
}

cu_result cuCtxDestroy_v2(struct cu_context *context)
{
	cu_result ret = driver_check() ?: require(context);

	if (ret)
		return ret;
	pthread_mutex_lock(&driver_lock);
	if (!handle_is(context, HANDLE_CONTEXT) || context == context->device->primary) {
		ret = CUDA_ERROR_INVALID_CONTEXT;
	} else {
		if (context == this_thread.current)
			cuCtxPopCurrent_v2(NULL);
		context_destroy(context);
	}
	pthread_mutex_unlock(&driver_lock);
	return ret;
}
