/* SPDX-License-Identifier: MIT */
#ifndef TESTS_UNIT_BACKEND_REMAP_H
#define TESTS_UNIT_BACKEND_REMAP_H

#include <gpu.h>

/* Memory keeps its contents when it is unmapped and mapped elsewhere, and its address is reused. */
void assert_memory_can_be_remapped(struct gpu_device *device, struct gpu_stream *stream);

#endif
