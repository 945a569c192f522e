// SPDX-License-Identifier: MIT
/* A kernel that reads and writes the same memory again and again. */
#include "bench/row.h"

#define PASSES 10
#define THREADS 256

EMBED_FILE(pass_code, "tools/bench/pass.fatbin");

static void prepare(struct side *side, const struct row *row, const struct work *work)
{
	side_start(side, 1);
	*(void **)side_new_state(side, sizeof(void *)) =
		side->ops->find_kernel(LOAD_EMBEDDED(side, pass_code), "pass");
}

static struct sample sample_last_pass(struct side *side, const struct row *row,
				      const struct work *work)
{
	bool is_managed = (row->flags & PASS_MANAGED) && side->ops->alloc_managed;
	uint64_t address =
		is_managed ? side->ops->alloc_managed(work->bytes, row->flags & PASS_MAY_MOVE) :
			     side->ops->alloc_device(work->bytes);
	uint64_t last = address + work->bytes - WORD_BYTES, word = 0;
	uint32_t blocks = work->bytes / (2 * WORD_BYTES) / THREADS;
	struct sample sample = { 0 };

	side_upload(side, last, &word, WORD_BYTES);
	for (int pass = 0; pass < PASSES; pass++) {
		sample = stopwatch_start();
		side->ops->launch(side->stream,
				  LAUNCH(*(void **)side->state, blocks, THREADS, GPU_ARG(address)));
		side->ops->wait(side->stream);
		sample = stopwatch_stop(sample);
	}
	side_download(side, &word, last, WORD_BYTES);
	if (word != PASSES)
		die("a pass was lost");
	if (is_managed && !side->skip_reason)
		side->skip_reason = side->ops->managed_obstacle(address);
	(is_managed ? side->ops->free_managed : side->ops->free_device)(address);
	return sample;
}

const struct row_ops pass_ops = { .prepare = prepare, .sample = sample_last_pass };
