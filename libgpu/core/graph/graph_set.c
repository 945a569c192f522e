// SPDX-License-Identifier: MIT
/* The graph layer's part of opening and closing a device. */
#include <search.h>
#include <stdlib.h>

#include "core/graph/builder.h"
#include "core/graph/capture.h"

int graphs_init(struct gpu_device *device)
{
	struct graph_set *graphs = calloc(1, sizeof(*graphs));

	if (!graphs)
		return fail_no_memory();
	pthread_mutex_init(&graphs->lock, NULL);
	list_init(&graphs->all);
	graph_heap_init(&graphs->heap);
	device->graphs = graphs;
	device->hooks.capture = &capture_hooks;
	return 0;
}

void graphs_release(struct gpu_device *device)
{
	tdestroy(device->graphs->builders, builder_free);
	list_for_each_entry_safe(struct gpu_graph, graph, &device->graphs->all, link)
		graph_free(graph);
	graph_heap_release(&device->graphs->heap);
	pthread_mutex_destroy(&device->graphs->lock);
	free(device->graphs);
}
