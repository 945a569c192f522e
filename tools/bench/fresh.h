/* SPDX-License-Identifier: MIT */
/* Runs a first kernel in a fresh process of this program. */
#ifndef BENCH_FRESH_H
#define BENCH_FRESH_H

#include "bench/side.h"

/* The first argument of such a process. */
#define FRESH_OPTION "--fresh-process"

enum fresh_job {
	FRESH_FIRST_KERNEL,
	FRESH_LONG_KERNEL, /* after the first */
};

struct fresh_report {
	/* From just before the spawn to the end of the wait for the kernel. */
	uint64_t elapsed_ns;
	uint64_t resident_bytes;
	uint64_t busy_from_ns, busy_until_ns; /* of the long kernel */
	struct identity identity;
};

/* Returns false if the side cannot be opened; the process has then said why. */
bool fresh_run(const struct side *side, enum fresh_job job, struct fresh_report *report);

/* The main() of the fresh process. */
int fresh_main(int argc, char **argv);
/* Its long kernel, in row_sharing.c. */
void sharing_keep_busy(struct side *side, struct fresh_report *report);

#endif
