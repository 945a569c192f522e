// SPDX-License-Identifier: GPL-2.0
/* Kernels, launched through libgpu. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "kernels/kernels.h"
#include "lib/fixture.h"
#include "lib/runner.h"

#define LAUNCHES 100
#define SYSCALL_STOP (SIGTRAP | 0x80)

CLIENT_FIXTURE(launch, NEEDS_CARD);

TEST_F(launch, gives_the_cpus_result)
{
	struct runner runner;

	runner_open(&runner);
	EXPECT_TRUE(runner_computes(&runner));
}

TEST_F(launch, while_another_process_holds_the_gpu)
{
	struct runner runner;
	struct peer holder;

	if (peer_fork(&holder)) {
		uint32_t *open;

		runner_open(&runner);
		open = runner_hold(&runner, 1, SECOND_NS);
		peer_tell(&holder);
		peer_await(&holder);
		__atomic_store_n(open, 1, __ATOMIC_RELEASE);
		must_gpu(runner_finish(&runner));
		_exit(0);
	}
	peer_await(&holder);
	runner_open(&runner);
	EXPECT_TRUE(runner_computes(&runner));
	peer_tell(&holder);
	EXPECT_EQ(0, peer_join(&holder));
}

CLIENT_FIXTURE(killed, NEEDS_COUNTERS);

/* Holds every kind of thing that a file can, with one kernel running and others behind it. */
static void __attribute__((noreturn)) launch_and_stay(struct peer *test)
{
	uint32_t *registered = anonymous_pages(4 * SMALL_PAGE);
	struct runner runner;
	uint64_t vram;

	runner_open(&runner);
	must_gpu(gpu_host_register(runner.device, registered, 4 * SMALL_PAGE, 0));
	must_gpu(gpu_memory_alloc(runner.device, 4 * HUGE_PAGE, 0, &vram));
	runner_hold(&runner, ENDLESS_BLOCKS, MILLISECOND_NS);
	runner_store_word(&runner, vram, 1);
	must_gpu(gpu_copy(runner.stream, (uintptr_t)registered, vram, 4 * SMALL_PAGE));
	runner_store_word(&runner, (uintptr_t)registered, 1);
	peer_tell(test);
	gpu_stream_wait(runner.stream, 2 * TIMEOUT_NS);
	peer_await(test);
	_exit(1);
}

TEST_F(killed, in_mid_launch_leaks_nothing)
{
	struct counters start = counters_read(), held;
	struct runner runner;
	struct peer victim;

	if (peer_fork(&victim))
		launch_and_stay(&victim);
	peer_await(&victim);
	held = counters_since(&start);
	EXPECT_GT(held.live_queues, 0);
	EXPECT_GT(held.live_buffers, 0);
	EXPECT_GE(held.pinned_pages, 4);
	peer_kill(&victim);
	EXPECT_TRUE(counters_return_to(&start));
	runner_open(&runner);
	EXPECT_TRUE(runner_computes(&runner));
}

CLIENT_FIXTURE(system_calls, NEEDS_DOORBELL);

/* Nothing else here calls this, so it divides the trace. */
static void marker_syscall(void)
{
	syscall(SYS_getppid);
}

static void __attribute__((noreturn)) launch_under_trace(void)
{
	uint32_t *state, expected = 0;
	struct runner runner;
	uint64_t free_bytes;

	/* The first launch then earns the private channel, as some hundred would by default. */
	setenv("LIBGPU_CHANNEL_COST_NS", "0", 1);
	runner_open(&runner);
	state = runner_host(&runner, sizeof(*state));
	runner_store_word(&runner, (uintptr_t)state, 0);
	must_gpu(runner_finish(&runner));
	must(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	raise(SIGSTOP);

	marker_syscall();
	for (uint32_t i = 0; i < LAUNCHES; i++)
		runner_mix_value(&runner, (uintptr_t)state, i);
	marker_syscall();
	must_gpu(
		gpu_device_get_attribute(runner.device, GPU_DEVICE_FREE_MEMORY_BYTES, &free_bytes));
	marker_syscall();

	for (uint32_t i = 0; i < LAUNCHES; i++)
		expected = mix(expected, i);
	/* No later call may be what starts them. */
	for (uint64_t end_ns = deadline(); __atomic_load_n(state, __ATOMIC_ACQUIRE) != expected;)
		require(poll_until(end_ns));
	_exit(0);
}

/* Runs the stopped process up to its next marker_syscall(), and counts its system calls. */
static int count_to_marker(pid_t pid)
{
	for (int count = 0;;) {
		struct __ptrace_syscall_info info;
		int status;

		must(ptrace(PTRACE_SYSCALL, pid, NULL, NULL));
		must(waitpid(pid, &status, 0));
		require(WIFSTOPPED(status) && WSTOPSIG(status) == SYSCALL_STOP);
		must(ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), &info));
		if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
			continue;
		if (info.entry.nr == SYS_getppid)
			return count;
		count++;
	}
}

TEST_F(system_calls, a_launch_makes_none)
{
	struct peer launcher;
	int status;

	if (peer_fork(&launcher))
		launch_under_trace();
	must(waitpid(launcher.pid, &status, 0));
	ASSERT_TRUE(WIFSTOPPED(status));
	must(ptrace(PTRACE_SETOPTIONS, launcher.pid, NULL, PTRACE_O_TRACESYSGOOD));
	count_to_marker(launcher.pid);
	EXPECT_EQ(0, count_to_marker(launcher.pid));
	/* The query that follows shows that the count can be more. */
	EXPECT_GT(count_to_marker(launcher.pid), 0);
	must(ptrace(PTRACE_DETACH, launcher.pid, NULL, NULL));
	EXPECT_EQ(0, peer_join(&launcher));
}

SELFTEST_MAIN
