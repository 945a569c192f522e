// SPDX-License-Identifier: MIT
/* Capture: the work given to a stream, and to those that join it, becomes the nodes of a graph. */
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

struct capture {
	struct list link;
	uint64_t id;
	unsigned int mode;
	const struct thread *thread;
	struct cu_graph *graph;
	bool owns_graph;
	bool is_invalidated;
	struct cu_stream *origin;
	struct list streams;
};

/* Guards all captures, and what streams and events know of them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list captures = { &captures, &captures };
static atomic_uint capture_count; /* also read with no lock */

static struct capture *capture_of(struct list *link)
{
	return container_of(link, struct capture, link);
}

static struct cu_stream *stream_of(struct list *link)
{
	return container_of(link, struct cu_stream, capture_link);
}

/* Ends a call that took the lock. */
static cu_result unlock(struct capture *invalidated_by_error, cu_result error)
{
	if (error && invalidated_by_error)
		invalidated_by_error->is_invalidated = true;
	pthread_mutex_unlock(&lock);
	return error;
}

static cu_result check_sound(const struct capture *capture)
{
	return capture && !capture->is_invalidated ? CUDA_SUCCESS :
						     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

static struct capture *find_capture(uint64_t id)
{
	for (struct list *link = captures.next; link != &captures; link = link->next) {
		if (capture_of(link)->id == id)
			return capture_of(link);
	}
	return NULL;
}

static void join(struct capture *capture, struct cu_stream *stream)
{
	list_append(&capture->streams, &stream->capture_link);
	stream->capture = capture;
}

static void leave(struct cu_stream *stream)
{
	list_remove(&stream->capture_link);
	free(stream->captured.nodes);
	stream->captured = (struct node_set){ 0 };
	free(stream->edges);
	stream->edges = NULL;
	stream->capture = NULL;
}

static void end(struct capture *capture, bool keeps_graph)
{
	while (!list_empty(&capture->streams))
		leave(stream_of(capture->streams.next));
	capture->graph->is_capturing = false;
	if (capture->owns_graph && !keeps_graph)
		graph_destroy(capture->graph);
	list_remove(&capture->link);
	capture_count--;
	free(capture);
}

/* What is captured */

static cu_result capture_add(struct cu_stream *stream, const struct work *work)
{
	struct node_set *before = &stream->captured;
	struct cu_node *node;
	cu_result ret;

	pthread_mutex_lock(&lock);
	ret = check_sound(stream->capture);
	ret = ret ?: graph_add(stream->capture->graph, before->nodes, before->count, work, &node);
	return unlock(stream->capture, ret ?: set_assign(before, &node, 1));
}

static cu_result capture_record(struct cu_stream *stream, struct cu_event *event)
{
	cu_result ret;

	pthread_mutex_lock(&lock);
	ret = check_sound(stream->capture);
	ret = ret ?: set_assign(&event->captured, stream->captured.nodes, stream->captured.count);
	if (!ret)
		event->capture_id = stream->capture->id;
	return unlock(stream->capture, ret);
}

static cu_result capture_wait(struct cu_stream *stream, struct cu_event *event)
{
	struct capture *capture;
	cu_result ret;

	pthread_mutex_lock(&lock);
	capture = find_capture(event->capture_id);
	if (!capture)
		return unlock(stream->capture,
			      refuse(INVALID_VALUE, "the event's capture has ended"));
	ret = check_sound(capture);
	if (stream_is_legacy(stream)) {
		ret = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
	} else if (stream->capture && stream->capture != capture) {
		stream->capture->is_invalidated = true;
		ret = CUDA_ERROR_STREAM_CAPTURE_MERGE;
	}
	if (!ret && !stream->capture)
		join(capture, stream);
	return unlock(
		capture,
		ret ?: set_add(&stream->captured, event->captured.nodes, event->captured.count));
}

static void capture_leave(struct cu_stream *stream)
{
	pthread_mutex_lock(&lock);
	if (stream->capture && stream->capture->origin == stream)
		end(stream->capture, false);
	else if (stream->capture)
		leave(stream);
	pthread_mutex_unlock(&lock);
}

/* What is forbidden */

static void capture_invalidate(struct cu_stream *stream)
{
	pthread_mutex_lock(&lock);
	unlock(stream->capture, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static cu_result capture_check_event(struct cu_event *event)
{
	struct capture *capture;

	if (!event->capture_id)
		return CUDA_SUCCESS;
	pthread_mutex_lock(&lock);
	capture = find_capture(event->capture_id);
	return unlock(capture, capture ? CUDA_ERROR_CAPTURED_EVENT : CUDA_ERROR_INVALID_VALUE);
}

static bool has_stream(struct capture *capture, const struct cu_context *context,
		       bool only_blocking)
{
	for (struct list *link = capture->streams.next; link != &capture->streams;
	     link = link->next) {
		const struct cu_stream *stream = stream_of(link);

		if (stream->handle.context == context &&
		    !(only_blocking && (stream->flags & CU_STREAM_NON_BLOCKING)))
			return true;
	}
	return false;
}

static bool forbids_legacy(struct capture *capture, const struct cu_context *context)
{
	return has_stream(capture, context, true);
}

static bool forbids_context(struct capture *capture, const struct cu_context *context)
{
	return has_stream(capture, context, false);
}

static bool forbids_unsafe(struct capture *capture, const struct cu_context *context)
{
	unsigned int own_mode = this_thread.capture_mode;

	if (capture->thread == &this_thread)
		return own_mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
		       capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
	return own_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
	       capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

static bool any_forbids(bool (*forbids)(struct capture *capture, const struct cu_context *context),
			const struct cu_context *context, bool invalidates)
{
	bool found = false;

	if (!atomic_load(&capture_count))
		return false;
	pthread_mutex_lock(&lock);
	for (struct list *link = captures.next; link != &captures; link = link->next) {
		if (forbids(capture_of(link), context)) {
			capture_of(link)->is_invalidated |= invalidates;
			found = true;
		}
	}
	pthread_mutex_unlock(&lock);
	return found;
}

static cu_result capture_check_legacy(struct cu_context *context)
{
	return any_forbids(forbids_legacy, context, true) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : 0;
}

cu_result capture_check_context(struct cu_context *context)
{
	return any_forbids(forbids_context, context, true) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED :
							     0;
}

cu_result capture_check_unsafe_call(void)
{
	return any_forbids(forbids_unsafe, NULL, true) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : 0;
}

const struct capture_ops graph_capture_ops = {
	.add = capture_add,
	.record = capture_record,
	.wait = capture_wait,
	.invalidate = capture_invalidate,
	.leave = capture_leave,
	.check_event = capture_check_event,
	.check_legacy = capture_check_legacy,
};

cu_result cuThreadExchangeStreamCaptureMode(unsigned int *mode)
{
	unsigned int old = this_thread.capture_mode;
	cu_result ret = driver_check() ?: require(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);

	if (!ret) {
		this_thread.capture_mode = *mode;
		*mode = old;
	}
	return ret;
}

/* Beginning and ending */

static cu_result begin(struct cu_stream *stream, const struct capture *wanted,
		       struct cu_node *const *before, size_t count)
{
	cu_result ret =
		stream_find(&stream) ?: require(wanted->mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
	struct capture *capture;

	if (ret)
		return ret;
	if (stream_is_legacy(stream))
		return refuse(STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot capture");
	pthread_mutex_lock(&lock);
	if (stream->capture || wanted->graph->is_capturing)
		return unlock(NULL, refuse(ILLEGAL_STATE, "the capture has begun already"));
	capture = malloc(sizeof(*capture));
	if (!capture)
		return unlock(NULL, CUDA_ERROR_OUT_OF_MEMORY);

	*capture = *wanted;
	capture->id = new_id();
	capture->thread = &this_thread;
	capture->origin = stream;
	capture->graph->is_capturing = true;
	list_init(&capture->streams);
	list_append(&captures, &capture->link);
	capture_count++;
	join(capture, stream);
	capture->is_invalidated = set_assign(&stream->captured, before, count);
	return unlock(NULL, CUDA_SUCCESS);
}

cu_result cuStreamBeginCapture_v2(struct cu_stream *stream, unsigned int mode)
{
	struct capture wanted = { .mode = mode, .owns_graph = true };
	cu_result ret = cuGraphCreate(&wanted.graph, 0);

	if (ret)
		return ret;
	ret = begin(stream, &wanted, NULL, 0);
	if (ret)
		graph_destroy(wanted.graph);
	return ret;
}

cu_result cuStreamBeginCaptureToGraph(struct cu_stream *stream, struct cu_graph *graph,
				      struct cu_node *const *before, const struct cu_edge *edges,
				      size_t count, unsigned int mode)
{
	cu_result ret = graph_check_nodes(graph, before, count) ?: graph_check_edges(edges, count);

	if (ret)
		return ret;
	return begin(stream, &(struct capture){ .mode = mode, .graph = graph }, before, count);
}

/* Each stream's last nodes must lead on to others, or be among the origin's last. */
static cu_result check_joined(struct capture *capture)
{
	for (struct list *link = capture->streams.next; link != &capture->streams;
	     link = link->next) {
		const struct node_set *last = &stream_of(link)->captured;

		for (size_t i = 0; i < last->count; i++) {
			if (!last->nodes[i]->after.count &&
			    !set_has(&capture->origin->captured, last->nodes[i]))
				return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
		}
	}
	return CUDA_SUCCESS;
}

cu_result cuStreamEndCapture(struct cu_stream *stream, struct cu_graph **graph_out)
{
	cu_result ret = stream_find(&stream);
	struct capture *capture;

	if (graph_out)
		*graph_out = NULL;
	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	capture = stream->capture;
	if (!capture)
		return unlock(NULL, refuse(ILLEGAL_STATE, "the stream is not capturing"));
	if (capture->origin != stream)
		return unlock(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
	if (capture->thread != &this_thread && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED)
		ret = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
	ret = ret ?: check_sound(capture) ?: check_joined(capture);
	if (!ret && graph_out)
		*graph_out = capture->graph;
	end(capture, !ret && graph_out);
	return unlock(NULL, ret);
}

/* Questions and changes */

cu_result cuStreamGetCaptureInfo_v3(struct cu_stream *stream, unsigned int *status_out,
				    uint64_t *id_out, struct cu_graph **graph_out,
				    struct cu_node *const **before_out,
				    const struct cu_edge **edges_out, size_t *count_out)
{
	cu_result ret = stream_find(&stream) ?: require(status_out && (before_out || !edges_out));
	struct capture *capture;

	if (ret)
		return ret;
	*status_out = CU_STREAM_CAPTURE_STATUS_NONE;
	if (stream_is_legacy(stream) && any_forbids(forbids_legacy, stream->handle.context, false))
		return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
	if (!stream_is_capturing(stream))
		return CUDA_SUCCESS;

	pthread_mutex_lock(&lock);
	capture = stream->capture;
	*status_out = check_sound(capture) ? CU_STREAM_CAPTURE_STATUS_INVALIDATED :
					     CU_STREAM_CAPTURE_STATUS_ACTIVE;
	if (check_sound(capture))
		return unlock(NULL, CUDA_SUCCESS);
	if (id_out)
		*id_out = capture->id;
	if (graph_out)
		*graph_out = capture->graph;
	if (before_out)
		*before_out = stream->captured.nodes;
	if (count_out)
		*count_out = stream->captured.count;
	if (edges_out) {
		free(stream->edges);
		stream->edges = calloc(stream->captured.count + 1, sizeof(*stream->edges));
		*edges_out = stream->edges;
		ret = require_memory(stream->edges);
	}
	return unlock(NULL, ret);
}

cu_result cuStreamIsCapturing(struct cu_stream *stream, unsigned int *status_out)
{
	return cuStreamGetCaptureInfo_v3(stream, status_out, NULL, NULL, NULL, NULL, NULL);
}

cu_result cuStreamUpdateCaptureDependencies_v2(struct cu_stream *stream, struct cu_node **before,
					       const struct cu_edge *edges, size_t count,
					       unsigned int flags)
{
	cu_result ret =
		stream_find(&stream) ?: require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);

	ret = ret ?: graph_check_edges(edges, count);
	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	if (!stream->capture)
		return unlock(NULL, refuse(ILLEGAL_STATE, "the stream is not capturing"));
	ret = check_sound(stream->capture);
	if (!ret)
		ret = graph_check_nodes(stream->capture->graph, before, count);
	return unlock(NULL,
		      ret ?: (flags ? set_assign : set_add)(&stream->captured, before, count));
}
