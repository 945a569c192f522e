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
	gsp->logs[index].data =
		dmam_alloc_coherent(gsp->sdev->drm.dev, GSP_LOG_SIZE, dma_addr, GFP_KERNEL);
	if (!gsp->logs[index].data)
		return -ENOMEM;

	gsp->logs[index].size = GSP_LOG_SIZE;
	gsp->log_dma_addrs[index] = *dma_addr;
	*region_name = log_names[index].region;
	return 0;
}

/* A firmware that boots reads each log's header, and then writes over it. */
void skua_log_reset(struct skua_gsp *gsp)
{
	for (int i = 0; i < SKUA_GSP_LOG_COUNT; i++) {
		struct gsp_log_header *log = memset(gsp->logs[i].data, 0, GSP_LOG_SIZE);

		for (int page = 0; page < ARRAY_SIZE(log->pages); page++)
			log->pages[page] = gsp->log_dma_addrs[i] + page * GSP_PAGE_SIZE;
	}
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

static void dump_diagnostics(struct skua_gsp *gsp, struct drm_printer *p)
{
	u32 count = gsp->diagnostic_count;

	drm_puts(p, "\nlast diagnostic records:\n");
	for (u32 i = count - min_t(u32, count, SKUA_GSP_DIAGNOSTICS); i != count; i++) {
		const struct gsp_diagnostic *record = &gsp->diagnostics[i % SKUA_GSP_DIAGNOSTICS];

		drm_printf(p, "%u: type %u, error %#llx, engine %*pEp: %*pEp\n", i, record->type,
			   record->error, (int)strnlen(record->engine, sizeof(record->engine)),
			   record->engine, (int)strnlen(record->source, sizeof(record->source)),
			   record->source);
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

	skua_crash_print(sdev, p);
	dump_calls(gsp, p);
	dump_diagnostics(gsp, p);
	for (int i = 0; i < SKUA_GSP_LOG_COUNT; i++) {
		drm_printf(p, "\n%s (rows of zeroes left out):\n", log_names[i].file);
		dump_log(&gsp->logs[i], p);
	}
}
