// SPDX-License-Identifier: MIT
/*
 * The operators of a Llama-style transformer, for one token. Matrices are bfloat16, and all else is
 * float. After a change, run "make cubins" and commit the fatbin too.
 */
#include <stdint.h>

#include "workloads.h"

#define KERNEL extern "C" __global__ void
#define ALL_LANES 0xffffffffu
#define HEAD_FOURS (DECODE_HEAD_WIDTH / 4)

static __device__ uint32_t global_thread(void)
{
	return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ float dot(float4 a, float4 b)
{
	return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

static __device__ float4 widen(uint32_t first_pair, uint32_t second_pair)
{
	return { __uint_as_float(first_pair << 16), __uint_as_float(first_pair & 0xffff0000u),
		 __uint_as_float(second_pair << 16), __uint_as_float(second_pair & 0xffff0000u) };
}

template <bool is_max> static __device__ float reduce_warp(float value)
{
	for (int distance = 16; distance; distance /= 2) {
		float other = __shfl_xor_sync(ALL_LANES, value, distance);

		value = is_max ? fmaxf(value, other) : value + other;
	}
	return value;
}

/* The sum or maximum over a block. A kernel may use each once. */
template <bool is_max> static __device__ float reduce_block(float value)
{
	__shared__ float of_warp[32];
	uint32_t lane = threadIdx.x % 32;

	value = reduce_warp<is_max>(value);
	if (!lane)
		of_warp[threadIdx.x / 32] = value;
	__syncthreads();
	return reduce_warp<is_max>(lane < blockDim.x / 32 ? of_warp[lane] : is_max ? -INFINITY : 0);
}

KERNEL embed(float *out, const uint16_t *table, uint32_t token, uint32_t width)
{
	uint32_t i = global_thread();

	if (i < width)
		out[i] = __uint_as_float((uint32_t)table[token * width + i] << 16);
}

/* One block, with a thread for every four values. */
KERNEL rms_norm(float4 *out, const float4 *in, const float4 *gains, uint32_t width)
{
	bool is_inside = threadIdx.x < width / 4;
	float4 value = is_inside ? in[threadIdx.x] : float4{};
	float4 gain = is_inside ? gains[threadIdx.x] : float4{};
	float scale = rsqrtf(__fdividef(reduce_block<false>(dot(value, value)), width) +
			     DECODE_NORM_EPSILON);

	if (is_inside)
		out[threadIdx.x] = { value.x * scale * gain.x, value.y * scale * gain.y,
				     value.z * scale * gain.z, value.w * scale * gain.w };
}

/* out = matrix * in, with a warp for each row. Several loads are in flight before any is used. */
KERNEL __launch_bounds__(DECODE_THREADS, 4)
	project(float *out, const uint4 *matrix, const float4 *in, uint32_t columns)
{
	const int in_flight = 6;
	uint32_t row = global_thread() / 32, eights = columns / 8;
	float sum = 0;

	for (uint32_t first = threadIdx.x % 32; first < eights; first += 32 * in_flight) {
		uint4 weights[in_flight] = {};
		float4 low[in_flight] = {}, high[in_flight] = {};

#pragma unroll
		for (int n = 0; n < in_flight; n++) {
			uint32_t i = first + 32 * n;

			if (i < eights) {
				weights[n] = matrix[row * eights + i];
				low[n] = in[2 * i];
				high[n] = in[2 * i + 1];
			}
		}
#pragma unroll
		for (int n = 0; n < in_flight; n++)
			sum += dot(widen(weights[n].x, weights[n].y), low[n]) +
			       dot(widen(weights[n].z, weights[n].w), high[n]);
	}
	sum = reduce_warp<false>(sum);
	if (threadIdx.x % 32 == 0)
		out[row] = sum;
}

/* Rotary position embedding. A turn is a cosine and a sine. */
KERNEL rotate(float2 *query, float2 *key, const float2 *turns, uint32_t width)
{
	uint32_t i = global_thread();

	if (i < width / 2) {
		float2 turn = turns[i % (DECODE_HEAD_WIDTH / 2)], q = query[i], k = key[i];

		query[i] = { q.x * turn.x - q.y * turn.y, q.x * turn.y + q.y * turn.x };
		key[i] = { k.x * turn.x - k.y * turn.y, k.x * turn.y + k.y * turn.x };
	}
}

/* A block of DECODE_MAX_POSITIONS threads for each head. */
KERNEL attend(float *out, const float4 *query, const float4 *keys, const float4 *values,
	      uint32_t width, uint32_t positions)
{
	const int groups = DECODE_MAX_POSITIONS / HEAD_FOURS;
	__shared__ float shares[DECODE_MAX_POSITIONS];
	__shared__ float4 partial[groups][HEAD_FOURS];
	uint32_t head = blockIdx.x * HEAD_FOURS, pitch = width / 4;
	uint32_t group = threadIdx.x / HEAD_FOURS, four = threadIdx.x % HEAD_FOURS;
	float4 value[HEAD_FOURS] = {}, sum = {};
	float score = -INFINITY, total;

#pragma unroll
	for (int n = 0; n < HEAD_FOURS; n++) {
		if (group + n * groups < positions)
			value[n] = values[(group + n * groups) * pitch + head + four];
	}
	if (threadIdx.x < positions) {
		score = 0;
#pragma unroll
		for (int i = 0; i < HEAD_FOURS; i++)
			score += dot(query[head + i], keys[threadIdx.x * pitch + head + i]);
		score *= rsqrtf(DECODE_HEAD_WIDTH);
	}
	shares[threadIdx.x] = __expf(score - reduce_block<true>(score));
	total = reduce_block<false>(shares[threadIdx.x]);

#pragma unroll
	for (int n = 0; n < HEAD_FOURS; n++) {
		float share = shares[group + n * groups];

		sum = { sum.x + share * value[n].x, sum.y + share * value[n].y,
			sum.z + share * value[n].z, sum.w + share * value[n].w };
	}
	partial[group][four] = sum;
	__syncthreads();
	if (threadIdx.x < DECODE_HEAD_WIDTH) {
		float mixed = 0;

		for (int n = 0; n < groups; n++)
			mixed += reinterpret_cast<float *>(partial[n])[threadIdx.x];
		out[4 * head + threadIdx.x] = __fdividef(mixed, total);
	}
}

KERNEL add_residual(float *state, const float *delta, uint32_t width)
{
	uint32_t i = global_thread();

	if (i < width)
		state[i] += delta[i];
}

KERNEL swiglu(float *gate, const float *up, uint32_t width)
{
	uint32_t i = global_thread();

	if (i < width)
		gate[i] = __fdividef(gate[i], 1 + __expf(-gate[i])) * up[i];
}

/* One block. Of equal logits, any may win. */
KERNEL argmax(uint32_t *token, const float4 *logits, uint32_t count)
{
	float best = -INFINITY;
	uint32_t best_index = 0;

#pragma unroll 8
	for (uint32_t i = threadIdx.x; i < count / 4; i += blockDim.x) {
		float4 four = logits[i];
		const float each[] = { four.x, four.y, four.z, four.w };

#pragma unroll
		for (int n = 0; n < 4; n++) {
			best_index = each[n] > best ? 4 * i + n : best_index;
			best = fmaxf(best, each[n]);
		}
	}
	if (best == reduce_block<true>(best))
		*token = best_index;
}
