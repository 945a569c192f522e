// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/slab.h>

#include <drm/skua_drm.h>

#include "device.h"
#include "file.h"
#include "mm/bo.h"
#include "mm/vm.h"
#include "refuse.h"
#include "trace.h"

/** struct skua_mapping - A part of a buffer, as a user mapped it. */
struct skua_mapping {
	/** @node: in skua_vm.mappings */
	struct rb_node node;
	/** @bo: holds a reference */
	struct skua_bo *bo;
	/** @range: what is mapped, and where */
	struct skua_range range;
};

static struct skua_mapping *to_skua_mapping(const struct rb_node *node)
{
	return rb_entry(node, struct skua_mapping, node);
}

static bool skua_mapping_less(struct rb_node *a, const struct rb_node *b)
{
	return to_skua_mapping(a)->range.va < to_skua_mapping(b)->range.va;
}

static void skua_mapping_free(struct skua_mapping *mapping)
{
	skua_bo_put(mapping->bo);
	kfree(mapping);
}

/* Any one mapping that overlaps the range, or NULL. */
static struct skua_mapping *skua_vm_find(struct skua_vm *vm, u64 va, u64 size)
{
	struct rb_node *node = vm->mappings.rb_node;

	lockdep_assert_held(&vm->lock);

	while (node) {
		struct skua_mapping *mapping = to_skua_mapping(node);

		atomic64_inc(&vm->sdev->counters.map_work);
		if (va + size <= mapping->range.va)
			node = node->rb_left;
		else if (va >= mapping->range.va + mapping->range.size)
			node = node->rb_right;
		else
			return mapping;
	}
	return NULL;
}

/* Touches no hardware, so that opening a file stays cheap. */
void skua_vm_init(struct skua_vm *vm, struct skua_device *sdev, enum skua_vm_kind kind)
{
	*vm = (struct skua_vm){ .sdev = sdev, .kind = kind, .mappings = RB_ROOT };
	mutex_init(&vm->lock);
}

/* Its channels must be gone. It is left as skua_vm_init() made it. */
void skua_vm_fini(struct skua_vm *vm)
{
	struct skua_mapping *mapping, *next;

	if (vm->attached)
		skua_rm_vm_destroy(vm->sdev, &vm->rm);
	vm->attached = false;

	guard(mutex)(&vm->lock);

	if (!vm->pgtable.root)
		return;
	skua_pgtable_fini(&vm->pgtable);
	if (vm->kind == SKUA_VM_USER)
		atomic64_dec(&vm->sdev->counters.live_address_spaces);

	rbtree_postorder_for_each_entry_safe(mapping, next, &vm->mappings, node) {
		skua_mapping_free(mapping);
		cond_resched();
	}
	vm->mappings = RB_ROOT;
}

static int skua_vm_map_range(struct skua_vm *vm, const struct skua_range *range)
{
	bool first = !vm->pgtable.root;
	int ret;

	lockdep_assert_held(&vm->lock);

	if (first) {
		ret = skua_pgtable_init(&vm->pgtable, vm->sdev, SKUA_SPACE_CHANNELS);
		if (ret)
			return ret;
	}
	ret = skua_pgtable_map(&vm->pgtable, range);
	if (first && ret)
		skua_pgtable_fini(&vm->pgtable);
	if (first && !ret && vm->kind == SKUA_VM_USER)
		atomic64_inc(&vm->sdev->counters.live_address_spaces);
	return ret;
}

/* The firmware maps its own range here, below directories created for the context's buffers. */
static int skua_vm_attach_golden(struct skua_vm *vm)
{
	u32 count = skua_mmu_upper_levels(vm->sdev->chip->mmu);
	u64 tables[SKUA_LEVEL_PD0];
	int ret;

	ret = skua_pgtable_path(&vm->pgtable, SKUA_RM_RESERVED_VA, tables, count);
	return ret ?: skua_rm_vm_create_golden(vm->sdev, &vm->rm, tables);
}

/* Registers the address space with the firmware, once. It must have a mapping. */
int skua_vm_attach(struct skua_vm *vm)
{
	int ret;

	if (vm->attached)
		return 0;

	if (vm->kind == SKUA_VM_GOLDEN)
		ret = skua_vm_attach_golden(vm);
	else
		ret = skua_rm_vm_create(vm->sdev, &vm->rm, skua_pgtable_root(&vm->pgtable),
					vm->kind == SKUA_VM_USER);
	vm->attached = !ret;
	return ret;
}

/* @range must lie in the kernel's address range, and be free. */
int skua_vm_map_kernel(struct skua_vm *vm, const struct skua_range *range)
{
	guard(mutex)(&vm->lock);

	return skua_vm_map_range(vm, range);
}

void skua_vm_unmap_kernel(struct skua_vm *vm, const struct skua_range *range)
{
	guard(mutex)(&vm->lock);

	skua_pgtable_unmap(&vm->pgtable, range);
}

/* Whether the user's mappings cover all of a range within the address space. */
bool skua_vm_is_mapped(struct skua_vm *vm, u64 va, u64 size)
{
	u64 end = va + size;

	guard(mutex)(&vm->lock);

	while (va < end) {
		struct skua_mapping *mapping = skua_vm_find(vm, va, 1);

		if (!mapping)
			return false;
		va = mapping->range.va + mapping->range.size;
	}
	return true;
}

static int skua_vm_check_range(struct skua_device *sdev, u64 va, u64 size)
{
	u64 va_end = skua_mmu_va_end(sdev->chip->mmu);

	if (va >= va_end || size > va_end - va)
		return skua_refuse(sdev, -EINVAL, "%#llx + %#llx leaves the address space", va,
				   size);
	if (va < SKUA_KERNEL_VA + SKUA_KERNEL_VA_SIZE && va + size > SKUA_KERNEL_VA)
		return skua_refuse(sdev, -EINVAL, "%#llx + %#llx touches the kernel's addresses",
				   va, size);
	return 0;
}

static int skua_vm_check_map(struct skua_device *sdev, const struct skua_backing *backing,
			     const struct drm_skua_vm_map *args)
{
	u64 page_size = backing->in_vram ? BIT_ULL(backing->page_shift) : PAGE_SIZE;

	if (!args->size || !IS_ALIGNED(args->va | args->offset | args->size, page_size))
		return skua_refuse(sdev, -EINVAL, "the range is not whole pages of %llu bytes",
				   page_size);
	if (args->offset > backing->size || args->size > backing->size - args->offset)
		return skua_refuse(sdev, -EINVAL, "%#llx + %#llx leaves the buffer", args->offset,
				   args->size);
	return skua_vm_check_range(sdev, args->va, args->size);
}

static atomic64_t *skua_page_counter(struct skua_device *sdev, u8 page_shift)
{
	if (page_shift == SKUA_PAGE_SHIFT_2M)
		return &sdev->counters.pages_2m;
	return page_shift == SKUA_PAGE_SHIFT_64K ? &sdev->counters.pages_64k :
						   &sdev->counters.pages_4k;
}

static int skua_vm_insert(struct skua_vm *vm, struct skua_mapping *mapping)
{
	const struct skua_range *range = &mapping->range;
	u8 page_shift = range->backing->page_shift;
	struct skua_mapping *other;
	int ret;

	guard(mutex)(&vm->lock);

	other = skua_vm_find(vm, range->va, range->size);
	if (other)
		return skua_refuse(vm->sdev, -EEXIST, "the range overlaps the mapping at %#llx",
				   other->range.va);
	ret = skua_vm_map_range(vm, range);
	if (ret)
		return skua_refuse(vm->sdev, ret, "cannot make the page tables");

	rb_add(&mapping->node, &vm->mappings, skua_mapping_less);
	atomic64_add(range->size >> page_shift, skua_page_counter(vm->sdev, page_shift));
	return 0;
}

int skua_vm_map_ioctl(struct skua_file *file, struct drm_skua_vm_map *args)
{
	struct skua_mapping *mapping;
	struct skua_bo *bo;
	int ret;

	if (args->flags & ~DRM_SKUA_VM_MAP_READ_ONLY)
		return skua_refuse_flags(file->sdev);
	bo = skua_bo_lookup(file, args->handle);
	if (!bo)
		return -ENOENT;
	ret = skua_vm_check_map(file->sdev, skua_bo_backing(bo), args);
	if (ret)
		goto err_put;

	mapping = kmalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping) {
		ret = -ENOMEM;
		goto err_put;
	}
	mapping->bo = bo;
	mapping->range = (struct skua_range){
		.backing = skua_bo_backing(bo),
		.offset = args->offset,
		.va = args->va,
		.size = args->size,
		.protection = args->flags & DRM_SKUA_VM_MAP_READ_ONLY ? SKUA_PROT_READ_ONLY : 0,
	};
	ret = skua_vm_insert(&file->vm, mapping);
	if (ret)
		goto err_free;

	trace_skua_vm_map(file->sdev, file->id, args->va, args->size);
	return 0;

err_free:
	kfree(mapping);
err_put:
	skua_bo_put(bo);
	return ret;
}

static struct skua_mapping *skua_vm_remove(struct skua_vm *vm, u64 va)
{
	struct skua_mapping *mapping;

	guard(mutex)(&vm->lock);

	mapping = skua_vm_find(vm, va, 1);
	if (!mapping || mapping->range.va != va)
		return NULL;
	rb_erase(&mapping->node, &vm->mappings);
	skua_pgtable_unmap(&vm->pgtable, &mapping->range);
	return mapping;
}

int skua_vm_unmap_ioctl(struct skua_file *file, struct drm_skua_vm_unmap *args)
{
	u64 va_end = skua_mmu_va_end(file->sdev->chip->mmu);
	struct skua_mapping *mapping;

	if (args->flags || args->pad)
		return skua_refuse_flags(file->sdev);
	if (args->va - SKUA_KERNEL_VA < SKUA_KERNEL_VA_SIZE)
		return skua_refuse(file->sdev, -EINVAL, "%#llx is the kernel's", args->va);

	mapping = args->va < va_end ? skua_vm_remove(&file->vm, args->va) : NULL;
	if (!mapping)
		return skua_refuse(file->sdev, -ENOENT, "no mapping starts at %#llx", args->va);

	trace_skua_vm_unmap(file->sdev, file->id, args->va, mapping->range.size);
	skua_mapping_free(mapping);
	return 0;
}

void skua_vm_print(struct skua_vm *vm, struct drm_printer *p)
{
	guard(mutex)(&vm->lock);

	if (!vm->pgtable.root)
		return;
	drm_printf(p, "  root %#llx tables %llu\n", skua_pgtable_root(&vm->pgtable),
		   vm->pgtable.table_count);
	for (struct rb_node *node = rb_first(&vm->mappings); node; node = rb_next(node))
		skua_range_print(&to_skua_mapping(node)->range, p);
}
