/* SPDX-License-Identifier: MIT */
/*
 * The randomised tests: stress.c has their threads, stress_step.c the work that those queue, and
 * stress_hold.c the waits that hold some of that work back.
 */
#ifndef TESTS_CONFORMANCE_STRESS_H
#define TESTS_CONFORMANCE_STRESS_H

#include <pthread.h>
#include <stdatomic.h>

#include "mirror.h"

#define STRESS_MAX_THREADS 8
#define STRESS_MAX_STREAMS 8 /* of a thread */
#define STRESS_FREE_STREAMS 2 /* the first of those, which are never blocked */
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
	uint64_t blocked_until; /* the phase in which the event can be reached */
	struct gate *delay; /* never opened */
};

enum step_kind {
	STEP_COPY,
	STEP_FILL,
	STEP_MIX,
	STEP_WALK,
	STEP_RUN,
	STEP_CALLBACK,
	STEP_DELAY,
	STEP_UPLOAD, /* a graph can hold those before it */
	STEP_DOWNLOAD,
	STEP_TOUCH,
	STEP_MOVE,
	STEP_QUERY,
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
	uint32_t index;
	struct gpu_stream *streams[STRESS_MAX_STREAMS];
	uint64_t blocked_until[STRESS_MAX_STREAMS]; /* the phase in which each can become idle */
	bool may_block; /* this turn's work may queue behind a hold */
	struct gpu_event *event;
	struct gpu_event *start;
	struct gpu_event *end;
	struct shared_buffer *held[STRESS_HELD];
	uint8_t *pageable;
	bool is_capturing;
	uint32_t launch_count; /* since the capture began */

	const char *_Atomic call; /* the latest, for the report of a false wait */
};

/* Constant while the threads run. */
struct stress_setup {
	uint32_t threads, streams_per_thread;
	bool has_holds;
	struct gpu_kernel *mix_value, *mix_words, *walk, *hold;
	const uint8_t *noise; /* enough for the largest buffer, at any shift */
	uint32_t max_mix_words;
	uint32_t max_run;
};

extern struct stress_setup stress;
extern struct stresser stressers[STRESS_MAX_THREADS];
extern atomic_bool stress_must_stop;

/* stress.c */

void stress_prepare(uint32_t threads, uint32_t streams_per_thread, bool has_holds);
/* Runs @body on each stresser's thread. Meanwhile @watch, if any, says whether the test may end. */
void stress_run(void (*body)(struct stresser *self), bool (*watch)(void));
/* Reports a thread's failure, or else checks every buffer. */
void stress_finish(void);

/* Takes some buffers, queues steps on them, and gives them back. */
void stress_take_turn(struct stresser *self);
void stress_replace_stream(struct stresser *self);
/* Waits for each buffer that is not blocked. No thread may be taking a turn. */
void stress_await_buffers(void);

/* These end the calling thread, and have the test fail. */
__attribute__((noreturn, format(printf, 2, 3))) void stress_fail(int ret, const char *format, ...);
#define STRESS_OK(call) (stress_note(#call), stress_check(#call, call))
void stress_note(const char *call);
void stress_check(const char *call, int ret);

/* Orders the stream's later work after the buffer's last use. */
void stress_use(struct stresser *self, struct shared_buffer *buffer, struct gpu_stream *stream);

bool stress_stream_is_blocked(struct stresser *self, struct gpu_stream *stream);

/* stress_hold.c */

/* Whether work that can end in @phase is still held back. */
bool stress_is_blocked(uint64_t phase);
/* Blocked work may then have run. */
bool stress_hold_gave_up(void);

/* stress_step.c */

/* A random step of a kind below @kinds, on the buffers that the thread holds. */
struct step step_choose(struct stresser *self, enum step_kind kinds);
/* Whether the CPU may wait for the step's stream. */
bool step_may_stall(const struct step *step);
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
