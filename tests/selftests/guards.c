// SPDX-License-Identifier: GPL-2.0
/* Runs the other selftests, and checks that they leave a card alone unless they have permission. */
#include <fcntl.h>
#include <glob.h>
#include <sys/inotify.h>

#include "lib/fixture.h"
#include "lib/pci.h"

#define OTHER_DRIVER "pci-stub"

/* Runs a program with one variable unset, and counts the tests that it did not skip. */
static int tests_run_by(const char *program, const char *unset, const char *fixture)
{
	const char *output = text("/proc/self/fd/%ld", must(memfd_create("tap", 0)));
	struct peer child;
	const char *totals;
	char *tap;
	int passed;

	if (peer_fork(&child)) {
		int fd = must(open(output, O_WRONLY | O_APPEND));

		must(dup2(fd, STDOUT_FILENO));
		must(dup2(fd, STDERR_FILENO));
		must(fcntl(child.socket, F_SETFD, 0));
		if (unset)
			must(unsetenv(unset));
		execl(program, program, fixture ? "-f" : NULL, fixture, NULL);
		_exit(1);
	}
	if (peer_join(&child))
		die("%s failed", program);
	tap = file_read(output);
	totals = strstr(tap, "# Totals: pass:");
	require(totals && !strstr(totals, "skip:0 "));
	passed = (int)strtol(totals + strlen("# Totals: pass:"), NULL, 10);
	free(tap);
	return passed;
}

static int tests_run_by_all(const char *unset)
{
	char *self = realpath("/proc/self/exe", NULL);
	glob_t programs;
	int count = 0;

	require(self && !glob(beside_program("*"), GLOB_MARK, NULL, &programs));
	require(programs.gl_pathc > 1);
	for (size_t i = 0; i < programs.gl_pathc; i++) {
		const char *path = programs.gl_pathv[i];

		if (path[strlen(path) - 1] != '/' && strcmp(path, self) != 0)
			count += tests_run_by(path, unset, NULL);
	}
	globfree(&programs);
	free(self);
	return count;
}

/* Whether any of the card's files in sysfs has been opened since the last call. */
static bool card_was_opened(int watch)
{
	char events[4096];

	return read(watch, events, sizeof(events)) > 0;
}

FIXTURE(other_driver)
{
	int watch;
};

FIXTURE_SETUP(other_driver)
{
	SKIP_UNLESS(NEEDS_MODEL | NEEDS_RELOAD | NEEDS_COUNTERS);
	if (!file_exists(PCI_DRIVERS "/" OTHER_DRIVER))
		SKIP(return, "needs the " OTHER_DRIVER " module loaded");
	card_unbind();
	must(file_write(card_sysfs("driver_override"), OTHER_DRIVER));
	card_bind(OTHER_DRIVER);
	self->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	require(self->watch >= 0 || errno == ENOSYS);
}

FIXTURE_TEARDOWN(other_driver)
{
	must(file_write(card_sysfs("driver_override"), "\n"));
	card_unbind();
	card_bind("skua");
}

TEST_F_TIMEOUT(other_driver, another_drivers_card_is_left_alone, 90 * timeout_factor())
{
	uint32_t bar_accesses = model_read(MODEL_BAR_ACCESSES);

	if (self->watch >= 0)
		must(inotify_add_watch(self->watch, card_sysfs(""), IN_OPEN));
	else
		note("this kernel has no inotify, so the card's files in sysfs go unwatched");
	/* Even with every permission given, and the card named. */
	EXPECT_EQ(0, tests_run_by_all(NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("device"), "SKUA_TEST_RELOAD", NULL));
	EXPECT_FALSE(card_was_opened(self->watch));
	EXPECT_STREQ(OTHER_DRIVER, card_driver());
	EXPECT_TRUE(file_exists("/sys/module/skua"));
	EXPECT_EQ(bar_accesses, model_read(MODEL_BAR_ACCESSES));
	/* That reading went through sysfs, so the watch must have seen it. */
	EXPECT_EQ(self->watch >= 0, card_was_opened(self->watch));
}

CLIENT_FIXTURE(permission, NEEDS_MODEL | NEEDS_FAULTS | NEEDS_RELOAD);

TEST_F(permission, each_variable_guards_its_tests)
{
	client_close(&self->client);
	EXPECT_EQ(0, tests_run_by(beside_program("reload"), "SKUA_TEST_RELOAD", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("removal"), "SKUA_TEST_RELOAD", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("wedge"), "SKUA_TEST_RELOAD", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("fault"), "LIBGPU_TEST_FAULTS", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("vram"), "LIBGPU_TEST_FAULTS", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("isolation"), "LIBGPU_TEST_EMULATED", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("wedge"), "LIBGPU_TEST_EMULATED", NULL));
	EXPECT_EQ(0, tests_run_by(beside_program("fault"), "LIBGPU_TEST_EMULATED", "malformed"));
}

SELFTEST_MAIN
