// SPDX-License-Identifier: MIT
/* How long work waits while other work has the GPU. */
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "bench/fresh.h"
#include "bench/row.h"
#include "util/clock.h"

#define LONG_KERNEL_NS (500 * NSEC_PER_MSEC)
#define SHORT_BLOCK_NS 50000
/* An H100's SMs hold this many one-warp blocks. */
#define RESIDENT_BLOCKS (132 * 32)
#define MODEL_BLOCKS 20
#define WIDE_STREAMS 32
#define WIDE_KERNELS 4
#define WIDE_KERNEL_NS 200000
#define PROBE_PAUSE_US 1000
#define MAX_PROBES 30000

EMBED_FILE(spin_code, "tools/bench/spin.fatbin");

struct sharing {
	void *kernel;
	uint64_t *starts; /* a word for each stream */
	void *streams[WIDE_STREAMS];
};

static void spin(struct side *side, void *stream, size_t word, uint32_t blocks, uint64_t block_ns)
{
	struct sharing *sharing = side->state;
	uint64_t starts = (uintptr_t)&sharing->starts[word];

	side->ops->launch(stream,
			  LAUNCH(sharing->kernel, blocks, 1, GPU_ARG(starts), GPU_ARG(block_ns)));
}

/* Also runs the kernel once, since CUDA may load it only then. */
static void prepare(struct side *side, const struct row *row, const struct work *work)
{
	struct sharing *sharing = side_new_state(side, sizeof(*sharing));

	side_start(side, 1);
	sharing->kernel = side->ops->find_kernel(LOAD_EMBEDDED(side, spin_code), "spin");
	sharing->starts = side_pinned(side, 0, WIDE_STREAMS * WORD_BYTES);
	spin(side, side->stream, 0, 1, 0);
	side->ops->wait(side->stream);
}

/* Returns once it runs. */
static void start_long_kernel(struct side *side, bool has_many_blocks)
{
	struct sharing *sharing = side->state;
	uint32_t blocks = side->target->on_model ?
				  MODEL_BLOCKS :
				  LONG_KERNEL_NS / SHORT_BLOCK_NS * RESIDENT_BLOCKS;

	sharing->starts[0] = 0;
	if (has_many_blocks)
		spin(side, side->stream, 0, blocks, SHORT_BLOCK_NS);
	else
		spin(side, side->stream, 0, 1, LONG_KERNEL_NS);
	while (!__atomic_load_n(&sharing->starts[0], __ATOMIC_ACQUIRE))
		continue;
}

static void check_starts(const struct side *side, size_t word, uint64_t expected)
{
	const struct sharing *sharing = side->state;

	if (sharing->starts[word] != expected)
		die("%" PRIu64 " of %" PRIu64 " kernels ran", sharing->starts[word], expected);
}

static struct sample sample_new_stream(struct side *side, const struct row *row,
				       const struct work *work)
{
	struct sharing *sharing = side->state;
	struct sample sample;
	void *stream;

	sharing->starts[1] = 0;
	start_long_kernel(side, row->flags & SHARING_MANY_BLOCKS);
	sample = stopwatch_start();
	stream = side->ops->create_stream();
	spin(side, stream, 1, 1, 0);
	side->ops->wait(stream);
	sample = stopwatch_stop(sample);
	check_starts(side, 1, 1);
	side->ops->wait(side->stream);
	return sample;
}

void sharing_keep_busy(struct side *side, struct fresh_report *report)
{
	prepare(side, NULL, NULL);
	start_long_kernel(side, true);
	report->busy_from_ns = now_ns();
	side->ops->wait(side->stream);
	report->busy_until_ns = now_ns();
	side_end_row(side);
}

struct neighbour {
	const struct side *side;
	struct fresh_report report;
	atomic_bool has_ended;
};

static void *run_neighbour(void *argument)
{
	struct neighbour *neighbour = argument;

	if (!fresh_run(neighbour->side, FRESH_LONG_KERNEL, &neighbour->report))
		exit(EXIT_FAILURE);
	neighbour->has_ended = true;
	return NULL;
}

/* The longest launch and wait that overlaps the other process's kernel. */
static struct sample sample_other_process(struct side *side, const struct row *row,
					  const struct work *work)
{
	static uint64_t begins_ns[MAX_PROBES], ends_ns[MAX_PROBES];
	struct neighbour neighbour = { .side = side };
	pthread_t thread = start_thread(run_neighbour, &neighbour);
	struct sample longest = { 0 };
	size_t count = 0;

	for (; count < MAX_PROBES && !neighbour.has_ended; count++) {
		begins_ns[count] = now_ns();
		spin(side, side->stream, 0, 1, 0);
		side->ops->wait(side->stream);
		ends_ns[count] = now_ns();
		usleep(PROBE_PAUSE_US);
	}
	pthread_join(thread, NULL);
	for (size_t i = 0; i < count && begins_ns[i] < neighbour.report.busy_until_ns; i++) {
		bool is_late_enough =
			i + 1 == count || begins_ns[i + 1] > neighbour.report.busy_from_ns;

		if (is_late_enough && ends_ns[i] - begins_ns[i] > longest.amount)
			longest.amount = ends_ns[i] - begins_ns[i];
	}
	return longest;
}

static struct sample sample_wide(struct side *side, const struct row *row, const struct work *work)
{
	struct sharing *sharing = side->state;
	struct sample sample;

	for (size_t i = 0; i < WIDE_STREAMS; i++) {
		sharing->starts[i] = 0;
		if (!sharing->streams[i])
			sharing->streams[i] = side->ops->create_stream();
	}
	side_wake(side);
	sample = stopwatch_start();
	for (size_t i = 0; i < (size_t)WIDE_KERNELS * WIDE_STREAMS; i++)
		spin(side, sharing->streams[i % WIDE_STREAMS], i % WIDE_STREAMS, 1, WIDE_KERNEL_NS);
	for (size_t i = 0; i < WIDE_STREAMS; i++)
		side->ops->wait(sharing->streams[i]);
	sample = stopwatch_stop(sample);
	for (size_t i = 0; i < WIDE_STREAMS; i++)
		check_starts(side, i, WIDE_KERNELS);
	return sample;
}

const struct row_ops new_stream_ops = { .prepare = prepare, .sample = sample_new_stream };
const struct row_ops other_process_ops = { .prepare = prepare, .sample = sample_other_process };
const struct row_ops wide_ops = { .prepare = prepare, .sample = sample_wide };
