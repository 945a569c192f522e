// SPDX-License-Identifier: MIT
/* The calls that need no open device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/device/device.h"
#include "core/device/visible.h"

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *gpu_version(void)
{
	return VERSION_TEXT(GPU_VERSION_MAJOR, GPU_VERSION_MINOR, GPU_VERSION_PATCH);
}

const char *gpu_last_error(void)
{
	return error_text();
}

static int enumerate_cards(const struct backend_ops **ops_out,
			   struct backend_card cards[BACKEND_MAX_CARDS])
{
	int ret;

	*ops_out = &drm_backend;
	ret = drm_backend.enumerate(cards);
	if (ret != -ENODEV)
		return ret;
	*ops_out = &nvrm_backend;
	ret = nvrm_backend.enumerate(cards);
	if (ret != -ENODEV)
		return ret;
	return fail(
		ret,
		"%s, and no card is bound to skua; LIBGPU_BACKEND=model runs on a software model instead",
		error_text());
}

static int enumerate_backend(const struct backend_ops **ops_out,
			     struct backend_card cards[BACKEND_MAX_CARDS])
{
	static const struct backend_ops *const backends[] = { &drm_backend, &nvrm_backend,
							      &model_backend };
	const char *name = secure_getenv("LIBGPU_BACKEND");

	if (!name || !*name)
		return enumerate_cards(ops_out, cards);
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++) {
		*ops_out = backends[i];
		if (!strcmp(name, backends[i]->name))
			return backends[i]->enumerate(cards);
	}
	return fail(-EINVAL, "LIBGPU_BACKEND is \"%s\", but the backends are drm, nvrm and model",
		    name);
}

/* Returns how many cards of the chosen backend the process may see. */
static int enumerate(const struct backend_ops **ops_out,
		     struct backend_card cards[BACKEND_MAX_CARDS])
{
	int count = enumerate_backend(ops_out, cards);

	return count < 0 ? count : visible_select(cards, count);
}

int device_find_card(uint32_t index, const struct backend_ops **ops_out,
		     struct backend_card *card_out)
{
	struct backend_card cards[BACKEND_MAX_CARDS];
	int count = enumerate(ops_out, cards);

	if (count < 0)
		return count;
	if (index >= (uint32_t)count)
		return fail(-ENODEV, "there is no device %u: the last is %d", index, count - 1);
	*card_out = cards[index];
	return 0;
}

int gpu_device_count(uint32_t *count_out)
{
	struct backend_card cards[BACKEND_MAX_CARDS];
	const struct backend_ops *ops;
	int count;

	if (!count_out)
		return fail_null("count_out");
	count = enumerate(&ops, cards);
	*count_out = count < 0 ? 0 : count;
	return count < 0 ? count : 0;
}

int gpu_device_get_info(uint32_t index, struct gpu_device_info *info)
{
	const struct backend_ops *ops;
	struct gpu_device_info found;
	struct backend_card card;
	int ret = device_find_card(index, &ops, &card);

	if (ret)
		return ret;
	found = (struct gpu_device_info){
		.pci_domain = card.pci_domain,
		.pci_bus = card.pci_bus,
		.pci_slot = card.pci_slot,
		.pci_function = card.pci_function,
		.pci_device_id = card.pci_device_id,
	};
	snprintf(found.backend, sizeof(found.backend), "%s", ops->name);
	return write_output_struct(info, &found, sizeof(found), "info");
}
