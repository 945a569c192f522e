// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/copy/transfer.h"
#include "core/debug/trace.h"
#include "core/debug/trace_file.h"
#include "core/stream/stream.h"

#define NAME_MAX_BYTES 4096
#define ARGS_BYTES 160
/* For the timestamp behind finished work, and for a lock at exit. */
#define GRACE_NS (100 * NSEC_PER_MSEC)

struct timed_point {
	struct timestamp_report *slot;
	uint64_t point; /* zero until it is queued */
};

struct span {
	struct list link;
	const char *category;
	uint32_t track;
	uint64_t queued_ns;
	struct timed_point begin;
	struct timed_point end;
	char args[ARGS_BYTES];
	char name[];
};

/* Of one queue. */
struct timeline {
	struct list spans; /* in the order of their ends */
	uint64_t last_gpu_ns; /* the end of the last that was written, by each clock */
	uint64_t last_cpu_ns;
};

struct trace {
	struct list link; /* under traces_lock */
	struct gpu_device *device;

	pthread_mutex_t lock; /* guards the rest */
	uint32_t streams;
	bool has_offset;
	int64_t offset_ns; /* from the GPU's clock to the CPU's */
	struct timeline timelines[MAX_QUEUES];
};

static pthread_mutex_t traces_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list traces = { &traces, &traces };

static bool has_passed(const struct timed_point *timed, uint64_t reached)
{
	return timed->point && timed->point <= reached;
}

static void free_span(struct queue *queue, struct span *span)
{
	timestamp_slot_put(queue, span->begin.slot);
	timestamp_slot_put(queue, span->end.slot);
	free(span);
}

/*
 * No span begins before it was queued, and none is seen before it ends. Keeping the offset within
 * those bounds aligns the clocks, and follows their drift.
 */
static void align_clocks(struct trace *trace, const struct list *spans, uint64_t reached)
{
	uint64_t now_ns = clock_now_ns();

	list_for_each_entry(const struct span, span, spans, link) {
		int64_t least, most;

		if (!has_passed(&span->begin, reached))
			break;
		least = (int64_t)(span->queued_ns - span->begin.slot->time_ns);
		if (!trace->has_offset || trace->offset_ns < least)
			trace->offset_ns = least;
		trace->has_offset = true;
		if (!has_passed(&span->end, reached))
			break;
		most = (int64_t)(now_ns - span->end.slot->time_ns);
		if (trace->offset_ns > most)
			trace->offset_ns = most;
	}
}

static void write_span(struct trace *trace, struct timeline *timeline, const struct span *span,
		       uint64_t reached)
{
	struct trace_event event = { span->category,  span->name,      span->track,
				     span->queued_ns, span->queued_ns, trace->device->index,
				     span->args,      "not started" };

	if (has_passed(&span->begin, reached)) {
		uint64_t gpu_ns = span->begin.slot->time_ns;

		event.begin_ns = gpu_ns + trace->offset_ns;
		/* A change of the offset must not make neighbours overlap. */
		if (gpu_ns >= timeline->last_gpu_ns)
			event.begin_ns = max_u64(event.begin_ns, timeline->last_cpu_ns);
		if (has_passed(&span->end, reached)) {
			timeline->last_gpu_ns = max_u64(span->end.slot->time_ns, gpu_ns);
			event.end_ns = event.begin_ns + (timeline->last_gpu_ns - gpu_ns);
			event.outcome = NULL;
		} else {
			event.end_ns = max_u64(clock_now_ns(), event.begin_ns);
			event.outcome = "unfinished";
		}
		timeline->last_cpu_ns = event.end_ns;
	}
	trace_file_add(&event);
}

/* Writes the spans that have ended, or all of them. */
static void collect_locked(struct trace *trace, bool all)
{
	struct gpu_device *device = trace->device;

	for (unsigned int i = 0; i < queue_count(device); i++) {
		struct timeline *timeline = &trace->timelines[i];
		struct queue *queue = queue_at(device, i);
		uint64_t reached = queue_reached(queue);

		align_clocks(trace, &timeline->spans, reached);
		list_for_each_entry_safe(struct span, span, &timeline->spans, link) {
			if (!all && span->end.point > reached)
				break;
			list_remove(&span->link);
			write_span(trace, timeline, span, reached);
			free_span(queue, span);
		}
	}
}

static void collect(struct gpu_device *device)
{
	pthread_mutex_lock(&device->trace->lock);
	collect_locked(device->trace, device_has_faulted(device));
	pthread_mutex_unlock(&device->trace->lock);
}

/* A pageable copy returns when its data has come, just ahead of its last timestamp. */
static void finish_locked(struct trace *trace)
{
	uint64_t deadline_ns = clock_deadline_ns(GRACE_NS);
	struct gpu_device *device = trace->device;

	for (unsigned int i = 0; i < queue_count(device) && !device_has_faulted(device); i++) {
		const struct list *spans = &trace->timelines[i].spans;
		uint64_t point;

		if (list_empty(spans))
			continue;
		point = container_of(spans->prev, struct span, link)->end.point;
		while (queue_progress(queue_at(device, i)) + 1 == point &&
		       clock_now_ns() < deadline_ns)
			sched_yield();
	}
	collect_locked(trace, true);
}

/* The thread that exits may be the one that holds it. */
static bool lock_at_exit(pthread_mutex_t *lock)
{
	uint64_t deadline_ns = clock_deadline_ns(10 * GRACE_NS);

	while (pthread_mutex_trylock(lock)) {
		if (clock_now_ns() > deadline_ns)
			return false;
		sched_yield();
	}
	return true;
}

static void finish_all(void)
{
	if (!lock_at_exit(&traces_lock))
		return;
	list_for_each_entry(struct trace, trace, &traces, link) {
		if (lock_at_exit(&trace->lock)) {
			finish_locked(trace);
			pthread_mutex_unlock(&trace->lock);
		}
	}
	pthread_mutex_unlock(&traces_lock);
}

static void forget_all(void)
{
	pthread_mutex_init(&traces_lock, NULL);
	list_init(&traces);
	logfile_forget(&trace_file);
}

static void watch_process(void)
{
	pthread_atfork(NULL, NULL, forget_all);
	atexit(finish_all);
}

static uint32_t track_locked(struct gpu_stream *stream)
{
	struct trace *trace = stream->device->trace;

	if (!stream->track)
		stream->track = trace_file_add_track(trace->device->index, trace->streams++);
	return stream->track;
}

static int queue_timestamp(struct gpu_stream *stream, struct timed_point *timed)
{
	int ret = stream_queue_timestamp(stream, timed->slot);

	if (!ret)
		timed->point = stream->last_point;
	return ret;
}

static void end_span(struct gpu_stream *stream, struct span *span, int ret)
{
	struct gpu_device *device = stream->device;
	struct queue *queue = stream->queue;

	/* The operation is queued, and so has succeeded, even if its end gets no timestamp. */
	if (!ret)
		queue_timestamp(stream, &span->end);
	pthread_mutex_lock(&device->trace->lock);
	if (ret)
		free_span(queue, span);
	else
		list_append(&device->trace->timelines[queue->index].spans, &span->link);
	if (device_has_faulted(device))
		collect_locked(device->trace, true);
	pthread_mutex_unlock(&device->trace->lock);
	stream_release_queue(stream);
}

static int begin_span(struct gpu_stream *stream, const char *category, const char *name,
		      struct span **span_out)
{
	struct gpu_device *device = stream->device;
	size_t length = strnlen(name, NAME_MAX_BYTES);
	struct span *span = calloc(1, sizeof(*span) + length + 1);
	int ret;

	if (!span)
		return fail_no_memory();
	stream_hold_queue(stream);
	span->category = category;
	memcpy(span->name, name, length);
	pthread_mutex_lock(&device->trace->lock);
	collect_locked(device->trace, false);
	span->track = track_locked(stream);
	pthread_mutex_unlock(&device->trace->lock);
	ret = timestamp_slot_get(stream->queue, &span->begin.slot);
	if (!ret)
		ret = timestamp_slot_get(stream->queue, &span->end.slot);

	span->queued_ns = clock_now_ns();
	if (!ret)
		ret = queue_timestamp(stream, &span->begin);
	if (ret)
		end_span(stream, span, ret);
	else
		*span_out = span;
	return ret;
}

static int begin_launch(struct gpu_stream *stream, const char *name,
			const struct gpu_launch_desc *desc, struct span **span_out)
{
	int ret = begin_span(stream, "kernel", name, span_out);

	if (!ret)
		snprintf((*span_out)->args, ARGS_BYTES,
			 ",\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u],\"dynamic_shared_bytes\":%u",
			 desc->grid[0], desc->grid[1], desc->grid[2], desc->block[0],
			 desc->block[1], desc->block[2], desc->dynamic_shared_bytes);
	return ret;
}

static const char *transfer_category(const struct transfer *transfer)
{
	return transfer_is_fill(transfer) ? "fill" : "copy";
}

static const char *transfer_name(const struct transfer *transfer)
{
	static const char *const names[2][2] = { { "host to host", "host to device" },
						 { "device to host", "device to device" } };

	if (transfer_is_fill(transfer))
		return "fill";
	return names[transfer->src.place == PLACE_DEVICE][transfer->dst.place == PLACE_DEVICE];
}

static void describe_transfer(char args[ARGS_BYTES], const struct transfer *transfer,
			      const char *by)
{
	bool pageable =
		transfer->dst.place == PLACE_PAGEABLE || transfer->src.place == PLACE_PAGEABLE;

	snprintf(args, ARGS_BYTES, ",\"bytes\":%" PRIu64 ",\"pageable\":%s,\"by\":\"%s\"",
		 transfer_bytes(transfer), pageable ? "true" : "false", by);
}

static int begin_transfer(struct gpu_stream *stream, const char *name,
			  const struct transfer *transfer, struct span **span_out)
{
	int ret = begin_span(stream, transfer_category(transfer),
			     name ? name : transfer_name(transfer), span_out);

	if (!ret)
		describe_transfer((*span_out)->args, transfer, "gpu");
	return ret;
}

static int begin_graph(struct gpu_stream *stream, uint64_t number, uint32_t launches,
		       struct span **span_out)
{
	char name[32];
	int ret;

	snprintf(name, sizeof(name), "graph %" PRIu64, number);
	ret = begin_span(stream, "graph", name, span_out);
	if (!ret)
		snprintf((*span_out)->args, ARGS_BYTES, ",\"launches\":%u", launches);
	return ret;
}

static void add_transfer_by_cpu(struct gpu_stream *stream, const struct transfer *transfer,
				uint64_t begin_ns)
{
	struct gpu_device *device = stream->device;
	struct timeline *timeline = &device->trace->timelines[stream->queue->index];
	uint64_t duration_ns = clock_now_ns() - begin_ns;
	char args[ARGS_BYTES];
	struct trace_event event = { transfer_category(transfer), transfer_name(transfer),
				     .device = device->index, .args = args };

	describe_transfer(args, transfer, "cpu");
	pthread_mutex_lock(&device->trace->lock);
	collect_locked(device->trace, false);
	event.track = track_locked(stream);
	event.begin_ns = max_u64(begin_ns, timeline->last_cpu_ns);
	event.end_ns = event.begin_ns + duration_ns;
	timeline->last_cpu_ns = event.end_ns;
	trace_file_add(&event);
	pthread_mutex_unlock(&device->trace->lock);
}

static void add_wait(struct gpu_device *device, const char *name, uint64_t begin_ns, int ret)
{
	collect(device);
	trace_file_add(&(struct trace_event){ "wait", name, gettid(), begin_ns, clock_now_ns(),
					      device->index, "", ret ? error_text() : NULL });
}

static const struct trace_hooks hooks = {
	.begin = begin_span,
	.begin_launch = begin_launch,
	.begin_transfer = begin_transfer,
	.begin_graph = begin_graph,
	.end = end_span,
	.transfer_by_cpu = add_transfer_by_cpu,
	.wait = add_wait,
};

int trace_start(struct gpu_device *device)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct trace *trace;
	int ret;

	if (!logfile_is_wanted(&trace_file))
		return 0;
	pthread_once(&once, watch_process);
	ret = logfile_open(&trace_file);
	if (ret)
		return ret;
	trace = calloc(1, sizeof(*trace));
	if (!trace)
		return fail_no_memory();
	trace->device = device;
	pthread_mutex_init(&trace->lock, NULL);
	for (size_t i = 0; i < MAX_QUEUES; i++)
		list_init(&trace->timelines[i].spans);
	device->trace = trace;
	device->hooks.trace = &hooks;
	pthread_mutex_lock(&traces_lock);
	list_append(&traces, &trace->link);
	pthread_mutex_unlock(&traces_lock);
	return 0;
}

void trace_stop(struct gpu_device *device)
{
	if (!device->trace)
		return;
	pthread_mutex_lock(&traces_lock);
	list_remove(&device->trace->link);
	pthread_mutex_lock(&device->trace->lock);
	finish_locked(device->trace);
	pthread_mutex_unlock(&device->trace->lock);
	pthread_mutex_unlock(&traces_lock);
	device->hooks.trace = NULL;
	pthread_mutex_destroy(&device->trace->lock);
	free(device->trace);
}
