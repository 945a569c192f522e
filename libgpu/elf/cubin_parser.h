/* SPDX-License-Identifier: MIT */
/*
 * The cubin parser's internal interface. NVIDIA does not publish the format: it was read from
 * the output of ptxas 12.8 and 13.0, with cuobjdump -elf.
 */
#ifndef LIBGPU_ELF_CUBIN_PARSER_H
#define LIBGPU_ELF_CUBIN_PARSER_H

#include <errno.h>
#include <gelf.h>

#include "elf/cubin.h"
#include "util/error.h"

#define fail_damaged(format, ...) fail(-ENOEXEC, "the cubin is damaged: " format, ##__VA_ARGS__)

#define STO_CUDA_MANAGED 0x04
#define STO_CUDA_ENTRY 0x10

struct cubin_section {
	const char *name;
	GElf_Shdr header;
	const char *bytes; /* NULL if the section has none in the file */
	bool in_image; /* or separate */
	bool is_separate;
	uint64_t image_offset; /* zero if it is separate */
	const struct cubin_relocation *relocations; /* those that patch it */
	/* For code; valid only while parsing. */
	struct cubin_kernel *kernel;
	struct cubin_function *function;
};

#define NO_IMPORT UINT32_MAX
#define IMPORT_MANAGED (UINT32_MAX - 1) /* stands for the managed variables */
#define IMPORT_OWN_CODE (UINT32_MAX - 2) /* stands for the separate code that is patched */

struct cubin_relocation {
	const struct cubin_relocation *next; /* of its section */
	const char *original; /* the bytes to patch, in the file */
	uint64_t image_offset;
	uint64_t addend; /* to the address of the import, or else of the image */
	uint32_t type;
	uint32_t import;
};

struct cubin_symbol {
	const char *name;
	GElf_Sym elf;
	struct cubin_section *section; /* NULL if undefined */
	struct cubin_import *import; /* if it is undefined, and a relocation needs it */
	bool is_managed;
	uint64_t managed_offset;
};

/* A place in a section that refers to a symbol. */
struct cubin_use {
	const struct cubin_section *section;
	uint64_t offset;
	const struct cubin_symbol *symbol;
	struct cubin_refusal refusal; /* of this use itself */
};

struct cubin_parser {
	struct cubin *cubin;
	const struct chip *chip;
	const char *file;
	size_t file_bytes;
	struct cubin_symbol *symbols;
	size_t symbol_count;
	struct cubin_use *uses;
	size_t use_count;
	struct cubin_range common_banks[CONSTANT_BANKS]; /* the banks that all kernels share */
};

/* The steps that follow reading the sections, in order. */
int cubin_read_symbols(struct cubin_parser *parser);
void cubin_find_separate_code(const struct cubin_parser *parser);
int cubin_find_definitions(struct cubin_parser *parser); /* once the sections are placed */
int cubin_read_relocations(struct cubin_parser *parser);
int cubin_read_kernels(struct cubin_parser *parser);
void cubin_find_unbounded_stacks(const struct cubin_parser *parser);
void cubin_find_function_traits(const struct cubin_parser *parser);
int cubin_find_refused_kernels(const struct cubin_parser *parser);

bool cubin_symbol_is_kernel(const struct cubin_symbol *symbol);
/* Why no code can use a symbol, if that is so. Imports are judged later. */
struct cubin_refusal cubin_symbol_refusal(const struct cubin_symbol *symbol);
uint32_t cubin_ptx_version(const struct cubin_parser *parser);

/* Returns NULL unless the section exists and ends with a NUL. */
const struct cubin_section *cubin_string_table(const struct cubin *cubin, size_t index);

/* The constant bank that a section holds, or -1. */
int cubin_section_bank(const struct cubin_section *section);
bool cubin_section_is(const struct cubin_section *section, const char *name_prefix);

#endif
