/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_FIFO_CHANNEL_H
#define SKUA_FIFO_CHANNEL_H

#include <linux/uidgid.h>

#include "gsp/rm.h"
#include "mm/memory.h"

struct drm_printer;
struct skua_bo;
struct skua_context;
struct skua_dma;
struct skua_vm;

/**
 * struct skua_group - Channels that are scheduled, and killed, together.
 *
 * Its firmware object exists only while it has channels, so a channel created after a fault gets a
 * new one. Its owner serialises the creation and destruction of channels.
 */
struct skua_group {
	/** @vm: the address space of all its channels */
	struct skua_vm *vm;
	/** @engine: what they run on */
	const struct skua_engine *engine;
	/** @client_id: the file's, as in fdinfo; zero for the kernel */
	u64 client_id;
	/** @channel_count: how many it has */
	u32 channel_count;
	/** @context: what they share on the graphics engine; otherwise NULL */
	struct skua_context *context;
	/** @method_buffer: where a copy engine saves the methods of any of them when it faults */
	struct skua_dma *method_buffer;
	/** @registered: the firmware has it */
	bool registered;
	/** @rm: the firmware's side */
	struct skua_rm_group rm;
	/** @fault_order: zero, or its fault's sequence number; written under skua_channels.lock */
	u64 fault_order;
	/** @fault: why it was killed; protected by skua_channels.lock */
	struct skua_rm_fault fault;
};

/** struct skua_channel - A ring that the GPU fetches commands from. */
struct skua_channel {
	/** @vm: its address space */
	struct skua_vm *vm;
	/** @group: NULL for the golden channel */
	struct skua_group *group;
	/** @id: unique on the card */
	u32 id;
	/** @user: whose share it counts against; invalid for the kernel's */
	kuid_t user;
	/** @ring_va: the GPU address of the ring */
	u64 ring_va;
	/** @ring_entries: its size */
	u32 ring_entries;
	/** @instance: the instance block */
	struct skua_backing instance;
	/** @userd: a page that holds its control block, and nothing else */
	struct skua_bo *userd;
	/** @registered: the firmware has it */
	bool registered;
	/** @rm: the firmware's side */
	struct skua_rm_channel rm;
};

int skua_channels_init(struct skua_device *sdev);
void skua_channels_print(struct skua_device *sdev, struct drm_printer *p);

int skua_channel_init(struct skua_channel *channel, struct skua_vm *vm, struct skua_group *group,
		      u64 ring_va, u32 ring_entries);
int skua_channel_register(struct skua_channel *channel, struct skua_dma *method_buffer);
void skua_channel_fini(struct skua_channel *channel);
u32 skua_channel_put_offset(const struct skua_channel *channel);
int skua_channel_submit(struct skua_channel *channel, u32 put);

bool skua_group_read_fault(struct skua_group *group, struct skua_rm_fault *fault);
void skua_group_clear_fault(struct skua_group *group);

static inline bool skua_group_faulted(const struct skua_group *group)
{
	return READ_ONCE(group->fault_order);
}

#endif
