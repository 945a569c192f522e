/* SPDX-License-Identifier: MIT */
/*
 * A GPU in software: one address space, and channels that share one compute context.
 * It works on a thread of its own. docs/model.md says what it models and what it is strict about.
 *
 * Calls return zero or a negative errno, and may come from any thread.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "model/check.h"
#include "model/spec.h"

#define MODEL_MAX_THREADS 256

#define MODEL_PAGE_BYTES 4096ull
#define MODEL_BIG_PAGE_BYTES (64ull << 10)
#define MODEL_HUGE_PAGE_BYTES (2ull << 20)
#define MODEL_VA_LIMIT (1ull << 57) /* the highest of any chip */
/* Stands for the addresses that a kernel driver keeps for its context buffers. */
#define MODEL_RESERVED_VA 0x100000000ull
#define MODEL_RESERVED_BYTES (512ull << 20)

/* Each word of fresh VRAM: a NaN, no valid command, and in pairs no valid address. */
#define MODEL_POISON 0xffbadbadu

struct model;
struct model_channel;
struct model_memory;

struct model_config {
	uint64_t vram_bytes;
	uint32_t sm_count;
	uint64_t seed; /* for the choices among unordered work */
	uint32_t threads; /* that may run kernels at once; zero for one */
	const struct model_spec *spec; /* NULL for a GH100 */
	bool preempts_blocks; /* see model_preempt_blocks() */
	uint64_t preempt_timeout_ns; /* see model_channel_destroy(); zero for 30 s */
	const struct model_check_client *check; /* it is copied; NULL for no checker */
};

enum model_fault_kind {
	MODEL_FAULT_NONE,
	MODEL_FAULT_UNMAPPED,
	MODEL_FAULT_RING,
	MODEL_FAULT_HEADER,
	MODEL_FAULT_SUBCHANNEL,
	MODEL_FAULT_CLASS,
	MODEL_FAULT_METHOD,
	MODEL_FAULT_METHOD_DATA,
	MODEL_FAULT_SEMAPHORE,
	MODEL_FAULT_COPY,
	MODEL_FAULT_PHYSICAL,
	MODEL_FAULT_DESCRIPTOR,
	MODEL_FAULT_LAUNCH_LIMIT,
	MODEL_FAULT_SHARED_CONFIG,
	MODEL_FAULT_WINDOW,
	MODEL_FAULT_LOCAL_POOL,
	MODEL_FAULT_TEXTURE_POOL,
	MODEL_FAULT_KERNEL,
	MODEL_FAULT_PREFETCH,
	MODEL_FAULT_STALE_TLB,
	MODEL_FAULT_STALE_COMMAND,
	MODEL_FAULT_STALE_DESCRIPTOR,
	MODEL_FAULT_STALE_INSTRUCTION,
	MODEL_FAULT_STALE_CONSTANT,
	MODEL_FAULT_STALE_DATA,
	MODEL_FAULT_STALE_TEXTURE,
	MODEL_FAULT_UNFLUSHED,
	MODEL_FAULT_HOST_MEMORY, /* the model itself ran out */
	MODEL_FAULT_LATCH,
};

/* The kind of error in a kernel's code. */
enum model_kernel_error {
	MODEL_ERROR_OTHER,
	MODEL_ERROR_ADDRESS,
	MODEL_ERROR_MISALIGNED,
	MODEL_ERROR_STACK,
	MODEL_ERROR_INSTRUCTION,
	MODEL_ERROR_TRAP,
	MODEL_ERROR_DEADLOCK,
};

struct model_fault {
	enum model_fault_kind kind;
	uint32_t xid;
	char text[448]; /* one sentence, which begins with the kind's name */
	enum model_kernel_error kernel_error;
	bool has_va;
	uint64_t va; /* of a global access */
	uint32_t mmu_cause; /* the MMU's code, for MODEL_FAULT_UNMAPPED */
	/* If an instruction faulted: the launch's program address, and that instruction. */
	uint64_t code_va;
	uint64_t pc_va;
	/* If there is such an instruction: the thread that ran it. */
	uint32_t block_id[3];
	uint32_t thread_id[3];
};

enum model_channel_kind {
	MODEL_CHANNEL_COMPUTE, /* which has the copy class too */
	MODEL_CHANNEL_COPY,
};

/* A mapping. One of less than a whole memory is made of 4 KiB pages. */
struct model_part {
	uint64_t va;
	uint64_t offset_bytes;
	uint64_t size_bytes;
	bool is_read_only;
};

enum model_tlb_action {
	MODEL_TLB_INVALIDATE,
	MODEL_TLB_KEEP,
};

int model_create(const struct model_config *config, struct model **model_out);
/* Also destroys the channels, mappings and memory that remain. */
void model_destroy(struct model *model);
/* From now on, creating or destroying a compute channel waits only for the running blocks. */
void model_preempt_blocks(struct model *model);

/*
 * Memory is allocated or pinned, and then mapped. It keeps its contents until it is freed. The size
 * must be one or more whole pages, or the call fails with -EINVAL.
 */

/*
 * -ENOMEM if it does not fit. @cpu_out is NULL unless the CPU is to reach it too: then it takes as
 * much of BAR1 until it is freed, and fails with -ENOSPC if that is full.
 */
int model_alloc_vram(struct model *model, uint64_t size_bytes, uint64_t page_bytes, void **cpu_out,
		     struct model_memory **memory_out);
/* -EFAULT unless all the pages are writable. */
int model_pin_host(struct model *model, void *cpu, uint64_t size_bytes,
		   struct model_memory **memory_out);
/* Frees VRAM or unpins host pages. -EBUSY while it is mapped anywhere. */
int model_free_memory(struct model *model, struct model_memory *memory);
/* Makes a file that shares the VRAM. From now on all of it takes host memory. */
int model_export_vram(struct model *model, struct model_memory *memory, int *fd_out);
/* -EINVAL unless @fd is such a file, of any model. It does not count as this model's VRAM. */
int model_import_vram(struct model *model, int fd, uint64_t *size_bytes_out,
		      struct model_memory **memory_out);
/* Maps VRAM for the CPU in place of what is at @address, at the cost of an export and of BAR1. */
int model_map_cpu(struct model *model, struct model_memory *memory, void *address);

/*
 * Maps all of @memory, which may be mapped elsewhere too. -EINVAL if the range is misaligned or
 * beyond model_va_limit(); -EEXIST if it overlaps another or the reserved one.
 */
int model_map(struct model *model, struct model_memory *memory, uint64_t va);
/* Likewise; -EINVAL too if the part leaves @memory. */
int model_map_part(struct model *model, struct model_memory *memory, const struct model_part *part);
/* -ENOENT unless a mapping starts at @va. */
int model_unmap(struct model *model, uint64_t va, enum model_tlb_action tlb_action);
/*
 * Makes it a fault for a kernel to touch these bytes, or allows it again. Bytes that are not mapped
 * are ignored. If host memory is short, less may be forbidden.
 */
void model_guard(struct model *model, uint64_t va, uint64_t size_bytes, bool forbidden);
uint64_t model_free_vram(struct model *model);

/*
 * -EINVAL unless the ring is aligned, its size a power of two and, before Hopper, its address of
 * 40 bits; -EFAULT if it is not mapped. For a compute channel, it waits until the running kernels
 * of all channels have ended.
 */
int model_channel_create(struct model *model, enum model_channel_kind kind, uint64_t ring_va,
			 uint32_t ring_entries, struct model_channel **channel_out);
/*
 * Waits likewise, and cancels the channel's unfinished work. A kernel that outlasts the
 * configuration's timeout is a fault, so that a device can always be closed.
 */
void model_channel_destroy(struct model_channel *channel);
/* The put index. The model looks at it only when the doorbell rings. */
uint32_t *model_channel_gp_put(struct model_channel *channel);
void model_channel_doorbell(struct model_channel *channel);

/* NULL, or the fault that ended all channels; it lives as long as the model. Takes no lock. */
const struct model_fault *model_get_fault(struct model *model);
/* How many non-stalling interrupts were raised. */
uint64_t model_interrupt_count(struct model *model);
/*
 * Sleeps until a release has raised *word to at least @value, the model has faulted, or
 * CLOCK_MONOTONIC reaches @deadline_ns (UINT64_MAX for never).
 */
void model_sleep(struct model *model, const uint64_t *word, uint64_t value, uint64_t deadline_ns);

#endif
