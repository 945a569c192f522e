/* SPDX-License-Identifier: MIT */
/* Pinning the caller's own memory for one device. Each call needs pinned.c's lock. */
#ifndef LIBGPU_CORE_MEMORY_REGISTRATION_H
#define LIBGPU_CORE_MEMORY_REGISTRATION_H

#include "core/memory/buffer.h"

#define REGISTRATION_PARTS 3

/*
 * The GPU maps whole pages, and each only once, so a range is pinned in up to three parts: a page
 * at either end that it may share, and the pages between.
 */
struct registration {
	struct buffer *parts[REGISTRATION_PARTS];
};

/* @registration must be zeroed. */
int registration_pin(struct gpu_device *device, struct registration *registration,
		     struct va_range range);
/* At once, so no unfinished work may use it. */
void registration_unpin(struct gpu_device *device, struct registration *registration);

#endif
