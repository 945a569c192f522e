// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/bitfield.h>
#include <linux/moduleparam.h>

#include "device.h"
#include "hw/regs.h"
#include "mm/tlb.h"
#include "trace.h"

/* An unmap waits for the accesses in flight, under any load. NVIDIA's driver allows as long. */
static unsigned int tlb_timeout_ms = 30000;
module_param(tlb_timeout_ms, uint, 0644);
MODULE_PARM_DESC(tlb_timeout_ms, "How long a TLB invalidation may take (default: 30000)");

#define SKUA_TLB_CHECK_MS 100

/* How the root's address is split over its two registers. */
#define SKUA_ROOT_ADDR_LO GENMASK_ULL(39, 12)
#define SKUA_ROOT_ADDR_HI GENMASK_ULL(59, 40)

static int skua_tlb_wait(struct skua_device *sdev)
{
	lockdep_assert_held(&sdev->tlb_lock);

	for (s64 left_ms = READ_ONCE(tlb_timeout_ms); left_ms >= 0; left_ms -= SKUA_TLB_CHECK_MS) {
		if (!skua_poll(sdev, SKUA_TLB_INVALIDATE, SKUA_TLB_INVALIDATE_TRIGGER, 0,
			       SKUA_TLB_CHECK_MS * USEC_PER_MSEC))
			return 0;
		/* A card that has left the bus reads as all ones. */
		if (skua_device_wedged(sdev) || skua_read(sdev, SKUA_TLB_INVALIDATE) == U32_MAX)
			break;
	}
	skua_device_wedge(sdev, "a TLB invalidation timed out");
	return -EIO;
}

/**
 * skua_tlb_invalidate() - Invalidate the GPU's TLB entries for an address space.
 * @sdev: the device
 * @root_vram_addr: the root directory, whose tables have been flushed
 * @space: what the address space is for
 * @revoking: access was taken away, so wait for the accesses in flight too
 *
 * Return: zero, or -EIO if the device is wedged or becomes so.
 */
int skua_tlb_invalidate(struct skua_device *sdev, u64 root_vram_addr, enum skua_space space,
			bool revoking)
{
	u32 command = SKUA_TLB_INVALIDATE_TRIGGER | SKUA_TLB_INVALIDATE_ALL_VA;
	u32 root_lo = FIELD_GET(SKUA_ROOT_ADDR_LO, root_vram_addr);
	bool bar = space != SKUA_SPACE_CHANNELS;

	if (bar)
		command |= SKUA_TLB_INVALIDATE_HUB_ONLY;
	if (revoking && space != SKUA_SPACE_BAR2)
		command |= SKUA_TLB_INVALIDATE_SYS_MEMBAR | SKUA_TLB_INVALIDATE_ACK_GLOBAL;

	guard(mutex)(&sdev->tlb_lock);

	if (skua_device_wedged(sdev) || skua_tlb_wait(sdev))
		return -EIO;

	trace_skua_tlb_invalidate(sdev, root_vram_addr, bar, revoking);
	atomic64_inc(bar ? &sdev->counters.bar_tlb_invalidations :
			   &sdev->counters.tlb_invalidations);
	skua_write(sdev, SKUA_TLB_ROOT_LO, FIELD_PREP(SKUA_TLB_ROOT_LO_ADDR, root_lo));
	skua_write(sdev, SKUA_TLB_ROOT_HI, FIELD_GET(SKUA_ROOT_ADDR_HI, root_vram_addr));
	skua_write(sdev, SKUA_TLB_INVALIDATE, command);
	return skua_tlb_wait(sdev);
}
