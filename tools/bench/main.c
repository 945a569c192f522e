// SPDX-License-Identifier: MIT
/* gpu-bench: measures libgpu and the CUDA Driver API side by side. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "bench/everyday.h"
#include "bench/fresh.h"
#include "bench/report.h"
#include "bench/worker.h"

#define SEEDS 1000000
#define SWEEP_FIRST_BYTES 16
#define SWEEP_FACTOR 4
/* A sample repeats small copies until it moves at most this much. */
#define SWEEP_SAMPLE_BYTES (4 * MIB)
#define SWEEP_MAX_COUNT 32

static void list_rows(const char *heading, const struct row *row)
{
	printf("\n%s (default: all):\n", heading);
	for (; row->name; row++)
		printf("  %-20s  %s\n", row->name, row->summary);
}

static int print_help(void)
{
	puts("Usage: gpu-bench [OPTION]... [ROW]...\n"
	     "Measure libgpu and, where it can be loaded, the CUDA Driver API on the same card.\n"
	     "With LIBGPU_BACKEND=model it runs a short form that needs no card.\n\n"
	     "  -d, --device N      the device to measure (default 0)\n"
	     "      --json          print one JSON object a line\n"
	     "      --sweep         time copies and fills at every size, in place of the usual rows\n"
	     "      --sharing       time work beside other work, in place of the usual rows\n"
	     "      --textures      time textures and copies of arrays, in place of the usual rows\n"
	     "      --everyday      time everyday work through gpu.h, the Driver API and the Runtime\n"
	     "                      API, at sizes drawn afresh, in place of the usual rows\n"
	     "      --seed N        draw the sizes of an earlier run again\n"
	     "      --cuda LIBRARY  compare with this " DEFAULT_CUDA_LIBRARY ", or fail\n"
	     "      --cudart LIBRARY  with --everyday, the same for " DEFAULT_CUDART_LIBRARY "\n"
	     "      --no-cuda       measure libgpu alone\n"
	     "  -h, --help          print this help\n"
	     "      --version       print the version");
	list_rows("Rows", table_rows);
	list_rows("Rows of --sweep", sweep_rows);
	list_rows("Rows of --sharing", sharing_rows);
	list_rows("Rows of --textures", texture_rows);
	list_rows("Rows of --everyday", everyday_rows());
	puts("\nExit status: 0 measured, 1 failed or wrong data, 2 wrong command line.");
	return cli_flush_stdout();
}

static bool is_row(const struct options *options, const char *name)
{
	for (const struct row *row = options->rows; row->name; row++) {
		if (!strcmp(row->name, name))
			return true;
	}
	return false;
}

static int parse_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "device", required_argument, NULL, 'd' },
		{ "json", no_argument, NULL, 'j' },
		{ "sweep", no_argument, NULL, 's' },
		{ "sharing", no_argument, NULL, 'S' },
		{ "textures", no_argument, NULL, 'T' },
		{ "cuda", required_argument, NULL, 'c' },
		{ "everyday", no_argument, NULL, 'E' },
		{ "seed", required_argument, NULL, 'e' },
		{ "cudart", required_argument, NULL, 'r' },
		{ "no-cuda", no_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "d:h", known, NULL)) != -1) {
		switch (option) {
		case 'd':
			if (cli_parse_u32("--device", optarg, &options->target.index))
				return EXIT_USAGE;
			break;
		case 'j':
			options->is_json = true;
			break;
		case 's':
			options->rows = sweep_rows;
			break;
		case 'S':
			options->rows = sharing_rows;
			break;
		case 'T':
			options->rows = texture_rows;
			break;
		case 'E':
			options->rows = everyday_rows();
			break;
		case 'e':
			if (cli_parse_u32("--seed", optarg, &options->seed))
				return EXIT_USAGE;
			break;
		case 'r':
			options->requires_cudart = true;
			options->target.cudart_library = optarg;
			break;
		case 'c':
			options->cuda = CUDA_REQUIRED;
			options->target.cuda_library = optarg;
			break;
		case 'n':
			options->cuda = CUDA_NEVER;
			break;
		case 'h':
			options->wants_help = true;
			break;
		case 'V':
			options->wants_version = true;
			break;
		default:
			return cli_fail_option();
		}
	}
	options->names = argv + optind;
	for (char **name = options->names; *name; name++) {
		if (!is_row(options, *name))
			return cli_fail_usage("there is no row \"%s\"; --help lists them", *name);
	}
	return 0;
}

/* Tries CUDA in another process: once started in this one, it would share in first_kernel's work. */
static bool find_cuda(enum cuda_choice choice, const struct side *cuda, struct report *report)
{
	struct fresh_report fresh;

	if (choice == CUDA_NEVER)
		return false;
	if (choice == CUDA_IF_USABLE && report->on_model) {
		cli_message("CUDA is not measured, since libgpu is on the model");
		return false;
	}
	if (fresh_run(cuda, FRESH_FIRST_KERNEL, &fresh)) {
		report->cuda = fresh.identity;
		return true;
	}
	if (choice == CUDA_REQUIRED)
		die("cannot compare with %s", cuda->target->cuda_library);
	cli_message("CUDA is not measured, since it does not start on this card");
	return false;
}

static int run_row(const struct report *report, const struct row *row, const struct work *work,
		   struct side *sides)
{
	struct result results[MAX_SIDES];

	sides[0].skip_reason = NULL;
	measure(row, work, sides, report->has_cuda ? 2 : 1, results);
	if (sides[0].skip_reason)
		cli_message("%s is skipped: %s", row->name, sides[0].skip_reason);
	else
		report_row(report, row, work, results);
	return cli_flush_stdout();
}

static int run_sweep(const struct report *report, const struct row *row, const struct work *largest,
		     struct side *sides)
{
	struct work work = { largest->rounds, report->on_model ? 1 : SWEEP_MAX_COUNT,
			     SWEEP_FIRST_BYTES };
	int status = 0;

	for (; work.bytes <= largest->bytes && !status; work.bytes *= SWEEP_FACTOR) {
		while (work.count > 1 && work.count * work.bytes > SWEEP_SAMPLE_BYTES)
			work.count /= 2;
		status = run_row(report, row, &work, sides);
	}
	return status;
}

static int run(struct progress *progress, void *context)
{
	struct options *options = context;
	struct side sides[MAX_SIDES] = {
		{ .ops = &libgpu_ops, .target = &options->target },
		{ .ops = &cuda_ops, .target = &options->target },
	};
	struct report report = { .is_json = options->is_json,
				 .is_sweep = options->rows == sweep_rows };
	int status;

	open_libgpu(&options->target, &report.libgpu);
	sides[0].is_open = true;
	report.on_model = options->target.on_model;
	report.has_cuda = find_cuda(options->cuda, &sides[1], &report);

	if (!progress->has_heading)
		report_heading(&report);
	progress->has_heading = true;
	status = cli_flush_stdout();
	while (options->rows[progress->next_row].name && !status) {
		const struct row *row = &options->rows[progress->next_row++];
		const struct work *work = report.on_model ? &row->on_model : &row->on_card;

		if (!is_chosen(options->names, row))
			continue;
		progress->is_in_row = true;
		status = (report.is_sweep ? run_sweep : run_row)(&report, row, work, sides);
		progress->is_in_row = false;
	}
	side_close(&sides[1]);
	side_close(&sides[0]);
	return status;
}

int main(int argc, char **argv)
{
	struct options options = { .target.cuda_library = DEFAULT_CUDA_LIBRARY,
				   .target.cudart_library = DEFAULT_CUDART_LIBRARY,
				   .rows = table_rows,
				   .seed = now_ns() / 1000 % SEEDS };

	fault_exit_status = EXIT_GPU_TROUBLE;
	if (argc > 1 && !strcmp(argv[1], FRESH_OPTION))
		return fresh_main(argc, argv);
	if (argc > 1 && (!strcmp(argv[1], EVERYDAY_PROCESS_OPTION) ||
			 !strcmp(argv[1], EVERYDAY_PARTNER_OPTION)))
		return everyday_process_main(argc, argv);
	if (parse_options(argc, argv, &options))
		return EXIT_USAGE;
	if (options.wants_help)
		return print_help();
	if (options.wants_version)
		return cli_print_version("gpu-bench");
	if (options.rows == everyday_rows())
		return everyday_run(&options);
	return run_in_workers(run, &options);
}
