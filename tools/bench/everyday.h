/* SPDX-License-Identifier: MIT */
/*
 * Everyday work through each interface. Our CUDA libraries and NVIDIA's have the same names, so each
 * side runs in processes of its own. That also shows the first use of everything.
 */
#ifndef BENCH_EVERYDAY_H
#define BENCH_EVERYDAY_H

#include "bench/options.h"
#include "bench/report.h"

/* The first argument of such a process. */
#define EVERYDAY_PROCESS_OPTION "--everyday-process"
/* That of the process whose memory it opens. The other arguments are the same. */
#define EVERYDAY_PARTNER_OPTION "--everyday-partner"
#define MAX_EVERYDAY_ROWS 192

enum everyday_side {
	OUR_GPU_H,
	OUR_DRIVER,
	THEIR_DRIVER,
	OUR_RUNTIME,
	THEIR_RUNTIME,
	EVERYDAY_SIDES
};

/* What one process found. A row that did not run has a value of zero. */
struct everyday_figures {
	struct result results[MAX_EVERYDAY_ROWS];
	struct identity identity;
};

/* In their order. They end with a row that has no name. */
const struct row *everyday_rows(void);
/* What a row does in the run that has this seed. */
struct work everyday_draw(const struct row *row, uint32_t seed, bool on_model);

/* Returns an exit status. */
int everyday_run(struct options *options);

enum process_outcome {
	PROCESS_MEASURED,
	PROCESS_LOST_ROWS, /* it has said why, as has the next */
	PROCESS_CANNOT_OPEN
};

/* Runs the chosen rows in a fresh process, and in another after each that fails. */
enum process_outcome everyday_process_run(const struct options *options, enum everyday_side side,
					  struct everyday_figures *figures);
int everyday_process_main(int argc, char **argv);
/* The partner's part, for the first of peer_rows. Returns an exit status. */
int peers_serve(struct side *side, const struct work *work);

/* @figures has the medians of each side. */
void everyday_report(const struct options *options, const struct report *report,
		     const struct everyday_figures *figures);

#endif
