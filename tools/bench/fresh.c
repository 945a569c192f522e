// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/common/spawn.h"
#include "bench/fresh.h"
#include "bench/host.h"

#define EXIT_CANNOT_OPEN 77
/* SIGALRM ends a process that hangs. This is shorter than its parent's watchdog. */
#define LIFETIME_S 25

enum {
	ARG_SIDE = 2,
	ARG_INDEX,
	ARG_PCI_ADDRESS,
	ARG_CUDA_LIBRARY,
	ARG_JOB,
	ARG_ON_MODEL,
	ARG_COUNT
};

static const char *const job_names[] = {
	[FRESH_FIRST_KERNEL] = "first", [FRESH_LONG_KERNEL] = "long"
};

/* What goes through the pipe. */
struct message {
	uint64_t finished_ns;
	struct fresh_report report;
};

static uint64_t resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	const char *second_field;
	char line[256];

	if (!file || !fgets(line, sizeof(line), file))
		die("cannot read /proc/self/statm: %s", strerror(errno));
	fclose(file);
	second_field = line + strcspn(line, " ");
	return strtoull(second_field, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

int fresh_main(int argc, char **argv)
{
	struct target target = { 0 };
	struct side side = { .target = &target };
	struct message message = { 0 };

	if (argc != ARG_COUNT || cli_parse_u32("--device", argv[ARG_INDEX], &target.index))
		return cli_fail_usage(FRESH_OPTION " is for gpu-bench's own use");
	snprintf(target.pci_address, sizeof(target.pci_address), "%s", argv[ARG_PCI_ADDRESS]);
	target.cuda_library = argv[ARG_CUDA_LIBRARY];
	target.on_model = argv[ARG_ON_MODEL][0];
	side.ops = strcmp(argv[ARG_SIDE], cuda_ops.name) ? &libgpu_ops : &cuda_ops;
	cli_set_subject("%s", side.ops->name);
	alarm(LIFETIME_S);

	if (!side_open(&side))
		return EXIT_CANNOT_OPEN;
	side_start(&side, 1);
	stream_launch(&side.streams[0], 1);
	side.ops->wait(side.stream);
	message.finished_ns = now_ns();
	message.report.resident_bytes = resident_bytes();

	stream_check(&side.streams[0]);
	side.ops->identify(&target, &message.report.identity);
	if (!strcmp(argv[ARG_JOB], job_names[FRESH_LONG_KERNEL]))
		sharing_keep_busy(&side, &message.report);
	side_close(&side);
	return report_to_parent(&message, sizeof(message));
}

bool fresh_run(const struct side *side, enum fresh_job job, struct fresh_report *report)
{
	char index[16];
	const char *argv[ARG_COUNT + 1] = {
		program_invocation_name,
		FRESH_OPTION,
		[ARG_SIDE] = side->ops->name,
		[ARG_INDEX] = index,
		[ARG_PCI_ADDRESS] = side->target->pci_address,
		[ARG_CUDA_LIBRARY] = side->target->cuda_library,
		[ARG_JOB] = job_names[job],
		[ARG_ON_MODEL] = side->target->on_model ? "model" : "",
	};
	struct message message;
	uint64_t started_ns;
	int status;

	snprintf(index, sizeof(index), "%" PRIu32, side->target->index);
	status = spawn_self(argv, &message, sizeof(message), &started_ns);
	if (WIFSIGNALED(status) ? WTERMSIG(status) == SIGALRM :
				  WEXITSTATUS(status) == EXIT_GPU_TROUBLE) {
		cli_message("the fresh process met a fault, or hung");
		exit(EXIT_GPU_TROUBLE);
	}
	if (WIFSIGNALED(status))
		die("the fresh process was ended by a signal: %s", strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status) == EXIT_CANNOT_OPEN)
		return false;
	if (WEXITSTATUS(status))
		die("the fresh process failed");

	*report = message.report;
	report->elapsed_ns = message.finished_ns - started_ns;
	return true;
}
