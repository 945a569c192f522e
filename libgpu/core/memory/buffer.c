// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/memory/buffer.h"
#include "core/memory/pool.h"

/* An unmapped gap follows each buffer in VRAM, so that running off its last page faults. */
#define GUARD_BYTES BACKEND_BIG_PAGE_BYTES

uint64_t host_page_bytes(void)
{
	return sysconf(_SC_PAGESIZE);
}

static struct arena *arena_of(struct gpu_device *device, const struct buffer *buffer)
{
	return buffer->kind == BUFFER_COMMANDS ? &device->command_arena : &device->arena;
}

int buffer_check_size(struct gpu_device *device, uint64_t size_bytes)
{
	uint64_t vram_bytes = device->backend->caps.vram_bytes;

	if (size_bytes > vram_bytes)
		return fail(-ENOMEM,
			    "out of device memory: %" PRIu64
			    " bytes asked of a device that has %" PRIu64,
			    size_bytes, vram_bytes);
	return 0;
}

static int create_vram(struct gpu_device *device, struct buffer *buffer, uint64_t size_bytes)
{
	struct backend_memory_desc desc = {
		.kind = buffer->kind == BUFFER_DEVICE ? BACKEND_VRAM : BACKEND_VRAM_MAPPED,
	};
	int ret = buffer_check_size(device, size_bytes);

	if (ret)
		return ret;
	desc.page_bytes = align_up(size_bytes, BACKEND_BIG_PAGE_BYTES) >= BACKEND_HUGE_PAGE_BYTES ?
				  BACKEND_HUGE_PAGE_BYTES :
				  BACKEND_BIG_PAGE_BYTES;
	desc.size_bytes = align_up(size_bytes, desc.page_bytes);
	ret = arena_alloc(arena_of(device, buffer), desc.size_bytes + GUARD_BYTES, desc.page_bytes,
			  &desc.va);
	if (ret)
		return ret;

	ret = device->ops->memory_create(device->backend, &desc, &buffer->memory);
	if (ret && buffer->kind == BUFFER_DEVICE_MAYBE_MAPPED) {
		desc.kind = BACKEND_VRAM;
		ret = device->ops->memory_create(device->backend, &desc, &buffer->memory);
	}
	if (ret) {
		arena_free(arena_of(device, buffer), desc.va, desc.size_bytes + GUARD_BYTES);
		if (ret == -ENOMEM)
			return fail(ret, "out of device memory for %" PRIu64 " more bytes (%s)",
				    size_bytes, error_text());
		return ret;
	}
	buffer->va = desc.va;
	buffer->size_bytes = desc.size_bytes;
	buffer->cpu = buffer->memory->cpu;
	return 0;
}

static int pin_pages(struct gpu_device *device, struct buffer *buffer, struct va_range pages)
{
	struct backend_memory_desc desc = {
		.kind = BACKEND_HOST,
		.va = pages.va,
		.size_bytes = pages.size_bytes,
		.page_bytes = host_page_bytes(),
		.may_replace_pages = buffer->kind != BUFFER_USER_PAGES,
	};

	buffer->va = pages.va;
	buffer->size_bytes = pages.size_bytes;
	buffer->cpu = va_to_pointer(pages.va);
	return device->ops->memory_create(device->backend, &desc, &buffer->memory);
}

/* Huge pages pin ten times faster, but the kernel gives them only to aligned ranges. */
static char *map_host_pages(uint64_t size_bytes)
{
	uint64_t slack = size_bytes >= BACKEND_HUGE_PAGE_BYTES ? BACKEND_HUGE_PAGE_BYTES : 0;
	char *cpu = mmap(NULL, size_bytes + slack, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (cpu == MAP_FAILED)
		return NULL;
	if (slack) {
		uint64_t head = align_up((uintptr_t)cpu, slack) - (uintptr_t)cpu;

		if (head)
			munmap(cpu, head);
		cpu += head;
		munmap(cpu + size_bytes, slack - head);
		madvise(cpu, size_bytes, MADV_HUGEPAGE);
	}
	/* Copy-on-write could otherwise leave the child with the pages that the GPU knows. */
	madvise(cpu, size_bytes, MADV_DONTFORK);
	return cpu;
}

static int create_host(struct gpu_device *device, struct buffer *buffer, uint64_t size_bytes)
{
	uint64_t mapped_bytes = align_up(size_bytes, host_page_bytes());
	char *cpu = NULL;
	int ret;

	/* Pinning more than exists would wake the OOM killer instead of failing. */
	if (size_bytes / host_page_bytes() < (uint64_t)sysconf(_SC_PHYS_PAGES))
		cpu = map_host_pages(mapped_bytes);
	if (!cpu)
		return fail(-ENOMEM, "out of host memory for %" PRIu64 " pinned bytes", size_bytes);
	ret = pin_pages(device, buffer, (struct va_range){ (uintptr_t)cpu, mapped_bytes });
	if (ret)
		munmap(cpu, mapped_bytes);
	return ret;
}

/* Its pages take the place of some of the arena's reservation, and go with that. */
static int create_host_commands(struct gpu_device *device, struct buffer *buffer,
				uint64_t size_bytes)
{
	struct va_range pages = { 0, align_up(size_bytes, host_page_bytes()) };
	int ret = arena_alloc(&device->command_arena, align_up(size_bytes, BACKEND_HUGE_PAGE_BYTES),
			      BACKEND_HUGE_PAGE_BYTES, &pages.va);

	if (ret)
		return ret;
	if (mprotect(va_to_pointer(pages.va), pages.size_bytes, PROT_READ | PROT_WRITE))
		return fail_no_memory();
	madvise(va_to_pointer(pages.va), pages.size_bytes, MADV_DONTFORK);
	return pin_pages(device, buffer, pages);
}

static int create(struct gpu_device *device, enum buffer_kind kind, struct va_range range,
		  struct buffer **buffer_out)
{
	struct buffer *buffer = calloc(1, sizeof(*buffer));
	int ret;

	if (!buffer)
		return fail_no_memory();
	buffer->kind = kind;
	if (kind == BUFFER_USER_PAGES)
		ret = pin_pages(device, buffer, range);
	else if (kind == BUFFER_HOST)
		ret = create_host(device, buffer, range.size_bytes);
	else if (kind == BUFFER_HOST_COMMANDS)
		ret = create_host_commands(device, buffer, range.size_bytes);
	else
		ret = create_vram(device, buffer, range.size_bytes);
	if (ret) {
		free(buffer);
		return ret;
	}
	list_append(&device->buffers, &buffer->link);
	*buffer_out = buffer;
	return 0;
}

static void destroy_unlinked(struct gpu_device *device, struct buffer *buffer)
{
	device->ops->memory_destroy(device->backend, buffer->memory);
	if (buffer->kind == BUFFER_HOST)
		munmap(buffer->cpu, buffer->size_bytes);
	else if (buffer->kind != BUFFER_USER_PAGES && buffer->kind != BUFFER_HOST_COMMANDS)
		arena_free(arena_of(device, buffer), buffer->va, buffer->size_bytes + GUARD_BYTES);
	free(buffer);
}

void buffer_destroy_locked(struct gpu_device *device, struct buffer *buffer)
{
	list_remove(&buffer->link);
	destroy_unlinked(device, buffer);
}

static void destroy_first(struct gpu_device *device, struct list *list)
{
	destroy_unlinked(device, container_of(list_pop(list), struct buffer, link));
}

static const struct mark *oldest_retirement(struct gpu_device *device)
{
	if (list_empty(&device->retired_buffers))
		return NULL;
	return &list_first(&device->retired_buffers, struct buffer, link)->retired_at;
}

static void reap_locked(struct gpu_device *device)
{
	const struct mark *mark;

	while ((mark = oldest_retirement(device)) && mark_reached(device, mark))
		destroy_first(device, &device->retired_buffers);
}

void buffers_reap(struct gpu_device *device)
{
	pthread_mutex_lock(&device->lock);
	reap_locked(device);
	pool_trim_locked(device, option_value(device, GPU_OPTION_POOL_KEEP_BYTES));
	pthread_mutex_unlock(&device->lock);
}

static bool is_vram(enum buffer_kind kind)
{
	return kind < BUFFER_HOST;
}

int buffer_create_locked(struct gpu_device *device, enum buffer_kind kind, uint64_t size_bytes,
			 struct buffer **buffer_out)
{
	struct va_range range = { 0, size_bytes };
	int ret;

	reap_locked(device);
	ret = create(device, kind, range, buffer_out);
	if (ret == -ENOMEM && is_vram(kind) && pool_trim_locked(device, 0))
		ret = create(device, kind, range, buffer_out);
	return ret;
}

int buffer_pin_locked(struct gpu_device *device, struct va_range pages, struct buffer **buffer_out)
{
	return create(device, BUFFER_USER_PAGES, pages, buffer_out);
}

static bool find_holder(struct gpu_device *device, const struct shortage *shortage,
			struct mark *holder_out)
{
	const struct mark *retirement = oldest_retirement(device);

	if (retirement && mark_is_within(retirement, &shortage->limit)) {
		*holder_out = *retirement;
		return true;
	}
	return shortage->is_of_vram &&
	       pool_find_holder_locked(device, &shortage->limit, holder_out);
}

bool shortage_retry(struct gpu_device *device, struct shortage *shortage, int *ret)
{
	struct mark holder;

	if (*ret != -ENOMEM || shortage->is_over)
		return false;
	pthread_mutex_lock(&device->lock);
	if (!shortage->has_begun)
		mark_now(device, &shortage->limit);
	shortage->has_begun = true;
	shortage->is_over = !find_holder(device, shortage, &holder);
	pthread_mutex_unlock(&device->lock);

	/* With no holder, there is still a last attempt: one may have ended since the one before. */
	*ret = shortage->is_over ? 0 : mark_wait(device, &holder, stall_timeout_ns(device));
	return !*ret;
}

int buffer_create(struct gpu_device *device, enum buffer_kind kind, uint64_t size_bytes,
		  struct buffer **buffer_out)
{
	int ret = is_vram(kind) ? buffer_check_size(device, size_bytes) : 0;
	struct shortage shortage;

	if (ret)
		return ret;
	shortage_init(&shortage, is_vram(kind));
	do {
		pthread_mutex_lock(&device->lock);
		ret = buffer_create_locked(device, kind, size_bytes, buffer_out);
		pthread_mutex_unlock(&device->lock);
	} while (shortage_retry(device, &shortage, &ret));
	return ret;
}

void buffer_retire(struct gpu_device *device, struct buffer *buffer)
{
	pthread_mutex_lock(&device->lock);
	mark_now(device, &buffer->retired_at);
	list_remove(&buffer->link);
	list_append(&device->retired_buffers, &buffer->link);
	reap_locked(device);
	pthread_mutex_unlock(&device->lock);
}

void buffers_release(struct gpu_device *device)
{
	while (!list_empty(&device->retired_buffers))
		destroy_first(device, &device->retired_buffers);
	while (!list_empty(&device->buffers))
		destroy_first(device, &device->buffers);
}
