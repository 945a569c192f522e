// SPDX-License-Identifier: MIT
/* Compressed entries. The libraries are loaded at first use, so that start-up stays fast. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <lz4.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zstd.h>

#include "elf/fatbin.h"
#include "util/error.h"
#include "util/macros.h"

#define HUGE_PAGE_BYTES (2 * MIB)

struct codec {
	const char *library;
	const char *symbol;
	/* Returns whether the output has exactly the size that the entry claims. */
	bool (*unpack)(void *function, const struct fatbin_entry *entry, void *out);

	void *_Atomic function;
};

static bool unpack_lz4(void *function, const struct fatbin_entry *entry, void *out)
{
	typeof(LZ4_decompress_safe) *decompress = function;

	return entry->stored_bytes <= LZ4_MAX_INPUT_SIZE &&
	       decompress(entry->stored, out, (int)entry->stored_bytes, (int)entry->size_bytes) ==
		       (int)entry->size_bytes;
}

static bool unpack_zstd(void *function, const struct fatbin_entry *entry, void *out)
{
	typeof(ZSTD_decompress) *decompress = function;

	return decompress(out, entry->size_bytes, entry->stored, entry->stored_bytes) ==
	       entry->size_bytes;
}

static struct codec codecs[] = {
	[FATBIN_LZ4] = { "liblz4.so.1", "LZ4_decompress_safe", unpack_lz4 },
	[FATBIN_ZSTD] = { "libzstd.so.1", "ZSTD_decompress", unpack_zstd },
};

/* Threads that race here find the same function. The library stays open. */
static void *find_function(struct codec *codec)
{
	void *function = atomic_load(&codec->function), *library;

	if (function)
		return function;
	library = dlopen(codec->library, RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		return NULL;
	function = dlsym(library, codec->symbol);
	atomic_store(&codec->function, function);
	return function;
}

/* Faulting in small pages one by one takes as long as decompressing into them. */
static char *alloc_output(size_t size_bytes)
{
	size_t huge_bytes = align_down(size_bytes + HUGE_PAGE_BYTES / 2, HUGE_PAGE_BYTES);
	void *bytes;

	if (!huge_bytes)
		return malloc(size_bytes);
	if (posix_memalign(&bytes, HUGE_PAGE_BYTES, max_u64(size_bytes, huge_bytes)))
		return NULL;
	madvise(bytes, huge_bytes, MADV_HUGEPAGE);
	return bytes;
}

int fatbin_unpack(const struct fatbin_entry *entry, uint32_t max_bytes, void **bytes_out)
{
	struct codec *codec = &codecs[entry->compression];
	void *function;
	char *bytes;

	if (entry->size_bytes > max_bytes)
		return fail(-EFBIG,
			    "the fatbin's code expands to %" PRIu64
			    " bytes, beyond the limit of %u",
			    entry->size_bytes, max_bytes);
	if (!entry->size_bytes)
		return fail(-ENOEXEC, "the fatbin is damaged: its code expands to nothing");
	function = find_function(codec);
	if (!function)
		return fail(-ENOTSUP,
			    "the fatbin is compressed: install %s, or build with --no-compress",
			    codec->library);

	bytes = alloc_output(entry->size_bytes + 1);
	if (!bytes)
		return fail_no_memory();
	if (!codec->unpack(function, entry, bytes)) {
		free(bytes);
		return fail(-ENOEXEC, "the fatbin is damaged: its code does not decompress");
	}
	bytes[entry->size_bytes] = 0;
	*bytes_out = bytes;
	return 0;
}
