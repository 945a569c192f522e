// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "core/memory/late_map.h"

#define SMALL_COPY_BYTES (16 * KIB)
/* A small copy gains 3 us. Mapping and unmapping take about 7 us a MiB. */
#define BASE_COPIES 256
#define BYTES_PER_COPY (512 * KIB)
/* Its page tables take 2 MiB of the host's memory. */
#define MAX_BUFFER_BYTES GIB

/* If this fails, the engines go on with the copies. */
static void map(struct gpu_device *device, struct buffer *buffer)
{
	void *cpu = buffer_map_host_pages(buffer->size_bytes);

	if (cpu && device->ops->memory_map_cpu(device->backend, buffer->memory, cpu))
		munmap(cpu, buffer->size_bytes);
	else
		buffer->late_cpu = cpu;
}

char *late_map_note_copy(struct gpu_device *device, struct buffer *buffer, struct va_range range)
{
	char *cpu = buffer->late_cpu;

	if (cpu)
		return cpu + (range.va - buffer->va);
	if (range.size_bytes <= SMALL_COPY_BYTES && buffer->size_bytes <= MAX_BUFFER_BYTES &&
	    device->backend->caps.can_map_any_vram && !device_small_bar1_bytes(device) &&
	    buffer->small_copies++ == BASE_COPIES + buffer->size_bytes / BYTES_PER_COPY)
		map(device, buffer);
	return NULL;
}
