// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/slab.h>

#include <drm/drm_print.h>

#include "device.h"
#include "fifo/channel.h"
#include "fifo/context.h"
#include "mm/dma.h"
#include "mm/vm.h"
#include "mm/vram.h"

/* The golden channel never runs, but the firmware requires a ring size. */
#define SKUA_GOLDEN_RING_ENTRIES 512

/* Sets up one buffer. If it needs a mapping, that starts at or after *@va, which advances. */
static int skua_context_add(struct skua_context *context, struct skua_vm *vm,
			    enum skua_ctx_buffer_id id, u64 *va)
{
	struct skua_device *sdev = vm->sdev;
	const struct skua_ctx_buffer_info *info = &sdev->info.ctx_buffers[id];
	struct skua_range range = { .protection = SKUA_PROT_PRIVILEGED };
	u32 use = info->use[context->kind];
	int ret;

	if (!use)
		return 0;
	if (use & SKUA_CTX_ALLOCATE) {
		ret = skua_vram_alloc(sdev, &context->own[id], ALIGN(info->size, info->vram_align),
				      info->vram_align, true);
		if (ret)
			return ret;
		range.backing = &context->own[id];
	} else {
		range.backing = &sdev->golden->own[id];
	}
	context->addrs[id].vram_addr = skua_backing_addr(range.backing);
	if (!(use & SKUA_CTX_MAP))
		return 0;

	range.va = ALIGN(*va, max(info->va_align, info->vram_align));
	range.size = range.backing->size;
	if (use & SKUA_CTX_READ_ONLY)
		range.protection |= SKUA_PROT_READ_ONLY;
	*va = range.va + range.size;
	if (*va > SKUA_KERNEL_VA + SKUA_KERNEL_VA_SIZE) {
		drm_err(&sdev->drm, "the context's buffers do not fit the kernel's addresses\n");
		return -E2BIG;
	}

	ret = skua_vm_map_kernel(vm, &range);
	if (ret)
		return ret;
	context->mapped[id] = range;
	context->addrs[id].va = range.va;
	return 0;
}

static void skua_context_free(struct skua_device *sdev, struct skua_context *context)
{
	for (int id = 0; id < SKUA_CTX_BUFFER_COUNT; id++)
		skua_vram_free(sdev, &context->own[id]);
	kfree(context);
}

/* An address space has at most one context. */
struct skua_context *skua_context_create(struct skua_vm *vm, enum skua_ctx_kind kind)
{
	struct skua_context *context = kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);
	u64 va = SKUA_KERNEL_VA_FREE;

	if (!context)
		return ERR_PTR(-ENOMEM);
	context->kind = kind;

	for (int id = 0; id < SKUA_CTX_BUFFER_COUNT; id++) {
		int ret = skua_context_add(context, vm, id, &va);

		if (ret) {
			skua_context_destroy(context, vm);
			return ERR_PTR(ret);
		}
	}
	return context;
}

/* The channels that used it must be gone. */
void skua_context_destroy(struct skua_context *context, struct skua_vm *vm)
{
	for (int id = 0; id < SKUA_CTX_BUFFER_COUNT; id++) {
		if (context->mapped[id].size)
			skua_vm_unmap_kernel(vm, &context->mapped[id]);
	}
	skua_context_free(vm->sdev, context);
}

void skua_context_print(const struct skua_context *context, struct drm_printer *p)
{
	for (int id = 0; id < SKUA_CTX_BUFFER_COUNT; id++) {
		if (context->mapped[id].size)
			skua_range_print(&context->mapped[id], p);
	}
}

/* The first graphics object makes the firmware save the image that later contexts start from. */
static int skua_golden_run_channel(struct skua_vm *vm, struct skua_context *context,
				   struct skua_dma *method_buffer)
{
	struct skua_device *sdev = vm->sdev;
	struct skua_channel channel;
	int ret;

	ret = skua_channel_init(&channel, vm, NULL, 0, SKUA_GOLDEN_RING_ENTRIES);
	if (ret)
		return ret;

	ret = skua_channel_register(&channel, method_buffer);
	if (!ret)
		ret = skua_rm_channel_promote(sdev, &channel.rm, context->kind, context->addrs,
					      SKUA_PROMOTE_MEMORY | SKUA_PROMOTE_ADDRESSES);
	if (!ret)
		ret = skua_rm_channel_add_object(sdev, &channel.rm, SKUA_RM_OBJECT_GRAPHICS);
	skua_channel_fini(&channel);
	return ret;
}

static int skua_golden_create_image(struct skua_vm *vm, struct skua_context *context)
{
	struct skua_dma *method_buffer;
	int ret;

	method_buffer = skua_dma_alloc_contiguous(vm->sdev, vm->sdev->info.method_buffer_size);
	if (IS_ERR(method_buffer))
		return PTR_ERR(method_buffer);

	ret = skua_vm_attach(vm) ?: skua_golden_run_channel(vm, context, method_buffer);
	skua_dma_free(method_buffer);
	return ret;
}

int skua_golden_init(struct skua_device *sdev)
{
	struct skua_context *context;
	struct skua_vm vm;
	int ret;

	skua_vm_init(&vm, sdev, SKUA_VM_GOLDEN);
	context = skua_context_create(&vm, SKUA_CTX_GOLDEN);
	if (IS_ERR(context)) {
		skua_vm_fini(&vm);
		return PTR_ERR(context);
	}

	ret = skua_golden_create_image(&vm, context);
	skua_vm_fini(&vm);
	if (ret)
		skua_context_free(sdev, context);
	else
		sdev->golden = context;
	return ret;
}

void skua_golden_fini(struct skua_device *sdev)
{
	skua_context_free(sdev, sdev->golden);
	sdev->golden = NULL;
}
