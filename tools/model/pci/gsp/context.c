// SPDX-License-Identifier: MIT
/*
 * Graphics contexts, and the golden one that they start from. Source: open-gpu-kernel-modules
 * 570.144, ctrl2080gpu.h, ctrl2080internal.h, ctrl0080fifo.h, kernel_graphics.c,
 * kernel_graphics_context.c and kernel_graphics_object.c.
 */
#include "model/pci/gsp/channel.h"

#define SIZE_ENTRIES \
	(8 * FIRMWARE_CONTEXT_SIZES) /* for each of 8 graphics engines; only the first is present */
#define SIZE_ABSENT UINT32_MAX
#define SUBCONTEXT_HEADERS_BYTES (64 * FIRMWARE_PAGE_BYTES)
#define ATTRIBUTE_APERTURE FIELD(1, 0)

struct promotion {
	uint64_t vram_addr;
	uint64_t va;
	uint64_t size_bytes;
	uint32_t attributes;
	uint16_t id;
	uint8_t initialises;
	uint8_t is_unmapped;
};

struct promote_params {
	uint32_t engine_type;
	uint32_t unused[2];
	uint32_t client;
	uint32_t channel;
	uint32_t whole_context[5];
	uint32_t count;
	struct promotion entries[16];
};

enum buffer_use {
	USE_OWN, /* each context initialises and maps its own */
	USE_3D, /* only mapped; a compute object in a context share needs none */
	USE_SHARED, /* initialised once, for every context */
};

struct buffer_kind {
	const char *name;
	enum buffer_use use;
	uint32_t size_index;
	bool is_access_map;
};

static const struct buffer_kind kinds[GSP_BUFFER_IDS] = {
	[GSP_BUFFER_MAIN] = { "the main context buffer (id 0)", USE_OWN, 0x00 },
	[GSP_BUFFER_PATCH] = { "the patch buffer (id 2)", USE_OWN, 0x10 },
	[GSP_BUFFER_BUNDLE] = { "the bundle buffer (id 3)", USE_3D, 0x11 },
	[GSP_BUFFER_PAGE_POOL] = { "the page pool (id 4)", USE_3D, 0x12 },
	[GSP_BUFFER_ATTRIBUTE] = { "the attribute buffer (id 5)", USE_3D, 0x13 },
	[GSP_BUFFER_RTV] = { "the RTV buffer (id 6)", USE_3D, 0x14 },
	[GSP_BUFFER_EVENTS] = { "the FECS event buffer (id 9)", USE_SHARED, 0x17 },
	[GSP_BUFFER_ACCESS_MAP] = { "the access map (id 10)", USE_SHARED, 0x18, true },
	[GSP_BUFFER_OPEN_ACCESS_MAP] = { "the unrestricted access map (id 11)", USE_SHARED, 0x18,
					 true },
};

static bool get_sizes(struct gsp *gsp, struct gsp_object *subdevice, void *params)
{
	const struct buffer_size *known = gsp->release->context_sizes;
	struct buffer_size *sizes = params;

	for (int i = 0; i < SIZE_ENTRIES; i++)
		sizes[i] = i < FIRMWARE_CONTEXT_SIZES && known[i].alignment ?
				   known[i] :
				   (struct buffer_size){ SIZE_ABSENT, SIZE_ABSENT };
	return true;
}

static struct buffer_size size_of(const struct gsp *gsp, int id)
{
	return gsp->release->context_sizes[kinds[id].size_index];
}

static uint64_t needed_bytes(const struct gsp *gsp, int id)
{
	uint64_t size_bytes = size_of(gsp, id).size_bytes;

	if (id == GSP_BUFFER_MAIN)
		return round_up_to(size_bytes, FIRMWARE_PAGE_BYTES) + SUBCONTEXT_HEADERS_BYTES;
	return size_bytes;
}

static uint64_t va_alignment(const struct gsp *gsp, int id)
{
	uint64_t alignment = size_of(gsp, id).alignment;

	while (id == GSP_BUFFER_ATTRIBUTE && alignment < needed_bytes(gsp, id))
		alignment *= 2;
	return alignment;
}

/* Zero unless the buffer has been initialised. */
static uint64_t vram_addr_of(const struct gsp *gsp, const struct gsp_group *group, int id)
{
	return (kinds[id].use == USE_SHARED ? gsp->now.shared_buffers : group->buffers)[id]
		.vram_addr;
}

static bool initialise(struct gsp *gsp, struct gsp_group *group, const struct promotion *entry)
{
	const struct buffer_kind *kind = &kinds[entry->id];
	struct gsp_range range = { entry->vram_addr, entry->size_bytes, kind->name };
	bool is_shared = kind->use == USE_SHARED;

	if (kind->use == USE_3D)
		return gsp_refuse(gsp, "%s is to be mapped, not initialised", kind->name);
	if (vram_addr_of(gsp, group, entry->id))
		return gsp_refuse(gsp, "%s is initialised already, for %s", kind->name,
				  is_shared ? "every context" : "the channel's group");
	if (entry->size_bytes < needed_bytes(gsp, entry->id) ||
	    entry->vram_addr % size_of(gsp, entry->id).alignment ||
	    field_get(entry->attributes, ATTRIBUTE_APERTURE))
		return gsp_refuse(gsp,
				  "%s has %#" PRIx64 " bytes at %#" PRIx64
				  " with attributes %#x, expected %#" PRIx64
				  " or more of VRAM, aligned to %#x",
				  kind->name, entry->size_bytes, entry->vram_addr,
				  entry->attributes, needed_bytes(gsp, entry->id),
				  size_of(gsp, entry->id).alignment);
	if (!gsp_vram_is_free(gsp, range) || !gsp_vram_is_zero(gsp, range))
		return false;
	gsp_claim(gsp, is_shared ? (void *)gsp : group, range, true);
	(is_shared ? gsp->now.shared_buffers : group->buffers)[entry->id].vram_addr =
		entry->vram_addr;
	return true;
}

/* The vendor maps the access maps read-only but unprivileged, and all others privileged. */
static bool check_rights(struct gsp *gsp, const struct buffer_kind *kind, uint64_t va,
			 const struct chip_translation *page)
{
	if (kind->is_access_map ? page->is_privileged || page->is_read_only :
				  page->is_privileged && !page->is_read_only)
		return true;
	return gsp_refuse(gsp, "%s is mapped %s and %s at %#" PRIx64 ", expected %s", kind->name,
			  page->is_privileged ? "privileged" : "unprivileged",
			  page->is_read_only ? "read-only" : "writable", va,
			  kind->is_access_map ? "privileged or read-only" :
						"privileged and writable");
}

static bool check_page(struct gsp *gsp, const struct gsp_group *group, int id, uint64_t va,
		       uint64_t offset)
{
	uint64_t vram_addr = vram_addr_of(gsp, group, id);
	const char *name = kinds[id].name;
	struct chip_translation page;

	va += offset;
	if (!group->space->is_host_owned && va - GSP_OWN_VA < GSP_OWN_VA_BYTES)
		return gsp_refuse(gsp,
				  "%s reaches %#" PRIx64
				  ", in the range that the firmware keeps for itself",
				  name, va);
	if (!chip_space_walk(group->space->tables, va, &page))
		return gsp_refuse(gsp,
				  "%s is not mapped at %#" PRIx64 "; expected all %#" PRIx64
				  " bytes to be, from its promotion until its channels are freed",
				  name, va, needed_bytes(gsp, id));
	if (page.physical.is_host)
		return gsp_refuse(gsp, "%s is mapped to host memory at %#" PRIx64 ", expected VRAM",
				  name, va);
	if (vram_addr && page.physical.address != vram_addr + offset)
		return gsp_refuse(gsp,
				  "%s is mapped at %#" PRIx64 " to %#" PRIx64 ", expected %#" PRIx64
				  ", where it was initialised",
				  name, va, page.physical.address, vram_addr + offset);
	return check_rights(gsp, &kinds[id], va, &page) &&
	       (vram_addr ||
		gsp_vram_is_free(gsp, (struct gsp_range){ page.physical.address, 1, name }));
}

static bool check_mapping(struct gsp *gsp, const struct gsp_group *group, int id, uint64_t va)
{
	for (uint64_t offset = 0; offset < needed_bytes(gsp, id); offset += FIRMWARE_PAGE_BYTES) {
		if (!check_page(gsp, group, id, va, offset))
			return false;
	}
	return check_page(gsp, group, id, va, needed_bytes(gsp, id) - 1);
}

static bool map(struct gsp *gsp, const struct gsp_channel *channel, const struct promotion *entry)
{
	const struct buffer_kind *kind = &kinds[entry->id];
	struct gsp_group *group = channel->group;

	if (!entry->va || entry->va % va_alignment(gsp, entry->id))
		return gsp_refuse(gsp,
				  "%s is at address %#" PRIx64
				  ", expected a non-zero multiple of %#" PRIx64,
				  kind->name, entry->va, va_alignment(gsp, entry->id));
	if (kind->use != USE_3D && !vram_addr_of(gsp, group, entry->id))
		return gsp_refuse(gsp, "%s is mapped but was never initialised", kind->name);
	if (entry->id == GSP_BUFFER_OPEN_ACCESS_MAP && !channel->is_privileged)
		return gsp_refuse(gsp, "%s is given to an unprivileged channel", kind->name);
	if (!check_mapping(gsp, group, entry->id, entry->va))
		return false;
	group->buffers[entry->id].va = entry->va;
	return true;
}

/* The vendor initialises a host-owned space's buffers in one call, and maps them in another. */
static bool promote(struct gsp *gsp, struct gsp_object *subdevice, void *data)
{
	const struct promote_params *params = data;
	struct gsp_object *object =
		gsp_find_object(gsp, params->client, params->channel, &gsp_channel_class);
	struct gsp_channel *channel = object ? object->state : NULL;

	if (!channel ||
	    !gsp_expect(gsp, "the engine type", params->engine_type, GSP_ENGINE_GRAPHICS) ||
	    !gsp_expect(gsp, "the channel's engine type", gsp_engine_type(channel->engine),
			GSP_ENGINE_GRAPHICS))
		return false;
	if (!params->count || params->count > COUNT_OF(params->entries))
		return gsp_refuse(gsp, "it has %u entries, expected 1 to 16", params->count);
	for (uint32_t i = 0; i < params->count; i++) {
		const struct promotion *entry = &params->entries[i];

		if (entry->id >= GSP_BUFFER_IDS || !kinds[entry->id].name)
			return gsp_refuse(
				gsp,
				"entry %u is for buffer %u, which is not modelled or was reported as absent",
				i, entry->id);
		chip_trace(gsp->chip, "GSP: promotion for a%s channel: buffer %u%s%s",
			   channel->is_privileged ? " privileged" : "n ordinary", entry->id,
			   entry->initialises ? ", initialised" : "",
			   entry->is_unmapped ? "" : ", mapped");
		if (entry->initialises && !entry->is_unmapped && channel->has_share &&
		    channel->group->space->is_host_owned)
			return gsp_refuse(
				gsp,
				"entry %u both initialises and maps; in a context share, expected two calls",
				i);
		if ((entry->initialises && !initialise(gsp, channel->group, entry)) ||
		    (!entry->is_unmapped && !map(gsp, channel, entry)))
			return false;
	}
	return true;
}

static bool is_initialised(struct gsp *gsp, const struct gsp_group *group)
{
	for (int id = 0; id < GSP_BUFFER_IDS; id++) {
		if (kinds[id].name && kinds[id].use != USE_3D && !vram_addr_of(gsp, group, id))
			return gsp_refuse(
				gsp,
				"%s has not been initialised; expected control 0x2080012b first",
				kinds[id].name);
	}
	return true;
}

static bool is_mapped(struct gsp *gsp, const struct gsp_channel *channel, bool is_3d)
{
	const struct gsp_buffer *buffers = channel->group->buffers;
	bool needs_3d = is_3d || !channel->has_share || !gsp->now.has_golden_context;

	for (int id = 0; id < GSP_BUFFER_IDS; id++) {
		bool is_needed =
			kinds[id].use == USE_OWN || (kinds[id].use == USE_3D && needs_3d) ||
			(id == GSP_BUFFER_ACCESS_MAP && !buffers[GSP_BUFFER_OPEN_ACCESS_MAP].va);

		if (kinds[id].name && is_needed && !buffers[id].va)
			return gsp_refuse(gsp,
					  "the address of %s has not been promoted for channel %u",
					  kinds[id].name, channel->id);
	}
	return true;
}

bool gsp_context_is_intact(struct gsp *gsp, const struct gsp_group *group)
{
	for (int id = 0; id < GSP_BUFFER_IDS; id++) {
		if (group->buffers[id].va && !check_mapping(gsp, group, id, group->buffers[id].va))
			return false;
	}
	return gsp_check_claims(gsp, group) &&
	       (!group->buffers[GSP_BUFFER_MAIN].vram_addr || gsp_check_claims(gsp, gsp));
}

bool gsp_context_accept_object(struct gsp *gsp, struct gsp_channel *channel, bool is_3d)
{
	bool is_host_owned = channel->group->space->is_host_owned;
	bool can_map_later = is_host_owned && !channel->is_enabled;

	if (!gsp->now.has_golden_context && is_host_owned)
		return gsp_refuse(
			gsp,
			"there is no golden context; expected the first compute or 3D object in an address space that is not host-owned");
	if (!is_initialised(gsp, channel->group) ||
	    (!can_map_later && !is_mapped(gsp, channel, is_3d)) ||
	    !gsp_context_is_intact(gsp, channel->group))
		return false;
	gsp->now.has_golden_context = true;
	return true;
}

/* The vendor schedules no host-owned graphics channel without a context, in kernel_channel.c. */
bool gsp_context_can_run(struct gsp *gsp, const struct gsp_channel *channel)
{
	const struct gsp_group *group = channel->group;

	if (!channel->compute_objects && !channel->objects_3d)
		return channel->engine->is_copy || !group->space->is_host_owned ||
		       group->buffers[GSP_BUFFER_MAIN].va ||
		       chip_tolerates(gsp->chip, QUIRK_SCHEDULE_BEFORE_CONTEXT) ||
		       gsp_refuse(gsp,
				  "channel %u has no context; expected control 0x2080012b first",
				  channel->id);
	return is_mapped(gsp, channel, channel->objects_3d) &&
	       gsp_context_is_intact(gsp, channel->group);
}

void gsp_context_release(struct gsp *gsp, struct gsp_group *group)
{
	gsp_drop_claims(gsp, group);
	memset(group->buffers, 0, sizeof(group->buffers));
}

const struct gsp_control gsp_context_controls[] = {
	{ 0x2080012b, "promote context", sizeof(struct promote_params), promote },
	{ 0x20800a32, "context buffer sizes", sizeof(struct buffer_size) * SIZE_ENTRIES,
	  get_sizes },
	{ 0 },
};

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(buffer_size, 8);
VENDOR_FIELD(buffer_size, size_bytes, 0, 4);
VENDOR_FIELD(buffer_size, alignment, 4, 4);
VENDOR_SIZE(promotion, 32);
VENDOR_FIELD(promotion, vram_addr, 0, 8);
VENDOR_FIELD(promotion, va, 8, 8);
VENDOR_FIELD(promotion, size_bytes, 16, 8);
VENDOR_FIELD(promotion, attributes, 24, 4);
VENDOR_FIELD(promotion, id, 28, 2);
VENDOR_FIELD(promotion, initialises, 30, 1);
VENDOR_FIELD(promotion, is_unmapped, 31, 1);
VENDOR_SIZE(promote_params, 560);
VENDOR_FIELD(promote_params, engine_type, 0, 4);
VENDOR_FIELD(promote_params, client, 12, 4);
VENDOR_FIELD(promote_params, channel, 16, 4);
VENDOR_FIELD(promote_params, count, 40, 4);
VENDOR_FIELD(promote_params, entries, 48, 512);
VENDOR_VALUE(SIZE_ENTRIES, 0xd0);
VENDOR_VALUE(SIZE_ABSENT, 0xffffffff);
VENDOR_VALUE(ATTRIBUTE_APERTURE, 3);
VENDOR_VALUE(GSP_BUFFER_MAIN, 0);
VENDOR_VALUE(GSP_BUFFER_PATCH, 2);
VENDOR_VALUE(GSP_BUFFER_BUNDLE, 3);
VENDOR_VALUE(GSP_BUFFER_PAGE_POOL, 4);
VENDOR_VALUE(GSP_BUFFER_ATTRIBUTE, 5);
VENDOR_VALUE(GSP_BUFFER_RTV, 6);
VENDOR_VALUE(GSP_BUFFER_EVENTS, 9);
VENDOR_VALUE(GSP_BUFFER_ACCESS_MAP, 0xa);
VENDOR_VALUE(GSP_BUFFER_OPEN_ACCESS_MAP, 0xb);
