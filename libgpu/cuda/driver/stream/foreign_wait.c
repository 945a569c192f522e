// SPDX-License-Identifier: MIT
/*
 * A stream's wait for another context's event. Contexts share no semaphores, so a callback after
 * the event releases a callback that holds the stream.
 */
#include <semaphore.h>
#include <stdlib.h>

#include "cuda/driver/stream/stream.h"

struct relay {
	sem_t reached;
	atomic_uint references; /* one for each callback */
};

static void relay_put(struct relay *relay)
{
	if (--relay->references)
		return;
	sem_destroy(&relay->reached);
	free(relay);
}

/* Also after a fault, which must not hold the other context for ever. */
static void post(void *context, int status)
{
	struct relay *relay = context;

	sem_post(&relay->reached);
	relay_put(relay);
}

static void await_post(void *context, int status)
{
	struct relay *relay = context;

	while (!status && sem_wait(&relay->reached))
		continue;
	relay_put(relay);
}

static cu_result queue_post(struct cu_event *event, struct relay *relay)
{
	struct gpu_stream *side = NULL;
	int error = gpu_stream_create(event->handle.context->gpu, NULL, &side);

	error = error ?: gpu_stream_wait_event(side, event->gpu);
	error = error ?: gpu_stream_callback(side, post, relay);
	gpu_stream_destroy(side);
	if (error)
		relay->references--;
	return translate(event->handle.context, error);
}

cu_result stream_wait_foreign_event(struct cu_stream *stream, struct cu_event *event)
{
	cu_result ret = translate(event->handle.context, gpu_event_wait(event->gpu, 0));
	struct relay *relay;

	if (ret != CUDA_ERROR_NOT_READY)
		return ret;
	relay = malloc(sizeof(*relay));
	if (!relay)
		return CUDA_ERROR_OUT_OF_MEMORY;
	sem_init(&relay->reached, 0, 0);
	relay->references = 2;
	ret = queue_post(event, relay) ?: stream_queue_callback(stream, await_post, relay);
	if (ret)
		relay_put(relay);
	return ret;
}
