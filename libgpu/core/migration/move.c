// SPDX-License-Identifier: MIT
/*
 * A move copies a chunk to new memory, and puts that at the chunk's address. Nothing may write
 * meanwhile: the device is idle and takes no work, and the program's threads are paused. One
 * mremap() commits the move. Up to there the chunk has not changed, so any step may fail.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/migration/migration.h"
#include "util/bulk.h"
#include "util/pause.h"

#define POLL_US 20
/* A pause takes longer only if a paused thread has a lock that the copy needs. */
#define PAUSE_BASE_NS (200 * NSEC_PER_MSEC)
#define PAUSE_NS_PER_BYTE 4
#define PAUSE_MAX_DOUBLINGS 4 /* after failures, since the model can be slower yet */
/* Managed memory leaves this part of the VRAM to others. */
#define VRAM_LEFT_DIVISOR 8

struct move {
	struct gpu_device *device;
	struct queue *queue;
	struct buffer *pages;
	bool to_vram;
	unsigned int back_off;
	/* The new memory, at an address of its own on both the CPU and the GPU. */
	void *cpu;
	uint64_t bar1_bytes;
	struct backend_memory *memory;
	struct backend_mapping mapping;
};

/* Holding the device */

/* It takes no lock that a paused thread is likely to hold, as queue_wait() would. */
static int await_idle(struct queue *queue, uint64_t deadline_ns)
{
	struct gpu_device *device = queue->device;

	queue_signal(queue, UINT64_MAX);
	while (!queue_is_idle(queue) && !queue->is_parked) {
		if (device->ops->status(device->backend, &(struct backend_fault){ 0 }))
			return fail(-EIO, "the device has faulted");
		if (clock_now_ns() > deadline_ns)
			return fail(-EAGAIN, "other work kept the device busy");
		scheduler_help(&device->queues->scheduler);
		usleep(POLL_US);
	}
	return 0;
}

int move_begin(struct migration *migration, uint64_t limit_ns)
{
	struct gpu_device *device = migration->device;
	struct scheduler *scheduler = &device->queues->scheduler;
	int ret = migration->stream ? 0 : gpu_stream_create(device, NULL, &migration->stream);
	uint64_t deadline_ns;

	if (!ret)
		ret = shared_channel_create(scheduler, BACKEND_ENGINE_UPLOAD);
	if (!ret)
		ret = shared_channel_create(scheduler, BACKEND_ENGINE_COPY);
	if (ret)
		return ret;
	stream_hold_queue(migration->stream);
	queues_freeze(device);
	deadline_ns = clock_deadline_ns(limit_ns);
	for (unsigned int i = 0; i < queue_count(device) && !ret; i++)
		ret = await_idle(queue_at(device, i), deadline_ns);
	if (!ret && migration->stream->queue->is_parked)
		ret = fail(-EAGAIN, "no queue is free for the copy");
	if (ret)
		move_end(migration);
	return ret;
}

void move_end(struct migration *migration)
{
	queues_thaw(migration->device);
	stream_release_queue(migration->stream);
}

/* What must hold before a move to VRAM */

static int take_room(struct move *move)
{
	uint64_t size_bytes = move->pages->size_bytes, free_bytes;
	struct gpu_device *device = move->device;
	int ret = device->ops->free_vram(device->backend, &free_bytes);

	if (ret)
		return ret;
	if (free_bytes < size_bytes + device->backend->caps.vram_bytes / VRAM_LEFT_DIVISOR)
		return fail(-ENOMEM, "too little device memory is free");
	/* The CPU has two mappings of it, and NVIDIA's module gives each its own room. */
	if (!device_take_bar1(device, 2 * size_bytes))
		return fail(-ENOMEM, "BAR1 is too small: enable resizable BAR");
	move->bar1_bytes = 2 * size_bytes;
	return 0;
}

/* A sandbox may keep system calls from a device's mapping. */
static int check_system_calls(void *vram)
{
	int ends[2];
	bool work;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return fail(-ENOMEM, "cannot make a pipe: %s", strerror(errno));
	work = write(ends[1], vram, 1) == 1 && read(ends[0], vram, 1) == 1;
	close(ends[0]);
	close(ends[1]);
	return work ? 0 : fail(-EPERM, "system calls cannot use device memory here");
}

/*
 * Some hosts pass no locked access on to PCIe: each one reads all ones and stores nothing. So one
 * is enough to tell, and it locks the host's bus.
 */
static enum atomics try_atomics(uint32_t *vram)
{
	uint32_t old;

	*vram = 1;
	old = bulk_locked_add(vram, 2);
	bulk_read_back(vram);
	return old == 1 && *vram == 3 ? ATOMICS_KEPT : ATOMICS_LOST;
}

static int check_atomics(const struct migration *migration)
{
	if (migration->atomics == ATOMICS_LOST)
		return fail(-EPERM, "this host loses the CPU's atomic updates of device memory");
	return 0;
}

/* Through such files, other hardware could go on using the old pages, and cannot use VRAM. */
static int check_files(void)
{
	DIR *files = opendir("/proc/self/fd");
	const struct dirent *entry;
	int ret = 0;

	if (!files)
		return fail(-EPERM, "cannot list the open files in /proc: %s", strerror(errno));
	while (!ret && (entry = readdir(files))) {
		int flags = fcntl((int)strtol(entry->d_name, NULL, 10), F_GETFL);
		char name[32] = "";

		if (readlinkat(dirfd(files), entry->d_name, name, sizeof(name) - 1) > 0 &&
		    ((flags >= 0 && (flags & O_DIRECT)) || strstr(name, "[io_uring]") ||
		     strstr(name, "/dev/infiniband/") || strstr(name, "/dev/vfio/")))
			ret = fail(-EPERM, "file descriptor %s does direct I/O", entry->d_name);
	}
	closedir(files);
	return ret;
}

/* The move */

static int create_new_memory(struct move *move)
{
	struct gpu_device *device = move->device;
	struct migration *migration = device->migration;
	struct backend_memory_desc desc = {
		.kind = move->to_vram ? BACKEND_VRAM_MAPPED : BACKEND_HOST,
		.size_bytes = move->pages->size_bytes,
		.page_bytes = move->to_vram ? vram_page_bytes(move->pages->size_bytes) :
					      host_page_bytes(),
		.may_replace_pages = true,
	};
	int ret = move->to_vram ? check_atomics(migration) ?: take_room(move) : 0;

	if (ret)
		return ret;
	move->cpu = buffer_map_host_pages(desc.size_bytes);
	if (!move->cpu)
		return fail_no_memory();
	desc.host_pages = move->to_vram ? NULL : move->cpu;
	ret = device->ops->memory_alloc(device->backend, &desc, &move->memory);
	if (ret || !move->to_vram)
		return ret;
	ret = device->ops->memory_map_cpu(device->backend, move->memory, move->cpu);
	if (!ret)
		ret = check_system_calls(move->cpu);
	if (!ret && migration->atomics == ATOMICS_UNTRIED)
		migration->atomics = try_atomics(move->cpu);
	return ret ? ret : check_atomics(migration);
}

static int queue_copy(struct move *move, uint64_t offset)
{
	struct copy_lines lines = {
		.dst = move->mapping.va + offset,
		.src = move->pages->va + offset,
		.length_bytes = min_u64(move->pages->size_bytes - offset, PUSH_COPY_MAX_BYTES),
		.count = 1,
	};
	struct command command;

	pthread_mutex_lock(&move->queue->lock);
	if (command_begin_locked(&command, move->queue, 0,
				 COMMAND_COPY | COMMAND_SIGNAL |
					 (move->to_vram ? COMMAND_UPLOAD : 0))) {
		pthread_mutex_unlock(&move->queue->lock);
		return fail(-ENOMEM, "cannot queue a copy");
	}
	push_copy(&command.push, &command.queue->device->context, &lines, &command.release);
	command_submit(&command);
	return 0;
}

static int copy(struct move *move)
{
	struct gpu_device *device = move->device;
	int ret;

	move->mapping = (struct backend_mapping){ .va = (uintptr_t)move->cpu,
						  .size_bytes = move->pages->size_bytes };
	ret = device->ops->memory_map(device->backend, move->memory, &move->mapping);
	if (ret)
		return ret;
	/* The copy engine could overtake the last stores through BAR1. */
	bulk_read_back(move->queue->vram);
	for (uint64_t done = 0; done < move->mapping.size_bytes && !ret;
	     done += PUSH_COPY_MAX_BYTES) {
		ret = queue_copy(move, done);
		if (!ret)
			ret = await_idle(move->queue, UINT64_MAX);
	}
	device->ops->memory_unmap(device->backend, move->memory, &move->mapping);
	return ret;
}

static int pause_threads(struct move *move, struct pause **pause_out)
{
	struct scheduler *scheduler = &move->device->queues->scheduler;
	struct pause_desc desc = {
		.limit_ns = (PAUSE_BASE_NS + move->pages->size_bytes * PAUSE_NS_PER_BYTE)
			    << min_u64(move->back_off, PAUSE_MAX_DOUBLINGS),
		.spared_name = move->device->backend->caps.thread_name,
	};
	int ret;

	/* So that no thread is paused while it holds them. */
	pthread_mutex_lock(&move->queue->lock);
	pthread_mutex_lock(&scheduler->lock);
	desc.spared_id = scheduler->thread_id;
	ret = pause_begin(&desc, pause_out);
	pthread_mutex_unlock(&scheduler->lock);
	pthread_mutex_unlock(&move->queue->lock);
	return ret;
}

static int move_for_cpu(struct move *move)
{
	uint64_t size_bytes = move->pages->size_bytes;
	struct pause *pause;
	int ret = pause_threads(move, &pause);

	if (ret)
		return ret;
	ret = move->to_vram ? check_files() : 0;
	if (!ret)
		ret = copy(move);
	if (!ret)
		ret = pause_make_last(pause);
	if (!ret && mremap(move->cpu, size_bytes, size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
			   move->pages->cpu) == MAP_FAILED)
		ret = -ENOSPC;
	pause_end(pause);
	return ret == -ENOSPC ? fail(ret, "mremap() failed: see vm.max_map_count") : ret;
}

/* The data is safe by now, but without this mapping the device cannot go on. */
static void move_for_gpu(struct move *move)
{
	struct gpu_device *device = move->device;
	struct buffer *pages = move->pages;
	int ret = 0;

	device->ops->memory_unmap(device->backend, pages->memory, &pages->mapping);
	device->ops->memory_free(device->backend, pages->memory);
	device_return_bar1(device, pages->bar1_bytes);
	pages->memory = move->memory;
	pages->bar1_bytes = move->bar1_bytes;
	if (!move->to_vram && device->ops->memory_moved)
		ret = device->ops->memory_moved(device->backend, pages->memory, pages->cpu);
	if (!ret)
		ret = device->ops->memory_map(device->backend, pages->memory, &pages->mapping);
	if (ret) {
		pages->mapping.size_bytes = 0;
		device->hooks.fault->report(device,
					    &(struct backend_fault){ .kind = GPU_FAULT_OTHER });
	}
}

int move_chunk(struct migration *migration, struct managed_chunk *chunk)
{
	struct gpu_device *device = migration->device;
	struct move move = { device, migration->stream->queue, chunk->pages,
			     !chunk->residency.is_in_vram, chunk->residency.back_off };
	int ret = device_check_fault(device);

	if (!ret)
		ret = create_new_memory(&move);
	if (!ret)
		ret = move_for_cpu(&move);
	if (ret) {
		if (move.cpu)
			munmap(move.cpu, move.pages->size_bytes);
		if (move.memory)
			device->ops->memory_free(device->backend, move.memory);
		device_return_bar1(device, move.bar1_bytes);
		return ret;
	}
	move_for_gpu(&move);
	buffer_guard_tail(device, move.pages, chunk->used_bytes);
	chunk->residency.is_in_vram = move.to_vram;
	device->managed_in_vram += move.to_vram ? 1 : -1;
	return 0;
}
