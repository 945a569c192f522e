/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_MM_MMAP_H
#define SKUA_MM_MMAP_H

#include <linux/mm.h>
#include <linux/sizes.h>

struct drm_gem_object;

/* Below the offsets that GEM hands out. */
#define SKUA_DOORBELL_MMAP_OFFSET SZ_1G

extern const struct vm_operations_struct skua_bo_vm_ops;

int skua_bo_mmap(struct drm_gem_object *gem, struct vm_area_struct *vma);
int skua_mmap(struct file *filp, struct vm_area_struct *vma);

#endif
