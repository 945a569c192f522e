/* SPDX-License-Identifier: MIT */
/* Memory that the GPU can reach, from its creation until the last work that may use it is done. */
#ifndef LIBGPU_CORE_BUFFER_H
#define LIBGPU_CORE_BUFFER_H

#include "core/device/device.h"

enum buffer_kind {
	BUFFER_DEVICE,
	BUFFER_DEVICE_MAPPED, /* the CPU reaches it too, but reads very slowly */
	BUFFER_DEVICE_MAYBE_MAPPED, /* as the last while BAR1 has room, and then as the first */
	BUFFER_COMMANDS, /* mapped, and below PUSH_VA_LIMIT */
	BUFFER_HOST, /* those before it are in VRAM */
	BUFFER_HOST_COMMANDS, /* as the last, and below PUSH_VA_LIMIT; kept until the device closes */
	BUFFER_USER_PAGES,
};

struct buffer {
	struct list link;
	enum buffer_kind kind;
	uint64_t va;
	uint64_t size_bytes; /* in whole pages */
	void *cpu;
	struct backend_memory *memory;
	struct mark retired_at;
};

/* The state of an allocation that waits for freed memory to come back. */
struct shortage {
	bool is_of_vram;
	bool has_begun;
	bool is_over;
	struct mark limit; /* later work is not waited for, or the waiting might never end */
};

/* These take the device's lock. Creating may stall, for freed memory to come back. */
int buffer_create(struct gpu_device *device, enum buffer_kind kind, uint64_t size_bytes,
		  struct buffer **buffer_out);
/* Destroys the buffer once the work queued so far is done. */
void buffer_retire(struct gpu_device *device, struct buffer *buffer);
/* Destroys the retired buffers whose work is done, and what the pool may not keep. */
void buffers_reap(struct gpu_device *device);
/* Takes the result of an attempt, and says whether to make another. May stall, and so fail. */
bool shortage_retry(struct gpu_device *device, struct shortage *shortage, int *ret);

/* These need the device's lock. */
int buffer_create_locked(struct gpu_device *device, enum buffer_kind kind, uint64_t size_bytes,
			 struct buffer **buffer_out);
int buffer_pin_locked(struct gpu_device *device, struct va_range pages, struct buffer **buffer_out);
void buffer_destroy_locked(struct gpu_device *device, struct buffer *buffer);

/* For gpu_device_close(), once the queues are gone. */
void buffers_release(struct gpu_device *device);

uint64_t host_page_bytes(void);
/* Fails for more than the device has. */
int buffer_check_size(struct gpu_device *device, uint64_t size_bytes);

static inline void shortage_init(struct shortage *shortage, bool is_of_vram)
{
	shortage->is_of_vram = is_of_vram;
	shortage->has_begun = false;
	shortage->is_over = false;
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

#endif
