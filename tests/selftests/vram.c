// SPDX-License-Identifier: GPL-2.0
/* VRAM when it is full or in pieces. */
#include "lib/fixture.h"

#define ARENA (8 * MIB)

/* The counters are asked for because filling VRAM would starve another user. */
CLIENT_FIXTURE(vram, NEEDS_FAULTS | NEEDS_COUNTERS);

static struct filler filler, pieces;

TEST_F(vram, exhaustion_is_an_error_and_passes)
{
	struct client *client = &self->client;
	struct buffer kept = buffer_new(client, MEMORY_VRAM, SMALL_PAGE);
	struct buffer host = buffer_create(client, MEMORY_HOST, SMALL_PAGE);
	uint64_t far = 1ull << 46, free_bytes;
	struct counters full;
	struct queue queue;

	queue_open_copy(&queue, client);
	queue_fill(&queue, kept.va, 1, kept.size);
	free_bytes = client_memory(client).vram_free;
	filler_allocate(client, &filler, 64 * GIB);
	EXPECT_EQ(free_bytes, filler.size);
	EXPECT_EQ(0, client_memory(client).vram_free);

	/* Page tables and channels need VRAM too. */
	full = counters_read();
	EXPECT_EQ(-ENOMEM, try_map(client, .handle = host.handle, .va = far, .size = host.size));
	EXPECT_EQ(-ENOENT, try_unmap(client, .va = far));
	EXPECT_EQ(-ENOMEM, try_queue_create(client, .ring_va = queue.ring.va, .ring_entries = 2));
	EXPECT_TRUE(counters_return_to(&full));
	EXPECT_TRUE(queue_sees_words(&queue, kept.va, kept.size, 1));

	filler_free(client, &filler);
	EXPECT_EQ(free_bytes, client_memory(client).vram_free);
	EXPECT_EQ(0, try_map(client, .handle = host.handle, .va = far, .size = host.size));
	EXPECT_TRUE(card_works());
}

static int try_far_map(struct client *client, const struct buffer *buffer)
{
	/* Astride the boundary, so that each of its two pages needs tables of its own. */
	return try_map(client, .handle = buffer->handle, .va = (1ull << 46) - SMALL_PAGE,
		       .size = buffer->size);
}

static int try_copy_queue(struct client *client, const struct buffer *ring)
{
	return try_queue_create(client, .engine = DRM_SKUA_ENGINE_COPY, .ring_va = ring->va,
				.ring_entries = 2);
}

/* Frees one page at a time until @attempt works, so that it fails at each of its steps in turn. */
static int count_clean_failures(struct client *client, const struct buffer *buffer,
				int (*attempt)(struct client *, const struct buffer *))
{
	for (int failures = 0;; failures++) {
		struct counters before = counters_read();
		int ret = attempt(client, buffer);

		if (ret != -ENOMEM)
			return ret ?: failures;
		require(counters_return_to(&before));
		require(pieces.count);
		buffer_free(client, &pieces.buffers[--pieces.count]);
	}
}

TEST_F(vram, a_call_that_runs_out_midway_changes_nothing)
{
	struct client *client = &self->client;
	struct buffer host = buffer_new(client, MEMORY_HOST, 2 * SMALL_PAGE);
	struct buffer spare = buffer_create(client, MEMORY_VRAM, 2 * BIG_PAGE);

	filler_allocate(client, &filler, 64 * GIB);
	buffer_free(client, &spare);
	filler_allocate(client, &pieces, SMALL_PAGE);
	EXPECT_GT(count_clean_failures(client, &host, try_far_map), 1);
	EXPECT_GT(count_clean_failures(client, &host, try_copy_queue), 0);
}

TEST_F(vram, scattered_pages_serve_and_merge_again)
{
	struct client *client = &self->client;
	struct buffer arena = buffer_create(client, MEMORY_VRAM, ARENA), scattered, whole;
	uint64_t va = client_reserve(client, ARENA), free_bytes;
	struct queue queue;

	queue_open_copy(&queue, client);
	filler_allocate(client, &filler, 64 * GIB);
	buffer_free(client, &arena);
	filler_allocate(client, &pieces, BIG_PAGE);
	ASSERT_EQ(ARENA / BIG_PAGE, pieces.count);
	for (size_t i = 0; i < pieces.count; i += 2)
		buffer_free(client, &pieces.buffers[i]);
	free_bytes = client_memory(client).vram_free;
	EXPECT_EQ(ARENA / 2, free_bytes);

	/* This size asks for a 2 MiB page, and the next does not. */
	EXPECT_EQ(-ENOMEM, buffer_try_create(client, MEMORY_VRAM, HUGE_PAGE, &whole));
	EXPECT_EQ(free_bytes, client_memory(client).vram_free);
	scattered = buffer_create(client, MEMORY_VRAM_VISIBLE, HUGE_PAGE + BIG_PAGE);
	buffer_map_at(client, &scattered, va);
	EXPECT_TRUE(queue_sees_words(&queue, va, scattered.size, 0));
	for (uint64_t offset = BIG_PAGE; offset < scattered.size; offset += BIG_PAGE)
		pattern_fill(scattered.cpu + offset - 8, 16, offset);
	EXPECT_TRUE(queue_sees_pattern(&queue, va + HUGE_PAGE - 8, 16, HUGE_PAGE));
	queue_put_pattern(&queue, va, scattered.size, 1);
	EXPECT_TRUE(queue_sees_pattern(&queue, va, scattered.size, 1));
	buffer_free(client, &scattered);

	for (size_t i = 1; i < pieces.count; i += 2)
		buffer_free(client, &pieces.buffers[i]);
	EXPECT_EQ(0, buffer_try_create(client, MEMORY_VRAM, ARENA, &whole));
}

SELFTEST_MAIN
