/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the firmware reports about the card, in the driver's own terms. */
#ifndef SKUA_GSP_INFO_H
#define SKUA_GSP_INFO_H

#include <linux/bits.h>
#include <linux/types.h>

#define SKUA_MAX_VRAM_REGIONS 16
#define SKUA_MAX_COPY_ENGINES 10
#define SKUA_MAX_VIRTUAL_GPCS 32

/** struct skua_vram_region - VRAM that is the driver's to allocate; aligned to 4 KiB. */
struct skua_vram_region {
	/** @vram_addr: its start */
	u64 vram_addr;
	/** @size: in bytes */
	u64 size;
};

/** struct skua_engine - Something that channels can be bound to. */
struct skua_engine {
	/** @type: the firmware's number for it */
	u32 type;
	/** @runlist: the run list that feeds it */
	u32 runlist;
};

/* The buffers of a graphics context. */
enum skua_ctx_buffer_id {
	SKUA_CTX_MAIN,
	SKUA_CTX_PATCH,
	SKUA_CTX_BUNDLE,
	SKUA_CTX_PAGE_POOL,
	SKUA_CTX_ATTRIBUTE,
	SKUA_CTX_RTV,
	SKUA_CTX_FECS_EVENTS,
	SKUA_CTX_ACCESS_MAP,
	SKUA_CTX_UNRESTRICTED_ACCESS_MAP,
	SKUA_CTX_BUFFER_COUNT
};

enum skua_ctx_kind { SKUA_CTX_GOLDEN, SKUA_CTX_USER, SKUA_CTX_KIND_COUNT };

/* The context has its own: contiguous, zeroed VRAM. Otherwise it uses the golden context's. */
#define SKUA_CTX_ALLOCATE BIT(0)
/* The context maps it, privileged. */
#define SKUA_CTX_MAP BIT(1)
#define SKUA_CTX_READ_ONLY BIT(2)

/** struct skua_ctx_buffer_info - How to provide one buffer of a context. */
struct skua_ctx_buffer_info {
	/** @size: in bytes, a multiple of 4 KiB */
	u64 size;
	/** @vram_align: of its place in VRAM; a power of two, at least 4 KiB */
	u64 vram_align;
	/** @va_align: of its GPU address; likewise */
	u64 va_align;
	/** @use: SKUA_CTX_* flags, by &enum skua_ctx_kind; zero if that kind does not use it */
	u32 use[SKUA_CTX_KIND_COUNT];
};

/** struct skua_gpu_info - The card, as the firmware describes it. */
struct skua_gpu_info {
	/** @name: the product's name, ended by a zero byte */
	char name[64];
	/** @vram_size: all of VRAM, the firmware's part included, in bytes */
	u64 vram_size;
	/** @regions: the VRAM that the driver may use, in rising order */
	struct skua_vram_region regions[SKUA_MAX_VRAM_REGIONS];
	/** @region_count: at least one */
	u32 region_count;
	/** @bar1_root: the VRAM address of the firmware's root directory for BAR1 */
	u64 bar1_root;
	/** @bar2_root: likewise for BAR2 */
	u64 bar2_root;
	/** @gpc_count: GPCs in use */
	u32 gpc_count;
	/** @tpc_count: TPCs in use */
	u32 tpc_count;
	/** @virtual_gpc_sms: the SMs of each group within which a cluster runs */
	u8 virtual_gpc_sms[SKUA_MAX_VIRTUAL_GPCS];
	/** @l2_size: in bytes */
	u64 l2_size;
	/** @method_buffer_size: of a group's fault method buffer, in bytes */
	u32 method_buffer_size;
	/** @graphics: the engine that runs kernels */
	struct skua_engine graphics;
	/** @copy_engines: those that work, and do not share the graphics run list */
	struct skua_engine copy_engines[SKUA_MAX_COPY_ENGINES];
	/** @copy_engine_count: at least one */
	u32 copy_engine_count;
	/** @ctx_buffers: by &enum skua_ctx_buffer_id */
	struct skua_ctx_buffer_info ctx_buffers[SKUA_CTX_BUFFER_COUNT];
};

#endif
