// SPDX-License-Identifier: MIT
/* Compiles PTX by running the toolkit's ptxas, with no shell and no files on disk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/driver/module/image.h"
#include "util/clock.h"

#define MAX_OPTIMISATION 3
#define FLAG_BYTES 40

/* The compiler's files, which it gets as its descriptors 0, 1 and 2. */
enum {
	FILE_SOURCE,
	FILE_CUBIN,
	FILE_LOG,
	FILES
};

/* Options that become a flag, if their value is not zero or the flag takes it. */
static const char *const flags[] = {
	[CU_JIT_MAX_REGISTERS] = "--maxrregcount=",
	[CU_JIT_OPTIMIZATION_LEVEL] = "--opt-level=",
	[CU_JIT_GENERATE_DEBUG_INFO] = "--device-debug",
	[CU_JIT_LOG_VERBOSE] = "--verbose",
	[CU_JIT_GENERATE_LINE_INFO] = "--generate-line-info",
};

struct command {
	char path[PATH_MAX];
	struct stat file;
	char words[ARRAY_SIZE(flags) + 1][FLAG_BYTES];
	size_t word_count;
};

/* Options */

static bool has_flag(unsigned int option)
{
	return option < ARRAY_SIZE(flags) && flags[option];
}

cu_result jit_check(const struct jit_list *jit)
{
	cu_result ret = require(!jit->count || (jit->options && jit->values));

	for (unsigned int i = 0; i < jit->count && !ret; i++) {
		unsigned int option = jit->options[i];

		ret = require(option < CU_JIT_NUM_OPTIONS);
		if (!ret && !has_flag(option) &&
		    (option < CU_JIT_WALL_TIME || option > CU_JIT_TARGET_FROM_CUCONTEXT))
			ret = unsupported("one of the CU_JIT options given");
	}
	return ret;
}

static void **find_option(const struct jit_list *jit, unsigned int option)
{
	for (unsigned int i = jit->count; i--;) {
		if (jit->options[i] == option)
			return &jit->values[i];
	}
	return NULL;
}

/* The option after a log's buffer gives its size, and returns the log's length. */
static void write_log(const struct jit_list *jit, unsigned int option, const char *text)
{
	void **buffer = find_option(jit, option), **size = find_option(jit, option + 1);

	if (!buffer || !*buffer || !size || !(uint32_t)(uintptr_t)*size)
		return;
	snprintf(*buffer, (uint32_t)(uintptr_t)*size, "%s", text);
	*size = va_to_pointer(strlen(*buffer));
}

void jit_set_results(const struct jit_list *jit, const char *log, bool failed, uint64_t elapsed_ns)
{
	float elapsed_ms = (float)elapsed_ns / NSEC_PER_MSEC;
	void **time = find_option(jit, CU_JIT_WALL_TIME);

	write_log(jit, CU_JIT_INFO_LOG_BUFFER, failed ? "" : log);
	write_log(jit, CU_JIT_ERROR_LOG_BUFFER, failed ? log : "");
	if (time)
		memcpy(time, &elapsed_ms, sizeof(elapsed_ms));
}

void jit_save_flags(struct image_source *source, const struct jit_list *jit)
{
	for (unsigned int option = 0; option < ARRAY_SIZE(flags); option++) {
		void **given = has_flag(option) ? find_option(jit, option) : NULL;

		if (given) {
			source->options[source->count] = option;
			source->values[source->count++] = *given;
		}
	}
}

static void add_flags(struct command *command, const struct jit_list *jit)
{
	for (unsigned int option = 0; option < ARRAY_SIZE(flags); option++) {
		void **given = has_flag(option) ? find_option(jit, option) : NULL;
		unsigned int value = given ? (uintptr_t)*given : 0;
		bool is_level = option == CU_JIT_OPTIMIZATION_LEVEL;

		if (!given || (is_level ? value >= MAX_OPTIMISATION : !value))
			continue;
		snprintf(command->words[command->word_count++], FLAG_BYTES,
			 strchr(flags[option], '=') ? "%s%u" : "%s", flags[option], value);
	}
}

/* Finding ptxas */

static bool try_path(struct command *command, const char *start, size_t length, const char *end)
{
	return length &&
	       snprintf(command->path, PATH_MAX, "%.*s%s", (int)length, start, end) < PATH_MAX &&
	       !stat(command->path, &command->file) && S_ISREG(command->file.st_mode) &&
	       !access(command->path, X_OK);
}

static bool find_ptxas(struct command *command)
{
	const char *const homes[] = { secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH") };
	const char *chosen = secure_getenv("LIBGPU_PTXAS"), *usual = "/usr/local/cuda";

	if (chosen && *chosen)
		return try_path(command, chosen, strlen(chosen), "");
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
		if (homes[i] && try_path(command, homes[i], strlen(homes[i]), "/bin/ptxas"))
			return true;
	}
	for (const char *next = secure_getenv("PATH") ?: ""; *next; next += *next == ':') {
		size_t length = strcspn(next, ":");

		if (try_path(command, next, length, "/ptxas"))
			return true;
		next += length;
	}
	return try_path(command, usual, strlen(usual), "/bin/ptxas");
}

/* Running it */

/* Returns a descriptor above 2, even if the program has closed its standard ones. */
static int create_file(void)
{
	int first = memfd_create("ptxas", MFD_CLOEXEC), fd;

	if (first < 0 || first >= FILES)
		return first;
	fd = fcntl(first, F_DUPFD_CLOEXEC, FILES);
	close(first);
	return fd;
}

/* Returns an errno, or zero with the wait status. */
static int spawn(struct command *command, const int fds[FILES], int *status_out)
{
	char *argv[ARRAY_SIZE(command->words) + 5] = { command->path, "/proc/self/fd/0", "-o",
						       "/proc/self/fd/1" };
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);
	pid_t pid;

	if (error)
		return error;
	for (size_t i = 0; i < command->word_count; i++)
		argv[4 + i] = command->words[i];
	for (int i = 0; i < FILES && !error; i++)
		error = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
	error = error ?: posix_spawn(&pid, command->path, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);

	/* If the program reaps or ignores its children, the status is lost: go by the output. */
	if (!error && TEMP_FAILURE_RETRY(waitpid(pid, status_out, 0)) < 0)
		*status_out = 0;
	return error;
}

static int read_back(int fd, struct blob *blob)
{
	return lseek(fd, 0, SEEK_SET) ? errno : -blob_read(blob, fd);
}

static int run(struct command *command, const char *ptx, struct blob *cubin, struct blob *log,
	       int *status_out)
{
	int fds[FILES], error = 0;

	for (int i = 0; i < FILES; i++) {
		fds[i] = create_file();
		error = fds[i] < 0 ? errno : error;
	}
	if (!error && !write_all(fds[FILE_SOURCE], ptx, strlen(ptx)))
		error = errno;
	error = error ?: spawn(command, fds, status_out);
	error = error ?: read_back(fds[FILE_CUBIN], cubin) ?: read_back(fds[FILE_LOG], log);
	for (int i = 0; i < FILES; i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	return error;
}

static bool is_whole_cubin(const struct blob *cubin, unsigned int sm_version)
{
	struct gpu_code code = { .size = sizeof(code) };

	if (gpu_image_extract(cubin->bytes, cubin->size_bytes, sm_version, &code))
		return false;
	free(code.bytes);
	return code.kind == GPU_CODE_CUBIN;
}

static cu_result compile(struct command *command, const char *ptx, unsigned int sm_version,
			 struct blob *cubin, struct blob *log)
{
	int status = 0, error = run(command, ptx, cubin, log, &status);

	if (error || WIFSIGNALED(status)) {
		report("%s: %s", command->path,
		       error ? strerror(error) : strsignal(WTERMSIG(status)));
		return CUDA_ERROR_OPERATING_SYSTEM;
	}
	if (!status && is_whole_cubin(cubin, sm_version))
		return CUDA_SUCCESS;
	report_detail("%s failed:\n%s", command->path, (char *)log->bytes);
	return log->bytes && strstr(log->bytes, "Unsupported .version") ?
		       CUDA_ERROR_UNSUPPORTED_PTX_VERSION :
		       CUDA_ERROR_INVALID_PTX;
}

/* The cache's key, or NULL if there is no memory. */
static char *make_key(const struct command *command, const char *ptx)
{
	char words[sizeof(command->words)] = "", *end = words, *key;

	for (size_t i = 0; i < command->word_count; i++)
		end += sprintf(end, " %s", command->words[i]);
	if (asprintf(&key, "%s %lld %lld.%09ld%s\n%s", command->path,
		     (long long)command->file.st_size, (long long)command->file.st_mtim.tv_sec,
		     command->file.st_mtim.tv_nsec, words, ptx) < 0)
		return NULL;
	return key;
}

/* The number in ".target sm_90a", and whether that "a" follows. */
static int read_target(const char *ptx, bool *is_specific_out)
{
	for (const char *next = ptx; (next = strstr(next, ".target")); next++) {
		char suffix = 0;
		int number;

		if (sscanf(next, ".target %*[a-z]_%d%c", &number, &suffix) > 0) {
			*is_specific_out = suffix == 'a';
			return number;
		}
	}
	return 0;
}

cu_result ptx_compile(struct image *image, const char *ptx, unsigned int sm_version,
		      const struct jit_list *jit)
{
	struct command command = { .word_count = 1 };
	uint64_t start_ns = clock_now_ns();
	struct blob cubin = { 0 }, log = { 0 };
	cu_result ret = CUDA_SUCCESS;
	bool is_specific = false;
	int target = read_target(ptx, &is_specific);
	char *key;

	if (!find_ptxas(&command)) {
		report("this code is PTX, and ptxas was not found to compile it. Build with \"nvcc -arch=sm_%u\", or install the CUDA toolkit (conda-forge's cuda-nvcc-tools is enough) and put ptxas on PATH or in LIBGPU_PTXAS",
		       sm_version);
		return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
	}
	snprintf(command.words[0], FLAG_BYTES, "--gpu-name=sm_%u%s", sm_version,
		 is_specific ? "a" : "");
	add_flags(&command, jit);

	key = make_key(&command, ptx);
	if (!key || !ptx_cache_load(key, &cubin)) {
		ret = compile(&command, ptx, sm_version, &cubin, &log);
		if (!ret && key)
			ptx_cache_store(key, &cubin);
	}
	jit_set_results(jit, log.bytes ?: "", ret, clock_now_ns() - start_ns);
	if (ret)
		free(cubin.bytes);
	else
		*image = (struct image){ cubin, target };
	free(log.bytes);
	free(key);
	return ret;
}
