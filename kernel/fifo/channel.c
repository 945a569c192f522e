// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/cred.h>
#include <linux/moduleparam.h>

#include <drm/drm_managed.h>

#include "device.h"
#include "fifo/channel.h"
#include "hw/methods.h"
#include "hw/regs.h"
#include "mm/bar2.h"
#include "mm/bo.h"
#include "mm/dma.h"
#include "mm/vm.h"
#include "mm/vram.h"
#include "refuse.h"
#include "trace.h"

static unsigned int channels_per_user = (SKUA_CHANNEL_ID_MAX + 1) / 2;
module_param(channels_per_user, uint, 0644);
MODULE_PARM_DESC(channels_per_user, "The most channel ids of a card for one user (default: 1024)");

/** struct skua_channels - All channels of the card. */
struct skua_channels {
	/** @lock: protects the other members, and the faults of all groups */
	spinlock_t lock;
	/** @fault_count: groups killed so far */
	u64 fault_count;
	/** @by_id: NULL where an id is free */
	struct skua_channel *by_id[SKUA_CHANNEL_ID_MAX + 1];
};

int skua_channels_init(struct skua_device *sdev)
{
	struct skua_channels *channels = drmm_kzalloc(&sdev->drm, sizeof(*channels), GFP_KERNEL);

	if (!channels)
		return -ENOMEM;
	spin_lock_init(&channels->lock);
	/* Pairs with skua_channel_killed(), which the firmware can trigger at any time. */
	smp_store_release(&sdev->channels, channels);
	return 0;
}

/*
 * Finds a free id in a block of the channel's address space, or else in an unused block if its user
 * has fewer than @max_blocks. The firmware assumes that a block of ids shares one USERD page, so a
 * block has one owner.
 */
static int skua_channels_free_id(struct skua_channels *channels, const struct skua_channel *channel,
				 u32 max_blocks)
{
	u32 user_blocks = 0, unused_id = 0;

	lockdep_assert_held(&channels->lock);

	for (u32 first = 0; first < SKUA_CHANNEL_ID_MAX; first += SKUA_USERDS_PER_PAGE) {
		const struct skua_channel *found = NULL;
		u32 free_id = 0;

		for (u32 id = first; id < first + SKUA_USERDS_PER_PAGE; id++) {
			if (channels->by_id[id])
				found = channels->by_id[id];
			else if (!free_id && id >= SKUA_CHANNEL_ID_MIN)
				free_id = id;
		}
		if (found && free_id && found->vm == channel->vm)
			return free_id;
		if (!found)
			unused_id = unused_id ?: free_id;
		else
			user_blocks += uid_eq(found->user, channel->user);
	}
	if (user_blocks >= max_blocks)
		return -EDQUOT;
	return unused_id ?: -ENOSPC;
}

static int skua_channel_take_id(struct skua_channel *channel, u32 max_blocks)
{
	struct skua_channels *channels = channel->vm->sdev->channels;
	int id;

	spin_lock(&channels->lock);
	id = skua_channels_free_id(channels, channel, max_blocks);
	if (id > 0) {
		channel->id = id;
		channels->by_id[id] = channel;
	}
	spin_unlock(&channels->lock);

	return min(id, 0);
}

static int skua_channel_claim_id(struct skua_channel *channel)
{
	u32 max_blocks = DIV_ROUND_UP_ULL(READ_ONCE(channels_per_user), SKUA_USERDS_PER_PAGE);
	struct skua_device *sdev = channel->vm->sdev;
	int ret;

	ret = skua_channel_take_id(channel, max_blocks);
	if (ret == -EDQUOT && (channel->vm->kind != SKUA_VM_USER || capable(CAP_SYS_RESOURCE)))
		ret = skua_channel_take_id(channel, U32_MAX);
	if (ret == -EDQUOT)
		return skua_refuse(sdev, -ENOSPC, "the user has reached channels_per_user");
	return ret ? skua_refuse(sdev, ret, "the card has no channel left") : 0;
}

static u32 skua_channel_userd_offset(const struct skua_channel *channel)
{
	return channel->id % SKUA_USERDS_PER_PAGE * SKUA_USERD_SIZE;
}

/* Where the put pointer is within the page of USERD. */
u32 skua_channel_put_offset(const struct skua_channel *channel)
{
	return skua_channel_userd_offset(channel) + SKUA_USERD_PUT;
}

static int skua_channel_alloc_memory(struct skua_channel *channel)
{
	struct skua_device *sdev = channel->vm->sdev;
	struct skua_bo *userd;

	userd = skua_bo_create_userd(sdev,
				     channel->vm->kind == SKUA_VM_USER && sdev->user_doorbell);
	if (IS_ERR(userd))
		return PTR_ERR(userd);
	channel->userd = userd;

	return skua_vram_alloc(sdev, &channel->instance, SKUA_INSTANCE_SIZE, SKUA_INSTANCE_SIZE,
			       true);
}

/* Creates it in the firmware, stopped and with no objects. Its vm and group must exist there. */
int skua_channel_register(struct skua_channel *channel, struct skua_dma *method_buffer)
{
	struct skua_device *sdev = channel->vm->sdev;
	struct skua_group *group = channel->group;
	const struct skua_rm_channel_args args = {
		.group = group ? &group->rm : NULL,
		.engine = group ? group->engine : &sdev->info.graphics,
		.id = channel->id,
		/* The firmware trusts this. No credential of a user, not even root's, sets it. */
		.privileged = channel->vm->kind != SKUA_VM_USER,
		.ring_va = channel->ring_va,
		.ring_entries = channel->ring_entries,
		.instance_vram_addr = skua_backing_addr(&channel->instance),
		.userd_vram_addr = skua_backing_addr(&channel->userd->vram) +
				   skua_channel_userd_offset(channel),
		.method_buffer_dma_addr = skua_backing_addr(&method_buffer->backing),
	};
	int ret = skua_rm_channel_create(sdev, &channel->vm->rm, &channel->rm, &args);

	channel->registered = !ret;
	return ret;
}

/* Gives @channel an id and memory. It does not call the firmware. */
int skua_channel_init(struct skua_channel *channel, struct skua_vm *vm, struct skua_group *group,
		      u64 ring_va, u32 ring_entries)
{
	int ret;

	*channel = (struct skua_channel){
		.vm = vm,
		.group = group,
		.user = vm->kind == SKUA_VM_USER ? current_uid() : INVALID_UID,
		.ring_va = ring_va,
		.ring_entries = ring_entries,
	};
	ret = skua_channel_claim_id(channel);
	if (ret)
		return ret;

	ret = skua_channel_alloc_memory(channel);
	if (ret)
		skua_channel_fini(channel);
	return ret;
}

void skua_channel_fini(struct skua_channel *channel)
{
	struct skua_device *sdev = channel->vm->sdev;

	if (channel->registered)
		skua_rm_channel_destroy(sdev, &channel->rm);

	spin_lock(&sdev->channels->lock);
	sdev->channels->by_id[channel->id] = NULL;
	spin_unlock(&sdev->channels->lock);

	skua_vram_free(sdev, &channel->instance);
	if (channel->userd)
		skua_bo_put(channel->userd);
}

int skua_channel_submit(struct skua_channel *channel, u32 put)
{
	u64 page_vram_addr = skua_backing_addr(&channel->userd->vram);
	struct skua_device *sdev = channel->vm->sdev;

	/* Anyone can ring the doorbell, so the commands must be there before the put pointer is. */
	wmb();
	skua_bar2_write32(sdev, page_vram_addr + skua_channel_put_offset(channel), put);
	/* Without a read of VRAM, the doorbell can overtake the put pointer. */
	skua_bar2_flush(sdev);
	if (skua_device_wedged(sdev))
		return -EIO;
	skua_write(sdev, SKUA_DOORBELL, channel->rm.token);
	return 0;
}

static void skua_channel_fail(struct skua_channel *channel, const struct skua_rm_fault *fault)
{
	struct skua_device *sdev = channel->vm->sdev;
	struct skua_group *group = channel->group;

	lockdep_assert_held(&sdev->channels->lock);

	if (channel->vm->kind != SKUA_VM_USER) {
		skua_device_wedge(sdev, "the kernel's channel was killed with Xid %u", fault->xid);
		return;
	}

	/* The first report has the cause; later ones are for the group's other channels. */
	if (group->fault_order)
		return;
	group->fault = *fault;
	WRITE_ONCE(group->fault_order, ++sdev->channels->fault_count);
	trace_skua_queue_fault(sdev, group->client_id, channel->id, fault->xid,
			       fault->has_va ? fault->va : 0);
}

void skua_channel_killed(struct skua_device *sdev, const struct skua_rm_fault *fault)
{
	/* Pairs with skua_channels_init(). */
	struct skua_channels *channels = smp_load_acquire(&sdev->channels);

	if (!channels || fault->channel_id > SKUA_CHANNEL_ID_MAX)
		return;

	spin_lock(&channels->lock);
	if (channels->by_id[fault->channel_id])
		skua_channel_fail(channels->by_id[fault->channel_id], fault);
	spin_unlock(&channels->lock);
}

/* Returns whether @group was killed, and if so fills in @fault. */
bool skua_group_read_fault(struct skua_group *group, struct skua_rm_fault *fault)
{
	struct skua_channels *channels = group->vm->sdev->channels;
	bool faulted;

	spin_lock(&channels->lock);
	faulted = group->fault_order;
	if (faulted)
		*fault = group->fault;
	spin_unlock(&channels->lock);

	return faulted;
}

void skua_group_clear_fault(struct skua_group *group)
{
	struct skua_channels *channels = group->vm->sdev->channels;

	spin_lock(&channels->lock);
	WRITE_ONCE(group->fault_order, 0);
	spin_unlock(&channels->lock);
}

static void skua_channel_print(const struct skua_channel *channel, struct drm_printer *p)
{
	const struct skua_group *group = channel->group;

	drm_printf(p, "channel %u client %llu %s %s runlist %u ring %#llx entries %u", channel->id,
		   group->client_id, channel->vm->kind == SKUA_VM_USER ? "user" : "kernel",
		   group->engine == &channel->vm->sdev->info.graphics ? "compute" : "copy",
		   group->engine->runlist, channel->ring_va, channel->ring_entries);
	drm_printf(p, " flags %#x internal %#x", channel->rm.flags, channel->rm.internal_flags);
	if (group->fault_order)
		drm_printf(p, " faulted xid %u", group->fault.xid);
	drm_puts(p, "\n");
}

/* The golden channel, which has no group, is gone before debugfs can be read. */
void skua_channels_print(struct skua_device *sdev, struct drm_printer *p)
{
	struct skua_channels *channels = sdev->channels;

	spin_lock(&channels->lock);
	for (u32 id = SKUA_CHANNEL_ID_MIN; id <= SKUA_CHANNEL_ID_MAX; id++) {
		if (channels->by_id[id])
			skua_channel_print(channels->by_id[id], p);
	}
	spin_unlock(&channels->lock);
}
