// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/memory/buffer.h"
#include "core/memory/pointer.h"
#include "core/memory/quarantine.h"

/* Generic pointers to shared and local memory point into a window each, of this alignment. */
#define WINDOW_BYTES (4 * GIB)
/* Addresses for each byte of VRAM: room for guards, alignment and fragmentation. */
#define ARENA_PER_VRAM_BYTE 4
/* Graphs take 1 KiB a launch. AddressSanitizer leaves few low addresses, hence the minimum. */
#define COMMAND_ARENA_BYTES (4 * GIB)
#define COMMAND_ARENA_MIN_BYTES (128 * MIB)

static int reserve_addresses(struct gpu_device *device)
{
	const struct backend_caps *caps = &device->backend->caps;
	struct va_range avoid = { caps->reserved_va, caps->reserved_bytes };
	uint64_t arena_bytes =
		align_up(caps->vram_bytes, GIB) * ARENA_PER_VRAM_BYTE + 3 * WINDOW_BYTES;
	struct memory_manager *memory = device->memory;
	struct hw_context *context = &device->context;
	int ret;

	ret = arena_init(&memory->arena, arena_bytes, 0, avoid);
	if (!ret)
		pointer_note_device(memory->arena.range);
	if (!ret && arena_init(&memory->command_arena, COMMAND_ARENA_BYTES, PUSH_VA_LIMIT, avoid))
		ret = arena_init(&memory->command_arena, COMMAND_ARENA_MIN_BYTES, PUSH_VA_LIMIT,
				 avoid);
	if (!ret)
		ret = arena_alloc(&memory->arena, WINDOW_BYTES, WINDOW_BYTES,
				  &context->shared_window_va);
	if (!ret)
		ret = arena_alloc(&memory->arena, WINDOW_BYTES, WINDOW_BYTES,
				  &context->local_window_va);
	return ret;
}

int memory_init(struct gpu_device *device)
{
	struct memory_manager *memory = calloc(1, sizeof(*memory));
	int ret;

	if (!memory)
		return fail_no_memory();
	region_map_init(&memory->regions);
	pthread_mutex_init(&memory->local.lock, NULL);
	pthread_rwlock_init(&memory->reclaim_lock, NULL);
	pthread_mutex_init(&memory->lock, NULL);
	list_init(&memory->buffers);
	list_init(&memory->retired_buffers);
	list_init(&memory->kept_buffers);
	list_init(&memory->quarantine);
	memory->pinned.device = device;
	list_init(&memory->pinned.link);
	list_init(&memory->pinned.held);
	list_init(&memory->pinned.borrowed);
	memory->virtual.device = device;
	list_init(&memory->virtual.link);
	list_init(&memory->virtual.instances);
	list_init(&memory->virtual.bindings);
	list_init(&memory->virtual.ranges);
	pthread_mutex_init(&memory->ipc.lock, NULL);
	device->memory = memory;

	ret = reserve_addresses(device);
	if (ret)
		memory_release(device);
	return ret;
}

void memory_release(struct gpu_device *device)
{
	struct memory_manager *memory = device->memory;

	/* Their memory goes with the buffers. */
	while (quarantine_take(device, 0, &(struct region){ 0 }))
		;
	list_for_each_entry_safe(struct buffer, buffer, &memory->retired_buffers, link)
		buffer_destroy(device, buffer);
	list_for_each_entry_safe(struct buffer, buffer, &memory->kept_buffers, link)
		buffer_destroy(device, buffer);
	list_for_each_entry_safe(struct buffer, buffer, &memory->buffers, link)
		buffer_destroy(device, buffer);
	arena_fini(&memory->command_arena);
	pointer_note_unmapping(memory->arena.range);
	arena_fini(&memory->arena);
	pthread_mutex_destroy(&memory->ipc.lock);
	pthread_mutex_destroy(&memory->lock);
	pthread_rwlock_destroy(&memory->reclaim_lock);
	pthread_mutex_destroy(&memory->local.lock);
	region_map_fini(&memory->regions);
	free(memory);
}

int memory_publish(struct gpu_device *device, struct gpu_stream *stream,
		   const struct region *region)
{
	int ret = region_insert(&device->memory->regions, region);

	if (!ret && device->hooks.checker)
		device->hooks.checker->allocation->allocate(device, stream, region);
	return ret;
}

bool memory_take(struct gpu_device *device, struct gpu_stream *stream, uint64_t va,
		 enum gpu_memory_kind kind, struct region *region_out)
{
	bool found = region_take(&device->memory->regions, va, kind, region_out);

	if (found && device->hooks.checker)
		device->hooks.checker->allocation->free(device, stream, region_out);
	return found;
}
