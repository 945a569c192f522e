// SPDX-License-Identifier: MIT
/* Host functions in streams. */
#include <stdlib.h>

#include "cuda/driver/stream/stream.h"

struct callback {
	struct cu_host_params host;
	/* Replaces host.function for cuStreamAddCallback(), whose function gets the status. */
	void (*with_status)(struct cu_stream *stream, cu_result status, void *data);
	struct cu_stream *stream; /* as the caller named it */
	struct cu_context *context;
};

cu_result host_prepare(struct work *work, const struct cu_host_params *params)
{
	cu_result ret = require(params && params->function);

	if (!ret)
		*work = (struct work){ CU_GRAPH_NODE_TYPE_HOST, .host = *params };
	return ret;
}

static void set_in_callback(bool value)
{
	this_thread.in_callback = value;
	callback_count += value ? 1 : -1;
}

void host_call(const struct cu_host_params *host, int status)
{
	set_in_callback(true);
	if (!status)
		host->function(host->data);
	set_in_callback(false);
}

static void run_callback(void *context, int status)
{
	struct callback *callback = context;

	if (callback->with_status) {
		cu_result result = translate(callback->context, status);

		set_in_callback(true);
		callback->with_status(callback->stream, result, callback->host.data);
		set_in_callback(false);
	} else {
		host_call(&callback->host, status);
	}
	free(callback);
}

cu_result stream_queue_callback(struct cu_stream *stream,
				void (*function)(void *context, int status), void *context)
{
	cu_result ret = stream_lock(stream);
	int error;

	if (ret)
		return ret;
	error = gpu_stream_callback(stream->gpu, function, context);
	stream_unlock(stream);
	return translate(stream->handle.context, error);
}

static cu_result queue_callback(struct cu_stream *stream, const struct callback *params)
{
	struct callback *callback = malloc(sizeof(*callback));
	cu_result ret;

	if (!callback)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*callback = *params;
	callback->context = stream->handle.context;
	ret = stream_queue_callback(stream, run_callback, callback);
	if (ret)
		free(callback);
	return ret;
}

cu_result cuLaunchHostFunc(struct cu_stream *stream, void (*function)(void *data), void *data)
{
	struct callback callback = { { function, data } };
	struct work work;
	cu_result ret = stream_find(&stream) ?: host_prepare(&work, &callback.host);

	if (ret)
		return ret;
	return stream_is_capturing(stream) ? capture_ops.add(stream, &work) :
					     queue_callback(stream, &callback);
}

cu_result cuStreamAddCallback(struct cu_stream *stream,
			      void (*function)(struct cu_stream *stream, cu_result status,
					       void *data),
			      void *data, unsigned int flags)
{
	struct callback callback = { { NULL, data }, function, stream };
	cu_result ret = stream_find(&stream) ?: require(function && !flags);

	return ret ?: queue_callback(stream, &callback);
}
