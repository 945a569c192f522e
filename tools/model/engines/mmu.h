/* SPDX-License-Identifier: MIT */
/* The engines' only way to memory: a TLB in front of whatever holds the page tables. */
#ifndef MODEL_ENGINES_MMU_H
#define MODEL_ENGINES_MMU_H

#include "model/model.h"

#define TLB_ENTRIES 1024

struct guards;

enum mmu_access {
	MMU_READ = 1 << 0,
	MMU_WRITE = 1 << 1,
	MMU_ATOMIC = 1 << 2,
	MMU_CLEAR = 1 << 3, /* a write of zeros to the whole page */
};

/* Documented: NV_PFAULT_FAULT_TYPE, in dev_fault.h of NVIDIA's open-gpu-kernel-modules. */
enum mmu_cause {
	MMU_CAUSE_PDE = 0,
	MMU_CAUSE_PTE = 2,
	MMU_CAUSE_PRIVILEGED = 5,
	MMU_CAUSE_READ_ONLY = 6,
	MMU_CAUSE_REGION = 13,
	MMU_CAUSE_ATOMIC = 15,
};

struct mmu_page {
	uint8_t *cpu; /* from walk(), or else from reach() */
	uint64_t physical; /* with is_host, tells this page from any other */
	const struct guards *guards; /* NULL unless part of the page is guarded */
	bool is_host;
	bool is_privileged;
	bool is_read_only;
	bool denies_atomics;
};

/* Why a walk found no page. */
struct mmu_miss {
	enum mmu_cause cause;
	const char *remark; /* ends the fault's sentence */
};

struct mmu_ops {
	/* Finds the 4 KiB page that starts at @va; false if there is none. Both results start empty. */
	bool (*walk)(void *tables, uint64_t va, struct mmu_page *page_out,
		     struct mmu_miss *miss_out);
	/*
	 * Where a page is, or NULL if no memory answers. Needed unless walk() sets the page's cpu.
	 */
	uint8_t *(*reach)(void *tables, const struct mmu_page *page, enum mmu_access kind,
			  const char *access);
	/* Called when a stale entry is used, as the card would. If NULL, such a use is a fault. */
	void (*note_stale)(void *tables, uint64_t va, const char *access);
};

struct tlb_entry {
	uint64_t va;
	uint64_t epoch; /* when it was last compared with the tables; zero if the entry is empty */
	uint32_t checked; /* the kinds of access that have passed in that epoch */
	struct mmu_page page;
};

struct mmu {
	const struct mmu_ops *ops;
	void *tables;
	bool is_privileged;
	/* The user sets @fault, and increments @epoch whenever the tables may have changed. */
	struct model_fault *fault;
	uint64_t epoch;
	struct tlb_entry tlb[TLB_ENTRIES];
};

void model_mmu_invalidate(struct mmu *mmu);
/* Whether the TLB holds a translation that the tables no longer give. */
bool model_mmu_is_stale(struct mmu *mmu);
/* Asks the tables, not the TLB, and raises no fault. */
bool model_mmu_is_mapped(struct mmu *mmu, uint64_t va);
/*
 * Where the byte at @va is, or NULL after a fault that names @access. The answer holds for the
 * rest of that page and of this epoch. @is_host_out may be NULL.
 */
void *model_mmu_translate(struct mmu *mmu, uint64_t va, enum mmu_access kind, const char *access,
			  bool *is_host_out);
/* The page that holds @va, on the same terms. The answer holds until the next call. */
const struct mmu_page *model_mmu_page(struct mmu *mmu, uint64_t va, enum mmu_access kind,
				      const char *access);
/* As model_mmu_translate(), for a physical address; only where there is a reach(). */
void *model_mmu_physical(struct mmu *mmu, uint64_t address, bool is_host, enum mmu_access kind,
			 const char *access);
bool model_mmu_read(struct mmu *mmu, uint64_t va, const char *access, void *data_out,
		    uint64_t size_bytes);

static inline uint64_t bytes_to_page_end(uint64_t va)
{
	return MODEL_PAGE_BYTES - va % MODEL_PAGE_BYTES;
}

#endif
