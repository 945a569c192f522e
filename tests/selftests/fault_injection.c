// SPDX-License-Identifier: GPL-2.0
/*
 * Faults injected while the card works. Model only. With SKUA_TEST_LONG=1 a fault is injected at
 * each call to the firmware; otherwise the seed picks a few.
 */
#include "lib/fault_injection.h"
#include "lib/fixture.h"
#include "lib/pci.h"

/* The calls that a file's first queue takes. */
#define FIRST_QUEUE_CALLS 15
#define SHORT_WEDGES 2
#define WORKERS 2
#define FLOOD_ROUNDS 300

static bool is_long(void)
{
	return env_is_set("SKUA_TEST_LONG");
}

static void rebind(void)
{
	card_unbind();
	card_check_released();
	card_bind("skua");
}

struct outcome {
	int result; /* of making the queues */
	bool injected, injected_in_create, wedged;
};

static int try_compute_queue(const struct client *client)
{
	return try_queue_create(client, .ring_va = GIB, .ring_entries = 2);
}

/* Creates two queues in one context, and closes their file: every call that a user can cause. */
static struct outcome create_and_close(enum reply_fault chosen, uint32_t calls_before)
{
	struct client client;
	struct buffer ring;
	struct outcome outcome;

	client_open(&client);
	ring = buffer_create(&client, MEMORY_VRAM, SMALL_PAGE);
	buffer_map_at(&client, &ring, GIB);
	reply_fault_arm(chosen, calls_before);
	outcome.result = try_compute_queue(&client) ?: try_compute_queue(&client);
	outcome.injected_in_create = reply_fault_injected();
	if (outcome.result == -ENOMEM)
		must(try_compute_queue(&client));
	client_close(&client);
	outcome.injected = reply_fault_injected();
	reply_fault_disarm();
	outcome.wedged = card_is_wedged();
	return outcome;
}

CLIENT_FIXTURE(fault_injection, NEEDS_MODEL | NEEDS_RELOAD | NEEDS_COUNTERS | NEEDS_DOORBELL);

TEST_F_TIMEOUT(fault_injection, a_slow_or_busy_firmware_is_waited_for, 600)
{
	uint64_t state = random_seed();

	for (int i = 0; i < (is_long() ? 16 : 2); i++) {
		struct outcome outcome = create_and_close(i % 2 ? REPLY_BUSY : REPLY_DELAYED,
							  random_next(&state) % FIRST_QUEUE_CALLS);

		ASSERT_TRUE(outcome.injected);
		ASSERT_EQ(0, outcome.result);
		ASSERT_FALSE(outcome.wedged);
	}
}

/* What the firmware will not free may still be in use, so that alone wedges the device. */
TEST_F_TIMEOUT(fault_injection, a_refusal_is_undone, 600)
{
	uint32_t call = is_long() ? 0 : random_seed() % 4, refusals = 0;

	for (; is_long() || call < FIRST_QUEUE_CALLS; call += is_long() ? 1 : 4) {
		struct counters start = counters_read();
		struct outcome outcome = create_and_close(REPLY_REFUSED, call);

		if (!outcome.injected)
			break;
		refusals++;
		ASSERT_EQ(outcome.injected_in_create ? -ENOMEM : 0, outcome.result);
		ASSERT_EQ(outcome.wedged, log_has("did not free object"));
		ASSERT_FALSE(outcome.wedged && outcome.injected_in_create);
		if (outcome.wedged)
			rebind();
		else
			ASSERT_TRUE(counters_return_to(&start));
	}
	ASSERT_GE(call, FIRST_QUEUE_CALLS);
	note("%u calls were refused", refusals);
	EXPECT_TRUE(card_works());
}

TEST_F_TIMEOUT(fault_injection, a_bad_reply_wedges_the_device_until_it_is_bound_again, 1800)
{
	uint64_t state = random_seed(), first_turn = state - 1;
	uint32_t turn;

	for (turn = 0; is_long() || turn < SHORT_WEDGES; turn++) {
		enum reply_fault fault = wedging_fault(first_turn + turn);
		struct outcome outcome = create_and_close(
			fault, is_long() ? turn : random_next(&state) % FIRST_QUEUE_CALLS);

		if (!outcome.injected)
			break;
		ASSERT_EQ(outcome.injected_in_create ? -EIO : 0, outcome.result);
		/* The reply to a free has no payload, so truncating it is harmless. */
		if (fault == REPLY_TRUNCATED && !outcome.injected_in_create && !outcome.wedged)
			continue;
		ASSERT_TRUE(outcome.wedged);
		ASSERT_TRUE(reply_fault_is_logged(fault));
		rebind();
	}
	ASSERT_GE(turn, is_long() ? FIRST_QUEUE_CALLS : SHORT_WEDGES);
	note("%u replies were corrupted", turn);
	EXPECT_TRUE(card_works());
}

/* One of each kind of call, with work whose result is checked. Returns the first error. */
static int work_once(struct queue *queue, const struct buffer *host)
{
	struct drm_skua_queue_create other = { DRM_SKUA_ENGINE_UPLOAD, .ring_va = host->va,
					       .ring_entries = 2 };
	struct client *client = queue->client;
	uint32_t word = queue->point + 1;
	struct buffer vram;
	int ret;

	ret = buffer_try_create(client, MEMORY_VRAM, BIG_PAGE, &vram);
	ret = ret ?: try_map(client, .handle = vram.handle, .va = GIB, .size = vram.size);
	ret = ret ?: client_ioctl(client, DRM_IOCTL_SKUA_QUEUE_CREATE, &other);
	if (ret)
		return ret;
	push_fill(queue, GIB, word, host->size);
	push_copy(queue, host->va, GIB, host->size);
	ret = try_submit(client, .id = queue->created.id, .put = queue_stage(queue));
	ret = ret ?: queue_wait_until(queue, queue->point, now_ns() + 3 * TIMEOUT_NS);
	require(ret || words_are(host->cpu, host->size, word));
	ret = ret ?: try_queue_destroy(client, .id = other.id);
	ret = ret ?: try_unmap(client, .va = GIB);
	return ret ?: try_gem_close(client, .handle = vram.handle);
}

/* Each worker goes on until a call fails, and exits with that errno. */
static void start_workers(struct peer *workers)
{
	for (int i = 0; i < WORKERS; i++) {
		struct client client;
		struct buffer host;
		struct queue queue;
		int ret;

		if (!peer_fork(&workers[i])) {
			peer_await(&workers[i]);
			continue;
		}
		client_open(&client);
		host = buffer_new(&client, MEMORY_HOST, SMALL_PAGE);
		queue_open_copy(&queue, &client);
		must(work_once(&queue, &host));
		peer_tell(&workers[i]);
		do
			ret = work_once(&queue, &host);
		while (!ret);
		_exit(-ret);
	}
}

static bool workers_got_errors(struct peer *workers)
{
	bool told = true;

	for (int i = 0; i < WORKERS; i++) {
		int status = peer_join(&workers[i]);

		told &= status == W_EXITCODE(EIO, 0) || status == W_EXITCODE(ENODEV, 0);
	}
	return told;
}

TEST_F_TIMEOUT(fault_injection, work_goes_on_through_a_flood_of_interrupts, 600)
{
	uint32_t rounds = is_long() ? 10 * FLOOD_ROUNDS : FLOOD_ROUNDS, done = 0;
	struct buffer host = buffer_new(&self->client, MEMORY_HOST, SMALL_PAGE);
	struct buffer word = buffer_new(&self->client, MEMORY_HOST, SMALL_PAGE);
	struct counters start = counters_read();
	struct sleeper sleeper;
	struct queue queue;

	queue_open_copy(&queue, &self->client);
	sleeper_start_until(&sleeper, &self->client, word.handle, 1, INT64_MAX);
	model_inject(INJECT_FLOOD | INJECT_COUNT(rounds));
	do {
		ASSERT_EQ(0, work_once(&queue, &host));
		done++;
	} while (model_read(MODEL_INJECT));
	start = counters_since(&start);
	note("%lu interrupts in %u rounds of work", start.interrupts, done);
	/* Work itself raises one in each round. */
	EXPECT_GT(start.interrupts, done);
	EXPECT_FALSE(sleeper_has_ended(&sleeper));
	push_release(&queue, word.va, 1);
	EXPECT_EQ(0, queue_run(&queue));
	EXPECT_EQ(0, sleeper_join(&sleeper));
}

/* The sleeper has no deadline. The kernel's hot-plug code would unbind as @unplugs does. */
static void inject_under_load(struct __test_metadata *_metadata, uint32_t fault, bool unplugs,
			      const char *words)
{
	struct peer workers[WORKERS];
	struct sleeper sleeper;
	struct client client;
	struct buffer word;

	start_workers(workers);
	client_open(&client);
	word = buffer_create(&client, MEMORY_HOST, SMALL_PAGE);
	sleeper_start_until(&sleeper, &client, word.handle, 1, INT64_MAX);
	log_clear();
	must(file_write(TLB_TIMEOUT, "2000"));
	model_inject(fault);
	sleep_ns(QUIET_NS);
	if (unplugs)
		card_unbind();
	EXPECT_TRUE(workers_got_errors(workers));
	EXPECT_TRUE(sleeper_join(&sleeper) == -EIO || sleeper.result == -ENODEV);
	EXPECT_TRUE(log_has(words));
	must(munmap(word.cpu, word.size));
	client_close(&client);

	card_unload();
	card_check_released();
	model_inject(0);
	card_load(true);
	EXPECT_TRUE(card_works());
}

TEST_F_TIMEOUT(fault_injection, the_card_fails_under_load, 600)
{
	client_close(&self->client);
	inject_under_load(_metadata, INJECT_GONE, true, "the card has left the bus");
	for (int i = 0; is_long() && i < 3; i++) {
		inject_under_load(_metadata, INJECT_GONE, true, "the card has left the bus");
		inject_under_load(_metadata, INJECT_FIRMWARE_HALT, false, "the firmware halted");
		inject_under_load(_metadata, INJECT_TLB_STUCK, false,
				  "a TLB invalidation timed out");
	}
}

SELFTEST_MAIN
