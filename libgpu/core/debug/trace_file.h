/* SPDX-License-Identifier: MIT */
/* The process's trace, in the Chrome trace format. Times are those of CLOCK_MONOTONIC. */
#ifndef LIBGPU_CORE_DEBUG_TRACE_FILE_H
#define LIBGPU_CORE_DEBUG_TRACE_FILE_H

#include <stdint.h>

#include "util/logfile.h"

struct trace_event {
	const char *category;
	const char *name; /* any bytes */
	uint32_t track; /* a thread's number, or from trace_file_add_track() */
	uint64_t begin_ns;
	uint64_t end_ns;
	uint32_t device;
	const char *args; /* members of a JSON object, each behind a comma */
	const char *outcome; /* NULL if it ended well */
};

extern struct logfile trace_file;

uint32_t trace_file_add_track(uint32_t device, uint32_t stream);
void trace_file_add(const struct trace_event *event);

#endif
