/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The abi_*.h headers describe what the driver shares with firmware 570.144. No other version has
 * the same layouts. Their source is NVIDIA's open-gpu-kernel-modules at that tag; each structure
 * names its counterpart there, whose sizes and offsets abi_check.c asserts. Members that the driver
 * leaves zero are called "unused".
 */
#ifndef SKUA_GSP_ABI_H
#define SKUA_GSP_ABI_H

#include <asm/byteorder.h>
#include <linux/build_bug.h>
#include <linux/sizes.h>
#include <linux/stddef.h>
#include <linux/types.h>

#ifdef __BIG_ENDIAN
#error "The firmware's structures are little-endian, and are used as they are."
#endif

#define GSP_VERSION "570.144"

/* Independent of the CPU's page size. */
#define GSP_PAGE_SIZE SZ_4K

#endif
