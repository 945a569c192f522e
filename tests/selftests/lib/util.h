/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Failures, time, files and child processes. Throughout lib/, a helper that returns no error ends
 * the running test as failed when it cannot do its job.
 */
#ifndef SELFTESTS_UTIL_H
#define SELFTESTS_UTIL_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define KIB (1ull << 10)
#define MIB (1ull << 20)
#define GIB (1ull << 30)

#define SMALL_PAGE (4 * KIB)
#define BIG_PAGE (64 * KIB)
#define HUGE_PAGE (2 * MIB)

#define MILLISECOND_NS 1000000ull
#define SECOND_NS (1000 * MILLISECOND_NS)
/* The bound on every wait for something that must happen. */
#define TIMEOUT_NS (10 * SECOND_NS * timeout_factor())
/* How long to watch for something that must not. */
#define QUIET_NS (30 * MILLISECOND_NS)

#define die(...) die_at(__FILE__, __LINE__, __VA_ARGS__)
#define must(call) must_at(__FILE__, __LINE__, #call, call)
#define require(condition) ((condition) ? (void)0 : die("not true: %s", #condition))

__attribute__((noreturn, format(printf, 3, 4))) void die_at(const char *file, int line,
							    const char *format, ...);
/* Passes on a result that is not negative. */
long must_at(const char *file, int line, const char *what, long result);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
/* The result is valid for the next 15 calls. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);
bool env_is_set(const char *name);
uint64_t env_number(const char *name, uint64_t fallback);
/* From SKUA_TEST_SEED. It is noted, so that a failure can be tried again. */
uint64_t random_seed(void);
uint64_t random_next(uint64_t *state);
void *zalloc(size_t size_bytes);
void *anonymous_pages(size_t size_bytes);
/* Whether reading the byte at @pointer raises a signal. */
bool read_crashes(const void *pointer);

/* SKUA_TEST_PATIENCE, or 1: a factor for every bound, where the machine is slow. */
unsigned int timeout_factor(void);
uint64_t now_ns(void);
uint64_t deadline(void);
void sleep_ns(uint64_t duration_ns);
/* Sleeps a little; false once the deadline has passed. */
bool poll_until(uint64_t deadline_ns);

bool file_exists(const char *path);
/* The caller frees the result, which ends with a zero byte. */
char *file_read(const char *path);
/* Returns 0 or a negative errno. */
int file_write(const char *path, const char *contents);
/* The last part of a link's target; empty if there is no such link. */
const char *link_name(const char *path);
const char *beside_program(const char *name);
/* What follows @key, and a colon or blanks, at the start of a line; or NULL. */
const char *find_key(const char *contents, const char *key);
uint64_t file_number(const char *path, const char *key);
size_t count_lines(const char *contents);

/* Words that depend on their place and on @seed, and are never zero. */
void pattern_fill(void *memory, size_t size_bytes, uint32_t seed);
/* These two note the first word that differs. */
bool pattern_matches(const void *memory, size_t size_bytes, uint32_t seed);
bool words_are(const void *memory, size_t size_bytes, uint32_t value);

/* Another process, which dies with the test. Each side can wait for the other's steps. */
struct peer {
	pid_t pid;
	int socket;
};

/* Returns true in the new process, which must end with _exit(). */
bool peer_fork(struct peer *peer);
void peer_tell(struct peer *peer);
void peer_await(struct peer *peer);
/* Returns its wait status. */
int peer_join(struct peer *peer);
void peer_kill(struct peer *peer);

#endif
