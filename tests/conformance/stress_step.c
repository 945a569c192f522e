// SPDX-License-Identifier: MIT
/* Each kind of work in the randomised test: choosing it, queueing it, and doing it on the CPU. */
#include "stress.h"

#define WORD_BYTES sizeof(uint32_t)
#define BLOCK_THREADS 128
#define MAX_ROWS 9
#define MAX_WALK_THREADS 8
/* An upload of no more than this does not wait for its stream. */
#define SMALL_UPLOAD_BYTES KIB
#define CALLBACK_WORDS 16
#define CALLBACK_SALT 0xca11u

static uint32_t buffer_bytes(const struct shared_buffer *buffer)
{
	return buffer->memory.size_bytes;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

/* Mostly near the start, so that steps depend on each other. */
static uint64_t random_offset(const struct shared_buffer *buffer, uint32_t span, uint32_t align)
{
	return (uint64_t)((random_size(buffer_bytes(buffer) - span + 1) - 1) / align) * align;
}

/* The large routes are rare among all sizes, so they get a further chance. */
static void choose_box(struct step *step, uint32_t limit_bytes, uint32_t max_rows, uint32_t unit)
{
	uint32_t limit = limit_bytes / unit;
	uint32_t span = random_below(8) ? random_size(limit) : 1 + random_below(limit);
	uint32_t rows = random_below(4) ? 1 : 1 + random_below(smaller(max_rows, span));
	uint32_t pitch = span / rows, width = rows == 1 ? span : 1 + random_below(pitch);
	uint32_t align =
		step->kind == STEP_MIX || step->kind == STEP_WALK ? unit : 1u << random_below(9);

	step->box = (struct gpu_copy_desc){
		.size = sizeof(step->box),
		.dst = { random_offset(step->dst, span * unit, align), (uint64_t)pitch * unit },
		.src = { random_offset(step->src, span * unit, align),
			 (uint64_t)(width + random_below(pitch - width + 1)) * unit },
		.width_bytes = (uint64_t)width * unit,
		.rows = rows,
		.slices = 1,
	};
}

static void choose_extent(struct step *step)
{
	uint32_t limit_bytes = smaller(buffer_bytes(step->dst), buffer_bytes(step->src));

	switch (step->kind) {
	case STEP_FILL:
		step->count = 1u << random_below(4);
		choose_box(step, limit_bytes, MAX_ROWS, step->count);
		break;
	case STEP_MIX:
		choose_box(step, smaller(limit_bytes, stress.max_mix_words * WORD_BYTES), 1,
			   WORD_BYTES);
		break;
	case STEP_WALK:
		choose_box(step, MAX_WALK_THREADS * WORD_BYTES, 1, WORD_BYTES);
		break;
	case STEP_RUN:
		step->count = random_size(stress.max_run);
		step->box.dst.address = random_offset(step->dst, WORD_BYTES, WORD_BYTES);
		break;
	case STEP_CALLBACK:
		step->box.dst.address =
			random_offset(step->dst, CALLBACK_WORDS * WORD_BYTES, WORD_BYTES);
		break;
	default:
		choose_box(step, limit_bytes, MAX_ROWS, 1);
	}
}

static bool is_possible(const struct step *step)
{
	enum mirror_kind kind = step->dst->memory.kind;

	if (step->kind == STEP_CALLBACK || step->kind == STEP_TOUCH)
		return kind == PINNED || kind == REGISTERED;
	return step->kind != STEP_MOVE || kind == DEVICE || kind == PINNED;
}

struct step step_choose(struct stresser *self, enum step_kind kinds)
{
	/* Few steps make the CPU wait, so that the GPU has work in hand. */
	static const uint8_t weights[STEP_KINDS] = {
		[STEP_COPY] = 8,     [STEP_FILL] = 3,  [STEP_MIX] = 8,	  [STEP_RUN] = 4,
		[STEP_CALLBACK] = 2, [STEP_DELAY] = 2, [STEP_UPLOAD] = 3, [STEP_DOWNLOAD] = 2,
		[STEP_TOUCH] = 2,    [STEP_MOVE] = 2,  [STEP_GRAPH] = 1,  [STEP_WALK] = 1,
		[STEP_QUERY] = 2,
	};
	uint32_t dst = random_below(STRESS_HELD);
	struct step step = {
		.dst = self->held[dst],
		.src = self->held[(dst + 1 + random_below(STRESS_HELD - 1)) % STRESS_HELD],
		.value = random_u64(),
	};

	do
		step.kind = random_below(kinds);
	while (random_below(8) >= weights[step.kind] || !is_possible(&step));
	/* These have one buffer. */
	if (step.kind != STEP_COPY && step.kind != STEP_MIX && step.kind != STEP_WALK)
		step.src = step.dst;
	choose_extent(&step);
	return step;
}

bool step_may_stall(const struct step *step)
{
	if (step->kind == STEP_UPLOAD)
		return step->box.width_bytes * step->box.rows > SMALL_UPLOAD_BYTES;
	return step->kind == STEP_DOWNLOAD || step->kind == STEP_TOUCH;
}

static uint64_t dst_address(const struct step *step)
{
	return step->dst->memory.address + step->box.dst.address;
}

static uint64_t src_address(const struct step *step)
{
	return step->src->memory.address + step->box.src.address;
}

static void queue_box(struct gpu_stream *stream, struct gpu_copy_desc box, uint64_t dst,
		      uint64_t src)
{
	box.dst.address = dst;
	box.src.address = src;
	STRESS_OK(gpu_copy_strided(stream, &box));
}

/* Launches it, or with no stream changes it in a graph. */
static void submit_mix(const struct step *step, struct gpu_stream *stream, struct gpu_graph *graph)
{
	uint64_t states = dst_address(step), values = src_address(step);
	uint32_t count = step->box.width_bytes / WORD_BYTES;
	const struct gpu_launch_desc *desc =
		&LAUNCH_DESC(blocks_for(count, BLOCK_THREADS), BLOCK_THREADS, GPU_ARG(states),
			     GPU_ARG(values), GPU_ARG(count));

	if (stream)
		STRESS_OK(gpu_launch(stream, stress.mix_words, desc));
	else
		STRESS_OK(gpu_graph_update_kernel(graph, step->launch_index, desc));
}

void step_update(struct step *step, struct gpu_graph *graph)
{
	choose_extent(step);
	submit_mix(step, NULL, graph);
}

static void queue_walk(const struct step *step, struct gpu_stream *stream)
{
	uint64_t results = dst_address(step), seeds = src_address(step), gate = 0;
	uint32_t threads = step->box.width_bytes / WORD_BYTES;

	STRESS_OK(gpu_launch(
		stream, stress.walk,
		&LAUNCH_DESC(1, threads, GPU_ARG(results), GPU_ARG(seeds), GPU_ARG(gate))));
}

static void walk_on_cpu(uint32_t *results, const uint32_t *seeds, uint32_t count)
{
	uint32_t table[LOCAL_SMALL_WORDS];

	for (uint32_t i = 0; i < count; i++) {
		walk_prepare(table, LOCAL_SMALL_WORDS, seeds[i]);
		results[i] = walk(table, LOCAL_SMALL_WORDS, seeds[i]);
	}
}

static void queue_run(const struct step *step, struct gpu_stream *stream)
{
	uint64_t state = dst_address(step);

	for (uint32_t i = 0; i < step->count; i++) {
		uint32_t value = step->value + i;

		STRESS_OK(gpu_launch(stream, stress.mix_value,
				     &LAUNCH_DESC(1, 1, GPU_ARG(state), GPU_ARG(value))));
	}
}

static void mix_in_callback(void *context, int status)
{
	uint32_t *words = context;

	for (int i = 0; i < CALLBACK_WORDS && !status; i++)
		words[i] = mix(words[i], CALLBACK_SALT);
}

static const uint8_t *noise_of(const struct step *step)
{
	return stress.noise + step->value % STRESS_NOISE_SHIFTS;
}

/* The source is overwritten as soon as the call returns. */
static void upload(struct stresser *self, struct step *step, struct gpu_stream *stream)
{
	size_t span = row_start(&step->box.src, step->box.rows - 1, 0) + step->box.width_bytes;
	size_t first = step->box.src.address;

	memcpy(self->pageable + first, noise_of(step) + first, span - first);
	step->box.flags = GPU_COPY_FROM_HOST;
	queue_box(stream, step->box, dst_address(step), address_of(self->pageable + first));
	memset(self->pageable + first, POISON_BYTE, span - first);
}

static void compare(const struct shared_buffer *buffer, size_t offset, const uint8_t *found,
		    size_t size_bytes)
{
	const uint8_t *expected = buffer->memory.expected + offset;
	size_t i = 0;

	if (!memcmp(found, expected, size_bytes))
		return;
	while (i < size_bytes - 1 && found[i] == expected[i])
		i++;
	stress_fail(0, "byte %zu of %u, in memory of kind %d, is %#x but should be %#x", offset + i,
		    buffer_bytes(buffer), buffer->memory.kind, found[i], expected[i]);
}

static void check_download(struct stresser *self, struct step *step, struct gpu_stream *stream)
{
	const struct gpu_copy_desc *box = &step->box;

	step->box.flags = GPU_COPY_TO_HOST;
	queue_box(stream, *box, address_of(self->pageable + box->dst.address), src_address(step));
	for (uint64_t row = 0; row < box->rows; row++)
		compare(step->src, row_start(&box->src, row, 0),
			self->pageable + row_start(&box->dst, row, 0), box->width_bytes);
}

static void copy_rows(const struct gpu_copy_desc *box, uint8_t *dst, const uint8_t *src)
{
	for (uint64_t row = 0; row < box->rows; row++)
		memcpy(dst + row_start(&box->dst, row, 0), src + row_start(&box->src, row, 0),
		       box->width_bytes);
}

/* After one kind of wait or another, the CPU checks pinned memory in place and writes to it. */
static void touch(struct stresser *self, const struct step *step, struct gpu_stream *stream)
{
	const struct mirror *memory = &step->dst->memory;
	uint32_t way = random_below(8);

	if (way < 4) {
		STRESS_OK(gpu_stream_wait(stream, fx.timeout_ns));
	} else if (way < 7 || stress.has_holds) {
		STRESS_OK(gpu_event_record(self->event, stream));
		STRESS_OK(gpu_event_wait(self->event, fx.timeout_ns));
	} else {
		STRESS_OK(gpu_device_wait(fx.device, fx.timeout_ns));
	}
	compare(step->dst, 0, memory->host, memory->size_bytes);
	copy_rows(&step->box, memory->host, noise_of(step));
}

/* The old memory is freed with the copy still queued, so early reuse corrupts the data. */
static void move(struct mirror *memory, struct gpu_stream *stream)
{
	struct mirror old = *memory;
	void *host = NULL;

	if (memory->host)
		STRESS_OK(gpu_host_alloc(fx.device, old.size_bytes, 0, &host));
	else if (random_below(4))
		STRESS_OK(gpu_stream_alloc(stream, old.size_bytes, 0, &memory->address));
	else
		STRESS_OK(gpu_memory_alloc(fx.device, old.size_bytes, 0, &memory->address));
	memory->host = host;
	memory->address = host ? address_of(host) : memory->address;
	STRESS_OK(gpu_copy(stream, memory->address, old.address, old.size_bytes));
	if (old.host)
		STRESS_OK(gpu_host_free(fx.device, old.host));
	else if (random_below(4))
		STRESS_OK(gpu_stream_free(stream, old.address));
	else
		STRESS_OK(gpu_memory_free(fx.device, old.address));
	if (!random_below(16))
		STRESS_OK(gpu_memory_trim(fx.device, 0));
}

/* Blocked work is never done, and other work may or may not be. */
static void check_answer(const char *call, int ret, int not_done, bool is_blocked)
{
	if (!ret && is_blocked && !stress_hold_gave_up())
		stress_fail(0, "%s() says that blocked work is done", call);
	stress_check(call, ret == not_done ? 0 : ret);
}

static void query(struct stresser *self, struct gpu_stream *stream)
{
	bool is_blocked = stress_stream_is_blocked(self, stream);
	int64_t elapsed_ns = 0;

	stress_note("a query");
	check_answer("gpu_stream_wait", gpu_stream_wait(stream, 0), -ETIMEDOUT, is_blocked);
	check_answer("gpu_device_wait", gpu_device_wait(fx.device, 0), -ETIMEDOUT, is_blocked);
	STRESS_OK(gpu_event_record(self->start, stream));
	STRESS_OK(gpu_event_record(self->end, stream));
	if (!is_blocked && random_below(2))
		STRESS_OK(gpu_event_wait(self->end, fx.timeout_ns));
	check_answer("gpu_event_wait", gpu_event_wait(self->start, 0), -ETIMEDOUT, is_blocked);
	check_answer("gpu_event_elapsed", gpu_event_elapsed(self->start, self->end, &elapsed_ns),
		     -EAGAIN, is_blocked);
	if (elapsed_ns < 0)
		stress_fail(0, "a stream's later event is %" PRId64 " ns earlier", -elapsed_ns);
}

void step_queue(struct stresser *self, struct step *step, struct gpu_stream *stream)
{
	const struct gpu_copy_desc *box = &step->box;
	uint64_t delay = address_of(step->dst->delay);

	stress_use(self, step->dst, stream);
	stress_use(self, step->src, stream);
	switch (step->kind) {
	case STEP_COPY:
		queue_box(stream, *box, dst_address(step), src_address(step));
		break;
	case STEP_FILL:
		STRESS_OK(gpu_fill_strided(stream, dst_address(step), box->dst.row_pitch_bytes,
					   &step->value, step->count, box->width_bytes, box->rows));
		break;
	case STEP_MIX:
		step->launch_index = self->launch_count++;
		submit_mix(step, stream, NULL);
		break;
	case STEP_WALK:
		self->launch_count++;
		queue_walk(step, stream);
		break;
	case STEP_RUN:
		self->launch_count += step->count;
		queue_run(step, stream);
		break;
	case STEP_CALLBACK:
		STRESS_OK(gpu_stream_callback(stream, mix_in_callback,
					      step->dst->memory.host + box->dst.address));
		break;
	case STEP_DELAY:
		self->launch_count++;
		STRESS_OK(gpu_launch(stream, stress.hold, &LAUNCH_DESC(1, 1, GPU_ARG(delay))));
		break;
	case STEP_UPLOAD:
		upload(self, step, stream);
		break;
	case STEP_DOWNLOAD:
		check_download(self, step, stream);
		break;
	case STEP_TOUCH:
		touch(self, step, stream);
		break;
	case STEP_QUERY:
		query(self, stream);
		break;
	default:
		move(&step->dst->memory, stream);
	}
}

static void fill_rows(const struct step *step, uint8_t *dst)
{
	for (uint64_t row = 0; row < step->box.rows; row++) {
		uint8_t *bytes = dst + row_start(&step->box.dst, row, 0);
		size_t width = step->box.width_bytes;

		memcpy(bytes, &step->value, step->count);
		for (size_t done = step->count; done < width; done *= 2)
			memcpy(bytes + done, bytes, smaller(done, width - done));
	}
}

void step_expect(const struct step *step)
{
	uint8_t *dst = step->dst->memory.expected, *src = step->src->memory.expected;
	void *first = dst + step->box.dst.address;

	switch (step->kind) {
	case STEP_COPY:
		copy_rows(&step->box, dst, src);
		break;
	case STEP_FILL:
		fill_rows(step, dst);
		break;
	case STEP_MIX:
		mix_on_cpu(first, (void *)(src + step->box.src.address),
			   step->box.width_bytes / WORD_BYTES);
		break;
	case STEP_WALK:
		walk_on_cpu(first, (void *)(src + step->box.src.address),
			    step->box.width_bytes / WORD_BYTES);
		break;
	case STEP_RUN:
		for (uint32_t i = 0, *state = first; i < step->count; i++)
			*state = mix(*state, step->value + i);
		break;
	case STEP_CALLBACK:
		mix_in_callback(first, 0);
		break;
	case STEP_UPLOAD:
	case STEP_TOUCH:
		copy_rows(&step->box, dst, noise_of(step));
		break;
	default:
		break;
	}
}
