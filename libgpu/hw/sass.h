/* SPDX-License-Identifier: MIT */
/* What the library reads of machine code. The format is the same since Turing; opcodes differ. */
#ifndef LIBGPU_HW_SASS_H
#define LIBGPU_HW_SASS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SASS_INSTRUCTION_BYTES 16

/* An instruction starts with its opcode, its operands' form, a predicate and its destination. */
#define SASS_OPCODE_MASK 0x1ff
#define SASS_FORM_MASK 0xe00
#define SASS_FORM_IMMEDIATE 0x800
#define SASS_FORM_CONSTANT_B 0xa00
#define SASS_FORM_CONSTANT_C 0x600
#define SASS_DESTINATION(word) ((word) >> 16 & 0xff)
#define SASS_CONSTANT_OFFSET(word) ((word) >> 38 & 0xffff)
#define SASS_UNIFORM_LOAD_OFFSET(word) ((word) >> 37 & 0xffff)
#define SASS_CONSTANT_BANK(word) ((word) >> 54 & 0x1f)
#define SASS_STACK_POINTER 1

/* Loads, stores and atomics, and their scope in the second word. Read from ptxas's code. */
#define SASS_FIRST_MEMORY_OPCODE 0x180
#define SASS_LAST_MEMORY_OPCODE 0x1a9
#define SASS_MEMORY_ORDER(second_word) ((second_word) >> 13 & 0xf)
#define SASS_ORDER_FIRST_STRONG 5
#define SASS_ORDER_STRONG_SYSTEM 0xa

enum sass_write {
	SASS_WRITE_NONE,
	SASS_WRITE_ADD,
	SASS_WRITE_OTHER,
};

struct sass_opcodes {
	uint16_t trap; /* with its form */
	uint16_t hand_over; /* PREEXIT, with its form; zero if there is none */
	uint16_t uniform_load; /* LDCU, with its form; zero if there is none */
	uint16_t stack_top_offset; /* in bank 0, if kernels load it with one of the opcodes below */
	/* An enum sass_write for each opcode with which ptxas changes the stack pointer. */
	uint8_t writes[SASS_OPCODE_MASK + 1];
};

/* With its form. Reads two bytes. */
static inline uint16_t sass_opcode(const void *instruction)
{
	uint16_t start;

	memcpy(&start, instruction, sizeof(start));
	return start & (SASS_OPCODE_MASK | SASS_FORM_MASK);
}

static inline bool sass_is_trap(const struct sass_opcodes *opcodes, const void *instruction)
{
	return sass_opcode(instruction) == opcodes->trap;
}

/* True also for some instructions that have no operands of the usual forms. */
static inline bool sass_may_read_bank(const struct sass_opcodes *opcodes, const void *instruction,
				      uint32_t bank, uint32_t *offset_out)
{
	uint64_t word;

	memcpy(&word, instruction, sizeof(word));
	*offset_out = (word & (SASS_OPCODE_MASK | SASS_FORM_MASK)) == opcodes->uniform_load ?
			      SASS_UNIFORM_LOAD_OFFSET(word) :
			      SASS_CONSTANT_OFFSET(word);
	return ((word & SASS_FORM_MASK) == SASS_FORM_CONSTANT_B ||
		(word & SASS_FORM_MASK) == SASS_FORM_CONSTANT_C) &&
	       SASS_CONSTANT_BANK(word) == bank;
}

/* Zero unless it is an access to memory. */
static inline uint32_t sass_memory_order(const void *instruction)
{
	uint64_t words[2];

	memcpy(words, instruction, sizeof(words));
	if ((words[0] & SASS_OPCODE_MASK) < SASS_FIRST_MEMORY_OPCODE ||
	    (words[0] & SASS_OPCODE_MASK) > SASS_LAST_MEMORY_OPCODE)
		return 0;
	return SASS_MEMORY_ORDER(words[1]);
}

/* Whether it is a volatile access, or an atomic one of system scope. */
static inline bool sass_is_system_access(const void *instruction)
{
	return sass_memory_order(instruction) == SASS_ORDER_STRONG_SYSTEM;
}

/* How an instruction changes the stack pointer. Only adding a constant gives SASS_WRITE_ADD. */
static inline enum sass_write sass_stack_write(const struct sass_opcodes *opcodes,
					       const void *instruction)
{
	enum sass_write write;
	uint32_t word, offset;

	memcpy(&word, instruction, sizeof(word));
	if (SASS_DESTINATION(word) != SASS_STACK_POINTER)
		return SASS_WRITE_NONE;
	if (opcodes->stack_top_offset && sass_may_read_bank(opcodes, instruction, 0, &offset) &&
	    offset == opcodes->stack_top_offset)
		return SASS_WRITE_NONE;
	write = opcodes->writes[word & SASS_OPCODE_MASK];
	if (write == SASS_WRITE_ADD && (word & SASS_FORM_MASK) != SASS_FORM_IMMEDIATE)
		return SASS_WRITE_OTHER;
	return write;
}

#endif
