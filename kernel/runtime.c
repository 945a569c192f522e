// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/moduleparam.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "device.h"
#include "fifo/channel.h"
#include "fifo/context.h"
#include "file.h"
#include "gsp/gsp.h"
#include "mm/bar1.h"
#include "mm/bar2.h"
#include "mm/scrubber.h"
#include "mm/vram.h"
#include "runtime.h"

static bool user_doorbell = true;
module_param(user_doorbell, bool, 0444);
MODULE_PARM_DESC(user_doorbell, "Let userspace map the doorbell and put pointers (default: true)");

/*
 * Each step needs those before it. Its init runs once, and is undone with the DRM device. Its start
 * runs after each boot of the firmware.
 */
static const struct {
	const char *name;
	int (*init)(struct skua_device *sdev);
	int (*start)(struct skua_device *sdev);
	void (*stop)(struct skua_device *sdev);
} skua_steps[] = {
	{ "the list of files", skua_files_init },
	{ "the table of channels", skua_channels_init },
	{ "the VRAM allocator", skua_vram_init, skua_gsp_retire_pages },
	{ "BAR2", skua_bar2_init, skua_bar2_start, skua_bar2_stop },
	{ "BAR1", skua_bar1_init, skua_bar1_start, skua_bar1_stop },
	{ "the kernel's copy channel", NULL, skua_scrubber_init, skua_scrubber_fini },
	{ "the golden context", NULL, skua_golden_init, skua_golden_fini },
};

static int skua_runtime_fail(struct skua_device *sdev, size_t step, int ret)
{
	drm_err(&sdev->drm, "cannot set up %s: %pe\n", skua_steps[step].name, ERR_PTR(ret));
	skua_runtime_stop(sdev);
	return ret;
}

int skua_runtime_start(struct skua_device *sdev)
{
	for (size_t i = 0; i < ARRAY_SIZE(skua_steps); i++) {
		int ret = skua_steps[i].start ? skua_steps[i].start(sdev) : 0;

		if (ret)
			return skua_runtime_fail(sdev, i, ret);
		sdev->started_steps++;
	}
	return 0;
}

/* Call it once the firmware runs, and before the DRM device is registered. */
int skua_runtime_init(struct skua_device *sdev)
{
	int ret;

	sdev->user_doorbell = user_doorbell;
	ret = drmm_mutex_init(&sdev->drm, &sdev->tlb_lock);
	if (ret)
		return ret;

	for (size_t i = 0; i < ARRAY_SIZE(skua_steps); i++) {
		ret = skua_steps[i].init ? skua_steps[i].init(sdev) : 0;
		if (ret)
			return skua_runtime_fail(sdev, i, ret);
	}
	return skua_runtime_start(sdev);
}

/* Call it after drm_dev_unplug(), which has ended the ioctls and revoked the CPU's mappings. */
void skua_runtime_unplug(struct skua_device *sdev)
{
	skua_files_stop(sdev);
}

/* Call it while the firmware still runs. Buffers may outlive it. */
void skua_runtime_stop(struct skua_device *sdev)
{
	while (sdev->started_steps) {
		if (skua_steps[--sdev->started_steps].stop)
			skua_steps[sdev->started_steps].stop(sdev);
	}
}
