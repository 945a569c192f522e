// SPDX-License-Identifier: MIT
#include <initializer_list>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define WORDS 64
#define BYTES (WORDS * sizeof(int))
#define CARD_GATE_LIMIT_S 3

__device__ int variable[4] = { 1, 2, 3, 4 };
__constant__ int constant = 5;

/* Its steps do not commute, so the result shows their order. */
__global__ void append_digit(int *words, int digit)
{
	int *word = &words[blockIdx.x * blockDim.x + threadIdx.x];

	*word = *word * 10 + digit;
}

static void append_five(void *word)
{
	*(int *)word = *(int *)word * 10 + 5;
}

static int read_word(const int *word)
{
	int value = -1;

	OK(cudaMemcpy(&value, word, sizeof(value), cudaMemcpyDefault));
	return value;
}

/* WORDS zeros in device memory, for one scope. */
struct device_words {
	int *words = NULL;

	device_words()
	{
		OK(cudaMalloc(&words, BYTES));
		OK(cudaMemset(words, 0, BYTES));
		OK(cudaDeviceSynchronize());
	}

	~device_words()
	{
		OK(cudaFree(words));
	}

	operator int *() const
	{
		return words;
	}
};

/* Loading a kernel and a stream's first use may wait for the device, which a gate would hold up. */
static cudaStream_t warm_up(cudaStream_t stream)
{
	device_words words;

	append_digit<<<1, 1, 0, stream>>>(words, 0);
	OK(cudaStreamSynchronize(stream));
	return stream;
}

struct scoped_stream {
	cudaStream_t stream = NULL;

	explicit scoped_stream(unsigned int flags = cudaStreamDefault)
	{
		OK(cudaStreamCreateWithFlags(&stream, flags));
		warm_up(stream);
	}

	~scoped_stream()
	{
		OK(cudaStreamDestroy(stream));
	}

	operator cudaStream_t() const
	{
		return stream;
	}
};

static sem_t gate;

/* If the gate times out, some call blocked that should not have. */
static void wait_at_gate(void *)
{
	int limit_s = on_model() ? MODEL_GATE_LIMIT_MS / 1000 : CARD_GATE_LIMIT_S;
	struct timespec limit = { time(NULL) + limit_s };

	if (sem_timedwait(&gate, &limit))
		fail_because("the gate was not opened in %d s", limit_s);
}

/* Holds a stream's later work until open_gate(). */
static void close_gate(cudaStream_t stream)
{
	sem_init(&gate, 0, 0);
	OK(cudaLaunchHostFunc(stream, wait_at_gate, NULL));
}

static void open_gate(void)
{
	sem_post(&gate);
}

template <class Function> static void in_new_thread(Function function)
{
	auto start = [](void *pointer) -> void * { return (*(Function *)pointer)(), nullptr; };
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, start, &function), 0);
	pthread_join(thread, NULL);
}

static int redirected_fd, saved_fd = -1;

/* Also called after each test, since a failed assertion leaves output_of() early. */
static void restore_output(void)
{
	if (saved_fd < 0)
		return;
	fflush(NULL);
	dup2(saved_fd, redirected_fd);
	close(saved_fd);
	saved_fd = -1;
}

/* What a function writes to a file descriptor. */
template <class Function> static const char *output_of(int fd, Function function)
{
	static char text[1024];
	FILE *file = tmpfile();

	redirected_fd = fd;
	saved_fd = dup(fd);
	dup2(fileno(file), fd);
	function();
	restore_output();
	rewind(file);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return text;
}

/* A function of the Driver API, by the name and type that CUDA 13.0 gives it. */
template <class... Args> static int call_driver(const char *name, Args... args)
{
	void *function = NULL;

	OK(cudaGetDriverEntryPointByVersion(name, &function, 13000, cudaEnableDefault));
	return function ? ((int (*)(Args...))function)(args...) : -1;
}
