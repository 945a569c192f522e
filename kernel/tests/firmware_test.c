// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The parsers of the firmware's files, on small files of the same format. */
#include <linux/crc32.h>
#include <linux/elf.h>

#include "hw/fsp.h"
#include "tests/fake.h"

#define MAX_FILE SZ_2K
#define SECTIONS 4
#define IMAGE_BYTES 101

struct section {
	const char *name;
	size_t size;
	/* If NULL, each byte is the name's last letter. */
	const char *text;
};

static const struct section fmc_sections[SECTIONS] = {
	{ "hash", 48 }, { "signature", 384 }, { "publickey", 384 }, { "image", IMAGE_BYTES },
};

static const struct section gsp_sections[SECTIONS] = {
	{ ".fwimage", IMAGE_BYTES }, { ".fwversion", 8, "570.144" },
	{ ".fwsignature_gh1000", 7 }, { ".fwsignature_gh100", 9 },
};

static size_t append(struct firmware *file, const void *data, size_t size)
{
	memcpy((u8 *)file->data + file->size, data, size);
	file->size += size;
	return file->size - size;
}

static void append_header(struct firmware *file, const struct elf64_shdr *wide, bool is_64_bit)
{
	const struct elf32_shdr narrow = { .sh_name = wide->sh_name, .sh_offset = wide->sh_offset,
					   .sh_size = wide->sh_size, .sh_info = wide->sh_info };

	if (is_64_bit)
		append(file, wide, sizeof(*wide));
	else
		append(file, &narrow, sizeof(narrow));
}

/* The ELF header, the sections, their names, and last their headers. Nothing is aligned. */
static void make_elf(struct firmware *file, const struct section *sections, bool is_64_bit)
{
	struct elf64_shdr headers[SECTIONS + 1] = {}, *names = &headers[SECTIONS];
	u8 *data = (u8 *)file->data;

	memset(data, 0, MAX_FILE);
	file->size = sizeof(struct elf64_hdr);
	for (int i = 0; i < SECTIONS; i++) {
		const struct section *section = &sections[i];
		u8 *contents = data + file->size;

		memset(contents, section->name[strlen(section->name) - 1], section->size);
		if (section->text)
			memcpy(contents, section->text, section->size);
		headers[i].sh_offset = file->size;
		headers[i].sh_size = section->size;
		headers[i].sh_info = ~crc32_le(~0, contents, section->size);
		file->size += section->size;
	}
	names->sh_offset = append(file, "", 1);
	for (int i = 0; i < SECTIONS; i++)
		headers[i].sh_name = append(file, sections[i].name, strlen(sections[i].name) + 1) -
				     names->sh_offset;
	names->sh_size = file->size - names->sh_offset;

	if (is_64_bit)
		*(struct elf64_hdr *)data = (struct elf64_hdr){
			ELFMAG "\2", .e_shoff = file->size, .e_shnum = SECTIONS + 1,
			.e_shstrndx = SECTIONS,
		};
	else
		*(struct elf32_hdr *)data = (struct elf32_hdr){
			ELFMAG "\1", .e_shoff = file->size, .e_shnum = SECTIONS + 1,
			.e_shstrndx = SECTIONS,
		};
	for (int i = 0; i < ARRAY_SIZE(headers); i++)
		append_header(file, &headers[i], is_64_bit);
}

/* Six words of header, 21 of descriptor, and the data. */
enum bootloader_word { VENDOR, VERSION, APP_VERSION = 6 + 7, CODE_OFFSET = 6 + 12 };

static void make_bootloader(struct firmware *file)
{
	const u32 words[6 + 21] = {
		0x10de, 1, 256, 24, 108, IMAGE_BYTES,
		[APP_VERSION] = 7, [CODE_OFFSET] = IMAGE_BYTES - 1,
	};

	memset((u8 *)file->data, 'b', MAX_FILE);
	file->size = 0;
	append(file, words, sizeof(words));
	file->size += IMAGE_BYTES;
}

static int make_files(struct kunit *test)
{
	struct skua_fake *fake;

	KUNIT_ASSERT_EQ(test, 0, skua_fake_init(test));
	fake = test->priv;
	for (int id = 0; id < FAKE_FILE_COUNT; id++) {
		fake->files[id].data = kunit_kmalloc(test, MAX_FILE, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, fake->files[id].data);
	}
	make_elf(&fake->files[FAKE_FMC], fmc_sections, false);
	make_bootloader(&fake->files[FAKE_BOOTLOADER]);
	make_elf(&fake->files[FAKE_GSP], gsp_sections, true);
	return 0;
}

static bool holds(const struct skua_blob *part, size_t size, char letter)
{
	return part->size == size && !memchr_inv(part->data, letter, size);
}

static void finds_each_part(struct kunit *test)
{
	struct skua_fake *fake = test->priv;
	struct skua_firmware fw;

	KUNIT_ASSERT_EQ(test, 0, skua_firmware_load(&fake->sdev, &fw));
	KUNIT_EXPECT_TRUE(test, holds(&fw.boot_parts[SKUA_FMC_IMAGE], IMAGE_BYTES, 'e'));
	KUNIT_EXPECT_TRUE(test, holds(&fw.boot_parts[SKUA_FMC_HASH], 48, 'h'));
	KUNIT_EXPECT_TRUE(test, holds(&fw.boot_parts[SKUA_FMC_PUBLIC_KEY], 384, 'y'));
	KUNIT_EXPECT_TRUE(test, holds(&fw.boot_parts[SKUA_FMC_SIGNATURE], 384, 'e'));
	KUNIT_EXPECT_TRUE(test, holds(&fw.bootloader, IMAGE_BYTES, 'b'));
	KUNIT_EXPECT_EQ(test, 7, fw.descriptor.app_version);
	KUNIT_EXPECT_TRUE(test, holds(&fw.image, IMAGE_BYTES, 'e'));
	KUNIT_EXPECT_TRUE(test, holds(&fw.image_signature, 9, '0'));
	skua_firmware_release(&fw);
}

static void expect_refused(struct skua_fake *fake, int error, const char *words)
{
	struct skua_firmware fw;

	KUNIT_ASSERT_EQ(fake->test, error, skua_firmware_load(&fake->sdev, &fw));
	skua_fake_expect_logged(fake, words);
}

static void refuses_a_file_that_is_missing_or_cut_off_anywhere(struct kunit *test)
{
	struct skua_fake *fake = test->priv;

	for (int id = 0; id < FAKE_FILE_COUNT; id++) {
		const struct firmware whole = fake->files[id];

		while (fake->files[id].size--)
			expect_refused(fake, -EINVAL, "is cut off");
		fake->files[id].data = NULL;
		expect_refused(fake, -ENOENT, "is missing");
		fake->files[id] = whole;
	}
}

static void change_section(struct skua_fake *fake, enum fake_file id, int index,
			   struct section changed)
{
	struct section sections[SECTIONS];

	memcpy(sections, id == FAKE_GSP ? gsp_sections : fmc_sections, sizeof(sections));
	sections[index] = changed;
	make_elf(&fake->files[id], sections, id == FAKE_GSP);
}

static void says_what_is_wrong_with_the_fmc(struct kunit *test)
{
	struct skua_fake *fake = test->priv;
	u8 *data = (u8 *)fake->files[FAKE_FMC].data;

	data[sizeof(struct elf64_hdr)]++;
	expect_refused(fake, -EINVAL, "fmc-570.144.bin is damaged: its hash fails the checksum");
	data[0]++;
	expect_refused(fake, -EINVAL, "is not an ELF file");
	change_section(fake, FAKE_FMC, 2, (struct section){ "publickey", 385 });
	expect_refused(fake, -EINVAL, "has a publickey of 385 bytes, not 384");
	change_section(fake, FAKE_FMC, 3, (struct section){ "image", 0 });
	expect_refused(fake, -EINVAL, "has no section image");
}

static void says_what_is_wrong_with_the_bootloader(struct kunit *test)
{
	struct skua_fake *fake = test->priv;
	u32 *words = (u32 *)fake->files[FAKE_BOOTLOADER].data;

	words[CODE_OFFSET]++;
	expect_refused(fake, -EINVAL, "its parts lie outside it");
	words[VERSION]++;
	expect_refused(fake, -EINVAL, "is not a bootloader");
}

static void says_what_is_wrong_with_the_resource_manager(struct kunit *test)
{
	struct skua_fake *fake = test->priv;

	change_section(fake, FAKE_GSP, 1, (struct section){ ".fwversion", 8, "570.1441" });
	expect_refused(fake, -EINVAL, "is version 570.1441, not 570.144");
	change_section(fake, FAKE_GSP, 1, (struct section){ ".fwversion", 6, "570.14" });
	expect_refused(fake, -EINVAL, "is version 570.14, not 570.144");
	change_section(fake, FAKE_GSP, 3, (struct section){ ".fwsignature_ad10x", 9 });
	expect_refused(fake, -EINVAL, "has no section .fwsignature_gh100");
}

static bool within(const struct skua_blob *part, const struct firmware *file)
{
	size_t offset = part->data - file->data;

	return offset <= file->size && part->size <= file->size - offset;
}

static void expect_refused_or_within(struct skua_fake *fake)
{
	const struct firmware *fmc, *gsp;
	struct skua_firmware fw;

	if (skua_firmware_load(&fake->sdev, &fw)) {
		skua_fake_expect_logged(fake, "make install-firmware");
		return;
	}
	fmc = fw.files[FAKE_FMC];
	gsp = fw.files[FAKE_GSP];
	for (int part = SKUA_FMC_IMAGE; part <= SKUA_FMC_SIGNATURE; part++)
		KUNIT_EXPECT_TRUE(fake->test, within(&fw.boot_parts[part], fmc));
	KUNIT_EXPECT_TRUE(fake->test, within(&fw.bootloader, fw.files[FAKE_BOOTLOADER]));
	KUNIT_EXPECT_TRUE(fake->test, within(&fw.image, gsp) && within(&fw.image_signature, gsp));
	skua_firmware_release(&fw);
}

/* A run of ones makes the largest count, offset or size of any width. */
static void no_damage_leads_outside_a_file(struct kunit *test)
{
	struct skua_fake *fake = test->priv;

	for (int id = 0; id < FAKE_FILE_COUNT; id++) {
		u8 *data = (u8 *)fake->files[id].data, good[sizeof(u64)];

		for (size_t offset = 0; offset < fake->files[id].size; offset++) {
			memcpy(good, data + offset, sizeof(good));
			data[offset] = U8_MAX;
			expect_refused_or_within(fake);
			memset(data + offset, U8_MAX, sizeof(good));
			expect_refused_or_within(fake);
			memcpy(data + offset, good, sizeof(good));
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(finds_each_part),
	KUNIT_CASE_SLOW(refuses_a_file_that_is_missing_or_cut_off_anywhere),
	KUNIT_CASE(says_what_is_wrong_with_the_fmc),
	KUNIT_CASE(says_what_is_wrong_with_the_bootloader),
	KUNIT_CASE(says_what_is_wrong_with_the_resource_manager),
	KUNIT_CASE_SLOW(no_damage_leads_outside_a_file),
	{}
};

static struct kunit_suite suite = {
	.name = "skua_firmware",
	.init = make_files,
	.test_cases = cases,
};

kunit_test_suite(suite);
