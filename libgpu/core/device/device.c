// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "core/memory/buffer.h"
#include "core/stream/callback.h"
#include "core/queue/command.h"
#include "core/copy/copier.h"
#include "core/debug/dump.h"
#include "core/memory/pool.h"
#include "core/services/services.h"
#include "core/debug/trace.h"
#include "util/variable.h"

/* Generic pointers to shared and local memory point into a window each, of this alignment. */
#define WINDOW_BYTES (4 * GIB)
/* Addresses for each byte of VRAM: room for guards, alignment and fragmentation. */
#define ARENA_PER_VRAM_BYTE 4
/* Graphs take 1 KiB a launch. Under AddressSanitizer, few low addresses are to be had. */
#define COMMAND_ARENA_BYTES (4 * GIB)
#define COMMAND_ARENA_MIN_BYTES (128 * MIB)

unsigned int process_fork_count;

static void count_fork(void)
{
	process_fork_count++;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

static struct gpu_device *new_device(const struct backend_ops *ops)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct gpu_device *device = calloc(1, sizeof(*device));

	if (!device)
		return NULL;
	pthread_once(&once, watch_forks);
	device->ops = ops;
	device->fork_count = process_fork_count;
	options_init(device);
	region_map_init(&device->regions);
	pthread_mutex_init(&device->lock, NULL);
	list_init(&device->buffers);
	list_init(&device->retired_buffers);
	list_init(&device->registrations);
	list_init(&device->modules);
	list_init(&device->streams);
	list_init(&device->events);
	list_init(&device->graphs);
	return device;
}

static void free_device(struct gpu_device *device)
{
	callbacks_release(device);
	trace_release(device);
	copier_release(device);
	queues_release(device);
	services_release(device);
	pool_release(device);
	streams_release(device);
	events_release(device);
	graphs_release(device);
	modules_release(device);
	registrations_release(device);
	buffers_release(device);
	if (device->backend)
		device->ops->close(device->backend);
	arena_fini(&device->command_arena);
	arena_fini(&device->arena);
	region_map_fini(&device->regions);
	pthread_mutex_destroy(&device->lock);
	free(device->fault.kernel_name);
	free(device);
}

static int reserve_addresses(struct gpu_device *device)
{
	const struct backend_caps *caps = &device->backend->caps;
	struct va_range avoid = { caps->reserved_va, caps->reserved_bytes };
	uint64_t arena_bytes =
		align_up(caps->vram_bytes, GIB) * ARENA_PER_VRAM_BYTE + 3 * WINDOW_BYTES;
	struct hw_context *context = &device->context;
	int ret;

	ret = arena_init(&device->arena, arena_bytes, 0, avoid);
	if (!ret && arena_init(&device->command_arena, COMMAND_ARENA_BYTES, PUSH_VA_LIMIT, avoid))
		ret = arena_init(&device->command_arena, COMMAND_ARENA_MIN_BYTES, PUSH_VA_LIMIT,
				 avoid);
	if (!ret)
		ret = arena_alloc(&device->arena, WINDOW_BYTES, WINDOW_BYTES,
				  &context->shared_window_va);
	if (!ret)
		ret = arena_alloc(&device->arena, WINDOW_BYTES, WINDOW_BYTES,
				  &context->local_window_va);
	return ret;
}

/* For tests, which cannot all afford a copy of gigabytes. */
static int read_copy_split(struct gpu_device *device)
{
	uint64_t bytes = PUSH_COPY_MAX_BYTES;
	int ret = variable_read_number("LIBGPU_COPY_SPLIT_BYTES", PUSH_FILL_UNIT_BYTES, bytes,
				       &bytes);

	device->copy_split_bytes = align_down(bytes, PUSH_FILL_UNIT_BYTES);
	return ret;
}

static int open_card(struct gpu_device *device, const struct backend_card *card)
{
	struct backend_caps *caps;
	int ret = device->ops->open(card, &device->backend);

	if (ret)
		return ret;
	caps = &device->backend->caps;
	/* Of version 8, which leaves the bits to its maker: "skua", the card's kind, and its place. */
	if (!*caps->uuid)
		snprintf(caps->uuid, sizeof(caps->uuid),
			 "GPU-736b7561-%04x-8000-80%02x-%08x%02x%02x", card->pci_device_id,
			 card->pci_function, card->pci_domain, card->pci_bus, card->pci_slot);
	ret = chip_find(caps->chip_id, caps->name, &device->chip);
	if (ret)
		return ret;
	device->context.chip = device->chip;
	device->context.sm_count = caps->sm_count;
	return reserve_addresses(device);
}

static int init_parts(struct gpu_device *device)
{
	int ret = pool_init(device);

	if (!ret)
		ret = copier_init(device);
	return ret ? ret : services_init(device);
}

int gpu_device_open(uint32_t index, uint32_t flags, struct gpu_device **device_out)
{
	const struct backend_ops *ops;
	struct gpu_device *device;
	struct backend_card card;
	int ret;

	if (!device_out)
		return fail_null("device_out");
	ret = check_flags(flags, 0);
	if (!ret)
		ret = device_find_card(index, &ops, &card);
	if (ret)
		return ret;

	device = new_device(ops);
	if (!device)
		return fail_no_memory();
	ret = read_copy_split(device);
	if (!ret)
		ret = open_card(device, &card);
	if (!ret)
		ret = init_parts(device);
	if (!ret)
		ret = trace_init(device, index);
	if (!ret)
		ret = dump_init(device, index);
	if (ret)
		free_device(device);
	else
		*device_out = device;
	return ret;
}

int gpu_device_close(struct gpu_device *device)
{
	int ret = device ? device_check(device) : 0;

	if (!ret && device)
		free_device(device);
	return ret;
}

int gpu_device_wait(struct gpu_device *device, uint64_t timeout_ns)
{
	uint64_t begin_ns;
	struct mark mark;
	int ret = device_check(device);

	if (ret)
		return ret;
	begin_ns = trace_now_ns(device);
	pthread_mutex_lock(&device->lock);
	mark_now(device, &mark);
	pthread_mutex_unlock(&device->lock);

	ret = mark_wait(device, &mark, timeout_ns);
	if (!ret)
		buffers_reap(device);
	return trace_end_wait(device, "wait for device", begin_ns, timeout_ns, ret);
}

void device_disown(struct gpu_device *device, struct list *link)
{
	pthread_mutex_lock(&device->lock);
	list_remove(link);
	pthread_mutex_unlock(&device->lock);
}
