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

/* The compiler's files, which it gets as its descriptors 0, 1 and 2. */
enum {
	FILE_SOURCE,
	FILE_CUBIN,
	FILE_LOG,
	FILES
};

struct command {
	char path[PATH_MAX];
	struct stat file;
	char words[1 + JIT_MAX_FLAGS][JIT_FLAG_BYTES];
	size_t word_count;
};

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
	return log->bytes && strstr(log->bytes, "Unsupported .version") ?
		       CUDA_ERROR_UNSUPPORTED_PTX_VERSION :
		       CUDA_ERROR_INVALID_PTX;
}

static void report_log(const struct command *command, const struct blob *log,
		       const struct jit_list *jit)
{
	const char *text = log->bytes;
	int length = log->size_bytes - (text[log->size_bytes - 1] == '\n');

	if (jit_has_error_log(jit))
		report_detail("%s failed:\n%.*s", command->path, length, text);
	else
		report_once("%s failed:\n%.*s", command->path, length, text);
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

/* Whether it has a target such as sm_90a. */
static bool is_specific(const char *ptx)
{
	for (const char *next = ptx; (next = strstr(next, ".target")); next++) {
		char suffix;

		if (sscanf(next, ".target %*[a-z]_%*[0-9]%c", &suffix) > 0)
			return suffix == 'a';
	}
	return false;
}

cu_result ptx_compile(struct blob *cubin_out, const char *ptx, unsigned int sm_version,
		      const struct jit_flags *flags, const struct jit_list *jit)
{
	struct command command = { .word_count = 1 + flags->count };
	uint64_t start_ns = clock_now_ns();
	struct blob cubin = { 0 }, log = { 0 };
	cu_result ret = CUDA_SUCCESS;
	char *key;

	if (!find_ptxas(&command)) {
		report("this code is PTX, and ptxas was not found to compile it. Build with \"nvcc -arch=sm_%u\", or install the CUDA toolkit (conda-forge's cuda-nvcc-tools is enough) and put ptxas on PATH or in LIBGPU_PTXAS",
		       sm_version);
		return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
	}
	snprintf(command.words[0], JIT_FLAG_BYTES, "--gpu-name=sm_%u%s", sm_version,
		 is_specific(ptx) ? "a" : "");
	memcpy(command.words + 1, flags->words, sizeof(flags->words));

	key = make_key(&command, ptx);
	/* The cache holds no log. */
	if (!key || jit_wants_verbose_log(jit) || !ptx_cache_load(key, &cubin)) {
		ret = compile(&command, ptx, sm_version, &cubin, &log);
		if (!ret && key)
			ptx_cache_store(key, &cubin);
	}
	if (ret && log.size_bytes)
		report_log(&command, &log, jit);
	jit_set_results(jit, log.bytes ?: "", ret, clock_now_ns() - start_ns);
	if (ret)
		free(cubin.bytes);
	else
		*cubin_out = cubin;
	free(log.bytes);
	free(key);
	return ret;
}
