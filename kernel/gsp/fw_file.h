/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Bounds-checked reading of a firmware file. Each failure is logged, and returns -EINVAL. */
#ifndef SKUA_GSP_FW_FILE_H
#define SKUA_GSP_FW_FILE_H

#include <linux/compiler_attributes.h>
#include <linux/types.h>

struct skua_device;

/* A part of a file, at any alignment. */
struct skua_blob {
	const u8 *data;
	size_t size;
};

struct skua_fw_file {
	struct skua_device *sdev;
	struct skua_blob whole;
	char path[64];
};

/* The fields of a section header that the driver uses, for either ELF class. */
struct skua_elf_section {
	struct skua_blob contents;
	u32 name_offset;
	u32 info;
};

struct skua_elf {
	struct skua_fw_file *file;
	bool is_64_bit;
	struct skua_blob headers;
	struct skua_blob names;
	unsigned int section_count;
};

__printf(2, 3) int skua_fw_file_error(struct skua_fw_file *file, const char *format, ...);
int skua_fw_file_slice(struct skua_fw_file *file, u64 offset, u64 size, struct skua_blob *part);
int skua_fw_file_read(struct skua_fw_file *file, u64 offset, void *to, size_t size);

int skua_elf_open(struct skua_fw_file *file, struct skua_elf *elf);
int skua_elf_find(struct skua_elf *elf, const char *name, struct skua_elf_section *section);

#endif
