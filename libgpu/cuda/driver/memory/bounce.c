// SPDX-License-Identifier: MIT
/* Pinned buffers for small downloads. A context keeps as many as have been in use at one time. */
#include "cuda/driver/memory/memory.h"

/* The start of a buffer that is not in use. */
struct bounce {
	struct bounce *next;
};

void *bounce_get(struct cu_context *context)
{
	struct context_memory *memory = context->memory;
	void *buffer;

	pthread_mutex_lock(&memory->bounce_lock);
	buffer = memory->bounces;
	if (buffer)
		memory->bounces = memory->bounces->next;
	pthread_mutex_unlock(&memory->bounce_lock);
	return buffer;
}

void *bounce_create(struct cu_context *context)
{
	void *buffer;

	if (gpu_host_alloc(context->gpu, BOUNCE_BYTES, 0, &buffer))
		return NULL;
	gpu_check_ignore_leak((uintptr_t)buffer);
	return buffer;
}

void bounce_put(struct cu_context *context, void *buffer)
{
	struct context_memory *memory = context->memory;
	struct bounce *bounce = buffer;

	pthread_mutex_lock(&memory->bounce_lock);
	bounce->next = memory->bounces;
	memory->bounces = bounce;
	pthread_mutex_unlock(&memory->bounce_lock);
}

void bounces_release(struct cu_context *context)
{
	while (context->memory->bounces)
		gpu_host_free(context->gpu, bounce_get(context));
}
