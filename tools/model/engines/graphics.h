/* SPDX-License-Identifier: MIT */
/*
 * A GPU's graphics engine, which runs the compute channels of one context at a time. Copy channels
 * do not need it.
 *
 * Measured on an H100: a context leaves the engine only once its kernels have ended or, with
 * preemption between blocks, once its running blocks have. Creating or freeing a compute channel
 * waits for the same. Assumed: a context that is leaving starts no more commands; the length of a
 * time slice; that contexts get the engine in the order in which they asked.
 */
#ifndef MODEL_ENGINES_GRAPHICS_H
#define MODEL_ENGINES_GRAPHICS_H

#include <stdbool.h>
#include <stdint.h>

#include "model/engines/activity.h"

struct context;

/* All zero is idle. One thread gives turns to all its contexts. */
struct graphics_engine {
	/* The owner sets it, and may create or free a compute channel once there is no holder. */
	bool is_paused;
	struct context *holder;
	struct context *first_waiter;
	uint32_t turns; /* that the holder has had, up to a time slice */
	bool is_draining; /* the holder must leave */
};

/* Whether the context may start a command on a compute channel now. If not, it must ask again. */
bool model_graphics_claim(struct context *context);
/* Whether the context may make more blocks resident. */
bool model_graphics_may_place(const struct context *context);
void model_graphics_begin_turn(struct context *context);
/* Returns ACTIVITY_BUSY if the engine has become free for a context that waits. */
enum activity model_graphics_end_turn(struct context *context);
/* The context neither holds the engine nor waits for it afterwards. */
void model_graphics_leave(struct context *context);

#endif
