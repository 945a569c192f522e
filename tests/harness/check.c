/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/harness.h"

#define MESSAGE_BYTES 1024

void harness_fail(const char *file, int line, const char *format, ...)
{
	char message[MESSAGE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	/* Outside the test's thread, cmocka would exit without showing the message. */
	if (gettid() != getpid()) {
		printf("Bail out! %s:%d: %s\n", file, line, message);
		fflush(stdout);
		_exit(EXIT_FAILURE);
	}
	_assert_true(false, message, file, line);
	abort();
}

bool harness_has_skipped;

void harness_skip(const char *file, int line, const char *format, ...)
{
	char message[MESSAGE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	harness_has_skipped = true;
	print_message("# skipped: %s\n", message);
	_skip(file, line);
	abort();
}

void harness_compare(const char *file, int line, const char *what, const void *actual,
		     const void *expected, size_t size_bytes)
{
	const uint8_t *got = actual, *want = expected;
	size_t first = 0, wrong = 0;

	if (!memcmp(actual, expected, size_bytes))
		return;
	for (size_t i = 0; i < size_bytes; i++) {
		if (got[i] != want[i] && !wrong++)
			first = i;
	}
	harness_fail(file, line, "%s: byte %zu is 0x%02x, not 0x%02x; %zu of %zu bytes differ",
		     what, first, got[first], want[first], wrong, size_bytes);
}
