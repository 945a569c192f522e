// SPDX-License-Identifier: MIT
#include "model/engines/vram.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/engines/util.h"
#include "model/model.h"

/* Few enough to map quickly, and enough to make the tile a small part of the whole. */
#define POISON_TILES 32

static void poison(void *memory, uint64_t size_bytes)
{
	uint32_t *words = memory;

	for (uint64_t i = 0; i < size_bytes / sizeof(*words); i++)
		words[i] = MODEL_POISON;
}

static bool fill_tile(int fd, uint64_t tile_bytes)
{
	uint32_t page[MODEL_PAGE_BYTES / sizeof(uint32_t)];

	poison(page, sizeof(page));
	for (uint64_t done = 0; done < tile_bytes; done += sizeof(page))
		if (write(fd, page, sizeof(page)) != (ssize_t)sizeof(page))
			return false;
	return true;
}

/*
 * The model cannot see the CPU's first access, so cover the range with copy-on-write tiles of
 * poison.
 */
static bool poison_by_tiles(struct vram *vram)
{
	uint64_t tile_bytes =
		smaller(round_up_to(vram->size_bytes / POISON_TILES, MODEL_BIG_PAGE_BYTES),
			MODEL_HUGE_PAGE_BYTES);
	int fd = memfd_create("model-poison", MFD_CLOEXEC);
	bool ok;

	if (fd < 0)
		return false;
	ok = fill_tile(fd, tile_bytes);
	for (uint64_t at = 0; ok && at < vram->size_bytes; at += tile_bytes)
		ok = mmap(vram->cpu + at, smaller(tile_bytes, vram->size_bytes - at),
			  PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd,
			  0) != MAP_FAILED;
	close(fd);
	return ok;
}

static bool poison_on_touch(struct vram *vram)
{
	/* Only a hint: without it, page faults are most of the time of a long copy. */
	madvise(vram->cpu, vram->size_bytes, MADV_HUGEPAGE);
	vram->touched = calloc(vram->size_bytes / MODEL_PAGE_BYTES / CHAR_BIT + 1, 1);
	return vram->touched;
}

int model_vram_init(struct vram *vram, uint64_t size_bytes, bool cpu_visible)
{
	void *cpu = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (cpu == MAP_FAILED)
		return -ENOMEM;
	*vram = (struct vram){ .cpu = cpu, .size_bytes = size_bytes };
	if (!(cpu_visible ? poison_by_tiles(vram) : poison_on_touch(vram))) {
		munmap(cpu, size_bytes);
		return -ENOMEM;
	}
	/* A child has no use for it, and copying its page tables would slow fork() down. */
	madvise(cpu, size_bytes, MADV_DONTFORK);
	return 0;
}

void model_vram_release(struct vram *vram)
{
	munmap(vram->cpu, vram->size_bytes);
	free(vram->touched);
}

/* Returns whether this is the first touch. */
static bool touch(struct vram *vram, uint64_t offset)
{
	uint64_t page = offset / MODEL_PAGE_BYTES;
	uint8_t bit = 1u << page % CHAR_BIT;

	if (!vram->touched || vram->touched[page / CHAR_BIT] & bit)
		return false;
	vram->touched[page / CHAR_BIT] |= bit;
	return true;
}

uint8_t *model_vram_page(struct vram *vram, uint64_t offset)
{
	if (touch(vram, offset))
		poison(vram->cpu + offset, MODEL_PAGE_BYTES);
	return vram->cpu + offset;
}

uint8_t *model_vram_page_to_clear(struct vram *vram, uint64_t offset)
{
	touch(vram, offset);
	return vram->cpu + offset;
}
