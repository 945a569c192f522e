/* SPDX-License-Identifier: MIT */
/* The state of an event that several processes record and wait for. */
#ifndef LIBGPU_CORE_STREAM_SHARED_EVENT_H
#define LIBGPU_CORE_STREAM_SHARED_EVENT_H

#include <gpu.h>

struct shared_event;

/* With a @handle, it opens another process's event. Otherwise it makes and exports a new one. */
int shared_event_open(struct gpu_device *device, const struct gpu_ipc_handle *handle,
		      struct shared_event **event_out);
/* Queued records and waits go on. */
void shared_event_close(struct shared_event *event);
int shared_event_export(const struct shared_event *event, struct gpu_ipc_handle *handle_out);

/* The stream must not be capturing. May stall. */
int shared_event_record(struct shared_event *event, struct gpu_stream *stream);
/* These two wait for the latest record of any process. */
int shared_event_wait(struct shared_event *event, uint64_t timeout_ns);
int shared_event_hold_stream(struct shared_event *event, struct gpu_stream *stream);
/* As the hook. */
void shared_records_finish(struct gpu_device *device);

#endif
