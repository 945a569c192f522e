// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The card's pages are mapped on fault. After a removal or a wedge has unmapped them, the next
 * access faults again and gets a dummy page: a library cannot handle SIGBUS.
 */
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/skua_drm.h>

#include "device.h"
#include "file.h"
#include "hw/regs.h"
#include "mm/bo.h"
#include "mm/mmap.h"
#include "refuse.h"

#define SKUA_FAULT_AHEAD_PAGES 32ul

static_assert(DRM_SKUA_DOORBELL_MAP_SIZE == SKUA_USER_WINDOW_SIZE);
static_assert(SKUA_DOORBELL_MMAP_OFFSET >> PAGE_SHIFT < DRM_FILE_PAGE_OFFSET_START);

static struct skua_file *skua_vma_file(struct vm_area_struct *vma)
{
	struct drm_file *drm_file = vma->vm_file->private_data;

	return drm_file->driver_priv;
}

/* Each file has its own page, so that processes cannot communicate through it. */
static vm_fault_t skua_fault_dummy(struct vm_fault *vmf)
{
	struct skua_file *file = skua_vma_file(vmf->vma);
	struct page *page = READ_ONCE(file->dummy_page);

	if (!page) {
		struct page *fresh = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);

		if (!fresh)
			return VM_FAULT_OOM;
		page = cmpxchg(&file->dummy_page, NULL, fresh);
		if (page)
			__free_page(fresh);
		else
			page = fresh;
	}
	return vmf_insert_pfn_prot(vmf->vma, vmf->address, page_to_pfn(page),
				   vm_get_page_prot(vmf->vma->vm_flags));
}

/* Maps the page that faulted and a few after it: from @pages, or else from @pfn on. */
static vm_fault_t skua_fault_insert(struct vm_fault *vmf, struct page **pages, unsigned long pfn)
{
	unsigned long left = (vmf->vma->vm_end - vmf->address) >> PAGE_SHIFT;

	for (unsigned long i = 0; i < min(left, SKUA_FAULT_AHEAD_PAGES); i++) {
		unsigned long address = vmf->address + i * PAGE_SIZE;
		vm_fault_t ret = pages ? vmf_insert_page(vmf->vma, address, pages[i]) :
					 vmf_insert_pfn(vmf->vma, address, pfn + i);

		if (ret & VM_FAULT_ERROR)
			return i ? VM_FAULT_NOPAGE : ret;
	}
	return VM_FAULT_NOPAGE;
}

static vm_fault_t skua_fault_bar(struct vm_fault *vmf, enum skua_bar_id bar, u64 offset)
{
	struct skua_device *sdev = skua_vma_file(vmf->vma)->sdev;
	vm_fault_t ret;
	int cookie;

	if (!drm_dev_enter(&sdev->drm, &cookie))
		return skua_fault_dummy(vmf);
	down_read(&sdev->fault_lock);
	if (skua_device_wedged(sdev))
		ret = skua_fault_dummy(vmf);
	else
		ret = skua_fault_insert(vmf, NULL, PHYS_PFN(sdev->bars[bar].start + offset));
	up_read(&sdev->fault_lock);
	drm_dev_exit(cookie);
	return ret;
}

static vm_fault_t skua_bo_fault(struct vm_fault *vmf)
{
	struct skua_bo *bo = to_skua_bo(vmf->vma->vm_private_data);
	pgoff_t index = vmf->pgoff - drm_vma_node_start(&bo->gem.vma_node);

	if (bo->dma)
		return skua_fault_insert(vmf, bo->dma->pages + index, 0);
	return skua_fault_bar(vmf, SKUA_BAR_VRAM, bo->bar1.start + PFN_PHYS(index));
}

const struct vm_operations_struct skua_bo_vm_ops = {
	.fault = skua_bo_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

static vm_fault_t skua_doorbell_fault(struct vm_fault *vmf)
{
	u64 offset = PFN_PHYS(vmf->pgoff) - SKUA_DOORBELL_MMAP_OFFSET;

	return skua_fault_bar(vmf, SKUA_BAR_REGS, SKUA_USER_WINDOW + offset);
}

static const struct vm_operations_struct skua_doorbell_vm_ops = {
	.fault = skua_doorbell_fault,
};

static int skua_check_user_doorbell(struct skua_device *sdev)
{
	return sdev->user_doorbell ? 0 : skua_refuse(sdev, -EPERM, "user_doorbell is off");
}

/* As pages, so that direct I/O can pin them, and all at once, for the OOM killer to count. */
static int skua_host_mmap(struct skua_bo *bo, struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);

	vm_flags_set(vma, VM_MIXEDMAP | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_insert_pages(vma, vma->vm_start, bo->dma->pages, &count);
}

int skua_bo_mmap(struct drm_gem_object *gem, struct vm_area_struct *vma)
{
	struct skua_bo *bo = to_skua_bo(gem);

	if (!bo->owner && skua_check_user_doorbell(to_skua_device(gem->dev)))
		return -EPERM;
	if (bo->dma)
		return skua_host_mmap(bo, vma);

	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_page_prot = pgprot_writecombine(vm_get_page_prot(vma->vm_flags));
	return 0;
}

static int skua_doorbell_mmap(struct skua_device *sdev, struct vm_area_struct *vma)
{
	if (skua_check_user_doorbell(sdev))
		return -EPERM;
	if (vma->vm_end - vma->vm_start != SKUA_USER_WINDOW_SIZE)
		return skua_refuse(sdev, -EINVAL, "the doorbell's mapping has the wrong size");

	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_page_prot = pgprot_noncached(vm_get_page_prot(vma->vm_flags));
	vma->vm_ops = &skua_doorbell_vm_ops;
	return 0;
}

int skua_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct drm_file *drm_file = filp->private_data;
	struct skua_device *sdev = to_skua_device(drm_file->minor->dev);

	if (drm_dev_is_unplugged(&sdev->drm))
		return -ENODEV;
	if (!(vma->vm_flags & VM_MAYSHARE))
		return skua_refuse(sdev, -EINVAL, "the mapping is not shared");
	if (vma->vm_pgoff == PHYS_PFN(SKUA_DOORBELL_MMAP_OFFSET))
		return skua_doorbell_mmap(sdev, vma);
	return drm_gem_mmap(filp, vma);
}
