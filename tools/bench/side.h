/* SPDX-License-Identifier: MIT */
/*
 * A side is one of the libraries being compared. Rows reach it only through its table of
 * operations, so both do the same work. An operation that fails ends the process.
 */
#ifndef BENCH_SIDE_H
#define BENCH_SIDE_H

#include <gpu.h>

#include "common/cli.h"

#define die(...) exit(cli_fail(__VA_ARGS__))
/* A worker's exit status after a fault or a hang: the card may be shared, and is then left alone. */
#define EXIT_GPU_TROUBLE 3

/* The bound on each of libgpu's waits. */
#define WAIT_TIMEOUT_NS (20 * NSEC_PER_SEC)

#define TEXT_BYTES 128
#define MAX_ARGS 8
/* As many as CUDA has channels, unless it is told otherwise. */
#define MAX_LANES 8

/* The device to measure, in each library's terms. */
struct target {
	uint32_t index;
	char pci_address[TEXT_BYTES];
	const char *cuda_library;
	bool on_model;
};

/* What a library says of itself and of the device. */
struct identity {
	char version[TEXT_BYTES];
	/* These come from libgpu only. */
	char device[TEXT_BYTES];
	char backend[TEXT_BYTES];
	char driver[TEXT_BYTES];
	char pci_address[TEXT_BYTES];
};

struct launch {
	void *kernel;
	uint32_t blocks;
	uint32_t threads;
	uint32_t arg_count;
	const struct gpu_arg *args;
};

/* The rest are GPU_ARG()s. */
/* clang-format off */
#define LAUNCH(kernel, blocks, threads, ...) (&(struct launch){ kernel, blocks, threads,	\
	sizeof((struct gpu_arg[]){ __VA_ARGS__ }) / sizeof(struct gpu_arg),		\
	(struct gpu_arg[]){ __VA_ARGS__ } })

/* Puts tools/bench/NAME.cubin into the program, from NAME_cubin to NAME_cubin_end. */
#define EMBED_CUBIN(name)								\
	__asm__(".pushsection .rodata; .balign 16; "					\
		#name "_cubin: .incbin \"tools/bench/" #name ".cubin\"; "		\
		#name "_cubin_end: .popsection");					\
	extern const char name##_cubin[], name##_cubin_end[]
#define LOAD_CUBIN(side, name)								\
	((side)->ops->load_module(name##_cubin,						\
				  (uintptr_t)name##_cubin_end - (uintptr_t)name##_cubin))
/* clang-format on */

/* The work of a stream runs in order, and starts with no further call. */
struct side_ops {
	const char *name;
	/* Loads the library and finds the device, or says why not and returns false. */
	bool (*open)(const struct target *target);
	void (*identify)(const struct target *target, struct identity *identity);
	void (*close)(void);
	/* Optional: what a new thread must call first. */
	void (*enter_thread)(void);
	void *(*load_module)(const void *cubin, size_t size_bytes);
	void *(*find_kernel)(void *module, const char *name);
	void *(*create_stream)(void);

	uint64_t (*alloc_device)(size_t size_bytes);
	void (*free_device)(uint64_t address);
	void *(*alloc_pinned)(size_t size_bytes);
	void (*free_pinned)(void *pointer);
	/* Tells the pool behind the next two never to give memory back. */
	void (*keep_pool)(void);
	uint64_t (*alloc_async)(void *stream, size_t size_bytes);
	void (*free_async)(void *stream, uint64_t address);

	void (*copy_to_device)(void *stream, uint64_t dst, const void *src, size_t size_bytes);
	void (*copy_to_host)(void *stream, void *dst, uint64_t src, size_t size_bytes);
	void (*copy)(void *stream, uint64_t dst, uint64_t src, size_t size_bytes);
	void (*fill)(void *stream, uint64_t dst, uint32_t word, size_t size_bytes);
	void (*launch)(void *stream, const struct launch *launch);
	void (*wait)(void *stream);

	/* A side has one graph at a time, which can be launched once its capture has ended. */
	void (*begin_capture)(void *stream);
	void (*end_capture)(void *stream);
	void (*launch_graph)(void *stream);
	void (*destroy_graph)(void);
};

extern const struct side_ops libgpu_ops, cuda_ops;

/* A stream, and the word that its launches of kernel.cu add to. No two share a cache line. */
struct lane {
	_Alignas(128) struct side *side;
	void *stream;
	uint64_t sum;
	uint32_t amount;
	uint32_t is_first;
	uint32_t expected_sum;
};

struct side {
	struct lane lanes[MAX_LANES];
	uint32_t lane_count;
	const struct side_ops *ops;
	const struct target *target;
	bool is_open;
	void *add_kernel;
	void *stream; /* the first lane's */

	/* Kept from row to row, because pinning and first touches are slow. */
	struct host_buffer {
		uint64_t *words;
		size_t size_bytes;
	} pinned[2], pageable;

	/* The running row's. They are freed when it ends. */
	void *state;
	uint64_t allocations[4];
	uint32_t allocation_count;
};

bool side_open(struct side *side);
/* Makes a side ready for work on so many lanes, opening it if need be. */
void side_start(struct side *side, uint32_t lane_count);
void side_end_row(struct side *side);
void side_close(struct side *side);

/* Zeroed host memory and device memory for the running row. */
void *side_new_state(struct side *side, size_t size_bytes);
uint64_t side_alloc(struct side *side, size_t size_bytes);
/* The contents stay, unless the buffer has to grow. */
uint64_t *side_pinned(struct side *side, size_t index, size_t size_bytes);
uint64_t *side_pageable(struct side *side, size_t size_bytes);

/* A copy on the first lane, and a wait. */
void side_upload(struct side *side, uint64_t dst, const void *src, size_t size_bytes);
void side_download(struct side *side, void *dst, uint64_t src, size_t size_bytes);
/* The other side had the GPU last, and the switch between contexts is not to be timed. */
void side_wake(struct side *side);

/* Queues or records launches that are not yet counted in the expected sum. */
void lane_record(struct lane *lane, uint32_t count);
void lane_expect(struct lane *lane, uint32_t count);
/* Both of those. */
void lane_launch(struct lane *lane, uint32_t count);
/* Ends the program unless every launch so far took effect, once. */
void lane_check(struct lane *lane);

/* For the tables of operations: finds a symbol, or ends the program. */
void *side_find_symbol(void *library, const char *name);

#endif
