/* SPDX-License-Identifier: MIT */
/* The file that LIBGPU_DUMP writes: a header, then records, each followed by its data. Little-endian. */
#ifndef LIBGPU_HW_DUMP_FORMAT_H
#define LIBGPU_HW_DUMP_FORMAT_H

#include <stdint.h>

#define DUMP_MAGIC "SKUADUMP"
/* Raised when an older reader would misread a file. Readers skip unknown kinds of record. */
#define DUMP_VERSION 1

struct dump_header {
	char magic[8];
	uint32_t version;
	uint32_t zero;
};

enum dump_kind {
	DUMP_DEVICE = 1, /* struct dump_device */
	DUMP_WORDS = 2, /* push-buffer words */
	DUMP_CALL = 3, /* a ring entry for a graph's words, which an earlier record holds */
	DUMP_LAUNCH = 4, /* a launch descriptor, and constant bank 0 */
	DUMP_LINKED_LAUNCH = 5, /* the same, but started by the previous descriptor */
};

/* The first three are a queue's channels, in the order of enum backend_engine. */
enum dump_owner {
	DUMP_COMPUTE_CHANNEL = 0,
	DUMP_COPY_CHANNEL = 1,
	DUMP_UPLOAD_CHANNEL = 2,
	DUMP_GRAPH = 3,
};

struct dump_record {
	uint32_t kind;
	uint32_t size_bytes; /* of its data; a multiple of 4 */
	uint32_t handle; /* counts the devices that the process has opened, from zero */
	uint16_t owner;
	uint16_t queue;
	uint64_t number; /* the queue's point, or the graph's number */
	uint64_t va; /* the GPU address of the data */
};

struct dump_device {
	uint32_t index;
	uint32_t chip_id;
	uint32_t channel_class;
	uint32_t compute_class;
	uint32_t copy_class;
};

#endif
