/* SPDX-License-Identifier: MIT */
/* The ranges that the user owns, by address. Copies are checked against them. */
#ifndef LIBGPU_CORE_MEMORY_REGION_H
#define LIBGPU_CORE_MEMORY_REGION_H

#include <gpu.h>
#include <pthread.h>

#include "core/memory/arena.h"
#include "core/memory/tree.h"

struct region {
	struct va_range range;
	enum gpu_memory_kind kind;
	void *owner; /* a buffer, a block of the pool, a pinned mapping or a module */
	void *cpu; /* device memory's first byte, write-combined; NULL unless the CPU reaches it */
	struct buffer *buffer; /* that holds it, if this device allocated it in VRAM */
	bool is_pooled;
	bool is_read_only;
	bool is_allocated; /* by a call on this device, for which the program must call a free */
	bool is_array;
};

struct region_map {
	/* Its own lock, so that copies do not queue behind a slow allocation. */
	pthread_rwlock_t lock;
	struct tree_node *root;
};

static inline bool region_is_pinned(const struct region *region)
{
	return region->kind == GPU_MEMORY_HOST || region->kind == GPU_MEMORY_REGISTERED;
}

/* Whether the CPU uses it at the GPU's address. */
static inline bool region_has_pointers(const struct region *region)
{
	return region_is_pinned(region) || region->kind == GPU_MEMORY_MANAGED;
}

void region_map_init(struct region_map *map);
void region_map_fini(struct region_map *map);
/* Fails with -EEXIST if it overlaps another. */
int region_insert(struct region_map *map, const struct region *region);
/* Removes the region of a kind that starts at va, if there is one. */
bool region_take(struct region_map *map, uint64_t va, enum gpu_memory_kind kind,
		 struct region *region_out);
/* The same, but returns its owner, or NULL. */
void *region_remove(struct region_map *map, uint64_t va, enum gpu_memory_kind kind);
/* Finds the first region that overlaps a range. */
bool region_find(struct region_map *map, struct va_range range, struct region *region_out);
/* Finds the region that holds an address, or else the one with a byte closest to it. */
bool region_find_nearest(struct region_map *map, uint64_t va, struct region *region_out);

#endif
