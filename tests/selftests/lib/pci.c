// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "card.h"
#include "pci.h"
#include "util.h"

#define SIGNATURE_MODL 0x4c444f4d

struct pci_device *card_pci(void)
{
	static struct pci_device *device;
	const char *rest = card_address();
	uint32_t parts[4]; /* domain:bus:slot.function */

	if (device)
		return device;
	for (int i = 0; i < 4; i++) {
		char *end;

		parts[i] = strtoul(rest, &end, 16);
		rest = end + 1;
	}
	require(!pci_system_init());
	device = pci_device_find_by_slot(parts[0], parts[1], parts[2], parts[3]);
	require(device);
	return device;
}

uint32_t card_config(unsigned int offset)
{
	uint32_t value;

	require(!pci_device_cfg_read_u32(card_pci(), &value, offset));
	return value;
}

void model_require(void)
{
	require(env_is_set("LIBGPU_TEST_EMULATED"));
	if (card_config(MODEL_SIGNATURE) != SIGNATURE_MODL)
		die("LIBGPU_TEST_EMULATED is set, but %s is not the model", card_address());
}

uint32_t model_read(enum model_register offset)
{
	model_require();
	return card_config(offset);
}

void model_write(enum model_register offset, uint32_t value)
{
	model_require();
	card_mark_changed();
	require(!pci_device_cfg_write_u32(card_pci(), value, offset));
}

void model_inject(uint32_t faults)
{
	model_write(MODEL_INJECT, faults);
}
