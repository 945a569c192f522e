// SPDX-License-Identifier: MIT
#include <string.h>

#include "hw/chip.h"
#include "hw/launch.h"
#include "util/macros.h"

static uint32_t image_bytes(const struct chip *chip, uint32_t bank0_bytes)
{
	return align_up(chip->qmd->size_bytes + bank0_bytes, LINE_BYTES);
}

bool launch_fits(const struct chip *chip, uint32_t bank0_bytes)
{
	/* Leave a line for a cooperative grid's barrier. */
	return image_bytes(chip, bank0_bytes) + LINE_BYTES <= LAUNCH_IMAGE_MAX_BYTES;
}

uint32_t launch_head_bytes(const struct chip *chip)
{
	return align_up(chip->qmd->size_bytes + chip->bank0->header_bytes, sizeof(uint64_t));
}

void launch_prepare(struct hw_kernel *kernel, void *head)
{
	const struct chip *chip = kernel->context->chip;

	kernel->image_bytes = image_bytes(chip, kernel->param_offset + kernel->param_bytes);
	kernel->bank0_offset = chip->qmd->size_bytes;
	kernel->head_bytes = launch_head_bytes(chip);
	kernel->head = head;
	chip->qmd->prepare(head, kernel);
	chip->bank0->prepare((char *)head + kernel->bank0_offset, kernel);
}

void *launch_encode(void *image, const struct hw_launch *launch)
{
	const struct hw_kernel *kernel = launch->kernel;
	const struct chip *chip = kernel->context->chip;
	uint32_t head_bytes = kernel->head_bytes;
	char *bank0 = (char *)image + kernel->bank0_offset;

	memcpy(image, kernel->head, head_bytes);
	memset((char *)image + head_bytes, 0, launch_image_bytes(launch) - head_bytes);
	chip->qmd->encode(image, launch);
	chip->bank0->encode(bank0, launch);
	return bank0 + kernel->param_offset;
}
