// SPDX-License-Identifier: MIT
#include "model/pci/fsp/release.h"

#include <inttypes.h>
#include <string.h>

#include "model/engines/util.h"

/* Read from linux-firmware's nvidia/gh100/gsp/{fmc,bootloader,gsp}-570.144.bin. */
const struct firmware_release firmware_570_144 = {
	.fmc = { "the FMC's image section", 165448,
		 "f3105e5cc68b39b5630ad6c9c14288833e6c6cfa6eaabe031caddbf79c0604b44de165e39914d1530d3f4cd66b75aca2" },
	.fmc_key = { "the FMC's publickey section", 384,
		     "8a52f22cd072c937a7966e03093fe9c95e3b0a71e3f7e82a0a9a60f3ba848df7bb7f141f38d8f4c3427e24adb1e260e3" },
	.fmc_signature = { "the FMC's signature section", 384,
			   "2c0cb275524a075398613a43921afbbfcc1c4822bd37cb738add5bcb686cbac03ee6f8a3977f6eae89572bccea8a532c" },
	.bootloader = { "the bootloader's data", 167936,
			"155ddae736d051d8875ef62f599d0a78e2b7de6e88f02694b3326d507f9ff71a545f2fc7da4ba6acd00c3e48f12982b3" },
	.image = { "the .fwimage section", 0x3c99000,
		   "0a2bcd2afc4c5ba5905fd8665c738fb0d5283ff171c1bd2b07ca14a870a85d3da007a7ca49740745aa62ce9babf7a218" },
	.image_signature = { "the .fwsignature_gh100 section", 4096,
			     "85697ea07498a68391b8abc91f52e46a9c23e22be11c67dded9d4cd71ec0911b96d259dbd89a7a8adcb0b0002941c3a5" },
	.bootloader_code_offset = 0xb100,
	.bootloader_data_offset = 0xa00,
	.bootloader_manifest_offset = 0,
	.app_version = 0,
	/* Measured on an H200 with release 580.178.04. Assumed: this one gives the same. */
	.context_sizes = {
		[0x00] = { 0x1d6500, 0x1000 },
		[0x08] = { 0x28200, 0x1000 },
		[0x09] = { 0x2c500, 0x1000 },
		[0x0a] = { 0, 0x1000 },
		[0x0b] = { 0x1, 0x1000 },
		[0x0c] = { 0x270000, 0x100 },
		[0x0d] = { 0x20000, 0x100 },
		[0x0e] = { 0x19e9080, 0x1000 },
		[0x0f] = { 0x82000, 0x100 },
		[0x10] = { 0x7000, 0x1000 },
		[0x11] = { 0x3000, 0x100 },
		[0x12] = { 0x20000, 0x100 },
		[0x13] = { 0x11a600, 0x1000 },
		[0x14] = { 0x80000, 0x100 },
		[0x15] = { 0, 0x1000 },
		[0x16] = { 0x464, 0x1000 },
		[0x17] = { 0x10000, 0x1000 },
		[0x18] = { 0x80000, 0x1000 },
		[0x19] = { 0, 0x1000 },
	},
};

const struct firmware_part firmware_570_144_short_image = {
	"the start of the .fwimage section", 0x10000,
	"283e832e00408be2444acffa86940416d23c6f708fcce3126962c459b379105b552c21ce5a7b3580c71cd340ba159751"
};

bool firmware_part_has_digest(struct chip *chip, const struct firmware_part *part,
			      const char *digest)
{
	if (!strcmp(digest, part->digest))
		return true;
	chip_fault(chip,
		   "boot: what was given as %s (%" PRIu64
		   " bytes) has SHA-384 %.16s..., expected %.16s...",
		   part->name, part->size_bytes, digest, part->digest);
	return false;
}

bool firmware_hash_page(struct chip *chip, SHA2_CTX *sha, uint64_t dma_addr, size_t size_bytes,
			const char *what)
{
	uint8_t page[FIRMWARE_PAGE_BYTES];

	size_bytes = smaller(size_bytes, sizeof(page));
	if (!chip_dma_read(chip, dma_addr, page, size_bytes, what))
		return false;
	SHA384Update(sha, page, size_bytes);
	return true;
}

bool firmware_part_is_at(struct chip *chip, const struct firmware_part *part, uint64_t dma_addr)
{
	char digest[SHA384_DIGEST_STRING_LENGTH];
	SHA2_CTX sha;

	SHA384Init(&sha);
	for (uint64_t at = 0; at < part->size_bytes; at += FIRMWARE_PAGE_BYTES) {
		if (!firmware_hash_page(chip, &sha, dma_addr + at, part->size_bytes - at,
					part->name))
			return false;
	}
	return firmware_part_has_digest(chip, part, SHA384End(&sha, digest));
}
