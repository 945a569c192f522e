// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include <drm/drm_managed.h>

#include "device.h"
#include "mm/dma.h"
#include "mm/quota.h"
#include "refuse.h"

/* A request that cannot be met fails, and does not wake the OOM killer. */
#define SKUA_GFP_PAGES (GFP_USER | __GFP_ZERO | __GFP_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)
#define SKUA_GFP_LARGE_PAGES (SKUA_GFP_PAGES & ~(__GFP_RECLAIM | __GFP_RETRY_MAYFAIL))

/* The CPU and the GPU share the pages throughout, and a user may register a page more than once. */
#define SKUA_DMA_ATTRS (DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN)

#define SKUA_PIN_BATCH_PAGES (SZ_64M / PAGE_SIZE)

/** struct skua_dma_list - The DMA mappings, which are all unmapped at unbind. */
struct skua_dma_list {
	/** @lock: protects @mapped, and skua_dma.quarantined */
	struct mutex lock;
	/** @mapped: of &struct skua_dma */
	struct list_head mapped;
};

static void skua_dma_unmap(struct skua_dma *dma)
{
	struct device *dev = dma->sdev->drm.dev;

	lockdep_assert_held(&dma->sdev->dma->lock);

	list_del_init(&dma->link);
	if (dma->cpu)
		dma_free_coherent(dev, dma->backing.size, dma->cpu,
				  skua_backing_addr(&dma->backing));
	else
		dma_unmap_sgtable(dev, &dma->sgt, DMA_BIDIRECTIONAL, SKUA_DMA_ATTRS);
}

static void skua_dma_release(struct skua_dma *dma)
{
	if (dma->mm) {
		unpin_user_pages_dirty_lock(dma->pages, dma->page_count, true);
		atomic64_sub(dma->page_count, &dma->sdev->counters.pinned_pages);
		atomic64_sub(dma->charged_pages, &dma->mm->pinned_vm);
		mmdrop(dma->mm);
	} else {
		for (unsigned long i = 0; i < dma->page_count; i++) {
			__free_page(dma->pages[i]);
			cond_resched();
		}
	}
	skua_charge_put(dma->charge);
	sg_free_table(&dma->sgt);
	skua_backing_release(&dma->backing);
	kvfree(dma->pages);
	kfree(dma);
}

/* Bus mastering is off now, so quarantined memory can be freed. */
static void skua_dma_unmap_all(void *data)
{
	struct skua_dma_list *list = data;

	guard(mutex)(&list->lock);

	while (!list_empty(&list->mapped)) {
		struct skua_dma *dma = list_first_entry(&list->mapped, struct skua_dma, link);

		skua_dma_unmap(dma);
		if (dma->quarantined)
			skua_dma_release(dma);
	}
}

/* Call it before bus mastering is enabled, so that devm undoes it after that is disabled. */
int skua_dma_init(struct skua_device *sdev)
{
	struct skua_dma_list *list;
	int ret;

	list = drmm_kzalloc(&sdev->drm, sizeof(*list), GFP_KERNEL);
	if (!list)
		return -ENOMEM;
	INIT_LIST_HEAD(&list->mapped);
	ret = drmm_mutex_init(&sdev->drm, &list->lock);
	if (ret)
		return ret;

	sdev->dma = list;
	return devm_add_action_or_reset(sdev->drm.dev, skua_dma_unmap_all, list);
}

/* Accepts NULL. */
void skua_dma_free(struct skua_dma *dma)
{
	struct skua_dma_list *list;
	bool keep;

	if (!dma)
		return;
	list = dma->sdev->dma;

	mutex_lock(&list->lock);
	keep = !list_empty(&dma->link) && skua_device_wedged(dma->sdev);
	dma->quarantined = keep;
	if (!keep && !list_empty(&dma->link))
		skua_dma_unmap(dma);
	mutex_unlock(&list->lock);

	if (!keep)
		skua_dma_release(dma);
}

static struct skua_dma *skua_dma_create(struct skua_device *sdev)
{
	struct skua_dma *dma = kzalloc(sizeof(*dma), GFP_KERNEL_ACCOUNT);

	if (dma) {
		dma->sdev = sdev;
		dma->backing.page_shift = SKUA_PAGE_SHIFT_4K;
		INIT_LIST_HEAD(&dma->link);
	}
	return dma;
}

static void skua_dma_track(struct skua_dma *dma)
{
	guard(mutex)(&dma->sdev->dma->lock);

	list_add(&dma->link, &dma->sdev->dma->mapped);
}

/* The buffer is zeroed. */
struct skua_dma *skua_dma_alloc_contiguous(struct skua_device *sdev, size_t size)
{
	struct skua_dma *dma = skua_dma_create(sdev);
	dma_addr_t dma_addr;

	if (!dma)
		return ERR_PTR(-ENOMEM);
	size = PAGE_ALIGN(size);
	if (!skua_backing_reserve(&dma->backing, 1))
		dma->cpu = dma_alloc_coherent(sdev->drm.dev, size, &dma_addr,
					      GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!dma->cpu) {
		skua_dma_release(dma);
		return ERR_PTR(-ENOMEM);
	}
	skua_backing_append(&dma->backing, dma_addr, size);
	skua_dma_track(dma);
	return dma;
}

static int skua_dma_reserve_pages(struct skua_dma *dma, u64 count)
{
	if (count <= totalram_pages())
		dma->pages = kvmalloc_array(count, sizeof(*dma->pages),
					    GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return dma->pages ? 0 : skua_refuse(dma->sdev, -ENOMEM, "no room for %llu pages", count);
}

static bool skua_dma_needs_sync(struct device *dev, dma_addr_t dma_addr)
{
	/* With DMA debugging, Linux says so of every address behind an IOMMU. */
	if (IS_ENABLED(CONFIG_DMA_API_DEBUG) && device_iommu_mapped(dev))
		return false;
	return dma_need_sync(dev, dma_addr);
}

static int skua_dma_map_pages(struct skua_dma *dma)
{
	struct device *dev = dma->sdev->drm.dev;
	size_t max_segment = min_t(size_t, dma_max_mapping_size(dev), SZ_1G);
	struct scatterlist *sg;
	unsigned int i;
	int ret;

	ret = sg_alloc_table_from_pages_segment(&dma->sgt, dma->pages, dma->page_count, 0,
						dma->page_count << PAGE_SHIFT, max_segment,
						GFP_KERNEL);
	if (ret)
		return ret;
	if (dma_map_sgtable(dev, &dma->sgt, DMA_BIDIRECTIONAL, SKUA_DMA_ATTRS))
		return skua_refuse(dma->sdev, -ENOMEM, "cannot map the pages for DMA");
	skua_dma_track(dma);

	ret = skua_backing_reserve(&dma->backing, dma->sgt.nents);
	if (ret)
		return ret;
	for_each_sgtable_dma_sg(&dma->sgt, sg, i) {
		if (skua_dma_needs_sync(dev, sg_dma_address(sg))) {
			dev_err_once(dev, "DMA bounces through swiotlb, or is not coherent\n");
			return -EOPNOTSUPP;
		}
		skua_backing_append(&dma->backing, sg_dma_address(sg), sg_dma_len(sg));
	}
	return 0;
}

/* Maps the pages of @dma. Frees it if that fails, or if @ret, from getting them, is an error. */
static struct skua_dma *skua_dma_finish(struct skua_dma *dma, int ret)
{
	if (!ret)
		ret = skua_dma_map_pages(dma);
	if (!ret)
		return dma;
	skua_dma_free(dma);
	return ERR_PTR(ret);
}

/* High-order pages are quicker to allocate and map, so use them while they need no reclaim. */
static int skua_dma_fill(struct skua_dma *dma, u64 count)
{
	unsigned int order = get_order(SZ_2M);
	int ret;

	ret = skua_dma_reserve_pages(dma, count);
	if (ret)
		return ret;
	dma->charge = skua_charge_create(dma->sdev, count);
	if (IS_ERR(dma->charge))
		return PTR_ERR(dma->charge);

	while (dma->page_count < count) {
		struct page *page;

		if (fatal_signal_pending(current))
			return -EINTR;
		order = min_t(unsigned int, order, ilog2(count - dma->page_count));
		page = alloc_pages(order ? SKUA_GFP_LARGE_PAGES : SKUA_GFP_PAGES, order);
		if (!page && !order)
			return skua_refuse(dma->sdev, -ENOMEM, "out of host memory");
		if (!page) {
			order--;
			continue;
		}
		split_page(page, order);
		for (unsigned int i = 0; i < BIT(order); i++)
			dma->pages[dma->page_count++] = page + i;
		cond_resched();
	}
	return 0;
}

/* The pages are zeroed, and charged to the caller's user and memory cgroup. */
struct skua_dma *skua_dma_alloc_pages(struct skua_device *sdev, u64 size)
{
	struct skua_dma *dma = skua_dma_create(sdev);

	if (!dma)
		return ERR_PTR(-ENOMEM);
	return skua_dma_finish(dma, skua_dma_fill(dma, size >> PAGE_SHIFT));
}

/* @from is from skua_dma_alloc_pages(). Its charge, and the pages, last until both are freed. */
struct skua_dma *skua_dma_share(struct skua_device *sdev, const struct skua_dma *from,
				pgoff_t first_page, u64 size)
{
	struct page **pages = from->pages + first_page;
	struct skua_dma *dma = skua_dma_create(sdev);
	int ret;

	if (!dma)
		return ERR_PTR(-ENOMEM);
	dma->charge = skua_charge_get(from->charge);
	ret = skua_dma_reserve_pages(dma, size >> PAGE_SHIFT);
	for (; !ret && dma->page_count < size >> PAGE_SHIFT; dma->page_count++) {
		get_page(pages[dma->page_count]);
		dma->pages[dma->page_count] = pages[dma->page_count];
		cond_resched();
	}
	return skua_dma_finish(dma, ret);
}

static int skua_dma_charge(struct skua_dma *dma, unsigned long count)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	u64 total;

	dma->mm = current->mm;
	mmgrab(dma->mm);
	dma->charged_pages = count;
	total = atomic64_add_return(count, &dma->mm->pinned_vm);
	if (total > limit && !capable(CAP_IPC_LOCK))
		return skua_refuse(dma->sdev, -EDQUOT,
				   "%llu pinned pages are more than the %lu of \"ulimit -l\"",
				   total, limit);
	return 0;
}

static int skua_dma_pin(struct skua_dma *dma, unsigned long pointer, unsigned long count)
{
	int ret;

	ret = skua_dma_charge(dma, count);
	if (ret)
		return ret;
	ret = skua_dma_reserve_pages(dma, count);
	if (ret)
		return ret;

	while (dma->page_count < count) {
		unsigned long next = pointer + (dma->page_count << PAGE_SHIFT);

		ret = pin_user_pages_fast(next, min(count - dma->page_count, SKUA_PIN_BATCH_PAGES),
					  FOLL_WRITE | FOLL_LONGTERM, dma->pages + dma->page_count);
		if (ret == -ENOMEM || ret == -EINTR)
			return ret;
		if (ret <= 0)
			return skua_refuse(dma->sdev, -EFAULT, "cannot pin %#lx for writing", next);
		dma->page_count += ret;
		atomic64_add(ret, &dma->sdev->counters.pinned_pages);
		cond_resched();
	}
	return 0;
}

/* The pages count against the caller's RLIMIT_MEMLOCK. */
struct skua_dma *skua_dma_pin_user(struct skua_device *sdev, u64 pointer, u64 size)
{
	struct skua_dma *dma;
	u64 end;

	if (check_add_overflow(pointer, size, &end) || !access_ok(u64_to_user_ptr(pointer), size))
		return ERR_PTR(skua_refuse(sdev, -EFAULT, "the range is not user memory"));

	dma = skua_dma_create(sdev);
	if (!dma)
		return ERR_PTR(-ENOMEM);
	return skua_dma_finish(dma, skua_dma_pin(dma, pointer, size >> PAGE_SHIFT));
}
