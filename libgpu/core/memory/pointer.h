/* SPDX-License-Identifier: MIT */
/* The process's addresses that a program may take for host memory, but that the CPU cannot use. */
#ifndef LIBGPU_CORE_MEMORY_POINTER_H
#define LIBGPU_CORE_MEMORY_POINTER_H

#include "core/memory/arena.h"

/* For a range that has just been reserved for a device. */
void pointer_note_device(struct va_range range);
/* For device addresses or pinned pages that are about to be unmapped. */
void pointer_note_unmapping(struct va_range range);
/* As gpu_host_check(). @name begins the error text. */
int pointer_check(uint64_t va, const char *name);

#endif
