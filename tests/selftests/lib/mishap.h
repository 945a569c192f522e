/* SPDX-License-Identifier: GPL-2.0 */
/* Spoiling one call of the model's firmware, and seeing what the driver makes of it. */
#ifndef SELFTESTS_MISHAP_H
#define SELFTESTS_MISHAP_H

#include <stdbool.h>
#include <stdint.h>

/* The model's numbers: see docs/model.md. */
enum fate {
	FATE_REFUSED = 1,
	FATE_BUSY,
	FATE_FATAL,
	FATE_LOST,
	FATE_DELAYED,
	FATE_HELD,
	FATE_CUT,
	FATE_BLANK,
	FATE_TORN,
	FATE_FLIPPED,
	FATE_MISNUMBERED,
};

/* Those that leave the firmware's state unknown, in turn. */
enum fate wedging_fate(uint64_t turn);
#define WEDGING_FATES 7

/* Lets that many calls pass, and forgets the kernel's log. */
void fate_arm(enum fate fate, uint32_t calls_before);
bool fate_has_struck(void);
/* Lets a held reply go, and gives the driver its usual timeout again. */
void fate_disarm(void);
/* Whether the kernel has said what a user would need to know. */
bool fate_is_logged(enum fate fate);

void firmware_set_patient(bool patient);

void log_forget(void);
/* Whether the kernel has logged these words since. */
bool log_has(const char *words);

bool card_is_wedged(void);
/* Checks that the unbound driver has left nothing mapped, and dismisses its dump. */
void card_check_released(void);

#endif
