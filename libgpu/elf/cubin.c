// SPDX-License-Identifier: MIT
/* A cubin's sections, and their offsets in the image. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "elf/cubin_parser.h"
#include "util/macros.h"

#define SECTION_MAX_ALIGN (64 * KIB)
#define IMAGE_MAX_BYTES (1024 * GIB)

/* From sm_100 a cubin also holds an intermediate form, whose sections may share the others' bytes. */
#define SHF_CUDA_MERCURY 0x10000000

bool cubin_section_is(const struct cubin_section *section, const char *name_prefix)
{
	return !strncmp(section->name, name_prefix, strlen(name_prefix));
}

int cubin_section_bank(const struct cubin_section *section)
{
	static const char prefix[] = ".nv.constant";
	const char *digit;

	if (!cubin_section_is(section, prefix))
		return -1;
	digit = section->name + strlen(prefix);
	if (*digit < '0' || *digit >= '0' + CONSTANT_BANKS || (digit[1] && digit[1] != '.'))
		return -1;
	return *digit - '0';
}

static int place_section(const struct cubin_parser *parser, struct cubin_section *section)
{
	uint64_t align = max_u64(section->header.sh_addralign, CONSTANT_BANK_ALIGN);
	struct cubin *cubin = parser->cubin;

	if (!section->in_image)
		return 0;
	if (align > SECTION_MAX_ALIGN || (align & (align - 1)))
		return fail_damaged("section %s has an impossible alignment", section->name);

	if (section->is_separate) {
		cubin->separate_bytes += cubin_prologue_room_bytes(parser->chip) +
					 align_up(section->header.sh_size, CUBIN_CODE_ALIGN);
		return 0;
	}
	section->image_offset = align_up(cubin->image_bytes, align);
	if (!range_fits(section->image_offset, section->header.sh_size, IMAGE_MAX_BYTES))
		return fail_damaged("section %s has an impossible size", section->name);
	cubin->image_bytes = section->image_offset + section->header.sh_size;
	return 0;
}

const struct cubin_section *cubin_string_table(const struct cubin *cubin, size_t index)
{
	const struct cubin_section *table;

	if (index >= cubin->section_count)
		return NULL;
	table = &cubin->sections[index];
	if (!table->bytes || !table->header.sh_size || table->bytes[table->header.sh_size - 1])
		return NULL;
	return table;
}

static int read_header(struct cubin_parser *parser, Elf *elf, size_t index, uint64_t *total_bytes)
{
	struct cubin_section *section = &parser->cubin->sections[index];
	GElf_Shdr *header = &section->header;

	if (!gelf_getshdr(elf_getscn(elf, index), header))
		return fail_damaged("section %zu has no header", index);
	if (header->sh_flags & SHF_CUDA_MERCURY)
		*header = (GElf_Shdr){ .sh_name = header->sh_name, .sh_type = SHT_NULL };
	if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
		return 0;
	if (!range_fits(header->sh_offset, header->sh_size, parser->file_bytes))
		return fail_damaged("section %zu is cut off", index);
	section->bytes = parser->file + header->sh_offset;

	/* This bounds all later work by the file's size. */
	*total_bytes += header->sh_size;
	return *total_bytes > parser->file_bytes ? fail_damaged("its sections overlap") : 0;
}

static int read_headers(struct cubin_parser *parser, Elf *elf, size_t *names_index_out)
{
	struct cubin *cubin = parser->cubin;
	uint64_t total_bytes = 0;
	int ret = 0;

	if (elf_getshdrnum(elf, &cubin->section_count) || !cubin->section_count ||
	    elf_getshdrstrndx(elf, names_index_out))
		return fail_damaged("its table of sections is missing or cut off");
	cubin->sections = calloc(cubin->section_count, sizeof(*cubin->sections));
	if (!cubin->sections)
		return fail_no_memory();
	for (size_t i = 0; i < cubin->section_count && !ret; i++)
		ret = read_header(parser, elf, i, &total_bytes);
	return ret;
}

static int name_sections(struct cubin *cubin, size_t names_index)
{
	const struct cubin_section *names = cubin_string_table(cubin, names_index);

	for (size_t i = 0; i < cubin->section_count; i++) {
		struct cubin_section *section = &cubin->sections[i];

		if (!names || section->header.sh_name >= names->header.sh_size)
			return fail_damaged("section %zu has no name", i);
		section->name = names->bytes + section->header.sh_name;
		section->in_image = cubin_section_is(section, ".text.") ||
				    cubin_section_is(section, ".nv.global") ||
				    cubin_section_bank(section) > BANK_LAUNCH;
	}
	return 0;
}

static int place_sections(const struct cubin_parser *parser)
{
	struct cubin *cubin = parser->cubin;
	int ret = 0;

	cubin_find_separate_code(parser);
	for (size_t i = 0; i < cubin->section_count && !ret; i++)
		ret = place_section(parser, &cubin->sections[i]);
	cubin->image_bytes += CUBIN_TAIL_BYTES;
	return ret;
}

static void init_libelf(void)
{
	elf_version(EV_CURRENT);
}

static int read_sections(struct cubin_parser *parser)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t names_index;
	Elf *elf;
	int ret;

	pthread_once(&once, init_libelf);
	/* libelf writes to the memory only when it is asked to change the file. */
	elf = elf_memory((char *)parser->file, parser->file_bytes);
	if (!elf)
		return fail_damaged("%s", elf_errmsg(-1));
	ret = read_headers(parser, elf, &names_index);
	elf_end(elf);
	return ret ? ret : name_sections(parser->cubin, names_index);
}

int cubin_parse(struct cubin *cubin, const void *file, size_t size_bytes, const struct chip *chip)
{
	struct cubin_parser parser = {
		.cubin = cubin, .chip = chip, .file = file, .file_bytes = size_bytes
	};
	int ret;

	*cubin = (struct cubin){ .file = file, .file_bytes = size_bytes };
	ret = cubin_check_kind(file, size_bytes, chip);
	if (!ret)
		ret = read_sections(&parser);
	if (!ret)
		ret = cubin_read_symbols(&parser);
	if (!ret)
		ret = place_sections(&parser);
	if (!ret)
		ret = cubin_find_definitions(&parser);
	if (!ret)
		ret = cubin_read_relocations(&parser);
	if (!ret)
		ret = cubin_read_kernels(&parser);
	if (!ret) {
		cubin->sm_version = cubin_sm_version(file, size_bytes);
		cubin->ptx_version = cubin_ptx_version(&parser) ?: cubin->sm_version;
	}

	free(parser.uses);
	free(parser.symbols);
	if (ret)
		cubin_release(cubin);
	return ret;
}

void cubin_release(struct cubin *cubin)
{
	for (uint32_t i = 0; i < cubin->kernel_count; i++) {
		free(cubin->kernels[i].params);
		free(cubin->kernels[i].imports);
	}
	free(cubin->imports);
	free(cubin->kernels);
	free(cubin->variables);
	free(cubin->variables_by_name);
	free(cubin->functions);
	free(cubin->relocations);
	free(cubin->sections);
	free(cubin->names);
	memset(cubin, 0, sizeof(*cubin));
}
