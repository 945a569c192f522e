/* SPDX-License-Identifier: MIT */
/*
 * Moving large allocations of managed memory between host memory and VRAM. In VRAM the CPU reaches
 * them through BAR1, at the same address, so no access ever faults. use.c sees what kernels use,
 * residency.c decides, and move.c moves. docs/memory.md has the rules.
 */
#ifndef LIBGPU_CORE_MIGRATION_MIGRATION_H
#define LIBGPU_CORE_MIGRATION_MIGRATION_H

#include "core/memory/managed_chunk.h"
#include "core/stream/stream.h"

/* What becomes of the CPU's atomic updates of VRAM. */
enum atomics {
	ATOMICS_UNTRIED,
	ATOMICS_KEPT,
	ATOMICS_LOST,
};

/* Under managed_lock. */
struct migration {
	struct gpu_device *device;
	struct gpu_stream *stream; /* for the copies */
	pthread_t thread;
	pthread_cond_t changed;
	enum atomics atomics;
	bool has_thread;
	bool is_stopping;
};

/* residency.c */
int migration_init(struct gpu_device *device);
/* No move begins after this. */
void migration_stop(struct gpu_device *device);
void migration_release(struct gpu_device *device);
/*
 * After the stream's earlier work, moves every chunk that is not where it is wanted. If @va is not
 * zero, the chunk there is first wanted in VRAM or not. May stall on a full queue.
 */
int residency_queue_moves(struct gpu_stream *stream, uint64_t va, bool to_vram);
/* As the hook. Needs managed_lock. May stall. */
int residency_evict(struct managed_chunk *chunk);

/* use.c. These are hooks. */
void use_note_launch(struct gpu_stream *stream, const struct gpu_kernel *kernel,
		     const struct gpu_launch_desc *desc);
void use_note_replay(struct gpu_stream *stream);

/* move.c. These need managed_lock. */

/* Keeps new work from the device, and waits up to @limit_ns until each queue is idle or parked. */
int move_begin(struct migration *migration, uint64_t limit_ns);
/* To the other side. If this fails, the chunk is as it was. */
int move_chunk(struct migration *migration, struct managed_chunk *chunk);
void move_end(struct migration *migration);

#endif
