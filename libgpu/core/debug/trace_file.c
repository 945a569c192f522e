// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/debug/trace_file.h"
#include "util/clock.h"
#include "util/json.h"

/* Above every thread's number. */
#define FIRST_TRACK 100000000u

/* It holds an event, so that every other can begin with a comma. */
static const char header[] =
	"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
	"{\"ph\":\"M\",\"name\":\"libgpu_trace\",\"pid\":0,\"tid\":0,\"args\":{\"version\":1}}";

struct logfile trace_file = {
	.variable = "LIBGPU_TRACE",
	.header = header,
	.header_bytes = sizeof(header) - 1,
	.trailer = "\n]}\n",
	.lock = PTHREAD_MUTEX_INITIALIZER,
};

uint32_t trace_file_add_track(uint32_t device, uint32_t stream)
{
	static atomic_uint tracks;
	uint32_t track = FIRST_TRACK + atomic_fetch_add(&tracks, 1);
	char text[192];
	int length = snprintf(
		text, sizeof(text),
		",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%u,\"args\":{\"name\":\"device %u, stream %u\"}}",
		getpid(), track, device, stream);

	logfile_append(&trace_file, text, length, "", 0);
	return track;
}

/* Not by %f, which follows the program's locale. */
static void write_time(FILE *out, const char *key, uint64_t time_ns)
{
	fprintf(out, ",\"%s\":%llu.%03llu", key, time_ns / NSEC_PER_USEC, time_ns % NSEC_PER_USEC);
}

void trace_file_add(const struct trace_event *event)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);
	bool is_whole;

	if (!out)
		return;
	fprintf(out, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":", event->category);
	json_write_string(out, event->name);
	fprintf(out, ",\"pid\":%d,\"tid\":%u", getpid(), event->track);
	write_time(out, "ts", event->begin_ns);
	write_time(out, "dur", event->end_ns - event->begin_ns);
	fprintf(out, ",\"args\":{\"device\":%u%s", event->device, event->args);
	if (event->outcome) {
		fputs(",\"outcome\":", out);
		json_write_string(out, event->outcome);
	}
	fputs("}}", out);
	is_whole = !ferror(out);
	if (!fclose(out) && is_whole && text)
		logfile_append(&trace_file, text, length, "", 0);
	free(text);
}
