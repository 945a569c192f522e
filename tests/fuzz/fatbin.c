// SPDX-License-Identifier: MIT
/* The fatbin parser: the choice of an image, and the unpacking of every entry. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "fuzz.h"
#include "elf/fatbin.h"
#include "util/macros.h"

/* Lower than the library's limit, for speed. */
#define MAX_UNPACKED_BYTES MIB

static void check_entry(const struct fatbin_entry *entry, const uint8_t *data, size_t size_bytes)
{
	void *bytes;
	int ret;

	assert(range_fits((const uint8_t *)entry->stored - data, entry->stored_bytes, size_bytes));
	if (entry->compression == FATBIN_PLAIN)
		return;
	ret = fatbin_unpack(entry, MAX_UNPACKED_BYTES, &bytes);
	if (entry->size_bytes > MAX_UNPACKED_BYTES)
		assert(ret == -EFBIG);
	else if (ret)
		assert(ret == -ENOEXEC);
	else
		free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	static const struct chip chip = { .sm_version = 90, .oldest_sm_version = 90 };
	struct fatbin_entry entry;
	struct fatbin_walk walk;
	int ret;

	if (!fatbin_has_magic(data, size_bytes))
		return 0;
	ret = fatbin_choose(data, size_bytes, &chip, &entry);
	if (ret)
		assert(ret == -ENOEXEC);
	else
		assert(entry.kind == FATBIN_CUBIN && entry.sm_version == chip.sm_version);

	if (fatbin_begin(&walk, data, size_bytes))
		return 0;
	while (walk.left_bytes && !fatbin_next(&walk, &entry))
		check_entry(&entry, data, size_bytes);
	return 0;
}
