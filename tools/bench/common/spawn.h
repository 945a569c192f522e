/* SPDX-License-Identifier: MIT */
#ifndef BENCH_SPAWN_H
#define BENCH_SPAWN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
	pid_t pid;
	int report_fd;
	bool has_reported;
	uint64_t started_ns;
};

/*
 * Runs this program again with @argv, and waits for it. Returns its wait status, which is zero only
 * if it filled @report, of at most PIPE_BUF bytes. @started_ns_out is the time just before the spawn.
 */
int spawn_self(const char *const *argv, void *report, size_t size_bytes, uint64_t *started_ns_out);
/* The same in two steps: up to the report, and the rest. */
struct child spawn_start(const char *const *argv, void *report, size_t size_bytes);
int spawn_finish(const struct child *child);

/* The child's part. Returns an exit status. */
int report_to_parent(const void *report, size_t size_bytes);
/* The same, but it returns only when the parent calls spawn_finish(), or ends. */
int report_and_stay(const void *report, size_t size_bytes);

#endif
