// SPDX-License-Identifier: MIT
/* Creating and destroying streams, and choosing a queue for each. */
#include <stdlib.h>

#include "core/memory/reclaim.h"
#include "core/stream/stream.h"

int streams_init(struct gpu_device *device)
{
	struct stream_set *set = calloc(1, sizeof(*set));

	if (!set)
		return fail_no_memory();
	pthread_mutex_init(&set->new_queue_lock, NULL);
	pthread_mutex_init(&set->lock, NULL);
	list_init(&set->streams);
	list_init(&set->events);
	for (size_t i = 0; i < BACKEND_MAX_QUEUES; i++)
		timestamp_pool_init(&set->groups[i].timestamps);
	device->streams = set;
	return 0;
}

void streams_release(struct gpu_device *device)
{
	struct stream_set *set = device->streams;

	events_release(set);
	list_for_each_entry_safe(struct gpu_stream, stream, &set->streams, link)
		free(stream);
	for (size_t i = 0; i < BACKEND_MAX_QUEUES; i++)
		timestamp_pool_fini(&set->groups[i].timestamps);
	pthread_mutex_destroy(&set->lock);
	pthread_mutex_destroy(&set->new_queue_lock);
	free(set);
}

/* How much a new stream would wait on this queue: zero for not at all. */
static unsigned int queue_load(struct queue *queue)
{
	unsigned int stream_count = stream_group_of(queue)->stream_count;

	if (stream_count)
		return stream_count + 1;
	/* A destroyed stream's work may still run. */
	return queue_reached(queue) < queue_signal(queue, UINT64_MAX);
}

/* NULL if the stream should get a new queue. */
static struct queue *choose_queue(struct gpu_device *device, bool shared)
{
	unsigned int count = queue_count(device);
	struct queue *best = NULL;

	for (unsigned int i = 0; i < count; i++) {
		if (!best || queue_load(queue_at(device, i)) < queue_load(best))
			best = queue_at(device, i);
	}
	if (!best || shared || count == BACKEND_MAX_QUEUES)
		return best;
	return stream_group_of(best)->stream_count ? NULL : best;
}

/* False if the stream should get a new queue. */
static bool join_queue(struct gpu_stream *stream, bool shared)
{
	struct stream_set *set = stream->device->streams;

	pthread_mutex_lock(&set->lock);
	stream->queue = choose_queue(stream->device, shared);
	if (stream->queue) {
		stream_group_of(stream->queue)->stream_count++;
		list_append(&set->streams, &stream->link);
	}
	pthread_mutex_unlock(&set->lock);
	return stream->queue;
}

/* Needs new_queue_lock. */
static int add_queue(struct gpu_device *device)
{
	struct stream_set *set = device->streams;
	struct buffer *vram;
	int ret = 0;

	if (!set->queue_hosts)
		ret = buffer_try_create(device, BUFFER_HOST_COMMANDS,
					BACKEND_MAX_QUEUES * sizeof(struct queue_host),
					&set->queue_hosts);
	if (!ret)
		ret = buffer_try_create(device, BUFFER_COMMANDS, QUEUE_MEMORY_BYTES, &vram);
	if (ret)
		return ret;
	ret = queue_create(device, &(struct queue_memory){
					   .vram = vram->cpu,
					   .vram_va = vram->va,
					   .hosts = set->queue_hosts->cpu,
					   .host_memory = set->queue_hosts->memory,
				   });
	if (ret)
		buffer_destroy(device, vram);
	return ret;
}

/*
 * A driver cannot add a channel while a kernel runs, and would wait for it with no timeout of ours.
 * So a stream gets its queue when it is created, and libgpu does the waiting.
 */
static int join_new_queue(struct gpu_stream *stream, bool shared)
{
	struct gpu_device *device = stream->device;
	int ret = gpu_device_wait(device, stall_timeout_ns(device));

	if (ret)
		return fail(ret, "a new channel needs an idle GPU: %s", error_text());
	/* Another thread's stream may take the new queue first. */
	pthread_mutex_lock(&device->streams->new_queue_lock);
	while (!ret && !join_queue(stream, shared))
		ret = add_queue(device);
	pthread_mutex_unlock(&device->streams->new_queue_lock);
	return ret;
}

int gpu_stream_create(struct gpu_device *device, const struct gpu_stream_desc *desc,
		      struct gpu_stream **stream_out)
{
	struct gpu_stream *stream;
	int ret = device_check_alive(device);
	bool shared;

	if (!ret && desc)
		ret = check_input_struct(desc, sizeof(*desc), "desc");
	if (!ret && desc)
		ret = check_flags(desc->flags, GPU_STREAM_SHARED);
	if (ret)
		return ret;
	if (!stream_out)
		return fail_null("stream_out");

	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return fail_no_memory();
	stream->device = device;
	shared = desc && (desc->flags & GPU_STREAM_SHARED);
	if (!join_queue(stream, shared))
		ret = join_new_queue(stream, shared);
	if (ret) {
		free(stream);
		return ret;
	}
	/* A channel's set-up waits for running kernels too, so let it pass before any can start. */
	queue_wait(stream->queue, QUEUE_FIRST_POINT + 1, 0);
	*stream_out = stream;
	return 0;
}

int gpu_stream_destroy(struct gpu_stream *stream)
{
	int ret = stream ? device_check(stream->device) : 0;
	struct stream_set *set;

	if (ret || !stream)
		return ret;
	if (stream->branch)
		capture_of(stream)->leave(stream);
	set = stream->device->streams;
	pthread_mutex_lock(&set->lock);
	stream_group_of(stream->queue)->stream_count--;
	list_remove(&stream->link);
	pthread_mutex_unlock(&set->lock);
	free(stream);
	return 0;
}
