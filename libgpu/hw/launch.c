// SPDX-License-Identifier: MIT
#include <string.h>

#include "hw/chip.h"
#include "hw/launch.h"
#include "util/macros.h"

void launch_prepare(struct hw_kernel *kernel)
{
	const struct chip *chip = kernel->context->chip;

	kernel->image_bytes = align_up(
		LAUNCH_BANK0_OFFSET + kernel->param_offset + kernel->param_bytes, LINE_BYTES);
	chip->prepare_qmd(kernel->head, kernel);
	chip->prepare_bank0((char *)kernel->head + LAUNCH_BANK0_OFFSET, kernel);
}

void *launch_encode(void *image, const struct hw_launch *launch)
{
	const struct hw_kernel *kernel = launch->kernel;
	const struct chip *chip = kernel->context->chip;
	uint32_t head_bytes = LAUNCH_BANK0_OFFSET + chip->bank0_header_bytes;
	char *bank0 = (char *)image + LAUNCH_BANK0_OFFSET;

	memcpy(image, kernel->head, head_bytes);
	memset((char *)image + head_bytes, 0, launch_image_bytes(launch) - head_bytes);
	chip->encode_qmd(image, launch);
	chip->encode_bank0(bank0, launch);
	return bank0 + kernel->param_offset;
}
