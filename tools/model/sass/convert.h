/* SPDX-License-Identifier: MIT */
/* What the instructions that round a number, or change its type, share. */
#ifndef MODEL_SASS_CONVERT_H
#define MODEL_SASS_CONVERT_H

#include "machine.h"
#include "softfloat.h"

#define F_HIGH_HALF FIELD(60, 1)

/* These two are for source B, if the row gives it FLOAT, and has F_HIGH_HALF if it can be a half. */
static inline bool is_low_half(const struct step *s, enum fp_format format)
{
	if (format == FP_32 || format == FP_64)
		return false;
	return s->insn->operands[OPERAND_B].file == FILE_IMMEDIATE || !get(s->insn, F_HIGH_HALF);
}

static inline uint64_t read_float(const struct step *s, enum fp_format format, uint32_t lane)
{
	const struct operand *operand = &s->insn->operands[OPERAND_B];
	uint64_t bits = read_sized(s, OPERAND_B, lane);

	if (format == FP_32 || format == FP_64)
		return bits;
	if (!is_low_half(s, format))
		return bits >> 16;
	/* So far, the modifiers have reached only the word's highest bit. */
	bits = operand->absolute ? fp_magnitude(format, bits) : (uint16_t)bits;
	return operand->negated ? bits ^ fp_sign(format) : bits;
}

/* Measured: |x| and -x leave a NaN as it is, which shows where double precision keeps its sign. */
static inline struct fp unpack_source(struct step *s, enum operand_name name, uint32_t lane,
				      enum fp_format format, uint64_t bits)
{
	struct fp x;

	if (format == FP_32 && get(s->insn, F_FLUSH))
		bits = f32_flush(bits);
	x = sass_fp_unpack(format, bits);
	if (x.class != FP_IS_NAN)
		return x;
	if (is_low_half(s, format))
		x.negative = s->b[lane] & fp_sign(format);
	else
		x.negative = sass_unmodified_sign(s, name, lane);
	return x;
}

static inline uint64_t clamp_integer(__int128_t value, unsigned int bits, bool is_signed)
{
	__int128_t most = ((__int128_t)1 << (bits - is_signed)) - 1,
		   least = is_signed ? -most - 1 : 0;

	return value < least ? least : value > most ? most : value;
}

/* For anything but a NaN. A value beyond 64 bits becomes 2^64. */
static inline __int128_t fp_round(struct fp x, enum fp_rounding rounding)
{
	__int128_t magnitude = (__int128_t)1 << 64;

	x = sass_fp_to_integer(x, rounding);
	if (x.class == FP_IS_FINITE && x.exponent < 64)
		magnitude = (__int128_t)(x.significand << x.exponent);
	return x.negative ? -magnitude : magnitude;
}

#endif /* MODEL_SASS_CONVERT_H */
