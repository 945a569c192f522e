// SPDX-License-Identifier: MIT
/*
 * The C library formats one number at a time, by a format that is made here from checked parts.
 * What is no valid conversion stays in the text as it stands.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/services/print_format.h"
#include "util/macros.h"

struct formatter {
	const uint8_t *next, *end;
	char *text;
	size_t length;
	unsigned int argument_count;
};

/* The parts of a conversion, in their order. */
enum part {
	PART_FLAGS,
	PART_WIDTH,
	PART_POINT,
	PART_PRECISION,
	PART_SIZE
};

struct conversion {
	enum part part;
	bool is_invalid;
	bool after_star;
	char flags[sizeof(" #'+-0")];
	int width;
	int precision; /* negative if there is none */
	bool is_long;
	unsigned int halvings;
	char type;
};

static size_t room(const struct formatter *formatter)
{
	return PRINT_TEXT_MAX_BYTES - formatter->length;
}

static void put_bytes(struct formatter *formatter, const void *bytes, size_t count)
{
	count = min_u64(count, room(formatter));
	memcpy(formatter->text + formatter->length, bytes, count);
	formatter->length += count;
}

static void put_spaces(struct formatter *formatter, size_t count)
{
	count = min_u64(count, room(formatter));
	memset(formatter->text + formatter->length, ' ', count);
	formatter->length += count;
}

/* Copies a character of the format to the text. Zero at the end. */
static char copy_character(struct formatter *formatter)
{
	if (formatter->next == formatter->end || !*formatter->next)
		return 0;
	put_bytes(formatter, formatter->next, 1);
	return (char)*formatter->next++;
}

/* False if the record has no such argument. A string's value is its length. */
static bool take_argument(struct formatter *formatter, enum print_argument argument,
			  uint64_t *value_out)
{
	size_t left = formatter->end - formatter->next;
	size_t size_bytes = argument == PRINT_INT ? sizeof(uint32_t) : sizeof(uint64_t);

	*value_out = 0;
	if (argument == PRINT_NONE || formatter->argument_count == PRINT_MAX_ARGUMENTS)
		return false;
	formatter->argument_count++;
	if (argument == PRINT_STRING) {
		*value_out = strnlen((const char *)formatter->next, left);
		formatter->next += min_u64(*value_out + 1, left);
		return true;
	}
	memcpy(value_out, formatter->next, min_u64(size_bytes, left));
	formatter->next += min_u64(size_bytes, left);
	return size_bytes <= left;
}

static void add_flag(struct conversion *conversion, char flag)
{
	if (!strchr(conversion->flags, flag))
		conversion->flags[strlen(conversion->flags)] = flag;
}

static void enter_part(struct conversion *conversion, enum part part, bool may_repeat)
{
	conversion->is_invalid |=
		conversion->part > part || (conversion->part == part && !may_repeat);
	conversion->part = part;
}

/* Returns the number that a digit or a star goes into. */
static int *enter_number(struct conversion *conversion, bool is_star)
{
	bool is_precision = conversion->part >= PART_POINT;

	enter_part(conversion, is_precision ? PART_PRECISION : PART_WIDTH,
		   !is_star && !conversion->after_star);
	conversion->after_star = is_star;
	return is_precision ? &conversion->precision : &conversion->width;
}

static void read_star(struct formatter *formatter, struct conversion *conversion)
{
	int *number = enter_number(conversion, true);
	uint64_t argument;
	int32_t value;

	conversion->is_invalid |= !take_argument(formatter, PRINT_INT, &argument);
	value = (int32_t)argument;
	*number = (int)min_u64(llabs(value), PRINT_MAX_WIDTH);
	if (value < 0 && number == &conversion->width)
		add_flag(conversion, '-');
	else if (value < 0)
		*number = -1;
}

static void read_modifier(struct formatter *formatter, struct conversion *conversion, char c)
{
	if (print_is_flag(c) && conversion->part == PART_FLAGS) {
		add_flag(conversion, c);
	} else if (print_is_digit(c)) {
		int *number = enter_number(conversion, false);

		*number = (int)min_u64((uint64_t)*number * 10 + (c - '0'), PRINT_MAX_WIDTH);
	} else if (c == '*') {
		read_star(formatter, conversion);
	} else if (c == '.') {
		enter_part(conversion, PART_POINT, false);
		conversion->precision = 0;
	} else {
		enter_part(conversion, print_is_flag(c) ? PART_FLAGS : PART_SIZE, true);
		conversion->is_long |= print_makes_long(c);
		conversion->halvings += c == 'h';
	}
}

static void put_padded(struct formatter *formatter, const struct conversion *conversion,
		       const void *bytes, size_t count)
{
	size_t padding = max_u64(conversion->width, count) - count;
	bool is_left = strchr(conversion->flags, '-');

	put_spaces(formatter, is_left ? 0 : padding);
	put_bytes(formatter, bytes, count);
	put_spaces(formatter, is_left ? padding : 0);
}

static long long integer_of(const struct conversion *conversion, uint64_t value)
{
	unsigned int bits = conversion->is_long ? 64 : 32 >> min_u64(conversion->halvings, 2);

	value <<= 64 - bits;
	if (conversion->type == 'd' || conversion->type == 'i')
		return (int64_t)value >> (64 - bits);
	return (long long)(value >> (64 - bits));
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void put_number(struct formatter *formatter, const struct conversion *conversion,
		       uint64_t value)
{
	bool is_real = print_is_real(conversion->type);
	char format[sizeof(conversion->flags) + sizeof("%*.*lld")];
	char *field = formatter->text + formatter->length;
	double real;
	int length;

	snprintf(format, sizeof(format), "%%%s*.*%s%c", conversion->flags, is_real ? "" : "ll",
		 conversion->type);
	memcpy(&real, &value, sizeof(real));
	if (is_real)
		length = snprintf(field, room(formatter) + 1, format, conversion->width,
				  conversion->precision, real);
	else
		length = snprintf(field, room(formatter) + 1, format, conversion->width,
				  conversion->precision, integer_of(conversion, value));
	if (length > 0)
		formatter->length += min_u64(length, room(formatter));
}

#pragma GCC diagnostic pop

static void put_argument(struct formatter *formatter, const struct conversion *conversion,
			 uint64_t value, const uint8_t *string)
{
	char field[sizeof("0x0123456789abcdef")] = { (char)value };

	/* The device has applied a string's precision. */
	if (conversion->type == 's')
		put_padded(formatter, conversion, string, value);
	else if (conversion->type == 'c')
		put_padded(formatter, conversion, field, 1);
	else if (conversion->type == 'p')
		put_padded(formatter, conversion, field,
			   snprintf(field, sizeof(field), "%p", va_to_pointer(value)));
	else
		put_number(formatter, conversion, value);
}

/* Its '%' is in the text already. */
static void convert(struct formatter *formatter)
{
	struct conversion conversion = { .precision = -1 };
	size_t start = formatter->length - 1;
	const uint8_t *string;
	uint64_t value;
	char c;

	while (print_is_modifier(c = copy_character(formatter)))
		read_modifier(formatter, &conversion, c);
	conversion.type = c;
	string = formatter->next;
	if (c == '%') {
		formatter->length = start + 1;
	} else if (take_argument(formatter, print_argument_of(c, conversion.is_long), &value) &&
		   !conversion.is_invalid && c != 'n') {
		formatter->length = start;
		put_argument(formatter, &conversion, value, string);
	}
}

size_t print_format(char text[PRINT_TEXT_MAX_BYTES + 1], const void *record, size_t size_bytes)
{
	struct formatter formatter = { record, (const uint8_t *)record + size_bytes, text };
	char c;

	while ((c = copy_character(&formatter))) {
		if (c == '%')
			convert(&formatter);
	}
	text[formatter.length] = '\0';
	return formatter.length;
}
