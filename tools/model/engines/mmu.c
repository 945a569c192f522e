// SPDX-License-Identifier: MIT
#include "model/engines/mmu.h"

#include <inttypes.h>
#include <string.h>

#include "model/engines/fault.h"
#include "model/engines/util.h"

void model_mmu_invalidate(struct mmu *mmu)
{
	memset(mmu->tlb, 0, sizeof(mmu->tlb));
}

bool model_mmu_is_mapped(struct mmu *mmu, uint64_t va)
{
	struct mmu_page page = { 0 };
	struct mmu_miss miss = { 0 };

	return mmu->ops->walk(mmu->tables, va - va % MODEL_PAGE_BYTES, &page, &miss);
}

static bool same_translation(const struct mmu_page *a, const struct mmu_page *b)
{
	return a->physical == b->physical && a->is_host == b->is_host &&
	       a->is_privileged == b->is_privileged && a->is_read_only == b->is_read_only &&
	       a->denies_atomics == b->denies_atomics;
}

bool model_mmu_is_stale(struct mmu *mmu)
{
	for (const struct tlb_entry *entry = mmu->tlb; entry < mmu->tlb + TLB_ENTRIES; entry++) {
		struct mmu_page page = { 0 };
		struct mmu_miss miss = { 0 };

		if (entry->epoch && (!mmu->ops->walk(mmu->tables, entry->va, &page, &miss) ||
				     !same_translation(&page, &entry->page)))
			return true;
	}
	return false;
}

static bool refuse(struct mmu *mmu, uint64_t va, const char *access, const char *adjective,
		   struct mmu_miss miss)
{
	if (!mmu->fault->kind) {
		mmu->fault->kernel_error = MODEL_ERROR_ADDRESS;
		mmu->fault->has_va = true;
		mmu->fault->va = va;
		mmu->fault->mmu_cause = miss.cause;
	}
	return raise_fault(mmu->fault, MODEL_FAULT_UNMAPPED, "%s at %s address 0x%" PRIx64 "%s",
			   access, adjective, va, miss.remark ? miss.remark : "");
}

/* Documented: an entry lasts until it is invalidated. The card would use a stale one. */
static bool refill(struct mmu *mmu, struct tlb_entry *entry, uint64_t va, const char *access)
{
	uint64_t page_va = va - va % MODEL_PAGE_BYTES;
	struct mmu_page page = { 0 };
	struct mmu_miss miss = { 0 };
	bool mapped = mmu->ops->walk(mmu->tables, page_va, &page, &miss);

	if (entry->epoch && entry->va == page_va &&
	    (!mapped || !same_translation(&page, &entry->page))) {
		if (!mmu->ops->note_stale)
			return raise_fault(mmu->fault, MODEL_FAULT_STALE_TLB,
					   "%s at 0x%" PRIx64
					   ", whose mapping changed with no invalidation",
					   access, va);
		mmu->ops->note_stale(mmu->tables, va, access);
		page = entry->page;
	} else if (!mapped) {
		return refuse(mmu, va, access, "unmapped", miss);
	}
	*entry = (struct tlb_entry){ .va = page_va, .epoch = mmu->epoch, .page = page };
	return true;
}

static bool check_access(struct mmu *mmu, struct mmu_page *page, uint64_t va, enum mmu_access kind,
			 const char *access)
{
	if (page->is_privileged && !mmu->is_privileged)
		return refuse(mmu, va, access, "privileged",
			      (struct mmu_miss){ MMU_CAUSE_PRIVILEGED });
	if (page->is_read_only && kind != MMU_READ)
		return refuse(mmu, va, access, "read-only",
			      (struct mmu_miss){ MMU_CAUSE_READ_ONLY });
	if (page->denies_atomics && kind == MMU_ATOMIC)
		return refuse(mmu, va, access, "no-atomics", (struct mmu_miss){ MMU_CAUSE_ATOMIC });
	if (mmu->ops->reach)
		page->cpu = mmu->ops->reach(mmu->tables, page, kind, access);
	return page->cpu ||
	       refuse(mmu, va, access, "unreachable", (struct mmu_miss){ MMU_CAUSE_REGION });
}

void *model_mmu_physical(struct mmu *mmu, uint64_t address, bool is_host, enum mmu_access kind,
			 const char *access)
{
	uint64_t offset = address % MODEL_PAGE_BYTES;
	struct mmu_page page = { .physical = address - offset, .is_host = is_host };

	return check_access(mmu, &page, address, kind, access) ? page.cpu + offset : NULL;
}

const struct mmu_page *model_mmu_page(struct mmu *mmu, uint64_t va, enum mmu_access kind,
				      const char *access)
{
	struct tlb_entry *entry = &mmu->tlb[va / MODEL_PAGE_BYTES % TLB_ENTRIES];
	uint64_t offset = va % MODEL_PAGE_BYTES;

	if ((entry->va != va - offset || entry->epoch != mmu->epoch) &&
	    !refill(mmu, entry, va, access))
		return NULL;
	if (!(entry->checked & kind)) {
		if (!check_access(mmu, &entry->page, va, kind, access)) {
			entry->checked = 0;
			return NULL;
		}
		entry->checked |= kind;
	}
	return &entry->page;
}

void *model_mmu_translate(struct mmu *mmu, uint64_t va, enum mmu_access kind, const char *access,
			  bool *is_host_out)
{
	const struct mmu_page *page = model_mmu_page(mmu, va, kind, access);

	if (!page)
		return NULL;
	if (is_host_out)
		*is_host_out = page->is_host;
	return page->cpu + va % MODEL_PAGE_BYTES;
}

bool model_mmu_read(struct mmu *mmu, uint64_t va, const char *access, void *data_out,
		    uint64_t size_bytes)
{
	uint64_t done = 0;

	do {
		uint64_t piece = smaller(size_bytes - done, bytes_to_page_end(va + done));
		const void *source = model_mmu_translate(mmu, va + done, MMU_READ, access, NULL);

		if (!source)
			return false;
		memcpy((uint8_t *)data_out + done, source, piece);
		done += piece;
	} while (done < size_bytes);
	return true;
}
