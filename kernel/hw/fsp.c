// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * FSP is the card's root of trust. It boots by itself, and alone can start GSP, which it does when
 * sent a "chain of trust" message. Messages pass through a small memory of FSP's; a queue's head is
 * the offset of a message's first word there, and its tail that of the last.
 */

#include <linux/bitfield.h>
#include <linux/iopoll.h>
#include <linux/pci_ids.h>
#include <linux/slab.h>

#include <drm/drm_print.h>

#include "device.h"
#include "gsp/abi_fsp.h"
#include "hw/fsp.h"
#include "hw/regs_fsp.h"

#define FSP_TIMEOUT_US (10 * USEC_PER_SEC)
#define FSP_POLL_US 200
#define FSP_SCRATCH_COUNT 4

static int fsp_fail(struct skua_device *sdev, int error, const char *problem)
{
	drm_err(&sdev->drm, "FSP %s: status %#x, scratch %#x %#x %#x %#x\n", problem,
		skua_read(sdev, sdev->chip->fsp->boot_status_reg),
		skua_read(sdev, SKUA_FSP_SCRATCH(0)), skua_read(sdev, SKUA_FSP_SCRATCH(1)),
		skua_read(sdev, SKUA_FSP_SCRATCH(2)), skua_read(sdev, SKUA_FSP_SCRATCH(3)));
	return error;
}

void skua_fsp_dump(struct skua_device *sdev, struct drm_printer *p)
{
	drm_printf(p, "fsp_boot_status: %#010x\n",
		   skua_read(sdev, sdev->chip->fsp->boot_status_reg));
	for (int i = 0; i < FSP_SCRATCH_COUNT; i++)
		drm_printf(p, "fsp_scratch%d: %#010x\n", i, skua_read(sdev, SKUA_FSP_SCRATCH(i)));
}

int skua_fsp_wait_ready(struct skua_device *sdev)
{
	if (skua_poll(sdev, sdev->chip->fsp->boot_status_reg, U32_MAX, SKUA_FSP_BOOT_DONE,
		      FSP_TIMEOUT_US))
		return fsp_fail(sdev, -ETIMEDOUT, "did not boot");
	return 0;
}

static u32 fsp_message_word(u32 type)
{
	return FIELD_PREP(FSP_MESSAGE_TYPE, type) |
	       FIELD_PREP(FSP_MESSAGE_VENDOR, PCI_VENDOR_ID_NVIDIA) |
	       FIELD_PREP(FSP_MESSAGE_CLASS, FSP_CLASS_VENDOR_PCI);
}

static bool fsp_queue_empty(struct skua_device *sdev, u32 head_reg, u32 tail_reg)
{
	return skua_read(sdev, head_reg) == skua_read(sdev, tail_reg);
}

static int fsp_send(struct skua_device *sdev, u32 type, const void *payload, size_t size)
{
	const u32 header[] = { FSP_TRANSPORT_ONE_PACKET, fsp_message_word(type) };
	bool empty;

	if (read_poll_timeout(fsp_queue_empty, empty, empty, FSP_POLL_US, FSP_TIMEOUT_US, false,
			      sdev, SKUA_FSP_COMMAND_HEAD, SKUA_FSP_COMMAND_TAIL))
		return fsp_fail(sdev, -ETIMEDOUT, "is busy with an earlier message");

	skua_write(sdev, SKUA_FSP_MEMORY_CONTROL, SKUA_FSP_MEMORY_WRITE_ADVANCES);
	iowrite32_rep(sdev->regs + SKUA_FSP_MEMORY_DATA, header, ARRAY_SIZE(header));
	iowrite32_rep(sdev->regs + SKUA_FSP_MEMORY_DATA, payload, size / sizeof(u32));

	/* Writing the head wakes FSP, so it comes last. */
	skua_write(sdev, SKUA_FSP_COMMAND_TAIL, sizeof(header) + size - sizeof(u32));
	skua_write(sdev, SKUA_FSP_COMMAND_HEAD, 0);
	return 0;
}

static int fsp_receive(struct skua_device *sdev, struct fsp_reply *reply)
{
	u32 head, tail;
	bool empty;

	if (read_poll_timeout(fsp_queue_empty, empty, !empty, FSP_POLL_US, FSP_TIMEOUT_US, false,
			      sdev, SKUA_FSP_REPLY_HEAD, SKUA_FSP_REPLY_TAIL))
		return fsp_fail(sdev, -ETIMEDOUT, "did not answer");

	head = skua_read(sdev, SKUA_FSP_REPLY_HEAD);
	tail = skua_read(sdev, SKUA_FSP_REPLY_TAIL);
	if (tail < head || tail - head + sizeof(u32) < sizeof(*reply))
		return fsp_fail(sdev, -EPROTO, "sent too short a reply");

	skua_write(sdev, SKUA_FSP_MEMORY_CONTROL, SKUA_FSP_MEMORY_READ_ADVANCES);
	ioread32_rep(sdev->regs + SKUA_FSP_MEMORY_DATA, reply, sizeof(*reply) / sizeof(u32));

	skua_write(sdev, SKUA_FSP_REPLY_TAIL, head);
	skua_write(sdev, SKUA_FSP_REPLY_HEAD, head);
	return 0;
}

static int fsp_call(struct skua_device *sdev, u32 type, const void *payload, size_t size)
{
	struct fsp_reply reply = {};
	int ret;

	ret = fsp_send(sdev, type, payload, size);
	if (!ret)
		ret = fsp_receive(sdev, &reply);
	if (ret)
		return ret;

	if ((reply.transport & FSP_TRANSPORT_ONE_PACKET) != FSP_TRANSPORT_ONE_PACKET ||
	    reply.message != fsp_message_word(FSP_TYPE_REPLY) || reply.answered_type != type) {
		drm_err(&sdev->drm, "FSP's reply makes no sense: %*ph\n", (int)sizeof(reply),
			&reply);
		return -EPROTO;
	}
	if (reply.error) {
		drm_err(&sdev->drm, "FSP answered with error %#x\n", reply.error);
		return fsp_fail(sdev, -EIO, "refused the firmware");
	}
	return 0;
}

/* Fills in @chain, which is zeroed. */
void skua_fsp_describe(struct skua_device *sdev, struct fsp_chain_of_trust *chain,
		       const struct skua_firmware *fw, dma_addr_t fmc_dma_addr,
		       dma_addr_t boot_params_dma_addr)
{
	const struct skua_fsp_config *config = sdev->chip->fsp;
	const struct skua_blob *parts = fw->boot_parts;

	chain->version = config->chain_of_trust_version;
	chain->size = sizeof(*chain);
	chain->fmc_dma_addr = fmc_dma_addr;
	chain->frts_offset_from_end = config->frts_offset_from_end;
	chain->frts_size = GSP_FRTS_SIZE;
	memcpy(chain->hash, parts[SKUA_FMC_HASH].data, sizeof(chain->hash));
	memcpy(chain->public_key, parts[SKUA_FMC_PUBLIC_KEY].data, config->key_size);
	memcpy(chain->signature, parts[SKUA_FMC_SIGNATURE].data, config->signature_size);
	chain->boot_params_dma_addr = boot_params_dma_addr;
}

int skua_fsp_start_gsp(struct skua_device *sdev, const struct fsp_chain_of_trust *chain)
{
	return fsp_call(sdev, FSP_TYPE_CHAIN_OF_TRUST, chain, sizeof(*chain));
}
