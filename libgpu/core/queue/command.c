// SPDX-License-Identifier: MIT
#include <assert.h>

#include "core/queue/command.h"

#define COMMANDS_BYTES (QUEUE_MEMORY_BYTES - sizeof(struct queue_vram))
#define FENCE_BYTES COMMAND_ALIGN
/* A command's calls, its words before and after them, and a fence. */
#define SPARE_ENTRIES (COMMAND_MAX_CALLS + 3)

#define SIGNAL_EVERY_POINTS (QUEUE_RING_ENTRIES / 8)
#define SIGNAL_EVERY_BYTES (COMMANDS_BYTES / 8)

static_assert(BACKEND_MAX_QUEUES * PUSH_ACQUIRE_DW + 32 <= COMMAND_MAX_DW,
	      "the longest command fits");
static_assert(SIGNAL_EVERY_BYTES + 4 * COMMAND_MAX_DATA_BYTES < COMMANDS_BYTES,
	      "a full queue holds a signalled command");

static uint64_t timeline_va(const struct queue *queue, bool signalled)
{
	return signalled ? (uintptr_t)&queue->host->timeline :
			   queue_va(queue, &queue->vram->timeline);
}

static const struct point_record *record_of(const struct queue *queue, uint64_t point)
{
	return &queue->records[point % QUEUE_RING_ENTRIES];
}

/* A command is contiguous, so one that would cross the end starts the next lap. */
static uint64_t place_command(const struct queue *queue, uint64_t size_bytes)
{
	uint64_t left = COMMANDS_BYTES - queue->position % COMMANDS_BYTES;

	return size_bytes <= left ? queue->position : queue->position + left;
}

/*
 * Room is kept for a fence behind the command, so that appending one never stalls. The command that
 * was reached last counts as busy: the GPU may touch a descriptor just after its release.
 */
static bool has_room(const struct queue *queue, uint64_t reached, uint64_t end_position)
{
	const struct point_record *oldest = record_of(queue, reached);

	return queue->last_point + 2 - reached < QUEUE_RING_ENTRIES &&
	       queue->entries_written + SPARE_ENTRIES - oldest->entries_before <
		       QUEUE_RING_ENTRIES &&
	       end_position + FENCE_BYTES - oldest->position <= COMMANDS_BYTES;
}

void command_order(struct command *command)
{
	const struct queue *queue = command->queue;
	uint64_t last = queue->last_point;

	if (queue_reached(queue) != last)
		push_acquire(&command->push,
			     timeline_va(queue, queue->last_signalled_point == last), last);
}

static void open_command(struct command *command, struct queue *queue, uint64_t position,
			 uint32_t data_bytes, bool signalled)
{
	command->queue = queue;
	command->channel = queue->last_channel;
	command->position = position;
	command->data = (char *)(queue->vram + 1) + position % COMMANDS_BYTES;
	command->data_va = queue_va(queue, command->data);
	command->data_bytes = data_bytes;
	command->workload = (struct workload){ 0 };
	command->push.next = command->words;
	command->release =
		(struct release){ timeline_va(queue, signalled), queue->last_point + 1, signalled };
	command->call_count = 0;
	command->call_dw = 0;
	command_order(command);
	command->order_dw = command_len_dw(command);
}

/* Makes the command the queue's last. */
static void advance(const struct command *command, uint32_t word_bytes, uint32_t entries)
{
	struct queue *queue = command->queue;

	if (__builtin_expect(!!queue->device->hooks.dump, 0))
		queue->device->hooks.dump->command(command, !entries);
	queue->last_point = command->release.value;
	queue->records[queue->last_point % QUEUE_RING_ENTRIES] =
		(struct point_record){ command->position, queue->entries_written,
				       command->workload };
	queue->entries_written += entries;
	queue->position =
		command->position + align_up(command->data_bytes + word_bytes, COMMAND_ALIGN);
	if (command->release.for_cpu) {
		queue->last_signalled_point = queue->last_point;
		queue->signalled_position = queue->position;
		queue->has_unflushed_kernel = false;
	} else if (command->workload.code_va || command->workload.graph_number) {
		queue->has_unflushed_kernel = true;
	}
}

static void add_entry(struct channel *channel, uint64_t entry)
{
	channel->ring[channel->entries_written++ % QUEUE_RING_ENTRIES] = entry;
}

static void publish_command(struct command *command)
{
	struct gpu_device *device = command->queue->device;
	uint64_t words_va = command->data_va + command->data_bytes;
	struct channel *channel = command->channel;
	uint64_t entries_before = channel->entries_written;
	uint32_t word_bytes;

	if (command->release.for_cpu && device->backend->caps.sleep_needs_interrupt)
		push_interrupt(&command->push, &command->release);
	word_bytes = align_up(command_len_dw(command) * sizeof(uint32_t), LINE_BYTES);
	mmio_copy_lines((char *)command->data + command->data_bytes, command->words, word_bytes);

	if (command->call_dw)
		add_entry(channel, push_ring_entry(words_va, command->call_dw));
	for (uint32_t i = 0; i < command->call_count; i++)
		add_entry(channel, command->calls[i]);
	add_entry(channel, push_ring_entry(words_va + command->call_dw * sizeof(uint32_t),
					   command_len_dw(command) - command->call_dw));
	channel_ring_doorbell(device, channel);
	advance(command, word_bytes, channel->entries_written - entries_before);
}

static bool signal_is_useful(const struct queue *queue, uint64_t reached)
{
	const struct point_record *signalled = record_of(queue, queue->last_signalled_point);

	return reached == queue->last_point ||
	       queue->last_point - queue->last_signalled_point >= SIGNAL_EVERY_POINTS ||
	       queue->entries_written - signalled->entries_before >= SIGNAL_EVERY_POINTS ||
	       queue->position - queue->signalled_position >= SIGNAL_EVERY_BYTES;
}

static enum backend_engine copy_engine(unsigned int flags)
{
	return flags & COMMAND_UPLOAD ? BACKEND_ENGINE_UPLOAD : BACKEND_ENGINE_COPY;
}

/* A lone queue has no kernels of others to overlap, and is spared the milliseconds this costs. */
static int need_copy_channel(struct queue *queue, enum backend_engine engine)
{
	if (atomic_load(&queue->has_channel[engine]) || queue_count(queue->device) == 1)
		return 0;
	return channel_create(queue, engine);
}

static void choose_channel(struct queue *queue, unsigned int flags)
{
	if ((flags & COMMAND_COPY) && atomic_load(&queue->has_channel[copy_engine(flags)]))
		queue->last_channel = &queue->channels[copy_engine(flags)];
	else if (flags & (COMMAND_COPY | COMMAND_COMPUTE))
		queue->last_channel = &queue->channels[BACKEND_ENGINE_COMPUTE];
}

static void prepare_copy(struct command *command)
{
	struct queue *queue = command->queue;

	if (!command->channel->copy_class_bound)
		push_copy_setup(&command->push, &queue->device->context);
	command->channel->copy_class_bound = true;
	/* A copy engine could overtake a kernel's writes to host memory. */
	if (queue->has_unflushed_kernel)
		push_system_barrier(&command->push);
	queue->has_unflushed_kernel = false;
}

bool command_try_begin(struct command *command, struct queue *queue, uint32_t data_bytes,
		       unsigned int flags)
{
	uint64_t position, reached, slot_bytes;

	data_bytes = align_up(data_bytes, LINE_BYTES);
	slot_bytes = align_up(data_bytes + sizeof(command->words), COMMAND_ALIGN);

	pthread_mutex_lock(&queue->lock);
	position = place_command(queue, slot_bytes);
	reached = queue_reached(queue);
	if (!has_room(queue, reached, position + slot_bytes)) {
		pthread_mutex_unlock(&queue->lock);
		return false;
	}
	choose_channel(queue, flags);
	open_command(command, queue, position, data_bytes,
		     (flags & COMMAND_SIGNAL) || signal_is_useful(queue, reached));
	if (flags & COMMAND_COPY)
		prepare_copy(command);
	return true;
}

int command_begin(struct command *command, struct queue *queue, uint32_t data_bytes,
		  unsigned int flags)
{
	int ret = device_check_fault(queue->device);

	if (!ret && (flags & COMMAND_COPY))
		ret = need_copy_channel(queue, copy_engine(flags));
	while (!ret) {
		uint64_t reached = queue_reached(queue);

		if (command_try_begin(command, queue, data_bytes, flags))
			break;
		ret = queue_stall(queue, reached + 1);
	}
	return ret;
}

void command_wait_for(struct command *command, struct queue *other, uint64_t point)
{
	if (other != command->queue && queue_reached(other) < point)
		push_acquire(&command->push, timeline_va(other, true), point);
}

void command_call(struct command *command, const uint64_t *entries, uint32_t count)
{
	command->calls = entries;
	command->call_count = count;
	command->call_dw = command_len_dw(command);
}

uint64_t command_submit(struct command *command)
{
	publish_command(command);
	pthread_mutex_unlock(&command->queue->lock);
	return command->release.value;
}

uint64_t command_submit_linked(struct command *command)
{
	advance(command, 0, 0);
	pthread_mutex_unlock(&command->queue->lock);
	return command->release.value;
}

void command_cancel(struct command *command)
{
	pthread_mutex_unlock(&command->queue->lock);
}

uint64_t queue_signal_locked(struct queue *queue)
{
	struct command fence;

	if (queue->last_signalled_point != queue->last_point) {
		open_command(&fence, queue, queue->position, 0, true);
		push_release(&fence.push, &fence.release);
		publish_command(&fence);
		atomic_store_explicit(&queue->last_fence_point, queue->last_point,
				      memory_order_relaxed);
	}
	return queue->last_point;
}

uint64_t queue_signal(struct queue *queue, uint64_t point)
{
	pthread_mutex_lock(&queue->lock);
	if (point > queue->last_signalled_point)
		point = queue_signal_locked(queue);
	pthread_mutex_unlock(&queue->lock);
	return point;
}
