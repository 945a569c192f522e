// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * BAR2 is far smaller than the page tables can grow, so it is used as a cache: each slot maps one
 * frame of VRAM, and slots are replaced round-robin. BAR2's own tables are written through the VRAM
 * window of BAR0, which is slow but needs no tables.
 */
#include <linux/hashtable.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "device.h"
#include "gsp/rm.h"
#include "hw/mmu.h"
#include "hw/regs.h"
#include "mm/bar2.h"
#include "mm/tlb.h"
#include "mm/vram.h"

/* The upper half of BAR2 is the firmware's. */
#define SKUA_BAR2_SIZE SZ_8M
#define SKUA_BAR2_SLOTS (SKUA_BAR2_SIZE / SKUA_VRAM_FRAME_SIZE)

#define SKUA_BAR2_LEAF_TABLES (SKUA_BAR2_SIZE / SZ_2M)

struct skua_bar2_slot {
	struct hlist_node node;
	u64 frame_vram_addr;
};

/** struct skua_bar2 - The kernel's aperture onto VRAM. */
struct skua_bar2 {
	/** @cpu: the mapping of the BAR, write-combined */
	void __iomem *cpu;
	/** @tables: the directories, and then SKUA_BAR2_LEAF_TABLES tables of 4 KiB pages */
	struct skua_backing tables;
	/** @directories: their number: one at each level below the firmware's root */
	u32 directories;
	/** @lock: protects the members below, and the VRAM window */
	struct mutex lock;
	/** @window_vram_addr: the base of the VRAM window; U64_MAX if that is not known */
	u64 window_vram_addr;
	/** @unflushed: the address last written, or NULL if all writes have arrived */
	void __iomem *unflushed;
	/** @next_slot: the one to be replaced next */
	u32 next_slot;
	/** @slots: in order of their offset in the BAR */
	struct skua_bar2_slot slots[SKUA_BAR2_SLOTS];
	/** @by_frame: the slots in use */
	DECLARE_HASHTABLE(by_frame, 7);
};

static void skua_window_flush(struct skua_device *sdev)
{
	skua_read(sdev, SKUA_VRAM_WINDOW);
}

static void skua_window_write(struct skua_device *sdev, u64 vram_addr, u64 word)
{
	u64 base = ALIGN_DOWN(vram_addr, BIT_ULL(SKUA_VRAM_WINDOW_BASE_SHIFT));
	u32 reg = SKUA_VRAM_WINDOW + vram_addr - base;
	struct skua_bar2 *bar2 = sdev->bar2;

	lockdep_assert_held(&bar2->lock);

	if (bar2->window_vram_addr != base) {
		skua_write(sdev, sdev->chip->vram_window_reg, base >> SKUA_VRAM_WINDOW_BASE_SHIFT);
		skua_read(sdev, sdev->chip->vram_window_reg);
		bar2->window_vram_addr = base;
	}
	/* The low half of an entry makes it valid. */
	skua_write(sdev, reg + sizeof(u32), upper_32_bits(word));
	skua_write(sdev, reg, lower_32_bits(word));
}

static u64 skua_bar2_table(struct skua_bar2 *bar2, u32 index)
{
	return skua_backing_addr(&bar2->tables) + index * SKUA_TABLE_SIZE;
}

static void skua_bar2_flush_locked(struct skua_bar2 *bar2)
{
	lockdep_assert_held(&bar2->lock);

	if (!bar2->unflushed)
		return;
	/* In the CPU, a read of write-combined memory may overtake writes. */
	mb();
	/* On the bus it cannot, and it returns only when they have reached VRAM. */
	readl(bar2->unflushed);
	bar2->unflushed = NULL;
}

static struct skua_bar2_slot *skua_bar2_replace(struct skua_device *sdev, u64 frame)
{
	const struct skua_mmu_ops *mmu = sdev->chip->mmu;
	u64 flags = mmu->pte_flags(true, 0);
	struct skua_bar2 *bar2 = sdev->bar2;
	struct skua_bar2_slot *slot = &bar2->slots[bar2->next_slot];
	u64 pte_addr = skua_bar2_table(bar2, bar2->directories) +
		       bar2->next_slot * (SKUA_VRAM_FRAME_SIZE / SZ_4K) * sizeof(u64);

	skua_bar2_flush_locked(bar2);
	for (u64 page = frame; page < frame + SKUA_VRAM_FRAME_SIZE; page += SZ_4K) {
		skua_window_write(sdev, pte_addr, skua_pte(mmu, page, flags));
		pte_addr += sizeof(u64);
	}
	skua_window_flush(sdev);
	if (skua_tlb_invalidate(sdev, sdev->info.bar2_root, SKUA_SPACE_BAR2, true))
		return NULL;

	hash_del(&slot->node);
	slot->frame_vram_addr = frame;
	hash_add(bar2->by_frame, &slot->node, frame);
	bar2->next_slot = (bar2->next_slot + 1) % SKUA_BAR2_SLOTS;
	return slot;
}

/* Where to write @vram_addr and the rest of its frame; NULL if the device is wedged. */
static void __iomem *skua_bar2_begin(struct skua_device *sdev, u64 vram_addr)
{
	u64 frame = ALIGN_DOWN(vram_addr, SKUA_VRAM_FRAME_SIZE);
	struct skua_bar2 *bar2 = sdev->bar2;
	struct skua_bar2_slot *slot;

	lockdep_assert_held(&bar2->lock);

	if (skua_device_wedged(sdev))
		return NULL;
	hash_for_each_possible(bar2->by_frame, slot, node, frame) {
		if (slot->frame_vram_addr == frame)
			break;
	}
	if (!slot)
		slot = skua_bar2_replace(sdev, frame);
	if (!slot)
		return NULL;
	return bar2->cpu + (slot - bar2->slots) * SKUA_VRAM_FRAME_SIZE + (vram_addr - frame);
}

static void skua_bar2_end(struct skua_bar2 *bar2, void __iomem *written)
{
	/* Drain this CPU's write-combining buffers, because another CPU may do the flush. */
	wmb();
	bar2->unflushed = written;
}

/* Writes @count words, or zeroes if @words is NULL, within one page. */
void skua_bar2_write(struct skua_device *sdev, u64 vram_addr, const u64 *words, size_t count)
{
	u64 __iomem *to;

	guard(mutex)(&sdev->bar2->lock);

	to = skua_bar2_begin(sdev, vram_addr);
	if (!to)
		return;
	/* Not memcpy_toio(): the MMU must never see half of an entry. */
	for (size_t i = 0; i < count; i++)
		writeq_relaxed(words ? words[i] : 0, &to[i]);
	skua_bar2_end(sdev->bar2, to);
}

void skua_bar2_write32(struct skua_device *sdev, u64 vram_addr, u32 value)
{
	void __iomem *to;

	guard(mutex)(&sdev->bar2->lock);

	to = skua_bar2_begin(sdev, vram_addr);
	if (!to)
		return;
	writel(value, to);
	skua_bar2_end(sdev->bar2, to);
}

/* Writes to the firmware's VRAM, which is never mapped in BAR2. No flush is needed. */
void skua_bar2_write_firmware(struct skua_device *sdev, u64 vram_addr, u64 word)
{
	guard(mutex)(&sdev->bar2->lock);

	if (skua_device_wedged(sdev))
		return;
	skua_window_write(sdev, vram_addr, word);
	skua_window_flush(sdev);
}

/* Returns when all earlier writes have reached VRAM. */
void skua_bar2_flush(struct skua_device *sdev)
{
	guard(mutex)(&sdev->bar2->lock);

	skua_bar2_flush_locked(sdev->bar2);
}

static void skua_bar2_build_tables(struct skua_device *sdev)
{
	const struct skua_mmu_ops *mmu = sdev->chip->mmu;
	struct skua_bar2 *bar2 = sdev->bar2;
	u64 pd0 = skua_bar2_table(bar2, bar2->directories - 1);
	u32 table;

	guard(mutex)(&bar2->lock);

	for (u64 offset = 0; offset < bar2->tables.size; offset += sizeof(u64))
		skua_window_write(sdev, skua_bar2_table(bar2, 0) + offset, 0);

	for (table = 1; table < bar2->directories; table++)
		skua_window_write(sdev, skua_bar2_table(bar2, table - 1),
				  mmu->pde(skua_bar2_table(bar2, table)));
	for (u64 va = 0; va < SKUA_BAR2_SIZE; va += SZ_2M) {
		u32 word = skua_level_word(mmu, SKUA_LEVEL_PD0, SKUA_LEVEL_4K, va);

		skua_window_write(sdev, pd0 + word * sizeof(u64),
				  mmu->pde(skua_bar2_table(bar2, table++)));
	}
	skua_window_flush(sdev);
}

int skua_bar2_init(struct skua_device *sdev)
{
	const struct skua_pci_bar *bar = &sdev->bars[SKUA_BAR_INSTANCE];
	struct skua_bar2 *bar2;
	int ret;

	if (bar->size / 2 < SKUA_BAR2_SIZE) {
		drm_err(&sdev->drm, "BAR2 is too small: %pa bytes\n", &bar->size);
		return -ENODEV;
	}

	bar2 = drmm_kzalloc(&sdev->drm, sizeof(*bar2), GFP_KERNEL);
	if (!bar2)
		return -ENOMEM;
	ret = drmm_mutex_init(&sdev->drm, &bar2->lock);
	if (ret)
		return ret;
	bar2->cpu = devm_ioremap_wc(sdev->drm.dev, bar->start, SKUA_BAR2_SIZE);
	if (!bar2->cpu)
		return -ENOMEM;
	bar2->directories = skua_mmu_upper_levels(sdev->chip->mmu);
	sdev->bar2 = bar2;
	return 0;
}

int skua_bar2_start(struct skua_device *sdev)
{
	const struct skua_mmu_ops *mmu = sdev->chip->mmu;
	struct skua_bar2 *bar2 = sdev->bar2;
	u64 tables_size;
	int ret;

	bar2->window_vram_addr = U64_MAX;
	memset(bar2->slots, 0, sizeof(bar2->slots));
	hash_init(bar2->by_frame);

	tables_size = (bar2->directories + SKUA_BAR2_LEAF_TABLES) * SKUA_TABLE_SIZE;
	ret = skua_vram_alloc_dirty(sdev, &bar2->tables, tables_size, SKUA_TABLE_SIZE, true);
	if (ret)
		return ret;
	skua_bar2_build_tables(sdev);

	ret = skua_rm_set_bar2_pde(sdev, mmu->pde(skua_bar2_table(bar2, 0)));
	if (ret)
		skua_vram_free(sdev, &bar2->tables);
	return ret;
}

void skua_bar2_stop(struct skua_device *sdev)
{
	skua_bar2_flush(sdev);
	if (!skua_rm_set_bar2_pde(sdev, 0))
		skua_tlb_invalidate(sdev, sdev->info.bar2_root, SKUA_SPACE_BAR2, true);
	skua_vram_free(sdev, &sdev->bar2->tables);
}
