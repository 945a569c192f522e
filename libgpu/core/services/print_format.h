/* SPDX-License-Identifier: MIT */
/* Turning the record of one printf() into text. Nothing in a record is trusted. */
#ifndef LIBGPU_CORE_SERVICES_PRINT_FORMAT_H
#define LIBGPU_CORE_SERVICES_PRINT_FORMAT_H

#include <stddef.h>

#include "kernels/services.h"

/* The largest double has 309 digits before its point, and a locale may group them. */
#define PRINT_FIELD_MAX_BYTES (PRINT_MAX_WIDTH + 1024)
#define PRINT_TEXT_MAX_BYTES (PRINT_RECORD_MAX_BYTES + PRINT_MAX_ARGUMENTS * PRINT_FIELD_MAX_BYTES)

/* The record is without its header. Returns the length of the text, which a NUL follows. */
size_t print_format(char text[PRINT_TEXT_MAX_BYTES + 1], const void *record, size_t size_bytes);

#endif
