// SPDX-License-Identifier: MIT
/*
 * Channels. Source: open-gpu-kernel-modules 570.144, alloc_channel.h, ctrla06f.h, ctrlc36f.h and
 * kernel_channel.c.
 */
#include "model/pci/gsp/channel.h"

#define FLAG_RUN_QUEUE FLAG(4)
#define FLAG_PRIVILEGED FLAG(5)
#define FLAG_DENY_PHYSICAL FLAG(7)
#define FLAG_ID_IN_PAGE FIELD(10, 8)
#define FLAG_ID_PAGE FIELD(20, 12)
#define FLAG_ID_PAGE_FIXED FLAG(21)
#define FLAG_DENY_PRIVILEGED_METHODS FLAG(22)
#define MODELLED_FLAGS                                                                            \
	(FLAG_RUN_QUEUE | FLAG_PRIVILEGED | FLAG_DENY_PHYSICAL | FLAG_ID_IN_PAGE | FLAG_ID_PAGE | \
	 FLAG_ID_PAGE_FIXED | FLAG_DENY_PRIVILEGED_METHODS)
#define IDS_PER_PAGE 8

#define INTERNAL_PRIVILEGE FIELD(1, 0)
#define INTERNAL_NOTIFIERS FIELD(5, 2)
#define NO_NOTIFIERS 5

#define PLACE_HOST 1
#define PLACE_VRAM 2
#define INSTANCE_BYTES 0x1000
#define RAMFC_BYTES 0x200
#define USERD_BYTES 0x200
#define USERD_GET_AND_PUT 0x88

struct memory {
	uint64_t address;
	uint64_t size_bytes;
	uint32_t place;
	uint32_t is_uncached;
};

struct channel_params {
	uint32_t notifier_handles[2];
	uint64_t ring_va;
	uint32_t ring_entries;
	uint32_t flags;
	uint32_t share;
	uint32_t space;
	uint8_t userd_handles[96];
	uint32_t engine_type;
	uint32_t unchecked[3];
	struct memory instance;
	struct memory userd;
	struct memory ramfc;
	struct memory method_buffer;
	uint32_t physical_group;
	uint32_t internal_flags;
	uint8_t notifiers_and_keys[120];
};

const struct chip_engine *gsp_reach_engine(struct gsp *gsp, const struct chip_engine *own,
					   uint32_t type)
{
	const struct chip_engine *engine = gsp_find_engine(gsp, type);

	if (!engine || engine->runlist == own->runlist)
		return engine;
	gsp_fault(gsp,
		  "engine type %u is on run list %u, expected one on run list %u, like type %u",
		  type, engine->runlist, own->runlist, gsp_engine_type(own));
	return NULL;
}

/* Assumed: an id is unique in the chip, and not only in its run list. */
static bool take_id(struct gsp *gsp, struct gsp_channel *channel, uint32_t flags)
{
	channel->id =
		field_get(flags, FLAG_ID_PAGE) * IDS_PER_PAGE + field_get(flags, FLAG_ID_IN_PAGE);
	if (!(flags & FLAG_ID_PAGE_FIXED))
		return gsp_refuse(
			gsp, "the flags are %#x, expected bit 21: the host picks the channel id",
			flags);
	if (!channel->id || channel->id >= CHIP_CHANNELS)
		return gsp_refuse(gsp, "the channel id is %u, expected 1 to %u", channel->id,
				  CHIP_CHANNELS - 1);
	for (const struct gsp_object *object = gsp->now.objects; object; object = object->next) {
		const struct gsp_channel *other = object->state;

		if (object->class == &gsp_channel_class && other->id == channel->id)
			return gsp_refuse(gsp, "channel id %u is taken by %#x of client %#x",
					  channel->id, object->handle, object->client->handle);
	}
	return true;
}

static bool take_flags(struct gsp *gsp, struct gsp_channel *channel,
		       const struct channel_params *params)
{
	channel->is_privileged = params->flags & FLAG_PRIVILEGED;
	if (channel->is_privileged && !field_get(params->internal_flags, INTERNAL_PRIVILEGE))
		return gsp_refuse(
			gsp, "flag bit 5 makes it privileged, but its internal flags are a user's");
	if (field_get(params->internal_flags, INTERNAL_NOTIFIERS) != NO_NOTIFIERS)
		return gsp_refuse(
			gsp,
			"the internal flags are %#x, expected 0x14 in bits 5:2: error notifiers are not modelled",
			params->internal_flags);
	return gsp_expect(gsp, "the set of flags that are not modelled",
			  params->flags & ~MODELLED_FLAGS, 0) &&
	       take_id(gsp, channel, params->flags);
}

static bool check_memory(struct gsp *gsp, const struct memory *memory, const char *what,
			 uint64_t least_bytes, uint64_t alignment)
{
	if (memory->place != PLACE_HOST && memory->place != PLACE_VRAM)
		return gsp_refuse(gsp, "%s is in address space %u, expected 1 (host) or 2 (VRAM)",
				  what, memory->place);
	if (memory->size_bytes < least_bytes || memory->address % alignment)
		return gsp_refuse(gsp,
				  "%s has %#" PRIx64 " bytes at %#" PRIx64 ", expected %#" PRIx64
				  " or more, aligned to %#" PRIx64,
				  what, memory->size_bytes, memory->address, least_bytes,
				  alignment);
	return memory->place == PLACE_HOST ||
	       gsp_vram_is_free(gsp, (struct gsp_range){ memory->address, least_bytes, what });
}

/* The vendor zeroes all of it. Past RAMFC lies the address of the channel's page directory. */
static bool is_blank_instance(struct gsp *gsp, struct gsp_range range)
{
	uint64_t directory;

	chip_vram_read(gsp->chip, range.vram_addr + RAMFC_BYTES, &directory, sizeof(directory),
		       range.what);
	if (directory && chip_tolerates(gsp->chip, QUIRK_FILLED_INSTANCE_BLOCK))
		range.size_bytes = RAMFC_BYTES;
	return gsp_vram_is_zero(gsp, range);
}

static bool take_instance(struct gsp *gsp, struct gsp_channel *channel,
			  const struct channel_params *params)
{
	struct gsp_range range = { params->instance.address, INSTANCE_BYTES, "an instance block" };

	if (!gsp_expect(gsp, "the instance block's address space", params->instance.place,
			PLACE_VRAM) ||
	    !check_memory(gsp, &params->instance, range.what, INSTANCE_BYTES, INSTANCE_BYTES) ||
	    !gsp_expect(gsp, "RAMFC's address", params->ramfc.address, range.vram_addr) ||
	    !gsp_expect(gsp, "RAMFC's address space", params->ramfc.place, PLACE_VRAM) ||
	    !gsp_expect_at_least(gsp, "RAMFC's size", params->ramfc.size_bytes, RAMFC_BYTES) ||
	    !is_blank_instance(gsp, range))
		return false;
	gsp_claim(gsp, channel, range, true);
	return true;
}

/* The vendor zeroes all of USERD, in kfifoSetupUserD_GM107(). */
static bool take_userd(struct gsp *gsp, struct gsp_channel *channel, const struct memory *userd)
{
	struct gsp_range range = { userd->address, USERD_BYTES, "a channel's USERD" };
	static const uint64_t zeros[USERD_BYTES / sizeof(uint64_t)];
	uint64_t words[COUNT_OF(zeros)];

	if (!check_memory(gsp, userd, range.what, USERD_BYTES, USERD_BYTES))
		return false;
	if (!(userd->place == PLACE_HOST ? chip_dma_read : chip_vram_read)(
		    gsp->chip, userd->address, words, sizeof(words), range.what))
		return false;
	if (userd->place == PLACE_VRAM)
		gsp_claim(gsp, channel, range, false);
	return gsp_expect(gsp, "the pair of GP_PUT and GP_GET in a new USERD",
			  words[USERD_GET_AND_PUT / sizeof(words[0])], 0) &&
	       (!memcmp(words, zeros, sizeof(words)) ||
		chip_tolerates(gsp->chip, QUIRK_DIRTY_USERD) ||
		gsp_refuse(gsp, "its USERD is not zeroed"));
}

static bool take_memory(struct gsp *gsp, struct gsp_channel *channel,
			const struct channel_params *params)
{
	const struct memory *methods = &params->method_buffer;

	channel->run_queue = field_get(params->flags, FLAG_RUN_QUEUE);
	if (!take_instance(gsp, channel, params) || !take_userd(gsp, channel, &params->userd))
		return false;
	if (!channel->group->method_buffers[channel->run_queue].address) {
		if (!check_memory(gsp, methods, "the method buffer", GSP_METHOD_BUFFER_BYTES,
				  FIRMWARE_PAGE_BYTES))
			return false;
		gsp_methods_adopt(
			gsp, channel,
			(struct chip_address){ methods->address, methods->place == PLACE_HOST });
	}
	return gsp_methods_are_intact(gsp, channel);
}

/* Finds the group and the engine, and returns the address space. */
static struct gsp_object *place_alone(struct gsp *gsp, struct gsp_object *object,
				      const struct channel_params *params)
{
	struct gsp_channel *channel = object->state;

	if (params->share) {
		gsp_fault(gsp, "only a channel under a group can have a context share");
		return NULL;
	}
	channel->engine = gsp_find_engine(gsp, params->engine_type);
	channel->group = &channel->implicit_group;
	channel->group->engine = channel->engine;
	if (!channel->engine || !gsp_use_object(gsp, object, params->space, &gsp_space_class))
		return NULL;
	return object->used;
}

/* Likewise. */
static struct gsp_object *place_in_group(struct gsp *gsp, struct gsp_object *object,
					 const struct channel_params *params)
{
	struct gsp_channel *channel = object->state;

	if (params->space || (!params->share && !object->parent->used)) {
		gsp_fault(
			gsp,
			"under a group, expected address space 0, and either a context share or a group that has an address space");
		return NULL;
	}
	channel->group = object->parent->state;
	channel->engine = channel->group->engine;
	channel->has_share = params->share;
	if (params->engine_type)
		channel->engine = gsp_reach_engine(gsp, channel->engine, params->engine_type);
	if (!channel->engine)
		return NULL;
	if (!params->share)
		return object->parent->used;
	return gsp_use_object(gsp, object, params->share, &gsp_share_class) ? object->used->used :
									      NULL;
}

static bool start_channel(struct gsp *gsp, struct gsp_channel *channel,
			  const struct channel_params *params)
{
	struct chip_channel_config config = {
		.id = channel->id,
		.runlist = channel->engine->runlist,
		.is_copy = channel->engine->is_copy,
		.ring_va = params->ring_va,
		.ring_entries = params->ring_entries,
		.userd = { params->userd.address, params->userd.place == PLACE_HOST },
		.is_privileged = channel->is_privileged,
		.denies_physical = params->flags & FLAG_DENY_PHYSICAL,
	};

	channel->running = chip_channel_create(channel->group->running, &config);
	return channel->running;
}

static void destroy_channel(struct gsp *gsp, struct gsp_object *object)
{
	struct gsp_channel *channel = object->state;

	if (channel->running)
		chip_channel_destroy(channel->running);
	gsp_drop_claims(gsp, channel);
	gsp_group_leave(gsp, channel);
}

static bool create_channel(struct gsp *gsp, struct gsp_object *object, void *data)
{
	bool is_in_group = object->parent->class == &gsp_group_class;
	struct gsp_channel *channel = object->state;
	const struct channel_params *params = data;
	struct gsp_object *space;

	if (!take_flags(gsp, channel, params))
		return false;
	space = is_in_group ? place_in_group(gsp, object, params) :
			      place_alone(gsp, object, params);
	if (!space || (!channel->engine->is_copy && !gsp_pause_graphics(gsp)) ||
	    !gsp_group_join(gsp, channel, space->state))
		return false;
	if (take_memory(gsp, channel, params) && start_channel(gsp, channel, params))
		return true;
	destroy_channel(gsp, object);
	return false;
}

static bool can_free_channel(struct gsp *gsp, const struct gsp_object *object)
{
	const struct gsp_channel *channel = object->state;

	return channel->engine->is_copy || gsp_pause_graphics(gsp);
}

static void check_channel_free(struct gsp *gsp, struct gsp_object *object, bool is_named)
{
	const struct gsp_channel *channel = object->state;

	gsp_methods_are_intact(gsp, channel);
	gsp_check_claims(gsp, channel);
	gsp_context_is_intact(gsp, channel->group);
}

bool gsp_channel_schedule(struct gsp *gsp, struct gsp_channel *channel, bool enables)
{
	channel->was_enabled |= enables;
	if (enables &&
	    (!gsp_methods_are_intact(gsp, channel) || !gsp_context_can_run(gsp, channel)))
		return false;
	channel->is_enabled = enables;
	chip_channel_enable(channel->running, enables);
	return true;
}

static bool schedule_channel(struct gsp *gsp, struct gsp_object *object, void *data)
{
	const struct gsp_schedule_params *params = data;

	return gsp_channel_schedule(gsp, object->state, params->enables);
}

static bool bind_channel(struct gsp *gsp, struct gsp_object *object, void *params)
{
	const struct gsp_channel *channel = object->state;

	return gsp_reach_engine(gsp, channel->engine, *(const uint32_t *)params);
}

/* As tinygrad found, the firmware's answer lacks the run list. */
static bool get_token(struct gsp *gsp, struct gsp_object *object, void *params)
{
	const struct gsp_channel *channel = object->state;

	*(uint32_t *)params = channel->id;
	return true;
}

static const struct gsp_control channel_controls[] = {
	{ 0xa06f0103, "schedule", sizeof(struct gsp_schedule_params), schedule_channel },
	{ 0xa06f0104, "bind", sizeof(uint32_t), bind_channel },
	{ 0xa06f0112, "stop", sizeof(uint8_t), gsp_stop_channel },
	{ 0xc36f0108, "get token", sizeof(uint32_t), get_token },
	{ 0 },
};

const struct gsp_class gsp_channel_class = {
	.kind = MODEL_CLASS_HOST,
	.name = "channel",
	.parents = { &gsp_device_class, &gsp_group_class },
	.params_bytes = sizeof(struct channel_params),
	.state_bytes = sizeof(struct gsp_channel),
	.create = create_channel,
	.can_free = can_free_channel,
	.check_free = check_channel_free,
	.destroy = destroy_channel,
	.controls = { channel_controls },
};

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(memory, 24);
VENDOR_FIELD(memory, address, 0, 8);
VENDOR_FIELD(memory, size_bytes, 8, 8);
VENDOR_FIELD(memory, place, 16, 4);
VENDOR_FIELD(memory, is_uncached, 20, 4);
VENDOR_SIZE(channel_params, 368);
VENDOR_FIELD(channel_params, ring_va, 8, 8);
VENDOR_FIELD(channel_params, ring_entries, 16, 4);
VENDOR_FIELD(channel_params, flags, 20, 4);
VENDOR_FIELD(channel_params, share, 24, 4);
VENDOR_FIELD(channel_params, space, 28, 4);
VENDOR_FIELD(channel_params, engine_type, 128, 4);
VENDOR_FIELD(channel_params, instance, 144, 24);
VENDOR_FIELD(channel_params, userd, 168, 24);
VENDOR_FIELD(channel_params, ramfc, 192, 24);
VENDOR_FIELD(channel_params, method_buffer, 216, 24);
VENDOR_FIELD(channel_params, internal_flags, 244, 4);
VENDOR_SIZE(gsp_schedule_params, 2);
VENDOR_FIELD(gsp_schedule_params, enables, 0, 1);
VENDOR_FIELD(gsp_schedule_params, skips_submit, 1, 1);
VENDOR_VALUE(FLAG_RUN_QUEUE, 0x10);
VENDOR_VALUE(FLAG_PRIVILEGED, 0x20);
VENDOR_VALUE(FLAG_DENY_PHYSICAL, 0x80);
VENDOR_VALUE(FLAG_ID_IN_PAGE, 0x700);
VENDOR_VALUE(FLAG_ID_PAGE, 0x1ff000);
VENDOR_VALUE(FLAG_ID_PAGE_FIXED, 0x200000);
VENDOR_VALUE(FLAG_DENY_PRIVILEGED_METHODS, 0x400000);
VENDOR_VALUE(IDS_PER_PAGE, 8);
VENDOR_VALUE(INTERNAL_PRIVILEGE, 3);
VENDOR_VALUE(INTERNAL_NOTIFIERS, 0x3c);
VENDOR_VALUE(NO_NOTIFIERS, 5);
VENDOR_VALUE(PLACE_HOST, 1);
VENDOR_VALUE(PLACE_VRAM, 2);
VENDOR_VALUE(INSTANCE_BYTES, 0x1000);
VENDOR_VALUE(USERD_BYTES, 0x200);
VENDOR_VALUE(USERD_GET_AND_PUT, 0x88);
