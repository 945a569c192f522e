// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "bench/host.h"
#include "bench/transformer.h"

#define TENSOR_ALIGN 256
#define ROTARY_BASE 10000.0f
#define LANES 8

/* Tensors are laid out twice: first with no image, to learn its size. */
static size_t reserve(struct transformer *net, size_t size_bytes)
{
	size_t offset = net->image_bytes;

	net->image_bytes += (size_bytes + TENSOR_ALIGN - 1) / TENSOR_ALIGN * TENSOR_ALIGN;
	return offset;
}

static size_t new_floats(struct transformer *net, size_t count, float mean, float spread)
{
	size_t tensor = reserve(net, count * sizeof(float));

	for (size_t i = 0; net->image && i < count; i++)
		transformer_floats(net, tensor)[i] = mean + spread * random_float(tensor + i);
	return tensor;
}

static size_t new_gains(struct transformer *net)
{
	return new_floats(net, net->shape.width, 1, 0.25f);
}

static size_t new_activations(struct transformer *net, size_t count)
{
	return new_floats(net, count, NAN, 0);
}

static size_t new_cache(struct transformer *net)
{
	return new_floats(net, (size_t)DECODE_MAX_POSITIONS * net->shape.width, 0, 1);
}

/* Scaled so that a product keeps the variance of its input. */
static size_t new_matrix(struct transformer *net, size_t rows, size_t columns)
{
	size_t tensor = reserve(net, rows * columns * sizeof(uint16_t));
	float scale = sqrtf(3.0f / columns);

	for (size_t i = 0; net->image && i < rows * columns; i++) {
		float weight = scale * random_float(tensor + i);
		uint32_t bits;

		memcpy(&bits, &weight, sizeof(bits));
		((uint16_t *)(net->image + tensor))[i] = bits >> 16;
	}
	return tensor;
}

static size_t new_turns(struct transformer *net)
{
	size_t count = (size_t)DECODE_MAX_POSITIONS * DECODE_HEAD_WIDTH;
	size_t tensor = reserve(net, count * sizeof(float));

	for (size_t i = 0; net->image && i < count; i += 2) {
		size_t position = i / DECODE_HEAD_WIDTH, column = i % DECODE_HEAD_WIDTH;
		float angle = position * powf(ROTARY_BASE, -(float)column / DECODE_HEAD_WIDTH);

		transformer_floats(net, tensor)[i] = cosf(angle);
		transformer_floats(net, tensor)[i + 1] = sinf(angle);
	}
	return tensor;
}

static void lay_out(struct transformer *net)
{
	uint32_t width = net->shape.width, hidden_width = net->shape.hidden_width;

	net->image_bytes = 0;
	net->state = new_activations(net, width);
	net->normed = new_activations(net, width);
	net->query = new_activations(net, width);
	net->mixed = new_activations(net, width);
	net->delta = new_activations(net, width);
	net->gate = new_activations(net, hidden_width);
	net->up = new_activations(net, hidden_width);
	net->logits = new_activations(net, net->shape.vocabulary);
	net->token = new_activations(net, 1);
	net->turns = new_turns(net);
	for (struct layer *layer = net->layers; layer < net->layers + net->shape.layers; layer++) {
		layer->attention_gains = new_gains(net);
		layer->query = new_matrix(net, width, width);
		layer->key = new_matrix(net, width, width);
		layer->value = new_matrix(net, width, width);
		layer->output = new_matrix(net, width, width);
		layer->mlp_gains = new_gains(net);
		layer->gate = new_matrix(net, hidden_width, width);
		layer->up = new_matrix(net, hidden_width, width);
		layer->down = new_matrix(net, width, hidden_width);
		layer->keys = new_cache(net);
		layer->values = new_cache(net);
	}
	net->final_gains = new_gains(net);
	net->embedding = new_matrix(net, net->shape.vocabulary, width);
}

void transformer_init(struct transformer *net, const struct transformer_shape *shape)
{
	*net = (struct transformer){ .shape = *shape };
	lay_out(net);
	net->image = allocate_zeroed(net->image_bytes);
	lay_out(net);
}

static float widen(uint16_t bfloat)
{
	uint32_t bits = (uint32_t)bfloat << 16;
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static float dot(const float *a, const float *b, size_t count)
{
	float sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static void rms_norm(const struct transformer *net, size_t gains)
{
	const float *in = transformer_floats(net, net->state);
	float *out = transformer_floats(net, net->normed);
	uint32_t width = net->shape.width;
	float scale = 1 / sqrtf(dot(in, in, width) / width + DECODE_NORM_EPSILON);

	for (uint32_t i = 0; i < width; i++)
		out[i] = in[i] * scale * transformer_floats(net, gains)[i];
}

/* In lanes, which the compiler turns into vectors. */
static void project(const struct transformer *net, size_t out, size_t matrix, size_t in,
		    size_t rows, size_t columns)
{
	const uint16_t *weights = (const uint16_t *)(net->image + matrix);
	const float *inputs = transformer_floats(net, in);

	for (size_t row = 0; row < rows; row++, weights += columns) {
		float sums[LANES] = { 0 }, sum = 0;

		for (size_t i = 0; i < columns; i += LANES) {
			for (size_t lane = 0; lane < LANES; lane++)
				sums[lane] += widen(weights[i + lane]) * inputs[i + lane];
		}
		for (size_t lane = 0; lane < LANES; lane++)
			sum += sums[lane];
		transformer_floats(net, out)[row] = sum;
	}
}

static void rotate(const struct transformer *net, size_t tensor, uint32_t position)
{
	const float *turns =
		transformer_floats(net, net->turns + row_offset(position, DECODE_HEAD_WIDTH));
	float *pairs = transformer_floats(net, tensor);

	for (uint32_t i = 0; i < net->shape.width; i += 2) {
		const float *turn = &turns[i % DECODE_HEAD_WIDTH];
		float x = pairs[i], y = pairs[i + 1];

		pairs[i] = x * turn[0] - y * turn[1];
		pairs[i + 1] = x * turn[1] + y * turn[0];
	}
}

static void attend(const struct transformer *net, const struct layer *layer, size_t first_column,
		   uint32_t positions)
{
	const float *query = transformer_floats(net, net->query) + first_column;
	const float *key = transformer_floats(net, layer->keys) + first_column;
	const float *value = transformer_floats(net, layer->values) + first_column;
	double sums[DECODE_HEAD_WIDTH] = { 0 }, total = 0;

	for (uint32_t position = 0; position < positions; position++) {
		double share = exp(dot(query, key, DECODE_HEAD_WIDTH) / sqrt(DECODE_HEAD_WIDTH));

		for (size_t i = 0; i < DECODE_HEAD_WIDTH; i++)
			sums[i] += share * value[i];
		total += share;
		key += net->shape.width;
		value += net->shape.width;
	}
	for (size_t i = 0; i < DECODE_HEAD_WIDTH; i++)
		transformer_floats(net, net->mixed)[first_column + i] = sums[i] / total;
}

static void add_residual(const struct transformer *net)
{
	for (uint32_t i = 0; i < net->shape.width; i++)
		transformer_floats(net, net->state)[i] += transformer_floats(net, net->delta)[i];
}

static void run_layer(const struct transformer *net, const struct layer *layer, uint32_t position)
{
	uint32_t width = net->shape.width, hidden_width = net->shape.hidden_width;
	float *gate = transformer_floats(net, net->gate), *up = transformer_floats(net, net->up);
	size_t key = layer->keys + row_offset(position, width);
	size_t value = layer->values + row_offset(position, width);

	rms_norm(net, layer->attention_gains);
	project(net, net->query, layer->query, net->normed, width, width);
	project(net, key, layer->key, net->normed, width, width);
	project(net, value, layer->value, net->normed, width, width);
	rotate(net, net->query, position);
	rotate(net, key, position);
	for (uint32_t column = 0; column < width; column += DECODE_HEAD_WIDTH)
		attend(net, layer, column, position + 1);
	project(net, net->delta, layer->output, net->mixed, width, width);
	add_residual(net);

	rms_norm(net, layer->mlp_gains);
	project(net, net->gate, layer->gate, net->normed, hidden_width, width);
	project(net, net->up, layer->up, net->normed, hidden_width, width);
	for (uint32_t i = 0; i < hidden_width; i++)
		gate[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
	project(net, net->delta, layer->down, net->gate, width, hidden_width);
	add_residual(net);
}

uint32_t transformer_step(struct transformer *net, uint32_t token, uint32_t position)
{
	const uint16_t *embedding = (const uint16_t *)(net->image + net->embedding);
	const float *logits = transformer_floats(net, net->logits);
	uint32_t width = net->shape.width, best = 0;

	for (uint32_t i = 0; i < width; i++)
		transformer_floats(net, net->state)[i] = widen(embedding[token * width + i]);
	for (uint32_t i = 0; i < net->shape.layers; i++)
		run_layer(net, &net->layers[i], position);
	rms_norm(net, net->final_gains);
	project(net, net->logits, net->embedding, net->normed, net->shape.vocabulary, width);
	for (uint32_t i = 0; i < net->shape.vocabulary; i++)
		best = logits[i] > logits[best] ? i : best;
	return best;
}
