// SPDX-License-Identifier: MIT
/* The records of a file that LIBGPU_DUMP wrote. They are read one at a time. */
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "common/cli.h"
#include "dump/dump.h"
#include "hw/chip.h"
#include "hw/dump_format.h"
#include "util/error.h"

#define RECORD_MAX_BYTES (1u << 20)
#define WORDS_PER_LINE 8

struct handle {
	uint32_t number;
	const struct chip *chip;
};

/* A tree of the handles that the file has described so far. */
static void *handles;

static int compare_handles(const void *a, const void *b)
{
	uint32_t first = ((const struct handle *)a)->number;
	uint32_t second = ((const struct handle *)b)->number;

	return (first > second) - (first < second);
}

static int set_chip(uint32_t number, const struct chip *chip)
{
	struct handle *handle = malloc(sizeof(*handle)), **node = NULL;

	if (handle) {
		handle->number = number;
		node = tsearch(handle, &handles, compare_handles);
	}
	if (!node || *node != handle)
		free(handle);
	if (!node)
		return cli_fail("out of memory");
	(*node)->chip = chip;
	return 0;
}

static const struct chip *get_chip(uint32_t number)
{
	struct handle **node = tfind(&(struct handle){ number }, &handles, compare_handles);

	return node ? (*node)->chip : chips[0];
}

static int fail_read(FILE *file)
{
	if (ferror(file))
		return cli_fail("cannot read it: %s", strerror(errno));
	return cli_fail("the dump is cut off");
}

static void print_owner(const struct dump_record *record)
{
	static const char *const channels[] = {
		[DUMP_COMPUTE_CHANNEL] = "compute",
		[DUMP_COPY_CHANNEL] = "copy",
		[DUMP_UPLOAD_CHANNEL] = "upload",
	};

	printf("handle %" PRIu32 ", ", record->handle);
	if (record->owner == DUMP_GRAPH)
		printf("graph %" PRIu64 ": ", record->number);
	else
		printf("queue %u, %s channel, point %#" PRIx64 ": ", record->queue,
		       channels[record->owner], record->number);
}

static int print_device(const struct dump_record *record, const uint32_t *data)
{
	struct dump_device device;
	const struct chip *chip;

	if (record->size_bytes < sizeof(device))
		return cli_fail("a device's record is too short");
	memcpy(&device, data, sizeof(device));
	if (chip_find(device.chip_id, "the dump's device", &chip))
		return cli_fail("%s", error_text());
	printf("handle %" PRIu32 ": device %" PRIu32 ", %s, classes %#" PRIx32 " (host), %#" PRIx32
	       " (compute), %#" PRIx32 " (copy)\n",
	       record->handle, device.index, chip->name, device.channel_class, device.compute_class,
	       device.copy_class);
	return set_chip(record->handle, chip);
}

static void print_words(const char *title, const uint32_t *bank, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (i == first)
			printf("  %s\n", title);
		if (!((i - first) % WORDS_PER_LINE))
			printf("    %04zx ", i * sizeof(*bank));
		printf(" %08" PRIx32, bank[i]);
		if (i + 1 == end || !((i + 1 - first) % WORDS_PER_LINE))
			putchar('\n');
	}
}

static int print_launch(const struct dump_record *record, uint32_t *data, bool verbose)
{
	const struct chip *chip = get_chip(record->handle);
	size_t first_param = chip->bank0->header_bytes / sizeof(*data);
	const uint32_t *bank = data + chip->qmd->size_bytes / sizeof(*data);

	if (record->size_bytes < chip->qmd->size_bytes + chip->bank0->header_bytes)
		return cli_fail("a launch's record is too short");
	print_owner(record);
	printf("descriptor at %#" PRIx64 "%s\n", record->va,
	       record->kind == DUMP_LINKED_LAUNCH ? ", linked to the one before" : "");
	descriptor_print(data, chip->qmd);
	if (verbose)
		print_words("launch values in bank 0", bank, 0, first_param);
	print_words("parameters in bank 0, with padding", bank, first_param,
		    (record->size_bytes - chip->qmd->size_bytes) / sizeof(*data));
	return 0;
}

static int print_call(const struct dump_record *record, const uint32_t *data)
{
	uint64_t entry;

	if (record->size_bytes != sizeof(entry))
		return cli_fail("a call's record has the wrong size");
	memcpy(&entry, data, sizeof(entry));
	print_owner(record);
	printf("calls %" PRIu32 " words at %#" PRIx64 "\n", push_ring_entry_len_dw(entry),
	       entry % (uint64_t)PUSH_VA_LIMIT);
	return 0;
}

static int print_record(const struct dump_record *record, uint32_t *data, bool verbose)
{
	if (record->kind < DUMP_DEVICE || record->kind > DUMP_LINKED_LAUNCH) {
		printf("%" PRIu32 " bytes of unknown kind %" PRIu32 "\n", record->size_bytes,
		       record->kind);
		return 0;
	}
	if (record->owner > DUMP_GRAPH)
		return cli_fail("the record has an unknown owner, %u", record->owner);
	switch (record->kind) {
	case DUMP_DEVICE:
		return print_device(record, data);
	case DUMP_WORDS:
		print_owner(record);
		printf("%zu words at %#" PRIx64 "\n", record->size_bytes / sizeof(*data),
		       record->va);
		return methods_print(data, record->size_bytes / sizeof(*data));
	case DUMP_CALL:
		return print_call(record, data);
	default:
		return print_launch(record, data, verbose);
	}
}

static int print_records(FILE *file, const char *path, bool verbose)
{
	static uint32_t data[RECORD_MAX_BYTES / sizeof(uint32_t)];
	struct dump_header header;
	struct dump_record record;
	uint64_t offset = sizeof(header);
	int status = 0;

	if (fread(&header.version, sizeof(header) - sizeof(header.magic), 1, file) != 1)
		return fail_read(file);
	if (header.version != DUMP_VERSION)
		return cli_fail("the dump has version %" PRIu32
				", but this gpu-dump reads version %d",
				header.version, DUMP_VERSION);
	while (!status && !ferror(stdout)) {
		size_t got = fread(&record, 1, sizeof(record), file);

		cli_set_subject("%s: record at byte %" PRIu64, path, offset);
		if (!got && feof(file))
			break;
		if (got != sizeof(record))
			return fail_read(file);
		if (record.size_bytes > sizeof(data) || record.size_bytes % sizeof(*data))
			return cli_fail("the dump is damaged: no record has %" PRIu32 " bytes",
					record.size_bytes);
		if (fread(data, 1, record.size_bytes, file) != record.size_bytes)
			return fail_read(file);
		status = print_record(&record, data, verbose);
		offset += sizeof(record) + record.size_bytes;
	}
	return status;
}

int commands_print(FILE *file, const char *path, bool verbose)
{
	int status = print_records(file, path, verbose);

	tdestroy(handles, free);
	handles = NULL;
	return status;
}
