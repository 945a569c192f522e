/* SPDX-License-Identifier: MIT */
/* The two rings in host memory that carry calls, replies and events. */
#ifndef MODEL_PCI_GSP_QUEUE_H
#define MODEL_PCI_GSP_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

#include "model/pci/gsp/fault_injection.h"

#define GSP_QUEUE_MAX_PAGES 512
/* Sixteen slots less both headers. A longer message goes on in continuation records. */
#define GSP_RECORD_MAX_BYTES 65456u
#define GSP_FUNCTION_CONTINUATION 71
#define GSP_FIRST_EVENT 0x1000

struct gsp;
struct gsp_outgoing;

struct gsp_queue_arguments {
	uint64_t page_list_dma_addr;
	uint32_t page_count;
	uint64_t command_offset;
	uint64_t status_offset;
};

/* Offsets are within the block of pages. */
struct gsp_ring {
	uint64_t header_offset;
	uint64_t slots_offset;
	uint64_t read_pointer_offset;
	uint32_t slot_count;
	uint32_t next_slot; /* that the firmware reads, or writes */
	uint32_t next_sequence;
};

struct gsp_message {
	uint32_t function;
	uint32_t result;
	uint32_t sequence;
	uint32_t size_bytes;
	uint8_t *payload;
	enum gsp_reply_fault reply_fault; /* of a reply whose element is to be damaged */
};

struct gsp_queues {
	uint64_t pages[GSP_QUEUE_MAX_PAGES];
	uint32_t page_count;
	struct gsp_ring commands;
	struct gsp_ring status;
	bool was_rung;
	uint32_t rung_slot; /* the host's write pointer at the last doorbell */
	struct gsp_message call; /* whose records are still coming, if it has a payload */
	struct gsp_outgoing *outbox; /* what waits for room in the status queue */
};

bool gsp_queue_link(struct gsp *gsp, const struct gsp_queue_arguments *arguments);
/* Takes one record, whose payload the caller frees. That is NULL if the queue is empty. */
bool gsp_queue_receive(struct gsp *gsp, struct gsp_message *record_out);
/* Puts a copy in the outbox. */
void gsp_queue_post(struct gsp *gsp, const struct gsp_message *message);
/* Sends as much of the outbox as there is room for. */
bool gsp_queue_flush(struct gsp *gsp);
void gsp_queue_discard(struct gsp *gsp);

#endif
