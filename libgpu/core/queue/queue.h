/* SPDX-License-Identifier: MIT */
/*
 * A sequence of commands, and the channels that run them: one for kernels, and two for copies once
 * those need to overlap the kernels of other queues.
 *
 * Each command is one point of the queue's timeline. It begins by acquiring the point before, and
 * ends by releasing its own. That orders a queue across its channels, and without idling the
 * engines, which other queues share.
 *
 * Most points are released in VRAM, which is fast. A point that the CPU or another queue waits for
 * is signalled instead: released in host memory, behind a system barrier. A command is signalled if
 * the queue was idle, since a wait is then likely to follow; and now and then, so that the ring can
 * be reused. A wait for any other point appends a fence, which is an empty signalled command.
 */
#ifndef LIBGPU_CORE_QUEUE_H
#define LIBGPU_CORE_QUEUE_H

#include "core/queue/chain.h"
#include "core/device/device.h"
#include "core/copy/staging.h"
#include "core/stream/timestamp_slot.h"
#include "util/barrier.h"

#define QUEUE_RING_ENTRIES 4096
/* Every program crosses 2^32 soon, so a payload cut to 32 bits cannot go unnoticed. */
#define QUEUE_FIRST_POINT ((UINT64_C(1) << 32) - 256)
#define QUEUE_MEMORY_BYTES (2 * MIB)

/* The start of a queue's VRAM. Its commands take the rest. */
struct queue_vram {
	uint64_t rings[BACKEND_ENGINES][QUEUE_RING_ENTRIES];

	/* The GPU writes one and the CPU the other. */
	uint64_t timeline __aligned(QMD_ALIGN);
	uint32_t chain_joins_landed __aligned(QMD_ALIGN);
};

struct queue_host {
	uint64_t timeline;
	struct chain_gate gate; /* on other cache lines */

	uint64_t callback_point __aligned(LINE_BYTES); /* of the last callback that has returned */
};

struct channel {
	struct backend_queue *backend;
	uint64_t *ring;
	uint64_t entries_written;
	bool copy_class_bound;
};

/* The kernels that a command runs, for the report of a fault. Zeros for none. */
struct workload {
	uint64_t code_va;
	uint64_t graph_number;
	uint32_t first_node;
	uint32_t end_node;
};

struct point_record {
	uint64_t position;
	uint64_t entries_before;
	struct workload workload;
};

struct queue {
	struct gpu_device *device;
	unsigned int index; /* among the device's */
	struct buffer *memory;
	struct queue_vram *vram;
	uint64_t *host_timeline;
	unsigned int stream_count; /* under the device's lock */
	struct stamp_pool stamps; /* likewise */
	struct staging staging;
	atomic_bool has_channel[BACKEND_ENGINES];
	_Atomic uint64_t last_fence_point;

	/* Guards the rest. Streams may share a queue, and any thread may append a fence. */
	pthread_mutex_t lock;
	struct channel channels[BACKEND_ENGINES]; /* created under the device's lock instead */
	struct channel *last_channel;
	uint64_t last_point;
	uint64_t last_signalled_point;
	bool has_unflushed_kernel; /* no system barrier has followed it */
	uint64_t entries_written; /* to all its rings */
	/* Positions count the bytes of commands, and never wrap. */
	uint64_t position;
	uint64_t signalled_position;
	uint64_t modules_seen; /* the shader caches hold nothing older than this many modules */
	struct local_pool local;
	struct chain chain;
	struct caller *caller; /* runs its callbacks; NULL before the first */
	struct point_record records[QUEUE_RING_ENTRIES];
	char launch_image[LAUNCH_IMAGE_MAX_BYTES] __aligned(LINE_BYTES); /* on its way to VRAM */
};

/* Needs the device's lock. Queues live until the device closes. */
int queue_create(struct gpu_device *device, struct queue **queue_out);
void queues_release(struct gpu_device *device);
/* Gives the queue a channel on a copy engine, if it is to have one. */
int queue_prepare_for_copy(struct queue *queue, enum backend_engine engine);

/* The GPU's address of a place in the queue's VRAM. */
uint64_t queue_va(const struct queue *queue, const void *place);

/* Returns a signalled point at or after the given one, or the last if that is earlier. */
uint64_t queue_signal(struct queue *queue, uint64_t point);
uint64_t queue_signal_locked(struct queue *queue);

/* The last signalled point that the GPU has passed. */
static inline uint64_t queue_reached(const struct queue *queue)
{
	return semaphore_load(queue->host_timeline);
}

/* The last point of either kind that the GPU has passed. Slow. */
static inline uint64_t queue_progress(const struct queue *queue)
{
	return max_u64(semaphore_load(&queue->vram->timeline), queue_reached(queue));
}

/* Whether a point is a fence whose work is done, so that the GPU is about to pass it. Slow. */
static inline bool queue_fence_is_due(const struct queue *queue, uint64_t point)
{
	return point == atomic_load(&queue->last_fence_point) && queue_progress(queue) >= point - 1;
}

/* The point must be signalled, or be followed by one that is. */
int queue_wait(struct queue *queue, uint64_t point, uint64_t deadline_ns);
/* The same, bounded by the device's stall timeout. */
int queue_stall(struct queue *queue, uint64_t point);

#endif
