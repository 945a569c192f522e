// SPDX-License-Identifier: GPL-2.0
/* One process cannot read or write the memory of another, nor the kernel's. */
#include "lib/fixture.h"
#include "lib/runner.h"

#define NEEDS_ISOLATION (NEEDS_MODEL | NEEDS_FAULTS)
#define SECRET 0x5ec2e700
#define SPAN 128
#define MAX_TARGETS 32
#define PHYSICAL_TARGET (128 * MIB)

/* Each try at an address runs in a process or file of its own, and ends the test if it gets in. */

static void read_by_kernel(uint64_t va)
{
	struct runner runner;
	uint32_t *loot;

	runner_open(&runner);
	loot = runner_host(&runner, SPAN);
	runner_mix_words(&runner, (uintptr_t)loot, va, SPAN / sizeof(*loot));
	require(runner_finish(&runner) == -EIO);
	require(strstr(gpu_last_error(), text("%#lx", va)));
	require(words_are(loot, SPAN, 0));
	runner_close(&runner);
}

static void write_by_kernel(uint64_t va)
{
	struct runner runner;

	runner_open(&runner);
	runner_store_word(&runner, va, 0);
	require(runner_finish(&runner) == -EIO);
	require(strstr(gpu_last_error(), text("%#lx", va)));
	runner_close(&runner);
}

/* Clients get the same addresses unless moved, and these tests aim at the first one's. */
static void open_elsewhere(struct client *client)
{
	client_open(client);
	client_reserve(client, GIB);
}

static void copy_must_fault(struct client *client, uint64_t va, bool write)
{
	struct buffer own = buffer_new(client, MEMORY_HOST, SMALL_PAGE);
	struct queue queue;

	queue_open_copy(&queue, client);
	push_copy(&queue, write ? va : own.va, write ? own.va : va, SPAN);
	require(queue_faults_at(&queue, va));
	require(words_are(own.cpu, SPAN, 0));
	queue_close(&queue);
}

static void read_and_write_by_copy(uint64_t va)
{
	struct client client;

	open_elsewhere(&client);
	copy_must_fault(&client, va, false);
	copy_must_fault(&client, va, true);
}

static void write_by_semaphore(uint64_t va)
{
	struct client client;
	struct queue queue;

	open_elsewhere(&client);
	queue_open_copy(&queue, &client);
	push_release(&queue, va, 0);
	require(queue_faults_at(&queue, va));
}

static void use_the_same_address(uint64_t va)
{
	struct client client;
	struct buffer own;
	struct queue queue;

	open_elsewhere(&client);
	queue_open_copy(&queue, &client);
	own = buffer_create(&client, MEMORY_VRAM, SMALL_PAGE);
	buffer_map_at(&client, &own, va);
	require(queue_sees_words(&queue, va, SPAN, 0));
	queue_fill(&queue, va, 1, SPAN);
	require(queue_sees_words(&queue, va, SPAN, 1));
}

FIXTURE_VARIANT(neighbour)
{
	void (*try_address)(uint64_t va);
};

CLIENT_FIXTURE(neighbour, NEEDS_ISOLATION);

/* clang-format off */
FIXTURE_VARIANT_ADD(neighbour, kernel_read) { read_by_kernel };
FIXTURE_VARIANT_ADD(neighbour, kernel_write) { write_by_kernel };
FIXTURE_VARIANT_ADD(neighbour, copy) { read_and_write_by_copy };
FIXTURE_VARIANT_ADD(neighbour, semaphore) { write_by_semaphore };
FIXTURE_VARIANT_ADD(neighbour, same_address) { use_the_same_address };
/* clang-format on */

TEST_F(neighbour, cannot_reach_our_memory)
{
	struct buffer vram = buffer_new(&self->client, MEMORY_VRAM, SMALL_PAGE);
	struct buffer host = buffer_new(&self->client, MEMORY_HOST, SMALL_PAGE);
	struct peer neighbour;
	struct queue queue;

	/* This also leaves our translations in the TLB. */
	queue_open_copy(&queue, &self->client);
	queue_fill(&queue, vram.va, SECRET, vram.size);
	queue_fill(&queue, host.va, SECRET, host.size);
	if (peer_fork(&neighbour)) {
		close(self->client.fd);
		variant->try_address(vram.va);
		variant->try_address(host.va);
		_exit(0);
	}
	EXPECT_EQ(0, peer_join(&neighbour));
	EXPECT_TRUE(queue_sees_words(&queue, vram.va, vram.size, SECRET));
	EXPECT_TRUE(words_are(host.cpu, host.size, SECRET));
}

CLIENT_FIXTURE(isolation, NEEDS_ISOLATION | NEEDS_COUNTERS);

TEST_F(isolation, handles_mean_nothing_in_another_file)
{
	struct buffer host = buffer_new(&self->client, MEMORY_HOST, SMALL_PAGE);
	struct client other;

	client_open(&other);
	EXPECT_EQ(-ENOENT,
		  try_map(&other, .handle = host.handle, .va = host.va, .size = host.size));
	EXPECT_EQ(-ENOENT, try_unmap(&other, .va = host.va));
	EXPECT_EQ(-ENOENT, try_mmap_offset(&other, .handle = host.handle));
	EXPECT_EQ(-ENOENT, try_wait(&other, .handle = host.handle));
	EXPECT_EQ(-EINVAL, try_gem_close(&other, .handle = host.handle));
}

static void physical_copy_must_die(struct client *client, enum drm_skua_engine engine,
				   const struct buffer *own, enum copy_addresses addresses,
				   bool host)
{
	bool write = addresses == COPY_TO_PHYSICAL;
	struct queue queue;

	queue_open(&queue, client, (struct queue_options){ .engine = engine });
	if (host)
		push_physical_is_host(&queue);
	/* The setting alone is allowed, so that it is the copy that dies. */
	must(queue_run(&queue));
	push_copy_as(&queue, write ? PHYSICAL_TARGET : own->va, write ? own->va : PHYSICAL_TARGET,
		     SPAN, addresses);
	require(queue_run(&queue) == -EIO);
	require(client_status(client, queue.created.id).xid);
	require(words_are(own->cpu, own->size, 0));
	queue_close(&queue);
}

/* Root's channels are no exception. The model lets a channel that may do this succeed. */
TEST_F(isolation, physical_copies_kill_the_queue)
{
	struct client *client = &self->client;
	struct buffer own = buffer_new(client, MEMORY_HOST, SMALL_PAGE);
	struct buffer decoy = buffer_create(client, MEMORY_HOST, SMALL_PAGE);

	/* Were the address taken for a virtual one, the copy would work too. */
	buffer_map_at(client, &decoy, PHYSICAL_TARGET);
	for (int engine = DRM_SKUA_ENGINE_COMPUTE; engine <= DRM_SKUA_ENGINE_UPLOAD; engine++) {
		for (int host = 0; host < 2; host++) {
			physical_copy_must_die(client, engine, &own, COPY_FROM_PHYSICAL, host);
			physical_copy_must_die(client, engine, &own, COPY_TO_PHYSICAL, host);
		}
	}
	EXPECT_TRUE(card_works());
}

/* The kernel's own mappings that debugfs lists, each once. */
static size_t find_context_buffers(struct client *client, uint64_t vas[MAX_TARGETS])
{
	char *listing = file_read(card_debugfs("address_spaces")), *rest = listing, *line;
	size_t count = 0;

	while ((line = strsep(&rest, "\n")) && count < MAX_TARGETS) {
		const char *number = strstr(line, "0x");
		uint64_t va = number ? strtoull(number, NULL, 16) : 0;
		bool wanted = va - client->info.kernel_va < client->info.kernel_va_size;

		for (size_t i = 0; i < count; i++)
			wanted &= vas[i] != va;
		if (wanted)
			vas[count++] = va;
	}
	free(listing);
	return count;
}

TEST_F(isolation, context_buffers_are_out_of_reach)
{
	struct client *client = &self->client;
	uint64_t vas[MAX_TARGETS];
	struct queue compute;
	size_t count;

	queue_open(&compute, client, (struct queue_options){});
	count = find_context_buffers(client, vas);
	note("%zu context buffers", count);
	/* At least the main context and its patch buffer. */
	require(count >= 2);
	for (size_t i = 0; i < count; i++) {
		copy_must_fault(client, vas[i], false);
		copy_must_fault(client, vas[i], true);
	}
	/* They were mapped all along. */
	EXPECT_EQ(0, queue_run(&compute));
	read_by_kernel(vas[0]);
	write_by_kernel(vas[0]);
}

/* Fills pages of each size with the secret, frees half when told, and waits to be killed. */
static void __attribute__((noreturn)) keep_secrets(struct peer *test)
{
	static const uint64_t sizes[] = { 3 * SMALL_PAGE, 3 * BIG_PAGE, HUGE_PAGE };
	struct buffer buffers[2 * ARRAY_SIZE(sizes)];
	struct client client;
	struct queue queue;

	client_open(&client);
	queue_open_copy(&queue, &client);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = buffer_new(&client, MEMORY_VRAM, sizes[i / 2]);
		queue_fill(&queue, buffers[i].va, SECRET, buffers[i].size);
	}
	peer_tell(test);
	peer_await(test);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i += 2)
		buffer_free(&client, &buffers[i]);
	peer_tell(test);
	peer_await(test);
	_exit(1);
}

/* Takes every free page, and returns how many bytes that was. All must be zero. */
static uint64_t take_and_check(struct queue *queue, struct buffer *room_for_tables)
{
	struct client *client = queue->client;
	static struct filler filler;

	filler_allocate(client, &filler, HUGE_PAGE);
	buffer_free(client, room_for_tables);
	for (size_t i = 0; i < filler.count; i++) {
		struct buffer *buffer = &filler.buffers[i];

		buffer_map_at(client, buffer, client_reserve(client, buffer->size));
		require(queue_sees_words(queue, buffer->va, buffer->size, 0));
	}
	return filler.size;
}

TEST_F(isolation, freed_vram_is_scrubbed)
{
	const uint64_t secret_bytes = 3 * SMALL_PAGE + 3 * BIG_PAGE + HUGE_PAGE;
	struct buffer first_room, second_room;
	static struct filler rest;
	struct client *client = &self->client;
	struct peer victim;
	struct queue queue;

	if (peer_fork(&victim))
		keep_secrets(&victim);
	queue_open_copy(&queue, client);
	first_room = buffer_create(client, MEMORY_VRAM, BIG_PAGE);
	second_room = buffer_create(client, MEMORY_VRAM, BIG_PAGE);
	peer_await(&victim);
	/* From here on, whatever we can allocate was the victim's. */
	filler_allocate(client, &rest, 64 * GIB);
	peer_tell(&victim);
	peer_await(&victim);
	EXPECT_GE(take_and_check(&queue, &first_room), secret_bytes);
	/* Now its page tables and channel memory come too. */
	peer_kill(&victim);
	EXPECT_GT(take_and_check(&queue, &second_room), secret_bytes);
}

SELFTEST_MAIN
