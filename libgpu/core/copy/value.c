// SPDX-License-Identifier: MIT
/* A stream's writes of one word, and its waits for one. */
#include <inttypes.h>

#include "core/copy/route.h"

struct value_op {
	struct side word;
	struct condition condition; /* a write has no test */
	bool is_wait;
};

static uint32_t bytes_of(const struct value_op *op)
{
	return op->condition.is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);
}

static int check_op(struct gpu_stream *stream, struct value_op *op, size_t value_bytes)
{
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (value_bytes != sizeof(uint32_t) && value_bytes != sizeof(uint64_t))
		return fail(-EINVAL, "a value has 4 or 8 bytes, not %zu", value_bytes);
	op->condition.is_32_bit = value_bytes == sizeof(uint32_t);
	if (op->condition.is_32_bit && op->condition.value > UINT32_MAX)
		return fail(-EINVAL, "the value, %#" PRIx64 ", does not fit in 4 bytes",
			    op->condition.value);
	if (op->word.va % value_bytes)
		return fail(-EINVAL, "address %#" PRIx64 " is not a multiple of %zu", op->word.va,
			    value_bytes);
	ret = place_address(stream->device, &op->word, "address", value_bytes);
	return ret || op->is_wait ? ret : check_writable(&op->word, "address");
}

static int queue_wait_op(struct gpu_stream *stream, const struct value_op *op)
{
	struct gpu_device *device = stream->device;
	struct command command;
	int ret = 0;

	if (!op->word.cpu)
		ret = shared_channel_create(&device->queues->scheduler, BACKEND_ENGINE_COPY);
	if (!ret)
		ret = stream_begin(&command, stream, 0,
				   device_semaphores_reach_all(device) ? 0 : COMMAND_WATCH);
	if (ret)
		return ret;
	command_wait_for_value(&command, op->word.va, op->word.cpu, &op->condition);
	push_release(&command.push, &command.release);
	stream_submit(stream, &command);
	return 0;
}

static int queue_write_op(struct gpu_stream *stream, const struct value_op *op)
{
	uint32_t value_bytes = bytes_of(op);
	bool by_semaphore = device_semaphores_reach_all(stream->device);
	struct command command;
	int ret = stream_begin(&command, stream, 0, by_semaphore ? 0 : COMMAND_COPY);

	if (ret)
		return ret;
	if (by_semaphore) {
		push_write(&command.push, op->word.va, op->condition.value,
			   op->condition.is_32_bit);
		push_release(&command.push, &command.release);
	} else {
		push_fill(&command.push, &stream->device->context, op->word.va, value_bytes,
			  op->condition.value, value_bytes, &command.release);
	}
	stream_submit(stream, &command);
	return 0;
}

static void note_write(struct gpu_stream *stream, const struct value_op *op)
{
	struct transfer transfer =
		transfer_of_range(op->word, (struct side){ PLACE_PATTERN }, bytes_of(op));

	order_of(stream->device)->transfer(stream, &transfer);
}

static int submit_op(void *context, struct gpu_stream *stream)
{
	const struct value_op *op = context;
	struct span *span = NULL;
	int ret = 0;

	if (trace_of(stream))
		ret = trace_of(stream)->begin(stream, op->is_wait ? "wait" : "copy",
					      op->is_wait ? "wait for value" : "write value",
					      &span);
	if (ret)
		return ret;
	if (!op->is_wait && order_of(stream->device))
		note_write(stream, op);
	stream_hold_queue(stream);
	ret = op->is_wait ? queue_wait_op(stream, op) : queue_write_op(stream, op);
	stream_release_queue(stream);
	if (!ret && op->is_wait && order_of(stream->device))
		ret = order_of(stream->device)->value_wait(stream);
	return trace_end(stream, span, ret);
}

static int run_op(struct gpu_stream *stream, struct value_op *op, size_t value_bytes)
{
	int ret = check_op(stream, op, value_bytes);

	if (ret)
		return ret;
	return stream->branch ? capture_of(stream)->defer(stream, submit_op, op, sizeof(*op)) :
				submit_op(op, stream);
}

int gpu_stream_write_value(struct gpu_stream *stream, uint64_t address, uint64_t value,
			   size_t value_bytes)
{
	return run_op(stream, &(struct value_op){ { .va = address }, { value } }, value_bytes);
}

int gpu_stream_wait_value(struct gpu_stream *stream, uint64_t address, enum gpu_value_test test,
			  uint64_t value, size_t value_bytes)
{
	static const enum acquire_test tests[] = {
		[GPU_VALUE_AT_LEAST] = ACQUIRE_AT_LEAST,
		[GPU_VALUE_EQUAL] = ACQUIRE_EQUAL,
		[GPU_VALUE_AND] = ACQUIRE_AND,
		[GPU_VALUE_NOR] = ACQUIRE_NOR,
	};

	if ((unsigned int)test >= ARRAY_SIZE(tests))
		return fail(-EINVAL, "unknown test %d", test);
	return run_op(stream, &(struct value_op){ { .va = address }, { value, tests[test] }, true },
		      value_bytes);
}
