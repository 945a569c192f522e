/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How the kernel writes to VRAM. On a wedged device, writes are dropped. */
#ifndef SKUA_MM_BAR2_H
#define SKUA_MM_BAR2_H

#include <linux/types.h>

struct skua_device;

int skua_bar2_init(struct skua_device *sdev);
int skua_bar2_start(struct skua_device *sdev);
void skua_bar2_stop(struct skua_device *sdev);

void skua_bar2_write(struct skua_device *sdev, u64 vram_addr, const u64 *words, size_t count);
void skua_bar2_write32(struct skua_device *sdev, u64 vram_addr, u32 value);
void skua_bar2_write_firmware(struct skua_device *sdev, u64 vram_addr, u64 word);
void skua_bar2_flush(struct skua_device *sdev);

#endif
