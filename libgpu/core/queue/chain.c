// SPDX-License-Identifier: MIT
#include "core/queue/chain.h"
#include "core/queue/command.h"

/* Sealing takes a few microseconds, which this many earlier launches hide. */
#define RUN_BEFORE_CHAIN 2

void chain_init(struct queue *queue, struct chain_gate *gate)
{
	struct push push = { gate->words };
	struct chain *chain = &queue->chain;

	gate->sealed = 0;
	queue->vram->chain_joins_landed = 0;
	chain->gate = gate;
	chain->joins = push_acquire_count(&push, queue_va(queue, &queue->vram->chain_joins_landed));
	chain->gate_entry = push_late_ring_entry((uintptr_t)gate->words, PUSH_ACQUIRE_DW);
}

static bool is_open(const struct chain *chain)
{
	return __atomic_load_n(&chain->gate->sealed, __ATOMIC_SEQ_CST) < chain->first_point;
}

static bool join(struct command *command, const struct hw_launch *launch, const void *image)
{
	struct queue *queue = command->queue;
	struct chain *chain = &queue->chain;
	uint32_t joins;
	bool open;

	/* This spares the barrier, when the GPU keeps up. */
	if (!is_open(chain))
		return false;
	joins = __atomic_add_fetch(chain->joins, 1, __ATOMIC_SEQ_CST);
	open = is_open(chain);
	if (open) {
		mmio_copy_lines(command->data, image, command->data_bytes);
		queue->device->chip->qmd->link(chain->tail, command->data_va,
					       launch->awaited_image_va);
		chain->tail = command->data;
		/* While the stores are on their way. */
		command_advance_linked(command);
		barrier_commands_before_put();
	}
	mmio_store32(&queue->vram->chain_joins_landed, joins);
	barrier_doorbell_before_return();
	return open;
}

static void start(struct command *command)
{
	struct chain *chain = &command->queue->chain;
	struct release seal = { (uintptr_t)&chain->gate->sealed, command->release.value, true };

	/* Only a private channel has chains, so these acquires need not be noted. */
	command->push.next = command->words;
	command->acquire_count = 0;
	push_release(&command->push, &seal);
	push_acquire(&command->push, seal.va, seal.value);
	command_call(command, &(struct call){ &chain->gate_entry, 1 });
	command_order(command);
	chain->first_point = seal.value;
	chain->tail = command->data;
}

static inline bool follows_launch(const struct command *command)
{
	return command->order_dw &&
	       command->queue->chain.launch_point == command->queue->last_point;
}

/* A link cannot run any words, nor raise an interrupt. */
static inline bool is_linkable(const struct command *command)
{
	const struct gpu_device *device = command->queue->device;

	return follows_launch(command) && command->port->is_direct && !device->context.is_careful &&
	       command_len_dw(command) == command->order_dw &&
	       !(command->release.for_cpu && device->backend->caps.sleep_needs_interrupt);
}

/* If it cannot join after all, it finds the latch open. */
void chain_place_launch(const struct command *command, struct hw_launch *launch)
{
	const struct chain *chain = &command->queue->chain;
	bool linkable = is_linkable(command);

	launch->grid_id = command->release.value;
	launch->image_va = command->data_va;
	launch->next_image_va = 0;
	launch->has_latch = linkable && launch_may_hand_over(launch);
	launch->awaited_image_va =
		linkable && chain->tail && launch_may_take_over(launch) ? chain->tail_latch_va : 0;
	launch->release = command->release;
}

uint64_t chain_submit_launch(struct command *command, const struct hw_launch *launch,
			     const void *image)
{
	struct queue *queue = command->queue;
	struct chain *chain = &queue->chain;
	bool linkable = is_linkable(command);

	chain->run = follows_launch(command) ? chain->run + 1 : 0;
	chain->launch_point = command->release.value;
	chain->tail_latch_va = launch->has_latch ? launch->image_va : 0;
	if (linkable && chain->tail) {
		if (join(command, launch, image)) {
			pthread_mutex_unlock(&queue->lock);
			return command->release.value;
		}
		/* A chain of one shows that the GPU keeps up. */
		if (chain->first_point == queue->last_point)
			chain->run = 0;
	}

	chain->tail = NULL;
	if (linkable && chain->run >= RUN_BEFORE_CHAIN)
		start(command);
	mmio_copy_lines(command->data, image, command->data_bytes);
	push_launch(&command->push, &queue->device->context, command->data_va);
	return command_submit(command);
}
