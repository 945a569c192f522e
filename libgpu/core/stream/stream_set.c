// SPDX-License-Identifier: MIT
/* Creating and destroying streams. */
#include <stdlib.h>
#include <string.h>

#include "core/stream/shared_event.h"
#include "core/stream/stream.h"

int streams_init(struct gpu_device *device)
{
	struct stream_set *set = aligned_alloc(LINE_BYTES, sizeof(*set));

	if (!set)
		return fail_no_memory();
	memset(set, 0, sizeof(*set));
	pthread_mutex_init(&set->new_queue_lock, NULL);
	pthread_mutex_init(&set->turn_lock, NULL);
	pthread_mutex_init(&set->record_lock, NULL);
	pthread_mutex_init(&set->lock, NULL);
	list_init(&set->shared_records);
	list_init(&set->streams);
	list_init(&set->events);
	for (size_t i = 0; i < MAX_QUEUES; i++)
		timestamp_pool_init(&set->leases[i].timestamps);
	device->streams = set;
	device->hooks.finish_shared_records = shared_records_finish;
	return 0;
}

void streams_release(struct gpu_device *device)
{
	struct stream_set *set = device->streams;

	events_release(set);
	list_for_each_entry_safe(struct gpu_stream, stream, &set->streams, link)
		free(stream);
	for (size_t i = 0; i < MAX_QUEUES; i++)
		timestamp_pool_fini(&set->leases[i].timestamps);
	pthread_mutex_destroy(&set->lock);
	pthread_mutex_destroy(&set->record_lock);
	pthread_mutex_destroy(&set->turn_lock);
	pthread_mutex_destroy(&set->new_queue_lock);
	free(set);
}

int gpu_stream_create(struct gpu_device *device, const struct gpu_stream_desc *desc,
		      struct gpu_stream **stream_out)
{
	struct gpu_stream *stream;
	int ret = device_check_alive(device);

	if (!ret && desc)
		ret = check_input_struct(desc, sizeof(*desc), "desc");
	if (!ret && desc)
		ret = check_flags(desc->flags, GPU_STREAM_SHARED);
	if (ret)
		return ret;
	if (!stream_out)
		return fail_null("stream_out");
	ret = streams_need_first_queue(device);
	if (ret)
		return ret;

	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return fail_no_memory();
	stream->device = device;
	stream->queue = queue_at(device, 0);
	stream->lease = lease_of(stream->queue);
	pthread_mutex_lock(&device->streams->lock);
	list_append(&device->streams->streams, &stream->link);
	pthread_mutex_unlock(&device->streams->lock);
	*stream_out = stream;
	return 0;
}

int stream_take_side(struct gpu_stream *stream, struct gpu_stream **side_out)
{
	if (!stream->sides)
		return gpu_stream_create(stream->device, NULL, side_out);
	*side_out = stream->sides;
	stream->sides = stream->sides->next_side;
	return 0;
}

void stream_return_side(struct gpu_stream *stream, struct gpu_stream *side)
{
	side->next_side = stream->sides;
	stream->sides = side;
}

int gpu_stream_destroy(struct gpu_stream *stream)
{
	int ret = stream ? device_check(stream->device) : 0;
	struct stream_set *set;

	if (ret || !stream)
		return ret;
	if (stream->branch)
		capture_of(stream)->leave(stream);
	for (struct gpu_stream *side; stream->sides && !stream_take_side(stream, &side);)
		gpu_stream_destroy(side);
	/* So that the queue is seen to be idle once it is. */
	queue_signal(stream->queue, stream->last_point);
	work_place_set(stream->device, &stream->work, NULL);
	set = stream->device->streams;
	pthread_mutex_lock(&set->lock);
	atomic_compare_exchange_strong(&stream->lease->user, &(uintptr_t){ (uintptr_t)stream }, 0);
	list_remove(&stream->link);
	pthread_mutex_unlock(&set->lock);
	free(stream);
	return 0;
}
