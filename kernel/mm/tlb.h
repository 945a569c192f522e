/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_MM_TLB_H
#define SKUA_MM_TLB_H

#include <linux/types.h>

struct skua_device;

/* What an address space is for, which decides what TLBs hold its entries. */
enum skua_space { SKUA_SPACE_CHANNELS, SKUA_SPACE_BAR1, SKUA_SPACE_BAR2 };

int skua_tlb_invalidate(struct skua_device *sdev, u64 root_vram_addr, enum skua_space space,
			bool revoking);

#endif
