// SPDX-License-Identifier: MIT
/*
 * Method buffers. Documented: a group has one for each run queue. It keeps the first that a channel
 * names, and ignores those of later channels (kernel_channel.c and kernel_channel_group.c of
 * open-gpu-kernel-modules 570.144). A copy engine that faults writes its pending methods there
 * (dev_ram.ref.txt of open-gpu-doc). Assumed: any fault does, and fills the buffer.
 */
#include "model/pci/gsp/channel.h"

/* The buffer starts with it from its adoption on, so that its reuse shows. */
#define SAVED_METHODS 0x5344485445d5a5edull

static struct chip_address buffer_of(const struct gsp_channel *channel)
{
	return channel->group->method_buffers[channel->run_queue];
}

static bool is_mapped(struct gsp *gsp, struct chip_address buffer)
{
	return !buffer.is_host ||
	       chip_dma_is_mapped(gsp->chip, buffer.address, GSP_METHOD_BUFFER_BYTES, true);
}

static void fill(struct gsp *gsp, struct chip_address buffer, size_t size_bytes)
{
	uint64_t words[GSP_METHOD_BUFFER_BYTES / sizeof(uint64_t)];

	for (size_t i = 0; i < size_bytes / sizeof(words[0]); i++)
		words[i] = SAVED_METHODS;
	(buffer.is_host ? chip_dma_write : chip_vram_write)(gsp->chip, buffer.address, words,
							    size_bytes, "a group's method buffer");
}

void gsp_methods_adopt(struct gsp *gsp, struct gsp_channel *channel, struct chip_address buffer)
{
	channel->group->method_buffers[channel->run_queue] = buffer;
	if (is_mapped(gsp, buffer))
		fill(gsp, buffer, sizeof(uint64_t));
}

bool gsp_methods_are_intact(struct gsp *gsp, const struct gsp_channel *channel)
{
	struct chip_address buffer = buffer_of(channel);
	uint64_t word;

	if (!is_mapped(gsp, buffer))
		return (!channel->was_enabled &&
			chip_tolerates(gsp->chip, QUIRK_NO_METHOD_BUFFER)) ||
		       gsp_refuse(
			       gsp,
			       "the method buffer at %#" PRIx64
			       " must be mapped for DMA until the channel is freed: it is that of channel %u's group",
			       buffer.address, channel->id);
	return (buffer.is_host ? chip_dma_read : chip_vram_read)(
		       gsp->chip, buffer.address, &word, sizeof(word), "a group's method buffer") &&
	       (word == SAVED_METHODS ||
		gsp_refuse(gsp,
			   "the method buffer at %#" PRIx64
			   " was overwritten while channel %u's group still used it",
			   buffer.address, channel->id));
}

void gsp_methods_save(struct gsp *gsp, const struct gsp_channel *channel)
{
	fill(gsp, buffer_of(channel), GSP_METHOD_BUFFER_BYTES);
}
