/* SPDX-License-Identifier: MIT */
/*
 * The seam between the core and whatever owns the GPU.
 *
 * An operation that fails returns a negative errno and sets the error text (util/error.h).
 * Any thread may call any operation, but one at a time creates or destroys a device's queues, and
 * one at a time maps, unmaps or frees a given piece of memory.
 * Destroying always works, also on a faulted device. Before close(), the core destroys all queues
 * and then all memory.
 */
#ifndef LIBGPU_BACKEND_H
#define LIBGPU_BACKEND_H

#include <gpu.h>
#include <stdbool.h>
#include <stdint.h>

#include "backend/checker.h"

#define BACKEND_MAX_CARDS 32
#define BACKEND_MAX_GPCS 32
#define BACKEND_MAX_QUEUES 17 /* of each engine */

/* VRAM comes in these two page sizes. Host memory comes in the CPU's. */
#define BACKEND_BIG_PAGE_BYTES (64ull << 10)
#define BACKEND_HUGE_PAGE_BYTES (2ull << 20)
/* Part of a memory is mapped in multiples of this. */
#define BACKEND_SMALL_PAGE_BYTES (4ull << 10)

struct backend_card {
	uint32_t pci_domain;
	uint8_t pci_bus;
	uint8_t pci_slot;
	uint8_t pci_function;
	uint16_t pci_device_id;
	uint64_t cookie[2]; /* the backend's own, for open() */
};

struct backend_caps {
	char name[64];
	char driver_version[64];
	char uuid[48]; /* "GPU-" and 36 characters; empty if the driver does not say */
	uint32_t chip_id; /* architecture | implementation: 0x180 is GH100 */
	uint32_t sm_count;
	uint32_t tpc_slots; /* TPCs that local memory must cover, disabled ones included */
	/* The groups of SMs, within one of which a cluster runs. Unused ones are zero. */
	uint8_t gpc_sms[BACKEND_MAX_GPCS];
	uint64_t vram_bytes;
	uint64_t bar1_bytes; /* how much VRAM can be mapped for the CPU at once; zero for all */
	/* Addresses that the kernel driver keeps for itself; may be empty. */
	uint64_t reserved_va;
	uint64_t reserved_bytes;
	const char *thread_name; /* of threads that do the GPU's work; NULL for a card */
	/* sleep() wakes only if a non-stalling interrupt follows the release. */
	bool sleep_needs_interrupt;
	/* The doorbell is in BAR0, and can overtake stores to VRAM unless one is read back. */
	bool doorbell_needs_read_back;
	/* memory_export() can lose what the CPU stores in that memory meanwhile. */
	bool export_moves_memory;
	bool can_map_any_vram; /* for the CPU, after its allocation */
};

/* What only describes a card, and so is not asked when it is opened. */
struct backend_units {
	uint32_t gpcs;
	uint32_t copy_engines; /* those with a run list of their own */
};

/* A backend embeds the device, memory and queue structures in its own. */
struct backend_device {
	struct backend_caps caps;
};

enum backend_memory_kind {
	BACKEND_VRAM,
	BACKEND_VRAM_MAPPED, /* the CPU reaches it too, but reads very slowly */
	BACKEND_HOST, /* the caller's pages, pinned; -EFAULT unless all are writable */
};

struct backend_memory_desc {
	enum backend_memory_kind kind;
	uint64_t size_bytes; /* in whole pages */
	uint64_t page_bytes;
	void *host_pages;
	/* The host pages are fresh and the core's own, so the backend may map others over them. */
	bool may_replace_pages;
};

struct backend_memory {
	void *cpu; /* write-combined; only for BACKEND_VRAM_MAPPED */
	uint64_t size_bytes;
};

/* Addresses at which memory comes and goes, in multiples of 2 MiB. */
struct backend_range;

/*
 * A mapping for the GPU. That of a whole memory starts at a multiple of its page size (2 MiB always
 * does). That of a part gets the largest pages that its three numbers allow.
 */
struct backend_mapping {
	uint64_t va;
	uint64_t offset_bytes;
	uint64_t size_bytes;
	bool is_read_only;
	/* It is never unmapped, which is faster. A memory has at most one such mapping. */
	bool ends_with_memory;
	struct backend_range *range; /* that it lies in; NULL if in none */
	uint32_t cookie; /* the backend's own, from memory_map() to memory_unmap() */
};

/* A queue is an unprivileged channel. The queues of one engine form a group, and run at once. */
enum backend_engine {
	/*
	 * The compute class, and the copy class too, though a copy here waits for the kernels of all
	 * queues. Creating or destroying such a queue may wait for them as well.
	 */
	BACKEND_ENGINE_COMPUTE,
	BACKEND_ENGINE_COPY, /* the copy class alone, on an engine that runs beside kernels */
	BACKEND_ENGINE_UPLOAD, /* another such, so that both directions run at once */
	BACKEND_ENGINES,
};

struct backend_queue_desc {
	enum backend_engine engine;
	uint64_t ring_va; /* in memory that the core created */
	uint32_t ring_entries; /* a power of two */
};

struct backend_queue {
	uint32_t *gp_put;
	uint32_t *doorbell; /* NULL if the core must call kick() after storing gp_put */
	uint32_t token;
};

/* What is known of a fault, beside the error text. */
struct backend_fault {
	enum gpu_fault_kind kind;
	uint32_t xid;
	bool has_va;
	uint64_t va; /* of the global access */
	uint64_t code_va; /* the entry of the kernel that faulted; zero if unknown */
	uint64_t pc_va; /* the instruction; zero if unknown */
	uint32_t block[3]; /* these two are known only to a backend with a checker */
	uint32_t thread[3];
};

struct backend_ops {
	const char *name;
	/* memory_import() takes the VRAM of the backend's other cards too. */
	bool reaches_other_cards;
	const struct backend_checker *checker; /* may be NULL */

	/* Returns how many cards there are, or -ENODEV if none. */
	int (*enumerate)(struct backend_card cards[BACKEND_MAX_CARDS]);
	int (*open)(const struct backend_card *card, struct backend_device **device_out);
	void (*close)(struct backend_device *device);
	int (*free_vram)(struct backend_device *device, uint64_t *bytes_out);
	/* Asked only when needed, since the first answer can take a call to the firmware. */
	int (*l2_size)(struct backend_device *device, uint64_t *bytes_out);
	int (*count_units)(struct backend_device *device, struct backend_units *units);

	/* Allocates VRAM or pins host pages. -ENOMEM when it does not fit. */
	int (*memory_alloc)(struct backend_device *device, const struct backend_memory_desc *desc,
			    struct backend_memory **memory_out);
	/* A memory may have many mappings, at addresses where nothing else is mapped. */
	int (*memory_map)(struct backend_device *device, struct backend_memory *memory,
			  struct backend_mapping *mapping);
	/* On return the GPU can no longer reach it there. The memory keeps its contents. */
	void (*memory_unmap)(struct backend_device *device, struct backend_memory *memory,
			     const struct backend_mapping *mapping);
	/* Its only mapping, if it has any, must be one that ends with it. */
	void (*memory_free)(struct backend_device *device, struct backend_memory *memory);
	/*
	 * Maps all of a BACKEND_VRAM_MAPPED for the CPU a second time, in place of what is at that
	 * address. The caller unmaps or replaces it before it calls this again or frees the memory.
	 * With caps.can_map_any_vram it takes a BACKEND_VRAM too, but may refuse.
	 */
	int (*memory_map_cpu)(struct backend_device *device, struct backend_memory *memory,
			      void *address);
	/* Optional. Says that mremap() has moved pinned pages, while they had no mapping. */
	int (*memory_moved)(struct backend_device *device, struct backend_memory *memory,
			    void *address);
	/* Makes a close-on-exec file of VRAM, imported or not. The VRAM lives while the file does. */
	int (*memory_export)(struct backend_device *device, struct backend_memory *memory,
			     int *fd_out);
	/*
	 * Gives a BACKEND_VRAM, which outlives the file and its exporter. -EINVAL unless the file is
	 * from memory_export(), of this card or one that it reaches. Each import is freed by itself.
	 */
	int (*memory_import)(struct backend_device *device, int fd,
			     struct backend_memory **memory_out);
	/*
	 * Optional, both. Mapping and unmapping are faster in a range, whose page tables stay until it
	 * is destroyed. One thread at a time uses it, and it has no mapping by then.
	 */
	int (*range_create)(struct backend_device *device, uint64_t va, uint64_t size_bytes,
			    struct backend_range **range_out);
	void (*range_destroy)(struct backend_device *device, struct backend_range *range);
	/*
	 * Optional. Makes a kernel's access to these bytes of mapped memory a fault, or allows it
	 * again, so that overruns within a page are found. It ends with the mapping.
	 */
	void (*memory_guard)(struct backend_device *device, uint64_t va, uint64_t size_bytes,
			     bool forbidden);

	int (*queue_create)(struct backend_device *device, const struct backend_queue_desc *desc,
			    struct backend_queue **queue_out);
	/* Cancels work that has not started. */
	void (*queue_destroy)(struct backend_device *device, struct backend_queue *queue);
	/* Zero, or -EIO with the cause once any queue has faulted. Cheap until then. */
	int (*status)(struct backend_device *device, struct backend_fault *fault_out);

	/*
	 * Sleeps until *word, which lies in the host memory given, is at least value; or any queue
	 * faults; or CLOCK_MONOTONIC reaches deadline_ns (UINT64_MAX for never). The caller finds
	 * out which.
	 */
	void (*sleep)(struct backend_device *device, struct backend_memory *memory,
		      const uint64_t *word, uint64_t value, uint64_t deadline_ns);
	/* Needed only if a queue can lack a doorbell. */
	void (*kick)(struct backend_device *device, struct backend_queue *queue);
};

extern const struct backend_ops drm_backend;
extern const struct backend_ops nvrm_backend;
extern const struct backend_ops model_backend;

#endif
