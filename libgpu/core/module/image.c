// SPDX-License-Identifier: MIT
/* Images as they lie in memory, before any device has them. */
#include <ctype.h>
#include <elf.h>
#include <gpu.h>
#include <stdlib.h>
#include <string.h>

#include "core/device/check.h"
#include "elf/cubin.h"
#include "elf/fatbin.h"
#include "util/file.h"
#include "util/macros.h"

#define MAGIC_BYTES 4

static bool is_elf(const void *image, size_t size_bytes)
{
	return size_bytes >= SELFMAG && !memcmp(image, ELFMAG, SELFMAG);
}

static uint64_t end_of(uint64_t offset, uint64_t size_bytes)
{
	return range_fits(offset, size_bytes, UINT64_MAX) ? offset + size_bytes : UINT64_MAX;
}

/* ptxas and nvlink write both tables of headers last. */
static uint64_t elf_bytes(const void *image)
{
	Elf64_Ehdr header;

	memcpy(&header, image, sizeof(header));
	return max_u64(max_u64(end_of(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)),
			       end_of(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))),
		       sizeof(header));
}

static int check_size(uint64_t size_bytes)
{
	if (size_bytes > GPU_MODULE_MAX_BYTES)
		return fail(-EFBIG, "the image is beyond the limit of %u bytes",
			    GPU_MODULE_MAX_BYTES);
	return 0;
}

int gpu_image_get_size(const void *image, size_t *size_bytes_out)
{
	struct fatbin_walk walk;
	uint64_t size_bytes;
	int ret;

	if (!image || !size_bytes_out)
		return fail_null(image ? "size_bytes_out" : "image");
	size_bytes = strnlen(image, MAGIC_BYTES);
	if (is_elf(image, size_bytes)) {
		size_bytes = elf_bytes(image);
	} else if (fatbin_has_magic(image, size_bytes)) {
		ret = fatbin_begin(&walk, image, PTRDIFF_MAX);
		if (ret)
			return ret;
		size_bytes = walk.next - (const char *)image + walk.left_bytes;
	} else {
		size_bytes = strnlen(image, (size_t)GPU_MODULE_MAX_BYTES + 1);
	}
	ret = check_size(size_bytes);
	if (!ret)
		*size_bytes_out = size_bytes;
	return ret;
}

/* Whether the text agrees with a prefix for as long as both last. */
static bool may_start_with(const char *text, const char *end, const char *prefix)
{
	return !memcmp(text, prefix, min_u64(end - text, strlen(prefix)));
}

/* PTX is text whose first directive is .version. */
static bool may_be_ptx(const char *text, const char *end)
{
	if (memchr(text, 0, end - text))
		return false;
	while (text < end) {
		const char *closer = NULL;

		if (*text == '#' || may_start_with(text, end, "//"))
			closer = "\n";
		else if (may_start_with(text, end, "/*"))
			closer = "*/";
		else if (!isspace((unsigned char)*text))
			return may_start_with(text, end, ".version");
		text = closer ? memmem(text, end - text, closer, strlen(closer)) : text;
		if (!text)
			break;
		text += closer ? strlen(closer) : 1;
	}
	return true;
}

static int check_start(const void *start, size_t size_bytes, const void *unused)
{
	if (cubin_sm_version(start, size_bytes) || fatbin_has_magic(start, size_bytes) ||
	    may_be_ptx(start, (const char *)start + size_bytes))
		return 0;
	return fail(-ENOEXEC, "this is no cubin, fatbin or PTX");
}

int gpu_image_read_file(const char *path, void **image_out, size_t *size_bytes_out)
{
	int ret;

	if (!path)
		return fail_null("path");
	if (!image_out || !size_bytes_out)
		return fail_null(image_out ? "size_bytes_out" : "image_out");
	ret = file_read_whole(path, GPU_MODULE_MAX_BYTES, &(struct file_probe){ check_start },
			      image_out, size_bytes_out);
	return ret ? fail(ret, "%s: %s", path, error_text()) : 0;
}

static int choose_in_fatbin(const void *image, size_t size_bytes, const struct chip *chip,
			    struct fatbin_entry *entry_out)
{
	struct fatbin_entry entry;
	struct fatbin_walk walk;
	uint64_t best_rank = 0;
	int ret = fatbin_begin(&walk, image, size_bytes);

	while (!ret && walk.left_bytes) {
		ret = fatbin_next(&walk, &entry);
		if (!ret && fatbin_rank(&entry, FATBIN_PTX, chip) > best_rank) {
			best_rank = fatbin_rank(&entry, FATBIN_PTX, chip);
			*entry_out = entry;
		}
	}
	if (ret)
		return ret;
	if (!fatbin_choose(image, size_bytes, chip, &entry))
		*entry_out = entry;
	else if (!best_rank)
		return -ENOENT;
	return 0;
}

static int choose(const void *image, size_t size_bytes, const struct chip *chip,
		  struct fatbin_entry *entry_out)
{
	uint32_t built_for;
	int ret;

	if (fatbin_has_magic(image, size_bytes))
		return choose_in_fatbin(image, size_bytes, chip, entry_out);
	*entry_out = (struct fatbin_entry){
		.kind = FATBIN_CUBIN,
		.stored = image,
		.stored_bytes = size_bytes,
		.size_bytes = size_bytes,
	};
	if (!is_elf(image, size_bytes) &&
	    memmem(image, size_bytes, ".version", strlen(".version"))) {
		entry_out->kind = FATBIN_PTX;
		return 0;
	}
	ret = cubin_check_kind(image, size_bytes, chip);
	built_for = cubin_sm_version(image, size_bytes);
	return ret && built_for && !chip_runs_cubin(chip, built_for) ? -ENOENT : ret;
}

/* With a zero after it. */
static int unpack(const struct fatbin_entry *entry, void **bytes_out)
{
	void *unpacked = NULL;
	char *bytes;

	if (entry->compression != FATBIN_PLAIN) {
		int ret = fatbin_unpack(entry, GPU_MODULE_MAX_BYTES, &unpacked);

		if (ret)
			return ret;
	}
	bytes = realloc(unpacked, entry->size_bytes + 1);
	if (!bytes) {
		free(unpacked);
		return fail_no_memory();
	}
	if (entry->compression == FATBIN_PLAIN)
		memcpy(bytes, entry->stored, entry->size_bytes);
	bytes[entry->size_bytes] = 0;
	*bytes_out = bytes;
	return 0;
}

int gpu_image_extract(const void *image, size_t size_bytes, uint32_t sm_version,
		      struct gpu_code *code)
{
	/* Without a table, only a cubin of the very same version is known to run. */
	const struct chip unknown = { .sm_version = sm_version, .oldest_sm_version = sm_version };
	const struct chip *chip = chip_find_by_sm(sm_version) ?: &unknown;
	struct fatbin_entry entry = { 0 };
	struct gpu_code found = { 0 };
	int ret = image ? check_size(size_bytes) : fail_null("image");

	if (!ret)
		ret = choose(image, size_bytes, chip, &entry);
	if (!ret)
		ret = unpack(&entry, &found.bytes);
	if (ret)
		return ret;
	found.kind = entry.kind == FATBIN_PTX ? GPU_CODE_PTX : GPU_CODE_CUBIN;
	found.size_bytes = found.kind == GPU_CODE_PTX ? strlen(found.bytes) : entry.size_bytes;
	ret = write_output_struct(code, &found, sizeof(found), "code");
	if (ret)
		free(found.bytes);
	return ret;
}
