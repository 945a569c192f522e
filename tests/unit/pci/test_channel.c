// SPDX-License-Identifier: MIT
/* Channel groups: the doorbell, isolation, physical addresses and the channels' TLB. */
#include <string.h>

#include "unit/pci/board.h"

#define REG_DOORBELL 0xbb0090
#define RUNLIST 1
#define RING_VA 0x10000
#define COMMANDS_VA (RING_VA + KIB)
#define TARGET_VA 0x20000
#define USERD_ADDR (32 * MIB)
#define FILL_TO_VIRTUAL 0x502
#define FILL_TO_PHYSICAL 0x2502
#define METHODS(address, count) (1u << 29 | (count) << 16 | 4 << 13 | (address) / 4)

/* A space and a group with one copy channel. Its ring is in a page of host memory. */
struct client {
	struct chip_space *space;
	struct chip_channel *channel;
	struct chip_group *group;
	uint64_t root;
	uint32_t id, put, kills;
	struct chip_kill kill;
	char text[512];
};

static void note_kill(void *owner, const struct chip_kill *kill)
{
	struct client *client = owner;

	client->kills++;
	client->kill = *kill;
	snprintf(client->text, sizeof(client->text), "%s", kill->text);
}

static struct chip_channel_config config_of(uint32_t id)
{
	return (struct chip_channel_config){
		.id = id,
		.runlist = RUNLIST,
		.is_copy = true,
		.ring_va = RING_VA,
		.ring_entries = 8,
		.userd = { USERD_ADDR + 512 * id },
	};
}

static uint64_t data_of(const struct client *client)
{
	return DATA_ADDR + client->id * MIB;
}

static void open_client(struct client *client, uint32_t id, bool denies_physical, uint64_t flags)
{
	struct chip_channel_config config = config_of(id);

	config.denies_physical = denies_physical;
	*client = (struct client){ .space = chip_space_create(board.chip, "client"), .id = id };
	client->root = give_root(client->space);
	set_entry(client->root, RING_VA, 4 * KIB, (HOST_DMA + id * 4 * KIB) | PTE_HOST);
	set_entry(client->root, TARGET_VA, 64 * KIB, data_of(client) | PTE_VRAM | flags);
	invalidate(client->root, INVALIDATE_ADDED);
	vram_poke(data_of(client), 0);
	client->group = chip_group_create(client->space, note_kill, client);
	client->channel = chip_channel_create(client->group, &config);
	assert_non_null(client->channel);
	chip_channel_allow_class(client->channel, MODEL_CLASS_COPY, true);
	chip_channel_enable(client->channel, true);
}

static void run_chip(void)
{
	while (!chip_run(board.chip))
		continue;
}

/* Queues a fill of @count words, and an interrupt. */
static void queue_fill(struct client *client, uint64_t target, uint32_t count, uint32_t value,
		       uint32_t launch)
{
	/* clang-format off */
	const uint32_t words[] = {
		METHODS(0x000, 1), 0xc8b5,
		METHODS(0x408, 2), upper_32_bits(target), lower_32_bits(target),
		METHODS(0x418, 1), count,
		METHODS(0x700, 3), value, 0, 0x30004,
		METHODS(0x300, 1), launch,
		METHODS(0x020, 1), 0,
	};
	/* clang-format on */
	uint32_t *ring = board.host + client->id * KIB;

	memcpy(ring + (COMMANDS_VA - RING_VA) / 4, words, sizeof(words));
	ring[2 * client->put] = COMMANDS_VA;
	ring[2 * client->put + 1] = ARRAY_SIZE(words) << 10;
	client->put++;
	vram_poke(config_of(client->id).userd.address + 0x88, (uint64_t)client->put << 32);
}

static void ring_doorbell(const struct client *client)
{
	reg_write(REG_DOORBELL, RUNLIST << 16 | client->id);
	run_chip();
}

static void fill(struct client *client, uint64_t target, uint32_t value, uint32_t launch)
{
	queue_fill(client, target, 1, value, launch);
	ring_doorbell(client);
}

static void expect_kill(const struct client *client, uint32_t xid, const char *words)
{
	assert_int_equal(client->kills, 1);
	assert_int_equal(client->kill.channel_id, client->id);
	assert_int_equal(client->kill.xid, xid);
	assert_mentions(client->text, words);
}

static void work_needs_its_own_doorbell_and_an_enabled_channel(void **state)
{
	struct client client;

	open_client(&client, 1, true, 0);
	queue_fill(&client, TARGET_VA, 1, 5, FILL_TO_VIRTUAL);
	reg_write(REG_DOORBELL, client.id);
	run_chip();
	chip_channel_enable(client.channel, false);
	ring_doorbell(&client);
	assert_int_equal(vram_peek(data_of(&client)), 0);

	chip_channel_enable(client.channel, true);
	run_chip();
	assert_int_equal(vram_peek(data_of(&client)), 5);
	assert_int_equal(vram_peek(USERD_ADDR + 512 + 0x88), 0x100000001);
	assert_int_equal(reg_read(REG_LEAF),
			 1u << chip_shape(board.chip)->engines[3].nonstall_vector);
}

static void a_doorbell_overtakes_a_put_index_that_is_not_read_back(void **state)
{
	const uint64_t put_offset = 512 + 0x8c;
	uint64_t root = give_root(chip_bar_space(board.chip, CHIP_BAR1));
	struct client client;

	set_entry(root, 0, 4 * KIB, USERD_ADDR | PTE_VRAM);
	invalidate(root, INVALIDATE_BAR);
	open_client(&client, 1, true, 0);
	for (uint32_t put = 1; put <= 2; put++) {
		queue_fill(&client, TARGET_VA, 1, put, FILL_TO_VIRTUAL);
		bar_write(CHIP_BAR1, put_offset, put - 1);
		bar_read(CHIP_BAR1, put_offset);
		bar_write(CHIP_BAR1, put_offset, put);
		if (put == 1) {
			ring_doorbell(&client);
			assert_int_equal(reg_read(REG_LEAF), 0);
		} else {
			bar_read(CHIP_BAR1, put_offset);
		}
		ring_doorbell(&client);
		assert_int_equal(vram_peek(data_of(&client)), put);
	}
}

static void one_groups_death_leaves_the_other_running(void **state)
{
	struct client victim, bystander;

	open_client(&victim, 1, true, 0);
	open_client(&bystander, 2, true, 0);
	fill(&victim, TARGET_VA + 64 * KIB, 1, FILL_TO_VIRTUAL);
	fill(&victim, TARGET_VA, 1, FILL_TO_VIRTUAL);
	fill(&bystander, TARGET_VA, 2, FILL_TO_VIRTUAL);
	expect_kill(&victim, 31, "copy engine write at unmapped address 0x30000");
	assert_int_equal(victim.kill.fault_va, TARGET_VA + 64 * KIB);
	assert_int_equal(victim.kill.fault_type, 2);
	assert_int_equal(vram_peek(data_of(&victim)), 0);
	assert_int_equal(vram_peek(data_of(&bystander)), 2);
	assert_int_equal(bystander.kills, 0);
}

static void only_the_deny_flag_stops_physical_addresses(void **state)
{
	struct client denied, allowed;

	open_client(&denied, 1, true, 0);
	open_client(&allowed, 2, false, 0);
	fill(&denied, data_of(&allowed), 1, FILL_TO_PHYSICAL);
	fill(&allowed, data_of(&denied), 2, FILL_TO_PHYSICAL);
	expect_kill(&denied, 39, "physical address");
	assert_int_equal(vram_peek(data_of(&allowed)), 0);
	assert_int_equal(vram_peek(data_of(&denied)), 2);
}

static void a_scrub_clears_exactly_its_range(void **state)
{
	struct client client;

	open_client(&client, 1, false, 0);
	vram_poke(DATA_ADDR + 4 * KIB, 9);
	queue_fill(&client, DATA_ADDR, 3 * KIB + 1, 0, FILL_TO_PHYSICAL);
	ring_doorbell(&client);
	for (uint64_t offset = 0; offset < 12 * KIB; offset += 8)
		assert_int_equal(vram_peek(DATA_ADDR + offset), 0);
	assert_int_equal(vram_peek(DATA_ADDR + 12 * KIB), (uint64_t)MODEL_POISON << 32);
}

static void page_permissions_hold(void **state)
{
	struct client reader, user;

	open_client(&reader, 1, true, PTE_READ_ONLY);
	open_client(&user, 2, true, PTE_PRIVILEGED);
	fill(&reader, TARGET_VA, 1, FILL_TO_VIRTUAL);
	fill(&user, TARGET_VA, 1, FILL_TO_VIRTUAL);
	expect_kill(&reader, 31, "read-only address");
	expect_kill(&user, 31, "privileged address");
	assert_int_equal(reader.kill.fault_type, 6);
	assert_int_equal(user.kill.fault_type, 5);
}

static void an_ecc_error_kills_the_group_and_retires_the_page(void **state)
{
	struct client victim, next;

	open_client(&victim, 1, true, 0);
	open_client(&next, 2, false, 0);
	chip_config_write(board.chip, CONFIG_FAULT_INJECTION, 1 << 12, 4);
	fill(&victim, TARGET_VA, 1, FILL_TO_VIRTUAL);
	expect_kill(&victim, 94, "ECC error");
	assert_int_equal(chip_config_read(board.chip, 0xfc, 4), data_of(&victim) / (4 * KIB));
	queue_fill(&next, data_of(&victim), KIB, 0, FILL_TO_PHYSICAL);
	ring_doorbell(&next);
	assert_int_equal(next.kills, 0);
	fill(&next, data_of(&victim), 1, FILL_TO_PHYSICAL);
	expect_model_fault("is retired");
}

static void a_class_needs_its_object(void **state)
{
	struct client client;

	open_client(&client, 1, true, 0);
	chip_channel_allow_class(client.channel, MODEL_CLASS_COPY, false);
	fill(&client, TARGET_VA, 1, FILL_TO_VIRTUAL);
	expect_kill(&client, 69, "needs an object of class 0xc8b5");
}

static void write_after_unmapping(struct client *client)
{
	open_client(client, 1, true, 0);
	fill(client, TARGET_VA, 1, FILL_TO_VIRTUAL);
	set_entry(client->root, TARGET_VA, 64 * KIB, 0);
	fill(client, TARGET_VA, 2, FILL_TO_VIRTUAL);
	assert_int_equal(vram_peek(data_of(client)), 2);
}

static void a_stale_entry_works_until_the_invalidation(void **state)
{
	struct client client;

	write_after_unmapping(&client);
	invalidate(client.root, INVALIDATE_REMOVED);
	fill(&client, TARGET_VA, 3, FILL_TO_VIRTUAL);
	expect_kill(&client, 31, "unmapped address 0x20000");
}

static void a_stale_use_with_no_invalidation_is_a_fault(void **state)
{
	struct client client;

	write_after_unmapping(&client);
	assert_int_not_equal(chip_run(board.chip), CHIP_NEVER);
	chip_space_destroy(client.space);
	expect_model_fault("copy engine write at 0x20000 used a stale TLB entry");
}

static void taking_access_away_needs_the_barrier(void **state)
{
	struct client client;

	write_after_unmapping(&client);
	invalidate(client.root, INVALIDATE_ADDED);
	expect_model_fault("takes access away");
}

static void a_channel_cannot_use_what_the_iommu_dropped(void **state)
{
	struct client client;

	open_client(&client, 1, true, 0);
	fill(&client, TARGET_VA, 1, FILL_TO_VIRTUAL);
	chip_dma_unmap(board.chip, HOST_DMA + 4 * KIB, 4 * KIB);
	fill(&client, TARGET_VA, 2, FILL_TO_VIRTUAL);
	expect_model_fault("ring fetch: DMA read of 0xf000000001000, but the IOMMU no longer");
	expect_kill(&client, 31, "unreachable");
}

static void bad_channels_are_refused(void **state)
{
	static const char *const words[] = { "in use",	     "no such",	  "no graphics",
					     "power of two", "512 bytes", "is beyond" };
	struct chip_channel_config configs[ARRAY_SIZE(words)];
	struct client client;

	open_client(&client, 1, true, 0);
	for (uint32_t i = 0; i < ARRAY_SIZE(words); i++)
		configs[i] = config_of(i + 1);
	configs[1].id = CHIP_CHANNELS;
	configs[2].is_copy = false;
	configs[3].ring_entries = 3;
	configs[4].userd.address += 256;
	configs[5].userd.address = BOARD_VRAM_BYTES;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		assert_null(chip_channel_create(client.group, &configs[i]));
		expect_model_fault(words[i]);
	}
}

int run_channel_tests(void)
{
	const struct CMUnitTest tests[] = {
		board_test(work_needs_its_own_doorbell_and_an_enabled_channel),
		board_test(a_doorbell_overtakes_a_put_index_that_is_not_read_back),
		board_test(one_groups_death_leaves_the_other_running),
		board_test(only_the_deny_flag_stops_physical_addresses),
		board_test(a_scrub_clears_exactly_its_range),
		board_test(page_permissions_hold),
		board_test(an_ecc_error_kills_the_group_and_retires_the_page),
		board_test(a_class_needs_its_object),
		board_test(a_stale_entry_works_until_the_invalidation),
		board_test(a_stale_use_with_no_invalidation_is_a_fault),
		board_test(taking_access_away_needs_the_barrier),
		board_test(a_channel_cannot_use_what_the_iommu_dropped),
		board_test(bad_channels_are_refused),
	};

	return cmocka_run_group_tests_name("pci channels", tests, NULL, NULL);
}
