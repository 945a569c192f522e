// SPDX-License-Identifier: MIT
#include "model/engines/graphics.h"

#include "model/engines/context.h"

#define TURNS_PER_TIME_SLICE 32

/* The link to the context among the waiters, or else their end. */
static struct context **find_waiter(struct context *context)
{
	struct context **link = &context->graphics->first_waiter;

	while (*link && *link != context)
		link = &(*link)->next_waiter;
	return link;
}

static void stop_waiting(struct context *context)
{
	*find_waiter(context) = context->next_waiter;
	context->next_waiter = NULL;
}

bool model_graphics_claim(struct context *context)
{
	struct graphics_engine *engine = context->graphics;

	if (engine->holder == context)
		return !engine->is_draining;
	*find_waiter(context) = context;
	if (engine->holder || engine->is_paused || engine->first_waiter != context) {
		context->was_refused = true;
		return false;
	}
	stop_waiting(context);
	engine->holder = context;
	engine->turns = 0;
	context->compute.may_place = true;
	return true;
}

bool model_graphics_may_place(const struct context *context)
{
	return context->graphics->holder == context &&
	       !(context->graphics->is_draining && context->preempts_blocks);
}

void model_graphics_begin_turn(struct context *context)
{
	struct graphics_engine *engine = context->graphics;
	bool must_leave;

	context->was_refused = false;
	if (context->compute.grids)
		model_graphics_claim(context);
	if (engine->holder != context)
		return;
	must_leave = engine->is_paused ||
		     (engine->first_waiter && engine->turns == TURNS_PER_TIME_SLICE);
	if (must_leave == engine->is_draining)
		return;
	/* The card starts all blocks that fit at once, where the model takes several turns. */
	while (must_leave && context->compute.may_place && !context->fault.kind)
		model_placement_fill(context);
	engine->is_draining = must_leave;
	context->compute.may_place = true;
}

static bool has_work_on_engine(const struct context *context)
{
	for (const struct model_channel *each = context->channels; each; each = each->next)
		if (each->kind == MODEL_CHANNEL_COMPUTE && !each->is_disabled && each->copy.count)
			return true;
	if (model_graphics_may_place(context))
		return context->compute.grids;
	return context->compute.resident_count || context->compute.at_latch_count;
}

enum activity model_graphics_end_turn(struct context *context)
{
	struct graphics_engine *engine = context->graphics;

	if (!context->fault.kind && context->was_refused)
		return ACTIVITY_POLLING;
	if (engine->holder != context) {
		stop_waiting(context);
		return ACTIVITY_IDLE;
	}
	engine->turns = smaller(engine->turns + 1, TURNS_PER_TIME_SLICE);
	if (!context->fault.kind && has_work_on_engine(context))
		return ACTIVITY_IDLE;
	model_graphics_leave(context);
	return engine->first_waiter ? ACTIVITY_BUSY : ACTIVITY_IDLE;
}

void model_graphics_leave(struct context *context)
{
	struct graphics_engine *engine = context->graphics;

	stop_waiting(context);
	if (engine->holder == context) {
		engine->holder = NULL;
		engine->is_draining = false;
	}
}
