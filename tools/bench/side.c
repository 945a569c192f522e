// SPDX-License-Identifier: MIT
#include <assert.h>
#include <inttypes.h>

#include "bench/host.h"
#include "bench/side.h"

#define WAKE_UP_LAUNCHES 8

EMBED_FILE(kernel_code, "tools/bench/kernel.fatbin");

bool side_open(struct side *side)
{
	if (!side->is_open)
		side->is_open = side->ops->open(side->target);
	return side->is_open;
}

void *side_load_add(struct side *side)
{
	return LOAD_EMBEDDED(side, kernel_code);
}

void side_start(struct side *side, uint32_t stream_count)
{
	if (!side_open(side))
		exit(EXIT_FAILURE);
	if (!side->add_kernel)
		side->add_kernel = side->ops->find_kernel(side_load_add(side), "add");
	while (side->stream_count < stream_count) {
		struct stream *stream = &side->streams[side->stream_count++];

		stream->side = side;
		stream->handle = side->ops->create_stream();
		stream->sum = side->ops->alloc_device(sizeof(stream->expected_sum));
		/* New, so that a stale sum fails; odd, so that lost launches never cancel. */
		stream->amount = (uint32_t)now_ns() | 1;
		stream->is_first = true;
	}
	side->stream = side->streams[0].handle;
}

void side_end_row(struct side *side)
{
	while (side->allocation_count)
		side->ops->free_device(side->allocations[--side->allocation_count]);
	free(side->state);
	side->state = NULL;
}

void side_close(struct side *side)
{
	free(side->pageable.words);
	if (side->is_open)
		side->ops->close();
}

void *side_new_state(struct side *side, size_t size_bytes)
{
	side->state = allocate_zeroed(size_bytes);
	return side->state;
}

uint64_t side_alloc(struct side *side, size_t size_bytes)
{
	uint64_t address = side->ops->alloc_device(size_bytes);

	assert(side->allocation_count < ARRAY_SIZE(side->allocations));
	side->allocations[side->allocation_count++] = address;
	return address;
}

uint64_t *side_pinned(struct side *side, size_t index, size_t size_bytes)
{
	struct host_buffer *buffer = &side->pinned[index];

	if (size_bytes > buffer->size_bytes) {
		if (buffer->words)
			side->ops->free_pinned(buffer->words);
		*buffer = (struct host_buffer){ side->ops->alloc_pinned(size_bytes), size_bytes };
	}
	return buffer->words;
}

uint64_t *side_pageable(struct side *side, size_t size_bytes)
{
	struct host_buffer *buffer = &side->pageable;

	if (size_bytes > buffer->size_bytes) {
		free(buffer->words);
		*buffer = (struct host_buffer){ allocate_zeroed(size_bytes), size_bytes };
		pattern_write(pattern_new(), buffer->words, size_bytes);
	}
	return buffer->words;
}

void side_upload(struct side *side, uint64_t dst, const void *src, size_t size_bytes)
{
	side->ops->copy_to_device(side->stream, dst, src, size_bytes);
	side->ops->wait(side->stream);
}

void side_download(struct side *side, void *dst, uint64_t src, size_t size_bytes)
{
	side->ops->copy_to_host(side->stream, dst, src, size_bytes);
	side->ops->wait(side->stream);
}

void side_wake(struct side *side)
{
	stream_launch(&side->streams[0], WAKE_UP_LAUNCHES);
	side->ops->wait(side->stream);
}

void stream_record(struct stream *stream, uint32_t count)
{
	const struct side *side = stream->side;
	const struct launch *add = ADD_LAUNCH(stream);

	for (uint32_t i = 0; i < count; i++) {
		side->ops->launch(stream->handle, add);
		stream->is_first = false;
	}
}

void stream_expect(struct stream *stream, uint32_t count)
{
	stream->expected_sum += count * stream->amount;
}

void stream_launch(struct stream *stream, uint32_t count)
{
	stream_record(stream, count);
	stream_expect(stream, count);
}

void stream_launch_on(struct stream *stream, void *handle)
{
	stream->side->ops->launch(handle, ADD_LAUNCH(stream));
	stream->is_first = false;
	stream_expect(stream, 1);
}

void stream_check(struct stream *stream)
{
	uint32_t sum = ~stream->expected_sum;

	/* Only the first stream copies, so that the others need no channel for that. */
	stream->side->ops->wait(stream->handle);
	side_download(stream->side, &sum, stream->sum, sizeof(sum));
	if (sum != stream->expected_sum)
		die("wrong data: the kernels' sum is %#" PRIx32 ", but should be %#" PRIx32, sum,
		    stream->expected_sum);
}
