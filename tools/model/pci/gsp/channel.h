/* SPDX-License-Identifier: MIT */
/* The state of address spaces, channel groups and channels. */
#ifndef MODEL_PCI_GSP_CHANNEL_H
#define MODEL_PCI_GSP_CHANNEL_H

#include "model/pci/gsp/object.h"

/* What the firmware maps for itself, in a space that the host does not own. */
#define GSP_OWN_VA 0x100000000ull
#define GSP_OWN_VA_BYTES 0x20000000ull

#define GSP_RUN_QUEUES 2

struct gsp_space {
	struct chip_space *tables;
	bool is_host_owned;
	bool has_root;
	uint32_t channel_count;
};

struct gsp_group {
	struct gsp *gsp;
	const struct chip_engine *engine;
	struct chip_address method_buffers[GSP_RUN_QUEUES]; /* zero until a channel names one */
	/* These are set while it has channels. */
	struct gsp_space *space;
	struct chip_group *running;
	struct gsp_channel *channels;
	struct gsp_buffer buffers[GSP_BUFFER_IDS];
};

struct gsp_channel {
	struct gsp_channel *next; /* in its group */
	struct gsp_group *group;
	struct gsp_group implicit_group; /* for a channel that lies directly under its device */
	struct chip_channel *running;
	const struct chip_engine *engine;
	uint32_t id;
	bool is_privileged;
	bool has_share;
	bool is_enabled;
	bool was_enabled;
	uint32_t run_queue;
	uint32_t compute_objects, objects_3d, copy_objects;
};

/* group.c */
bool gsp_group_join(struct gsp *gsp, struct gsp_channel *channel, struct gsp_space *space);
void gsp_group_leave(struct gsp *gsp, struct gsp_channel *channel);

/* methods.c */
void gsp_methods_adopt(struct gsp *gsp, struct gsp_channel *channel, struct chip_address buffer);
/* Whether the buffer that the channel's engine would write is still the firmware's. */
bool gsp_methods_are_intact(struct gsp *gsp, const struct gsp_channel *channel);
/* What the engine of a channel that has faulted does. */
void gsp_methods_save(struct gsp *gsp, const struct gsp_channel *channel);

/* channel.c */
struct gsp_schedule_params {
	uint8_t enables;
	uint8_t skips_submit;
};

bool gsp_channel_schedule(struct gsp *gsp, struct gsp_channel *channel, bool enables);
/* The engine of @type, if a channel or group on @own's run list can reach it. */
const struct chip_engine *gsp_reach_engine(struct gsp *gsp, const struct chip_engine *own,
					   uint32_t type);

/* preempt.c */
bool gsp_stop_channel(struct gsp *gsp, struct gsp_object *object, void *params);

/* context.c */
/* Whether the channel's context is ready for a new compute or 3D object. */
bool gsp_context_accept_object(struct gsp *gsp, struct gsp_channel *channel, bool is_3d);
/* Whether the context is ready for the channel's objects to run. */
bool gsp_context_can_run(struct gsp *gsp, const struct gsp_channel *channel);
/* Whether what was promoted is still mapped, and has not been overwritten. */
bool gsp_context_is_intact(struct gsp *gsp, const struct gsp_group *group);
void gsp_context_release(struct gsp *gsp, struct gsp_group *group);

#endif
