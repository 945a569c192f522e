// SPDX-License-Identifier: GPL-2.0
/* Pages that an ECC error has retired. The model faults on a later use of one. Model only. */
#include "lib/fixture.h"
#include "lib/pci.h"

#define XID_CONTAINED_ECC 94
/* More than one call lists. */
#define RETIRED_PAGES 70

static void rebind(void)
{
	card_unbind();
	card_bind("skua");
}

/* A reset remaps the rows. */
static void repair(void)
{
	card_unbind();
	must(file_write(card_sysfs("reset"), "1"));
	card_bind("skua");
}

/* Takes all of VRAM, and returns how much that is. */
static uint64_t take_all(void)
{
	static struct filler filler;
	struct client client;
	uint64_t size;

	client_open(&client);
	filler_allocate(&client, &filler, GIB);
	size = filler.size;
	client_close(&client);
	return size;
}

CLIENT_FIXTURE(retired, NEEDS_MODEL | NEEDS_RELOAD | NEEDS_COUNTERS | NEEDS_FAULTS);

TEST_F_TIMEOUT(retired, pages_are_withheld_from_the_probe_on, 300)
{
	uint64_t free_bytes = client_memory(&self->client).vram_free;

	client_close(&self->client);
	for (uint32_t i = 0; i < RETIRED_PAGES; i++)
		model_write(MODEL_RETIRED_PAGE, 256 * MIB / SMALL_PAGE + 3 * i);
	rebind();
	EXPECT_EQ(free_bytes - RETIRED_PAGES * SMALL_PAGE, take_all());
	repair();
}

TEST_F_TIMEOUT(retired, page_does_not_return_when_its_buffer_is_freed, 300)
{
	struct client *client = &self->client;
	uint64_t free_bytes = client_memory(client).vram_free;
	struct buffer vram = buffer_new(client, MEMORY_VRAM, HUGE_PAGE);
	struct queue queue;

	queue_open_copy(&queue, client);
	model_inject(INJECT_ECC_ERROR);
	push_fill(&queue, vram.va + BIG_PAGE, 1, SMALL_PAGE);
	EXPECT_EQ(-EIO, queue_run(&queue));
	EXPECT_EQ(XID_CONTAINED_ECC, client_status(client, 0).xid);
	buffer_free(client, &vram);
	queue_close(&queue);
	client_close(client);

	EXPECT_EQ(free_bytes - SMALL_PAGE, take_all());
	EXPECT_TRUE(card_works());
	repair();
}

SELFTEST_MAIN
