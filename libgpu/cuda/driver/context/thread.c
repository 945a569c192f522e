// SPDX-License-Identifier: MIT
/* Each thread's stack of contexts, and what happens when the thread ends. */
#include <stdlib.h>

#include "cuda/driver/context/context.h"

__thread struct thread this_thread;
atomic_int device_count;
atomic_uint callback_count;

static pthread_key_t exit_key;

static void end_thread(void *unused)
{
	free(this_thread.pushed);
	this_thread.pushed = NULL;
	this_thread.pushed_count = 0;
	if (device_count)
		context_hooks.end_thread();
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
