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
#ifndef LIBGPU_CORE_QUEUE_QUEUE_H
#define LIBGPU_CORE_QUEUE_QUEUE_H

#include "core/device/device.h"
#include "core/queue/chain.h"
#include "util/barrier.h"

#define QUEUE_RING_ENTRIES 4096
/* Every program crosses 2^32 soon, so a payload cut to 32 bits cannot go unnoticed. */
#define QUEUE_FIRST_POINT ((UINT64_C(1) << 32) - 256)
#define QUEUE_MEMORY_BYTES (2 * MIB)

/* The start of a queue's VRAM. Its commands take the rest. */
struct queue_vram {
	uint64_t rings[BACKEND_ENGINES][QUEUE_RING_ENTRIES];

	/* The GPU writes one and the CPU the other. */
	uint64_t timeline __aligned(PUSH_LAUNCH_ALIGN);
	uint32_t chain_joins_landed __aligned(PUSH_LAUNCH_ALIGN);
};

/* A queue's host memory. */
struct queue_host {
	uint64_t timeline;
	struct chain_gate gate; /* on other cache lines */

	uint64_t callback_point __aligned(LINE_BYTES); /* of the last callback that has returned */
};

/* What a new queue is given. All of it must be below PUSH_VA_LIMIT, and outlive the channels. */
struct queue_memory {
	struct queue_vram *vram; /* QUEUE_MEMORY_BYTES */
	uint64_t vram_va;
	struct queue_host *hosts; /* one for each queue of the device */
	struct backend_memory *host_memory;
};

struct queue_point {
	struct queue *queue;
	uint64_t point;
};

/* Where kernels have their local memory. This belongs to the context, which all queues share. */
struct local_memory {
	uint64_t va;
	uint32_t bytes_per_thread;
	uint64_t bytes_per_tpc;
	/* The command that set it. Kernels that use it must come later. */
	struct queue *setter;
	uint64_t set_point;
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
	uint32_t first_step;
	uint32_t end_step;
};

struct point_record {
	uint64_t position;
	uint64_t entries_before;
	struct workload workload;
};

struct queue {
	struct gpu_device *device;
	unsigned int index; /* among the device's */
	struct queue_vram *vram;
	uint64_t vram_va;
	struct queue_host *host;
	struct backend_memory *host_memory;
	atomic_bool has_channel[BACKEND_ENGINES];
	_Atomic uint64_t last_fence_point;

	/* Guards the rest. Streams may share a queue, and any thread may append a fence. */
	pthread_mutex_t lock;
	struct channel channels[BACKEND_ENGINES]; /* created under channel_lock instead */
	struct channel *last_channel;
	uint64_t last_point;
	uint64_t last_signalled_point;
	bool has_unflushed_kernel; /* no system barrier has followed it */
	uint64_t entries_written; /* to all its rings */
	/* Positions count the bytes of commands, and never wrap. */
	uint64_t position;
	uint64_t signalled_position;
	uint64_t modules_seen; /* the shader caches hold nothing older than this many modules */
	struct local_memory local;
	struct chain chain;
	struct point_record records[QUEUE_RING_ENTRIES];
	char launch_image[LAUNCH_IMAGE_MAX_BYTES] __aligned(LINE_BYTES); /* on its way to VRAM */
};

/* Queues live until the device closes, so the first @count can be read with no lock. */
struct queue_set {
	pthread_mutex_t channel_lock; /* held while the backend creates a channel */

	/* Guards changes to the rest. Only its holder may take several queues' locks, by index. */
	pthread_mutex_t lock;
	atomic_uint count;
	struct queue *all[BACKEND_MAX_QUEUES];
	struct local_memory local;
};

int queues_init(struct gpu_device *device);
/* Destroys every channel, after which the GPU touches no memory. */
void queues_stop(struct gpu_device *device);
void queues_release(struct gpu_device *device);

static inline unsigned int queue_count(const struct gpu_device *device)
{
	return atomic_load(&device->queues->count);
}

static inline struct queue *queue_at(const struct gpu_device *device, unsigned int index)
{
	return device->queues->all[index];
}

/* Adds a queue to the device's. One thread at a time may call this. */
int queue_create(struct gpu_device *device, const struct queue_memory *memory);
/*
 * Queues a change of local memory, after the kernels of all queues so far and before all later
 * ones. False if this queue has no room for the command.
 */
bool queue_try_set_local_memory(struct queue *queue, struct local_memory local);

/* Does nothing if the queue has a channel on that engine. */
int channel_create(struct queue *queue, enum backend_engine engine);
/* Makes the GPU run the ring entries that have been written. */
void channel_ring_doorbell(struct gpu_device *device, const struct channel *channel);

/* The GPU's address of a place in the queue's VRAM. */
static inline uint64_t queue_va(const struct queue *queue, const void *place)
{
	return queue->vram_va + ((const char *)place - (char *)queue->vram);
}

/* Returns a signalled point at or after the given one, or the last if that is earlier. */
uint64_t queue_signal(struct queue *queue, uint64_t point);
uint64_t queue_signal_locked(struct queue *queue);

/* The last signalled point that the GPU has passed. */
static inline uint64_t queue_reached(const struct queue *queue)
{
	return semaphore_load(&queue->host->timeline);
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
/* As the backend's sleep(): it neither spins first, nor says why it returned. */
void queue_sleep(struct queue *queue, uint64_t point, uint64_t deadline_ns);

#endif
