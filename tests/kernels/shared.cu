/* SPDX-License-Identifier: MIT */
/* Each block reverses its own slice of bytes, and so uses every byte of its shared memory. */
#include "device.h"

SHARED_FUNCTION void store_slice(uint8_t *shared, const uint8_t *src, uint32_t size_bytes)
{
	ROLLED
	for (uint32_t i = threadIdx.x; i < size_bytes; i += blockDim.x)
		shared[i] = src[i];
}

SHARED_FUNCTION void load_reversed(uint8_t *dst, const uint8_t *shared, uint32_t size_bytes)
{
	ROLLED
	for (uint32_t i = threadIdx.x; i < size_bytes; i += blockDim.x)
		dst[i] = shared[size_bytes - 1 - i];
}

SHARED_FUNCTION void reverse(uint8_t *dst, const uint8_t *src, uint8_t *shared, uint32_t size_bytes)
{
	store_slice(shared, src + blockIdx.x * size_bytes, size_bytes);
	__syncthreads();
	load_reversed(dst + blockIdx.x * size_bytes, shared, size_bytes);
}

extern __shared__ uint8_t dynamic_shared[];

/* @size_bytes is STATIC_SHARED_LIMIT_BYTES. */
KERNEL reverse_static(uint8_t *dst, const uint8_t *src, uint32_t size_bytes)
{
	__shared__ uint8_t shared[STATIC_SHARED_LIMIT_BYTES];

	reverse(dst, src, shared, size_bytes);
}

/* @size_bytes is the dynamic amount. */
KERNEL reverse_dynamic(uint8_t *dst, const uint8_t *src, uint32_t size_bytes)
{
	reverse(dst, src, dynamic_shared, size_bytes);
}

/* @size_bytes is MIXED_STATIC_SHARED_BYTES plus the dynamic amount. */
KERNEL reverse_mixed(uint8_t *dst, const uint8_t *src, uint32_t size_bytes)
{
	__shared__ uint8_t head[MIXED_STATIC_SHARED_BYTES];
	uint32_t tail_bytes = size_bytes - sizeof(head);

	src += blockIdx.x * size_bytes;
	dst += blockIdx.x * size_bytes;
	store_slice(head, src, sizeof(head));
	store_slice(dynamic_shared, src + sizeof(head), tail_bytes);
	__syncthreads();
	load_reversed(dst, dynamic_shared, tail_bytes);
	load_reversed(dst + tail_bytes, head, sizeof(head));
}
