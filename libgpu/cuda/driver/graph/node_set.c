// SPDX-License-Identifier: MIT
/* The nodes that a capturing stream's next node will depend on. All is under capture.c's lock. */
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

void set_compact(struct node_set *set)
{
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++) {
		struct cu_node *node = set->nodes[i];

		if (node->place >= count || set->nodes[node->place] != node) {
			node->place = count;
			set->edges[count] = set->edges[i];
			set->nodes[count++] = node;
		} else if (!edges_are_equal(set->edges[node->place], set->edges[i])) {
			/* An ordinary edge implies any other. */
			set->edges[node->place] = (struct cu_edge){ 0 };
		}
	}
	set->count = count;
}

/* Leaves at least half of the set free, which pays for the next compaction. */
static cu_result make_room(struct node_set *set, size_t more)
{
	struct node_set grown;

	set_compact(set);
	grown.count = set->count;
	grown.capacity = 2 * (set->count + more);
	if (grown.capacity <= set->capacity)
		return CUDA_SUCCESS;
	grown.nodes = reallocarray(NULL, grown.capacity, sizeof(*set->nodes) + sizeof(*set->edges));
	if (!grown.nodes)
		return CUDA_ERROR_OUT_OF_MEMORY;
	grown.edges = (struct cu_edge *)(grown.nodes + grown.capacity);
	for (size_t i = 0; i < set->count; i++) {
		grown.nodes[i] = set->nodes[i];
		grown.edges[i] = set->edges[i];
	}
	*set = grown;
	return CUDA_SUCCESS;
}

cu_result set_add(struct node_set *set, struct cu_node *const *nodes, const struct cu_edge *edges,
		  size_t count)
{
	/* The caller's arrays may be the set's own, from cuStreamGetCaptureInfo(). */
	struct cu_node **old = set->nodes;
	cu_result ret = count > set->capacity - set->count ? make_room(set, count) : CUDA_SUCCESS;

	for (size_t i = 0; i < count && !ret; i++) {
		set->edges[set->count] = edge_at(edges, i);
		set->nodes[set->count++] = nodes[i];
	}
	if (set->nodes != old)
		free(old);
	return ret;
}

cu_result set_assign(struct node_set *set, struct cu_node *const *nodes,
		     const struct cu_edge *edges, size_t count)
{
	set->count = 0;
	return set_add(set, nodes, edges, count);
}
