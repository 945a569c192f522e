// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/moduleparam.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "device.h"
#include "fifo/channel.h"
#include "fifo/context.h"
#include "file.h"
#include "mm/bar1.h"
#include "mm/bar2.h"
#include "mm/scrubber.h"
#include "mm/vram.h"
#include "runtime.h"

static bool user_doorbell = true;
module_param(user_doorbell, bool, 0444);
MODULE_PARM_DESC(user_doorbell, "Let userspace map the doorbell and put pointers (default: true)");

/* Each step needs those before it. A step without fini is undone with the DRM device. */
static const struct {
	const char *name;
	int (*init)(struct skua_device *sdev);
	void (*fini)(struct skua_device *sdev);
} skua_init_steps[] = {
	{ "the list of files", skua_files_init },
	{ "the table of channels", skua_channels_init },
	{ "the VRAM allocator", skua_vram_init },
	{ "BAR2", skua_bar2_init, skua_bar2_fini },
	{ "BAR1", skua_bar1_init, skua_bar1_fini },
	{ "the kernel's copy channel", skua_scrubber_init, skua_scrubber_fini },
	{ "the golden context", skua_golden_init, skua_golden_fini },
};

static void skua_runtime_undo(struct skua_device *sdev, size_t count)
{
	while (count--) {
		if (skua_init_steps[count].fini)
			skua_init_steps[count].fini(sdev);
	}
}

/* Call it once the firmware runs, and before the DRM device is registered. */
int skua_runtime_init(struct skua_device *sdev)
{
	int ret;

	sdev->user_doorbell = user_doorbell;
	ret = drmm_mutex_init(&sdev->drm, &sdev->tlb_lock);
	if (ret)
		return ret;

	for (size_t i = 0; i < ARRAY_SIZE(skua_init_steps); i++) {
		ret = skua_init_steps[i].init(sdev);
		if (ret) {
			drm_err(&sdev->drm, "cannot set up %s: %pe\n", skua_init_steps[i].name,
				ERR_PTR(ret));
			skua_runtime_undo(sdev, i);
			return ret;
		}
	}
	return 0;
}

/* Call it after drm_dev_unplug(), which has ended the ioctls and revoked the CPU's mappings. */
void skua_runtime_unplug(struct skua_device *sdev)
{
	skua_files_stop(sdev);
}

/* Call it while the firmware still runs. Buffers may outlive it. */
void skua_runtime_fini(struct skua_device *sdev)
{
	skua_runtime_undo(sdev, ARRAY_SIZE(skua_init_steps));
}
