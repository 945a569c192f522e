// SPDX-License-Identifier: MIT
/* The backend over the in-process model. Each open makes a GPU of its own. */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/model_device.h"
#include "util/error.h"
#include "util/macros.h"
#include "util/variable.h"

#define DEFAULT_SMS 8
#define DEFAULT_VRAM_MIB 8192
#define MAX_VRAM_MIB 1048576
#define CHIP_LIST_BYTES 128

struct model_buffer {
	struct backend_memory base;
	struct model_memory *memory;
	uint64_t lasting_va; /* of the mapping that ends with it; or zero */
};

struct model_queue {
	struct backend_queue base;
	struct model_channel *channel;
};

static struct model_queue *queue_of(struct backend_queue *queue)
{
	return container_of(queue, struct model_queue, base);
}

static int fail_unknown_chip(const char *name, size_t length)
{
	char known[CHIP_LIST_BYTES] = "";

	for (const struct model_spec *const *spec = model_plugin->specs; *spec; spec++)
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 *known ? ", " : "", (*spec)->name);
	return fail(-EINVAL, "LIBGPU_MODEL_CHIP names \"%.*s\", but the model's chips are %s",
		    (int)length, name, known);
}

/* Gives each device's chip, and returns how many the list has. */
static int read_chips(const struct model_spec *specs[BACKEND_MAX_CARDS])
{
	const char *list = secure_getenv("LIBGPU_MODEL_CHIP");
	int count = 0;

	if (!list || !*list)
		list = model_plugin->default_spec->name;
	do {
		size_t length = strcspn(list, ",");
		char name[CHIP_LIST_BYTES];

		if (count == BACKEND_MAX_CARDS)
			return fail(-EINVAL, "LIBGPU_MODEL_CHIP lists more than %d chips", count);
		snprintf(name, sizeof(name), "%.*s", (int)length, list);
		specs[count] = model_plugin->find_spec(name);
		if (!specs[count++])
			return fail_unknown_chip(list, length);
		list += length;
	} while (*list++);
	for (int i = count; i < BACKEND_MAX_CARDS; i++)
		specs[i] = specs[count - 1];
	return count;
}

static int enumerate(struct backend_card cards[BACKEND_MAX_CARDS])
{
	const struct model_spec *specs[BACKEND_MAX_CARDS] = { 0 };
	int ret = model_plugin_load() ?: read_chips(specs);
	uint64_t count = ret;

	if (ret < 0)
		return ret;
	ret = variable_read_number("LIBGPU_MODEL_DEVICES", 1, BACKEND_MAX_CARDS, &count);
	if (ret)
		return ret;
	for (uint64_t i = 0; i < count; i++)
		cards[i] = (struct backend_card){ .pci_bus = i, .cookie = { (uintptr_t)specs[i] } };
	return (int)count;
}

static uint64_t usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ?
		       1 :
		       min_u64(CPU_COUNT(&cpus), MODEL_MAX_THREADS);
}

static int read_config(const struct model_spec *spec, struct model_config *config_out)
{
	uint64_t vram_mib = DEFAULT_VRAM_MIB, sm_count = DEFAULT_SMS, seed = 0;
	uint64_t threads = usable_cpus();
	int ret = variable_read_number("LIBGPU_MODEL_VRAM_MIB", 1, MAX_VRAM_MIB, &vram_mib);

	if (!ret)
		ret = variable_read_number("LIBGPU_MODEL_SMS", 1, spec->max_sms, &sm_count);
	if (!ret)
		ret = variable_read_number("LIBGPU_MODEL_SEED", 0, UINT64_MAX, &seed);
	if (!ret)
		ret = variable_read_number("LIBGPU_MODEL_THREADS", 1, MODEL_MAX_THREADS, &threads);
	*config_out = (struct model_config){
		.vram_bytes = vram_mib * MIB,
		.sm_count = lower_32_bits(sm_count),
		.seed = seed,
		.preempts_blocks = true,
		.threads = lower_32_bits(threads),
		.spec = spec,
	};
	return ret;
}

int model_device_open(const struct backend_card *card, const struct model_check_client *check,
		      struct backend_device **device_out)
{
	struct model_check_client client;
	const struct model_spec *spec = va_to_pointer(card->cookie[0]);
	struct model_device *device;
	struct model_config config;
	int ret = read_config(spec, &config);

	if (ret)
		return ret;
	device = calloc(1, sizeof(*device));
	if (!device)
		return fail_no_memory();
	if (check) {
		client = *check;
		client.context = device;
		config.check = &client;
	}
	ret = model_plugin->create(&config, &device->model);
	if (ret) {
		free(device);
		return fail(-ENOMEM, "cannot start the model: %s", strerror(-ret));
	}
	device->spec = spec;
	device->base.caps = (struct backend_caps){
		.driver_version = "none",
		.chip_id = spec->chip_id,
		.sm_count = config.sm_count,
		.tpc_slots = model_tpc_count(config.sm_count),
		.vram_bytes = config.vram_bytes,
		.bar1_bytes = spec->bar1_bytes,
		.thread_name = "gpu-model",
		.reserved_va = MODEL_RESERVED_VA,
		.reserved_bytes = MODEL_RESERVED_BYTES,
		.export_moves_memory = true,
		.can_map_any_vram = true,
	};
	snprintf(device->base.caps.name, sizeof(device->base.caps.name), "%s software model",
		 spec->name);
	for (uint32_t sm_id = 0; sm_id < config.sm_count; sm_id++)
		device->base.caps.gpc_sms[model_gpc_of(spec, sm_id, config.sm_count)]++;
	*device_out = &device->base;
	return 0;
}

static int open_device(const struct backend_card *card, struct backend_device **device_out)
{
	return model_device_open(card, NULL, device_out);
}

static void close_device(struct backend_device *device)
{
	model_plugin->destroy(model_of(device));
	free(container_of(device, struct model_device, base));
}

static int free_vram(struct backend_device *device, uint64_t *bytes_out)
{
	*bytes_out = model_plugin->free_vram(model_of(device));
	return 0;
}

static int l2_size(struct backend_device *device, uint64_t *bytes_out)
{
	*bytes_out = container_of(device, struct model_device, base)->spec->l2_bytes;
	return 0;
}

static int count_units(struct backend_device *device, struct backend_units *units)
{
	units->gpcs = model_gpc_count(container_of(device, struct model_device, base)->spec,
				      device->caps.sm_count);
	return 0;
}

static const char *why_refused(int error, bool is_vram)
{
	switch (error) {
	case -EEXIST:
		return "the range overlaps another mapping or the reserved one";
	case -ENOSPC:
		return "BAR1 has no room for it";
	case -EFAULT:
		return "not all of it is writable memory";
	case -ENOMEM:
		return is_vram ? "out of device memory (see LIBGPU_MODEL_VRAM_MIB)" :
				 "out of host memory";
	default:
		return "the range is empty, too high, or not made of whole pages";
	}
}

static struct model_buffer *buffer_of(struct backend_memory *memory)
{
	return container_of(memory, struct model_buffer, base);
}

static int memory_alloc(struct backend_device *device, const struct backend_memory_desc *desc,
			struct backend_memory **memory_out)
{
	struct model_buffer *buffer = calloc(1, sizeof(*buffer));
	bool is_vram = desc->kind != BACKEND_HOST;
	struct model *model = model_of(device);
	int ret;

	if (!buffer)
		return fail_no_memory();
	if (is_vram)
		ret = model_plugin->alloc_vram(
			model, desc->size_bytes, desc->page_bytes,
			desc->kind == BACKEND_VRAM_MAPPED ? &buffer->base.cpu : NULL,
			&buffer->memory);
	else
		ret = model_plugin->pin_host(model, desc->host_pages, desc->size_bytes,
					     &buffer->memory);
	if (ret) {
		free(buffer);
		return fail(
			ret == -ENOSPC ? -ENOMEM : ret, "the model cannot %s %" PRIu64 " bytes: %s",
			is_vram ? "allocate" : "pin", desc->size_bytes, why_refused(ret, is_vram));
	}
	buffer->base.size_bytes = desc->size_bytes;
	*memory_out = &buffer->base;
	return 0;
}

static int memory_map(struct backend_device *device, struct backend_memory *memory,
		      struct backend_mapping *mapping)
{
	struct model_part part = {
		.va = mapping->va,
		.offset_bytes = mapping->offset_bytes,
		.size_bytes = mapping->size_bytes,
		.is_read_only = mapping->is_read_only,
	};
	int ret = model_plugin->map_part(model_of(device), buffer_of(memory)->memory, &part);

	if (ret)
		return fail(ret, "the model cannot map memory at 0x%" PRIx64 ": %s", mapping->va,
			    why_refused(ret, false));
	if (mapping->ends_with_memory)
		buffer_of(memory)->lasting_va = mapping->va;
	return 0;
}

static void memory_unmap(struct backend_device *device, struct backend_memory *memory,
			 const struct backend_mapping *mapping)
{
	model_plugin->unmap(model_of(device), mapping->va, MODEL_TLB_INVALIDATE);
}

static void memory_free(struct backend_device *device, struct backend_memory *memory)
{
	struct model_buffer *buffer = buffer_of(memory);

	if (buffer->lasting_va)
		model_plugin->unmap(model_of(device), buffer->lasting_va, MODEL_TLB_INVALIDATE);
	model_plugin->free_memory(model_of(device), buffer->memory);
	free(buffer);
}

static int memory_map_cpu(struct backend_device *device, struct backend_memory *memory,
			  void *address)
{
	int ret = model_plugin->map_cpu(model_of(device), buffer_of(memory)->memory, address);

	if (ret)
		return fail(-ENOMEM, "the model cannot map memory for the CPU: %s", strerror(-ret));
	return 0;
}

/* The model reaches pinned pages through their address. */
static int memory_moved(struct backend_device *device, struct backend_memory *memory, void *address)
{
	struct model_memory *moved;

	if (model_plugin->pin_host(model_of(device), address, memory->size_bytes, &moved))
		return fail_no_memory();
	model_plugin->free_memory(model_of(device), buffer_of(memory)->memory);
	buffer_of(memory)->memory = moved;
	return 0;
}

static int memory_export(struct backend_device *device, struct backend_memory *memory, int *fd_out)
{
	int ret = model_plugin->export_vram(model_of(device), buffer_of(memory)->memory, fd_out);

	return ret ? fail(-ENOMEM, "the model cannot export memory: %s", strerror(-ret)) : 0;
}

static int memory_import(struct backend_device *device, int fd, struct backend_memory **memory_out)
{
	struct model_buffer *buffer = calloc(1, sizeof(*buffer));
	int ret;

	if (!buffer)
		return fail_no_memory();
	ret = model_plugin->import_vram(model_of(device), fd, &buffer->base.size_bytes,
					&buffer->memory);
	if (!ret) {
		*memory_out = &buffer->base;
		return 0;
	}
	free(buffer);
	if (ret == -EINVAL)
		return fail(ret, "file descriptor %d is not memory that the model exported", fd);
	return fail(-ENOMEM, "the model cannot import memory: %s", strerror(-ret));
}

static void memory_guard(struct backend_device *device, uint64_t va, uint64_t size_bytes,
			 bool forbidden)
{
	model_plugin->guard(model_of(device), va, size_bytes, forbidden);
}

static int status(struct backend_device *device, struct backend_fault *fault_out)
{
	static const enum gpu_fault_kind kinds[] = {
		[MODEL_ERROR_OTHER] = GPU_FAULT_OTHER,
		[MODEL_ERROR_ADDRESS] = GPU_FAULT_ADDRESS,
		[MODEL_ERROR_MISALIGNED] = GPU_FAULT_MISALIGNED,
		[MODEL_ERROR_STACK] = GPU_FAULT_STACK,
		[MODEL_ERROR_INSTRUCTION] = GPU_FAULT_INSTRUCTION,
		[MODEL_ERROR_TRAP] = GPU_FAULT_TRAP,
		[MODEL_ERROR_DEADLOCK] = GPU_FAULT_DEADLOCK,
	};
	const struct model_fault *fault = model_plugin->get_fault(model_of(device));

	if (!fault)
		return 0;
	*fault_out = (struct backend_fault){
		.kind = kinds[fault->kernel_error],
		.xid = fault->xid,
		.has_va = fault->has_va,
		.va = fault->va,
		.code_va = fault->code_va,
		.pc_va = fault->pc_va,
	};
	memcpy(fault_out->block, fault->block_id, sizeof(fault_out->block));
	memcpy(fault_out->thread, fault->thread_id, sizeof(fault_out->thread));
	return fail(-EIO, "the model faulted with Xid %u, %s", fault->xid, fault->text);
}

static int queue_create(struct backend_device *device, const struct backend_queue_desc *desc,
			struct backend_queue **queue_out)
{
	enum model_channel_kind kind =
		desc->engine == BACKEND_ENGINE_COMPUTE ? MODEL_CHANNEL_COMPUTE : MODEL_CHANNEL_COPY;
	struct model_queue *queue;
	int ret = status(device, &(struct backend_fault){ 0 });

	if (ret)
		return ret;
	queue = calloc(1, sizeof(*queue));
	if (!queue)
		return fail_no_memory();
	ret = model_plugin->channel_create(model_of(device), kind, desc->ring_va,
					   desc->ring_entries, &queue->channel);
	if (ret) {
		free(queue);
		return fail(ret, "the model cannot make a ring of %u entries at 0x%" PRIx64 ": %s",
			    desc->ring_entries, desc->ring_va, strerror(-ret));
	}
	queue->base.gp_put = model_plugin->channel_gp_put(queue->channel);
	*queue_out = &queue->base;
	return 0;
}

static void queue_destroy(struct backend_device *device, struct backend_queue *queue)
{
	model_plugin->channel_destroy(queue_of(queue)->channel);
	free(queue_of(queue));
}

static void sleep_until(struct backend_device *device, struct backend_memory *memory,
			const uint64_t *word, uint64_t value, uint64_t deadline_ns)
{
	model_plugin->sleep(model_of(device), word, value, deadline_ns);
}

static void kick(struct backend_device *device, struct backend_queue *queue)
{
	model_plugin->channel_doorbell(queue_of(queue)->channel);
}

const struct backend_ops model_backend = {
	.name = "model",
	.reaches_other_cards = true,
	.checker = &model_checker,
	.enumerate = enumerate,
	.open = open_device,
	.close = close_device,
	.free_vram = free_vram,
	.l2_size = l2_size,
	.count_units = count_units,
	.memory_alloc = memory_alloc,
	.memory_map = memory_map,
	.memory_unmap = memory_unmap,
	.memory_free = memory_free,
	.memory_map_cpu = memory_map_cpu,
	.memory_moved = memory_moved,
	.memory_export = memory_export,
	.memory_import = memory_import,
	.memory_guard = memory_guard,
	.queue_create = queue_create,
	.queue_destroy = queue_destroy,
	.status = status,
	.sleep = sleep_until,
	.kick = kick,
};
