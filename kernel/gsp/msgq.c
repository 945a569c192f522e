// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The message queues: one block of host memory that holds a list of its own pages, the command
 * queue and the status queue. Each queue is a page of header and a ring of page-sized slots.
 * Nothing here waits or touches a register, and the caller does the locking.
 */

#include <linux/device.h>
#include <linux/dma-mapping.h>

#include "gsp/msgq.h"

#define COMMAND_OFFSET GSP_PAGE_SIZE
#define STATUS_OFFSET (COMMAND_OFFSET + GSP_QUEUE_SIZE)
#define BLOCK_BYTES (STATUS_OFFSET + GSP_QUEUE_SIZE)
#define BLOCK_PAGES (BLOCK_BYTES / GSP_PAGE_SIZE)

int skua_msgq_init(struct skua_msgq *msgq, struct device *dev)
{
	u64 *pages;
	void *block;

	msgq->message = devm_kmalloc(dev, SKUA_MSGQ_MAX_MESSAGE, GFP_KERNEL);
	msgq->outgoing = devm_kmalloc(dev, SKUA_MSGQ_MAX_MESSAGE, GFP_KERNEL);
	block = dmam_alloc_coherent(dev, BLOCK_BYTES, &msgq->dma_addr, GFP_KERNEL);
	if (!msgq->message || !msgq->outgoing || !block)
		return -ENOMEM;

	pages = block;
	for (int i = 0; i < BLOCK_PAGES; i++)
		pages[i] = msgq->dma_addr + i * GSP_PAGE_SIZE;

	msgq->command = block + COMMAND_OFFSET;
	msgq->status = block + STATUS_OFFSET;
	msgq->own_read_slot = (u32 *)(msgq->command + 1);
	skua_msgq_reset(msgq);
	return 0;
}

/* Empties both queues, for a firmware that is yet to boot. */
void skua_msgq_reset(struct skua_msgq *msgq)
{
	msgq->peer_read_slot = NULL;
	msgq->write_slot = 0;
	msgq->read_slot = 0;
	msgq->sent = 0;
	msgq->received = 0;
	memset(msgq->status, 0, GSP_PAGE_SIZE);
	*msgq->own_read_slot = 0;
	*msgq->command = (struct gsp_queue_header){
		.size = GSP_QUEUE_SIZE,
		.slot_size = GSP_PAGE_SIZE,
		.slot_count = GSP_QUEUE_SLOTS,
		.flags = GSP_QUEUE_SWAP_READ_POINTERS,
		.read_slot_offset = sizeof(*msgq->command),
		.slots_offset = GSP_PAGE_SIZE,
	};
}

void skua_msgq_describe(const struct skua_msgq *msgq, struct gsp_rm_args *args)
{
	args->queues_dma_addr = msgq->dma_addr;
	args->queues_page_count = BLOCK_PAGES;
	args->command_queue_offset = COMMAND_OFFSET;
	args->status_queue_offset = STATUS_OFFSET;
}

/* Returns -EAGAIN until the firmware has written all of the status queue's header. */
int skua_msgq_link(struct skua_msgq *msgq)
{
	const struct gsp_queue_header *header = msgq->status;
	u32 offset = READ_ONCE(header->read_slot_offset);

	if (READ_ONCE(header->size) != GSP_QUEUE_SIZE ||
	    READ_ONCE(header->slot_size) != GSP_PAGE_SIZE ||
	    READ_ONCE(header->slot_count) != GSP_QUEUE_SLOTS ||
	    READ_ONCE(header->slots_offset) != GSP_PAGE_SIZE ||
	    !(READ_ONCE(header->flags) & GSP_QUEUE_SWAP_READ_POINTERS) ||
	    offset < sizeof(*header) || offset >= GSP_PAGE_SIZE || !IS_ALIGNED(offset, sizeof(u32)))
		return -EAGAIN;

	msgq->peer_read_slot = (const void *)header + offset;
	return 0;
}

static void *queue_slot(struct gsp_queue_header *queue, u32 slot)
{
	return (void *)queue + (1 + slot % GSP_QUEUE_SLOTS) * GSP_PAGE_SIZE;
}

static size_t message_size(const struct gsp_message *message)
{
	return offsetof(struct gsp_message, rpc) + (size_t)message->rpc.length;
}

/* Zero, for a message whose checksum is in place. It includes the padding to 8 bytes. */
static u32 message_checksum(const struct gsp_message *message, size_t size)
{
	const u64 *words = (const u64 *)message;
	u64 sum = 0;

	for (size_t i = 0; i < DIV_ROUND_UP(size, sizeof(*words)); i++)
		sum ^= words[i];
	return upper_32_bits(sum) ^ lower_32_bits(sum);
}

static u32 slots_for(size_t payload_size)
{
	return DIV_ROUND_UP(sizeof(struct gsp_message) + payload_size, GSP_PAGE_SIZE);
}

/* Returns zeroed room for the payload, or NULL if the queue is too full. */
void *skua_msgq_reserve(struct skua_msgq *msgq, size_t payload_size)
{
	u32 peer_slot = msgq->peer_read_slot ? READ_ONCE(*msgq->peer_read_slot) : 0;
	u32 free_slots = (peer_slot + GSP_QUEUE_SLOTS - msgq->write_slot - 1) % GSP_QUEUE_SLOTS;

	if (free_slots < slots_for(payload_size))
		return NULL;

	memset(msgq->outgoing, 0, slots_for(payload_size) * GSP_PAGE_SIZE);
	return msgq->outgoing->payload;
}

void skua_msgq_commit(struct skua_msgq *msgq, u32 function, size_t payload_size)
{
	struct gsp_message *message = msgq->outgoing;

	message->sequence = msgq->sent++;
	message->slot_count = slots_for(payload_size);
	message->rpc = (struct gsp_rpc_header){
		.version = GSP_RPC_VERSION,
		.signature = GSP_RPC_SIGNATURE,
		.length = sizeof(message->rpc) + payload_size,
		.function = function,
		.result = GSP_RPC_PENDING,
		.private_result = GSP_RPC_PENDING,
	};
	message->checksum = message_checksum(message, sizeof(*message) + payload_size);

	for (u32 i = 0; i < message->slot_count; i++)
		memcpy(queue_slot(msgq->command, msgq->write_slot + i),
		       (void *)message + i * GSP_PAGE_SIZE, GSP_PAGE_SIZE);
	msgq->write_slot = (msgq->write_slot + message->slot_count) % GSP_QUEUE_SLOTS;
	/* The firmware may read the message as soon as it sees the pointer. */
	dma_wmb();
	WRITE_ONCE(msgq->command->write_slot, msgq->write_slot);
}

static const char *message_problem(const struct skua_msgq *msgq)
{
	const struct gsp_message *message = msgq->message;

	if (message->rpc.length < sizeof(message->rpc) ||
	    message_size(message) > message->slot_count * GSP_PAGE_SIZE)
		return "a bad length";
	if (message_checksum(message, message_size(message)))
		return "a bad checksum";
	if (message->sequence != msgq->received)
		return "a bad sequence number";
	return NULL;
}

/*
 * Copies the next message to @msgq->message, where the firmware cannot change it, and checks it
 * there. Returns -EAGAIN if no whole message waits, or -EPROTO with *@problem set.
 */
int skua_msgq_receive(struct skua_msgq *msgq, const char **problem)
{
	u32 write_slot = READ_ONCE(msgq->status->write_slot);
	u32 waiting, slot_count;

	if (write_slot >= GSP_QUEUE_SLOTS) {
		*problem = "a bad write pointer";
		return -EPROTO;
	}
	waiting = (write_slot + GSP_QUEUE_SLOTS - msgq->read_slot) % GSP_QUEUE_SLOTS;
	if (!waiting)
		return -EAGAIN;

	/* Read the slots only after the pointer that covers them. */
	dma_rmb();
	memcpy(msgq->message, queue_slot(msgq->status, msgq->read_slot), GSP_PAGE_SIZE);
	slot_count = msgq->message->slot_count;
	if (!slot_count || slot_count > GSP_MESSAGE_MAX_SLOTS) {
		*problem = "a bad slot count";
		return -EPROTO;
	}
	if (slot_count > waiting)
		return -EAGAIN;

	for (u32 i = 1; i < slot_count; i++)
		memcpy((void *)msgq->message + i * GSP_PAGE_SIZE,
		       queue_slot(msgq->status, msgq->read_slot + i), GSP_PAGE_SIZE);

	*problem = message_problem(msgq);
	if (*problem)
		return -EPROTO;

	msgq->received++;
	msgq->read_slot = (msgq->read_slot + slot_count) % GSP_QUEUE_SLOTS;
	/* Finish reading the slots before the firmware may reuse them. */
	mb();
	WRITE_ONCE(*msgq->own_read_slot, msgq->read_slot);
	return 0;
}
