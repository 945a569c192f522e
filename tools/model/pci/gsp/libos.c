// SPDX-License-Identifier: MIT
/*
 * The arguments of the firmware's operating system, and its logs. Source: open-gpu-kernel-modules
 * 570.144, libos_init_args.h, gsp_init_args.h and kernel_gsp.c.
 */
#include <stdio.h>

#include "model/pci/gsp/gsp.h"

#define KIND_CONTIGUOUS 1
#define PLACE_HOST 1
#define WORD_BYTES sizeof(uint64_t)

struct libos_region {
	uint64_t id;
	uint64_t dma_addr;
	uint64_t size_bytes;
	uint8_t kind;
	uint8_t place;
};

#define REGIONS (FIRMWARE_PAGE_BYTES / sizeof(struct libos_region))

struct rm_arguments {
	struct gsp_queue_arguments queues;
	uint32_t resume[3];
	uint32_t gpu_instance;
	uint8_t has_stack_in_dmem;
	uint64_t profiler[2];
};

static const char *const log_names[GSP_LOGS] = { "LOGINIT", "LOGINTR", "LOGRM", "LOGMNOC",
						 "LOGKRNL" };

#define NEEDED_LOGS 3
#define RM_LOG 2

static uint64_t id_of(const char *name)
{
	uint64_t id = 0;

	while (*name)
		id = id << 8 | (uint8_t)*name++;
	return id;
}

/* NULL, with no fault, if there is none. */
static const struct libos_region *find_region(const struct libos_region *regions, const char *name)
{
	for (size_t i = 0; i < REGIONS && regions[i].id; i++) {
		if (regions[i].id == id_of(name))
			return &regions[i];
	}
	return NULL;
}

static bool check_region(struct gsp *gsp, const struct libos_region *region, const char *name)
{
	gsp_set_subject(gsp, "libos argument %s", name);
	if (!region)
		return gsp_refuse(gsp, "no record has its id, %#" PRIx64, id_of(name));
	return gsp_expect(gsp, "the kind", region->kind, KIND_CONTIGUOUS) &&
	       gsp_expect(gsp, "the place", region->place, PLACE_HOST) &&
	       gsp_expect_aligned(gsp, "the address", region->dma_addr, FIRMWARE_PAGE_BYTES) &&
	       gsp_expect_at_least(gsp, "the size", region->size_bytes, FIRMWARE_PAGE_BYTES);
}

/* A log starts with its write position, and then the addresses of its own pages. */
static bool open_log(struct gsp *gsp, const struct libos_region *region, struct gsp_log *log)
{
	uint64_t pages = smaller(region->size_bytes / FIRMWARE_PAGE_BYTES, GSP_RADIX_ENTRIES - 1);
	uint64_t words[GSP_RADIX_ENTRIES];

	if (!chip_dma_is_mapped(gsp->chip, region->dma_addr, region->size_bytes, true))
		return gsp_refuse(gsp,
				  "its %#" PRIx64 " bytes at %#" PRIx64
				  " are not all mapped for writing",
				  region->size_bytes, region->dma_addr);
	if (!chip_dma_read(gsp->chip, region->dma_addr, words, sizeof(words), "a log buffer") ||
	    !gsp_expect(gsp, "the write position", words[0], 0))
		return false;
	for (uint64_t i = 0; i < pages; i++) {
		if (!gsp_expect(gsp, "an entry of the log's page list", words[1 + i],
				region->dma_addr + i * FIRMWARE_PAGE_BYTES))
			return false;
	}
	*log = (struct gsp_log){ region->dma_addr, region->size_bytes };
	return true;
}

static bool open_logs(struct gsp *gsp, const struct libos_region *regions)
{
	for (int i = 0; i < GSP_LOGS; i++) {
		const struct libos_region *region = find_region(regions, log_names[i]);

		if (!region && i >= NEEDED_LOGS && chip_tolerates(gsp->chip, QUIRK_THREE_LOGS))
			continue;
		if (!check_region(gsp, region, log_names[i]) ||
		    !open_log(gsp, region, &gsp->now.logs[i]))
			return false;
	}
	return true;
}

static bool read_rm_arguments(struct gsp *gsp, const struct libos_region *region)
{
	struct rm_arguments arguments;

	if (!check_region(gsp, region, "RMARGS") ||
	    !chip_dma_read(gsp->chip, region->dma_addr, &arguments, sizeof(arguments), "RMARGS"))
		return false;
	chip_trace_words(gsp->chip, "RMARGS", &arguments, sizeof(arguments));
	if (arguments.resume[0] | arguments.resume[1] | (uint8_t)arguments.resume[2])
		return gsp_refuse(gsp, "it asks for a resume, which is not modelled");
	return gsp_expect(gsp, "bDmemStack", arguments.has_stack_in_dmem, 1) &&
	       gsp_queue_link(gsp, &arguments.queues);
}

bool gsp_libos_start(struct gsp *gsp)
{
	struct libos_region regions[REGIONS];

	gsp_set_subject(gsp, "libos arguments");
	return chip_dma_read(gsp->chip, gsp->now.libos_dma_addr, regions, sizeof(regions),
			     "the libos arguments") &&
	       gsp_expect(gsp, "the first id (LOGINIT)", regions[0].id, id_of(log_names[0])) &&
	       open_logs(gsp, regions) && read_rm_arguments(gsp, find_region(regions, "RMARGS"));
}

/* The real records are binary and undocumented; these are lines of text, in a ring of words. */
static void write_log(struct gsp *gsp, int index, const char *text)
{
	struct gsp_log *log = &gsp->now.logs[index];
	char line[sizeof(gsp->subject) + 2 * WORD_BYTES] = { 0 };
	size_t size_bytes;

	if (!log->size_bytes)
		return;
	snprintf(line, sizeof(line) - WORD_BYTES, "%s\n", text);
	size_bytes = strlen(line);
	for (size_t at = 0; at < size_bytes; at += WORD_BYTES) {
		uint64_t word = 1 + log->written_words++ % (log->size_bytes / WORD_BYTES - 1);

		if (!chip_dma_write(gsp->chip, log->dma_addr + word * WORD_BYTES, line + at,
				    WORD_BYTES, log_names[index])) {
			log->size_bytes = 0;
			return;
		}
	}
	chip_dma_write(gsp->chip, log->dma_addr, &log->written_words, WORD_BYTES, log_names[index]);
}

void gsp_log_everywhere(struct gsp *gsp, const char *text)
{
	for (int i = 0; i < GSP_LOGS; i++)
		write_log(gsp, i, text);
}

void gsp_log_call(struct gsp *gsp, const char *text)
{
	write_log(gsp, RM_LOG, text);
}

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(libos_region, 32);
VENDOR_FIELD(libos_region, id, 0, 8);
VENDOR_FIELD(libos_region, dma_addr, 8, 8);
VENDOR_FIELD(libos_region, size_bytes, 16, 8);
VENDOR_FIELD(libos_region, kind, 24, 1);
VENDOR_FIELD(libos_region, place, 25, 1);
VENDOR_SIZE(rm_arguments, 72);
VENDOR_FIELD(rm_arguments, queues.page_list_dma_addr, 0, 8);
VENDOR_FIELD(rm_arguments, queues.page_count, 8, 4);
VENDOR_FIELD(rm_arguments, queues.command_offset, 16, 8);
VENDOR_FIELD(rm_arguments, queues.status_offset, 24, 8);
VENDOR_FIELD(rm_arguments, resume, 32, 12);
VENDOR_FIELD(rm_arguments, gpu_instance, 44, 4);
VENDOR_FIELD(rm_arguments, has_stack_in_dmem, 48, 1);
VENDOR_VALUE(KIND_CONTIGUOUS, 1);
VENDOR_VALUE(PLACE_HOST, 1);
