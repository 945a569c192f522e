// SPDX-License-Identifier: MIT
/* The device's half of printf(): it copies the format and its arguments, and the host formats. */
#include "services.h"

#define POLL_NS 100000

__device__ struct print_state state;

struct sizer {
	uint32_t bytes;
};

/* Gathers whole words, since each store crosses PCIe. */
struct writer {
	uint32_t next, end;
	uint64_t word;
};

SHARED_INLINE bool is_full(const struct sizer &sizer)
{
	return sizer.bytes > PRINT_RECORD_MAX_BYTES;
}

/* Another thread may have lengthened a string since it was measured. */
SHARED_INLINE bool is_full(const struct writer &writer)
{
	return writer.next == writer.end;
}

/* This avoids GLOBAL(), which makes nvcc 13.0 hang on this file. */
SHARED_INLINE void store(uint32_t position, uint64_t word)
{
	*(volatile uint64_t *)(state.ring_va + (position & state.ring_mask)) = word;
}

SHARED_INLINE void put(struct sizer &sizer, uint32_t byte)
{
	sizer.bytes++;
}

SHARED_INLINE void put(struct writer &writer, uint32_t byte)
{
	writer.word = writer.word >> 8 | (uint64_t)byte << 56;
	if (!is_full(writer) && ++writer.next % PRINT_WORD_BYTES == 0)
		store(writer.next - PRINT_WORD_BYTES, writer.word);
}

/* Arguments are aligned to their size, as the members of a structure are. */
template <typename Type> SHARED_INLINE Type next_argument(const char *&arguments)
{
	arguments += -(uintptr_t)arguments % sizeof(Type) + sizeof(Type);
	return ((const Type *)arguments)[-1];
}

template <typename Sink> SHARED_INLINE void put_number(Sink &sink, uint64_t value, uint32_t bytes)
{
#pragma unroll 1
	for (; bytes; bytes--, value >>= 8)
		put(sink, (uint8_t)value);
}

/* With a precision, a string needs no NUL. */
template <typename Sink>
SHARED_INLINE void put_string(Sink &sink, const uint8_t *string, uint32_t precision)
{
	if (!string) {
		put_number(sink, 0x296c6c756e28, precision < 6 ? 0 : 6); /* "(null)" */
	} else {
#pragma unroll 1
		for (; precision && *string && !is_full(sink); precision--)
			put(sink, *string++);
	}
	put(sink, 0);
}

/* Returns how many arguments the format used. */
template <typename Sink>
SHARED_INLINE int put_format(Sink &sink, const uint8_t *format, const char *arguments)
{
	bool in_conversion = false, is_long = false;
	int precision = -1, count = 0;
	uint32_t c;

	do {
		enum print_argument argument = PRINT_NONE;

		c = *format++;
		put(sink, c);
		if (!in_conversion) {
			in_conversion = c == '%';
			is_long = false;
			precision = -1;
		} else if (!print_is_modifier(c)) {
			argument = print_argument_of(c, is_long);
			in_conversion = false;
		} else if (c == '*') {
			argument = PRINT_INT;
		} else if (c == '.') {
			precision = 0;
		} else if (precision >= 0 && print_is_digit(c)) {
			precision = min(precision, PRINT_RECORD_MAX_BYTES) * 10 + c - '0';
		} else {
			is_long |= print_makes_long(c);
		}
		if (argument == PRINT_NONE || count == PRINT_MAX_ARGUMENTS)
			continue;

		/* A call with no arguments passes no list. */
		uint64_t value = !arguments	       ? 0 :
				 argument == PRINT_INT ? next_argument<uint32_t>(arguments) :
							 next_argument<uint64_t>(arguments);

		count++;
		if (precision >= 0 && c == '*')
			precision = value;
		if (argument == PRINT_STRING)
			put_string(sink, (const uint8_t *)value, precision);
		else
			put_number(sink, value, argument == PRINT_INT ? 4 : 8);
	} while (c && !is_full(sink));
	return count;
}

SHARED_INLINE uint64_t add(uint64_t *counter, uint64_t amount)
{
	return atomicAdd((unsigned long long *)counter, amount);
}

SHARED_INLINE uint64_t load(const uint64_t *counter)
{
	return *(const volatile uint64_t *)counter;
}

/*
 * Space is reserved before a position is taken, so that a dropped call leaves no hole. Waiting
 * threads only load, or their failed attempts would keep the counter beyond the limit.
 */
SHARED_INLINE bool reserve(uint64_t bytes)
{
	if (bytes > state.max_record_bytes || load(&state.reserved) + bytes > load(&state.limit))
		return false;
	if (add(&state.reserved, bytes) + bytes <= load(&state.limit))
		return true;
	add(&state.reserved, -bytes);
	return false;
}

/* The low half of the limit that a call last saw, and of the time at which it first saw that. */
struct progress {
	uint32_t limit, since_ns;
};

/* Returns whether to try again. */
SHARED_INLINE bool await_room(uint32_t bytes, struct progress &progress)
{
	uint64_t limit = load(&state.limit);
	uint32_t now_ns;

	if (bytes > state.max_record_bytes || limit == load(&state.stuck_limit))
		return false;
	asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now_ns));
	if (!progress.since_ns || progress.limit != (uint32_t)limit)
		progress = { (uint32_t)limit, now_ns };
	if (now_ns - progress.since_ns > PRINT_PATIENCE_NS)
		*(volatile uint64_t *)&state.stuck_limit = limit;
	__nanosleep(POLL_NS);
	return true;
}

/* The host clears the flag before it reads the counters. */
SHARED_INLINE void notify_host(void)
{
	__threadfence();
	*(volatile uint32_t *)state.pending_va = 1;
}

SHARED_INLINE void write_record(const uint8_t *format, const char *arguments, uint32_t bytes)
{
	uint64_t position = add(&state.head, bytes);
	struct writer writer = { (uint32_t)position + PRINT_WORD_BYTES,
				 (uint32_t)position + bytes };

	notify_host();
	put_format(writer, format, arguments);
	while (!is_full(writer))
		put(writer, 0);
	bytes = writer.end - (uint32_t)position;

	__threadfence_system();
	store(position, print_tag(position) + bytes / PRINT_WORD_BYTES);
	/* The thread's next record, or its fault, must not overtake this one. */
	__threadfence_system();
	add(&state.written, bytes);
}

SERVICE int service_vprintf(const uint8_t *format, const char *arguments)
{
	struct sizer sizer = { PRINT_WORD_BYTES };
	struct progress progress = {};

	if (!format)
		return -1;

	int count = put_format(sizer, format, arguments);
	uint32_t bytes = (sizer.bytes + PRINT_WORD_BYTES - 1) & ~(PRINT_WORD_BYTES - 1u);
	uint32_t lanes = __activemask();

	/* The vote keeps the write inside the loop: no lane may hold room while it awaits another. */
	do {
		if (!bytes)
			continue;
		if (reserve(bytes)) {
			write_record(format, arguments, bytes);
			bytes = 0;
		} else if (!await_room(bytes, progress)) {
			add(&state.dropped_calls, 1);
			notify_host();
			bytes = 0;
		}
	} while (__any_sync(lanes, bytes));
	return count;
}
