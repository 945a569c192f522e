/* SPDX-License-Identifier: MIT */
/* Rows run in a worker process, so that one that fails or crashes does not stop the others. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <stdbool.h>
#include <stddef.h>

/* Outlasts each worker. */
struct progress {
	bool has_heading;
	bool is_in_row;
	size_t next_row;
};

/* Runs @work again after each row that ends its process. Returns an exit status. */
int run_in_workers(int (*work)(struct progress *progress, void *context), void *context);

#endif
