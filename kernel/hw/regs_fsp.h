/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The registers of chips that boot through FSP. See regs.h for the source. */
#ifndef SKUA_HW_REGS_FSP_H
#define SKUA_HW_REGS_FSP_H

#include <linux/bits.h>

/* hopper/gh100/dev_therm_addendum.h: the value of skua_fsp_config.boot_status_reg */
#define SKUA_FSP_BOOT_DONE			0xff

/* hopper/gh100/dev_gc6_island.h and its addendum */
#define SKUA_SECURITY_MODE			0x1182cc
#define   SKUA_SECURITY_MODE_CONFIDENTIAL	BIT(0)
#define   SKUA_SECURITY_MODE_MULTI_GPU		GENMASK(6, 5)
#define     SKUA_MULTI_GPU_PROTECTED_PCIE	1

/* hopper/gh100/dev_fsp_pri.h */
#define SKUA_FSP_SCRATCH(i)			(0x8f0320 + 4 * (i))
#define SKUA_FSP_MEMORY_CONTROL			0x8f2ac0
#define   SKUA_FSP_MEMORY_WRITE_ADVANCES	BIT(24)
#define   SKUA_FSP_MEMORY_READ_ADVANCES		BIT(25)
#define SKUA_FSP_MEMORY_DATA			0x8f2ac4
#define SKUA_FSP_COMMAND_HEAD			0x8f2c00
#define SKUA_FSP_COMMAND_TAIL			0x8f2c04
#define SKUA_FSP_REPLY_HEAD			0x8f2c80
#define SKUA_FSP_REPLY_TAIL			0x8f2c84

#endif
