// SPDX-License-Identifier: MIT
/*
 * The objects that let a channel use an engine. Source: open-gpu-kernel-modules 570.144, nvos.h,
 * clb0b5sw.h and kernel_ce_context.c.
 */
#include "model/pci/gsp/channel.h"

#define GRAPHICS_PARAMS_BYTES 16

enum copy_version {
	COPY_BY_INSTANCE,
	COPY_BY_ENGINE_TYPE,
};

struct copy_params {
	uint32_t version;
	uint32_t engine;
};

static void count_object(const struct gsp_object *object, int change)
{
	struct gsp_channel *channel = object->parent->state;

	if (object->class == &gsp_copy_class) {
		channel->copy_objects += change;
		chip_channel_allow_class(channel->running, MODEL_CLASS_COPY, channel->copy_objects);
	} else if (object->class == &gsp_compute_class) {
		channel->compute_objects += change;
		chip_channel_allow_class(channel->running, MODEL_CLASS_COMPUTE,
					 channel->compute_objects);
	} else {
		channel->objects_3d += change;
	}
}

static bool create_graphics(struct gsp *gsp, struct gsp_object *object, void *params)
{
	struct gsp_channel *channel = object->parent->state;

	if (!gsp_expect(gsp, "its channel's engine type", gsp_engine_type(channel->engine),
			GSP_ENGINE_GRAPHICS) ||
	    !gsp_context_accept_object(gsp, channel, object->class == &gsp_3d_class))
		return false;
	count_object(object, 1);
	return true;
}

static bool create_copy(struct gsp *gsp, struct gsp_object *object, void *data)
{
	const struct gsp_channel *channel = object->parent->state;
	const struct copy_params *params = data;
	uint32_t type =
		params->engine + (params->version == COPY_BY_INSTANCE ? GSP_ENGINE_COPY_0 : 0);

	if (params->version > COPY_BY_ENGINE_TYPE || type < GSP_ENGINE_COPY_0)
		return gsp_refuse(
			gsp,
			"version %u and engine %u; expected 1 and a copy engine's type, or 0 and its instance",
			params->version, params->engine);
	if (!gsp_reach_engine(gsp, channel->engine, type))
		return false;
	count_object(object, 1);
	return true;
}

static void destroy_engine_object(struct gsp *gsp, struct gsp_object *object)
{
	count_object(object, -1);
}

#define ENGINE_CLASS(class_kind, class_name, size_bytes, create_fn)                               \
	{                                                                                         \
		.kind = (class_kind), .name = (class_name), .parents = { &gsp_channel_class },    \
		.params_bytes = (size_bytes), .has_optional_params = true, .create = (create_fn), \
		.destroy = destroy_engine_object,                                                 \
	}

const struct gsp_class gsp_compute_class =
	ENGINE_CLASS(MODEL_CLASS_COMPUTE, "compute object", GRAPHICS_PARAMS_BYTES, create_graphics);
/* It serves only to make the golden context: the model has no 3D engine. */
const struct gsp_class gsp_3d_class =
	ENGINE_CLASS(MODEL_CLASS_3D, "3D object", GRAPHICS_PARAMS_BYTES, create_graphics);
const struct gsp_class gsp_copy_class =
	ENGINE_CLASS(MODEL_CLASS_COPY, "copy object", sizeof(struct copy_params), create_copy);

/* From compiling NVIDIA's headers. */
VENDOR_SIZE(copy_params, 8);
VENDOR_FIELD(copy_params, version, 0, 4);
VENDOR_FIELD(copy_params, engine, 4, 4);
VENDOR_VALUE(GRAPHICS_PARAMS_BYTES, 0x10);
VENDOR_VALUE(COPY_BY_INSTANCE, 0);
VENDOR_VALUE(COPY_BY_ENGINE_TYPE, 1);
