// SPDX-License-Identifier: MIT
#include "model/engines/vram.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/engines/util.h"
#include "model/model.h"

/* Each tile is a mapping, of which Linux allows a process only vm.max_map_count. */
#define MAX_TILE_BYTES (16ull << 20)

static void poison(void *memory, uint64_t size_bytes)
{
	uint32_t *words = memory;

	for (uint64_t i = 0; i < size_bytes / sizeof(*words); i++)
		words[i] = MODEL_POISON;
}

void model_tile_init(struct poison_tile *tile)
{
	*tile = (struct poison_tile){ .fd = -1 };
	pthread_mutex_init(&tile->lock, NULL);
}

void model_tile_release(struct poison_tile *tile)
{
	if (tile->fd >= 0)
		close(tile->fd);
	pthread_mutex_destroy(&tile->lock);
}

static bool grow_tile_locked(struct poison_tile *tile, uint64_t size_bytes)
{
	uint32_t page[MODEL_PAGE_BYTES / sizeof(uint32_t)];

	if (tile->fd < 0)
		tile->fd = memfd_create("model-poison", MFD_CLOEXEC);
	poison(page, sizeof(page));
	for (; tile->size_bytes < size_bytes; tile->size_bytes += sizeof(page))
		if (pwrite(tile->fd, page, sizeof(page), (off_t)tile->size_bytes) !=
		    (ssize_t)sizeof(page))
			return false;
	return true;
}

/*
 * The model cannot see the CPU's first access, so cover the range with copy-on-write tiles of
 * poison.
 */
static bool poison_by_tiles(struct vram *vram, struct poison_tile *tile)
{
	uint64_t tile_bytes = smaller(vram->size_bytes, MAX_TILE_BYTES);
	bool ok;

	pthread_mutex_lock(&tile->lock);
	ok = grow_tile_locked(tile, tile_bytes);
	pthread_mutex_unlock(&tile->lock);
	for (uint64_t at = 0; ok && at < vram->size_bytes; at += tile_bytes)
		ok = mmap(vram->cpu + at, smaller(tile_bytes, vram->size_bytes - at),
			  PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, tile->fd,
			  0) != MAP_FAILED;
	return ok;
}

static bool poison_on_touch(struct vram *vram)
{
	/* Only a hint: without it, page faults are most of the time of a long copy. */
	madvise(vram->cpu, vram->size_bytes, MADV_HUGEPAGE);
	vram->touched = calloc(vram->size_bytes / MODEL_PAGE_BYTES / CHAR_BIT + 1, 1);
	return vram->touched;
}

int model_vram_init(struct vram *vram, uint64_t size_bytes, struct poison_tile *tile)
{
	void *cpu = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (cpu == MAP_FAILED)
		return -ENOMEM;
	*vram = (struct vram){ .cpu = cpu, .size_bytes = size_bytes };
	if (!(tile ? poison_by_tiles(vram, tile) : poison_on_touch(vram))) {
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
