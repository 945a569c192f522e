// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The text that a wedged device leaves in /sys/class/devcoredump/. It holds no user's memory. */

#include <linux/devcoredump.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "coredump.h"
#include "device.h"
#include "gsp/gsp.h"
#include "hw/boot.h"
#include "hw/regs.h"

/* Enough for the firmware's logs in hexadecimal, when they are full. */
#define DUMP_MAX_SIZE SZ_1M

/** struct skua_coredump - A device is wedged, and so dumped, at most once. */
struct skua_coredump {
	/** @sdev: the card */
	struct skua_device *sdev;
	/** @work: writes the dump, since whoever wedges the device may hold any lock */
	struct work_struct work;
	/** @reason: set before @work is queued */
	char reason[128];
};

static const struct {
	const char *name;
	u32 reg;
} dumped_registers[] = {
	{ "wpr2_end", SKUA_WPR2_END },
	{ "gsp_mailbox0", SKUA_GSP_MAILBOX0 },
	{ "gsp_mailbox1", SKUA_GSP_MAILBOX1 },
	{ "gsp_hwcfg2", SKUA_GSP_HWCFG2 },
	{ "gsp_cpu_control", SKUA_GSP_CPU_CONTROL },
	{ "gsp_irq_status", SKUA_GSP_IRQ_STATUS },
	{ "irq_top", SKUA_IRQ_TOP },
	{ "tlb_invalidate", SKUA_TLB_INVALIDATE },
};

static void coredump_print(struct skua_coredump *dump, struct drm_printer *p)
{
	struct skua_device *sdev = dump->sdev;

	drm_printf(p, "skua device dump\nreason: %s\n", dump->reason);
	drm_printf(p, "kernel: %s\ndevice: %s %s\n\n", init_utsname()->release,
		   dev_name(sdev->drm.dev), sdev->info.name);

	drm_printf(p, "chip: %#010x\n", skua_read(sdev, SKUA_BOOT_42));
	sdev->chip->boot->dump(sdev, p);
	for (int i = 0; i < ARRAY_SIZE(dumped_registers); i++)
		drm_printf(p, "%s: %#010x\n", dumped_registers[i].name,
			   skua_read(sdev, dumped_registers[i].reg));

	skua_gsp_dump(sdev, p);
}

static void coredump_work(struct work_struct *work)
{
	struct skua_coredump *dump = container_of(work, struct skua_coredump, work);
	struct drm_print_iterator text = { .remain = DUMP_MAX_SIZE };
	struct drm_printer p = drm_coredump_printer(&text);

	text.data = vmalloc(DUMP_MAX_SIZE);
	if (!text.data)
		return;

	coredump_print(dump, &p);
	/* This takes ownership of the buffer, which outlives the module. */
	dev_coredumpv(dump->sdev->drm.dev, text.data, DUMP_MAX_SIZE - text.remain, GFP_KERNEL);
}

int skua_coredump_init(struct skua_device *sdev)
{
	struct skua_coredump *dump = drmm_kzalloc(&sdev->drm, sizeof(*dump), GFP_KERNEL);

	if (!dump)
		return -ENOMEM;

	dump->sdev = sdev;
	INIT_WORK(&dump->work, coredump_work);
	sdev->coredump = dump;
	return 0;
}

void skua_coredump_capture(struct skua_device *sdev, const struct va_format *reason)
{
	struct skua_coredump *dump = sdev->coredump;

	snprintf(dump->reason, sizeof(dump->reason), "%pV", reason);
	queue_work(system_long_wq, &dump->work);
}

/* Waits for a pending dump, and prevents further dumps. */
void skua_coredump_finish(struct skua_device *sdev)
{
	flush_work(&sdev->coredump->work);
	disable_work_sync(&sdev->coredump->work);
}
