// SPDX-License-Identifier: MIT
/* Allocations, pointers and pools. */
#include <pthread.h>

#include "driver.h"

#define MIB (1 << 20)

static long long attribute_of(CUpointer_attribute attribute, CUdeviceptr address)
{
	long long value = 0;

	OK(cuPointerGetAttribute(&value, attribute, address));
	return value;
}

static cuuint64_t pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute)
{
	cuuint64_t value = 0;

	OK(cuMemPoolGetAttribute(pool, attribute, &value));
	return value;
}

static void memory_on_the_device(void **state)
{
	CUdeviceptr address, start;
	size_t size_bytes;

	OK(cuMemAlloc(&address, 1000));
	assert_int_equal(address % 256, 0);
	OK(cuMemGetAddressRange(&start, &size_bytes, address + 999));
	assert_int_equal(start, address);
	assert_int_equal(size_bytes, 1000);
	FAILS(cuMemGetAddressRange(&start, NULL, address_of(&start)), NOT_FOUND);
	FAILS(cuMemFree(address + 256), INVALID_VALUE);
	FAILS(cuMemFreeHost((void *)address), INVALID_VALUE);
	OK(cuMemFree(address));
	FAILS(cuMemFree(address), INVALID_VALUE);
	OK(cuMemFree(0));
	FAILS(cuMemAlloc(&address, 0), INVALID_VALUE);
	FAILS(cuMemAlloc(NULL, 4), INVALID_VALUE);
	FAILS(cuMemAlloc(&address, 1ull << 50), OUT_OF_MEMORY);

	OK(cuMemAllocPitch(&address, &size_bytes, 513, 3, 4));
	assert_int_equal(size_bytes, 1024);
	OK(cuMemFree(address));
	FAILS(cuMemAllocPitch(&address, &size_bytes, 513, 3, 3), INVALID_VALUE);
}

static void memory_is_freed_after_all_work(void **state)
{
	CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
	CUdeviceptr address;

	OK(cuMemAlloc(&address, 4 * MIB));
	gate_hold(stream);
	gate_open_soon();
	OK(cuMemFree(address));
	assert_true(gate_is_open());
}

static void memory_pinned(void **state)
{
	unsigned int *word, flags;
	CUdeviceptr address;

	OK(cuMemHostAlloc((void **)&word, 64, CU_MEMHOSTALLOC_PORTABLE));
	OK(cuMemHostGetFlags(&flags, word));
	assert_int_equal(flags, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
	OK(cuMemHostGetDevicePointer(&address, word + 1, 0));
	OK(launch(kernel("store"), NULL, address, 6));
	OK(cuCtxSynchronize());
	assert_int_equal(word[1], 6);
	FAILS(cuMemHostGetDevicePointer(&address, &flags, 0), INVALID_VALUE);
	FAILS(cuMemHostRegister(word, 64, 0), INVALID_VALUE);
	FAILS(cuMemHostUnregister(word), INVALID_VALUE);
	FAILS(cuMemFree(address_of(word)), INVALID_VALUE);
	OK(cuMemFreeHost(word));
	FAILS(cuMemHostAlloc((void **)&word, 64, 0x100), INVALID_VALUE);
}

static void memory_registered(void **state)
{
	unsigned int *words = aligned_alloc(4096, 8192);
	CUdeviceptr address;

	FAILS(cuMemHostUnregister(words), HOST_MEMORY_NOT_REGISTERED);
	FAILS(cuMemHostRegister(words, 0, 0), INVALID_VALUE);
	OK(cuMemHostRegister(words, 8192, CU_MEMHOSTREGISTER_DEVICEMAP));
	FAILS(cuMemHostRegister(words + 1024, 4096, 0), HOST_MEMORY_ALREADY_REGISTERED);
	OK(cuMemHostGetDevicePointer(&address, words + 2000, 0));
	OK(launch(kernel("store"), NULL, address, 8));
	OK(cuCtxSynchronize());
	assert_int_equal(words[2000], 8);
	FAILS(cuMemcpyHtoD(new_memory(8192), words + 1, 8192), INVALID_VALUE);
	FAILS(cuMemFreeHost(words), INVALID_VALUE);
	OK(cuMemHostUnregister(words));
	free(words);
}

static void pointer_attributes(void **state)
{
	CUdeviceptr device = new_memory(100), host = address_of(new_pinned(100));
	CUpointer_attribute asked[] = { CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
					CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL };
	int type = -1, ordinal = -1;
	long long value;

	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device),
			 CU_MEMORYTYPE_DEVICE);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, host), CU_MEMORYTYPE_HOST);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_CONTEXT, device), context);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, host + 5), host + 5);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_HOST_POINTER, host + 5), host + 5);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, device + 99), device);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_RANGE_SIZE, device), 100);
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_IS_MANAGED, device), 0);
	assert_true(attribute_of(CU_POINTER_ATTRIBUTE_BUFFER_ID, device) !=
		    attribute_of(CU_POINTER_ATTRIBUTE_BUFFER_ID, host));
	FAILS(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_HOST_POINTER, device),
	      INVALID_VALUE);
	FAILS(cuPointerGetAttribute(&value, 99, device), INVALID_VALUE);
	FAILS(cuPointerGetAttribute(&value, asked[0], address_of(&value)), INVALID_VALUE);
	OK(cuPointerGetAttributes(2, asked, (void *[]){ &type, &ordinal }, address_of(&value)));
	assert_int_equal(type, 0);
	assert_int_equal(ordinal, CU_DEVICE_INVALID);
}

static void *free_memory(void *address)
{
	return cuMemFree(*(CUdeviceptr *)address) ? NULL : address;
}

/* Each thread keeps copies of the records that it has used. */
static void pointer_attributes_follow_other_threads(void **state)
{
	CUdeviceptr address;
	pthread_t thread;
	void *result;
	int type;

	OK(cuMemAlloc(&address, 100));
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address), 0);
	OK(cuPointerSetAttribute(&(int){ 1 }, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address));
	assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address), 1);
	pthread_create(&thread, NULL, free_memory, &address);
	pthread_join(thread, &result);
	assert_non_null(result);
	FAILS(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address),
	      INVALID_VALUE);
}

static void pool_allocates_in_stream_order(void **state)
{
	CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
	unsigned int *results = new_pinned(8);
	CUmemoryPool pool, current;
	CUdeviceptr word;

	OK(cuDeviceGetDefaultMemPool(&pool, 0));
	OK(cuDeviceGetMemPool(&current, 0));
	assert_int_equal(current, pool);
	for (int i = 0; i < 2; i++) {
		OK(cuMemAllocAsync(&word, 4, stream));
		assert_int_equal(attribute_of(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, word), pool);
		OK(launch(kernel("store"), stream, word, i + 1));
		OK(cuMemcpyDtoHAsync(results + i, word, 4, stream));
		OK(cuMemFreeAsync(word, stream));
	}
	OK(cuStreamSynchronize(stream));
	assert_true(results[0] == 1 && results[1] == 2);
	OK(cuMemAllocAsync(&word, 0, stream));
	assert_int_equal(word, 0);
	FAILS(cuMemAllocAsync(&word, 1ull << 50, stream), OUT_OF_MEMORY);
	FAILS(cuMemFreeAsync(address_of(&word), stream), INVALID_VALUE);
	FAILS(cuMemPoolDestroy(pool), INVALID_VALUE);
}

static void pool_of_its_own(void **state)
{
	CUmemPoolProps props = { CU_MEM_ALLOCATION_TYPE_PINNED,
				 0,
				 { CU_MEM_LOCATION_TYPE_DEVICE },
				 .maxSize = 32 * MIB };
	cuuint64_t threshold = 64 * MIB, zero = 0;
	CUdeviceptr first, second;
	CUmemoryPool pool, current;
	CUmemAccess_flags access;

	OK(cuMemPoolCreate(&pool, &props));
	OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
	assert_int_equal(pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), threshold);
	assert_int_equal(pool_attribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 1);
	OK(cuMemPoolGetAccess(&access, pool, &props.location));
	assert_int_equal(access, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
	OK(cuMemPoolSetAccess(pool, &(CUmemAccessDesc){ props.location, access }, 1));

	OK(cuDeviceSetMemPool(0, pool));
	OK(cuMemAllocAsync(&first, MIB, NULL));
	OK(cuMemAllocFromPoolAsync(&second, MIB, pool, NULL));
	OK(cuMemFreeAsync(second, NULL));
	OK(cuCtxSynchronize());
	FAILS(cuMemAllocAsync(&second, 64 * MIB, NULL), OUT_OF_MEMORY);
	assert_int_equal(pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), MIB);
	assert_int_equal(pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH), 2 * MIB);
	assert_true(pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) >= MIB);
	FAILS(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &zero), INVALID_VALUE);
	FAILS(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &threshold),
	      INVALID_VALUE);
	OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero));
	assert_true(pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH) <= MIB);
	OK(cuMemPoolTrimTo(pool, 0));

	/* Its memory outlives it. */
	OK(cuMemPoolDestroy(pool));
	OK(cuDeviceGetMemPool(&current, 0));
	assert_true(current != pool);
	OK(launch(kernel("store"), NULL, first, 4));
	assert_int_equal(read_word(first), 4);
	OK(cuMemFree(first));
}

static void pool_memory_is_freed_with_no_wait(void **state)
{
	CUstream busy = new_stream(CU_STREAM_NON_BLOCKING);
	CUdeviceptr address;

	OK(cuMemAllocAsync(&address, 4 * MIB, NULL));
	OK(cuCtxSynchronize());
	gate_hold(busy);
	OK(cuMemFree(address));
	gate_open();
}

#define RESERVED(pool) pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)

static void pool_reserves_and_releases(void **state)
{
	CUmemPoolProps props = { CU_MEM_ALLOCATION_TYPE_PINNED,
				 0,
				 { CU_MEM_LOCATION_TYPE_DEVICE } };
	CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
	CUevent freed = new_event(0);
	CUmemoryPool pool, other;
	CUdeviceptr address;

	OK(cuMemPoolCreate(&pool, &props));
	OK(cuMemPoolCreate(&other, &props));
	for (int way = 0; way < 4; way++) {
		if (way == 3)
			OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
						 &(cuuint64_t){ UINT64_MAX }));
		OK(cuMemAllocFromPoolAsync(&address, 40 * MIB, pool, stream));
		OK(cuMemFreeAsync(address, stream));
		assert_int_equal(RESERVED(pool), 64 * MIB);
		assert_int_equal(RESERVED(other), 0);
		OK(cuEventRecord(freed, stream));
		OK(way == 0 ? cuEventSynchronize(freed) :
		   way == 1 ? cuStreamSynchronize(stream) :
			      cuCtxSynchronize());
		assert_int_equal(RESERVED(pool), way == 3 ? 64 * MIB : 0);
	}
	OK(cuMemPoolTrimTo(pool, 64 * MIB));
	assert_int_equal(RESERVED(pool), 64 * MIB);
	OK(cuMemPoolTrimTo(pool, 0));
	assert_int_equal(RESERVED(pool), 0);
	assert_int_equal(pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH), 64 * MIB);
	OK(cuMemPoolDestroy(pool));
	OK(cuMemPoolDestroy(other));
}

static void pool_counts_in_whole_steps(void **state)
{
	CUmemPoolProps props = { CU_MEM_ALLOCATION_TYPE_PINNED,
				 0,
				 { CU_MEM_LOCATION_TYPE_DEVICE },
				 .maxSize = 70 * MIB };
	CUdeviceptr address, more;
	CUmemoryPool pool;

	OK(cuMemPoolCreate(&pool, &props));
	OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
				 &(cuuint64_t){ 50 * MIB }));
	OK(cuMemAllocFromPoolAsync(&address, 90 * MIB, pool, NULL));
	FAILS(cuMemAllocFromPoolAsync(&more, 8 * MIB, pool, NULL), OUT_OF_MEMORY);
	OK(cuCtxSynchronize());
	OK(cuMemFree(address));
	assert_int_equal(RESERVED(pool), 32 * MIB);
	OK(cuMemPoolDestroy(pool));
}

static void pool_checks_its_settings(void **state)
{
	CUmemPoolProps props = {
		CU_MEM_ALLOCATION_TYPE_PINNED, 0, { CU_MEM_LOCATION_TYPE_DEVICE }, .reserved[3] = 1
	};
	CUmemAccessDesc access = { props.location, CU_MEM_ACCESS_FLAGS_PROT_NONE };
	CUmemoryPool pool;

	FAILS(cuMemPoolCreate(&pool, &props), INVALID_VALUE);
	OK(cuDeviceGetDefaultMemPool(&pool, 0));
	OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, &(int){ 5 }));
	assert_int_equal(pool_attribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 1);
	FAILS(cuMemPoolSetAccess(pool, &access, 1), INVALID_DEVICE);
	access.flags = CU_MEM_ACCESS_FLAGS_PROT_READ;
	FAILS(cuMemPoolSetAccess(pool, &access, 1), NOT_SUPPORTED);
	access.flags = 7;
	FAILS(cuMemPoolSetAccess(pool, &access, 1), INVALID_VALUE);
	FAILS(cuMemPoolSetAccess(pool, NULL, 0), INVALID_VALUE);
}

static void pool_gives_memory_back_to_the_device(void **state)
{
	size_t before, after;
	CUdeviceptr address;

	if (!on_model())
		skip_because("other processes change how much of a card is free");
	OK(cuMemAllocAsync(&address, 1, NULL));
	OK(cuMemFreeAsync(address, NULL));
	OK(cuCtxSynchronize());
	OK(cuMemGetInfo(&before, NULL));
	OK(cuMemAllocAsync(&address, 40 * MIB, NULL));
	OK(cuMemFreeAsync(address, NULL));
	OK(cuStreamSynchronize(NULL));
	OK(cuMemGetInfo(&after, NULL));
	assert_true(after >= before);
}

int run_memory_tests(void)
{
	const struct CMUnitTest tests[] = {
		cuda_test(memory_on_the_device),
		cuda_test(memory_is_freed_after_all_work),
		cuda_test(memory_pinned),
		cuda_test(memory_registered),
		cuda_test(pointer_attributes),
		cuda_test(pointer_attributes_follow_other_threads),
		cuda_test(pool_allocates_in_stream_order),
		cuda_test(pool_of_its_own),
		cuda_test(pool_memory_is_freed_with_no_wait),
		cuda_test(pool_reserves_and_releases),
		cuda_test(pool_counts_in_whole_steps),
		cuda_test(pool_checks_its_settings),
		cuda_test(pool_gives_memory_back_to_the_device),
	};

	return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
