// SPDX-License-Identifier: MIT
/* Creating and destroying each kind of object, and queries: first uses, and the steady state. */
#include <math.h>

#include "bench/steps.h"

#define WARP_THREADS 32
#define BATCH_ALLOCATIONS 32

/* A kernel writes the last word, which is read back. */
static void use_last_word(struct side *side, uint64_t address, size_t size_bytes)
{
	struct stream user = side->streams[0];

	user.sum = address + size_bytes - WORD_BYTES;
	user.expected_sum = 0;
	user.is_first = true;
	stream_launch(&user, 1);
	stream_check(&user);
}

DEFINE_STEP(new_stream)
{
	side->ops->destroy_stream(side->ops->create_stream());
}

DEFINE_STEP(use_new_stream)
{
	void *stream = side->ops->create_stream();

	stream_launch_on(&side->streams[0], stream);
	side->ops->wait(stream);
	side->ops->destroy_stream(stream);
}

DEFINE_STEP(new_event)
{
	side->ops->destroy_event(side->ops->create_event(EVENT_TIMED));
}

DEFINE_STEP(new_array)
{
	side->ops->destroy_array(side->ops->create_array(square_side(work), 0));
}

DEFINE_STEP(use_new_module)
{
	steps_use_module(side, side_load_add(side));
}

DEFINE_STEP(new_memory)
{
	side->ops->free_device(side->ops->alloc_device(work->bytes));
}

DEFINE_STEP(use_new_memory)
{
	uint64_t address = side->ops->alloc_device(work->bytes);

	use_last_word(side, address, work->bytes);
	side->ops->free_device(address);
}

/* Of sizes from an eighth of the row's to all of it, and others in each step. */
DEFINE_STEP(new_batch)
{
	const struct scene *scene = side->state;
	uint64_t addresses[BATCH_ALLOCATIONS];

	for (uint32_t i = 0; i < BATCH_ALLOCATIONS; i++) {
		float draw = random_float(scene->serial * BATCH_ALLOCATIONS + i);

		addresses[i] = side->ops->alloc_device(
			(size_t)((float)work->bytes * exp2f(1.5f * (draw - 1))));
	}
	for (uint32_t i = 0; i < BATCH_ALLOCATIONS; i++)
		side->ops->free_device(addresses[i]);
}

DEFINE_STEP(use_pool)
{
	uint64_t address = side->ops->alloc_async(side->stream, work->bytes);

	use_last_word(side, address, work->bytes);
	side->ops->free_async(side->stream, address);
}

DEFINE_STEP(new_pinned)
{
	uint64_t *words = side->ops->alloc_pinned(work->bytes);

	words[work->bytes / WORD_BYTES - 1] = 1;
	side->ops->free_pinned(words);
}

DEFINE_STEP(new_managed)
{
	side->ops->free_managed(side->ops->alloc_managed(work->bytes, false));
}

DEFINE_STEP(new_virtual)
{
	struct virtual_memory memory = side->ops->create_virtual(work->bytes);

	side->ops->destroy_virtual(&memory);
}

DEFINE_STEP(pin_and_unpin)
{
	uint64_t *words = side_pageable(side, work->bytes);

	side->ops->pin(words, work->bytes);
	side->ops->unpin(words);
}

DEFINE_STEP(get_attribute)
{
	expect(side->ops->warp_threads() == WARP_THREADS, "the size of a warp");
}

DEFINE_STEP(get_properties)
{
	expect(side->ops->warp_threads_of_all() == WARP_THREADS, "the size of a warp");
}

DEFINE_STEP(get_free_memory)
{
	expect(side->ops->free_bytes() > 0, "no memory is free");
}

DEFINE_STEP(get_pointer)
{
	expect(side->ops->is_device_memory(side->streams[0].sum), "the kind of a pointer");
}

DEFINE_STEP(get_kernel)
{
	expect(side->ops->kernel_max_threads(side->add_kernel) == 1024, "a kernel's largest block");
}

DEFINE_STEP(get_occupancy)
{
	expect(side->ops->blocks_per_sm(side->add_kernel, 256) >= 6, "a kernel's occupancy");
}

DEFINE_STEP(query_stream)
{
	expect(side->ops->stream_is_done(side->stream), "an idle stream is busy");
}

DEFINE_STEP(query_event)
{
	const struct scene *scene = side->state;

	if (!scene->serial) {
		side->ops->record(scene->events[0], side->stream);
		side->ops->wait_event(scene->events[0]);
	}
	expect(side->ops->event_is_done(scene->events[0]), "a finished event is pending");
}

DEFINE_STEP(wait_for_idle)
{
	side->ops->wait_device();
}

DEFINE_STEP(queue_work)
{
	steps_queue_work(side, row, work, 0);
}

DEFINE_STEP(record_time)
{
	const struct scene *scene = side->state;

	side->ops->record(scene->start, side->stream);
	side->ops->wait_event(scene->start);
}

DEFINE_STEP(call_host)
{
	struct scene *scene = side->state;

	side->ops->count_on_host(side->stream, &scene->host_count);
	scene->expected_host_count++;
}

DEFINE_STEP(new_texture)
{
	void *array = side->ops->create_array(WARP_THREADS, 0);

	side->ops->destroy_texture(side->ops->create_texture(array));
	side->ops->destroy_array(array);
}

/* Its sum is checked later, since a copy now would not be the first. */
static struct sample sample_first_kernel(struct side *side, const struct row *row,
					 const struct work *work)
{
	side_start(side, 1);
	stream_launch(&side->streams[0], 1);
	side->ops->wait(side->stream);
	return (struct sample){ now_ns() - side->spawned_ns };
}

/* The streams stay, for the later rows. */
static struct sample sample_first_streams(struct side *side, const struct row *row,
					  const struct work *work)
{
	uint32_t first = side->stream_count, end = first + work->count;
	struct sample sample = stopwatch_start();

	side_start(side, end);
	for (uint32_t i = first; i < end; i++)
		stream_launch(&side->streams[i], 1);
	for (uint32_t i = first; i < end; i++)
		side->ops->wait(side->streams[i].handle);
	sample = stopwatch_stop(sample);
	for (uint32_t i = first; i < end; i++)
		stream_check(&side->streams[i]);
	return sample;
}

static const struct row_ops process_ops = { .sample = sample_first_kernel };
static const struct row_ops streams_ops = { steps_prepare, steps_finish, sample_first_streams };

/* clang-format off */
/* Each needs nothing that a later one is the first to use. */
const struct row first_rows[] = {
	EVERYDAY("first_kernel", "from before exec to the first kernel finished",
		 &process_ops, { 1, 1 }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_alloc", "a process's first large allocation, with a launch on it and a free",
		 STEPS(use_new_memory), { 1, 1, 8 * MIB }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_pinned", "its first allocation and free of pinned memory",
		 STEPS(new_pinned), { 1, 1, 256 * KIB }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_copies", "its first upload, launch and download, of memory from malloc()",
		 STEPS(queue_work), { 1, 1, MIB },
		 .flags = ROW_FIRST_USE | STEP_UPLOAD | STEP_DOWNLOAD | COPY_PAGEABLE),
	EVERYDAY("first_fill", "its first fill, a launch and a wait",
		 STEPS(queue_work), { 1, 1, MIB }, .flags = ROW_FIRST_USE | STEP_FILL | COPY_PAGEABLE),
	EVERYDAY("first_stream", "its second stream, with a launch and a wait",
		 STEPS(use_new_stream), { 1, 1 }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_streams", "its next two dozen, all busy at once, for each",
		 &streams_ops, { 1, 24 }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_timestamp", "its first event with timing, and a wait",
		 STEPS(record_time), { 1, 1 }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_host_function", "its first host function, and a wait",
		 STEPS(call_host), { 1, 1 }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_pool", "its first allocation in stream order, with a launch on it and a free",
		 STEPS(use_pool), { 1, 1, 4 * MIB }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_texture", "its first array and texture",
		 STEPS(new_texture), { 1, 1 }, .flags = ROW_FIRST_USE),
	EVERYDAY("first_graph", "its first graph, of 8 launches: built, run and waited for",
		 &first_graph_ops, { 1, 1 }, .flags = ROW_FIRST_USE),
	{},
};

const struct row call_rows[] = {
	EVERYDAY("stream_create", "create and destroy a stream", STEPS(new_stream), { 7, 200 }),
	EVERYDAY("stream_use", "the same with a launch and a wait", STEPS(use_new_stream), { 7, 64 }),
	EVERYDAY("event_create", "create and destroy an event", STEPS(new_event), { 7, 1000 }),
	EVERYDAY("array_create", "create and destroy a 2D array",
		 STEPS(new_array), { 5, 8, MIB }, .flags = ROW_SQUARE),
	EVERYDAY("module_use", "load a small module, launch, wait and unload",
		 STEPS(use_new_module), { 5, 8 }),
	EVERYDAY("malloc_small", "allocate and free device memory",
		 STEPS(new_memory), { 7, 200, 16 * KIB }),
	EVERYDAY("malloc_medium", "the same of more", STEPS(new_memory), { 5, 12, 4 * MIB }),
	EVERYDAY("malloc_large", "the same of much", STEPS(new_memory), { 5, 4, 64 * MIB }),
	EVERYDAY("malloc_huge", "the same of very much", STEPS(new_memory), { 5, 2, GIB }),
	EVERYDAY("malloc_use", "allocate, launch on it, read a word back and free",
		 STEPS(use_new_memory), { 5, 8, 4 * MIB }),
	EVERYDAY("malloc_batch", "32 allocations of mixed sizes, and then their frees",
		 STEPS(new_batch), { 5, 1, 4 * MIB }),
	EVERYDAY("virtual_create", "reserve addresses, create memory for them, and release both",
		 STEPS(new_virtual), { 5, 4, 16 * MIB }, .flags = ROW_GRANULES, NEEDS(create_virtual)),
	EVERYDAY("pinned_small", "allocate and free pinned memory",
		 STEPS(new_pinned), { 5, 8, 16 * KIB }),
	EVERYDAY("pinned_large", "the same of much", STEPS(new_pinned), { 3, 1, 16 * MIB }),
	EVERYDAY("register_small", "register and unregister memory from malloc()",
		 STEPS(pin_and_unpin), { 5, 8, 64 * KIB }),
	EVERYDAY("register_large", "the same of much", STEPS(pin_and_unpin), { 3, 1, 16 * MIB }),
	EVERYDAY("managed_small", "allocate and free managed memory, through gpu.h only",
		 STEPS(new_managed), { 5, 64, 16 * KIB }, NEEDS(alloc_managed)),
	EVERYDAY("get_attribute", "one attribute of the device", STEPS(get_attribute), { 7, 2000 }),
	EVERYDAY("get_properties", "all its properties",
		 STEPS(get_properties), { 5, 200 }, NEEDS(warp_threads_of_all)),
	EVERYDAY("get_free_memory", "its free memory", STEPS(get_free_memory), { 5, 32 }),
	EVERYDAY("get_pointer", "the kind of a pointer", STEPS(get_pointer), { 7, 2000 }),
	EVERYDAY("get_kernel", "a kernel's attributes", STEPS(get_kernel), { 7, 1000 }),
	EVERYDAY("get_occupancy", "its occupancy", STEPS(get_occupancy), { 7, 1000 }),
	EVERYDAY("query_stream", "whether an idle stream is done", STEPS(query_stream), { 7, 1000 }),
	EVERYDAY("query_event", "whether a finished event is", STEPS(query_event), { 7, 1000 }),
	EVERYDAY("wait_idle", "wait for an idle device", STEPS(wait_for_idle), { 7, 200 }),
	{},
};
/* clang-format on */
