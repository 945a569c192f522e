/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_GSP_MSGQ_H
#define SKUA_GSP_MSGQ_H

#include <linux/types.h>

#include "gsp/abi_boot.h"
#include "gsp/abi_rpc.h"

struct device;

/* Every call that the driver makes fits in one message. */
#define SKUA_MSGQ_MAX_MESSAGE (GSP_MESSAGE_MAX_SLOTS * GSP_PAGE_SIZE)
#define SKUA_MSGQ_MAX_PAYLOAD (SKUA_MSGQ_MAX_MESSAGE - sizeof(struct gsp_message))

/** struct skua_msgq - The two rings in host memory, and the driver's position in them. */
struct skua_msgq {
	/** @dma_addr: of the whole block */
	dma_addr_t dma_addr;
	/** @command: the queue that the driver writes */
	struct gsp_queue_header *command;
	/** @status: the queue that the firmware writes */
	struct gsp_queue_header *status;
	/** @own_read_slot: where the driver publishes @read_slot */
	u32 *own_read_slot;
	/** @peer_read_slot: the firmware's position in @command; NULL until skua_msgq_link() */
	const u32 *peer_read_slot;
	/** @write_slot: the next slot of @command */
	u32 write_slot;
	/** @read_slot: the next slot of @status */
	u32 read_slot;
	/** @sent: messages so far, and so the next one's sequence number */
	u32 sent;
	/** @received: likewise */
	u32 received;
	/** @message: a private copy of the last message received */
	struct gsp_message *message;
	/** @outgoing: the next message to send, in one piece, though its slots may wrap */
	struct gsp_message *outgoing;
};

int skua_msgq_init(struct skua_msgq *msgq, struct device *dev);
void skua_msgq_reset(struct skua_msgq *msgq);
void skua_msgq_describe(const struct skua_msgq *msgq, struct gsp_rm_args *args);
int skua_msgq_link(struct skua_msgq *msgq);

void *skua_msgq_reserve(struct skua_msgq *msgq, size_t payload_size);
void skua_msgq_commit(struct skua_msgq *msgq, u32 function, size_t payload_size);
int skua_msgq_receive(struct skua_msgq *msgq, const char **problem);

static inline size_t skua_message_payload_size(const struct gsp_message *message)
{
	return message->rpc.length - sizeof(message->rpc);
}

#endif
