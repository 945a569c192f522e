// SPDX-License-Identifier: MIT
/* Changing instantiated graphs. */
#include <unistd.h>

#include "graph.h"

static void graph_exec_takes_new_parameters(void **state)
{
	CUdeviceptr word = new_memory(4);
	CUgraph graph = new_graph();
	CUDA_MEMSET_NODE_PARAMS fill = { word, 0, 1, 4, 1, 1 };
	unsigned int counts[2] = { 0 }, enabled;
	CUgraphNode start, middle, end;
	CUgraphExec exec;

	OK(cuGraphAddMemsetNode(&start, graph, NULL, 0, &fill, context));
	middle = add_kernel(graph, start, call_of("append", word, 2));
	OK(cuGraphAddHostNode(&end, graph, &middle, 1,
			      &(CUDA_HOST_NODE_PARAMS){ add_one, counts }));
	exec = instantiate(graph);
	assert_int_equal(run(exec, word), 12);
	OK(cuGraphExecKernelNodeSetParams(exec, middle, call_of("append", word, 3)));
	assert_int_equal(run(exec, word), 13);
	fill.value = 4;
	OK(cuGraphExecMemsetNodeSetParams(exec, start, &fill, context));
	OK(cuGraphExecHostNodeSetParams(exec, end,
					&(CUDA_HOST_NODE_PARAMS){ add_one, counts + 1 }));
	assert_int_equal(run(exec, word), 43);
	OK(cuGraphExecKernelNodeSetParams(exec, middle, call_of("add", word, 5)));
	assert_int_equal(run(exec, word), 9);
	OK(cuGraphNodeSetEnabled(exec, middle, 0));
	OK(cuGraphNodeGetEnabled(exec, middle, &enabled));
	assert_int_equal(enabled, 0);
	assert_int_equal(run(exec, word), 4);
	assert_true(counts[0] == 2 && counts[1] == 3);

	FAILS(cuGraphExecKernelNodeSetParams(exec, start, call_of("add", word, 5)), INVALID_VALUE);
	end = add_kernel(graph, NULL, call_of("add", word, 5));
	FAILS(cuGraphExecKernelNodeSetParams(exec, end, call_of("add", word, 5)), INVALID_VALUE);
	release(graph, exec);
}

/* Removing a node moves the later ones in the graph, but not in what was instantiated before. */
static void graph_exec_ignores_edits_of_its_graph(void **state)
{
	CUdeviceptr word = new_memory(4);
	CUgraph graph = new_graph();
	CUgraphNode first = add_kernel(graph, NULL, call_of("append", word, 1));
	CUgraphNode second = add_kernel(graph, first, call_of("append", word, 2));
	CUgraphNode third = add_kernel(graph, second, call_of("append", word, 3));
	CUgraphExec exec = instantiate(graph);

	OK(cuGraphDestroyNode(first));
	OK(cuGraphKernelNodeSetParams(second, call_of("append", word, 9)));
	OK(cuGraphExecKernelNodeSetParams(exec, third, call_of("append", word, 4)));
	assert_int_equal(run(exec, word), 124);
	OK(cuGraphNodeSetEnabled(exec, second, 0));
	assert_int_equal(run(exec, word), 14);
	OK(cuGraphExecKernelNodeSetParams(exec, third, call_of("append", word, 5)));
	assert_int_equal(run(exec, word), 15);
	release(graph, exec);
}

static void graph_exec_keeps_queued_launches_as_they_were(void **state)
{
	CUstream first = new_stream(CU_STREAM_NON_BLOCKING),
		 second = new_stream(CU_STREAM_NON_BLOCKING);
	CUdeviceptr word = new_memory(4);
	CUgraph graph = new_graph();
	CUgraphNode node = add_kernel(graph, NULL, call_of("append", word, 1));
	CUgraphExec exec = instantiate(graph);

	kernel("add");
	gate_hold(first);
	gate_open_soon();
	OK(cuGraphLaunch(exec, first));
	OK(cuGraphExecKernelNodeSetParams(exec, node, call_of("append", word, 2)));
	OK(cuGraphLaunch(exec, first));
	OK(cuGraphExecKernelNodeSetParams(exec, node, call_of("add", word, 100)));
	OK(cuGraphLaunch(exec, second));
	assert_int_equal(read_word(word), 112);
	release(graph, exec);
}

static void graph_exec_updates_from_a_graph(void **state)
{
	CUdeviceptr word = new_memory(4);
	CUgraph graphs[2] = { new_graph(), new_graph() };
	CUgraphExecUpdateResultInfo info;
	CUgraphNode first, second;
	CUgraphExec exec;

	for (int i = 0; i < 2; i++) {
		first = add_kernel(graphs[i], NULL, call_of("append", word, 1 + i));
		second = add_kernel(graphs[i], first, call_of("append", word, 5 + i));
	}
	exec = instantiate(graphs[0]);
	OK(cuGraphExecUpdate(exec, graphs[1], &info));
	assert_int_equal(info.result, CU_GRAPH_EXEC_UPDATE_SUCCESS);
	assert_int_equal(run(exec, word), 26);

	OK(cuGraphDestroyNode(second));
	FAILS(cuGraphExecUpdate(exec, graphs[1], &info), GRAPH_EXEC_UPDATE_FAILURE);
	assert_int_equal(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
	OK(cuGraphAddHostNode(&second, graphs[1], &first, 1, &(CUDA_HOST_NODE_PARAMS){ add_one }));
	FAILS(cuGraphExecUpdate(exec, graphs[1], &info), GRAPH_EXEC_UPDATE_FAILURE);
	assert_int_equal(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
	assert_int_equal(run(exec, word), 26);
	OK(cuGraphDestroy(graphs[1]));
	release(graphs[0], exec);
}

static void append_on_host(void *word)
{
	*(unsigned int *)word = *(unsigned int *)word * 10 + 7;
}

static void append_other_on_host(void *word)
{
	*(unsigned int *)word = *(unsigned int *)word * 10 + 8;
}

/* The gate stays shut until all is queued, so a call that waited for the GPU would never return. */
static void graph_exec_changes_keep_order_and_do_not_wait(void **state)
{
	CUstream streams[] = { new_stream(CU_STREAM_NON_BLOCKING),
			       new_stream(CU_STREAM_NON_BLOCKING) };
	unsigned int *host = new_pinned(12);
	CUdeviceptr word = new_memory(4), log = address_of(host);
	CUDA_MEMSET_NODE_PARAMS fill = { word, 0, 1, 4, 1, 1 };
	CUDA_MEMCPY3D copy = copy_of(log + 4, word);
	CUgraph graph = new_graph();
	CUgraphNode nodes[4];
	CUgraphExec exec;

	OK(cuGraphAddMemsetNode(&nodes[0], graph, NULL, 0, &fill, context));
	OK(cuGraphAddMemcpyNode(&nodes[1], graph, &nodes[0], 1, &copy, context));
	nodes[2] = add_kernel(graph, nodes[1], call_of("append", log, 1));
	OK(cuGraphAddHostNode(&nodes[3], graph, &nodes[2], 1,
			      &(CUDA_HOST_NODE_PARAMS){ append_on_host, host }));
	exec = instantiate(graph);
	OK(cuGraphUpload(exec, streams[0]));
	gate_hold(streams[0]);
	OK(cuGraphLaunch(exec, streams[0]));

	fill.value = 2;
	copy.dstDevice = log + 8;
	OK(cuGraphExecMemsetNodeSetParams(exec, nodes[0], &fill, context));
	OK(cuGraphExecMemcpyNodeSetParams(exec, nodes[1], &copy, context));
	OK(cuGraphNodeSetEnabled(exec, nodes[2], 0));
	OK(cuGraphLaunch(exec, streams[1]));
	OK(cuGraphExecHostNodeSetParams(exec, nodes[3],
					&(CUDA_HOST_NODE_PARAMS){ append_other_on_host, host }));
	OK(cuGraphNodeSetEnabled(exec, nodes[2], 1));
	OK(cuGraphLaunch(exec, streams[1]));
	release(graph, exec);
	usleep(10000);
	assert_int_equal(host[0] + host[1] + host[2], 0);
	gate_open();
	OK(cuStreamSynchronize(streams[1]));
	assert_int_equal(host[0], 17718);
	assert_true(host[1] == 1 && host[2] == 2);
}

static void graph_exec_with_no_work_keeps_order(void **state)
{
	CUstream held = new_stream(CU_STREAM_NON_BLOCKING);
	CUdeviceptr word = new_memory(4);
	CUstream other = new_stream(CU_STREAM_NON_BLOCKING);
	CUstream upload = new_stream(CU_STREAM_NON_BLOCKING);
	CUgraph graph = new_graph();
	CUgraphNode node = add_kernel(graph, NULL, call_of("append", word, 1));
	CUgraphExec exec = instantiate(graph);

	OK(cuGraphUpload(exec, held));
	gate_hold(held);
	OK(cuGraphLaunch(exec, held));
	OK(cuGraphNodeSetEnabled(exec, node, 0));
	OK(cuGraphLaunch(exec, held));
	OK(cuGraphNodeSetEnabled(exec, node, 1));
	OK(cuGraphExecKernelNodeSetParams(exec, node, call_of("append", word, 2)));
	OK(cuGraphLaunch(exec, other));
	OK(cuGraphUpload(exec, upload));
	usleep(10000);
	FAILS(cuStreamQuery(other), NOT_READY);
	FAILS(cuStreamQuery(upload), NOT_READY);
	gate_open();
	assert_int_equal(read_word(word), 12);
	release(graph, exec);
}

/* A letter for each node, Kernel or Empty, and two digits for each edge. */
static CUgraph graph_from(const char *types, const char *edges, CUdeviceptr word,
			  CUgraphNode *nodes)
{
	CUgraph graph = new_graph();

	for (int i = 0; types[i]; i++) {
		if (types[i] == 'K')
			nodes[i] = add_kernel(graph, NULL, call_of("append", word, i + 1));
		else
			OK(cuGraphAddEmptyNode(&nodes[i], graph, NULL, 0));
	}
	for (; *edges; edges += 2)
		OK(cuGraphAddDependencies(graph, &nodes[edges[0] - '0'], &nodes[edges[1] - '0'],
					  NULL, 1));
	return graph;
}

static void graph_exec_pairs_nodes_by_their_edges(void **state)
{
	enum {
		NONE = 4,
		SAME = 0,
		SHAPE = 2,
		TYPE = 3
	};
	static const struct {
		const char *types, *edges, *new_types, *new_edges;
		unsigned int result, node, from, word;
	} rows[] = {
		{ "KKK", "0112", "KKK", "2110", SAME, NONE, NONE, 321 },
		{ "KEK", "0112", "EKK", "2001", SAME, NONE, NONE, 32 },
		{ "KE", "", "EK", "", TYPE, 1, NONE },
		{ "KEK", "0212", "KEK", "1202", TYPE, 1, NONE },
		{ "KKK", "0112", "KKK", "0102", SHAPE, 1, NONE },
		{ "KKK", "0102", "KKK", "0112", SHAPE, NONE, NONE },
		{ "KKK", "0112", "KKK", "0212", SHAPE, 2, NONE },
		{ "KKK", "0112", "KKK", "011210", SHAPE, 0, NONE },
		{ "KKKK", "020313", "KKKK", "120313", SHAPE, 2, 1 },
	};
	CUdeviceptr word = new_memory(4);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		CUgraphNode nodes[NONE + 1] = { 0 };
		CUgraph old = graph_from(rows[i].types, rows[i].edges, word, nodes);
		CUgraph new = graph_from(rows[i].new_types, rows[i].new_edges, word, nodes);
		CUgraphExec exec = instantiate(old);
		CUgraphExecUpdateResultInfo info;

		assert_int_equal(cuGraphExecUpdate(exec, new, &info),
				 rows[i].result ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE : 0);
		assert_int_equal(info.result, rows[i].result);
		assert_ptr_equal(info.errorFromNode, nodes[rows[i].from]);
		/* Where two types have changed, either node may be named. */
		if (rows[i].result == TYPE)
			assert_true(info.errorNode == nodes[0] || info.errorNode == nodes[1]);
		else
			assert_ptr_equal(info.errorNode, nodes[rows[i].node]);
		if (!rows[i].result)
			assert_int_equal(run(exec, word), rows[i].word);
		OK(cuGraphDestroy(new));
		release(old, exec);
	}
}

static void assert_update_fails(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResult result,
				CUgraphNode node)
{
	CUgraphExecUpdateResultInfo info;

	FAILS(cuGraphExecUpdate(exec, graph, &info), GRAPH_EXEC_UPDATE_FAILURE);
	assert_int_equal(info.result, result);
	assert_ptr_equal(info.errorNode, node);
}

static void graph_exec_refuses_some_changes(void **state)
{
	CUdeviceptr word = new_memory(1024);
	CUDA_MEMSET_NODE_PARAMS fill = { word, 256, 1, 4, 1, 2 }, wider = fill;
	CUDA_MEMCPY3D copy = copy_of(word + 8, word + 16), rows = copy;
	CUkernelNodeAttrValue value = { .cooperative = 1 };
	CUgraph graph = new_graph();
	CUgraphNode nodes[3];
	CUgraphExec exec;

	OK(cuGraphAddMemsetNode(&nodes[0], graph, NULL, 0, &fill, context));
	OK(cuGraphAddMemcpyNode(&nodes[1], graph, NULL, 0, &copy, context));
	nodes[2] = add_kernel(graph, nodes[0], call_of("append", word, 2));
	exec = instantiate(graph);
	wider.width = 2;
	rows.Height = 2;
	rows.srcPitch = 256;
	rows.dstPitch = 256;
	FAILS(cuGraphExecMemsetNodeSetParams(exec, nodes[0], &wider, context), INVALID_VALUE);
	FAILS(cuGraphExecMemcpyNodeSetParams(exec, nodes[1], &rows, context), INVALID_VALUE);

	OK(cuGraphMemsetNodeSetParams(nodes[0], &wider));
	assert_update_fails(exec, graph, CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, nodes[0]);
	OK(cuGraphMemsetNodeSetParams(nodes[0], &fill));
	OK(cuGraphKernelNodeSetAttribute(nodes[2], CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
	assert_update_fails(exec, graph, CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED, nodes[2]);
	assert_int_equal(run(exec, word), 12);
	release(graph, exec);
}

int run_graph_update_tests(void)
{
	const struct CMUnitTest tests[] = {
		cuda_test(graph_exec_takes_new_parameters),
		cuda_test(graph_exec_ignores_edits_of_its_graph),
		cuda_test(graph_exec_keeps_queued_launches_as_they_were),
		cuda_test(graph_exec_updates_from_a_graph),
		cuda_test(graph_exec_changes_keep_order_and_do_not_wait),
		cuda_test(graph_exec_with_no_work_keeps_order),
		cuda_test(graph_exec_pairs_nodes_by_their_edges),
		cuda_test(graph_exec_refuses_some_changes),
	};

	return cmocka_run_group_tests_name("graph_update", tests, NULL, NULL);
}
