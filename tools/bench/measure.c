// SPDX-License-Identifier: MIT
#include <assert.h>
#include <signal.h>
#include <unistd.h>

#include "bench/row.h"

#define WATCHDOG_S 30

static void give_up(int signal_number)
{
	static const char text[] = "gpu-bench: giving up: a measurement hangs\n";

	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(EXIT_GPU_TROUBLE);
}

static struct side *turn_to(const struct row *row, struct side *side)
{
	cli_set_subject("%s: %s", row->name, side->ops->name);
	alarm(WATCHDOG_S);
	return side;
}

static double in_unit(enum unit unit, const struct work *work, double sample)
{
	double each = sample / work->count;

	switch (unit) {
	case UNIT_MS:
		return each / 1e6;
	case UNIT_US:
		return each / 1e3;
	case UNIT_MIB:
		return each / (1024 * 1024);
	case UNIT_GB_PER_S:
		return (double)work->bytes / each;
	}
	abort();
}

void measure(const struct row *row, const struct work *work, struct side *sides, size_t side_count,
	     struct result *results_out)
{
	double amounts[MAX_SIDES][MAX_ROUNDS], cpu_ns[MAX_SIDES][MAX_ROUNDS];

	assert(side_count <= MAX_SIDES && work->rounds && work->rounds <= MAX_ROUNDS);
	signal(SIGALRM, give_up);

	cli_progress("%s: preparing", row->name);
	for (size_t i = 0; i < side_count && row->ops->prepare; i++)
		row->ops->prepare(turn_to(row, &sides[i]), row, work);
	for (uint32_t round = 0; round < work->rounds; round++) {
		cli_progress("%s: round %u of %u", row->name, round + 1, work->rounds);
		for (size_t i = 0; i < side_count; i++) {
			struct sample sample = row->ops->sample(turn_to(row, &sides[i]), row, work);

			amounts[i][round] = (double)sample.amount;
			cpu_ns[i][round] = (double)sample.cpu_ns;
		}
	}
	for (size_t i = 0; i < side_count; i++) {
		if (row->ops->finish)
			row->ops->finish(turn_to(row, &sides[i]), row, work);
		side_end_row(&sides[i]);
		results_out[i].value = in_unit(row->unit, work, median(amounts[i], work->rounds));
		results_out[i].cpu_ms = in_unit(UNIT_MS, work, median(cpu_ns[i], work->rounds));
	}
	alarm(0);
	cli_end_progress();
	cli_clear_subject();
}
