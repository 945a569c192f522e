// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Gives up on a card whose state is unknown, and cuts it off from the host. */

#include <linux/mm.h>
#include <linux/pci.h>

#include <drm/drm_drv.h>
#include <drm/drm_print.h>

#include "coredump.h"
#include "device.h"
#include "wedge.h"

static void wedge_work(struct work_struct *work)
{
	struct skua_device *sdev = container_of(work, struct skua_device, wedge_work);
	int cookie;

	/* Removal revokes the mappings itself. */
	if (!drm_dev_enter(&sdev->drm, &cookie))
		return;

	down_write(&sdev->fault_lock);
	unmap_mapping_range(sdev->drm.anon_inode->i_mapping, 0, 0, true);
	up_write(&sdev->fault_lock);

#ifdef DRM_WEDGE_RECOVERY_REBIND
	if (sdev->drm.registered)
		drm_dev_wedged_event(&sdev->drm, DRM_WEDGE_RECOVERY_REBIND, NULL);
#endif
	drm_dev_exit(cookie);
}

void skua_device_wedge(struct skua_device *sdev, const char *format, ...)
{
	struct pci_dev *pdev = to_pci_dev(sdev->drm.dev);
	struct va_format reason;
	va_list args;
	bool present;

	if (skua_device_wedged(sdev))
		return;

	/*
	 * Before the flag, so that whoever sees the flag knows that the card cannot reach host
	 * memory. The answer to the read arrives after the card's last writes.
	 */
	pci_clear_master(pdev);
	present = pci_device_is_present(pdev);
	if (atomic_xchg(&sdev->wedged, true))
		return;

	va_start(args, format);
	reason.fmt = format;
	reason.va = &args;
	/* A card that left the bus reads as all ones, which resembles many other failures. */
	drm_err(&sdev->drm, "device wedged: %pV; %s\n", &reason,
		present ? "rebind the driver to reset it" : "the card has left the bus");
	skua_coredump_capture(sdev, &reason);
	va_end(args);

	queue_work(system_long_wq, &sdev->wedge_work);
	wake_up_all(&sdev->waiters);
}

/* After skua_device_wedge(): returns once neither users nor the dump touch the card any more. */
void skua_wedge_finish(struct skua_device *sdev)
{
	/* Another thread may have set the flag, and not yet queued the work. */
	queue_work(system_long_wq, &sdev->wedge_work);
	flush_work(&sdev->wedge_work);
	skua_coredump_finish(sdev);
}

static void wedge_disable(void *work)
{
	disable_work_sync(work);
}

int skua_wedge_init(struct skua_device *sdev)
{
	init_rwsem(&sdev->fault_lock);
	INIT_WORK(&sdev->wedge_work, wedge_work);
	return devm_add_action_or_reset(sdev->drm.dev, wedge_disable, &sdev->wedge_work);
}
