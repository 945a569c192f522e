// SPDX-License-Identifier: MIT
/* Launches among events, copies and host functions: on one stream, on several, and in graphs. */
#include "bench/steps.h"

/* What follows each launch. */
#define THEN_EVENT STEP_OWN_FLAG(0)
#define THEN_TIMESTAMP STEP_OWN_FLAG(1)
#define THEN_HOST STEP_OWN_FLAG(2)
#define THEN_WAIT STEP_OWN_FLAG(3)
/* The graph has all of a sample's steps, and not just one. */
#define LONG_GRAPH STEP_OWN_FLAG(4)

#define BURST_LAUNCHES 8
#define PIPELINE (STEP_UPLOAD | STEP_DOWNLOAD)

DEFINE_STEP(each_stream)
{
	struct scene *scene = side->state;

	for (uint32_t i = 0; i < width_of(work); i++) {
		void *stream = side->streams[i].handle;

		steps_queue_work(side, row, work, i);
		if (row->flags & THEN_EVENT)
			side->ops->record(scene->events[i], stream);
		if (row->flags & THEN_TIMESTAMP)
			side->ops->record(scene->end, stream);
		if (row->flags & THEN_HOST) {
			side->ops->count_on_host(stream, &scene->host_count);
			scene->expected_host_count++;
		}
		if (row->flags & THEN_WAIT)
			side->ops->wait(stream);
	}
}

DEFINE_STEP(burst)
{
	stream_launch(&side->streams[0], BURST_LAUNCHES);
	side->ops->wait(side->stream);
}

/* The last waits, since the row's own stream does not follow the default one. */
DEFINE_STEP(on_default_stream)
{
	const struct scene *scene = side->state;
	void *stream = side->ops->default_stream();

	stream_launch_on(&side->streams[0], stream);
	if ((scene->serial + 1) % work->count == 0)
		side->ops->wait(stream);
}

DEFINE_STEP(with_blocking_copies)
{
	const struct scene *scene = side->state;

	side->ops->upload_now(scene->device, scene->in, work->bytes);
	stream_launch_on(&side->streams[0], side->ops->default_stream());
	side->ops->download_now(scene->out, scene->device, work->bytes);
}

DEFINE_STEP(cooperative)
{
	struct stream *stream = &side->streams[0];
	struct launch *launch = ADD_LAUNCH(stream);

	launch->is_cooperative = true;
	side->ops->launch(side->stream, launch);
	stream_expect(stream, 1);
}

DEFINE_STEP(with_value)
{
	struct stream *stream = &side->streams[0];

	side->ops->write_value(side->stream, stream->sum, ++stream->expected_sum);
	stream_launch(stream, 1);
}

/* The left half and the right, so that neither is contiguous. */
DEFINE_STEP(copy_halves)
{
	const struct scene *scene = side->state;
	uint64_t rows = square_side(work), pitch_bytes = rows * sizeof(float);
	uint64_t src = row->flags & STEP_UPLOAD ? (uintptr_t)scene->in :
		       scene->source		?:
						  scene->device;
	uint64_t dst = row->flags & STEP_DOWNLOAD ? (uintptr_t)scene->out : scene->device;

	for (uint64_t x = 0; x < pitch_bytes; x += pitch_bytes / 2) {
		struct gpu_copy_desc copy = { sizeof(copy),
					      0,
					      { dst + x, pitch_bytes },
					      { src + x, pitch_bytes },
					      pitch_bytes / 2,
					      rows,
					      1 };

		side->ops->copy_box(side->stream, &copy);
	}
	side->ops->wait(side->stream);
}

DEFINE_STEP(with_pool)
{
	uint64_t address = side->ops->alloc_async(side->stream, work->bytes);

	stream_launch(&side->streams[0], 1);
	side->ops->free_async(side->stream, address);
}

DEFINE_STEP(wait_for_event)
{
	const struct scene *scene = side->state;

	stream_launch(&side->streams[0], 1);
	side->ops->record(scene->events[0], side->stream);
	side->ops->wait_event(scene->events[0]);
}

DEFINE_STEP(wait_for_device)
{
	stream_launch(&side->streams[0], 1);
	side->ops->wait_device();
}

DEFINE_STEP(poll_stream)
{
	stream_launch(&side->streams[0], 1);
	while (!side->ops->stream_is_done(side->stream))
		continue;
}

DEFINE_STEP(time_kernel)
{
	const struct scene *scene = side->state;

	side->ops->record(scene->start, side->stream);
	stream_launch(&side->streams[0], 1);
	side->ops->record(scene->end, side->stream);
	side->ops->wait_event(scene->end);
	if (side->ops->elapsed_ns(scene->start, scene->end) < 0)
		die("wrong data: a kernel ended before it began");
}

static void follow(struct side *side, uint32_t later, uint32_t earlier)
{
	const struct scene *scene = side->state;

	side->ops->record(scene->events[earlier], side->streams[earlier].handle);
	side->ops->hold_stream(side->streams[later].handle, scene->events[earlier]);
}

/* Both streams add to one word, so that a wrong order loses additions. */
DEFINE_STEP(alternate)
{
	for (uint32_t i = 0; i < 2; i++) {
		stream_launch_on(&side->streams[0], side->streams[i].handle);
		follow(side, 1 - i, i);
	}
}

/* The same with a counter in place of the events. */
DEFINE_STEP(follow_value)
{
	struct scene *scene = side->state;

	if (!scene->serial) {
		scene->device = side_alloc(side, sizeof(scene->serial));
		side_upload(side, scene->device, &scene->serial, sizeof(scene->serial));
	}
	for (uint32_t i = 0; i < 2; i++) {
		uint32_t turn = 2 * scene->serial + i + 1;

		stream_launch_on(&side->streams[0], side->streams[i].handle);
		side->ops->write_value(side->streams[i].handle, scene->device, turn);
		side->ops->wait_value(side->streams[1 - i].handle, scene->device, turn);
	}
}

/* The launch after the join adds to one of the branches' words, for the same reason. */
DEFINE_STEP(fork_and_join)
{
	const struct scene *scene = side->state;

	side->ops->record(scene->events[0], side->stream);
	for (uint32_t i = 1; i < work->width; i++)
		side->ops->hold_stream(side->streams[i].handle, scene->events[0]);
	for (uint32_t i = 0; i < work->width; i++)
		steps_queue_work(side, row, work, i);
	for (uint32_t i = 1; i < work->width; i++)
		follow(side, 0, i);
	stream_launch_on(&side->streams[scene->serial % width_of(work)], side->stream);
}

/* What the steps would add is kept for the replays. */
static void capture(struct side *side, const struct row *row, const struct work *work,
		    uint32_t count, void (*end)(void *stream))
{
	struct scene *scene = side->state;
	uint32_t host_count = scene->expected_host_count;

	for (uint32_t i = 0; i < width_of(work); i++)
		scene->graph_sums[i] = -side->streams[i].expected_sum;
	side->ops->begin_capture(side->stream);
	steps_run(side, row, work, count);
	end(side->stream);
	scene->graph_host_count = scene->expected_host_count - host_count;
	scene->expected_host_count = host_count;
	for (uint32_t i = 0; i < width_of(work); i++) {
		scene->graph_sums[i] += side->streams[i].expected_sum;
		side->streams[i].expected_sum -= scene->graph_sums[i];
	}
}

static void replay(struct side *side, const struct work *work)
{
	struct scene *scene = side->state;

	side->ops->launch_graph(side->stream);
	scene->expected_host_count += scene->graph_host_count;
	for (uint32_t i = 0; i < width_of(work); i++)
		side->streams[i].expected_sum += scene->graph_sums[i];
}

static struct sample sample_build(struct side *side, const struct row *row, const struct work *work)
{
	struct sample sample = steps_begin(side, row, work);

	capture(side, row, work, work->count, side->ops->end_capture);
	replay(side, work);
	sample = steps_end(side, row, work, sample);
	side->ops->destroy_graph();
	return sample;
}

static struct sample sample_long(struct side *side, const struct row *row, const struct work *work)
{
	struct sample started = steps_begin(side, row, work);

	replay(side, work);
	return steps_end(side, row, work, started);
}

static struct sample sample_short(struct side *side, const struct row *row, const struct work *work)
{
	struct sample started = steps_begin(side, row, work);

	for (uint32_t i = 0; i < work->count; i++) {
		replay(side, work);
		if (row->flags & THEN_WAIT)
			side->ops->wait(side->stream);
	}
	return steps_end(side, row, work, started);
}

/* The first launch adds one more with each update. */
static struct sample sample_updates(struct side *side, const struct row *row,
				    const struct work *work)
{
	struct sample started = steps_begin(side, row, work);
	struct stream updated = side->streams[0];

	for (uint32_t i = 1; i <= work->count; i++) {
		updated.amount++;
		side->ops->update_graph(ADD_LAUNCH(&updated));
		replay(side, work);
		side->streams[0].expected_sum += i;
		side->ops->wait(side->stream);
	}
	return steps_end(side, row, work, started);
}

/* All launches get a new amount. */
static struct sample sample_recaptures(struct side *side, const struct row *row,
				       const struct work *work)
{
	struct sample started = steps_begin(side, row, work);

	side->streams[0].amount += 2;
	capture(side, row, work, work->count, side->ops->end_capture_as_update);
	replay(side, work);
	return steps_end(side, row, work, started);
}

static void prepare_graph(struct side *side, const struct row *row, const struct work *work)
{
	steps_start(side, row, work);
	capture(side, row, work, row->flags & LONG_GRAPH ? work->count : 1, side->ops->end_capture);
	row->ops->sample(side, row, work);
}

static void finish_graph(struct side *side, const struct row *row, const struct work *work)
{
	side->ops->destroy_graph();
	steps_finish(side, row, work);
}

DEFINE_STEP(chain)
{
	stream_launch(&side->streams[0], BURST_LAUNCHES);
}

#define BUILD(step) (&(const struct row_ops){ steps_prepare, steps_finish, sample_build, step })
#define REPLAY(sample, step) (&(const struct row_ops){ prepare_graph, finish_graph, sample, step })

const struct row_ops first_graph_ops = { steps_prepare, steps_finish, sample_build, chain };

/* clang-format off */
const struct row mixed_rows[] = {
	EVERYDAY("h2d_pitched", "two 2D copies from pinned memory, and a wait",
		 STEPS(copy_halves), { 7, 32, 256 * KIB }, .flags = STEP_UPLOAD | ROW_SQUARE),
	EVERYDAY("d2h_pitched", "the same to pinned memory",
		 STEPS(copy_halves), { 7, 32, 256 * KIB }, .flags = STEP_DOWNLOAD | ROW_SQUARE),
	EVERYDAY("d2d_pitched", "the same within the device",
		 STEPS(copy_halves), { 7, 32, MIB }, .flags = STEP_COPY | ROW_SQUARE),
	EVERYDAY("launch_default", "launches on the default stream, per launch",
		 STEPS(on_default_stream), { 5, 2000 }, NEEDS(default_stream)),
	EVERYDAY("launch_burst", "8 launches and a wait", STEPS(burst), { 7, 40 }),
	EVERYDAY("launch_cooperative", "cooperative launches, each", STEPS(cooperative), { 7, 200 }),
	EVERYDAY("launch_event", "a launch and an event",
		 STEPS(each_stream), { 7, 300 }, .flags = THEN_EVENT),
	EVERYDAY("launch_timestamp", "a launch and an event with timing",
		 STEPS(each_stream), { 7, 200 }, .flags = THEN_TIMESTAMP),
	EVERYDAY("launch_fill", "a small fill and a launch",
		 STEPS(each_stream), { 7, 200, KIB }, .flags = STEP_FILL),
	EVERYDAY("launch_d2d", "a small copy within the device and a launch",
		 STEPS(each_stream), { 7, 200, KIB }, .flags = STEP_COPY),
	EVERYDAY("launch_h2d", "a small copy from pinned memory and a launch",
		 STEPS(each_stream), { 7, 200, KIB }, .flags = STEP_UPLOAD),
	EVERYDAY("launch_h2d_pageable", "the same from malloc()",
		 STEPS(each_stream), { 7, 200, KIB }, .flags = STEP_UPLOAD | COPY_PAGEABLE),
	EVERYDAY("launch_d2h", "a launch, a small copy to pinned memory and a wait",
		 STEPS(each_stream), { 7, 100, 64 }, .flags = STEP_DOWNLOAD | THEN_WAIT),
	EVERYDAY("launch_blocking", "a launch between two blocking copies of memory from malloc()",
		 STEPS(with_blocking_copies), { 7, 50, 16 * KIB }, .flags = PIPELINE | COPY_PAGEABLE,
		 NEEDS(upload_now)),
	EVERYDAY("launch_host", "a launch and a host function",
		 STEPS(each_stream), { 5, 24 }, .flags = THEN_HOST),
	EVERYDAY("launch_value", "a stream's write of a word and a launch",
		 STEPS(with_value), { 7, 200 }, NEEDS(write_value)),
	EVERYDAY("launch_pool", "a launch between an allocation and a free in stream order",
		 STEPS(with_pool), { 7, 300, MIB }),
	EVERYDAY("wait_event", "a launch, an event and a wait for it",
		 STEPS(wait_for_event), { 7, 100 }),
	EVERYDAY("wait_device", "a launch and a wait for the device",
		 STEPS(wait_for_device), { 7, 100 }),
	EVERYDAY("wait_polling", "a launch, and queries of the stream until it is done",
		 STEPS(poll_stream), { 7, 100 }),
	EVERYDAY("time_kernel", "time a launch with two events", STEPS(time_kernel), { 7, 64 }),
	EVERYDAY("streams_few", "a launch on each of a few streams",
		 STEPS(each_stream), { 7, 100, .width = 6 }),
	EVERYDAY("streams_many", "a launch on each of many streams",
		 STEPS(each_stream), { 7, 24, .width = MAX_STREAMS }),
	EVERYDAY("streams_alternate", "two launches on two streams, ordered by events",
		 STEPS(alternate), { 7, 100, .width = 2 }),
	EVERYDAY("streams_values", "the same, ordered by writes of and waits for a word",
		 STEPS(follow_value), { 5, 50, .width = 2 }, NEEDS(wait_value)),
	EVERYDAY("streams_fork_join", "fork into streams with a launch each, join, and launch",
		 STEPS(fork_and_join), { 7, 32, .width = 8 }),
	EVERYDAY("streams_pipeline", "an upload, a launch and a download on each of a few streams",
		 STEPS(each_stream), { 7, 16, 64 * KIB, 6 }, .flags = PIPELINE),
	EVERYDAY("graph_build", "capture and instantiate a chain, and run it once, per launch",
		 BUILD(each_stream), { 5, 500 }),
	EVERYDAY("graph_build_wide", "the same of forks and joins, for each",
		 BUILD(fork_and_join), { 5, 16, .width = 8 }),
	EVERYDAY("graph_replay", "replay a long chain and wait, per launch",
		 REPLAY(sample_long, each_stream), { 7, 1000 }, .flags = LONG_GRAPH | ROW_BOUND),
	EVERYDAY("graph_replay_wide", "the same of forks and joins, for each",
		 REPLAY(sample_long, fork_and_join), { 7, 24, .width = 8 }, .flags = LONG_GRAPH),
	EVERYDAY("graph_replay_copies", "the same of a chain of small copies and launches",
		 REPLAY(sample_long, each_stream), { 7, 100, KIB }, .flags = LONG_GRAPH | STEP_COPY),
	EVERYDAY("graph_replay_host", "the same of launches and host functions",
		 REPLAY(sample_long, each_stream), { 5, 8 }, .flags = LONG_GRAPH | THEN_HOST),
	/* The graphs of gpu.h, which have no clones, cannot allocate either. */
	EVERYDAY("graph_replay_pool", "the same of launches between allocations and frees",
		 REPLAY(sample_long, with_pool), { 5, 16, MIB }, .flags = LONG_GRAPH, NEEDS(clone_graph)),
	EVERYDAY("graph_short", "replay 8 launches and wait",
		 REPLAY(sample_short, chain), { 7, 64 }, .flags = THEN_WAIT),
	EVERYDAY("graph_short_queued", "the same with one wait for all replays",
		 REPLAY(sample_short, chain), { 7, 100 }),
	EVERYDAY("graph_pipeline", "replay branches of an upload, a launch and a download, and wait",
		 REPLAY(sample_short, fork_and_join), { 7, 24, 64 * KIB, 6 },
		 .flags = PIPELINE | THEN_WAIT),
	EVERYDAY("graph_update", "give one of 8 launches new arguments, replay and wait",
		 REPLAY(sample_updates, chain), { 7, 48 }),
	EVERYDAY("graph_update_all", "capture a chain again, update the graph and run it, per launch",
		 REPLAY(sample_recaptures, each_stream), { 7, 200 }, .flags = LONG_GRAPH),
	{},
};
/* clang-format on */
