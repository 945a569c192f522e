// SPDX-License-Identifier: GPL-2.0
/* What mapping costs, counted by the driver and, where it is the card, by the model. */
#include "lib/fixture.h"
#include "lib/pci.h"

#define FEW_BUFFERS 1000
#define MANY_BUFFERS 10000
#define SAMPLES 200

/* Zero on a card, which has no such count. */
static uint32_t model_count(enum model_register count)
{
	return card_refusal(NEEDS_MODEL) ? 0 : model_read(count);
}

CLIENT_FIXTURE(cost, NEEDS_COUNTERS);

TEST_F(cost, one_gib_takes_one_invalidation_and_2_mib_pages)
{
	struct client *client = &self->client;
	bool on_model = !card_refusal(NEEDS_MODEL);
	uint32_t invalidations;
	struct counters start, change;
	struct buffer vram;
	struct queue queue;

	if (client_memory(client).vram_free < GIB + GIB / 8)
		SKIP(return, "needs more than 1 GiB of free VRAM");
	queue_open_copy(&queue, client);
	vram = buffer_create(client, MEMORY_VRAM, GIB);
	start = counters_read();
	invalidations = model_count(MODEL_TLB_INVALIDATIONS);
	buffer_map_at(client, &vram, client_reserve(client, GIB));
	change = counters_since(&start);
	EXPECT_EQ(1, change.tlb_invalidations);
	EXPECT_EQ(on_model ? 1 : 0, model_count(MODEL_TLB_INVALIDATIONS) - invalidations);
	EXPECT_EQ(GIB / HUGE_PAGE, change.pages_2m);
	EXPECT_EQ(0, change.pages_64k + change.pages_4k);
	/* Smaller pages would take a table for each 2 MiB. */
	EXPECT_LE(change.live_page_tables, 4);

	queue_fill(&queue, vram.va, 1, SMALL_PAGE);
	queue_fill(&queue, vram.va + GIB - SMALL_PAGE, 2, SMALL_PAGE);
	EXPECT_TRUE(queue_sees_words(&queue, vram.va, SMALL_PAGE, 1));
	EXPECT_TRUE(queue_sees_words(&queue, vram.va + GIB - SMALL_PAGE, SMALL_PAGE, 2));

	start = counters_read();
	ASSERT_EQ(0, try_unmap(client, .va = vram.va));
	EXPECT_EQ(1, counters_since(&start).tlb_invalidations);
}

static struct counters cost_of_buffer(struct client *client, enum memory memory, uint64_t size)
{
	struct counters start = counters_read();

	buffer_new(client, memory, size);
	return counters_since(&start);
}

TEST_F(cost, pages_are_the_largest_that_divide_the_size)
{
	struct client *client = &self->client;

	EXPECT_EQ(3, cost_of_buffer(client, MEMORY_VRAM, 3 * HUGE_PAGE).pages_2m);
	EXPECT_EQ(33, cost_of_buffer(client, MEMORY_VRAM, 33 * BIG_PAGE).pages_64k);
	EXPECT_EQ(17, cost_of_buffer(client, MEMORY_VRAM, 17 * SMALL_PAGE).pages_4k);
	EXPECT_EQ(16, cost_of_buffer(client, MEMORY_HOST, BIG_PAGE).pages_4k);
}

struct cost {
	uint64_t steps;
	uint64_t invalidations;
	uint32_t bar_accesses;
};

/* Scatters the buffers over one range, so that neither end of a list is always the right one. */
static void add_buffers(struct client *client, uint64_t base, uint32_t first, uint32_t end)
{
	const uint32_t slots = 16384, stride = 6151;

	for (uint32_t i = first; i < end; i++) {
		struct buffer vram = buffer_create(client, MEMORY_VRAM, SMALL_PAGE);

		buffer_map_at(client, &vram, base + i * stride % slots * SMALL_PAGE);
	}
}

static struct cost cost_with(struct client *client, uint64_t base, uint32_t live)
{
	struct counters start = counters_read(), change;
	uint32_t bar_accesses = model_count(MODEL_BAR_ACCESSES);
	struct cost cost;

	require(start.live_buffers >= live);
	add_buffers(client, base, live, live + SAMPLES);
	change = counters_since(&start);
	cost = (struct cost){ change.map_work, change.tlb_invalidations,
			      model_count(MODEL_BAR_ACCESSES) - bar_accesses };
	note("with %u live, %u more take %lu steps, %lu invalidations, %u of the model's BAR accesses",
	     live, SAMPLES, cost.steps, cost.invalidations, cost.bar_accesses);
	return cost;
}

TEST_F_TIMEOUT(cost, grows_at_most_twofold_from_1000_to_10000_buffers, 120 * timeout_factor())
{
	struct client *client = &self->client;
	uint64_t base = client_reserve(client, GIB);
	struct cost few, many;

	add_buffers(client, base, 0, FEW_BUFFERS);
	few = cost_with(client, base, FEW_BUFFERS);
	add_buffers(client, base, FEW_BUFFERS + SAMPLES, MANY_BUFFERS);
	many = cost_with(client, base, MANY_BUFFERS);
	EXPECT_GE(few.steps, SAMPLES);
	EXPECT_LE(many.steps, 2 * few.steps);
	EXPECT_LE(many.invalidations, 2 * few.invalidations);
	EXPECT_TRUE(few.bar_accesses >= SAMPLES || card_refusal(NEEDS_MODEL));
	EXPECT_LE(many.bar_accesses, 2 * few.bar_accesses);
}

SELFTEST_MAIN
