// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The firmware's logs, and its part of a device dump. The logs' records are binary, and NVIDIA does
 * not publish their format strings, so they are shown as they are.
 */

#include <linux/dma-mapping.h>

#include <drm/drm_print.h>

#include "device.h"
#include "gsp/gsp.h"
#include "gsp/private.h"

#define DUMP_ROW_BYTES 32

/* The firmware requires LOGINIT first. */
static const struct {
	const char *region;
	const char *file;
} log_names[SKUA_GSP_LOG_COUNT] = {
	{ "LOGINIT", "gsp_log_init" }, { "LOGINTR", "gsp_log_intr" },	{ "LOGRM", "gsp_log_rm" },
	{ "LOGMNOC", "gsp_log_mnoc" }, { "LOGKRNL", "gsp_log_kernel" },
};

int skua_log_create(struct skua_gsp *gsp, unsigned int index, const char **region_name,
		    dma_addr_t *dma_addr)
{
	struct gsp_log_header *log;

	log = dmam_alloc_coherent(gsp->sdev->drm.dev, GSP_LOG_SIZE, dma_addr, GFP_KERNEL);
	if (!log)
		return -ENOMEM;

	for (int i = 0; i < ARRAY_SIZE(log->pages); i++)
		log->pages[i] = *dma_addr + i * GSP_PAGE_SIZE;

	gsp->logs[index].data = log;
	gsp->logs[index].size = GSP_LOG_SIZE;
	*region_name = log_names[index].region;
	return 0;
}

/* Unregistering the DRM device removes the files, and so comes before the logs are freed. */
void skua_gsp_debugfs_init(struct skua_device *sdev)
{
	for (int i = 0; i < SKUA_GSP_LOG_COUNT; i++)
		debugfs_create_blob(log_names[i].file, 0400, sdev->drm.debugfs_root,
				    &sdev->gsp->logs[i]);
}

static void dump_calls(struct skua_gsp *gsp, struct drm_printer *p)
{
	const struct skua_msgq *msgq = &gsp->msgq;

	drm_printf(p, "\nfirmware: %s\nready: %d\nlockdown: %d\n", GSP_VERSION, gsp->ready,
		   gsp->lockdown);
	drm_printf(p, "command queue: %u sent, write slot %u, read slot %d\n", msgq->sent,
		   msgq->write_slot, msgq->peer_read_slot ? READ_ONCE(*msgq->peer_read_slot) : -1);
	drm_printf(p, "status queue: %u received, write slot %u, read slot %u\n", msgq->received,
		   READ_ONCE(msgq->status->write_slot), msgq->read_slot);

	drm_printf(p, "\nlast calls (status %#x: no reply):\n", GSP_RPC_PENDING);
	for (u32 i = msgq->sent - min_t(u32, msgq->sent, SKUA_GSP_HISTORY); i != msgq->sent; i++) {
		const struct skua_gsp_record *record = &gsp->history[i % SKUA_GSP_HISTORY];

		drm_printf(p, "%u: call %u (%#x), status %#x\n", i, record->function,
			   record->detail, record->status);
	}
}

static void dump_log(const struct debugfs_blob_wrapper *log, struct drm_printer *p)
{
	for (size_t offset = 0; offset < log->size; offset += DUMP_ROW_BYTES) {
		const u8 *row = log->data + offset;

		if (memchr_inv(row, 0, DUMP_ROW_BYTES))
			drm_printf(p, "%04zx: %*phN\n", offset, DUMP_ROW_BYTES, row);
	}
}

void skua_gsp_dump(struct skua_device *sdev, struct drm_printer *p)
{
	struct skua_gsp *gsp = sdev->gsp;

	guard(mutex)(&gsp->lock);

	dump_calls(gsp, p);
	for (int i = 0; i < SKUA_GSP_LOG_COUNT; i++) {
		drm_printf(p, "\n%s (rows of zeroes left out):\n", log_names[i].file);
		dump_log(&gsp->logs[i], p);
	}
}
