// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/bsearch.h>
#include <linux/slab.h>

#include "mm/memory.h"

int skua_backing_reserve(struct skua_backing *backing, size_t max_extents)
{
	backing->size = 0;
	backing->extent_count = 0;
	if (max_extents == 1)
		backing->extents = &backing->only;
	else
		backing->extents = kvmalloc_array(max_extents, sizeof(*backing->extents),
						  GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return backing->extents ? 0 : -ENOMEM;
}

void skua_backing_append(struct skua_backing *backing, u64 addr, u64 size)
{
	struct skua_extent *next = &backing->extents[backing->extent_count];

	if (backing->extent_count && next[-1].addr + next[-1].size == addr) {
		next[-1].size += size;
	} else {
		*next = (struct skua_extent){ .offset = backing->size, .addr = addr, .size = size };
		backing->extent_count++;
	}
	backing->size += size;
}

void skua_backing_release(struct skua_backing *backing)
{
	if (backing->extents != &backing->only)
		kvfree(backing->extents);
	backing->extents = NULL;
	backing->size = 0;
}

static int skua_extent_compare(const void *key, const void *element)
{
	const struct skua_extent *extent = element;
	const u64 *offset = key;

	if (*offset < extent->offset)
		return -1;
	return *offset - extent->offset >= extent->size;
}

/* The extent that holds @offset, which must be within the backing. */
const struct skua_extent *skua_backing_find(const struct skua_backing *backing, u64 offset)
{
	return bsearch(&offset, backing->extents, backing->extent_count, sizeof(*backing->extents),
		       skua_extent_compare);
}
