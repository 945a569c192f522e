/* SPDX-License-Identifier: MIT */
/*
 * The cubin parser. It validates everything that it reads, and lays out the sections that the GPU
 * needs as one image. All offsets here are into that image. The code of a kernel that nothing else
 * refers to is separate from it, so that it need not be loaded until it is used.
 */
#ifndef LIBGPU_ELF_CUBIN_H
#define LIBGPU_ELF_CUBIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hw/chip.h"

#define CUBIN_CODE_ALIGN CONSTANT_BANK_ALIGN
/* The instruction prefetcher reads past the end of a kernel, so that must be mapped. */
#define CUBIN_TAIL_BYTES 4096

struct cubin_range {
	uint64_t offset;
	uint64_t size_bytes;
};

struct cubin_param {
	uint32_t offset; /* from the first parameter */
	uint32_t size_bytes;
};

/* Words of 32 bits in the file, which may be misaligned. */
struct cubin_table {
	uint32_t file_offset;
	uint32_t count;
};

enum cubin_refusal_kind {
	REFUSAL_NONE,
	REFUSAL_IMPORT,
	REFUSAL_TEXTURE,
	REFUSAL_RELOCATION,
	REFUSAL_MEMORY,
};

/* Why a kernel cannot run. The other kernels of its cubin still can. */
struct cubin_refusal {
	enum cubin_refusal_kind kind;
	uint32_t relocation_type;
	const char *symbol;
};

struct cubin_section;
struct cubin_relocation;

struct cubin_kernel {
	const char *name;
	struct cubin_refusal refusal;
	const struct cubin_function *code;
	const struct cubin_section *text;
	uint32_t registers;
	uint32_t barriers;
	uint32_t shared_bytes; /* static, with the reserved part */
	uint32_t frame_bytes; /* local memory, as the compiler computed it */
	/* Or uses function pointers or alloca(): it may exceed frame_bytes. See cubin_scan_kernel(). */
	bool may_recurse;
	/* It has both griddepcontrol.launch_dependents and a volatile or atomic access. */
	bool may_spin_after_hand_over;
	uint32_t *imports; /* the indices of those that it can reach */
	uint32_t import_count;
	uint32_t import_stack_bytes; /* the stack that those add to the frame */
	uint32_t services; /* of all those */
	bool needs_cluster;
	uint32_t cluster[3]; /* zeros unless the kernel fixes them */
	uint32_t max_cluster_blocks; /* from its launch bounds; zero if none */
	uint32_t launch_bound_threads; /* zero if none */
	uint32_t required_block[3]; /* zeros if any block is allowed */
	uint32_t param_offset; /* in bank 0 */
	uint32_t param_bytes;
	uint32_t param_count;
	struct cubin_param *params;
	struct cubin_range banks[CONSTANT_BANKS];
	/* For the checker: the instructions with a warp mask, and where each has it. */
	struct cubin_table mask_offsets;
	struct cubin_table mask_registers;
};

struct cubin_variable {
	const char *name;
	struct cubin_range range;
	bool has_initial_value;
	/* Code uses it at @managed_offset among the managed variables, and not in the image. */
	bool is_managed;
	uint64_t managed_offset;
};

/* A code section: a kernel with its inlined functions, or a separate function. */
struct cubin_function {
	const char *name;
	struct cubin_range range; /* from zero if it is separate */
	bool is_separate;
	const char *bytes; /* in the file */
	uint32_t registers;
	uint32_t frame_bytes; /* without the functions that it calls */
};

/* An undefined function that the cubin calls. The parser sets the name, its caller the rest. */
struct cubin_import {
	const char *name;
	uint64_t va; /* zero if nothing supplies it */
	uint32_t registers;
	uint32_t stack_bytes;
	uint32_t services; /* bits of the caller's choice */
};

/* Before separate code. */
static inline uint32_t cubin_prologue_room_bytes(const struct chip *chip)
{
	return chip->prologue ? CUBIN_CODE_ALIGN : 0;
}

struct cubin {
	uint64_t image_bytes; /* with CUBIN_TAIL_BYTES */
	uint64_t separate_bytes; /* with the padding to CUBIN_CODE_ALIGN, and room for prologues */
	uint32_t sm_version;
	uint32_t ptx_version; /* the virtual architecture: 80 for compute_80 */
	struct cubin_kernel *kernels; /* sorted by name */
	uint32_t kernel_count;
	struct cubin_variable *variables; /* sorted by offset */
	struct cubin_variable *variables_by_name;
	uint32_t variable_count;
	uint64_t managed_bytes;
	uint64_t managed_align;
	struct cubin_function *functions;
	uint32_t function_count;
	unsigned int function_traits; /* of those that are no kernels, for cubin_traits.c */
	struct cubin_import *imports;
	uint32_t import_count;

	const char *file;
	size_t file_bytes;

	/* Private to the parser. */
	char *names;
	struct cubin_section *sections;
	size_t section_count;
	struct cubin_relocation *relocations;
	size_t relocation_count;
};

/*
 * The file must stay valid until the cubin is released. Fails with -ENOEXEC, -ENOTSUP or -ENOMEM,
 * and then needs no release.
 */
int cubin_parse(struct cubin *cubin, const void *file, size_t size_bytes, const struct chip *chip);
void cubin_release(struct cubin *cubin);

const struct cubin_variable *cubin_find_variable(const struct cubin *cubin, const char *name);

/*
 * Gives each kernel the registers, stack and services of the imports that it can reach, or refuses
 * it if one of them has no address.
 */
void cubin_link_imports(struct cubin *cubin);
/* Completes may_recurse. It reads all the code, so the parser leaves it to those who use the kernel. */
void cubin_scan_kernel(struct cubin_kernel *kernel, const struct chip *chip);
/* The same for may_spin_after_hand_over. */
void cubin_find_kernel_traits(const struct cubin *cubin, struct cubin_kernel *kernel,
			      const struct chip *chip);
/* Fails with -ENOTSUP, and names the feature that is missing. */
int cubin_refuse(const struct cubin_refusal *refusal, const struct chip *chip);

/* Writes the image, relocated for the address @va. It never reads the output. */
void cubin_write_image(const struct cubin *cubin, void *image, uint64_t va);
/* The same for a kernel's separate code, which goes to @code_va. */
void cubin_write_separate(const struct cubin *cubin, const struct cubin_kernel *kernel, void *code,
			  uint64_t code_va, uint64_t image_va);
/* Makes a written image use managed variables at @va. It reads the image, and not the file. */
void cubin_place_managed(const struct cubin *cubin, void *image, uint64_t va);

/* Fails with -ENOEXEC, and says what the file is, unless it is a complete cubin for the chip. */
int cubin_check_kind(const void *file, size_t size_bytes, const struct chip *chip);
/* The same for what the start of a file can show. */
int cubin_check_start(const void *file, size_t size_bytes, const struct chip *chip);
/* The SM version that a file was built for, or zero if it is not a cubin. */
uint32_t cubin_sm_version(const void *file, size_t size_bytes);

#endif
