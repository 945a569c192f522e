/* SPDX-License-Identifier: MIT */
/*
 * The ways in which Linux 7.3's nouveau departs from NVIDIA's driver. The model puts up with each
 * only when told to by its name. docs/model.md says what the two drivers do.
 */
#ifndef MODEL_PCI_DEPARTURE_H
#define MODEL_PCI_DEPARTURE_H

#include <stdbool.h>

struct chip;

enum departure {
	DEPARTURE_OLD_REGISTERS,
	DEPARTURE_SHIFTED_FLUSH_PAGE,
	DEPARTURE_EIGHT_LEAVES,
	DEPARTURE_UNMAP_WITHOUT_BARRIER,
	DEPARTURE_EARLY_MAILBOX_READ,
	DEPARTURE_ALL_GSP_INTERRUPTS,
	DEPARTURE_THREE_LOGS,
	DEPARTURE_NO_HOST_PAGE_SIZE,
	DEPARTURE_CLIENT_AS_OWN_PARENT,
	DEPARTURE_FILLED_INSTANCE_BLOCK,
	DEPARTURE_DIRTY_USERD,
	DEPARTURE_NO_METHOD_BUFFER,
	DEPARTURE_PAGE_POOL_INDEX,
	DEPARTURE_SCHEDULE_BEFORE_CONTEXT,
	DEPARTURES,
};

extern const char *const departure_names[DEPARTURES];

/* Ask only where the answer matters: the trace notes each yes, and so shows what a driver needs. */
bool chip_tolerates(struct chip *chip, enum departure departure);

#endif
