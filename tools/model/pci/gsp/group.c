// SPDX-License-Identifier: MIT
/*
 * Channel groups and context shares. Source: open-gpu-kernel-modules 570.144, nvos.h, ctrla06c.h,
 * kernel_channel_group_api.c and kernel_ctxshare.c.
 */
#include "model/pci/gsp/channel.h"

struct group_params {
	uint32_t error_notifiers[2];
	uint32_t space;
	uint32_t engine_type;
	uint8_t is_for_vgpu;
};

#define SHARE_KIND FIELD(1, 0)
#define SHARE_KIND_NUMBERED 2
#define SUBCONTEXTS 64

struct share_params {
	uint32_t space;
	uint32_t flags;
	uint32_t subcontext;
};

static void on_kill(void *owner, const struct chip_kill *kill)
{
	const struct gsp_group *group = owner;
	const struct gsp_channel *channel = group->channels;

	while (channel && channel->id != kill->channel_id)
		channel = channel->next;
	if (channel)
		gsp_methods_save(group->gsp, channel);
	gsp_post_kill_events(group->gsp, gsp_engine_type(channel ? channel->engine : group->engine),
			     kill);
}

bool gsp_group_join(struct gsp *gsp, struct gsp_channel *channel, struct gsp_space *space)
{
	struct gsp_group *group = channel->group;

	if (!space->has_root)
		return gsp_refuse(
			gsp, "its address space has no page directory; expected control %s first",
			space->is_host_owned ? "0x801813" : "0x90f10106");
	if (group->channels && group->space != space)
		return gsp_refuse(gsp, "a group with several address spaces is not modelled");
	if (group->channels && group->channels->has_share != channel->has_share)
		return gsp_refuse(
			gsp, "either every channel of a group has a context share, or none has");
	if (!group->channels) {
		group->gsp = gsp;
		group->space = space;
		group->running = chip_group_create(space->tables, on_kill, group);
	}
	channel->next = group->channels;
	group->channels = channel;
	space->channel_count++;
	return true;
}

void gsp_group_leave(struct gsp *gsp, struct gsp_channel *channel)
{
	struct gsp_group *group = channel->group;
	struct gsp_channel **link = &group->channels;

	while (*link != channel)
		link = &(*link)->next;
	*link = channel->next;
	group->space->channel_count--;
	if (group->channels)
		return;
	gsp_context_release(gsp, group);
	chip_group_destroy(group->running);
	group->running = NULL;
	group->space = NULL;
}

static bool create_group(struct gsp *gsp, struct gsp_object *object, void *data)
{
	const struct group_params *params = data;
	struct gsp_group *group = object->state;

	if (params->error_notifiers[0] || params->error_notifiers[1])
		return gsp_refuse(gsp, "error notifiers are not modelled");
	group->engine = gsp_find_engine(gsp, params->engine_type);
	return group->engine &&
	       (!params->space || gsp_use_object(gsp, object, params->space, &gsp_space_class));
}

static bool schedule_group(struct gsp *gsp, struct gsp_object *object, void *data)
{
	const struct gsp_schedule_params *params = data;
	const struct gsp_group *group = object->state;

	for (struct gsp_channel *channel = group->channels; channel; channel = channel->next) {
		if (!gsp_channel_schedule(gsp, channel, params->enables))
			return false;
	}
	return true;
}

static bool bind_group(struct gsp *gsp, struct gsp_object *object, void *params)
{
	const struct gsp_group *group = object->state;

	return gsp_reach_engine(gsp, group->engine, *(const uint32_t *)params);
}

static bool create_share(struct gsp *gsp, struct gsp_object *object, void *data)
{
	const struct share_params *params = data;

	if (field_get(params->flags, SHARE_KIND) == SHARE_KIND_NUMBERED &&
	    params->subcontext >= SUBCONTEXTS)
		return gsp_refuse(gsp, "the subcontext is %u, expected one below %u",
				  params->subcontext, SUBCONTEXTS);
	return gsp_use_object(gsp, object, params->space, &gsp_space_class);
}

/* The model has no time slices. */
static const struct gsp_control group_controls[] = {
	{ 0xa06c0101, "schedule", sizeof(struct gsp_schedule_params), schedule_group },
	{ 0xa06c0102, "bind", sizeof(uint32_t), bind_group },
	{ 0xa06c0103, "set time slice", sizeof(uint64_t) },
	{ 0 },
};

const struct gsp_class gsp_group_class = {
	.id = 0xa06c,
	.name = "channel group",
	.parents = { &gsp_device_class },
	.params_bytes = sizeof(struct group_params),
	.state_bytes = sizeof(struct gsp_group),
	.create = create_group,
	.controls = { group_controls },
};

const struct gsp_class gsp_share_class = {
	.id = 0x9067,
	.name = "context share",
	.parents = { &gsp_group_class },
	.params_bytes = sizeof(struct share_params),
	.create = create_share,
};

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(group_params, 20);
VENDOR_FIELD(group_params, error_notifiers, 0, 8);
VENDOR_FIELD(group_params, space, 8, 4);
VENDOR_FIELD(group_params, engine_type, 12, 4);
VENDOR_SIZE(share_params, 12);
VENDOR_FIELD(share_params, space, 0, 4);
VENDOR_FIELD(share_params, flags, 4, 4);
VENDOR_FIELD(share_params, subcontext, 8, 4);
VENDOR_VALUE(SHARE_KIND, 3);
VENDOR_VALUE(SHARE_KIND_NUMBERED, 2);
