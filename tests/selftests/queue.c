// SPDX-License-Identifier: GPL-2.0
/* The queue ioctls, and what of the card's registers a file can map. */
#include "lib/fixture.h"

#define MAX_RING_ENTRIES 65536
#define RING_VA_END (1ull << 40)

CLIENT_FIXTURE(queue, NEEDS_CARD);

static int try_ring(struct client *client, uint64_t va, uint32_t entries)
{
	return try_queue_create(client, .engine = DRM_SKUA_ENGINE_COPY, .ring_va = va,
				.ring_entries = entries);
}

TEST_F(queue, create_with_bad_arguments)
{
	struct client *client = &self->client;
	struct buffer ring = buffer_new(client, MEMORY_VRAM, HUGE_PAGE);
	uint64_t va = ring.va;

	EXPECT_EQ(-EINVAL, try_queue_create(client, .engine = DRM_SKUA_ENGINE_UPLOAD + 1,
					    .ring_va = va, .ring_entries = 2));
	EXPECT_EQ(-EINVAL, try_queue_create(client, .flags = UNKNOWN_FLAG, .ring_va = va,
					    .ring_entries = 2));
	EXPECT_EQ(-EINVAL, try_ring(client, va, 0));
	EXPECT_EQ(-EINVAL, try_ring(client, va, 1));
	EXPECT_EQ(-EINVAL, try_ring(client, va, 3));
	EXPECT_EQ(-EINVAL, try_ring(client, va, 2 * MAX_RING_ENTRIES));
	EXPECT_EQ(-EINVAL, try_ring(client, va, 1u << 31));
	EXPECT_EQ(-EINVAL, try_ring(client, va + 4, 2));
	EXPECT_EQ(-EINVAL, try_ring(client, 0, 2));
	EXPECT_EQ(-EINVAL, try_ring(client, va - RING_ENTRY_BYTES, 2));
	EXPECT_EQ(-EINVAL, try_ring(client, va + ring.size - RING_ENTRY_BYTES, 2));
	EXPECT_EQ(-EINVAL, try_ring(client, -(uint64_t)RING_ENTRY_BYTES, 2));

	/* With a compute queue, the kernel's own range has mappings too. */
	EXPECT_EQ(0, try_queue_create(client, .ring_va = va, .ring_entries = MAX_RING_ENTRIES));
	EXPECT_EQ(-EINVAL, try_ring(client, client->info.kernel_va, 2));
}

TEST_F(queue, ring_lies_below_2_to_the_40)
{
	struct client *client = &self->client;
	struct buffer ring = buffer_create(client, MEMORY_VRAM, 2 * SMALL_PAGE);

	buffer_map_at(client, &ring, RING_VA_END - SMALL_PAGE);
	EXPECT_EQ(-EINVAL, try_ring(client, RING_VA_END, 2));
	EXPECT_EQ(-EINVAL, try_ring(client, RING_VA_END - RING_ENTRY_BYTES, 2));
	EXPECT_EQ(0, try_ring(client, ring.va, 2));
}

TEST_F(queue, other_calls_with_bad_arguments)
{
	struct client *client = &self->client;
	struct queue queue;
	uint32_t id;

	queue_open_copy(&queue, client);
	id = queue.created.id;
	EXPECT_NE(0, id);
	EXPECT_EQ(-EINVAL, try_submit(client, .id = id, .flags = UNKNOWN_FLAG));
	EXPECT_EQ(-EINVAL, try_submit(client, .id = id, .pad = 1));
	EXPECT_EQ(-EINVAL, try_submit(client, .id = id, .put = queue.created.ring_entries));
	EXPECT_EQ(-EINVAL, try_submit(client, .id = id, .put = UINT32_MAX));
	EXPECT_EQ(-ENOENT, try_submit(client, .id = 0));
	EXPECT_EQ(-ENOENT, try_submit(client, .id = NO_SUCH_ID));
	EXPECT_EQ(-EINVAL, try_status(client, .id = id, .flags = UNKNOWN_FLAG));
	EXPECT_EQ(-ENOENT, try_status(client, .id = NO_SUCH_ID));
	EXPECT_EQ(-EINVAL, try_queue_destroy(client, .id = id, .flags = UNKNOWN_FLAG));
	EXPECT_EQ(-ENOENT, try_queue_destroy(client, .id = 0));
	EXPECT_EQ(-ENOENT, try_queue_destroy(client, .id = UINT32_MAX));
	EXPECT_EQ(0, queue_run(&queue));

	EXPECT_EQ(0, try_queue_destroy(client, .id = id));
	EXPECT_EQ(-ENOENT, try_queue_destroy(client, .id = id));
	EXPECT_EQ(-ENOENT, try_status(client, .id = id));
	EXPECT_EQ(-ENOENT, try_submit(client, .id = id));
}

TEST_F(queue, status_is_zero_when_all_is_well)
{
	struct queue queue;

	EXPECT_EQ(0, client_status(&self->client, 0).status);
	queue_open_copy(&queue, &self->client);
	for (int by_id = 0; by_id < 2; by_id++) {
		struct drm_skua_queue_status status = {
			.id = by_id ? queue.created.id : 0,
			.status = UINT32_MAX,
			.xid = UINT32_MAX,
			.fault_va = UINT64_MAX,
		};

		ASSERT_EQ(0, client_ioctl(&self->client, DRM_IOCTL_SKUA_QUEUE_STATUS, &status));
		EXPECT_EQ(0, status.status | status.xid | status.fault_va);
	}
}

TEST_F(queue, capped_for_each_file)
{
	struct client *client = &self->client;
	struct queue first;

	queue_open_copy(&first, client);
	for (uint32_t count = 1; count < client->info.max_queues; count++)
		must(try_ring(client, first.ring.va, 2));
	EXPECT_EQ(-ENOSPC, try_ring(client, first.ring.va, 2));
	EXPECT_EQ(-ENOSPC, try_queue_create(client, .ring_va = first.ring.va, .ring_entries = 2));
	EXPECT_EQ(0, queue_run(&first));
	EXPECT_TRUE(card_works());
	ASSERT_EQ(0, try_queue_destroy(client, .id = first.created.id));
	EXPECT_EQ(0, try_ring(client, first.ring.va, 2));
}

TEST_F(queue, destroy_abandons_work)
{
	struct queue queue, next;

	queue_open_copy(&queue, &self->client);
	ASSERT_EQ(0, queue_run(&queue));
	push_gate(&queue);
	queue_submit(&queue);
	ASSERT_EQ(0, try_queue_destroy(&self->client, .id = queue.created.id));
	queue_open_gate(&queue);
	/* It is likely to get the same channel, and must start from the top of its own ring. */
	queue_open_copy(&next, &self->client);
	EXPECT_EQ(0, queue_run(&next));
	sleep_ns(QUIET_NS);
	EXPECT_EQ(1, queue_reached(&queue));
}

TEST_F(queue, belongs_to_one_file)
{
	struct client other;
	struct queue queue;

	queue_open_copy(&queue, &self->client);
	client_open(&other);
	EXPECT_EQ(-ENOENT, try_submit(&other, .id = queue.created.id));
	EXPECT_EQ(-ENOENT, try_status(&other, .id = queue.created.id));
	EXPECT_EQ(-ENOENT, try_queue_destroy(&other, .id = queue.created.id));
	EXPECT_EQ(-EINVAL, try_ring(&other, queue.created.ring_va, 2));
	EXPECT_NE(0, try_mmap(&other, queue.created.put_mmap_offset, SMALL_PAGE, MAP_SHARED));
	EXPECT_EQ(0, queue_run(&queue));
}

CLIENT_FIXTURE(doorbell, NEEDS_DOORBELL);

static void open_with_doorbell(struct queue *queue, struct client *client)
{
	queue_open(queue, client,
		   (struct queue_options){ .engine = DRM_SKUA_ENGINE_COPY, .by_doorbell = true });
}

TEST_F(doorbell, only_its_64_kib_can_be_mapped)
{
	struct client *client = &self->client;
	const uint64_t offset = client->info.doorbell_mmap_offset;
	const uint64_t size = DRM_SKUA_DOORBELL_MAP_SIZE;

	EXPECT_EQ(0, try_mmap(client, offset, size, MAP_SHARED));
	EXPECT_NE(0, try_mmap(client, offset, size, MAP_PRIVATE));
	EXPECT_NE(0, try_mmap(client, offset, size + SMALL_PAGE, MAP_SHARED));
	EXPECT_NE(0, try_mmap(client, offset, 16 * MIB, MAP_SHARED));
	EXPECT_NE(0, try_mmap(client, offset + SMALL_PAGE, size, MAP_SHARED));
	EXPECT_NE(0, try_mmap(client, offset + size, SMALL_PAGE, MAP_SHARED));
	EXPECT_NE(0, try_mmap(client, offset - SMALL_PAGE, size, MAP_SHARED));
	EXPECT_EQ(MAP_FAILED,
		  mremap(client_mmap(client, offset, size), size, 2 * size, MREMAP_MAYMOVE));
}

TEST_F(doorbell, put_pointer_is_one_page_and_starts_at_zero)
{
	struct client *client = &self->client;
	struct queue queue;

	for (int round = 0; round < 2; round++) {
		open_with_doorbell(&queue, client);
		ASSERT_LE(queue.created.put_offset, SMALL_PAGE - sizeof(uint32_t));
		EXPECT_EQ(0, *queue.put);
		EXPECT_NE(0, try_mmap(client, queue.created.put_mmap_offset, 2 * SMALL_PAGE,
				      MAP_SHARED));
		EXPECT_NE(0,
			  try_mmap(client, queue.created.put_mmap_offset, SMALL_PAGE, MAP_PRIVATE));
		EXPECT_EQ(0, queue_run(&queue));
		queue_close(&queue);
	}
}

CLIENT_FIXTURE(other_file, NEEDS_DOORBELL | NEEDS_MODEL);

TEST_F(other_file, an_old_put_page_reaches_no_other_file)
{
	struct client other;
	struct queue old, new;

	client_open(&other);
	open_with_doorbell(&old, &self->client);
	ASSERT_EQ(0, queue_run(&old));
	ASSERT_EQ(0, try_queue_destroy(&self->client, .id = old.created.id));
	open_with_doorbell(&new, &other);
	ASSERT_EQ(0, queue_run(&new));
	if (!read_crashes((void *)old.put))
		*old.put = 2;
	EXPECT_EQ(1, *new.put);
}

TEST_F(other_file, ringing_for_another_commits_nothing)
{
	struct queue queue, other_queue;
	struct client other;
	uint32_t put;

	client_open(&other);
	open_with_doorbell(&other_queue, &other);
	open_with_doorbell(&queue, &self->client);
	put = queue_stage(&queue);
	*other_queue.doorbell = queue.created.token;
	sleep_ns(QUIET_NS);
	EXPECT_EQ(0, queue_reached(&queue));
	queue_kick(&queue, put);
	EXPECT_EQ(0, queue_wait(&queue, 1));
}

SELFTEST_MAIN
