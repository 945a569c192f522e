/* SPDX-License-Identifier: MIT */
/*
 * An interpreter of machine code, as the compute engine sees it. docs/model.md has the rest.
 *
 * The engine makes one sass_grid for each launch, and from it one sass_cluster for each cluster that
 * it makes resident; in a launch without clusters, that is one block. A cluster is used by one
 * thread at a time, and several may run at once. Callbacks run only inside sass_cluster_run().
 */
#ifndef MODEL_SASS_SASS_H
#define MODEL_SASS_SASS_H

#include <stdbool.h>
#include <stdint.h>

#define SASS_WARP_THREADS 32
#define SASS_MAX_BLOCK_THREADS 1024
#define SASS_MAX_BARRIERS 16
#define SASS_MAX_CLUSTER_BLOCKS 16
#define SASS_INSTRUCTION_BYTES 16
#define SASS_PROGRAM_ALIGN_BYTES 128 /* assumed: what cubins ask for their code */
/* The size of a block's shared window, and of the local window, in the generic address space. */
#define SASS_WINDOW_BYTES 0x1000000u
/* The unit in which global addresses are translated. */
#define SASS_PAGE_BYTES 4096u
/* A texture header, or a sampler. */
#define SASS_POOL_ENTRY_WORDS 8
#define SASS_POOL_ENTRY_BYTES 32
/* The part of a tensor map that counts. The rest of its 128 bytes repeats what that says. */
#define SASS_MAP_BYTES 64

struct sass_cluster;
struct sass_grid;

enum sass_access {
	SASS_READ,
	SASS_WRITE,
	SASS_ATOMIC,
	SASS_STRONG_READ /* only for translate(): a read that no SM's cache may answer */
};

enum sass_scope {
	SASS_SCOPE_BLOCK,
	SASS_SCOPE_GPU,
	SASS_SCOPE_SYSTEM
};

enum sass_pool {
	SASS_HEADER_POOL,
	SASS_SAMPLER_POOL
};

/* What the interpreter asks of the engine. @context is that of the block's struct sass_place. */
struct sass_ops {
	/* Reads the instruction at @va; false if it cannot. A grid remembers what it has fetched. */
	bool (*fetch)(void *context, uint64_t va, uint64_t words_out[2]);
	/* Reads 1, 2, 4 or 8 aligned bytes; false if the bank is not bound, or is too short. */
	bool (*read_constant)(void *context, uint32_t bank, uint32_t offset, uint32_t size_bytes,
			      void *value_out);
	/*
	 * Where the byte at @va is, or NULL on a fault. The pointer is as aligned as @va, up to 16,
	 * and the access stays inside one page. The interpreter reuses the answer for the rest of
	 * that page, but only within one instruction. Sets *@guarded_out if the page has forbidden bytes.
	 */
	void *(*translate)(void *context, uint64_t va, enum sass_access access, bool *guarded_out);
	/*
	 * The global address of one 4-byte word of a thread's local memory; translate() is then
	 * called on it. @thread counts within the block, x fastest. @offset is a multiple of 4 below
	 * the launch's local_bytes. The words of a warp's threads follow each other.
	 */
	uint64_t (*local_address)(void *context, uint32_t thread, uint32_t offset);
	/* MEMBAR. The interpreter has already fenced the CPU. May be NULL. */
	void (*memory_barrier)(void *context, enum sass_scope scope);
	/* The GPU's clock, for %globaltimer, %clock and nanosleep. */
	uint64_t (*time_ns)(void *context);
	/* Asked of each access to a guarded page, or first of a range that holds several. */
	bool (*is_forbidden)(void *context, uint64_t va, uint32_t size_bytes);
	/* Reads the header or the sampler that a texture's handle names; false if it cannot. */
	bool (*read_pool)(void *context, enum sass_pool pool, uint32_t handle,
			  uint32_t words_out[SASS_POOL_ENTRY_WORDS]);
	/* False if a cache holds another tensor map for @va. It and forget_map() may be NULL. */
	bool (*is_map_fresh)(void *context, uint64_t va, const void *map);
	void (*forget_map)(void *context, uint64_t va);
	/* ACQBULK: false while the launch's latch is closed, which lasts for a whole run. May be NULL. */
	bool (*acquire_latch)(void *context);
	/* Whether a warp stops after its first PREEXIT, until the next run. May be NULL. */
	bool (*pauses_at_pre_exit)(void *context);
};

/* What the launch descriptor and the channel's state say. */
struct sass_launch {
	const struct sass_ops *ops;
	uint32_t sm_version; /* the chip's compute capability: 80, 86, 89, 90 or 120 */
	uint32_t sm_warps; /* that one SM can hold, for %nwarpid */
	uint64_t program_va;
	uint32_t grid[3];
	uint32_t block[3];
	uint32_t register_count;
	uint32_t barrier_count;
	uint32_t shared_bytes; /* with the reserved KiB */
	uint32_t local_bytes; /* of one thread: the "high" size, which ends at the window's end */
	uint64_t shared_window_va;
	uint64_t local_window_va;
	uint32_t sm_count;
	uint32_t cluster_blocks; /* zero in a launch without clusters */
	struct check_grid *check; /* NULL unless it is checked */
};

/* Which block this is, and where it runs. */
struct sass_place {
	void *context;
	uint32_t block_id[3];
	uint32_t sm_id;
};

enum sass_status {
	SASS_FINISHED,
	SASS_RUNNING, /* the instructions ran out */
	/* As SASS_RUNNING, but every thread that could run is in nanosleep, or polls the clock. */
	SASS_SLEEPING,
	/* Or they spin until something else writes the global memory that they read. */
	SASS_SPINNING,
	SASS_AT_LATCH, /* nothing can happen until the launch's latch opens */
	SASS_FAULTED
};

enum sass_fault_kind {
	SASS_FAULT_FETCH = 1, /* fetch() refused, or the address is no instruction's */
	SASS_FAULT_OPCODE, /* unknown, or known by name only */
	SASS_FAULT_ENCODING, /* a modifier or bit that is not implemented */
	SASS_FAULT_REGISTER, /* beyond the launch's count */
	SASS_FAULT_BARRIER, /* beyond the launch's count, or misused */
	SASS_FAULT_DEADLOCK,
	SASS_FAULT_MISALIGNED,
	SASS_FAULT_SHARED,
	SASS_FAULT_LOCAL,
	SASS_FAULT_STACK, /* a local access below the stack */
	SASS_FAULT_CONSTANT, /* read_constant() refused */
	SASS_FAULT_GLOBAL, /* translate() or is_forbidden() refused */
	SASS_FAULT_TEXTURE, /* read_pool() refused, or its entry does not suit the instruction */
	SASS_FAULT_SURFACE, /* an access out of range, in the mode that traps */
	SASS_FAULT_TRAP
};

struct sass_fault {
	enum sass_fault_kind kind;
	uint64_t pc_va;
	uint32_t block_id[3];
	uint32_t thread_id[3];
	uint64_t address; /* of the access, in its own space; otherwise zero */
	bool is_global; /* the address */
	const char *instruction; /* its name; NULL if it has none */
	char place[112]; /* the pc, block and thread, in words */
	char text[288]; /* one sentence, which includes all of the above */
};

static inline uint32_t sass_cluster_size(const struct sass_launch *launch)
{
	return launch->cluster_blocks ? launch->cluster_blocks : 1;
}

/* Measured from nvcc's code: the windows of a cluster's blocks follow each other, by rank. */
static inline uint64_t sass_shared_window_bytes(const struct sass_launch *launch)
{
	return (uint64_t)SASS_WINDOW_BYTES * (launch->cluster_blocks ? SASS_MAX_CLUSTER_BLOCKS : 1);
}

/*
 * Copies @launch. Returns 0, -ENOMEM, or -EINVAL if the SM is unknown, the block is empty or too
 * large, or there are more registers, barriers, shared or local memory than the instruction set
 * can address.
 */
int sass_grid_create(const struct sass_launch *launch, struct sass_grid **grid_out);
/* After all its clusters. Takes NULL. */
void sass_grid_destroy(struct sass_grid *grid);

/* Copies @places, one for each block by rank. Returns NULL if host memory is exhausted. */
struct sass_cluster *sass_cluster_create(struct sass_grid *grid, const struct sass_place *places);
/*
 * Turns a cluster that has just finished into another of its grid, to be run at once: it keeps the
 * constants that it has read. Returns false if host memory is exhausted.
 */
bool sass_cluster_restart(struct sass_cluster *cluster, const struct sass_place *places);
/*
 * Runs at most @max_instructions warp instructions, and now and then a few more to see whether it
 * spins. SASS_FINISHED and SASS_FAULTED are final.
 */
enum sass_status sass_cluster_run(struct sass_cluster *cluster, uint32_t max_instructions);
/* Whether each of its threads has run PREEXIT or ended. */
bool sass_cluster_has_pre_exited(const struct sass_cluster *cluster);
/* After SASS_FAULTED; valid until the cluster is destroyed. */
const struct sass_fault *sass_cluster_fault(const struct sass_cluster *cluster);
/* In any state, which is how a kernel is cancelled. Takes NULL. */
void sass_cluster_destroy(struct sass_cluster *cluster);

#endif /* MODEL_SASS_SASS_H */
