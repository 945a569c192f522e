/* SPDX-License-Identifier: MIT */
/* The fatbin parser. It validates everything that it reads. */
#ifndef LIBGPU_ELF_FATBIN_H
#define LIBGPU_ELF_FATBIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hw/chip.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define FATBIN_HEADER_BYTES 16

/* Kinds of entry. There are others, such as code for link-time optimisation. */
#define FATBIN_PTX 1
#define FATBIN_CUBIN 2

enum fatbin_compression {
	FATBIN_PLAIN,
	FATBIN_LZ4,
	FATBIN_ZSTD,
};

struct fatbin_entry {
	uint32_t kind;
	uint32_t sm_version;
	bool is_specific; /* architecture-specific, such as sm_90a */
	enum fatbin_compression compression;
	const char *stored; /* in the file */
	size_t stored_bytes;
	uint64_t size_bytes; /* uncompressed, as its header claims */
};

/* The entries that have not been read yet. */
struct fatbin_walk {
	const char *next;
	size_t left_bytes;
};

bool fatbin_has_magic(const void *file, size_t size_bytes);

/* These two fail with -ENOEXEC. There are more entries while left_bytes is not zero. */
int fatbin_begin(struct fatbin_walk *walk, const void *file, size_t size_bytes);
int fatbin_next(struct fatbin_walk *walk, struct fatbin_entry *entry_out);

/*
 * Zero unless the entry is of this kind and the chip can use it. Otherwise newer code ranks higher,
 * and then architecture-specific code.
 */
uint64_t fatbin_rank(const struct fatbin_entry *entry, uint32_t kind, const struct chip *chip);

/* Finds the best cubin for a chip, or fails with -ENOEXEC and lists what the fatbin holds. */
int fatbin_choose(const void *file, size_t size_bytes, const struct chip *chip,
		  struct fatbin_entry *entry_out);

/*
 * Unpacks a compressed entry, with a zero after it, into memory that the caller frees. Fails with
 * -EFBIG beyond max_bytes, with -ENOTSUP if the decompression library is missing, or with -ENOEXEC
 * or -ENOMEM.
 */
int fatbin_unpack(const struct fatbin_entry *entry, uint32_t max_bytes, void **bytes_out);

#endif
