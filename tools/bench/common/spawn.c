// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/common/library.h"
#include "bench/common/spawn.h"
#include "bench/common/timing.h"

/* Not standard output, where a library might print. */
#define REPORT_FD 3

static pid_t spawn(const char *const *argv, int report_fd, uint64_t *started_ns_out)
{
	posix_spawn_file_actions_t actions;
	char program[PATH_MAX];
	pid_t pid;
	int error;

	if (!realpath("/proc/self/exe", program))
		die("cannot find this program's file: %s", strerror(errno));
	if (posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, report_fd, REPORT_FD))
		die("out of host memory");

	*started_ns_out = now_ns();
	error = posix_spawn(&pid, program, &actions, NULL, (char **)argv, environ);
	if (error)
		die("cannot start %s: %s", program, strerror(error));
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

struct child spawn_start(const char *const *argv, void *report, size_t size_bytes)
{
	struct child child;
	int fds[2];

	if (pipe2(fds, O_CLOEXEC))
		die("cannot create a pipe: %s", strerror(errno));
	child.pid = spawn(argv, fds[1], &child.started_ns);
	close(fds[1]);
	child.report_fd = fds[0];
	child.has_reported = read(fds[0], report, size_bytes) == (ssize_t)size_bytes;
	return child;
}

int spawn_finish(const struct child *child)
{
	int status;

	close(child->report_fd);
	if (waitpid(child->pid, &status, 0) != child->pid)
		die("cannot wait for the fresh process: %s", strerror(errno));
	return status || child->has_reported ? status : W_EXITCODE(EXIT_FAILURE, 0);
}

int spawn_self(const char *const *argv, void *report, size_t size_bytes, uint64_t *started_ns_out)
{
	struct child child = spawn_start(argv, report, size_bytes);

	*started_ns_out = child.started_ns;
	return spawn_finish(&child);
}

int report_to_parent(const void *report, size_t size_bytes)
{
	if (write(REPORT_FD, report, size_bytes) != (ssize_t)size_bytes)
		return cli_fail("cannot report to the parent: %s", strerror(errno));
	return 0;
}

int report_and_stay(const void *report, size_t size_bytes)
{
	/* A pipe with no reader has an error, which poll() reports unasked. */
	return report_to_parent(report, size_bytes) ?:
						      poll(&(struct pollfd){ REPORT_FD }, 1, -1) < 0;
}
