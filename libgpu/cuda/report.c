// SPDX-License-Identifier: MIT
#include <gpu.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/report.h"

#define REASON_BYTES 1024

/* A library that links only libcuda finds it in that one's dependencies. */
#pragma weak gpu_check_report_call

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

static bool checker_takes(const char *reason)
{
	return gpu_check_report_call && gpu_check_report_call(reason);
}

bool report_to_checker(const char *format, ...)
{
	char reason[REASON_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	return checker_takes(reason);
}

void report_refusal(const char *format, ...)
{
	char reason[REASON_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (!checker_takes(reason))
		report_detail("%s", reason);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

void report_once(const char *format, ...)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static void *reported;
	bool is_new, is_kept;
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return;
	pthread_mutex_lock(&lock);
	is_new = !tfind(text, &reported, compare_texts);
	is_kept = is_new && tsearch(text, &reported, compare_texts);
	pthread_mutex_unlock(&lock);
	if (is_new)
		report("%s", text);
	if (!is_kept)
		free(text);
}

void report_unsupported(const char *what)
{
	if (!report_to_checker("%s is not supported", what))
		report_once("%s is not supported", what);
}
