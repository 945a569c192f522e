/* SPDX-License-Identifier: MIT */
/* A range of VRAM. It reads as poison at first, and takes host memory only where it is touched. */
#ifndef MODEL_ENGINES_VRAM_H
#define MODEL_ENGINES_VRAM_H

#include <stdbool.h>
#include <stdint.h>

struct vram {
	uint8_t *cpu;
	uint64_t size_bytes;
	uint8_t *touched; /* a bit for each page; NULL if all pages hold their poison already */
};

/* With @cpu_visible, @cpu may be used without model_vram_page(). Returns 0 or -ENOMEM. */
int model_vram_init(struct vram *vram, uint64_t size_bytes, bool cpu_visible);
void model_vram_release(struct vram *vram);
/* The page that starts at @offset. */
uint8_t *model_vram_page(struct vram *vram, uint64_t offset);
/* Likewise, for a caller that will zero all of it: an untouched page is not poisoned first. */
uint8_t *model_vram_page_to_clear(struct vram *vram, uint64_t offset);

#endif
