/* SPDX-License-Identifier: MIT */
/* The firmware that the model boots. Comparing digests stands in for verifying signatures. */
#ifndef MODEL_PCI_FSP_RELEASE_H
#define MODEL_PCI_FSP_RELEASE_H

#include <sha2.h>

#include "model/pci/chip.h"

/* The firmware's page, whatever the host's is. */
#define FIRMWARE_PAGE_BYTES 4096u

struct firmware_part {
	const char *name;
	uint64_t size_bytes;
	char digest[SHA384_DIGEST_STRING_LENGTH]; /* as sha384sum prints it */
};

#define FIRMWARE_CONTEXT_SIZES 26

/* Of a graphics context's buffer. An alignment of 0 means that there is no such buffer. */
struct buffer_size {
	uint32_t size_bytes;
	uint32_t alignment;
};

struct firmware_release {
	struct firmware_part fmc;
	struct firmware_part fmc_key;
	struct firmware_part fmc_signature;
	struct firmware_part bootloader;
	struct firmware_part image;
	struct firmware_part image_signature;
	uint64_t bootloader_code_offset;
	uint64_t bootloader_data_offset;
	uint64_t bootloader_manifest_offset;
	uint32_t app_version;
	struct buffer_size context_sizes[FIRMWARE_CONTEXT_SIZES];
};

extern const struct firmware_release firmware_570_144;
extern const struct firmware_part firmware_570_144_short_image;

/* As firmware_attach(), for another release. @release must outlive the chip. */
void firmware_attach_release(struct chip *chip, const struct firmware_release *release);

/* These report a model fault when they fail. */
bool firmware_part_has_digest(struct chip *chip, const struct firmware_part *part,
			      const char *digest);
bool firmware_part_is_at(struct chip *chip, const struct firmware_part *part, uint64_t dma_addr);
/* Adds up to a page of host memory to @sha. */
bool firmware_hash_page(struct chip *chip, SHA2_CTX *sha, uint64_t dma_addr, size_t size_bytes,
			const char *what);

#endif
