// SPDX-License-Identifier: MIT
/* Memory and events of another process, and memory of another context on the same card. */
#include "bench/common/spawn.h"
#include "bench/everyday.h"
#include "bench/steps.h"

#define PEER_BYTES (16 * MIB)

/* What the partner sends. A kernel has written the last word of its memory before the event. */
static struct exports {
	union ipc_handle memory, event;
	uint32_t last_word;
} exports;

static struct child partner;

int peers_serve(struct side *side, const struct work *work)
{
	struct stream *stream = &side->streams[0];
	void *event;

	side_start(side, 1);
	event = side->ops->create_event(EVENT_SHARED);
	stream->sum = side_alloc(side, work->bytes);
	side->ops->export_memory(stream->sum, &exports.memory);
	side->ops->export_event(event, &exports.event);
	stream->sum += work->bytes - WORD_BYTES;
	stream_launch(stream, 1);
	side->ops->record(event, side->stream);
	side->ops->wait(side->stream);
	exports.last_word = stream->expected_sum;
	return report_and_stay(&exports, sizeof(exports));
}

static void end_partner(void)
{
	spawn_finish(&partner);
}

/* NVIDIA's libraries do not open a process's own handles. One partner serves all rows. */
static void prepare_partner(struct side *side, const struct row *row, const struct work *work)
{
	if (!partner.pid) {
		partner = spawn_start(side->partner_argv, &exports, sizeof(exports));
		atexit(end_partner);
	}
	if (!partner.has_reported)
		die("the process that should export memory failed");
	steps_prepare(side, row, work);
}

DEFINE_STEP(use_imported_memory)
{
	uint64_t address = side->ops->open_memory(&exports.memory);
	struct stream user = side->streams[0];

	user.sum = address + work->bytes - WORD_BYTES;
	user.expected_sum = exports.last_word;
	stream_launch(&user, 1);
	stream_check(&user);
	exports.last_word = user.expected_sum;
	side->ops->close_memory(address);
}

DEFINE_STEP(use_imported_event)
{
	void *event = side->ops->open_event(&exports.event);

	side->ops->hold_stream(side->stream, event);
	stream_launch(&side->streams[0], 1);
	side->ops->wait(side->stream);
	side->ops->destroy_event(event);
}

DEFINE_STEP(export_memory)
{
	uint64_t address = side->ops->alloc_device(work->bytes);
	union ipc_handle handle;

	side->ops->export_memory(address, &handle);
	side->ops->free_device(address);
}

static void prepare_shared_event(struct side *side, const struct row *row, const struct work *work)
{
	struct scene *scene = steps_start(side, row, work);
	union ipc_handle handle;

	side->ops->destroy_event(scene->events[0]);
	scene->events[0] = side->ops->create_event(EVENT_SHARED);
	side->ops->export_event(scene->events[0], &handle);
	row->ops->sample(side, row, work);
}

DEFINE_STEP(record_shared_event)
{
	const struct scene *scene = side->state;

	stream_launch(&side->streams[0], 1);
	side->ops->record(scene->events[0], side->stream);
}

/* The context stays, for the later rows. */
static uint64_t peer_memory(struct side *side)
{
	static uint64_t address;

	if (!address)
		address = side->ops->open_peer(PEER_BYTES);
	return address;
}

DEFINE_STEP(open_peer)
{
	peer_memory(side);
}

DEFINE_STEP(copy_through_peer)
{
	const struct scene *scene = side->state;
	uint64_t peer = peer_memory(side);

	side->ops->copy_peer(side->stream, peer, scene->source, work->bytes, true);
	side->ops->copy_peer(side->stream, scene->device, peer, work->bytes, false);
	side->ops->wait(side->stream);
}

#define IMPORTS(step) (&(const struct row_ops){ prepare_partner, steps_finish, steps_sample, step })

static const struct row_ops shared_event_ops = { prepare_shared_event, steps_finish, steps_sample,
						 record_shared_event };

/* clang-format off */
const struct row peer_rows[] = {
	EVERYDAY("ipc_memory_use", "open another process's memory, launch, read a word and close it",
		 IMPORTS(use_imported_memory), { 5, 4, 8 * MIB }),
	EVERYDAY("ipc_event_use", "open its event, launch after that, wait and destroy it",
		 IMPORTS(use_imported_event), { 5, 8 }),
	EVERYDAY("ipc_export", "allocate device memory, export it and free it",
		 STEPS(export_memory), { 5, 4, 8 * MIB }),
	EVERYDAY("launch_ipc_event", "a launch and an event that other processes can open",
		 &shared_event_ops, { 5, 64 }),
	EVERYDAY("first_peer", "a second context on the card, with an allocation",
		 STEPS(open_peer), { 1, 1 }, .flags = ROW_FIRST_USE, NEEDS(open_peer)),
	EVERYDAY("peer_small", "copy to that context and back, and wait",
		 STEPS(copy_through_peer), { 5, 8, 16 * KIB }, .flags = STEP_COPY, NEEDS(open_peer)),
	EVERYDAY("peer_large", "the same of much", STEPS(copy_through_peer), { 3, 2, PEER_BYTES / 2 },
		 .flags = STEP_COPY, NEEDS(open_peer)),
	{},
};
/* clang-format on */
