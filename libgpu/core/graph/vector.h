/* SPDX-License-Identifier: MIT */
/* Memory that grows at its end. It starts out zeroed. */
#ifndef LIBGPU_CORE_GRAPH_VECTOR_H
#define LIBGPU_CORE_GRAPH_VECTOR_H

#include <errno.h>
#include <stdlib.h>

#include "util/error.h"

/* Measured: with doubling, copying and page faults took a quarter of the time of recording. */
#define VECTOR_GROWTH 4

struct vector {
	void *items;
	size_t used_bytes;
	size_t capacity_bytes;
};

static inline int vector_reserve(struct vector *vector, size_t more_bytes)
{
	size_t capacity_bytes = VECTOR_GROWTH * (vector->used_bytes + more_bytes);
	void *items;

	if (more_bytes <= vector->capacity_bytes - vector->used_bytes)
		return 0;
	items = realloc(vector->items, capacity_bytes);
	if (!items)
		return fail_no_memory();
	vector->items = items;
	vector->capacity_bytes = capacity_bytes;
	return 0;
}

/* Returns the new bytes, which must have been reserved. */
static inline void *vector_grow(struct vector *vector, size_t more_bytes)
{
	vector->used_bytes += more_bytes;
	return (char *)vector->items + vector->used_bytes - more_bytes;
}

#endif
