// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/debug/trace.h"
#include "core/debug/trace_file.h"
#include "core/copy/transfer.h"
#include "util/clock.h"

#define NAME_MAX_BYTES 4096
#define ARGS_BYTES 160
/* For the timestamp behind finished work, and for a lock at exit. */
#define GRACE_NS (100 * NSEC_PER_MSEC)

struct stamped_point {
	struct timestamp_report *stamp;
	uint64_t point; /* zero until it is queued */
};

struct span {
	struct list link;
	const char *category;
	uint32_t track;
	uint64_t queued_ns;
	struct stamped_point begin;
	struct stamped_point end;
	char args[ARGS_BYTES];
	char name[];
};

/* Of one queue. */
struct timeline {
	struct list spans; /* in the order of their ends */
	uint64_t last_gpu_ns; /* the end of the last that was written, by each clock */
	uint64_t last_cpu_ns;
};

/* Under the device's lock. */
struct trace {
	struct list link; /* under traces_lock */
	struct gpu_device *device;
	uint32_t index;
	uint32_t streams;
	bool has_offset;
	int64_t offset_ns; /* from the GPU's clock to the CPU's */
	struct timeline timelines[BACKEND_MAX_QUEUES];
};

/* Comes before the lock of any device. */
static pthread_mutex_t traces_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list traces = { &traces, &traces };

static bool has_passed(const struct stamped_point *place, uint64_t reached)
{
	return place->point && place->point <= reached;
}

static void free_span_locked(struct queue *queue, struct span *span)
{
	if (span->begin.stamp)
		stamp_put(&queue->stamps, span->begin.stamp);
	if (span->end.stamp)
		stamp_put(&queue->stamps, span->end.stamp);
	free(span);
}

/*
 * No span begins before it was queued, and none is seen before it ends. Keeping the offset within
 * those bounds aligns the clocks, and follows their drift.
 */
static void align_clocks(struct trace *trace, const struct list *spans, uint64_t reached)
{
	uint64_t now_ns = clock_now_ns();

	for (const struct list *link = spans->next; link != spans; link = link->next) {
		const struct span *span = container_of(link, struct span, link);
		int64_t least, most;

		if (!has_passed(&span->begin, reached))
			break;
		least = (int64_t)(span->queued_ns - span->begin.stamp->time_ns);
		if (!trace->has_offset || trace->offset_ns < least)
			trace->offset_ns = least;
		trace->has_offset = true;
		if (!has_passed(&span->end, reached))
			break;
		most = (int64_t)(now_ns - span->end.stamp->time_ns);
		if (trace->offset_ns > most)
			trace->offset_ns = most;
	}
}

static void write_span(struct trace *trace, struct timeline *timeline, const struct span *span,
		       uint64_t reached)
{
	struct trace_event event = { span->category,  span->name,   span->track, span->queued_ns,
				     span->queued_ns, trace->index, span->args,	 "not started" };

	if (has_passed(&span->begin, reached)) {
		uint64_t gpu_ns = span->begin.stamp->time_ns;

		event.begin_ns = gpu_ns + trace->offset_ns;
		/* A change of the offset must not make neighbours overlap. */
		if (gpu_ns >= timeline->last_gpu_ns)
			event.begin_ns = max_u64(event.begin_ns, timeline->last_cpu_ns);
		if (has_passed(&span->end, reached)) {
			timeline->last_gpu_ns = max_u64(span->end.stamp->time_ns, gpu_ns);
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

	for (unsigned int i = 0; i < device->queue_count; i++) {
		struct timeline *timeline = &trace->timelines[i];
		struct queue *queue = device->queues[i];
		uint64_t reached = queue_reached(queue);

		align_clocks(trace, &timeline->spans, reached);
		while (!list_empty(&timeline->spans)) {
			struct span *span = list_first(&timeline->spans, struct span, link);

			if (!all && span->end.point > reached)
				break;
			list_pop(&timeline->spans);
			write_span(trace, timeline, span, reached);
			free_span_locked(queue, span);
		}
	}
}

static void collect(struct gpu_device *device)
{
	pthread_mutex_lock(&device->lock);
	collect_locked(device->trace, atomic_load(&device->faulted));
	pthread_mutex_unlock(&device->lock);
}

/* A pageable copy returns when its data has come, just ahead of its last timestamp. */
static void finish_locked(struct trace *trace)
{
	uint64_t deadline_ns = clock_deadline_ns(GRACE_NS);
	struct gpu_device *device = trace->device;

	for (unsigned int i = 0; i < device->queue_count && !atomic_load(&device->faulted); i++) {
		const struct list *spans = &trace->timelines[i].spans;
		uint64_t point;

		if (list_empty(spans))
			continue;
		point = container_of(spans->prev, struct span, link)->end.point;
		while (queue_progress(device->queues[i]) + 1 == point &&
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
	for (struct list *link = traces.next; link != &traces; link = link->next) {
		struct trace *trace = container_of(link, struct trace, link);

		if (lock_at_exit(&trace->device->lock)) {
			finish_locked(trace);
			pthread_mutex_unlock(&trace->device->lock);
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

int trace_init(struct gpu_device *device, uint32_t index)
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
	trace->index = index;
	for (size_t i = 0; i < BACKEND_MAX_QUEUES; i++)
		list_init(&trace->timelines[i].spans);
	device->trace = trace;
	pthread_mutex_lock(&traces_lock);
	list_append(&traces, &trace->link);
	pthread_mutex_unlock(&traces_lock);
	return 0;
}

void trace_release(struct gpu_device *device)
{
	if (!device->trace)
		return;
	pthread_mutex_lock(&traces_lock);
	list_remove(&device->trace->link);
	pthread_mutex_lock(&device->lock);
	finish_locked(device->trace);
	pthread_mutex_unlock(&device->lock);
	pthread_mutex_unlock(&traces_lock);
	free(device->trace);
}

static uint32_t track_locked(struct gpu_stream *stream)
{
	struct trace *trace = stream->device->trace;

	if (!stream->track)
		stream->track = trace_file_add_track(trace->index, trace->streams++);
	return stream->track;
}

static int queue_stamp(struct gpu_stream *stream, struct stamped_point *place)
{
	int ret = stream_queue_timestamp(stream, place->stamp);

	if (!ret)
		place->point = stream->last_point;
	return ret;
}

int trace_begin(struct gpu_stream *stream, const char *category, const char *name,
		struct span **span_out)
{
	struct gpu_device *device = stream->device;
	size_t length = strnlen(name, NAME_MAX_BYTES);
	struct span *span = calloc(1, sizeof(*span) + length + 1);
	int ret;

	if (!span)
		return fail_no_memory();
	span->category = category;
	memcpy(span->name, name, length);
	pthread_mutex_lock(&device->lock);
	collect_locked(device->trace, false);
	span->track = track_locked(stream);
	ret = stamp_get(device, &stream->queue->stamps, &span->begin.stamp);
	if (!ret)
		ret = stamp_get(device, &stream->queue->stamps, &span->end.stamp);
	pthread_mutex_unlock(&device->lock);

	span->queued_ns = clock_now_ns();
	if (!ret)
		ret = queue_stamp(stream, &span->begin);
	if (ret)
		trace_end(stream, span, ret);
	else
		*span_out = span;
	return ret;
}

int trace_end(struct gpu_stream *stream, struct span *span, int ret)
{
	struct gpu_device *device = stream->device;
	struct queue *queue = stream->queue;

	if (!span)
		return ret;
	/* The operation is queued, and so has succeeded, even if its end cannot be stamped. */
	if (!ret)
		queue_stamp(stream, &span->end);
	pthread_mutex_lock(&device->lock);
	if (ret)
		free_span_locked(queue, span);
	else
		list_append(&device->trace->timelines[queue->index].spans, &span->link);
	if (atomic_load(&device->faulted))
		collect_locked(device->trace, true);
	pthread_mutex_unlock(&device->lock);
	return ret;
}

int trace_begin_launch(struct gpu_stream *stream, const char *name,
		       const struct gpu_launch_desc *desc, struct span **span_out)
{
	int ret = trace_begin(stream, "kernel", name, span_out);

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

int trace_begin_transfer(struct gpu_stream *stream, const char *name,
			 const struct transfer *transfer, struct span **span_out)
{
	int ret = trace_begin(stream, transfer_category(transfer),
			      name ? name : transfer_name(transfer), span_out);

	if (!ret)
		describe_transfer((*span_out)->args, transfer, "gpu");
	return ret;
}

int trace_begin_graph(struct gpu_stream *stream, uint64_t number, uint32_t launches,
		      struct span **span_out)
{
	char name[32];
	int ret;

	snprintf(name, sizeof(name), "graph %" PRIu64, number);
	ret = trace_begin(stream, "graph", name, span_out);
	if (!ret)
		snprintf((*span_out)->args, ARGS_BYTES, ",\"launches\":%u", launches);
	return ret;
}

void trace_transfer_by_cpu(struct gpu_stream *stream, const struct transfer *transfer,
			   uint64_t begin_ns)
{
	struct gpu_device *device = stream->device;
	struct timeline *timeline = &device->trace->timelines[stream->queue->index];
	uint64_t duration_ns = clock_now_ns() - begin_ns;
	char args[ARGS_BYTES];
	struct trace_event event = { transfer_category(transfer), transfer_name(transfer),
				     .device = device->trace->index, .args = args };

	describe_transfer(args, transfer, "cpu");
	pthread_mutex_lock(&device->lock);
	collect_locked(device->trace, false);
	event.track = track_locked(stream);
	event.begin_ns = max_u64(begin_ns, timeline->last_cpu_ns);
	event.end_ns = event.begin_ns + duration_ns;
	timeline->last_cpu_ns = event.end_ns;
	trace_file_add(&event);
	pthread_mutex_unlock(&device->lock);
}

uint64_t trace_now_ns(const struct gpu_device *device)
{
	return device->trace ? clock_now_ns() : 0;
}

int trace_end_wait(struct gpu_device *device, const char *name, uint64_t begin_ns,
		   uint64_t timeout_ns, int ret)
{
	/* A program that polls would fill the disk. */
	if (!device->trace || (ret == -ETIMEDOUT && !timeout_ns))
		return ret;
	collect(device);
	trace_file_add(&(struct trace_event){ "wait", name, gettid(), begin_ns, clock_now_ns(),
					      device->trace->index, "",
					      ret ? error_text() : NULL });
	return ret;
}
