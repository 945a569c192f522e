/* SPDX-License-Identifier: MIT */
/* The formats that services.cu prints, shared with its tests. */
#ifndef TESTS_KERNELS_FORMATS_H
#define TESTS_KERNELS_FORMATS_H

#include "kernels.h"

#define EIGHT_FORMATS "%d %s %lld %g %c %u %s %x "
#define EIGHT_VALUES(n) n, "a", (n) * -5000000000ll, (n) / 8.0, 'b', (n) + 1u, "", (n)*99u

/* The device's printf() must give the same text as the host's. */
/* clang-format off */
#define FORMAT_CASES(CASE)									\
	CASE("plain, 100%% \xc3\xa9\n")								\
	CASE("%d %i %u %o %x %X\n", -2147483647 - 1, 42, 4294967295u, 8u, 0xbeefu, 0xbeefu)	\
	CASE("[%6d] [%-6d] [%06d] [%+d] [% d] [%.4d] [%.0d]\n", -1, 2, -3, 4, 5, -6, 0)		\
	CASE("%#o %#x %#010X %-+8.3d|\n", 8u, 255u, 255u, 7)					\
	CASE("%hhd %hhu %hd %hu %hx\n", 0x1ff, 0x1ff, 0x18000, 0x18000, -1)			\
	CASE("%d %ld %d %llu %llx\n", 1, -5000000000l, 2, ~0ull, 1ull << 63)			\
	CASE("%zu %zd %td %jd\n", (size_t)1 << 40, -2l, -3l, (intmax_t)-4)			\
	CASE("%f %.2f %10.3f %-8.0f| %#.0f %lf %F\n", 1.5f, 2.675, -3.14159, 0.5, 2.0, 1e20, -0.0) \
	CASE("%e %.1E %g %G %#g %+012.2e\n", 1234.5, 1e-300, 1e-5, 1e100, 1.0, 5e-324)		\
	CASE("%a %A %.2a\n", 1.0, -0.1, 3.14159)						\
	CASE("%f %5F %g\n", __builtin_inf(), -__builtin_inf(), __builtin_nan(""))		\
	CASE("[%*d] [%*d] [%.*f] [%*.*f] [%.*d]\n", 5, 1, -5, 2, 2, 0.125, 8, 1, 2.5, -1, 0)	\
	CASE("[%s] [%8s] [%-8s] [%.2s] [%*.*s] [%.0s]\n", "%d%n", "ab", "cd", "efgh", 4, 1, "ij", "k") \
	CASE("%c%3c%-3c%c|\n", 'a', 'b', 'c', 0)						\
	CASE("%p %20p %-8p|\n", (void *)0x123456789abcul, (void *)16, (void *)0)		\
	CASE(EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS "\n",			\
	     EIGHT_VALUES(1), EIGHT_VALUES(2), EIGHT_VALUES(3), EIGHT_VALUES(4))
/* clang-format on */

#define LINE_FORMAT "thread %u, line %u%.*s\n"
#define LINE_DOTS "......................."
#define LINE_VALUES(thread, line) thread, line, (int)(((thread) + (line)) % 24), LINE_DOTS

#endif
