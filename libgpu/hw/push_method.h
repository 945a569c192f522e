/* SPDX-License-Identifier: MIT */
/* Writes a method header and its values. For the encoders only. */
#ifndef LIBGPU_HW_PUSH_METHOD_H
#define LIBGPU_HW_PUSH_METHOD_H

#include "hw/methods.h"
#include "hw/push.h"
#include "util/macros.h"

static inline void push_words(struct push *push, uint32_t subchannel, uint32_t method,
			      const uint32_t *words, uint32_t count)
{
	*push->next++ = HEADER_INCREMENTING | count << HEADER_COUNT_SHIFT |
			subchannel << HEADER_SUBCHANNEL_SHIFT | method / 4;
	for (uint32_t i = 0; i < count; i++)
		*push->next++ = words[i];
}

/* Sends the values to consecutive methods. */
#define push_method(push, subchannel, method, ...)                              \
	do {                                                                    \
		const uint32_t words[] = { __VA_ARGS__ };                       \
                                                                                \
		push_words(push, subchannel, method, words, ARRAY_SIZE(words)); \
	} while (0)

static inline void push_address(struct push *push, uint32_t subchannel, uint32_t method,
				uint64_t va)
{
	push_method(push, subchannel, method, upper_32_bits(va), lower_32_bits(va));
}

#endif
