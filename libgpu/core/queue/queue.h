/* SPDX-License-Identifier: MIT */
/*
 * A sequence of commands, with memory for them and a timeline. It has a port to each engine, behind
 * which is a private channel or a shared one (scheduler.h).
 *
 * Each command is one point of the queue's timeline. It begins by acquiring the point before, and
 * ends by releasing its own. That orders a queue across the engines, and without idling them.
 *
 * Most points are released in VRAM, which is fast. A point that the CPU is to wait for is
 * signalled instead: released in host memory, behind a system barrier. A command is signalled if
 * a wait is likely to follow, by the forecast or else because the queue was idle; if it goes to a
 * shared channel, since the CPU then starts the next; and now and then, so that the ring can be
 * reused. A wait for any other point appends a fence, which is an empty signalled command.
 */
#ifndef LIBGPU_CORE_QUEUE_QUEUE_H
#define LIBGPU_CORE_QUEUE_QUEUE_H

#include "core/queue/chain.h"
#include "core/queue/fence_set.h"
#include "core/queue/forecast.h"
#include "core/queue/scheduler.h"

#define QUEUE_RING_ENTRIES CHANNEL_RING_ENTRIES
/* Every program crosses 2^32 soon, so a payload cut to 32 bits cannot go unnoticed. */
#define QUEUE_FIRST_POINT ((UINT64_C(1) << 32) - 256)
#define QUEUE_MEMORY_BYTES (2 * MIB)
#define QUEUE_SMALL_MEMORY_BYTES (512 * KIB) /* where BAR1 is scarce */

/* The start of a queue's VRAM. Its commands take the rest. */
struct queue_vram {
	uint64_t rings[BACKEND_ENGINES][QUEUE_RING_ENTRIES]; /* of its private channels */

	/* The GPU writes one and the CPU the other. */
	uint64_t timeline __aligned(PUSH_LAUNCH_ALIGN);
	uint32_t chain_joins_landed __aligned(PUSH_LAUNCH_ALIGN);
};

/* A queue's host memory. */
struct queue_host {
	uint64_t timeline;
	struct chain_gate gate; /* on other cache lines */

	uint64_t callback_point __aligned(LINE_BYTES); /* of the last callback that has returned */
	struct sample samples[BACKEND_ENGINES];
	/* Most programs need no more, and so pin no page for them. */
	struct timestamp_report first_timestamps[8] __aligned(LINE_BYTES);
};

struct queue_set_host {
	struct scheduler_host scheduler;
	struct queue_host queues[MAX_QUEUES];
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
	/* The command that set it, unless the set-up did. Kernels that use it must come later. */
	struct queue *setter;
	uint64_t set_point;
};

/* What all of a device's queues are given. The memory is below PUSH_VA_LIMIT, and zeroed if in the host. */
struct queue_set_desc {
	struct queue_set_host *host;
	struct backend_memory *host_memory;
	struct scheduler_vram *vram;
	uint64_t vram_va;
	struct local_memory local;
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
	uint64_t commands_bytes; /* how much of each lap it can use */
	struct queue_host *host;
	_Atomic uint64_t last_fence_point;
	_Atomic uint64_t last_kernel_point; /* of the last launch that a channel was given */
	struct forecast forecast;

	/* Guards the rest. Any thread may append a fence. The atomic members are also read with no lock. */
	pthread_mutex_t lock;
	struct port ports[BACKEND_ENGINES];
	struct port watch_port; /* for waits that only the CPU can do. It never becomes direct */
	struct port *last_port;
	_Atomic uint64_t last_point;
	_Atomic uint64_t last_signalled_point;
	bool has_unflushed_kernel; /* no system barrier has followed it */
	bool is_frozen; /* it takes only fences, and the commands of the holder of the set's lock */
	/* It waits for a callback that is running. Not cleared while it is frozen. */
	atomic_bool is_parked;
	uint64_t entries_written; /* to all its ports */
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
	struct queue_set_host *host;
	struct backend_memory *host_memory;
	struct scheduler scheduler;

	pthread_mutex_t lock; /* guards changes to the rest */
	atomic_uint count;
	struct queue *all[MAX_QUEUES];
	struct local_memory local;
};

int queues_init(struct gpu_device *device);
/* Creates the first channel. It must succeed before the first queue is created. */
int queues_start(struct gpu_device *device, const struct queue_set_desc *desc);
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

/*
 * Adds a queue to the device's, with either size of memory below PUSH_VA_LIMIT. One thread at a time
 * may call this.
 */
int queue_create(struct gpu_device *device, struct queue_vram *vram, uint64_t vram_va,
		 uint64_t size_bytes);
/*
 * Queues a change of local memory, after the kernels of all queues so far and before all later
 * ones that use it. -EAGAIN if this queue has no room for the command.
 */
int queue_try_set_local_memory(struct queue *queue, struct local_memory local);
/* Between these two the set's lock is held, and command_begin() waits. */
void queues_freeze(struct gpu_device *device);
void queues_thaw(struct gpu_device *device);
void queue_lock_unfrozen(struct queue *queue);
/* Whether every launch that a channel was given has ended. Slow. */
bool queues_run_no_kernel(struct gpu_device *device);

/* The GPU's address of a place in the queue's VRAM. */
static inline uint64_t queue_va(const struct queue *queue, const void *place)
{
	return queue->vram_va + ((const char *)place - (char *)queue->vram);
}

static inline void queue_note_kernel(struct queue *queue, uint64_t point)
{
	atomic_store_explicit(&queue->last_kernel_point, point, memory_order_relaxed);
}

/* Returns a signalled point at or after the given one, or the last if that is earlier. */
uint64_t queue_signal(struct queue *queue, uint64_t point);

/* The last signalled point that the GPU has passed. */
static inline uint64_t queue_reached(const struct queue *queue)
{
	return semaphore_load(&queue->host->timeline);
}

/* Whether all its commands are known to be done. */
static inline bool queue_is_idle(const struct queue *queue)
{
	return queue_reached(queue) >= queue->last_point;
}

/* The last point of either kind that the GPU has passed. Slow. */
static inline uint64_t queue_progress(const struct queue *queue)
{
	return max_u64(semaphore_load(&queue->vram->timeline), queue_reached(queue));
}

/* The point must be signalled, or be followed by one that is. */
int queue_wait(struct queue *queue, uint64_t point, uint64_t deadline_ns);
/* The same, for a point that is known to be a fence. */
int queue_wait_for_fence(struct queue *queue, uint64_t fence, uint64_t deadline_ns);
/* The same, bounded by the device's stall timeout. */
int queue_stall(struct queue *queue, uint64_t point);
/* As the backend's sleep(): it neither spins first, nor says why it returned. */
void queue_sleep(struct queue *queue, uint64_t point, uint64_t deadline_ns);

#endif
