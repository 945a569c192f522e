// SPDX-License-Identifier: MIT
/* Bytes that the CPU moves: through BAR1, or within host memory on several threads. */
#include <string.h>
#include <sys/mman.h>

#include "core/copy/copier.h"
#include "core/copy/route.h"
#include "util/bulk.h"

#define TASK_BYTES (64 * KIB)
/* Less is done before another thread is awake. */
#define BYTES_PER_THREAD (512 * KIB)
/* From here on the destination would not stay in the cache anyway. */
#define PAST_CACHE_MIN_BYTES (4 * MIB)
/* Threads that fault within one such span wait for each other. */
#define PAGE_TABLE_SPAN_BYTES (2 * MIB)

typedef void row_mover(void *dst, const void *src, size_t size_bytes);

struct host_move {
	const struct transfer *part;
	row_mover *move;
};

static void copy_row(void *dst, const void *src, size_t size_bytes)
{
	memcpy(dst, src, size_bytes);
}

/* Repeats the 8 bytes at @pattern. It never reads @dst, which may be VRAM. */
static void fill_row(void *dst, const void *pattern, size_t size_bytes)
{
	uint64_t block[32];

	for (size_t i = 0; i < ARRAY_SIZE(block); i++)
		block[i] = *(const uint64_t *)pattern;
	for (size_t done = 0; done < size_bytes; done += sizeof(block))
		memcpy((char *)dst + done, block, min_u64(size_bytes - done, sizeof(block)));
}

static char *row_at(const struct side *side, uint64_t row, uint64_t slice)
{
	return side->cpu + row * side->row_pitch + slice * side->slice_pitch;
}

static void move_rows(const struct transfer *transfer, row_mover *move)
{
	for (uint64_t slice = 0; slice < transfer->slices; slice++) {
		for (uint64_t row = 0; row < transfer->rows; row++)
			move(row_at(&transfer->dst, row, slice),
			     transfer_is_fill(transfer) ? (const char *)&transfer->pattern :
							  row_at(&transfer->src, row, slice),
			     transfer->width);
	}
}

void move_by_this_thread(const struct transfer *transfer)
{
	if (transfer_is_fill(transfer))
		move_rows(transfer, fill_row);
	else
		move_rows(transfer, transfer->src.place == PLACE_DEVICE ? bulk_load : copy_row);
}

static void run_task(const void *context, uint64_t task)
{
	const struct host_move *move = context;
	uint64_t end = min_u64((task + 1) * TASK_BYTES, transfer_bytes(move->part));
	struct transfer piece;

	for (uint64_t done = task * TASK_BYTES; done < end; done += transfer_bytes(&piece)) {
		piece = transfer_piece(move->part, done,
				       (struct piece_limit){ end - done, UINT64_MAX, UINT64_MAX });
		move_rows(&piece, move->move);
	}
	if (move->move == bulk_store)
		drain_write_combining();
}

static unsigned int workers_for(struct gpu_device *device, uint64_t whole_bytes)
{
	uint64_t threads = min_u64(whole_bytes / BYTES_PER_THREAD,
				   option_value(device, GPU_OPTION_COPY_THREADS));

	return threads ? threads - 1 : 0;
}

void move_in_host_memory(struct gpu_device *device, const struct transfer *part,
			 uint64_t whole_bytes, bool more_follows)
{
	unsigned int workers = workers_for(device, whole_bytes);
	/* Cached lines would only pass to another core, or to the engine that reads them. */
	bool is_past_cache =
		workers || part->dst.place == PLACE_PINNED || whole_bytes >= PAST_CACHE_MIN_BYTES;
	struct host_move move = { part, is_past_cache ? bulk_store : copy_row };
	struct thread_pool_job job = {
		.run = run_task,
		.context = &move,
		.tasks = align_up(transfer_bytes(part), TASK_BYTES) / TASK_BYTES,
		.workers = workers,
		.more_follows = more_follows,
	};

	thread_pool_run(&device->copier->threads, &job);
}

/* If this fails, as it does before Linux 5.14, the copy takes the faults. */
static void populate_span(const void *first_span, uint64_t span)
{
	char *start = (char *)first_span + span * PAGE_TABLE_SPAN_BYTES;
	unsigned char is_resident;

	if (!mincore(start, 1, &is_resident) && !(is_resident & 1))
		madvise(start, PAGE_TABLE_SPAN_BYTES, MADV_POPULATE_WRITE);
}

void populate_destination(struct gpu_device *device, const struct transfer *transfer)
{
	uint64_t start = align_up(transfer->dst.va, PAGE_TABLE_SPAN_BYTES);
	uint64_t end = align_down(transfer->dst.va + transfer->width, PAGE_TABLE_SPAN_BYTES);
	struct thread_pool_job job = {
		.run = populate_span,
		.context = va_to_pointer(start),
		.tasks = (end - start) / PAGE_TABLE_SPAN_BYTES,
		.workers = workers_for(device, transfer->width),
		.more_follows = true,
	};

	if (start < end)
		thread_pool_run(&device->copier->threads, &job);
}

void route_by_cpu(struct gpu_device *device, const struct transfer *transfer)
{
	bool needs_lock = device->backend->caps.export_moves_memory;

	if (transfer_bytes(transfer) > TASK_BYTES && transfer->dst.place != PLACE_DEVICE) {
		move_in_host_memory(device, transfer, transfer_bytes(transfer), false);
		return;
	}
	if (needs_lock)
		pthread_rwlock_rdlock(&device->store_lock);
	move_by_this_thread(transfer);
	if (needs_lock)
		pthread_rwlock_unlock(&device->store_lock);
	if (transfer->dst.place != PLACE_DEVICE)
		return;

	/* Other paths overtake stores through BAR1, so they count as done only after a read. */
	bulk_read_back(row_at(&transfer->dst, transfer->rows - 1, transfer->slices - 1) +
		       transfer->width - 1);
}
