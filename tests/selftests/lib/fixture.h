/* SPDX-License-Identifier: GPL-2.0 */
/* Ties lib/ to kselftest's harness, which only one file of a program can include. */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include <kselftest_harness.h>

#include "card.h"
#include "counters.h"
#include "queue.h"

/* The harness defines each fixture's set-up and tear-down without declaring them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (30 * timeout_factor())

/* Skips the rest of a test unless the card may be used in this way. */
#define SKIP_UNLESS(needs)                                 \
	do {                                               \
		const char *refusal = card_prepare(needs); \
                                                           \
		if (refusal)                               \
			SKIP(return, "%s", refusal);       \
	} while (0)

/*
 * A fixture whose tests start with an open file, self->client. Where the counters can be read and
 * the module stays loaded, each test also fails if its process leaves anything behind.
 * @needs may use the variant. *self is shared with the processes that a test forks.
 */
#define CLIENT_FIXTURE(name, needs)                                                       \
	FIXTURE(name)                                                                     \
	{                                                                                 \
		struct client client;                                                     \
		struct counters start;                                                    \
		bool counted;                                                             \
	};                                                                                \
	FIXTURE_SETUP(name)                                                               \
	{                                                                                 \
		SKIP_UNLESS(needs);                                                       \
		self->counted = !((needs)&NEEDS_RELOAD) && !card_refusal(NEEDS_COUNTERS); \
		if (self->counted)                                                        \
			self->start = counters_read();                                    \
		client_open(&self->client);                                               \
	}                                                                                 \
	FIXTURE_TEARDOWN_PARENT(name)                                                     \
	{                                                                                 \
		bool leaked = self->counted && !card_refusal(NEEDS_COUNTERS) &&           \
			      !counters_return_to(&self->start);                          \
                                                                                          \
		EXPECT_FALSE(leaked);                                                     \
	}

#define SELFTEST_MAIN                                \
	int main(int argc, char **argv)              \
	{                                            \
		card_restore_at_exit();              \
		return test_harness_run(argc, argv); \
	}

#endif
