// SPDX-License-Identifier: MIT
#include "softfloat.h"

#define WIDE_BITS 128
/* Addends are lined up here, which leaves room for a carry, and 20 bits below a product. */
#define ADDEND_BITS 126
#define PAYLOAD_BITS 52
#define QUIET_BIT (1ull << (PAYLOAD_BITS - 1))

/* Measured: 0xfff8000000000000. */
static const struct fp invalid = { .class = FP_IS_NAN, .negative = true };

static int bit_length(__uint128_t value)
{
	if (value >> 64)
		return WIDE_BITS - __builtin_clzll(value >> 64);
	return value ? 64 - __builtin_clzll(value) : 0;
}

static bool is_zero(struct fp x)
{
	return x.class == FP_IS_FINITE && !x.significand;
}

/* The weight of a subnormal number's last bit. */
static int least_exponent(enum fp_format format)
{
	return 2 - (1 << (fp_exponent_bits(format) - 1)) - fp_fraction_bits(format);
}

struct fp sass_fp_unpack(enum fp_format format, uint64_t bits)
{
	uint64_t magnitude = fp_magnitude(format, bits), hidden_bit = fp_least_normal(format);
	int biased = (int)(magnitude >> fp_fraction_bits(format));
	struct fp x = {
		.significand = bits & (hidden_bit - 1),
		.exponent = least_exponent(format),
		.negative = bits & fp_sign(format),
	};

	if (magnitude >= fp_infinity(format)) {
		x.class = x.significand ? FP_IS_NAN : FP_IS_INFINITE;
		x.significand <<= PAYLOAD_BITS - fp_fraction_bits(format);
	} else if (biased) {
		x.significand |= hidden_bit;
		x.exponent += biased - 1;
	}
	return x;
}

/* Any bit shifted out sets the last bit (the sticky bit). */
static __uint128_t shift_right_sticky(__uint128_t value, int count)
{
	if (count >= WIDE_BITS)
		return value != 0;
	return value >> count | (value >> count << count != value);
}

static bool rounds_away(enum fp_rounding rounding, bool negative)
{
	return rounding == (negative ? FP_DOWN : FP_UP);
}

/* The significand of @x as a multiple of 2^@exponent. */
static __uint128_t round_to(struct fp x, int exponent, enum fp_rounding rounding)
{
	int dropped = exponent - x.exponent;
	__uint128_t quarters, whole;
	unsigned int rest;

	if (dropped <= 0)
		return x.significand << -dropped;
	quarters =
		dropped == 1 ? x.significand << 1 : shift_right_sticky(x.significand, dropped - 2);
	whole = quarters / 4;
	rest = quarters % 4;
	if (rounding == FP_NEAREST_EVEN)
		return whole + (rest > 2 || (rest == 2 && whole % 2));
	return whole + (rest && rounds_away(rounding, x.negative));
}

/* The weight of the last bit of @x in @format, if that had no least exponent. */
static int last_bit_exponent(enum fp_format format, struct fp x)
{
	return x.exponent + bit_length(x.significand) - 1 - fp_fraction_bits(format);
}

uint64_t sass_fp_pack_payload(enum fp_format format, struct fp x)
{
	return (x.negative ? fp_sign(format) : 0) | fp_infinity(format) |
	       (QUIET_BIT | x.significand) >> (PAYLOAD_BITS - fp_fraction_bits(format));
}

uint64_t sass_fp_pack(enum fp_format format, struct fp x, enum fp_rounding rounding)
{
	uint64_t sign = x.negative ? fp_sign(format) : 0, infinity = fp_infinity(format);
	int least = least_exponent(format), fraction_bits = fp_fraction_bits(format), exponent;
	__uint128_t magnitude;

	if (x.class == FP_IS_NAN)
		return format == FP_64 ? sass_fp_pack_payload(format, x) : fp_nan(format);
	if (x.class == FP_IS_INFINITE)
		return sign | infinity;
	if (!x.significand)
		return sign;

	exponent = last_bit_exponent(format, x);
	if (exponent < least)
		exponent = least;
	/* The hidden bit, and a carry out of the rounding, add themselves to the exponent. */
	magnitude = ((__uint128_t)(exponent - least) << fraction_bits) +
		    round_to(x, exponent, rounding);
	if (magnitude < infinity)
		return sign | magnitude;
	if (rounding == FP_NEAREST_EVEN || rounds_away(rounding, x.negative))
		return sign | infinity;
	return sign | (infinity - 1);
}

/* Measured: a result is flushed if it is below the normal numbers when rounded to full precision. */
uint64_t sass_fp_pack_flushed(enum fp_format format, struct fp x, enum fp_rounding rounding)
{
	if (x.class == FP_IS_FINITE && x.significand) {
		int exponent = last_bit_exponent(format, x);

		x.significand = round_to(x, exponent, rounding);
		x.exponent = exponent;
		if (last_bit_exponent(format, x) < least_exponent(format))
			x.significand = 0;
	}
	return sass_fp_pack(format, x, rounding);
}

/* Measured, here and in a sum: of two NaNs, the second one's payload survives. */
struct fp sass_fp_multiply(struct fp x, struct fp y)
{
	struct fp product = { .negative = x.negative != y.negative };

	if (x.class == FP_IS_NAN || y.class == FP_IS_NAN)
		return y.class == FP_IS_NAN ? y : x;
	if (x.class == FP_IS_INFINITE || y.class == FP_IS_INFINITE) {
		product.class = FP_IS_INFINITE;
		return is_zero(x) || is_zero(y) ? invalid : product;
	}
	product.significand = x.significand * y.significand;
	product.exponent = x.exponent + y.exponent;
	return product;
}

static struct fp line_up(struct fp x)
{
	int shift = ADDEND_BITS - bit_length(x.significand);

	x.significand <<= shift;
	x.exponent -= shift;
	return x;
}

static struct fp add_nonzero(struct fp x, struct fp y, enum fp_rounding rounding)
{
	bool x_larger =
		x.exponent != y.exponent ? x.exponent > y.exponent : x.significand > y.significand;
	struct fp sum = x_larger ? x : y, small = x_larger ? y : x;
	__uint128_t addend = shift_right_sticky(small.significand, sum.exponent - small.exponent);

	if (x.negative == y.negative)
		sum.significand += addend;
	else
		sum.significand -= addend;
	if (!sum.significand)
		sum.negative = rounding == FP_DOWN;
	return sum;
}

struct fp sass_fp_add(struct fp x, struct fp y, enum fp_rounding rounding)
{
	if (x.class == FP_IS_NAN || y.class == FP_IS_NAN)
		return y.class == FP_IS_NAN ? y : x;
	if (x.class == FP_IS_INFINITE)
		return y.class == FP_IS_INFINITE && x.negative != y.negative ? invalid : x;
	if (is_zero(x) && is_zero(y) && x.negative != y.negative)
		y.negative = rounding == FP_DOWN;
	if (y.class == FP_IS_INFINITE || is_zero(x))
		return y;
	return is_zero(y) ? x : add_nonzero(line_up(x), line_up(y), rounding);
}

struct fp sass_fp_to_integer(struct fp x, enum fp_rounding rounding)
{
	if (x.class == FP_IS_FINITE && x.exponent < 0) {
		x.significand = round_to(x, 0, rounding);
		x.exponent = 0;
	}
	return x;
}
