// SPDX-License-Identifier: MIT

static void stream_properties(void **state)
{
	int least = 1, greatest = 1, value = -1;
	unsigned long long id = 0, other_id = 0;
	cudaStream_t stream = NULL;
	unsigned int flags = 0;

	OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
	assert_true(least == 0 && greatest <= 0);
	OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
	OK(cudaStreamGetPriority(stream, &value));
	assert_int_equal(value, greatest);
	OK(cudaStreamGetFlags(stream, &flags));
	assert_int_equal(flags, cudaStreamNonBlocking);
	OK(cudaStreamGetDevice(stream, &value));
	assert_int_equal(value, 0);
	OK(cudaStreamGetId(stream, &id));
	OK(cudaStreamGetId(NULL, &other_id));
	assert_true(id != other_id);
	OK(cudaStreamDestroy(stream));
	FAILS(cudaStreamCreate(NULL), InvalidValue);
	FAILS(cudaStreamCreateWithFlags(&stream, 0x80), InvalidValue);
	FAILS(cudaStreamDestroy(NULL), InvalidResourceHandle);
}

static void stream_orders_against_the_legacy_one(void **state)
{
	scoped_stream blocking, apart(cudaStreamNonBlocking);
	device_words words;

	warm_up(NULL);
	close_gate(blocking);
	append_digit<<<1, 1, 0, blocking>>>(words, 2);
	append_digit<<<1, 1>>>(words, 3);
	append_digit<<<1, 1, 0, blocking>>>(words, 4);
	append_digit<<<1, 1, 0, apart>>>(words, 1);
	OK(cudaStreamSynchronize(apart));
	FAILS(cudaStreamQuery(blocking), NotReady);
	FAILS(cudaStreamQuery(NULL), NotReady);
	open_gate();
	assert_int_equal(read_word(words), 1234);
	OK(cudaStreamQuery(blocking));
}

/* per_thread.cu, loaded for one scope. Each run adds twice a step that grows by 0x100. */
struct plugin {
	int (*run)(int *word);
	void *handle;

	plugin()
	{
		handle = dlopen(harness_path("cuda-runtime.so"), RTLD_NOW);
		if (!handle)
			fail_because("%s", dlerror());
		run = (int (*)(int *))dlsym(handle, "work_in_per_thread_stream");
	}

	~plugin()
	{
		dlclose(handle);
	}
};

static void shared_object_starts_afresh_in_each_load(void **state)
{
	device_words words;

	assert_int_equal(plugin().run(words), 0x202);
	assert_int_equal(plugin().run(words), 0x202);
}

static void stream_of_the_thread_waits_for_no_other(void **state)
{
	scoped_stream blocking;
	device_words words;
	plugin per_thread;

	per_thread.run(words);
	close_gate(blocking);
	assert_int_equal(per_thread.run(words), 0x402);
	FAILS(cudaStreamQuery(blocking), NotReady);
	open_gate();
	OK(cudaDeviceSynchronize());
}

static void events(void **state)
{
	scoped_stream first, second;
	cudaEvent_t start, end, untimed;
	device_words words;
	float ms = -1;

	OK(cudaEventCreate(&start));
	OK(cudaEventCreateWithFlags(&end, cudaEventBlockingSync));
	OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
	OK(cudaEventQuery(start));
	FAILS(cudaEventElapsedTime(&ms, start, end), InvalidResourceHandle);

	OK(cudaEventRecord(start, first));
	close_gate(first);
	append_digit<<<1, 1, 0, first>>>(words, 1);
	OK(cudaEventRecordWithFlags(untimed, first));
	OK(cudaStreamWaitEvent(second, untimed));
	append_digit<<<1, 1, 0, second>>>(words, 2);
	OK(cudaEventRecord(end, second));
	FAILS(cudaEventQuery(end), NotReady);
	FAILS(cudaEventElapsedTime(&ms, start, end), NotReady);
	open_gate();
	OK(cudaEventSynchronize(end));
	OK(cudaEventElapsedTime(&ms, start, end));
	assert_true(ms > 0);
	assert_int_equal(read_word(words), 12);

	FAILS(cudaEventElapsedTime(&ms, start, untimed), InvalidResourceHandle);
	FAILS(cudaEventElapsedTime(NULL, start, end), InvalidValue);
	FAILS(cudaEventRecord(NULL), InvalidResourceHandle);
	for (cudaEvent_t event : { start, end, untimed })
		OK(cudaEventDestroy(event));
	FAILS(cudaEventCreateWithFlags(&start, 0x80), InvalidValue);
}

static cudaStream_t called_back_for;
static cudaError_t called_back_with = cudaErrorUnknown;

static void note_stream(cudaStream_t stream, cudaError_t status, void *word)
{
	called_back_for = stream;
	called_back_with = status;
	append_five(word);
}

static void stream_callbacks(void **state)
{
	scoped_stream stream;
	int *word = NULL;

	OK(cudaMallocHost(&word, sizeof(*word)));
	*word = 0;
	append_digit<<<1, 1, 0, stream>>>(word, 1);
	OK(cudaLaunchHostFunc(stream, append_five, word));
	append_digit<<<1, 1, 0, stream>>>(word, 2);
	OK(cudaStreamAddCallback(stream, note_stream, word, 0));
	OK(cudaStreamSynchronize(stream));
	assert_int_equal(*word, 1525);
	assert_ptr_equal(called_back_for, stream.stream);
	assert_int_equal(called_back_with, cudaSuccess);
	FAILS(cudaStreamAddCallback(stream, note_stream, word, 1), InvalidValue);
	FAILS(cudaLaunchHostFunc(stream, NULL, NULL), InvalidValue);
	OK(cudaFreeHost(word));
}

static void *count_in_own_stream(void *word)
{
	for (int digit = 1; digit <= 9; digit++)
		append_digit<<<1, 1, 0, cudaStreamPerThread>>>((int *)word, digit);
	return (void *)cudaStreamSynchronize(cudaStreamPerThread);
}

static void threads_start_at_once(void **state)
{
	pthread_t threads[4];
	void *error;

	/* So that the threads also race to load the module. */
	OK(cudaDeviceReset());
	device_words words;

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, count_in_own_stream, words + i);
	for (int i = 0; i < 4; i++) {
		pthread_join(threads[i], &error);
		assert_int_equal(error, cudaSuccess);
		assert_int_equal(read_word(words + i), 123456789);
	}
}

static void stream_attributes(void **state)
{
	cudaStreamAttrValue value = {};
	cudaStream_t stream;

	OK(cudaStreamCreate(&stream));
	value.syncPolicy = cudaSyncPolicySpin;
	OK(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
	OK(cudaStreamCopyAttributes(cudaStreamPerThread, stream));
	value = {};
	OK(cudaStreamGetAttribute(cudaStreamPerThread, cudaStreamAttributeSynchronizationPolicy,
				  &value));
	assert_int_equal(value.syncPolicy, cudaSyncPolicySpin);
	FAILS(cudaStreamSetAttribute(stream, cudaLaunchAttributeCooperative, &value), InvalidValue);
	OK(cudaStreamDestroy(stream));
}

static const struct CMUnitTest stream_tests[] = {
	cuda_test(stream_properties),
	cuda_test(stream_attributes),
	cuda_test(stream_orders_against_the_legacy_one),
	cuda_test(shared_object_starts_afresh_in_each_load),
	cuda_test(stream_of_the_thread_waits_for_no_other),
	cuda_test(events),
	cuda_test(stream_callbacks),
	cuda_test(threads_start_at_once),
};
