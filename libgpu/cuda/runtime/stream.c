// SPDX-License-Identifier: MIT
/* Streams, events and captures, whose handles and flags are the Driver API's. */
#include "cuda/runtime/call.h"

/* clang-format off */
CALL(cudaStreamCreate, (struct cu_stream **stream_out), cuStreamCreate(stream_out, 0));
CALL(cudaStreamCreateWithFlags, (struct cu_stream **stream_out, unsigned int flags),
     cuStreamCreate(stream_out, flags));
CALL(cudaStreamCreateWithPriority,
     (struct cu_stream **stream_out, unsigned int flags, int priority),
     cuStreamCreateWithPriority(stream_out, flags, priority));
CALL(cudaStreamDestroy, (struct cu_stream *stream), cuStreamDestroy_v2(stream));
STREAM_CALL(cudaStreamQuery, (struct cu_stream *stream), cuStreamQuery(stream));
STREAM_CALL(cudaStreamSynchronize, (struct cu_stream *stream), cuStreamSynchronize(stream));
STREAM_CALL(cudaStreamGetFlags, (struct cu_stream *stream, unsigned int *flags_out),
	    cuStreamGetFlags(stream, flags_out));
STREAM_CALL(cudaStreamGetPriority, (struct cu_stream *stream, int *priority_out),
	    cuStreamGetPriority(stream, priority_out));
STREAM_CALL(cudaStreamGetId, (struct cu_stream *stream, unsigned long long *id_out),
	    cuStreamGetId(stream, id_out));
UNBOUND_STREAM_CALL(cudaStreamGetDevice, (struct cu_stream *stream, int *device_out),
		    cuStreamGetDevice(stream, device_out));
STREAM_CALL(cudaStreamGetAttribute,
	    (struct cu_stream *stream, unsigned int id, union cu_attribute_value *value_out),
	    cuStreamGetAttribute(stream, id, value_out));
STREAM_CALL(cudaStreamSetAttribute,
	    (struct cu_stream *stream, unsigned int id, const union cu_attribute_value *value),
	    cuStreamSetAttribute(stream, id, value));
CALL(cudaStreamCopyAttributes, (struct cu_stream *dst, struct cu_stream *src),
     cuStreamCopyAttributes(dst, src));
CALL(cudaStreamCopyAttributes_ptsz, (struct cu_stream *dst, struct cu_stream *src),
     cuStreamCopyAttributes(or_per_thread(dst), or_per_thread(src)));
STREAM_CALL(cudaStreamWaitEvent,
	    (struct cu_stream *stream, struct cu_event *event, unsigned int flags),
	    cuStreamWaitEvent(stream, event, flags));
STREAM_CALL(cudaStreamAddCallback,
	    (struct cu_stream *stream, void (*function)(struct cu_stream *, cu_result, void *),
	     void *data, unsigned int flags),
	    cuStreamAddCallback(stream, function, data, flags));
STREAM_CALL(cudaLaunchHostFunc,
	    (struct cu_stream *stream, void (*function)(void *data), void *data),
	    cuLaunchHostFunc(stream, function, data));

CALL(cudaEventCreate, (struct cu_event **event_out), cuEventCreate(event_out, 0));
CALL(cudaEventCreateWithFlags, (struct cu_event **event_out, unsigned int flags),
     cuEventCreate(event_out, flags));
CALL(cudaEventDestroy, (struct cu_event *event), cuEventDestroy_v2(event));
STREAM_CALL(cudaEventRecord, (struct cu_event *event, struct cu_stream *stream),
	    cuEventRecord(event, stream));
STREAM_CALL(cudaEventRecordWithFlags,
	    (struct cu_event *event, struct cu_stream *stream, unsigned int flags),
	    cuEventRecordWithFlags(event, stream, flags));
UNBOUND_CALL(cudaEventQuery, (struct cu_event *event), cuEventQuery(event));
UNBOUND_CALL(cudaEventSynchronize, (struct cu_event *event), cuEventSynchronize(event));
UNBOUND_CALL(cudaEventElapsedTime, (float *ms_out, struct cu_event *start, struct cu_event *end),
	     ms_out ? cuEventElapsedTime_v2(ms_out, start, end) : rt_InvalidValue);

STREAM_CALL(cudaStreamBeginCapture, (struct cu_stream *stream, unsigned int mode),
	    cuStreamBeginCapture_v2(stream, mode));
STREAM_CALL(cudaStreamBeginCaptureToGraph,
	    (struct cu_stream *stream, struct cu_graph *graph, struct cu_node *const *before,
	     const struct cu_edge *edges, size_t count, unsigned int mode),
	    cuStreamBeginCaptureToGraph(stream, graph, before, edges, count, mode));
STREAM_CALL(cudaStreamEndCapture, (struct cu_stream *stream, struct cu_graph **graph_out),
	    cuStreamEndCapture(stream, graph_out));
STREAM_CALL(cudaStreamIsCapturing, (struct cu_stream *stream, unsigned int *status_out),
	    cuStreamIsCapturing(stream, status_out));
STREAM_CALL(cudaStreamGetCaptureInfo,
	    (struct cu_stream *stream, unsigned int *status_out, uint64_t *id_out,
	     struct cu_graph **graph_out, struct cu_node *const **before_out,
	     const struct cu_edge **edges_out, size_t *count_out),
	    cuStreamGetCaptureInfo_v3(stream, status_out, id_out, graph_out, before_out, edges_out,
				      count_out));
STREAM_CALL(cudaStreamUpdateCaptureDependencies,
	    (struct cu_stream *stream, struct cu_node **before, const struct cu_edge *edges,
	     size_t count, unsigned int flags),
	    cuStreamUpdateCaptureDependencies_v2(stream, before, edges, count, flags));
CALL(cudaThreadExchangeStreamCaptureMode, (unsigned int *mode),
     cuThreadExchangeStreamCaptureMode(mode));
