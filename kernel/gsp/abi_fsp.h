/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* FSP's messages, and the FMC's boot parameters. See abi.h. */
#ifndef SKUA_GSP_ABI_FSP_H
#define SKUA_GSP_ABI_FSP_H

#include <linux/bits.h>

#include "gsp/abi.h"

/* The two header words of each FSP message; fsp_mctp_format.h, fsp_nvdm_format.h */
#define FSP_TRANSPORT_ONE_PACKET (BIT(31) | BIT(30))
#define FSP_MESSAGE_TYPE GENMASK(31, 24)
#define FSP_MESSAGE_VENDOR GENMASK(23, 8)
#define FSP_MESSAGE_CLASS GENMASK(6, 0)
#define FSP_CLASS_VENDOR_PCI 0x7e
#define FSP_TYPE_CHAIN_OF_TRUST 0x14
#define FSP_TYPE_REPLY 0x15

#define FSP_HASH_SIZE 48
#define FSP_MAX_KEY_SIZE 384
#define FSP_MAX_SIGNATURE_SIZE 384

/* From kern_fsp_gh100.c and kernel_gsp_gh100.c. */
#define GH100_CHAIN_OF_TRUST_VERSION 1
#define GH100_FRTS_OFFSET_FROM_END SZ_2M
#define GH100_OUTER_HEAP_SIZE SZ_2M

/* NVDM_PAYLOAD_COT, in kern_fsp_cot_payload.h */
struct fsp_chain_of_trust {
	u16 version;
	u16 size;
	u64 fmc_dma_addr;
	u8 unused[12];
	u64 frts_offset_from_end;
	u32 frts_size;
	u8 hash[FSP_HASH_SIZE];
	u8 public_key[FSP_MAX_KEY_SIZE];
	u8 signature[FSP_MAX_SIGNATURE_SIZE];
	u64 boot_params_dma_addr;
} __packed;

/* The two header words, then NVDM_PAYLOAD_COMMAND_RESPONSE, in nvdm_payload_cmd_response.h */
struct fsp_reply {
	u32 transport;
	u32 message;
	u32 task;
	u32 answered_type;
	u32 error;
};

#define GSP_TARGET_COHERENT_HOST 1

/* GSP_FMC_BOOT_PARAMS, in gspifpub.h */
struct gsp_boot_params {
	u32 unused0[2];
	u32 wpr_meta_target;
	u32 wpr_meta_size;
	u64 wpr_meta_dma_addr;
	u8 unused1[12];
	u8 boot_rm;
	u8 unused2[3];
	u32 regions_target;
	u32 unused3;
	u64 regions_dma_addr;
	u8 unused4[24];
};

#endif
