// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/context/context.h"

/* This many handles of a kind must be free before the oldest is reused. */
#define QUARANTINE_COUNT 256

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct freed {
	struct list handles;
	size_t count;
} freed[HANDLE_KINDS_END - HANDLE_CONTEXT];
static uint64_t last_id;

uint64_t new_id(void)
{
	uint64_t id;

	pthread_mutex_lock(&lock);
	id = ++last_id;
	pthread_mutex_unlock(&lock);
	return id;
}

void *handle_new(enum handle_kind kind, size_t size_bytes, struct cu_context *context)
{
	struct freed *old = &freed[kind - HANDLE_CONTEXT];
	struct handle *handle;

	pthread_mutex_lock(&lock);
	if (old->count > QUARANTINE_COUNT) {
		handle = container_of(list_pop(&old->handles), struct handle, link);
		old->count--;
	} else {
		handle = malloc(size_bytes);
	}
	if (handle) {
		memset(handle, 0, size_bytes);
		*handle = (struct handle){ kind, ++last_id, context };
		if (context)
			list_append(&context->handles, &handle->link);
	}
	pthread_mutex_unlock(&lock);
	return handle;
}

void handle_free(struct handle *handle)
{
	struct freed *old = &freed[handle->kind - HANDLE_CONTEXT];

	pthread_mutex_lock(&lock);
	if (handle->context)
		list_remove(&handle->link);
	*handle = (struct handle){ HANDLE_NONE };
	if (!old->count++)
		list_init(&old->handles);
	list_append(&old->handles, &handle->link);
	pthread_mutex_unlock(&lock);
}

struct handle *handle_first(struct cu_context *context)
{
	struct handle *handle = NULL;

	pthread_mutex_lock(&lock);
	if (!list_empty(&context->handles))
		handle = list_first(&context->handles, struct handle, link);
	pthread_mutex_unlock(&lock);
	return handle;
}
