// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/memory/buffer.h"
#include "core/stream/timestamp_slot.h"

#define STAMPS_PER_BUFFER 256

static int grow_pool(struct gpu_device *device, struct stamp_pool *pool)
{
	struct timestamp_report **spare, *stamps;
	struct buffer *buffer;
	int ret;

	spare = reallocarray(pool->spare, pool->total_count + STAMPS_PER_BUFFER, sizeof(void *));
	if (!spare)
		return fail_no_memory();
	pool->spare = spare;
	ret = buffer_create_locked(device, BUFFER_HOST, STAMPS_PER_BUFFER * sizeof(*stamps),
				   &buffer);
	if (ret)
		return ret;

	stamps = buffer->cpu;
	for (size_t i = 0; i < STAMPS_PER_BUFFER; i++)
		stamp_put(pool, &stamps[i]);
	pool->total_count += STAMPS_PER_BUFFER;
	return 0;
}

int stamp_get(struct gpu_device *device, struct stamp_pool *pool,
	      struct timestamp_report **stamp_out)
{
	int ret = pool->spare_count ? 0 : grow_pool(device, pool);

	if (!ret)
		*stamp_out = pool->spare[--pool->spare_count];
	return ret;
}

void stamp_put(struct stamp_pool *pool, struct timestamp_report *stamp)
{
	pool->spare[pool->spare_count++] = stamp;
}

void stamp_pool_fini(struct stamp_pool *pool)
{
	free(pool->spare);
}
