// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/memory/buffer.h"
#include "core/memory/peer.h"
#include "core/memory/pointer.h"

/* An unmapped gap follows each buffer in VRAM, so that running off its last page faults. */
#define GUARD_BYTES BACKEND_BIG_PAGE_BYTES

uint64_t host_page_bytes(void)
{
	return sysconf(_SC_PAGESIZE);
}

static struct arena *arena_of(struct memory_manager *memory, const struct buffer *buffer)
{
	return buffer->kind == BUFFER_COMMANDS ? &memory->command_arena : &memory->arena;
}

/* No kernel has a pointer into commands, and their addresses can be scarce. */
static uint64_t reserved_bytes(const struct buffer *buffer)
{
	return buffer->size_bytes + (buffer->kind == BUFFER_COMMANDS ? 0 : GUARD_BYTES);
}

static int take_addresses(struct memory_manager *memory, struct buffer *buffer, uint64_t size_bytes,
			  uint64_t align)
{
	int ret;

	pthread_mutex_lock(&memory->lock);
	ret = arena_alloc(arena_of(memory, buffer), size_bytes, align, &buffer->va);
	pthread_mutex_unlock(&memory->lock);
	return ret;
}

static void return_vram_addresses(struct memory_manager *memory, const struct buffer *buffer)
{
	pthread_mutex_lock(&memory->lock);
	arena_free(arena_of(memory, buffer), buffer->va, reserved_bytes(buffer));
	pthread_mutex_unlock(&memory->lock);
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

static int alloc_and_map(struct gpu_device *device, struct buffer *buffer,
			 const struct backend_memory_desc *desc)
{
	struct backend_mapping mapping = {
		.va = buffer->va,
		.size_bytes = desc->size_bytes,
		.ends_with_memory = buffer->kind != BUFFER_MANAGED,
	};
	int ret = device->ops->memory_alloc(device->backend, desc, &buffer->memory);

	if (ret)
		return ret;
	ret = device->ops->memory_map(device->backend, buffer->memory, &mapping);
	if (ret)
		device->ops->memory_free(device->backend, buffer->memory);
	else if (!mapping.ends_with_memory)
		buffer->mapping = mapping;
	return ret;
}

uint64_t vram_page_bytes(uint64_t size_bytes)
{
	if (align_up(size_bytes, BACKEND_BIG_PAGE_BYTES) >= BACKEND_HUGE_PAGE_BYTES)
		return BACKEND_HUGE_PAGE_BYTES;
	return BACKEND_BIG_PAGE_BYTES;
}

static int reserve_vram_addresses(struct gpu_device *device, struct buffer *buffer,
				  uint64_t size_bytes)
{
	uint64_t page_bytes = vram_page_bytes(size_bytes);

	buffer->size_bytes = align_up(size_bytes, page_bytes);
	return take_addresses(device->memory, buffer, reserved_bytes(buffer), page_bytes);
}

int buffer_back(struct gpu_device *device, struct buffer *buffer)
{
	bool is_optional = buffer->kind == BUFFER_DEVICE_MAYBE_MAPPED;
	bool is_mapped = is_optional ? device_take_bar1(device, buffer->size_bytes) :
				       buffer->kind >= BUFFER_DEVICE_MAPPED;
	struct backend_memory_desc desc = {
		.kind = is_mapped ? BACKEND_VRAM_MAPPED : BACKEND_VRAM,
		.size_bytes = buffer->size_bytes,
		.page_bytes = vram_page_bytes(buffer->size_bytes),
	};
	int ret = alloc_and_map(device, buffer, &desc);

	if (is_optional && is_mapped && ret) {
		device_return_bar1(device, buffer->size_bytes);
		desc.kind = BACKEND_VRAM;
		ret = alloc_and_map(device, buffer, &desc);
	} else if (is_optional && is_mapped) {
		buffer->bar1_bytes = buffer->size_bytes;
	}
	if (ret)
		buffer->memory = NULL;
	else
		buffer->cpu = buffer->memory->cpu;
	return ret;
}

static int create_vram(struct gpu_device *device, struct buffer *buffer, uint64_t size_bytes)
{
	int ret = buffer_check_size(device, size_bytes);

	if (!ret)
		ret = reserve_vram_addresses(device, buffer, size_bytes);
	if (ret)
		return ret;
	ret = buffer_back(device, buffer);
	if (ret)
		return_vram_addresses(device->memory, buffer);
	if (ret == -ENOMEM)
		return fail(ret, "out of device memory for %" PRIu64 " more bytes (%s)", size_bytes,
			    error_text());
	return ret;
}

static int pin_pages(struct gpu_device *device, struct buffer *buffer, struct va_range pages)
{
	struct backend_memory_desc desc = {
		.kind = BACKEND_HOST,
		.host_pages = va_to_pointer(pages.va),
		.size_bytes = pages.size_bytes,
		.page_bytes = host_page_bytes(),
		.may_replace_pages = buffer->kind != BUFFER_USER_PAGES,
	};

	buffer->va = pages.va;
	buffer->size_bytes = pages.size_bytes;
	buffer->cpu = va_to_pointer(pages.va);
	return alloc_and_map(device, buffer, &desc);
}

/* Huge pages pin ten times faster, but the kernel gives them only to aligned ranges. */
void *buffer_map_host_pages(uint64_t size_bytes)
{
	uint64_t slack = size_bytes >= BACKEND_BIG_PAGE_BYTES ? vram_page_bytes(size_bytes) : 0;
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
		cpu = buffer_map_host_pages(mapped_bytes);
	if (!cpu)
		return fail(-ENOMEM, "out of host memory for %" PRIu64 " pinned bytes", size_bytes);
	ret = pin_pages(device, buffer, (struct va_range){ (uintptr_t)cpu, mapped_bytes });
	if (ret)
		munmap(cpu, mapped_bytes);
	return ret;
}

/* These buffers fill huge pages of their own, since a page table has one size of page. */
static int take_host_command_addresses(struct memory_manager *memory, struct va_range *pages)
{
	struct va_range *left = &memory->host_commands_left;
	int ret = 0;

	pthread_mutex_lock(&memory->lock);
	if (left->size_bytes < pages->size_bytes) {
		struct va_range fresh = { 0, align_up(pages->size_bytes, BACKEND_HUGE_PAGE_BYTES) };

		ret = arena_alloc(&memory->command_arena, fresh.size_bytes, BACKEND_HUGE_PAGE_BYTES,
				  &fresh.va);
		if (!ret)
			*left = fresh;
	}
	if (!ret) {
		pages->va = left->va;
		left->va += pages->size_bytes;
		left->size_bytes -= pages->size_bytes;
	}
	pthread_mutex_unlock(&memory->lock);
	return ret;
}

/* Its pages take the place of some of the arena's reservation, and go with that. */
static int create_host_commands(struct gpu_device *device, struct buffer *buffer,
				uint64_t size_bytes)
{
	struct va_range pages = { 0, align_up(size_bytes, host_page_bytes()) };
	int ret = take_host_command_addresses(device->memory, &pages);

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
	buffer->page_users = 1;
	list_init(&buffer->mirrors);
	if (kind == BUFFER_USER_PAGES)
		ret = pin_pages(device, buffer, range);
	else if (kind == BUFFER_HOST || kind == BUFFER_MANAGED)
		ret = create_host(device, buffer, range.size_bytes);
	else if (kind == BUFFER_HOST_COMMANDS)
		ret = create_host_commands(device, buffer, range.size_bytes);
	else if (kind == BUFFER_RESERVED || kind == BUFFER_IMPORTED)
		ret = reserve_vram_addresses(device, buffer, range.size_bytes);
	else
		ret = create_vram(device, buffer, range.size_bytes);
	if (ret) {
		free(buffer);
		return ret;
	}
	pthread_mutex_lock(&device->memory->lock);
	list_append(&device->memory->buffers, &buffer->link);
	pthread_mutex_unlock(&device->memory->lock);
	ret = peers_add_buffer(device, buffer);
	if (ret)
		buffer_destroy(device, buffer);
	else
		*buffer_out = buffer;
	return ret;
}

int buffer_alloc(struct gpu_device *device, enum buffer_kind kind, uint64_t size_bytes,
		 struct buffer **buffer_out)
{
	return create(device, kind, (struct va_range){ 0, size_bytes }, buffer_out);
}

int buffer_pin(struct gpu_device *device, struct va_range pages, struct buffer **buffer_out)
{
	return create(device, BUFFER_USER_PAGES, pages, buffer_out);
}

int buffer_share(struct gpu_device *device, struct buffer *origin, struct buffer **buffer_out)
{
	int ret =
		buffer_pin(device, (struct va_range){ origin->va, origin->size_bytes }, buffer_out);

	if (ret)
		return ret;
	(*buffer_out)->origin = origin;
	atomic_fetch_add(&origin->page_users, 1);
	return 0;
}

int buffer_import(struct gpu_device *device, int fd, uint64_t offset_bytes, uint64_t size_bytes,
		  struct buffer **buffer_out)
{
	struct backend_mapping mapping = { 0, offset_bytes, size_bytes, .ends_with_memory = true };
	struct buffer *buffer;
	int ret = buffer_alloc(device, BUFFER_IMPORTED, size_bytes, &buffer);

	if (ret)
		return ret;
	mapping.va = buffer->va;
	ret = device->ops->memory_import(device->backend, fd, &buffer->memory);
	if (!ret)
		ret = device->ops->memory_map(device->backend, buffer->memory, &mapping);
	if (ret)
		buffer_destroy(device, buffer);
	else
		*buffer_out = buffer;
	return ret;
}

void buffer_put_pages(struct buffer *buffer)
{
	if (atomic_fetch_sub(&buffer->page_users, 1) > 1)
		return;
	if (buffer->kind == BUFFER_HOST || buffer->kind == BUFFER_MANAGED) {
		pointer_note_unmapping((struct va_range){ buffer->va, buffer->size_bytes });
		munmap(buffer->cpu, buffer->size_bytes);
	}
	free(buffer);
}

static void unmap_managed(struct gpu_device *device, struct buffer *buffer)
{
	if (buffer->mapping.size_bytes)
		device->ops->memory_unmap(device->backend, buffer->memory, &buffer->mapping);
	/* The CPU's mapping of VRAM must go before the VRAM, and its addresses after. */
	if (buffer->memory->cpu)
		(void)mmap(buffer->cpu, buffer->size_bytes, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void buffer_destroy(struct gpu_device *device, struct buffer *buffer)
{
	struct memory_manager *memory = device->memory;

	pthread_mutex_lock(&memory->lock);
	list_remove(&buffer->link);
	pthread_mutex_unlock(&memory->lock);

	if (device->hooks.checker)
		device->hooks.checker->allocation->unmap(device);
	peers_remove_buffer(device, buffer);
	if (buffer->kind == BUFFER_MANAGED)
		unmap_managed(device, buffer);
	if (buffer->late_cpu)
		munmap(buffer->late_cpu, buffer->size_bytes);
	if (buffer->memory)
		device->ops->memory_free(device->backend, buffer->memory);
	device_return_bar1(device, buffer->bar1_bytes);
	if (buffer_kind_is_vram(buffer->kind))
		return_vram_addresses(memory, buffer);
	if (buffer->origin)
		buffer_put_pages(buffer->origin);
	buffer_put_pages(buffer);
	atomic_fetch_add(&memory->buffers_destroyed, 1);
}
