// SPDX-License-Identifier: MIT
/* What the Runtime API does as a process starts and ends. Each command exits with 0 if it is right. */
#include <atomic>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cuda.h>

#define WORKERS 3
#define CHILDREN 20
#define WATCHDOG_S 60

#define CHECK(condition) check(__LINE__, #condition, condition)

__device__ int total;

static __global__ void add(int value)
{
	atomicAdd(&total, value);
}

static void check(int line, const char *text, bool is_true)
{
	if (is_true)
		return;
	fprintf(stderr, "client.cu:%d: %s\n", line, text);
	_exit(EXIT_FAILURE);
}

static bool primary_is_active(void)
{
	unsigned int flags;
	int is_active;

	CHECK(!cuDevicePrimaryCtxGetState(0, &flags, &is_active));
	return is_active;
}

static void query(void)
{
	cudaPointerAttributes attributes;
	cudaDeviceProp properties;
	unsigned int flags;
	int number;

	CHECK(!cudaGetDeviceCount(&number));
	CHECK(!cudaGetDevice(&number));
	CHECK(!cudaGetDeviceProperties(&properties, number));
	CHECK(!cudaGetDeviceFlags(&flags));
	CHECK(!cudaPointerGetAttributes(&attributes, &number));
	CHECK(!primary_is_active());
	CHECK(!cudaDeviceReset());
	CHECK(!primary_is_active());
}

/* The runtime first meets the primary context as one that somebody else has retained. */
static void borrow(void)
{
	CUcontext primary;
	int value = 0;

	CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&primary, 0) && !cuCtxPushCurrent(primary));
	add<<<1, 1>>>(7);
	CHECK(!cuCtxPopCurrent(NULL) && !cuDevicePrimaryCtxRelease(0));
	CHECK(primary_is_active());
	CHECK(!cudaMemcpyFromSymbol(&value, total, sizeof(value)) && value == 7);

	/* A reset ends the runtime's reference, and the next use takes a new one. */
	CHECK(!cudaDeviceReset());
	CHECK(!cuDevicePrimaryCtxRetain(&primary, 0) && !cuDevicePrimaryCtxRelease(0));
	CHECK(!primary_is_active());
	CHECK(!cuDevicePrimaryCtxRetain(&primary, 0));
	add<<<1, 1>>>(8);
	CHECK(!cuDevicePrimaryCtxRelease(0));
	CHECK(!cudaMemcpyFromSymbol(&value, total, sizeof(value)) && value == 8);

	/* It holds only one, also after the Driver API's reset. */
	CHECK(!cuDevicePrimaryCtxReset(0) && !cudaFree(NULL) && !cuDevicePrimaryCtxRelease(0));
	CHECK(!primary_is_active());
}

static std::atomic<int> working;
static std::atomic<bool> must_stop;

/* It ends after nvcc's code has unregistered the kernels, as a global of an earlier object does. */
static struct workers {
	pthread_t threads[WORKERS];
	int count;

	void start(void *(*run)(void *))
	{
		for (; count < WORKERS; count++)
			CHECK(!pthread_create(&threads[count], NULL, run, NULL));
	}

	void join()
	{
		while (count)
			pthread_join(threads[--count], NULL);
	}

	~workers()
	{
		join();
	}
} workers __attribute__((init_priority(200)));

static void await_workers(void)
{
	while (working < WORKERS)
		usleep(1000);
}

static void *launch_until_exit(void *)
{
	cudaStream_t stream;
	cudaError_t error = cudaStreamCreate(&stream);

	for (int i = 0; !error; i++) {
		add<<<1, 1, 0, stream>>>(1);
		error = cudaGetLastError();
		working += !i;
	}
	CHECK(error == cudaErrorCudartUnloading);
	return NULL;
}

static void exit_while_launching(void)
{
	workers.start(launch_until_exit);
	await_workers();
}

static void *find_variable(void *)
{
	for (int i = 0; !must_stop; i++) {
		void *address;

		CHECK(!cudaGetSymbolAddress(&address, total));
		working += !i;
	}
	return NULL;
}

/* This searches the runtime's tables, and loads no code. */
static void *find_no_variable(void *)
{
	for (int i = 0; !must_stop; i++) {
		void *address;

		CHECK(cudaGetSymbolAddress(&address, &i) == cudaErrorInvalidSymbol);
		working += !i;
	}
	return NULL;
}

static void fork_beside(void *(*run)(void *))
{
	working = 0;
	must_stop = false;
	workers.start(run);
	await_workers();
	for (int i = 0; i < CHILDREN; i++) {
		int status;

		if (!fork()) {
			workers.count = 0;
			alarm(WATCHDOG_S);
			exit(EXIT_SUCCESS);
		}
		CHECK(wait(&status) > 0 && !status);
	}
	must_stop = true;
	workers.join();
}

static void fork_and_exit(void)
{
	fork_beside(find_no_variable);
	fork_beside(find_variable);
}

static void allocate_twice(void)
{
	void *memory;

	cudaMalloc(&memory, 1);
	CHECK(!cudaMalloc(&memory, 1));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} commands[] = {
		{ "query", query },
		{ "borrow", borrow },
		{ "exit", exit_while_launching },
		{ "fork", fork_and_exit },
		{ "allocate", allocate_twice },
	};

	alarm(WATCHDOG_S);
	for (const auto &command : commands) {
		if (argc > 1 && !strcmp(argv[1], command.name)) {
			command.run();
			return EXIT_SUCCESS;
		}
	}
	return 2;
}
