// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

#define TEXT_SLOTS 16
#define POLL_NS (2 * MILLISECOND_NS)
/* A peer's step may hold several waits of its own. */
#define PEER_TIMEOUT_NS (2 * TIMEOUT_NS)

static void finish_line(const char *format, va_list args)
{
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
}

void die_at(const char *file, int line, const char *format, ...)
{
	va_list args;

	fprintf(stderr, "# %s:%d: ", file, line);
	va_start(args, format);
	finish_line(format, args);
	va_end(args);
	_exit(EXIT_FAILURE);
}

long must_at(const char *file, int line, const char *what, long result)
{
	if (result < 0)
		die_at(file, line, "%s: %s", what, strerror(result == -1 ? errno : (int)-result));
	return result;
}

void note(const char *format, ...)
{
	va_list args;

	fputs("# ", stderr);
	va_start(args, format);
	finish_line(format, args);
	va_end(args);
}

const char *text(const char *format, ...)
{
	static char slots[TEXT_SLOTS][PATH_MAX];
	static unsigned int next;
	char *slot = slots[next++ % TEXT_SLOTS];
	va_list args;

	va_start(args, format);
	vsnprintf(slot, PATH_MAX, format, args);
	va_end(args);
	return slot;
}

bool env_is_set(const char *name)
{
	const char *value = getenv(name);

	return value && !strcmp(value, "1");
}

unsigned int timeout_factor(void)
{
	return env_number("SKUA_TEST_PATIENCE", 1) ?: 1;
}

uint64_t env_number(const char *name, uint64_t fallback)
{
	const char *value = getenv(name);
	uint64_t number;
	char *end;

	if (!value)
		return fallback;
	number = strtoull(value, &end, 0);
	if (end == value || *end)
		die("%s=%s is no number", name, value);
	return number;
}

uint64_t random_seed(void)
{
	uint64_t seed = env_number("SKUA_TEST_SEED", 1);

	note("SKUA_TEST_SEED=%lu", seed);
	return seed;
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

void *zalloc(size_t size_bytes)
{
	void *memory = calloc(1, size_bytes);

	require(memory);
	return memory;
}

void *anonymous_pages(size_t size_bytes)
{
	void *pages =
		mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(pages != MAP_FAILED);
	return pages;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

uint64_t deadline(void)
{
	return now_ns() + TIMEOUT_NS;
}

void sleep_ns(uint64_t duration_ns)
{
	struct timespec duration = { duration_ns / SECOND_NS, duration_ns % SECOND_NS };

	nanosleep(&duration, NULL);
}

bool poll_until(uint64_t deadline_ns)
{
	sleep_ns(POLL_NS);
	return now_ns() < deadline_ns;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

char *file_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char chunk[4096], *contents;
	size_t size_bytes;
	ssize_t got;
	FILE *stream;

	if (fd < 0)
		die("cannot open %s: %s", path, strerror(errno));
	stream = open_memstream(&contents, &size_bytes);
	require(stream);
	while ((got = read(fd, chunk, sizeof(chunk))) > 0)
		fwrite(chunk, 1, got, stream);
	if (got < 0)
		die("cannot read %s: %s", path, strerror(errno));
	must(fclose(stream));
	close(fd);
	return contents;
}

int file_write(const char *path, const char *contents)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, contents, strlen(contents)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

const char *link_name(const char *path)
{
	char target[PATH_MAX] = "";

	return readlink(path, target, sizeof(target) - 1) < 0 ? "" : text("%s", basename(target));
}

const char *beside_program(const char *name)
{
	char program[PATH_MAX] = "";

	must(readlink("/proc/self/exe", program, sizeof(program) - 1));
	return text("%s/%s", dirname(program), name);
}

const char *find_key(const char *contents, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = contents; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, key, length) && strspn(line + length, ": \t"))
			return line + length + strspn(line + length, ": \t");
	}
	return NULL;
}

uint64_t file_number(const char *path, const char *key)
{
	char *contents = file_read(path);
	const char *value = key ? find_key(contents, key) : contents;
	uint64_t number;

	if (!value)
		die("%s has no %s", path, key);
	number = strtoull(value, NULL, 0);
	free(contents);
	return number;
}

size_t count_lines(const char *contents)
{
	size_t lines = 0;

	for (; *contents; contents++)
		lines += *contents == '\n';
	return lines;
}

static bool words_match(const volatile uint32_t *words, size_t size_bytes, uint32_t first,
			uint32_t step)
{
	for (size_t i = 0; i < size_bytes / sizeof(*words); i++) {
		uint32_t word = words[i], expected = first + i * step;

		if (word != expected) {
			note("byte %#zx holds %#x, not %#x", i * sizeof(*words), word, expected);
			return false;
		}
	}
	return true;
}

/* An odd start and an even step keep every word odd. */
#define PATTERN_STEP 0x9e3779b2u

static uint32_t pattern_start(uint32_t seed)
{
	return seed * 0x85ebca6au + 1;
}

void pattern_fill(void *memory, size_t size_bytes, uint32_t seed)
{
	volatile uint32_t *words = memory;

	for (size_t i = 0; i < size_bytes / sizeof(*words); i++)
		words[i] = pattern_start(seed) + i * PATTERN_STEP;
}

bool pattern_matches(const void *memory, size_t size_bytes, uint32_t seed)
{
	return words_match(memory, size_bytes, pattern_start(seed), PATTERN_STEP);
}

bool words_are(const void *memory, size_t size_bytes, uint32_t value)
{
	return words_match(memory, size_bytes, value, 0);
}

bool peer_fork(struct peer *peer)
{
	int sockets[2];

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets));
	peer->pid = must(fork());
	peer->socket = sockets[!peer->pid];
	close(sockets[!!peer->pid]);
	if (!peer->pid)
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return !peer->pid;
}

void peer_tell(struct peer *peer)
{
	must(send(peer->socket, "", 1, MSG_NOSIGNAL));
}

/* Returns false if the other process has ended. */
static bool peer_receive(struct peer *peer)
{
	struct pollfd ready = { .fd = peer->socket, .events = POLLIN };
	char step;

	if (!must(poll(&ready, 1, PEER_TIMEOUT_NS / MILLISECOND_NS)))
		die("timed out waiting for the other process");
	return read(peer->socket, &step, 1) == 1;
}

void peer_await(struct peer *peer)
{
	if (!peer_receive(peer))
		die("the other process ended early");
}

int peer_join(struct peer *peer)
{
	int status;

	require(!peer_receive(peer));
	must(waitpid(peer->pid, &status, 0));
	close(peer->socket);
	return status;
}

void peer_kill(struct peer *peer)
{
	int status;

	must(kill(peer->pid, SIGKILL));
	status = peer_join(peer);
	require(WIFSIGNALED(status));
}

static void exit_crashed(int signal)
{
	_exit(EXIT_FAILURE);
}

bool read_crashes(const void *pointer)
{
	struct peer reader;

	if (peer_fork(&reader)) {
		/* Handled, so that the kernel logs nothing. */
		signal(SIGBUS, exit_crashed);
		signal(SIGSEGV, exit_crashed);
		(void)*(const volatile char *)pointer;
		_exit(0);
	}
	return peer_join(&reader);
}
