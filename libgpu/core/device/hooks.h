/* SPDX-License-Identifier: MIT */
/* Every call from a layer to one above it. The upper layer fills in the table. */
#ifndef LIBGPU_CORE_DEVICE_HOOKS_H
#define LIBGPU_CORE_DEVICE_HOOKS_H

#include <stdatomic.h>

#include "backend/backend.h"
#include "hw/dump_format.h"

struct capture_place;
struct checked_replay;
struct command;
struct graph_part;
struct hw_launch;
struct managed_chunk;
struct module_function;
struct region;
struct span;
struct transfer;
struct work;

struct service_hooks {
	/* Delivers what finished kernels have printed. */
	void (*deliver_text)(struct gpu_device *device);
	/* Finds a function that a cubin imports, or fails with -ENOENT. May stall. */
	int (*resolve)(struct gpu_device *device, const char *name,
		       struct module_function *function_out);
};

/* What a stream does with its work while it records a graph. Arguments have been checked. */
struct capture_hooks {
	int (*launch)(struct gpu_stream *stream, const struct gpu_kernel *kernel,
		      const struct gpu_launch_desc *desc, bool builtin);
	int (*callback)(struct gpu_stream *stream, void (*function)(void *context, int status),
			void *context);
	/* As gpu_graph_builder_add_deferred(), but the graph keeps a copy of the context. */
	int (*defer)(struct gpu_stream *stream,
		     int (*queue)(void *context, struct gpu_stream *stream), const void *context,
		     size_t size_bytes);
	/* As command_begin() and command_submit(). */
	int (*begin_command)(struct command *command, struct gpu_stream *stream,
			     uint32_t data_bytes, unsigned int flags);
	void (*submit_command)(struct command *command, struct gpu_stream *stream);
	bool (*follows_launch)(const struct gpu_stream *stream);
	/* For gpu_event_record(). */
	struct capture_place (*record)(struct gpu_stream *stream);
	bool (*is_active)(struct gpu_device *device, const struct capture_place *place);
	/* The stream joins the capture if it has not yet. Does nothing if the capture has ended. */
	int (*wait)(struct gpu_stream *stream, const struct capture_place *place);
	/* For a stream that is destroyed. Drops the capture if the stream began it. */
	void (*leave)(struct gpu_stream *stream);
};

struct migration_hooks {
	/* These two come just before the work, and only while the device has memory that may move. */
	void (*note_launch)(struct gpu_stream *stream, const struct gpu_kernel *kernel,
			    const struct gpu_launch_desc *desc);
	void (*note_replay)(struct gpu_stream *stream);
	/* Moves a chunk to host memory, or fails with -EBUSY. Needs managed_lock. May stall. */
	int (*evict)(struct managed_chunk *chunk);
};

struct fault_hooks {
	/* Adds what the library knows to the error text, and sets the device's fault_text. */
	void (*report)(struct gpu_device *device, const struct backend_fault *cause);
};

/* A span is one operation in the trace. The stream must not be capturing. */
struct trace_hooks {
	/* Each of these may stall. If it succeeds, trace_end() must follow. */
	int (*begin)(struct gpu_stream *stream, const char *category, const char *name,
		     struct span **span_out);
	int (*begin_launch)(struct gpu_stream *stream, const char *name,
			    const struct gpu_launch_desc *desc, struct span **span_out);
	int (*begin_transfer)(struct gpu_stream *stream, const char *name,
			      const struct transfer *transfer, struct span **span_out);
	int (*begin_graph)(struct gpu_stream *stream, uint64_t number, uint32_t launches,
			   struct span **span_out);
	/* Takes the operation's result. An operation that failed leaves no span. */
	void (*end)(struct gpu_stream *stream, struct span *span, int ret);
	/* These two note what the CPU did from @begin_ns until now. */
	void (*transfer_by_cpu)(struct gpu_stream *stream, const struct transfer *transfer,
				uint64_t begin_ns);
	void (*wait)(struct gpu_device *device, const char *name, uint64_t begin_ns, int ret);
};

struct dump_hooks {
	void (*setup)(struct gpu_device *device, enum backend_engine engine, const uint32_t *words,
		      uint32_t len_dw);
	/* Called under the queue's lock. */
	void (*command)(const struct command *command, bool is_linked);
	void (*graph_piece)(const struct gpu_graph *graph, enum dump_kind kind, uint64_t va,
			    const void *data, uint32_t size_bytes);
};

/*
 * The order that the program asks for. A stream, an event and a graph each have a place for their last
 * work, whose contents only these may touch.
 */
struct order_hooks {
	/* These two come before the command is submitted. A capture notes a transfer afterwards. */
	void (*launch)(struct gpu_stream *stream, const struct hw_launch *launch);
	void (*transfer)(struct gpu_stream *stream, const struct transfer *transfer);
	/* With no @source, it empties the place. */
	void (*replace)(struct work **place, struct work *const *source);
	/* After the stream's wait for that work has been queued, or found to be needless. */
	void (*follow)(struct gpu_stream *stream, struct work *const *place);
	/* These two come after a wait that has succeeded. */
	void (*host_follow)(struct work *const *place);
	void (*host_follow_device)(struct gpu_device *device);
	/* Each callback's work goes to run_callback(), which calls the function. */
	struct work *(*callback)(struct gpu_stream *stream);
	void (*run_callback)(struct work *work, void (*function)(void *context, int status),
			     void *context, int status);
	/* After a wait for a value has been queued. May stall. */
	int (*value_wait)(struct gpu_stream *stream);
};

/* Under the graph's lock. A part comes with its strand's stream, and ends only if it was queued. */
struct replay_hooks {
	struct checked_replay *(*begin)(struct gpu_graph *graph, struct gpu_stream *stream);
	void (*begin_part)(struct checked_replay *replay, const struct graph_part *part,
			   struct gpu_stream *stream);
	void (*end_part)(struct checked_replay *replay, const struct graph_part *part,
			 struct gpu_stream *stream);
	void (*end)(struct checked_replay *replay, struct gpu_stream *stream, bool has_failed);
};

struct allocation_hooks {
	/* @stream is NULL unless they are in its order. A free comes before the memory is let go. */
	void (*allocate)(struct gpu_device *device, struct gpu_stream *stream,
			 const struct region *region);
	void (*free)(struct gpu_device *device, struct gpu_stream *stream,
		     const struct region *region);
	/* Before a buffer's addresses can go to another. */
	void (*unmap)(struct gpu_device *device);
	/* Before a peer or another process can write the device's memory. */
	void (*share)(struct gpu_device *device);
};

struct checker_hooks {
	const struct order_hooks *order;
	const struct replay_hooks *replay;
	const struct allocation_hooks *allocation;
	void (*fault)(struct gpu_device *device, const struct backend_fault *cause,
		      const char *text);
	/* The error text says why the program's call is refused. */
	void (*refusal)(void);
};

struct device_hooks {
	const struct service_hooks *services;
	const struct capture_hooks *capture;
	const struct migration_hooks *migration; /* NULL if managed memory never moves */
	/* Copies pageable memory to VRAM that the CPU has not mapped, and waits for that. */
	int (*upload)(struct gpu_device *device, uint64_t va, void *data, uint64_t size_bytes);
	/* Tells other processes of the records of shared events that have been reached. */
	void (*finish_shared_records)(struct gpu_device *device);
	atomic_bool has_shared_records; /* that are unfinished */
	int (*load_copy_kernels)(struct gpu_device *device);
	const struct fault_hooks *fault;
	const struct trace_hooks *trace; /* NULL unless LIBGPU_TRACE is set */
	const struct dump_hooks *dump; /* NULL unless LIBGPU_DUMP is set */
	const struct checker_hooks *checker; /* NULL unless LIBGPU_CHECK is set */
};

#endif
