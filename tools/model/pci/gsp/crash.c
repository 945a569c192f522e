// SPDX-License-Identifier: MIT
/*
 * The report that the firmware leaves when it crashes. Documented: its format and how it is found,
 * in nv-crashcat.h, libos_v3_crashcat.h, kernel_crashcat_engine_tu102.c and kernel_gsp_tu102.c of
 * open-gpu-kernel-modules 570.144, and that GH100 has no queue for it in host memory. Assumed: the
 * scratch group, and that the queue is in EMEM. The contents are made up.
 */
#include "model/pci/gsp/gsp.h"

#define REG_WAYFINDER 0x110094
#define REG_SCRATCH 0x110310 /* group C: the queue's place in two words, put and get */
#define REG_QUEUE_PLACE REG_SCRATCH
#define REG_QUEUE_PLACE_HIGH (REG_SCRATCH + 4)
#define REG_QUEUE_PUT (REG_SCRATCH + 8)
#define REG_QUEUE_GET (REG_SCRATCH + 12)
#define REG_EMEM 0x110ac0 /* for each port, a control word and a data word */
#define EMEM_PORT_BYTES 8
#define EMEM_OFFSET FIELD(15, 2)
#define EMEM_ADVANCES FLAG(25)

#define SIGNATURE_AND_VERSION 0x1dead
#define WAYFINDER_GROUP_C (3 << 20)
#define QUEUE_OFFSET 0x400
#define QUEUE_IN_EMEM_1_KIB (3 | 1 << 3)

#define PACKET(type, words) ((uint64_t)(type) << 32 | ((words)-1) << 22 | SIGNATURE_AND_VERSION)
#define PACKET_REPORT 0
#define PACKET_TRACE 3
#define IMPLEMENTER_LIBOS_3 0x4c49424f53332e31ull
#define SUPERVISOR_MODE (2 << 16)
#define CAUSE_UNCONTAINED_PANIC 0xf2

/* clang-format off */
static const uint64_t queue[] = {
	PACKET(PACKET_REPORT, 7), IMPLEMENTER_LIBOS_3,
	SUPERVISOR_MODE, 0, /* the reporter */
	SUPERVISOR_MODE, CAUSE_UNCONTAINED_PANIC, 0x1234560, 0xdada, /* the source, its PC and data */
	PACKET(PACKET_TRACE, 2), 0x1234560, 0x1200000,
};
/* clang-format on */

static uint32_t read_emem(uint32_t *control)
{
	uint32_t at = (*control & EMEM_OFFSET) - QUEUE_OFFSET;

	if (*control & EMEM_ADVANCES)
		*control += sizeof(uint32_t);
	return at < sizeof(queue) ? queue[at / sizeof(queue[0])] >> at % sizeof(queue[0]) * 8 : 0;
}

bool gsp_read_crash_register(struct gsp_session *now, uint32_t offset, uint32_t *value_out)
{
	uint32_t port = (offset - REG_EMEM) / EMEM_PORT_BYTES, value;

	if (offset == REG_WAYFINDER)
		value = SIGNATURE_AND_VERSION | WAYFINDER_GROUP_C;
	else if (offset == REG_QUEUE_PLACE)
		value = QUEUE_OFFSET | QUEUE_IN_EMEM_1_KIB;
	else if (offset == REG_QUEUE_PLACE_HIGH)
		value = 0;
	else if (offset == REG_QUEUE_PUT)
		value = sizeof(queue);
	else if (offset == REG_QUEUE_GET)
		value = now->crash_get;
	else if (port < GSP_EMEM_PORTS && offset % EMEM_PORT_BYTES)
		value = read_emem(&now->emem_controls[port]);
	else
		return false;
	*value_out = now->phase == GSP_CRASHED ? value : 0;
	return true;
}

bool gsp_write_crash_register(struct gsp_session *now, uint32_t offset, uint32_t value)
{
	uint32_t port = (offset - REG_EMEM) / EMEM_PORT_BYTES;

	if (offset == REG_QUEUE_GET)
		now->crash_get = value;
	else if (port < GSP_EMEM_PORTS && !(offset % EMEM_PORT_BYTES))
		now->emem_controls[port] = value;
	else
		return false;
	return true;
}

/* From compiling NVIDIA's headers. */
VENDOR_VALUE(REG_WAYFINDER, 0x110094);
VENDOR_VALUE(REG_SCRATCH, 0x110310);
VENDOR_VALUE(REG_EMEM, 0x110ac0);
VENDOR_VALUE(EMEM_OFFSET, 0xfffc);
VENDOR_VALUE(EMEM_ADVANCES, 0x2000000);
VENDOR_VALUE(GSP_EMEM_PORTS, 8);
