// SPDX-License-Identifier: MIT
/*
 * Source: open-gpu-kernel-modules 570.144, msgq.c, msgq_priv.h, message_queue_cpu.c,
 * message_queue_priv.h and g_rpc-message-header.h.
 */
#include "model/pci/gsp/gsp.h"

#define SLOT_BYTES FIRMWARE_PAGE_BYTES
#define ELEMENT_MAX_SLOTS 16
#define SWAPS_READ_POINTERS 1
#define RPC_VERSION 0x03000000
#define RPC_SIGNATURE 0x43505256

struct ring_header {
	uint32_t version;
	uint32_t size_bytes;
	uint32_t slot_bytes;
	uint32_t slot_count;
	uint32_t write_pointer;
	uint32_t flags;
	uint32_t read_pointer_offset;
	uint32_t slots_offset;
};

struct element {
	uint8_t authentication[32];
	uint32_t checksum;
	uint32_t element_sequence;
	uint32_t slot_count;
	uint32_t pad;
	/* The RPC header, where the length starts to count. */
	uint32_t version;
	uint32_t signature;
	uint32_t length_bytes;
	uint32_t function;
	uint32_t result;
	uint32_t private_result;
	uint32_t sequence;
	uint32_t spare;
};

#define ELEMENT_HEADER_BYTES offsetof(struct element, version)
#define RPC_HEADER_BYTES (sizeof(struct element) - ELEMENT_HEADER_BYTES)

struct gsp_outgoing {
	struct gsp_outgoing *next;
	struct element *element; /* of whole slots */
	enum gsp_reply_fault reply_fault;
};

/* No access crosses a page. */
static uint64_t block_address(struct gsp *gsp, uint64_t offset)
{
	return gsp->now.queues.pages[offset / SLOT_BYTES] + offset % SLOT_BYTES;
}

static bool block_read(struct gsp *gsp, uint64_t offset, void *data_out, size_t size_bytes)
{
	return chip_dma_read(gsp->chip, block_address(gsp, offset), data_out, size_bytes,
			     "the GSP's message queues");
}

static bool block_write(struct gsp *gsp, uint64_t offset, const void *data, size_t size_bytes)
{
	return chip_dma_write(gsp->chip, block_address(gsp, offset), data, size_bytes,
			      "the GSP's message queues");
}

static uint64_t slot_offset(const struct gsp_ring *ring, uint32_t ahead)
{
	return ring->slots_offset +
	       (uint64_t)(ring->next_slot + ahead) % ring->slot_count * SLOT_BYTES;
}

static uint64_t write_pointer_offset(const struct gsp_ring *ring)
{
	return ring->header_offset + offsetof(struct ring_header, write_pointer);
}

static uint32_t slots_between(const struct gsp_ring *ring, uint32_t from, uint32_t to)
{
	return (to + ring->slot_count - from) % ring->slot_count;
}

static uint32_t slots_for(uint32_t length_bytes)
{
	return round_up_to(ELEMENT_HEADER_BYTES + length_bytes, SLOT_BYTES) / SLOT_BYTES;
}

static bool read_pointer(struct gsp *gsp, const struct gsp_ring *ring, uint64_t offset,
			 const char *what, uint32_t *slot_out)
{
	if (!block_read(gsp, offset, slot_out, sizeof(*slot_out)))
		return false;
	return *slot_out < ring->slot_count ||
	       gsp_refuse(gsp, "the host's %s pointer is %u, expected it to wrap at %u", what,
			  *slot_out, ring->slot_count);
}

/* Moves past an element, and tells the host at @pointer_offset. */
static bool advance(struct gsp *gsp, struct gsp_ring *ring, uint32_t slots, uint64_t pointer_offset)
{
	ring->next_slot = (ring->next_slot + slots) % ring->slot_count;
	ring->next_sequence++;
	return block_write(gsp, pointer_offset, &ring->next_slot, sizeof(ring->next_slot));
}

static uint32_t checksum(const struct element *element)
{
	uint64_t sum = 0, word;

	for (size_t at = 0; at < ELEMENT_HEADER_BYTES + element->length_bytes; at += sizeof(word)) {
		memcpy(&word, (const uint8_t *)element + at, sizeof(word));
		sum ^= word;
	}
	return sum >> 32 ^ (uint32_t)sum;
}

static bool read_page_list(struct gsp *gsp, const struct gsp_queue_arguments *arguments)
{
	struct gsp_queues *queues = &gsp->now.queues;
	uint32_t count = arguments->page_count;

	if (!count || count > GSP_QUEUE_MAX_PAGES)
		return gsp_refuse(gsp, "the queues have %u pages, expected 1 to %u", count,
				  GSP_QUEUE_MAX_PAGES);
	if (!chip_dma_read(gsp->chip, arguments->page_list_dma_addr, queues->pages,
			   count * sizeof(queues->pages[0]), "the page list of the GSP's queues"))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		if (queues->pages[i] % SLOT_BYTES ||
		    !chip_dma_is_mapped(gsp->chip, queues->pages[i], SLOT_BYTES, true))
			return gsp_refuse(gsp,
					  "page %u of the queues is at %#" PRIx64
					  ", expected a page that is mapped for writing",
					  i, queues->pages[i]);
	}
	queues->page_count = count;
	return gsp_expect(gsp, "the first entry of the queues' page list", queues->pages[0],
			  arguments->page_list_dma_addr);
}

static struct ring_header header_for(uint64_t size_bytes)
{
	return (struct ring_header){
		.size_bytes = size_bytes,
		.slot_bytes = SLOT_BYTES,
		.slot_count = size_bytes / SLOT_BYTES - 1,
		.flags = SWAPS_READ_POINTERS,
		.read_pointer_offset = sizeof(struct ring_header),
		.slots_offset = SLOT_BYTES,
	};
}

static bool check_header(struct gsp *gsp, uint64_t offset, const struct ring_header *expected)
{
	struct ring_header header;

	gsp_set_subject(gsp, "command queue header");
	return block_read(gsp, offset, &header, sizeof(header)) &&
	       gsp_expect(gsp, "the version", header.version, expected->version) &&
	       gsp_expect(gsp, "the size", header.size_bytes, expected->size_bytes) &&
	       gsp_expect(gsp, "the slot size", header.slot_bytes, expected->slot_bytes) &&
	       gsp_expect(gsp, "the slot count", header.slot_count, expected->slot_count) &&
	       gsp_expect(gsp, "the flags word", header.flags, expected->flags) &&
	       gsp_expect(gsp, "the read pointer's offset", header.read_pointer_offset,
			  expected->read_pointer_offset) &&
	       gsp_expect(gsp, "the first slot's offset", header.slots_offset,
			  expected->slots_offset);
}

/* Each side writes only to its own ring, so a ring's read pointer lies in the other's header. */
static struct gsp_ring ring_at(uint64_t offset, const struct ring_header *header,
			       uint64_t other_offset)
{
	return (struct gsp_ring){
		.header_offset = offset,
		.slots_offset = offset + header->slots_offset,
		.read_pointer_offset = other_offset + sizeof(*header),
		.slot_count = header->slot_count,
	};
}

bool gsp_queue_link(struct gsp *gsp, const struct gsp_queue_arguments *arguments)
{
	const uint64_t least_bytes = (ELEMENT_MAX_SLOTS + 2) * SLOT_BYTES;
	uint64_t commands = arguments->command_offset, status = arguments->status_offset;
	uint64_t end = (uint64_t)arguments->page_count * SLOT_BYTES;
	struct ring_header command_header = header_for(status - commands);
	struct ring_header status_header = header_for(end - status);
	struct gsp_queues *queues = &gsp->now.queues;
	const uint32_t first_slot = 0;

	if (!read_page_list(gsp, arguments))
		return false;
	if (!commands || (commands | status) % SLOT_BYTES || commands > status || status > end ||
	    status - commands < least_bytes || end - status < least_bytes)
		return gsp_refuse(
			gsp,
			"the queues start at %#" PRIx64 " and %#" PRIx64 " of %#" PRIx64
			" bytes; expected the page list, then two queues of 18 pages or more",
			commands, status, end);
	queues->commands = ring_at(commands, &command_header, status);
	queues->status = ring_at(status, &status_header, commands);
	queues->was_rung = true;
	return check_header(gsp, commands, &command_header) &&
	       block_write(gsp, queues->commands.read_pointer_offset, &first_slot,
			   sizeof(first_slot)) &&
	       block_write(gsp, status, &status_header, sizeof(status_header));
}

static bool check_element(struct gsp *gsp, const struct element *element, uint32_t ready_slots)
{
	if (!gsp_expect(gsp, "the RPC header's version", element->version, RPC_VERSION) ||
	    !gsp_expect(gsp, "the RPC header's signature", element->signature, RPC_SIGNATURE))
		return false;
	if (element->length_bytes < RPC_HEADER_BYTES ||
	    element->length_bytes > RPC_HEADER_BYTES + GSP_RECORD_MAX_BYTES)
		return gsp_refuse(gsp, "the length is %u, expected 32 plus a payload of at most %u",
				  element->length_bytes, GSP_RECORD_MAX_BYTES);
	return gsp_expect(gsp, "the slot count", element->slot_count,
			  slots_for(element->length_bytes)) &&
	       gsp_expect_at_least(gsp, "the write pointer's lead", ready_slots,
				   element->slot_count) &&
	       gsp_expect(gsp, "the element's sequence number", element->element_sequence,
			  gsp->now.queues.commands.next_sequence);
}

/* Returns the element, for the caller to free. */
static struct element *read_element(struct gsp *gsp, uint32_t ready_slots)
{
	const struct gsp_ring *ring = &gsp->now.queues.commands;
	struct element head, *element;
	bool is_good = true;

	gsp_set_subject(gsp, "element in slot %u of the command queue", ring->next_slot);
	if (!block_read(gsp, slot_offset(ring, 0), &head, sizeof(head)) ||
	    !check_element(gsp, &head, ready_slots))
		return NULL;
	element = chip_alloc(head.slot_count * SLOT_BYTES);
	for (uint32_t i = 0; is_good && i < head.slot_count; i++)
		is_good = block_read(gsp, slot_offset(ring, i), (uint8_t *)element + i * SLOT_BYTES,
				     SLOT_BYTES);
	/* The host may have changed the header since it was checked. */
	*element = head;
	if (is_good &&
	    gsp_expect(gsp, "the checksum", head.checksum, head.checksum ^ checksum(element)))
		return element;
	free(element);
	return NULL;
}

bool gsp_queue_receive(struct gsp *gsp, struct gsp_message *record_out)
{
	struct gsp_queues *queues = &gsp->now.queues;
	struct gsp_ring *ring = &queues->commands;
	struct element *element;
	uint32_t slots;

	*record_out = (struct gsp_message){ 0 };
	gsp_set_subject(gsp, "command queue");
	if (queues->was_rung &&
	    !read_pointer(gsp, ring, write_pointer_offset(ring), "write", &queues->rung_slot))
		return false;
	queues->was_rung = false;
	if (ring->next_slot == queues->rung_slot)
		return true;
	element = read_element(gsp, slots_between(ring, ring->next_slot, queues->rung_slot));
	if (!element)
		return false;
	slots = element->slot_count;
	if (!advance(gsp, ring, slots, ring->read_pointer_offset)) {
		free(element);
		return false;
	}
	record_out->function = element->function;
	record_out->sequence = element->sequence;
	record_out->size_bytes = element->length_bytes - RPC_HEADER_BYTES;
	record_out->payload = memmove(element, element + 1, record_out->size_bytes);
	return true;
}

static struct gsp_outgoing *make_record(const struct gsp_message *message, uint32_t offset)
{
	uint32_t size_bytes = smaller(message->size_bytes - offset, GSP_RECORD_MAX_BYTES);
	uint32_t slots = slots_for(RPC_HEADER_BYTES + size_bytes);
	struct gsp_outgoing *record = chip_alloc(sizeof(*record));

	record->reply_fault = message->reply_fault;
	record->element = chip_alloc(slots * SLOT_BYTES);
	*record->element = (struct element){
		.slot_count = slots,
		.version = RPC_VERSION,
		.signature = RPC_SIGNATURE,
		.length_bytes = RPC_HEADER_BYTES + size_bytes,
		.function = offset ? GSP_FUNCTION_CONTINUATION : message->function,
		.result = message->result,
		.private_result = message->result,
		.sequence = message->sequence,
	};
	if (size_bytes)
		memcpy(record->element + 1, message->payload + offset, size_bytes);
	return record;
}

void gsp_queue_post(struct gsp *gsp, const struct gsp_message *message)
{
	struct gsp_outgoing **end = &gsp->now.queues.outbox;
	uint32_t offset = 0;

	do {
		while (*end)
			end = &(*end)->next;
		*end = make_record(message, offset);
		offset += GSP_RECORD_MAX_BYTES;
	} while (offset < message->size_bytes);
}

static void drop_first_record(struct gsp_queues *queues)
{
	struct gsp_outgoing *record = queues->outbox;

	queues->outbox = record->next;
	free(record->element);
	free(record);
}

static bool write_element(struct gsp *gsp, struct element *element,
			  enum gsp_reply_fault reply_fault)
{
	struct gsp_ring *ring = &gsp->now.queues.status;
	uint32_t slots = element->slot_count;

	element->element_sequence =
		ring->next_sequence + (reply_fault == GSP_REPLY_FAULT_MISNUMBERED);
	element->slot_count += reply_fault == GSP_REPLY_FAULT_TORN;
	element->checksum = checksum(element);
	element->private_result ^= reply_fault == GSP_REPLY_FAULT_FLIPPED;
	for (uint32_t i = 0; i < slots; i++) {
		if (!block_write(gsp, slot_offset(ring, i), (uint8_t *)element + i * SLOT_BYTES,
				 SLOT_BYTES))
			return false;
	}
	if (!advance(gsp, ring, slots, write_pointer_offset(ring)))
		return false;
	/* Assumed: replies raise no interrupt. Every public driver polls for them. */
	if (element->function > GSP_FIRST_EVENT)
		gsp_interrupt(gsp, GSP_IRQ_MESSAGE);
	return true;
}

bool gsp_queue_flush(struct gsp *gsp)
{
	struct gsp_queues *queues = &gsp->now.queues;
	struct gsp_ring *ring = &queues->status;

	gsp_set_subject(gsp, "status queue");
	while (queues->outbox && !gsp_holds_replies(gsp)) {
		uint32_t read_slot, used_slots;

		if (!read_pointer(gsp, ring, ring->read_pointer_offset, "read", &read_slot))
			return false;
		used_slots = slots_between(ring, read_slot, ring->next_slot);
		if (used_slots + queues->outbox->element->slot_count >= ring->slot_count)
			break;
		if (!write_element(gsp, queues->outbox->element, queues->outbox->reply_fault))
			return false;
		drop_first_record(queues);
	}
	return true;
}

void gsp_queue_discard(struct gsp *gsp)
{
	while (gsp->now.queues.outbox)
		drop_first_record(&gsp->now.queues);
	free(gsp->now.queues.call.payload);
}

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(ring_header, 32);
VENDOR_FIELD(ring_header, version, 0, 4);
VENDOR_FIELD(ring_header, size_bytes, 4, 4);
VENDOR_FIELD(ring_header, slot_bytes, 8, 4);
VENDOR_FIELD(ring_header, slot_count, 12, 4);
VENDOR_FIELD(ring_header, write_pointer, 16, 4);
VENDOR_FIELD(ring_header, flags, 20, 4);
VENDOR_FIELD(ring_header, read_pointer_offset, 24, 4);
VENDOR_FIELD(ring_header, slots_offset, 28, 4);
VENDOR_SIZE(element, 80);
VENDOR_FIELD(element, checksum, 32, 4);
VENDOR_FIELD(element, element_sequence, 36, 4);
VENDOR_FIELD(element, slot_count, 40, 4);
VENDOR_FIELD(element, version, 48, 4);
VENDOR_FIELD(element, signature, 52, 4);
VENDOR_FIELD(element, length_bytes, 56, 4);
VENDOR_FIELD(element, function, 60, 4);
VENDOR_FIELD(element, result, 64, 4);
VENDOR_FIELD(element, private_result, 68, 4);
VENDOR_FIELD(element, sequence, 72, 4);
VENDOR_VALUE(SLOT_BYTES, 0x1000);
VENDOR_VALUE(ELEMENT_MAX_SLOTS, 0x10);
VENDOR_VALUE(SWAPS_READ_POINTERS, 1);
VENDOR_VALUE(RPC_VERSION, 0x3000000);
VENDOR_VALUE(RPC_SIGNATURE, 0x43505256);
VENDOR_VALUE(GSP_FUNCTION_CONTINUATION, 0x47);
VENDOR_VALUE(GSP_FIRST_EVENT, 0x1000);
VENDOR_VALUE(GSP_RECORD_MAX_BYTES, 0xffb0);
