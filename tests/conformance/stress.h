/* SPDX-License-Identifier: MIT */
/* The randomised test: stress.c has its threads, and stress_step.c the work that they queue. */
#ifndef TESTS_CONFORMANCE_STRESS_H
#define TESTS_CONFORMANCE_STRESS_H

#include <pthread.h>
#include <stdatomic.h>

#include "mirror.h"

#define STRESS_STREAMS 3
#define STRESS_HELD 3
#define STRESS_NOISE_SHIFTS (64 * KIB)

/*
 * One thread has it at a time. Its expected bytes change as work is queued, and it goes to the next
 * thread with that work unfinished, so only its event keeps the order.
 */
struct shared_buffer {
	struct mirror memory;
	atomic_bool is_taken;
	struct gpu_stream *stream; /* of its last use; NULL if the event stands for that */
	struct gpu_event *event;
	struct gate *delay; /* never opened */
};

enum step_kind {
	STEP_COPY,
	STEP_FILL,
	STEP_MIX,
	STEP_RUN,
	STEP_CALLBACK,
	STEP_DELAY,
	STEP_UPLOAD, /* a graph can hold those before it */
	STEP_DOWNLOAD,
	STEP_TOUCH,
	STEP_MOVE,
	STEP_GRAPH,
	STEP_KINDS
};

struct step {
	enum step_kind kind;
	struct shared_buffer *dst, *src;
	/* The addresses are offsets. */
	struct gpu_copy_desc box;
	uint64_t value;
	uint32_t count; /* launches of a run, or bytes of a pattern */
	uint32_t launch_index; /* in its graph */
};

struct stresser {
	pthread_t thread;
	uint64_t seed;
	struct gpu_stream *streams[STRESS_STREAMS];
	struct gpu_event *event;
	struct shared_buffer *held[STRESS_HELD];
	uint8_t *pageable;
	bool is_capturing;
	uint32_t launch_count; /* since the capture began */
};

/* Constant while the threads run. */
struct stress_setup {
	struct gpu_kernel *mix_value, *mix_words, *hold;
	const uint8_t *noise; /* enough for the largest buffer, at any shift */
	uint32_t max_mix_words;
	uint32_t max_run;
};

extern struct stress_setup stress;

/* These end the calling thread, and have the test fail. */
__attribute__((noreturn, format(printf, 2, 3))) void stress_fail(int ret, const char *format, ...);
#define STRESS_OK(call) stress_check(#call, call)
void stress_check(const char *call, int ret);

/* Orders the stream's later work after the buffer's last use. */
void stress_use(struct stresser *self, struct shared_buffer *buffer, struct gpu_stream *stream);

/* A random step of a kind below @kinds, on the buffers that the thread holds. */
struct step step_choose(struct stresser *self, enum step_kind kinds);
/* Not for STEP_GRAPH. */
void step_queue(struct stresser *self, struct step *step, struct gpu_stream *stream);
/* Changes the expected bytes as the step will change the real ones. */
void step_expect(const struct step *step);
/* Gives a recorded STEP_MIX new arguments and a new grid. */
void step_update(struct step *step, struct gpu_graph *graph);

/* From 1 to @limit, with each order of magnitude as likely as the next. */
static inline uint32_t random_size(uint32_t limit)
{
	uint32_t ceiling = 2u << random_below(32 - __builtin_clz(limit));

	return 1 + random_below(ceiling < limit ? ceiling : limit);
}

#endif
