/* SPDX-License-Identifier: MIT */
/* The backend over NVIDIA's kernel module, of which it is an ordinary, unprivileged client. */
#ifndef LIBGPU_NVRM_H
#define LIBGPU_NVRM_H

#include <pthread.h>

#include "backend/backend.h"
#include "backend/nvrm/rm.h"
#include "hw/chip.h"
#include "util/macros.h"

#define NVRM_MAX_QUEUES (BACKEND_ENGINES * BACKEND_MAX_QUEUES)

struct nvrm_memory {
	struct backend_memory base;
	uint32_t handle;
	struct rm_mapping mapping;
	uint32_t cpu_duplicate; /* the handle under the second mapping for the CPU; or zero */
	bool is_host;
	bool is_contiguous;
};

struct nvrm_queue {
	struct backend_queue base;
	uint32_t group;
	uint32_t compute; /* the engine's object; zero on a copy channel */
	uint32_t channel; /* zero while the slot is free; atomic, since any thread reports faults */
};

/* What all channels share. It is built with the first, so that a device that runs nothing is cheap. */
struct nvrm_context {
	uint32_t groups[BACKEND_ENGINES];
	uint32_t copy_engines[BACKEND_ENGINES]; /* the module's types */
	uint32_t share; /* of the compute group */
	bool is_preemptible; /* likewise */
	struct nvrm_memory usermode;
	struct nvrm_memory userd;
	struct nvrm_memory notifier;
};

/* The module forgets a fault's details once it has told them, so they are kept here. */
struct nvrm_fault {
	struct rm_mmu_fault_info mmu;
	struct rm_sm_error sm;
	bool sms_were_read;
};

struct nvrm_device {
	struct backend_device base;
	const struct chip *chip;
	struct rm rm;
	uint32_t address_space;
	uint32_t virtual_memory;
	struct nvrm_context context;
	struct nvrm_queue queues[NVRM_MAX_QUEUES];
	uint64_t l2_bytes; /* atomic; zero until it is known */
	bool has_exported; /* atomic */
	int standing_export; /* a file, or -1 */
	pthread_mutex_t fault_lock;
	struct nvrm_fault fault;
};

static inline struct nvrm_device *to_nvrm(struct backend_device *device)
{
	return container_of(device, struct nvrm_device, base);
}

/* engine.c */
/* Counts the copy engines that run beside kernels. */
int nvrm_count_copy_engines(struct nvrm_device *device, uint32_t *count_out);
int nvrm_choose_copy_engines(struct nvrm_device *device, uint32_t types_out[BACKEND_ENGINES]);

/* fault.c. Sets the error text and returns -EIO. */
int nvrm_explain_fault(struct nvrm_device *device, uint32_t xid, struct backend_fault *fault_out);

/* memory.c */
int nvrm_alloc_mapped_vram(struct rm *rm, uint64_t size_bytes, uint64_t page_bytes,
			   struct nvrm_memory *memory);
int nvrm_alloc_mapped_host(struct rm *rm, uint64_t size_bytes, struct nvrm_memory *memory);
void nvrm_release(struct rm *rm, uint32_t parent, struct nvrm_memory *memory);
int nvrm_memory_alloc(struct backend_device *base, const struct backend_memory_desc *desc,
		      struct backend_memory **memory_out);
int nvrm_memory_map(struct backend_device *base, struct backend_memory *memory,
		    struct backend_mapping *mapping);
void nvrm_memory_unmap(struct backend_device *base, struct backend_memory *memory,
		       const struct backend_mapping *mapping);
int nvrm_memory_map_cpu(struct backend_device *base, struct backend_memory *memory, void *address);
int nvrm_memory_export(struct backend_device *base, struct backend_memory *memory, int *fd_out);
int nvrm_memory_import(struct backend_device *base, int fd, struct backend_memory **memory_out);
void nvrm_memory_free(struct backend_device *base, struct backend_memory *memory);

/* queue.c */
void nvrm_context_destroy(struct nvrm_device *device);
int nvrm_queue_create(struct backend_device *base, const struct backend_queue_desc *desc,
		      struct backend_queue **queue_out);
void nvrm_queue_destroy(struct backend_device *base, struct backend_queue *queue);

/* range.c */
int nvrm_range_create(struct backend_device *base, uint64_t va, uint64_t size_bytes,
		      struct backend_range **range_out);
void nvrm_range_destroy(struct backend_device *base, struct backend_range *range);
/* Maps the handle in the mapping's cookie. Freeing that ends all pieces, also after a failure. */
int nvrm_range_map(struct nvrm_device *device, const struct backend_mapping *mapping,
		   uint32_t flags);

/* wait.c */
int nvrm_status(struct backend_device *base, struct backend_fault *fault_out);
void nvrm_sleep(struct backend_device *base, struct backend_memory *memory, const uint64_t *word,
		uint64_t value, uint64_t deadline_ns);

#endif
