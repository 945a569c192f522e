// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/report.h"

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list args)
{
	flockfile(stderr);
	fputs("libgpu: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	funlockfile(stderr);
}

void report(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void report_detail(const char *format, ...)
{
	const char *setting = secure_getenv("LIBGPU_CUDA_LOG");
	va_list args;

	if (!setting || strcmp(setting, "1") != 0)
		return;
	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

void report_once(const char *format, ...)
{
	static void *reported; /* under standard error's lock, which fork() resets */
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return;
	flockfile(stderr);
	if (!tfind(text, &reported, compare_texts)) {
		report("%s", text);
		if (tsearch(text, &reported, compare_texts))
			text = NULL;
	}
	funlockfile(stderr);
	free(text);
}

void report_unsupported(const char *what)
{
	report_once("%s is not supported", what);
}
