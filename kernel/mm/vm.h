/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_MM_VM_H
#define SKUA_MM_VM_H

#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/sizes.h>

#include "gsp/rm.h"
#include "mm/pgtable.h"

struct drm_printer;
struct drm_skua_vm_map;
struct drm_skua_vm_unmap;
struct skua_file;

/* Users cannot map here. It begins with the firmware's own range, and the kernel has the rest. */
#define SKUA_KERNEL_VA SKUA_RM_RESERVED_VA
#define SKUA_KERNEL_VA_SIZE SZ_4G
#define SKUA_KERNEL_VA_FREE (SKUA_RM_RESERVED_VA + SKUA_RM_RESERVED_VA_SIZE)

enum skua_vm_kind { SKUA_VM_USER, SKUA_VM_KERNEL, SKUA_VM_GOLDEN };

/**
 * struct skua_vm - An address space for channels.
 *
 * The first mapping creates its tables, and the first channel registers it with the firmware.
 */
struct skua_vm {
	/** @sdev: the device */
	struct skua_device *sdev;
	/** @kind: who owns it */
	enum skua_vm_kind kind;
	/** @lock: protects @pgtable and @mappings */
	struct mutex lock;
	/** @pgtable: the tables */
	struct skua_pgtable pgtable;
	/** @mappings: the user's, by address; the kernel's own are not listed */
	struct rb_root mappings;
	/** @attached: @rm exists; protected like the channels, by skua_file.queue_lock */
	bool attached;
	/** @rm: the firmware's side */
	struct skua_rm_vm rm;
};

void skua_vm_init(struct skua_vm *vm, struct skua_device *sdev, enum skua_vm_kind kind);
void skua_vm_fini(struct skua_vm *vm);
int skua_vm_attach(struct skua_vm *vm);

int skua_vm_map_kernel(struct skua_vm *vm, const struct skua_range *range);
void skua_vm_unmap_kernel(struct skua_vm *vm, const struct skua_range *range);
bool skua_vm_is_mapped(struct skua_vm *vm, u64 va, u64 size);
void skua_vm_print(struct skua_vm *vm, struct drm_printer *p);

int skua_vm_map_ioctl(struct skua_file *file, struct drm_skua_vm_map *args);
int skua_vm_unmap_ioctl(struct skua_file *file, struct drm_skua_vm_unmap *args);

#endif
