// SPDX-License-Identifier: MIT
/*
 * Greedy decoding, with a launch for each operator as in an eager framework. A sample continues the
 * same prompt by a few tokens. Each must be the CPU's choice, and the last one's logits must match.
 */
#include <assert.h>
#include <math.h>

#include "bench/row.h"
#include "bench/transformer.h"

#define MAX_TOKENS 8
#define FIRST_TOKEN 1
#define ARGMAX_THREADS 1024
/* Logits have a variance of about 1. */
#define TOLERANCE 1e-3f

EMBED_FILE(decode_code, "tools/bench/decode.fatbin");

static const struct transformer_shape card_shape = {
	.layers = 8,
	.width = 512,
	.hidden_width = 1376,
	.vocabulary = 32000,
	.prompt_tokens = 128,
};

static const struct transformer_shape model_shape = {
	.layers = 1,
	.width = 64,
	.hidden_width = 40,
	.vocabulary = 48,
	.prompt_tokens = 5,
};

struct decoder {
	struct side *side;
	struct transformer net;
	uint64_t image;
	void *embed, *rms_norm, *project, *rotate, *attend, *add_residual, *swiglu, *argmax;
	uint32_t expected[MAX_TOKENS];
};

#define TENSOR(offset) GPU_ARG((uint64_t){ decoder->image + (offset) })
#define QUEUE(kernel, ...) \
	decoder->side->ops->launch(decoder->side->stream, LAUNCH(decoder->kernel, __VA_ARGS__))

static uint32_t blocks_for(uint32_t threads)
{
	return (threads + DECODE_THREADS - 1) / DECODE_THREADS;
}

static void queue_norm(const struct decoder *decoder, size_t gains)
{
	const struct transformer *net = &decoder->net;

	QUEUE(rms_norm, 1, DECODE_THREADS, TENSOR(net->normed), TENSOR(net->state), TENSOR(gains),
	      GPU_ARG(net->shape.width));
}

static void queue_projection(const struct decoder *decoder, size_t out, size_t matrix, size_t in,
			     uint32_t rows, uint32_t columns)
{
	QUEUE(project, rows / DECODE_ROWS_PER_BLOCK, DECODE_THREADS, TENSOR(out), TENSOR(matrix),
	      TENSOR(in), GPU_ARG(columns));
}

static void queue_residual(const struct decoder *decoder)
{
	const struct transformer *net = &decoder->net;

	QUEUE(add_residual, blocks_for(net->shape.width), DECODE_THREADS, TENSOR(net->state),
	      TENSOR(net->delta), GPU_ARG(net->shape.width));
}

static void queue_layer(const struct decoder *decoder, const struct layer *layer, uint32_t position)
{
	const struct transformer *net = &decoder->net;
	uint32_t width = net->shape.width, hidden_width = net->shape.hidden_width;
	size_t key = layer->keys + row_offset(position, width);
	size_t value = layer->values + row_offset(position, width);
	uint32_t positions = position + 1;

	queue_norm(decoder, layer->attention_gains);
	queue_projection(decoder, net->query, layer->query, net->normed, width, width);
	queue_projection(decoder, key, layer->key, net->normed, width, width);
	queue_projection(decoder, value, layer->value, net->normed, width, width);
	QUEUE(rotate, blocks_for(width / 2), DECODE_THREADS, TENSOR(net->query), TENSOR(key),
	      TENSOR(net->turns + row_offset(position, DECODE_HEAD_WIDTH)), GPU_ARG(width));
	QUEUE(attend, width / DECODE_HEAD_WIDTH, DECODE_MAX_POSITIONS, TENSOR(net->mixed),
	      TENSOR(net->query), TENSOR(layer->keys), TENSOR(layer->values), GPU_ARG(width),
	      GPU_ARG(positions));
	queue_projection(decoder, net->delta, layer->output, net->mixed, width, width);
	queue_residual(decoder);

	queue_norm(decoder, layer->mlp_gains);
	queue_projection(decoder, net->gate, layer->gate, net->normed, hidden_width, width);
	queue_projection(decoder, net->up, layer->up, net->normed, hidden_width, width);
	QUEUE(swiglu, blocks_for(hidden_width), DECODE_THREADS, TENSOR(net->gate), TENSOR(net->up),
	      GPU_ARG(hidden_width));
	queue_projection(decoder, net->delta, layer->down, net->gate, width, hidden_width);
	queue_residual(decoder);
}

/* Replaces *token, which is pinned, with the next one. */
static void step(const struct decoder *decoder, uint32_t *token, uint32_t position)
{
	const struct transformer *net = &decoder->net;
	const struct transformer_shape *shape = &net->shape;

	QUEUE(embed, blocks_for(shape->width), DECODE_THREADS, TENSOR(net->state),
	      TENSOR(net->embedding), GPU_ARG(*token), GPU_ARG(shape->width));
	for (uint32_t i = 0; i < shape->layers; i++)
		queue_layer(decoder, &net->layers[i], position);
	queue_norm(decoder, net->final_gains);
	queue_projection(decoder, net->logits, net->embedding, net->normed, shape->vocabulary,
			 shape->width);
	QUEUE(argmax, 1, ARGMAX_THREADS, TENSOR(net->token), TENSOR(net->logits),
	      GPU_ARG(shape->vocabulary));
	side_download(decoder->side, token, decoder->image + net->token, sizeof(*token));
}

static void check_logits(const struct decoder *decoder, float *found)
{
	const struct transformer *net = &decoder->net;
	const float *expected = transformer_floats(net, net->logits);

	side_download(decoder->side, found, decoder->image + net->logits,
		      net->shape.vocabulary * sizeof(float));
	for (uint32_t i = 0; i < net->shape.vocabulary; i++) {
		if (!(fabsf(found[i] - expected[i]) <= TOLERANCE))
			die("wrong data: logit %u is %g, but should be %g", i, found[i],
			    expected[i]);
	}
}

static struct sample sample_tokens(struct side *side, const struct row *row,
				   const struct work *work)
{
	const struct decoder *decoder = side->state;
	const struct transformer_shape *shape = &decoder->net.shape;
	void *pinned = side_pinned(side, 0, shape->vocabulary * sizeof(float));
	uint32_t *token = pinned;
	struct sample sample;

	*token = FIRST_TOKEN;
	side_wake(side);
	sample = stopwatch_start();
	for (uint32_t i = 0; i < work->count; i++) {
		step(decoder, token, shape->prompt_tokens + i);
		if (*token != decoder->expected[i])
			die("wrong data: token %u is %u, but should be %u", i, *token,
			    decoder->expected[i]);
	}
	sample = stopwatch_stop(sample);
	check_logits(decoder, pinned);
	return sample;
}

static void find_kernels(struct side *side, struct decoder *decoder)
{
	void *module = LOAD_EMBEDDED(side, decode_code);

	decoder->embed = side->ops->find_kernel(module, "embed");
	decoder->rms_norm = side->ops->find_kernel(module, "rms_norm");
	decoder->project = side->ops->find_kernel(module, "project");
	decoder->rotate = side->ops->find_kernel(module, "rotate");
	decoder->attend = side->ops->find_kernel(module, "attend");
	decoder->add_residual = side->ops->find_kernel(module, "add_residual");
	decoder->swiglu = side->ops->find_kernel(module, "swiglu");
	decoder->argmax = side->ops->find_kernel(module, "argmax");
}

static void prepare(struct side *side, const struct row *row, const struct work *work)
{
	struct decoder *decoder = side_new_state(side, sizeof(*decoder));
	struct transformer *net = &decoder->net;
	uint32_t token = FIRST_TOKEN;

	assert(work->count <= MAX_TOKENS);
	side_start(side, 1);
	decoder->side = side;
	find_kernels(side, decoder);
	transformer_init(net, side->target->on_model ? &model_shape : &card_shape);
	decoder->image = side_alloc(side, net->image_bytes);
	side_upload(side, decoder->image, net->image, net->image_bytes);
	for (uint32_t i = 0; i < work->count; i++) {
		token = transformer_step(net, token, net->shape.prompt_tokens + i);
		decoder->expected[i] = token;
	}
	sample_tokens(side, row, work);
}

static void finish(struct side *side, const struct row *row, const struct work *work)
{
	free(((struct decoder *)side->state)->net.image);
}

const struct row_ops decode_ops = { .prepare = prepare, .sample = sample_tokens, .finish = finish };
