// SPDX-License-Identifier: MIT
/*
 * Pinning the caller's own memory. The GPU maps whole pages, and each only once, so a range is
 * pinned in up to three parts: a page at either end that it may share, and the pages between.
 */
#include <stdlib.h>

#include "core/memory/buffer.h"
#include "core/memory/registration.h"

#define PARTS 3

struct registration {
	struct list link;
	struct buffer *parts[PARTS];
};

struct registrations {
	/* Held while the driver pins and unpins, since ranges may share a page. */
	pthread_mutex_t lock;
	struct list all;
};

int registrations_init(struct gpu_device *device)
{
	struct registrations *registrations = malloc(sizeof(*registrations));

	if (!registrations)
		return fail_no_memory();
	pthread_mutex_init(&registrations->lock, NULL);
	list_init(&registrations->all);
	device->memory->registrations = registrations;
	return 0;
}

void registrations_release(struct gpu_device *device)
{
	struct registrations *registrations = device->memory->registrations;

	list_for_each_entry_safe(struct registration, registration, &registrations->all, link)
		free(registration);
	pthread_mutex_destroy(&registrations->lock);
	free(registrations);
}

/* Finds a part of a registration on the device's list by its address. */
static struct buffer *find_part(struct gpu_device *device, uint64_t va)
{
	list_for_each_entry(const struct registration, other, &device->memory->registrations->all,
			    link) {
		for (size_t i = 0; i < PARTS; i++) {
			if (other->parts[i] && other->parts[i]->va == va)
				return other->parts[i];
		}
	}
	return NULL;
}

/* The registration must be off the list. */
static void unpin(struct gpu_device *device, struct registration *registration)
{
	for (size_t i = 0; i < PARTS; i++) {
		struct buffer *part = registration->parts[i];

		if (part && !find_part(device, part->va))
			buffer_destroy(device, part);
	}
	free(registration);
}

static int pin(struct gpu_device *device, struct registration *registration, struct va_range range)
{
	uint64_t page = host_page_bytes(), end = range.va + range.size_bytes;
	uint64_t bounds[PARTS + 1] = {
		align_down(range.va, page),
		align_up(range.va, page),
		max_u64(align_down(end, page), align_up(range.va, page)),
		align_up(end, page),
	};
	int ret = 0;

	for (size_t i = 0; i < PARTS && !ret; i++) {
		struct va_range pages = { bounds[i], bounds[i + 1] - bounds[i] };

		if (!pages.size_bytes)
			continue;
		registration->parts[i] = find_part(device, pages.va);
		if (!registration->parts[i])
			ret = buffer_pin(device, pages, &registration->parts[i]);
	}
	return ret;
}

static int check_range(struct gpu_device *device, struct va_range range)
{
	const struct backend_caps *caps = &device->backend->caps;
	struct region other;

	if (!range.va)
		return fail_null("pointer");
	if (!range.size_bytes)
		return fail(-EINVAL, "the size to register is zero");
	if (!range_fits(range.va, range.size_bytes, UINT64_MAX - host_page_bytes()))
		return fail(-EINVAL, "the size to register runs past the end of the address space");
	if (va_ranges_overlap(range, device->memory->arena.range) ||
	    va_ranges_overlap(range, device->memory->command_arena.range))
		return fail(-EFAULT, "the range holds device addresses, not writable host memory");
	if (va_ranges_overlap(range, (struct va_range){ caps->reserved_va, caps->reserved_bytes }))
		return fail(-EFAULT,
			    "the driver uses these addresses on the GPU: register other memory");
	if (region_find(&device->memory->regions, range, &other))
		return fail(-EEXIST, "the memory at %p is already pinned",
			    va_to_pointer(max_u64(other.range.va, range.va)));
	return 0;
}

static int register_locked(struct gpu_device *device, struct va_range range)
{
	struct registration *registration;
	int ret = check_range(device, range);

	if (ret)
		return ret;
	registration = calloc(1, sizeof(*registration));
	if (!registration)
		return fail_no_memory();
	ret = pin(device, registration, range);
	if (!ret)
		ret = region_insert(&device->memory->regions,
				    &(struct region){ range, GPU_MEMORY_REGISTERED, registration });
	if (ret)
		unpin(device, registration);
	else
		list_append(&device->memory->registrations->all, &registration->link);
	return ret;
}

int gpu_host_register(struct gpu_device *device, void *pointer, size_t size_bytes, uint32_t flags)
{
	int ret = device_check_alive(device);

	if (!ret)
		ret = check_flags(flags, 0);
	if (ret)
		return ret;
	pthread_mutex_lock(&device->memory->registrations->lock);
	ret = register_locked(device, (struct va_range){ (uintptr_t)pointer, size_bytes });
	pthread_mutex_unlock(&device->memory->registrations->lock);
	return ret;
}

int gpu_host_unregister(struct gpu_device *device, void *pointer)
{
	struct registration *registration;
	uint64_t va = (uintptr_t)pointer;
	struct region region;
	int ret = device_check(device);

	if (ret)
		return ret;
	if (!region_find(&device->memory->regions, (struct va_range){ va, 1 }, &region) ||
	    region.kind != GPU_MEMORY_REGISTERED || region.range.va != va)
		return fail(-EINVAL, "%p is not the start of a registered range", pointer);
	/* After a fault nothing runs any more, so unpinning is safe too. */
	ret = gpu_device_wait(device, stall_timeout_ns(device));
	if (ret == -ETIMEDOUT)
		return ret;

	pthread_mutex_lock(&device->memory->registrations->lock);
	registration = region_remove(&device->memory->regions, va, GPU_MEMORY_REGISTERED);
	if (registration) {
		list_remove(&registration->link);
		unpin(device, registration);
	}
	pthread_mutex_unlock(&device->memory->registrations->lock);
	return 0;
}
