// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The test acts as the firmware. It uses word offsets, and none of the driver's structures. */
#include "gsp/msgq.h"
#include "tests/fake.h"

#define SLOTS 63
#define SLOT_WORDS 1024
#define ELEMENT_HEADER_BYTES 48
#define RPC_HEADER_BYTES 32
#define ONE_SLOT_PAYLOAD (SZ_4K - ELEMENT_HEADER_BYTES - RPC_HEADER_BYTES)

enum header_word { SIZE = 1, SLOT_SIZE, COUNT, WRITE_SLOT, FLAGS, READ_OFFSET, SLOTS_OFFSET };
enum message_word { CHECKSUM = 8, SEQUENCE, SLOT_COUNT, LENGTH = 14, FUNCTION, PAYLOAD = 20 };

/* Where each side publishes its place in the other's queue. */
#define HOST_READ 8
#define FIRMWARE_READ 16

struct peer {
	struct skua_msgq msgq;
	u32 *command;
	u32 *status;
	u32 sent;
};

static int peer_init(struct kunit *test)
{
	struct peer *peer = kunit_kzalloc(test, sizeof(*peer), GFP_KERNEL);
	struct skua_fake *fake;

	KUNIT_ASSERT_NOT_NULL(test, peer);
	KUNIT_ASSERT_EQ(test, 0, skua_fake_init(test));
	fake = test->priv;
	KUNIT_ASSERT_EQ(test, 0, skua_msgq_init(&peer->msgq, fake->sdev.drm.dev));
	peer->command = (u32 *)peer->msgq.command;
	peer->status = (u32 *)peer->msgq.status;

	KUNIT_EXPECT_EQ(test, -EAGAIN, skua_msgq_link(&peer->msgq));
	peer->status[SIZE] = SZ_256K;
	peer->status[SLOT_SIZE] = SZ_4K;
	peer->status[COUNT] = SLOTS;
	peer->status[FLAGS] = 1;
	peer->status[READ_OFFSET] = FIRMWARE_READ * sizeof(u32);
	peer->status[SLOTS_OFFSET] = SZ_4K;
	test->priv = peer;
	return skua_msgq_link(&peer->msgq);
}

/* A word of the message that starts at @slot. */
static u32 *word(u32 *queue, u32 slot, u32 index)
{
	return queue + SLOT_WORDS + (slot * SLOT_WORDS + index) % (SLOTS * SLOT_WORDS);
}

static u32 sum_of(u32 *queue, u32 slot, u32 payload_bytes)
{
	u32 sum = 0;

	for (u32 i = 0; i < PAYLOAD + ALIGN(payload_bytes, sizeof(u64)) / sizeof(u32); i++)
		sum ^= *word(queue, slot, i);
	return sum;
}

static u32 slots_of(u32 payload_bytes)
{
	return DIV_ROUND_UP(PAYLOAD * sizeof(u32) + payload_bytes, SZ_4K);
}

/* Its payload is words that count up. Returns its slot. */
static u32 peer_send(struct peer *peer, u32 payload_bytes)
{
	u32 slot = peer->status[WRITE_SLOT], *queue = peer->status;

	for (u32 i = 0; i < slots_of(payload_bytes) * SLOT_WORDS; i++)
		*word(queue, slot, i) = i < PAYLOAD ? 0 : i;
	*word(queue, slot, SEQUENCE) = peer->sent++;
	*word(queue, slot, SLOT_COUNT) = slots_of(payload_bytes);
	*word(queue, slot, LENGTH) = RPC_HEADER_BYTES + payload_bytes;
	*word(queue, slot, CHECKSUM) = sum_of(queue, slot, payload_bytes);
	queue[WRITE_SLOT] = (slot + slots_of(payload_bytes)) % SLOTS;
	return slot;
}

/* 23 slots in all, so that each round wraps the ring at a different offset. */
static const u32 payload_sizes[] = {
	0, 4, 13, ONE_SLOT_PAYLOAD, ONE_SLOT_PAYLOAD + 1, 100, ONE_SLOT_PAYLOAD + 15 * SZ_4K,
};

#define MESSAGES (10 * ARRAY_SIZE(payload_sizes))

static void lists_its_pages_and_describes_its_ring(struct kunit *test)
{
	static const u32 header[] = { 0, SZ_256K, SZ_4K, SLOTS, 0, 1, 32, SZ_4K };
	struct peer *peer = test->priv;
	const u64 *pages = (u64 *)(peer->command - SLOT_WORDS);
	struct gsp_rm_args args = {};

	skua_msgq_describe(&peer->msgq, &args);
	KUNIT_EXPECT_EQ(test, 129, args.queues_page_count);
	KUNIT_EXPECT_EQ(test, 0x1000, args.command_queue_offset);
	KUNIT_EXPECT_EQ(test, 0x41000, args.status_queue_offset);
	for (u64 i = 0; i < 129; i++)
		KUNIT_EXPECT_EQ(test, args.queues_dma_addr + i * SZ_4K, pages[i]);
	KUNIT_EXPECT_MEMEQ(test, header, peer->command, sizeof(header));
}

static void links_only_to_a_sound_header(struct kunit *test)
{
	static const u32 damage[][2] = {
		{ SIZE, SZ_512K },   { SLOT_SIZE, SZ_8K },   { COUNT, SLOTS + 1 },
		{ FLAGS, 0 },	     { SLOTS_OFFSET, 0 },    { READ_OFFSET, 28 },
		{ READ_OFFSET, 34 }, { READ_OFFSET, SZ_4K },
	};
	struct peer *peer = test->priv;

	for (int i = 0; i < ARRAY_SIZE(damage); i++) {
		u32 good = peer->status[damage[i][0]];

		peer->status[damage[i][0]] = damage[i][1];
		KUNIT_EXPECT_EQ_MSG(test, -EAGAIN, skua_msgq_link(&peer->msgq), "damage %d", i);
		peer->status[damage[i][0]] = good;
	}
}

static void sends_whole_messages_as_the_ring_wraps(struct kunit *test)
{
	struct peer *peer = test->priv;
	u32 *queue = peer->command;

	for (u32 i = 0; i < MESSAGES; i++) {
		u32 size = payload_sizes[i % ARRAY_SIZE(payload_sizes)], slot = queue[WRITE_SLOT];
		u32 last_word = PAYLOAD + (size - 1) / sizeof(u32);
		u8 *payload = skua_msgq_reserve(&peer->msgq, size);

		KUNIT_ASSERT_NOT_NULL(test, payload);
		KUNIT_EXPECT_NULL(test, memchr_inv(payload, 0, size));
		memset(payload, i + 1, size);
		skua_msgq_commit(&peer->msgq, 100 + i, size);

		KUNIT_EXPECT_EQ(test, (slot + slots_of(size)) % SLOTS, queue[WRITE_SLOT]);
		KUNIT_EXPECT_EQ(test, i, *word(queue, slot, SEQUENCE));
		KUNIT_EXPECT_EQ(test, slots_of(size), *word(queue, slot, SLOT_COUNT));
		KUNIT_EXPECT_EQ(test, RPC_HEADER_BYTES + size, *word(queue, slot, LENGTH));
		KUNIT_EXPECT_EQ(test, 100 + i, *word(queue, slot, FUNCTION));
		KUNIT_EXPECT_EQ(test, 0, sum_of(queue, slot, size));
		if (size)
			KUNIT_EXPECT_EQ(test, i + 1, *word(queue, slot, last_word) % 256);
		peer->status[FIRMWARE_READ] = queue[WRITE_SLOT];
	}
}

static void leaves_one_slot_free(struct kunit *test)
{
	struct peer *peer = test->priv;

	for (int i = 0; i < SLOTS - 1; i++) {
		KUNIT_ASSERT_NOT_NULL(test, skua_msgq_reserve(&peer->msgq, 0));
		skua_msgq_commit(&peer->msgq, 0, 0);
	}
	KUNIT_EXPECT_NULL(test, skua_msgq_reserve(&peer->msgq, 0));
	peer->status[FIRMWARE_READ] = 1;
	KUNIT_EXPECT_NULL(test, skua_msgq_reserve(&peer->msgq, ONE_SLOT_PAYLOAD + 1));
	KUNIT_EXPECT_NOT_NULL(test, skua_msgq_reserve(&peer->msgq, ONE_SLOT_PAYLOAD));
}

static void receives_whole_messages_as_the_ring_wraps(struct kunit *test)
{
	struct peer *peer = test->priv;
	const u32 *received = (u32 *)peer->msgq.message;
	const char *problem;

	for (u32 i = 0; i < MESSAGES; i++) {
		u32 size = payload_sizes[i % ARRAY_SIZE(payload_sizes)];
		u32 end = (peer_send(peer, size) + slots_of(size)) % SLOTS;

		/* Its last slot has not been published. */
		peer->status[WRITE_SLOT] = (end + SLOTS - 1) % SLOTS;
		KUNIT_ASSERT_EQ(test, -EAGAIN, skua_msgq_receive(&peer->msgq, &problem));
		peer->status[WRITE_SLOT] = end;

		KUNIT_ASSERT_EQ(test, 0, skua_msgq_receive(&peer->msgq, &problem));
		KUNIT_EXPECT_EQ(test, size, skua_message_payload_size(peer->msgq.message));
		for (u32 index = PAYLOAD; index < PAYLOAD + size / sizeof(u32); index += 100)
			KUNIT_ASSERT_EQ(test, index, received[index]);
		KUNIT_EXPECT_EQ(test, end, peer->command[HOST_READ]);
	}
}

static void names_what_is_wrong_with_a_message(struct kunit *test)
{
	static const struct {
		enum message_word word;
		u32 value;
		const char *problem;
	} damage[] = {
		{ SLOT_COUNT, 0, "a bad slot count" },
		{ SLOT_COUNT, 17, "a bad slot count" },
		{ LENGTH, RPC_HEADER_BYTES - 1, "a bad length" },
		{ LENGTH, SZ_4K - ELEMENT_HEADER_BYTES + 1, "a bad length" },
		{ LENGTH, U32_MAX, "a bad length" },
		{ PAYLOAD + 1, 0, "a bad checksum" },
	};
	struct peer *peer = test->priv;
	const char *problem;

	for (int i = 0; i < ARRAY_SIZE(damage); i++) {
		*word(peer->status, peer_send(peer, 8), damage[i].word) = damage[i].value;
		KUNIT_ASSERT_EQ(test, -EPROTO, skua_msgq_receive(&peer->msgq, &problem));
		KUNIT_EXPECT_STREQ(test, damage[i].problem, problem);
		peer->status[WRITE_SLOT] = 0;
		peer->sent = 0;
	}

	peer->sent++;
	peer_send(peer, 8);
	KUNIT_ASSERT_EQ(test, -EPROTO, skua_msgq_receive(&peer->msgq, &problem));
	KUNIT_EXPECT_STREQ(test, "a bad sequence number", problem);

	peer->status[WRITE_SLOT] = SLOTS;
	KUNIT_ASSERT_EQ(test, -EPROTO, skua_msgq_receive(&peer->msgq, &problem));
	KUNIT_EXPECT_STREQ(test, "a bad write pointer", problem);
	KUNIT_EXPECT_EQ(test, 0, peer->command[HOST_READ]);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(lists_its_pages_and_describes_its_ring),
	KUNIT_CASE(links_only_to_a_sound_header),
	KUNIT_CASE(sends_whole_messages_as_the_ring_wraps),
	KUNIT_CASE(leaves_one_slot_free),
	KUNIT_CASE(receives_whole_messages_as_the_ring_wraps),
	KUNIT_CASE(names_what_is_wrong_with_a_message),
	{}
};

static struct kunit_suite suite = { .name = "skua_msgq", .init = peer_init, .test_cases = cases };

kunit_test_suite(suite);
