// SPDX-License-Identifier: GPL-2.0
/* The wait ioctl. fault.c, removal.c and wedge.c cover its other ways of waking. */
#include <signal.h>
#include <sys/ioctl.h>

#include "lib/fixture.h"

CLIENT_FIXTURE(wait, NEEDS_CARD);

TEST_F(wait, bad_arguments)
{
	struct client *client = &self->client;
	uint32_t host = buffer_create(client, MEMORY_HOST, SMALL_PAGE).handle;
	uint32_t vram = buffer_create(client, MEMORY_VRAM_VISIBLE, SMALL_PAGE).handle;

	EXPECT_EQ(0, try_wait(client, .handle = host, .offset = SMALL_PAGE - 8));
	EXPECT_EQ(-ENOENT, try_wait(client, .handle = 0));
	EXPECT_EQ(-ENOENT, try_wait(client, .handle = NO_SUCH_ID));
	EXPECT_EQ(-EINVAL, try_wait(client, .handle = vram));
	EXPECT_EQ(-EINVAL, try_wait(client, .handle = host, .flags = UNKNOWN_FLAG));
	EXPECT_EQ(-EINVAL, try_wait(client, .handle = host, .offset = 4));
	EXPECT_EQ(-EINVAL, try_wait(client, .handle = host, .offset = SMALL_PAGE));
	EXPECT_EQ(-EINVAL, try_wait(client, .handle = host, .offset = 1ull << 32));
	EXPECT_EQ(-EINVAL, try_wait(client, .handle = host, .offset = -8ull));
}

static int look(struct client *client, struct buffer *buffer, uint64_t word, uint64_t value)
{
	uint64_t offset = buffer->size - SMALL_PAGE + 24;

	memcpy(buffer->cpu + offset, &word, sizeof(word));
	return try_wait(client, .handle = buffer->handle, .offset = offset, .value = value);
}

TEST_F(wait, compares_64_unsigned_bits)
{
	struct client *client = &self->client;

	for (enum memory memory = MEMORY_HOST; memory <= MEMORY_USER; memory++) {
		struct buffer buffer = buffer_create(client, memory, 3 * SMALL_PAGE);

		EXPECT_EQ(0, look(client, &buffer, 5, 5));
		EXPECT_EQ(0, look(client, &buffer, 6, 5));
		EXPECT_EQ(-ETIME, look(client, &buffer, 4, 5));
		EXPECT_EQ(0, look(client, &buffer, 1ull << 32, UINT32_MAX));
		EXPECT_EQ(-ETIME, look(client, &buffer, UINT32_MAX, 1ull << 32));
		EXPECT_EQ(0, look(client, &buffer, UINT64_MAX, 1));
		EXPECT_EQ(-ETIME, look(client, &buffer, 1, UINT64_MAX));
	}
}

TEST_F(wait, times_out_no_sooner_than_the_deadline)
{
	struct buffer host = buffer_create(&self->client, MEMORY_HOST, SMALL_PAGE);
	uint64_t deadline_ns = now_ns() + QUIET_NS;

	EXPECT_EQ(-ETIME, try_wait(&self->client, .handle = host.handle, .value = 1,
				   .deadline_ns = deadline_ns));
	EXPECT_GE(now_ns(), deadline_ns);
}

static void ignore(int signal)
{
}

/* The signal repeats, in case the first comes before the wait. */
static int wait_under_signals(struct client *client, uint32_t handle, uint64_t deadline_ns)
{
	struct drm_skua_wait wait = { .handle = handle, .value = 1, .deadline_ns = deadline_ns };
	const struct sigaction action = { .sa_handler = ignore };
	int ret;

	must(sigaction(SIGALRM, &action, NULL));
	ualarm(QUIET_NS / 1000, QUIET_NS / 1000);
	ret = ioctl(client->fd, DRM_IOCTL_SKUA_WAIT, &wait) ? -errno : 0;
	ualarm(0, 0);
	return ret;
}

TEST_F(wait, a_signal_ends_even_an_endless_one)
{
	uint32_t handle = buffer_create(&self->client, MEMORY_HOST, SMALL_PAGE).handle;

	EXPECT_EQ(-EINTR, wait_under_signals(&self->client, handle, deadline()));
	EXPECT_EQ(-EINTR, wait_under_signals(&self->client, handle, INT64_MAX));
	EXPECT_EQ(-EINTR, wait_under_signals(&self->client, handle, 1ull << 63));
	EXPECT_EQ(-EINTR, wait_under_signals(&self->client, handle, UINT64_MAX));
}

TEST_F(wait, looks_again_at_the_deadline)
{
	struct buffer host = buffer_create(&self->client, MEMORY_HOST, SMALL_PAGE);
	struct sleeper sleeper;

	sleeper_start_until(&sleeper, &self->client, host.handle, 1, now_ns() + SECOND_NS / 2);
	*(uint64_t *)host.cpu = 1;
	EXPECT_EQ(0, sleeper_join(&sleeper));
}

TEST_F(wait, each_waiter_wakes_at_its_own_value)
{
	struct sleeper first, twin, second;
	struct client *client = &self->client;
	struct queue queue;

	queue_open_copy(&queue, client);
	sleeper_start(&second, client, queue.timeline.handle, 2);
	sleeper_start(&first, client, queue.timeline.handle, 1);
	sleeper_start(&twin, client, queue.timeline.handle, 1);
	queue_submit(&queue);
	EXPECT_EQ(0, sleeper_join(&first));
	EXPECT_EQ(0, sleeper_join(&twin));
	EXPECT_FALSE(sleeper_has_ended(&second));
	queue_submit(&queue);
	EXPECT_EQ(0, sleeper_join(&second));
}

TEST_F(wait, on_user_pages_whose_handle_is_closed_meanwhile)
{
	struct buffer user = buffer_new(&self->client, MEMORY_USER, SMALL_PAGE);
	struct sleeper sleeper;
	struct queue queue;

	queue_open_copy(&queue, &self->client);
	sleeper_start(&sleeper, &self->client, user.handle, 1ull << 40);
	ASSERT_EQ(0, try_gem_close(&self->client, .handle = user.handle));
	push_release(&queue, user.va, 1ull << 40);
	queue_submit(&queue);
	EXPECT_EQ(0, sleeper_join(&sleeper));
}

CLIENT_FIXTURE(interrupt, NEEDS_COUNTERS);

TEST_F(interrupt, wakes_waits_on_each_engine)
{
	for (int engine = DRM_SKUA_ENGINE_COMPUTE; engine <= DRM_SKUA_ENGINE_UPLOAD; engine++) {
		struct counters start, change;
		struct sleeper sleeper;
		struct queue queue;

		queue_open(&queue, &self->client, (struct queue_options){ .engine = engine });
		start = counters_read();
		sleeper_start(&sleeper, &self->client, queue.timeline.handle, 1);
		queue_submit(&queue);
		EXPECT_EQ(0, sleeper_join(&sleeper));
		change = counters_since(&start);
		EXPECT_EQ(1, change.submits);
		EXPECT_EQ(1, change.waits_slept);
		EXPECT_EQ(1, change.waits_woken_by_interrupt);
		EXPECT_GE(change.interrupts, 1);
	}
}

TEST_F(interrupt, is_not_credited_with_other_endings)
{
	uint32_t handle = buffer_create(&self->client, MEMORY_HOST, SMALL_PAGE).handle;
	struct counters start = counters_read();

	ASSERT_EQ(0, try_wait(&self->client, .handle = handle, .deadline_ns = deadline()));
	EXPECT_EQ(0, counters_since(&start).waits_slept);
	ASSERT_EQ(-EINTR, wait_under_signals(&self->client, handle, deadline()));
	ASSERT_EQ(-ETIME, try_wait(&self->client, .handle = handle, .value = 1,
				   .deadline_ns = now_ns() + QUIET_NS));
	EXPECT_EQ(0, counters_since(&start).waits_woken_by_interrupt);
}

CLIENT_FIXTURE(polling, NEEDS_COUNTERS);

TEST_F(polling, ends_without_an_interrupt)
{
	struct buffer host = buffer_create(&self->client, MEMORY_HOST, SMALL_PAGE);
	struct sleeper sleeper;
	struct counters start;

	start = counters_read();
	sleeper_start_until(&sleeper, &self->client, host.handle, 1, INT64_MAX);
	*(uint64_t *)host.cpu = 1;
	EXPECT_EQ(0, sleeper_join(&sleeper));
	EXPECT_EQ(1, counters_since(&start).waits_ended_by_polling);
}

TEST_F(polling, an_interrupt_checks_a_bounded_number)
{
	enum {
		QUEUED = 256,
		SLEEPERS = QUEUED + 4
	};
	static struct sleeper sleepers[SLEEPERS];
	struct counters start;
	struct queue queue;

	queue_open_copy(&queue, &self->client);
	start = counters_read();
	for (int i = 0; i < SLEEPERS; i++)
		sleeper_start(&sleepers[i], &self->client, queue.timeline.handle, 1);
	queue_submit(&queue);
	for (int i = 0; i < SLEEPERS; i++)
		EXPECT_EQ(0, sleeper_join(&sleepers[i]));
	EXPECT_LE(counters_since(&start).waits_woken_by_interrupt, QUEUED);
}

SELFTEST_MAIN
