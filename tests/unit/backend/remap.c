// SPDX-License-Identifier: MIT
#include "harness/harness.h"
/* libgpu has a macro of this name too. */
#undef fail
#include "core/memory/manager.h"
#include "unit/backend/remap.h"

#define SIZE_BYTES BACKEND_BIG_PAGE_BYTES
#define TIMEOUT_NS (60 * NSEC_PER_SEC)

/* Addresses that copies accept, with nothing mapped at them. */
static uint64_t reserve(struct gpu_device *device)
{
	struct region region = { .range.size_bytes = SIZE_BYTES, .kind = GPU_MEMORY_DEVICE };

	assert_int_equal(
		arena_alloc(&device->memory->arena, SIZE_BYTES, SIZE_BYTES, &region.range.va), 0);
	assert_int_equal(region_insert(&device->memory->regions, &region), 0);
	return region.range.va;
}

static struct backend_memory *allocate(struct gpu_device *device)
{
	struct backend_memory_desc desc = { BACKEND_VRAM, SIZE_BYTES, SIZE_BYTES };
	struct backend_memory *memory = NULL;

	assert_int_equal(device->ops->memory_alloc(device->backend, &desc, &memory), 0);
	return memory;
}

static void upload(struct gpu_stream *stream, uint64_t va, char bytes[SIZE_BYTES])
{
	random_fill(bytes, SIZE_BYTES);
	assert_int_equal(gpu_copy_from_host(stream, va, bytes, SIZE_BYTES), 0);
	assert_int_equal(gpu_stream_wait(stream, TIMEOUT_NS), 0);
}

static void assert_holds(struct gpu_stream *stream, uint64_t va, const char expected[SIZE_BYTES])
{
	static char actual[SIZE_BYTES];

	assert_int_equal(gpu_copy_to_host(stream, actual, va, SIZE_BYTES), 0);
	assert_int_equal(gpu_stream_wait(stream, TIMEOUT_NS), 0);
	assert_bytes_equal(actual, expected, SIZE_BYTES);
}

void assert_memory_can_be_remapped(struct gpu_device *device, struct gpu_stream *stream)
{
	static char moved_bytes[SIZE_BYTES], other_bytes[SIZE_BYTES];
	struct backend_memory *moved = allocate(device), *other = allocate(device);
	uint64_t old_va = reserve(device), new_va = reserve(device);
	const struct backend_ops *ops = device->ops;

	assert_int_equal(ops->memory_map(device->backend, moved, old_va), 0);
	upload(stream, old_va, moved_bytes);
	assert_int_equal(ops->memory_unmap(device->backend, moved), 0);
	assert_int_equal(ops->memory_map(device->backend, moved, new_va), 0);

	/* Through a stale TLB entry, this would overwrite the memory that moved. */
	assert_int_equal(ops->memory_map(device->backend, other, old_va), 0);
	upload(stream, old_va, other_bytes);
	assert_holds(stream, new_va, moved_bytes);
	assert_holds(stream, old_va, other_bytes);

	/* Memory is freed whether it is mapped, was mapped, or never was. */
	assert_int_equal(ops->memory_unmap(device->backend, other), 0);
	ops->memory_free(device->backend, moved);
	ops->memory_free(device->backend, other);
	ops->memory_free(device->backend, allocate(device));
}
