// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "bench/steps.h"

#define STEP_WRITES_DEVICE (STEP_UPLOAD | STEP_COPY | STEP_FILL)
#define STEP_HAS_DATA (STEP_WRITES_DEVICE | STEP_DOWNLOAD)

static size_t data_bytes(const struct work *work)
{
	return work->bytes * width_of(work);
}

static void wait_for_all(struct side *side, const struct work *work)
{
	for (uint32_t i = 0; i < width_of(work); i++)
		side->ops->wait(side->streams[i].handle);
}

struct scene *steps_start(struct side *side, const struct row *row, const struct work *work)
{
	struct scene *scene = side_new_state(side, sizeof(*scene));
	size_t size_bytes = data_bytes(work);

	side_start(side, width_of(work));
	for (uint32_t i = 0; i < width_of(work); i++) {
		stream_launch(&side->streams[i], 1);
		scene->events[i] = side->ops->create_event(EVENT_PLAIN);
	}
	wait_for_all(side, work);
	scene->start = side->ops->create_event(EVENT_TIMED);
	scene->end = side->ops->create_event(EVENT_TIMED);
	if (!(row->flags & STEP_HAS_DATA))
		return scene;
	scene->in = row->flags & COPY_PAGEABLE ? side_pageable(side, 2 * size_bytes) :
						 side_pinned(side, 0, 2 * size_bytes);
	scene->out = scene->in + size_bytes / WORD_BYTES;
	scene->device = side_alloc(side, size_bytes);
	if (row->flags & STEP_COPY)
		scene->source = side_alloc(side, size_bytes);
	return scene;
}

void steps_prepare(struct side *side, const struct row *row, const struct work *work)
{
	steps_start(side, row, work);
	if (!(row->flags & ROW_FIRST_USE))
		row->ops->sample(side, row, work);
}

void steps_finish(struct side *side, const struct row *row, const struct work *work)
{
	const struct scene *scene = side->state;

	for (uint32_t i = 0; i < width_of(work); i++)
		side->ops->destroy_event(scene->events[i]);
	side->ops->destroy_event(scene->start);
	side->ops->destroy_event(scene->end);
}

struct sample steps_begin(struct side *side, const struct row *row, const struct work *work)
{
	struct scene *scene = side->state;

	if (row->flags & STEP_HAS_DATA) {
		scene->pattern = row->flags & STEP_FILL ? pattern_new_byte() : pattern_new();
		pattern_write(scene->pattern, scene->in, data_bytes(work));
		if (!(row->flags & (STEP_UPLOAD | STEP_FILL)))
			side_upload(side, scene->source ?: scene->device, scene->in,
				    data_bytes(work));
	}
	side_wake(side);
	return stopwatch_start();
}

void steps_run(struct side *side, const struct row *row, const struct work *work, uint32_t count)
{
	struct scene *scene = side->state;

	for (uint32_t i = 0; i < count; i++, scene->serial++)
		row->ops->step(side, row, work);
}

struct sample steps_end(struct side *side, const struct row *row, const struct work *work,
			struct sample started)
{
	struct scene *scene = side->state;
	struct sample sample;
	uint32_t host_count;

	wait_for_all(side, work);
	sample = stopwatch_stop(started);

	host_count = __atomic_load_n(&scene->host_count, __ATOMIC_ACQUIRE);
	if (host_count != scene->expected_host_count)
		die("wrong data: %" PRIu32 " of %" PRIu32 " host functions ran", host_count,
		    scene->expected_host_count);
	for (uint32_t i = 0; i < width_of(work); i++)
		stream_check(&side->streams[i]);
	if (!(row->flags & STEP_HAS_DATA))
		return sample;
	if (!(row->flags & STEP_DOWNLOAD))
		side_download(side, scene->out, scene->device, data_bytes(work));
	pattern_check(scene->pattern, scene->out, data_bytes(work));
	return sample;
}

struct sample steps_sample(struct side *side, const struct row *row, const struct work *work)
{
	struct sample started = steps_begin(side, row, work);

	steps_run(side, row, work, work->count);
	return steps_end(side, row, work, started);
}

void steps_queue_work(struct side *side, const struct row *row, const struct work *work,
		      uint32_t index)
{
	const struct scene *scene = side->state;
	size_t size_bytes = work->bytes, offset = index * size_bytes;
	void *stream = side->streams[index].handle;
	uint64_t device = scene->device + offset;

	if (row->flags & STEP_UPLOAD)
		side->ops->copy_to_device(stream, device, (char *)scene->in + offset, size_bytes);
	if (row->flags & STEP_COPY)
		side->ops->copy(stream, device, scene->source + offset, size_bytes);
	if (row->flags & STEP_FILL)
		side->ops->fill(stream, device, scene->pattern.first, size_bytes);
	stream_launch(&side->streams[index], 1);
	if (row->flags & STEP_DOWNLOAD)
		side->ops->copy_to_host(stream, (char *)scene->out + offset, device, size_bytes);
}

void steps_use_module(struct side *side, void *module)
{
	struct launch *launch = ADD_LAUNCH(&side->streams[0]);

	launch->kernel = side->ops->find_kernel(module, "add");
	side->ops->launch(side->stream, launch);
	stream_expect(&side->streams[0], 1);
	side->ops->wait(side->stream);
	side->ops->unload_module(module);
}
