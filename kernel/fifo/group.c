// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "device.h"
#include "fifo/context.h"
#include "fifo/group.h"
#include "mm/vm.h"

static void skua_group_drop_context(struct skua_group *group)
{
	if (group->context)
		skua_context_destroy(group->context, group->vm);
	group->context = NULL;
}

static int skua_group_open(struct skua_group *group)
{
	struct skua_vm *vm = group->vm;
	int ret;

	ret = skua_vm_attach(vm);
	if (ret)
		return ret;

	if (group->engine == &vm->sdev->info.graphics) {
		struct skua_context *context = skua_context_create(vm, SKUA_CTX_USER);

		if (IS_ERR(context))
			return PTR_ERR(context);
		group->context = context;
	}

	ret = skua_rm_group_create(vm->sdev, &vm->rm, &group->rm, group->engine);
	if (ret)
		skua_group_drop_context(group);
	return ret;
}

static void skua_group_close_if_empty(struct skua_group *group)
{
	if (group->channel_count)
		return;
	skua_rm_group_destroy(group->vm->sdev, &group->rm);
	skua_group_drop_context(group);
	skua_group_clear_fault(group);
}

static int skua_group_start(struct skua_group *group, struct skua_rm_channel *channel)
{
	struct skua_context *context = group->context;
	struct skua_device *sdev = group->vm->sdev;
	int ret = 0;

	if (context && !group->channel_count)
		ret = skua_rm_channel_promote(sdev, channel, context->kind, context->addrs);
	if (!ret && context)
		ret = skua_rm_channel_add_object(sdev, channel, SKUA_RM_OBJECT_COMPUTE);
	if (!ret)
		ret = skua_rm_channel_add_object(sdev, channel, SKUA_RM_OBJECT_COPY);
	return ret ?: skua_rm_channel_start(sdev, channel);
}

/* Creates @channel and starts it. Its ring must be mapped. */
int skua_group_add(struct skua_group *group, struct skua_channel *channel, u64 ring_va,
		   u32 ring_entries)
{
	int ret;

	if (!group->channel_count) {
		ret = skua_group_open(group);
		if (ret)
			return ret;
	}

	ret = skua_channel_init(channel, group->vm, group, ring_va, ring_entries);
	if (ret)
		goto err_close;
	ret = skua_group_start(group, &channel->rm);
	if (ret)
		goto err_fini;

	group->channel_count++;
	return 0;

err_fini:
	skua_channel_fini(channel);
err_close:
	skua_group_close_if_empty(group);
	return ret;
}

/* Stops @channel, abandons its work and frees it. */
void skua_group_remove(struct skua_channel *channel)
{
	struct skua_group *group = channel->group;

	skua_channel_fini(channel);
	group->channel_count--;
	skua_group_close_if_empty(group);
}
