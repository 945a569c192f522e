/* SPDX-License-Identifier: MIT */
#ifndef BENCH_SPAWN_H
#define BENCH_SPAWN_H

#include <stddef.h>
#include <stdint.h>

/*
 * Runs this program again with @argv, and waits for it. Returns its wait status, which is zero only
 * if it filled @report, of at most PIPE_BUF bytes. @started_ns_out is the time just before the spawn.
 */
int spawn_self(const char *const *argv, void *report, size_t size_bytes, uint64_t *started_ns_out);

/* The child's part. Returns an exit status. */
int report_to_parent(const void *report, size_t size_bytes);

#endif
