// SPDX-License-Identifier: MIT
/* gpu-exec: sets the variables that select our CUDA libraries, and runs the command. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <gpu.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "exec/exec.h"
#include "exec/run.h"
#include "util/check_options.h"

/* The dynamic linker ignores an auditor with a longer path, and says nothing. */
#define MAX_AUDITOR_PATH 254

static int print_help(void)
{
	fputs("Usage: gpu-exec [--model[=CHIP]] [--check[=LIST]] [--json=FILE] COMMAND [ARGUMENT]...\n"
	      "Runs a CUDA program, or its build, on libgpu's CUDA libraries.\n"
	      "\n"
	      "The command and its children load those libraries in place of NVIDIA's, whatever\n"
	      "their run paths say. What they link gets libgpu's runtime in place of NVIDIA's\n"
	      "static one, so nvcc, clang, make and CMake need no flag changed.\n"
	      "\n"
	      "Options:\n"
	      "  --model[=CHIP]  use the model of the GPU, and no card; CHIP is gh100 (the\n"
	      "                  default), ga100, ga102, ad102 or gb202, or a list with commas\n"
	      "  --check[=LIST]  with --model: report bad accesses, uninitialized data, races,\n"
	      "                  divergent barriers, faults and refused calls. LIST, with commas,\n"
	      "                  has any of leaks, no-races, no-uninitialized, no-calls and\n"
	      "                  no-quarantine. For lines, build with nvcc -g -lineinfo\n"
	      "  --json=FILE     with --check: also write each report to FILE, as a line of JSON\n"
	      "  -h, --help      show this text\n"
	      "  --version       show the version\n"
	      "\n"
	      "The exit status is the command's. It is 66 if --check has found a bug in the\n"
	      "command or in a child of it, 125 if gpu-exec itself fails, 126 if the command\n"
	      "cannot be run, and 127 if it is not found.\n"
	      "\n"
	      "Examples:\n"
	      "  $ gpu-exec nvcc program.cu\n"
	      "  $ gpu-exec --model ./a.out\n"
	      "  $ gpu-exec cmake --build build\n"
	      "  $ gpu-exec --model --check ctest\n",
	      stdout);
	return cli_flush_stdout();
}

/* Puts @item first in a list with colons. Drops the items whose last component is the same. */
static int prepend(const char *variable, const char *item)
{
	char *old = strdup(getenv(variable) ?: ""), *rest = old && *old ? old : NULL;
	char *list = old ? malloc(strlen(item) + strlen(old) + 2) : NULL;
	int ret = -1;

	if (list) {
		char *end = stpcpy(list, item);

		while (rest) {
			const char *next = strsep(&rest, ":");

			if (strcmp(basename(next), basename(item)) != 0)
				end = stpcpy(stpcpy(end, ":"), next);
		}
		ret = setenv(variable, list, true);
	}
	free(list);
	free(old);
	return ret;
}

static int select_libraries(void)
{
	char libdir[PATH_MAX], directory[PATH_MAX + NAME_MAX], auditor[PATH_MAX + 2 * NAME_MAX];
	Dl_info libgpu;

	if (!dladdr(gpu_last_error, &libgpu) || !realpath(libgpu.dli_fname, libdir))
		return fail("cannot tell where libgpu is");
	*strrchr(libdir, '/') = '\0';
	snprintf(directory, sizeof(directory), "%s/" CUDA_DIRECTORY, libdir);
	snprintf(auditor, sizeof(auditor), "%s/" AUDITOR_FILE, directory);

	if (access(auditor, R_OK))
		return fail("cannot read %s: %s", auditor, strerror(errno));
	if (strpbrk(auditor, ":;$") || strlen(auditor) > MAX_AUDITOR_PATH)
		return fail(
			"the dynamic linker cannot take %s: move skua to a path with no \":\", \";\" or \"$\", where this one has at most %d bytes",
			auditor, MAX_AUDITOR_PATH);
	/* LD_LIBRARY_PATH is for programs that look for the files themselves, as Triton does. */
	if (prepend("LD_AUDIT", auditor) || prepend("LD_LIBRARY_PATH", directory))
		return fail("out of memory");
	return 0;
}

static int select_model(const char *chip)
{
	uint32_t count;

	if (chip && !*chip)
		return fail("--model= names no chip; try --help");
	if (setenv("LIBGPU_BACKEND", "model", true) ||
	    (chip && setenv("LIBGPU_MODEL_CHIP", chip, true)))
		return fail("out of memory");
	return chip && gpu_device_count(&count) == -EINVAL ? fail("%s", gpu_last_error()) : 0;
}

static int select_checks(const char *list)
{
	const char *backend = getenv("LIBGPU_BACKEND") ?: "";
	unsigned int options;
	const char *unknown = check_options_parse(list, &options);

	if (strcmp(backend, "model") != 0)
		return fail("--check needs --model");
	if (unknown || !options)
		return fail("--check has \"%.*s\", but takes %s",
			    (int)strcspn(unknown ?: list, ","), unknown ?: list,
			    CHECK_OPTION_NAMES);
	return setenv("LIBGPU_CHECK", list, true) ? fail("out of memory") : 0;
}

/* Empties the file. Its path becomes absolute, since children may change their directories. */
static int select_json(const char *file)
{
	int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
	char path[PATH_MAX];

	if (fd < 0)
		return fail("cannot write %s: %s", file, strerror(errno));
	close(fd);
	return setenv("LIBGPU_CHECK_JSON", realpath(file, path) ?: file, true) ?
		       fail("out of memory") :
		       0;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "model", optional_argument, NULL, 'm' },
		{ "check", optional_argument, NULL, 'c' },
		{ "json", required_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{},
	};
	const char *checks = NULL, *json = NULL;
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, "+h", options, NULL)) != -1) {
		if (option == 'h')
			return print_help();
		if (option == 'v')
			return cli_print_version("gpu-exec");
		if (option == 'c')
			checks = optarg ?: "1";
		else if (option == 'j')
			json = optarg;
		else
			status = option == 'm' ? select_model(optarg) : fail("try --help");
	}
	if (!status && optind == argc)
		status = fail("there is no command to run; try --help");
	if (!status && checks)
		status = select_checks(checks);
	if (!status && json)
		status = checks ? select_json(json) : fail("--json needs --check");
	status = status ?: select_libraries();
	if (status)
		return status;
	return checks ? run_checked(argv + optind) : become(argv + optind);
}
