/* SPDX-License-Identifier: MIT */
/* Memory that is mapped for the GPU. reclaim.h has the calls that most users of it need. */
#ifndef LIBGPU_CORE_MEMORY_BUFFER_H
#define LIBGPU_CORE_MEMORY_BUFFER_H

#include "core/memory/manager.h"
#include "core/queue/fence_set.h"

enum buffer_kind {
	BUFFER_DEVICE,
	BUFFER_RESERVED, /* only addresses, until buffer_back() */
	BUFFER_IMPORTED, /* part of what another process exported */
	BUFFER_DEVICE_MAPPED, /* from here on the CPU reaches it too, but reads very slowly */
	BUFFER_DEVICE_MAYBE_MAPPED, /* mapped for the CPU only within the budget of BAR1 */
	BUFFER_COMMANDS, /* mapped, and below PUSH_VA_LIMIT */
	BUFFER_HOST, /* those before it are in VRAM */
	BUFFER_HOST_COMMANDS, /* below PUSH_VA_LIMIT; kept until the device closes */
	BUFFER_MANAGED, /* as BUFFER_HOST, but its memory may be replaced, also by VRAM */
	BUFFER_USER_PAGES,
};

struct buffer {
	struct list link;
	enum buffer_kind kind;
	uint64_t va;
	uint64_t size_bytes; /* in whole pages */
	void *cpu;
	uint64_t bar1_bytes; /* what it has taken with device_take_bar1() */
	struct backend_memory *memory;
	struct backend_mapping mapping; /* of BUFFER_MANAGED; empty if it is not mapped */
	struct fence_set retired_at;
	bool may_be_kept; /* after its free; see kept.h */

	/* Other devices may share the pages of BUFFER_HOST, which last until the last user goes. */
	atomic_uint page_users;
	struct buffer *origin; /* whose pages it shares; may be NULL */

	struct list mirrors; /* for peer.c */

	/* For late_map.c. */
	char *_Atomic late_cpu;
	_Atomic uint64_t small_copies;

	/* For registration.c. */
	struct tree_node node;
	unsigned int registrations;
};

/* Makes one attempt. */
int buffer_alloc(struct gpu_device *device, enum buffer_kind kind, uint64_t size_bytes,
		 struct buffer **buffer_out);
/* Allocates VRAM for a reserved buffer, and maps it. */
int buffer_back(struct gpu_device *device, struct buffer *buffer);
int buffer_pin(struct gpu_device *device, struct va_range pages, struct buffer **buffer_out);
/* Pins the pages of another device's BUFFER_HOST. */
int buffer_share(struct gpu_device *device, struct buffer *origin, struct buffer **buffer_out);
/* Maps a part of exported VRAM. */
int buffer_import(struct gpu_device *device, int fd, uint64_t offset_bytes, uint64_t size_bytes,
		  struct buffer **buffer_out);
/* At once, so no unfinished work may use it. */
void buffer_destroy(struct gpu_device *device, struct buffer *buffer);
/* Ends one of the users of a BUFFER_HOST's pages. */
void buffer_put_pages(struct buffer *buffer);

/* Fresh pages, aligned as VRAM of that size is unless they are few; or NULL. */
void *buffer_map_host_pages(uint64_t size_bytes);
uint64_t host_page_bytes(void);
uint64_t vram_page_bytes(uint64_t size_bytes);
/* Fails for more than the device has. */
int buffer_check_size(struct gpu_device *device, uint64_t size_bytes);

static inline bool buffer_kind_is_vram(enum buffer_kind kind)
{
	return kind < BUFFER_HOST;
}

/* Small copies are fastest as CPU stores, but mapping takes time, and room in BAR1. */
static inline enum buffer_kind buffer_kind_for_user(uint64_t size_bytes)
{
	return size_bytes <= 16 * MIB ? BUFFER_DEVICE_MAYBE_MAPPED : BUFFER_DEVICE;
}

/* Where the backend can, makes a kernel's access to some bytes a fault, or allows it again. */
static inline void buffer_guard(struct gpu_device *device, struct va_range range, bool forbidden)
{
	if (device->ops->memory_guard && range.size_bytes)
		device->ops->memory_guard(device->backend, range.va, range.size_bytes, forbidden);
}

/* Guards the bytes after those that were asked for. */
static inline void buffer_guard_tail(struct gpu_device *device, const struct buffer *buffer,
				     uint64_t used_bytes)
{
	buffer_guard(device,
		     (struct va_range){ buffer->va + used_bytes, buffer->size_bytes - used_bytes },
		     true);
}

#endif
