// SPDX-License-Identifier: MIT
/* A cubin's kernels: their code, resources and parameters. */
#include <stdlib.h>
#include <string.h>

#include "elf/cubin_parser.h"
#include "hw/sass.h"
#include "util/macros.h"

#define SHT_CUDA_INFO 0x70000000
#define MAX_REGISTERS 255
#define MAX_BARRIERS 16

/* ptxas 12 keeps the barrier count in the flags of the code's section. */
#define TEXT_FLAGS_BARRIERS(flags) (((flags) >> 20) & 0x1f)

/* An attribute is a format, a kind and 16 bits, which are its value or its value's length. */
#define ATTRIBUTE_HEADER_BYTES 4
#define ATTRIBUTE_FORMAT_SIZED 4

#define ATTRIBUTE_MAX_THREADS 0x05 /* x, y, z */
#define ATTRIBUTE_PARAM_BANK 0x0a /* symbol, size << 16 | offset */
#define ATTRIBUTE_EXTERNS 0x0f /* the symbols that it can reach, also through pointers */
#define ATTRIBUTE_REQUIRED_THREADS 0x10 /* x, y, z */
#define ATTRIBUTE_FRAME_BYTES 0x11 /* symbol, bytes */
#define ATTRIBUTE_MIN_STACK_BYTES 0x12 /* symbol, bytes */
#define ATTRIBUTE_PARAM 0x17 /* 0, offset << 16 | position, size << 18 | flags */
#define ATTRIBUTE_MASK_OFFSETS 0x28 /* of the instructions with a warp mask */
#define ATTRIBUTE_MASK_REGISTERS 0x29 /* where each has its mask */
#define ATTRIBUTE_REGISTERS 0x2f /* symbol, count */
#define ATTRIBUTE_CLUSTER_SIZE 0x3d /* x, y, z */
#define ATTRIBUTE_EXPLICIT_CLUSTER 0x3e
#define ATTRIBUTE_MAX_CLUSTER_BLOCKS 0x3f
#define ATTRIBUTE_PARAM_V2 0x45 /* 0, offset << 16 | position, flags << 16 | size */
#define ATTRIBUTE_BARRIERS 0x4c
#define PARAM_ATTRIBUTE_BYTES 16
#define PARAM_SIZE_SHIFT 18
#define STACK_BYTES_UNKNOWN UINT32_MAX

struct attribute {
	uint8_t kind;
	uint32_t words[3]; /* the start of the value, padded with zeros */
	const char *value;
	size_t value_bytes;
};

static uint32_t low_half(uint32_t word)
{
	return word & 0xffff;
}

static uint32_t high_half(uint32_t word)
{
	return word >> 16;
}

static int next_attribute(const struct cubin_section *info, uint64_t *offset,
			  struct attribute *attribute)
{
	const char *bytes = info->bytes + *offset;
	uint16_t value;

	if (!range_fits(*offset, ATTRIBUTE_HEADER_BYTES, info->header.sh_size))
		return fail_damaged("an attribute in %s is cut off", info->name);
	*offset += ATTRIBUTE_HEADER_BYTES;
	*attribute = (struct attribute){ .kind = bytes[1] };
	memcpy(&value, bytes + 2, sizeof(value));
	if (bytes[0] != ATTRIBUTE_FORMAT_SIZED) {
		attribute->words[0] = value;
		return 0;
	}

	if (!range_fits(*offset, value, info->header.sh_size))
		return fail_damaged("an attribute in %s is cut off", info->name);
	attribute->value = info->bytes + *offset;
	attribute->value_bytes = value;
	memcpy(attribute->words, attribute->value, min_u64(value, sizeof(attribute->words)));
	*offset += value;
	return 0;
}

bool cubin_symbol_is_kernel(const struct cubin_symbol *symbol)
{
	return GELF_ST_TYPE(symbol->elf.st_info) == STT_FUNC && symbol->section &&
	       (symbol->elf.st_other & STO_CUDA_ENTRY);
}

/* A section that belongs to a kernel has the index of the kernel's code in sh_info. */
static struct cubin_kernel *kernel_of_section(const struct cubin *cubin,
					      const struct cubin_section *section)
{
	if (section->header.sh_info >= cubin->section_count)
		return NULL;
	return cubin->sections[section->header.sh_info].kernel;
}

static size_t max_params(const struct cubin_section *info)
{
	return info->header.sh_size / PARAM_ATTRIBUTE_BYTES;
}

static int add_param(struct cubin_kernel *kernel, const struct cubin_section *info,
		     uint32_t offset_and_position, uint32_t size_bytes)
{
	uint32_t position = low_half(offset_and_position);

	if (position >= max_params(info))
		return fail_damaged("kernel %s lacks parameters before number %u", kernel->name,
				    position);
	kernel->param_count = max_u64(kernel->param_count, position + 1);
	kernel->params[position] =
		(struct cubin_param){ high_half(offset_and_position), size_bytes };
	return 0;
}

static void add_imports(const struct cubin_parser *parser, struct cubin_kernel *kernel,
			const struct attribute *externs)
{
	uint32_t symbol;

	for (size_t i = 0; i < externs->value_bytes / sizeof(symbol); i++) {
		memcpy(&symbol, externs->value + i * sizeof(symbol), sizeof(symbol));
		if (symbol < parser->symbol_count && parser->symbols[symbol].import)
			kernel->imports[kernel->import_count++] =
				parser->symbols[symbol].import - parser->cubin->imports;
	}
}

static struct cubin_table table_of(const struct cubin_parser *parser,
				   const struct attribute *attribute)
{
	return (struct cubin_table){ attribute->value ? attribute->value - parser->file : 0,
				     attribute->value_bytes / sizeof(uint32_t) };
}

static int apply_kernel_attribute(const struct cubin_parser *parser, struct cubin_kernel *kernel,
				  const struct cubin_section *info,
				  const struct attribute *attribute)
{
	const uint32_t *words = attribute->words;

	switch (attribute->kind) {
	case ATTRIBUTE_PARAM:
		return add_param(kernel, info, words[1], words[2] >> PARAM_SIZE_SHIFT);
	case ATTRIBUTE_PARAM_V2:
		return add_param(kernel, info, words[1], low_half(words[2]));
	case ATTRIBUTE_EXTERNS:
		add_imports(parser, kernel, attribute);
		break;
	case ATTRIBUTE_PARAM_BANK:
		kernel->param_offset = low_half(words[1]);
		kernel->param_bytes = high_half(words[1]);
		break;
	case ATTRIBUTE_MAX_THREADS:
		kernel->launch_bound_threads = words[0] * words[1] * words[2];
		break;
	case ATTRIBUTE_REQUIRED_THREADS:
		memcpy(kernel->required_block, words, sizeof(kernel->required_block));
		kernel->launch_bound_threads = words[0] * words[1] * words[2];
		break;
	case ATTRIBUTE_MASK_OFFSETS:
		kernel->mask_offsets = table_of(parser, attribute);
		break;
	case ATTRIBUTE_MASK_REGISTERS:
		kernel->mask_registers = table_of(parser, attribute);
		break;
	case ATTRIBUTE_BARRIERS:
		kernel->barriers = words[0];
		break;
	case ATTRIBUTE_CLUSTER_SIZE:
		memcpy(kernel->cluster, words, sizeof(kernel->cluster));
		break;
	case ATTRIBUTE_EXPLICIT_CLUSTER:
		kernel->needs_cluster = true;
		break;
	case ATTRIBUTE_MAX_CLUSTER_BLOCKS:
		kernel->max_cluster_blocks = words[0];
		break;
	default:
		break;
	}
	return 0;
}

/* File-level attributes identify their function by symbol index. */
static void apply_file_attribute(struct cubin_parser *parser, const struct attribute *attribute)
{
	uint32_t symbol = attribute->words[0], value = attribute->words[1];
	struct cubin_section *text;
	struct cubin_kernel *kernel;

	if (symbol >= parser->symbol_count)
		return;
	text = parser->symbols[symbol].section;
	if (!text || !text->function || text->function->name != parser->symbols[symbol].name)
		return;
	kernel = text->kernel;

	if (attribute->kind == ATTRIBUTE_REGISTERS) {
		text->function->registers = value;
		if (kernel)
			kernel->registers = value;
	} else if (attribute->kind == ATTRIBUTE_FRAME_BYTES) {
		text->function->frame_bytes = value;
	} else if (attribute->kind == ATTRIBUTE_MIN_STACK_BYTES && kernel) {
		kernel->may_recurse = value == STACK_BYTES_UNKNOWN;
		kernel->frame_bytes = kernel->may_recurse ? 0 : value;
	}
}

static int read_attributes(struct cubin_parser *parser, const struct cubin_section *info)
{
	struct cubin_kernel *kernel = kernel_of_section(parser->cubin, info);
	struct attribute attribute;
	uint64_t offset = 0;
	int ret = 0;

	if (kernel) {
		if (kernel->params)
			return fail_damaged("kernel %s has two lists of attributes", kernel->name);
		kernel->params = calloc(max_params(info) + 1, sizeof(*kernel->params));
		/* A list of imports is no longer than the attributes that hold it. */
		if (parser->cubin->import_count)
			kernel->imports = malloc(info->header.sh_size + 1);
		if (!kernel->params || (parser->cubin->import_count && !kernel->imports))
			return fail_no_memory();
	}
	while (!ret && offset < info->header.sh_size) {
		ret = next_attribute(info, &offset, &attribute);
		if (!ret && kernel)
			ret = apply_kernel_attribute(parser, kernel, info, &attribute);
		else if (!ret && !info->header.sh_info)
			apply_file_attribute(parser, &attribute);
	}
	return ret;
}

static int read_bank(struct cubin_parser *parser, const struct cubin_section *section, int bank)
{
	struct cubin_range range = { section->image_offset, section->header.sh_size };
	struct cubin_kernel *kernel = kernel_of_section(parser->cubin, section);

	if (range.size_bytes > CONSTANT_BANK_MAX_BYTES)
		return fail_damaged("%s is larger than a constant bank", section->name);
	if (kernel)
		kernel->banks[bank] = range;
	else if (!section->header.sh_info)
		parser->common_banks[bank] = range;
	return 0;
}

static void read_shared(const struct chip *chip, struct cubin_kernel *kernel,
			const struct cubin_section *section)
{
	/* complete_kernel() refuses anything near this bound. */
	uint32_t bytes = min_u64(section->header.sh_size, INT32_MAX);

	if (chip->cubin_omits_reserved_shared)
		bytes += chip->reserved_shared_bytes;
	kernel->shared_bytes = max_u64(kernel->shared_bytes, bytes);
}

static int read_resources(struct cubin_parser *parser, const struct cubin_section *section)
{
	struct cubin_kernel *kernel = kernel_of_section(parser->cubin, section);
	int bank = cubin_section_bank(section);

	if (section->header.sh_type == SHT_CUDA_INFO)
		return read_attributes(parser, section);
	if (bank > BANK_LAUNCH)
		return read_bank(parser, section, bank);
	if (kernel && cubin_section_is(section, ".nv.shared."))
		read_shared(parser->chip, kernel, section);
	return 0;
}

static int add_kernel(struct cubin_parser *parser, const struct cubin_symbol *symbol)
{
	struct cubin_section *text = symbol->section;
	struct cubin *cubin = parser->cubin;

	if (!text->function || text->function->name != symbol->name || text->kernel ||
	    text->header.sh_size < SASS_INSTRUCTION_BYTES)
		return fail_damaged("kernel %s has no code of its own", symbol->name);

	text->kernel = &cubin->kernels[cubin->kernel_count++];
	*text->kernel = (struct cubin_kernel){
		.name = symbol->name,
		.code = text->function,
		.text = text,
		.barriers = TEXT_FLAGS_BARRIERS(text->header.sh_flags),
		.shared_bytes = parser->chip->reserved_shared_bytes,
		.param_offset = parser->chip->bank0->header_bytes,
	};
	return 0;
}

static int find_kernels(struct cubin_parser *parser)
{
	size_t count = 0;
	int ret = 0;

	for (size_t i = 0; i < parser->symbol_count; i++)
		count += cubin_symbol_is_kernel(&parser->symbols[i]);
	parser->cubin->kernels = calloc(count + 1, sizeof(*parser->cubin->kernels));
	if (!parser->cubin->kernels)
		return fail_no_memory();
	for (size_t i = 0; i < parser->symbol_count && !ret; i++) {
		if (cubin_symbol_is_kernel(&parser->symbols[i]))
			ret = add_kernel(parser, &parser->symbols[i]);
	}
	return ret;
}

static void complete_kernel(const struct cubin_parser *parser, const struct cubin_section *text)
{
	const struct chip *chip = parser->chip;
	struct cubin_kernel *kernel = text->kernel;

	/* If the total stack size is unknown, the kernel's own frame is the lower bound. */
	kernel->frame_bytes = max_u64(kernel->frame_bytes, text->function->frame_bytes);
	if (kernel->shared_bytes > chip->shared_bytes_per_sm ||
	    kernel->frame_bytes > chip->max_local_bytes) {
		kernel->refusal.kind = REFUSAL_MEMORY;
		kernel->shared_bytes = min_u64(kernel->shared_bytes, chip->shared_bytes_per_sm);
		kernel->frame_bytes = min_u64(kernel->frame_bytes, chip->max_local_bytes);
	}
	for (size_t i = 0; i < CONSTANT_BANKS; i++) {
		if (!kernel->banks[i].size_bytes)
			kernel->banks[i] = parser->common_banks[i];
	}
}

static int check_kernel(const struct cubin_kernel *kernel, const struct chip *chip)
{
	if (!kernel->registers || kernel->registers > MAX_REGISTERS ||
	    kernel->barriers > MAX_BARRIERS)
		return fail_damaged("kernel %s has %u registers and %u barriers", kernel->name,
				    kernel->registers, kernel->barriers);
	if (kernel->param_offset < chip->bank0->header_bytes ||
	    kernel->param_bytes > chip->max_param_bytes ||
	    !launch_fits(chip, kernel->param_offset + kernel->param_bytes))
		return fail_damaged("the parameters of kernel %s are misplaced", kernel->name);

	for (uint32_t i = 0; i < kernel->param_count; i++) {
		const struct cubin_param *param = &kernel->params[i];

		if (!param->size_bytes ||
		    !range_fits(param->offset, param->size_bytes, kernel->param_bytes))
			return fail_damaged("parameter %u of kernel %s is misplaced", i,
					    kernel->name);
	}
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct cubin_kernel *)a)->name,
		      ((const struct cubin_kernel *)b)->name);
}

int cubin_read_kernels(struct cubin_parser *parser)
{
	struct cubin *cubin = parser->cubin;
	int ret = find_kernels(parser);

	for (size_t i = 0; i < cubin->section_count && !ret; i++)
		ret = read_resources(parser, &cubin->sections[i]);
	for (size_t i = 0; i < cubin->section_count && !ret; i++) {
		if (!cubin->sections[i].kernel)
			continue;
		complete_kernel(parser, &cubin->sections[i]);
		ret = check_kernel(cubin->sections[i].kernel, parser->chip);
	}
	if (!ret)
		ret = cubin_find_refused_kernels(parser);
	if (ret)
		return ret;
	cubin_find_unbounded_stacks(parser);
	cubin_find_function_traits(parser);
	qsort(cubin->kernels, cubin->kernel_count, sizeof(*cubin->kernels), compare_names);
	return 0;
}
