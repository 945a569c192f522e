/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Starting and stopping the channels of a group. */
#ifndef SKUA_FIFO_GROUP_H
#define SKUA_FIFO_GROUP_H

#include "fifo/channel.h"

int skua_group_prepare(struct skua_group *group, struct skua_channel *channel, u64 ring_va,
		       u32 ring_entries);
int skua_group_start(struct skua_channel *channel);
int skua_group_add(struct skua_group *group, struct skua_channel *channel, u64 ring_va,
		   u32 ring_entries);
void skua_group_remove(struct skua_channel *channel);

#endif
