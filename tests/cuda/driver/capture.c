// SPDX-License-Identifier: MIT
#include <pthread.h>

#include "driver.h"

static CUstreamCaptureStatus status_of(CUstream stream)
{
	CUstreamCaptureStatus status = -1;

	OK(cuStreamIsCapturing(stream, &status));
	return status;
}

static void begin(CUstream stream)
{
	OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static CUresult end_and_drop(CUstream stream)
{
	CUgraph graph = NULL;
	CUresult ret = cuStreamEndCapture(stream, &graph);

	assert_int_equal(!graph, !!ret);
	if (graph)
		OK(cuGraphDestroy(graph));
	return ret;
}

static void end_and_run(CUstream stream, size_t expected_nodes, size_t expected_edges, int times)
{
	CUgraphExec exec;
	CUgraph graph;
	size_t count;

	OK(cuStreamEndCapture(stream, &graph));
	OK(cuGraphGetNodes(graph, NULL, &count));
	assert_int_equal(count, expected_nodes);
	OK(cuGraphGetEdges(graph, NULL, NULL, NULL, &count));
	assert_int_equal(count, expected_edges);
	OK(cuGraphInstantiate(&exec, graph, 0));
	OK(cuGraphDestroy(graph));
	for (int i = 0; i < times; i++)
		OK(cuGraphLaunch(exec, stream));
	OK(cuStreamSynchronize(stream));
	OK(cuGraphExecDestroy(exec));
}

static void order(CUstream first, CUevent event, CUstream second)
{
	OK(cuEventRecord(event, first));
	OK(cuStreamWaitEvent(second, event, 0));
}

static void sum(void *words)
{
	unsigned int *word = words;

	word[2] += word[0] + word[1];
}

static void capture_forks_and_joins(void **state)
{
	CUstream origin = new_stream(0), fork = new_stream(0);
	unsigned int *host = new_pinned(12);
	CUdeviceptr words = new_memory(8);
	CUevent event = new_event(0);

	begin(origin);
	OK(cuMemsetD32Async(words, 1, 2, origin));
	order(origin, event, fork);
	assert_int_equal(status_of(fork), CU_STREAM_CAPTURE_STATUS_ACTIVE);
	APPEND(origin, words, 2);
	APPEND(fork, words + 4, 3);
	APPEND(fork, words + 4, 4);
	order(fork, event, origin);
	OK(cuMemcpyDtoHAsync(host, words, 8, origin));
	OK(cuLaunchHostFunc(origin, sum, host));
	assert_int_equal(host[2], 0);
	end_and_run(origin, 6, 6, 2);
	assert_int_equal(host[2], 2 * (12 + 134));
	assert_int_equal(status_of(fork), CU_STREAM_CAPTURE_STATUS_NONE);

	FAILS(cuEventQuery(event), INVALID_VALUE);
	FAILS(cuStreamWaitEvent(fork, event, 0), INVALID_VALUE);
	OK(cuEventRecord(event, fork));
	OK(cuEventSynchronize(event));
}

static void capture_takes_explicit_nodes(void **state)
{
	CUdeviceptr word = new_memory(4);
	CUDA_MEMSET_NODE_PARAMS fill = { word, 0, 7, 4, 1, 1 };
	CUstream stream = CU_STREAM_PER_THREAD;
	const CUgraphEdgeData *edges;
	CUstreamCaptureStatus status;
	const CUgraphNode *last;
	CUgraphNode node;
	CUgraph graph;
	size_t count;

	OK(cuGraphCreate(&graph, 0));
	OK(cuGraphAddMemsetNode(&node, graph, NULL, 0, &fill, context));
	OK(cuStreamBeginCaptureToGraph(stream, graph, &node, NULL, 1,
				       CU_STREAM_CAPTURE_MODE_GLOBAL));
	APPEND(stream, word, 1);
	OK(cuStreamGetCaptureInfo(stream, &status, NULL, &graph, &last, &edges, &count));
	assert_true(status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 && !edges[0].type);
	OK(cuGraphAddEmptyNode(&node, graph, last, count));
	OK(cuStreamUpdateCaptureDependencies(stream, &node, NULL, 1,
					     CU_STREAM_SET_CAPTURE_DEPENDENCIES));
	APPEND(stream, word, 2);
	end_and_run(stream, 4, 3, 1);
	assert_int_equal(read_word(word), 712);
}

static void capture_begins_and_ends_once(void **state)
{
	CUstream stream = new_stream(0), fork = new_stream(0);
	CUdeviceptr word = new_memory(4);
	CUevent event = new_event(0);
	CUstreamCaptureStatus status;

	FAILS(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL),
	      STREAM_CAPTURE_UNSUPPORTED);
	FAILS(end_and_drop(stream), ILLEGAL_STATE);
	begin(stream);
	FAILS(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), ILLEGAL_STATE);
	FAILS(cuStreamIsCapturing(NULL, &status), STREAM_CAPTURE_IMPLICIT);
	order(stream, event, fork);
	OK(end_and_drop(stream));

	begin(stream);
	order(stream, event, fork);
	APPEND(fork, word, 1);
	FAILS(end_and_drop(stream), STREAM_CAPTURE_UNJOINED);
	assert_int_equal(status_of(fork), CU_STREAM_CAPTURE_STATUS_NONE);

	begin(stream);
	order(stream, event, fork);
	FAILS(end_and_drop(fork), STREAM_CAPTURE_UNMATCHED);
	FAILS(end_and_drop(stream), STREAM_CAPTURE_INVALIDATED);
	assert_int_equal(read_word(word), 0);
}

#define INVALIDATES(call, error)                                                    \
	(begin(stream), FAILS(call, error),                                         \
	 assert_int_equal(status_of(stream), CU_STREAM_CAPTURE_STATUS_INVALIDATED), \
	 FAILS(end_and_drop(stream), STREAM_CAPTURE_INVALIDATED))

static void capture_is_invalidated_by_errors(void **state)
{
	CUstream stream = new_stream(0), other = new_stream(CU_STREAM_NON_BLOCKING);
	CUevent outside = new_event(0), inside = new_event(0);
	CUdeviceptr word = new_memory(4), address;
	CUfunction store = kernel("store");

	OK(cuEventRecord(outside, other));
	INVALIDATES(cuStreamSynchronize(stream), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(cuStreamQuery(other), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(cuCtxSynchronize(), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(cuMemAlloc(&address, 4), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(launch(store, NULL, word, 1), STREAM_CAPTURE_IMPLICIT);
	INVALIDATES(cuStreamWaitEvent(stream, outside, 0), STREAM_CAPTURE_ISOLATION);
	INVALIDATES(cuEventRecord(inside, stream) ?: cuEventQuery(inside), CAPTURED_EVENT);
	INVALIDATES(cuLaunchKernel(store, 0, 1, 1, 1, 1, 1, 0, stream, NULL, NULL), INVALID_VALUE);
	INVALIDATES((cuStreamQuery(stream), launch(store, stream, word, 1)),
		    STREAM_CAPTURE_INVALIDATED);

	begin(other);
	OK(cuEventRecord(inside, other));
	INVALIDATES(cuStreamWaitEvent(stream, inside, 0), STREAM_CAPTURE_MERGE);
	end_and_drop(other);
	assert_int_equal(read_word(word), 0);
}

static void *allocate(void *result)
{
	CUdeviceptr address;

	OK(cuCtxSetCurrent(context));
	*(CUresult *)result = cuMemAlloc(&address, 4) ?: cuMemFree(address);
	return NULL;
}

static CUresult allocate_elsewhere(void)
{
	pthread_t thread;
	CUresult ret;

	pthread_create(&thread, NULL, allocate, &ret);
	pthread_join(thread, NULL);
	return ret;
}

static void capture_modes(void **state)
{
	CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
	CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
	CUresult ret;

	INVALIDATES(allocate_elsewhere(), STREAM_CAPTURE_UNSUPPORTED);
	OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
	OK(allocate_elsewhere());
	OK(cuThreadExchangeStreamCaptureMode(&mode));
	assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
	allocate(&ret);
	OK(ret);
	OK(cuThreadExchangeStreamCaptureMode(&mode));
	OK(end_and_drop(stream));

	OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
	allocate(&ret);
	OK(ret);
	OK(end_and_drop(stream));
}

static void capture_joins_nodes_not_streams(void **state)
{
	CUstream stream = new_stream(0), fork;
	CUdeviceptr word = new_memory(4);
	CUevent event = new_event(0);

	for (int joins = 0; joins < 2; joins++) {
		OK(cuStreamCreate(&fork, 0));
		begin(stream);
		order(stream, event, fork);
		APPEND(fork, word, 1);
		OK(cuEventRecord(event, fork));
		OK(cuStreamDestroy(fork));
		if (joins)
			OK(cuStreamWaitEvent(stream, event, 0));
		assert_int_equal(end_and_drop(stream),
				 joins ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
	}

	/* A node that is dropped by hand needs no join, even if another stream still holds it. */
	fork = new_stream(0);
	begin(stream);
	APPEND(stream, word, 1);
	order(stream, event, fork);
	OK(cuStreamUpdateCaptureDependencies(stream, NULL, NULL, 0,
					     CU_STREAM_SET_CAPTURE_DEPENDENCIES));
	OK(end_and_drop(stream));
}

static void capture_merges_repeated_waits(void **state)
{
	CUstream stream = new_stream(0), fork = new_stream(0);
	CUdeviceptr word = new_memory(4);
	CUevent event = new_event(0);

	begin(stream);
	order(stream, event, fork);
	for (int i = 0; i < 30; i++) {
		OK(launch(kernel("add"), fork, word, 1));
		order(fork, event, stream);
		for (int again = 0; again < i; again++)
			OK(cuStreamWaitEvent(stream, event, 0));
	}
	APPEND(stream, word, 1);
	end_and_run(stream, 31, 29 + 30, 1);
	assert_int_equal(read_word(word), 301);
}

static void capture_keeps_the_data_of_edges(void **state)
{
	CUgraphEdgeData early = { CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER };
	CUdeviceptr word = new_memory(4);
	CUstream stream = new_stream(0);
	const CUgraphEdgeData *edges;
	CUstreamCaptureStatus status;
	const CUgraphNode *last;
	CUgraphNode node;
	size_t count;

	begin(stream);
	APPEND(stream, word, 1);
	OK(cuStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, NULL, &count));
	node = last[0];
	OK(cuStreamUpdateCaptureDependencies(stream, &node, &early, 1,
					     CU_STREAM_SET_CAPTURE_DEPENDENCIES));
	FAILS(cuStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, NULL, &count),
	      LOSSY_QUERY);
	OK(cuStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, &edges, &count));
	assert_int_equal(edges[0].from_port, early.from_port);
	OK(cuStreamUpdateCaptureDependencies(stream, &node, NULL, 1, 0));
	OK(cuStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, NULL, &count));
	assert_int_equal(count, 1);
	OK(end_and_drop(stream));
}

static void capture_takes_programmatic_launches(void **state)
{
	CUlaunchAttribute early = { CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
				    .value.programmaticStreamSerializationAllowed = 1 };
	CUlaunchConfig config = { 1, 1, 1, 1, 1, 1, 0, new_stream(0), &early, 1 };
	CUdeviceptr word = new_memory(4);
	CUfunction add = kernel("add");
	unsigned int value = 2;

	begin(config.hStream);
	for (int i = 0; i < 3; i++)
		OK(cuLaunchKernelEx(&config, add, (void *[]){ &word, &value }, NULL));
	end_and_run(config.hStream, 3, 2, 1);
	assert_int_equal(read_word(word), 6);
}

static void capture_forbids_some_graph_calls(void **state)
{
	CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
	CUgraphExec exec, other;
	CUgraph graph;

	OK(cuGraphCreate(&graph, 0));
	OK(cuGraphInstantiate(&exec, graph, 0));
	INVALIDATES(cuGraphInstantiate(&other, graph, 0), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(cuGraphExecDestroy(exec), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(cuGraphUpload(exec, stream), STREAM_CAPTURE_UNSUPPORTED);
	INVALIDATES(cuGraphLaunch(exec, stream), STREAM_CAPTURE_UNSUPPORTED);
	OK(cuGraphExecDestroy(exec));

	OK(cuStreamBeginCaptureToGraph(stream, graph, NULL, NULL, 0,
				       CU_STREAM_CAPTURE_MODE_RELAXED));
	/* The header forbids this, but NVIDIA's library allows it. */
	OK(cuGraphInstantiate(&other, graph, 0));
	OK(cuGraphExecDestroy(other));
	OK(end_and_drop(stream));
}

int run_capture_tests(void)
{
	const struct CMUnitTest tests[] = {
		cuda_test(capture_forks_and_joins),
		cuda_test(capture_takes_explicit_nodes),
		cuda_test(capture_begins_and_ends_once),
		cuda_test(capture_is_invalidated_by_errors),
		cuda_test(capture_modes),
		cuda_test(capture_joins_nodes_not_streams),
		cuda_test(capture_merges_repeated_waits),
		cuda_test(capture_keeps_the_data_of_edges),
		cuda_test(capture_takes_programmatic_launches),
		cuda_test(capture_forbids_some_graph_calls),
	};

	return cmocka_run_group_tests_name("capture", tests, NULL, NULL);
}
