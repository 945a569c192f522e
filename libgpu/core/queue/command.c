// SPDX-License-Identifier: MIT
#include <assert.h>

#include "core/queue/publish.h"
#include "util/bulk.h"

/* Of positions. A small queue skips the end of each. */
#define LAP_BYTES (QUEUE_MEMORY_BYTES - sizeof(struct queue_vram))
#define FENCE_BYTES COMMAND_ALIGN
/* For each engine a call and the words before it; the last words; a fence; a channel's set-up. */
#define SPARE_ENTRIES (BACKEND_ENGINES * (CALL_MAX_ENTRIES + 1) + 3)
/* For a command with a call that has no acquires, and a fence behind it. */
#define SPARE_SEGMENTS (CALL_MAX_ENTRIES + 3 + 2 * COMMAND_MAX_ACQUIRES)

#define SIGNAL_EVERY_POINTS (QUEUE_RING_ENTRIES / 8)
#define SIGNALS_PER_LAP 8

static_assert(4 * COMMAND_MAX_DATA_BYTES < (QUEUE_SMALL_MEMORY_BYTES - sizeof(struct queue_vram)) /
						   SIGNALS_PER_LAP * (SIGNALS_PER_LAP - 1),
	      "a full queue holds a signalled command");

static uint64_t timeline_va(const struct queue *queue, bool signalled)
{
	return signalled ? (uintptr_t)&queue->host->timeline :
			   queue_va(queue, &queue->vram->timeline);
}

struct acquire queue_acquire(const struct queue *queue, uint64_t point, bool is_signalled,
			     uint64_t *semaphore_va_out)
{
	*semaphore_va_out = timeline_va(queue, is_signalled);
	return (struct acquire){
		.semaphore = is_signalled ? &queue->host->timeline : &queue->vram->timeline,
		.condition.value = point,
	};
}

static const struct point_record *record_of(const struct queue *queue, uint64_t point)
{
	return &queue->records[point % QUEUE_RING_ENTRIES];
}

/* A command is contiguous, so one that would cross the end starts the next lap. */
static uint64_t place_command(const struct queue *queue, uint64_t size_bytes)
{
	uint64_t offset = queue->position % LAP_BYTES;

	if (offset + size_bytes <= queue->commands_bytes)
		return queue->position;
	return queue->position - offset + LAP_BYTES;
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
	       end_position + FENCE_BYTES - oldest->position <= LAP_BYTES;
}

/* The acquire's words must come next. */
static struct acquire *note_acquire(struct command *command, struct acquire acquire)
{
	struct acquire *noted = &command->acquires[command->acquire_count++];

	*noted = acquire;
	noted->words_va = command_words_va(command) + command_len_dw(command) * sizeof(uint32_t);
	return noted;
}

static struct acquire *acquire_point(struct command *command, const struct queue *queue,
				     uint64_t point, bool is_signalled)
{
	uint64_t va;
	struct acquire *noted =
		note_acquire(command, queue_acquire(queue, point, is_signalled, &va));

	push_acquire(&command->push, va, point);
	return noted;
}

void command_order(struct command *command)
{
	const struct queue *queue = command->queue;
	uint64_t last = queue->last_point;

	if (queue_reached(queue) != last)
		acquire_point(command, queue, last, queue->last_signalled_point == last);
}

static void open_command(struct command *command, struct queue *queue, uint64_t position,
			 uint32_t data_bytes, bool signalled)
{
	command->queue = queue;
	command->port = queue->last_port;
	command->position = position;
	command->data = (char *)(queue->vram + 1) + position % LAP_BYTES;
	command->data_va = queue_va(queue, command->data);
	command->data_bytes = data_bytes;
	command->workload = (struct workload){ 0 };
	command->push.next = command->words;
	command->release =
		(struct release){ timeline_va(queue, signalled), queue->last_point + 1, signalled };
	command->call = (struct call){ 0 };
	command->call_dw = 0;
	command->engine_calls = NULL;
	command->acquire_count = 0;
	command_order(command);
	command->order_dw = command_len_dw(command);
}

/* Makes the command the queue's last. */
static void advance(const struct command *command, uint32_t word_bytes, uint32_t entries)
{
	struct queue *queue = command->queue;
	uint64_t point = command->release.value;

	if (__builtin_expect(!!queue->device->hooks.dump, 0))
		queue->device->hooks.dump->command(command, !entries);
	atomic_store_explicit(&queue->last_point, point, memory_order_release);
	queue->records[point % QUEUE_RING_ENTRIES] =
		(struct point_record){ command->position, queue->entries_written,
				       command->workload };
	queue->entries_written += entries;
	queue->position =
		command->position + align_up(command->data_bytes + word_bytes, COMMAND_ALIGN);
	if (command->release.for_cpu) {
		atomic_store_explicit(&queue->last_signalled_point, point, memory_order_release);
		queue->signalled_position = queue->position;
		queue->has_unflushed_kernel = false;
	} else if (command_has_kernels(command)) {
		queue->has_unflushed_kernel = true;
	}
}

static void submit_locked(struct command *command)
{
	struct queue *queue = command->queue;
	uint32_t word_bytes;

	if (command->release.for_cpu && queue->device->backend->caps.sleep_needs_interrupt) {
		acquire_point(command, queue, command->release.value, true)->is_for_interrupt =
			true;
		push_interrupt(&command->push);
	}
	word_bytes = align_up(command_len_dw(command) * sizeof(uint32_t), LINE_BYTES);
	advance(command, word_bytes, command_publish(command, word_bytes));
}

static bool wait_is_likely(const struct queue *queue, uint64_t reached)
{
	uint64_t point = forecast_point(&queue->forecast), last = queue->last_point;

	return point > last ? point == last + 1 : reached == last;
}

static bool signal_is_useful(const struct queue *queue, uint64_t reached)
{
	const struct point_record *signalled = record_of(queue, queue->last_signalled_point);

	return wait_is_likely(queue, reached) || !queue->last_port->is_direct ||
	       queue->last_point - queue->last_signalled_point >= SIGNAL_EVERY_POINTS ||
	       queue->entries_written - signalled->entries_before >= SIGNAL_EVERY_POINTS ||
	       queue->position - queue->signalled_position >=
		       queue->commands_bytes / SIGNALS_PER_LAP;
}

/*
 * A command that uses no engine follows the one before onto its private channel. On a shared copy
 * channel it would wait for the copies of others.
 */
static struct port *choose_port(struct queue *queue, unsigned int flags)
{
	const struct scheduler *scheduler = &queue->device->queues->scheduler;

	if (flags & COMMAND_WATCH)
		return &queue->watch_port;
	if ((flags & COMMAND_COPY) &&
	    atomic_load(&scheduler->has_shared[command_copy_engine(flags)]))
		return &queue->ports[command_copy_engine(flags)];
	if (!(flags & (COMMAND_COPY | COMMAND_COMPUTE)) && queue->last_port->is_direct)
		return queue->last_port;
	return &queue->ports[BACKEND_ENGINE_COMPUTE];
}

static int reserve_segments(struct port *port, size_t acquire_count)
{
	return port->is_direct ? 0 : backlog_reserve(port, SPARE_SEGMENTS + acquire_count);
}

static void prepare_copy(struct command *command)
{
	struct queue *queue = command->queue;

	if (command->port->engine == BACKEND_ENGINE_COMPUTE)
		push_copy_setup(&command->push, &queue->device->context);
	/* A copy engine could overtake a kernel's writes to host memory. */
	if (queue->has_unflushed_kernel)
		push_system_barrier(&command->push);
	queue->has_unflushed_kernel = false;
}

int command_begin_locked(struct command *command, struct queue *queue, uint32_t data_bytes,
			 unsigned int flags)
{
	struct port *port = choose_port(queue, flags);
	uint64_t position, reached, slot_bytes;
	int ret;

	data_bytes = align_up(data_bytes, LINE_BYTES);
	slot_bytes = align_up(data_bytes + sizeof(command->words), COMMAND_ALIGN);
	position = place_command(queue, slot_bytes);
	reached = queue_reached(queue);
	if (!has_room(queue, reached, position + slot_bytes))
		return -EAGAIN;
	ret = reserve_segments(port, 0);
	/* For the fence. */
	if (!ret && port != &queue->ports[BACKEND_ENGINE_COMPUTE])
		ret = reserve_segments(&queue->ports[BACKEND_ENGINE_COMPUTE], 0);
	if (ret)
		return ret;

	queue->last_port = port;
	open_command(command, queue, position, data_bytes,
		     (flags & COMMAND_SIGNAL) || signal_is_useful(queue, reached));
	if (flags & COMMAND_COPY)
		prepare_copy(command);
	return 0;
}

void queue_lock_unfrozen(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (queue->is_frozen) {
		pthread_mutex_unlock(&queue->lock);
		pthread_mutex_lock(&queue->device->queues->lock);
		pthread_mutex_unlock(&queue->device->queues->lock);
		pthread_mutex_lock(&queue->lock);
	}
}

/*
 * A channel takes device memory, and a program that has used up all of that can still copy: the
 * compute channel has the copy class too, though there a copy waits for all kernels.
 */
static int need_copy_channel(struct gpu_device *device, unsigned int flags)
{
	int ret = shared_channel_create(&device->queues->scheduler, command_copy_engine(flags));

	return ret == -ENOMEM ? 0 : ret;
}

int command_begin(struct command *command, struct queue *queue, uint32_t data_bytes,
		  unsigned int flags)
{
	int ret = device_check_fault(queue->device);

	if (!ret && (flags & COMMAND_COPY))
		ret = need_copy_channel(queue->device, flags);
	while (!ret) {
		uint64_t reached = queue_reached(queue);

		queue_lock_unfrozen(queue);
		/* The command could overtake the program's stores through BAR1. */
		if (__builtin_expect(queue->device->managed_in_vram, 0))
			bulk_read_back(queue->vram);
		ret = command_begin_locked(command, queue, data_bytes, flags);
		if (!ret)
			break;
		pthread_mutex_unlock(&queue->lock);
		if (ret == -EAGAIN)
			ret = queue_stall(queue, reached + 1);
	}
	return ret;
}

void command_wait_for(struct command *command, struct queue *other, uint64_t point,
		      bool is_signalled)
{
	if (other != command->queue && queue_reached(other) < point)
		acquire_point(command, other, point, is_signalled);
}

void command_wait_for_value(struct command *command, uint64_t va, const void *cpu,
			    const struct condition *condition)
{
	note_acquire(command, (struct acquire){ .semaphore = cpu,
						.condition = *condition,
						.sampled_va = cpu ? 0 : va });
	push_acquire_yielding(&command->push, va, condition);
}

void command_wait_for_host(struct command *command, const uint64_t *word, uint64_t value)
{
	command_wait_for_value(command, (uintptr_t)word, word, &(struct condition){ value });
}

int command_reserve_call(struct command *command, enum backend_engine engine,
			 const struct call *call)
{
	if (!call->entry_count)
		return 0;
	return reserve_segments(&command->queue->ports[engine], call->acquire_count);
}

void command_call(struct command *command, const struct call *call)
{
	command->call = *call;
	command->call_dw = command_len_dw(command);
}

void command_call_engines(struct command *command, const struct call calls[BACKEND_ENGINES])
{
	command_call(command, &calls[BACKEND_ENGINE_COMPUTE]);
	command->engine_calls = calls;
}

uint64_t command_submit(struct command *command)
{
	submit_locked(command);
	pthread_mutex_unlock(&command->queue->lock);
	return command->release.value;
}

void command_advance_linked(struct command *command)
{
	queue_note_kernel(command->queue, command->release.value);
	advance(command, 0, 0);
}

void command_cancel(struct command *command)
{
	pthread_mutex_unlock(&command->queue->lock);
}

static uint64_t append_fence(struct queue *queue, uint64_t point)
{
	struct command fence;

	pthread_mutex_lock(&queue->lock);
	if (point > queue->last_signalled_point) {
		queue->last_port = choose_port(queue, 0);
		open_command(&fence, queue, queue->position, 0, true);
		push_release(&fence.push, &fence.release);
		submit_locked(&fence);
		point = fence.release.value;
		atomic_store_explicit(&queue->last_fence_point, point, memory_order_relaxed);
	}
	pthread_mutex_unlock(&queue->lock);
	return point;
}

uint64_t queue_signal(struct queue *queue, uint64_t point)
{
	uint64_t asked = min_u64(point, queue->last_point);
	uint64_t given = asked <= queue->last_signalled_point ? asked : append_fence(queue, asked);

	forecast_note(&queue->forecast, asked, given);
	return given;
}
