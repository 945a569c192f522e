// SPDX-License-Identifier: MIT
/* Allocating and freeing in a stream's order. */
#include "core/memory/memory.h"
#include "core/stream/stream.h"

int gpu_stream_alloc(struct gpu_stream *stream, uint64_t size_bytes, uint32_t flags,
		     uint64_t *address_out)
{
	struct queue_point end;
	int ret = handle_check(stream);

	if (!ret)
		ret = stream_check_not_capturing(stream, "an allocation");
	if (ret)
		return ret;
	if (!address_out)
		return fail_null("address_out");
	end = (struct queue_point){ stream->queue, stream->last_point };
	return memory_alloc(stream->device, &end, size_bytes, flags, address_out);
}

int gpu_stream_free(struct gpu_stream *stream, uint64_t address)
{
	int ret = handle_check(stream);

	if (!ret)
		ret = stream_check_not_capturing(stream, "a free");
	if (ret)
		return ret;
	return memory_free(stream->device,
			   &(struct queue_point){ stream->queue, stream->last_point }, address);
}
