// SPDX-License-Identifier: GPL-2.0
/* What one user's work can do to another's. */
#include "lib/fault_injection.h"
#include "lib/fixture.h"
#include "lib/pci.h"
#include "lib/runner.h"

#define CHANNELS_PER_USER "/sys/module/skua/parameters/channels_per_user"
#define IDS_PER_BLOCK 8
#define SOME_UID 61000

static void start_hog(struct peer *hog, uint32_t blocks, uint64_t block_ns)
{
	struct runner runner;
	uint64_t vram;

	if (peer_fork(hog)) {
		runner_open(&runner);
		must_gpu(gpu_memory_alloc(runner.device, 4 * HUGE_PAGE, 0, &vram));
		runner_hold(&runner, blocks, block_ns);
		peer_tell(hog);
		peer_await(hog);
		_exit(1);
	}
	peer_await(hog);
}

CLIENT_FIXTURE(endless, NEEDS_MODEL | NEEDS_RELOAD | NEEDS_COUNTERS);

/* Without preemption, the firmware would have to kill the hog to let the other process in. */
TEST_F(endless, kernel_shares_the_gpu_until_it_is_killed)
{
	struct counters start = counters_read();
	struct runner runner;
	struct peer hog;

	model_inject(INJECT_SHORT_PATIENCE);
	log_clear();
	start_hog(&hog, ENDLESS_BLOCKS, MILLISECOND_NS);
	runner_open(&runner);
	EXPECT_TRUE(runner_computes(&runner));
	EXPECT_FALSE(log_has("Xid"));
	peer_kill(&hog);
	EXPECT_TRUE(runner_computes(&runner));
	runner_close(&runner);
	EXPECT_TRUE(counters_return_to(&start));
	EXPECT_FALSE(log_has("Xid"));
	model_inject(0);
}

TEST_F(endless, block_ends_with_its_process)
{
	struct runner runner;
	struct counters start;
	struct peer hog;

	runner_open(&runner);
	EXPECT_TRUE(runner_computes(&runner));
	start = counters_read();
	model_inject(INJECT_SHORT_PATIENCE);
	start_hog(&hog, 1, 10 * TIMEOUT_NS);
	peer_kill(&hog);
	EXPECT_TRUE(counters_return_to(&start));
	EXPECT_TRUE(runner_computes(&runner));
	model_inject(0);
}

static int try_compute_queue(const struct client *client, const struct buffer *ring)
{
	return try_queue_create(client, .ring_va = ring->va, .ring_entries = 2);
}

/* One waits for the firmware's reply, one for its turn to create, and one to destroy. */
TEST_F(endless, block_leaves_other_processes_killable)
{
	struct peer waiters[3];
	struct counters start;
	struct runner runner;
	uint32_t *open;

	runner_open(&runner);
	runner_store_word(&runner, (uintptr_t)runner_host(&runner, sizeof(*open)), 1);
	must_gpu(runner_finish(&runner));
	start = counters_read();

	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		struct client client;
		struct queue queue;

		if (!peer_fork(&waiters[i])) {
			peer_await(&waiters[i]);
			continue;
		}
		client_open(&client);
		queue_open_copy(&queue, &client);
		peer_tell(&waiters[i]);
		peer_await(&waiters[i]);
		if (i < 2)
			try_compute_queue(&client, &queue.ring);
		else
			try_queue_destroy(&client, .id = queue.created.id);
		_exit(1);
	}

	open = runner_hold(&runner, 1, 2 * TIMEOUT_NS);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		peer_tell(&waiters[i]);
		sleep_ns(SECOND_NS / 2);
	}
	for (size_t i = ARRAY_SIZE(waiters); i--;)
		peer_kill(&waiters[i]);
	EXPECT_EQ(-ETIMEDOUT, gpu_stream_wait(runner.stream, 0));

	__atomic_store_n(open, 1, __ATOMIC_RELEASE);
	EXPECT_EQ(0, runner_finish(&runner));
	for (uint64_t end_ns = deadline(); counters_since(&start).live_address_spaces;)
		ASSERT_TRUE(poll_until(end_ns));
	EXPECT_EQ(0, counters_since(&start).live_queues);
	EXPECT_TRUE(runner_computes(&runner));
}

/* Returns how many queues that user gets on a new file, up to @most. The process stays. */
static int start_user(struct peer *user, uid_t uid, int most, int *count)
{
	struct client client;
	struct buffer ring;
	int ret = 0;

	if (!peer_fork(user)) {
		peer_await(user);
		return *count;
	}
	client_open(&client);
	must(setuid(uid));
	ring = buffer_new(&client, MEMORY_HOST, SMALL_PAGE);
	for (*count = 0; *count < most && !ret; *count += !ret)
		ret = try_queue_create(&client, .engine = DRM_SKUA_ENGINE_COPY, .ring_va = ring.va,
				       .ring_entries = 2);
	require(!ret || ret == -ENOSPC);
	peer_tell(user);
	peer_await(user);
	_exit(0);
}

CLIENT_FIXTURE(channels, NEEDS_RELOAD | NEEDS_COUNTERS);

TEST_F(channels, are_capped_for_each_user)
{
	int *count = mmap(NULL, sizeof(*count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	char *usual = file_read(CHANNELS_PER_USER);
	struct peer users[5];

	must(file_write(CHANNELS_PER_USER, text("%d", IDS_PER_BLOCK)));
	EXPECT_EQ(IDS_PER_BLOCK, start_user(&users[0], SOME_UID, IDS_PER_BLOCK + 1, count));
	EXPECT_EQ(0, start_user(&users[1], SOME_UID, 1, count));
	EXPECT_EQ(1, start_user(&users[2], SOME_UID + 1, 1, count));
	EXPECT_EQ(IDS_PER_BLOCK + 1, start_user(&users[3], 0, IDS_PER_BLOCK + 1, count));
	peer_kill(&users[0]);
	EXPECT_EQ(1, start_user(&users[4], SOME_UID, 1, count));
	for (size_t i = 1; i < ARRAY_SIZE(users); i++)
		peer_kill(&users[i]);
	must(file_write(CHANNELS_PER_USER, usual));
}

SELFTEST_MAIN
