// SPDX-License-Identifier: MIT
/* What a program pays to get its first kernel run. */
#include <unistd.h>

#include "bench/fresh.h"
#include "bench/row.h"

/* A driver may still be cleaning up after the last process, which was the other side's. */
#define SETTLE_US 50000

static struct fresh_report run(const struct side *side)
{
	struct fresh_report report;

	if (!fresh_run(side, FRESH_FIRST_KERNEL, &report))
		exit(EXIT_FAILURE);
	return report;
}

/* The page cache is warm: by now each library has been tried once. */
static struct sample sample_time(struct side *side, const struct row *row, const struct work *work)
{
	usleep(SETTLE_US);
	return (struct sample){ run(side).elapsed_ns };
}

static struct sample sample_memory(struct side *side, const struct row *row,
				   const struct work *work)
{
	return (struct sample){ run(side).resident_bytes };
}

const struct row_ops first_kernel_ops = { .sample = sample_time };
const struct row_ops resident_memory_ops = { .sample = sample_memory };
