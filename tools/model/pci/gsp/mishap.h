/* SPDX-License-Identifier: MIT */
/* The ways in which the firmware misbehaves when a test asks. See docs/model.md. */
#ifndef MODEL_PCI_GSP_MISHAP_H
#define MODEL_PCI_GSP_MISHAP_H

#include <stdbool.h>
#include <stdint.h>

struct gsp;
struct gsp_message;

/* What becomes of one call. */
enum gsp_fate {
	GSP_FATE_NONE,
	/* It is not served. */
	GSP_FATE_REFUSED,
	GSP_FATE_BUSY,
	GSP_FATE_FATAL,
	/* It is served, and this befalls its reply. */
	GSP_FATE_LOST,
	GSP_FATE_DELAYED,
	GSP_FATE_HELD,
	GSP_FATE_CUT,
	GSP_FATE_BLANK,
	GSP_FATE_TORN,
	GSP_FATE_FLIPPED,
	GSP_FATE_MISNUMBERED,
};

/* That of the call which has just come. */
enum gsp_fate gsp_draw_fate(struct gsp *gsp);
/* Whether @fate has given @call its result, in place of serving it. */
bool gsp_fate_refuses(enum gsp_fate fate, struct gsp_message *call);
void gsp_post_reply(struct gsp *gsp, struct gsp_message *reply, enum gsp_fate fate);
bool gsp_holds_replies(struct gsp *gsp);
/* One round of a flood of interrupts, if one is asked for and due. */
void gsp_flood(struct gsp *gsp);

#endif
