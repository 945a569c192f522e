/* SPDX-License-Identifier: MIT */
/* A gate makes "while the GPU is busy" exact: the work is held until the test lets it go. */
#include <pthread.h>

#include "conformance.h"

#define CARD_LIMIT_NS SECOND_NS
/* The model shares the CPU with everything else, and is slower still under a sanitizer. */
#define MODEL_LIMIT_NS (20 * SECOND_NS)
#define POLL_NS (MILLISECOND_NS / 10)
#define MAX_GATES 128

static struct gate *gates[MAX_GATES];
static size_t gate_count;
static struct {
	pthread_t thread;
	struct gate *gate; /* NULL if there is no thread */
	uint64_t delay_ns;
} opener;

static void poll_word(const uint32_t *word, uint32_t value, bool ask_about_faults)
{
	uint64_t deadline_ns = now_ns() + fx.timeout_ns;

	while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value) {
		int ret = ask_about_faults ? gpu_device_wait(fx.device, 0) : 0;

		if (ret != -ETIMEDOUT)
			check_ok(__FILE__, __LINE__, "the work before a gate", ret);
		if (now_ns() > deadline_ns) {
			note_result(-ETIMEDOUT);
			fail_because("the GPU did not write 0x%x; the word holds 0x%x", value,
				     *word);
		}
		sleep_ns(POLL_NS);
	}
}

void await_word(const uint32_t *word, uint32_t value)
{
	poll_word(word, value, false);
}

uint64_t gate_limit_ns(void)
{
	return fx.on_model ? MODEL_LIMIT_NS : CARD_LIMIT_NS;
}

struct gate *gate_new(void)
{
	struct gate *gate = pinned(sizeof(*gate));

	assert_true(gate_count < MAX_GATES);
	*gate = (struct gate){ .limit_ns = gate_limit_ns() };
	gates[gate_count++] = gate;
	return gate;
}

void gate_await(struct gate *gate)
{
	poll_word(&gate->state, GATE_HOLDING, true);
}

struct gate *gate_hold(struct gpu_stream *stream)
{
	struct gate *gate = gate_new();
	uint64_t address = address_of(gate);

	launch(stream, find_kernel("basic", "hold"), 1, 1, GPU_ARG(address));
	gate_await(gate);
	return gate;
}

static void assert_not_given_up(struct gate *gate)
{
	if (__atomic_load_n(&gate->state, __ATOMIC_ACQUIRE) == GATE_GAVE_UP)
		fail_because("the gate gave up: a call blocked that should not have");
}

static void set_open(struct gate *gate)
{
	__atomic_store_n(&gate->open, 1, __ATOMIC_RELEASE);
}

void gate_open(struct gate *gate)
{
	assert_not_given_up(gate);
	set_open(gate);
}

bool gate_is_open(struct gate *gate)
{
	return __atomic_load_n(&gate->open, __ATOMIC_ACQUIRE);
}

static void *open_after_delay(void *unused)
{
	sleep_ns(opener.delay_ns);
	set_open(opener.gate);
	return NULL;
}

static void join_opener(void)
{
	if (opener.gate)
		pthread_join(opener.thread, NULL);
	opener.gate = NULL;
}

void gate_open_later(struct gate *gate, uint64_t delay_ns)
{
	assert_not_given_up(gate);
	join_opener();
	opener.gate = gate;
	opener.delay_ns = delay_ns;
	if (pthread_create(&opener.thread, NULL, open_after_delay, NULL)) {
		opener.gate = NULL;
		fail_because("cannot start a thread");
	}
}

void gates_open_all(void)
{
	join_opener();
	while (gate_count)
		set_open(gates[--gate_count]);
}
