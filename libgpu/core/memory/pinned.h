/* SPDX-License-Identifier: MIT */
/* The user's pinned memory, which all open devices reach. */
#ifndef LIBGPU_CORE_MEMORY_PINNED_H
#define LIBGPU_CORE_MEMORY_PINNED_H

#include <gpu.h>

#include "core/memory/tree.h"
#include "util/list.h"

/* A device's share of it. Under pinned.c's lock. */
struct pinned_set {
	struct gpu_device *device;
	struct list link; /* among the open devices */
	struct list held; /* its mappings of what it allocated or registered itself */
	struct list borrowed; /* and of the rest */
	struct tree_node *parts; /* of its registrations, by address */
};

/* Maps what other devices have pinned. From here on, any thread may use the device's queues. */
int pinned_join(struct gpu_device *device);
/*
 * Takes what the device pinned away from the others. Its own buffers stay until it is destroyed.
 * May stall for the others' work. It need not have joined.
 */
void pinned_leave(struct gpu_device *device);

#endif
