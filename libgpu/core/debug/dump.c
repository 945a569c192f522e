// SPDX-License-Identifier: MIT
#include <assert.h>

#include "core/debug/dump.h"
#include "core/graph/graph.h"
#include "core/queue/publish.h"
#include "util/logfile.h"

static_assert((int)DUMP_COPY_CHANNEL == (int)BACKEND_ENGINE_COPY, "an engine is an owner");
static_assert((int)DUMP_UPLOAD_CHANNEL == (int)BACKEND_ENGINE_UPLOAD, "an engine is an owner");

static const struct dump_header header = { DUMP_MAGIC, DUMP_VERSION };

static struct logfile dump_file = {
	.variable = "LIBGPU_DUMP",
	.header = &header,
	.header_bytes = sizeof(header),
	.trailer = "",
	.lock = PTHREAD_MUTEX_INITIALIZER,
};

static atomic_uint handles;

static void add(struct dump_record record, enum dump_kind kind, uint64_t va, const void *data,
		size_t size_bytes)
{
	record.kind = kind;
	record.size_bytes = size_bytes;
	record.va = va;
	if (size_bytes)
		logfile_append(&dump_file, &record, sizeof(record), data, size_bytes);
}

static void forget_file(void)
{
	atomic_store(&handles, 0);
	logfile_forget(&dump_file);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_file);
}

static void add_call(struct dump_record record, const struct command *command, uint64_t entry)
{
	const struct chain *chain = &command->queue->chain;
	uint32_t len_dw = push_ring_entry_len_dw(entry);

	if (entry == chain->gate_entry)
		add(record, DUMP_WORDS, (uintptr_t)chain->gate->words, chain->gate->words,
		    sizeof(chain->gate->words));
	else if (entry == push_ring_entry(command->data_va, len_dw))
		add(record, DUMP_WORDS, command->data_va, command->data, len_dw * sizeof(uint32_t));
	else
		add(record, DUMP_CALL, 0, &entry, sizeof(entry));
}

static void add_engine_calls(struct dump_record record, const struct command *command)
{
	for (record.owner = DUMP_COPY_CHANNEL; record.owner < BACKEND_ENGINES; record.owner++) {
		const struct call *call = &command->engine_calls[record.owner];

		if (call->entry_count)
			add(record, DUMP_WORDS, command_words_va(command), command->words,
			    command_wait_dw(command) * sizeof(uint32_t));
		for (uint32_t i = 0; i < call->entry_count; i++)
			add_call(record, command, call->entries[i]);
	}
}

/* It belongs to no queue, so it is shown as point zero of the first. */
static void add_setup(struct gpu_device *device, enum backend_engine engine, const uint32_t *words,
		      uint32_t len_dw)
{
	add((struct dump_record){ .handle = device->dump_handle, .owner = engine }, DUMP_WORDS,
	    (uintptr_t)words, words, len_dw * sizeof(*words));
}

static void add_command(const struct command *command, bool is_linked)
{
	const struct queue *queue = command->queue;
	uint64_t words_va = command_words_va(command);
	size_t early_bytes = command->call_dw * sizeof(uint32_t);
	struct dump_record record = {
		.handle = queue->device->dump_handle,
		.owner = command->port->engine,
		.queue = queue->index,
		.number = command->release.value,
	};

	if (command->workload.code_va)
		add(record, is_linked ? DUMP_LINKED_LAUNCH : DUMP_LAUNCH, command->data_va,
		    queue->launch_image, command->data_bytes);
	if (is_linked)
		return;
	if (command->engine_calls)
		add_engine_calls(record, command);
	add(record, DUMP_WORDS, words_va, command->words, early_bytes);
	for (uint32_t i = 0; i < command->call.entry_count; i++)
		add_call(record, command, command->call.entries[i]);
	add(record, DUMP_WORDS, words_va + early_bytes, command->words + command->call_dw,
	    command_len_dw(command) * sizeof(uint32_t) - early_bytes);
}

static void add_graph_piece(const struct gpu_graph *graph, enum dump_kind kind, uint64_t va,
			    const void *data, uint32_t size_bytes)
{
	struct dump_record record = {
		.handle = graph->device->dump_handle,
		.owner = DUMP_GRAPH,
		.number = graph->number,
	};

	add(record, kind, va, data, size_bytes);
}

int dump_start(struct gpu_device *device)
{
	static const struct dump_hooks hooks = { add_setup, add_command, add_graph_piece };
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct chip *chip = device->chip;
	struct dump_device described = { device->index, chip->id, chip->channel_class,
					 chip->compute_class, chip->copy_class };
	int ret;

	if (!logfile_is_wanted(&dump_file))
		return 0;
	pthread_once(&once, watch_forks);
	ret = logfile_open(&dump_file);
	if (ret)
		return ret;
	device->hooks.dump = &hooks;
	device->dump_handle = atomic_fetch_add(&handles, 1);
	add((struct dump_record){ .handle = device->dump_handle }, DUMP_DEVICE, 0, &described,
	    sizeof(described));
	return 0;
}
