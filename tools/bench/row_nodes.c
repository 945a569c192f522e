// SPDX-License-Identifier: MIT
/* Graphs that are built from nodes, and their clones. */
#include "bench/steps.h"

/* Each layer has a launch for each stream's word, and a launch on one of them that joins those. */
static void add_nodes(struct side *side, const struct work *work)
{
	uintptr_t layer[MAX_STREAMS], join = 0;

	side->ops->create_graph();
	for (uint32_t depth = 0; depth < work->count; depth++) {
		for (uint32_t i = 0; i < work->width; i++)
			layer[i] = side->ops->add_node(ADD_LAUNCH(&side->streams[i]), &join,
						       depth > 0);
		join = side->ops->add_node(ADD_LAUNCH(&side->streams[depth % width_of(work)]),
					   work->width ? layer : &join, work->width ?: depth > 0);
	}
}

static void run_once(struct side *side, const struct work *work)
{
	side->ops->instantiate_graph();
	side->ops->launch_graph(side->stream);
	for (uint32_t i = 0; i < work->width; i++)
		stream_expect(&side->streams[i], work->count);
	for (uint32_t depth = 0; depth < work->count; depth++)
		stream_expect(&side->streams[depth % width_of(work)], 1);
}

static struct sample sample_nodes(struct side *side, const struct row *row, const struct work *work)
{
	struct sample sample = steps_begin(side, row, work);

	add_nodes(side, work);
	run_once(side, work);
	sample = steps_end(side, row, work, sample);
	side->ops->destroy_graph();
	return sample;
}

static struct sample sample_clone(struct side *side, const struct row *row, const struct work *work)
{
	struct sample sample;

	add_nodes(side, work);
	sample = steps_begin(side, row, work);
	side->ops->clone_graph();
	sample = stopwatch_stop(sample);
	run_once(side, work);
	steps_end(side, row, work, sample);
	side->ops->destroy_graph();
	return sample;
}

static const struct row_ops nodes_ops = { steps_prepare, steps_finish, sample_nodes };
static const struct row_ops clone_ops = { steps_prepare, steps_finish, sample_clone };

/* clang-format off */
const struct row node_rows[] = {
	EVERYDAY("graph_nodes", "add a chain of nodes, instantiate it and run it once, per launch",
		 &nodes_ops, { 5, 200 }),
	EVERYDAY("graph_nodes_wide", "the same of forks and joins, for each",
		 &nodes_ops, { 5, 16, .width = 8 }),
	EVERYDAY("graph_clone", "clone a chain and destroy the original, per launch",
		 &clone_ops, { 5, 200 }, NEEDS(clone_graph)),
	{},
};
/* clang-format on */
