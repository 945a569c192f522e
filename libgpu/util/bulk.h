/* SPDX-License-Identifier: MIT */
/* Copies that go past the CPU's caches. Where a processor has no way to, they are memcpy(). */
#ifndef LIBGPU_BULK_H
#define LIBGPU_BULK_H

#include <stddef.h>
#include <stdint.h>

/* Does not read @dst first, as plain stores do. Must be followed by drain_write_combining(). */
void bulk_store(void *dst, const void *src, size_t size_bytes);
/* From write-combined memory, in whole cache lines. */
void bulk_load(void *dst, const void *src, size_t size_bytes);
/* Up to this size, bulk_load() of VRAM is faster than a copy engine. */
size_t bulk_quick_load_bytes(void);
/* Returns once this thread's stores through BAR1, up to the one of this byte, have reached VRAM. */
void bulk_read_back(const void *byte);
/* Returns the old value. It is not inline, so that a test can play a host that gets it wrong. */
uint32_t bulk_locked_add(uint32_t *word, uint32_t amount);

#endif
