// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/elf.h>

#include <drm/drm_print.h>

#include "device.h"
#include "gsp/fw_file.h"

int skua_fw_file_error(struct skua_fw_file *file, const char *format, ...)
{
	struct va_format problem;
	va_list args;

	va_start(args, format);
	problem.fmt = format;
	problem.va = &args;
	drm_err(&file->sdev->drm,
		"firmware %s %pV; get it from linux-firmware, or run \"make firmware\" and \"make install-firmware\"\n",
		file->path, &problem);
	va_end(args);
	return -EINVAL;
}

int skua_fw_file_slice(struct skua_fw_file *file, u64 offset, u64 size, struct skua_blob *part)
{
	if (offset > file->whole.size || size > file->whole.size - offset) {
		skua_fw_file_error(file, "is cut off after %zu bytes", file->whole.size);
		return -EINVAL;
	}

	part->data = file->whole.data + offset;
	part->size = size;
	return 0;
}

int skua_fw_file_read(struct skua_fw_file *file, u64 offset, void *to, size_t size)
{
	struct skua_blob part;
	int ret;

	ret = skua_fw_file_slice(file, offset, size, &part);
	if (!ret)
		memcpy(to, part.data, size);
	return ret;
}

static int elf_section_at(struct skua_elf *elf, unsigned int index,
			  struct skua_elf_section *section)
{
	struct elf32_shdr narrow;
	struct elf64_shdr wide;

	if (elf->is_64_bit) {
		memcpy(&wide, elf->headers.data + index * sizeof(wide), sizeof(wide));
	} else {
		memcpy(&narrow, elf->headers.data + index * sizeof(narrow), sizeof(narrow));
		wide.sh_name = narrow.sh_name;
		wide.sh_type = narrow.sh_type;
		wide.sh_info = narrow.sh_info;
		wide.sh_offset = narrow.sh_offset;
		wide.sh_size = narrow.sh_size;
	}

	section->name_offset = wide.sh_name;
	section->info = wide.sh_info;
	return skua_fw_file_slice(elf->file, wide.sh_offset,
				  wide.sh_type == SHT_NOBITS ? 0 : wide.sh_size,
				  &section->contents);
}

int skua_elf_open(struct skua_fw_file *file, struct skua_elf *elf)
{
	union {
		struct elf32_hdr narrow;
		struct elf64_hdr wide;
	} header;
	struct skua_elf_section names;
	unsigned int names_index;
	size_t header_size;
	u64 headers_offset;
	int ret;

	ret = skua_fw_file_read(file, 0, &header, sizeof(header));
	if (ret)
		return ret;

	elf->file = file;
	elf->is_64_bit = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	elf->section_count = elf->is_64_bit ? header.wide.e_shnum : header.narrow.e_shnum;
	names_index = elf->is_64_bit ? header.wide.e_shstrndx : header.narrow.e_shstrndx;
	headers_offset = elf->is_64_bit ? header.wide.e_shoff : header.narrow.e_shoff;
	header_size = elf->is_64_bit ? sizeof(struct elf64_shdr) : sizeof(struct elf32_shdr);
	if (memcmp(header.wide.e_ident, ELFMAG, SELFMAG) || names_index >= elf->section_count)
		return skua_fw_file_error(file, "is not an ELF file");

	ret = skua_fw_file_slice(file, headers_offset, elf->section_count * header_size,
				 &elf->headers);
	if (ret)
		return ret;

	ret = elf_section_at(elf, names_index, &names);
	if (!ret)
		elf->names = names.contents;
	return ret;
}

static bool elf_section_is(struct skua_elf *elf, const struct skua_elf_section *section,
			   const char *name)
{
	size_t size = strlen(name) + 1;

	return (u64)section->name_offset + size <= elf->names.size &&
	       !memcmp(elf->names.data + section->name_offset, name, size);
}

int skua_elf_find(struct skua_elf *elf, const char *name, struct skua_elf_section *section)
{
	int ret;

	for (unsigned int i = 0; i < elf->section_count; i++) {
		ret = elf_section_at(elf, i, section);
		if (ret)
			return ret;
		if (elf_section_is(elf, section, name) && section->contents.size)
			return 0;
	}
	return skua_fw_file_error(elf->file, "has no section %s", name);
}
