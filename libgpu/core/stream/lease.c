// SPDX-License-Identifier: MIT
/* Finding a queue for a stream. */
#include "core/memory/local.h"
#include "core/memory/reclaim.h"
#include "core/stream/stream.h"

/* Up to here each stream keeps a queue to itself, which spares busy threads any contention. */
#define UNCONTESTED_QUEUES 16
/* The driver takes about as long for the memory of this many queues as for that of one. */
#define QUEUES_PER_BUFFER 4
#define QUEUES_IN_FIRST_BUFFER 2
/* Queues of the full size take this part of a small BAR1. */
#define FULL_QUEUES_BAR1_DIVISOR 16

/* Needs new_queue_lock. What a failed attempt did get stays for the next. */
static int start_queues(struct gpu_device *device)
{
	struct stream_set *set = device->streams;
	struct queue_set_desc desc;
	int ret = 0;

	if (!set->shared_host)
		ret = buffer_try_create(device, BUFFER_HOST_COMMANDS, sizeof(*desc.host),
					&set->shared_host);
	if (!ret && !set->shared_vram)
		ret = buffer_try_create(device, BUFFER_COMMANDS, sizeof(*desc.vram),
					&set->shared_vram);
	if (ret)
		return ret;
	desc = (struct queue_set_desc){
		.host = set->shared_host->cpu,
		.host_memory = set->shared_host->memory,
		.vram = set->shared_vram->cpu,
		.vram_va = set->shared_vram->va,
	};
	ret = local_pool_plan(device, &desc.local);
	return ret ? ret : queues_start(device, &desc);
}

static uint64_t next_queue_bytes(const struct gpu_device *device)
{
	uint64_t budget_bytes = device_small_bar1_bytes(device) / FULL_QUEUES_BAR1_DIVISOR;

	if (budget_bytes && (queue_count(device) + 1) * QUEUE_MEMORY_BYTES > budget_bytes)
		return QUEUE_SMALL_MEMORY_BYTES;
	return QUEUE_MEMORY_BYTES;
}

static int create_queue_vram(struct gpu_device *device, uint64_t size_bytes,
			     struct buffer **vram_out)
{
	if (device_small_bar1_bytes(device))
		return buffer_try_create(device, BUFFER_COMMANDS, size_bytes, vram_out);
	if (!queue_count(device))
		return buffer_try_create(device, BUFFER_COMMANDS,
					 QUEUES_IN_FIRST_BUFFER * size_bytes, vram_out);
	if (!buffer_alloc(device, BUFFER_COMMANDS, QUEUES_PER_BUFFER * size_bytes, vram_out))
		return 0;
	return buffer_try_create(device, BUFFER_COMMANDS, size_bytes, vram_out);
}

/* Needs new_queue_lock. */
static int need_queue_vram(struct gpu_device *device, uint64_t size_bytes)
{
	struct stream_set *set = device->streams;
	struct buffer *vram;
	int ret;

	if (set->queue_vram &&
	    set->queue_vram_used_bytes + size_bytes <= set->queue_vram->size_bytes)
		return 0;
	ret = create_queue_vram(device, size_bytes, &vram);
	if (ret)
		return ret;
	set->queue_vram = vram;
	set->queue_vram_used_bytes = 0;
	return 0;
}

/* Needs new_queue_lock. */
static int add_queue(struct gpu_device *device, uintptr_t user)
{
	uint64_t size_bytes = next_queue_bytes(device), offset;
	struct stream_set *set = device->streams;
	int ret = need_queue_vram(device, size_bytes);

	if (ret)
		return ret;
	offset = set->queue_vram_used_bytes;
	atomic_store(&set->leases[queue_count(device)].user, user);
	ret = queue_create(device, (void *)((char *)set->queue_vram->cpu + offset),
			   set->queue_vram->va + offset, size_bytes);
	if (!ret)
		set->queue_vram_used_bytes += size_bytes;
	return ret;
}

int streams_need_first_queue(struct gpu_device *device)
{
	int ret;

	if (queue_count(device))
		return 0;
	ret = device->hooks.load_copy_kernels(device) ?: managed_activate(device);
	if (ret)
		return ret;
	pthread_mutex_lock(&device->streams->new_queue_lock);
	if (!queue_count(device)) {
		ret = start_queues(device);
		if (!ret)
			ret = add_queue(device, 0);
	}
	pthread_mutex_unlock(&device->streams->new_queue_lock);
	return ret;
}

static void move_to(struct gpu_stream *stream, unsigned int index)
{
	stream->queue = queue_at(stream->device, index);
	stream->lease = &stream->device->streams->leases[index];
	stream->last_point = queue_reached(stream->queue);
	stream->launch_point = 0;
}

static bool take_new_queue(struct gpu_stream *stream, unsigned int limit)
{
	struct gpu_device *device = stream->device;
	unsigned int index;
	bool done;

	if (queue_count(device) >= limit)
		return false;
	pthread_mutex_lock(&device->streams->new_queue_lock);
	index = queue_count(device);
	done = index < limit && !add_queue(device, (uintptr_t)stream | LEASE_HELD);
	pthread_mutex_unlock(&device->streams->new_queue_lock);
	if (done)
		move_to(stream, index);
	return done;
}

/* Needs the set's lock. The lease is taken first, so that its user can add no work meanwhile. */
static bool try_take(struct gpu_stream *stream, unsigned int index, bool from_other_stream)
{
	struct lease *lease = &stream->device->streams->leases[index];
	const struct queue *queue = queue_at(stream->device, index);
	uintptr_t user = atomic_load(&lease->user);

	if ((user & LEASE_HELD) || (user && !from_other_stream) || !queue_is_idle(queue) ||
	    !atomic_compare_exchange_strong(&lease->user, &user, (uintptr_t)stream | LEASE_HELD))
		return false;
	if (!queue_is_idle(queue)) {
		atomic_store(&lease->user, user);
		return false;
	}
	move_to(stream, index);
	return true;
}

/* The lowest first, since those are the likeliest to have private channels. */
static bool take_idle_queue(struct gpu_stream *stream, bool from_other_stream)
{
	struct gpu_device *device = stream->device;
	bool done = false;

	pthread_mutex_lock(&device->streams->lock);
	for (unsigned int i = 0; i < queue_count(device) && !done; i++)
		done = try_take(stream, i, from_other_stream);
	pthread_mutex_unlock(&device->streams->lock);
	return done;
}

/* The fences show later which of the queues have in fact finished. */
static void share_queue(struct gpu_stream *stream)
{
	struct gpu_device *device = stream->device;
	struct fence_set fences;

	fence_set_now(device, &fences);
	move_to(stream, atomic_fetch_add(&device->streams->shared_count, 1) % fences.queue_count);
}

void stream_find_queue(struct gpu_stream *stream)
{
	struct stream_set *set = stream->device->streams;
	bool is_kept;

	/* Another stream may have had the lease only for as long as it looked at the queue. */
	pthread_mutex_lock(&set->lock);
	is_kept = stream_try_hold_lease(stream);
	pthread_mutex_unlock(&set->lock);
	/* One that shares a queue stays behind its own work there. */
	if (is_kept || !stream_is_idle(stream))
		return;

	if (!take_idle_queue(stream, false) && !take_new_queue(stream, UNCONTESTED_QUEUES) &&
	    !take_idle_queue(stream, true) && !take_new_queue(stream, MAX_QUEUES))
		share_queue(stream);
}
