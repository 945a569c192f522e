// SPDX-License-Identifier: MIT
/* Finds the kernels that could keep the next launch's blocks waiting for ever. */
#include "elf/cubin_parser.h"
#include "hw/sass.h"

#define HANDS_OVER (1u << 0)
#define MAY_SPIN (1u << 1)

static unsigned int traits_of(const struct chip *chip, const struct cubin_section *text)
{
	unsigned int traits = 0;

	for (uint64_t i = 0; i < text->header.sh_size / SASS_INSTRUCTION_BYTES; i++) {
		const char *instruction = text->bytes + i * SASS_INSTRUCTION_BYTES;

		if (sass_opcode(instruction) == chip->opcodes->hand_over)
			traits |= HANDS_OVER;
		else if (sass_memory_order(instruction) >= SASS_ORDER_FIRST_STRONG)
			traits |= MAY_SPIN;
	}
	return traits;
}

void cubin_find_function_traits(const struct cubin_parser *parser)
{
	struct cubin *cubin = parser->cubin;

	for (size_t i = 0; i < cubin->section_count; i++) {
		if (cubin->sections[i].function && !cubin->sections[i].kernel)
			cubin->function_traits |= traits_of(parser->chip, &cubin->sections[i]);
	}
}

void cubin_find_kernel_traits(const struct cubin *cubin, struct cubin_kernel *kernel,
			      const struct chip *chip)
{
	kernel->may_spin_after_hand_over =
		(cubin->function_traits | traits_of(chip, kernel->text)) == (HANDS_OVER | MAY_SPIN);
}
