/* SPDX-License-Identifier: MIT */
/* A side is one of the libraries being compared, with its streams and buffers. */
#ifndef BENCH_SIDE_H
#define BENCH_SIDE_H

#include "bench/common/library.h"
#include "util/embed.h"

/* A worker's exit status after a fault or a hang: the card may be shared, and is then left alone. */
#define EXIT_GPU_TROUBLE 3

/* As many as CUDA has channels, unless it is told otherwise. */
#define LAUNCH_THREADS 8
#define MAX_STREAMS 32

/* @name is that of an EMBED_FILE(). */
#define LOAD_EMBEDDED(side, name) \
	((side)->ops->load_module(name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start))

/* A stream, and the word that its launches of kernel.cu add to. No two share a cache line. */
struct stream {
	_Alignas(128) struct side *side;
	void *handle;
	uint64_t sum;
	uint32_t amount;
	uint32_t is_first;
	uint32_t expected_sum;
};

struct side {
	struct stream streams[MAX_STREAMS];
	uint32_t stream_count;
	const struct library_ops *ops;
	const struct target *target;
	bool is_open;
	uint64_t spawned_ns; /* in a process that serves this side alone */
	const char *const *partner_argv; /* likewise: starts one that exports memory to it */
	void *add_kernel;
	void *features; /* the module of features.cu, once it is loaded */
	void *stream; /* the first one's handle */

	/* Kept from row to row, because pinning and first touches are slow. */
	struct host_buffer {
		uint64_t *words;
		size_t size_bytes;
	} pinned[2], pageable;

	/* The running row's. They are freed when it ends. */
	void *state;
	uint64_t allocations[4];
	uint32_t allocation_count;

	const char *skip_reason; /* if the last row could not measure what it names */
};

bool side_open(struct side *side);
/* Makes a side ready for work on @stream_count streams, opening it if need be. */
void side_start(struct side *side, uint32_t stream_count);
void side_end_row(struct side *side);
void side_close(struct side *side);

/* Zeroed host memory and device memory for the running row. */
void *side_new_state(struct side *side, size_t size_bytes);
uint64_t side_alloc(struct side *side, size_t size_bytes);
/* The contents stay, unless the buffer has to grow. */
uint64_t *side_pinned(struct side *side, size_t index, size_t size_bytes);
uint64_t *side_pageable(struct side *side, size_t size_bytes);

/* A copy on the first stream, and a wait. */
void side_upload(struct side *side, uint64_t dst, const void *src, size_t size_bytes);
void side_download(struct side *side, void *dst, uint64_t src, size_t size_bytes);
/* The other side had the GPU last, and the switch between contexts is not to be timed. */
void side_wake(struct side *side);

/* Loads another copy of the module of kernel.cu. */
void *side_load_add(struct side *side);

/* The launch that adds to a stream's word. */
#define ADD_LAUNCH(stream)                                               \
	LAUNCH((stream)->side->add_kernel, 1, 1, GPU_ARG((stream)->sum), \
	       GPU_ARG((stream)->amount), GPU_ARG((stream)->is_first))

/* Queues or records launches that are not yet counted in the expected sum. */
void stream_record(struct stream *stream, uint32_t count);
void stream_expect(struct stream *stream, uint32_t count);
/* Records and expects them. */
void stream_launch(struct stream *stream, uint32_t count);
/* One launch on another stream, which must be ordered with this one's. */
void stream_launch_on(struct stream *stream, void *handle);
/* Ends the program unless every launch so far took effect, once. */
void stream_check(struct stream *stream);

#endif
