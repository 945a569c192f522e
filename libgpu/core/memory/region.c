// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/memory/region.h"
#include "util/error.h"
#include "util/macros.h"

struct entry {
	struct tree_node node; /* by its last byte */
	struct region region;
};

static struct entry *entry_of(struct tree_node *node)
{
	return node ? container_of(node, struct entry, node) : NULL;
}

void region_map_init(struct region_map *map)
{
	map->root = NULL;
	pthread_rwlock_init(&map->lock, NULL);
}

void region_map_fini(struct region_map *map)
{
	while (map->root) {
		struct entry *entry = entry_of(map->root);

		tree_remove(&map->root, &entry->node);
		free(entry);
	}
	pthread_rwlock_destroy(&map->lock);
}

static struct entry *first_overlapping(const struct region_map *map, struct va_range range)
{
	struct entry *entry = entry_of(tree_at_or_above(map->root, range.va));

	return entry && va_ranges_overlap(entry->region.range, range) ? entry : NULL;
}

int region_insert(struct region_map *map, const struct region *region)
{
	struct entry *entry = malloc(sizeof(*entry));
	const struct entry *other;
	int ret = 0;

	if (!entry)
		return fail_no_memory();
	entry->region = *region;

	pthread_rwlock_wrlock(&map->lock);
	other = first_overlapping(map, region->range);
	if (other)
		ret = fail(-EEXIST, "the memory at %#" PRIx64 " is already in use",
			   other->region.range.va);
	else
		tree_insert(&map->root, &entry->node,
			    region->range.va + region->range.size_bytes - 1);
	pthread_rwlock_unlock(&map->lock);
	if (ret)
		free(entry);
	return ret;
}

bool region_take(struct region_map *map, uint64_t va, enum gpu_memory_kind kind,
		 struct region *region_out)
{
	struct entry *entry;
	bool found;

	pthread_rwlock_wrlock(&map->lock);
	entry = entry_of(tree_at_or_above(map->root, va));
	found = entry && entry->region.range.va == va && entry->region.kind == kind;
	if (found)
		tree_remove(&map->root, &entry->node);
	pthread_rwlock_unlock(&map->lock);
	if (found) {
		*region_out = entry->region;
		free(entry);
	}
	return found;
}

void *region_remove(struct region_map *map, uint64_t va, enum gpu_memory_kind kind)
{
	struct region region;

	return region_take(map, va, kind, &region) ? region.owner : NULL;
}

bool region_find(struct region_map *map, struct va_range range, struct region *region_out)
{
	const struct entry *entry;

	pthread_rwlock_rdlock(&map->lock);
	entry = first_overlapping(map, range);
	if (entry)
		*region_out = entry->region;
	pthread_rwlock_unlock(&map->lock);
	return entry;
}

bool region_find_nearest(struct region_map *map, uint64_t va, struct region *region_out)
{
	const struct entry *nearest, *below;

	pthread_rwlock_rdlock(&map->lock);
	nearest = entry_of(tree_at_or_above(map->root, va));
	below = entry_of(tree_below(map->root, va));
	if (!nearest ||
	    (below && va - below->node.key <= max_u64(nearest->region.range.va, va) - va))
		nearest = below;
	if (nearest)
		*region_out = nearest->region;
	pthread_rwlock_unlock(&map->lock);
	return nearest;
}
