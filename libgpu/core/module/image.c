// SPDX-License-Identifier: MIT
/* Images as they lie in memory, before any device has them. */
#include <ar.h>
#include <ctype.h>
#include <elf.h>
#include <gpu.h>
#include <stdlib.h>
#include <string.h>

#include "core/device/check.h"
#include "core/module/image.h"
#include "elf/cubin.h"
#include "elf/fatbin.h"
#include "util/file.h"
#include "util/macros.h"

#define MAGIC_BYTES 4
#define UTF8_MARK "\xef\xbb\xbf"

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

bool image_is_whole_cubin(const void *image, size_t size_bytes)
{
	return cubin_sm_version(image, size_bytes) && elf_bytes(image) <= size_bytes;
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

/* Some editors begin a text with it, and ptxas refuses it. */
static size_t mark_bytes(const void *text, size_t size_bytes)
{
	size_t length = strlen(UTF8_MARK);

	return size_bytes >= length && !memcmp(text, UTF8_MARK, length) ? length : 0;
}

/* PTX is text whose first directive is .version. A zero may end it. */
bool image_may_be_ptx(const void *start, size_t size_bytes)
{
	const char *text = (const char *)start + mark_bytes(start, size_bytes);
	const char *end = (const char *)start + strnlen(start, size_bytes);

	if (end + 1 < (const char *)start + size_bytes)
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

const char *image_suffix(const struct gpu_image *image)
{
	if (is_elf(image->bytes, image->size_bytes))
		return cubin_sm_version(image->bytes, image->size_bytes) ? ".cubin" : ".o";
	if (fatbin_has_magic(image->bytes, image->size_bytes))
		return ".fatbin";
	if (image->size_bytes >= SARMAG && !memcmp(image->bytes, ARMAG, SARMAG))
		return ".a";
	return image_may_be_ptx(image->bytes, image->size_bytes) ? ".ptx" : NULL;
}

static int check_start(const void *start, size_t size_bytes, const void *unused)
{
	if (cubin_sm_version(start, size_bytes) || fatbin_has_magic(start, size_bytes) ||
	    image_may_be_ptx(start, size_bytes))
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
	    memmem(image, strnlen(image, size_bytes), ".version", strlen(".version"))) {
		entry_out->kind = FATBIN_PTX;
		entry_out->stored += mark_bytes(image, size_bytes);
		entry_out->size_bytes -= mark_bytes(image, size_bytes);
		return 0;
	}
	ret = cubin_check_kind(image, size_bytes, chip);
	built_for = cubin_sm_version(image, size_bytes);
	return ret && built_for && !chip_runs_cubin(chip, built_for) ? -ENOENT : ret;
}

/* With a zero after it. */
static int unpack(const struct fatbin_entry *entry, void **bytes_out)
{
	char *bytes;

	if (entry->compression != FATBIN_PLAIN)
		return fatbin_unpack(entry, GPU_MODULE_MAX_BYTES, bytes_out);
	bytes = malloc(entry->size_bytes + 1);
	if (!bytes)
		return fail_no_memory();
	memcpy(bytes, entry->stored, entry->size_bytes);
	bytes[entry->size_bytes] = 0;
	*bytes_out = bytes;
	return 0;
}

int image_find_cubin(const void *image, size_t size_bytes, const struct chip *chip,
		     struct gpu_image *cubin_out)
{
	struct fatbin_entry entry = { 0 };
	int ret = choose(image, size_bytes, chip, &entry);

	if (ret)
		return ret;
	if (entry.kind != FATBIN_CUBIN || entry.compression != FATBIN_PLAIN)
		return fail(-ENOENT, "the image's code for sm_%u is PTX, or is compressed",
			    chip->sm_version);
	*cubin_out = (struct gpu_image){ entry.stored, entry.stored_bytes };
	return 0;
}

int image_extract(const void *image, size_t size_bytes, const struct chip *chip,
		  struct gpu_code *code_out)
{
	struct fatbin_entry entry = { 0 };
	int ret = choose(image, size_bytes, chip, &entry);

	if (!ret)
		ret = unpack(&entry, &code_out->bytes);
	if (ret)
		return ret;
	code_out->kind = entry.kind == FATBIN_PTX ? GPU_CODE_PTX : GPU_CODE_CUBIN;
	code_out->size_bytes =
		entry.kind == FATBIN_PTX ? strlen(code_out->bytes) : entry.size_bytes;
	return 0;
}

/* Without a table, only a cubin of the very same version is known to run. */
static struct chip chip_of(uint32_t sm_version)
{
	const struct chip *chip = chip_find_by_sm(sm_version);

	return chip ? *chip :
		      (struct chip){ .sm_version = sm_version, .oldest_sm_version = sm_version };
}

int gpu_image_find_cubin(const void *image, size_t size_bytes, uint32_t sm_version,
			 struct gpu_image *cubin_out)
{
	struct chip chip = chip_of(sm_version);

	if (!image || !cubin_out)
		return fail_null(image ? "cubin_out" : "image");
	return check_size(size_bytes) ?: image_find_cubin(image, size_bytes, &chip, cubin_out);
}

int gpu_image_extract(const void *image, size_t size_bytes, uint32_t sm_version,
		      struct gpu_code *code)
{
	struct chip chip = chip_of(sm_version);
	struct gpu_code found = { 0 };
	int ret = image ? check_size(size_bytes) : fail_null("image");

	if (!ret)
		ret = image_extract(image, size_bytes, &chip, &found);
	if (ret)
		return ret;
	ret = write_output_struct(code, &found, sizeof(found), "code");
	if (ret)
		free(found.bytes);
	return ret;
}
