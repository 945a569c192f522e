// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "device.h"
#include "fifo/context.h"
#include "fifo/group.h"
#include "mm/dma.h"
#include "mm/vm.h"

/* The firmware keeps the first channel's method buffer for the group, so both end together. */
static void skua_group_free_if_empty(struct skua_group *group)
{
	if (group->channel_count)
		return;
	if (group->registered)
		skua_rm_group_destroy(group->vm->sdev, &group->rm);
	group->registered = false;
	if (group->context)
		skua_context_destroy(group->context, group->vm);
	group->context = NULL;
	skua_dma_free(group->method_buffer);
	group->method_buffer = NULL;
	skua_group_clear_fault(group);
}

static int skua_group_alloc(struct skua_group *group)
{
	struct skua_device *sdev = group->vm->sdev;
	struct skua_context *context;
	struct skua_dma *dma;

	dma = skua_dma_alloc_contiguous(sdev, sdev->info.method_buffer_size);
	if (IS_ERR(dma))
		return PTR_ERR(dma);
	group->method_buffer = dma;
	if (group->engine != &sdev->info.graphics)
		return 0;

	context = skua_context_create(group->vm, SKUA_CTX_USER);
	if (IS_ERR(context))
		return PTR_ERR(context);
	group->context = context;
	return 0;
}

/* Allocates what @channel needs, without calling the firmware. skua_group_start() must follow. */
int skua_group_prepare(struct skua_group *group, struct skua_channel *channel, u64 ring_va,
		       u32 ring_entries)
{
	int ret = group->channel_count ? 0 : skua_group_alloc(group);

	if (!ret)
		ret = skua_channel_init(channel, group->vm, group, ring_va, ring_entries);
	if (ret)
		skua_group_free_if_empty(group);
	else
		group->channel_count++;
	return ret;
}

static int skua_group_register(struct skua_group *group)
{
	struct skua_vm *vm = group->vm;
	int ret;

	ret = skua_vm_attach(vm);
	if (!ret)
		ret = skua_rm_group_create(vm->sdev, &vm->rm, &group->rm, group->engine);
	group->registered = !ret;
	return ret;
}

static int skua_group_add_compute(struct skua_group *group, struct skua_rm_channel *channel)
{
	struct skua_context *context = group->context;
	struct skua_device *sdev = group->vm->sdev;
	bool first = group->channel_count == 1;
	int ret = 0;

	if (first)
		ret = skua_rm_channel_promote(sdev, channel, context->kind, context->addrs,
					      SKUA_PROMOTE_MEMORY);
	if (!ret)
		ret = skua_rm_channel_add_object(sdev, channel, SKUA_RM_OBJECT_COMPUTE);
	if (!ret && first)
		ret = skua_rm_group_allow_preemption(sdev, &group->rm);
	if (!ret)
		ret = skua_rm_channel_promote(sdev, channel, context->kind, context->addrs,
					      SKUA_PROMOTE_ADDRESSES);
	return ret;
}

/* Has the firmware create and start @channel, whose ring must be mapped. Removes it on failure. */
int skua_group_start(struct skua_channel *channel)
{
	struct skua_group *group = channel->group;
	struct skua_device *sdev = group->vm->sdev;
	int ret = group->registered ? 0 : skua_group_register(group);

	if (!ret)
		ret = skua_channel_register(channel, group->method_buffer);
	if (!ret && group->context)
		ret = skua_group_add_compute(group, &channel->rm);
	if (!ret)
		ret = skua_rm_channel_add_object(sdev, &channel->rm, SKUA_RM_OBJECT_COPY);
	if (!ret)
		ret = skua_rm_channel_start(sdev, &channel->rm);
	if (ret)
		skua_group_remove(channel);
	return ret;
}

int skua_group_add(struct skua_group *group, struct skua_channel *channel, u64 ring_va,
		   u32 ring_entries)
{
	return skua_group_prepare(group, channel, ring_va, ring_entries) ?:
	       skua_group_start(channel);
}

/* Stops @channel, abandons its work and frees it. */
void skua_group_remove(struct skua_channel *channel)
{
	struct skua_group *group = channel->group;

	skua_channel_fini(channel);
	group->channel_count--;
	skua_group_free_if_empty(group);
}
