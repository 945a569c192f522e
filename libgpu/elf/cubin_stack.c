// SPDX-License-Identifier: MIT
/*
 * Finds the kernels that need more stack than their frame. ptxas marks recursion only in -G and -rdc
 * code, and never marks alloca(), so this scans the code for writes to the stack pointer.
 */
#include <string.h>

#include "elf/cubin_parser.h"
#include "util/macros.h"

/* Pairs of 32-bit words, in lists that each begin with a zero and one of these. */
#define SHT_CUDA_CALLGRAPH 0x70000001
#define LIST_CALLS (-1) /* caller, callee */
#define LIST_INDIRECT_CALLS (-3) /* caller, prototype */

/* The first 16 bits of an instruction hold these and a predicate. Its destination follows. */
#define OPCODE(word) ((word)&0x1ff)
#define HAS_IMMEDIATE(word) (((word)&0xe00) == 0x800)
#define DESTINATION(word) ((word) >> 16 & 0xff)
#define STACK_POINTER 1

#define OPCODE_MOV 0x02
#define OPCODE_IADD3 0x10
#define OPCODE_LEA 0x11
#define OPCODE_LOP3 0x12
#define OPCODE_IMAD 0x24
#define OPCODE_VIADD 0x36

#define UNBOUNDED SIZE_MAX

/* Counts the constant adjustments of the stack pointer. Any other write gives UNBOUNDED. */
static size_t count_stack_adjustments(const struct cubin_section *text)
{
	size_t count = 0;

	for (uint64_t i = 0; i < text->header.sh_size / INSTRUCTION_BYTES; i++) {
		uint32_t word;

		memcpy(&word, text->bytes + i * INSTRUCTION_BYTES, sizeof(word));
		if (DESTINATION(word) != STACK_POINTER)
			continue;
		switch (OPCODE(word)) {
		case OPCODE_IADD3:
		case OPCODE_VIADD:
			if (!HAS_IMMEDIATE(word))
				return UNBOUNDED;
			count++;
			break;
		case OPCODE_MOV:
		case OPCODE_LEA:
		case OPCODE_LOP3:
		case OPCODE_IMAD:
			return UNBOUNDED;
		default:
			break;
		}
	}
	return count;
}

/* Marks the kernels in one list of the call graph. Returns whether it has a non-kernel caller. */
static bool mark_callers(const struct cubin_parser *parser, const struct cubin_section *graph,
			 int32_t wanted_list)
{
	bool has_function_caller = false;
	int32_t pair[2], list = 0;

	for (uint64_t i = 0; i < graph->header.sh_size / sizeof(pair); i++) {
		const struct cubin_section *text;

		memcpy(pair, graph->bytes + i * sizeof(pair), sizeof(pair));
		if (!pair[0])
			list = pair[1];
		if (!pair[0] || list != wanted_list || (uint32_t)pair[0] >= parser->symbol_count)
			continue;
		text = parser->symbols[pair[0]].section;
		if (text && text->kernel)
			text->kernel->may_recurse = true;
		else
			has_function_caller = true;
	}
	return has_function_caller;
}

void cubin_find_unbounded_stacks(const struct cubin_parser *parser)
{
	const struct cubin *cubin = parser->cubin;
	const struct cubin_section *graph = NULL;
	bool has_unbounded_function = false;

	for (size_t i = 0; i < cubin->section_count; i++) {
		const struct cubin_section *section = &cubin->sections[i];

		/* A kernel adjusts it once, for a frame that covers its non-recursive calls. */
		if (section->kernel)
			section->kernel->may_recurse |=
				count_stack_adjustments(section) > !!section->function->frame_bytes;
		else if (section->function)
			has_unbounded_function |= count_stack_adjustments(section) == UNBOUNDED;
		else if (section->header.sh_type == SHT_CUDA_CALLGRAPH)
			graph = section;
	}
	if (!graph)
		return;
	has_unbounded_function |= mark_callers(parser, graph, LIST_INDIRECT_CALLS);
	/* To be safe, assume that every kernel with a call reaches the unbounded function. */
	if (has_unbounded_function)
		mark_callers(parser, graph, LIST_CALLS);
}

void cubin_make_room_for_imports(struct cubin *cubin)
{
	for (uint32_t k = 0; k < cubin->kernel_count; k++) {
		struct cubin_kernel *kernel = &cubin->kernels[k];

		for (uint32_t i = 0; i < cubin->import_count; i++) {
			const struct cubin_import *import = &cubin->imports[i];

			if (!(kernel->imports & 1u << i))
				continue;
			kernel->registers = max_u64(kernel->registers, import->registers);
			kernel->import_stack_bytes =
				max_u64(kernel->import_stack_bytes, import->stack_bytes);
		}
	}
}
