// SPDX-License-Identifier: MIT
/* A process that runs the everyday rows through one side, and its parent's part. */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/common/spawn.h"
#include "bench/everyday.h"

/* A driver may still be cleaning up after the last process. */
#define SETTLE_US 50000

enum {
	ARG_NUMBERS = 2,
	ARG_PCI_ADDRESS,
	ARG_CUDA_LIBRARY,
	ARG_CUDART_LIBRARY,
	ARG_NAMES
};

/* They are one argument, with a comma after each. */
enum {
	NUMBER_SIDE,
	NUMBER_INDEX,
	NUMBER_ON_MODEL,
	NUMBER_SEED,
	NUMBER_FEATURES,
	NUMBER_FIRST_ROW,
	NUMBER_SPAWNED_NS,
	NUMBERS
};

static const struct {
	const char *title;
	const struct library_ops *ops;
	bool is_ours;
} sides[EVERYDAY_SIDES] = {
	[OUR_GPU_H] = { "gpu.h", &libgpu_ops, true },
	[OUR_DRIVER] = { "our Driver API", &cuda_ops, true },
	[THEIR_DRIVER] = { "CUDA's Driver API", &cuda_ops },
	[OUR_RUNTIME] = { "our Runtime API", &cudart_ops, true },
	[THEIR_RUNTIME] = { "CUDA's Runtime API", &cudart_ops },
};

/* What goes through the pipe, also when a row ends the process. */
static struct message {
	struct everyday_figures figures;
	size_t next_row;
	bool was_sent;
	bool has_opened;
} message;

static_assert(sizeof(message) <= PIPE_BUF, "one write carries it");

static const struct side *own_side;

static void send_message(void)
{
	message.was_sent = true;
	message.has_opened = own_side->is_open;
	report_to_parent(&message, sizeof(message));
}

static bool is_offered(const struct library_ops *ops, uint32_t features, const struct row *row)
{
	return *(void *const *)((const char *)ops + row->needs) && !(row->features & ~features);
}

static bool parse_numbers(const char *text, uint64_t *numbers)
{
	for (size_t i = 0; i < NUMBERS; i++) {
		if (cli_scan_number(&text, UINT64_MAX, &numbers[i]) || *text++ != ',')
			return false;
	}
	return numbers[NUMBER_SIDE] < EVERYDAY_SIDES &&
	       numbers[NUMBER_FIRST_ROW] <= MAX_EVERYDAY_ROWS;
}

int everyday_process_main(int argc, char **argv)
{
	const struct row *rows = everyday_rows();
	static struct library_ops ops;
	static struct target target;
	static struct side side;
	uint64_t numbers[NUMBERS];

	if (argc < ARG_NAMES || !parse_numbers(argv[ARG_NUMBERS], numbers))
		return cli_fail_usage(EVERYDAY_PROCESS_OPTION " is for gpu-bench's own use");
	target = (struct target){ .index = numbers[NUMBER_INDEX],
				  .cuda_library = argv[ARG_CUDA_LIBRARY],
				  .cudart_library = argv[ARG_CUDART_LIBRARY],
				  .on_model = numbers[NUMBER_ON_MODEL] };
	snprintf(target.pci_address, sizeof(target.pci_address), "%s", argv[ARG_PCI_ADDRESS]);
	ops = *sides[numbers[NUMBER_SIDE]].ops;
	ops.name = sides[numbers[NUMBER_SIDE]].title;
	side.ops = &ops;
	side.target = &target;
	side.spawned_ns = numbers[NUMBER_SPAWNED_NS];
	if (!strcmp(argv[1], EVERYDAY_PARTNER_OPTION)) {
		struct work work = everyday_draw(peer_rows, numbers[NUMBER_SEED], target.on_model);

		return peers_serve(&side, &work);
	}
	argv[1] = EVERYDAY_PARTNER_OPTION;
	side.partner_argv = (const char *const *)argv;
	own_side = &side;
	atexit(send_message);

	for (message.next_row = numbers[NUMBER_FIRST_ROW]; rows[message.next_row].name;) {
		size_t index = message.next_row++;
		struct work work =
			everyday_draw(&rows[index], numbers[NUMBER_SEED], target.on_model);

		if (is_chosen(argv + ARG_NAMES, &rows[index]) &&
		    is_offered(&ops, numbers[NUMBER_FEATURES], &rows[index]))
			measure(&rows[index], &work, &side, 1, &message.figures.results[index]);
	}
	cli_set_subject("%s", ops.name);
	side_start(&side, 1);
	side_wake(&side);
	stream_check(&side.streams[0]);
	ops.identify(&target, &message.figures.identity);
	side_close(&side);
	return 0;
}

/* Our CUDA libraries lie beside the libgpu that is loaded. */
static const char *find_ours(char path[PATH_MAX], const char *name)
{
	char directory[PATH_MAX];

	if (dlinfo(load_library("libgpu.so.1"), RTLD_DI_ORIGIN, directory) ||
	    snprintf(path, PATH_MAX, "%s/libgpu-cuda/%s", directory, name) >= PATH_MAX)
		die("cannot find our %s", name);
	return path;
}

static int spawn_side(const struct options *options, enum everyday_side side, size_t first_row)
{
	char numbers[NUMBERS * 21 + 1], cuda[PATH_MAX], cudart[PATH_MAX];
	const struct target *target = &options->target;
	const char *argv[ARG_NAMES + MAX_EVERYDAY_ROWS + 1] = {
		program_invocation_name,
		EVERYDAY_PROCESS_OPTION,
		numbers,
		target->pci_address,
		sides[side].is_ours ? find_ours(cuda, DEFAULT_CUDA_LIBRARY) : target->cuda_library,
		sides[side].is_ours ? find_ours(cudart, DEFAULT_CUDART_LIBRARY) :
				      target->cudart_library,
	};
	size_t argc = ARG_NAMES;
	uint64_t started_ns;

	for (const struct row *row = options->rows; options->names[0] && row->name; row++) {
		if (is_chosen(options->names, row))
			argv[argc++] = row->name;
	}
	if (!target->on_model)
		usleep(SETTLE_US);
	message = (struct message){ 0 };
	snprintf(numbers, sizeof(numbers),
		 "%u,%" PRIu32 ",%d,%" PRIu32 ",%" PRIu32 ",%zu,%" PRIu64 ",", side, target->index,
		 target->on_model, options->seed, options->features, first_row, now_ns());
	return spawn_self(argv, &message, sizeof(message), &started_ns);
}

enum process_outcome everyday_process_run(const struct options *options, enum everyday_side side,
					  struct everyday_figures *figures)
{
	enum process_outcome outcome = PROCESS_MEASURED;

	for (size_t first_row = 0;; first_row = message.next_row) {
		int status = spawn_side(options, side, first_row);

		if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_GPU_TROUBLE)
			die("after a fault or a hang, no more rows are run");
		if (WIFSIGNALED(status) || !message.was_sent)
			die("the process for %s crashed", sides[side].title);
		if (!message.has_opened)
			return PROCESS_CANNOT_OPEN;
		for (size_t row = first_row; row < message.next_row; row++)
			figures->results[row] = message.figures.results[row];
		figures->identity = message.figures.identity;
		if (!status)
			return outcome;
		if (message.next_row == first_row)
			return PROCESS_LOST_ROWS;
		outcome = PROCESS_LOST_ROWS;
	}
}
