// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Decodes the report that the firmware leaves when it crashes, in NVIDIA's CrashCat format: see
 * nv-crashcat.h. One register names a group of scratch registers, which locate a ring of packets.
 */

#include <linux/bitfield.h>

#include <drm/drm_print.h>

#include "device.h"
#include "gsp/private.h"
#include "hw/regs.h"

/* Of the first register, and of each packet's header. */
#define CRASH_FORMAT GENMASK(19, 0)
#define CRASH_FORMAT_1 0x1dead

#define CRASH_GROUP GENMASK(22, 20)
#define CRASH_GROUP_FIRST_SCRATCH 2
#define CRASH_GROUP_LAST_SCRATCH 5

#define CRASH_RING_MEMORY GENMASK(2, 0)
#define CRASH_RING_IN_DMEM 2
#define CRASH_RING_IN_EMEM 3
#define CRASH_RING_UNIT GENMASK(4, 3)
#define CRASH_RING_UNITS_LESS_ONE GENMASK(9, 6)
#define CRASH_RING_OFFSET GENMASK(31, 10)

#define CRASH_PACKET_UNIT GENMASK_ULL(21, 20)
#define CRASH_PACKET_UNITS_LESS_ONE GENMASK_ULL(31, 22)
#define CRASH_PACKET_TYPE GENMASK_ULL(39, 32)

#define CRASH_CAUSE_TYPE GENMASK_ULL(3, 0)

static const u32 unit_bytes[] = { sizeof(u64), SZ_1K, SZ_4K, SZ_64K };
static const char *const causes[] = { "exception", "timeout", "panic" };

/* By type. The first is a report, and the others belong to the last report. */
static const char *const packets[] = { "report", "CSRs", "registers", "trace", "I/O registers" };
static const char *const report_words[] = {
	"implementer", "reporter", "version and time", "source", "cause", "pc", "data",
};

#define CRASH_REPORT_CAUSE 4

struct crash_ring {
	struct skua_device *sdev;
	u32 port, offset, size;
	u32 get, left;
};

static u64 crash_next_word(struct crash_ring *ring)
{
	u32 data = ring->port + SKUA_GSP_MEMORY_DATA, low;

	skua_write(ring->sdev, ring->port,
		   ((ring->offset + ring->get) & SKUA_GSP_MEMORY_OFFSET) |
			   SKUA_GSP_MEMORY_READ_ADVANCES);
	ring->get = (ring->get + sizeof(u64)) % ring->size;
	ring->left--;
	low = skua_read(ring->sdev, data);
	return (u64)skua_read(ring->sdev, data) << 32 | low;
}

static void crash_print_packet(struct crash_ring *ring, u64 header, struct drm_printer *p)
{
	u32 count = unit_bytes[FIELD_GET(CRASH_PACKET_UNIT, header)] / sizeof(u64) *
		    (FIELD_GET(CRASH_PACKET_UNITS_LESS_ONE, header) + 1);
	u32 type = FIELD_GET(CRASH_PACKET_TYPE, header);

	drm_printf(p, "%s (header %#llx):\n", type < ARRAY_SIZE(packets) ? packets[type] : "other",
		   header);
	for (u32 i = 0; i < count && ring->left; i++) {
		u64 word = crash_next_word(ring);
		u32 cause = FIELD_GET(CRASH_CAUSE_TYPE, word);

		if (type || i >= ARRAY_SIZE(report_words))
			drm_printf(p, "  %u: %#llx\n", i, word);
		else if (i == CRASH_REPORT_CAUSE && cause < ARRAY_SIZE(causes))
			drm_printf(p, "  cause: %s (%#llx)\n", causes[cause], word);
		else
			drm_printf(p, "  %s: %#llx\n", report_words[i], word);
	}
}

/* Only a ring in GSP's own memories is read. Elsewhere, the words printed say where it is. */
void skua_crash_print(struct skua_device *sdev, struct drm_printer *p)
{
	u32 finder = skua_read(sdev, SKUA_GSP_DEBUG_INFO), group = FIELD_GET(CRASH_GROUP, finder);
	struct crash_ring ring = { .sdev = sdev };
	u32 place, place_hi, put, memory;

	drm_printf(p, "\ncrash report (wayfinder %#x):\n", finder);
	if ((finder & CRASH_FORMAT) != CRASH_FORMAT_1 || group < CRASH_GROUP_FIRST_SCRATCH ||
	    group > CRASH_GROUP_LAST_SCRATCH)
		return;

	group -= CRASH_GROUP_FIRST_SCRATCH;
	place = skua_read(sdev, SKUA_GSP_SCRATCH(group, 0));
	place_hi = skua_read(sdev, SKUA_GSP_SCRATCH(group, 1));
	put = skua_read(sdev, SKUA_GSP_SCRATCH(group, 2));
	ring.get = skua_read(sdev, SKUA_GSP_SCRATCH(group, 3));
	drm_printf(p, "ring %#x%08x, put %#x, get %#x\n", place_hi, place, put, ring.get);

	memory = FIELD_GET(CRASH_RING_MEMORY, place);
	ring.port = memory == CRASH_RING_IN_DMEM ? SKUA_GSP_DMEM(0) :
						   SKUA_GSP_EMEM(sdev->chip->gsp_emem_port);
	ring.offset = place & CRASH_RING_OFFSET;
	ring.size = unit_bytes[FIELD_GET(CRASH_RING_UNIT, place)] *
		    (FIELD_GET(CRASH_RING_UNITS_LESS_ONE, place) + 1);
	if ((memory != CRASH_RING_IN_DMEM && memory != CRASH_RING_IN_EMEM) ||
	    (u64)ring.offset + ring.size > SZ_64K || max(put, ring.get) >= ring.size)
		return;

	ring.left = (put + ring.size - ring.get) % ring.size / sizeof(u64);
	while (ring.left) {
		u64 header = crash_next_word(&ring);

		if ((header & CRASH_FORMAT) == CRASH_FORMAT_1)
			crash_print_packet(&ring, header, p);
	}
}
